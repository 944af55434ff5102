//! What both proxies share: where the server is, and where receipts are kept.

use std::{
    ffi::OsString,
    io::ErrorKind,
    path::PathBuf,
    process::{self, ExitStatus},
    time::Duration,
};

use anyhow::Context;
use vitni_mcp::{Gateway, http, stdio};
use vitni_store::{ContentDir, Journal};

use crate::{
    exit::{Exit, advise},
    flags::{self, apply},
    listen::listen,
    warnings::{self, LogFormat},
};

#[derive(clap::Args)]
pub(super) struct ServerFlags {
    /// Append every receipt to this file before its result is released
    #[arg(long, value_name = "FILE")]
    pub(super) journal: Option<PathBuf>,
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
    /// Also relay this path, and those beneath it, to the server: a login page, say. May be repeated
    #[arg(long, value_name = "PREFIX", requires = "listen", value_parser = prefix)]
    pass: Vec<String>,
    /// How long open calls may take to finish after TERM [default: 25s]
    #[arg(long, value_name = "TIME", requires = "listen", value_parser = flags::duration)]
    drain: Option<Duration>,
    /// Serve /healthz and Prometheus /metrics here. A port alone means this machine only
    #[arg(long, value_name = "ADDR")]
    admin_listen: Option<String>,
    /// The form of the proxy's own lines on stderr
    #[arg(long, value_name = "FORMAT", default_value = "text", ignore_case = true)]
    log_format: LogFormat,
    /// The server's command line, if it speaks on stdin and stdout
    #[arg(last = true, required_unless_present_any = ["listen", "upstream"], conflicts_with_all = ["listen", "upstream", "allow_origin", "pass", "drain"])]
    command: Vec<OsString>,
}

impl ServerFlags {
    pub(super) fn set_log_format(&self) {
        warnings::set_format(self.log_format);
    }

    pub(super) fn recording<Role>(&self, gateway: Gateway<Role>) -> anyhow::Result<Gateway<Role>> {
        let journal = self.journal.as_deref().map(Journal::open).transpose()?;
        let kept = self.keep.as_ref().map(ContentDir::create).transpose()?;
        Ok(apply(apply(gateway, journal, Gateway::journal), kept, Gateway::keep))
    }

    pub(super) fn serve<Role>(self, gateway: Gateway<Role>) -> anyhow::Result<Exit> {
        if let Some(address) = &self.admin_listen {
            let listener = listen("--admin-listen", address)?;
            let url = format!("http://{}", listener.local_addr()?);
            http::serve_admin(&gateway, listener)?;
            tracing::info!("serving {url}/healthz and {url}/metrics");
        }
        if let Some((address, upstream)) = self.listen.zip(self.upstream) {
            allow_many_connections();
            let proxy = http::Proxy::new(&gateway, &upstream).context("cannot use --upstream")?;
            let proxy = self.allow_origin.iter().fold(proxy, |proxy, it| proxy.allow_origin(it));
            let proxy = self.pass.iter().fold(proxy, |proxy, prefix| proxy.pass(prefix));
            let listener = listen("--listen", &address)?;
            let url = format!("http://{}/mcp", listener.local_addr()?);
            let announce = || tracing::info!("listening on {url}");
            apply(proxy, self.drain, http::Proxy::drain).run_announced(listener, announce)?;
            return Ok(Exit::Success);
        }

        let (program, arguments) = self.command.split_first().context("no server was named")?;
        let mut server = vitni_store::user_command(program);
        server.args(arguments);
        let status = stdio::run(&gateway, server).map_err(|error| {
            if error.kind() == ErrorKind::Other {
                return error.into();
            }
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

fn prefix(text: &str) -> Result<String, &'static str> {
    let is_path = text.starts_with('/') && !text.contains(['?', '*', '%']);
    let is_prefix = is_path && !text.trim_matches('/').is_empty();
    is_prefix.then(|| text.into()).ok_or("write the start of a path, such as /login")
}

/// The usual soft limit of 1,024 descriptors leaves room for fewer than 500 calls at once.
fn allow_many_connections() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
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
