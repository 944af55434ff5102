//! The protocol's bare verification steps, exactly as every implementation runs them.
//!
//! The steps answer one question: did a key in the registry sign this canonical payload? They
//! accept a signed `{"performer_id":"x"}`, and a key whose status is `"Revoked"`, and they do not
//! compare the receipt with any request or result. A [`Verifier`](crate::Verifier) runs these same
//! steps and then goes on. Use a `Verifier` unless you need the protocol's exact verdict.

pub(crate) mod chain;
pub(crate) mod registry;

use alloc::{borrow::Cow, vec::Vec};

use crate::{
    crypto::{
        PublicKey,
        curve::{self, Claim, SignatureCheck},
        jws::Jws,
    },
    encoding::{
        Hash,
        json::{Document, Node},
        text::Quoted,
    },
    receipt::{Reason, Receipt, Rejection, read::require_canonical},
    verify::bulk,
};
pub use chain::{ChainRejection, verify_chain};
use registry::Keys;
pub use registry::Registry;

/// The binding and method that a receipt must have. The default asks for neither.
#[derive(Clone, Debug, Default)]
pub struct Policy<'a> {
    /// Such as `mcp`.
    pub binding: Option<Cow<'a, str>>,
    /// Such as `mcp:add`.
    pub method: Option<Cow<'a, str>>,
}

/// A payload that passed the bare steps. The payload need not be a well-formed receipt.
#[derive(Debug)]
pub struct SignedPayload {
    pub(crate) header: Document<'static>,
    pub(crate) payload: Document<'static>,
    pub(crate) has_weak_key: bool,
}

impl SignedPayload {
    /// The payload, in canonical form.
    pub fn json(&self) -> Node<'_> {
        self.payload.root()
    }

    /// The receipt id.
    pub fn id(&self) -> Hash {
        Hash::of(self.payload.text())
    }

    /// The payload as a typed receipt.
    ///
    /// # Errors
    ///
    /// With [`Reason::InvalidReceipt`], if the payload is not a well-formed receipt.
    pub fn receipt(&self) -> Result<Receipt, Rejection> {
        crate::receipt::read::receipt(&self.payload)
    }
}

/// Runs the eight steps on one receipt.
///
/// # Errors
///
/// With the first step that fails.
pub fn verify(
    signed: &str,
    registry: &Registry,
    policy: &Policy,
) -> Result<SignedPayload, Rejection> {
    run(&[Question { signed, keys: registry, policy }]).swap_remove(0)
}

/// Runs the eight steps on each receipt. This is faster than one at a time, with the same verdicts.
pub fn verify_all<T: AsRef<str> + Sync>(
    receipts: &[T],
    registry: &Registry,
    policy: &Policy,
) -> Vec<Result<SignedPayload, Rejection>> {
    bulk::in_batches(receipts, |batch| verify_batch(batch, registry, policy))
}

fn verify_batch(
    batch: &[impl AsRef<str>],
    registry: &Registry,
    policy: &Policy,
) -> Vec<Result<SignedPayload, Rejection>> {
    let question = |signed| Question { signed, keys: registry, policy };
    run(&batch.iter().map(|signed| question(signed.as_ref())).collect::<Vec<_>>())
}

/// One receipt, with the keys and the policy by which it is judged.
pub(crate) struct Question<'a> {
    pub(crate) signed: &'a str,
    pub(crate) keys: &'a dyn Keys,
    pub(crate) policy: &'a Policy<'a>,
}

/// A receipt that has passed the steps that come before checking the signature.
struct Opened<'a> {
    jws: Jws<'a>,
    key: PublicKey,
    signature: [u8; 64],
}

/// The eight steps, on a batch. Every verification in this crate goes through here.
pub(crate) fn run(questions: &[Question]) -> Vec<Result<SignedPayload, Rejection>> {
    let opened: Vec<_> = questions.iter().map(open).collect();
    let claims: Vec<_> = (opened.iter().flatten())
        .map(|Opened { jws, key, signature }| Claim {
            key,
            message: jws.signing_input.as_bytes(),
            signature,
        })
        .collect();
    let mut outcomes = curve::check(&claims).into_iter();
    (opened.into_iter().zip(questions))
        .map(|(opened, question)| {
            let Jws { header, payload, .. } = opened?.jws;
            let has_weak_key =
                require_signature(outcomes.next().unwrap_or(SignatureCheck::Invalid))?;
            require_canonical(&payload)?;
            require_context(payload.root(), question.policy)?;
            Ok(SignedPayload { header, payload, has_weak_key })
        })
        .collect()
}

