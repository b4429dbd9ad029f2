//! Decoding mutations with a schema, with none, and with a wrong one.

use clockskew_exporter::model::{TableId, TableName};
use clockskew_exporter::stored::commit_log::{Catalog, Layout, Version, decode};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::describe;
use super::encode::{Update, mutation};

const COLUMNS: [(&[u8], &str); 4] = [
    (b"s", "boolean"),
    (b"n", "int"),
    (b"v", "text"),
    (b"m", "map<text, int>"),
];

/// An update to table 1 with every kind of write. Its timestamps start at 100.
fn everything() -> Update {
    let parts: [&[u8]; _] = [
        // The names of the static columns and the others, and a deletion of the partition.
        b"\x01\x01s  \x03\x01n\x01v\x01m  \0\0",
        // The static row, and the number of rows.
        b"\xa0\x01  \0\x01\x01  \x02",
        // An expiring row with a cell that follows it, a deleted cell, and a replaced map.
        b"\x6c\0\x01a  \x03\x09\x09  \x1a\0\0\0\x07  \x05\x04\0  \x02\0\x01\x0a\0\0\x01k\x04\0\0\0\x01",
        // A deleted row with an empty key and only the second column.
        b"\x10\x01  \x05\0  \x05  \0\x06\x01x",
        // Two ranges that meet, and the end.
        b"\x02\x07\0\x01\0\x01b\x07\0  \x02\x02\0\x01\0\x01c\x07\0\x08\0  \x02\x06\0\0\x08\0  \x01",
    ];
    let mut body = parts.concat();
    body.retain(|&byte| byte != b' ');
    Update::new(1, 100, 0x1c, body)
}

const EVERYTHING: [&str; 11] = [
    "100 partition_delete",
    "101 cell static s -",
    "103 row (61)",
    "103 cell (61) n -",
    "104 cell_delete (61) v -",
    "102 column_delete (61) m",
    "103 cell (61) m 6b",
    "105 row_delete ()",
    "106 cell () v -",
    "107 range_delete (62)ex (63)ex",
    "108 range_delete (63)in ()in",
];

fn named(tables: &[u128]) -> Catalog {
    let name = |&id: &u128| (TableId(id), TableName::new("shop", id.to_string()));
    Catalog {
        names: tables.iter().map(name).collect(),
        ..Catalog::default()
    }
}

/// Table 1 has these columns, and table 2 suits [`Update::cell`].
fn schema(columns: &[(&[u8], &str)]) -> Catalog {
    let first = Layout::new(["text"], columns.iter().copied());
    let second = Layout::new([], [(&b"v"[..], "text")]);
    Catalog {
        layouts: [(TableId(1), first), (TableId(2), second)].into(),
        ..named(&[1, 2])
    }
}

/// A line for each update, and then one for each of its writes.
fn lines(version: u32, entry: &[u8], catalog: &Catalog) -> Vec<String> {
    let mut lines = Vec::new();
    let decoded = decode(entry, Version::new(version).unwrap(), catalog, |update| {
        lines.push(format!("table {} {:?}", update.table.0, update.reading));
        update.writes(|write| lines.push(describe(write)));
    });
    lines.extend(decoded.err().map(|error| format!("{error:?}")));
    lines
}

#[test]
fn a_schema_shows_every_write_in_every_version() {
    for version in 6..=9 {
        let entry = mutation(version, b"key", &[everything(), Update::cell(2, -1, b"x")]);
        let second = ["table 2 Whole", "-1 cell () v -"];
        let expected = [&["table 1 Whole"][..], &EVERYTHING, &second].concat();
        assert_eq!(lines(version, &entry, &schema(&COLUMNS)), expected);
    }
}

#[test]
fn without_a_schema_every_table_of_a_batch_shows_its_lowest_timestamp() {
    for version in 6..=9 {
        let last = Update::partition_delete(3, i64::MAX);
        let entry = mutation(
            version,
            b"key",
            &[Update::cell(1, 7, b""), Update::cell(2, 8, b""), last],
        );
        for catalog in [named(&[1, 2, 3]), named(&[])] {
            let expected = [
                "table 1 WithoutSchema",
                "7 undecoded",
                "table 2 WithoutSchema",
                "8 undecoded",
                "table 3 WithoutSchema",
                "9223372036854775807 partition_delete",
                "9223372036854775807 undecoded",
            ];
            assert_eq!(lines(version, &entry, &catalog), expected);
        }
    }
}

