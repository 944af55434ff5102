//! A transparency log in a folder.
//!
//! | File | Holds |
//! |---|---|
//! | `checkpoint`, `tile/` | the log itself, as c2sp.org/tlog-tiles publishes it |
//! | `history`, `cosigned` | each checkpoint as the log signed it, and as witnesses left it |
//! | `index` | where each entry is; it is rebuilt from the tiles if it is lost |
//! | `bookmarks/` | how far each journal is known to be logged |
//! | `lock` | nothing; whoever changes the folder locks it, and readers take no lock |

mod append;
mod catch_up;
mod check;
mod durable;
mod history;
mod index;
mod keys;
mod reader;
mod segment;
mod signing;
pub mod tile;
mod tiles;
mod tree;
mod witness;
mod writer;

use keys::read_checkpoint;
pub use keys::{create_witness_key, read_log_key, read_trust, read_witness_key};
pub use reader::Log;
pub use signing::{LogKey, LogKeyError, WitnessKey};
pub use witness::{Cosigned, cosign};
pub use writer::{LogWriter, Pending};

const BOOKMARKS: &str = "bookmarks";
const CHECKPOINT: &str = "checkpoint";
const HISTORY: &str = "history";
const COSIGNED: &str = "cosigned";
const INDEX: &str = "index";
const LOCK: &str = "lock";

/// Whether a folder is one that a log is kept in.
pub(crate) fn is_log(folder: &std::path::Path) -> bool {
    [CHECKPOINT, HISTORY].iter().all(|name| folder.join(name).is_file())
}
