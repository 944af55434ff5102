//! What may change after an acceptance, who may run a check, and setting a project up. No git here.

use serde_json::json;

use super::*;

const ACCEPT: &str = "vitni-verify accept test --key ~/lead.key";
const RUN_AND_GATE: &str = "vitni-verify run --needed; vitni-verify gate";

/// An accepted project in the folder `app`, whose definition has these extra lines.
fn accepted(lines: &str) -> Folder {
    let folder = project("");
    let config = "[check.test]\ncommand = ['true']\nperformer = 'srv'\napprover = 'lead'\n";
    folder.put("app/vitni.toml", &format!("{config}{lines}\n"));
    folder.put("app/src/code", "");
    folder.put("app/tests/case", "");
    folder.shell("app", &format!("{ACCEPT}; {RUN_AND_GATE}")).expect(0, "READY");
    folder
}

fn after(folder: &Folder, edit: &str) -> Ran {
    folder.shell("app", &format!("{edit}; {RUN_AND_GATE}"))
}

#[test]
fn only_editable_files_may_be_added_changed_or_removed() {
    for definition in ["editable = ['src/**']", "editable = ['./src/*']\ninputs = ['src/**']"] {
        let folder = accepted(definition);
        after(&folder, "echo new > src/more; rm src/code").expect(0, "READY");
        for (edit, row) in [
            ("echo skip > tests/case", "changed      tests/case (since the acceptance)"),
            ("touch setup.cfg", "added        setup.cfg (since the acceptance)"),
            ("rm -r tests", "removed      tests/case (since the acceptance)"),
        ] {
            let report = after(&folder, edit).expect(3, "test: not accepted").expect(3, row);
            assert!(!report.stdout.contains("src/more"), "{report:?}");
            folder.shell("app", ACCEPT).expect(0, row);
            after(&folder, "true").expect(0, "READY");
        }
    }
}

#[test]
fn a_run_counts_only_if_the_fixed_files_then_were_accepted_ones() {
    let folder = accepted("editable = ['src/**']\ninputs = ['src/**']");
    let gate_after = |edit: &str| folder.shell("app", &format!("{edit}; vitni-verify gate"));
    gate_after(&format!("touch README; {ACCEPT}")).expect(0, "READY");

    after(&folder, "echo broken > src/code; touch pytest.ini").expect(3, "not accepted");
    gate_after("rm pytest.ini").expect(3, "test: stale").expect(3, "which nobody accepted");
    after(&folder, "true").expect(0, "READY");

    after(&folder, &format!("echo worse > src/code; touch pytest.ini; {ACCEPT}"))
        .expect(0, "READY");
    gate_after(&format!("{ACCEPT} --withdraw; rm pytest.ini; {ACCEPT}")).expect(3, "test: stale");
}

#[test]
fn with_neither_inputs_nor_editable_nothing_is_editable() {
    let folder = accepted("");
    after(&folder, "echo new > src/code").expect(3, "changed      src/code (since the acceptance)");
}

#[test]
fn inputs_alone_allow_any_change_and_the_report_lists_it() {
    let folder = accepted("inputs = ['src/**']");
    let report = after(
        &folder,
        "echo new > src/code; touch conftest.py; vitni-verify run test; exec vitni-verify gate --format json",
    );
    let changes = json!([
        {"change": "added", "path": "conftest.py"},
        {"change": "changed", "path": "src/code"},
    ]);
    assert_eq!(
        report.expect(0, "").json_lines()[0]["checks"][0]["changes_since_acceptance"],
        changes
    );
}

#[test]
fn a_file_that_cannot_be_signed_matters_only_where_a_verdict_rests_on_it() {
    let too_deep = format!("mkdir -p {}", "d/".repeat(101));
    after(&accepted("inputs = ['src/**']"), &too_deep).expect(0, "READY");
    after(&accepted("editable = ['src/**']"), &too_deep).expect(2, "over 100 folders deep");
}

#[test]
fn widening_editable_needs_an_acceptance_that_shows_every_change() {
    let folder = accepted("editable = ['src/**']");
    let widen = "sed -i.old 's,src/,,' vitni.toml; echo skip > tests/case";
    after(&folder, widen).expect(3, "the definition is not the one");
    folder.shell("app", ACCEPT).expect(0, "the definition is not the one").expect(0, "tests/case");
}

