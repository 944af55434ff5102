//! Finds a performer's keys in a file of any of the forms that keys come in.

use alloc::{string::String, vec, vec::Vec};
use curve25519_dalek::edwards::CompressedEdwardsY;

use super::{
    Keyring, KeyringError, Validity,
    file::{read_validity, unreadable},
};
use crate::{
    crypto::{
        PublicKey, SigningKey,
        key::{AnyKey, Jwk},
    },
    encoding::{
        json::{Document, Json, Node},
        text::Quoted,
    },
};

/// A key found in a file, ready for [`Keyring::add`].
#[derive(Debug)]
#[non_exhaustive]
pub struct ImportedKey {
    /// The key id that came with it.
    pub kid: Option<String>,
    /// The key.
    pub public_key: PublicKey,
    /// Its private half, if the file held that.
    pub signing_key: Option<SigningKey>,
    /// The period of validity and the revocation that came with it.
    pub validity: Validity,
    /// Whether it was read from 32 bare bytes that could as well be a public key. If they are one,
    /// anyone who knows it can sign with this key.
    pub may_be_public: bool,
}

impl ImportedKey {
    /// Reads PEM (PKCS#8, SEC1 or SPKI), a JWK, a JWKS, a base64 Ed25519 seed, `keygen`'s output,
    /// a keyring, or a saved MCP reply or agent card.
    ///
    /// Where the file names performers, only the keys of `performer_id` are taken, so that one
    /// performer cannot slip in keys for another.
    ///
    /// # Errors
    ///
    /// If the file has no key for that performer, or one that is unusable.
    pub fn read_all(file: &[u8], performer_id: &str) -> Result<Vec<Self>, KeyringError> {
        let text = str::from_utf8(file).map_err(|_| {
            unreadable("it is not UTF-8 text; a DER key has to be converted to PEM")
        })?;
        let text = text.trim_start_matches('\u{feff}').trim();
        if text.starts_with('{') {
            let document = Document::parse_file(file)
                .map_err(|error| unreadable(format_args!("it is not JSON: {error}")))?;
            Json::from(&document).refuse_repeats().map_err(unreadable)?;
            from_json(document.root(), performer_id)
        } else if text.contains("-----BEGIN ") {
            Ok(vec![AnyKey::from_pem(text)?.into()])
        } else {
            let key = AnyKey::from_seed(text)
                .ok_or_else(|| unreadable("it is not PEM, JSON or a 32-byte seed in base64"))?;
            let bytes = key.private.as_ref().map(|key| CompressedEdwardsY(*key.expose_secret()));
            let may_be_public = bytes.is_some_and(|bytes| bytes.decompress_nist_full().is_some());
            Ok(vec![Self { may_be_public, ..key.into() }])
        }
    }
}

impl From<AnyKey> for ImportedKey {
    fn from(key: AnyKey) -> Self {
        Self {
            kid: None,
            public_key: key.public,
            signing_key: key.private,
            validity: Validity::default(),
            may_be_public: false,
        }
    }
}

fn from_json(root: Node, performer_id: &str) -> Result<Vec<ImportedKey>, KeyringError> {
    if root.get_str("kty").is_some() {
        if let Some(owner) = root.get_str("performer_id").filter(|owner| owner != performer_id) {
            return Err(unreadable(format_args!(
                "the key belongs to the performer {}",
                Quoted(&owner)
            )));
        }
        return Ok(vec![from_jwk(root)?]);
    }
    if let Some(seed) = root.get_str("private_key_b64") {
        let key = AnyKey::from_seed(&seed)
            .ok_or_else(|| unreadable("private_key_b64 is not a 32-byte seed"))?;
        return Ok(vec![key.into()]);
    }
    if let Some(set) = root.get("keys").filter(|keys| keys.is_array()) {
        return from_jwks(set, performer_id);
    }
    let advertised = find(root, "vitni_keys").or_else(|| find(root, "dev.vitni/keys"));
    if advertised.is_none()
        && (root.get_str("jsonrpc").is_some() || root.get("capabilities").is_some())
    {
        return Err(unreadable("it advertises no vitni_keys"));
    }
    from_registry(advertised.unwrap_or(root), performer_id)
}

fn from_jwk(object: Node) -> Result<ImportedKey, KeyringError> {
    let key = AnyKey::from_jwk(object)?.into();
    let jwk = Jwk::read(object).map_err(unreadable)?;
    let validity = read_validity(object, &jwk).map_err(unreadable)?;
    Ok(ImportedKey { kid: object.get_str("kid").map(String::from), validity, ..key })
}

/// A published set often has RSA or encryption keys beside the ones that can sign receipts.
fn from_jwks(set: Node, performer_id: &str) -> Result<Vec<ImportedKey>, KeyringError> {
    let is_wanted = |key: &Node| {
        Jwk::read(*key).is_ok_and(|jwk| jwk.curve_algorithm().is_some())
            && key.get_str("use").is_none_or(|purpose| purpose == "sig")
            && key.get_str("performer_id").is_none_or(|owner| owner == performer_id)
    };
    let keys = set.items().filter(is_wanted).map(from_jwk).collect::<Result<Vec<_>, _>>()?;
    if keys.is_empty() {
        return Err(unreadable("the JWKS has no Ed25519 or P-256 signing key for this performer"));
    }
    Ok(keys)
}

fn from_registry(registry: Node, performer_id: &str) -> Result<Vec<ImportedKey>, KeyringError> {
    let keyring = Keyring::read(registry)?;
    let Some(keys) = keyring.0.get(performer_id) else {
        let others: Vec<_> =
            keyring.0.keys().take(5).map(|other| alloc::format!("{}", Quoted(other))).collect();
        let others = if others.is_empty() { "nobody".into() } else { others.join(", ") };
        return Err(unreadable(format_args!(
            "it has no keys for {}; it names {others}",
            Quoted(performer_id)
        )));
    };
    let import = |(kid, key): (&String, &super::TrustedKey)| {
        let unusable = || {
            unreadable(format_args!(
                "the key {} is not a well-formed Ed25519 or P-256 key",
                Quoted(kid)
            ))
        };
        let public_key = key.public_key().ok_or_else(unusable)?;
        Ok(ImportedKey {
            kid: Some(kid.clone()),
            public_key,
            signing_key: None,
            validity: key.validity,
            may_be_public: false,
        })
    };
    keys.iter().map(import).collect()
}

/// The first member called `name`, at any depth: where keys are advertised differs by protocol
/// and by revision.
fn find<'a>(value: Node<'a>, name: &str) -> Option<Node<'a>> {
    let mut children = value.members().map(|(_, member)| member).chain(value.items());
    value.get(name).or_else(|| children.find_map(|child| find(child, name)))
}
