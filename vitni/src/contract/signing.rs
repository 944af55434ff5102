//! The commands that handle a private key.

use base64ct::Encoding;
use zeroize::Zeroizing;

use super::{
    Answer, ErrorCode, Input, Reply, canonical,
    hashing::{refuse_receipt_id, require_string_magnitudes},
    invalid, print_object,
};
use crate::{
    crypto::{Algorithm, SigningKey, jws},
    encoding::{
        base64,
        json::{Members, Raw},
        text::Quoted,
    },
    receipt::{MEMBERS, VERSION},
};

pub(super) fn sign(input: Input) -> Reply {
    let receipt = input.object("receipt")?;
    let kid = input.optional_string("kid")?;
    let seed = input.optional_string("private_key_b64")?;

    refuse_receipt_id(receipt)?;
    if let Some((name, _)) = receipt.members().find(|(name, _)| !MEMBERS.contains(&&**name)) {
        return Err(invalid(format_args!("{} is not a member of a receipt", Quoted(&name))));
    }
    if let Some(cost) = receipt.get("cost") {
        require_string_magnitudes(cost, ErrorCode::InvalidInput)?;
    }
    let kid = kid.filter(|kid| !kid.is_empty());
    let kid =
        kid.ok_or_else(|| Answer::error(ErrorCode::KidRequired, "kid is missing or empty"))?;
    let key =
        seed.and_then(|seed| base64::decode_secret(&seed)).map(|seed| SigningKey::ed25519(&seed));
    let key = key.ok_or_else(|| {
        Answer::error(ErrorCode::InvalidPrivateKey, "private_key_b64 is not base64 of 32 bytes")
    })?;

    let (members, _) = receipt.sorted_members();
    let mut payload = Members::of(&members);
    payload.0.retain(|(name, _)| *name != "v");
    payload.0.push(("v", &VERSION));
    let signing_input =
        jws::signing_input(&jws::encode_header(Algorithm::EdDsa, &kid), &canonical(&payload)?);
    let signature = key.signature(signing_input.as_bytes());
    print_object(&[("signed_receipt", &jws::append_signature(signing_input, &signature))])
}

pub(super) fn keygen(input: Input, random: impl FnOnce() -> Option<[u8; 32]>) -> Reply {
    if input.0.members().any(|(name, _)| name != "seed_b64") {
        return Err(invalid("keygen takes no member but seed_b64"));
    }
    let seed = match input.0.get("seed_b64") {
        Some(seed) => {
            (seed.as_str().and_then(|seed| base64::decode_secret(&seed))).ok_or_else(|| {
                Answer::error(ErrorCode::InvalidSeed, "seed_b64 is not base64 of 32 bytes")
            })?
        }
        None => (random().map(Zeroizing::new)).ok_or_else(|| {
            Answer::error(ErrorCode::RandomnessUnavailable, "the system gave no random bytes")
        })?,
    };
    let jwk = SigningKey::ed25519(&seed).public_key().to_jwk_text();
    let private_key = Zeroizing::new(base64ct::Base64::encode_string(&*seed));
    print_object(&[("jwk", &Raw(&jwk)), ("private_key_b64", &*private_key)])
}
