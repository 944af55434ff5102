//! `hook install` and `hook remove`, in a scratch home.
#![cfg(unix)]

use std::{fs, os::unix::fs::PermissionsExt};

use super::*;

/// The home's name needs quoting in a shell.
const HOME: &str = "Jo's home";

fn in_home(folder: &Folder, words: &str) -> Command {
    let mut command = folder.command(words);
    command.env_clear().env("HOME", folder.path(HOME));
    command
}

fn hook(folder: &Folder, words: &str) -> Ran {
    Ran::of(&mut in_home(folder, &format!("hook {words}")))
}

fn shell(script: &str) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", script]);
    shell
}

#[test]
fn each_agent_gets_the_entries_that_it_documents_and_they_record() {
    for (agent, file, events) in [
        ("claude-code", ".claude/settings.json", &["PostToolUse", "PostToolUseFailure"][..]),
        ("codex", ".codex/hooks.json", &["PostToolUse"]),
        ("cursor", ".cursor/hooks.json", &["postToolUse", "postToolUseFailure"]),
        ("gemini-cli", ".gemini/settings.json", &["AfterTool"]),
    ] {
        let (folder, file) = (Folder::new(), format!("{HOME}/{file}"));
        hook(&folder, &format!("install {agent}")).expect(0, "Only hashes");
        let settings: Value = serde_json::from_str(&folder.read(&file)).unwrap();
        let first = &settings["hooks"][events[0]][0];
        let command =
            first.get("command").unwrap_or(&first["hooks"][0]["command"]).as_str().unwrap();
        let (mut expected, entry) = match agent {
            "cursor" => (json!({"version": 1}), json!({"command": command})),
            _ => (json!({}), json!({"hooks": [{"type": "command", "command": command}]})),
        };
        events.iter().for_each(|event| expected["hooks"][event] = json!([entry]));
        assert_eq!(settings, expected);

        with_event(&folder, shell(command), success()).expect(0, "");
        let data = folder.path(&format!("{HOME}/.local/share/vitni/{agent}"));
        let mut check = folder.command(&format!("check journal.jsonl --performer {agent}"));
        Ran::of(check.current_dir(&data)).expect(0, "local:Bash");
        assert_eq!(data.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        assert!(!data.join("content").exists());

        hook(&folder, &format!("remove {agent}")).expect(0, "Removed");
        assert!(!folder.read(&file).contains("hooks") && data.join("journal.jsonl").exists());
    }
}

#[test]
fn only_our_own_entry_changes_and_repeating_changes_nothing() {
    let folder = Folder::new();
    let theirs = r#"{
    // A comment, which Gemini CLI allows.
    "zebra": 1.50,
    "hooks": {
        "Stop": [],
        "AfterTool": [
            {"matcher": "x", "hooks": [{"type": "command", "command": "vitni-verify hook --key mine"}]}
        ]
    },
    "apple": true
}
"#;
    for theirs in [theirs.into(), theirs.replace('\n', "\r\n")] {
        let folder = Folder::new();
        folder.write("dotfile", &theirs);
        std::os::unix::fs::symlink("dotfile", folder.path("link")).unwrap();
        let key = || folder.read("data/vitni-hook.key");
        let install =
            |flags| hook(&folder, &format!("install gemini --settings link --dir data{flags}"));
        install("").expect(0, "is now");
        let (installed, first_key) = (folder.read("dotfile"), key());
        install("").expect(0, "was already");
        install(" --keep").expect(0, "--content");
        assert_eq!(folder.read("dotfile").matches(" --keep ").count(), 1);
        install("").expect(0, "Only hashes");
        assert_eq!((folder.read("dotfile"), key()), (installed, first_key));

        hook(&folder, "remove gemini --settings link").expect(0, "Removed");
        hook(&folder, "remove gemini --settings link").expect(0, "no hook of ours");
        assert_eq!(folder.read("dotfile"), theirs);
    }

    let shared = r#"{"hooks": {"PostToolUse": [{"hooks": [{"command": "v hook --key vitni-hook.key"}, {"command": "fmt"}]}]}}"#;
    folder.write("shared", shared);
    hook(&folder, "remove codex --settings shared").expect(0, "Removed");
    let left: Value = serde_json::from_str(&folder.read("shared")).unwrap();
    assert_eq!(left, json!({"hooks": {"PostToolUse": [{"hooks": [{"command": "fmt"}]}]}}));
}

#[test]
fn settings_that_are_not_understood_are_left_alone() {
    let folder = Folder::new();
    let (twice, deep) = (r#"{"hooks": {}, "hooks": {}}"#, "[".repeat(100_000));
    for text in [
        twice,
        &deep,
        r#"{"hooks": "#,
        "[]",
        r#"{"hooks": []}"#,
        r#"{"hooks": {"PostToolUse": {}}}"#,
    ] {
        folder.write("odd", text);
        hook(&folder, "install codex --settings odd").expect(2, "odd");
        assert_eq!(folder.read("odd"), text);
    }
    hook(&folder, "remove cursor").expect(0, "no hook of ours");
    assert!(!folder.path(HOME).exists());
}

#[test]
fn the_variables_that_move_an_agents_settings_are_followed() {
    for (agent, variable, file) in [
        ("claude-code", "CLAUDE_CONFIG_DIR", "settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("gemini-cli", "GEMINI_CLI_HOME", ".gemini/settings.json"),
    ] {
        let folder = Folder::new();
        let mut install = in_home(&folder, &format!("hook install {agent}"));
        install.env(variable, folder.path("moved")).env("XDG_DATA_HOME", folder.path("data"));
        Ran::of(&mut install).expect(0, "data/vitni");
        assert!(
            fs::exists(folder.path("moved").join(file)).unwrap() && !folder.path(HOME).exists()
        );
    }
}

#[test]
fn the_list_command_that_install_prints_shows_what_came_back() {
    let folder = Folder::new();
    let printed = hook(&folder, "install cursor --keep --settings hooks.json").expect(0, "").stdout;
    let settings: Value = serde_json::from_str(&folder.read("hooks.json")).unwrap();
    let command = settings["hooks"]["postToolUse"][0]["command"].as_str().unwrap();
    with_event(&folder, shell(command), success()).expect(0, "");
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_vitni-verify")).parent().unwrap();
    Ran::of(shell(printed.lines().last().unwrap()).env("PATH", binaries)).expect(0, "built");
}
