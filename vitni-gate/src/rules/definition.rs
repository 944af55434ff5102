//! What a check is.

use serde::Serialize;
use vitni::text::Quoted;

const MAX_NAME_BYTES: usize = 100;

/// What a check is. Both a run and an acceptance sign the whole definition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Definition {
    name: String,
    command: Vec<String>,
    inputs: Vec<String>,
    /// Whose runs count.
    pub performer: String,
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
    #[error("the check {0} has no inputs: give patterns for the files that it depends on")]
    NoInputs(String),
}

pub(super) fn is_name(name: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte);
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.bytes().all(is_plain)
}

impl Definition {
    /// A check that needs no acceptance.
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
        let (name, performer) = (String::from(name), performer.into());
        if !is_name(&name) {
            Err(DefinitionError::Name(name))
        } else if command.first().is_none_or(String::is_empty) {
            Err(DefinitionError::NoCommand(name))
        } else if inputs.is_empty() {
            Err(DefinitionError::NoInputs(name))
        } else {
            let (approver, establishes, limits) = (None, None, None);
            Ok(Self { name, command, inputs, performer, approver, establishes, limits })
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

    /// The patterns of the files that the check depends on.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }
}
