//! Finds the receipts in records, and the line that each is on.

use alloc::{borrow::Cow, sync::Arc, vec::Vec};
use core::ops::ControlFlow::{Break, Continue};

use super::{
    Found, MAX_RECORD_RECEIPTS, Record,
    extract::{self, Token},
    record::{Body, looks_like_receipt, names_our_members},
};
use crate::{
    audit::bundle,
    encoding::json::{Json, Node},
    log::{PROOF_MEMBER, STARTED_PROOF_MEMBER},
    receipt::{
        RECEIPT_MEMBER, Reason, Rejection,
        carrier::{Carrier, STARTED_MEMBER, as_proof, as_signed, refuse_repeats},
        content::ContentError,
        shapes,
    },
};

/// Members that show a JSON object to be a message of MCP or A2A, and not a line of some log.
const MESSAGE_MEMBERS: [&str; 7] =
    ["jsonrpc", "_meta", "taskId", "contextId", "task", "artifacts", "artifactUpdate"];

/// An envelope's other members are notes.
const ENVELOPE_MEMBERS: [&str; 3] = ["signed_receipt", "jws", "proof"];

/// What has been found in some records.
#[derive(Default)]
pub(super) struct Search<'a> {
    pub(super) found: Vec<Found<'a>>,
    /// When extracting: the line of each record or item that holds no receipt.
    pub(super) other_lines: Vec<u64>,
    /// When extracting: how many JWTs are not receipts.
    pub(super) other_tokens: usize,
    is_extracting: bool,
    is_event: bool,
    /// Whether the current value holds a result or artifact with no receipt.
    has_bare_output: bool,
    /// The current record.
    text: &'a [u8],
    /// A place in the text and its line, kept so that lines are not counted from the top each time.
    offset: usize,
    line: u64,
    /// The length at which `found` shows the record to have too many items, and stops growing.
    full: usize,
}

impl<'a> Search<'a> {
    pub(super) fn run(records: &'a [Record], bodies: &'a [Body], is_extracting: bool) -> Self {
        let mut search = Self { is_extracting, ..Self::default() };
        search.found.reserve(records.len());
        records.iter().zip(bodies).for_each(|(record, body)| search.record(record, body));
        search
    }

    fn record(&mut self, record: &'a Record, body: &'a Body) {
        let before = self.found.len();
        self.text = record.bytes.as_deref().unwrap_or_default();
        (self.offset, self.line, self.is_event) = (0, record.line, record.is_event);
        self.full = before + MAX_RECORD_RECEIPTS + 1;
        match body {
            Body::Json(document) => self.top_level(document.root()),
            Body::Jws(_) | Body::Foreign(_)
                if self.is_extracting && !extract::has_wide_token(self.text) =>
            {
                self.extract(0..self.text.len())
            }
            Body::Jws(text) => _ = self.push_at(0, Ok((*text).into())),
            Body::Damaged(fault) => _ = self.push_at(0, Err(fault.clone())),
            Body::Foreign(fault) => self.push_at(0, Err(fault.clone())).is_foreign = true,
        }
        if self.found.len() == self.full {
            let detail = format_args!(
                "a JSON document has over {MAX_RECORD_RECEIPTS} items; put one on each line"
            );
            self.found.truncate(before);
            self.found.push(Found::new(record.line, Err(Rejection::new(Reason::TooLarge, detail))));
        }
    }

    fn top_level(&mut self, value: Node<'a>) {
        let before = self.found.len();
        self.has_bare_output = false;
        if before == self.full {
            return;
        } else if value.is_array() {
            return value.items().for_each(|item| self.top_level(item));
        } else if let Some(text) = value.as_str().filter(|it| looks_like_receipt(it.as_bytes())) {
            return match self.is_extracting {
                true => self.extract(value.span()),
                false => _ = self.push(value, Ok(text)),
            };
        } else if let Err(ambiguous) = refuse_repeats(value.into()) {
            self.push(value, Err(ambiguous));
        } else if !self.object(value) {
            let detail = "the JSON is not a receipt, a result, an artifact or an envelope";
            self.push(value, Err(Rejection::new(Reason::Malformed, detail))).is_foreign = true;
        }
        let has_only_faults = self.found[before..].iter().all(|found| found.signed.is_err());
        if has_only_faults && !self.has_bare_output && value.get(bundle::MEMBER).is_none() {
            self.reconsider(value, before);
        }
    }

