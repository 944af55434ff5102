//! What a check is.

use serde::Serialize;
use vitni::text::Quoted;

const MAX_NAME_BYTES: usize = 100;

/// What a check is. Both a run and an acceptance sign the whole definition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Definition {
    name: String,
    command: Vec<String>,
    /// None stands for the whole project.
    inputs: Option<Vec<String>>,
    /// Patterns for the files that may change after an acceptance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub editable: Option<Vec<String>>,
    /// Whose runs count.
    #[serde(rename = "performer", serialize_with = "one_or_many")]
    pub performers: Vec<String>,
    /// Who must have accepted this definition.
    pub approver: Option<String>,
    /// What a pass shows.
    pub establishes: Option<String>,
    /// What a pass does not show.
    pub limits: Option<String>,
}

/// Why a definition is not valid.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DefinitionError {
    /// The name is not a plain word.
    #[error(
        "{} cannot name a check: use up to {MAX_NAME_BYTES} ASCII letters, digits, and - _ . or :",
        Quoted(.0)
    )]
    Name(String),
    /// There is nothing to run.
    #[error("the check {0} has no command: give the program, then its arguments")]
    NoCommand(String),
    /// The list of inputs is empty, so a run would stay fresh whatever changed.
    #[error(
        "the check {0} has no inputs: give patterns, or leave inputs out to mean the whole project"
    )]
    NoInputs(String),
    /// The list of performers is empty, so no run would count.
    #[error("the check {0} has no performer: say whose runs count")]
    NoPerformer(String),
}

/// A lone performer is signed as a string, so that making it a list of one changes nothing.
fn one_or_many<S: serde::Serializer>(ids: &[String], out: S) -> Result<S::Ok, S::Error> {
    match ids {
        [one] => one.serialize(out),
        many => many.serialize(out),
    }
}

pub(super) fn is_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte);
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(is_plain)
}

impl Definition {
    /// A check of the files that match some patterns. It needs no acceptance until it is given an
    /// approver.
    ///
    /// # Errors
    ///
    /// If the name is not a plain word, or there is no command or no pattern of inputs.
    pub fn new(
        name: &str,
        command: Vec<String>,
        inputs: Vec<String>,
        performer: &str,
    ) -> Result<Self, DefinitionError> {
        let check = Self::of_whole_project(name, command, performer)?;
        if inputs.is_empty() {
            return Err(DefinitionError::NoInputs(check.name));
        }
        Ok(Self { inputs: Some(inputs), ..check })
    }

    /// A check whose inputs are all of the project's files.
    ///
    /// # Errors
    ///
    /// If the name is not a plain word, or there is no command.
    pub fn of_whole_project(
        name: &str,
        command: Vec<String>,
        performer: &str,
    ) -> Result<Self, DefinitionError> {
        let (name, performers) = (String::from(name), vec![performer.into()]);
        if !is_name(&name) {
            Err(DefinitionError::Name(name))
        } else if command.first().is_none_or(String::is_empty) {
            Err(DefinitionError::NoCommand(name))
        } else {
            let (inputs, editable) = (None, None);
            let (approver, establishes, limits) = (None, None, None);
            Ok(Self { name, command, inputs, editable, performers, approver, establishes, limits })
        }
    }

    /// The check's name, which is safe to print.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The program and its arguments. The list is never empty.
    pub fn command(&self) -> &[String] {
        &self.command
    }

    /// The patterns of the files that the check depends on. None stands for the whole project.
    pub fn inputs(&self) -> Option<&[String]> {
        self.inputs.as_deref()
    }

    /// Whether an acceptance holds only while the files that are not `editable` stay the same. That
    /// is so for every definition but one that has `inputs` and no `editable`.
    pub fn fixes_files(&self) -> bool {
        self.editable.is_some() || self.inputs.is_none()
    }

    /// Whether some fixed files may be no inputs, so that a run has to sign those apart.
    pub(crate) fn fixes_more_than_inputs(&self) -> bool {
        self.fixes_files() && self.inputs().is_some()
    }

    /// Whether this performer's runs count.
    pub fn is_run_by(&self, performer: &str) -> bool {
        self.performers.iter().any(|id| id == performer)
    }

    /// The performers for a message that is safe to print, as in `"ci" or "nightly"`.
    pub fn quoted_performers(&self) -> String {
        self.performers.iter().map(|id| Quoted(id).to_string()).collect::<Vec<_>>().join(" or ")
    }
}
