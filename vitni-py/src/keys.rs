//! Keyrings, and public keys as other tools write them.

use std::path::PathBuf;

use pyo3::{
    prelude::*,
    types::{PyBytes, PyDict},
};
use vitni::keys::ImportedKey;

use crate::{
    error::{invalid, of_store},
    json::{self, Given},
    performer::Performer,
};

#[pyclass(module = "vitni._native")]
pub(crate) struct Keyring(pub(crate) vitni::Keyring);

#[pymethods]
impl Keyring {
    /// Takes a keyring file's bytes, its JSON as a dict, or its path.
    #[new]
    fn new(source: &Bound<PyAny>) -> PyResult<Self> {
        let parse = |file: &[u8]| vitni::Keyring::parse(file).map_err(invalid);
        Ok(Self(if let Ok(file) = source.cast::<PyBytes>() {
            parse(file.as_bytes())?
        } else if source.is_instance_of::<PyDict>() {
            parse(&json::strict_text(source)?)?
        } else {
            vitni_store::read_keyring(source.extract::<PathBuf>()?).map_err(of_store)?
        }))
    }

    fn trust(&mut self, performer: &Performer) -> PyResult<()> {
        self.0.trust(&performer.public).map(drop).map_err(invalid)
    }

    fn add(&mut self, performer_id: &str, kid: &str, public_key: &Bound<PyAny>) -> PyResult<()> {
        let key = one_key(public_key, performer_id)?;
        self.0.add(performer_id, kid, key.public_key, key.validity).map(drop).map_err(invalid)
    }

    fn to_json(&self) -> String {
        self.0.to_json()
    }

    /// The entry for an agent card's extensions that advertises these keys.
    fn card_extension(&self) -> String {
        vitni::a2a::card_extension(&self.0)
    }
}

/// Reads a key in any form that `vitni-verify key import` does.
pub(crate) fn one_key(file: &Bound<PyAny>, performer_id: &str) -> PyResult<ImportedKey> {
    let keys = ImportedKey::read_all(&Given::of(file)?.bytes, performer_id).map_err(invalid)?;
    let [key] = keys.try_into().map_err(|_| invalid("public_key holds more than one key"))?;
    Ok(key)
}
