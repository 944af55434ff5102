//! Every command on some input and on ten times as much, in shapes that could be slow.

use std::{fs, process::Command};

use base64ct::{Base64, Encoding};
use serde_json::{Value, json};
use vitni::{Cost, Performer, keys::Algorithm, signing::SignedReceipt};
use vitni_bench::{
    Target, content, heading,
    process::{run, vitni_verify},
    race, receipts, row,
};

/// The files of an input. The one named `stdin` is given as such.
type Files = Vec<(&'static str, String)>;

/// Where a command's name ends and its files begin.
const FILES: [&str; 6] = ["receipts", "tiles", "keys", "--keys", "--key", "--performer"];
const CHECK: &str = "check receipts --keys keys";
const AUDIT: &str = "audit receipts --keys keys";
const ISSUE: &str = "issue --key key --method mcp:read --input arguments --output result";

fn main() {
    heading("Ten times the input, time per process");
    let few = &[CHECK, AUDIT, "show receipts"];
    let logged = [
        "audit --format csv receipts --keys keys",
        "audit --format markdown receipts --keys keys",
        "log check tiles --trust trust",
        "bundle receipts --log tiles",
    ];
    grow("receipts", 10_000, usual, &[few, &logged[..]].concat());
    grow("receipts in one chain", 10_000, chain, &[AUDIT, "verify-chain"]);
    grow("children of one receipt", 10_000, star, &[AUDIT]);
    let on_keys = [
        CHECK,
        "verify",
        "key list --keys keys",
        "key import keys --performer srv-1 --keys own",
        "key new --performer srv-1 --out new.key --keys keys",
        "key rotate --performer srv-2 --out new.key --keys keys",
        "key revoke --performer srv-3 --kid key-1 --keys keys",
    ];
    grow("keys", 10_000, keys, &on_keys);
    grow("members in each `ext`", 5000, wide_ext, few);
    grow("digits in each cost", 70_000, long_costs, few);
    grow("unsorted members", 50_000, wide_object, &[ISSUE, "jcs", "receipt-id", "sign"]);
    grow("bytes of non-ASCII text", 5_000_000, |size| result(content::non_ascii, size), &[ISSUE]);
    grow("bytes of numbers", 5_000_000, |size| result(content::number, size), &[ISSUE]);
    grow("events or parts", 20_000, events, &["sse-outputs-hash", "a2a-artifact-hash", "digest"]);
}

fn grow(unit: &str, size: usize, make: fn(usize) -> Files, commands: &[&str]) {
    let program = vitni_verify();
    let command = |folder: &tempfile::TempDir, words: &str| {
        _ = fs::remove_file(folder.path().join("new.key"));
        let mut command = Command::new(&program);
        command.current_dir(folder).args(words.split(' '));
        if let Ok(file) = fs::File::open(folder.path().join("stdin")) {
            command.stdin(file);
        }
        command
    };
    let [small, large] = [size, size * 10].map(|size| {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
        make(size).iter().for_each(|(name, text)| write(name, text.as_bytes()));
        run(&mut command(&folder, "key new --performer srv --out key --keys own"));
        if commands.iter().any(|words| words.contains("log")) {
            let init = "log init tiles --origin example.com/log --out log.key";
            write("trust", &command(&folder, init).output().unwrap().stdout);
            run(&mut command(&folder, "log add tiles receipts --key log.key"));
        }
        folder
    });
    for words in commands {
        // A protocol command ends well even if it has refused its input.
        let answer = command(&small, words).output().unwrap().stdout;
        assert!(!answer.starts_with(br#"{"error""#) && !answer.ends_with(b"false}\n"), "{words}");
        // A virtual machine is slow to hand out memory for the first time.
        run(&mut command(&large, words));
        let [ten_times, once] = race(
            3,
            [&mut || run(&mut command(&large, words)), &mut || run(&mut command(&small, words))],
        );
        let name = words.split(' ').take_while(|word| !FILES.contains(word)).collect::<Vec<_>>();
        let work = format!("`{}`, {} {unit}", name.join(" "), size * 10);
        row(&work, ten_times, "a tenth", once, Target::Within(11.0));
    }
}

/// A keyring, and the receipts that its performers sign. Stdin has them too, the last one first.
fn signed_by(keys: usize, sign: impl Fn(&[Performer]) -> Vec<SignedReceipt>) -> Files {
    let (performers, keyring) = receipts::performers(Algorithm::EdDsa, keys);
    let signed: Vec<String> = sign(&performers).into_iter().map(String::from).collect();
    let keys: Value = serde_json::from_str(&keyring.to_json()).unwrap();
    let reversed: Vec<_> = signed.iter().rev().collect();
    let question = json!({"keys": keys, "signed_receipt": signed[0], "receipts": reversed});
    vec![
        ("keys", keyring.to_json()),
        ("receipts", signed.join("\n")),
        ("stdin", question.to_string()),
    ]
}

fn usual(count: usize) -> Files {
    signed_by(3, |performers| receipts::signed(performers, count))
}

fn keys(count: usize) -> Files {
    signed_by(count, |performers| receipts::signed(performers, 1))
}

fn tree(count: usize, parent_of: fn(usize) -> usize) -> Files {
    signed_by(1, |performers| {
        let mut signed = receipts::signed(performers, 1);
        for index in 1..count {
            let action = receipts::action(index).parent(&signed[parent_of(index)]);
            signed.push(performers[0].sign(action).unwrap());
        }
        signed
    })
}

fn chain(count: usize) -> Files {
    tree(count, |index| index - 1)
}

fn star(count: usize) -> Files {
    tree(count, |_| 0)
}

fn twenty(change: impl Fn(vitni::Action) -> vitni::Action) -> Files {
    let actions = || (0..20).map(receipts::action).map(&change);
    signed_by(1, |performers| actions().map(|it| performers[0].sign(it).unwrap()).collect())
}

fn wide_ext(members: usize) -> Files {
    let ext: Value = (0..members).map(|name| (name.to_string(), 1)).collect();
    twenty(|action| action.ext("com.example/data", &ext).unwrap())
}

fn long_costs(digits: usize) -> Files {
    let cost = Cost { usd_micros: "9".repeat(digits).parse().unwrap(), ..Cost::default() };
    twenty(|action| action.cost(cost.clone()))
}

fn wide_object(members: usize) -> Files {
    let member = |index: usize| format!(r#""{}":1"#, index * 7919 % members);
    let object = format!("{{{}}}", (0..members).map(member).collect::<Vec<_>>().join(","));
    let seed = Base64::encode_string(&[7; 32]);
    let stdin = format!(
        r#"{{"value":{object},"receipt":{{"ext":{object}}},"kid":"k","private_key_b64":"{seed}"}}"#
    );
    vec![("stdin", stdin), ("arguments", "{}".into()), ("result", object)]
}

fn result(element: content::Element, bytes: usize) -> Files {
    vec![("arguments", "{}".into()), ("result", content::result(element, bytes).to_string())]
}

fn events(count: usize) -> Files {
    let stream: String = (0..count).map(|index| format!("data: {{\"n\": {index}}}\n\n")).collect();
    let stream = Base64::encode_string(stream.as_bytes());
    let parts = vec![json!({"kind": "text", "text": "A part."}); count];
    let stdin = json!({"mode": "sse", "raw_b64": stream, "bytes_b64": stream, "artifact": {"parts": parts}});
    vec![("stdin", stdin.to_string())]
}
