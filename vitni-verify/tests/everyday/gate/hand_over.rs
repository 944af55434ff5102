//! Reading the evidence somewhere else.

use super::*;

const BUNDLE: &str = "bundle .vitni/journal.jsonl --content .vitni/content";

#[test]
fn a_bundle_shows_what_stands_and_what_was_corrected() {
    let here = project(UNIT);
    here.ok("run unit");
    here.correct_last("srv.key");
    here.edit_journal(|lines| lines.extend([lines[0].clone(), spoiled(&lines[0])]));
    here.ok("run unit");
    here.ok("accept unit --key lead.key");

    let there = project(UNIT);
    there.write("keys.json", here.read("keys.json"));
    there.write("evidence.json", here.ok(BUNDLE));
    there.run("gate evidence.json --approver lead").expect(0, "the run of unit on line 2");
    there.run("audit evidence.json").expect(1, "corrected");
    there.write("src/a.txt", "b");
    there.run("gate evidence.json").expect(3, "src/a.txt");
    there.run("gate absent.json").expect(2, "cannot read");
}

#[test]
fn a_bundle_of_a_damaged_journal_gets_the_journals_verdict() {
    let folder = project(UNIT);
    let gate_on_bundle = |status, words| {
        let bundle = folder.run(BUNDLE).expect(1, "").stdout;
        assert!(!bundle.contains("hunter2"));
        folder.write("evidence.json", bundle);
        folder.run("gate evidence.json").expect(status, words);
    };
    folder.ok("run unit");
    folder.fail_unit();
    folder.edit_journal(|lines| {
        lines[1].truncate(200);
        lines.extend(
            ["hunter2", "hunter2", "eyJ hunter2", "eyJ hunter2", "v1.2.3"].map(String::from),
        );
    });
    gate_on_bundle(3, "fails verification");
    folder.ok("run unit");
    gate_on_bundle(0, "READY");
}
