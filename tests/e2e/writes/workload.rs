//! Seeded random tables, and statements that write to them, in the keyspace `random`.

use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use crate::stored::servers::Release;

/// A type, and two of its values.
type Type = (&'static str, [&'static str; 2]);

const UUIDS: [&str; 2] = [
    "50554d6e-29bb-11e5-b345-feff819cdc9f",
    "60554d6e-29bb-11e5-b345-feff819cdc9f",
];
/// Those that a clustering column can have. The lower value comes first.
const ORDERED: [Type; 24] = [
    ("ascii", ["''", "'a'"]),
    ("bigint", ["-1", "4000000000"]),
    ("blob", ["0x", "0x01ff"]),
    ("boolean", ["false", "true"]),
    ("date", ["'1999-01-01'", "'2050-01-01'"]),
    ("decimal", ["0.1", "12345678901234567890.5"]),
    ("double", ["-0.5", "1e100"]),
    ("float", ["-0.5", "2.5"]),
    ("inet", ["'::1'", "'127.0.0.1'"]),
    ("int", ["blobAsInt(0x)", "7"]),
    ("smallint", ["-1", "300"]),
    ("text", ["''", "'zoë'"]),
    ("time", ["'01:00:00'", "'23:00:00'"]),
    ("timestamp", ["0", "2500000000000"]),
    ("timeuuid", UUIDS),
    ("tinyint", ["-1", "1"]),
    ("uuid", UUIDS),
    ("varint", ["0", "123456789012345678901234567890"]),
    ("tuple<int, text>", ["(1, null)", "(2, 'b')"]),
    ("frozen<list<int>>", ["[]", "[1, 2]"]),
    ("frozen<map<text, int>>", ["{'a': 1}", "{'b': 2}"]),
    (
        "frozen<address>",
        ["{street: 'a'}", "{street: 'b', zip: 1}"],
    ),
    ("vector<float, 2>", ["[1.0, 2.0]", "[3.0, 4.0]"]),
    ("'org.apache.cassandra.db.marshal.DateType'", ["0", "1000"]),
];
const OTHERS: [Type; 10] = [
    ("duration", ["1h", "2mo3d"]),
    ("vector<smallint, 2>", ["[1, 2]", "[3, 4]"]),
    ("vector<text, 2>", ["['a', 'b']", "['c', 'long']"]),
    ("vector<vector<int, 2>, 1>", ["[[1, 2]]", "[[3, 4]]"]),
    ("frozen<set<text>>", ["{}", "{'a', 'b'}"]),
    ("list<int>", ["[1]", "[2, 3]"]),
    ("set<text>", ["{''}", "{'a', 'b'}"]),
    ("map<int, int>", ["{1: 2}", "{3: 4, 5: 6}"]),
    ("map<text, frozen<address>>", ["{}", "{'a': {zip: 1}}"]),
    ("address", ["{zip: 1}", "{street: 'b', zip: 2}"]),
];
/// How many clustering and other columns each table has. Encodings change at 32 and at 64.
const SIZES: [(usize, usize); 5] = [(0, 34), (1, 12), (2, 20), (3, 102), (34, 6)];
/// Before the encoding's origin, in the past, in the future, in nanoseconds, and near the end.
const ERAS: [i64; 5] = [
    1_000,
    1_700_000_000_000_000,
    2_500_000_000_000_000,
    1_800_000_000_000_000_000,
    i64::MAX - 1_000,
];

struct Table {
    name: String,
    clustering: Vec<Type>,
    /// The first two are static, if there are clustering columns.
    columns: Vec<Type>,
}

impl Table {
    fn create(&self, random: &mut StdRng) -> String {
        let (mut columns, mut key, mut order) = (String::new(), String::new(), Vec::new());
        for (index, (cql_type, _)) in self.clustering.iter().enumerate() {
            columns += &format!("c{index} {cql_type}, ");
            key += &format!(", c{index}");
            order.push(format!("c{index} {}", pick(random, &["ASC", "DESC"])));
        }
        for (index, (cql_type, _)) in self.columns.iter().enumerate() {
            let is_static = index < 2 && !order.is_empty();
            let kind = if is_static { "STATIC" } else { "" };
            columns += &format!("v{index} {cql_type} {kind}, ");
        }
        let order = match order.join(", ") {
            order if order.is_empty() => order,
            order => format!("WITH CLUSTERING ORDER BY ({order})"),
        };
        let name = &self.name;
        format!("CREATE TABLE {name} (a text, b int, {columns} PRIMARY KEY ((a, b){key})) {order}")
    }

