//! Selecting receipts in `audit`, `list` and `bundle`, and what those then hand over.

use std::fs;

use serde_json::{Value, json};
use vitni::{Action, Cause, Cost, Hash, Stamp, Status, signing::SignedReceipt};

use crate::{Folder, HOSTILE, Ran, audit::csv_rows};

fn call(usd_micros: u64) -> Action {
    Action::mcp("add", "{}", "{}").unwrap().cost(Cost::new(0, usd_micros, 0))
}

impl Folder {
    /// Signs a receipt dated `2026-…`, and adds it to the file `journal`.
    fn sign_on(&self, ts: &str, action: Action) -> SignedReceipt {
        let stamp = Stamp { ts: format!("2026-{ts}Z").parse().unwrap(), ..Stamp::now() };
        let signed = self.performer().sign_at(action, stamp).unwrap();
        let before = fs::read_to_string(self.path("journal")).unwrap_or_default();
        self.write("journal", format!("{before}{signed}\n"));
        signed
    }

    /// The cost of each row of `list`, with the journal named and then on stdin.
    #[track_caller]
    fn listed(&self, status: i32, flags: &str) -> Vec<u64> {
        let cost = |row: &Value| row["cost"]["usd_micros"].as_str().unwrap().parse().unwrap();
        let named = self.run(&format!("list journal --format json {flags}")).expect(status, "");
        let mut piped = self.command(&format!("list --format json {flags}"));
        let piped = Ran::of(piped.stdin(fs::File::open(self.path("journal")).unwrap()));
        let [named, piped] =
            [named, piped].map(|ran| ran.json_lines().iter().map(cost).collect::<Vec<_>>());
        assert_eq!(named, piped);
        named
    }
}

/// A tree of acme's that crosses into November, and two calls of globex's. Gives the tree's child.
fn two_months() -> (Folder, Hash) {
    let folder = Folder::new();
    let start =
        folder.sign_on("10-31T23:59:59", Action::started("mcp:add".parse().unwrap(), Hash::of("")));
    let child = folder.sign_on("11-01T00:00:01", call(1).requester("srv").parent(&start)).id();
    folder.sign_on("11-01T00:00:02", call(8).requester("acme").finishes(&start, [child]));
    folder.sign_on("11-30T23:30:00", call(2).requester("globex"));
    folder.sign_on("11-15T00:00:00", call(4).requester("globex"));
    (folder, child)
}

#[test]
fn the_three_commands_select_the_same_receipts() {
    let (folder, child) = two_months();
    let short = &child.to_string()[..12];
    for (flags, costs) in [
        ("--from 2026-11-01 --to 2026-12-01", &[1, 8, 2, 4][..]),
        ("--from 2026-11 --to 2026-12 --tz Europe/Berlin", &[0, 1, 8, 4]),
        ("--to 2026-11-01 --tz -05:00", &[0, 1, 8]),
        ("--where root_requester=acme --from 2026-11-01", &[1, 8]),
        ("--where requester=acme --where requester=srv --where status=ok", &[1, 8]),
        (&format!("--where tree={short}"), &[0, 1, 8]),
        (&format!("--where id={short}"), &[1]),
    ] {
        assert_eq!(folder.listed(0, flags), costs, "{flags}");
        folder.write("bundle", folder.ok(&format!("bundle journal {flags}")));
        for audit in [format!("journal {flags}"), "bundle --share".into()] {
            let report =
                &folder.run(&format!("audit {audit} --format json")).expect(0, "").json_lines()[0];
            let total = costs.iter().sum::<u64>().to_string();
            assert_eq!(
                [&report["receipts"], &report["totals"]["usd_micros"]],
                [&json!(costs.len()), &json!(total)],
                "{flags}"
            );
        }
    }
}

#[test]
fn an_age_counts_back_from_now() {
    let folder = Folder::new();
    folder.issue("r", "");
    folder.run("audit r --from 24h").expect(0, "1 receipt counted");
    folder.run("audit r --to 24h").expect(2, "no receipt is selected");
    assert_eq!(folder.run("list r --to 24h").expect(0, "").stdout, "");
}

