//! A transparency log in a folder.
//!
//! | File | Holds |
//! |---|---|
//! | `checkpoint`, `tile/` | the log itself, as c2sp.org/tlog-tiles publishes it |
//! | `history`, `cosigned` | each checkpoint as the log signed it, and as witnesses left it |
//! | `index` | where each entry is; it is rebuilt from the tiles if it is lost |
//! | `bookmarks/` | how far each journal is known to be logged |
//! | `forks/` | in a mirror, checkpoints that prove that the log signed two histories |
//! | `lock`, `cosigned.lock` | nothing; whoever changes the folder locks them, and readers take no lock |

mod append;
mod catch_up;
mod check;
mod cosign;
mod durable;
mod fetch;
mod fetch_history;
mod fork;
mod history;
mod index;
mod keys;
mod memory;
mod parallel;
mod prover;
mod reader;
mod remote;
pub mod request;
mod segment;
mod signing;
mod submit;
pub mod tile;
mod tiles;
mod tree;
mod witness;
mod writer;

pub use check::LogPeriod;
pub use cosign::{Cosigned, cosign};
pub use fetch::{Fetched, fetch};
pub use keys::{
    create_witness_key, read_log_key, read_trust, read_witness_key, read_witness_trust,
};
pub use reader::Log;
pub use remote::LogSource;
pub use signing::{LogKey, LogKeyError, WitnessKey};
pub use submit::{SubmitError, Submitted, WitnessEndpoint, submit};
pub use witness::{Witness, WitnessRefusal};
pub use writer::{LogWriter, Pending};

const BOOKMARKS: &str = "bookmarks";
const CHECKPOINT: &str = "checkpoint";
const HISTORY: &str = "history";
const COSIGNED: &str = "cosigned";
const FORKS: &str = "forks";
const INDEX: &str = "index";
const LOCK: &str = "lock";

/// Whether a folder is one that a log is kept in.
pub(crate) fn is_log(folder: &std::path::Path) -> bool {
    [CHECKPOINT, HISTORY].iter().all(|name| folder.join(name).is_file())
}
