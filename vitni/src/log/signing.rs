//! The private keys of logs and witnesses. Their files have a key on each line, in the form that
//! Go's `sumdb/note` uses: `PRIVATE+KEY+name+id+base64`.

use alloc::{format, string::String, vec::Vec};
use base64ct::{Base64, Encoding};
use ed25519_dalek::{Signer as _, SigningKey};
use zeroize::Zeroizing;

use super::{
    Checkpoint, Error, MAX_SIGNATURES,
    checkpoint::Line,
    syntax,
    vkey::{self, Kind, Vkey},
};
use crate::encoding::{Hash, Timestamp};

pub(super) const PRIVATE_PREFIX: &str = "PRIVATE+KEY+";

/// The longest name that a new key may have.
const MAX_NAME_BYTES: usize = 255;

/// The `Debug` of a `SigningKey` leaves out the secret.
#[derive(Clone, Debug)]
struct NoteKey {
    vkey: Vkey,
    secret: SigningKey,
}

impl NoteKey {
    fn new(name: &str, kind: Kind, seed: &[u8; 32]) -> Result<Self, Error> {
        // A trust file would take a name that begins with # for a comment.
        if !syntax::is_name(name) || name.starts_with('#') || name.len() > MAX_NAME_BYTES {
            return Err(Error::new(format_args!(
                "a name has 1 to {MAX_NAME_BYTES} bytes, with no space, no + and no # at its start"
            )));
        }
        let secret = SigningKey::from_bytes(seed);
        Ok(Self { vkey: Vkey::new(name, kind, secret.verifying_key().to_bytes()), secret })
    }

    fn parse(line: &str) -> Option<Self> {
        let (name, id, encoded) = vkey::parts(line.strip_prefix(PRIVATE_PREFIX)?)?;
        let mut bytes = Zeroizing::new([0; 33]);
        let (kind, seed) = vkey::typed_key(Base64::decode(encoded, &mut *bytes).ok()?)?;
        Self::new(name, kind, seed).ok().filter(|key| key.vkey.id == id)
    }

    /// The keys in a file, if it has exactly these kinds, under one name.
    fn read<const N: usize>(file: &[u8], kinds: [Kind; N]) -> Option<[Self; N]> {
        let keys = syntax::key_lines(file).ok()?.map(|(_, line)| Self::parse(line));
        let keys: [Self; N] = keys.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let fits =
            |(key, kind): (&Self, _)| key.vkey.kind == kind && key.vkey.name == keys[0].vkey.name;
        keys.iter().zip(kinds).all(fits).then_some(keys)
    }

    fn file(keys: &[Self]) -> Zeroizing<String> {
        // Room for all of it, so that growing leaves no copy of a secret behind.
        let mut file =
            Zeroizing::new(String::with_capacity(2 * keys.len() * (MAX_NAME_BYTES + 70)));
        for Self { vkey, secret } in keys {
            let bytes = Zeroizing::new([&[vkey.kind as u8], &secret.as_bytes()[..]].concat());
            let encoded = Zeroizing::new(Base64::encode_string(&bytes));
            file.extend([PRIVATE_PREFIX, &vkey.name_and_id(), "+", &encoded, "\n"]);
        }
        // For whoever has mislaid the public halves.
        file.extend(keys.iter().map(|key| format!("# {}\n", key.vkey)));
        file
    }

    fn sign(&self, checkpoint: &mut Checkpoint, now: Timestamp) {
        let time = (self.vkey.kind == Kind::Timestamped).then_some(now);
        let mut signature: Vec<_> =
            time.into_iter().flat_map(|time| vkey::seconds(time).to_be_bytes()).collect();
        signature.extend(self.secret.sign(&vkey::message(checkpoint, time)).to_bytes());
        checkpoint.add(Line { name: &self.vkey.name, key_id: self.vkey.id, signature });
    }
}

/// A log's two private keys: one signs the checkpoint, and the other adds the time.
#[derive(Clone, Debug)]
pub struct LogKey([NoteKey; 2]);

