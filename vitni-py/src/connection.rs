//! Takes messages and actions through a gateway.

use std::sync::Arc;

use pyo3::prelude::*;

use crate::{
    call::Call, error::unrecorded, pending::Pending, performer::Action, process::OwnProcess,
};

#[pyclass(frozen, module = "vitni._native")]
#[derive(Clone)]
pub(crate) struct Connection(pub(crate) Arc<OwnProcess<vitni_mcp::Connection>>);

impl From<vitni_mcp::Connection> for Connection {
    fn from(connection: vitni_mcp::Connection) -> Self {
        Self(Arc::new(OwnProcess::new(connection)))
    }
}

#[pymethods]
impl Connection {
    /// Gives what to pass on, what to answer with, and the tool call that the message began.
    fn client_sent(&self, message: &[u8]) -> Pending {
        let (connection, message) = (self.clone(), message.to_vec());
        Pending::new(async move {
            let mut relayed = connection.0.get()?.client_sent(message).await;
            let call = relayed.calls.pop().map(|work| Call { work, connection });
            Ok((relayed.onward, relayed.back, call))
        })
    }

    /// Gives what to pass on, what to answer with, and the ids of the receipts that were accepted.
    fn server_sent(&self, message: &[u8]) -> Pending {
        let (connection, message) = (self.clone(), message.to_vec());
        Pending::new(async move {
            let relayed = connection.0.get()?.server_sent(message).await;
            let accepted: Vec<_> = relayed.accepted.iter().map(ToString::to_string).collect();
            Ok((relayed.onward, relayed.back, accepted))
        })
    }

    /// Fails if no new action should begin.
    fn admit(&self) -> Pending {
        let connection = self.clone();
        Pending::new(async move {
            let refusal = connection.0.get()?.refusal().await;
            refusal.map_or(Ok(()), |why| Err(unrecorded(&why)))
        })
    }

    /// Gives the receipt, once it is in the journal or waits there for another try.
    fn sign(&self, action: &Action) -> PyResult<Pending> {
        let signing = self.0.get()?.sign(action.0.clone(), true);
        let failed = || unrecorded("the receipt is not signed yet, and will be tried again");
        Ok(Pending::new(async move { signing.await.map(String::from).ok_or_else(failed) }))
    }

    fn close(&self) -> PyResult<()> {
        self.0.get().map(vitni_mcp::Connection::close)
    }
}