    /// Decides what to make of a value that gave only the faults from `before` on. It may have been
    /// taken for one of our forms only because it has a member such as `result`.
    fn reconsider(&mut self, value: Node<'a>, before: usize) {
        let (text, faults) = (value.raw().as_bytes(), &mut self.found[before..]);
        let lacks_output = |found: &Found| {
            found.signed.as_ref().is_err_and(|fault| fault.reason() == Reason::MissingReceipt)
        };
        let is_progress = value.get("method").is_some() || faults.iter().all(lacks_output);
        if self.is_extracting {
            self.found.truncate(before);
            self.extract(value.span());
        } else if self.is_event && is_progress && !extract::holds_receipt(text) {
            // A stream tells of progress before it gives a result.
            self.found.truncate(before);
        } else if !(names_our_members(text)
            || MESSAGE_MEMBERS.iter().any(|it| value.get(it).is_some()))
        {
            faults.iter_mut().for_each(|found| found.is_foreign = true);
        }
    }

    /// Takes the receipts from anywhere in part of the record.
    fn extract(&mut self, span: core::ops::Range<usize>) {
        let (before, start) = (self.found.len(), span.start);
        self.take_tokens(span);
        if self.found.len() == before {
            let line = self.line_at(start);
            self.other_lines.push(line);
        }
    }

    fn take_tokens(&mut self, span: core::ops::Range<usize>) {
        let (start, text) = (span.start, self.text);
        for (at, token) in extract::tokens(&text[span]) {
            match token {
                Token::Receipt(signed) => _ = self.push_at(start + at, Ok(signed.into())),
                Token::CutShort => _ = self.push_at(start + at, Err(extract::cut_short())),
                Token::OtherJwt => self.other_tokens += 1,
            }
        }
    }

    /// Says whether `value` is of a form that holds receipts.
    ///
    /// Anything that looks like an output is judged as one first. Otherwise a forged result could
    /// pass by posing as an envelope around some valid receipt.
    fn object(&mut self, value: Node<'a>) -> bool {
        if Carrier::of(value.into()).is_some() || shapes::is_of_protocol(value.into()) {
            self.outputs(value);
        } else if value.get(bundle::MEMBER).is_none() {
            return self.envelope(value);
        } else if let Err(fault) = self.bundle(value) {
            self.push(value, Err(fault));
        }
        true
    }

    /// Says whether `value` is an envelope.
    fn envelope(&mut self, value: Node<'a>) -> bool {
        let [receipts @ .., proof] = value.get_each(ENVELOPE_MEMBERS);
        if receipts.iter().all(Option::is_none) {
            return false;
        }
        let proof = proof.filter(|proof| !proof.is_null()).map(|proof| as_proof(proof.into()));
        let only_notes = require_only_notes(value, &["proof"]);
        for signed in receipts.into_iter().flatten() {
            let text = only_notes.clone().and_then(|()| as_signed(signed.into()));
            self.push(signed, text).proof.clone_from(&proof);
        }
        if self.is_extracting && only_notes.is_ok() {
            let notes = value.members().filter(|(name, _)| !ENVELOPE_MEMBERS.contains(&&**name));
            notes.for_each(|(_, note)| self.take_tokens(note.span()));
        }
        true
    }