#[test]
fn deleting_the_kept_documents_changes_no_verdict() {
    let folder = accepted("editable = ['src/**']");
    after(&folder, "rm -r .vitni/content; echo new > src/code").expect(0, "READY");
    after(&folder, "echo skip > tests/case")
        .expect(3, "not accepted")
        .expect(3, "missing or damaged");
}

#[test]
fn any_listed_performer_may_run_and_the_failure_of_any_stands() {
    let folder = project(&UNIT.replace(r#""srv""#, r#"["lead", "srv"]"#));
    folder.gate(3, r#"there is no run by "lead" or "srv""#);
    folder.ok("run --needed");
    folder.gate(0, "READY");
    folder.write("broken", "");
    folder.run("run unit --key lead.key").expect(1, "");
    folder.remove("broken");
    folder.ok("run unit");
    folder.gate(1, "lead (key k1)");
    folder.ok("run unit --key lead.key");
    folder.gate(0, "READY");
    folder.correct_last("lead.key");
    folder.gate(0, "srv (key k1)");

    folder.write("vitni.toml", UNIT.replace(r#""srv""#, "[]"));
    folder.gate(2, "has no performer");
}

#[test]
fn the_commands_find_the_project_from_a_subfolder_but_not_from_another_checkout() {
    let folder = accepted("editable = ['src/**']");
    folder.shell("app/src", &format!("touch new; {ACCEPT}; {RUN_AND_GATE}")).expect(0, "READY");
    folder
        .shell("app/src/other", "mkdir .git; vitni-verify gate")
        .expect(2, "there is no vitni.toml");
}

#[test]
fn only_a_failure_keeps_its_last_lines_only_if_asked_and_never_the_key() {
    let folder = project(&UNIT.replace("test !", "seq 101 150; cat srv.key >&2; test !"));
    folder.ok("run unit --keep-output");
    assert!(folder.first_check()["last_lines"].is_null());
    folder.fail_unit();
    assert!(folder.first_check()["last_lines"].is_null());

    folder.write("broken", "");
    folder.run("run unit --keep-output").expect(1, "");
    let report = folder.gate(1, "stdout       150").expect(1, "holds the private key").stdout;
    assert!(
        report.contains("stdout       131") && !report.contains("stdout       130"),
        "{report}"
    );
    assert!(!folder.performer().signer().is_exposed_in(report.as_bytes()));
}

#[test]
fn a_line_that_does_not_fit_in_the_kept_output_is_left_out() {
    let folder = project(&UNIT.replace("test !", "printf %09000d 1; echo; echo end; test"));
    folder.run("run unit --keep-output").expect(1, "");
    assert_eq!(folder.first_check()["last_lines"]["stdout"], json!(["end"]));
}

#[test]
fn init_writes_a_check_whose_next_steps_open_the_gate() {
    let folder = Folder::new();
    folder.put("app/src/code", "");
    folder.put("app/.gitattributes", "*.png binary\r\n*.sh eol=lf");
    let init = r#"vitni-verify init --editable 'src/**' -- sh -c 'test "\\" = \\'"#;
    let steps = folder.shell("app", init).expect(0, "Next").stdout;
    let commands: Vec<_> = steps.lines().filter(|line| line.starts_with("     vitni")).collect();
    folder.shell("app", &commands.join("\n").replace("KEYS", "..")).expect(0, "READY");
    let attributes = "*.png binary\r\n*.sh eol=lf\r\n.vitni/journal.jsonl merge=union\r\n";
    assert_eq!(folder.read("app/.gitattributes"), attributes);
    folder.shell("app", init).expect(2, "exists already");
}

#[test]
fn init_refuses_or_warns_of_a_check_that_is_not_what_it_seems() {
    let folder = Folder::new();
    for (words, status, said) in [
        ("--editable src -- true", 0, "matches no file"),
        ("--editable '**' -- true", 0, "every file is editable"),
        ("--editable 'src/**.py' -- true", 2, "** has to be a whole name"),
        ("-- true '&&' false", 2, "there is no shell"),
    ] {
        folder.put("app/src/code", "");
        let ran = folder.shell("app", &format!("vitni-verify init {words}")).expect(status, "");
        assert!(ran.stderr.contains(said), "{ran:?}");
        assert_eq!(folder.path("app/vitni.toml").exists(), status == 0);
        fs::remove_dir_all(folder.path("app")).unwrap();
    }
}
