use alloc::{string::String, vec::Vec};
use core::fmt;

use zeroize::Zeroizing;

/// Texts that must not be passed on, nor shown by `Debug`.
#[derive(Default)]
pub(super) struct Secrets(Vec<Zeroizing<String>>);

impl Secrets {
    pub(super) fn add(&mut self, secret: &str) {
        let is_new = !secret.is_empty() && !self.any_in(secret.as_bytes());
        self.0.extend(is_new.then(|| Zeroizing::new(secret.into())));
    }

    pub(super) fn any_in(&self, bytes: &[u8]) -> bool {
        self.0.iter().any(|secret| memchr::memmem::find(bytes, secret.as_bytes()).is_some())
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}
