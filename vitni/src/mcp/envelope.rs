//! What a checker passes on. Parsers differ in how they read odd names, so a client gets only the
//! members that are listed here, in an envelope that has the request's own id.

use alloc::string::String;

use super::{
    Forward, RequestId,
    message::{Flaw, Message, object, without},
};
use crate::{
    encoding::json::{Json, Node},
    receipt::{Reason, Rejection},
};

/// The members of a result that asks for input.
pub(super) const ASKING: &[&str] = &["_meta", "resultType", "inputRequests", "requestState"];

/// The members of a result that hands over a task in revision 2025-11-25.
pub(super) const HANDLE: &[&str] = &["_meta", "resultType", "task"];

/// The members of a task's state. Its `result` is verified.
pub(super) const TASK: &[&str] = &[
    "_meta",
    "createdAt",
    "error",
    "inputRequests",
    "lastUpdatedAt",
    "pollInterval",
    "pollIntervalMs",
    "result",
    "resultType",
    "status",
    "statusMessage",
    "taskId",
    "ttl",
    "ttlMs",
];

/// A server's message, read as exactly one of a request, a result and an error.
pub(super) struct Envelope<'a> {
    root: Node<'a>,
    /// Set in a request or a notification.
    method: Option<Node<'a>>,
    /// Its `params`, `result` or `error`, with that name.
    body: Option<(&'static str, Node<'a>)>,
    /// The body, if members had to be left out of it.
    restricted: Option<String>,
}

impl<'a> Envelope<'a> {
    pub(super) fn read(message: &'a Message) -> Result<Self, Rejection> {
        if let Some(Flaw::Unreadable(error)) = &message.flaw {
            let detail = format_args!("the message is not JSON: {error}");
            return Err(Rejection::new(Reason::Malformed, detail));
        }
        let root = message.document.root();
        let repeats = Json::from(root).refuse_repeats();
        repeats.map_err(|error| Rejection::new(Reason::AmbiguousContent, error))?;
        let (method, result, error) =
            (message.get("method"), message.result(), message.get("error"));
        let body = match (method, result, error) {
            (Some(method), None, None) if method.is_string() => {
                root.get("params").map(|params| ("params", params))
            }
            (None, Some(result), None) => Some(("result", result)),
            (None, result, Some(error)) if result.is_none_or(Node::is_null) => {
                Some(("error", error))
            }
            _ => {
                let detail = "the message is not exactly one of a request, a result and an error";
                return Err(Rejection::new(Reason::Malformed, detail));
            }
        };
        Ok(Self { root, method, body, restricted: None })
    }

    /// Leaves all but these members out of a body that no receipt covers.
    pub(super) fn restrict(&mut self, allowed: &[&str]) {
        let is_other = |name: &str| !allowed.contains(&name);
        let body = self.body.map(|(_, body)| body);
        let body = body.filter(|body| body.members().any(|(name, _)| is_other(&name)));
        self.restricted = body.map(|body| without(body, is_other));
    }

    /// What the client gets. `id` is that of the request that the message answers.
    pub(super) fn close(&self, id: Option<&RequestId>) -> Forward {
        let own_id = || self.root.present("id").map(Node::raw);
        let body =
            self.body.map(|(name, body)| (name, self.restricted.as_deref().unwrap_or(body.raw())));
        let members = [
            Some(("jsonrpc", r#""2.0""#)),
            id.map(RequestId::as_json).or_else(own_id).map(|id| ("id", id)),
            self.method.map(|method| ("method", method.raw())),
            body,
        ];
        let members = members.iter().flatten();
        // A long result is not copied if the message has just these members already.
        let is_there = |(name, text): &(&str, &str)| {
            self.root
                .get(name)
                .is_some_and(|it| core::ptr::eq(it.raw(), *text) || it.raw() == *text)
        };
        if self.root.members().count() == members.clone().count() && members.clone().all(is_there) {
            return Forward::Unchanged;
        }
        Forward::Rewritten(object(members.map(|(name, text)| ((*name).into(), *text))))
    }
}
