//! The private keys of logs and witnesses. Their files have a key on each line, in the form that
//! Go's `sumdb/note` uses: `PRIVATE+KEY+name+id+base64`.

use base64ct::{Base64, Encoding};
use ed25519_dalek::{Signer as _, SigningKey};
use vitni::{
    Hash, Timestamp,
    log::{
        Checkpoint,
        syntax::{self, MAX_SIGNATURES, PRIVATE_PREFIX, SignatureLine},
        vkey::{self, SignatureType, Vkey},
    },
};
use zeroize::Zeroizing;

/// The longest name that a new key may have.
const MAX_NAME_BYTES: usize = 255;

/// Why the key of a log or witness could not be made, read or used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LogKeyError {
    /// A key cannot have this name.
    #[error("a name has 1 to {MAX_NAME_BYTES} bytes, with no space, no + and no # at its start")]
    BadName,
    /// The file is not a log's key file.
    #[error("a log's key file has two lines that begin PRIVATE+KEY")]
    NotALogKey,
    /// The file is not a witness's key file.
    #[error("a witness's key file has one line that begins PRIVATE+KEY")]
    NotAWitnessKey,
    /// A witness was asked to co-sign a log of its own name.
    #[error("the witness has the log's name, and a log is not its own witness")]
    OwnLog,
    /// The checkpoint has a line in this witness's name that does not verify.
    #[error("the checkpoint has a forged line of this witness")]
    ForgedLine,
    /// The checkpoint has as many signature lines as a verifier reads.
    #[error("the checkpoint has no room for another signature")]
    NoRoom,
}

/// The `Debug` of a `SigningKey` leaves out the secret.
#[derive(Clone, Debug)]
struct NoteKey {
    vkey: Vkey,
    secret: SigningKey,
}

impl NoteKey {
    fn generate(name: &str, kind: SignatureType) -> Result<Self, LogKeyError> {
        let mut seed = Zeroizing::new([0; 32]);
        getrandom::fill(&mut *seed).expect("the system has a source of randomness");
        Self::new(name, kind, &seed)
    }

    fn new(name: &str, kind: SignatureType, seed: &[u8; 32]) -> Result<Self, LogKeyError> {
        // A trust file would take a name that begins with # for a comment.
        if !syntax::is_name(name) || name.starts_with('#') || name.len() > MAX_NAME_BYTES {
            return Err(LogKeyError::BadName);
        }
        let secret = SigningKey::from_bytes(seed);
        Ok(Self { vkey: Vkey::new(name, kind, secret.verifying_key().to_bytes()), secret })
    }

    fn parse(line: &str) -> Option<Self> {
        let (name, id, encoded) = vkey::parts(line.strip_prefix(PRIVATE_PREFIX)?)?;
        let mut bytes = Zeroizing::new([0; 33]);
        let (kind, seed) = Base64::decode(encoded, &mut *bytes).ok()?.split_first()?;
        let (kind, seed) = (SignatureType::of(*kind)?, seed.try_into().ok()?);
        Self::new(name, kind, seed).ok().filter(|key| key.vkey.id == id)
    }

    /// The keys in a file, if it has exactly these kinds, under one name.
    fn read<const N: usize>(file: &[u8], kinds: [SignatureType; N]) -> Option<[Self; N]> {
        let keys = syntax::key_lines(file).ok()?.map(|(_, line)| Self::parse(line));
        let keys: [Self; N] = keys.collect::<Option<Vec<_>>>()?.try_into().ok()?;
        let fits =
            |(key, kind): (&Self, _)| key.vkey.kind == kind && key.vkey.name == keys[0].vkey.name;
        keys.iter().zip(kinds).all(fits).then_some(keys)
    }

    /// The key's line in its file, without the line feed.
    fn secret_line(&self) -> Zeroizing<String> {
        let bytes = Zeroizing::new([&[self.vkey.kind as u8], &self.secret.as_bytes()[..]].concat());
        let encoded = Zeroizing::new(Base64::encode_string(&bytes));
        Zeroizing::new([PRIVATE_PREFIX, &self.vkey.name_and_id(), "+", &encoded].concat())
    }

