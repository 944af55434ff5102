//! Verifies an agent's artifacts against the request that was sent.

use alloc::{
    collections::{BTreeMap, BTreeSet},
    format,
    string::String,
    vec::Vec,
};

use super::{Chunks, Job, chunks};
use crate::{
    encoding::{
        Hash, Timestamp,
        json::{Document, ErrorKind, Json},
        text::Quoted,
    },
    gateway::{Accepted, Checking},
    receipt::{
        RECEIPT_MEMBER, Reason, Rejection, carrier,
        content::{Content, ContentError},
    },
    sign::Work,
};

/// Verifies the artifacts of one agent, and remembers their receipts so as to catch a replay.
#[derive(Debug)]
pub struct Checker {
    checking: Checking,
    requests: u64,
    allows_drafts: bool,
}

/// A request whose artifacts are awaited.
#[derive(Debug)]
#[must_use]
pub struct Sent {
    serial: u64,
    work: Work,
    at: Timestamp,
    chunks: Chunks,
    /// For each receipt so far, the id of its artifact, which it does not cover.
    artifact_ids: BTreeMap<Hash, String>,
    allows_drafts: bool,
    /// The first, so that a caller who reads on past it cannot finish with success.
    rejection: Option<Rejection>,
}

impl Checker {
    /// A checker for the performer that `checking` names.
    pub fn new(checking: Checking) -> Self {
        Self { checking, requests: 0, allows_drafts: false }
    }

    /// Lets an agent replace an artifact's chunks before its last one. No receipt covers such a
    /// draft, so the caller has to discard it when a chunk comes without `append`.
    #[must_use]
    pub fn allowing_drafts(self) -> Self {
        Self { allows_drafts: true, ..self }
    }

    /// Notes a message that is being sent.
    ///
    /// # Errors
    ///
    /// If it has no `parts`, or a part that cannot be described.
    pub fn sent<'a>(
        &mut self,
        skill: &str,
        message: impl Into<Content<'a>>,
        now: Timestamp,
    ) -> Result<Sent, ContentError> {
        let Job { work, chunks, .. } = Job::new(skill, message, now)?;
        self.requests += 1;
        self.checking.note_time(now);
        Ok(Sent {
            serial: self.requests,
            work,
            at: now,
            chunks,
            artifact_ids: BTreeMap::new(),
            allows_drafts: self.allows_drafts,
            rejection: None,
        })
    }

    /// Verifies a reply that is not streamed: a task, alone or in its JSON-RPC response.
    ///
    /// # Errors
    ///
    /// Unless it has an artifact, and every artifact has a valid receipt for this request.
    pub fn reply<'a>(
        &mut self,
        mut sent: Sent,
        reply: impl Into<Json<'a>>,
        now: Timestamp,
    ) -> Result<Vec<Accepted>, Rejection> {
        let accepted = self.event(&mut sent, reply, now)?;
        sent.finish().map(|()| accepted)
    }

    /// Takes one event of a stream, and gives the new receipts of the artifacts that it completes.
    /// Until then their parts are unverified. When the stream ends, call [`Sent::finish`].
    ///
    /// # Errors
    ///
    /// If an artifact that it completes has no valid receipt for this request.
    pub fn event<'a>(
        &mut self,
        sent: &mut Sent,
        event: impl Into<Json<'a>>,
        now: Timestamp,
    ) -> Result<Vec<Accepted>, Rejection> {
        let event = event.into();
        let accepted = event.refuse_repeats().map_err(unreadable).and_then(|()| {
            let layers = chunks::layers(event).into_iter();
            layers.map(|layer| self.layer(sent, layer, now)).collect::<Result<Vec<_>, _>>()
        });
        if let Err(rejection) = &accepted {
            sent.rejection.get_or_insert_with(|| rejection.clone());
        }
        Ok(accepted?.into_iter().flatten().collect())
    }

    fn layer(
        &mut self,
        sent: &mut Sent,
        layer: Json,
        now: Timestamp,
    ) -> Result<Vec<Accepted>, Rejection> {
        let mut accepted = Vec::new();
        if let Some(chunk) = layer.present("artifact")
            && let Some(whole) = sent.chunks.update(layer).map_err(unreadable)?
        {
            let whole = Document::parse(whole.as_bytes()).map_err(unreadable)?;
            accepted.extend(self.artifact(sent, chunk, (&whole).into(), now)?);
        }
        let artifacts = (layer.present("artifacts").map_or(Some(Vec::new()), Json::as_array))
            .ok_or_else(|| Rejection::new(Reason::Malformed, "artifacts is not an array"))?;
        let (signed, unsigned): (Vec<_>, _) = artifacts.into_iter().partition(|artifact| {
            artifact.get("metadata").is_some_and(|it| it.present(RECEIPT_MEMBER).is_some())
        });
        let mut listed = BTreeSet::new();
        for artifact in signed {
            if !listed.insert(carrier::attached_receipt(artifact)) {
                return Err(Rejection::new(Reason::Replayed, "a task lists one receipt twice"));
            }
            accepted.extend(self.artifact(sent, artifact, artifact, now)?);
            sent.chunks.finish(artifact).map_err(unreadable)?;
        }
        // A task that is still running has the chunks so far. They come last, so that a signed
        // artifact cannot stand in for an unsigned one with the same id.
        for artifact in unsigned {
            sent.chunks.add(artifact, false).map_err(unreadable)?;
        }
        Ok(accepted)
    }

    /// Verifies a whole `artifact`. Its id is in `named`, which is itself or its last chunk.
    fn artifact(
        &mut self,
        sent: &mut Sent,
        named: Json,
        artifact: Json,
        now: Timestamp,
    ) -> Result<Option<Accepted>, Rejection> {
        let (id, metadata) = (chunks::id_of(named).map_err(unreadable)?, artifact.get("metadata"));
        let accepted = self.checking.verify(&sent.work, sent.at, artifact, metadata, now)?;
        let is_new = self.checking.is_new(&accepted.verified, sent.serial)?;
        if *sent.artifact_ids.entry(accepted.verified.id).or_insert_with(|| id.clone()) != id {
            let detail = format!("the receipt of {} came with another artifact", Quoted(&id));
            return Err(Rejection::new(Reason::Replayed, detail));
        }
        Ok(is_new.then_some(accepted))
    }
}

impl Sent {
    /// Says that the reply is over.
    ///
    /// # Errors
    ///
    /// If an event was rejected, no artifact came, or any part came that no receipt covers.
    pub fn finish(self) -> Result<(), Rejection> {
        let missing = |detail: &str| Err(Rejection::new(Reason::MissingReceipt, detail));
        if let Some(rejection) = self.rejection {
            Err(rejection)
        } else if let Some(id) = self.chunks.unfinished() {
            missing(&format!("the artifact {} carries no receipt", Quoted(id)))
        } else if let Some(id) = self.chunks.redrafted.filter(|_| !self.allows_drafts) {
            missing(&format!("parts of the artifact {} were replaced unsigned", Quoted(&id)))
        } else if self.artifact_ids.is_empty() {
            missing("the reply has no artifact, so nothing in it has a receipt")
        } else {
            Ok(())
        }
    }
}

fn unreadable(error: impl Into<ContentError>) -> Rejection {
    let error = error.into();
    let reason = match &error {
        ContentError::TooLarge => Reason::TooLarge,
        ContentError::Json(error) if matches!(error.kind(), ErrorKind::RepeatedName(_)) => {
            Reason::AmbiguousContent
        }
        _ => Reason::Malformed,
    };
    Rejection::new(reason, error)
}
