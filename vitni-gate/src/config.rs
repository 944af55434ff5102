//! Reads `vitni.toml`.

use std::{collections::BTreeMap, io::ErrorKind, path::Path};

use serde::Deserialize;

use crate::{Definition, GateError};

pub(crate) const FILE_NAME: &str = "vitni.toml";

const MAX_BYTES: usize = 1 << 20;

const SHELL_OPERATORS: [&str; 3] = ["&&", "||", "|"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    check: BTreeMap<String, Table>,
}

/// Unknown keys are refused, since a misspelt `approver` would otherwise mean no approver.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    command: Vec<String>,
    inputs: Vec<String>,
    performer: String,
    approver: Option<String>,
    establishes: Option<String>,
    limits: Option<String>,
}

/// The checks that a file declares, in the order of their names.
pub(crate) fn read(path: &Path) -> Result<Vec<Definition>, GateError> {
    match vitni_store::read_limited(path, MAX_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Err(GateError::NoConfig(path.into())),
        read => parse(path, &read.map_err(GateError::io("read", path))?),
    }
}

fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<Definition>, GateError> {
    let faulty = |before: &[u8], problem: &str| GateError::Config {
        path: path.into(),
        line: 1 + before.iter().filter(|byte| **byte == b'\n').count(),
        problem: problem.into(),
    };
    let text = str::from_utf8(bytes)
        .map_err(|error| faulty(&bytes[..error.valid_up_to()], "this is not UTF-8 text"))?;
    // Line ends inside a long string get signed, and must be the same in every checkout.
    let text = text.replace("\r\n", "\n");
    let file: File = toml::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.as_bytes().get(..span.start));
        faulty(before.unwrap_or_default(), error.message())
    })?;
    if file.check.is_empty() {
        return Err(GateError::NoChecks(path.into()));
    }
    file.check.into_iter().map(|(name, table)| table.define(&name)).collect()
}

impl Table {
    fn define(self, name: &str) -> Result<Definition, GateError> {
        // The first program would get the second as arguments, and could pass without running it.
        let is_used = |operator: &&str| self.command.iter().any(|word| word == operator);
        if let Some(operator) = SHELL_OPERATORS.into_iter().find(is_used) {
            return Err(GateError::ShellOperator { check: name.into(), operator });
        }
        let mut definition = Definition::new(name, self.command, self.inputs, &self.performer)?;
        definition.approver = self.approver;
        definition.establishes = self.establishes;
        definition.limits = self.limits;
        Ok(definition)
    }
}
