//! Reads a payload into a [`Receipt`], and checks each member against the protocol's table.

use alloc::{
    borrow::Cow,
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::{fmt::Display, str::FromStr};

use super::{Binding, Cause, Cost, Ext, LogPolicy, MEMBERS, Method, Parent, Receipt, Status};
use crate::{
    crypto::jws::Jws,
    encoding::{
        Hash, base64,
        json::{Document, Node},
        text::Quoted,
    },
    receipt::{MAX_RECEIPT_BYTES, Reason, Rejection},
};

/// Takes a signed receipt apart, without verifying it.
pub(crate) fn open(signed: &str) -> Result<Jws<'_>, Rejection> {
    // Readers keep only the beginning of a line that is far too long, so it looks cut short.
    let is_too_large = signed.len() > MAX_RECEIPT_BYTES;
    Jws::parse(signed)
        .map_err(|damage| if is_too_large { Rejection::too_large() } else { damage.into() })
}

pub(crate) fn require_canonical(payload: &Document) -> Result<(), Rejection> {
    let detail = match payload.is_canonical() {
        Ok(true) => return Ok(()),
        Ok(false) => {
            "its spacing, member order, escapes or numbers differ from RFC 8785".to_string()
        }
        Err(error) => error.to_string(),
    };
    Err(Rejection::new(
        Reason::NonCanonicalPayload,
        format_args!("the payload is not canonical: {detail}"),
    ))
}

/// Reads a payload that is known to be canonical.
pub(crate) fn receipt(payload: &Document) -> Result<Receipt, Rejection> {
    let mut unknown_members = Vec::new();
    let [
        action_ref,
        binding,
        cost_member,
        ext,
        inputs_hash,
        log_policy,
        method_member,
        nonce_member,
        outputs_hash,
        parent_performer_id,
        parent_receipt_hash,
        performer_id,
        reason,
        requester_id,
        status_member,
        ts,
        v,
    ] = members(payload.root(), MEMBERS, |name| unknown_members.push(name.into()));

    let parent_performer_id =
        parent_performer_id.optional(|member| member.nullable(Member::string))?.flatten();
    Ok(Receipt {
        id: Hash::of(payload.text()),
        version: v.value.and_then(Node::as_str).map(Cow::into_owned),
        method: method(binding, method_member)?,
        performer_id: performer_id.string()?,
        requester_id: requester_id.nullable(Member::string)?,
        action_ref: action_ref.nullable(Member::parsed)?,
        inputs_hash: inputs_hash.parsed()?,
        outputs_hash: outputs_hash.parsed()?,
        cost: cost(cost_member.object()?, &mut unknown_members)?,
        status: status(status_member, reason)?,
        parent: (parent_receipt_hash.nullable(Member::parsed)?)
            .map(|receipt_id| Parent { receipt_id, performer_id: parent_performer_id }),
        log_policy: log_policy.word(LogPolicy::from_word, LogPolicy::ALL)?,
        ts: ts.parsed()?,
        nonce: nonce(nonce_member)?,
        ext: ext.optional(|ext| Ext::read(ext.object()?))?.unwrap_or_default(),
        unknown_members,
    })
}

/// Picks out the members called `names`. One pass is enough, since `names` and the object's members
/// are both in canonical order.
fn members<'a, const N: usize>(
    object: Node<'a>,
    names: [&'static str; N],
    mut unknown: impl FnMut(&str),
) -> [Member<'a>; N] {
    let mut members = names.map(|name| Member::new(name, None));
    let mut next = 0;
    for (name, value) in object.members() {
        match (next..N).find(|&index| names[index] == name) {
            Some(index) => (members[index].value, next) = (Some(value), index + 1),
            None => unknown(&name),
        }
    }
    members
}

fn method(binding: Member, method: Member) -> Result<Method, Rejection> {
    let binding = binding.word(Binding::from_word, Binding::ALL)?;
    let read: Method = method.parsed()?;
    if read.binding() != binding {
        return Err(
            method.invalid(format_args!("expected it to begin with its binding, {binding}:"))
        );
    }
    Ok(read)
}