fn open<'a>(question: &Question<'a>) -> Result<Opened<'a>, Rejection> {
    let jws = Jws::parse(question.signed)?;
    let header = jws.header.root();
    refuse_key_material(header)?;
    let entry = find_key(header, jws.payload.root(), question.keys)?;
    require_algorithm(header, entry.algorithm)?;
    let key = entry
        .key
        .ok_or_else(|| bad_signature("the key's coordinates are not 32 bytes of base64url"))?;
    let signature = (jws.signature.as_slice().try_into()).map_err(|_| {
        let length = jws.signature.len();
        bad_signature(format_args!(
            "the signature is damaged or cut short: it has {length} bytes, not 64"
        ))
        .about("signature")
    })?;
    Ok(Opened { jws, key, signature })
}

fn refuse_key_material(header: Node) -> Result<(), Rejection> {
    const FORBIDDEN: [&str; 6] = ["jwk", "jku", "x5u", "x5c", "x5t", "x5t#S256"];
    match header
        .members()
        .find_map(|(name, _)| FORBIDDEN.into_iter().find(|forbidden| *forbidden == name))
    {
        Some(name) => {
            let detail =
                format_args!("the header has {name}, but a key never comes from the receipt");
            Err(Rejection::new(Reason::HeaderKeyMaterial, detail).about(name))
        }
        None => Ok(()),
    }
}

/// Finds the key that the receipt names, and refuses a revoked key. These are steps 3 and 4.
fn find_key(
    header: Node,
    payload: Node,
    keys: &dyn Keys,
) -> Result<registry::RegisteredKey, Rejection> {
    let unnamed = |member| {
        Rejection::new(Reason::UnknownKey, format_args!("the receipt names no {member}"))
            .about(member)
    };
    let performer_id = payload.get_str("performer_id").ok_or_else(|| unnamed("performer_id"))?;
    let kid = header.get_str("kid").ok_or_else(|| unnamed("kid"))?;
    let rejection = |reason, state| {
        let detail = format_args!(
            "the key {} of the performer {} {state}",
            Quoted(&kid),
            Quoted(&performer_id)
        );
        Err(Rejection::new(reason, detail).about("kid"))
    };
    match keys.entry(&performer_id, &kid) {
        None => rejection(Reason::UnknownKey, "is not among the trusted keys"),
        Some(entry) if entry.is_revoked => rejection(Reason::RevokedKey, "is revoked"),
        Some(entry) => Ok(entry),
    }
}

fn require_algorithm(
    header: Node,
    of_key: Option<crate::crypto::Algorithm>,
) -> Result<(), Rejection> {
    let Some(of_key) = of_key else {
        let detail =
            "the key's alg, kty and crv are neither EdDSA, OKP, Ed25519 nor ES256, EC, P-256";
        return Err(Rejection::new(Reason::AlgNotAllowed, detail).about("alg"));
    };
    require_member(header, "alg", of_key.as_str(), Reason::AlgNotAllowed)
}

/// Fails unless the signature is valid. Returns whether the key is weak.
fn require_signature(outcome: SignatureCheck) -> Result<bool, Rejection> {
    match outcome {
        SignatureCheck::Valid => Ok(false),
        SignatureCheck::ValidForWeakKey => Ok(true),
        SignatureCheck::Invalid => {
            Err(bad_signature("the receipt was changed, or another key signed it"))
        }
        SignatureCheck::KeyNotOnCurve => Err(bad_signature("the key is not a point on its curve")),
    }
}

fn bad_signature(detail: impl core::fmt::Display) -> Rejection {
    Rejection::new(Reason::BadSignature, detail)
}

fn require_context(payload: Node, policy: &Policy) -> Result<(), Rejection> {
    for (member, expected) in [("binding", &policy.binding), ("method", &policy.method)] {
        if let Some(expected) = expected {
            require_member(payload, member, expected, Reason::ContextMismatch)?;
        }
    }
    Ok(())
}

fn require_member(
    object: Node,
    member: &'static str,
    expected: &str,
    reason: Reason,
) -> Result<(), Rejection> {
    match object.get_str(member).as_deref() {
        Some(found) if found == expected => Ok(()),
        found => Err(Rejection::mismatch(reason, member, expected, found)),
    }
}
