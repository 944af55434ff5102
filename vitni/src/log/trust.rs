//! Whose checkpoints count, and what their signatures show.

use alloc::{collections::BTreeSet, sync::Arc, vec, vec::Vec};
use spin::mutex::SpinMutex;

use super::{
    Checkpoint, LogError,
    policy::{self, Quorum},
    signers::{Declared, Gathering, SignerRole, TrustedSigner},
    syntax::{self, SignatureLine},
};
use crate::encoding::{Hash, Timestamp, sort};

/// How many checkpoints are remembered as verified.
const REMEMBERED: usize = 256;

/// The logs and witnesses that a verifier trusts, and which witnesses it demands.
#[derive(Clone, Debug)]
pub struct Trust {
    signers: Arc<[TrustedSigner]>,
    warnings: Arc<[LogError]>,
    /// What a policy file demands. The caller may demand a number of witnesses as well.
    policy: Option<Quorum>,
    least_witnesses: usize,
    remembered: Remembered,
}

/// Checkpoints that verified, each in the slot that the hash of its text picks. Many receipts share
/// a checkpoint, and its signatures cost more to verify than a receipt's.
type Remembered = Arc<SpinMutex<Vec<Option<(Hash, Attested)>>>>;

fn nothing_remembered() -> Remembered {
    Arc::new(SpinMutex::new(vec![None; REMEMBERED]))
}

/// What a checkpoint's trusted signatures show.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attested {
    /// The time of record, cut to the second: the time by which the demanded witnesses had signed.
    /// If no witness is demanded, it is the log's own timestamp, if the log has a trusted one.
    pub time: Option<Timestamp>,
    /// Whether the time of record is the witnesses', rather than the log's own.
    pub is_witnessed: bool,
    /// How many distinct trusted witnesses signed.
    pub witnesses: usize,
}

/// A signature line that verified.
struct GoodSignature<'a> {
    line: SignatureLine<'a>,
    /// The key's place among the trusted signers.
    signer: usize,
    role: SignerRole,
    time: Option<Timestamp>,
}

/// Two values are equal if they have the same keys in the same order, and demand the same witnesses.
impl PartialEq for Trust {
    fn eq(&self, other: &Self) -> bool {
        (&self.signers, &self.policy, self.least_witnesses)
            == (&other.signers, &other.policy, other.least_witnesses)
    }
}

impl Trust {
    /// Reads a trust file, which is either a list of the vkeys of logs and witnesses, one a line, or
    /// a [policy](https://c2sp.org/tlog-policy). Lines that begin with `#` are comments. Show the
    /// user any [`warnings`](Self::warnings).
    ///
    /// # Errors
    ///
    /// If a line is malformed, a public key appears twice, or no usable key is a log's.
    pub fn parse(file: &[u8]) -> Result<Self, LogError> {
        let trust = Self::parse_witnesses(file)?;
        if !trust.signers.iter().any(|signer| signer.role == SignerRole::Log) {
            return Err(LogError::Malformed("it has no Ed25519 vkey of a log"));
        }
        Ok(trust)
    }

    /// Reads a trust file that need not name a log, for a log that only verifies its witnesses.
    #[doc(hidden)]
    pub fn parse_witnesses(file: &[u8]) -> Result<Self, LogError> {
        let (lines, mut keys) = (Vec::from_iter(syntax::key_lines(file)?), Gathering::default());
        let mut policy = None;
        if lines.iter().any(|(_, text)| policy::is_policy_line(text)) {
            policy = policy::read(&lines, &mut keys)?;
        } else {
            // Lists are often joined from several files, so a line may be repeated exactly.
            let mut distinct = BTreeSet::new();
            for (line, text) in lines.into_iter().filter(|(_, text)| distinct.insert(*text)) {
                let added = keys.add(line, Declared::Nothing, text);
                added.map_err(|problem| LogError::TrustLine { line, problem })?;
            }
        }
        let (signers, warnings) = keys.finish()?;
        let (signers, warnings, remembered) =
            (signers.into(), warnings.into(), nothing_remembered());
        Ok(Self { signers, warnings, policy, least_witnesses: 0, remembered })
    }

    /// The lines of the file that were skipped, or that may not mean what their author intended.
    pub fn warnings(&self) -> &[LogError] {
        &self.warnings
    }

    /// How many keys of logs and witnesses are trusted.
    #[doc(hidden)]
    pub fn key_count(&self) -> usize {
        self.signers.len()
    }

