//! What the signers and checkers of MCP and A2A share: the outbox that owns each receipt until it
//! is recorded, and the challenges and memory that stop a replay.

mod checking;
mod nonces;
mod outbox;
mod seen;

pub use checking::{Accepted, Checking};
pub(crate) use nonces::Nonces;
pub use outbox::{Draft, Errand, Outbox, Parcel};
