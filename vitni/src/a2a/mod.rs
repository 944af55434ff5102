//! Receipts for the Agent2Agent protocol, versions 0.3 and 1.0, with no I/O.
//!
//! An agent makes a [`Job`] of each request, and signs each artifact; a streamed one on its last
//! chunk. Its client verifies replies with a [`Checker`].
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
//! assert_eq!(checker.reply(sent, &reply, Timestamp::now())?[0].verified.id, signed.id());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod chunks;

use alloc::{format, string::String, vec::Vec};

pub use crate::gateway::{Accepted, Checking};
use crate::{
    encoding::Timestamp,
    receipt::{
        Binding, Method, Parent, RECEIPT_MEMBER, Status,
        carrier::STARTED_MEMBER,
        content::{Content, ContentError, ContentHash},
    },
    sign::{Action, MalformedParent, SignedReceipt, Work},
    verify::Keyring,
};
pub use check::{Checker, Sent};
use chunks::Chunks;
pub use chunks::MAX_STREAMED_BYTES;

/// The `uri` of the agent card's extension that has the keys.
pub const EXTENSION_URI: &str = "dev.vitni/keys";

/// The entry for an agent card's `capabilities.extensions` that advertises `keys`, as JSON text.
pub fn card_extension(keys: &Keyring) -> String {
    format!(r#"{{"uri":"{EXTENSION_URI}","required":false,"params":{}}}"#, keys.advertisement())
}

/// One request that an agent is working on.
#[derive(Debug)]
pub struct Job {
    work: Work,
    ignored_parent: Option<MalformedParent>,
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

    /// Why the parent that the message names is ignored, if it is. Tell the operator.
    pub fn ignored_parent(&self) -> Option<MalformedParent> {
        self.ignored_parent
    }

    /// The action to sign for a whole artifact.
    ///
    /// # Errors
    ///
    /// If it has no `parts`, or a part that cannot be described.
    pub fn artifact<'a>(
        &self,
        artifact: impl Into<Content<'a>>,
        now: Timestamp,
    ) -> Result<Action, ContentError> {
        Ok(self.work.end(ContentHash::of_outputs(Binding::A2a, artifact)?, Status::Ok, now))
    }

    /// Takes an artifact update event. If it has `lastChunk`, gives the action to sign for all the
    /// artifact's parts, whose receipt goes in that chunk's artifact.
    ///
    /// # Errors
    ///
    /// If it has no artifact with `parts`, a part cannot be described, or unfinished artifacts
    /// come to more than [`MAX_STREAMED_BYTES`] or number over 10,000.
    pub fn chunk<'a>(
        &mut self,
        update: impl Into<Content<'a>>,
        now: Timestamp,
    ) -> Result<Option<Action>, ContentError> {
        let whole = update.into().with_json(|event| {
            event.refuse_repeats()?;
            let update = chunks::layers(event).into_iter().find(|it| it.get("artifact").is_some());
            self.chunks.update(update.unwrap_or(event))
        })?;
        whole.map(|whole| self.artifact(&whole, now)).transpose()
    }

    /// The members to set in the artifact's `metadata`: the receipt, and the started one if the
    /// work was delegated.
    pub fn metadata(&self, signed: &SignedReceipt) -> Vec<(&'static str, String)> {
        let started = self.work.started().map(|started| (STARTED_MEMBER, started.into()));
        [(RECEIPT_MEMBER, signed.as_str().into())].into_iter().chain(started).collect()
    }
}