    fn statement(&self, random: &mut StdRng, [a, b]: &[String; 2], timestamp: i64) -> String {
        let (name, using) = (&self.name, format!("USING TIMESTAMP {timestamp}"));
        let ttl = pick(random, &["", "", " AND TTL 86400"]);
        let key = self.clustering.iter().enumerate();
        let key = key.map(|(index, (_, values))| (format!("c{index}"), pick(random, values)));
        let partition = [("a".to_owned(), &**a), ("b".to_owned(), &**b)];
        let key: Vec<_> = partition.into_iter().chain(key).collect();
        let prefix = |length: usize| {
            let parts = key[..length]
                .iter()
                .map(|(name, it)| format!("{name} = {it}"));
            parts.collect::<Vec<_>>().join(" AND ")
        };
        let row = prefix(key.len());
        // The last column is never static, so every statement may name a row.
        let share = pick(random, &[0.05, 0.5, 0.95]);
        let last = self.columns.len() - 1;
        let columns = self.columns.iter().enumerate();
        let columns: Vec<_> = columns
            .filter(|&(index, _)| index == last || random.random_bool(share))
            .map(|(index, &(cql_type, values))| (format!("v{index}"), cql_type, values))
            .collect();
        let value = |random: &mut _, [x, y]: [&'static str; 2]| pick(random, &[x, y, x, y, "null"]);

        match random.random_range(0..12) {
            0..4 => {
                let cells = columns.into_iter();
                let cells = cells.map(|(name, _, values)| (name, value(random, values)));
                let (names, values): (Vec<_>, Vec<_>) = key.iter().cloned().chain(cells).unzip();
                let (names, values) = (names.join(", "), values.join(", "));
                format!("INSERT INTO {name} ({names}) VALUES ({values}) {using}{ttl}")
            }
            4..7 => {
                let changes = columns.iter().map(|(name, cql_type, values)| {
                    match (
                        cql_type.split('<').next().unwrap(),
                        random.random_range(0..3),
                    ) {
                        ("list" | "set" | "map", 0) => format!("{name} = {name} + {}", values[1]),
                        ("set", 1) => format!("{name} = {name} - {}", values[1]),
                        ("address", 0) => format!("{name}.zip = 3"),
                        _ => format!("{name} = {}", value(random, *values)),
                    }
                });
                let changes = changes.collect::<Vec<_>>().join(", ");
                format!("UPDATE {name} {using}{ttl} SET {changes} WHERE {row}")
            }
            7 => {
                let names: Vec<_> = columns.into_iter().map(|(name, ..)| name).collect();
                format!(
                    "DELETE {} FROM {name} {using} WHERE {row}",
                    names.join(", ")
                )
            }
            8 => {
                let length = pick(random, &[2, key.len(), key.len()]);
                format!("DELETE FROM {name} {using} WHERE {}", prefix(length))
            }
            _ => {
                let length = random.random_range(2..=key.len());
                let mut range = prefix(length);
                if let Some((_, [low, high])) = self.clustering.get(length - 2) {
                    for (operators, value) in [([">", ">=", ""], low), (["<", "<=", ""], high)] {
                        match pick(random, &operators) {
                            "" => {}
                            operator => {
                                range += &format!(" AND c{} {operator} {value}", length - 2)
                            }
                        }
                    }
                }
                format!("DELETE FROM {name} {using} WHERE {range}")
            }
        }
    }
}

fn pick<T: Copy>(random: &mut StdRng, choices: &[T]) -> T {
    *choices.choose(random).unwrap()
}

/// Every type comes up before any is repeated.
fn deal(random: &mut StdRng, types: &[Type], count: usize) -> Vec<Type> {
    let mut types = types.to_vec();
    if Release::under_test() < Release::V5_0 {
        types.retain(|(cql_type, _)| !cql_type.starts_with("vector"));
    }
    types.shuffle(random);
    types.into_iter().cycle().take(count).collect()
}

pub fn statements(seed: u64, batches: usize) -> Vec<String> {
    let random = &mut StdRng::seed_from_u64(seed);
    let table = |(index, &(clustering, columns))| Table {
        name: format!("random.t{index}"),
        clustering: deal(random, &ORDERED, clustering),
        columns: deal(random, &[&ORDERED[..], &OTHERS].concat(), columns),
    };
    let tables: Vec<_> = SIZES.iter().enumerate().map(table).collect();
    let mut statements = vec!["CREATE TYPE random.address (street text, zip int)".to_owned()];
    statements.extend(tables.iter().map(|table| table.create(random)));
    for _ in 0..batches {
        let length = random.random_range(0..40);
        let text = (0..length).map(|_| pick(random, &['a', 'z', 'é', '語']));
        let key = [
            format!("'{}'", text.collect::<String>()),
            random.random::<i32>().to_string(),
        ];
        let (era, favourite) = (pick(random, &ERAS), tables.choose(random).unwrap());
        let mut batch = String::new();
        for _ in 0..random.random_range(1..7) {
            let any = (tables.choose(random).unwrap(), pick(random, &ERAS));
            let (table, era) = pick(
                random,
                &[(favourite, era), (favourite, any.1), (any.0, era)],
            );
            let timestamp = era + random.random_range(0..=1_000);
            batch += &(table.statement(random, &key, timestamp) + "; ");
        }
        statements.push(format!("BEGIN UNLOGGED BATCH {batch} APPLY BATCH"));
    }
    statements
}
