//! Which files a project has in a git checkout, held to git itself.

use std::collections::BTreeMap;

use serde_json::json;
use vitni::Hash;

use super::*;

/// The inputs and the outputs of a run with these flags.
fn documents(folder: &Folder, subfolder: &str, flags: &str) -> [Value; 2] {
    folder.shell(subfolder, &format!("vitni-verify run --name list {flags} -- true")).expect(0, "");
    let journal = folder.read(&format!("{subfolder}/{JOURNAL}"));
    let receipt = vitni::Receipt::read_unverified(journal.lines().last().unwrap()).unwrap();
    [receipt.inputs_hash, receipt.outputs_hash].map(|hash| {
        serde_json::from_str(&folder.read(&format!("{subfolder}/.vitni/content/{hash}"))).unwrap()
    })
}

fn paths(folder: &Folder, subfolder: &str, flags: &str) -> Vec<String> {
    documents(folder, subfolder, flags)[0]["files"].as_object().unwrap().keys().cloned().collect()
}

/// Asserts that a run in `repo` signs just what `git add -A` would put in the index.
#[track_caller]
fn assert_files_are_gits(folder: &Folder) {
    let [manifest, _] = documents(folder, "repo", "");
    let dump = r#"cp .git/index ~/index; export GIT_INDEX_FILE=~/index; git add -A
        git ls-files -s | grep -v .vitni/ | while read -r _ id _ path; do
            printf '%s\1' "$path"; git cat-file blob "$id"; printf '\2'
        done"#;
    let blobs = folder.shell("repo", dump).expect(0, "").stdout;
    let blobs = blobs.split_terminator('\u{2}').map(|blob| blob.split_once('\u{1}').unwrap());
    let gits: BTreeMap<_, _> =
        blobs.map(|(path, blob)| (path, Hash::of(blob).to_string())).collect();
    let ours = manifest["files"].as_object().unwrap().iter();
    let ours = ours
        .map(|(path, file)| (&**path, file.get("hash").unwrap_or(file).as_str().unwrap().into()));
    assert_eq!(ours.collect::<BTreeMap<_, String>>(), gits);
}

#[test]
#[ignore = "needs git"]
fn the_files_and_the_hidden_paths_follow_every_source_of_ignore_rules() {
    let folder = Folder::new().with_git();
    folder.put(".config/git/ignore", "*.swp\nboth\n");
    let script = r"git init -q; mkdir -p build/deep cache src/sub tests
        printf 'build/\n*.log\nboth\n' > .gitignore; echo '!kept.log' > src/.gitignore
        echo '*' > cache/.gitignore; echo conftest.py > .git/info/exclude
        touch build/new build/deep/forced build/deep/new forced.log x.log src/kept.log cache/data
        touch both src/sub/.a.swp tests/conftest.py gone untracked
        git add .gitignore gone; git add -f build/deep/forced forced.log; rm gone
        ln -s src folder; ln -s nowhere dangling; mkfifo pipe";
    folder.shell("repo", script).expect(0, "");
    assert_files_are_gits(&folder);
    let hidden = json!(["cache/.gitignore", "cache/data", "tests/conftest.py", "src/sub/.a.swp"]);
    assert_eq!(documents(&folder, "repo", "")[1]["hidden"], hidden);
    assert_eq!(documents(&folder, "repo", "--input untracked")[1]["hidden"], hidden);

    folder
        .shell("repo", "echo untracked > ~/own; git config core.excludesFile '~/own'")
        .expect(0, "");
    assert_files_are_gits(&folder);
}

#[test]
#[ignore = "needs git"]
fn line_ends_are_converted_exactly_where_git_converts_them() {
    let folder = Folder::new().with_git();
    let across_reads = "x".repeat(64 * 1024 - 1) + "\r\n";
    let contents = [
        "a\r\nb\n",
        "a\rb\r\n",
        "a\r\n\r",
        "\0\r\n",
        "a\r\n\0",
        "\x03\r\n",
        "a\r\n\x1a",
        &across_reads,
    ];
    let attributes = ["", "text", "-text", "binary", "text=auto", "eol=crlf", "text=auto eol=lf"];
    for index in 0..attributes.len() {
        folder.put(&format!("repo/{index}/committed"), "old\r\n");
    }
    folder.shell("repo", "git init -q; git add -A").expect(0, "");
    for (index, attribute) in attributes.iter().enumerate() {
        folder.put(&format!("repo/{index}/.gitattributes"), &format!("* {attribute}\n"));
        folder.put(&format!("repo/{index}/committed"), "changed\r\n");
        for (name, content) in contents.iter().enumerate() {
            folder.put(&format!("repo/{index}/{name}"), content);
        }
    }
    for setting in ["false", "true", "input"] {
        folder.shell("repo", &format!("git config core.autocrlf {setting}")).expect(0, "");
        assert_files_are_gits(&folder);
    }
    // From here on, the index tells of the conversions that git has made.
    folder.shell("repo", "git add -A").expect(0, "");
    assert_files_are_gits(&folder);
}

