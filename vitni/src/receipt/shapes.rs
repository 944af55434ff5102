//! The objects in which MCP and A2A deliver outputs, and the members that each may have.
//!
//! A receipt covers an output, and not the objects around it. SDKs differ in what they read there:
//! some take `artifact_update` for `artifactUpdate`, and some ignore letter case. So an object with
//! a member that is not in [the table](Shape::members) is refused, whatever that member holds.

use alloc::borrow::Cow;
use core::{
    mem,
    ops::ControlFlow::{self, Continue},
};

use super::{Binding, carrier::Carrier, content::ContentError};
use crate::encoding::json::Json;
use {Holds::*, Shape::*};

/// A kind of object. `Reply` is A2A 1.0's choice of a task, a message or an update.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Response,
    Error,
    McpTask,
    McpResult,
    Reply,
    Task,
    Status,
    StatusUpdate,
    ArtifactUpdate,
    Artifact,
    Message,
    PartV1,
    PartV03,
    File,
}

/// What a member may hold, besides null.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    /// Any value. It is either hashed, or documented as outside the receipt.
    Any,
    /// Any value, under a name that shows its object to be of MCP or A2A.
    Mark,
    Text,
    Flag,
    Word(&'static str),
    /// An object of one of these shapes. No object has two such members.
    One(&'static [Shape]),
    Many(&'static [Shape]),
}

/// What may stand alone. All but the first may be the result of a JSON-RPC response.
const TOP: &[Shape] =
    &[Response, McpResult, McpTask, Reply, Task, StatusUpdate, ArtifactUpdate, Artifact, Message];
const PART: &[Shape] = &[PartV1, PartV03];

impl Shape {
    #[rustfmt::skip]
    fn members(self) -> &'static [(&'static str, Holds)] {
        match self {
            Response => const { &[
                ("jsonrpc", Mark), ("id", Any), ("result", One(TOP.split_at(1).1)), ("error", One(&[Error])),
            ] },
            Error => &[("code", Any), ("message", Any), ("data", Any)],
            McpTask => &[
                ("taskId", Mark), ("status", Text), ("statusMessage", Any), ("resultType", Any), ("_meta", Mark),
                ("createdAt", Any), ("lastUpdatedAt", Any), ("ttl", Any), ("ttlMs", Any), ("pollInterval", Any),
                ("pollIntervalMs", Any), ("result", One(&[McpResult])), ("error", One(&[Error])),
            ],
            // A result may have other members too, since they are hashed with it.
            McpResult => &[("content", Mark), ("structuredContent", Mark), ("isError", Mark)],
            Reply => &[
                ("task", One(&[Task, McpTask])), ("message", One(&[Message])),
                ("statusUpdate", One(&[StatusUpdate])), ("artifactUpdate", One(&[ArtifactUpdate])),
            ],
            Task => &[
                ("kind", Word("task")), ("id", Text), ("contextId", Mark), ("status", One(&[Status])),
                ("artifacts", Many(&[Artifact])), ("history", Any), ("metadata", Any),
            ],
            Status => &[("state", Any), ("timestamp", Any), ("message", One(&[Message]))],
            StatusUpdate => &[
                ("kind", Word("status-update")), ("taskId", Text), ("contextId", Mark),
                ("status", One(&[Status])), ("final", Any), ("metadata", Any),
            ],
            ArtifactUpdate => &[
                ("kind", Word("artifact-update")), ("taskId", Text), ("contextId", Mark),
                ("artifact", One(&[Artifact])), ("append", Flag), ("lastChunk", Flag), ("metadata", Any),
            ],
            Artifact => &[
                ("artifactId", Text), ("name", Any), ("description", Any), ("parts", Many(PART)),
                ("extensions", Any), ("metadata", Any),
            ],
            Message => &[
                ("kind", Word("message")), ("messageId", Text), ("taskId", Text), ("contextId", Mark), ("role", Any),
                ("parts", Many(PART)), ("referenceTaskIds", Any), ("extensions", Any), ("metadata", Any),
            ],
            PartV1 => &[
                ("text", Any), ("data", Any), ("raw", Any), ("url", Any), ("filename", Any), ("mediaType", Any),
                ("metadata", Any),
            ],
            PartV03 => &[("kind", Any), ("text", Any), ("data", Any), ("file", One(&[File])), ("metadata", Any)],
            File => &[("bytes", Any), ("uri", Any), ("declared_digest", Any), ("name", Any), ("mimeType", Any)],
        }
    }

    fn holds(self, name: &str) -> Option<Holds> {
        self.members().iter().find(|(known, _)| *known == name).map(|(_, holds)| *holds)
    }

    /// The members that keep `object` from having this shape, and whether each is in the table.
    fn misfits(self, object: Json<'_>) -> impl Iterator<Item = (Cow<'_, str>, bool)> {
        let mut has_one = false;
        object.members().filter_map(move |(name, value)| {
            let fits = match self.holds(&name) {
                None => return Some((name, false)),
                Some(_) if value.is_null() => true,
                Some(Any | Mark) => true,
                Some(Text) => value.as_str().is_some(),
                Some(Flag) => value.is_bool(),
                Some(Word(word)) => value.as_str().as_deref() == Some(word),
                Some(One(_)) if mem::replace(&mut has_one, true) => return Some((name, false)),
                Some(One(_)) => value.is_object(),
                Some(Many(_)) => value.is_array(),
            };
            (!fits).then_some((name, true))
        })
    }

    /// Which of `shapes` the value has. If none, the error is about the nearest one.
    fn of(value: Json, shapes: &[Self]) -> Result<Self, ContentError> {
        let may_be_result = shapes.contains(&McpResult);
        let is_result = || {
            Carrier::of(value).is_some_and(|carrier| carrier.binding != Binding::A2a)
                || McpResult.members().iter().any(|(name, _)| value.get(name).is_some())
        };
        let closed = shapes.iter().copied().filter(|shape| *shape != McpResult);
        if may_be_result && is_result() {
            Ok(McpResult)
        } else if !value.is_object() {
            Err(ContentError::NotAnObject)
        } else if let Some(shape) = closed.clone().find(|it| it.misfits(value).next().is_none()) {
            Ok(shape)
        } else {
            let nearest = closed.min_by_key(|shape| shape.misfits(value).count());
            match nearest.and_then(|shape| shape.misfits(value).next()) {
                _ if may_be_result && !is_of_protocol(value) => Ok(McpResult),
                Some((name, true)) => Err(ContentError::WrongType(name.into())),
                Some((name, false)) => Err(ContentError::UnknownMember(name.into())),
                None => Ok(McpResult),
            }
        }
    }
}

