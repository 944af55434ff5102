//! `run`: runs a check, and signs what came of it.

use std::{
    env,
    path::{Path, PathBuf},
    slice,
    time::Instant,
};

use vitni::{
    Cost, Expect, Performer, Status, Verifier,
    gate::{Definition, Ending, Gate, History, Outcome, State},
    input,
    text::Quoted,
};

use super::{
    child, inputs,
    project::{ConfigFlag, Project},
    signals,
    snapshot::Snapshot,
    store::Store,
};
use crate::{
    cli::example,
    exit::{Exit, tell},
    flags::{KeyFlag, KeyringFlag},
    output::count,
};

pub(crate) const EXAMPLE: &str = "vitni-verify run unit --key ci.key";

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
    /// With --needed, judge the journal by this keyring, as the gate will
    #[arg(long, value_name = "KEYRING", env = "VITNI_KEYS", hide_env_values = true)]
    keys: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigFlag,
    /// Run COMMAND under this name, in the current folder, with no vitni.toml
    #[arg(long, requires_all = ["input", "command"], conflicts_with = "config")]
    name: Option<String>,
    /// With --name, patterns for the files that COMMAND depends on
    #[arg(long, value_name = "GLOB", num_args = 1.., conflicts_with_all = ["check", "needed"])]
    input: Vec<String>,
    /// With --name, the program and its arguments
    #[arg(last = true, conflicts_with_all = ["check", "needed"])]
    command: Vec<String>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<Exit> {
    let signer = args.key.read()?;
    let outcome = if let Some(name) = &args.name {
        let check = Definition::new(name, args.command, args.input, signer.id())?;
        run_check(&env::current_dir()?, &check, &signer)?
    } else {
        let project = args.config.read()?;
        match &args.check {
            Some(name) => run_check(&project.root, project.check(name)?, &signer)?,
            None => return run_needed(&project, &signer, args.keys),
        }
    };
    Ok(exit(&outcome))
}

fn exit(outcome: &Outcome) -> Exit {
    match (outcome.ending, outcome.status()) {
        (Ending::Code(0), Status::Ok) => Exit::Success,
        (Ending::Code(0), _) => Exit::Blocked,
        (ending, _) => signals::exit_as(ending),
    }
}

fn run_check(root: &Path, check: &Definition, signer: &Performer) -> anyhow::Result<Outcome> {
    let (name, store) = (check.name(), Store::new(root));
    if check.performer != signer.id() {
        let (wanted, own) = (Quoted(&check.performer), Quoted(signer.id()));
        tell(format_args!(
            "warning: the gate counts only runs of {name} by {wanted}, and this key is {own}'s"
        ));
    }
    let before = Snapshot::take(root, check)?;
    // A long run must not end with nowhere to go.
    store.create()?;
    store.records()?;
    let start = Instant::now();
    let mut outcome = child::run(root, check.command())?;
    let cost = Cost::new(0, 0, start.elapsed().as_millis().try_into().unwrap_or(u64::MAX));
    let disturbance = match Snapshot::take(root, check) {
        Ok(after) => (before.first_difference(&after))
            .map(|path| format!("{} was written to, added or removed while it ran", Quoted(path))),
        Err(error) => Some(format!("the inputs changed while it ran: {error:#}")),
    };
    outcome.inputs_changed = disturbance.is_some();

    let signed = store.append(signer, |history| {
        let mut draft = history.run(signer.id(), &before.manifest, &outcome)?;
        draft.action = draft.action.cost(cost);
        Ok(draft)
    })?;
    let files = count(before.manifest.files().len(), "file");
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
    tell(format_args!("The run of {name} {result}. Its receipt is {}.", signed.id()));
    if outcome.inputs_changed {
        tell(
            "A file that the command names is an input too. If it writes one, list that in a .gitignore.",
        );
    }
    Ok(outcome)
}

/// Goes on after a failure, and ends as the first that failed did.
fn run_needed(
    project: &Project,
    signer: &Performer,
    keys: Option<PathBuf>,
) -> anyhow::Result<Exit> {
    let keyring = keys.map(|keys| KeyringFlag { keys }.read()).transpose()?;
    let (verifier, store) = (keyring.map(Verifier::new), Store::new(&project.root));
    anyhow::ensure!(
        project.checks.iter().any(|check| check.performer == signer.id()),
        "no check has this key's performer, {}",
        Quoted(signer.id())
    );
    let read_history = || match &verifier {
        Some(verifier) => Ok(input::with_receipts(&store.records()?, |found| {
            History::verify(found, verifier, &Expect::any())
        })),
        None => store.history(signer),
    };
    let (mut history, mut first_bad, mut has_old_failure) = (read_history()?, None, false);
    for check in &project.checks {
        let name = check.name();
        if check.performer != signer.id() {
            tell(format_args!("Skipped {name}: it is for {} to run.", Quoted(&check.performer)));
            continue;
        }
        // Judged only now, because an earlier check may have written this one's inputs.
        let manifests = inputs::manifests(&project.root, slice::from_ref(check))?;
        let state = Gate::new(&history).judge_runs(&manifests[0]).state;
        if matches!(state, State::Passed | State::Failed) {
            has_old_failure |= state == State::Failed;
            tell(format_args!("Skipped {name}: it has already {state} on these inputs."));
            continue;
        }
        let outcome = run_check(&project.root, check, signer)?;
        if outcome.interrupted {
            return Ok(exit(&outcome));
        }
        history = read_history()?;
        first_bad = first_bad.or(Some(outcome).filter(|it| it.status() != Status::Ok));
    }
    Ok(first_bad.as_ref().map_or(Exit::of_verdict(!has_old_failure), exit))
}
