//! An action that is under way: an MCP call, an A2A request or a plain function's run.

use pyo3::{exceptions::PyOverflowError, prelude::*, types::PyDict};
use vitni::{
    Method, Parent, Status, Timestamp, bindings,
    content::{Content, ContentHash},
    members::{Binding, MAX_NAME_BYTES},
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

    fn add_tokens(&self, tokens: &Bound<PyAny>) -> PyResult<()> {
        amount(tokens).map(|tokens| _ = self.work.add_tokens(tokens))
    }

    fn add_usd_micros(&self, usd_micros: &Bound<PyAny>) -> PyResult<()> {
        amount(usd_micros).map(|usd_micros| _ = self.work.add_usd_micros(usd_micros))
    }

    fn set_rail_ref(&self, reference: &str) -> PyResult<()> {
        name(reference).map(|reference| _ = self.work.set_rail_ref(reference))
    }

    fn set_requester(&self, id: &str) -> PyResult<()> {
        name(id).map(|id| _ = self.work.set_requester(id))
    }

    fn set_status(&self, keywords: &Bound<PyDict>) -> PyResult<()> {
        status(keywords).map(|status| _ = self.work.set_status(status))
    }

    fn add_child(&self, id: &str) -> PyResult<()> {
        id.parse().map(|id| _ = self.work.add_child(id)).map_err(invalid)
    }
}

/// The status in `{"status": …, "reason": …}`, which is `OK` if there is none.
pub(crate) fn status(keywords: &Bound<PyDict>) -> PyResult<Status> {
    let text = json::text(keywords)?;
    let status = bindings::status(json::options(&json::parse(&text)?, &["status", "reason"])?);
    Ok(status.map_err(invalid)?.unwrap_or(Status::Ok))
}

fn amount(value: &Bound<PyAny>) -> PyResult<u64> {
    value.extract().map_err(|error: PyErr| {
        match error.is_instance_of::<PyOverflowError>(value.py()) {
            true => invalid("an amount is a whole number from 0 to 2**64 - 1"),
            false => error,
        }
    })
}

/// A name often comes from the request, and a very long one would make the receipt too large to sign.
fn name(text: &str) -> PyResult<&str> {
    match text.len() {
        ..=MAX_NAME_BYTES => Ok(text),
        _ => Err(invalid(format_args!("a name is at most {MAX_NAME_BYTES} bytes"))),
    }
}
