//! `vitni._native`, the compiled half of the Python package. `python/vitni/_native.pyi` gives its
//! types, and the modules beside that file are its only callers.

mod a2a;
mod audit;
mod call;
mod callbacks;
mod connection;
mod error;
mod gateway;
mod journal;
mod json;
mod keys;
mod pending;
mod performer;
mod process;
mod protocol;
mod verifier;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        a2a::{Checker, Job, Sent},
        audit::{audit, verify_in},
        call::Call,
        callbacks::stop_callbacks,
        connection::Connection,
        gateway::Gateway,
        journal::Journal,
        json::{canonical, hash_of},
        keys::Keyring,
        pending::Pending,
        performer::{Action, Performer, Unsigned},
        protocol::{answer, run},
        verifier::{Verdict, Verifier},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const MAX_INPUT_BYTES: usize = vitni::contract::MAX_INPUT_BYTES;
}
