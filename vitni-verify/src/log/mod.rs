//! `log`: keeping a transparency log, checking one, and witnessing one.

mod add;
mod check;
mod comparison;
mod earlier;
mod fetch;
mod flags;
mod prove;
mod serve;
mod submit;
mod timer;
mod witness;
mod words;

use std::path::{Path, PathBuf};

use vitni_store::{KeyPath, LogKey, LogWriter};

use crate::{
    cli::example,
    exit::{Exit, advise, tell},
    flags::new_key_path,
    key::uninterrupted,
};
pub(crate) use comparison::Comparison;
pub(crate) use earlier::{LogCheck, PeriodFlags, SinceFlag};
pub(crate) use flags::{LogFlags, LogTrustFlags, Logs, open_log, open_writer};
pub(crate) use timer::WitnessFlags;
pub(crate) use words::describe_compared;
use words::{print, rejected};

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
        #[arg(long, value_name = "KEY", value_parser = new_key_path())]
        out: KeyPath,
    },
    /// Append receipts, without verifying them; adding one again changes nothing
    Add(add::Args),
    /// Print the proof that the log holds a receipt
    Prove(prove::Args),
    /// Recompute the whole log, and show that it extends a checkpoint saved earlier
    Check(check::Args),
    /// Mirror a published log, verifying that it extends what the mirror holds
    Fetch(fetch::Args),
    /// Send the log's checkpoint to witnesses over HTTP, and store their co-signatures
    Submit(submit::Args),
    /// Make a witness's private key, and print its vkey
    #[command(after_help = example("vitni-verify log witness-key --name auditor.example --out witness.key >> trust.txt"))]
    WitnessKey {
        /// The witness's name, which must differ from the log's
        #[arg(long)]
        name: String,
        /// The private key file to create
        #[arg(long, value_name = "KEY", value_parser = new_key_path())]
        out: KeyPath,
    },
    /// As a witness, serve HTTP and co-sign each checkpoint that extends its log's last one
    Witness(serve::Args),
    /// As a witness, co-sign the checkpoint in a log's folder if it extends the last one seen
    Cosign(witness::CosignArgs),
}

pub(crate) fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Init { dir, origin, out } => init(&dir, &origin, &out),
        Command::Add(args) => add::run(args),
        Command::Prove(args) => prove::run(args),
        Command::Check(args) => check::run(args).or_else(rejected),
        Command::WitnessKey { name, out } => witness::new_key(&name, &out),
        Command::Fetch(args) => fetch::run(args).or_else(rejected),
        Command::Submit(args) => submit::run(args),
        Command::Witness(args) => serve::run(args),
        Command::Cosign(args) => witness::cosign(args).or_else(rejected),
    }
}

fn init(dir: &Path, origin: &str, out: &KeyPath) -> anyhow::Result<Exit> {
    let key = LogKey::generate(origin)
        .map_err(|error| advise(error, "Give --origin such as example.com/log."))?;
    uninterrupted(|| LogWriter::create(dir, &key, out))?.map_err(|error| {
        advise(error, "Give a new folder, and for --out a new file outside it.")
    })?;
    tell(format_args!(
        "Made the log in {}. Keep {} secret, and give verifiers these vkeys.",
        dir.display(),
        out.expose().display()
    ));
    print(&key.vkeys())
}
