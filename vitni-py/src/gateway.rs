//! The gateways of `vitni-mcp`, which sign or verify messages and see each receipt onto the disk.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use pyo3::{prelude::*, pybacked::PyBackedBytes, types::PyDict};
use vitni::SignerError;
use vitni_mcp::{Checks, Signs};
use vitni_store::ContentDir;

use crate::{
    callbacks::call_back,
    connection::Connection,
    error::of_store,
    pending::Pending,
    performer::{Performer, read_signature},
    process::OwnProcess,
    verifier::Verifier,
};

#[derive(Clone)]
enum Role {
    Signs(vitni_mcp::Gateway<Signs>),
    Checks(vitni_mcp::Gateway<Checks>),
}

/// Evaluates `$use` with `$gateway` bound to a gateway of either role.
macro_rules! either {
    ($role:expr, $gateway:ident => $use:expr) => {
        match $role {
            Role::Signs($gateway) => $use,
            Role::Checks($gateway) => $use,
        }
    };
}

#[pyclass(frozen, module = "vitni._native")]
pub(crate) struct Gateway(OwnProcess<Role>);

/// Where a gateway writes: its journal, its folder of content, and a function for its warnings.
#[derive(FromPyObject)]
struct Outlets(Option<PathBuf>, Option<PathBuf>, Py<PyAny>);

impl Outlets {
    fn given_to<R>(self, gateway: vitni_mcp::Gateway<R>) -> PyResult<vitni_mcp::Gateway<R>> {
        let Self(journal, content, warn) = self;
        let journal = journal.map(vitni_store::Journal::open).transpose().map_err(of_store)?;
        let content = content.map(ContentDir::create).transpose().map_err(of_store)?;
        let gateway = gateway.on_warning(move |warning| {
            // A warning may hold the only copy of a receipt.
            if call_back(|py| warn.call1(py, (warning,)).is_ok()) != Some(true) {
                vitni_mcp::stderr::write_line(&format!("vitni: {warning}"));
            }
        });
        let gateway = journal.into_iter().fold(gateway, vitni_mcp::Gateway::journal);
        Ok(content.into_iter().fold(gateway, vitni_mcp::Gateway::keep))
    }
}

#[pymethods]
impl Gateway {
    /// `sign` is for a key that is elsewhere. It is called on a thread of its own, and may block.
    #[staticmethod]
    fn signing(
        py: Python,
        performer: &Performer,
        sign: Py<PyAny>,
        outlets: Outlets,
    ) -> PyResult<Self> {
        let (key, sign) = (performer.public.public_key(), Arc::new(sign));
        let gateway = match performer.private.clone() {
            Some(own) => vitni_mcp::Gateway::signing(own),
            None => vitni_mcp::Gateway::signing_with(performer.public.clone(), move |message| {
                let sign = Arc::clone(&sign);
                async move { Ok(read_signature(key, &message, &ask(&sign, &message)?)?) }
            }),
        };
        Ok(Self(OwnProcess::new(Role::Signs(py.detach(|| outlets.given_to(gateway))?))))
    }

    #[staticmethod]
    fn checking(verifier: &Verifier, rules: &Bound<PyDict>, outlets: Outlets) -> PyResult<Self> {
        let gateway = vitni_mcp::Gateway::checking(verifier.checking(rules)?);
        Ok(Self(OwnProcess::new(Role::Checks(rules.py().detach(|| outlets.given_to(gateway))?))))
    }

    fn connection(&self) -> PyResult<Connection> {
        Ok(either!(self.0.get()?, gateway => gateway.connection()).into())
    }

    fn exchange(&self, headers: HashMap<String, String>) -> PyResult<Connection> {
        let header = |name: &str| headers.get(name).map(String::as_bytes);
        Ok(either!(self.0.get()?, gateway => gateway.exchange(header)).into())
    }

    /// Gives the receipts that stayed unrecorded.
    fn close(&self) -> PyResult<Pending> {
        let role = self.0.get()?.clone();
        Ok(Pending::new(async move { Ok(either!(role, gateway => gateway.close().await)) }))
    }
}

fn ask(sign: &Py<PyAny>, message: &[u8]) -> Result<PyBackedBytes, SignerError> {
    let signature = call_back(|py| {
        let asked = || Ok(sign.bind(py).call1((message,))?.extract()?);
        asked().map_err(|error: PyErr| error.to_string())
    });
    Ok(signature.ok_or("Python has shut down")??)
}
