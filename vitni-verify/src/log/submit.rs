//! `log submit`.

use std::{
    collections::BTreeSet,
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Context;
use vitni::log::Trust;
use vitni_store::{Submitted, WitnessEndpoint};

use super::{flags::explain, words::print};
use crate::{
    cli::example,
    exit::{Exit, advise, tell},
    http::{Client, Url},
    output::grouped,
};

/// How long a witness has to answer. The others' co-signatures are stored only after that.
const PATIENCE: Duration = Duration::from_secs(10);

/// The longest reply, which is room for a dozen post-quantum signatures.
const MAX_REPLY_BYTES: usize = 64 << 10;

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify log submit log --trust trust.txt --witness https://witness.example"))]
pub(crate) struct Args {
    /// The log's folder, to which the co-signatures are added
    dir: PathBuf,
    /// A file with the witnesses' vkeys, or a policy
    #[arg(long, value_name = "FILE")]
    trust: PathBuf,
    /// A witness's URL, without /add-checkpoint; may be repeated
    #[arg(long, value_name = "URL", required = true, num_args = 1..)]
    witness: Vec<String>,
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let witnesses = Witnesses::new(&args.witness, &args.trust)?;
    let submitted = witnesses.submit(&args.dir)?;
    let failures = witnesses.failures(&submitted);
    failures.iter().for_each(tell);
    let (asked, size) = (witnesses.endpoints.len(), grouped(submitted.checkpoint.size()));
    tell(format_args!(
        "Witnesses that co-signed size {size}: {} of {asked}.",
        asked - failures.len()
    ));
    print(submitted.checkpoint.as_str()).map(|_| Exit::of_verdict(failures.is_empty()))
}

/// The witnesses to ask, and the keys that their replies are verified with.
pub(super) struct Witnesses {
    endpoints: Vec<Endpoint>,
    trust: Trust,
}

impl Witnesses {
    pub(super) fn new(urls: &[String], trust: &Path) -> anyhow::Result<Self> {
        let client = Arc::new(Client::default());
        let endpoint = |url: &String| {
            anyhow::Ok(Endpoint {
                url: url.parse().context("cannot use --witness")?,
                client: client.clone(),
            })
        };
        let endpoints =
            BTreeSet::from_iter(urls).into_iter().map(endpoint).collect::<Result<_, _>>()?;
        let trust = vitni_store::read_witness_trust(trust).map_err(|error| {
            advise(error, "Give --trust a file with the vkeys that the witnesses publish.")
        })?;
        Ok(Self { endpoints, trust })
    }

    pub(super) fn submit(&self, folder: &Path) -> anyhow::Result<Submitted> {
        vitni_store::submit(folder, &self.trust, &self.endpoints).map_err(explain)
    }

    /// A sentence for each witness that did not co-sign.
    pub(super) fn failures(&self, submitted: &Submitted) -> Vec<String> {
        let failure = |(witness, outcome): (&Endpoint, &Result<(), _>)| {
            Some(format!(
                "The witness at {} did not co-sign: {}",
                witness.url,
                outcome.as_ref().err()?
            ))
        };
        self.endpoints.iter().zip(&submitted.outcomes).filter_map(failure).collect()
    }
}

struct Endpoint {
    url: Url,
    client: Arc<Client>,
}

impl WitnessEndpoint for Endpoint {
    fn add_checkpoint(&self, body: &str) -> io::Result<(u16, Vec<u8>)> {
        let reply = self.client.post(&self.url.join("add-checkpoint")?, body, PATIENCE)?;
        Ok((reply.status(), reply.body(MAX_REPLY_BYTES)?))
    }
}
