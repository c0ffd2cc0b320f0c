"""Repeats a CSV file's rows, or a bag's messages, until the log is large."""

import argparse
import struct
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

SECOND = 10**9


def enlarge_csv(source: Path, target: Path, size: int) -> None:
    header, rows = source.read_bytes().split(b"\n", 1)
    with target.open("wb") as file:
        file.write(header + b"\n")
        for _ in range(-(-size // len(rows))):
            file.write(rows)


def enlarge_bag(source: Path, target: Path, size: int, zstd: bool) -> None:
    """`size` counts the bytes before compression."""
    writer = Writer(target, version=9, storage_plugin=StoragePlugin.MCAP)
    if zstd:
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with AnyReader([source]) as bag, writer:
        messages = list(bag.messages())
        copies, stamped = {}, set()
        for old in bag.connections:
            copies[old.id] = writer.add_connection(old.topic, old.msgtype, typestore=bag.typestore)
            if bag.typestore.fielddefs[old.msgtype][1][0][0] == "header":
                stamped.add(old.id)
        seconds = bag.duration // SECOND + 1
        for turn in range(-(-size // sum(len(raw) + 31 for _, _, raw in messages))):
            for old, time, raw in messages:
                data = bytearray(raw)
                if old.id in stamped:
                    stamp = struct.unpack_from("<i", data, 4)[0]
                    struct.pack_into("<i", data, 4, stamp + turn * seconds)
                writer.write(copies[old.id], time + turn * seconds * SECOND, bytes(data))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--zstd", action="store_true", help="compress a bag's chunks")
    arguments = parser.parse_args()
    if arguments.log.is_dir():
        enlarge_bag(arguments.log, arguments.out, arguments.megabytes * 10**6, arguments.zstd)
    else:
        enlarge_csv(arguments.log, arguments.out, arguments.megabytes * 10**6)


if __name__ == "__main__":
    main()
