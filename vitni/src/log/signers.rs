//! The keys of a trust file, and what each key is trusted as.

use alloc::{collections::BTreeSet, vec::Vec};

use super::{
    LogError,
    vkey::{SignatureType, Vkey},
};
use crate::encoding::sort;

/// What a key's signature on a checkpoint counts as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SignerRole {
    /// The log's statement of its tree.
    Log,
    /// The log's statement of the time.
    Clock,
    Witness,
}

/// What a line of a trust file says that its key is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Declared {
    Log,
    Witness,
    /// A plain list says nothing, so the key's type and name decide.
    Nothing,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct TrustedSigner {
    pub(super) vkey: Vkey,
    pub(super) role: SignerRole,
}

/// Gathers the keys of a trust file, a line at a time.
#[derive(Default)]
pub(super) struct Gathering {
    keys: Vec<(usize, Declared, Vkey)>,
    /// The public keys so far, those of unusable types included.
    seen: BTreeSet<Vec<u8>>,
    warnings: Vec<LogError>,
}

impl Gathering {
    /// Adds a key, and returns its place among the signers. A key of an unusable type has no place.
    pub(super) fn add(
        &mut self,
        line: usize,
        declared: Declared,
        text: &str,
    ) -> Result<Option<usize>, &'static str> {
        let (vkey, public_key) = Vkey::parse(text)?;
        // A co-signature does not cover its signer's name, so one key under two names would let
        // one party count as two.
        if !self.seen.insert(public_key) {
            return Err(
                "an earlier line has the same public key, and a key may have only one name and one use",
            );
        }
        let Some(mut vkey) = vkey else {
            let problem = "the key is skipped and counts towards no quorum, since only Ed25519 keys are supported";
            self.warnings.push(LogError::TrustLine { line, problem });
            return Ok(None);
        };
        // Many witnesses publish their key with the plain type, and co-sign with a timestamp.
        if declared == Declared::Witness {
            vkey = Vkey::new(&vkey.name, SignatureType::Timestamped, vkey.key);
        }
        self.keys.push((line, declared, vkey));
        Ok(Some(self.keys.len() - 1))
    }

    /// Gives each key its role. Also returns the file's warnings.
    pub(super) fn finish(mut self) -> Result<(Vec<TrustedSigner>, Vec<LogError>), LogError> {
        let names_of = |kind| -> BTreeSet<&str> {
            sort::set(self.keys.iter().filter(|it| it.2.kind == kind).map(|it| &*it.2.name))
        };
        let (logs, timed) = (names_of(SignatureType::Plain), names_of(SignatureType::Timestamped));
        let mut signers = Vec::new();
        for &(line, declared, ref vkey) in &self.keys {
            let note = |problem| LogError::TrustLine { line, problem };
            let role = match (vkey.kind, logs.contains(&*vkey.name), declared) {
                (SignatureType::Plain, ..) => SignerRole::Log,
                (_, true, Declared::Witness) => return Err(note("the witness has a log's name")),
                (_, false, Declared::Log) => {
                    return Err(note("it is a witness's kind of key, and no log has its name"));
                }
                (_, true, _) => SignerRole::Clock,
                (_, false, _) => SignerRole::Witness,
            };
            // In a plain list, a witness's key of the plain type looks just like the key of a log
            // that signs no timestamp. The file's only log cannot be such a mistake.
            let is_ambiguous =
                role == SignerRole::Log && logs.len() > 1 && !timed.contains(&*vkey.name);
            if is_ambiguous && declared == Declared::Nothing {
                self.warnings.push(note(
                    "the key is trusted as a log's, not a witness's; to say which it is, write the file as a policy, with `log` and `witness` lines",
                ));
            }
            signers.push(TrustedSigner { vkey: vkey.clone(), role });
        }
        Ok((signers, self.warnings))
    }
}
