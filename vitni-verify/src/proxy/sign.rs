//! `proxy sign`.

use std::{collections::HashSet, path::PathBuf};

use anyhow::bail;
use vitni::text::Quoted;

use super::{own_keys::OwnKeyFlags, serve::ServerFlags};
use crate::{
    exit::Exit,
    log::{WitnessFlags, open_writer},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    key: OwnKeyFlags,
    /// What a successful call costs if it reports no money, such as search=0.005. May be repeated
    #[arg(long, value_name = "TOOL=USD", value_parser = price)]
    price: Vec<(String, u64)>,
    /// Journal a started receipt before each call runs, and name it in the request as the parent
    #[arg(long, requires = "journal")]
    started: bool,
    /// Append every receipt to this log, mark it logged_required, and send its proof with it
    #[arg(long, value_name = "DIR", requires = "log_key")]
    log: Option<PathBuf>,
    /// The log's private key file
    #[arg(long, value_name = "KEY", requires = "log")]
    log_key: Option<PathBuf>,
    #[command(flatten)]
    witnesses: WitnessFlags,
    #[command(flatten)]
    server: ServerFlags,
}

pub(super) fn run(args: Args) -> anyhow::Result<Exit> {
    let Args { key, price, started, log, log_key, witnesses, server } = args;
    server.set_log_format();
    let mut priced = HashSet::new();
    if let Some((tool, _)) = price.iter().find(|(tool, _)| !priced.insert(tool)) {
        bail!("--price is given twice for {}", Quoted(tool));
    }
    let mut gateway = server.recording(key.gateway()?)?;
    gateway = price.iter().fold(gateway, |gateway, (tool, micros)| gateway.price(tool, *micros));
    if started {
        gateway = gateway.starting_every_call();
    }
    if let Some((log, key)) = log.zip(log_key) {
        gateway = gateway.log(open_writer(&log, &key)?)?;
        witnesses.start(&log)?;
    }
    server.serve(gateway)
}

/// The tool, and its price in millionths of a US dollar.
fn price(flag: &str) -> Result<(String, u64), &'static str> {
    let micros = |usd: &str| {
        let (whole, part) = usd.split_once('.').unwrap_or((usd, ""));
        let is_number = usd.len() > 1 || !whole.is_empty();
        let digits = format!("{whole}{:0<6}", part.trim_end_matches('0'));
        let is_exact =
            digits.len() == whole.len() + 6 && digits.bytes().all(|it| it.is_ascii_digit());
        digits.parse().ok().filter(|_| is_number && is_exact)
    };
    let (tool, usd) = (flag.rsplit_once('=').filter(|(tool, _)| !tool.is_empty()))
        .ok_or("write TOOL=USD, such as search=0.005")?;
    if tool.starts_with("mcp:") {
        return Err("write the tool's name without mcp:");
    }
    let micros = micros(usd).ok_or("write the price in dollars, with at most six decimals")?;
    Ok((tool.into(), micros))
}
