//! Generates the npm package's types and the page's words, and checks that both files are current.
//! To rewrite them, run: `VITNI_OVERWRITE=1 cargo test -p vitni --lib typescript`

use std::{env, fs, path::Path};

use ts_rs::{Config, TS};

use super::all_plain_words;
use crate::{
    audit::{Continuity, Field, Finding, json as report},
    encoding::{Hash, Timestamp},
    receipt::{Amount, Binding, Cause, Cost, LogPolicy, Status, serialize::Members},
    verify::{Level, json as verdict},
};

const NOTICE: &str =
    "// Generated from the vitni crate by its src/bindings/typescript.rs. Do not edit.\n";

fn declare<T: TS>() -> String {
    let config = Config::new().with_large_int("number");
    format!("\n{}export {}\n", T::docs().unwrap_or_default(), T::decl(&config))
}

fn types() -> String {
    let statuses = Status::WORDS.map(|word| format!("{word:?}")).join(" | ");
    [
        NOTICE.into(),
        "\n/** The binding, a colon, and the tool or skill: `mcp:add`. */\n".into(),
        "export type Method = `${Binding}:${string}`;\n".into(),
        format!("\nexport type Status = {statuses};\n"),
        declare::<Binding>(),
        declare::<Cause>(),
        declare::<LogPolicy>(),
        declare::<Level>(),
        declare::<Field>(),
        declare::<Hash>(),
        declare::<Timestamp>(),
        declare::<Amount>(),
        declare::<Cost>(),
        declare::<Members>(),
        declare::<verdict::ValidVerdict>(),
        declare::<verdict::LogPlace>(),
        declare::<verdict::RejectedVerdict>(),
        declare::<report::ReportJson>(),
        declare::<report::Amounts>(),
        declare::<report::Subtotal>(),
        declare::<report::GroupJson>(),
        "\nexport type Group = GroupTotals & { [field in Field]?: string | null };\n".into(),
        declare::<report::Selection>(),
        declare::<report::Context>(),
        declare::<report::TreeTotals>(),
        declare::<report::LogSummary>(),
        declare::<report::EntryJson>(),
        declare::<report::StatementJson>(),
        declare::<Finding<String>>(),
        declare::<Continuity>(),
    ]
    .concat()
}

fn words() -> String {
    let lines: String = all_plain_words()
        .iter()
        .map(|(code, words)| format!("  [{code:?}, {}],\n", super::to_json(words)))
        .collect();
    let pair = "string, { title: string; meaning: string }";
    format!("{NOTICE}\nexport const PLAIN_WORDS = new Map<{pair}>([\n{lines}]);\n")
}

#[test]
fn the_generated_typescript_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../vitni-wasm");
    for (name, text) in [("js/generated.ts", types()), ("page/generated.ts", words())] {
        if env::var_os("VITNI_OVERWRITE").is_some() {
            fs::write(folder.join(name), &text).unwrap();
        }
        let saved = fs::read_to_string(folder.join(name)).unwrap().replace("\r\n", "\n");
        assert!(saved == text, "{name} is out of date; run this test with VITNI_OVERWRITE=1");
    }
}
