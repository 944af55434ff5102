//! Plain words for the codes in verdicts and reports, for people who do not know the protocol.

use alloc::{
    string::{String, ToString},
    vec::Vec,
};
use serde::Serialize;

use crate::{
    audit::NoteKind,
    receipt::Reason,
    verify::{Caveat, Check},
};

/// What a code means.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PlainWords {
    /// A few words. For a check or a caveat, they say all that there is to say.
    pub title: String,
    /// A sentence or two. It is empty for a check or a caveat.
    pub meaning: &'static str,
}

/// The words for every reason, note, check and caveat, by its code.
pub fn all_plain_words() -> Vec<(&'static str, PlainWords)> {
    let titled = |title| PlainWords { title, meaning: "" };
    let reasons = Reason::ALL.iter().map(|it| (it.as_str(), reason_words(*it)));
    let notes = NoteKind::ALL.iter().filter(|it| Reason::from_word(it.as_str()).is_none());
    let checks = Check::ALL.iter().map(|it| (it.as_str(), titled(check_title(*it).into())));
    let caveats = Caveat::FIXED.iter().map(|caveat| {
        let mut title = caveat.to_string();
        title[..1].make_ascii_uppercase();
        (caveat.code(), titled(title))
    });
    reasons
        .chain(notes.map(|it| (it.as_str(), note_words(*it))))
        .chain(checks)
        .chain(caveats)
        .collect()
}

/// Why a receipt or an audit is rejected.
#[rustfmt::skip]
pub fn reason_words(reason: Reason) -> PlainWords {
    let (title, meaning) = match reason {
        Reason::Malformed => ("Damaged, or not a receipt", "This cannot be read as a signed receipt. It may have been cut short when it was copied."),
        Reason::HeaderKeyMaterial => ("Brings its own key", "The receipt offers a key to check it with. Anyone could supply one, so only your keyring counts."),
        Reason::UnknownKey => ("Unknown key", "Your keyring has no such key for this performer. If you trust the performer, get its key from it directly."),
        Reason::RevokedKey => ("Revoked key", "Your keyring says that the key which signed this must no longer be trusted."),
        Reason::AlgNotAllowed => ("Wrong algorithm", "The receipt names another algorithm than the key in your keyring is for."),
        Reason::BadSignature => ("Bad signature", "The receipt was changed after it was signed, or was not signed by the key that it names."),
        Reason::NonCanonicalPayload => ("Not in canonical form", "It is signed, but written in a way that two readers could understand differently."),
        Reason::ContextMismatch => ("For another kind of call", "The receipt is for another binding or method than the content that it came with."),
        Reason::TooLarge => ("Too large", "A receipt may be 1 MiB at most, and the document around it 256 MiB."),
        Reason::UnsupportedHeader => ("Unsupported header", "The receipt demands an extension that this verifier does not know."),
        Reason::WeakKey => ("Weak key", "Anyone can sign for this key, so its signatures show nothing."),
        Reason::InvalidReceipt => ("Not a proper receipt", "It is signed, but a field is missing or has the wrong form."),
        Reason::KeyOutOfWindow => ("Key not valid at that time", "The receipt is dated outside the period that your keyring gives its key."),
        Reason::PerformerMismatch => ("Another performer", "The receipt is genuine, but not from the performer that you expected."),
        Reason::InputsMismatch => ("The input differs", "This is not the input that the performer signed for."),
        Reason::OutputsMismatch => ("The result differs", "The receipt is genuine, but this is not the result that the performer signed for."),
        Reason::TokenMismatch => ("Another token", "The receipt names another authorization token than yours, or none."),
        Reason::StatusMismatch => ("Another outcome", "The receipt records another status than you expected."),
        Reason::Stale => ("Too old", "The receipt is older than you allow, or is dated in the future."),
        Reason::Replayed => ("Seen before", "This receipt came earlier, for another call."),
        Reason::MissingReceipt => ("No receipt", "This result should carry a receipt and has none, so nobody vouches for it."),
        Reason::AmbiguousContent => ("Ambiguous content", "The content repeats a name or holds a very long integer, so readers could disagree on what was signed."),
        Reason::ProofRequired => ("No log proof", "This receipt counts only with proof that a log which you trust holds it."),
        Reason::BadProof => ("Bad log proof", "The proof does not show that a log which you trust holds this receipt."),
        Reason::MissingParent => ("Parent is missing", "The receipt for the action that caused this one is not here, or was changed."),
        Reason::ParentIdentityMismatch => ("Parent by another performer", "The parent was signed by someone else than this receipt says."),
        Reason::MissingChild => ("A call is missing", "This receipt lists a call that was made for it, and that call’s receipt is not here, or was changed."),
        Reason::Gap => ("Gap in the journal", "The receipt that was journalled just before this one is not here."),
        Reason::Unlinked => ("Not linked", "This receipt names none before it, so a missing neighbour would not show."),
        Reason::Withheld => ("Withheld", "A log holds receipts that are not here."),
        Reason::BadLog => ("Bad log", "The log is damaged, is not one that you trust, or has been rewritten."),
    };
    PlainWords { title: title.into(), meaning }
}

/// What a note in an audit is about.
#[rustfmt::skip]
pub fn note_words(kind: NoteKind) -> PlainWords {
    let (title, meaning) = match kind {
        NoteKind::RepeatedPayment => ("Charged again", "An earlier receipt charges the same payment."),
        NoteKind::FinishedTwice => ("Finished twice", "An earlier receipt finishes the same call, and both have a cost."),
        NoteKind::UnlistedChild => ("Not listed by its parent", "This call says that it was made for another, whose own receipt does not list it."),
        NoteKind::NotLogged => ("Not logged", "The log does not hold this receipt."),
        NoteKind::LoggedLate => ("Logged late", "A log first held this receipt over a day after the date that it gives."),
        NoteKind::DatedAfterLogging => ("Dated after logging", "A log held this receipt before the date that it gives."),
        NoteKind::ChildBeforeParent => ("Dated before its parent", "The two performers’ clocks may differ."),
        NoteKind::Unfinished => ("Never finished", "The action started, and no receipt here records its end."),
        NoteKind::Corrected => ("Withdrawn", "The performer withdrew this receipt with a later one. Its cost still counts."),
        NoteKind::CorrectionIgnored => ("Correction ignored", "It withdraws a receipt that is absent, or is another performer’s."),
        NoteKind::ChildElsewhere => ("Listed call is elsewhere", "It lists a call that is here, but not beneath this action."),
        NoteKind::MissingParent => return reason_words(Reason::MissingParent),
        NoteKind::MissingChild => return reason_words(Reason::MissingChild),
        NoteKind::Withheld => return reason_words(Reason::Withheld),
    };
    PlainWords { title: title.into(), meaning }
}

fn check_title(check: Check) -> &'static str {
    match check {
        Check::Signature => "Signed by a key in your keyring, and unchanged",
        Check::Schema => "Every field is well formed",
        Check::KeyWindow => "Dated within its key’s period of validity",
        Check::Method => "For the tool or skill that you expected",
        Check::Performer => "From the performer that you expected",
        Check::Inputs => "The input is the one signed for",
        Check::Outputs => "The result that came with it is the one signed for",
        Check::Token => "Names your authorization token",
        Check::Status => "Records the status that you expected",
        Check::Age => "Recent enough",
        Check::Log => "A log that you trust holds it",
        Check::Witnesses => "Enough witnesses co-signed the log",
    }
}