#[test]
fn a_slip_in_a_selection_is_named() {
    let (folder, _) = two_months();
    for (flags, words) in [
        ("--from 01/11/2026", "Give a date"),
        ("--from 2026", "Give a date"),
        ("--from 2026-11-02 --to 2026-11-02", "not included"),
        ("--tz Mars/Olympus", "Europe/Berlin"),
        ("--tz UTC+2", "+02:00"),
        ("--where customer=acme", "root_requester"),
        ("--where acme", "FIELD=VALUE"),
        ("--where method=add", "mcp:search"),
    ] {
        for command in ["audit", "list", "bundle"] {
            folder.run(&format!("{command} journal {flags}")).expect(2, words);
        }
    }
}

#[test]
fn a_list_sorts_limits_and_shows_each_receipt_once() {
    let (folder, _) = two_months();
    folder.write("journal", folder.read("journal").repeat(2));
    assert_eq!(folder.listed(0, "--where performer=srv"), [0, 1, 8, 2, 4]);
    assert_eq!(folder.listed(0, "--sort time"), [0, 1, 8, 4, 2]);
    assert_eq!(folder.listed(0, "--limit 2"), [4, 2]);
    assert_eq!(folder.listed(0, "--sort cost --limit 3"), [8, 4, 2]);
    assert_eq!(folder.listed(0, "--sort cost --limit 1 --where root_requester=globex"), [4]);
    let text = folder.ok("list journal --limit 1 --tz Asia/Tokyo");
    assert!(
        text.contains("2026-12-01 08:30:00 +09:00  uEi") && text.contains("$0.000002  OK"),
        "{text}"
    );
}

#[test]
fn a_forgery_is_reported_if_it_is_selected_and_never_takes_a_row() {
    let (folder, _) = two_months();
    let dearest = folder.performer().sign(call(99).requester("forger")).unwrap();
    let journal = folder.read("journal");
    let signature = journal.lines().next().unwrap().rsplit('.').next().unwrap();
    folder.write(
        "journal",
        format!("{journal}{}.{signature}\n", dearest.rsplit_once('.').unwrap().0),
    );
    assert_eq!(folder.listed(1, "--sort cost --limit 2"), [8, 4]);
    assert_eq!(folder.listed(0, "--where requester=acme"), [8]);
    folder.write("journal", format!("{journal}{}\n", &dearest[..dearest.len() - 9]));
    assert_eq!(folder.listed(1, "--where requester=acme"), [8]);
}

