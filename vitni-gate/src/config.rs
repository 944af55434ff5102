//! Reads and writes `vitni.toml`.

use std::{collections::BTreeMap, io::ErrorKind, path::Path};

use serde::Deserialize;

use crate::{Definition, GateError, rules::DefinitionError};

pub(crate) const FILE_NAME: &str = "vitni.toml";

pub(crate) const MAX_BYTES: usize = 1 << 20;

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
    inputs: Option<Vec<String>>,
    editable: Option<Vec<String>>,
    performer: Performers,
    approver: Option<String>,
    establishes: Option<String>,
    limits: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "performer has to be an id in quotes, or a list of them")]
enum Performers {
    One(String),
    Many(Vec<String>),
}

/// The checks that a file declares, in the order of their names.
pub(crate) fn read(path: &Path) -> Result<Vec<Definition>, GateError> {
    match vitni_store::read_text(path, MAX_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => Err(GateError::NoConfig(path.into())),
        read => parse(path, &read.map_err(GateError::io("read", path))?),
    }
}

pub(crate) fn parse(path: &Path, bytes: &[u8]) -> Result<Vec<Definition>, GateError> {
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

/// The text of a file that declares one check.
pub(crate) fn write(check: &Definition) -> String {
    // JSON's strings and arrays are also TOML's, except that TOML wants DEL escaped.
    let value = |value: &serde_json::Value| value.to_string().replace('\x7f', "\\u007f");
    let (name, members) = (check.name(), serde_json::json!(check));
    let name = if name.contains(['.', ':']) { format!("\"{name}\"") } else { name.into() };
    let mut text = format!("[check.{name}]\n");
    for (key, comment) in [
        ("command", ""),
        ("inputs", ""),
        (
            "editable",
            "# These files may change after an acceptance. Any other change needs a new one.\n",
        ),
        ("performer", "# Whose runs count.\n"),
        ("approver", "# Who has to accept this check and the project's files.\n"),
        ("establishes", ""),
        ("limits", ""),
    ] {
        let shown = match &members[key] {
            serde_json::Value::Null => continue,
            serde_json::Value::Array(items) => {
                format!("[{}]", items.iter().map(value).collect::<Vec<_>>().join(", "))
            }
            other => value(other),
        };
        text += &format!("{comment}{key} = {shown}\n");
    }
    text
}

impl Table {
    fn define(self, name: &str) -> Result<Definition, GateError> {
        // The first program would get the second as arguments, and could pass without running it.
        let is_used = |operator: &&str| self.command.iter().any(|word| word == operator);
        if let Some(operator) = SHELL_OPERATORS.into_iter().find(is_used) {
            return Err(GateError::ShellOperator { check: name.into(), operator });
        }
        let performers = match self.performer {
            Performers::One(id) => vec![id],
            Performers::Many(ids) => ids,
        };
        let first = performers
            .first()
            .ok_or_else(|| DefinitionError::NoPerformer(name.escape_debug().to_string()))?;
        let mut definition = match self.inputs {
            Some(inputs) => Definition::new(name, self.command, inputs, first)?,
            None => Definition::of_whole_project(name, self.command, first)?,
        };
        definition.performers = performers;
        definition.editable = self.editable;
        definition.approver = self.approver;
        definition.establishes = self.establishes;
        definition.limits = self.limits;
        Ok(definition)
    }
}
