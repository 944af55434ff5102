//! Edits our own entry in an agent's settings, and leaves every other byte as it is.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::Context;
use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstObject, CstRootNode},
    json,
};

use super::agents::CodingAgent;

/// Our entry is known by its key file's name, so that a hook that the user wrote is left alone.
pub(super) const KEY_FILE: &str = "vitni-hook.key";

const MAX_BYTES: usize = 16 << 20;

pub(super) struct Settings {
    path: PathBuf,
    /// The text as it was read, which is empty if there is no file.
    original: String,
    root: CstRootNode,
}

impl Settings {
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        // People link their settings to a repository of dotfiles, and the link has to survive.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let read = || {
            let original = match vitni_store::read_text(&path, MAX_BYTES) {
                Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
                text => String::from_utf8(text?.to_vec())?,
            };
            anyhow::Ok((CstRootNode::parse(&original, &ParseOptions::default())?, original))
        };
        let (root, original) =
            read().with_context(|| format!("cannot read the settings {}", path.display()))?;
        Ok(Self { path, original, root })
    }

    /// Has the agent run `command` after every tool call. An earlier entry of ours is updated where
    /// it stands.
    pub(super) fn add(&self, agent: CodingAgent, command: &str) -> anyhow::Result<()> {
        let unexpected = |what: &str| {
            format!(
                "in {}, {what} is not what the agent's documentation describes",
                self.path.display()
            )
        };
        let top = self.root.object_value_or_create().with_context(|| unexpected("the JSON"))?;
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
        let hooks = self.root.object_value().and_then(|top| top.get("hooks"));
        let Some((events, hooks)) = hooks.as_ref().and_then(|it| it.object_value()).zip(hooks)
        else {
            return;
        };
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
        if self.is_changed() && events.properties().is_empty() {
            hooks.remove();
        }
    }

    pub(super) fn is_changed(&self) -> bool {
        self.root.to_string() != self.original
    }

    /// Replaces the file in one step, if anything has changed.
    pub(super) fn save(&self) -> anyhow::Result<()> {
        if !self.is_changed() {
            return Ok(());
        }
        (self.path.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| vitni_store::replace_file(&self.path, self.root.to_string().as_bytes()))
            .with_context(|| format!("cannot write the settings {}", self.path.display()))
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