#[test]
fn a_list_shows_content_only_after_comparing_it_and_only_what_is_signed() {
    let folder = Folder::new();
    folder.issue("r", "--keep kept");
    let kept = format!(
        "kept/{}",
        vitni::Receipt::read_unverified(folder.read("r").trim()).unwrap().outputs_hash
    );
    folder.write(
        &kept,
        folder.read("out.json").replacen('{', r#"{"_meta": {"note": "unsigned"},"#, 1),
    );
    folder.write("bundle", folder.ok("bundle r --content kept"));
    for input in ["r --content kept", "bundle"] {
        let ran = folder.run(&format!("list {input}")).expect(0, r#"asked     {"a":2,"b":3}"#);
        assert!(!ran.expect(0, r#""text":"5""#).stdout.contains("unsigned"));
    }
    folder.write(&kept, r#"{"content": "forged"}"#);
    let ran = folder.run("list r --content kept").expect(1, "");
    assert!(ran.stdout.is_empty() && ran.stderr.contains("outputs_mismatch"), "{ran:?}");
}

#[test]
fn a_list_shows_only_the_parts_of_an_a2a_message_or_artifact() {
    let folder = Folder::new();
    let part = r#"{"text": "hi", "metadata": {"note": "unsigned"}}"#;
    folder.write("message", format!(r#"{{"role": "unsigned", "parts": [{part}]}}"#));
    folder.write("artifact", r#"{"name": "unsigned", "parts": [{"data": 9007199254740993}]}"#);
    folder.write(
        "r",
        folder.ok("issue --method a2a:x --input message --output artifact --keep kept"),
    );
    let row = &folder.run("list r --content kept --format json").json_lines()[0];
    assert_eq!(row["inputs"], r#"{"parts":[{"text":"hi"}]}"#);
    assert_eq!(row["outputs"], r#"{"parts":[{"data":9007199254740993}]}"#);
}

#[test]
fn a_persons_answers_are_compared_bundled_and_listed() {
    let folder = Folder::new();
    let answers = r#"{"confirm":true}"#;
    let name = Hash::of(answers).to_string();
    folder.sign("r", call(0).ext("dev.vitni/answers", &json!(name)).unwrap());
    fs::create_dir(folder.path("kept")).unwrap();
    folder.write(&format!("kept/{name}"), answers);
    folder.write("bundle", folder.ok("bundle r --content kept"));
    folder.run("list bundle").expect(0, &format!("answered  {answers}"));
    folder.write("bundle", folder.read("bundle").replace("true", "false"));
    folder.write(&format!("kept/{name}"), r#"{"confirm":false}"#);
    assert_eq!(folder.reasons("bundle"), ["inputs_mismatch"]);
    assert_eq!(folder.reasons("r --content kept"), ["inputs_mismatch"]);
}

#[test]
fn a_bundle_of_a_tree_is_whole_and_one_of_less_says_that_it_needs_share() {
    let (folder, child) = two_months();
    let whole = folder.run(&format!("bundle journal --tree {child}")).expect(0, "");
    assert!(
        whole.stderr.contains("Bundled 3 receipts") && !whole.stderr.contains("--share"),
        "{whole:?}"
    );
    let part = folder.run("bundle journal --where requester=acme").expect(0, "");
    assert!(part.stderr.contains("--share"), "{part:?}");
    folder.write("part", part.stdout);
    assert!(folder.run("audit part").expect(1, "missing_parent").stderr.contains("add --share"));
    folder.run("audit part --share").expect(0, "2 notes: 1 missing_parent, 1 missing_child");

    folder
        .run(&format!("bundle journal --tree {}", Hash::of("")))
        .expect(2, "no receipt among the input");
    // An id's fourth character is one of four, so two of five trees have to share it.
    (0..2).for_each(|_| _ = folder.sign_on("12-01T00:00:00", call(0)));
    let is_refused = |letter| {
        folder.run(&format!("bundle journal --tree uEi{letter}")).stderr.contains("more of the id")
    };
    assert!("ABCD".chars().any(is_refused));
}

#[test]
fn every_format_has_the_notes_and_their_money() {
    let folder = Folder::new();
    let paid =
        || call(0).cost(Cost { rail_ref: Some("pay-1".into()), ..Cost::new(0, 1_250_000, 0) });
    folder.sign_on("11-01T00:00:00", paid());
    folder.sign_on("11-02T00:00:00", paid());
    let run = |format| folder.run(&format!("audit journal --format {format}"));
    let first_line = run("text").stdout.lines().next().unwrap().to_owned();
    assert!(first_line.ends_with("1 note: 1 repeated_payment ($1.25)"), "{first_line}");
    run("markdown").expect(0, "| repeated_payment |").expect(0, "| $1.25 |");
    run("html").expect(0, "Charged again").expect(0, "$1.25");
    assert_eq!(run("json").json_lines()[0]["notes"][0]["usd_micros"], "1250000");
    let rows = csv_rows(&run("csv").stdout);
    assert_eq!(
        [&rows[0]["notes"], &rows[1]["notes"], &rows[1]["noted_usd_micros"]],
        ["", "repeated_payment", "1250000"]
    );
}

#[test]
fn csv_has_only_the_selected_receipts_or_their_groups() {
    let (folder, _) = two_months();
    let csv = |flags| csv_rows(&folder.ok(&format!("audit journal --format csv {flags}")));
    let rows = csv("--from 2026-11-01 --to 2026-11-02");
    assert!(rows.len() == 2 && rows.iter().all(|row| row["root_requester"] == "acme"), "{rows:?}");
    let groups: Vec<_> = csv("--by month")
        .iter()
        .map(|row| format!("{} {}", row["month"], row["usd_micros"]))
        .collect();
    assert_eq!(groups, ["2026-10 0", "2026-11 15"]);
}

#[test]
fn the_statement_stands_alone_and_a_receipt_cannot_add_markup_to_it() {
    let (folder, _) = two_months();
    let hostile = format!("</td><script>{HOSTILE}");
    folder.sign_on("11-02T00:00:00", Action::local(&hostile, "", "").unwrap().requester(&*hostile));
    let html = folder.ok("audit journal --format html --from 2026-11 --to 2026-12 --where performer=srv --where performer=<i>");
    let thumbprint = folder.performer().public_key().thumbprint();
    for part in
        ["VALID", "1 November 2026 to 30 November 2026", "<svg", "By requester", "2J", &thumbprint]
    {
        assert!(html.contains(part), "{part}");
    }
    for markup in ["<script", "<b>", "<i>", "src=", "href=", "url(", "\u{202e}"] {
        assert!(!html.contains(markup), "{markup}");
    }
    let for_one = "audit journal --format html --where requester=acme --where requester=<i>";
    folder.run(for_one).expect(0, "For acme and &#60;i&#62;, 1 November 2026");
    let markdown = folder.ok("audit journal --format markdown");
    assert!(markdown.find(&thumbprint).unwrap() < markdown.find("```mermaid").unwrap());
}

#[test]
fn a_line_deleted_from_a_journal_fails_only_a_complete_audit() {
    let folder = Folder::new();
    (0..3).for_each(|_| folder.issue("r", "--journal journal"));
    folder.run("audit journal --complete").expect(0, "0 gaps, 1 chain, 0 receipts with no link");
    let lines: Vec<_> = folder.read("journal").lines().map(String::from).collect();
    folder.write("journal", format!("{}\n{}\n", lines[0], lines[2]));
    folder.run("audit journal").expect(0, "1 gap, 2 chains");
    folder.run("audit journal --complete").expect(1, "journal:2  gap");
    folder.issue("loose", "");
    folder.run("audit loose --complete").expect(1, "loose:1  unlinked");
}

#[test]
fn a_bundle_brings_what_withdraws_or_reverses_its_receipts_and_nothing_else() {
    let folder = Folder::new();
    let paid = |usd, rail_ref: &str| {
        call(0).cost(Cost { rail_ref: Some(rail_ref.into()), ..Cost::new(0, usd, 0) })
    };
    for (requester, usd) in [("acme", 1), ("globex", 4)] {
        let wrong = folder.sign_on("11-01T00:00:00", call(usd).requester(requester));
        folder.sign_on("11-02T00:00:00", paid(2 * usd, requester).requester(requester));
        folder.sign_on("12-01T00:00:00", call(0).corrects(wrong.id()));
        folder.sign_on(
            "12-02T00:00:00",
            paid(0, requester).status(Status::Failed(Cause::PaymentReversed)),
        );
    }
    for field in ["requester", "root_requester"] {
        folder.write("bundle", folder.ok(&format!("bundle journal --where {field}=acme")));
        let report = &folder.run("audit bundle --format json").expect(0, "").json_lines()[0];
        let figures =
            ["receipts", "withdrawn_usd_micros", "reversed_usd_micros"].map(|it| &report[it]);
        assert_eq!(figures, [&json!(4), &json!("1"), &json!("2")]);
    }
}

#[test]
fn a_second_finish_cannot_put_a_tree_in_another_customers_bundle() {
    let folder = Folder::new();
    let start =
        folder.sign_on("11-01T00:00:00", Action::started("mcp:add".parse().unwrap(), Hash::of("")));
    folder.sign_on("11-01T00:00:01", call(1).requester("acme").finishes(&start, []));
    folder.sign_on("11-01T00:00:02", call(1).requester("globex").finishes(&start, []));
    folder.sign_on("11-02T00:00:00", call(2).requester("globex"));
    let said = folder.run("bundle journal --where root_requester=globex").expect(0, "").stderr;
    assert!(
        said.contains("Bundled 1 receipt,") && said.contains(&format!("--tree {}", start.id())),
        "{said}"
    );
}