    /// Demands that this many distinct witnesses co-signed, as well as any quorum of a policy file,
    /// and takes the time of record from them. A verifier that demands any witness also demands a
    /// proof of every receipt.
    #[must_use]
    pub fn witnesses(self, count: usize) -> Self {
        Self { least_witnesses: count, remembered: nothing_remembered(), ..self }
    }

    /// The same keys, with no witness demanded, not even by a policy file. This suits a log's newest
    /// checkpoint, which its witnesses have seldom seen yet.
    #[must_use]
    pub fn without_quorum(&self) -> Self {
        Self { policy: None, ..self.clone() }.witnesses(0)
    }

    /// A number of witnesses that any accepted checkpoint has: zero only if none is demanded.
    pub fn quorum(&self) -> usize {
        self.least_witnesses.max(self.policy.is_some().into())
    }

    /// Checks a checkpoint's signatures. Lines of unknown keys are ignored.
    ///
    /// # Errors
    ///
    /// If no trusted log signed the checkpoint, a trusted key's line is bad, or the demanded
    /// witnesses did not sign.
    #[doc(hidden)]
    pub fn verify(&self, checkpoint: &Checkpoint) -> Result<Attested, LogError> {
        let hash = Hash::of(checkpoint.as_str());
        let slot = usize::from(hash.digest()[0]) % REMEMBERED;
        if let Some((_, attested)) = self.remembered.lock()[slot].filter(|known| known.0 == hash) {
            return Ok(attested);
        }
        let attested = self.attested(checkpoint)?;
        self.remembered.lock()[slot] = Some((hash, attested));
        Ok(attested)
    }

    /// Whether the file has a key of the log with this name.
    #[doc(hidden)]
    pub fn has_log(&self, origin: &str) -> bool {
        self.signers
            .iter()
            .any(|signer| signer.role == SignerRole::Log && signer.vkey.name == origin)
    }

    /// The checkpoint's lines by trusted keys of its own log, and its lines by trusted witnesses.
    #[doc(hidden)]
    pub fn verified_lines<'a>(
        &self,
        checkpoint: &'a Checkpoint,
    ) -> Result<[Vec<SignatureLine<'a>>; 2], LogError> {
        let (witnessed, own): (Vec<_>, _) =
            self.signed(checkpoint)?.into_iter().partition(|it| it.role == SignerRole::Witness);
        Ok([own, witnessed].map(|signed| signed.into_iter().map(|it| it.line).collect()))
    }

    fn attested(&self, checkpoint: &Checkpoint) -> Result<Attested, LogError> {
        let signed = self.signed(checkpoint)?;
        let by = |role| signed.iter().filter(move |it| it.role == role);
        if by(SignerRole::Log).next().is_none() {
            return Err(LogError::Untrusted { origin: checkpoint.origin().into() });
        }
        // A witness that has two keys under one name is still one witness.
        let mut names = BTreeSet::new();
        let witnessed: Vec<_> =
            by(SignerRole::Witness).filter(|it| names.insert(it.line.name)).collect();
        let (found, demanded) = (witnessed.len(), self.least_witnesses);
        if found < demanded {
            return Err(LogError::TooFewWitnesses { found, demanded });
        }
        let by_count = demanded.checked_sub(1).and_then(|last| witnessed[last].time);
        let signed_at = |signer| signed.iter().find(|it| it.signer == signer)?.time;
        let by_policy =
            self.policy.as_ref().map(|it| it.met_at(signed_at).ok_or(LogError::NoQuorum));
        let witnessed_at = by_count.max(by_policy.transpose()?);
        let time = witnessed_at.or_else(|| by(SignerRole::Clock).next()?.time);
        Ok(Attested { time, is_witnessed: witnessed_at.is_some(), witnesses: found })
    }

    /// The lines by trusted witnesses and by the checkpoint's own log, the earliest first. A line
    /// that is repeated is verified and returned once.
    fn signed<'a>(&self, checkpoint: &'a Checkpoint) -> Result<Vec<GoodSignature<'a>>, LogError> {
        let mut signed = Vec::new();
        for line in sort::set(checkpoint.lines()) {
            let mut signers = self.signers.iter().enumerate();
            let Some((signer, key)) = signers.find(|(_, it)| it.vkey.is_named_by(&line)) else {
                continue;
            };
            let time = (key.vkey.verify(&line, checkpoint))
                .ok_or_else(|| LogError::BadSignature { name: line.name.into() })?;
            if key.role == SignerRole::Witness || line.name == checkpoint.origin() {
                let place = signed.partition_point(|other: &GoodSignature| other.time <= time);
                signed.insert(place, GoodSignature { line, signer, role: key.role, time });
            }
        }
        Ok(signed)
    }
}