#[test]
fn a_named_table_is_found_whatever_the_length_of_its_epoch() {
    let mut second = Update::cell(2, 8, b"");
    second.epoch = 70_000;
    let entry = mutation(9, b"key", &[Update::cell(1, 7, b""), second]);
    let seen = lines(9, &entry, &named(&[2]));
    assert_eq!(seen[2..], ["table 2 WithoutSchema", "8 undecoded"]);
}

#[test]
fn a_value_that_looks_like_an_update_is_never_taken_for_one() {
    let batch = |imitated| {
        let value = &mutation(7, b"key", &[Update::cell(imitated, 999, b"")]);
        mutation(
            7,
            b"key",
            &[Update::cell(3, 7, value), Update::cell(2, 8, b"")],
        )
    };
    let seen = lines(7, &batch(4), &named(&[2, 3]));
    assert_eq!(seen[2..], ["table 2 WithoutSchema", "8 undecoded"]);
    let seen = lines(7, &batch(2), &named(&[2, 3]));
    assert_eq!(seen, ["table 3 WithoutSchema", "7 undecoded", "Malformed"]);
}

#[test]
fn a_schema_that_does_not_fit_gives_no_cell_and_spares_the_next_table() {
    let entry = mutation(8, b"key", &[everything(), Update::cell(2, 8, b"x")]);
    for (index, column) in [
        (1, (&b"other"[..], "int")),
        (1, (b"n", "bigint")),
        (1, (b"n", "'com.example.Custom'")),
        (3, (b"m", "frozen<map<text, int>>")),
    ] {
        let mut columns = COLUMNS;
        columns[index] = column;
        let expected = [
            "table 1 Unfit",
            "100 partition_delete",
            "100 undecoded",
            "table 2 Whole",
            "8 cell () v -",
        ];
        assert_eq!(lines(8, &entry, &schema(&columns)), expected, "{column:?}");
    }
}

#[test]
fn an_entry_must_end_where_its_last_update_does() {
    let catalog = schema(&COLUMNS);
    let entry = mutation(8, b"key", &[everything()]);
    let shorter = (0..entry.len()).map(|length| entry[..length].to_vec());
    for entry in shorter.chain([[&entry[..], &[1]].concat()]) {
        let first = &lines(8, &entry, &catalog)[0];
        assert!(
            ["Malformed", "table 1 Unfit"].contains(&&**first),
            "{first}"
        );
    }
}

#[test]
fn changed_mutations_never_panic_or_yield_more_than_they_hold() {
    let mut random = StdRng::seed_from_u64(1);
    let catalogs = [schema(&COLUMNS), named(&[2])];
    let mut outcomes = [0; 3];
    for round in 0..20_000 {
        let version = random.random_range(8..=9);
        let mut entry = mutation(version, b"k", &[everything(), Update::cell(2, 8, b"x")]);
        for _ in 0..random.random_range(1..5) {
            let at = random.random_range(0..entry.len());
            match random.random_range(0..4) {
                0 => drop(entry.remove(at)),
                1 => drop(entry.splice(at..at, [0xff; 9])),
                2 => entry[at] ^= 1 << random.random_range(0..8),
                _ => entry[at] = random.random(),
            }
        }
        let seen = lines(version, &entry, &catalogs[round % 2]);
        assert!(seen.len() < entry.len());
        for (count, word) in outcomes.iter_mut().zip(["Whole", "Unfit", "Malformed"]) {
            *count += usize::from(seen[0].ends_with(word));
        }
    }
    assert!(outcomes.iter().all(|&count| count > 500), "{outcomes:?}");
}

#[test]
fn the_token_has_cassandras_signed_tail() {
    assert_eq!(
        Catalog::default().token("zoë".as_bytes()),
        Some(3_669_586_568_035_649_545)
    );
}
