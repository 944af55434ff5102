//! `log witness-key` and `log cosign`.

use std::path::PathBuf;

use vitni_store::{KeyPath, WitnessKey};

use super::{
    flags::{explain, read_trust, read_witness_key},
    words::print,
};
use crate::{
    cli::example,
    exit::{Exit, advise, tell},
    output::grouped,
};

pub(super) fn new_key(name: &str, out: &KeyPath) -> anyhow::Result<Exit> {
    let key = WitnessKey::generate(name)
        .map_err(|error| advise(error, "Give --name such as auditor.example."))?;
    vitni_store::create_witness_key(out, &key)?;
    tell(format_args!("Keep {} secret, and give verifiers this vkey.", out.expose().display()));
    print(&key.vkey())
}

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify log cosign log --key witness.key --trust trust.txt --state witness.state"))]
pub(crate) struct CosignArgs {
    /// The log's folder, to which the co-signature is added
    dir: PathBuf,
    /// The witness's private key file
    #[arg(long)]
    key: KeyPath,
    /// A file with the log's vkeys
    #[arg(long, value_name = "FILE")]
    trust: PathBuf,
    /// Where the witness remembers this log's last checkpoint; it is created the first time
    #[arg(long, value_name = "FILE")]
    state: PathBuf,
}

pub(super) fn cosign(args: CosignArgs) -> anyhow::Result<Exit> {
    let key = read_witness_key(&args.key)?;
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