    fn file(keys: &[Self]) -> Zeroizing<String> {
        // The string never has to grow, which would leave a copy of a secret behind.
        let mut file =
            Zeroizing::new(String::with_capacity(2 * keys.len() * (MAX_NAME_BYTES + 70)));
        keys.iter().for_each(|key| file.extend([&*key.secret_line(), "\n"]));
        // Comments repeat the vkeys, in case the key's owner mislays them.
        file.extend(keys.iter().map(|key| format!("# {}\n", key.vkey)));
        file
    }

    fn sign(&self, checkpoint: &mut Checkpoint, now: Timestamp) {
        let time = (self.vkey.kind == SignatureType::Timestamped).then_some(now);
        let mut signature: Vec<_> =
            time.into_iter().flat_map(|time| vkey::seconds(time).to_be_bytes()).collect();
        signature.extend(self.secret.sign(&vkey::message(checkpoint, time)).to_bytes());
        checkpoint.add(&SignatureLine { name: &self.vkey.name, key_id: self.vkey.id, signature });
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
    pub fn generate(origin: &str) -> Result<Self, LogKeyError> {
        let key = |kind| NoteKey::generate(origin, kind);
        Ok(Self([key(SignatureType::Plain)?, key(SignatureType::Timestamped)?]))
    }

    /// Reads what [`to_file`](Self::to_file) wrote.
    ///
    /// # Errors
    ///
    /// If the file is anything else.
    pub fn parse(file: &[u8]) -> Result<Self, LogKeyError> {
        (NoteKey::read(file, [SignatureType::Plain, SignatureType::Timestamped]).map(Self))
            .ok_or(LogKeyError::NotALogKey)
    }

    /// The private key file.
    pub fn to_file(&self) -> Zeroizing<String> {
        NoteKey::file(&self.0)
    }

    /// The secret lines of the key file, for a proxy that keeps them out of its messages.
    #[doc(hidden)]
    pub fn secrets(&self) -> impl Iterator<Item = Zeroizing<String>> {
        self.0.iter().map(NoteKey::secret_line)
    }

    /// The log's name.
    pub fn origin(&self) -> &str {
        &self.0[0].vkey.name
    }

    /// The public halves, as two lines of a [trust](vitni::log::Trust) file.
    pub fn vkeys(&self) -> String {
        format!("{}\n{}\n", self.0[0].vkey, self.0[1].vkey)
    }

    /// Signs a state of the tree. The caller must never sign two states unless one extends the other.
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
    pub fn generate(name: &str) -> Result<Self, LogKeyError> {
        NoteKey::generate(name, SignatureType::Timestamped).map(Self)
    }

    /// Reads what [`to_file`](Self::to_file) wrote.
    ///
    /// # Errors
    ///
    /// If the file is anything else.
    pub fn parse(file: &[u8]) -> Result<Self, LogKeyError> {
        (NoteKey::read(file, [SignatureType::Timestamped]).map(|[key]| Self(key)))
            .ok_or(LogKeyError::NotAWitnessKey)
    }

    /// The private key file.
    pub fn to_file(&self) -> Zeroizing<String> {
        NoteKey::file(std::slice::from_ref(&self.0))
    }

    /// The witness's name.
    pub fn name(&self) -> &str {
        &self.0.vkey.name
    }

    /// The public half, as a line of a [trust](vitni::log::Trust) file.
    pub fn vkey(&self) -> String {
        format!("{}\n", self.0.vkey)
    }

    /// Adds this witness's signature line. A line that the witness made earlier stays instead, since
    /// an earlier time proves more. The caller must have verified that the checkpoint extends the
    /// last checkpoint that this witness co-signed.
    ///
    /// # Errors
    ///
    /// If the witness has the log's own name, the checkpoint has a forged line of this witness, or
    /// it has no room for another.
    pub fn cosign(
        &self,
        checkpoint: &Checkpoint,
        now: Timestamp,
    ) -> Result<Checkpoint, LogKeyError> {
        let (vkey, mut cosigned) = (&self.0.vkey, checkpoint.clone());
        if vkey.name == checkpoint.origin() {
            return Err(LogKeyError::OwnLog);
        }
        match checkpoint.lines().find(|line| vkey.is_named_by(line)) {
            Some(line) if vkey.verify(&line, checkpoint).is_some() => {}
            Some(_) => return Err(LogKeyError::ForgedLine),
            None if checkpoint.lines().count() == MAX_SIGNATURES => {
                return Err(LogKeyError::NoRoom);
            }
            None => self.0.sign(&mut cosigned, now),
        }
        Ok(cosigned)
    }
}
