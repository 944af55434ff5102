//! Signing, with a private key in here or in two steps with one outside.

use alloc::string::String;

use vitni::{
    PublicKey, Signature, SigningKey, Stamp, bindings,
    json::{Document, Node},
    keys::Algorithm,
    signing::UnsignedReceipt,
};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{
    fault::{Fault, Result},
    options::{self, Options},
    text::{array, string},
};

/// A new private key, as the text of a key file.
#[wasm_bindgen]
pub fn generate_key(request: &[u8], random: &[u8]) -> Result<String> {
    let request = Document::parse(request)?;
    let (id, kid) = names(request.root())?;
    let options = Options::new(request.root(), &["performer_id", "kid", "alg"])?;
    let algorithm = options.word("alg", Algorithm::from_word)?.unwrap_or(Algorithm::EdDsa);
    let key = SigningKey::from_secret(algorithm, &options::random(random)?)?;
    Ok(vitni::Performer::new(id, kid, key).to_key_file().as_str().into())
}

fn names(jwk: Node) -> Result<(String, String)> {
    match (jwk.get_str("performer_id"), jwk.get_str("kid")) {
        (Some(id), Some(kid)) if !kid.is_empty() => Ok((id.into(), kid.into())),
        _ => Err(Fault::invalid("a signer needs a performerId and a kid, both strings")),
    }
}

#[wasm_bindgen]
pub struct Performer {
    pub(crate) public: vitni::Performer<()>,
    pub(crate) private: Option<vitni::Performer>,
}

#[wasm_bindgen]
impl Performer {
    /// Takes a JWK with `performer_id` and `kid`. Without `d`, it signs in two steps.
    #[wasm_bindgen(constructor)]
    pub fn new(key_file: &[u8]) -> Result<Self> {
        // A parser's own error might quote the key.
        let document = Document::parse_file(key_file)
            .map_err(|_| Fault::new("invalid_key", &"the key is not strict JSON"))?;
        let (jwk, key) = (document.root(), PublicKey::from_jwk(document.root())?);
        let (id, kid) = names(jwk)?;
        let private = jwk.present("d").map(|_| vitni::Performer::from_key_file(key_file));
        Ok(Self { public: vitni::Performer::external(id, kid, key), private: private.transpose()? })
    }

    /// `[performer_id, kid, public JWK]`.
    pub fn identity(&self) -> String {
        let Self { public, .. } = self;
        array([string(&public.id()), string(&public.kid()), public.public_key().to_jwk_text()])
    }

    pub fn prepare(
        &self,
        action: &[u8],
        inputs: &[u8],
        outputs: &[u8],
        now: f64,
        nonce: &[u8],
    ) -> Result<Unsigned> {
        let document = Document::parse(action)?;
        let options = Options::new(document.root(), bindings::ACTION_NAMES)?;
        let ts = options.parsed("ts")?.map_or_else(|| options::timestamp(now), Ok)?;
        let stamp = Stamp { ts, nonce: options::random(nonce)? };
        Ok(Unsigned(self.public.prepare(bindings::action(options, inputs, outputs)?, stamp)?))
    }

    /// Prepares a receipt that the caller put together.
    pub fn prepare_payload(&self, payload: &[u8]) -> Result<Unsigned> {
        let payload = Document::parse(payload)?;
        if !payload.root().is_object() {
            return Err(Fault::invalid("a receipt is an object"));
        }
        Ok(Unsigned(self.public.prepare_unchecked(&payload)?))
    }

    /// Signs with the private key that is in here.
    pub fn complete(&self, unsigned: Unsigned) -> Result<String> {
        let no_key = || Fault::new("invalid_key", &"the JWK has no d, so it is not a private key");
        Ok(self.private.as_ref().ok_or_else(no_key)?.complete(unsigned.0)?.into())
    }
}

/// A receipt that lacks only its signature.
#[wasm_bindgen]
pub struct Unsigned(pub(crate) UnsignedReceipt);

#[wasm_bindgen]
impl Unsigned {
    /// The text to sign.
    pub fn message(&self) -> String {
        str::from_utf8(self.0.message()).unwrap_or_default().into()
    }

    /// Adds a signature from outside, if it verifies.
    pub fn finish(self, signature: &[u8], is_der: bool) -> Result<String> {
        let read = if is_der { Signature::from_der } else { Signature::from_raw };
        let signature = read(signature).map_err(|_| {
            let message = "expected 64 raw bytes from the signer, or DER if signatureFormat is der";
            Fault::new("wrong_signature", &message)
        })?;
        Ok(self.0.finish(signature)?.into())
    }
}
