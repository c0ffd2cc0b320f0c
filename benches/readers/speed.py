"""Times causalkin against pandas on a CSV file, or against `rosbags` on a bag's folder."""

import argparse
import os
import subprocess
import sys
import timeit
from pathlib import Path
from typing import Any


def read_csv(path: Path, columns: list[str]) -> object:
    import pandas as pd

    return pd.read_csv(path, usecols=columns or None)


def read_bag(path: Path, columns: list[str]) -> object:
    from rosbags.highlevel import AnyReader

    with AnyReader([path]) as bag:
        steps = {
            topic: [c[len(topic) + 1 :].split("/") for c in columns if c.startswith(f"{topic}/")]
            for topic in bag.topics
        }
        wanted = [connection for connection in bag.connections if steps[connection.topic]]
        rows = []
        for connection, time, raw in bag.messages(wanted):
            message = bag.deserialize(raw, connection.msgtype)
            rows.append([time, *(field(message, path) for path in steps[connection.topic])])
    return rows


def field(value: Any, steps: list[str]) -> Any:
    for step in steps:
        value = value[int(step)] if step.isdigit() else getattr(value, step)
    return value


def measure(command: list[str]) -> tuple[float, float]:
    """The seconds that `command` prints, and its peak memory in megabytes.

    A child starts with its parent's peak, which is why the peers are imported late.
    """
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        usage = os.wait4(child.pid, 0)[2]
    return float(output), usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("read_log", type=Path)
    parser.add_argument("log", type=Path)
    parser.add_argument("--columns", default="", help="needed for a bag")
    parser.add_argument("--repeat", type=int, default=20)
    parser.add_argument("--peer", action="store_true", help="only print the peer's seconds")
    arguments = parser.parse_args()
    columns = arguments.columns.split(",") if arguments.columns else []
    peer, read = ("rosbags", read_bag) if arguments.log.is_dir() else ("pandas", read_csv)
    if arguments.peer:
        __import__("rosbags.highlevel" if arguments.log.is_dir() else "pandas")
        times = timeit.repeat(
            lambda: read(arguments.log, columns), number=1, repeat=arguments.repeat
        )
        print(min(times))
        return
    theirs, memory = measure([sys.executable, *sys.argv, "--peer"])
    print(f"{peer}: {theirs:.4g} s, {memory:.0f} MB")
    command = [str(arguments.read_log), str(arguments.log), "--repeat", str(arguments.repeat)]
    command += ["--columns", arguments.columns] if columns else []
    for threads in sorted({1, os.cpu_count() or 1}):
        ours, memory = measure([*command, "--threads", str(threads)])
        print(f"causalkin on {threads}: {ours:.4g} s, {memory:.0f} MB, {theirs / ours:.1f} x")


if __name__ == "__main__":
    main()
