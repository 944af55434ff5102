//! An action that is under way: an MCP call, an A2A request or a plain function's run.

use pyo3::{prelude::*, types::PyDict};
use vitni::{
    Method, Parent, Status, Timestamp, bindings,
    content::{Content, ContentHash},
    members::Binding,
    signing::Work,
};

use crate::{
    connection::Connection,
    error::{invalid, unrecorded},
    json::{self, Given, sized},
    pending::Pending,
};

#[pyclass(frozen, module = "vitni._native")]
pub(crate) struct Call {
    pub(crate) work: Work,
    pub(crate) connection: Connection,
}

#[pymethods]
impl Call {
    /// Begins a run of a plain function.
    #[new]
    fn new(
        connection: &Connection,
        name: &str,
        inputs: &Bound<PyAny>,
        parent: Option<&str>,
    ) -> PyResult<Self> {
        let parent = parent.map(str::parse).transpose().map_err(invalid)?;
        let (py, inputs) = (inputs.py(), Given::of(inputs)?);
        let hash =
            |inputs: Content| ContentHash::of_inputs(Binding::Local, inputs).map_err(invalid);
        let inputs = sized(py, inputs.bytes.len(), || inputs.with(hash))?;
        let work = Work::new(Method::new(Binding::Local, name), inputs, parent, Timestamp::now());
        Ok(Self { work, connection: connection.clone() })
    }

    /// Ends a plain function's run, and gives the id of its receipt if that could be signed.
    fn end(&self, outputs: &Bound<PyAny>, implied: &Bound<PyDict>) -> PyResult<Pending> {
        let (py, outputs) = (outputs.py(), Given::of_result(outputs)?);
        let hash =
            |outputs: Content| ContentHash::of_outputs(Binding::Local, outputs).map_err(invalid);
        let outputs = sized(py, outputs.bytes.len(), || outputs.with(hash))?;
        let action = self.work.end(outputs, status(implied)?, Timestamp::now());
        let signing = self.connection.0.get()?.sign(action, false);
        Ok(Pending::new(async move { Ok(signing.await.map(|signed| signed.id().to_string())) }))
    }

    /// Records the started receipt, and gives the JSON with which a request names that as its parent.
    fn start(&self) -> Pending {
        let (work, connection) = (self.work.clone(), self.connection.clone());
        Pending::new(async move {
            let failed = || unrecorded("the started receipt cannot be recorded at present");
            let started = connection.0.get()?.start(&work).await.ok_or_else(failed)?;
            Ok(Parent::from(&started).to_json())
        })
    }

    #[getter]
    fn method(&self) -> &str {
        self.work.method().as_str()
    }

    fn report(&self, keywords: &Bound<PyDict>) -> PyResult<()> {
        json::read_options(keywords, bindings::REPORT_NAMES, |it| bindings::report(&self.work, it))
    }
}

/// The status in `{"status": …, "reason": …}`, which is `OK` if there is none.
pub(crate) fn status(keywords: &Bound<PyDict>) -> PyResult<Status> {
    Ok(json::read_options(keywords, &["status", "reason"], bindings::status)?.unwrap_or(Status::Ok))
}
