//! The exporter beside chronyd and node_exporter, in one run. Start it with `benches/run`.

#[path = "../../tests/e2e/support/mod.rs"]
mod support;

mod accuracy;
mod far;
mod figures;
mod footprint;
mod lists;
mod responder;
mod rivals;
mod soak;
mod usage;

use std::env;

fn main() {
    support::ip("link set lo up");
    for name in env::args().skip(1).filter(|arg| arg != "--bench") {
        println!("\n## {name}\n");
        match name.as_str() {
            "accuracy" => accuracy::run(),
            "footprint" => footprint::run(),
            "responder" => responder::run(),
            "lists" => lists::run(),
            "soak" => soak::run(),
            _ => panic!("there is no benchmark named {name}"),
        }
    }
}
