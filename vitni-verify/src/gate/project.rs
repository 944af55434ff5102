//! What the gate's commands share: finding the project, and explaining an error.

use std::path::PathBuf;

use vitni_gate::{GateError, Project};

use crate::exit::advise;

#[derive(clap::Args)]
pub(super) struct ConfigFlag {
    /// The file that declares the checks. Commands run in its folder, and patterns start there
    #[arg(long, value_name = "FILE", default_value = "vitni.toml")]
    config: PathBuf,
}

impl ConfigFlag {
    pub(super) fn read(&self) -> anyhow::Result<Project> {
        Project::open(&self.config).map_err(explain)
    }
}

pub(super) fn explain(error: GateError) -> anyhow::Error {
    match error.advice() {
        Some(advice) => advise(error, advice),
        None => error.into(),
    }
}
