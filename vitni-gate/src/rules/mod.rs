//! The rules that decide a verdict, with no I/O. Use them to keep files or receipts somewhere other
//! than on disk; otherwise start from [`Project`](crate::Project).
//!
//! A [`Definition`] says what a check is, and a [`Manifest`] adds the hashes of its input files.
//! A [`History`] is a journal that has been verified. The history drafts the next receipt, and a
//! [`Gate`] judges by the history. Finding the files and running the command are the caller's part.
//!
//! ```
//! use vitni::*;
//! use vitni_gate::rules::*;
//!
//! let check = Definition::new("unit", vec!["make".into()], vec!["src/**".into()], "ci")?;
//! let files = |text| [("src/main.c".into(), InputFile { hash: Hash::of(text), link: None })].into();
//! let ci = Performer::new("ci", "k1", SigningKey::generate());
//!
//! let outcome = RunOutcome::new(Ending::Code(0), Hash::of("ok\n"), Hash::of(""));
//! let run = History::default().run("ci", &Manifest::new(&check, files("old")), &outcome)?;
//! let journal = input::records(ci.sign(run.action)?.as_bytes());
//!
//! let mut keyring = Keyring::new();
//! keyring.trust(&ci)?;
//! let verifier = Verifier::new(keyring);
//! let decision = |text| input::with_receipts(&journal, |found| {
//!     let history = History::verify(found, &verifier, &Expect::any());
//!     Gate::new(&history).judge(&[Manifest::new(&check, files(text))]).verdict
//! });
//! assert_eq!(decision("old"), Decision::Ready);
//! assert_eq!(decision("new"), Decision::Blocked);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod acceptance;
mod definition;
mod extensions;
mod history;
mod json;
mod judge;
mod manifest;
mod order;
mod outcome;
mod project_files;
mod rejected;
mod report;
mod runs;
mod set;
mod sign;

pub use acceptance::AcceptanceReport;
pub use definition::{Definition, DefinitionError};
pub use history::History;
pub use judge::Gate;
pub use manifest::{ChangeKind, FileChange, InputFile, Manifest};
pub(crate) use manifest::{Files, IGNORE_FILE};
pub use order::RecordKind;
pub use outcome::{Ending, LastLines, RunOutcome};
pub use project_files::ProjectFiles;
pub use rejected::RejectedLine;
pub use report::{CheckReport, CheckState, Correction, Decision, GateReport, SetReport, SignedBy};
pub use set::CheckSet;
pub use sign::NextReceipt;

/// The method of an acceptance. No check can have this name, so an acceptance never passes for a run.
const ACCEPT_METHOD: &str = "local:vitni/accept";