fn cost(object: Node, unknown_members: &mut Vec<String>) -> Result<Cost, Rejection> {
    let names = ["rail_ref", "tokens", "usd_micros", "wall_ms"];
    let [rail_ref, tokens, usd_micros, wall_ms] =
        members(object, names, |name| unknown_members.push(format!("cost.{name}")));
    Ok(Cost {
        tokens: Member::new("cost.tokens", tokens.value).parsed()?,
        usd_micros: Member::new("cost.usd_micros", usd_micros.value).parsed()?,
        wall_ms: Member::new("cost.wall_ms", wall_ms.value).parsed()?,
        rail_ref: Member::new("cost.rail_ref", rail_ref.value).nullable(Member::string)?,
    })
}

fn status(status: Member, reason: Member) -> Result<Status, Rejection> {
    let word = status
        .word(|word| Status::WORDS.into_iter().find(|known| *known == word), &Status::WORDS)?;
    let cause = reason.nullable(|reason| reason.word(Cause::from_word, Cause::ALL))?;
    Status::from_parts(word, cause).ok_or_else(|| {
        let wanted = if cause.is_some() { "null" } else { "a reason" };
        reason.invalid(format_args!("expected {wanted} with the status {word}"))
    })
}

/// Reads a nonce, which is either a hash string or the 16 bytes that the published TypeScript
/// middleware writes.
fn nonce(nonce: Member) -> Result<String, Rejection> {
    let text = nonce.string()?;
    let is_short_form =
        || text.strip_prefix('u').and_then(base64::decode_url_array::<16>).is_some();
    if text.parse::<Hash>().is_ok() || is_short_form() {
        Ok(text)
    } else {
        Err(nonce.invalid("expected a hash string, or u and 16 bytes in base64url"))
    }
}

/// A member's value, if the member is there, and the name that a rejection will give it.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    name: &'static str,
    value: Option<Node<'a>>,
}

impl<'a> Member<'a> {
    pub(super) fn new(name: &'static str, value: Option<Node<'a>>) -> Self {
        Self { name, value }
    }

    #[inline]
    fn text(self) -> Result<Cow<'a, str>, Rejection> {
        self.value.and_then(Node::as_str).ok_or_else(|| self.invalid("expected a string"))
    }

    fn string(self) -> Result<String, Rejection> {
        self.text().map(Cow::into_owned)
    }

    pub(super) fn parsed<T: FromStr<Err: Display>>(self) -> Result<T, Rejection> {
        self.text()?.parse().map_err(|error| self.invalid(error))
    }

    pub(super) fn word<T: Display>(
        self,
        from_word: fn(&str) -> Option<T>,
        all: &[T],
    ) -> Result<T, Rejection> {
        from_word(&self.text()?).ok_or_else(|| {
            let words: Vec<_> = all.iter().map(T::to_string).collect();
            self.invalid(format_args!("expected one of {}", words.join(", ")))
        })
    }

    pub(super) fn object(self) -> Result<Node<'a>, Rejection> {
        self.value
            .filter(|value| value.is_object())
            .ok_or_else(|| self.invalid("expected an object"))
    }

    pub(super) fn array(self) -> Result<impl Iterator<Item = Node<'a>>, Rejection> {
        self.value
            .filter(|value| value.is_array())
            .map(Node::items)
            .ok_or_else(|| self.invalid("expected an array"))
    }

    /// Reads a member that must be there, but may be null.
    fn nullable<T>(
        self,
        read: impl FnOnce(Self) -> Result<T, Rejection>,
    ) -> Result<Option<T>, Rejection> {
        if self.value.is_some_and(Node::is_null) { Ok(None) } else { read(self).map(Some) }
    }

    /// Reads a member that may be absent.
    pub(super) fn optional<T>(
        self,
        read: impl FnOnce(Self) -> Result<T, Rejection>,
    ) -> Result<Option<T>, Rejection> {
        self.value.map(|_| read(self)).transpose()
    }

    #[cold]
    fn invalid(self, problem: impl Display) -> Rejection {
        let detail = match self.value {
            None => format!("the member {} is missing", self.name),
            Some(value) => {
                let found = value.as_str().unwrap_or(value.raw().into());
                format!("the member {} is {}; {problem}", self.name, Quoted(&found))
            }
        };
        Rejection::new(Reason::InvalidReceipt, detail).about(self.name)
    }
}
