//! The proxy for a server that speaks streamable HTTP.

pub(crate) mod body;
pub(crate) mod exchange;
mod memory;
pub(crate) mod upstream;

use std::{convert::Infallible, fmt, io, sync::Arc, time::Duration};

use http::{Method, Request, Response, StatusCode, header, request::Parts};
use hyper::{
    body::{Body as _, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;

use crate::{
    Gateway,
    frames::Frame,
    gateway::{Core, Wait},
};
use body::{Body, Unread, refusal};
use upstream::Upstream;

/// Stands between HTTP clients and one server. Every path leads to the server's one URL.
pub struct Proxy {
    core: Core,
    upstream: Upstream,
    origins: Vec<String>,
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
        })
    }

    /// Also serves web pages from this origin, such as `https://app.example`. Otherwise only pages
    /// on this machine are served, so that no web site can use a browser to call the tools.
    #[must_use]
    pub fn allow_origin(mut self, origin: &str) -> Self {
        self.origins.push(origin.trim_end_matches('/').into());
        self
    }

    /// Serves on this thread until the process is interrupted or terminated, and then records the
    /// calls that are still open.
    ///
    /// # Errors
    ///
    /// If the listener is at the upstream's own address, or it or the signals cannot be set up.
    pub fn run(self, listener: std::net::TcpListener) -> io::Result<()> {
        if self.upstream.is_at(listener.local_addr()?) {
            let why = "the upstream is the proxy's own address; listen on another port";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, why));
        }
        listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let core = self.core.clone();
            tokio::select! {
                biased;
                signal = terminated() => signal?,
                never = self.serve(TcpListener::from_std(listener)?) => match never {},
            }
            core.close(None, Wait::Here).await;
            Ok(())
        })
    }

    /// Serves until this future is dropped.
    pub async fn serve(self, listener: TcpListener) -> Infallible {
        let proxy = Arc::new(self);
        loop {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                Err(error) => {
                    // Such as for want of file descriptors, which other connections will free.
                    proxy.core.warn(format_args!("cannot accept a connection: {error}"));
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            _ = stream.set_nodelay(true);
            let proxy = Arc::clone(&proxy);
            let service = service_fn(move |request| Arc::clone(&proxy).handle(request));
            let mut server = http1::Builder::new();
            tokio::spawn(
                server.timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
            );
        }
    }

    async fn handle(self: Arc<Self>, request: Request<Incoming>) -> hyper::Result<Response<Body>> {
        let (head, mut body) = request.into_parts();
        if let Some((status, why)) = self.objection(&head) {
            return Ok(refusal(status, why));
        }
        let mut share = self.upstream.memory.for_request();
        let message = body::read(&mut body, &mut share).await;
        if !body.is_end_stream() {
            body::discard(body);
        }
        let message = match message {
            Ok(message) if head.method == Method::POST => message,
            Ok(_) => Frame::default(),
            Err(Unread::Broken(error)) => return Err(error),
            Err(Unread::NoRoom(full)) => {
                let why = format!("{full}; send the request again later");
                return Ok(refusal(StatusCode::SERVICE_UNAVAILABLE, &why));
            }
        };
        let (core, upstream) = (self.core.clone(), self.upstream.clone());
        Ok(exchange::relay(core, upstream, head.method, head.headers, (message, share)).await)
    }

    /// Why a request goes no further than its head.
    fn objection(&self, head: &Parts) -> Option<(StatusCode, &'static str)> {
        let mut origins = head.headers.get_all(header::ORIGIN).iter();
        let methods = [Method::POST, Method::GET, Method::DELETE, Method::OPTIONS];
        if !origins.all(|origin| origin.to_str().is_ok_and(|origin| self.allows(origin))) {
            Some((StatusCode::FORBIDDEN, "pages from this origin are not served"))
        } else if head.uri.path().starts_with("/.well-known/") {
            Some((StatusCode::NOT_FOUND, "only the MCP endpoint is served here"))
        } else if upstream::is_compressed(&head.headers)
            || upstream::has_other_charset(&head.headers)
        {
            Some((StatusCode::UNSUPPORTED_MEDIA_TYPE, "send the request as UTF-8, uncompressed"))
        } else if !methods.contains(&head.method) {
            Some((StatusCode::METHOD_NOT_ALLOWED, "use POST, GET or DELETE"))
        } else {
            None
        }
    }

    fn allows(&self, origin: &str) -> bool {
        self.origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin))
            || origin.parse().is_ok_and(|origin| upstream::is_on_this_machine(&origin))
    }
}

impl fmt::Debug for Proxy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Proxy").field("gateway", &self.core).finish_non_exhaustive()
    }
}

#[cfg(unix)]
async fn terminated() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let kinds = [SignalKind::terminate(), SignalKind::quit(), SignalKind::hangup()];
    let [terminate, quit, hang_up] = kinds.map(signal);
    let (mut terminate, mut quit, mut hang_up) = (terminate?, quit?, hang_up?);
    // Under `nohup` it is not, and the proxy is meant to outlast the terminal.
    let is_on_terminal = io::IsTerminal::is_terminal(&io::stderr());
    tokio::select! {
        interrupt = tokio::signal::ctrl_c() => interrupt,
        _ = terminate.recv() => Ok(()),
        _ = quit.recv() => Ok(()),
        _ = hang_up.recv(), if is_on_terminal => Ok(()),
    }
}

#[cfg(windows)]
async fn terminated() -> io::Result<()> {
    use tokio::signal::windows::{ctrl_break, ctrl_close, ctrl_shutdown};
    let (mut broken, mut closed, mut shut_down) = (ctrl_break()?, ctrl_close()?, ctrl_shutdown()?);
    tokio::select! {
        interrupt = tokio::signal::ctrl_c() => interrupt,
        _ = broken.recv() => Ok(()),
        _ = closed.recv() => Ok(()),
        _ = shut_down.recv() => Ok(()),
    }
}
