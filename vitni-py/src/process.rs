//! Keeps what has threads, locks or a sequence of nonces from being used on both sides of a fork.

use std::{mem, process};

use pyo3::{exceptions::PyRuntimeError, prelude::*};

/// A value that only the process that made it can use or drop.
pub(crate) struct OwnProcess<T: Send> {
    value: Option<T>,
    process: u32,
}

impl<T: Send> OwnProcess<T> {
    pub(crate) fn new(value: T) -> Self {
        Self { value: Some(value), process: process::id() }
    }

    pub(crate) fn get(&self) -> PyResult<&T> {
        let message = "a call or a connection that was open during a fork belongs to the parent";
        let own = self.value.as_ref().filter(|_| self.process == process::id());
        own.ok_or_else(|| PyRuntimeError::new_err(message))
    }
}

impl<T: Send> Drop for OwnProcess<T> {
    fn drop(&mut self) {
        let mut value = self.value.take();
        if self.process == process::id() {
            // The last owner of a gateway waits for its thread, which may need the GIL to warn.
            Python::try_attach(|py| py.detach(|| drop(value.take())));
        }
        // In a child, dropping would record the parent's open calls a second time.
        mem::forget(value);
    }
}
