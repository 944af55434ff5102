//! Noticing a new key before a result is judged, so that a checker can fetch it first.

use alloc::string::String;

use super::{Relay, relay::Role};
use crate::{
    encoding::{base64, json::Document},
    verify::unverified::Decoded,
};

/// How the name of a receipt's member ends, whether or not its slash is escaped.
const MEMBER_END: &[u8] = br#"/receipt""#;

impl Relay {
    /// The key id that a receipt in this message names, if a checker's performer has no such key.
    ///
    /// This only scans the text, which saves parsing every message twice. It decides no verdict.
    #[doc(hidden)]
    pub fn unknown_kid(&self, message: &[u8]) -> Option<String> {
        let Role::Check(checking) = &self.role else { return None };
        let performer_id = checking.performer_id.as_str();
        memchr::memmem::find_iter(message, MEMBER_END).find_map(|at| {
            let value = message[at + MEMBER_END.len()..].trim_ascii_start().strip_prefix(b":")?;
            let value = value.trim_ascii_start().strip_prefix(b"\"")?;
            let signed = str::from_utf8(&value[..memchr::memchr(b'"', value)?]).ok()?;
            let header = base64::decode_url(signed.split_once('.')?.0)?;
            let kid = String::from(Document::parse(&header).ok()?.root().get_str("kid")?);
            let is_unknown = checking.verifier.keyring().get(performer_id, &kid).is_none()
                && Decoded::new(signed).ok()?.payload().get_str("performer_id")? == performer_id;
            is_unknown.then_some(kid)
        })
    }
}
