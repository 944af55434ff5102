//! Receipts for the Agent2Agent protocol, versions 0.3 and 1.0, with no I/O.
//!
//! An agent makes a [`Job`] of each request, and signs each artifact or message that it answers with.
//! A streamed artifact is signed on its last chunk. The agent's client verifies replies with a
//! [`Checker`], which gives it the verified parts.
//!
//! ```
//! use serde_json::json;
//! use vitni::a2a::{Checker, Checking, Job};
//! use vitni::{Keyring, Performer, SigningKey, Timestamp, Verifier};
//!
//! let message = json!({"role": "ROLE_USER", "parts": [{"text": "Ada"}]});
//! let mut artifact = json!({"artifactId": "1", "parts": [{"text": "Hello, Ada"}]});
//! let performer = Performer::new("greeter", "ed-1", SigningKey::generate());
//! let mut keys = Keyring::new();
//! keys.trust(&performer)?;
//!
//! let job = Job::new("greet", &message, Timestamp::now())?;
//! let signed = performer.sign(job.artifact(&artifact, Timestamp::now())?)?;
//! for (name, value) in job.metadata(&signed) {
//!     artifact["metadata"][name] = value.into();
//! }
//!
//! let mut checker = Checker::new(Checking::new(Verifier::new(keys), "greeter"));
//! let sent = checker.sent("greet", &message, Timestamp::now())?;
//! let reply = json!({"task": {"artifacts": [artifact]}});
//! let accepted = checker.reply(sent, &reply, Timestamp::now())?;
//! assert_eq!(accepted[0].parts[0]["text"], "Hello, Ada");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod chunks;
mod sent;
mod tasks;

use alloc::{borrow::Cow, format, string::String, vec::Vec};
use core::ops::ControlFlow::{Break, Continue};

pub use crate::gateway::{Accepted, Checking};
use crate::{
    encoding::{ParseError, Timestamp, json::Json},
    receipt::{
        Binding, Method, Parent, RECEIPT_MEMBER, Status,
        carrier::STARTED_MEMBER,
        content::{Content, ContentError, ContentHash},
        shapes::{self, Output},
    },
    sign::{Action, SignedReceipt, Work},
    verify::Keyring,
};
pub use check::Checker;
use chunks::Chunks;
pub use chunks::MAX_STREAMED_BYTES;
pub use sent::Sent;

/// The `uri` of the extension under which an agent card advertises the agent's keys.
pub const EXTENSION_URI: &str = "dev.vitni/keys";

/// The entry for an agent card's `capabilities.extensions` that advertises `keys`, as JSON text.
pub fn card_extension(keys: &Keyring) -> String {
    format!(r#"{{"uri":"{EXTENSION_URI}","required":false,"params":{}}}"#, keys.advertisement())
}

/// One request that an agent is working on.
#[derive(Debug)]
pub struct Job {
    work: Work,
    ignored_parent: Option<ParseError>,
    chunks: Chunks,
}

impl Job {
    /// Hashes the request's message, and takes the parent that its metadata names.
    ///
    /// # Errors
    ///
    /// If the message has no `parts`, or a part that cannot be described.
    pub fn new<'a>(
        skill: &str,
        message: impl Into<Content<'a>>,
        now: Timestamp,
    ) -> Result<Self, ContentError> {
        message.into().with_json(|message| {
            let inputs = ContentHash::of_inputs(Binding::A2a, message)?;
            let parent = Parent::named_in(message.get("metadata"));
            let ignored_parent = parent.as_ref().err().copied();
            let method = Method::new(Binding::A2a, skill);
            let work = Work::new(method, inputs, parent.unwrap_or_default(), now);
            Ok(Self { work, ignored_parent, chunks: Chunks::default() })
        })
    }

    /// Where to report costs and a status, and to delegate.
    pub fn work(&self) -> &Work {
        &self.work
    }

    /// The error, if the message names a parent in a form that cannot be read. The job then has no
    /// parent, so tell the operator.
    pub fn ignored_parent(&self) -> Option<ParseError> {
        self.ignored_parent
    }

    /// The action to sign for a whole artifact, or for a message with which the agent answers.
    ///
    /// # Errors
    ///
    /// If the artifact has no `parts`, or a part that cannot be described.
    pub fn artifact<'a>(
        &self,
        artifact: impl Into<Content<'a>>,
        now: Timestamp,
    ) -> Result<Action, ContentError> {
        Ok(self.work.end(ContentHash::of_outputs(Binding::A2a, artifact)?, Status::Ok, now))
    }

    /// Takes an artifact update event. If the event has `lastChunk`, this gives the action to sign
    /// for all of the artifact's parts. Put the receipt in that last chunk's artifact.
    ///
    /// # Errors
    ///
    /// If the event is not an artifact update with only A2A's members, a part cannot be described,
    /// or unfinished artifacts come to more than [`MAX_STREAMED_BYTES`] or number over 10,000.
    pub fn chunk<'a>(
        &mut self,
        update: impl Into<Content<'a>>,
        now: Timestamp,
    ) -> Result<Option<Action>, ContentError> {
        let whole = update.into().with_json(|event| {
            let [(chunk, Output::Artifact { appends, is_last })] = Event::read(event)?.outputs[..]
            else {
                return Err(ContentError::NoParts);
            };
            let id = id_of(chunk);
            self.chunks.add(&id, chunk, appends)?;
            is_last.then(|| self.chunks.finish(&id, chunk)).transpose()
        })?;
        whole.map(|whole| self.artifact(&whole, now)).transpose()
    }

    /// The members to set in the artifact's `metadata`: the receipt, and the started receipt if the
    /// work was delegated.
    pub fn metadata(&self, signed: &SignedReceipt) -> Vec<(&'static str, String)> {
        let started = self.work.started().map(|started| (STARTED_MEMBER, started.into()));
        [(RECEIPT_MEMBER, signed.as_str().into())].into_iter().chain(started).collect()
    }
}

/// A reply, or one event of a stream.
struct Event<'a> {
    task_id: Option<Cow<'a, str>>,
    outputs: Vec<(Json<'a>, Output)>,
}

impl<'a> Event<'a> {
    fn read(event: Json<'a>) -> Result<Self, ContentError> {
        event.refuse_repeats()?;
        let (mut outputs, mut fault) = (Vec::new(), None);
        let task_id = shapes::read(event, &mut |value, output| {
            fault = output.map(|output| outputs.push((value, output))).err();
            if fault.is_some() { Break(()) } else { Continue(()) }
        });
        fault.map_or(Ok(Self { task_id, outputs }), Err)
    }
}

/// Protocol Buffers' JSON leaves out an empty id.
fn id_of(artifact: Json<'_>) -> Cow<'_, str> {
    artifact.get("artifactId").and_then(Json::as_str).unwrap_or_default()
}
