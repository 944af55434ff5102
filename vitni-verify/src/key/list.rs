//! `key list`.

use std::io::Write;

use vitni::{
    Timestamp,
    keys::{Revocation, TrustedKey},
    text::Printable,
};

use super::shared::keys_of;
use crate::{
    cli::example,
    flags::KeyringFlag,
    output::{self, Align::Left, Table},
};

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify key list --keys keys.json"))]
pub(crate) struct Args {
    #[command(flatten)]
    keys: KeyringFlag,
    /// List only this performer's keys
    #[arg(long, value_name = "ID")]
    performer: Option<String>,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let (keyring, now) = (args.keys.read()?, Timestamp::now());
    let keys = match &args.performer {
        Some(performer_id) => keys_of(&keyring, performer_id)?,
        None => keyring.iter().collect(),
    };
    let rows = keys.into_iter().map(|(performer_id, kid, key)| {
        [
            Printable(performer_id).to_string(),
            Printable(kid).to_string(),
            key.algorithm().map_or("-".into(), |algorithm| algorithm.to_string()),
            key.public_key().map_or("-".into(), |key| key.thumbprint()),
            state(key, now),
        ]
    });
    let columns =
        ["performer", "kid", "alg", "thumbprint", "status"].map(|heading| (heading, Left));
    let mut out = output::stdout();
    Table::new(columns, rows).write_text(&mut out, "")?;
    Ok(out.flush()?)
}

fn state(key: &TrustedKey, now: Timestamp) -> String {
    let validity = key.validity();
    match validity.revocation {
        Some(Revocation::Total) => return "revoked".into(),
        Some(Revocation::Since(since)) => return format!("revoked since {}", since.readable()),
        None if key.algorithm().and(key.public_key()).is_none() => {
            return "unusable: check its alg, kty, crv, x and y".into();
        }
        None => {}
    }
    let word = if validity.not_after.is_some_and(|end| end < now) { "retired" } else { "active" };
    let limit = |words, time: Option<Timestamp>| {
        time.map(|time| format!(", {words} {}", time.readable())).unwrap_or_default()
    };
    format!(
        "{word}{}{}",
        limit("valid from", validity.not_before),
        limit("valid until", validity.not_after)
    )
}
