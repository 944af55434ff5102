use alloc::{string::String, vec::Vec};
use core::fmt;

use zeroize::Zeroizing;

use crate::encoding::json;

/// Texts that must not be passed on, nor shown by `Debug`.
#[derive(Default)]
pub(super) struct Secrets(Vec<Zeroizing<String>>);

impl Secrets {
    pub(super) fn add(&mut self, secret: &str) {
        // In a message it is part of a JSON string, where a line's end or a quote is escaped.
        let quoted = Zeroizing::new(json::quote(secret.trim()));
        for form in [secret.trim(), &quoted[1..quoted.len() - 1]] {
            let is_new = !form.is_empty() && !self.any_in(form.as_bytes());
            self.0.extend(is_new.then(|| Zeroizing::new(form.into())));
        }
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
