//! Finds the receipts in a JSON document.

use alloc::vec::Vec;

use super::{
    Found,
    carrier::{Carrier, STARTED_MEMBER, as_signed, refuse_repeats},
    looks_like_receipt,
};
use crate::{
    RECEIPT_MEMBER, Reason, Rejection,
    json::{Document, Json, Node},
};

/// Members of an MCP tool result, and of an A2A artifact.
const OUTPUT_MEMBERS: [&str; 4] = ["content", "structuredContent", "isError", "parts"];

/// Members under which JSON-RPC, MCP tasks and A2A put a result or artifacts.
const WRAPPER_MEMBERS: [&str; 5] = ["result", "task", "artifacts", "artifactUpdate", "artifact"];

pub(super) fn receipts<'a>(document: &'a Document, first_line: u64, found: &mut Vec<Found<'a>>) {
    Finder { text: document.text().as_bytes(), offset: 0, line: first_line, found }
        .top_level(document.root());
}

struct Finder<'a, 'out> {
    text: &'a [u8],
    /// A place in the text and its line, kept so that lines are not counted from the top each time.
    offset: usize,
    line: u64,
    found: &'out mut Vec<Found<'a>>,
}

impl<'a> Finder<'a, '_> {
    fn top_level(&mut self, value: Node<'a>) {
        if value.is_array() {
            value.items().for_each(|item| self.top_level(item));
        } else if let Some(text) = value.as_str().filter(|text| looks_like_receipt(text)) {
            self.push(value, Ok(text));
        } else if let Err(ambiguous) = refuse_repeats(value.into()) {
            self.push(value, Err(ambiguous));
        } else if !self.object(value, false) {
            let detail = "the JSON is not a receipt, a result, an artifact or an envelope";
            self.push(value, Err(Rejection::new(Reason::Malformed, detail))).is_foreign = true;
        }
    }

    /// Says whether `value` is of a form that holds receipts.
    ///
    /// Anything that looks like an output is judged as one first. Otherwise a forged result could
    /// pass by posing as an envelope around some valid receipt.
    fn object(&mut self, value: Node<'a>, is_wrapped: bool) -> bool {
        let has_any = |names: &[&str]| value.members().any(|(name, _)| names.contains(&&*name));
        if let Some(carrier) = Carrier::of(value.into()) {
            self.carried(carrier);
        } else if has_any(&OUTPUT_MEMBERS) {
            self.missing(value);
        } else if has_any(&WRAPPER_MEMBERS) || has_any(&["jsonrpc"]) {
            self.wrapper(value);
        } else if is_wrapped || has_any(&["_meta", "taskId", "contextId"]) {
            self.missing(value);
        } else {
            let envelopes = value.get_each(["signed_receipt", "jws"]);
            envelopes
                .iter()
                .flatten()
                .for_each(|signed| _ = self.push(*signed, as_signed((*signed).into())));
            return envelopes.iter().any(Option::is_some);
        }
        true
    }

    fn wrapper(&mut self, value: Node<'a>) {
        let before = self.found.len();
        for (_, inner) in value.members().filter(|(name, _)| WRAPPER_MEMBERS.contains(&&**name)) {
            match inner.is_array() {
                true => inner.items().for_each(|item| _ = self.object(item, true)),
                false => _ = self.object(inner, true),
            }
        }
        if self.found.len() == before {
            self.missing(value);
        }
    }

    fn carried(&mut self, carrier: Carrier<'a>) {
        if let Some(Json::Node(signed)) = carrier.member(RECEIPT_MEMBER) {
            self.push(signed, as_signed(signed.into())).carrier = Some(carrier);
        }
        if let Some(Json::Node(started)) = carrier.member(STARTED_MEMBER) {
            self.push(started, as_signed(started.into())).is_companion = true;
        }
    }

    fn missing(&mut self, value: Node<'a>) {
        self.push(
            value,
            Err(Rejection::new(
                Reason::MissingReceipt,
                "the result or artifact carries no receipt",
            )),
        );
    }

    fn push(
        &mut self,
        at: Node,
        signed: Result<alloc::borrow::Cow<'a, str>, Rejection>,
    ) -> &mut Found<'a> {
        let start = at.span().start;
        let between =
            memchr::memchr_iter(b'\n', &self.text[start.min(self.offset)..start.max(self.offset)])
                .count() as u64;
        self.line = if start >= self.offset { self.line + between } else { self.line - between };
        self.offset = start;
        let index = self.found.len();
        self.found.push(Found::new(self.line, signed));
        &mut self.found[index]
    }
}
