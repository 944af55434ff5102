//! Describes the parts of an A2A message or artifact for hashing. A part's descriptor is a small
//! JSON object with the part's content, in which a file's bytes are replaced by their hash.

use alloc::{borrow::Cow, vec::Vec};

use super::ContentError;
use crate::encoding::{
    Hash, base64,
    json::{self, Canonical, Json, Object, Sparse, Writer, if_some},
};

/// `{"parts": [descriptor, …]}`.
pub(crate) struct Descriptors<'a>(Vec<Descriptor<'a>>);

pub(crate) enum Descriptor<'a> {
    Text(Option<Json<'a>>),
    Data(Option<Json<'a>>),
    Inline(Hash, Labels<'a>),
    Linked { uri: Cow<'a, str>, declared_digest: Option<Json<'a>>, labels: Labels<'a> },
}

pub(crate) struct Labels<'a> {
    mime_type: Option<Cow<'a, str>>,
    name: Option<Cow<'a, str>>,
}

/// A part whose members have the right types.
pub(crate) enum Part<'a> {
    Described(Descriptor<'a>),
    Encoded(Cow<'a, str>, Labels<'a>),
    Unsupported,
}

type Checked<T> = Result<T, &'static str>;

/// Describes parts in the form of A2A 0.3, which is the only form that the receipt protocol
/// defines.
pub(crate) fn describe(holder: Json) -> Result<Descriptors, ContentError> {
    describe_with(holder, read_v0_3)
}

/// Describes parts of A2A 0.3 or 1.0, so that one artifact has one hash in both.
pub(crate) fn describe_any(holder: Json) -> Result<Descriptors, ContentError> {
    describe_with(holder, read_any)
}

/// What the hash covers of each part, in the form of A2A 1.0. The parts have been hashed already.
pub(crate) fn covered(holder: Json) -> Vec<Part> {
    holder.get("parts").into_iter().flat_map(Json::items).flat_map(read_any).collect()
}

/// A part with two contents is unsupported, since a reader might show the one that is not hashed.
fn read_any(part: Json) -> Checked<Part> {
    let Some(kind) = part.present("kind") else { return read_v1(part) };
    let has_both = |file: Json| file.present("bytes").and(file.present("uri")).is_some();
    let is_other = |name| part.present(name).is_some() && kind.as_str().as_deref() != Some(name);
    let has_other = ["text", "data", "file"].into_iter().any(is_other);
    let read = read_v0_3(part)?;
    Ok(if has_other || part.get("file").is_some_and(has_both) { Part::Unsupported } else { read })
}

/// The protocol fixes which error wins: a wrong type in any part, and then the first other fault.
fn describe_with(
    holder: Json,
    read: fn(Json) -> Checked<Part>,
) -> Result<Descriptors, ContentError> {
    let parts = holder.get("parts").filter(|it| it.is_array()).ok_or(ContentError::NoParts)?;
    let checked = parts.items().enumerate().map(|(index, part)| {
        let part = if part.is_object() { read(part) } else { Err("it is not an object") };
        part.map_err(|problem| ContentError::InvalidPart { index, problem })
    });
    let checked: Vec<_> = checked.collect::<Result<_, _>>()?;
    let described = checked.into_iter().enumerate().map(|(index, part)| match part {
        Part::Described(descriptor) => Ok(descriptor),
        Part::Encoded(text, labels) => match base64::decode_standard(&text) {
            Some(bytes) => Ok(Descriptor::Inline(Hash::of(bytes), labels)),
            None => {
                Err(ContentError::InvalidPart { index, problem: "the file's bytes are not base64" })
            }
        },
        Part::Unsupported => Err(ContentError::UnsupportedPart { index }),
    });
    described.collect::<Result<_, _>>().map(Descriptors)
}

fn read_v0_3(part: Json) -> Checked<Part> {
    let kind = string(part, "kind", "`kind` is not a string")?;
    let file = match part.present("file") {
        Some(file) if file.is_object() => {
            let labels = Labels {
                mime_type: string(file, "mimeType", "`file.mimeType` is not a string")?,
                name: string(file, "name", "`file.name` is not a string")?,
            };
            let bytes = string(file, "bytes", "`file.bytes` is not a string")?;
            let uri = string(file, "uri", "`file.uri` is not a string")?;
            file_part(bytes, uri, file.get("declared_digest"), labels)
        }
        Some(_) => return Err("`file` is not an object"),
        None => Part::Unsupported,
    };
    Ok(match kind.as_deref() {
        Some("text") => Part::Described(Descriptor::Text(part.get("text"))),
        Some("data") => Part::Described(Descriptor::Data(part.get("data"))),
        Some("file") => file,
        _ => Part::Unsupported,
    })
}

fn read_v1(part: Json) -> Checked<Part> {
    let label = |name, problem| {
        Ok::<_, &str>(string(part, name, problem)?.filter(|label| !label.is_empty()))
    };
    let labels = Labels {
        mime_type: label("mediaType", "`mediaType` is not a string")?,
        name: label("filename", "`filename` is not a string")?,
    };
    let raw = string(part, "raw", "`raw` is not a string")?;
    let url = string(part, "url", "`url` is not a string")?;
    Ok(match (part.present("text"), part.present("data"), raw, url) {
        _ if part.present("file").is_some() => Part::Unsupported,
        (Some(text), None, None, None) => Part::Described(Descriptor::Text(Some(text))),
        (None, data, None, None) if part.get("data").is_some() => {
            Part::Described(Descriptor::Data(data))
        }
        (None, None, raw, url) if raw.is_none() || url.is_none() => {
            file_part(raw, url, None, labels)
        }
        _ => Part::Unsupported,
    })
}

fn file_part<'a>(
    bytes: Option<Cow<'a, str>>,
    uri: Option<Cow<'a, str>>,
    declared_digest: Option<Json<'a>>,
    labels: Labels<'a>,
) -> Part<'a> {
    match (bytes, uri) {
        (Some(bytes), _) => Part::Encoded(bytes, labels),
        (None, Some(uri)) => Part::Described(Descriptor::Linked { uri, declared_digest, labels }),
        (None, None) => Part::Unsupported,
    }
}

