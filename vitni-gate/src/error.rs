//! Why the gate could not do what was asked.

use std::{
    fmt::Display,
    io,
    path::{Path, PathBuf},
};

use vitni::{
    signing::SignError,
    text::{Printable, Quoted},
};

use crate::rules::DefinitionError;

/// Why a check could not be run, accepted or judged. A check that fails is not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GateError {
    /// There is no file that declares the checks.
    #[error("there is no {}", .0.display())]
    NoConfig(PathBuf),
    /// There is a file that declares checks already, and it is never overwritten.
    #[error("{} exists already", .0.display())]
    ConfigExists(PathBuf),
    /// The file that declares the checks is not the TOML that it should be.
    #[error("{}:{line}: {}", path.display(), Printable(problem))]
    Config {
        /// Which file.
        path: PathBuf,
        /// Which line, from 1.
        line: usize,
        /// What is wrong there.
        problem: String,
    },
    /// The file declares no checks.
    #[error("{} declares no checks", .0.display())]
    NoChecks(PathBuf),
    /// A check's definition is not valid.
    #[error(transparent)]
    Definition(#[from] DefinitionError),
    /// A command has a word that only a shell would understand.
    #[error("the command of {} has {operator}, but there is no shell", Quoted(check))]
    ShellOperator {
        /// The check's name.
        check: String,
        /// The word.
        operator: &'static str,
    },
    /// No check has the name that was asked for.
    #[error("there is no check {}; the checks are: {}", Quoted(name), known.join(", "))]
    UnknownCheck {
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// A pattern is not valid.
    #[error("the pattern {} is not valid: {problem}", Quoted(pattern))]
    Pattern {
        /// The pattern.
        pattern: String,
        /// What is wrong with the pattern.
        problem: String,
    },
    /// A pattern of inputs matches nothing, and so is probably misspelt.
    #[error("the pattern {} of the check {check} matches no file", Quoted(pattern))]
    NoMatch {
        /// The check's name.
        check: String,
        /// The pattern.
        pattern: String,
    },
    /// Something among the inputs cannot be signed as a file.
    #[error("{} {problem}", Quoted(path))]
    UnfitFile {
        /// Its relative path.
        path: String,
        /// What is wrong with it, such as `is neither a file nor a folder`.
        problem: &'static str,
    },
    /// A file that the gate writes is a link, which could steer a signer's writes into another file.
    #[error("{} is a link or a special file", .0.display())]
    LinkInStore(PathBuf),
    /// The git repository around the project cannot be read.
    #[error("cannot read the git repository at {}: {}", path.display(), Printable(problem))]
    Git {
        /// A folder in the checkout.
        path: PathBuf,
        /// What is wrong with the repository.
        problem: String,
    },
    /// The journal cannot be read.
    #[error("cannot read the journal {}: {cause}", path.display())]
    Journal {
        /// Which file.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
    /// The check's command cannot be started.
    #[error("cannot start {}: {cause}", Quoted(program))]
    Start {
        /// The program, as the definition gives it.
        program: String,
        /// What the system said.
        cause: io::Error,
    },
    /// There is no acceptance to take back.
    #[error("{} has no acceptance of {} to withdraw", Quoted(approver), Quoted(check))]
    NothingToWithdraw {
        /// Who asked.
        approver: String,
        /// The check's name.
        check: String,
    },
    /// The operating system refused.
    #[error("cannot {action} {}: {cause}", Printable(&path.to_string_lossy()))]
    Io {
        /// What was being done, such as `read`.
        action: &'static str,
        /// To which file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A receipt cannot be signed.
    #[error(transparent)]
    Sign(#[from] SignError),
    /// The journal, a kept document or a log cannot be opened or written.
    #[error(transparent)]
    Store(#[from] vitni_store::StoreError),
}

impl GateError {
    /// What a person could do about the error, in a sentence or two.
    pub fn advice(&self) -> Option<&'static str> {
        Some(match self {
            Self::NoConfig(_) => {
                "Write one with `vitni-verify init --editable PATTERN -- COMMAND`, or name the file with --config."
            }
            Self::ConfigExists(_) => "Edit that file to change a check or to add another.",
            Self::Git { .. } => {
                "A repository of another user has to be in git's safe.directory. A split or sparse index is not read: run `git update-index --no-split-index`, or `git sparse-checkout disable`."
            }
            Self::Config { .. } | Self::NoChecks(_) => {
                "Declare a check as [check.NAME], with command = [\"PROGRAM\", \"ARGUMENT\"], editable = [\"PATTERN\"] and performer = \"ID\"."
            }
            Self::ShellOperator { .. } => {
                "Write it as [\"sh\", \"-c\", \"THE WHOLE COMMAND LINE\"], or make each part a check."
            }
            Self::NoMatch { .. } => {
                "Patterns start at the project's folder, and leave out what a .gitignore does. For all of a folder, write FOLDER/**."
            }
            Self::UnfitFile { .. } => "Remove it, list it in a .gitignore, or narrow the patterns.",
            Self::LinkInStore(_) => "Remove it, or put the real thing in its place.",
            Self::Journal { cause, .. } if cause.kind() == io::ErrorKind::FileTooLarge => {
                "If it has grown too long, move it away, then accept and run again."
            }
            Self::Start { .. } => {
                "There is no shell: give the program and each argument as separate words."
            }
            _ => return None,
        })
    }

    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.into(), cause }
    }

    /// For `map_err`.
    pub(crate) fn git(path: &Path) -> impl Fn(git2::Error) -> Self {
        move |error| Self::Git { path: path.into(), problem: error.message().into() }
    }

    pub(crate) fn pattern(pattern: &str, problem: impl Display) -> Self {
        Self::Pattern { pattern: pattern.into(), problem: problem.to_string() }
    }
}
