use core::fmt;

use crate::encoding::text::Quoted;

/// Something that a valid verdict does not show, and that a reader might assume.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Caveat<'a> {
    /// No performer was expected, so any performer in the keyring would have passed.
    PerformerNotCompared,
    /// No inputs were given, so the receipt's `inputs_hash` was not compared.
    InputsNotCompared,
    /// No outputs were given, so the receipt's `outputs_hash` was not compared.
    OutputsNotCompared,
    /// An MCP result's `_meta` is outside the hash.
    MetaNotCovered,
    /// Only an A2A artifact's parts are inside the hash.
    OnlyPartsCovered,
    /// The receipt signs the exact digits of long integers, but JavaScript had rounded the content.
    ExactIntegersNotCompared,
    /// The key's period of validity was compared with the performer's own date.
    WindowByOwnClock,
    /// The receipt only says that the action began.
    Started,
    /// The receipt's reason is a judgement of the performer's.
    OwnJudgement,
    /// A proof came with the receipt, and no log is trusted.
    ProofNotChecked,
    /// The key is revoked, and the receipt counts because it was logged before the revocation.
    LoggedBeforeRevocation,
    /// Only the log's own timestamp, and no witness's, shows that logging came before revocation.
    SavedByLogClock,
    /// The receipt was logged after its key's `not_after`.
    LoggedAfterWindow,
    /// The receipt has a member of this name, which the protocol does not define.
    UnknownMember(&'a str),
}

impl Caveat<'_> {
    /// Every caveat but those that name a member.
    pub(crate) const FIXED: &'static [Caveat<'static>] = &[
        Caveat::PerformerNotCompared,
        Caveat::InputsNotCompared,
        Caveat::OutputsNotCompared,
        Caveat::MetaNotCovered,
        Caveat::OnlyPartsCovered,
        Caveat::ExactIntegersNotCompared,
        Caveat::WindowByOwnClock,
        Caveat::Started,
        Caveat::OwnJudgement,
        Caveat::ProofNotChecked,
        Caveat::LoggedBeforeRevocation,
        Caveat::SavedByLogClock,
        Caveat::LoggedAfterWindow,
    ];

    /// The stable word for this caveat, as in a verdict's JSON.
    pub fn code(self) -> &'static str {
        self.words().0
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::PerformerNotCompared => {
                ("performer_not_compared", "any performer in the keyring would have passed")
            }
            Self::InputsNotCompared => ("inputs_not_compared", "the inputs were not compared"),
            Self::OutputsNotCompared => ("outputs_not_compared", "the outputs were not compared"),
            Self::MetaNotCovered => {
                ("meta_not_covered", "the result's _meta is not covered by the receipt")
            }
            Self::OnlyPartsCovered => (
                "only_parts_covered",
                "only the content of the artifact's parts is covered by the receipt",
            ),
            Self::ExactIntegersNotCompared => (
                "exact_integers_not_compared",
                "long integers were compared only as JavaScript rounds them",
            ),
            Self::WindowByOwnClock => (
                "window_by_own_clock",
                "the key's period of validity goes by the performer's own clock",
            ),
            Self::Started => {
                ("started", "the action had only started; this receipt records no outcome")
            }
            Self::OwnJudgement => ("own_judgement", "the reason is the performer's own judgement"),
            Self::ProofNotChecked => {
                ("proof_not_checked", "its proof was not checked, since no log is trusted")
            }
            Self::LoggedBeforeRevocation => {
                ("logged_before_revocation", "its key was revoked after it was logged")
            }
            Self::SavedByLogClock => (
                "saved_by_log_clock",
                "that goes by the log's own timestamp, which whoever holds the log's key can backdate",
            ),
            Self::LoggedAfterWindow => {
                ("logged_after_window", "its proof dates from after its key's period of validity")
            }
            Self::UnknownMember(_) => ("unknown_member", "the protocol does not define the member"),
        }
    }
}

impl fmt::Display for Caveat<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.words().1)?;
        if let Self::UnknownMember(name) = self { write!(f, " {}", Quoted(name)) } else { Ok(()) }
    }
}
