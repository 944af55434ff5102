//! `log fetch`.

use std::{
    fmt,
    io::{self, Read},
    path::PathBuf,
    time::Duration,
};

use anyhow::Context;
use vitni_store::LogSource;

use super::{
    flags::read_trust,
    words::{describe, print},
};
use crate::{
    cli::example,
    exit::{Exit, tell},
    http::{Client, Url},
    output::{advance, counting_bar, good, grouped},
};

/// How long a list of checkpoints may take to arrive and be verified. It grows with the log.
const HISTORY_PATIENCE: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify log fetch https://example.com/log mirror --trust trust.txt"))]
pub(crate) struct Args {
    /// Where the log is published: the URL of the folder that holds `checkpoint`
    url: String,
    /// The mirror's folder; it is made the first time
    dir: PathBuf,
    /// A file with the log's vkeys, or a policy
    #[arg(long, value_name = "FILE")]
    trust: PathBuf,
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let url: Url = args.url.parse().context("cannot use the log's URL")?;
    let (source, trust) =
        (PublishedLog { url, client: Client::default() }, read_trust(&args.trust)?);
    let bar = counting_bar("entries");
    let fetched = vitni_store::fetch(&source, &args.dir, &trust, &|arrived, all| {
        bar.set_length(all);
        advance(&bar, arrived - bar.position());
    });
    bar.finish_and_clear();
    let fetched = fetched?;
    let (origin, size) = (fetched.checkpoint.origin(), fetched.checkpoint.size());
    let change = match fetched.old_size {
        None => "the mirror is new, so a rewrite before today would not show".into(),
        Some(old) if old == size => "nothing is new".into(),
        Some(old) => format!("it extends the mirror's size {}", grouped(old)),
    };
    if !fetched.has_history {
        tell(
            "The server has no `history`, so proofs from the mirror have only the latest checkpoint's time.",
        );
    }
    let state = describe(origin, size, fetched.attested.time);
    print(&format!("{}  {state}; {change}\n", good("VALID")))
}

/// A log on a static web server.
struct PublishedLog {
    url: Url,
    client: Client,
}

impl fmt::Display for PublishedLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

impl LogSource for PublishedLog {
    fn open(&self, path: &str, offset: u64) -> io::Result<Box<dyn Read + '_>> {
        let (range, mut headers) = (format!("bytes={offset}-"), Vec::new());
        if !path.starts_with("tile/") {
            headers.push(("cache-control", "no-cache"));
        }
        if offset > 0 {
            // A range of a compressed reply would count compressed bytes.
            headers.extend([("range", &*range), ("accept-encoding", "identity")]);
        }
        let url = self.url.join(path)?;
        let reply = match path {
            "history" | "cosigned" => self.client.get_within(&url, &headers, HISTORY_PATIENCE)?,
            _ => self.client.get(&url, &headers)?,
        };
        match reply.status() {
            206 if offset > 0 => Ok(Box::new(reply.stream())),
            // A server may ignore the range, and send the whole file.
            200 => {
                let mut body = reply.stream();
                io::copy(&mut body.by_ref().take(offset), &mut io::sink())?;
                Ok(Box::new(body))
            }
            // An object store answers 403 for a missing file, to anyone who may not list its files.
            403 | 404 | 410 => Err(io::Error::new(io::ErrorKind::NotFound, reply.refusal())),
            _ => Err(reply.refusal()),
        }
    }
}
