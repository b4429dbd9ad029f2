//! What every reader of users' input shares: text, self-checking values, host names and limits.

pub mod limits;
mod lookup;
mod text;
pub mod values;

pub use lookup::{interface_addresses, resolve};
pub use text::{decode, read_bytes, read_text};
pub use values::{Pace, Period, from_text};
