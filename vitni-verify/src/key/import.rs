//! `key import`.

use std::{
    io::{self, Read},
    path::Path,
};

use anyhow::{Context, ensure};
use clap::builder::NonEmptyStringValueParser;
use vitni::{
    Performer,
    keys::{Added, ImportedKey},
};
use vitni_store::{KeyPath, MAX_KEY_FILE_BYTES};
use zeroize::Zeroizing;

use super::{describe, save_with_key};
use crate::{
    cli::example,
    exit::{advise, tell},
    flags::{self, KeyringFlag},
    output,
};

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify key import their-key.pem --performer srv --keys keys.json"))]
pub(crate) struct Args {
    /// PEM (PKCS#8, SEC1 or SPKI), a JWK or JWKS, a base64 Ed25519 seed, another keyring, or a
    /// saved MCP reply or agent card; - for stdin
    file: KeyPath,
    /// Whose keys to take. Any others in the file are ignored
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    performer: String,
    #[command(flatten)]
    keys: KeyringFlag,
    /// The id for a lone key, or which of several to take [default: its own, or made from its thumbprint]
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    kid: Option<String>,
    /// If the file holds a private key, also write it here as a key file to sign with
    #[arg(long, value_name = "KEY", value_parser = flags::new_key_path())]
    out: Option<KeyPath>,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let (text, name) = (read(&args.file)?, args.file.expose().display());
    let mut keys = ImportedKey::read_all(&text, &args.performer)
        .with_context(|| format!("cannot import {name}"))?;
    if args.out.is_none() && keys.iter().any(|key| key.may_be_public) {
        return Err(advise(
            format_args!("{name} could be either a private seed or a public key"),
            "If it is a seed, add --out. If it is a public key, give it as PEM or a JWK.",
        ));
    }
    if let [only] = &mut keys[..] {
        only.kid = args.kid.or(only.kid.take());
    } else if let Some(kid) = &args.kid {
        keys.retain(|key| key.kid.as_ref() == Some(kid));
        ensure!(!keys.is_empty(), "{name} has several keys, and none is called {kid:?}");
    }

    let mut file = args.keys.lock_or_create()?;
    let kids: Vec<_> = keys
        .iter()
        .map(|key| key.kid.clone().unwrap_or_else(|| key.public_key.default_kid()))
        .collect();
    let new: Vec<_> = kids
        .iter()
        .zip(&keys)
        .map(|(kid, key)| (kid.as_str(), key.public_key, key.validity))
        .collect();
    let added = file
        .keyring
        .add_all(&args.performer, &new)
        .with_context(|| format!("nothing was imported from {name}"))?;

    let (mut report, mut signers) = (String::new(), Vec::new());
    for ((ImportedKey { public_key, signing_key, .. }, kid), added) in
        keys.into_iter().zip(kids).zip(added)
    {
        let verb = match added {
            Added::New => "Added",
            Added::Restricted => "Restricted",
            Added::Unchanged => "Already had",
        };
        let is_revoked = file
            .keyring
            .get(&args.performer, &kid)
            .is_some_and(|key| key.validity().revocation.is_some());
        let state = if is_revoked { ", which is revoked" } else { "" };
        report += &format!("{verb} {}{state}.\n", describe(&args.performer, &kid, public_key));
        signers.extend(signing_key.map(|key| Performer::new(&args.performer, kid, key)));
    }

    match (&args.out, &signers[..]) {
        (Some(out), [performer]) => save_with_key(file, out, performer)?,
        (Some(_), []) => {
            return Err(advise(
                format_args!("{name} holds no private key"),
                "Leave out --out to trust its public key.",
            ));
        }
        (Some(_), _) => {
            return Err(advise(
                format_args!("{name} holds several private keys"),
                "Choose one with --kid.",
            ));
        }
        (None, []) => file.save()?,
        (None, _) => {
            file.save()?;
            tell(format_args!(
                "{name} holds a private key. Only its public half was taken; add --out for a key file to sign with."
            ));
        }
    }
    output::print(report)
}

fn read(path: &KeyPath) -> anyhow::Result<Zeroizing<Vec<u8>>> {
    if path.expose() != Path::new("-") {
        let advice = "Give the path of its file, or - for stdin.";
        return path.read("read the key to import").map_err(|error| advise(error, advice));
    }
    let mut bytes = Zeroizing::new(Vec::with_capacity(4096));
    vitni_store::text_stream(io::stdin())
        .take(MAX_KEY_FILE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .context("cannot read stdin")?;
    ensure!(bytes.len() <= MAX_KEY_FILE_BYTES, "stdin is over {} MiB", MAX_KEY_FILE_BYTES >> 20);
    Ok(bytes)
}
