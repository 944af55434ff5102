//! Where each coding agent keeps its hooks, as its own documentation says.

use std::{env, path::PathBuf};

use anyhow::Context;
use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum CodingAgent {
    /// Anthropic's Claude Code
    #[value(alias = "claude")]
    ClaudeCode,
    /// OpenAI's Codex
    Codex,
    /// Cursor
    Cursor,
    /// Google's Gemini CLI
    #[value(alias = "gemini")]
    GeminiCli,
}

impl CodingAgent {
    /// The agent's name on our command line, which is also its performer id.
    pub(super) fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
    }

    /// The events that together report every finished tool call.
    pub(super) fn events(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode => &["PostToolUse", "PostToolUseFailure"],
            Self::Codex => &["PostToolUse"],
            Self::Cursor => &["postToolUse", "postToolUseFailure"],
            Self::GeminiCli => &["AfterTool"],
        }
    }

    /// The user's own settings, which apply in every project.
    pub(super) fn settings_file(self) -> anyhow::Result<PathBuf> {
        Ok(match self {
            Self::ClaudeCode => folder("CLAUDE_CONFIG_DIR", ".claude")?.join("settings.json"),
            Self::Codex => folder("CODEX_HOME", ".codex")?.join("hooks.json"),
            Self::Cursor => home()?.join(".cursor/hooks.json"),
            Self::GeminiCli => folder("GEMINI_CLI_HOME", "")?.join(".gemini/settings.json"),
        })
    }

    /// What the user has to do before the agent calls a new hook.
    pub(super) fn activation(self) -> &'static str {
        match self {
            Self::Codex => "Codex calls the hook only once you have trusted it: type /hooks there.",
            _ => "Start a new session of the agent, so that it reads its settings again.",
        }
    }
}

pub(super) fn is_finishing_event(name: &str) -> bool {
    CodingAgent::value_variants().iter().any(|agent| agent.events().contains(&name))
}

/// The folder that a variable names, or else its usual place in the user's home.
pub(super) fn folder(variable: &str, in_home: &str) -> anyhow::Result<PathBuf> {
    match env::var_os(variable).filter(|value| !value.is_empty()) {
        Some(folder) => Ok(folder.into()),
        None => Ok(home()?.join(in_home)),
    }
}

fn home() -> anyhow::Result<PathBuf> {
    env::home_dir().context("cannot tell where your home folder is")
}
