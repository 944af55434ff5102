//! Runs conformance vectors against any vitni implementation, as a real process.
//!
//! This crate shares no code with `vitni`, so that a fault there cannot hide itself here.
//!
//! ```no_run
//! use vitni_conformance::{Implementation, load_folder, run};
//!
//! let vectors = load_folder("conformance/vectors")?;
//! let report = run(&vectors, &[Implementation::new("vitni-verify")])?;
//! assert!(report.is_success(), "{report}");
//! # Ok::<(), anyhow::Error>(())
//! ```

mod excerpt;
mod implementation;
mod judge;
mod report;
mod vector;

pub use implementation::{DEFAULT_TIMEOUT, Implementation};
pub use judge::run;
pub use report::Scorecard;
pub use vector::{Vector, load_folder};
