//! A tool call, and what its reply says of it.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use spin::{Mutex, MutexGuard};

use super::{
    Channel, Parcel, Seal, Step,
    message::{Flaw, Message, ambiguity},
    tasks::Task,
};
use crate::{
    encoding::{
        Hash, Timestamp,
        json::{Document, Node},
        text::Quoted,
    },
    receipt::{
        Binding, Cause, Method, Parent, Status,
        content::{Content, ContentError, ContentHash, Form, Kept},
        ext::{CHALLENGE, is_traceparent},
    },
    sign::{Action, Work},
};

/// The longest challenge that is signed.
const MAX_CHALLENGE: usize = 64;

#[derive(Debug)]
pub(super) struct Call {
    /// Tells it from every other call of the relay.
    pub(super) serial: u64,
    pub(super) work: Work,
    pub(super) sent: Timestamp,
    /// Why its arguments have no canonical form, if they have none.
    pub(super) fault: Option<String>,
    /// Whether its content is stored.
    pub(super) is_kept: bool,
    pub(super) state: Mutex<State>,
}

#[derive(Debug, Default)]
pub(super) struct State {
    /// The arguments and answers, which are stored once the server has taken the call.
    pub(super) unstored: Vec<Kept>,
    pub(super) has_ended: bool,
    /// Whether it has had a result, or an error with a report. Its cost is counted only once.
    pub(super) has_result: bool,
    /// The hash of its latest result, and that result's receipt.
    pub(super) issued: Option<(ContentHash, Seal)>,
    /// The latest receipt that ended the call.
    pub(super) last_receipt: Option<Seal>,
    /// The hash of the latest `inputResponses`.
    pub(super) last_answers: Option<Hash>,
    /// Whether this checker made the call's challenge, which no other call can then have.
    pub(super) has_fresh_challenge: bool,
    /// The latest receipt that repeated that challenge.
    pub(super) accepted: Option<Hash>,
    pub(super) task: Option<Task>,
}

impl Call {
    pub(super) fn read(
        request: &Message,
        channel: &Channel,
        serial: u64,
        is_kept: bool,
        now: Timestamp,
        step: &mut Step,
    ) -> Self {
        let params = request.get("params");
        let [tool, arguments, answers, meta] = params
            .map_or([None; 4], |it| it.get_each(["name", "arguments", "inputResponses", "_meta"]));
        let tool = tool.and_then(Node::as_str).unwrap_or_default();
        let parent = Parent::named_in(meta.map(Into::into)).unwrap_or_else(|error| {
            step.warnings.push(format!("ignored the parent of {}: {error}", Quoted(&tool)));
            None
        });
        let unclear = || ambiguity(params?, &["name", "arguments", "inputResponses"]);
        let arguments = match request.opacity().or_else(unclear) {
            Some(why) => Hashed::as_sent(request.bytes, why),
            None => Hashed::of(request, arguments.filter(|it| !it.is_null()), Form::McpArguments),
        };
        let work = Work::new(Method::new(Binding::Mcp, &tool), arguments.hash, parent, now);
        {
            let (mut known, in_meta) = (work.known(), |name| meta?.get_str(name).map(String::from));
            known.token = channel.token;
            known.ext.challenge = in_meta(CHALLENGE).filter(|text| is_challenge(text));
            let traces = in_meta("traceparent").into_iter().chain(channel.traceparent.clone());
            known.ext.traceparent = { traces }.find(|text| is_traceparent(text));
        }
        let unstored = is_kept.then(|| arguments.kept(Form::McpArguments)).into_iter().collect();
        // A flaw in a name could make the server read another call than we did.
        let fault = arguments.fault.or_else(|| request.flaw.as_ref().map(Flaw::to_string));
        let state = Mutex::new(State { unstored, ..State::default() });
        let mut call = Self { serial, work, sent: now, fault, is_kept, state };
        if let Some(answers) = answers.filter(|it| !it.is_null()) {
            call.fault = call.add_answers(answers).or(call.fault.take());
        }
        call
    }

