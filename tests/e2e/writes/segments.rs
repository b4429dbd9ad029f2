//! Reading entries from segments that are whole, growing or damaged.

use std::io::{Cursor, Read, Seek};
use std::iter;
use std::os::unix::fs::FileExt;

use clockskew_exporter::stored::commit_log::{Fault, HeaderError, Segment};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::encode::{COMPRESSORS, SegmentFile, entry, header, marker, size};
use super::{LIMIT, open};

const NOTHING: [&str; 0] = [];

/// Entries as text, and faults by name, as far as the reader can go for now.
fn drain(segment: &mut Segment<impl Read + Seek>) -> Vec<String> {
    let mut seen = Vec::new();
    loop {
        match segment.next_entry() {
            Ok(None) => return seen,
            Ok(Some(entry)) => seen.push(String::from_utf8_lossy(entry).into()),
            Err(fault) => {
                seen.push(format!("{fault:?}"));
                if fault.blocks() {
                    return seen;
                }
            }
        }
    }
}

fn filled(file: SegmentFile) -> Vec<u8> {
    let file = file.section(&["a", "b"]).section(&NOTHING);
    file.section(&["c"]).bytes
}

#[test]
fn every_kind_of_segment_gives_its_entries_with_or_without_padding() {
    for mut bytes in SegmentFile::of_each_kind().map(filled) {
        for padding in [0, 3, 5, 4_096] {
            bytes.extend(iter::repeat_n(0, padding));
            assert_eq!(drain(&mut open(&bytes)), ["a", "b", "c"]);
        }
    }
}

#[test]
fn a_new_reader_resumes_after_any_entry() {
    for bytes in SegmentFile::of_each_kind().map(filled) {
        let mut first = open(&bytes);
        for read in 0..=3 {
            let mut second = open(&bytes);
            second.resume(first.position());
            assert_eq!(drain(&mut second), ["a", "b", "c"][read..]);
            first.next_entry().unwrap();
        }
    }
}

#[test]
fn a_mapped_segment_gives_each_entry_once_and_as_soon_as_it_is_whole() {
    let file = tempfile::tempfile().unwrap();
    let write = |offset: usize, bytes: &[u8]| file.write_all_at(bytes, offset as u64).unwrap();
    file.set_len(4_096).unwrap();
    assert!(Segment::open(&file, LIMIT).unwrap().is_none());
    write(0, &header(7, "{}"));
    let segment = &mut Segment::open(&file, LIMIT).unwrap().unwrap();
    assert_eq!(drain(segment), NOTHING);

    // The second writer finishes before the first.
    write(41, &entry(b"b"));
    assert_eq!(drain(segment), NOTHING);
    write(28, &size(1));
    assert_eq!(drain(segment), NOTHING);
    write(28, &entry(b"a"));
    assert_eq!(drain(segment), ["a", "b"]);

    write(54, &entry(b"c"));
    write(75, &entry(b"d"));
    write(20, &marker(20, 67)[..4]);
    assert_eq!(drain(segment), ["Marker"]);
    write(20, &marker(20, 67));
    assert_eq!(drain(segment), ["c", "d"]);
    write(67, &marker(67, 88));
    assert_eq!(drain(segment), NOTHING);
}

#[test]
fn a_segment_that_grows_by_the_byte_gives_each_entry_once() {
    for file in SegmentFile::of_each_kind() {
        let (start, growing) = (file.bytes.len(), tempfile::tempfile().unwrap());
        let bytes = filled(file);
        growing.write_all_at(&bytes[..start], 0).unwrap();
        let mut segment = Segment::open(&growing, LIMIT).unwrap().unwrap();
        let mut seen = Vec::new();
        for (offset, &byte) in bytes.iter().enumerate().skip(start) {
            growing.write_all_at(&[byte], offset as u64).unwrap();
            seen.extend(drain(&mut segment));
        }
        assert!(seen.iter().any(|it| it == "Truncated"));
        seen.retain(|it| it != "Truncated");
        assert_eq!(seen, ["a", "b", "c"]);
    }
}

