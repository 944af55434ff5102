//! `key new`, `key rotate` and `key revoke`.

use std::time::Duration;

use anyhow::Context;
use clap::builder::NonEmptyStringValueParser;
use vitni::{
    Performer, SigningKey, Timestamp,
    keys::{Algorithm, Revocation, TrustedKey},
    text::Printable,
};
use vitni_store::{KeyPath, KeyringFile};

use super::shared::{LIST_ADVICE, describe, keys_of, save_with_key};
use crate::{
    cli::example,
    exit::advise,
    flags::{self, KeyringFlag},
    output,
};

const EXAMPLE: &str = "vitni-verify key new --performer srv --out srv.key --keys keys.json";

#[derive(clap::Args)]
#[command(after_help = example(EXAMPLE))]
pub(crate) struct NewArgs {
    /// Who will sign with the key
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    performer: String,
    /// Where to write the private key. A file that exists is never overwritten
    #[arg(long, value_name = "KEY", value_parser = flags::new_key_path())]
    out: KeyPath,
    #[command(flatten)]
    keys: KeyringFlag,
    /// The new key's id [default: made from its thumbprint]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    kid: Option<String>,
    /// The new key's algorithm [default: EdDSA, or that of the key being rotated]
    #[arg(long, value_parser = flags::one_of(Algorithm::ALL), ignore_case = true)]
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
    save_with_key(file, &args.out, &performer)?;

    let (key, out, keys) = (
        describe(performer.id(), performer.kid(), performer.public_key()),
        args.out.expose().display(),
        args.keys.keys.display(),
    );
    output::print(format_args!(
        "Made {key}.\nKeep {out} secret. Give {keys} to those who verify.\n"
    ))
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
    let (mut algorithm, mut report) = (Algorithm::EdDsa, String::new());
    for (_, kid, old) in keys_of(&file.keyring, &new.performer)? {
        if old_kid.as_ref().is_none_or(|wanted| wanted == kid)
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
    }
    match &old_kid {
        Some(kid) => (file.keyring.retire(&new.performer, kid, not_after))
            .map_err(|error| advise(error, LIST_ADVICE))?,
        None => file.keyring.retire_all(&new.performer, not_after),
    }
    add_new_key(file, &new, algorithm)?;
    output::print(report)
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
    let revoked = file.keyring.get(&performer, &kid);
    let exception = match revoked.and_then(|key| key.validity().revocation) {
        Some(Revocation::Since(since)) => {
            format!(", but for those proved logged before {}", since.readable())
        }
        _ => String::new(),
    };
    let mut report = format!(
        "Revoked the key {} of {}. All its receipts now fail{exception}.\n",
        Printable(&kid),
        Printable(&performer)
    );
    // Whoever has the key can sign as these too. One performer's revocation does not bind another.
    let public_key = revoked.and_then(TrustedKey::public_key);
    for (other, kid, key) in file.keyring.iter().filter(|_| public_key.is_some()) {
        if key.public_key() == public_key && key.validity().revocation.is_none() {
            let (kid, other) = (Printable(kid), Printable(other));
            report +=
                &format!("The same key is still trusted as {kid} of {other}; revoke that too.\n");
        }
    }
    file.save()?;
    output::print(format_args!("{report}Give {} to those who verify.\n", keys.keys.display()))
}
