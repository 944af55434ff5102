//! Verifies an agent's answers against the messages that were sent to it.

use alloc::{collections::BTreeSet, format, string::String, vec::Vec};
use core::mem;

use super::{
    Chunks, Event, Job, Sent, chunks, id_of,
    tasks::{Tasks, Turn},
};
use crate::{
    encoding::{Hash, Timestamp, json::Json},
    gateway::{Accepted, Checking},
    receipt::{
        Reason, Receipt, Rejection,
        carrier::{self, Carrier},
        content::{Content, ContentError, parts},
        shapes::Output,
    },
};

/// Verifies the answers of one agent, and remembers their receipts so as to catch a replay.
#[derive(Debug)]
pub struct Checker {
    checking: Checking,
    tasks: Tasks,
    requests: u64,
    allows_drafts: bool,
}

impl Checker {
    /// A checker for the performer that `checking` names.
    pub fn new(checking: Checking) -> Self {
        Self { checking, tasks: Tasks::default(), requests: 0, allows_drafts: false }
    }

    /// Lets an agent replace an artifact's chunks before its last one. No receipt covers such a
    /// draft, so the caller has to discard it when a chunk comes without `append`.
    #[must_use]
    pub fn allowing_drafts(self) -> Self {
        Self { allows_drafts: true, ..self }
    }

