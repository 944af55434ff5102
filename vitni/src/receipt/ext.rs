use alloc::{collections::BTreeMap, string::String, vec::Vec};

use super::read::Member;
use crate::{
    encoding::{
        Hash,
        json::{self, Canonical, Members, Node, Raw, Sparse, Writer, if_some},
        words::words,
    },
    receipt::Rejection,
};

const ANSWERS: &str = "dev.vitni/answers";
pub(crate) const CHALLENGE: &str = "dev.vitni/challenge";
const CHILDREN: &str = "dev.vitni/children";
pub(crate) const CORRECTS: &str = "dev.vitni/corrects";
const EXACT: &str = "dev.vitni/exact";
pub(crate) const PHASE: &str = "dev.vitni/phase";
const PREVIOUS: &str = "dev.vitni/previous";
pub(crate) const TRACEPARENT: &str = "dev.vitni/traceparent";

/// The most children that one receipt lists.
pub const MAX_CHILDREN: usize = 10_000;

/// A receipt's extensions.
///
/// Each field but `other` is an extension of this implementation's own, under a `dev.vitni/…` name.
/// Other implementations ignore these extensions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ext {
    /// `dev.vitni/exact`: the [exact](crate::content::ContentHash::exact) hash of the inputs.
    pub exact_inputs: Option<Hash>,
    /// `dev.vitni/exact`: the exact hash of the outputs.
    pub exact_outputs: Option<Hash>,
    /// `dev.vitni/phase`: set when an action that delegates has two receipts.
    #[doc(hidden)]
    pub phase: Option<Phase>,
    /// `dev.vitni/children`: the receipts that came back from delegated calls.
    pub children: Vec<Hash>,
    /// `dev.vitni/corrects`: an earlier receipt of the same performer that this receipt withdraws.
    pub corrects: Option<Hash>,
    /// `dev.vitni/previous`: the receipt that the signer journalled before this one. It is
    /// `Some(None)` in a journal's first receipt, and `None` if the signer links no receipts.
    pub previous: Option<Option<Hash>>,
    /// `dev.vitni/answers`: the hash of what a person answered when the tool asked for input.
    pub answers: Option<Hash>,
    /// `dev.vitni/challenge`: the random text that the caller's checker put in the request.
    pub challenge: Option<String>,
    /// `dev.vitni/traceparent`: the request's W3C trace context.
    pub traceparent: Option<String>,
    /// Every other extension, by name, as canonical JSON text.
    pub other: BTreeMap<String, String>,
}

words! {
    /// An action that delegates has two receipts. The phase tells them apart.
    #[doc(hidden)]
    pub enum Phase {
        /// Signed before delegating, so that the delegated calls have a parent to name.
        Started = "started",
        /// Signed at the end, with the outcome. Its parent is the started receipt.
        Finished = "finished",
    }
}

impl Ext {
    pub(crate) const TYPED_NAMES: [&'static str; 4] = [CHILDREN, CORRECTS, EXACT, PHASE];

    pub(super) fn read(ext: Node) -> Result<Self, Rejection> {
        let mut read = Self::default();
        for (name, value) in ext.members() {
            match &*name {
                CHILDREN => {
                    let children = Member::new(CHILDREN, Some(value)).array()?;
                    read.children = children
                        .map(|id| Member::new(CHILDREN, Some(id)).parsed())
                        .collect::<Result<_, _>>()?;
                }
                CORRECTS => read.corrects = Some(Member::new(CORRECTS, Some(value)).parsed()?),
                EXACT => {
                    let pins =
                        Member::new(EXACT, Some(value)).object()?.get_each(["inputs", "outputs"]);
                    let [inputs, outputs] =
                        pins.map(|pin| Member::new(EXACT, pin).optional(Member::parsed));
                    (read.exact_inputs, read.exact_outputs) = (inputs?, outputs?);
                }
                PHASE => {
                    read.phase =
                        Some(Member::new(PHASE, Some(value)).word(Phase::from_word, Phase::ALL)?)
                }
                _ => read.set(&name, value),
            }
        }
        Ok(read)
    }

    /// Sets an extension that no verdict rests on. A value of the wrong form for its name is kept
    /// as an unknown extension, so the receipt still verifies.
    pub(crate) fn set(&mut self, name: &str, value: Node) {
        let hash = || value.as_str()?.parse().ok();
        let is_typed = match name {
            ANSWERS => replace(&mut self.answers, hash()),
            CHALLENGE => replace(&mut self.challenge, value.as_str().map(String::from)),
            PREVIOUS if value.is_null() => replace(&mut self.previous, Some(None)),
            PREVIOUS => replace(&mut self.previous, hash().map(Some)),
            TRACEPARENT => replace(&mut self.traceparent, value.as_str().map(String::from)),
            _ => false,
        };
        if !is_typed {
            self.other.insert(name.into(), value.raw().into());
        }
    }
}

/// Says whether there was a value to put in `place`.
fn replace<T>(place: &mut Option<T>, value: Option<T>) -> bool {
    *place = value;
    place.is_some()
}

/// Whether text is a `traceparent` by [W3C Trace Context](https://www.w3.org/TR/trace-context/).
/// A version after `00` may have more fields.
pub(crate) fn is_traceparent(text: &str) -> bool {
    let is_hex = |field: &str, digits| {
        field.len() == digits && field.bytes().all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
    };
    let is_id = |field: &str, digits| is_hex(field, digits) && field.bytes().any(|it| it != b'0');
    let [version, trace, parent, flags, more @ ..] = &text.splitn(5, '-').collect::<Vec<_>>()[..]
    else {
        return false;
    };
    (is_hex(version, 2) && *version != "ff")
        && (is_id(trace, 32) && is_id(parent, 16) && is_hex(flags, 2))
        && (more.is_empty() || (*version != "00" && text.len() <= 512))
}

/// The trace that a valid `traceparent` is part of, as 32 hexadecimal digits.
pub(crate) fn trace_id(traceparent: &str) -> Option<&str> {
    is_traceparent(traceparent).then(|| &traceparent[3..35])
}

impl Canonical for Ext {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        let (inputs, outputs) = (if_some(&self.exact_inputs), if_some(&self.exact_outputs));
        let pins = Sparse(&[("inputs", inputs), ("outputs", outputs)]);
        let typed: [(_, _, &dyn Canonical); 8] = [
            (self.answers.is_some(), ANSWERS, &self.answers),
            (self.challenge.is_some(), CHALLENGE, &self.challenge),
            (!self.children.is_empty(), CHILDREN, &self.children),
            (self.corrects.is_some(), CORRECTS, &self.corrects),
            (inputs.or(outputs).is_some(), EXACT, &pins),
            (self.phase.is_some(), PHASE, &self.phase),
            (self.previous.is_some(), PREVIOUS, &self.previous),
            (self.traceparent.is_some(), TRACEPARENT, &self.traceparent),
        ];
        let typed = typed.iter().filter(|member| member.0).map(|member| (member.1, member.2));
        let other: Vec<_> = (self.other.iter())
            .filter(|(name, _)| !typed.clone().any(|(typed, _)| typed == *name))
            .map(|(name, text)| (name.as_str(), Raw(text)))
            .collect();
        let mut members = Members::of(&other);
        members.0.extend(typed);
        members.write(writer)
    }
}
