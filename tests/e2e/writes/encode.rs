//! Writes segments and mutations.

use ruzstd::encoding::{CompressionLevel, compress_to_vec};

pub const COMPRESSORS: [&str; 4] = [
    "LZ4Compressor",
    "SnappyCompressor",
    "org.apache.cassandra.io.compress.DeflateCompressor",
    "ZstdCompressor",
];
const ID: u64 = 1_750_000_000_123;
const ORIGIN: i64 = 1_442_880_000_000_000;

fn be(number: usize) -> [u8; 4] {
    (number as u32).to_be_bytes()
}

fn checksum(parts: &[&[u8]]) -> [u8; 4] {
    crc32fast::hash(&parts.concat()).to_be_bytes()
}

fn id_halves() -> Vec<u8> {
    [be(ID as usize), be((ID >> 32) as usize)].concat()
}

pub fn header(version: u32, json: &str) -> Vec<u8> {
    let (version, json) = (version.to_be_bytes(), json.as_bytes());
    let sum = checksum(&[&version, &id_halves(), &be(json.len()), json]);
    [
        &version[..],
        &ID.to_be_bytes(),
        &be(json.len())[2..],
        json,
        &sum,
    ]
    .concat()
}

/// The start of an entry.
pub fn size(bytes: usize) -> Vec<u8> {
    [be(bytes), checksum(&[&be(bytes)])].concat()
}

pub fn entry(mutation: &[u8]) -> Vec<u8> {
    let sum = checksum(&[&be(mutation.len()), mutation]);
    [&size(mutation.len()), mutation, &sum].concat()
}

pub fn marker(offset: usize, next: usize) -> Vec<u8> {
    [be(next), checksum(&[&id_halves(), &be(offset)])].concat()
}

pub struct SegmentFile {
    pub bytes: Vec<u8>,
    compressor: Option<&'static str>,
}

impl SegmentFile {
    pub fn new(version: u32, compressor: Option<&'static str>) -> Self {
        let json = compressor.map_or("{}".into(), |class| {
            format!(r#"{{"compressionParameters":{{}},"compressionClass":"{class}"}}"#)
        });
        let bytes = header(version, &json);
        Self { bytes, compressor }
    }

    /// Plain, and then under each compressor.
    pub fn of_each_kind() -> impl Iterator<Item = Self> {
        let compressors = [None].into_iter().chain(COMPRESSORS.map(Some));
        compressors.map(|compressor| Self::new(8, compressor))
    }

    pub fn section(self, mutations: &[impl AsRef<[u8]>]) -> Self {
        let entries = mutations.iter().flat_map(|it| entry(it.as_ref()));
        self.section_of_bytes(&entries.collect::<Vec<_>>())
    }

    pub fn section_of_bytes(mut self, plain: &[u8]) -> Self {
        let body = match self.compressor {
            None => plain.to_vec(),
            Some(class) => [&be(plain.len())[..], &compress(class, plain)].concat(),
        };
        let offset = self.bytes.len();
        self.bytes.extend(marker(offset, offset + 8 + body.len()));
        self.bytes.extend(body);
        self
    }
}

fn compress(class: &str, plain: &[u8]) -> Vec<u8> {
    match class {
        "LZ4Compressor" => lz4_flex::block::compress_prepend_size(plain),
        "SnappyCompressor" => snap::raw::Encoder::new().compress_vec(plain).unwrap(),
        "ZstdCompressor" => compress_to_vec(plain, CompressionLevel::Fastest),
        _ => miniz_oxide::deflate::compress_to_vec_zlib(plain, 1),
    }
}

pub fn vint(value: u64) -> Vec<u8> {
    let Some(more) = (0..8).find(|more| value >> (7 + 7 * more) == 0) else {
        return [&[0xff][..], &value.to_be_bytes()].concat();
    };
    let mut bytes = value.to_be_bytes()[7 - more..].to_vec();
    bytes[0] |= !(0xff >> more);
    bytes
}

pub fn with_length(bytes: &[u8]) -> Vec<u8> {
    [&vint(bytes.len() as u64), bytes].concat()
}

pub struct Update {
    pub table: u128,
    pub epoch: u64,
    pub base: i64,
    /// What follows the bases.
    pub body: Vec<u8>,
    pub flags: u8,
}

impl Update {
    /// Sets the text column `v` of a table without clustering columns.
    pub fn cell(table: u128, timestamp: i64, value: &[u8]) -> Self {
        let body = [b"\x01\x01v\x01\x20\0\0", &with_length(value)[..], b"\x01"].concat();
        Self::new(table, timestamp, 0x10, body)
    }

    pub fn partition_delete(table: u128, timestamp: i64) -> Self {
        Self::new(table, timestamp, 0x14, vec![0, 0, 0, 0, 1])
    }

    pub fn new(table: u128, base: i64, flags: u8, body: Vec<u8>) -> Self {
        Self {
            table,
            epoch: 5,
            base,
            body,
            flags,
        }
    }
}

pub fn mutation(version: u32, key: &[u8], updates: &[Update]) -> Vec<u8> {
    let mut bytes = if version >= 9 { vec![0] } else { Vec::new() };
    bytes.extend(vint(updates.len() as u64));
    for update in updates {
        bytes.extend(update.table.to_be_bytes());
        if version >= 9 {
            bytes.extend(vint(update.epoch));
        }
        bytes.extend(with_length(key));
        bytes.push(update.flags);
        bytes.extend(vint(update.base.wrapping_sub(ORIGIN).cast_unsigned()));
        bytes.extend([0, 0]);
        bytes.extend(&update.body);
    }
    bytes
}
