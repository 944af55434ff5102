//! Finds a performer's keys in a file of any of the forms that keys come in.

mod services;

use alloc::{
    collections::BTreeSet,
    format,
    string::{String, ToString},
    vec,
    vec::Vec,
};
use core::iter;
use curve25519_dalek::edwards::CompressedEdwardsY;

use super::{
    Added, Keyring, KeyringError, Validity,
    file::{read_validity, unreadable},
};
use crate::{
    crypto::{
        KeyError, PublicKey, SigningKey,
        key::{AnyKey, refuse_other_purpose},
    },
    encoding::{
        json::{Document, Json, Node},
        text::Quoted,
    },
    receipt::content::sse,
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

/// One of a file's keys, or its id and why it cannot be used.
type KeyOrLeftOut = Result<ImportedKey, LeftOut>;
type LeftOut = (Option<String>, KeyringError);

impl ImportedKey {
    /// Reads PEM, DER, OpenSSH's keys, a JWK or JWKS, a key service's reply, a base64 Ed25519 seed,
    /// `keygen`'s output, a keyring, or a saved MCP reply or agent card. Keys that are damaged, of
    /// another kind or not for signing are left out.
    ///
    /// Where the file names performers, only the keys of `performer_id` are taken, so that one
    /// performer cannot slip in keys for another.
    ///
    /// # Errors
    ///
    /// If the file has no usable key for that performer.
    pub fn read_all(file: &[u8], performer_id: &str) -> Result<Vec<Self>, KeyringError> {
        Self::read_with_left_out(file, performer_id).map(|(keys, _)| keys)
    }

    /// The same, with the id of each key that was left out and the reason.
    #[doc(hidden)]
    pub fn read_with_left_out(
        file: &[u8],
        performer_id: &str,
    ) -> Result<(Vec<Self>, Vec<LeftOut>), KeyringError> {
        let (mut keys, mut left_out) = (Vec::new(), Vec::new());
        for entry in entries(file, performer_id)? {
            match entry {
                Ok(key) => keys.push(key),
                Err(unusable) => left_out.push(unusable),
            }
        }
        match &left_out[..] {
            _ if !keys.is_empty() => Ok((keys, left_out)),
            [] => Err(unreadable("it has no key for this performer")),
            [(_, cause)] => Err(cause.clone()),
            several => {
                let causes: Vec<_> = several.iter().take(5).map(|it| it.1.to_string()).collect();
                Err(unreadable(format_args!("none of its keys can be used: {}", causes.join("; "))))
            }
        }
    }

    /// The id that came with it, or else one made from its thumbprint.
    pub fn kid_or_default(&self) -> String {
        self.kid.clone().unwrap_or_else(|| self.public_key.default_kid())
    }

    fn new(key: AnyKey) -> Result<Self, KeyError> {
        Ok(Self {
            kid: None,
            public_key: key.public.validated()?,
            signing_key: key.private,
            validity: Validity::default(),
            may_be_public: false,
        })
    }
}

impl Keyring {
    /// [Adds](Self::add_all) what [`ImportedKey::read_with_left_out`] found. A key that is trusted
    /// here must not be among those left out, since its entry may have been meant to end it.
    #[doc(hidden)]
    pub fn import(
        &mut self,
        performer_id: &str,
        keys: &[ImportedKey],
        left_out: &[LeftOut],
    ) -> Result<Vec<Added>, KeyringError> {
        let kids: Vec<_> = keys.iter().map(ImportedKey::kid_or_default).collect();
        let found: BTreeSet<_> = kids.iter().collect();
        for (kid, cause) in left_out.iter().filter_map(|(kid, cause)| Some((kid.as_ref()?, cause)))
        {
            let trusted = self.get(performer_id, kid).filter(|_| !found.contains(kid));
            if trusted
                .is_some_and(|key| key.public_key().is_some() && key.validity.revocation.is_none())
            {
                let kid = Quoted(kid);
                return Err(unreadable(format_args!(
                    "its entry for the trusted key {kid}: {cause}"
                )));
            }
        }
        let new = kids.iter().zip(keys).map(|(kid, key)| (&**kid, key.public_key, key.validity));
        self.add_all(performer_id, &new.collect::<Vec<_>>())
    }
}

fn entries(file: &[u8], performer_id: &str) -> Result<Vec<KeyOrLeftOut>, KeyringError> {
    let is_text = |text: &&str| !text.contains(|it: char| it.is_control() && !it.is_whitespace());
    let Some(text) = str::from_utf8(file).ok().filter(is_text) else {
        return Ok(vec![unnamed(AnyKey::from_bytes(file, false))]);
    };
    let text = text.trim_start_matches('\u{feff}').trim();
    let not_json = match Document::parse(text.as_bytes()) {
        Ok(document) if text.starts_with(['{', '[', '"']) => {
            return from_json(&document, performer_id);
        }
        parsed => parsed.err().filter(|_| text.starts_with('{')),
    };
    if let Some(entries) = from_conversation(text, performer_id) {
        return entries;
    }
    match not_json {
        Some(error) => Err(unreadable(format_args!("it is not JSON: {error}"))),
        None if text.is_empty() => Err(unreadable("it is empty")),
        None => Ok(from_text(text, false)),
    }
}

fn unnamed(key: Result<AnyKey, KeyError>) -> KeyOrLeftOut {
    key.and_then(ImportedKey::new).map_err(|cause| (None, cause.into()))
}

fn named(kid: Option<String>, key: Result<ImportedKey, KeyringError>) -> KeyOrLeftOut {
    match key {
        Ok(key) => Ok(ImportedKey { kid, ..key }),
        Err(cause) => Err((kid, cause)),
    }
}

fn from_text(text: &str, is_public: bool) -> Vec<KeyOrLeftOut> {
    if let Some(key) = AnyKey::from_seed(text).filter(|_| !is_public) {
        let bytes = key.private.as_ref().map(|key| CompressedEdwardsY(*key.expose_secret()));
        let may_be_public = bytes.is_some_and(|bytes| bytes.decompress_nist_full().is_some());
        return vec![unnamed(Ok(key)).map(|key| ImportedKey { may_be_public, ..key })];
    }
    // A file often has a private key and also its public half, which is not a second key.
    let mut keys = AnyKey::all_in_text(text, is_public);
    let private = keys.iter().flatten().filter(|key| key.private.is_some());
    let mut seen: BTreeSet<_> = private.map(|key| key.public).collect();
    keys.retain(|key| {
        key.as_ref().map_or(true, |key| key.private.is_some() || seen.insert(key.public))
    });
    keys.into_iter().map(unnamed).collect()
}

/// The keys in a server's saved messages, which are an event stream or one message a line.
fn from_conversation(
    text: &str,
    performer_id: &str,
) -> Option<Result<Vec<KeyOrLeftOut>, KeyringError>> {
    let (mut reader, ended) = (sse::Reader::<Vec<u8>>::default(), format!("{text}\n\n"));
    let mut stream = ended.as_bytes();
    let events = iter::from_fn(|| reader.next_event(&mut stream)).filter_map(|event| event.data);
    let lines = text.lines().filter(|line| line.starts_with('{')).map(Vec::from);
    let mut outcome = None;
    for message in events.chain(lines) {
        let Ok(message) = Document::parse(&message) else { continue };
        if advertised(message.root()).is_some() {
            return Some(from_json(&message, performer_id));
        } else if message.root().get("jsonrpc").is_some() {
            outcome = Some(Err(unreadable(NOT_ADVERTISED)));
        }
    }
    outcome
}

const NOT_ADVERTISED: &str = "it advertises no vitni_keys";

fn from_json(document: &Document, performer_id: &str) -> Result<Vec<KeyOrLeftOut>, KeyringError> {
    Json::from(document).refuse_repeats().map_err(unreadable)?;
    let root = document.root();
    let owner = |jwk| Node::get_str(jwk, "performer_id").filter(|owner| owner != performer_id);
    if let Some(text) = root.as_str() {
        Ok(from_text(&text, false))
    } else if root.get_str("kty").is_some() {
        let foreign = |owner| format!("the key belongs to the performer {}", Quoted(owner));
        owner(root).as_deref().map_or(Ok(vec![from_jwk(root)]), |it| Err(unreadable(foreign(it))))
    } else if let Some(seed) = root.get_str("private_key_b64") {
        let problem = KeyError::Unreadable("private_key_b64 is not a 32-byte seed");
        Ok(vec![unnamed(AnyKey::from_seed(&seed).ok_or(problem))])
    } else if let Some(set) = Some(root.get("keys").unwrap_or(root)).filter(|set| set.is_array()) {
        Ok(set.items().filter(|jwk| owner(*jwk).is_none()).map(from_jwk).collect())
    } else if let Some(registry) = advertised(root) {
        from_registry(registry, performer_id)
    } else if root.get_str("jsonrpc").is_some() || root.get("capabilities").is_some() {
        Err(unreadable(NOT_ADVERTISED))
    } else {
        services::from_reply(root).map_or_else(|| from_registry(root, performer_id), Ok)
    }
}

fn from_jwk(jwk: Node) -> KeyOrLeftOut {
    let read = || {
        let key = ImportedKey::new(AnyKey::from_jwk(jwk)?)?;
        refuse_other_purpose(jwk, key.public_key.algorithm())?;
        Ok(ImportedKey { validity: read_validity(jwk).map_err(unreadable)?, ..key })
    };
    named(jwk.get_str("kid").filter(|kid| !kid.is_empty()).map(String::from), read())
}

fn from_registry(registry: Node, performer_id: &str) -> Result<Vec<KeyOrLeftOut>, KeyringError> {
    let keyring = Keyring::read(registry)?;
    let Some(keys) = keyring.0.get(performer_id) else {
        let others: Vec<_> = keyring.0.keys().take(5).map(|it| Quoted(it).to_string()).collect();
        let others = if others.is_empty() { "nobody".into() } else { others.join(", ") };
        let performer = Quoted(performer_id);
        return Err(unreadable(format_args!("it has no keys for {performer}; it names {others}")));
    };
    let entries = keys.iter().map(|(kid, key)| {
        let read = from_jwk(key.jwk().root()).map_err(|(_, cause)| cause);
        named(Some(kid.clone()), read.map(|read| ImportedKey { validity: key.validity, ..read }))
    });
    Ok(entries.collect())
}

fn advertised(message: Node<'_>) -> Option<Node<'_>> {
    find(message, "vitni_keys").or_else(|| find(message, "dev.vitni/keys"))
}

/// The first member called `name`, at any depth: where keys are advertised differs by protocol
/// and by revision.
fn find<'a>(value: Node<'a>, name: &str) -> Option<Node<'a>> {
    let mut children = value.members().map(|(_, member)| member).chain(value.items());
    value.get(name).or_else(|| children.find_map(|child| find(child, name)))
}
