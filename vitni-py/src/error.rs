//! Turns the crates' errors into Python's own exceptions.

use std::{fmt::Display, io, path::Path};

use pyo3::{
    PyErr,
    exceptions::{PyOSError, PyValueError},
};

/// A `ValueError`.
pub(crate) fn invalid(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

/// An `OSError` of the system's own kind, such as `FileNotFoundError`, or else a `ValueError`.
pub(crate) fn of_store(error: vitni_store::StoreError) -> PyErr {
    match error.io_kind() {
        Some(kind) => io::Error::new(kind, error.to_string()).into(),
        None => invalid(error),
    }
}

/// An `OSError` for a signer or a journal that is failing. The gateway has logged the cause.
pub(crate) fn unrecorded(what: &str) -> PyErr {
    PyOSError::new_err(format!("{what}; the logger \"vitni\" has the cause"))
}

/// An `OSError` that names the file.
pub(crate) fn unreadable(path: &Path, cause: io::Error) -> PyErr {
    io::Error::new(cause.kind(), format!("cannot read {}: {cause}", path.display())).into()
}
