//! `log add`.

use std::{collections::VecDeque, path::PathBuf};

use vitni_store::Pending;

use super::flags::open_writer;
use crate::{
    cli::example,
    exit::{Exit, advise, tell},
    input::{Files, entries_in, report_fault},
    output::{count, grouped},
};

const EXAMPLE: &str = "vitni-verify log add log journal.jsonl --key log.key";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct Args {
    /// The log's folder
    dir: PathBuf,
    #[command(flatten)]
    files: Files,
    /// The log's private key file
    #[arg(long)]
    key: PathBuf,
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let log = open_writer(&args.dir, &args.key)?;
    let explain = |error| advise(error, "Once that is mended, add the same files again.");
    let (mut pending, mut all, mut new, mut faults) = (VecDeque::new(), 0, 0, 0);
    let read = args.files.open()?.for_each(
        |_, found| entries_in(found, |_, entry| entry),
        |file, entries| {
            let entries: Vec<_> =
                entries.into_iter().filter_map(|it| report_fault(file, it, &mut faults)).collect();
            all += entries.len();
            pending.push_back(log.submit(entries));
            while let Some(outcome) = pending.front().and_then(Pending::try_wait) {
                pending.pop_front();
                new += outcome.map_err(explain)?;
            }
            Ok(())
        },
    );
    new += pending.into_iter().map(Pending::wait).sum::<Result<usize, _>>().map_err(explain)?;
    if read.is_ok() || all > 0 {
        tell(format_args!(
            "Added {} to the log; {} there already.",
            count(new, "receipt"),
            grouped(all - new)
        ));
    }
    read.map(|()| Exit::of_verdict(faults == 0))
}
