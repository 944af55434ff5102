//! What can be done to a journal without a key.

use super::*;

#[test]
fn no_journal_an_empty_one_and_a_worthless_one_all_block() {
    let folder = project(UNIT);
    folder.gate(3, "unit: missing");
    assert!(!folder.path(".vitni").exists());
    for text in ["", "passed\n"] {
        folder.put(JOURNAL, text);
        folder.gate(3, "unit: missing");
    }
}

#[test]
fn a_failure_outranks_whatever_blocks() {
    let folder = project(&(unit_and_lint() + "approver = 'lead'"));
    folder.fail_unit();
    folder.edit_journal(|lines| lines.push("junk".into()));
    folder.run("gate --approver lead").expect(1, "REJECTED: 1 check failed, 1 check not accepted");
}

#[test]
fn a_gap_blocks_until_the_check_is_run_again() {
    let folder = project(UNIT);
    folder.fail_unit();
    (0..3).for_each(|_| drop(folder.ok("run unit")));
    folder.edit_journal(|lines| drop(lines.remove(1)));
    folder.gate(3, "which is missing");
    folder.ok("run --needed");
    folder.gate(0, "READY");
}

#[test]
fn a_line_that_fails_verification_blocks_wherever_it_is_put() {
    for place in 0..3 {
        let folder = project(UNIT);
        folder.ok("run unit");
        folder.ok("run unit");
        folder.edit_journal(|lines| lines.insert(place, spoiled(&lines[0])));
        folder.gate(3, "fails verification (bad_signature)");
        folder.ok("run --needed");
        folder.gate(0, "READY");
        folder.edit_journal(|lines| drop(lines.remove(place)));
        folder.gate(0, "READY");
    }
}

#[test]
fn runs_at_the_same_time_each_name_the_one_before() {
    let folder = project(UNIT);
    let children: Vec<_> = (0..6).map(|_| folder.command("run unit").spawn().unwrap()).collect();
    children.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    let shown = folder.run("show --format json .vitni/journal.jsonl").json_lines();
    assert_eq!(shown.len(), 6);
    for pair in shown.windows(2) {
        assert_eq!(pair[1]["payload"]["ext"]["dev.vitni/order"]["previous"], pair[0]["receipt_id"]);
    }
}

#[test]
fn the_order_carries_over_a_rotation_and_a_revocation() {
    let folder = project(UNIT);
    folder.fail_unit();
    folder.ok("key rotate --performer srv --kid k2 --out new.key");
    folder.ok("run unit --key new.key");
    folder.gate(0, "(key k2)");
    folder.ok("key revoke --performer srv --kid k1");
    folder.gate(0, "revoked_key");
    folder.ok("key revoke --performer srv --kid k2");
    folder.gate(3, "unit: missing");
}

#[test]
fn only_runs_of_the_named_performer_and_command_count() {
    let folder = project(UNIT);
    assert!(folder.run("run unit --key lead.key").expect(0, "").stderr.contains("warning"));
    folder.ok("accept unit");
    folder.gate(3, r#"those by "lead" do not count"#);
    folder.ok("run --name unit --input src/** -- true");
    folder.gate(3, "the definition has changed");
}

#[test]
fn a_log_reveals_a_last_line_that_is_deleted_or_spoiled() {
    let folder = project(UNIT);
    folder.write("trust.txt", folder.ok("log init log --origin example.com/log --out log.key"));
    let with_log =
        |status, words| folder.run("gate --log log --trust trust.txt").expect(status, words);
    folder.ok("run unit");
    folder.ok("log add log .vitni/journal.jsonl --key log.key");
    with_log(0, "READY");
    folder.fail_unit();
    folder.ok("log add log .vitni/journal.jsonl --key log.key");
    with_log(1, "REJECTED");

    folder.edit_journal(|lines| lines[1] = spoiled(&lines[1]));
    with_log(3, "withheld");
    folder.edit_journal(|lines| lines.truncate(1));
    with_log(3, "withheld");
    folder.gate(0, "Only --log reveals");
}

#[test]
fn a_journal_as_an_editor_saves_it_gives_the_same_verdict() {
    let folder = project(UNIT);
    folder.ok("run unit");
    folder.edit_journal(|lines| lines.push(spoiled(&lines[0])));
    folder.ok("run unit");
    folder.write(JOURNAL, format!("\u{feff}{}", folder.journal().join("\r\n\r\n")));
    folder.gate(0, "READY");
}

#[test]
fn a_failure_that_was_cut_short_blocks_until_that_check_runs_again() {
    let folder = project(UNIT);
    folder.ok("run unit");
    folder.fail_unit();
    let journal = folder.read(JOURNAL);
    folder.write(JOURNAL, &journal[..journal.len() - 30]);
    folder.ok("run --name other --input src/** -- true");
    folder.run("gate").expect(3, "fails verification");
    folder.ok("run unit");
    folder.run("gate").expect(0, "READY");
}

#[test]
fn each_log_is_held_to_its_own_earlier_checkpoint() {
    let folder = project(UNIT);
    folder.ok("run unit");
    let vkeys = ["a", "b"].map(|log| {
        let vkeys = folder.ok(&format!("log init {log} --origin {log}.example --out {log}.key"));
        folder.write(&format!("{log}.empty"), folder.read(&format!("{log}/checkpoint")));
        folder.ok(&format!("log add {log} {JOURNAL} --key {log}.key"));
        folder.write(&format!("{log}.saved"), folder.read(&format!("{log}/checkpoint")));
        vkeys
    });
    folder.write("trust", vkeys.concat());
    let gate = "gate --trust trust --log a --log b --since a.saved --since b.saved";
    folder.run(gate).expect(0, "READY");
    folder.write("b/checkpoint", folder.read("b.empty"));
    folder.run(gate).expect(3, "bad_log");
}
