//! The keyring's file: the protocol's registry, with optional times.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use super::{Keyring, KeyringError, Revocation, TrustedKey, Validity, share_revocations};
use crate::{
    encoding::{
        Timestamp,
        json::{self, Canonical, Document, Json, Members, Node, Raw},
        text::Quoted,
    },
    verify::bare::registry::for_each_key,
};

const VALIDITY_MEMBERS: [&str; 4] = ["status", "not_before", "not_after", "revoked_at"];

impl Keyring {
    /// `{"vitni_keys": …}` on one line, as a server or an agent advertises it.
    pub(crate) fn advertisement(&self) -> String {
        let registry: String = self.to_json().lines().map(str::trim).collect();
        format!(r#"{{"vitni_keys":{registry}}}"#)
    }

    /// Reads a keyring file: `{performer_id: {kid: JWK}}`.
    ///
    /// # Errors
    ///
    /// If it holds a private key, or anything that leaves in doubt whether a key is valid. A key
    /// of an unsupported kind is no error: only the receipts that name it fail.
    pub fn parse(file: &[u8]) -> Result<Self, KeyringError> {
        let has = |mark: &str| memchr::memmem::find(file, mark.as_bytes()).is_some();
        // PEM, and the key of a log or a witness.
        if has("PRIVATE KEY-----") || has("PRIVATE+KEY+") {
            return Err(KeyringError::PrivateKey);
        }
        let document = Document::parse_file(file)
            .map_err(|error| unreadable(format_args!("it is not JSON: {error}")))?;
        Self::read(document.root())
    }

    pub(super) fn read(registry: Node) -> Result<Self, KeyringError> {
        if holds_secret(registry) {
            return Err(KeyringError::PrivateKey);
        }
        if registry.get_str("kty").is_some() || registry.get("keys").is_some_and(Node::is_array) {
            return Err(unreadable(
                "it is a JWK or a JWKS, which names no performer, so it has to be imported",
            ));
        }
        Json::from(registry).refuse_repeats().map_err(unreadable)?;
        let mut keyring = Self::default();
        for_each_key(registry, |performer_id, kid, object, jwk| {
            let key = TrustedKey {
                entry: (&jwk).into(),
                validity: read_validity(object)?,
                jwk: object.raw().into(),
            };
            keyring.0.entry(performer_id.into()).or_default().insert(kid.into(), key);
            Ok(())
        })?;
        keyring.0.values_mut().for_each(share_revocations);
        Ok(keyring)
    }

    /// The text of a keyring file, with a key on each line.
    pub fn to_json(&self) -> String {
        let performers =
            self.0.iter().filter(|(_, keys)| !keys.is_empty()).map(|(performer_id, keys)| {
                let keys = keys.iter().map(|(kid, key)| {
                    format!("\n    {}: {}", json::infallible_text(kid), key.to_json())
                });
                format!(
                    "\n  {}: {{{}\n  }}",
                    json::infallible_text(performer_id),
                    keys.collect::<Vec<_>>().join(",")
                )
            });
        format!("{{{}\n}}\n", performers.collect::<Vec<_>>().join(","))
    }
}

impl TrustedKey {
    pub(super) fn jwk(&self) -> Document<'_> {
        Document::parse(self.jwk.as_bytes()).expect("it was JSON when it was read")
    }

    fn to_json(&self) -> String {
        let jwk = self.jwk();
        let kept = jwk.root().members().filter(|(name, _)| !VALIDITY_MEMBERS.contains(&&**name));
        let kept: Vec<_> = kept.map(|(name, value)| (name, Raw(value.raw()))).collect();
        let mut members = Members::of(&kept);

        // Other implementations know only the exact word "revoked".
        let Validity { not_before, not_after, revocation } = &self.validity;
        let status = if revocation.is_some() { "revoked" } else { "active" };
        let revoked_at = match revocation {
            Some(Revocation::Since(time)) => Some(time),
            _ => None,
        };
        members.0.push(("status", &status));
        for (name, time) in [
            ("not_before", not_before.as_ref()),
            ("not_after", not_after.as_ref()),
            ("revoked_at", revoked_at),
        ] {
            members.0.extend(time.map(|time| (name, time as &dyn Canonical)));
        }
        json::infallible_text(&members)
    }
}

