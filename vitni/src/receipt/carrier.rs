//! Finds and places a receipt inside the output that it is for. That output is called the carrier.

use alloc::{borrow::Cow, string::String, vec::Vec};

use crate::{
    crypto::jws,
    encoding::json::{self, Document, Edit, Json, Node, Sparse},
    receipt::{Binding, RECEIPT_MEMBER, Reason, Receipt, Rejection, content::ContentError},
};

/// The member beside [`RECEIPT_MEMBER`] in which a started receipt travels with the final receipt.
/// This member is this implementation's own.
pub const STARTED_MEMBER: &str = "dev.vitni/started";

/// The member beside [`RECEIPT_MEMBER`] in which the receipt's proof travels. This member is this
/// implementation's own.
pub const PROOF_MEMBER: &str = "dev.vitni/proof";

/// The member in which the proof of the started receipt travels.
pub const STARTED_PROOF_MEMBER: &str = "dev.vitni/started-proof";

/// The output that a receipt arrived in. The receipt has to match this output.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Carrier<'a> {
    pub(crate) binding: Binding,
    pub(crate) content: Json<'a>,
}

/// The member of an output that holds its receipt, or `None` if the receipt is at the top level.
fn holder_name(binding: Binding) -> Option<&'static str> {
    match binding {
        Binding::Mcp => Some("_meta"),
        Binding::A2a => Some("metadata"),
        Binding::Local => None,
    }
}

impl<'a> Carrier<'a> {
    /// Takes `content` as a carrier, if it has a receipt in the place that any binding uses.
    pub(crate) fn of(content: Json<'a>) -> Option<Self> {
        let carriers =
            [Binding::Local, Binding::Mcp, Binding::A2a].map(|binding| Self { binding, content });
        carriers.into_iter().find(|carrier| carrier.member(RECEIPT_MEMBER).is_some())
    }

    /// A member of the object that holds the receipt, such as `_meta`.
    pub(crate) fn member(self, name: &str) -> Option<Json<'a>> {
        holder_name(self.binding)
            .map_or(Some(self.content), |holder| self.content.get(holder))?
            .present(name)
    }

    /// Reads the started receipt in `member`, and fails if it is not the parent of this output's
    /// receipt. A damaged receipt passes here, since verification will report the damage.
    pub(crate) fn as_started(self, member: Json<'a>) -> Result<Cow<'a, str>, Rejection> {
        let started = as_signed(member)?;
        let own = self.member(RECEIPT_MEMBER).and_then(Json::as_str);
        let own = own.and_then(|signed| Receipt::read_unverified(&signed).ok());
        if let Some((own, id)) = own.zip(jws::payload_id(&started)) {
            own.require_parent(id)?;
        }
        Ok(started)
    }

    /// The text of a proof beside the receipt.
    pub(crate) fn proof(self, name: &str) -> Option<Cow<'a, str>> {
        self.member(name).map(as_proof)
    }
}

pub(crate) fn as_signed(member: Json) -> Result<Cow<str>, Rejection> {
    member.as_str().ok_or_else(|| Rejection::new(Reason::Malformed, "the receipt is not a string"))
}

/// A member that is not a string becomes an empty proof, which then fails like any bad proof.
pub(crate) fn as_proof(member: Json) -> Cow<str> {
    member.as_str().unwrap_or_default()
}

pub(crate) fn refuse_repeats(content: Json) -> Result<(), Rejection> {
    content.refuse_repeats().map_err(|error| Rejection::new(Reason::AmbiguousContent, error))
}

/// Finds the receipt inside one output, and refuses an output that repeats a member name.
pub(crate) fn attached(content: Json) -> Result<(Cow<str>, Carrier), Rejection> {
    refuse_repeats(content)?;
    let found =
        Carrier::of(content).and_then(|carrier| Some((carrier.member(RECEIPT_MEMBER)?, carrier)));
    let (member, carrier) = found
        .ok_or_else(|| Rejection::new(Reason::MissingReceipt, "the output carries no receipt"))?;
    Ok((as_signed(member)?, carrier))
}

/// The receipt inside an MCP result, an A2A artifact or a local output, **not verified**.
pub fn attached_receipt<'a>(output: impl Into<Json<'a>>) -> Option<Cow<'a, str>> {
    attached(output.into()).ok().map(|(signed, _)| signed)
}

/// A receipt and its proof as one line of JSON, which is the form that bundles and journals use.
pub fn envelope(signed: &str, proof: Option<&str>) -> String {
    json::infallible_text(&Sparse(&[
        ("proof", json::if_some(&proof)),
        ("signed_receipt", Some(&signed)),
    ]))
}

/// A document's text, with `members` set where `binding` carries a receipt in the value `output`.
/// Each member is a name, such as [`RECEIPT_MEMBER`], and a string. Every other byte stays as it
/// was.
///
/// ```
/// use vitni::{input::attach, json::Document, members::{Binding, RECEIPT_MEMBER}};
///
/// let result = Document::parse(br#"{"content": []}"#)?;
/// let text = attach(&result, result.root(), Binding::Mcp, &[(RECEIPT_MEMBER, "a.b.c")])?;
/// assert_eq!(text, r#"{"content": [],"_meta":{"dev.vitni/receipt":"a.b.c"}}"#);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the output, or the member that should hold the receipt, is not an object.
pub fn attach(
    document: &Document,
    output: Node,
    binding: Binding,
    members: &[(&str, &str)],
) -> Result<String, ContentError> {
    if !output.is_object() {
        return Err(ContentError::NotAnObject);
    }
    let holder = holder_name(binding);
    let unfit =
        || holder.map_or(ContentError::NotAnObject, |name| ContentError::WrongType(name.into()));
    let mut text = String::from(output.raw());
    for (name, value) in members {
        let so_far = Document::parse(text.as_bytes())?;
        let path: Vec<_> = holder.into_iter().chain([*name]).collect();
        let edit =
            Edit::nested(so_far.root(), &path, json::infallible_text(value)).ok_or_else(unfit)?;
        text = edit.applied_to(&text);
    }
    let (whole, span) = (document.text(), output.span());
    Ok([&whole[..span.start], &text, &whole[span.end..]].concat())
}
