//! `log`: keeping a transparency log, checking one, and witnessing one.

mod add;
mod flags;
mod prove;

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use vitni::{
    Timestamp,
    log::{LogKey, WitnessKey},
    text::Printable,
};
use vitni_store::{Error, LogWriter};

use crate::{
    cli::example,
    exit::{Exit, advise, tell},
    output::{self, bad, good, grouped},
};
pub(crate) use add::{entries_in, report_fault};
pub(crate) use flags::{LogFlags, LogTrustFlags, Logs, open_log, open_writer, read_since};
use flags::{explain, read_trust};

pub(crate) const EXAMPLE: &str = "vitni-verify log add log journal.jsonl --key log.key";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a log and its private keys, and print the vkeys that verifiers should trust
    #[command(after_help = example("vitni-verify log init log --origin example.com/log --out log.key > trust.txt"))]
    Init {
        /// The folder for the log, which can be published as it is
        dir: PathBuf,
        /// The log's name, usually its URL without the scheme
        #[arg(long, value_name = "NAME")]
        origin: String,
        /// The private key file to create, outside DIR
        #[arg(long, value_name = "KEY")]
        out: PathBuf,
    },
    /// Append receipts, without verifying them; adding one again changes nothing
    Add(add::Args),
    /// Print the proof that the log holds a receipt
    Prove(prove::Args),
    /// Recompute the whole log, and show that it extends a checkpoint saved earlier
    Check(CheckArgs),
    /// Make a witness's private key, and print its vkey
    #[command(after_help = example("vitni-verify log witness-key --name auditor.example --out witness.key >> trust.txt"))]
    WitnessKey {
        /// The witness's name, which must differ from the log's
        #[arg(long)]
        name: String,
        /// The private key file to create
        #[arg(long, value_name = "KEY")]
        out: PathBuf,
    },
    /// As a witness, co-sign the log's checkpoint if it extends the last one seen
    Cosign(CosignArgs),
}

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify log check log --trust trust.txt --since last-week.checkpoint"))]
pub(crate) struct CheckArgs {
    /// The log's folder
    dir: PathBuf,
    /// The vkeys of trusted logs and witnesses, one a line
    #[arg(long, value_name = "FILE")]
    trust: PathBuf,
    /// A copy of an earlier DIR/checkpoint, or an earlier proof, that the log must extend
    #[arg(long, value_name = "CHECKPOINT")]
    since: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify log cosign log --key witness.key --trust trust.txt --state witness.state"))]
pub(crate) struct CosignArgs {
    /// The log's folder, to which the co-signature is added
    dir: PathBuf,
    /// The witness's private key file
    #[arg(long)]
    key: PathBuf,
    /// A file with the log's vkeys
    #[arg(long, value_name = "FILE")]
    trust: PathBuf,
    /// Where the witness remembers this log's last checkpoint; it is created the first time
    #[arg(long, value_name = "FILE")]
    state: PathBuf,
}

pub(crate) fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Init { dir, origin, out } => init(&dir, &origin, &out),
        Command::Add(args) => add::run(args),
        Command::Prove(args) => prove::run(args),
        Command::Check(args) => check(args).or_else(rejected),
        Command::WitnessKey { name, out } => witness_key(&name, &out),
        Command::Cosign(args) => cosign(args).or_else(rejected),
    }
}

fn init(dir: &Path, origin: &str, out: &Path) -> anyhow::Result<Exit> {
    let key = LogKey::generate(origin)
        .map_err(|error| advise(error, "Give --origin such as example.com/log."))?;
    LogWriter::create(dir, &key, out).map_err(|error| {
        advise(error, "Give a new folder, and for --out a new file outside it.")
    })?;
    tell(format_args!(
        "Made the log in {}. Keep {} secret, and give verifiers these vkeys.",
        dir.display(),
        out.display()
    ));
    print(&key.vkeys())
}

fn witness_key(name: &str, out: &Path) -> anyhow::Result<Exit> {
    let key = WitnessKey::generate(name)
        .map_err(|error| advise(error, "Give --name such as auditor.example."))?;
    vitni_store::create_witness_key(out, &key)?;
    tell(format_args!("Keep {} secret, and give verifiers this vkey.", out.display()));
    print(&key.vkey())
}

fn check(args: CheckArgs) -> anyhow::Result<Exit> {
    let trust = read_trust(&args.trust)?;
    let since = args.since.map(|path| read_since(&path, &trust)).transpose()?;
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

fn cosign(args: CosignArgs) -> anyhow::Result<Exit> {
    let key = vitni_store::read_witness_key(&args.key)
        .map_err(|error| advise(error, "Make one with `vitni-verify log witness-key`."))?;
    let cosigned = vitni_store::cosign(&args.dir, &key, &read_trust(&args.trust)?, &args.state)
        .map_err(explain)?;
    let size = grouped(cosigned.checkpoint.size());
    tell(match cosigned.extends {
        Some(last) => {
            format!("Co-signed size {size}, which extends size {}.", grouped(last.size()))
        }
        None => format!(
            "Co-signed size {size}, the first that this witness has seen. Keep {}.",
            args.state.display()
        ),
    });
    print(cosigned.checkpoint.as_str())
}

/// A log that is at fault gets a verdict. Anything else is a failure to check it.
fn rejected(error: anyhow::Error) -> anyhow::Result<Exit> {
    let Some(fault @ Error::BadLog { .. }) = error.downcast_ref() else { return Err(error) };
    print(&format!("{}  {fault}\n", bad("REJECTED"))).map(|_| Exit::Rejected)
}

/// `example.com/log at size 1,200, signed 2026-05-28 14:30:00 UTC`.
pub(crate) fn describe(origin: &str, size: u64, time: Option<Timestamp>) -> String {
    let time =
        time.map_or("with no trusted time".into(), |time| format!("signed {}", time.readable()));
    format!("{} at size {}, {time}", Printable(origin), grouped(size))
}

fn print(text: &str) -> anyhow::Result<Exit> {
    let mut out = output::stdout();
    out.write_all(text.as_bytes())?;
    out.flush()?;
    Ok(Exit::Success)
}
