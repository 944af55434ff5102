//! What can be done to `vitni.toml` without the approver's key.

use super::*;

impl Folder {
    fn accept(&self, words: &str) -> String {
        self.ok(&format!("accept --key lead.key {words}"))
    }

    #[track_caller]
    fn gate_for_lead(&self, status: i32, words: &str) -> Ran {
        self.run("gate --approver lead").expect(status, words)
    }
}

fn ready_project() -> Folder {
    let folder = project(&(unit_and_lint() + "approver = 'lead'"));
    folder.accept("unit lint");
    folder.ok("run --needed");
    folder.gate_for_lead(0, "READY");
    folder
}

#[test]
fn an_acceptance_is_no_run_and_only_the_approvers_counts() {
    let folder = project(&format!("{UNIT}approver = 'lead'"));
    folder.ok("accept unit");
    folder.gate(3, "unit: not accepted");
    folder.accept("unit");
    folder.gate(3, "unit: missing");
}

#[test]
fn every_part_of_a_definition_is_accepted() {
    let edits = [
        ("approver = 'lead'", ""),
        ("approver = 'lead'", "approver = 'srv'"),
        ("approver", "limits = 'None'\napprover"),
        ("approver", "establishes = 'All is well'\napprover"),
        ("src/**", "src/a.txt"),
        ("broken", "nothing"),
    ];
    for (old, new) in edits {
        let folder = ready_project();
        folder.write("vitni.toml", folder.read("vitni.toml").replace(old, new));
        folder.ok("accept unit lint");
        folder.ok("run --needed");
        folder.gate_for_lead(3, "lint: not accepted");
    }
}

#[test]
fn a_deleted_check_blocks_until_the_approver_has_been_shown() {
    let folder = ready_project();
    folder.write("vitni.toml", UNIT);
    folder.gate(0, "Without --approver");
    folder.gate_for_lead(3, r#"the check "lint" was removed"#);
    folder.edit_journal(|lines| drop(lines.remove(1)));
    folder.gate_for_lead(3, r#"the check "lint" was removed"#);
    assert!(folder.accept("unit").contains(r#"the check "lint" was removed"#));
    folder.gate_for_lead(0, "READY");
}

#[test]
fn an_earlier_set_or_definition_cannot_be_brought_back() {
    let folder = project(UNIT);
    folder.accept("unit");
    folder.ok("run unit");
    for later in [unit_and_lint(), UNIT.replace("broken", "other")] {
        folder.write("vitni.toml", &later);
        folder.accept(if later.contains("lint") { "lint" } else { "unit" });
        folder.write("vitni.toml", UNIT);
        folder.edit_journal(|lines| lines.push(lines[0].clone()));
        folder.gate_for_lead(3, "not accepted");
    }
}

#[test]
fn a_new_ignore_rule_cannot_take_a_file_out_of_the_inputs() {
    let folder = project(UNIT);
    folder.put("src/b.txt", "b");
    folder.accept("unit");
    folder.put("src/.gitignore", "b.txt\n.gitignore\n");
    folder.ok("run unit");
    folder.gate_for_lead(3, r#""src/.gitignore" was added"#);
}

#[test]
fn a_withdrawal_holds_until_the_next_acceptance() {
    let folder = ready_project();
    folder.accept("lint --withdraw");
    folder.edit_journal(|lines| lines.push(lines[1].clone()));
    folder.gate(3, "withdrew the acceptance").expect(3, "the acceptance of lint on line 2");
    folder.run("accept lint --withdraw --key lead.key").expect(2, "no acceptance");
    folder.accept("lint");
    folder.gate_for_lead(0, "READY");
    folder.correct_last("lead.key");
    folder.gate(3, "withdrew the acceptance");
}

#[test]
fn accepting_another_check_does_not_bury_a_withdrawal() {
    let folder = ready_project();
    folder.accept("lint --withdraw");
    folder.accept("unit unit");
    folder.edit_journal(|lines| drop(lines.drain(4..6)));
    folder.accept("unit");
    folder.gate_for_lead(3, "lint: not accepted").expect(3, "unit: passed");
}

#[test]
fn running_again_does_not_undo_a_withdrawal_that_fails_verification() {
    let unchanged: fn(&str) -> String = str::to_owned;
    let cut_short: fn(&str) -> String = |line| line[..200].into();
    let zeroed: fn(&str) -> String = |line| "\0".repeat(line.len());
    for (key, damage) in
        [("new", unchanged), ("lead", spoiled), ("lead", cut_short), ("lead", zeroed)]
    {
        let folder = project(UNIT);
        folder.ok("key new --performer lead --out new.key --keys other.json");
        folder.accept("unit");
        folder.ok(&format!("accept unit --withdraw --key {key}.key"));
        folder.edit_journal(|lines| lines[1] = damage(&lines[1]));
        folder.ok("run unit");
        folder.gate_for_lead(3, r#"may be a withdrawal, so "lead" has to accept again"#);
        folder.accept("unit");
        folder.gate_for_lead(0, "READY");
    }
}

#[test]
fn comments_and_line_ends_are_no_part_of_a_definition() {
    let config = format!("{UNIT}limits = '''\nOne line\nand another'''\n");
    let folder = project(&config);
    folder.accept("unit");
    folder.ok("run unit");
    folder.write("vitni.toml", format!("\u{feff}# Checks\n{config}").replace('\n', "\r\n"));
    folder.gate_for_lead(0, "READY");
}

#[test]
fn a_faulty_file_is_an_error_that_says_where() {
    let folder = project("");
    for (config, words) in [
        ("# Nothing yet".into(), "declares no checks"),
        (format!("{UNIT}aprover = 'lead'"), "vitni.toml:6: unknown field `aprover`"),
        (UNIT.replace("\"srv\"", "7"), "an id in quotes, or a list"),
        (UNIT.replace("performer = \"srv\"", ""), "missing field `performer`"),
        (UNIT.replace("unit", "'vitni/accept'"), "cannot name a check"),
        (UNIT.replace("\"src/**\"", ""), "has no inputs"),
        (UNIT.replace("src/**", "src"), "write FOLDER/**"),
        (UNIT.replace("src/**", "../src/**"), "stay inside"),
        (UNIT.replace("src/**", "src/{a"), "is not valid"),
        (format!("a = {}", "[".repeat(100_000)), "vitni.toml:1"),
    ] {
        folder.write("vitni.toml", config);
        folder.gate(2, words);
    }
    folder.remove("vitni.toml");
    folder.gate(2, "there is no vitni.toml");
    folder.run("gaet").expect(2, "'gate'");
}
