//! Arbitrary bytes as a commit log segment, as a mutation, and as a compressed block.
#![no_main]

use std::io::Cursor;
use std::sync::LazyLock;

use clockskew_exporter::model::{TableId, TableName};
use clockskew_exporter::stored::commit_log::{
    Catalog, Change, Compression, Layout, Segment, Version, decode,
};
use libfuzzer_sys::fuzz_target;

const LIMIT: u32 = 1 << 16;

/// Ids that are easy to hit: a narrow table, one past both changes of encoding, and one without a
/// schema.
static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let names: Vec<_> = (0..70).map(|name| [name]).collect();
    let types = ["int", "text", "set<int>"];
    let layout = |clustering| {
        let columns = names.iter().map(|name| &name[..]).chain([&[][..]]);
        let clustering = types[..2].iter().copied().cycle().take(clustering);
        Layout::new(clustering, columns.zip(types.into_iter().cycle()))
    };
    let ids = [0, u128::MAX, 1].map(TableId);
    Catalog {
        names: ids.map(|id| (id, TableName::new("", ""))).into(),
        layouts: ids.into_iter().zip([2, 34].map(layout)).collect(),
        ..Catalog::default()
    }
});

fn mutation(entry: &[u8], version: Version) {
    let mut writes = 0;
    let _ = decode(entry, version, &CATALOG, |update| {
        update.writes(|write| {
            writes += 1;
            if let Change::RangeDelete { start, .. } = write.change {
                let values = start.prefix.values().flatten();
                assert!(values.map(<[u8]>::len).sum::<usize>() <= start.prefix.as_bytes().len());
            }
        });
    });
    assert!(writes <= entry.len());
}

fuzz_target!(|bytes: &[u8]| {
    if let Ok(Some(mut segment)) = Segment::open(Cursor::new(bytes), LIMIT) {
        let version = segment.version();
        loop {
            let before = segment.position();
            match segment.next_entry() {
                Ok(Some(entry)) => mutation(entry, version),
                Err(fault) if !fault.blocks() => {}
                _ => break,
            }
            assert!(segment.position() > before);
        }
    }
    // Checksums would keep most inputs from getting this far.
    for version in [8, 9] {
        mutation(bytes, Version::new(version).unwrap());
    }
    if let [kind, length, block @ ..] = bytes {
        use Compression::{Deflate, Lz4, Snappy, Zstd};
        let compression = [Lz4, Snappy, Deflate, Zstd][usize::from(kind % 4)];
        compression.expand(block, &mut vec![0; usize::from(*length) * 16]);
    }
});