#[test]
#[ignore = "needs git"]
fn no_program_that_the_repository_names_is_run() {
    let folder = Folder::new().with_git();
    let script = r"git init -q; printf 'a\r\n' > file; echo '* text filter=mark' > .gitattributes
        git config filter.mark.clean 'touch ~/ran; cat'; git config core.fsmonitor 'touch ~/ran'";
    folder.shell("repo", script).expect(0, "");
    assert_eq!(documents(&folder, "repo", "")[0]["files"]["file"], Hash::of("a\n").to_string());
    assert!(!folder.path("ran").exists());
}

#[test]
#[ignore = "needs git"]
fn patterns_reach_up_to_the_top_of_the_repository_and_no_further() {
    let folder = Folder::new().with_git();
    let script =
        "git init -q; mkdir -p 'apps/[a]' apps/b lib; touch 'apps/[a]/x' apps/b/y lib/z top";
    folder.shell("repo", script).expect(0, "");
    let inputs = |flags| paths(&folder, "repo/apps/[a]", flags);
    assert_eq!(inputs(""), ["../../top", "x"]);
    assert_eq!(inputs("--input '../../lib/**' ../b/y"), ["../../lib/z", "../b/y"]);
    assert_eq!(inputs("--input '../../**'"), ["../../lib/z", "../../top", "../b/y", "x"]);
    folder
        .shell("repo/lib", "vitni-verify run --name up --input ../../srv.key -- true")
        .expect(2, "stay inside");
}

#[test]
#[ignore = "needs git"]
fn the_settings_above_a_project_count_and_other_projects_do_not() {
    let folder = Folder::new().with_git();
    let script = "git init -q; mkdir -p .cargo .github/workflows apps/a/src apps/b apps/.config
        touch .cargo/config.toml .github/workflows/ci.yml .gitignore README.md LICENSE conftest.py
        touch apps/.config/x apps/.config/notes.md apps/vitni.toml apps/tox.ini apps/a/src/a.md apps/b/y";
    folder.shell("repo", script).expect(0, "");
    let above = ["../../.cargo/config.toml", "../../conftest.py", "../.config/x", "../tox.ini"];
    assert_eq!(paths(&folder, "repo/apps/a", ""), [&above[..], &["src/a.md"]].concat());
    assert_eq!(paths(&folder, "repo/apps/a", "--input 'src/*'"), ["src/a.md"]);
}

#[test]
#[ignore = "needs git"]
fn a_link_to_an_ignored_or_editable_file_blocks_no_clone_and_no_edit() {
    let folder = project("").with_git();
    let set_up = "git init -q; mkdir src tests; echo '*.local' > .gitignore; touch a.local src/code tests/case
        ln -s a.local ignored; ln -s src/code editable; ln -s ../tests/case src/fixed
        vitni-verify init --editable 'src/**' --performer srv -- true; vitni-verify accept test --key ~/lead.key
        echo edited > src/code; vitni-verify run test; git add -A; git commit -qm work";
    folder.shell("repo", set_up).expect(0, "");
    folder.shell("clone", "git clone -q ../repo .; vitni-verify gate").expect(0, "READY");
    folder.shell("clone", "ln -sf src/fixed editable; vitni-verify gate").expect(3, "not accepted");
}

#[test]
#[ignore = "needs git"]
fn init_names_what_has_to_be_committed_and_is_ignored() {
    let folder = Folder::new().with_git();
    let script = r"git init -q; printf '.*\ncontent\n*.jsonl\n' > .gitignore
        vitni-verify init --performer srv -- true 2>&1";
    let said = folder.shell("repo", script).expect(0, "Add the line !.vitni to .gitignore");
    assert!(!said.expect(0, "ignores .gitattributes").stdout.contains("ignores vitni.toml"));
    let script = "echo '!.vitni' >> .gitignore; vitni-verify run test; git add -A; git ls-files";
    let files = folder.shell("repo", script).expect(0, JOURNAL).expect(0, ".vitni/content/");
    assert!(!files.stdout.contains(".vitni/lock"));
}

#[test]
#[ignore = "needs git"]
fn a_submodules_files_count_by_its_own_rules_and_so_do_a_linked_worktrees() {
    let folder = Folder::new().with_git();
    let script = "git init -q; echo '*.txt' > .gitignore; git init -q inner; cd inner
        echo '*.o' > .gitignore; touch a.txt b.o; git add -A; git commit -qm inner; cd ..
        git add -A 2> /dev/null; git commit -qm outer; git worktree add -q ../linked
        echo secret > .git/info/exclude; touch ../linked/secret ../linked/new";
    folder.shell("repo", script).expect(0, "");
    assert_eq!(paths(&folder, "repo", ""), [".gitignore", "inner/.gitignore", "inner/a.txt"]);
    assert_eq!(paths(&folder, "linked", ""), [".gitignore", "new"]);
}

#[test]
#[ignore = "needs git"]
fn a_project_that_its_repository_ignores_is_outside_git() {
    let folder = Folder::new().with_git();
    folder
        .shell("repo", "git init -q; echo '*' > .gitignore; mkdir app; touch app/code")
        .expect(0, "");
    assert_eq!(paths(&folder, "repo/app", ""), ["code"]);
}

#[test]
#[ignore = "needs git"]
fn an_index_that_cannot_be_read_is_an_error_and_not_an_empty_index() {
    let folder = Folder::new().with_git();
    let script = "git init -q; echo code > .gitignore; touch code; git add -f code
        git update-index --split-index; vitni-verify run --name list -- true";
    folder.shell("repo", script).expect(2, "--no-split-index");
}
