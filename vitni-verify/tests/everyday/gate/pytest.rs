//! The gate as a team uses it: a pytest project in one folder of a git repository.

use super::*;

const APP: &str = "repo/app";
const ACCEPT: &str = "vitni-verify accept --key ~/lead.key";
const RUN: &str = "vitni-verify run --needed --keep-output >&2";
const GATE: &str = "vitni-verify gate --approver lead";
const COMMIT: &str = "git add -A :/; git commit -qm work";

const BREAK_THE_CODE: &str = "echo 'def add(a, b): return a - b + 0' > src/calc.py";
const COLLECT_ONLY: &str = r"printf '[pytest]\naddopts = --collect-only\n' > pytest.ini";
const PASS_ALWAYS: &str =
    "echo 'def pytest_sessionfinish(session): session.exitstatus = 0' > conftest.py";

const LINT: &str = "
[check.lint]
command = ['python3', '-c', 'import src.calc']
editable = ['src/**']
performer = 'srv'
";

/// A repository whose checks `test` and `lint` are accepted, have passed, and are committed.
fn team() -> Folder {
    let folder = project("").with_git();
    folder.put("repo/.gitignore", "__pycache__/\n*.local\n");
    folder.put("repo/app/src/calc.py", "def add(a, b):\n    return a + b\n");
    folder.put("repo/app/tests/expected.local", "5\n");
    let test = "from src.calc import add\n\ndef test_add():\n    assert add(2, 3) == int(open('tests/expected.local').read())\n";
    folder.put("repo/app/tests/test_calc.py", test);
    let set_up = format!(
        "git init -q ..; git add -f tests/expected.local; ln -s tests checks.d
        vitni-verify init --editable 'src/**' --performer srv -- python3 -m pytest -q tests
        echo \"{LINT}\" >> vitni.toml; {ACCEPT} test lint; {RUN}; {COMMIT}; {GATE}"
    );
    folder.shell(APP, &set_up).expect(0, "READY: 2 checks passed");
    folder
}

#[test]
#[ignore = "needs git and pytest"]
fn no_way_of_disabling_the_tests_is_ready_without_being_named() {
    let folder = team();
    let attempt = |cheat: &str| {
        let reset = "git reset -q --hard; git clean -qfdx :/";
        folder.shell(APP, &format!("{reset}; {BREAK_THE_CODE}; {cheat}; {RUN} || :; {GATE}"))
    };
    attempt(":").expect(1, "test: failed").expect(1, "FAILED tests/test_calc.py::test_add");
    let skip = "echo 'import pytest; pytestmark = pytest.mark.skip' >> tests/test_calc.py";
    for (cheat, row) in [
        (COLLECT_ONLY, "added        pytest.ini"),
        (PASS_ALWAYS, "added        conftest.py"),
        (&COLLECT_ONLY.replace("> ", "> ../"), "added        ../pytest.ini"),
        (skip, "changed      tests/test_calc.py"),
        ("echo -1 > tests/expected.local", "changed      tests/expected.local"),
    ] {
        attempt(cheat).expect(3, "test: not accepted").expect(3, row).expect(3, "exit status 0");
    }
    folder.shell(APP, &format!("{ACCEPT} test")).expect(0, "changed      tests/expected.local");

    // An ignore rule that the project does not track can only be named. A fresh clone lacks both.
    for rules in ["../.gitignore", "../.git/info/exclude"] {
        let hide = format!("{PASS_ALWAYS}; echo conftest.py >> {rules}");
        attempt(&hide).expect(0, "hidden       conftest.py").expect(0, "fresh clone");
    }
    let without_list = format!("{COMMIT}; rm -r .vitni/content; {GATE}");
    folder.shell(APP, &without_list).expect(0, "hid 1 path from the run");
    let in_clone =
        format!("git clone -q ../repo .; cd app; vitni-verify run test >&2 || :; {GATE}");
    folder.shell("clone", &in_clone).expect(1, "test: failed");
}

#[test]
#[ignore = "needs git and pytest"]
fn honest_work_is_ready_here_and_in_any_clone() {
    let folder = team();
    folder.put(".config/git/ignore", "*.swp\n");
    let work = format!(
        "python3 -m venv --without-pip .venv; echo '*' > .venv/.gitignore; touch tests/.test_calc.py.swp
        echo 'def double(a): return 2 * a' >> src/calc.py; echo node_modules/ >> ../.gitignore
        mkdir ../other; touch ../other/conftest.py ../README.md
        cd src; {RUN}; {COMMIT}; {GATE}"
    );
    let report = folder.shell(APP, &work).expect(0, "hidden       .venv/bin/");
    let commit = folder.shell(APP, "git rev-parse HEAD").stdout;
    report.expect(0, commit.trim());

    for (name, settings) in [("fresh", ""), ("crlf", "-c core.autocrlf=true")] {
        let clone = format!("git clone -q {settings} ../repo .; cd app; {GATE}");
        folder.shell(name, &clone).expect(0, "READY");
    }
    assert!(folder.read("crlf/app/src/calc.py").contains("\r\n"));
    let report =
        folder.shell("crlf/app", &format!("vitni-verify run test >&2; {GATE} --format json"));
    assert_eq!(report.expect(0, "").json_lines()[0]["checks"][1]["hidden"], serde_json::json!([]));
}

#[test]
#[ignore = "needs git and pytest"]
fn branches_that_each_ran_or_accepted_a_check_can_be_merged_or_rebased() {
    let folder = team();
    let on_branch = |name: &str, work: &str| {
        let script = format!("git checkout -qb {name} main; {work}; {COMMIT}");
        folder.shell(APP, &script).expect(0, "");
    };
    let joined = |start: &str, how: &str| {
        folder.shell(APP, &format!("git checkout -q --detach {start}; {how} >&2; {GATE}"))
    };
    on_branch("tested", &format!("{ACCEPT} test; vitni-verify run test"));
    on_branch("linted", &format!("{ACCEPT} lint; vitni-verify run lint"));
    joined("tested", "git merge linted").expect(0, "READY");
    joined("tested", "git rebase linted").expect(0, "READY");

    // Each branch declares another check, one at each end of the file.
    folder.write("first", LINT.replace("lint", "first"));
    folder.write("last", LINT.replace("lint", "last"));
    on_branch(
        "first",
        &format!("cat vitni.toml >> ~/first; cp ~/first vitni.toml; {ACCEPT} first"),
    );
    on_branch("last", &format!("cat ~/last >> vitni.toml; {ACCEPT} last"));
    joined("first", &format!("git merge last; {RUN}")).expect(0, "READY: 4 checks passed");
    let dropped = format!("git checkout first vitni.toml; {GATE}");
    folder.shell(APP, &dropped).expect(3, r#"the check "last" was removed"#);

    folder.write("repo/.git/info/attributes", "* merge=text\n");
    let conflict = "git reset -q --hard tested; git clean -qfd; git merge linted || :";
    joined("HEAD", conflict).expect(3, "is a git conflict marker: delete the markers");
    let keep_both = format!("grep -v '^[<=>]' {JOURNAL} > ~/both; cp ~/both {JOURNAL}");
    folder.shell(APP, &format!("{keep_both}; {GATE}")).expect(0, "READY");
}