fn string<'a>(
    object: Json<'a>,
    name: &str,
    problem: &'static str,
) -> Checked<Option<Cow<'a, str>>> {
    object.present(name).map(|member| member.as_str().ok_or(problem)).transpose()
}

impl Canonical for Descriptors<'_> {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        Object(&[("parts", &self.0)]).write(writer)
    }
}

impl Canonical for Descriptor<'_> {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        match self {
            Self::Text(text) => Object(&[("kind", &"text"), ("text", text)]).write(writer),
            Self::Data(data) => Object(&[("data", data), ("kind", &"data")]).write(writer),
            Self::Inline(digest, Labels { mime_type, name }) => Object(&[
                ("digest", digest),
                ("kind", &"file"),
                ("mimeType", mime_type),
                ("name", name),
            ])
            .write(writer),
            Self::Linked { uri, declared_digest, labels: Labels { mime_type, name } } => Object(&[
                ("declared_digest", declared_digest),
                ("kind", &"file"),
                ("mimeType", mime_type),
                ("name", name),
                ("uri", uri),
            ])
            .write(writer),
        }
    }
}

impl Canonical for Part<'_> {
    fn write(&self, writer: &mut Writer) -> Result<(), json::Error> {
        let (labels, raw, url, declared_digest) = match self {
            Self::Described(Descriptor::Text(text)) => {
                return Object(&[("text", text)]).write(writer);
            }
            Self::Described(Descriptor::Data(data)) => {
                return Object(&[("data", data)]).write(writer);
            }
            Self::Described(Descriptor::Linked { uri, declared_digest, labels }) => {
                (labels, None, Some(uri), declared_digest.filter(|digest| !digest.is_null()))
            }
            Self::Encoded(raw, labels) => (labels, Some(raw), None, None),
            Self::Described(Descriptor::Inline(..)) | Self::Unsupported => {
                return Object(&[]).write(writer);
            }
        };
        Sparse(&[
            ("declared_digest", if_some(&declared_digest)),
            ("filename", if_some(&labels.name)),
            ("mediaType", if_some(&labels.mime_type)),
            ("raw", if_some(&raw)),
            ("url", if_some(&url)),
        ])
        .write(writer)
    }
}
