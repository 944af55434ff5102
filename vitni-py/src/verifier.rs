//! Full verification.

use std::path::PathBuf;

use pyo3::{
    intern,
    prelude::*,
    pybacked::PyBackedStr,
    types::{PyBytes, PyDict},
};
use vitni::{
    Expect, Rejection, Timestamp, Verified,
    bindings::{self, Options, to_json},
    mcp::Checking,
};
use vitni_store::{MAX_KEY_FILE_BYTES, read_text};

use crate::{
    error::{invalid, unreadable},
    json::{self, Given, sized},
    keys::Keyring,
};

/// A verdict, which is turned into JSON only if Python reads from it.
#[pyclass(frozen, module = "vitni._native")]
pub(crate) struct Verdict(pub(crate) Result<Verified, Rejection>);

#[pymethods]
impl Verdict {
    #[getter]
    fn valid(&self) -> bool {
        self.0.is_ok()
    }

    fn verdict(&self) -> String {
        self.0.as_ref().map_or_else(to_json, to_json)
    }

    fn receipt(&self) -> String {
        to_json(&self.0.as_deref().ok())
    }
}

#[pyclass(frozen, module = "vitni._native")]
pub(crate) struct Verifier {
    pub(crate) inner: vitni::Verifier,
    /// The text of the trust file, for a pickle.
    #[pyo3(get)]
    trust: Option<Vec<u8>>,
    /// What is doubtful in that file.
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[pymethods]
impl Verifier {
    #[new]
    fn new(keyring: &Keyring, trust: Option<&Bound<PyAny>>, witnesses: i128) -> PyResult<Self> {
        let witnesses = witnesses.try_into().map_err(|_| invalid("witnesses is out of range"))?;
        let trust = trust.map(trust_file).transpose()?;
        let (inner, warnings) =
            bindings::verifier(keyring.0.clone(), trust.as_deref(), witnesses).map_err(invalid)?;
        Ok(Self { inner, trust, warnings })
    }

    fn keyring(&self) -> Keyring {
        Keyring(self.inner.keyring().clone())
    }

    fn verify(&self, py: Python, signed: &str, expected: Expected) -> PyResult<Verdict> {
        let verify = || expected.with(|expect| Verdict(self.inner.verify(signed, expect)));
        sized(py, expected.bytes(), verify)
    }

    fn verify_all(
        &self,
        py: Python,
        receipts: Vec<PyBackedStr>,
        expected: Expected,
    ) -> PyResult<Vec<Verdict>> {
        let results = py.detach(|| expected.with(|it| self.inner.verify_all(&receipts, it)))?;
        Ok(results.into_iter().map(Verdict).collect())
    }

    fn verify_attached(&self, output: &Bound<PyAny>, expected: Expected) -> PyResult<Verdict> {
        let text = Given::of(output)?.bytes;
        sized(output.py(), text.len() + expected.bytes(), || {
            let output = vitni::json::Document::parse_file(&text).map_err(invalid)?;
            expected.with(|expect| Verdict(self.inner.verify_attached(&output, expect)))
        })
    }

    /// The path's receipts; or none of them, and the reason and the detail of the rejection.
    #[expect(clippy::type_complexity, reason = "Python unpacks the pair at once")]
    fn verify_chain(
        &self,
        py: Python,
        receipts: Vec<PyBackedStr>,
        expected: Expected,
    ) -> PyResult<(Vec<Verdict>, Option<(&'static str, String)>)> {
        Ok(match py.detach(|| expected.with(|it| self.inner.verify_chain(&receipts, it)))? {
            Ok(path) => (path.into_iter().map(Ok).map(Verdict).collect(), None),
            Err(fault) => {
                let (reason, text) = (fault.reason(), fault.to_string());
                let detail = text.split_once(": ").map_or(&*text, |(_, detail)| detail);
                (Vec::new(), Some((reason, detail.into())))
            }
        })
    }
}

impl Verifier {
    /// How a checker judges, by the keywords `performer_id`, `max_age_ms` and `require_log`.
    pub(crate) fn checking(&self, keywords: &Bound<PyDict>) -> PyResult<Checking> {
        let read = |options: Options| bindings::checking(self.inner.clone(), options);
        json::read_options(keywords, bindings::CHECKING_NAMES, read)
    }
}

fn trust_file(source: &Bound<PyAny>) -> PyResult<Vec<u8>> {
    if let Ok(file) = source.cast::<PyBytes>() {
        return Ok(file.as_bytes().into());
    }
    let path: PathBuf = source.extract()?;
    Ok(read_text(&path, MAX_KEY_FILE_BYTES).map_err(|cause| unreadable(&path, cause))?.to_vec())
}

/// What a receipt has to say, copied out of a dict of keyword arguments so that it needs no GIL.
pub(crate) struct Expected {
    keywords: Vec<u8>,
    inputs: Vec<u8>,
    outputs: Vec<u8>,
}

impl FromPyObject<'_, '_> for Expected {
    type Error = PyErr;

    fn extract(keywords: Borrowed<PyAny>) -> PyResult<Self> {
        let (py, keywords) = (keywords.py(), keywords.cast::<PyDict>()?);
        let inputs = Given::take(&keywords, intern!(py, "inputs"))?.bytes;
        let outputs = Given::take(&keywords, intern!(py, "outputs"))?.bytes;
        Ok(Self { keywords: json::text(&keywords)?, inputs, outputs })
    }
}

impl Expected {
    fn bytes(&self) -> usize {
        self.inputs.len() + self.outputs.len()
    }

    pub(crate) fn with<T>(&self, verify: impl FnOnce(&Expect) -> T) -> PyResult<T> {
        let keywords = json::parse(&self.keywords)?;
        let options = json::options(&keywords, bindings::EXPECT_NAMES)?;
        let read = |name, bytes| bindings::Given::read(options, name, bytes).map_err(invalid);
        let (inputs, outputs) = (read("inputs", &self.inputs)?, read("outputs", &self.outputs)?);
        let content = [inputs.as_ref(), outputs.as_ref()];
        Ok(verify(&bindings::expect(options, content, Timestamp::now()).map_err(invalid)?))
    }
}