impl LogKey {
    /// New keys for the log with this name, which is usually its URL without the scheme.
    ///
    /// # Errors
    ///
    /// If the name is empty or long, or has a space or a `+`.
    #[cfg(feature = "std")]
    pub fn generate(origin: &str) -> Result<Self, Error> {
        let key = |kind| NoteKey::new(origin, kind, &Zeroizing::new(crate::crypto::random_bytes()));
        Ok(Self([key(Kind::Plain)?, key(Kind::Timestamped)?]))
    }

    /// Reads what [`to_file`](Self::to_file) wrote.
    ///
    /// # Errors
    ///
    /// If it is anything else.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        (NoteKey::read(file, [Kind::Plain, Kind::Timestamped]).map(Self))
            .ok_or_else(|| Error::new("a log's key file has two lines that begin PRIVATE+KEY"))
    }

    /// The private key file.
    pub fn to_file(&self) -> Zeroizing<String> {
        NoteKey::file(&self.0)
    }

    /// The log's name.
    pub fn origin(&self) -> &str {
        &self.0[0].vkey.name
    }

    /// The public halves, as two lines of a [trust](super::Trust) file.
    pub fn vkeys(&self) -> String {
        format!("{}\n{}\n", self.0[0].vkey, self.0[1].vkey)
    }

    /// Signs a state of the tree. The caller must never sign two that disagree.
    pub fn sign(&self, size: u64, root: Hash, now: Timestamp) -> Checkpoint {
        let mut checkpoint = Checkpoint::unsigned(self.origin(), size, root);
        self.0.iter().for_each(|key| key.sign(&mut checkpoint, now));
        checkpoint
    }
}

/// A witness's private key.
#[derive(Clone, Debug)]
pub struct WitnessKey(NoteKey);

impl WitnessKey {
    /// A new key for the witness with this name.
    ///
    /// # Errors
    ///
    /// If the name is empty or long, or has a space or a `+`.
    #[cfg(feature = "std")]
    pub fn generate(name: &str) -> Result<Self, Error> {
        NoteKey::new(name, Kind::Timestamped, &Zeroizing::new(crate::crypto::random_bytes()))
            .map(Self)
    }

    /// Reads what [`to_file`](Self::to_file) wrote.
    ///
    /// # Errors
    ///
    /// If it is anything else.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        (NoteKey::read(file, [Kind::Timestamped]).map(|[key]| Self(key)))
            .ok_or_else(|| Error::new("a witness's key file has one line that begins PRIVATE+KEY"))
    }

    /// The private key file.
    pub fn to_file(&self) -> Zeroizing<String> {
        NoteKey::file(core::slice::from_ref(&self.0))
    }

    /// The public half, as a line of a [trust](super::Trust) file.
    pub fn vkey(&self) -> String {
        format!("{}\n", self.0.vkey)
    }

    /// Adds this witness's line, unless it is there: the earlier time is worth more. The caller
    /// must have seen that the checkpoint extends the last one that it co-signed.
    ///
    /// # Errors
    ///
    /// If the witness has the log's own name, the checkpoint has a forged line of this witness, or
    /// it has no room for another.
    pub fn cosign(&self, checkpoint: &Checkpoint, now: Timestamp) -> Result<Checkpoint, Error> {
        let (vkey, mut cosigned) = (&self.0.vkey, checkpoint.clone());
        if vkey.name == checkpoint.origin() {
            return Err(Error::new(
                "the witness has the log's name, and a log is not its own witness",
            ));
        }
        match checkpoint.lines().find(|line| vkey.is_named_by(line)) {
            Some(line) if vkey.verify(&line, checkpoint).is_some() => {}
            Some(_) => return Err(Error::new("the checkpoint has a forged line of this witness")),
            None if checkpoint.lines().count() == MAX_SIGNATURES => {
                return Err(Error::new("the checkpoint has no room for another signature"));
            }
            None => self.0.sign(&mut cosigned, now),
        }
        Ok(cosigned)
    }
}
