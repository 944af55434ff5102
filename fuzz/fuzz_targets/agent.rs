//! The readers of the hook and the gate. The input's first line says which one takes the rest.
#![no_main]

// The hook is part of the binary, which no crate can depend on.
#[allow(dead_code)]
#[path = "../../vitni-verify/src/hook/agents.rs"]
mod agents;
#[path = "../../vitni-verify/src/hook/event.rs"]
mod event;
#[path = "../../vitni-verify/src/hook/settings.rs"]
mod settings;

use std::{fs, sync::LazyLock};

use clap::ValueEnum;
use serde_json::{Value, value::RawValue};
use tempfile::TempDir;
use vitni::{Keyring, Performer, SigningKey, Verifier};
use vitni_fuzz::split_first_line;
use vitni_gate::{Definition, GateError, JudgeOptions, Project};

use {agents::CodingAgent, event::ToolCall, settings::Settings};

const FILES: [&str; 5] = ["top", ".a", "src/a.c", "src/a/b.c", "src/a/{b}/é [c]"];

static SIGNER: LazyLock<Performer> =
    LazyLock::new(|| Performer::new("x", "k", SigningKey::generate()));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (reader, bytes) = split_first_line(input);
    let text = String::from_utf8_lossy(bytes);
    match reader {
        b"event" => an_event_that_is_read_can_be_signed(&text),
        b"settings" => settings_get_our_entry_once_and_lose_it_again(&text),
        b"config" => a_check_is_written_as_it_was_read(bytes),
        b"pattern" => inputs_and_editable_reach_the_same_files(&text),
        b"ignore" => ignore_rules_only_leave_files_out(bytes),
        _ => {}
    }
});

fn an_event_that_is_read_can_be_signed(event: &str) {
    let Ok(call) = ToolCall::read(event) else { return };
    assert!(!call.to_string().contains(char::is_control), "unsafe to print");
    for json in [&call.input, &call.output] {
        serde_json::from_str::<&RawValue>(json).unwrap();
    }
    SIGNER.sign(call.action().unwrap()).unwrap();
}

fn settings_get_our_entry_once_and_lose_it_again(original: &str) {
    let command = format!("vitni-verify hook --key '/a \"b\"/{}' --journal j", settings::KEY_FILE);
    let without_ours = |text: &str| {
        let settings = Settings::parse(text).unwrap();
        settings.remove();
        settings.to_string()
    };
    for &agent in CodingAgent::value_variants() {
        let with_ours = |text: &str| {
            let settings = Settings::parse(text)?;
            settings.add(agent, &command).map(|()| settings.to_string())
        };
        let Ok(installed) = with_ours(original) else { continue };
        assert_eq!(with_ours(&installed).unwrap(), installed);
        let removed = without_ours(&installed);
        assert_eq!(without_ours(&removed), removed);

        // Some agents read only strict JSON, so strict JSON has to stay strict.
        let Ok(Value::Object(before)) = serde_json::from_str(original) else { continue };
        let [installed, removed] =
            [installed, removed].map(|text| serde_json::from_str::<Value>(&text).unwrap());
        for event in agent.events() {
            let entries = installed["hooks"][event].to_string();
            assert!(entries.contains(&Value::from(&*command).to_string()));
        }
        for (name, value) in before.iter().filter(|(name, _)| *name != "hooks") {
            assert!(installed[name] == *value && removed[name] == *value);
        }
    }
}

fn a_check_is_written_as_it_was_read(config: &[u8]) {
    let folder = folder_of_files();
    let path = folder.path().join("other.toml");
    fs::write(&path, config).unwrap();
    let Ok(project) = Project::open(path) else { return };
    _ = number_of_inputs(&project);
    match Project::init(folder.path(), &project.checks()[0]) {
        Ok((written, _)) => assert_eq!(written.checks(), &project.checks()[..1]),
        Err(error) => assert!(matches!(error, GateError::Pattern { .. }), "{error}"),
    }
}

/// The inputs come from a walk that skips folders, and `editable` is matched against every path.
fn inputs_and_editable_reach_the_same_files(pattern: &str) {
    let folder = folder_of_files();
    let mut check = Definition::of_whole_project("a", vec!["make".into()], "x").unwrap();
    check.editable = Some(vec![pattern.into()]);
    let project = Project::new(folder.path(), vec![check.clone()]);
    let Ok(files) = project.review(&SIGNER).and_then(|review| review.files(&check)) else { return };

    let check = Definition::new("a", vec!["make".into()], vec![pattern.into()], "x").unwrap();
    let inputs = match number_of_inputs(&Project::new(folder.path(), vec![check])) {
        Err(GateError::NoMatch { .. }) => 0,
        inputs => inputs.unwrap(),
    };
    assert_eq!(inputs, FILES.iter().filter(|path| files.is_editable(path)).count());
}

fn ignore_rules_only_leave_files_out(rules: &[u8]) {
    let folder = folder_of_files();
    fs::write(folder.path().join(".gitignore"), rules).unwrap();
    let check = Definition::of_whole_project("a", vec!["make".into()], "x").unwrap();
    if let Ok(inputs) = number_of_inputs(&Project::new(folder.path(), vec![check])) {
        assert!((1..=FILES.len() + 1).contains(&inputs));
    }
}

fn folder_of_files() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir_all(folder.path().join("src/a/{b}")).unwrap();
    FILES.iter().for_each(|path| fs::write(folder.path().join(path), "").unwrap());
    folder
}

fn number_of_inputs(project: &Project) -> Result<usize, GateError> {
    let report = project.judge(&Verifier::new(Keyring::new()), &JudgeOptions::default())?;
    Ok(report.checks[0].files)
}
