//! The proxy for a server that speaks streamable HTTP.

#[cfg(feature = "admin")]
mod admin;
pub(crate) mod body;
mod coding;
pub(crate) mod exchange;
pub(crate) mod fields;
mod memory;
mod passing;
mod response;
mod route;
mod serve;
mod signals;
mod slots;
mod stream;
pub(crate) mod upstream;
mod waiting;

use std::{convert::Infallible, fmt, io, sync::Arc, time::Duration};

use tokio::net::TcpListener;

use crate::{
    Gateway,
    gateway::{Core, Wait, require_recorded},
};
#[cfg(feature = "admin")]
pub use admin::serve_admin;
use serve::Server;
use upstream::Upstream;

/// How long a request may stall, in either direction, and how long a connection may be idle.
const STALL: Duration = Duration::from_secs(30);

/// Stands between HTTP clients and one server. It serves MCP at `/`, at `/mcp` and at the server's
/// own path, and relays the server's OAuth endpoints.
pub struct Proxy {
    core: Core,
    upstream: Arc<Upstream>,
    origins: Vec<String>,
    prefixes: Vec<String>,
    drain: Duration,
}

impl Proxy {
    /// A proxy for the server at `upstream`. An `https` server is verified against the system's
    /// certificates, or those in the file that `SSL_CERT_FILE` names.
    ///
    /// # Errors
    ///
    /// If it is not an `http` or `https` URL, or the certificates cannot be read.
    pub fn new<Role>(gateway: &Gateway<Role>, upstream: &str) -> io::Result<Self> {
        Ok(Self {
            core: gateway.core.clone(),
            upstream: Upstream::new(upstream)?,
            origins: Vec::new(),
            prefixes: passing::OAUTH_ENDPOINTS.map(String::from).into(),
            drain: Duration::from_secs(25),
        })
    }

    /// Also serves web pages from this origin, such as `https://app.example`. Otherwise only pages
    /// on this machine are served, so that no web site can use a browser to call the tools.
    #[must_use]
    pub fn allow_origin(mut self, origin: &str) -> Self {
        self.origins.push(origin.trim_end_matches('/').into());
        self
    }

    /// Also relays this path and those beneath it to the server's origin, such as the pages of a
    /// login. No JSON-RPC message is let through there.
    #[must_use]
    pub fn pass(mut self, prefix: &str) -> Self {
        self.prefixes.push(prefix.trim_end_matches('/').into());
        self
    }

    /// How long [`run`](Self::run) lets open calls finish after `TERM`. By default it is 25
    /// seconds.
    #[must_use]
    pub fn drain(self, drain: Duration) -> Self {
        Self { drain, ..self }
    }

    /// Serves on this thread until the process is told to stop, and then records the calls that are
    /// still open. `TERM` first lets them finish, unless a second signal follows.
    ///
    /// # Errors
    ///
    /// If the listener is at the upstream's own address, or it or the signals cannot be set up; or
    /// if receipts are left unrecorded.
    pub fn run(self, listener: std::net::TcpListener) -> io::Result<()> {
        self.run_announced(listener, || {})
    }

    /// Like [`run`](Self::run), but calls `announce` once a signal can no longer cut a call off.
    #[doc(hidden)]
    pub fn run_announced(
        self,
        listener: std::net::TcpListener,
        announce: impl FnOnce(),
    ) -> io::Result<()> {
        if self.upstream.is_at(listener.local_addr()?) {
            let why = "the upstream is the proxy's own address; listen on another port";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        }
        listener.set_nonblocking(true)?;
        let (core, runtime) = (self.core.clone(), serve::runtime()?);
        runtime.block_on(async {
            let signals = signals::Signals::new()?;
            announce();
            Server::new(self).serve_until_stopped(TcpListener::from_std(listener)?, signals).await;
            require_recorded(&core.close(Wait::Elsewhere).await)
        })
    }

    /// Serves until this future is dropped.
    pub async fn serve(self, listener: TcpListener) -> Infallible {
        Server::new(self).accept_all(&listener).await
    }
}

impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proxy").field("gateway", &self.core).finish_non_exhaustive()
    }
}
