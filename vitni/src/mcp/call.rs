//! A tool call, and what its reply says of it.

use alloc::{
    borrow::Cow,
    format,
    string::{String, ToString},
    vec::Vec,
};
use spin::Mutex;

use super::{
    Kept, Step,
    message::{Flaw, Message, ambiguity},
    sign::Issued,
};
use crate::{
    encoding::{
        Hash, Timestamp,
        json::{Document, Node, quote},
        text::Quoted,
    },
    receipt::{
        Binding, Method, Parent,
        content::{Content, ContentHash, Form},
    },
    sign::Work,
};

#[derive(Debug)]
pub(super) struct Call {
    /// Tells it from every other call of the relay.
    pub(super) serial: u64,
    pub(super) work: Work,
    pub(super) sent: Timestamp,
    /// Why its arguments have no canonical form, if they have none.
    pub(super) fault: Option<String>,
    /// Its arguments, while they wait to be kept.
    pub(super) arguments: Mutex<Option<Vec<u8>>>,
    pub(super) is_kept: bool,
    /// Its latest receipt, in a signer.
    pub(super) issued: Mutex<Option<Issued>>,
}

impl Call {
    pub(super) fn read(
        request: &Message,
        serial: u64,
        is_kept: bool,
        now: Timestamp,
        step: &mut Step,
    ) -> Self {
        let tool = request.param("name").and_then(Node::as_str).unwrap_or_default();
        let parent = Parent::named_in(request.param("_meta").map(Into::into));
        let parent = parent.unwrap_or_else(|error| {
            step.warnings.push(format!("ignored the parent of {}: {error}", Quoted(&tool)));
            None
        });
        let unclear = || ambiguity(request.get("params")?, &["name", "arguments"]);
        let arguments = match request.opacity().or_else(unclear) {
            Some(why) => Hashed::as_sent(request.bytes, why),
            None => Hashed::of(request, request.param("arguments"), Form::McpArguments),
        };
        Self {
            serial,
            work: Work::new(Method::new(Binding::Mcp, &tool), arguments.hash, parent, now),
            sent: now,
            // A flaw in a name could make the server read another call than we did.
            fault: arguments.fault.or_else(|| request.flaw.as_ref().map(Flaw::to_string)),
            arguments: Mutex::new(is_kept.then(|| arguments.bytes.into())),
            is_kept,
            issued: Mutex::new(None),
        }
    }

    pub(super) fn tool(&self) -> Quoted<'_> {
        Quoted(self.work.method().name())
    }

    pub(super) fn keep(&self, hash: ContentHash, outputs: &[u8], form: Form, step: &mut Step) {
        let arguments = self.arguments.lock().take();
        step.kept.extend(arguments.map(|bytes| Kept { hash: self.work.inputs(), bytes }));
        step.kept.extend(self.is_kept.then(|| Kept { hash, bytes: hashed_part(outputs, form) }));
    }
}

/// Content without the members that its hash leaves out. Another call's arguments may have the same
/// hash, and one file has to do for both.
fn hashed_part(content: &[u8], form: Form) -> Vec<u8> {
    let is_hashed = |(name, _): &(Cow<str>, Node)| !form.left_out().contains(&&**name);
    match Document::parse(content) {
        Ok(document) if !document.root().members().all(|member| is_hashed(&member)) => {
            let members = document.root().members().filter(is_hashed);
            let members = members.map(|(name, value)| format!("{}:{}", quote(&name), value.raw()));
            format!("{{{}}}", members.collect::<Vec<_>>().join(",")).into()
        }
        _ => content.into(),
    }
}

/// Content and its hash, which is that of the bytes if it has no canonical form.
pub(super) struct Hashed<'a> {
    pub(super) hash: ContentHash,
    pub(super) bytes: &'a [u8],
    pub(super) fault: Option<String>,
}

impl<'a> Hashed<'a> {
    /// An absent value counts as `{}`.
    pub(super) fn of(message: &'a Message, value: Option<Node<'a>>, form: Form) -> Self {
        if let Some(why) = message.opacity() {
            return Self::as_sent(message.bytes, why);
        }
        let bytes = value.map_or("{}", Node::raw).as_bytes();
        let hash = match value {
            Some(value) if !matches!(message.flaw, Some(Flaw::Value(_))) => form.hash(value.into()),
            // The flaw may lie elsewhere in the message.
            _ => Document::parse(bytes)
                .map_err(Into::into)
                .and_then(|value| form.hash(Content::from(&value))),
        };
        match hash {
            Ok(hash) => Self { hash, bytes, fault: None },
            Err(error) => Self::as_sent(bytes, error.to_string()),
        }
    }

    fn as_sent(bytes: &'a [u8], why: String) -> Self {
        Self { hash: Hash::of(bytes).into(), bytes, fault: Some(why) }
    }
}

/// How a call ended.
#[derive(Clone, Copy)]
pub(super) enum End<'a> {
    Result(&'a Message<'a>, Node<'a>),
    Error(&'a Message<'a>, Node<'a>),
    /// With this result, which asks for more input. The answer will come in a call of its own.
    Asked(&'a Message<'a>, Node<'a>),
    /// It was cancelled, or its reply will never come.
    Undelivered,
}

/// The id of the task that a result hands over, and the object that has the task's state.
pub(super) fn task_handle(result: Node<'_>) -> Option<(Cow<'_, str>, Node<'_>)> {
    let is_flat = result.get_str("resultType").is_some_and(|kind| kind == "task");
    let task = if is_flat { result } else { result.get("task")? };
    Some((task.get_str("taskId")?, task))
}

/// Whether a result only says that the call goes on. Clients show content whatever else it says.
pub(super) fn is_interim(result: Node) -> bool {
    let goes_on = task_handle(result).is_some()
        || result.get_str("resultType").is_some_and(|kind| kind == "input_required");
    let shown = ["content", "structuredContent", "isError"];
    goes_on
        && result.get_each(shown).iter().all(Option::is_none)
        && ambiguity(result, &shown).is_none()
}
