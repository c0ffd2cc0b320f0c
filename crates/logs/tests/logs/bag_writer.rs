//! Writes small bags: records by the `mcap` crate, messages and compression here.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use causalkin_core::{Result, TimeSeries};
use causalkin_logs::LogReader;
use mcap::records::MessageHeader;

use crate::MILLISECOND;

pub const STATE: &str = "\
# Comments, constants and defaults take no room in a message.
uint8 IDLE=0
string GREETING = \"a # b\"
std_msgs/Header header
bool armed true
Nothing nothing
string<=8[] name
int16 torque
float64[] velocity
Point[2] corners
float32[<=100] ranges
================================================================================
MSG: std_msgs/Header
builtin_interfaces/Time stamp
string frame_id
================================================================================
MSG: demo/Nothing
================================================================================
MSG: demo/Point
int8 id
float64 x
";

pub struct Message {
    pub topic: &'static str,
    pub definition: String,
    pub logged: i64,
    pub bytes: Vec<u8>,
}

struct Cdr {
    bytes: Vec<u8>,
    big_endian: bool,
}

impl Cdr {
    fn put<const N: usize>(&mut self, mut little_endian: [u8; N]) {
        if self.big_endian {
            little_endian.reverse();
        }
        self.bytes.resize(4 + (self.bytes.len() - 4).next_multiple_of(N), 0);
        self.bytes.extend(little_endian);
    }

    fn text(&mut self, text: &str) {
        self.put((text.len() as u32 + 1).to_le_bytes());
        self.bytes.extend(text.bytes().chain([0]));
    }
}

/// A [`STATE`] at 10 Hz whose numbers follow from `tick`, stamped `ahead` seconds early.
pub fn state(topic: &'static str, tick: i32, ahead: i32, joint: &str) -> Message {
    let big_endian = tick % 2 == 1;
    let mut cdr = Cdr { bytes: vec![0, u8::from(!big_endian), 0, 0], big_endian };
    cdr.put((1000 + ahead + tick / 10).to_le_bytes());
    cdr.put((tick % 10 * 100_000_000).to_le_bytes());
    // The changing length moves every later field against its alignment.
    cdr.text(&"f".repeat(tick as usize % 9));
    cdr.bytes.extend([tick as u8 % 2, 0]);
    cdr.put(1_u32.to_le_bytes());
    cdr.text(joint);
    cdr.put((-tick as i16).to_le_bytes());
    let velocities = if tick == 3 { 0 } else { 2_u32 };
    cdr.put(velocities.to_le_bytes());
    (0..velocities).for_each(|at| cdr.put((f64::from(tick) + f64::from(at) / 2.0).to_le_bytes()));
    for corner in [1_i8, -2] {
        cdr.put(corner.to_le_bytes());
        cdr.put((f64::from(corner) * f64::from(tick)).to_le_bytes());
    }
    cdr.put(40_u32.to_le_bytes());
    (0..40).for_each(|at| cdr.put(((tick + at) as f32).to_le_bytes()));
    let logged = (1_000_002 + 100 * i64::from(tick)) * MILLISECOND;
    Message { topic, definition: STATE.into(), logged, bytes: cdr.bytes }
}

/// Two topics on one clock.
pub fn drive(ticks: std::ops::Range<i32>) -> Vec<Message> {
    ticks.flat_map(|tick| ["/arm", "/arm/base"].map(|topic| state(topic, tick, 0, "a"))).collect()
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Packing {
    Loose,
    Chunks,
    UncheckedChunks,
    Zstd,
    Lz4,
}

pub const PACKINGS: [Packing; 5] =
    [Packing::Loose, Packing::Chunks, Packing::UncheckedChunks, Packing::Zstd, Packing::Lz4];

pub fn write(messages: &[Message], packing: Packing) -> Vec<u8> {
    let options = mcap::WriteOptions::new()
        .use_chunks(packing != Packing::Loose)
        .chunk_size(Some(4000))
        .calculate_chunk_crcs(packing != Packing::UncheckedChunks);
    let mut writer = options.create(Cursor::new(Vec::new())).unwrap();
    for Message { topic, definition, logged, bytes } in messages {
        let schema = writer.add_schema("demo/msg/State", "ros2msg", definition.as_bytes()).unwrap();
        let channel_id = writer.add_channel(schema, topic, "cdr", &BTreeMap::new()).unwrap();
        let log_time = *logged as u64;
        let header = MessageHeader { channel_id, sequence: 0, log_time, publish_time: log_time };
        writer.write_to_known_channel(&header, bytes).unwrap();
    }
    writer.finish().unwrap();
    compress(&writer.into_inner().into_inner(), packing)
}

/// Compresses each chunk, since the `mcap` crate does that only with C libraries.
fn compress(plain: &[u8], packing: Packing) -> Vec<u8> {
    let (mut file, mut rest) = (plain[..8].to_vec(), &plain[8..]);
    while rest.len() > 8 {
        let length = u64::from_le_bytes(rest[1..9].try_into().unwrap()) as usize;
        let mut body = rest[9..9 + length].to_vec();
        if rest[0] == 0x06 && matches!(packing, Packing::Zstd | Packing::Lz4) {
            let (name, packed) = pack(&body[40..], packing);
            body.truncate(28);
            body.extend((name.len() as u32).to_le_bytes().into_iter().chain(name.bytes()));
            body.extend((packed.len() as u64).to_le_bytes().into_iter().chain(packed));
        }
        file.extend([rest[0]].into_iter().chain((body.len() as u64).to_le_bytes()).chain(body));
        rest = &rest[9 + length..];
    }
    [&file, rest].concat()
}

fn pack(records: &[u8], packing: Packing) -> (&'static str, Vec<u8>) {
    use structured_zstd::encoding::{CompressionLevel, compress_to_vec};
    if packing == Packing::Zstd {
        return ("zstd", compress_to_vec(records, CompressionLevel::Fastest));
    }
    let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
    encoder.write_all(records).unwrap();
    ("lz4", encoder.finish().unwrap())
}

/// Reads `bytes` as a file.
pub fn read(reader: &LogReader, bytes: &[u8]) -> Result<TimeSeries> {
    let file = tempfile::Builder::new().suffix(".mcap").tempfile().unwrap();
    std::fs::write(&file, bytes).unwrap();
    reader.read(&file)
}
