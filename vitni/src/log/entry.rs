use super::merkle;
use crate::{
    crypto::jws::Jws,
    encoding::Hash,
    receipt::{MAX_RECEIPT_BYTES, Rejection},
};

/// What a log holds of a receipt: two hashes, which reveal nothing about the receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The receipt's id.
    pub receipt_id: Hash,
    /// The hash of the signed receipt. An id does not cover the signature, so with ids alone
    /// someone could log a payload today and sign it with a key stolen next year.
    pub signed_hash: Hash,
}

impl Entry {
    /// The length of every entry.
    pub const BYTES: usize = 96;

    /// The entry for a signed receipt, which is not verified.
    ///
    /// # Errors
    ///
    /// If the receipt is too large, or is not a JWS whose header and payload are JSON objects.
    pub fn of(signed: &str) -> Result<Self, Rejection> {
        if signed.len() > MAX_RECEIPT_BYTES {
            return Err(Rejection::too_large());
        }
        let receipt_id = Hash::of(Jws::parse(signed)?.payload.text());
        Ok(Self { receipt_id, signed_hash: Hash::of(signed) })
    }

    /// Reads an entry. A log that is shared with other applications also holds other bytes, for
    /// which this gives `None`.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (id, hash) = str::from_utf8(bytes).ok()?.strip_suffix('\n')?.split_once(' ')?;
        Some(Self { receipt_id: id.parse().ok()?, signed_hash: hash.parse().ok()? })
    }

    /// The two hash strings, with a space between them and a line feed after.
    pub fn to_bytes(&self) -> [u8; Self::BYTES] {
        let mut bytes = [b' '; Self::BYTES];
        self.receipt_id.with_text(|text| bytes[..47].copy_from_slice(text.as_bytes()));
        self.signed_hash.with_text(|text| bytes[48..95].copy_from_slice(text.as_bytes()));
        bytes[95] = b'\n';
        bytes
    }

    /// The entry's hash in the log's Merkle tree.
    pub fn leaf_hash(&self) -> Hash {
        merkle::leaf(&self.to_bytes())
    }
}
