//! Which files are inputs, and when they have changed.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::*;

/// The paths in the manifest of a run with these patterns.
fn inputs(folder: &Folder, patterns: &[&str]) -> Vec<String> {
    folder.ok(&format!("run --name list --input {} -- true", patterns.join(" ")));
    let receipt = vitni::Receipt::read_unverified(&folder.journal().pop().unwrap()).unwrap();
    let manifest = folder.read(&format!(".vitni/content/{}", receipt.inputs_hash));
    let manifest: Value = serde_json::from_str(&manifest).unwrap();
    manifest["files"].as_object().unwrap().keys().cloned().collect()
}

#[test]
fn adding_removing_renaming_and_editing_are_named_and_touching_is_not() {
    let folder = project(UNIT);
    folder.put("src/old.txt", "same");
    folder.ok("run unit");
    folder.write("src/a.txt", "a");
    folder.write("elsewhere.txt", "new");
    folder.gate(0, "READY");

    folder.write("src/a.txt", "b");
    fs::rename(folder.path("src/old.txt"), folder.path("src/.new")).unwrap();
    let changes = [("added", "src/.new"), ("changed", "src/a.txt"), ("removed", "src/old.txt")];
    let changes = changes.map(|(change, path)| json!({"change": change, "path": path}));
    assert_eq!(folder.first_check()["changes"], json!(changes));
}

#[test]
fn patterns_start_at_the_project_and_a_star_stays_in_its_folder() {
    let folder = project(UNIT);
    for path in ["a.c", "lib/b.c", "lib/deep/c.c", "lib/.git/x.c", ".git/x.c", ".vitni/x.c"] {
        folder.put(path, "");
    }
    assert_eq!(inputs(&folder, &["./*.c"]), ["a.c"]);
    assert_eq!(inputs(&folder, &["*/*.c"]), ["lib/b.c"]);
    assert_eq!(inputs(&folder, &["**/*.c"]), ["a.c", "lib/b.c", "lib/deep/c.c"]);
    assert_eq!(inputs(&folder, &["lib/**", "lib/b.c"]), ["lib/b.c", "lib/deep/c.c"]);
    assert_eq!(inputs(&folder, &["{lib/deep,src}/*"]), ["lib/deep/c.c", "src/a.txt"]);
}

#[test]
fn ignore_files_in_the_project_apply_and_are_inputs() {
    let folder = project(UNIT);
    folder.put(".gitignore", "\u{feff}*.log\r\nbuild/\r\n");
    folder.put("src/.gitignore", "!kept.log\n.gitignore\n");
    folder.put("src/.ignore", "a.txt");
    folder.put(".git/info/exclude", "a.txt");
    for path in ["src/x.log", "src/kept.log", "src/build/out"] {
        folder.put(path, "");
    }
    let expected = [".gitignore", "src/.gitignore", "src/.ignore", "src/a.txt", "src/kept.log"];
    assert_eq!(inputs(&folder, &["src/**"]), expected);
}

#[test]
fn a_run_is_fresh_in_another_checkout_whatever_is_above_it() {
    let folder = project(UNIT);
    folder.ok("run unit");
    folder.put("other/.gitignore", "a.txt");
    for path in ["vitni.toml", "src/a.txt", JOURNAL] {
        folder.put(&format!("other/copy/{path}"), &folder.read(path));
    }
    folder.run("gate --config other/copy/vitni.toml").expect(0, "READY");
}

#[test]
fn a_link_to_a_file_is_its_targets_name_and_content() {
    let folder = project(UNIT);
    folder.write("one", "same");
    folder.write("two", "same");
    let point = |target| symlink(target, folder.path("src/link")).unwrap();
    point("../one");
    folder.ok("run unit");
    folder.write("one", "other");
    folder.gate(3, "src/link");
    folder.remove("src/link");
    point("../two");
    folder.gate(3, "src/link");
}

#[test]
fn any_other_link_or_special_file_among_the_inputs_is_an_error() {
    let folder = project(&UNIT.replace("src/**\"", "src/**/*.txt\""));
    symlink("..", folder.path("unrelated")).unwrap();
    folder.ok("run unit");
    for (name, target) in [("src/up", ".."), ("src/b.txt", "nowhere"), ("src/b.txt", "b.txt")] {
        symlink(target, folder.path(name)).unwrap();
        folder.gate(2, "is a link, but not to a file");
        folder.remove(name);
    }
    let made = std::process::Command::new("mkfifo").arg(folder.path("src/pipe.txt")).status();
    assert!(made.unwrap().success());
    folder.gate(2, "neither a file nor a folder");
}

#[test]
fn a_signer_does_not_write_through_a_link() {
    let folder = project(UNIT);
    let keyring = folder.read("keys.json");
    fs::create_dir(folder.path(".vitni")).unwrap();
    symlink("../keys.json", folder.path(JOURNAL)).unwrap();
    folder.run("run unit").expect(2, "is a link");
    assert_eq!(folder.read("keys.json"), keyring);
}

