//! Finds the receipts in a JSON document.

use alloc::{sync::Arc, vec::Vec};
use core::ops::ControlFlow::{Break, Continue};

use super::{Found, MAX_RECORD_RECEIPTS, looks_like_receipt};
use crate::{
    audit::bundle,
    encoding::json::{Document, Json, Node},
    log::{PROOF_MEMBER, STARTED_PROOF_MEMBER},
    receipt::{
        RECEIPT_MEMBER, Reason, Rejection,
        carrier::{Carrier, STARTED_MEMBER, as_proof, as_signed, refuse_repeats},
        content::ContentError,
        shapes,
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
        } else if !self.object(value) {
            let detail = "the JSON is not a receipt, a result, an artifact or an envelope";
            self.push(value, Err(Rejection::new(Reason::Malformed, detail))).is_foreign = true;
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
        let [receipts @ .., proof] = value.get_each(["signed_receipt", "jws", "proof"]);
        let proof = proof.filter(|proof| !proof.is_null()).map(|proof| as_proof(proof.into()));
        for signed in receipts.into_iter().flatten() {
            let text =
                require_only_notes(value, &["proof"]).and_then(|()| as_signed(signed.into()));
            self.push(signed, text).proof.clone_from(&proof);
        }
        receipts.iter().any(Option::is_some)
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
