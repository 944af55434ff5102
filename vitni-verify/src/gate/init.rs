//! `init`: declares a project's first check.

use vitni::text::{Printable, Quoted};
use vitni_gate::{Definition, Project};

use super::project::explain;
use crate::{
    cli::example,
    exit::{Exit, tell},
    output::{self, escape::shell_word},
};

const EXAMPLE: &str = "vitni-verify init --editable 'src/**' -- python -m pytest tests";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct Args {
    /// Files that may change without a new acceptance; may be repeated. Leave out the tests and
    /// their configuration
    #[arg(long, value_name = "PATTERN")]
    editable: Vec<String>,
    /// The check's name
    #[arg(long, default_value = "test")]
    name: String,
    /// Whose runs count
    #[arg(long, value_name = "ID", default_value = "ci")]
    performer: String,
    /// Who has to accept the check
    #[arg(long, value_name = "ID", default_value = "lead")]
    approver: String,
    /// The program that checks the project, and its arguments
    #[arg(last = true, required = true)]
    command: Vec<String>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let Args { editable, name, performer, approver, command } = args;
    let mut check = Definition::of_whole_project(&name, command, &performer)?;
    (check.editable, check.approver) = (Some(editable.clone()), Some(approver.clone()));
    let (project, files) = Project::init(".", &check).map_err(explain)?;
    for path in project.ignored_by_git().map_err(explain)? {
        tell(format_args!(
            "warning: git ignores {path}, which has to be committed. Add the line !{path} to .gitignore."
        ));
    }

    let matched = files.paths().filter(|path| files.is_editable(path)).count();
    if let Some(pattern) = editable.first().filter(|_| matched == 0) {
        let pattern = Quoted(pattern);
        tell(format_args!(
            "warning: {pattern} matches no file yet. For all of a folder, write FOLDER/**."
        ));
    } else if matched > 0 && matched >= files.paths().filter(|it| !it.starts_with("../")).count() {
        tell(
            "warning: every file is editable, so the tests can be disabled without an acceptance.",
        );
    }
    let [performer, approver] =
        [performer, approver].map(|id| Printable(&shell_word(&id)).to_string());
    output::print(format_args!(
        "\
Wrote vitni.toml, and set merge=union for the journal in .gitattributes. Next:

1. List what the command writes, such as caches, in .gitignore.
2. Make the keys, in a folder outside the project that the agent cannot read:
     vitni-verify key new --performer {approver} --out KEYS/approver.key --keys KEYS/keys.json
     vitni-verify key new --performer {performer} --out KEYS/performer.key --keys KEYS/keys.json
3. Read the tests, then accept the check and the files:
     vitni-verify accept {name} --key KEYS/approver.key
4. Commit vitni.toml, .gitattributes and .vitni.
5. After each change, best in a fresh clone in CI, run the check and ask the gate:
     vitni-verify run {name} --key KEYS/performer.key
     vitni-verify gate --keys KEYS/keys.json --approver {approver}
"
    ))?;
    Ok(Exit::Success)
}