    /// Notes a message that is being sent. If it has a `taskId`, the reply may also hold what
    /// answered that task's earlier messages.
    ///
    /// # Errors
    ///
    /// If the message has no `parts`, or a part that cannot be described.
    pub fn sent<'a>(
        &mut self,
        skill: &str,
        message: impl Into<Content<'a>>,
        now: Timestamp,
    ) -> Result<Sent, ContentError> {
        message.into().with_json(|message| {
            let work = Job::new(skill, message, now)?.work;
            self.requests += 1;
            self.checking.note_time(now);
            let task_id = message.get("taskId").and_then(Json::as_str).filter(|id| !id.is_empty());
            let shared = task_id.as_ref().map(|id| self.tasks.open(id)).unwrap_or_default();
            let mut task = shared.lock();
            let turn = task.turns.len();
            task.turns.push(Turn { work, sent_at: now, serial: Some(self.requests) });
            Ok(Sent {
                task: shared.clone(),
                turn,
                has_task_id: task_id.is_some(),
                chunks: Chunks::after(task.receipts.values().filter_map(|(_, id)| *id)),
                is_answered: false,
                allows_drafts: self.allows_drafts,
                rejection: None,
            })
        })
    }

    /// Notes a message of a task that another checker sent, such as before a restart. Artifacts that
    /// answer it are then verified, but are not returned, since they may have been journalled already.
    ///
    /// # Errors
    ///
    /// If the message has no `parts`, or a part that cannot be described.
    pub fn sent_earlier<'a>(
        &mut self,
        task_id: &str,
        skill: &str,
        message: impl Into<Content<'a>>,
        sent_at: Timestamp,
    ) -> Result<(), ContentError> {
        let work = Job::new(skill, message, sent_at)?.work;
        self.tasks.open(task_id).lock().turns.push(Turn { work, sent_at, serial: None });
        Ok(())
    }

    /// Verifies a reply that is not streamed: a task or a message, alone or in its JSON-RPC response.
    ///
    /// # Errors
    ///
    /// Unless something in the reply answers this message, and every artifact has a valid receipt.
    pub fn reply<'a>(
        &mut self,
        mut sent: Sent,
        reply: impl Into<Json<'a>>,
        now: Timestamp,
    ) -> Result<Vec<Accepted>, Rejection> {
        let accepted = self.event(&mut sent, reply, now)?;
        sent.finish().map(|()| accepted)
    }

    /// Takes one event of a stream, and gives each new receipt in it with the parts that the receipt
    /// covers. Show those parts, and not the event's. When the stream ends, call [`Sent::finish`].
    ///
    /// # Errors
    ///
    /// If the event is not plainly one of A2A's, or completes an answer that has no valid receipt.
    pub fn event<'a>(
        &mut self,
        sent: &mut Sent,
        event: impl Into<Json<'a>>,
        now: Timestamp,
    ) -> Result<Vec<Accepted>, Rejection> {
        self.event_with(sent, event.into(), now, |answer, parts| {
            let parts = serde_json::from_str(&parts);
            let parts = parts.map_err(|error| Rejection::new(Reason::Malformed, error))?;
            Ok(Accepted { parts, ..answer })
        })
    }

    /// Like [`event`](Self::event), but gives `finish` each answer's parts as JSON text. The wasm
    /// build passes that text on, and so needs no second JSON parser.
    #[doc(hidden)]
    pub fn event_with<T>(
        &mut self,
        sent: &mut Sent,
        event: Json,
        now: Timestamp,
        finish: impl Fn(Accepted, String) -> Result<T, Rejection>,
    ) -> Result<Vec<T>, Rejection> {
        let accepted = self.read(sent, event, now, finish);
        if let Err(rejection) = &accepted {
            sent.rejection.get_or_insert_with(|| rejection.clone());
        }
        accepted
    }

    fn read<T>(
        &mut self,
        sent: &mut Sent,
        event: Json,
        now: Timestamp,
        finish: impl Fn(Accepted, String) -> Result<T, Rejection>,
    ) -> Result<Vec<T>, Rejection> {
        let Event { task_id, outputs } =
            Event::read(event).map_err(ContentError::into_rejection)?;
        if let Some(id) = task_id
            && !mem::replace(&mut sent.has_task_id, true)
        {
            self.tasks.insert(&id, sent.task.clone());
        }
        // Unsigned chunks come last, so that a signed artifact cannot stand in for an unsigned one
        // that the task lists under the same id.
        let (signed, unsigned): (Vec<_>, Vec<_>) =
            outputs.into_iter().partition(|(value, _)| Carrier::of(*value).is_some());
        let (mut listed, mut accepted) = (BTreeSet::new(), Vec::new());
        for (value, output) in signed.into_iter().chain(unsigned) {
            let Some(whole) = sent.assemble(value, output).map_err(ContentError::into_rejection)?
            else {
                continue;
            };
            let artifact_id = matches!(output, Output::Artifact { .. }).then(|| id_of(value));
            let (mut answer, is_new) =
                self.verify(sent, (&whole).into(), artifact_id.as_deref(), now)?;
            if !listed.insert(answer.verified.id) {
                return Err(Rejection::new(Reason::Replayed, "a task lists one receipt twice"));
            }
            if is_new {
                answer.artifact_id = artifact_id.map(Into::into);
                let parts = chunks::text(parts::covered((&whole).into()));
                accepted.push(finish(answer, parts.map_err(ContentError::into_rejection)?)?);
            }
        }
        Ok(accepted)
    }

    /// Verifies a whole artifact or message, and says whether its receipt comes for the first time.
    fn verify(
        &mut self,
        sent: &mut Sent,
        whole: Json,
        artifact_id: Option<&str>,
        now: Timestamp,
    ) -> Result<(Accepted, bool), Rejection> {
        let mut task = sent.task.lock();
        // The unverified receipt only picks the turn. It is then verified against that turn.
        let claimed = Receipt::read_unverified(&carrier::attached(whole)?.0).ok();
        let turn =
            claimed.and_then(|receipt| task.turn_of(&receipt, sent.turn)).unwrap_or(sent.turn);
        let Turn { work, sent_at, serial } = &task.turns[turn];
        let accepted = self.checking.verify(work, *sent_at, whole, whole.get("metadata"), now)?;
        let is_new =
            serial.map(|serial| self.checking.is_new(&accepted.verified, serial)).transpose()?;

        // A receipt does not cover its artifact's id, so a copy under a second id would verify.
        let place = (turn, artifact_id.map(Hash::of));
        if *task.receipts.entry(accepted.verified.id).or_insert(place) != place {
            let detail = format!("the receipt {} came with another artifact", accepted.verified.id);
            return Err(Rejection::new(Reason::Replayed, detail));
        }
        sent.is_answered |= turn == sent.turn;
        Ok((accepted, is_new == Some(true)))
    }
}
