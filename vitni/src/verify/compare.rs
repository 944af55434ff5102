//! Compares content with the hashes in a receipt.

use alloc::{boxed::Box, string::ToString, vec::Vec};
use core::fmt::Display;

use super::{Contents, Expect};
use crate::{
    encoding::Hash,
    receipt::{
        Reason, Receipt, Rejection,
        carrier::Carrier,
        content::{Content, ContentError, ContentHash, ContentStore, Form, Hashes},
    },
};

type Hashed = Result<ContentHash, ContentError>;

pub(super) enum Expected<'a> {
    /// Content, and a cache of its hashes.
    Content(Content<'a>, Box<Hashes>),
    Hash(ContentHash),
}

impl<'a> Expected<'a> {
    pub(super) fn content(content: Content<'a>) -> Self {
        Self::Content(content, Box::default())
    }

    fn hash(&self, form: Form) -> Hashed {
        match self {
            Self::Content(content, hashes) => hashes.get(form, *content),
            Self::Hash(hash) => Ok(*hash),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Side {
    Inputs,
    Outputs,
}

/// What a receipt says of its inputs, or of its outputs.
struct Commitment {
    what: &'static str,
    member: &'static str,
    mismatch: Reason,
    hash: Hash,
    exact: Option<Hash>,
    already_rounded: bool,
}

/// Compares the receipt's inputs or outputs with every copy of them that is at hand. Returns the
/// form of hashing that matched, or `None` if there was nothing to compare.
pub(crate) fn content(
    receipt: &Receipt,
    side: Side,
    expect: &Expect,
    bundled: Option<&Contents>,
    carrier: Option<Carrier>,
) -> Result<Option<Form>, Rejection> {
    let binding = receipt.method.binding();
    let (forms, expected) = match side {
        Side::Inputs => (Form::of_inputs(binding), &expect.inputs),
        Side::Outputs => (Form::of_outputs(binding), &expect.outputs),
    };
    let commitment = Commitment::of(receipt, side, expect.already_rounded);
    if matches!(side, Side::Outputs) && receipt.is_started() {
        let detail = "the receipt only says that the action started, so it vouches for no output";
        let is_wanted = expected.is_some() || carrier.is_some();
        return if is_wanted {
            Err(commitment.reject(Reason::OutputsMismatch, detail))
        } else {
            Ok(None)
        };
    }

    let mut matched = None;
    // Content with no canonical form is kept, and hashed, as the bytes that were sent.
    let kept_forms = || forms.iter().chain([&Form::Bytes]);
    if let Some(item) = bundled.and_then(|all| commitment.names().find_map(|name| all.get(name))) {
        matched = Some(commitment.compare(kept_forms(), |form| item.hash(form))?);
    }
    if let Some(kept) = expect.store.map(|store| commitment.kept_in(store)).transpose()?.flatten() {
        matched = Some(
            commitment.compare(kept_forms(), |form| form.hash_strictly(Content::Bytes(&kept)))?,
        );
    }
    if let Some(carrier) = carrier {
        if carrier.binding != binding {
            let (expected, found) = (carrier.binding.as_str(), Some(binding.as_str()));
            return Err(Rejection::mismatch(Reason::ContextMismatch, "binding", expected, found));
        }
        matched =
            Some(commitment.compare(forms, |form| form.hash_strictly(carrier.content.into()))?);
    }
    if let Some(expected) = expected {
        matched = Some(commitment.compare(forms, |form| expected.hash(form))?);
    }
    Ok(matched)
}

/// Compares what a person answered during the call, if the receipt has its hash and it is at hand.
pub(crate) fn answers(
    receipt: &Receipt,
    expect: &Expect,
    bundled: Option<&Contents>,
) -> Result<(), Rejection> {
    let Some(hash) = receipt.ext.answers else { return Ok(()) };
    let (what, member, mismatch) = ("answers", "ext", Reason::InputsMismatch);
    let commitment =
        Commitment { what, member, mismatch, hash, exact: None, already_rounded: true };
    let kept = expect.store.map(|store| commitment.kept_in(store)).transpose()?.flatten();
    let bundled = bundled.and_then(|all| all.get(&hash)).map(|item| &*item.bytes);
    for bytes in bundled.into_iter().chain(kept.as_deref()) {
        // No exact hash pins long integers in answers, so they are compared as they are rounded.
        let rounded = |form: Form| Ok(form.hash_strictly(Content::Bytes(bytes))?.hash.into());
        commitment.compare(&[Form::McpArguments, Form::Bytes], rounded)?;
    }
    Ok(())
}

impl Commitment {
    fn of(receipt: &Receipt, side: Side, already_rounded: bool) -> Self {
        let Receipt { inputs_hash, outputs_hash, ext, .. } = receipt;
        let (what, member, mismatch, hash, exact) = match side {
            Side::Inputs => {
                ("inputs", "inputs_hash", Reason::InputsMismatch, *inputs_hash, ext.exact_inputs)
            }
            Side::Outputs => (
                "outputs",
                "outputs_hash",
                Reason::OutputsMismatch,
                *outputs_hash,
                ext.exact_outputs,
            ),
        };
        Self { what, member, mismatch, hash, exact, already_rounded }
    }

    /// Contents that differ only in rounded digits share a hash, so content is looked up by its
    /// exact hash first.
    fn names(&self) -> impl Iterator<Item = &Hash> {
        self.exact.iter().chain([&self.hash])
    }

    fn kept_in(&self, store: &dyn ContentStore) -> Result<Option<Vec<u8>>, Rejection> {
        let kept = self.names().find_map(|hash| store.get(hash).transpose()).transpose();
        kept.map_err(|cause| {
            self.reject(
                self.mismatch,
                format_args!("the kept {} cannot be read: {cause}", self.what),
            )
        })
    }

    /// Finds the form in which the content has the hash that the receipt gives.
    fn compare<'f>(
        &self,
        forms: impl IntoIterator<Item = &'f Form>,
        hash: impl Fn(Form) -> Hashed,
    ) -> Result<Form, Rejection> {
        let (mut ambiguity, mut other_hash, mut fault) = (None, None, ContentError::NotAnObject);
        for &form in forms {
            match hash(form) {
                Ok(hashed) if hashed.hash == self.hash => {
                    return self.compare_integers(hashed).map(|()| form);
                }
                Ok(hashed) => _ = other_hash.get_or_insert(hashed.hash),
                Err(error) if error.is_ambiguous() => ambiguity = Some(error),
                Err(error) => fault = error,
            }
        }
        let unhashable = |reason, error| {
            self.reject(reason, format_args!("the {} cannot be hashed: {error}", self.what))
        };
        Err(match (ambiguity, other_hash) {
            (Some(error), _) => unhashable(Reason::AmbiguousContent, error),
            (None, None) => unhashable(self.mismatch, fault),
            (None, Some(hash)) => Rejection::mismatch(
                self.mismatch,
                self.member,
                &hash.to_string(),
                Some(&self.hash.to_string()),
            ),
        })
    }

    fn compare_integers(&self, hashed: ContentHash) -> Result<(), Rejection> {
        let what = self.what;
        let exact = hashed.exact.unwrap_or(hashed.hash);
        match self.exact {
            Some(pinned) if pinned != exact && !self.already_rounded => {
                let detail =
                    format_args!("a long integer in the {what} differs from the one signed");
                Err(self.reject(self.mismatch, detail))
            }
            None if hashed.exact.is_some() => {
                let detail = format_args!(
                    "the {what} hold an integer that canonical JSON rounds, \
                     and the receipt does not pin its digits"
                );
                Err(self.reject(Reason::AmbiguousContent, detail))
            }
            _ => Ok(()),
        }
    }

    fn reject(&self, reason: Reason, detail: impl Display) -> Rejection {
        Rejection::new(reason, detail).about(self.member)
    }
}
