//! Reads an agent's report of a finished tool call.
//!
//! The agents name the same things differently, and no two names clash. So one reader takes them
//! all, without being told which agent is calling.

use std::{collections::BTreeMap, fmt};

use anyhow::{Context, bail};
use serde_json::value::RawValue;
use vitni::{
    Action, Cause, Cost, Status,
    content::ContentHash,
    json::{self, Document},
    text::Quoted,
};

pub(super) struct ToolCall {
    tool: String,
    conversation: Option<String>,
    /// The JSON of what the tool was asked.
    pub(super) input: String,
    /// The JSON of what it returned.
    pub(super) output: String,
    status: Status,
    wall_ms: u64,
}

impl ToolCall {
    pub(super) fn read(event: &str) -> anyhow::Result<Self> {
        let event = Object::parse(event).context("the event on stdin is not a JSON object")?;
        let tool = event.text("tool_name").filter(|name| !name.is_empty());
        let tool = tool.context("the event has no tool_name")?;
        let name = event.text("hook_event_name").unwrap_or_default();
        let response = event.first(&["tool_response", "tool_output"]);
        let error = event.first(&["error", "error_message"]);
        let output = match (response, error) {
            (Some(response), _) => response.into(),
            (None, Some(error)) => format!(r#"{{"error":{error}}}"#),
            // A tool may return nothing, but a call that has not run yet must not get a receipt.
            (None, None) if super::agents::is_finishing_event(&name) => "null".into(),
            (None, None) => bail!(
                "the event for {} has no result: call the hook after the tool, not before",
                Quoted(&tool)
            ),
        };
        let has_failed =
            name.ends_with("Failure") || event.has_error() || event.has("error_message");
        // Cursor gives the response as JSON inside a string. Another agent's string is a tool's text.
        let inner = event.text("tool_output");
        let millis =
            event.first(&["duration_ms", "duration"]).and_then(|it| it.parse::<f64>().ok());
        Ok(Self {
            conversation: event.text("conversation_id").or_else(|| event.text("session_id")),
            input: tidy(event.first(&["tool_input"]).unwrap_or("null")),
            status: if has_failed {
                failure(&event)
            } else {
                status_of_response(inner.as_ref().unwrap_or(&output))
            },
            output: tidy(&output),
            wall_ms: millis
                .filter(|millis| *millis < 1e15)
                .map_or(0, |millis| millis.round() as u64),
            tool,
        })
    }

    pub(super) fn action(&self) -> anyhow::Result<Action> {
        let action = Action::local(&self.tool, self.input.as_bytes(), self.output.as_bytes())?;
        let action = action.status(self.status).cost(Cost::new(0, 0, self.wall_ms));
        Ok(self.conversation.iter().fold(action, Action::requester))
    }
}

impl fmt::Display for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the call of {}", Quoted(&self.tool))?;
        self.conversation.iter().try_for_each(|id| write!(f, " in the conversation {}", Quoted(id)))
    }
}

fn failure(event: &Object) -> Status {
    match event.text("failure_type").as_deref() {
        Some("timeout") => Status::Failed(Cause::Timeout),
        Some("permission_denied") => Status::Rejected(Cause::MandateExceeded),
        _ if event.is("is_interrupt", "true") => Status::Failed(Cause::DeliveryFail),
        _ => Status::Failed(Cause::UpstreamError),
    }
}

/// Some agents have no event for a failure, and only the response says that the tool failed.
fn status_of_response(response: &str) -> Status {
    let Ok(response) = Object::parse(response) else { return Status::Ok };
    let exit_code =
        response.first(&["exitCode", "exit_code"]).and_then(|it| it.parse::<i64>().ok());
    if response.has_error()
        || response.is("isError", "true")
        || response.is("success", "false")
        || exit_code.is_some_and(|code| code != 0)
    {
        Status::Failed(Cause::UpstreamError)
    } else if response.is("interrupted", "true") {
        Status::Partial(Cause::DeliveryFail)
    } else {
        Status::Ok
    }
}

/// Canonical JSON, so that anyone with the same value gets the same hash. A value that has no
/// canonical form, or would lose digits in it, stays as the agent wrote it.
fn tidy(value: &str) -> String {
    let document = Document::parse(value.as_bytes()).ok();
    let is_exact = |it: &Document| ContentHash::of_json(it).is_ok_and(|hash| hash.exact.is_none());
    document
        .filter(is_exact)
        .and_then(|it| json::canonical(&it).ok())
        .unwrap_or_else(|| value.into())
}

/// A JSON object whose members are left as text. An agent may cut a tool's output in the middle of
/// a character, or nest it very deep, and such a call still has to get its receipt.
struct Object<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    fn parse(text: &'a str) -> anyhow::Result<Self> {
        // serde's own message would repeat a string, which may be a secret.
        serde_json::from_str(text).map(Self).map_err(|error| {
            anyhow::anyhow!("it goes wrong at line {}, column {}", error.line(), error.column())
        })
    }

    /// The JSON of the first of these members that is there, and is not null.
    fn first(&self, names: &[&str]) -> Option<&'a str> {
        names
            .iter()
            .filter_map(|name| Some(self.0.get(*name).copied()?.get()))
            .find(|it| *it != "null")
    }

    fn has(&self, name: &str) -> bool {
        self.first(&[name]).is_some()
    }

    fn has_error(&self) -> bool {
        self.first(&["error"]).is_some_and(|error| !matches!(error, "false" | "0" | r#""""#))
    }

    fn is(&self, name: &str, json: &str) -> bool {
        self.first(&[name]) == Some(json)
    }

    fn text(&self, name: &str) -> Option<String> {
        serde_json::from_str(self.first(&[name])?).ok()
    }
}
