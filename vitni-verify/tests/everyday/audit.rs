use serde_json::json;
use vitni::{Action, Cost, Performer};

use crate::{Folder, HOSTILE};

pub(crate) fn csv_rows(text: &str) -> Vec<std::collections::HashMap<String, String>> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let names = reader.headers().unwrap().clone();
    reader
        .records()
        .map(|row| {
            names.iter().map(String::from).zip(row.unwrap().iter().map(String::from)).collect()
        })
        .collect()
}

/// A root with two children, the first of which has a child of its own.
fn family() -> Folder {
    let folder = Folder::new();
    folder.issue("root", "--usd-micros 1200500000");
    folder.issue("first", "--parent root --usd-micros 150 --tokens 1");
    folder.issue(
        "grandchild",
        "--parent first --status FAILED --reason MANDATE_EXPIRED --wall-ms 2500",
    );
    std::thread::sleep(std::time::Duration::from_millis(2));
    folder.issue("second", "--parent root --tokens 1000");
    folder
}

#[test]
fn text_draws_the_tree_with_exact_dollars() {
    let tree = "\
  mcp:add by srv  OK  $1,200.50, 0 tokens, 0 ms
  ├─ mcp:add by srv  OK  $0.00015, 1 token, 0 ms
  │  └─ mcp:add by srv  FAILED (MANDATE_EXPIRED, in the performer's own judgement)  $0.00, 0 tokens, 2.5 s
  └─ mcp:add by srv  OK  $0.00, 1,000 tokens, 0 ms
";
    family()
        .run("audit second grandchild root first")
        .expect(0, tree)
        .expect(0, "Total  $1,200.50015, 1,001 tokens, 2.5 s (0 receipts left out)");
}

#[test]
fn every_format_reports_a_fault_and_leaves_out_what_is_beneath_it() {
    let folder = family();
    folder.write("cut", &folder.read("first")[..300]);
    let run = |format| folder.run(&format!("audit root cut grandchild second --format {format}"));
    run("text").expect(1, "cut:1  malformed: ").expect(1, "grandchild:1  missing_parent: ");
    run("markdown").expect(1, "| `grandchild:1` | missing_parent |").expect(1, "r0 --> r1");

    let report = &run("json").expect(1, "").json_lines()[0];
    assert_eq!(
        [&report["valid"], &report["receipts"], &report["left_out"]],
        [&json!(false), &json!(2), &json!(2)]
    );
    assert_eq!(
        report["totals"],
        json!({"tokens": "1000", "usd_micros": "1200500000", "wall_ms": "0"})
    );
    assert_eq!(report["findings"][0]["source"], "cut:1");

    let rows = csv_rows(&run("csv").expect(1, "").stdout);
    let cells: Vec<_> =
        rows.iter().map(|row| (&*row["counted"], &*row["left_out_reason"])).collect();
    assert_eq!(
        cells,
        [("true", ""), ("false", "missing_parent"), ("true", ""), ("false", "malformed")]
    );
}

#[test]
fn a_large_report_leads_with_its_findings_and_abridges_the_rest() {
    let folder = family();
    let performer = folder.performer();
    let sign = |n: u64| {
        performer
            .sign(Action::local(&format!("m{n}"), "", "").unwrap().cost(Cost::new(0, n, 0)))
            .unwrap()
    };
    folder.write("many", (0..500).map(|n| format!("{}\n", sign(n))).collect::<String>());
    let text = folder
        .run("audit many grandchild")
        .expect(1, "and 440 more")
        .expect(1, "local:m499")
        .stdout;
    assert!(
        text.starts_with("REJECTED")
            && text.lines().take(6).any(|line| line.contains("grandchild:1")),
        "{text}"
    );
    assert!(text.lines().count() < 260);
    assert!(!folder.run("audit many --all").expect(0, "").stdout.contains("more (--all"));
}

#[test]
fn no_cell_is_a_formula_and_markdown_stays_text() {
    let folder = Folder::new();
    let hostile = Performer::new(HOSTILE, "k", folder.performer().signer().clone());
    let mut file = vitni_store::KeyringFile::lock(folder.path("keys.json")).unwrap();
    file.keyring.trust(&hostile).unwrap();
    file.save().unwrap();
    let action = Action::local("x", "", "")
        .unwrap()
        .requester(" @SUM(1)")
        .cost(Cost { rail_ref: Some("-1+1".into()), ..Cost::default() });
    folder.write("+r", hostile.sign(action).unwrap().as_str());

    let rows = csv_rows(&folder.ok("audit +r --format csv"));
    assert!(
        ["performer_id", "requester_id", "rail_ref", "source"]
            .iter()
            .all(|name| rows[0][*name].starts_with('\'')),
        "{rows:?}"
    );

    let markdown = folder.ok("audit +r --format markdown");
    assert!(
        !["<b>", "[a]", "\"]; click", "|`"].iter().any(|markup| markdown.contains(markup)),
        "{markdown}"
    );
}

#[test]
fn the_empty_journal_of_an_idle_server_does_not_stop_an_audit_of_the_others() {
    let folder = Folder::new();
    folder.issue("busy", "");
    folder.write("idle", "");
    let ran = folder.run("audit busy idle").expect(0, "VALID  1 receipt");
    assert_eq!(ran.stderr, "Warning: idle is empty.\n");
    folder.run("audit idle").expect(2, "no receipts in idle");
}

#[test]
fn a_csv_shows_the_findings_on_a_receipt_that_is_counted() {
    let folder = Folder::new();
    folder.issue("good", "--attach");
    folder.write("changed", folder.read("good").replace("\"5\"", "\"6\""));
    let rows =
        csv_rows(&folder.run("audit good changed changed --format csv").expect(1, "").stdout);
    assert_eq!([&rows[0]["counted"], &rows[0]["findings"]], ["true", "outputs_mismatch"]);
}

#[test]
fn an_audit_says_how_much_of_the_content_it_found() {
    let folder = family();
    std::fs::create_dir(folder.path("kept")).unwrap();
    let said = || folder.run("audit root --content kept").expect(0, "").stderr;
    assert!(said().contains("Compared 0 inputs and 0 outputs"));
    let receipt = vitni::Receipt::read_unverified(folder.read("root").trim()).unwrap();
    folder.write(&format!("kept/{}", receipt.inputs_hash), folder.read("in.json"));
    assert!(said().contains("Compared 1 input and 0 outputs"));
}
