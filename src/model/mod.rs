//! The vocabulary, as plain data: what sources gather, and what the judgement makes of it.
//!
//! The serialised form of a [`Snapshot`] is the public JSON of `/api/v1/status`: fields may be
//! added, never renamed.

mod assessment;
mod chrony;
mod clock;
mod cluster;
mod diagnosis;
mod event;
mod evidence;
mod gate;
mod identity;
mod list;
mod peer;
mod postmortem;
mod reason;
mod stored;
mod target;
mod tier;

pub use self::assessment::*;
pub use self::chrony::*;
pub use self::clock::*;
pub use self::cluster::*;
pub use self::diagnosis::*;
pub use self::event::*;
pub use self::evidence::*;
pub use self::gate::*;
pub use self::identity::*;
pub use self::list::*;
pub use self::peer::*;
pub use self::postmortem::*;
pub use self::reason::*;
pub use self::stored::*;
pub use self::target::*;
pub use self::tier::*;
