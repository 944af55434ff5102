//! `gate` on many files, and what `run` and `hook` add. This needs Linux, git and coreutils.

use std::{
    fs::{self, File},
    io::Write,
    path::Path,
    process::Command,
    time::Duration,
};

use vitni_bench::{
    Target, heading,
    process::{measure, run, vitni_verify},
    race, row, row_text,
};

const CONFIG: &str = r#"
[check.large]
command = ["true"]
inputs = ["large/**"]
performer = "ci"

[check.small]
command = ["true"]
inputs = ["small/**"]
performer = "ci"
"#;

const EVENT: &str = r#"{"session_id": "1", "hook_event_name": "PostToolUse", "tool_name": "Bash",
"tool_input": {"command": "make"}, "tool_response": {"stdout": "Nothing to be done"}}"#;

fn main() {
    let (program, folder) = (vitni_verify(), tempfile::tempdir().unwrap());
    let root = folder.path();
    let command = |program: &Path, words: &str| {
        let mut command = Command::new(program);
        command.args(words.split_whitespace()).current_dir(root);
        command.envs([("VITNI_KEY", "ci.key"), ("VITNI_KEYS", "keys.json")]);
        command
    };
    let (ours, other) = (
        |words: &str| command(&program, words),
        |name, words: &str| command(Path::new(name), words),
    );
    fs::write(root.join("vitni.toml"), CONFIG).unwrap();
    fs::write(root.join(".gitignore"), "target/\n*.log\n").unwrap();
    // An ignored file makes the gate read git's index, as it does in any real project.
    fs::write(root.join("build.log"), "").unwrap();
    write_files(root, "small", 100, 8000);
    run(&mut ours("key new --performer ci --out ci.key"));
    heading("Local commands and the gate");

    for place in ["outside git", "in git"] {
        let commit = || {
            if place == "in git" {
                let identity = "-c user.name=bench -c user.email=bench@example.com -c gc.auto=0";
                for words in ["init", "add -A", &format!("{identity} commit -m files")] {
                    run(&mut other("git", words));
                }
            }
        };
        _ = fs::remove_dir_all(root.join("large"));
        _ = fs::remove_dir_all(root.join(".vitni"));
        commit();
        let [with, without] =
            race(41, [&mut || run(&mut ours("run small")), &mut || run(&mut other("true", ""))]);
        let (work, target) = (format!("`run` on 100 files, {place}"), Duration::from_millis(20));
        row(&work, with, "the command alone", without, Target::Adds(target));

        for (size, mean_bytes) in [("8 kB", 8000), ("1 kB", 1000)] {
            let paths = write_files(root, "large", 20_000, mean_bytes).join(" ");
            fs::write(root.join("large/build.log"), "").unwrap();
            commit();
            run(&mut ours("run large"));
            let mut peer = other("sha256sum", &paths);
            let [gate, sums] = race(9, [&mut || run(&mut ours("gate")), &mut || run(&mut peer)]);
            let work = format!("`gate` on 20,000 files of {size} on average, {place}");
            row(&work, gate, "`sha256sum`", sums, Target::Within(0.5));
        }
    }

    fs::write(root.join("event"), EVENT).unwrap();
    let hook = || {
        run(ours("hook --journal calls.jsonl").stdin(File::open(root.join("event")).unwrap()));
    };
    hook();
    let line = fs::read(root.join("calls.jsonl")).unwrap();
    let mut plain = File::create(root.join("plain")).unwrap();
    let mut sync = || plain.write_all(&line).and_then(|()| plain.sync_data()).unwrap();
    for lines in [1, 1_000_000] {
        let mut journal = File::create(root.join("calls.jsonl")).unwrap();
        journal.write_all(&line.repeat(lines)).and_then(|()| journal.sync_all()).unwrap();
        let [with, without] = race(101, [&mut || hook(), &mut sync]);
        let (work, target) =
            (format!("`hook`, after {lines} in its journal"), Duration::from_millis(3));
        row(&work, with, "one write and sync", without, Target::Adds(target));
    }

    let [(_, little), (_, much)] = [10_000_000, 1_000_000_000].map(|bytes| {
        measure(&mut ours(&format!(
            "run --name output --input small/** -- head -c {bytes} /dev/zero"
        )))
    });
    let [shown, peer] = [much, little].map(|bytes| format!("{:.1} MB", bytes as f64 / 1e6));
    let cells =
        ["Peak memory of `run`, 1 GB of output", &shown, "10 MB of output", &peer, "", "constant"];
    row_text(cells, much < little + 2_000_000);
}

/// Twenty to a folder, of sizes spread evenly from nothing to twice the mean.
fn write_files(root: &Path, folder: &str, count: usize, mean_bytes: usize) -> Vec<String> {
    let write = |index: usize| {
        let path = format!("{folder}/{}/{}/file{index}.rs", index / 400, index / 20);
        let line = format!("const NUMBER: u32 = {index:9};\n");
        fs::create_dir_all(root.join(&path).parent().unwrap()).unwrap();
        fs::write(root.join(&path), line.repeat(index * 7919 % (2 * mean_bytes) / line.len()))
            .unwrap();
        path
    };
    (0..count).map(write).collect()
}
