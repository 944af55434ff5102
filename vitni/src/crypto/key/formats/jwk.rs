//! A JWK (RFC 7517) as libraries write it, which is more loosely than a keyring holds it.

use super::{Algorithm, AnyKey, KeyError, PublicKey, Unreadable, decode_base64, number, point};
use crate::encoding::json::Node;

impl AnyKey {
    pub(crate) fn from_jwk(jwk: Node) -> Result<Self, KeyError> {
        let algorithm = algorithm(jwk)?;
        let decode = |name, problem| {
            jwk.get_str(name).and_then(|text| decode_base64(&text)).ok_or(Unreadable(problem))
        };
        let x = decode("x", "the JWK's x is missing, or is not a string of base64")?;
        let public = match (algorithm, &x[..]) {
            // A byte that is short cannot be put back here, since half of all strings are points.
            (Algorithm::EdDsa, [0, x @ ..]) if x.len() == 32 => point(algorithm, x)?,
            (Algorithm::EdDsa, x) => point(algorithm, x)?,
            (Algorithm::Es256, x) => {
                let y = decode("y", "the JWK's y is missing, or is not a string of base64")?;
                let too_long = Unreadable("the JWK's x or y is too long for P-256");
                PublicKey::p256(*number(x).ok_or(too_long)?, *number(&y).ok_or(too_long)?)?
            }
        };
        if jwk.present("d").is_none() {
            return Ok(public.into());
        }
        let secret = decode("d", "the JWK's d is not a string of base64")?;
        Self::from_secret(algorithm, &secret)?.matching(public)
    }
}

impl PublicKey {
    /// The public half of a JWK.
    ///
    /// # Errors
    ///
    /// If it is neither Ed25519 nor P-256, is not on its curve, or is of small order.
    pub fn from_jwk(jwk: Node) -> Result<Self, KeyError> {
        AnyKey::from_jwk(jwk)?.public.validated()
    }
}

/// The curve alone decides, since key services have their own words for `kty`, such as `EC-HSM`.
fn algorithm(jwk: Node) -> Result<Algorithm, KeyError> {
    let kty = jwk.get_str("kty").ok_or(Unreadable("the JWK has no kty"))?;
    let Some(curve) = jwk.get_str("crv") else {
        return Err(match kty.trim_end_matches("-HSM") {
            "EC" | "OKP" => Unreadable("the JWK has no crv"),
            "RSA" => KeyError::OtherKind("RSA"),
            "oct" => KeyError::OtherKind("a shared secret"),
            _ => KeyError::OtherKind("of another kind"),
        });
    };
    let is_any = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(&curve));
    if is_any(&["Ed25519"]) {
        Ok(Algorithm::EdDsa)
    } else if is_any(&["P-256", "P256", "prime256v1", "secp256r1", "nistp256"]) {
        Ok(Algorithm::Es256)
    } else {
        let others = ["P-384", "P-521", "P-256K", "secp256k1", "X25519", "X448", "Ed448"];
        let other = others.into_iter().find(|other| is_any(&[other]));
        Err(KeyError::OtherKind(other.unwrap_or("on another curve")))
    }
}

/// Fails unless all that a JWK says of its purpose allows signatures with `algorithm`.
pub(crate) fn refuse_other_purpose(jwk: Node, algorithm: Algorithm) -> Result<(), KeyError> {
    let is_any = |word: Node, words: &[&str]| {
        word.as_str().is_some_and(|word| words.iter().any(|it| it.eq_ignore_ascii_case(&word)))
    };
    // The second of each is the fully specified name, from RFC 9864.
    let names = match algorithm {
        Algorithm::EdDsa => ["EdDSA", "Ed25519"],
        Algorithm::Es256 => ["ES256", "ESP256"],
    };
    // WebCrypto gives a public key no operations if it is for ECDH, which Ed25519 cannot be.
    let can_sign = |operations: Node| {
        operations.items().any(|operation| is_any(operation, &["sign", "verify"]))
            || (algorithm == Algorithm::EdDsa && operations.items().next().is_none())
    };
    let operations = jwk.present("key_ops").or_else(|| jwk.present("keyOps"));
    let cause = if jwk.present("use").is_some_and(|purpose| !is_any(purpose, &["sig"])) {
        "its use is not sig, as with an encryption key"
    } else if operations.is_some_and(|operations| !can_sign(operations)) {
        "its key_ops has neither sign nor verify, as with an encryption key"
    } else if jwk.present("alg").is_some_and(|alg| !is_any(alg, &names)) {
        "its alg is not its curve's signature algorithm, as with an encryption key"
    } else {
        return Ok(());
    };
    Err(KeyError::NotForSigning(cause))
}
