//! `run`: runs a check, and signs what came of it.

use std::{env, path::PathBuf};

use vitni::{Performer, Status, Verifier, text::Quoted};
use vitni_gate::{
    CheckState, Definition, Ending, FinishedRun, Project, RunOptions, rules::RunOutcome,
};

use super::project::{ConfigFlag, explain};
use crate::{
    cli::example,
    exit::{Exit, tell},
    flags::{KeyFlag, KeyringFlag},
    output::count,
};

const EXAMPLE: &str = "vitni-verify run unit --key ci.key";

const EXIT_STATUS: &str = "\
Exit status: the command's own; 3 if that is 0 but the run is not evidence; 2 if it could not be run.";

#[derive(clap::Args)]
#[command(after_help = format!("{EXIT_STATUS}\n\n{}", example(EXAMPLE)))]
#[command(group = clap::ArgGroup::new("what").args(["check", "needed", "name"]).required(true))]
pub(crate) struct Args {
    /// The check in vitni.toml to run
    #[arg(value_name = "NAME")]
    check: Option<String>,
    /// Run each of this key's checks that has no fresh run
    #[arg(long)]
    needed: bool,
    #[command(flatten)]
    key: KeyFlag,
    /// If the run does not pass, keep its last lines of output in .vitni, for the gate to show
    #[arg(long)]
    keep_output: bool,
    /// With --needed, judge the journal by this keyring, as the gate will
    #[arg(long, value_name = "KEYRING", env = "VITNI_KEYS", hide_env_values = true)]
    keys: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigFlag,
    /// Run COMMAND under this name, in the current folder, with no vitni.toml
    #[arg(long, requires = "command", conflicts_with = "config")]
    name: Option<String>,
    /// With --name, patterns for the files that COMMAND depends on [default: all of them]
    #[arg(long, value_name = "GLOB", num_args = 1.., conflicts_with_all = ["check", "needed"])]
    input: Vec<String>,
    /// With --name, the program and its arguments
    #[arg(last = true, conflicts_with_all = ["check", "needed"])]
    command: Vec<String>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let signer = args.key.read()?;
    let options = RunOptions { relay_signals: true, keep_output: args.keep_output };
    let outcome = if let Some(name) = &args.name {
        let check = match args.input.is_empty() {
            true => Definition::of_whole_project(name, args.command, signer.id())?,
            false => Definition::new(name, args.command, args.input, signer.id())?,
        };
        run_check(&Project::new(env::current_dir()?, Vec::new()), &check, &signer, options)?
    } else {
        let project = args.config.read()?;
        match &args.check {
            Some(name) => {
                run_check(&project, project.check(name).map_err(explain)?, &signer, options)?
            }
            None => return run_needed(&project, &signer, args.keys, options),
        }
    };
    Ok(exit(&outcome))
}

fn exit(outcome: &RunOutcome) -> Exit {
    match (outcome.ending, outcome.status()) {
        (Ending::Code(0), Status::Ok) => Exit::Success,
        (Ending::Code(0), _) => Exit::Blocked,
        (ending, _) => ending.exit(),
    }
}

fn run_check(
    project: &Project,
    check: &Definition,
    signer: &Performer,
    options: RunOptions,
) -> anyhow::Result<RunOutcome> {
    let name = check.name();
    if !check.is_run_by(signer.id()) {
        let (wanted, own) = (check.quoted_performers(), Quoted(signer.id()));
        tell(format_args!(
            "warning: the gate counts only runs of {name} by {wanted}, and this key is {own}'s"
        ));
    }
    let FinishedRun { receipt, outcome, files, disturbance, .. } =
        project.run(check, signer, options).map_err(explain)?;
    let files = count(files, "file");
    let result = match (disturbance, outcome.status()) {
        (Some(why), _) => format!("is not evidence: {why}"),
        (None, Status::Ok) => format!("passed on {files}"),
        (None, Status::Failed(_)) => {
            let cause =
                outcome.interrupted.then_some(", after it was stopped or its output was closed");
            format!("failed on {files}, with {}{}", outcome.ending, cause.unwrap_or_default())
        }
        (None, _) => "is not evidence: it was interrupted".into(),
    };
    tell(format_args!("The run of {name} {result}. Its receipt is {}.", receipt.id()));
    if outcome.inputs_changed {
        tell("If the command itself writes that file, list the file in a .gitignore.");
    }
    Ok(outcome)
}

/// Goes on after a failure, and ends as the first that failed did.
fn run_needed(
    project: &Project,
    signer: &Performer,
    keys: Option<PathBuf>,
    options: RunOptions,
) -> anyhow::Result<Exit> {
    let keyring = keys.map(|keys| KeyringFlag { keys }.read()).transpose()?;
    let verifier = keyring.map(Verifier::new);
    anyhow::ensure!(
        project.checks().iter().any(|check| check.is_run_by(signer.id())),
        "no check has this key's performer, {}",
        Quoted(signer.id())
    );
    let (mut first_bad, mut has_old_failure) = (None, false);
    for check in project.checks() {
        let name = check.name();
        if !check.is_run_by(signer.id()) {
            tell(format_args!("Skipped {name}: it is for {} to run.", check.quoted_performers()));
            continue;
        }
        // Judged only now, because an earlier check may have written this one's inputs.
        let state = project.run_state(check, signer, verifier.as_ref()).map_err(explain)?;
        if matches!(state, CheckState::Passed | CheckState::Failed) {
            has_old_failure |= state == CheckState::Failed;
            tell(format_args!("Skipped {name}: it has already {state} on these inputs."));
            continue;
        }
        let outcome = run_check(project, check, signer, options)?;
        if outcome.interrupted {
            return Ok(exit(&outcome));
        }
        first_bad = first_bad.or(Some(outcome).filter(|it| it.status() != Status::Ok));
    }
    Ok(first_bad.as_ref().map_or(Exit::of_verdict(!has_old_failure), exit))
}
