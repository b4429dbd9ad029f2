//! What every reader of users' input shares: text, self-checking values, host names and limits.

pub mod limits;
mod lookup;
mod text;
pub mod values;
pub mod yaml;

pub use lookup::{Lane, interface_addresses, resolve, resolve_in, resolve_out_of_turn};
pub use text::{decode, read_bytes, read_text};
pub use values::{Pace, Period, from_text};
