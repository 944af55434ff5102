//! The protocol's two forms of base64.

use alloc::{string::String, vec::Vec};
use base64::{Engine, engine::general_purpose as engines};
use base64ct::Encoding;
use zeroize::Zeroizing;

#[cfg(all(feature = "std", any(target_arch = "x86_64", target_arch = "aarch64")))]
static URL: std::sync::LazyLock<base64::engine::Simd> =
    std::sync::LazyLock::new(|| base64::engine::Simd::url_safe(engines::NO_PAD));
#[cfg(not(all(feature = "std", any(target_arch = "x86_64", target_arch = "aarch64"))))]
static URL: engines::GeneralPurpose = engines::URL_SAFE_NO_PAD;

pub(crate) fn encode_url(bytes: &[u8]) -> String {
    URL.encode(bytes)
}

/// Encodes `bytes` into `text`, which must have exactly the encoded length.
pub(crate) fn encode_url_into(bytes: &[u8], text: &mut [u8]) {
    URL.encode_slice(bytes, text).expect("the caller made room");
}

/// Strict base64url: no padding, no white space, unused bits zero.
pub(crate) fn decode_url(text: &str) -> Option<Vec<u8>> {
    URL.decode(text).ok()
}

/// Strict base64url of exactly `N` bytes.
pub(crate) fn decode_url_array<const N: usize>(text: &str) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    (URL.decode_slice(text, &mut bytes).ok()? == N).then_some(bytes)
}

/// Decodes the standard alphabet. The text is either fully padded or not padded at all.
pub(crate) fn decode_standard(text: &str) -> Option<Vec<u8>> {
    let engine = if text.ends_with('=') { &engines::STANDARD } else { &engines::STANDARD_NO_PAD };
    engine.decode(text).ok()
}

/// The standard alphabet with padding, which the log's formats use.
pub(crate) fn encode_padded(bytes: &[u8]) -> String {
    engines::STANDARD.encode(bytes)
}

pub(crate) fn decode_padded(text: &str) -> Option<Vec<u8>> {
    engines::STANDARD.decode(text).ok()
}

/// [`decode_url_array`] for a 32-byte secret, in constant time.
pub(crate) fn decode_url_secret(text: &str) -> Option<Zeroizing<[u8; 32]>> {
    decode_32::<base64ct::Base64UrlUnpadded>(text)
}

/// [`decode_standard`] for a 32-byte secret, in constant time.
pub(crate) fn decode_secret(text: &str) -> Option<Zeroizing<[u8; 32]>> {
    decode_32::<base64ct::Base64Unpadded>(text.strip_suffix('=').unwrap_or(text))
}

fn decode_32<E: Encoding>(text: &str) -> Option<Zeroizing<[u8; 32]>> {
    let mut secret = Zeroizing::new([0; 32]);
    let length = E::decode(text, &mut *secret).ok()?.len();
    (length == 32).then_some(secret)
}
