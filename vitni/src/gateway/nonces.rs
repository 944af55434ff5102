use core::fmt;

use crate::encoding::Hash;

/// Unpredictable bytes from one random seed, so that the core needs no source of randomness.
pub(crate) struct Nonces {
    seed: [u8; 32],
    count: u64,
}

impl Nonces {
    pub(crate) fn new(seed: [u8; 32]) -> Self {
        Self { seed, count: 0 }
    }

    pub(crate) fn next(&mut self) -> [u8; 32] {
        self.count += 1;
        *Hash::of([&self.seed[..], &self.count.to_be_bytes()].concat()).digest()
    }
}

/// The seed is left out, since it predicts every nonce.
impl fmt::Debug for Nonces {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nonces").finish_non_exhaustive()
    }
}
