//! The JSON that key services answer with when asked for a public key.
//!
//! Each form is known by a string in a place where a keyring can only have an object. So a keyring
//! is never taken for one of these, which would give one performer's key to another.

use alloc::{vec, vec::Vec};

use super::{ImportedKey, KeyOrLeftOut, from_jwk, from_text, named, unnamed};
use crate::{
    crypto::KeyError,
    encoding::json::Node,
    verify::keyring::{
        Validity,
        file::{read_time, unreadable},
    },
};

/// What AWS, Google Cloud, Vault, Oracle Cloud and their like call the member that holds the key.
const KEY_MEMBERS: [&str; 6] =
    ["PublicKey", "publicKey", "public_key", "public-key", "public_key_pem", "pem"];

/// The keys in a reply, unless it is not from a key service.
pub(super) fn from_reply(reply: Node) -> Option<Vec<KeyOrLeftOut>> {
    if let Some(jwk) = reply.get("key").filter(|jwk| jwk.get_str("kty").is_some()) {
        return Some(vec![with_attributes(from_jwk(jwk), reply.get("attributes"))]);
    }
    let data = reply.get("data").unwrap_or(reply);
    match data.get("keys").filter(|_| data.get_str("type").is_some()) {
        Some(versions) => Some(from_versions(data, versions)),
        None => from_member(data),
    }
}

fn from_member(reply: Node) -> Option<Vec<KeyOrLeftOut>> {
    let text = KEY_MEMBERS.iter().find_map(|name| reply.get_str(name))?;
    let usage = ["KeyUsage", "key_usage"].iter().find_map(|name| reply.get_str(name));
    Some(match usage.is_none_or(|usage| usage.contains("SIGN")) {
        true => from_text(text.trim(), true),
        false => vec![unnamed(Err(KeyError::NotForSigning("its KeyUsage is not SIGN_VERIFY")))],
    })
}

/// Vault's transit engine lists each version of a key, whose number becomes the key id.
fn from_versions(key: Node, versions: Node) -> Vec<KeyOrLeftOut> {
    if key.get("supports_signing").is_some_and(|supports| !supports.is_true()) {
        return vec![unnamed(Err(KeyError::NotForSigning("its supports_signing is false")))];
    }
    let no_key = KeyError::Unreadable("it has no public_key; give Vault's transit/keys/NAME");
    let entries = versions.members().map(|(number, version)| {
        let key = from_member(version).and_then(|mut keys| keys.pop());
        let key = key.unwrap_or_else(|| unnamed(Err(no_key)));
        named(Some(number.into()), key.map_err(|(_, cause)| cause))
    });
    entries.collect()
}

/// Azure Key Vault has a key's dates beside the JWK. Its command line renames them.
fn with_attributes(entry: KeyOrLeftOut, attributes: Option<Node>) -> KeyOrLeftOut {
    let Some(attributes) = attributes else { return entry };
    let key = entry?;
    let failed = |problem| (key.kid.clone(), unreadable(problem));
    if attributes.present("enabled").is_some_and(|enabled| !enabled.is_true()) {
        return Err(failed("the key is disabled in its vault".into()));
    }
    let time = |name, other| {
        let name = if attributes.present(name).is_some() { name } else { other };
        read_time(attributes, name).map_err(failed)
    };
    let (not_before, not_after) = (time("nbf", "notBefore")?, time("exp", "expires")?);
    let validity = key.validity.and(Validity { not_before, not_after, revocation: None });
    Ok(ImportedKey { validity, ..key })
}
