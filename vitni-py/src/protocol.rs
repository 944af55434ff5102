//! The protocol's commands.

use std::cell::RefCell;

use pyo3::prelude::*;
use vitni::{
    Stamp,
    contract::{self, Answer, Command, ErrorCode, LastRegistry, Outcome},
};

use crate::json::{sized, strict_text};

thread_local! {
    /// Reading a registry takes longer than verifying, and callers pass the same one each time.
    static LAST_REGISTRY: RefCell<LastRegistry> = RefCell::default();
}

/// Runs a command on the bytes of its input. Gives its line and, if that is an error, the cause.
#[pyfunction]
pub(crate) fn run(py: Python, command: &str, stdin: &[u8]) -> (String, Option<String>) {
    let Answer { line, outcome, cause } =
        sized(py, stdin.len(), || match Command::from_word(command) {
            Some(Command::Verify) => LAST_REGISTRY.with_borrow_mut(|last| last.verify(stdin)),
            Some(command) => contract::run(command, stdin, || Some(Stamp::now().nonce)),
            None => Answer::error(ErrorCode::UnsupportedCommand, "there is no such command"),
        });
    (line, cause.filter(|_| outcome == Outcome::Unchecked))
}

/// The line with which a command answers a value.
#[pyfunction]
pub(crate) fn answer(command: &str, request: &Bound<PyAny>) -> PyResult<String> {
    Ok(run(request.py(), command, &strict_text(request)?).0)
}
