//! `log prove`.

use std::path::PathBuf;

use vitni::log::{Entry, Trust};

use super::{
    flags::{open_log, read_trust},
    words::print,
};
use crate::{
    cli::example,
    exit::{Exit, advise, tell},
    input::{Files, entries_in, report_fault},
};

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify log prove log receipt.jws > receipt.tlog-proof"))]
pub(crate) struct Args {
    /// The log's folder
    dir: PathBuf,
    /// A file with one receipt; stdin if there is none
    file: Option<PathBuf>,
    /// Also take the receipt from anywhere in a line of no known form
    #[arg(long)]
    extract: bool,
    /// Use the earliest checkpoint that has this many co-signatures
    #[arg(long, value_name = "N", default_value_t = 0)]
    witnesses: usize,
    /// Count only the witnesses in this file of vkeys, and verify the proof
    #[arg(long, value_name = "FILE")]
    trust: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let log = open_log(&args.dir)?;
    let trust = args.trust.as_deref().map(read_trust).transpose()?;
    let trust = trust.map(|trust| trust.witnesses(args.witnesses));
    let witnesses = trust.as_ref().map_or(args.witnesses, Trust::quorum);
    let entry = only_entry(Files::new(args.file.into_iter().collect(), args.extract))?;
    let id = entry.receipt_id;
    let refusal = match log.prove(&[entry], witnesses, trust.as_ref())?.pop().flatten() {
        None => format!(
            "The log does not hold {id} with this signature. Add it with `vitni-verify log add`."
        ),
        Some(proof) if proof.checkpoint.unverified_witnesses() < args.witnesses => format!(
            "No checkpoint that holds {id} has {} co-signatures. Collect them with `vitni-verify log submit`.",
            args.witnesses
        ),
        Some(proof) => match trust.and_then(|trust| proof.verify(&entry, &trust).err()) {
            Some(error) => format!("The log holds {id}, but {error}."),
            None => return print(&proof.to_string()),
        },
    };
    tell(refusal);
    Ok(Exit::Rejected)
}

fn only_entry(files: Files) -> anyhow::Result<Entry> {
    let (mut only, mut faults) = (None, 0);
    files.open()?.for_each(
        |_, found| entries_in(found, |found, entry| (!found.is_companion).then_some(entry)),
        |file, entries| {
            for entry in entries.into_iter().filter_map(|it| report_fault(file, it, &mut faults)?) {
                if *only.get_or_insert(entry) != entry {
                    return Err(advise(
                        format_args!("{file} has more than one receipt, and a proof is for one"),
                        "For many receipts with their proofs, use `vitni-verify bundle --log`.",
                    ));
                }
            }
            Ok(())
        },
    )?;
    only.filter(|_| faults == 0)
        .ok_or_else(|| anyhow::anyhow!("the input is not one whole receipt"))
}
