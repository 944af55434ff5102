//! Finds the receipts in a JSON document.

use alloc::{sync::Arc, vec::Vec};

use super::{Found, MAX_RECORD_RECEIPTS, looks_like_receipt};
use crate::{
    audit::bundle,
    encoding::json::{Document, Json, Node},
    log::{PROOF_MEMBER, STARTED_PROOF_MEMBER},
    receipt::{
        RECEIPT_MEMBER, Reason, Rejection,
        carrier::{
            Carrier, RESULT_MEMBERS, STARTED_MEMBER, WRAPPER_MEMBERS, as_proof, as_signed,
            refuse_repeats,
        },
    },
};

pub(super) fn receipts<'a>(document: &'a Document, first_line: u64, found: &mut Vec<Found<'a>>) {
    let before = found.len();
    let full = before + MAX_RECORD_RECEIPTS + 1;
    Finder { text: document.text().as_bytes(), offset: 0, line: first_line, found, full }
        .top_level(document.root());
    if found.len() == full {
        let detail = format_args!(
            "a JSON document has over {MAX_RECORD_RECEIPTS} items; put one on each line"
        );
        found.truncate(before);
        found.push(Found::new(first_line, Err(Rejection::new(Reason::TooLarge, detail))));
    }
}

struct Finder<'a, 'out> {
    text: &'a [u8],
    /// A place in the text and its line, kept so that lines are not counted from the top each time.
    offset: usize,
    line: u64,
    found: &'out mut Vec<Found<'a>>,
    /// The length of `found` that shows the document to have too many items. It grows no further.
    full: usize,
}

impl<'a> Finder<'a, '_> {
    fn top_level(&mut self, value: Node<'a>) {
        if self.found.len() == self.full {
            return;
        }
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
        } else if has_any(&RESULT_MEMBERS) || has_any(&["parts"]) {
            self.missing(value);
        } else if has_any(&WRAPPER_MEMBERS) || has_any(&["jsonrpc"]) {
            self.wrapper(value);
        } else if is_wrapped || has_any(&["_meta", "taskId", "contextId"]) {
            self.missing(value);
        } else if has_any(&[bundle::MEMBER]) {
            if let Err(fault) = self.bundle(value) {
                self.push(value, Err(fault));
            }
        } else {
            return self.envelope(value);
        }
        true
    }

    /// Says whether `value` is an envelope.
    fn envelope(&mut self, value: Node<'a>) -> bool {
        let [receipts @ .., proof] = value.get_each(["signed_receipt", "jws", "proof"]);
        let proof = proof.filter(|proof| !proof.is_null()).map(|proof| as_proof(proof.into()));
        for signed in receipts.into_iter().flatten() {
            self.push(signed, as_signed(signed.into())).proof.clone_from(&proof);
        }
        receipts.iter().any(Option::is_some)
    }

    fn bundle(&mut self, value: Node<'a>) -> Result<(), Rejection> {
        let (envelopes, contents) = bundle::open(value)?;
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
            let found = self.push(signed, as_signed(signed.into()));
            (found.carrier, found.proof) = (Some(carrier), carrier.proof(PROOF_MEMBER));
        }
        if let Some(Json::Node(started)) = carrier.member(STARTED_MEMBER) {
            let found = self.push(started, carrier.as_started(started.into()));
            (found.is_companion, found.proof) = (true, carrier.proof(STARTED_PROOF_MEMBER));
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
        self.found.truncate(self.full - 1);
        let index = self.found.len();
        self.found.push(Found::new(self.line, signed));
        &mut self.found[index]
    }
}
