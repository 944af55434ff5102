//! What the signers and checkers of MCP and A2A share.

mod checking;
mod seen;

pub use checking::{Accepted, Checking};
