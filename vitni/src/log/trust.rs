//! Whose checkpoints count, and what they show.

use alloc::{sync::Arc, vec, vec::Vec};
use spin::mutex::SpinMutex;

use super::{
    Checkpoint, LogError,
    syntax::{self, PRIVATE_PREFIX},
    vkey::{SignatureType, Vkey},
};
use crate::encoding::{Hash, Timestamp};

/// How many checkpoints are remembered as verified.
const REMEMBERED: usize = 256;

/// The logs and witnesses that a verifier trusts, and how many witnesses it demands.
#[derive(Clone, Debug)]
pub struct Trust {
    keys: Vec<Vkey>,
    quorum: usize,
    /// Checkpoints that verified, each in the slot that its text's hash picks. Many receipts share
    /// a checkpoint, and its signatures cost more than theirs.
    remembered: Arc<SpinMutex<Vec<Slot>>>,
}

type Slot = Option<(Hash, Attested)>;

/// What a checkpoint's trusted signatures show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attested {
    /// The time of record, cut to the second: the time by which the demanded number of witnesses
    /// had signed or, if none is demanded, the log's own timestamp, if it has a trusted one.
    pub time: Option<Timestamp>,
    /// Whether that time is the witnesses', rather than the log's own.
    pub is_witnessed: bool,
    /// How many distinct trusted witnesses signed.
    pub witnesses: usize,
}

impl Trust {
    /// Reads the vkeys of logs and witnesses, one a line. Lines that begin with `#` are comments.
    ///
    /// # Errors
    ///
    /// If a line is not a supported vkey, or none is a log's.
    pub fn parse(file: &[u8]) -> Result<Self, LogError> {
        let key = |(number, line): (usize, &str)| {
            let key = match line.starts_with(PRIVATE_PREFIX) {
                true => Err("it is a private key, and only public ones belong here"),
                false => Vkey::parse(line),
            };
            key.map_err(|problem| LogError::TrustLine { line: number, problem })
        };
        let keys: Vec<_> = syntax::key_lines(file)?.map(key).collect::<Result<_, _>>()?;
        if !keys.iter().any(|key| key.kind == SignatureType::Plain) {
            return Err(LogError::Malformed("it has no vkey of a log"));
        }
        Ok(Self::new(keys, 0))
    }

    fn new(keys: Vec<Vkey>, quorum: usize) -> Self {
        Self { keys, quorum, remembered: Arc::new(SpinMutex::new(vec![None; REMEMBERED])) }
    }

    /// Demands that this many distinct witnesses co-signed, and takes the time of record from them.
    /// A verifier that demands any also demands a proof of every receipt.
    #[must_use]
    pub fn witnesses(self, quorum: usize) -> Self {
        Self::new(self.keys, quorum)
    }

    /// How many witnesses it demands.
    pub fn quorum(&self) -> usize {
        self.quorum
    }

    /// Checks a checkpoint's signatures. Lines of unknown keys are ignored.
    ///
    /// # Errors
    ///
    /// If no trusted log signed it, a trusted key's line is bad, or too few witnesses signed.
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

    fn attested(&self, checkpoint: &Checkpoint) -> Result<Attested, LogError> {
        let signers = self.signers(checkpoint)?;
        let mut own = signers.iter().filter(|(key, _)| key.name == checkpoint.origin());
        if !own.clone().any(|(key, _)| key.kind == SignatureType::Plain) {
            return Err(LogError::Untrusted { origin: checkpoint.origin().into() });
        }
        let witnessed = self.witness_times(&signers);
        if witnessed.len() < self.quorum {
            return Err(LogError::TooFewWitnesses {
                found: witnessed.len(),
                demanded: self.quorum,
            });
        }
        let time = match self.quorum {
            0 => own.find_map(|(_, time)| *time),
            quorum => Some(witnessed[quorum - 1]),
        };
        Ok(Attested { time, is_witnessed: self.quorum > 0, witnesses: witnessed.len() })
    }

    /// The trusted keys that signed, with their times, the earliest first.
    fn signers(
        &self,
        checkpoint: &Checkpoint,
    ) -> Result<Vec<(&Vkey, Option<Timestamp>)>, LogError> {
        let mut signers = Vec::new();
        for line in checkpoint.lines() {
            let Some(key) = self.keys.iter().find(|key| key.is_named_by(&line)) else { continue };
            let time = key
                .verify(&line, checkpoint)
                .ok_or_else(|| LogError::BadSignature { name: key.name.clone() })?;
            signers.insert(signers.partition_point(|(_, other)| *other <= time), (key, time));
        }
        Ok(signers)
    }

    /// When each distinct witness signed. A co-signature does not cover its signer's name, so two
    /// that share either a name or a key count as one, and so do a witness and a log.
    fn witness_times(&self, signers: &[(&Vkey, Option<Timestamp>)]) -> Vec<Timestamp> {
        let is_of_log = |key: &&Vkey| {
            self.keys.iter().any(|log| log.kind == SignatureType::Plain && log.name == key.name)
        };
        let mut counted: Vec<_> = self.keys.iter().filter(is_of_log).collect();
        let mut times = Vec::new();
        for &(key, time) in signers {
            if !counted.iter().any(|other| other.name == key.name || other.key == key.key) {
                counted.push(key);
                times.extend(time);
            }
        }
        times
    }
}
