//! `proxy sign` and `proxy check`: receipts for MCP servers and clients that know nothing of them.

mod watch;

use std::{
    ffi::OsString,
    path::PathBuf,
    process::{self, ExitStatus},
    time::Duration,
};

use anyhow::Context;
use vitni::{Verifier, mcp::Checking, text::Quoted};
use vitni_mcp::{Gateway, http, stdio};
use vitni_store::{ContentDir, Journal};

use crate::{
    cli::example,
    exit::{Exit, advise, tell},
    flags::{self, KeyFlag, KeyringFlag, apply},
    listen::listen,
    log::{LogTrustFlags, WitnessFlags, open_writer},
};
use watch::Watched;

pub(crate) const EXAMPLE: &str =
    "vitni-verify proxy sign --key srv.key --journal srv.jsonl -- ./mcp-server";
const CHECK_EXAMPLE: &str = "vitni-verify proxy check --keys keys.json --performer srv --listen 8081 --upstream https://example.com/mcp";

const UNWITNESSED: &str = "vitni: `proxy sign` sends a proof before any witness has seen it, so \
    --witnesses refuses its results; give that flag to `audit --log` instead";

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Add a receipt to every tool result of an MCP server
    #[command(after_help = example(EXAMPLE))]
    Sign(SignArgs),
    /// Let only the tool results whose receipts verify reach an MCP client
    #[command(after_help = example(CHECK_EXAMPLE))]
    Check(CheckArgs),
}

#[derive(clap::Args)]
pub(crate) struct SignArgs {
    #[command(flatten)]
    key: KeyFlag,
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

#[derive(clap::Args)]
pub(crate) struct CheckArgs {
    #[command(flatten)]
    keys: KeyringFlag,
    /// The performer that has to sign every result
    #[arg(long, value_name = "ID")]
    performer: String,
    /// How long before its call a receipt may be dated, such as 90s [default: 5m, but only 2s before the proxy started]
    #[arg(long, value_name = "AGE", value_parser = flags::duration)]
    max_age: Option<Duration>,
    #[command(flatten)]
    logs: LogTrustFlags,
    #[command(flatten)]
    server: ServerFlags,
}

#[derive(clap::Args)]
struct ServerFlags {
    /// Append every receipt to this file before its result is released
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
    /// Keep every call's arguments and result in this folder, under their hashes
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Serve HTTP here. A port alone means this machine only
    #[arg(long, value_name = "ADDR", requires = "upstream")]
    listen: Option<String>,
    /// The server's URL, http or https
    #[arg(long, value_name = "URL", requires = "listen")]
    upstream: Option<String>,
    /// Also serve web pages from this origin, such as `https://app.example`
    #[arg(long, value_name = "ORIGIN", requires = "listen", value_parser = origin)]
    allow_origin: Vec<String>,
    /// The server's command line, if it speaks on stdin and stdout
    #[arg(last = true, required_unless_present_any = ["listen", "upstream"], conflicts_with_all = ["listen", "upstream", "allow_origin"])]
    command: Vec<OsString>,
}

pub(crate) fn run(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Sign(arguments) => sign(arguments),
        Command::Check(arguments) => check(arguments),
    }
}

fn sign(SignArgs { key, log, log_key, witnesses, server }: SignArgs) -> anyhow::Result<Exit> {
    let mut gateway = server.recording(Gateway::signing(key.read()?))?;
    if let Some((log, key)) = log.zip(log_key) {
        gateway = gateway.log(open_writer(&log, &key)?)?;
        witnesses.start(&log)?;
    }
    server.serve(gateway)
}

fn check(CheckArgs { keys, performer, max_age, logs, server }: CheckArgs) -> anyhow::Result<Exit> {
    let (keyring, keys) = Watched::read(keys)?;
    if !keyring.iter().any(|(id, ..)| id == performer) {
        return Err(advise(
            format_args!("{} has no key for {}", keys.path().display(), Quoted(&performer)),
            "See the performers with `vitni-verify key list`, or add a key with `vitni-verify key import`.",
        ));
    }
    let trust = logs.read()?;
    if logs.require_log && trust.is_none() {
        return Err(advise(
            "--require-log would refuse every result, since no log is trusted",
            "Give --trust a file with the log's vkeys.",
        ));
    } else if logs.witnesses.is_some_and(|count| count > 0) {
        tell(UNWITNESSED);
    }
    let verifier =
        move |keyring| apply(Verifier::new(keyring), trust.clone(), Verifier::trusting_logs);
    let checking = apply(Checking::new(verifier(keyring), performer), max_age, Checking::max_age);
    let checking = if logs.require_log { checking.require_log() } else { checking };
    let gateway = server.recording(Gateway::checking(checking))?;
    let running = gateway.clone();
    keys.on_change(move |keyring| running.set_verifier(verifier(keyring)));
    server.serve(gateway)
}

impl ServerFlags {
    fn recording<Role>(&self, gateway: Gateway<Role>) -> anyhow::Result<Gateway<Role>> {
        let journal = self.journal.as_deref().map(Journal::open).transpose()?;
        let kept = self.keep.as_ref().map(ContentDir::create).transpose()?;
        Ok(apply(apply(gateway, journal, Gateway::journal), kept, Gateway::keep))
    }

    fn serve<Role>(self, gateway: Gateway<Role>) -> anyhow::Result<Exit> {
        if let Some((address, upstream)) = self.listen.zip(self.upstream) {
            let proxy = http::Proxy::new(&gateway, &upstream).context("cannot use --upstream")?;
            let proxy = self.allow_origin.iter().fold(proxy, |proxy, it| proxy.allow_origin(it));
            let listener = listen(&address)?;
            tell(format_args!("vitni: listening on http://{}/mcp", listener.local_addr()?));
            proxy.run(listener)?;
            return Ok(Exit::Success);
        }

        let (program, arguments) = self.command.split_first().context("no server was named")?;
        let mut server = vitni_store::user_command(program);
        server.args(arguments);
        let status = stdio::run(&gateway, server).map_err(|error| {
            let advice =
                "After --, give the command that starts the server, each argument on its own.";
            advise(format_args!("cannot start {}: {error}", program.display()), advice)
        })?;
        process::exit(exit_code(status))
    }
}

/// Anything else would match no browser's request.
fn origin(text: &str) -> Result<String, &'static str> {
    match text.trim_end_matches('/').split_once("://") {
        Some((_, host)) if !host.contains(['/', '*']) => Ok(text.into()),
        _ => Err("write one origin in full, with no path, such as https://app.example"),
    }
}

/// As a shell reports it.
fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
