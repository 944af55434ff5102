//! The descriptors that stand for an A2A message's or artifact's parts in its hash.

use alloc::{borrow::Cow, vec::Vec};

use crate::encoding::{
    Hash, base64,
    json::{self, Canonical, Json, Object, Writer},
};

/// Why an A2A message or artifact has no parts hash. Parts are counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PartError {
    /// There is no `parts` array.
    #[error("an A2A message or artifact is an object with a `parts` array")]
    NoParts,
    /// Readers would disagree on which artifact some parts belong to, or on their place in it.
    #[error("an artifact is unclear: {0}")]
    Artifact(&'static str),
    /// A part, or one of its members, has the wrong type.
    #[error("part {index}: {problem}")]
    Invalid {
        /// Which part.
        index: usize,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// A part is not plainly one of text, data and a file.
    #[error("part {index} is not exactly one of text, data, a file's bytes and a file's address")]
    Unsupported {
        /// Which part.
        index: usize,
    },
}

/// `{"parts": [descriptor, …]}`.
pub(crate) struct Descriptors<'a>(Vec<Descriptor<'a>>);

enum Descriptor<'a> {
    Text(Option<Json<'a>>),
    Data(Option<Json<'a>>),
    Inline(Hash, Labels<'a>),
    Linked { uri: Cow<'a, str>, declared_digest: Option<Json<'a>>, labels: Labels<'a> },
}

struct Labels<'a> {
    mime_type: Option<Cow<'a, str>>,
    name: Option<Cow<'a, str>>,
}

/// A part whose members have the right types.
enum Part<'a> {
    Described(Descriptor<'a>),
    Encoded(Cow<'a, str>, Labels<'a>),
    Unsupported,
}

type Checked<T> = Result<T, &'static str>;

/// Describes parts in the form of A2A 0.3, which is the only one that the protocol defines.
pub(crate) fn describe(holder: Json) -> Result<Descriptors, PartError> {
    describe_with(holder, read_v0_3)
}

/// Describes parts of A2A 0.3 or 1.0, so that one artifact has one hash in both.
pub(crate) fn describe_any(holder: Json) -> Result<Descriptors, PartError> {
    describe_with(holder, |part| {
        let read = if part.present("kind").is_some() { read_v0_3(part) } else { read_v1(part) };
        // Such a name is left out of the hash, and yet the SDKs read it.
        let other_spelling = part.get("file").and_then(|file| file.present("mime_type"));
        match (read?, other_spelling.or(part.present("media_type"))) {
            _ if has_other_content(part) => Ok(Part::Unsupported),
            (Part::Encoded(..) | Part::Described(Descriptor::Linked { .. }), Some(_)) => {
                Err("a file's media type is named `mediaType`, or `mimeType` in A2A 0.3")
            }
            (read, _) => Ok(read),
        }
    })
}

/// Whether a part has content that its hash leaves out, which a reader of another version of A2A,
/// or an SDK with a form of its own, might show.
fn has_other_content(part: Json) -> bool {
    let has = |name: &&str| part.present(name).is_some();
    let Some(kind) = part.present("kind").and_then(Json::as_str) else {
        return ["file", "content"].iter().any(has);
    };
    let has_both = |file: Json| file.present("bytes").and(file.present("uri")).is_some();
    let contents = ["text", "data", "file", "raw", "url", "content"];
    contents.iter().filter(|name| **name != kind).any(has) || part.get("file").is_some_and(has_both)
}

/// Every part's types are checked first; then the first faulty part decides.
fn describe_with(holder: Json, read: fn(Json) -> Checked<Part>) -> Result<Descriptors, PartError> {
    let parts = holder.get("parts").and_then(Json::as_array).ok_or(PartError::NoParts)?;
    let checked = parts.into_iter().enumerate().map(|(index, part)| {
        let part = if part.is_object() { read(part) } else { Err("it is not an object") };
        part.map_err(|problem| PartError::Invalid { index, problem })
    });
    let checked: Vec<_> = checked.collect::<Result<_, _>>()?;
    let described = checked.into_iter().enumerate().map(|(index, part)| match part {
        Part::Described(descriptor) => Ok(descriptor),
        Part::Encoded(text, labels) => match base64::decode_standard(&text) {
            Some(bytes) => Ok(Descriptor::Inline(Hash::of(bytes), labels)),
            None => Err(PartError::Invalid { index, problem: "the file's bytes are not base64" }),
        },
        Part::Unsupported => Err(PartError::Unsupported { index }),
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
    // With two contents, a reader might show the one that the hash left out.
    Ok(match (part.present("text"), part.present("data"), raw, url) {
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
