//! Lets Python wait for a gateway, on an event loop or by blocking.

use std::{
    mem,
    pin::Pin,
    sync::{Arc, Mutex, PoisonError},
    task::{Context, Poll, Wake, Waker},
};

use pyo3::{IntoPyObjectExt, exceptions::PyRuntimeError, prelude::*};

use crate::{
    callbacks::{self, call_back},
    process::OwnProcess,
};

type Work = Pin<Box<dyn Future<Output = PyResult<Py<PyAny>>> + Send>>;

/// Work that may have to wait for the disk, or for a key that is elsewhere.
#[pyclass(frozen, module = "vitni._native")]
pub(crate) struct Pending(OwnProcess<Mutex<Option<Work>>>);

impl Pending {
    pub(crate) fn new<T: for<'py> IntoPyObject<'py>>(
        work: impl Future<Output = PyResult<T>> + Send + 'static,
    ) -> Self {
        let converted = async { work.await.and_then(|it| Python::attach(|py| it.into_py_any(py))) };
        Self(OwnProcess::new(Mutex::new(Some(Box::pin(converted)))))
    }

    fn replace(&self, work: Option<Work>) -> PyResult<Option<Work>> {
        let mut held = self.0.get()?.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(mem::replace(&mut held, work))
    }

    fn take(&self) -> PyResult<Work> {
        self.replace(None)?.ok_or_else(|| PyRuntimeError::new_err("the work has ended already"))
    }
}

#[pymethods]
impl Pending {
    /// The result, in a tuple of one; or else `None`, and any `wake` is called when there is news.
    #[pyo3(signature = (wake=None))]
    fn poll(&self, py: Python, wake: Option<Py<PyAny>>) -> PyResult<Option<(Py<PyAny>,)>> {
        if callbacks::are_stopped() {
            return Ok(Some((self.wait(py)?,)));
        }
        let waker = wake.map_or_else(|| Waker::noop().clone(), |it| Arc::new(Callback(it)).into());
        let mut work = self.take()?;
        match work.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => Ok(Some((result?,))),
            Poll::Pending => self.replace(Some(work)).map(|_| None),
        }
    }

    fn wait(&self, py: Python) -> PyResult<Py<PyAny>> {
        let work = self.take()?;
        py.detach(|| pollster::block_on(work))
    }
}

struct Callback(Py<PyAny>);

impl Wake for Callback {
    fn wake(self: Arc<Self>) {
        // This fails only if the event loop has closed, and then nobody is waiting.
        call_back(|py| self.0.call0(py).is_ok());
    }
}