/// Whether a value has a member that only MCP or A2A would give it. This decides only whether the
/// lack of a receipt is reported as such.
pub(crate) fn is_of_protocol(value: Json) -> bool {
    value.members().any(|(name, value)| {
        TOP.iter().any(|shape| match shape.holds(&name) {
            Some(One([Status | Error])) => false,
            Some(One(_) | Many(_)) => value.is_object() || value.is_array(),
            holds => holds == Some(Mark),
        })
    })
}

/// An object whose content needs a receipt.
#[derive(Clone, Copy)]
pub(crate) enum Output {
    /// An MCP result or a local output.
    Result,
    Message,
    /// An artifact, or one chunk of it.
    Artifact {
        appends: bool,
        is_last: bool,
    },
}

/// Takes each output, or each value that is refused, and says whether to go on reading.
type Visit<'a, 'f> = &'f mut dyn FnMut(Json<'a>, Result<Output, ContentError>) -> ControlFlow<()>;

struct Reader<'a, 'f> {
    visit: Visit<'a, 'f>,
    task_id: Option<Cow<'a, str>>,
}

impl<'a> Reader<'a, '_> {
    /// `outer` is the object that `value` is a member of.
    fn read(&mut self, value: Json<'a>, shapes: &[Shape], outer: Option<Json>) -> ControlFlow<()> {
        let shape = match Shape::of(value, shapes) {
            Ok(McpResult) => return (self.visit)(value, Ok(Output::Result)),
            Ok(shape) => shape,
            Err(error) => return (self.visit)(value, Err(error)),
        };
        if matches!(shape, Task | StatusUpdate | ArtifactUpdate | Message) && self.task_id.is_none()
        {
            self.task_id =
                value.get(if shape == Task { "id" } else { "taskId" }).and_then(Json::as_str);
        }
        if matches!(shape, Artifact | Message) {
            let is_set =
                |name| outer.and_then(|update| update.get(name)).is_some_and(Json::is_true);
            let output = match shape {
                Message => Output::Message,
                _ => Output::Artifact { appends: is_set("append"), is_last: is_set("lastChunk") },
            };
            return (self.visit)(value, require_known_parts(value).map(|()| output));
        }
        value.members().filter(|(_, inner)| !inner.is_null()).try_for_each(|(name, inner)| {
            match shape.holds(&name) {
                // Agents report progress here, so a status message needs no receipt.
                Some(One(_)) if shape == Status && Carrier::of(inner).is_none() => Continue(()),
                Some(One(shapes)) => self.read(inner, shapes, Some(value)),
                Some(Many(shapes)) => inner.items().try_for_each(|it| self.read(it, shapes, None)),
                _ => Continue(()),
            }
        })
    }
}

/// Shows `visit` the outputs in a reply. Returns the id of the A2A task that the reply is about.
pub(crate) fn read<'a>(reply: Json<'a>, visit: Visit<'a, '_>) -> Option<Cow<'a, str>> {
    let mut reader = Reader { visit, task_id: None };
    _ = reader.read(reply, TOP, None);
    reader.task_id
}

/// Fails unless `value` is an A2A artifact or message with only the members in the table.
pub(crate) fn require_known(value: Json) -> Result<(), ContentError> {
    Shape::of(value, &[Artifact, Message]).and_then(|_| require_known_parts(value))
}

/// Fails unless each part of an artifact or message has only the members in the table.
pub(crate) fn require_known_parts(value: Json) -> Result<(), ContentError> {
    for part in value.get("parts").into_iter().flat_map(Json::items) {
        Shape::of(part, PART)?;
        part.present("file").map(|file| Shape::of(file, &[File])).transpose()?;
    }
    Ok(())
}
