//! `log check`.

use std::path::PathBuf;

use super::{
    earlier::read_earlier,
    flags::{open_log, read_trust},
    words::{describe, print},
};
use crate::{
    cli::example,
    exit::Exit,
    output::{good, grouped},
};

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify log check log --trust trust.txt --since last-week.checkpoint"))]
pub(crate) struct Args {
    /// The log's folder
    dir: PathBuf,
    /// A file with the vkeys of trusted logs and witnesses, or a policy
    #[arg(long, value_name = "FILE")]
    trust: PathBuf,
    /// A copy of an earlier DIR/checkpoint, or an earlier proof, that the log must extend
    #[arg(long, value_name = "CHECKPOINT")]
    since: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let trust = read_trust(&args.trust)?;
    let since = args.since.map(|path| read_earlier("--since", &path, &trust)).transpose()?;
    let log = open_log(&args.dir)?;
    let attested = log.check(&trust, since.as_ref(), |_, _| ())?;
    let history = since
        .map_or("no --since, so a rollback or a rewrite would not show".into(), |since| {
            format!("it extends the checkpoint of size {}", grouped(since.size()))
        });
    let state = describe(log.checkpoint().origin(), log.checkpoint().size(), attested.time);
    print(&format!(
        "{}  {state}; trusted witnesses: {}; {history}\n",
        good("VALID"),
        attested.witnesses
    ))
}
