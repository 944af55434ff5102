//! `proxy check`.

use std::{path::PathBuf, time::Duration};

use vitni::{Keyring, Verifier, mcp::Checking, text::Quoted};
use vitni_mcp::Gateway;
use vitni_store::SideFile;

use super::{fetched::Fetched, serve::ServerFlags, watch::Watched};
use crate::{
    exit::{Exit, advise},
    flags::{self, KeyringFlag, apply},
    key::Published,
    log::LogTrustFlags,
};

const UNWITNESSED: &str = "`proxy sign` sends a proof before any witness has seen it, so \
    --witnesses refuses its results; give that flag to `audit --log` instead";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The keyring of keys that you trust, or the https URL at which the performer publishes its keys
    #[arg(long, value_name = "KEYRING|URL", env = "VITNI_KEYS", hide_env_values = true)]
    keys: PathBuf,
    /// The performer that has to sign every result
    #[arg(long, value_name = "ID")]
    performer: String,
    /// How long before its call a receipt may be dated, such as 90s [default: 5m]
    #[arg(long, value_name = "AGE", value_parser = flags::duration)]
    max_age: Option<Duration>,
    /// What becomes of a result whose receipt fails
    #[arg(long, value_name = "ACTION", default_value = "refuse", ignore_case = true)]
    on_failure: OnFailure,
    #[command(flatten)]
    logs: LogTrustFlags,
    #[command(flatten)]
    server: ServerFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum OnFailure {
    /// The client gets an error in its place
    Refuse,
    /// The client gets it all the same. Only for a rollout
    Warn,
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let Args { keys, performer, max_age, on_failure, logs, server } = args;
    server.set_log_format();
    let trust = logs.read()?;
    if logs.require_log && trust.is_none() {
        return Err(advise(
            "--require-log would refuse every result, since no log is trusted",
            "Give --trust a file with the log's vkeys.",
        ));
    }
    let verifier =
        move |keyring| apply(Verifier::new(keyring), trust.clone(), Verifier::trusting_logs);
    let nobody = Checking::new(verifier(Keyring::new()), &performer);
    let checking = apply(nobody, max_age, Checking::max_age);
    let checking = if logs.require_log { checking.require_log() } else { checking };
    let checking = if on_failure == OnFailure::Warn { checking.warn_only() } else { checking };
    if logs.witnesses.is_some_and(|count| count > 0) {
        tracing::warn!("{UNWITNESSED}");
    }
    let gateway = Gateway::checking(checking);
    let running = gateway.clone();
    let trust = move |keyring| running.set_verifier(verifier(keyring));

    let Some(source) = Published::at(&keys)? else {
        follow_keyring(KeyringFlag { keys }, &performer, trust)?;
        let gateway = server.recording(gateway)?;
        return server.serve(gateway);
    };
    let gateway = server.recording(gateway)?;
    let kept = server.journal.as_deref().map(|journal| SideFile::Keys.beside(journal));
    let mut fetched = Fetched::new(source, &performer, kept.clone());
    match fetched.refresh(&trust) {
        Err(error) if kept.as_ref().is_some_and(|kept| kept.exists()) => {
            tracing::warn!("{error:#}; the keys that were kept still count");
        }
        outcome => outcome?,
    }
    if let Some(keys) = kept {
        follow_keyring(KeyringFlag { keys }, &performer, trust.clone())?;
    }
    server.serve(fetched.follow(gateway, trust))
}

/// Gives `trust` the keys in a keyring, now and after each change.
fn follow_keyring(
    keys: KeyringFlag,
    performer: &str,
    trust: impl Fn(Keyring) + Send + 'static,
) -> anyhow::Result<()> {
    let (watched, keyring) = (Watched::new(&keys.keys), keys.read()?);
    if !keyring.iter().any(|(id, ..)| id == performer) {
        return Err(advise(
            format_args!("{} has no key for {}", keys.keys.display(), Quoted(performer)),
            "See the performers with `vitni-verify key list`, or add a key with `vitni-verify key import`.",
        ));
    }
    trust(keyring);
    watched.follow(move || match keys.read() {
        Ok(keyring) => {
            trust(keyring);
            tracing::info!("read {} again", keys.keys.display());
        }
        // The edit that broke the file may have been meant to revoke a key.
        Err(error) => {
            trust(Keyring::new());
            tracing::warn!("every result is refused for now: {error:#}");
        }
    });
    Ok(())
}
