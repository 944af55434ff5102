//! Signing, with a private key in here or in two steps with a key that is elsewhere.

use std::path::PathBuf;

use pyo3::{
    intern,
    prelude::*,
    types::{PyBytes, PyDict},
};
use vitni::{
    PublicKey, Signature, SigningKey, Stamp, bindings,
    keys::Algorithm,
    signing::{SignError, UnsignedReceipt},
};
use vitni_store::KeyringFile;

use crate::{
    error::{invalid, of_store},
    json::{self, Given, sized},
    keys::one_key,
};

#[pyclass(frozen, module = "vitni._native")]
pub(crate) struct Performer {
    pub(crate) public: vitni::Performer<()>,
    pub(crate) private: Option<vitni::Performer>,
}

impl From<vitni::Performer> for Performer {
    fn from(own: vitni::Performer) -> Self {
        let public = vitni::Performer::external(own.id(), own.kid(), own.public_key());
        Self { public, private: Some(own) }
    }
}

#[pymethods]
impl Performer {
    /// Takes a key file's bytes, or its path.
    #[new]
    fn new(key_file: &Bound<PyAny>) -> PyResult<Self> {
        Ok(Self::from(match key_file.cast::<PyBytes>() {
            Ok(file) => vitni::Performer::from_key_file(file.as_bytes()).map_err(invalid)?,
            Err(_) => vitni_store::read_key(key_file.extract::<PathBuf>()?).map_err(of_store)?,
        }))
    }

    #[staticmethod]
    fn generate(id: &str, kid: Option<String>, algorithm: &str) -> PyResult<Self> {
        let unknown = || invalid("algorithm is neither EdDSA nor ES256");
        let key = SigningKey::generate_for(Algorithm::from_word(algorithm).ok_or_else(unknown)?);
        let kid = kid.unwrap_or_else(|| key.public_key().default_kid());
        Ok(vitni::Performer::new(id, kid, key).into())
    }

    #[staticmethod]
    fn external(id: &str, kid: &str, public_key: &Bound<PyAny>) -> PyResult<Self> {
        let public = vitni::Performer::external(id, kid, one_key(public_key, id)?.public_key);
        Ok(Self { public, private: None })
    }

    #[getter]
    fn id(&self) -> &str {
        self.public.id()
    }

    #[getter]
    fn kid(&self) -> &str {
        self.public.kid()
    }

    fn save(&self, key_file: PathBuf, keyring: PathBuf) -> PyResult<()> {
        let (own, mut file) =
            (self.own()?, KeyringFile::lock_or_create(keyring).map_err(of_store)?);
        file.keyring.trust(own).map_err(invalid)?;
        file.save_with_key(key_file, own).map_err(of_store)
    }

    fn sign(&self, action: &Action) -> PyResult<String> {
        Ok(self.own()?.sign(action.0.clone()).map_err(invalid)?.into())
    }

    fn prepare(&self, action: &Action) -> PyResult<Unsigned> {
        let receipt = self.public.prepare(action.0.clone(), Stamp::now()).map_err(invalid)?;
        Ok(Unsigned { receipt: Some(receipt), key: self.public.public_key() })
    }
}

impl Performer {
    fn own(&self) -> PyResult<&vitni::Performer> {
        self.private.as_ref().ok_or_else(|| invalid("this performer's private key is elsewhere"))
    }
}

#[pyclass(frozen, module = "vitni._native")]
pub(crate) struct Action(pub(crate) vitni::Action);

#[pymethods]
impl Action {
    #[new]
    fn new(keywords: &Bound<PyDict>) -> PyResult<Self> {
        let py = keywords.py();
        let inputs = Given::take(keywords, intern!(py, "inputs"))?.bytes;
        let outputs = Given::take(keywords, intern!(py, "outputs"))?.bytes;
        let keywords = json::text(keywords)?;
        sized(py, inputs.len() + outputs.len(), || {
            let keywords = json::parse(&keywords)?;
            let options = json::options(&keywords, bindings::ACTION_NAMES)?;
            // A gateway dates its receipts itself, so the option would be heeded only at times.
            if options.get("ts").is_some() {
                return Err(invalid("a receipt is dated when it is signed, so ts cannot be given"));
            }
            bindings::action(options, &inputs, &outputs).map(Self).map_err(invalid)
        })
    }
}

/// A receipt that lacks only its signature.
#[pyclass(module = "vitni._native")]
pub(crate) struct Unsigned {
    receipt: Option<UnsignedReceipt>,
    key: PublicKey,
}

#[pymethods]
impl Unsigned {
    fn message(&self) -> &[u8] {
        self.receipt.as_ref().map_or(&[], UnsignedReceipt::message)
    }

    fn finish(&mut self, signature: &[u8]) -> PyResult<String> {
        let receipt =
            self.receipt.take().ok_or_else(|| invalid("the receipt is signed already"))?;
        let signature = read_signature(self.key, receipt.message(), signature).map_err(invalid)?;
        Ok(receipt.finish(signature).map_err(invalid)?.into())
    }
}

/// A raw signature can look like DER, so the reading that verifies is the right one.
pub(crate) fn read_signature(
    key: PublicKey,
    message: &[u8],
    bytes: &[u8],
) -> Result<Signature, SignError> {
    let mut readings =
        [Signature::from_raw(bytes), Signature::from_der(bytes)].into_iter().flatten();
    readings.find(|signature| key.verifies(message, signature)).ok_or(SignError::WrongSignature)
}