    /// Covers what a person answered. A task may be answered several times, and each further hash
    /// is of `{"earlier": HASH, "inputResponses": …}`. Gives why the answers have no canonical
    /// form, if they have none.
    pub(super) fn add_answers(&self, answers: Node) -> Option<String> {
        let (mut state, mut known) = (self.state(), self.work.known());
        let alone = Hashed::of_text(answers.raw(), Form::McpArguments);
        // A client sends the same answers again if it is unsure that they arrived.
        if state.has_result || state.last_answers.replace(alone.exact()) == Some(alone.exact()) {
            return None;
        }
        let chained = (known.ext.answers)
            .map(|hash| format!(r#"{{"earlier":"{hash}","inputResponses":{}}}"#, answers.raw()));
        let all = chained.as_ref().map_or(alone, |text| Hashed::of_text(text, Form::McpArguments));
        known.ext.answers = Some(all.exact());
        state.unstored.extend(self.is_kept.then(|| all.kept(Form::McpArguments)));
        all.fault
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub(super) fn tool(&self) -> Quoted<'_> {
        Quoted(self.work.method().name())
    }

    pub(super) fn store_request(&self, step: &mut Step) {
        step.files.extend(self.state().unstored.drain(..).map(Parcel::Content));
    }

    /// Stores the call's content, if it is kept, and gives the action to sign.
    pub(super) fn finish(
        &self,
        outputs: &Hashed,
        implied: Status,
        now: Timestamp,
        step: &mut Step,
    ) -> Action {
        self.store_request(step);
        step.files.extend(self.is_kept.then(|| Parcel::Content(outputs.kept(Form::McpResult))));
        self.work.end(outputs.hash, implied, now)
    }
}

fn is_challenge(text: &str) -> bool {
    let is_base64url = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    (1..=MAX_CHALLENGE).contains(&text.len()) && text.bytes().all(is_base64url)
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
        let hash = match value {
            Some(value) if message.flaw.is_none() => form.hash(value.into()),
            // The flaw may lie elsewhere in the message.
            _ => return Self::of_text(value.map_or("{}", Node::raw), form),
        };
        Self::new(value.map_or("{}", Node::raw), hash)
    }

    pub(super) fn of_text(text: &'a str, form: Form) -> Self {
        let value = Document::parse(text.as_bytes()).map_err(ContentError::from);
        Self::new(text, value.and_then(|value| form.hash(Content::from(&value))))
    }

    fn new(text: &'a str, hash: Result<ContentHash, ContentError>) -> Self {
        match hash {
            Ok(hash) => Self { hash, bytes: text.as_bytes(), fault: None },
            Err(error) => Self::as_sent(text.as_bytes(), error.to_string()),
        }
    }

    fn as_sent(bytes: &'a [u8], why: String) -> Self {
        Self { hash: Hash::of(bytes).into(), bytes, fault: Some(why) }
    }

    /// The hash that pins every digit.
    fn exact(&self) -> Hash {
        self.hash.exact.unwrap_or(self.hash.hash)
    }

    fn kept(&self, form: Form) -> Kept {
        Kept::new(self.hash, self.bytes, if self.fault.is_some() { Form::Bytes } else { form })
    }
}

/// How a call ended.
#[derive(Clone, Copy)]
pub(super) enum End<'a> {
    Result(&'a Message<'a>, Node<'a>),
    Error(&'a Message<'a>, Node<'a>),
    /// With this result, which asks for more input. The answer will come in a call of its own.
    Asked(&'a Message<'a>, Node<'a>),
    /// With no reply, and so with this status whatever the tool has reported.
    Unanswered(Status),
}

impl End<'_> {
    /// The call was cancelled, or its reply will not come.
    pub(super) const UNDELIVERED: Self = Self::Unanswered(Status::Failed(Cause::DeliveryFail));
}
