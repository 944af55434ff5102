//! A log and a witness that sign as c2sp.org/signed-note and c2sp.org/tlog-cosignature say.

use base64ct::{Base64, Encoding};
use ed25519_dalek::{Signer, SigningKey};
use vitni::{Hash, Timestamp, log::Checkpoint};

pub(super) struct Key {
    name: String,
    kind: u8,
    secret: SigningKey,
}

impl Key {
    fn new(name: &str, kind: u8) -> Self {
        static MADE: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        let seed = Hash::of(MADE.fetch_add(1, std::sync::atomic::Ordering::Relaxed).to_be_bytes());
        Self { name: name.into(), kind, secret: SigningKey::from_bytes(seed.digest()) }
    }

    pub(super) fn witness(name: &str) -> Self {
        Self::new(name, 4)
    }

    fn vkey_and_id(&self) -> (String, Vec<u8>) {
        vkey(&self.name, &[&[self.kind], &self.secret.verifying_key().to_bytes()[..]].concat())
    }

    pub(super) fn vkey(&self) -> String {
        self.vkey_and_id().0
    }

    fn line(&self, time: &[u8], message: &str) -> String {
        let signature = self.secret.sign(message.as_bytes()).to_bytes();
        let bytes = [&self.vkey_and_id().1, time, &signature].concat();
        format!("\u{2014} {} {}\n", self.name, Base64::encode_string(&bytes))
    }

    pub(super) fn cosign(&self, checkpoint: &Checkpoint, at: Timestamp) -> Checkpoint {
        let (body, _) = checkpoint.as_str().split_once("\n\n").unwrap();
        let time = at.unix_millis() / 1000;
        let line =
            self.line(&time.to_be_bytes(), &format!("cosignature/v1\ntime {time}\n{body}\n"));
        Checkpoint::parse(format!("{checkpoint}{line}").as_bytes()).unwrap()
    }
}

/// The vkey of a signature type followed by a public key, and its key id.
pub(super) fn vkey(name: &str, typed_key: &[u8]) -> (String, Vec<u8>) {
    let id = Hash::of([name.as_bytes(), b"\n", typed_key].concat()).digest()[..4].to_vec();
    let hex: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
    (format!("{name}+{hex}+{}\n", Base64::encode_string(typed_key)), id)
}

/// A log, which signs with one key and states the time with another.
pub(super) struct Log([Key; 2]);

impl Log {
    pub(super) fn new(origin: &str) -> Self {
        Self([Key::new(origin, 1), Key::new(origin, 4)])
    }

    pub(super) fn vkeys(&self) -> String {
        self.0.each_ref().map(Key::vkey).concat()
    }

    pub(super) fn sign(&self, size: u64, root: Hash, at: Timestamp) -> Checkpoint {
        let [key, clock] = &self.0;
        let body = format!("{}\n{size}\n{}\n", key.name, Base64::encode_string(root.digest()));
        let signed = format!("{body}\n{}", key.line(&[], &body));
        clock.cosign(&Checkpoint::parse(signed.as_bytes()).unwrap(), at)
    }
}
