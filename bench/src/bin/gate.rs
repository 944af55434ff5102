//! `gate` on many files, and what `run` adds to a command. This needs Linux and coreutils.

use std::{fs, path::Path, process::Command};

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
    write_files(root, "small", 100, 8000);
    run(&mut ours("key new --performer ci --out ci.key"));
    heading("Local commands and the gate");

    let [with, without] =
        race(41, [&mut || run(&mut ours("run small")), &mut || run(&mut other("true", ""))]);
    let target = Target::Adds(std::time::Duration::from_millis(20));
    row("`run` on 100 files", with, "the command alone", without, target);

    for (size, mean_bytes) in [("8 kB", 8000), ("1 kB", 1000)] {
        let paths = write_files(root, "large", 20_000, mean_bytes).join(" ");
        run(&mut ours("run large"));
        let mut peer = other("sha256sum", &paths);
        let [gate, sums] = race(9, [&mut || run(&mut ours("gate")), &mut || run(&mut peer)]);
        let work = format!("`gate` on 20,000 files of {size} on average");
        row(&work, gate, "`sha256sum`", sums, Target::Within(0.5));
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
