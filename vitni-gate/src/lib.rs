#![doc = include_str!("../README.md")]

mod accept;
mod config;
mod error;
mod files;
mod init;
mod judge;
mod project;
pub mod rules;
mod run;
mod store;

pub use accept::Review;
pub use error::GateError;
pub use judge::{JudgeOptions, TrustedLog};
pub use project::Project;
pub use rules::{CheckReport, CheckState, Decision, Definition, Ending, GateReport};
pub use run::{FinishedRun, RunOptions};
