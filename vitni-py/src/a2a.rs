//! Signing an A2A agent's answers, and verifying them.

use pyo3::{prelude::*, types::PyDict};
use vitni::{Action, Timestamp, a2a, input::STARTED_MEMBER, members::RECEIPT_MEMBER};

use crate::{
    call::{Call, status},
    connection::Connection,
    error::invalid,
    json::{parse, text},
    pending::Pending,
    verifier::{Verdict, Verifier},
};

/// One request that an agent is working on.
#[pyclass(module = "vitni._native")]
pub(crate) struct Job {
    job: a2a::Job,
    connection: Connection,
    /// Whether the request, or its failure, is in no receipt yet.
    has_news: bool,
}

#[pymethods]
impl Job {
    #[new]
    fn new(connection: &Connection, skill: &str, message: &Bound<PyAny>) -> PyResult<Self> {
        let job = a2a::Job::new(skill, &text(message)?, Timestamp::now()).map_err(invalid)?;
        Ok(Self { job, connection: connection.clone(), has_news: true })
    }

    fn call(&self) -> Call {
        Call { work: self.job.work().clone(), connection: self.connection.clone() }
    }

    fn ignored_parent(&self) -> Option<String> {
        self.job.ignored_parent().map(|why| why.to_string())
    }

    /// Notes that the task did not succeed.
    fn imply(&mut self, failure: &Bound<PyDict>) -> PyResult<()> {
        self.job.work().imply_status(status(failure)?);
        self.has_news = true;
        Ok(())
    }

    /// Signs a whole artifact or message.
    fn sign(&mut self, output: &Bound<PyAny>) -> PyResult<Pending> {
        let action = self.job.artifact(&text(output)?, Timestamp::now()).map_err(invalid)?;
        self.metadata(action, true)
    }

    /// Signs an answer of no parts, if there is anything that no receipt says yet.
    fn sign_the_rest(&mut self) -> PyResult<Option<Pending>> {
        if !self.has_news && !self.job.work().has_new_cost() {
            return Ok(None);
        }
        let action = self.job.artifact(r#"{"parts":[]}"#, Timestamp::now()).map_err(invalid)?;
        self.metadata(action, false).map(Some)
    }

    /// Takes an artifact's update, and signs the whole artifact if that is its last chunk.
    fn chunk(&mut self, update: &Bound<PyAny>) -> PyResult<Option<Pending>> {
        let action = self.job.chunk(&text(update)?, Timestamp::now()).map_err(invalid)?;
        action.map(|action| self.metadata(action, true)).transpose()
    }
}

impl Job {
    /// The members for an output's `metadata`. A receipt that cannot be signed yet gives none.
    fn metadata(&mut self, action: Action, is_sent: bool) -> PyResult<Pending> {
        self.has_news = false;
        let (signing, started) =
            (self.connection.0.get()?.sign(action, is_sent), self.job.work().started());
        Ok(Pending::new(async move {
            let members = [(RECEIPT_MEMBER, signing.await), (STARTED_MEMBER, started)].into_iter();
            Ok(members.filter_map(|(name, it)| Some((name, String::from(it?)))).collect::<Vec<_>>())
        }))
    }
}

#[pyclass(module = "vitni._native")]
pub(crate) struct Checker(a2a::Checker);

/// A verdict and, if it is valid, the parts as JSON, the artifact's id and the lines for a journal.
type Checked = (Verdict, String, Option<String>, Vec<String>);

#[pymethods]
impl Checker {
    #[new]
    fn new(verifier: &Verifier, rules: &Bound<PyDict>) -> PyResult<Self> {
        Ok(Self(a2a::Checker::new(verifier.checking(rules)?)))
    }

    fn sent(&mut self, skill: &str, message: &Bound<PyAny>) -> PyResult<Sent> {
        Ok(Sent(Some(self.0.sent(skill, &text(message)?, Timestamp::now()).map_err(invalid)?)))
    }

    fn event(&mut self, sent: &mut Sent, event: &Bound<PyAny>) -> PyResult<Vec<Checked>> {
        let sent = sent.0.as_mut().ok_or_else(|| invalid("the request has ended"))?;
        let checked = |it: a2a::Accepted| {
            let parts = serde_json::Value::from(it.parts).to_string();
            (Verdict(Ok(it.verified)), parts, it.artifact_id, it.journal_lines)
        };
        Ok(match self.0.event(sent, &parse(&text(event)?)?, Timestamp::now()) {
            Ok(accepted) => accepted.into_iter().map(checked).collect(),
            Err(rejection) => vec![(Verdict(Err(rejection)), String::new(), None, Vec::new())],
        })
    }
}

/// A message that awaits its answers.
#[pyclass(module = "vitni._native")]
pub(crate) struct Sent(Option<a2a::Sent>);

#[pymethods]
impl Sent {
    /// The rejection, if the message was not answered in full.
    fn finish(&mut self) -> Option<Verdict> {
        self.0.take()?.finish().err().map(|rejection| Verdict(Err(rejection)))
    }
}
