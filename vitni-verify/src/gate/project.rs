//! Reads `vitni.toml`.

use std::{
    collections::BTreeMap,
    io::ErrorKind,
    path::{self, Path, PathBuf},
};

use anyhow::{Context, anyhow};
use serde::Deserialize;
use vitni::{
    gate::Definition,
    text::{Printable, Quoted},
};

use crate::exit::advise;

const MAX_BYTES: usize = 1 << 20;

const SHELL_OPERATORS: [&str; 3] = ["&&", "||", "|"];

const HOW_TO_DECLARE: &str = "Declare a check as [check.NAME], with command = [\"PROGRAM\", \"ARGUMENT\"], inputs = [\"PATTERN\"] and performer = \"ID\".";

#[derive(clap::Args)]
pub(super) struct ConfigFlag {
    /// The file that declares the checks. Commands run in its folder, and patterns start there
    #[arg(long, value_name = "FILE", default_value = "vitni.toml")]
    config: PathBuf,
}

pub(super) struct Project {
    pub(super) root: PathBuf,
    /// In the order of their names.
    pub(super) checks: Vec<Definition>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    check: BTreeMap<String, Check>,
}

/// A misspelt `approver` must not pass for none.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Check {
    command: Vec<String>,
    inputs: Vec<String>,
    performer: String,
    approver: Option<String>,
    establishes: Option<String>,
    limits: Option<String>,
}

impl ConfigFlag {
    /// Folders above are not searched: deleting the file must not hand the verdict to another.
    pub(super) fn read(&self) -> anyhow::Result<Project> {
        let name = self.config.display();
        let bytes = match vitni_store::read_limited(&self.config, MAX_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let advice = format!("Name the file with --config, or write one. {HOW_TO_DECLARE}");
                return Err(advise(format_args!("there is no {name}"), advice));
            }
            read => read.with_context(|| format!("cannot read {name}"))?,
        };
        let text = String::from_utf8(bytes).with_context(|| format!("{name} is not UTF-8 text"))?;
        // Line ends inside a long string are part of what is signed.
        let text = text.replace("\r\n", "\n");
        let file: File = toml::from_str(&text).map_err(|error| {
            let start = error.span().map_or(0, |span| span.start);
            let line = 1 + text.bytes().take(start).filter(|byte| *byte == b'\n').count();
            advise(format_args!("{name}:{line}: {}", Printable(error.message())), HOW_TO_DECLARE)
        })?;
        if file.check.is_empty() {
            return Err(advise(format_args!("{name} declares no checks"), HOW_TO_DECLARE));
        }
        let checks = file.check.into_iter().map(|(name, check)| check.define(&name));
        let checks = checks.collect::<anyhow::Result<_>>().with_context(|| name.to_string())?;
        let root = path::absolute(&self.config)?.parent().map(Path::to_owned).unwrap_or_default();
        Ok(Project { root, checks })
    }
}

impl Check {
    fn define(self, name: &str) -> anyhow::Result<Definition> {
        // The program would get the rest as arguments, and might well pass without it having run.
        if let Some(word) =
            self.command.iter().find(|word| SHELL_OPERATORS.contains(&word.as_str()))
        {
            return Err(advise(
                format_args!("the command of {} has {word}, but there is no shell", Quoted(name)),
                "Write it as [\"sh\", \"-c\", \"THE WHOLE COMMAND LINE\"], or make each part a check.",
            ));
        }
        let mut definition = Definition::new(name, self.command, self.inputs, &self.performer)?;
        definition.approver = self.approver;
        definition.establishes = self.establishes;
        definition.limits = self.limits;
        Ok(definition)
    }
}

impl Project {
    pub(super) fn check(&self, name: &str) -> anyhow::Result<&Definition> {
        self.checks.iter().find(|check| check.name() == name).ok_or_else(|| {
            let names: Vec<_> = self.checks.iter().map(Definition::name).collect();
            anyhow!("there is no check {}\n  The checks are: {}.", Quoted(name), names.join(", "))
        })
    }
}
