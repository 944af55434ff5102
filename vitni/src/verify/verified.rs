use alloc::{boxed::Box, string::String};
use core::ops::Deref;

use super::Caveat;
use crate::{
    encoding::words::words,
    log::Logged,
    receipt::{Binding, Parent, Receipt, content::Form},
    verify::Validity,
};

/// A receipt that passed full verification. Only a [`Verifier`](crate::Verifier) can make this
/// value.
///
/// A verified receipt shows what the performer said, not that the result was right: look at the
/// [`status`](Receipt::status), which may be a failure, and at the [`caveats`](Self::caveats).
/// `Verified` derefs to the [`Receipt`].
#[derive(Clone, Debug)]
pub struct Verified {
    pub(super) receipt: Receipt,
    pub(super) kid: String,
    pub(super) logged: Option<InLog>,
    pub(super) compared: Compared,
}

/// Which of the optional checks had something to check.
#[derive(Clone, Copy, Debug)]
pub(super) struct Compared {
    pub(super) key_window: bool,
    pub(super) method: bool,
    pub(super) performer: bool,
    pub(super) inputs: Option<Form>,
    pub(super) outputs: Option<Form>,
    pub(super) token: bool,
    pub(super) status: bool,
    pub(super) age: bool,
    pub(super) already_rounded: bool,
    pub(super) has_unchecked_proof: bool,
}

/// A good proof, and how the time of logging compares with the key's revocation and last valid
/// date.
#[derive(Clone, Debug)]
pub(super) struct InLog {
    logged: Box<Logged>,
    excuses_revocation: bool,
    is_after_window: bool,
}

impl InLog {
    pub(super) fn new(logged: Box<Logged>, validity: Validity) -> Self {
        let is_after_window = logged.time.zip(validity.not_after).is_some_and(|(at, end)| at > end);
        Self { logged, excuses_revocation: validity.revocation.is_some(), is_after_window }
    }
}

words! {
    /// How much verification showed: the signature alone, or also a place in a log.
    pub enum Level {
        /// The receipt verifies offline.
        L1 = "L1",
        /// The receipt verifies, and a trusted log holds it.
        L2 = "L2",
    }
}

words! {
    /// A check that a receipt passed.
    #[non_exhaustive]
    pub enum Check {
        /// The protocol's steps: a trusted key signed this canonical payload, and is not revoked
        /// or was known to be safe after the receipt was logged.
        Signature = "signature",
        /// Every member is what the protocol says that it is.
        Schema = "schema",
        /// The date is within the key's period of validity.
        KeyWindow = "key_window",
        /// The method is the expected one.
        Method = "method",
        /// The performer is the expected one.
        Performer = "performer",
        /// The inputs have the receipt's hash.
        Inputs = "inputs",
        /// The outputs have the receipt's hash.
        Outputs = "outputs",
        /// The token has the receipt's hash.
        Token = "token",
        /// The status is the expected one.
        Status = "status",
        /// The date is recent enough.
        Age = "age",
        /// A trusted log holds this signed receipt.
        Log = "log",
        /// The demanded number of trusted witnesses co-signed the log's checkpoint.
        Witnesses = "witnesses",
    }
}

impl Verified {
    /// The receipt.
    pub fn into_receipt(self) -> Receipt {
        self.receipt
    }

    /// The id of the key that signed the receipt.
    pub fn kid(&self) -> &str {
        &self.kid
    }

    /// How much verification showed: the signature alone, or also a place in a log.
    pub fn level(&self) -> Level {
        if self.logged.is_some() { Level::L2 } else { Level::L1 }
    }

    /// Which log holds the receipt and since when, at level L2.
    pub fn logged(&self) -> Option<&Logged> {
        self.logged.as_ref().map(|in_log| &*in_log.logged)
    }

    /// The form in which the inputs matched, if they were compared.
    #[doc(hidden)]
    pub fn inputs_matched(&self) -> Option<Form> {
        self.compared.inputs
    }

    /// The form in which the outputs matched, if they were compared.
    #[doc(hidden)]
    pub fn outputs_matched(&self) -> Option<Form> {
        self.compared.outputs
    }

    /// The checks that ran.
    pub fn checks_performed(&self) -> impl Iterator<Item = Check> + use<> {
        let compared = self.compared;
        those_that_hold([
            (true, Check::Signature),
            (true, Check::Schema),
            (compared.key_window, Check::KeyWindow),
            (compared.method, Check::Method),
            (compared.performer, Check::Performer),
            (compared.inputs.is_some(), Check::Inputs),
            (compared.outputs.is_some(), Check::Outputs),
            (compared.token, Check::Token),
            (compared.status, Check::Status),
            (compared.age, Check::Age),
            (self.logged.is_some(), Check::Log),
            (self.logged().is_some_and(|logged| logged.is_witnessed), Check::Witnesses),
        ])
    }

    /// The members that are only the performer's word, and that no check can confirm.
    pub fn self_reported_fields(&self) -> impl Iterator<Item = &'static str> + use<> {
        those_that_hold([
            (self.action_ref.is_some(), "action_ref"),
            (true, "cost"),
            (self.parent.is_some(), "parent_receipt_hash"),
            (self.status.cause().is_some(), "reason"),
            (self.requester_id.is_some(), "requester_id"),
            (true, "status"),
            (true, "ts"),
        ])
    }

    /// What this verdict does not show.
    pub fn caveats(&self) -> impl Iterator<Item = Caveat<'_>> {
        let Compared { performer, inputs, outputs, key_window, already_rounded, .. } =
            self.compared;
        let has_pin =
            inputs.and(self.ext.exact_inputs).or(outputs.and(self.ext.exact_outputs)).is_some();
        let binding = self.method.binding();
        let saved = self.logged.as_ref().filter(|in_log| in_log.excuses_revocation);
        let fixed = those_that_hold([
            (self.is_started(), Caveat::Started),
            (!performer, Caveat::PerformerNotCompared),
            (inputs.is_none(), Caveat::InputsNotCompared),
            (outputs.is_none(), Caveat::OutputsNotCompared),
            (outputs.is_some() && binding == Binding::Mcp, Caveat::MetaNotCovered),
            (outputs.is_some() && binding == Binding::A2a, Caveat::OnlyPartsCovered),
            (already_rounded && has_pin, Caveat::ExactIntegersNotCompared),
            (key_window, Caveat::WindowByOwnClock),
            (self.status.cause().is_some_and(|cause| cause.is_judgement()), Caveat::OwnJudgement),
            (self.compared.has_unchecked_proof, Caveat::ProofNotChecked),
            (saved.is_some(), Caveat::LoggedBeforeRevocation),
            (saved.is_some_and(|saved| !saved.logged.is_witnessed), Caveat::SavedByLogClock),
            (
                self.logged.as_ref().is_some_and(|log| log.is_after_window),
                Caveat::LoggedAfterWindow,
            ),
        ]);
        fixed.chain(self.unknown_members.iter().map(|name| Caveat::UnknownMember(name)))
    }
}

fn those_that_hold<T, const N: usize>(items: [(bool, T); N]) -> impl Iterator<Item = T> {
    items.into_iter().filter_map(|(holds, item)| holds.then_some(item))
}

impl Deref for Verified {
    type Target = Receipt;

    fn deref(&self) -> &Receipt {
        &self.receipt
    }
}

impl From<&Verified> for Parent {
    fn from(verified: &Verified) -> Self {
        (&verified.receipt).into()
    }
}
