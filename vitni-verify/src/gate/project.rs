//! What the gate's commands share: finding the project, and explaining an error.

use std::path::PathBuf;

use vitni::text::Printable;
use vitni_gate::{GateError, Project};

use crate::exit::{advise, tell};

#[derive(clap::Args)]
pub(super) struct ConfigFlag {
    /// The file that declares the checks. Commands run in its folder, and patterns start there
    /// [default: vitni.toml, here or in a folder above]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    pub(super) fn read(&self) -> anyhow::Result<Project> {
        if let Some(config) = &self.config {
            return Project::open(config).map_err(explain);
        }
        let project = Project::find(".").map_err(explain)?;
        if !same_file::is_same_file(project.root(), ".")? {
            tell(format_args!("The project is {}.", Printable(&project.root().to_string_lossy())));
        }
        Ok(project)
    }
}

pub(super) fn explain(error: GateError) -> anyhow::Error {
    match error.advice() {
        Some(advice) => advise(error, advice),
        None => error.into(),
    }
}
