//! A journal that Python appends to by itself.

use std::path::PathBuf;

use pyo3::prelude::*;
use vitni::unverified::Decoded;

use crate::{
    error::{invalid, of_store},
    process::OwnProcess,
};

#[pyclass(frozen, module = "vitni._native")]
pub(crate) struct Journal(OwnProcess<vitni_store::Journal>);

#[pymethods]
impl Journal {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<Self> {
        Ok(Self(OwnProcess::new(py.detach(|| vitni_store::Journal::open(path)).map_err(of_store)?)))
    }

    fn append(&self, py: Python, receipts: Vec<String>) -> PyResult<()> {
        for signed in &receipts {
            Decoded::new(signed).map_err(|why| invalid(format_args!("not a receipt: {why}")))?;
        }
        self.append_lines(py, receipts)
    }

    /// Appends what a checker accepted, which may be receipts in envelopes with their proofs.
    fn append_lines(&self, py: Python, lines: Vec<String>) -> PyResult<()> {
        let journal = self.0.get()?;
        py.detach(|| journal.append_all(&lines)).map_err(of_store)
    }
}
