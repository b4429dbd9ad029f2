//! The commit log's follower beside real Cassandra nodes. Start it with `benches/run writes`.

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/e2e/writes/following.rs"]
mod following;
#[path = "../../tests/e2e/stored/servers/mod.rs"]
mod servers;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/e2e/alerts/shipped.rs"]
mod shipped;
#[path = "../../tests/e2e/support/mod.rs"]
mod support;

mod cost;
mod lab;
mod losses;
mod quiet;
mod unset;

use std::env;

const ALL: [(&str, fn()); 4] = [
    ("losses", losses::run),
    ("cost", cost::run),
    ("quiet", quiet::run),
    ("unset", unset::run),
];

fn main() {
    let chosen: Vec<_> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    for name in &chosen {
        let is_known = ALL.iter().any(|(known, _)| known == name);
        assert!(is_known, "there is no benchmark named {name}");
    }
    for (name, run) in ALL {
        if chosen.is_empty() || chosen.iter().any(|it| it == name) {
            println!("\n## {name}\n");
            run();
        }
    }
}