#[test]
fn damage_is_reported_and_costs_as_little_as_it_can() {
    let whole = filled(SegmentFile::new(7, None));
    for (offset, expected) in [
        (36, &["Entry", "b", "c"][..]),
        (31, &["Section", "c"]),
        (59, &["a", "b", "Marker"]),
    ] {
        let mut bytes = whole.clone();
        bytes[offset] ^= 1;
        assert_eq!(drain(&mut open(&bytes)), expected);
    }
    let mut bytes = whole;
    bytes[20..28].fill(0);
    assert_eq!(drain(&mut open(&bytes)), ["a", "b", "c"]);
}

#[test]
fn a_marker_that_points_back_is_not_followed() {
    let bytes = [header(7, "{}"), marker(20, 20)].concat();
    assert_eq!(drain(&mut open(&bytes)), ["Marker"]);
}

#[test]
fn no_length_is_believed_beyond_the_limit() {
    let large = "x".repeat(101);
    let read = |bytes| drain(&mut Segment::open(Cursor::new(bytes), 100).unwrap().unwrap());
    for file in SegmentFile::of_each_kind() {
        let bytes = file.section(&[&large]).section(&["b"]).bytes;
        assert_eq!(read(bytes), ["Oversized", "b"]);
    }
    for compressor in COMPRESSORS {
        let file = SegmentFile::new(8, Some(compressor));
        let plain_length = file.bytes.len() + 8;
        let mut bytes = filled(file);
        bytes[plain_length..][..4].fill(0xff);
        assert_eq!(read(bytes), ["Oversized", "c"]);
    }
    let endless = [header(7, "{}"), marker(20, 1 << 31), size(1 << 30)].concat();
    assert_eq!(read(endless), ["Oversized", "Truncated"]);
}

#[test]
fn what_cannot_be_read_is_refused_by_name() {
    let lost_header = [vec![0; 10_000], entry(b"a")].concat();
    for (bytes, error) in [
        (header(5, "{}"), HeaderError::Version(5)),
        (header(10, "{}"), HeaderError::Version(10)),
        (b"SCLC\0\0\0\x04".to_vec(), HeaderError::Scylla),
        (header(7, r#"{"encCipher":"AES"}"#), HeaderError::Encrypted),
        (
            header(7, r#"{"compressionClass":"my.LZ4Compressor"}"#),
            HeaderError::Compressor("my.LZ4Compressor".into()),
        ),
        (header(7, "{}")[..19].to_vec(), HeaderError::Damaged),
        (lost_header, HeaderError::Damaged),
    ] {
        assert_eq!(Segment::open(Cursor::new(bytes), LIMIT).err(), Some(error));
    }
}

#[test]
fn no_damage_changes_an_entry_or_loses_one_in_silence() {
    let mut random = StdRng::seed_from_u64(1);
    let entries = ["first ".repeat(9), "second".repeat(9), "third".into()];
    for file in SegmentFile::of_each_kind() {
        let whole = file.section(&entries[..2]).section(&entries[2..]).bytes;
        for _ in 0..1_000 {
            let mut bytes = whole.clone();
            for _ in 0..random.random_range(1..4) {
                bytes[random.random_range(0..whole.len())] = random.random();
            }
            let Ok(segment) = Segment::open(Cursor::new(&bytes), LIMIT) else {
                continue;
            };
            let faults = [
                Fault::Entry,
                Fault::Section,
                Fault::Oversized,
                Fault::Marker,
                Fault::Truncated,
            ];
            let is_fault = |seen: &String| faults.iter().any(|it| format!("{it:?}") == *seen);
            let seen = drain(&mut segment.unwrap());
            let is_true = seen.iter().all(|it| entries.contains(it) || is_fault(it));
            let is_told = seen == entries || seen.iter().any(is_fault);
            assert!(is_true && is_told, "{seen:?} from {bytes:x?}");
        }
    }
}
