//! One message of the client's, and how much of the answer has come.

use alloc::{format, sync::Arc};
use spin::Mutex;

use super::{Chunks, chunks, id_of, tasks::Task};
use crate::{
    encoding::{
        json::{Document, Json},
        text::Quoted,
    },
    receipt::{Reason, Rejection, carrier::Carrier, content::ContentError, shapes::Output},
};

/// A message whose answer is awaited.
#[derive(Debug)]
#[must_use]
pub struct Sent {
    pub(super) task: Arc<Mutex<Task>>,
    /// Which of the task's turns this message is.
    pub(super) turn: usize,
    /// A task's first message has no task id. The agent gives the id in its reply.
    pub(super) has_task_id: bool,
    pub(super) chunks: Chunks,
    pub(super) is_answered: bool,
    pub(super) allows_drafts: bool,
    /// The first rejection is kept, so that a caller who ignores it cannot finish with success.
    pub(super) rejection: Option<Rejection>,
}

impl Sent {
    /// Gives the whole artifact or message, unless more chunks of it are to come.
    pub(super) fn assemble(
        &mut self,
        value: Json,
        output: Output,
    ) -> Result<Option<Document<'static>>, ContentError> {
        let whole = if let Output::Artifact { appends, is_last } = output {
            let (id, is_signed) = (id_of(value), Carrier::of(value).is_some());
            let is_empty = value.get("parts").is_none_or(|parts| parts.items().next().is_none());
            // An agent may sign its last parts, and then close the artifact with an empty chunk.
            if appends && is_empty && self.chunks.is_finished(&id) {
                return Ok(None);
            }
            self.chunks.add(&id, value, appends)?;
            if !is_signed && !is_last {
                return Ok(None);
            }
            self.chunks.finish(&id, value)?
        } else {
            chunks::text(value)?
        };
        Ok(Some(Document::parse_segment(whole.into_bytes())?))
    }

    /// Says that the reply is over.
    ///
    /// # Errors
    ///
    /// If an event was rejected, nothing signed answers this message, or an artifact has parts
    /// that no receipt covers.
    pub fn finish(self) -> Result<(), Rejection> {
        let missing = |detail: &str| Err(Rejection::new(Reason::MissingReceipt, detail));
        if let Some(rejection) = self.rejection {
            Err(rejection)
        } else if let Some(id) = self.chunks.unfinished() {
            missing(&format!("the artifact {} carries no receipt", Quoted(id)))
        } else if let Some(id) = self.chunks.redrafted.filter(|_| !self.allows_drafts) {
            missing(&format!("parts of the artifact {} were replaced unsigned", Quoted(&id)))
        } else if !self.is_answered {
            missing("the reply has no signed artifact or message that answers this message")
        } else {
            Ok(())
        }
    }
}
