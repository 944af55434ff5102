//! Shapes that would break a recursive or quadratic audit.

use vitni::{Action, Cost, signing::SignedReceipt};

use crate::Folder;

/// `scripts/test-long` sets a million.
fn size() -> usize {
    std::env::var("VITNI_LARGE_AUDIT").map_or(20_000, |size| size.parse().unwrap())
}

/// Audits receipts in which each has the parent that `parent` picks from those before it, and
/// gives the report for a person.
fn audit_in_reverse(parent: fn(&[SignedReceipt]) -> Option<&SignedReceipt>) -> String {
    let (folder, size) = (Folder::new(), size());
    let (performer, action) =
        (folder.performer(), Action::local("x", "", "").unwrap().cost(Cost::new(1, 0, 0)));
    let mut receipts = Vec::new();
    for _ in 0..size {
        receipts.push(
            performer
                .sign(parent(&receipts).into_iter().fold(action.clone(), Action::parent))
                .unwrap(),
        );
    }
    let lines = |receipts: &[SignedReceipt]| {
        receipts.iter().rev().flat_map(|signed| [signed.as_str(), "\n"]).collect::<String>()
    };
    folder.write("root", lines(&receipts[..1]));
    folder.write("rest", lines(&receipts[1..]));

    let tokens = format!(r#""totals":{{"tokens":"{size}""#);
    folder.run("audit rest root --format json").expect(0, &tokens);
    let text = folder.run("audit rest root").expect(0, "counted in 1 tree").stdout;
    assert!(text.len() < 20_000 && !text.contains("[depth 16]"), "{text}");
    folder
        .run("audit rest --format json")
        .expect(1, &format!(r#""receipts":0,"left_out":{}"#, size - 1));
    text
}

#[test]
fn a_very_deep_chain_is_audited() {
    let deepest_indent = format!("\n  {}└─ [depth 40] ", "   ".repeat(15));
    assert!(audit_in_reverse(<[_]>::last).contains(&deepest_indent));
}

#[test]
fn a_parent_with_very_many_children_is_audited() {
    audit_in_reverse(<[_]>::first);
}