#[test]
fn a_kept_manifest_that_was_altered_is_not_believed() {
    let folder = project(UNIT);
    folder.ok("run unit");
    folder.write("src/a.txt", "b");
    let [old, new] = ["a", "b"].map(|text| vitni::Hash::of(text).to_string());
    for kept in fs::read_dir(folder.path(".vitni/content")).unwrap() {
        let path = kept.unwrap().path();
        fs::write(&path, fs::read_to_string(&path).unwrap().replace(&old, &new)).unwrap();
    }
    folder.gate(3, "its manifest is missing or damaged");
}

#[test]
fn names_and_claims_stay_text_in_every_format() {
    let claim = serde_json::to_string(crate::HOSTILE).unwrap();
    let folder = project(&format!("{UNIT}establishes = {claim}"));
    folder.ok("run unit");
    folder.put(&format!("src/{}", crate::HOSTILE.replace('/', "")), "");
    for words in ["gate", "gate --format json", "gate --format markdown", "accept unit"] {
        let said = folder.run(words).stdout;
        assert!(said.contains("click"), "{said}");
        assert!(!said.contains(|c| c != '\n' && vitni::text::is_unsafe(c)), "{said}");
        assert!(!words.ends_with("markdown") || !said.contains(['<', '[']), "{said}");
    }
}

#[test]
fn running_again_restores_damaged_documents() {
    let folder = project(UNIT);
    folder.ok("run unit");
    for document in std::fs::read_dir(folder.path(".vitni/content")).unwrap() {
        std::fs::write(document.unwrap().path(), "damaged").unwrap();
    }
    folder.ok("run unit");
    folder.ok("audit .vitni/journal.jsonl --content .vitni/content");
}

#[test]
fn braces_in_an_ignore_file_are_plain_characters_as_in_git() {
    let folder = project(UNIT);
    folder.write(".gitignore", "\u{feff}*.{a,b}\r\n\\{x\\}\r\n");
    folder.ok("run unit");
    folder.put("src/f.{a,b}", "");
    folder.put("src/{x}", "");
    folder.run("gate").expect(0, "READY");
    folder.put("src/f.a", "");
    folder.run("gate").expect(3, "src/f.a");
}

#[test]
fn a_damaged_document_is_named_and_does_not_change_the_verdict() {
    let folder = project(UNIT);
    folder.ok("run unit");
    let name = vitni::Receipt::read_unverified(&folder.journal()[0]).unwrap().inputs_hash;
    let kept = format!(".vitni/content/{name}");
    assert!(!folder.gate(0, "READY").stdout.contains("damaged"));
    folder.write(&kept, "{}");
    folder.gate(0, &format!("damaged      the kept document {name}"));
    folder.run("gate --format json").expect(0, &format!(r#""damaged_documents":["{name}"]"#));
    folder.remove(&kept);
    assert!(!folder.gate(0, "READY").stdout.contains("damaged"));
}

#[test]
fn the_script_that_a_command_runs_is_an_input_even_if_no_pattern_says_so() {
    for command in [
        r#""./ci/[t].sh""#,
        r#""sh", "-e", "ci/[t].sh""#,
        r#""env", "A=1", "sh", "-o", "errexit", "src/../ci/[t].sh""#,
        r#""sh", "-c", "echo '=> ci/[t].sh' >> log 2>&1 &&'ci/[t].sh'""#,
        r#""sh", "-c", "true", "--config=ci/[t].sh""#,
    ] {
        let folder = project(&UNIT.replace(r#""sh", "-c", "test ! -e $PWD/broken""#, command));
        fs::create_dir(folder.path("ci")).unwrap();
        // A child writes it: a file that this process had open could be busy in a sibling's fork.
        let script = "printf '#!/bin/sh\\n' > 'ci/[t].sh'; chmod +x ci/*";
        Ran::of(std::process::Command::new("sh").args(["-c", script]).current_dir(&folder.0));
        folder.ok("run unit");
        folder.put("ci/other.sh", "");
        folder.write("log", "what the command writes is no input");
        folder.gate(0, "READY");
        folder.write("ci/[t].sh", "exit 1");
        folder.gate(3, "changed      ci/[t].sh");
    }
}

#[test]
fn a_definition_that_would_check_less_than_it_seems_to_is_refused() {
    let folder = project(&UNIT.replace("src/**", "src/**.txt"));
    folder.run("run unit").expect(2, "** has to be a whole name");
    folder.write("vitni.toml", UNIT.replace(r#""sh", "-c""#, r#""true", "&&""#));
    folder.run("run unit").expect(2, "there is no shell");
    folder.put("lib/deep/b.txt", "");
    assert_eq!(inputs(&folder, &["{src/**,lib/**}"]), ["lib/deep/b.txt", "src/a.txt"]);
}
