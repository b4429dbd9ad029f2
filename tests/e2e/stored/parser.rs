//! Properties of the `Statistics.db` parser.

use clockskew_exporter::model::Timestamp;
use clockskew_exporter::stored::sstable::statistics::{Format, ParseError, Timestamps, parse};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::data_directory::Statistics;

fn timestamp() -> impl Strategy<Value = i64> {
    let edges = [i64::MIN, i64::MIN + 1, -1, 0, i64::MAX - 1, i64::MAX];
    prop_oneof![any::<i64>(), prop::sample::select(edges.to_vec())]
}

prop_compose! {
    fn statistics()(
        checksums: bool,
        [a, b] in [timestamp(), timestamp()],
        buckets in [0..200_u32, 0..200],
        sections in (3..=4_u32).prop_map(|count| Vec::from_iter(0..count)).prop_shuffle(),
        reversed_index: bool,
    ) -> Statistics {
        Statistics { checksums, min: a.min(b), max: a.max(b), buckets, sections, reversed_index }
    }
}

fn format(file: &Statistics) -> Format {
    if file.checksums {
        Format::Checksummed
    } else {
        Format::Plain
    }
}

fn written(file: &Statistics) -> Option<Timestamps> {
    let [min, max] = [file.min, file.max].map(Timestamp);
    ((file.min, file.max) != (i64::MIN, i64::MAX)).then_some(Timestamps { min, max })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(1_000)
    })]

    #[test]
    fn any_layout_gives_back_what_was_written(file in statistics()) {
        prop_assert_eq!(parse(&file.bytes(), format(&file)), Ok(written(&file)));
    }

    #[test]
    fn a_truncated_file_never_gives_a_wrong_answer(file in statistics(), cut: Index) {
        let bytes = file.bytes();
        if let Ok(found) = parse(&bytes[..cut.index(bytes.len())], format(&file)) {
            prop_assert!(!file.checksums);
            prop_assert_eq!(found, written(&file));
        }
    }

    #[test]
    fn checksums_catch_any_damaged_byte(file in statistics(), at: Index, flip in 1..=u8::MAX) {
        let mut bytes = Statistics { checksums: true, ..file }.bytes();
        *at.get_mut(&mut bytes) ^= flip;
        prop_assert!(parse(&bytes, Format::Checksummed).is_err());
    }

    #[test]
    fn wild_counts_and_offsets_give_an_error_or_an_ordered_range(
        file in statistics(),
        words in prop::collection::vec((0..64_usize, prop_oneof![any::<u32>(), 0..300_u32]), 1..4),
    ) {
        let mut bytes = Statistics { checksums: false, ..file }.bytes();
        for (word, value) in words {
            bytes[word * 4..][..4].copy_from_slice(&value.to_be_bytes());
        }
        if let Ok(Some(range)) = parse(&bytes, Format::Plain) {
            prop_assert!(range.min <= range.max);
        }
    }

    #[test]
    fn noise_is_refused(bytes: Vec<u8>) {
        prop_assert!(parse(&bytes, Format::Plain).is_err());
        prop_assert!(parse(&bytes, Format::Checksummed).is_err());
    }
}

#[test]
fn a_minimum_above_the_maximum_is_damage() {
    let file = Statistics {
        min: 2,
        ..Statistics::up_to(1)
    };
    assert_eq!(parse(&file.bytes(), format(&file)), Err(ParseError::Order));
}

#[test]
fn the_name_gives_the_format() {
    for (prefix, format) in [
        ("shop-orders-ka-1", Some(Format::Plain)),
        ("me-3gsm_0lob_1zdg02we44my8dy25w-big", Some(Format::Plain)),
        ("nb-1-big", Some(Format::Checksummed)),
        ("da-1-bti", Some(Format::Checksummed)),
        ("pa-1-big", Some(Format::Checksummed)),
        ("ea-1-bti", Some(Format::Checksummed)),
        ("zz-1-big", None),
        ("nb-1", None),
        ("", None),
    ] {
        let name = format!("{prefix}-Statistics.db");
        assert_eq!(Format::of(&name), format, "{name}");
    }
}