    fn bundle(&mut self, value: Node<'a>) -> Result<(), Rejection> {
        let (envelopes, contents) = bundle::open(value)?;
        require_only_notes(value, &["receipts", "contents"])?;
        let (before, contents) = (self.found.len(), Arc::new(contents));
        for envelope in envelopes.items() {
            if let Some(hash) = envelope.get(bundle::FAULT_MEMBER) {
                let fault = bundle::malformed("was made from a file with a faulty line here");
                self.push(envelope, Err(fault)).marked_hash =
                    hash.as_str().and_then(|hash| hash.parse().ok());
            } else if !self.envelope(envelope) {
                self.push(envelope, Err(bundle::malformed("lists an item with no signed_receipt")));
            }
        }
        let found = &mut self.found[before..];
        found.iter_mut().for_each(|found| found.contents = Some(contents.clone()));
        contents.require_named(found.iter().filter_map(|found| found.signed.as_deref().ok()))
    }

    fn outputs(&mut self, reply: Node<'a>) {
        let before = self.found.len();
        shapes::read(reply.into(), &mut |value, output| {
            let Json::Node(at) = value else { unreachable!("a node holds only nodes") };
            match (output, Carrier::of(value)) {
                (Err(_), _) if !at.raw().contains(RECEIPT_MEMBER) => self.missing(at),
                (Err(error), _) => _ = self.push(at, Err(error.into_rejection())),
                (Ok(_), Some(carrier)) => self.carried(carrier),
                (Ok(_), None) => self.missing(at),
            }
            if self.found.len() == self.full { Break(()) } else { Continue(()) }
        });
        if self.found.len() == before {
            self.missing(reply);
        }
    }

    fn carried(&mut self, carrier: Carrier<'a>) {
        if let Some(Json::Node(signed)) = carrier.member(RECEIPT_MEMBER) {
            let found = self.push(signed, as_signed(signed.into()));
            (found.carrier, found.proof) = (Some(carrier), carrier.proof(PROOF_MEMBER));
        }
        if let Some(Json::Node(started)) = carrier.member(STARTED_MEMBER) {
            let found = self.push(started, carrier.as_started(started.into()));
            (found.is_companion, found.proof) = (true, carrier.proof(STARTED_PROOF_MEMBER));
        }
    }

    fn missing(&mut self, value: Node<'a>) {
        let [content, parts, structured] =
            value.get_each(["content", "parts", "structuredContent"]);
        self.has_bare_output |=
            structured.is_some() || content.or(parts).is_some_and(Node::is_array);
        self.push(
            value,
            Err(Rejection::new(
                Reason::MissingReceipt,
                "the result or artifact carries no receipt",
            )),
        );
    }

    fn push(&mut self, at: Node, signed: Result<Cow<'a, str>, Rejection>) -> &mut Found<'a> {
        self.push_at(at.span().start, signed)
    }

    fn line_at(&mut self, offset: usize) -> u64 {
        let between = &self.text[offset.min(self.offset)..offset.max(self.offset)];
        let lines = memchr::memchr_iter(b'\n', between).count() as u64;
        self.line = if offset >= self.offset { self.line + lines } else { self.line - lines };
        self.offset = offset;
        self.line
    }

    fn push_at(
        &mut self,
        offset: usize,
        signed: Result<Cow<'a, str>, Rejection>,
    ) -> &mut Found<'a> {
        let line = self.line_at(offset);
        self.found.truncate(self.full - 1);
        let index = self.found.len();
        self.found.push(Found::new(line, signed));
        &mut self.found[index]
    }
}

/// Beside its `own` members, an envelope or a bundle may have notes: plain values, or lists of them.
/// An object is refused, since a reader might take it for an output that was verified.
fn require_only_notes(holder: Node, own: &[&str]) -> Result<(), Rejection> {
    let is_plain = |value: Node| !value.is_object() && !value.is_array();
    let is_note = |value: Node| !value.is_object() && value.items().all(is_plain);
    match holder.members().find(|(name, value)| !own.contains(&&**name) && !is_note(*value)) {
        Some((name, _)) => Err(ContentError::UnknownMember(name.into()).into_rejection()),
        None => Ok(()),
    }
}