pub(super) fn unreadable(problem: impl core::fmt::Display) -> KeyringError {
    KeyringError::Unreadable(problem.to_string())
}

fn holds_secret(value: Node) -> bool {
    value.members().any(|(name, member)| {
        (matches!(&*name, "d" | "private_key_b64") && member.is_string()) || holds_secret(member)
    }) || value.items().any(holds_secret)
}

/// Ignoring `"Status": "revoked"`, `"notAfter"` or `"revoked": true` would leave a key trusted that
/// somebody meant to end.
fn refuse_near_miss(name: &str, value: Node) -> Result<(), String> {
    const REVOKED: &str = r#""status": "revoked""#;
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| byte.to_ascii_lowercase())
    }
    // Most members are `x`, `kty`, `exp` and the like.
    let is_short = name.len() <= 3 && !name.bytes().any(|byte| byte.is_ascii_uppercase());
    if is_short || VALIDITY_MEMBERS.contains(&name) {
        return Ok(());
    }
    let is_like = |known: &str| letters(name).eq(letters(known));
    let is_any = |words: &[&str]| words.iter().any(|word| is_like(word));
    let meant =
        match VALIDITY_MEMBERS.into_iter().chain(["nbf", "exp"]).find(|known| is_like(known)) {
            Some(known) => known,
            None if value.is_null() => return Ok(()),
            None if is_any(&["expires", "expires_at", "expiry", "valid_until", "valid_to"]) => {
                "not_after"
            }
            None if is_like("valid_from") => "not_before",
            None if is_any(&["revoked", "disabled", "expired"]) && value.raw() != "false" => {
                REVOKED
            }
            None if is_any(&["active", "enabled", "valid"]) && value.raw() == "false" => REVOKED,
            None => return Ok(()),
        };
    Err(format!("write its member {} as {meant}", Quoted(name)))
}

/// A time in RFC 3339. In `nbf` and `exp`, which come from RFC 7519, it is usually seconds since 1970.
pub(super) fn read_time(object: Node, name: &str) -> Result<Option<Timestamp>, String> {
    let Some(value) = object.present(name) else { return Ok(None) };
    let text = value.as_str().unwrap_or(value.raw().into());
    let time = match text.parse::<f64>() {
        Ok(seconds) if matches!(name, "nbf" | "exp") && seconds.is_finite() => {
            Timestamp::from_unix_millis((seconds * 1000.0) as i64)
                .ok_or_else(|| "the time is out of range; write it in seconds since 1970".into())
        }
        _ => text.parse::<Timestamp>().map_err(|error| error.to_string()),
    };
    time.map(Some).map_err(|problem: String| format!("in its {name}, {problem}"))
}

pub(super) fn read_validity(object: Node) -> Result<Validity, String> {
    object.members().try_for_each(|(name, value)| refuse_near_miss(&name, value))?;
    let time = |name| read_time(object, name);
    let status = object.present("status").map(|it| it.as_str().unwrap_or(it.raw().into()));
    let is_revoked = match status.as_deref() {
        None => false,
        Some(status) if status.eq_ignore_ascii_case("active") => false,
        Some(status) if status.eq_ignore_ascii_case("revoked") => true,
        Some(status) => {
            return Err(format!(
                "its status is {}, and has to be active or revoked",
                Quoted(status)
            ));
        }
    };
    let revocation = time("revoked_at")?.map(Revocation::Since);
    let revocation = revocation.or(is_revoked.then_some(Revocation::Total));
    let own =
        Validity { not_before: time("not_before")?, not_after: time("not_after")?, revocation };
    Ok(own.and(Validity { not_before: time("nbf")?, not_after: time("exp")?, revocation: None }))
}
