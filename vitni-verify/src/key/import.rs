//! `key import`.

use std::{
    fmt::Display,
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use clap::builder::NonEmptyStringValueParser;
use vitni::{
    Performer,
    keys::{Added, ImportedKey},
    text::Quoted,
};
use vitni_store::{KeyPath, KeyringFile, MAX_KEY_FILE_BYTES};
use zeroize::Zeroizing;

use super::{
    published::{LeftOut, Published},
    shared::{describe, save_with_key},
};
use crate::{
    cli::example,
    exit::{advise, tell},
    flags::{self, KeyringFlag},
    output,
};

#[derive(clap::Args)]
#[command(after_help = example("vitni-verify key import their-key.pem --performer srv --keys keys.json"))]
pub(crate) struct Args {
    /// A key as OpenSSL, OpenSSH, a KMS or an HSM writes it, a JWK or JWKS, another keyring, or a
    /// saved MCP reply or agent card. Give a file, an https URL, or - for stdin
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
    /// Also write the key here as a public key file, to sign with through --signer-command
    #[arg(long, value_name = "FILE", conflicts_with = "out")]
    public_out: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> anyhow::Result<()> {
    let ((mut keys, mut left_out), name) = match Published::at(args.file.expose())? {
        Some(published) => (published.fetch(&args.performer)?, published.to_string()),
        None => {
            let (text, name) = read(&args.file)?;
            let found = ImportedKey::read_with_left_out(&text, &args.performer);
            (found.with_context(|| format!("cannot import {name}"))?, name)
        }
    };
    if args.out.is_none() && keys.iter().any(|key| key.may_be_public) {
        return Err(advise(
            format_args!("{name} could be either a private seed or a public key"),
            "If it is a seed, add --out. If it is a public key, give it as PEM or a JWK.",
        ));
    }
    if args.kid.is_some() {
        choose(&mut keys, &left_out, &args.kid).with_context(|| format!("cannot import {name}"))?;
        left_out.clear();
    }

    let mut file = args.keys.lock_or_create()?;
    let added = (file.keyring.import(&args.performer, &keys, &left_out))
        .with_context(|| format!("nothing was imported from {name}"))?;
    let mut report = String::new();
    for (key, added) in keys.iter().zip(added) {
        let verb = match added {
            Added::New => "Added",
            Added::Restricted => "Restricted",
            Added::Unchanged => "Already had",
        };
        let kid = key.kid_or_default();
        let trusted = file.keyring.get(&args.performer, &kid);
        let is_revoked = trusted.is_some_and(|key| key.validity().revocation.is_some());
        let state = if is_revoked { ", which is revoked" } else { "" };
        report += &format!("{verb} {}{state}.\n", describe(&args.performer, &kid, key.public_key));
    }
    if let Some(path) = &args.public_out {
        write_public_key(path, &keys, &args.performer)?;
    }
    save(file, keys, &args, &name)?;

    for (kid, cause) in left_out {
        let key = kid.map_or("a key".into(), |kid| format!("the key {}", Quoted(&kid)));
        tell(format_args!("Left out {key}: {cause}."));
    }
    output::print(report)
}

/// Keeps the key that `--kid` names, or else gives that id to the only one.
fn choose(
    keys: &mut Vec<ImportedKey>,
    left_out: &[LeftOut],
    wanted: &Option<String>,
) -> anyhow::Result<()> {
    if keys.iter().any(|key| key.kid == *wanted) {
        keys.retain(|key| key.kid == *wanted);
    } else if let Some((_, cause)) = left_out.iter().find(|(kid, _)| kid == wanted) {
        return Err(cause.clone().into());
    } else if let [only] = &mut keys[..] {
        only.kid.clone_from(wanted);
    } else {
        bail!("it has several keys, and none has the id that --kid gives");
    }
    Ok(())
}

fn write_public_key(path: &Path, keys: &[ImportedKey], performer_id: &str) -> anyhow::Result<()> {
    let [key] = keys else {
        return Err(advise(
            "--public-out takes one key, and there are several",
            "Choose one with --kid.",
        ));
    };
    let text = Performer::external(performer_id, key.kid_or_default(), key.public_key)
        .to_public_key_file();
    // A file that exists might be a private key, and so is never overwritten.
    File::create_new(path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot create --public-out {}", path.display()))
}

/// Saves the keyring, and with it the key file that was asked for.
fn save(
    file: KeyringFile,
    keys: Vec<ImportedKey>,
    args: &Args,
    name: impl Display,
) -> anyhow::Result<()> {
    let signer = |key: ImportedKey| {
        Some(Performer::new(&args.performer, key.kid_or_default(), key.signing_key?))
    };
    match (&args.out, &keys.into_iter().filter_map(signer).collect::<Vec<_>>()[..]) {
        (Some(out), [performer]) => save_with_key(file, out, performer),
        (Some(_), []) => Err(advise(
            format_args!("{name} holds no private key"),
            "Leave out --out to trust its public key.",
        )),
        (Some(_), _) => {
            Err(advise(format_args!("{name} holds several private keys"), "Choose one with --kid."))
        }
        (None, []) => Ok(file.save()?),
        (None, _) => {
            file.save()?;
            tell(format_args!(
                "{name} holds a private key. Only its public half was taken; add --out for a key file to sign with."
            ));
            Ok(())
        }
    }
}

/// The bytes, and what to call them now that the argument is known to be no key itself.
fn read(source: &KeyPath) -> anyhow::Result<(Zeroizing<Vec<u8>>, String)> {
    if source.expose() != Path::new("-") {
        let advice = "Give the path of its file, an https URL, or - for stdin.";
        let bytes = source.read("read the key to import").map_err(|error| advise(error, advice))?;
        return Ok((bytes, source.expose().display().to_string()));
    }
    let mut bytes = Zeroizing::new(Vec::with_capacity(4096));
    let mut stdin = vitni_store::text_stream(io::stdin()).take(MAX_KEY_FILE_BYTES as u64 + 1);
    stdin.read_to_end(&mut bytes).context("cannot read stdin")?;
    ensure!(bytes.len() <= MAX_KEY_FILE_BYTES, "stdin is over {} MiB", MAX_KEY_FILE_BYTES >> 20);
    Ok((bytes, "stdin".into()))
}
