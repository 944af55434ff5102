//! Edits our own entry in an agent's settings, and leaves every other byte as it is.

use std::{collections::BTreeSet, fmt};

use anyhow::{Context, ensure};
use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstObject, CstRootNode},
    json,
};
use vitni::text::Quoted;

use super::agents::CodingAgent;

/// Our entry is known by its key file's name, so that a hook that the user wrote is left alone.
pub(super) const KEY_FILE: &str = "vitni-hook.key";

/// The text of a settings file: JSON, which may have comments.
pub(super) struct Settings(CstRootNode);

impl Settings {
    pub(super) fn parse(text: &str) -> anyhow::Result<Self> {
        let root = CstRootNode::parse(text, &ParseOptions::default())?;
        // Of two members with one name, we would edit the first, and the agent would read the last.
        let top = root.object_value();
        let hooks = top.as_ref().and_then(|top| top.object_value("hooks"));
        for object in top.iter().chain(&hooks) {
            let mut names = BTreeSet::new();
            for name in object.properties().iter().filter_map(|it| it.name()?.decoded_value().ok())
            {
                ensure!(names.insert(name.clone()), "the name {} is there twice", Quoted(&name));
            }
        }
        Ok(Self(root))
    }

    /// Has the agent run `command` after every tool call. An earlier entry of ours is updated where
    /// it stands.
    pub(super) fn add(&self, agent: CodingAgent, command: &str) -> anyhow::Result<()> {
        let unexpected = |what| format!("{what} is not what the agent's documentation describes");
        let top = self.0.object_value_or_create().with_context(|| unexpected("the JSON"))?;
        if agent == CodingAgent::Cursor && top.get("version").is_none() {
            top.insert(0, "version", json!(1));
        }
        let hooks = top.object_value_or_create("hooks").with_context(|| unexpected("hooks"))?;
        for event in agent.events() {
            let entries = hooks.array_value_or_create(event).with_context(|| unexpected(event))?;
            let own = own_handlers(&entries);
            for old in own.iter().filter_map(|handler| handler.get("command")) {
                old.set_value(command.into());
            }
            // An entry with no matcher is for every tool.
            match agent {
                _ if !own.is_empty() => continue,
                CodingAgent::Cursor => entries.append(json!({"command": command})),
                _ => entries.append(json!({"hooks": [{"type": "command", "command": command}]})),
            };
        }
        Ok(())
    }

    /// Takes out our entries, and the lists and objects that held nothing else.
    pub(super) fn remove(&self) {
        let hooks = self.0.object_value().and_then(|top| top.get("hooks"));
        let Some((events, hooks)) = hooks.as_ref().and_then(|it| it.object_value()).zip(hooks)
        else {
            return;
        };
        let had_events = !events.properties().is_empty();
        for event in events.properties() {
            let Some(entries) = event.array_value().filter(|it| !own_handlers(it).is_empty())
            else {
                continue;
            };
            for entry in objects(&entries) {
                match entry.array_value("hooks") {
                    Some(group) if objects(&group).any(|handler| !is_ours(&handler)) => {
                        objects(&group).filter(is_ours).for_each(CstObject::remove);
                    }
                    _ if handlers(&entry).iter().any(is_ours) => entry.remove(),
                    _ => {}
                }
            }
            if entries.elements().is_empty() {
                event.remove();
            }
        }
        if had_events && events.properties().is_empty() {
            hooks.remove();
        }
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn objects(list: &CstArray) -> impl Iterator<Item = CstObject> + use<> {
    list.elements().into_iter().filter_map(|element| element.as_object())
}

/// Cursor lists each handler by itself, and the other agents list groups of handlers.
fn handlers(entry: &CstObject) -> Vec<CstObject> {
    entry
        .array_value("hooks")
        .map_or_else(|| vec![entry.clone()], |group| objects(&group).collect())
}

fn own_handlers(entries: &CstArray) -> Vec<CstObject> {
    objects(entries).flat_map(|entry| handlers(&entry)).filter(is_ours).collect()
}

fn is_ours(handler: &CstObject) -> bool {
    let command = || handler.get("command")?.value()?.as_string_lit()?.decoded_value().ok();
    command().is_some_and(|command| command.contains(" hook --key ") && command.contains(KEY_FILE))
}
