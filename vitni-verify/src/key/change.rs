//! `key new`, `key rotate` and `key revoke`.

use std::{
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, ensure};
use clap::builder::NonEmptyStringValueParser;
use vitni::{Algorithm, Keyring, Performer, Revocation, SigningKey, Timestamp, text::Printable};
use vitni_store::KeyringFile;

use super::{EXAMPLE, algorithm, describe, save_with_key};
use crate::{
    cli::example,
    exit::advise,
    flags::{self, KeyringFlag},
};

const LIST_ADVICE: &str = "See the performers and their keys with `vitni-verify key list`.";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct NewArgs {
    /// Who will sign with the key
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    performer: String,
    /// Where to write the private key. A file that exists is never overwritten
    #[arg(long, value_name = "KEY")]
    out: PathBuf,
    #[command(flatten)]
    keys: KeyringFlag,
    /// The new key's id [default: made from its thumbprint]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    kid: Option<String>,
    /// The new key's algorithm [default: EdDSA, or that of the key being rotated]
    #[arg(long, value_parser = algorithm(), ignore_case = true)]
    alg: Option<Algorithm>,
}

pub(super) fn new(args: NewArgs) -> anyhow::Result<()> {
    add_new_key(args.keys.lock_or_create()?, &args, Algorithm::EdDsa)
}

fn add_new_key(mut file: KeyringFile, args: &NewArgs, default: Algorithm) -> anyhow::Result<()> {
    let key = SigningKey::generate_for(args.alg.unwrap_or(default));
    let kid = args.kid.clone().unwrap_or_else(|| key.public_key().default_kid());
    let performer = Performer::new(&args.performer, kid, key);
    file.keyring
        .trust(&performer)
        .map_err(|error| advise(error, "Choose another --kid, or leave it out."))?;
    save_with_key(file, &args.keys.keys, &args.out, &performer)?;

    let (key, out, keys) = (
        describe(performer.id(), performer.kid(), performer.public_key()),
        args.out.display(),
        args.keys.keys.display(),
    );
    Ok(writeln!(io::stdout(), "Made {key}.\nKeep {out} secret. Give {keys} to those who verify.")?)
}

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify key rotate --performer srv --out srv-2.key --keys keys.json"))]
pub(crate) struct RotateArgs {
    #[command(flatten)]
    new: NewArgs,
    /// How long the old key stays valid, for signers that are still running
    #[arg(long, value_name = "TIME", default_value = "24h", value_parser = flags::duration)]
    overlap: Duration,
    /// Retire only this key [default: all of the performer's keys]
    #[arg(long, value_name = "KID")]
    old_kid: Option<String>,
}

pub(super) fn rotate(RotateArgs { new, overlap, old_kid }: RotateArgs) -> anyhow::Result<()> {
    let mut file = new.keys.lock()?;
    let not_after = Timestamp::now().checked_add(overlap).context("--overlap is too long")?;
    let kids =
        old_kid.map_or_else(|| kids_of(&file.keyring, &new.performer), |kid| Ok(vec![kid]))?;

    let (mut algorithm, mut report) = (Algorithm::EdDsa, String::new());
    for kid in &kids {
        if let Some(old) = file.keyring.get(&new.performer, kid)
            && old.validity().revocation.is_none()
            && old.validity().not_after.is_none_or(|end| end > not_after)
        {
            algorithm = old.algorithm().unwrap_or(algorithm);
            report += &format!(
                "The key {} is valid for receipts dated up to {}.\n",
                Printable(kid),
                not_after.readable()
            );
        }
        file.keyring
            .retire(&new.performer, kid, not_after)
            .map_err(|error| advise(error, LIST_ADVICE))?;
    }
    add_new_key(file, &new, algorithm)?;
    Ok(write!(io::stdout(), "{report}")?)
}

fn kids_of(keyring: &Keyring, performer_id: &str) -> anyhow::Result<Vec<String>> {
    let kids: Vec<_> = keyring
        .iter()
        .filter(|(id, ..)| *id == performer_id)
        .map(|(_, kid, _)| kid.to_owned())
        .collect();
    ensure!(
        !kids.is_empty(),
        advise(
            format_args!("the keyring has no key for the performer {performer_id:?}"),
            LIST_ADVICE
        )
    );
    Ok(kids)
}

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify key revoke --performer srv --kid ed-1 --keys keys.json"))]
pub(crate) struct RevokeArgs {
    /// Whose key it is
    #[arg(long, value_name = "ID")]
    performer: String,
    /// The key's id. It is revoked under any other id that the performer has for it, too
    #[arg(long)]
    kid: String,
    #[command(flatten)]
    keys: KeyringFlag,
    /// The last moment at which the key was known to be safe, in RFC 3339. Receipts that a log
    /// proves it held before then stay valid
    #[arg(long, value_name = "TIME")]
    since: Option<Timestamp>,
}

pub(super) fn revoke(RevokeArgs { performer, kid, keys, since }: RevokeArgs) -> anyhow::Result<()> {
    if let Some(since) = since.filter(|since| *since > Timestamp::now()) {
        return Err(advise(
            format_args!("--since {since} is in the future"),
            "Give the last moment at which the key was known to be safe.",
        ));
    }
    let mut file = keys.lock()?;
    let revocation = since.map_or(Revocation::Total, Revocation::Since);
    file.keyring
        .revoke(&performer, &kid, revocation)
        .map_err(|error| advise(error, LIST_ADVICE))?;
    let exception =
        match file.keyring.get(&performer, &kid).and_then(|key| key.validity().revocation) {
            Some(Revocation::Since(since)) => {
                format!(", but for those proved logged before {}", since.readable())
            }
            _ => String::new(),
        };
    file.save()?;
    let (kid, performer, keys) = (Printable(&kid), Printable(&performer), keys.keys.display());
    Ok(writeln!(
        io::stdout(),
        "Revoked the key {kid} of {performer}. All its receipts now fail{exception}.\nGive {keys} to those who verify."
    )?)
}
