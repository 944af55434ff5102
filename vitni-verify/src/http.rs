//! A blocking HTTP client for the commands that are given a URL.
//!
//! Every request times out, and every reply has a size limit, which applies after gzip is undone.
//! A redirect is followed only to https. No error repeats a URL's user, password or query.

use std::{
    fmt,
    io::{self, Read},
    net::IpAddr,
    str::FromStr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use ureq::{
    Agent, Body, RequestBuilder,
    http::{Response, Uri, header},
    tls::{Certificate, RootCerts, TlsConfig},
};

/// How long connecting, or any one read or write, may take.
const SILENCE: Duration = Duration::from_secs(20);

/// How long a whole request may take, with its reply.
const WHOLE: Duration = Duration::from_secs(120);

/// How many requests at once a client keeps connections for.
const CONNECTIONS: usize = 8;

/// An http or https URL. It prints without its user, password and query.
///
/// Take it from clap as a `String` and parse it afterwards, since clap repeats a value it refuses.
#[derive(Clone)]
pub(crate) struct Url(Uri);

impl FromStr for Url {
    type Err = io::Error;

    fn from_str(text: &str) -> io::Result<Self> {
        let is_web = |uri: &Uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.host().is_some_and(|host| !host.is_empty())
        };
        (text.parse().ok().filter(is_web).map(Self))
            .ok_or_else(|| io::Error::other("it is not a URL that begins https:// or http://"))
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let port = self.0.port_u16().map(|port| format!(":{port}")).unwrap_or_default();
        let [scheme, host] = [self.0.scheme_str(), self.0.host()].map(Option::unwrap_or_default);
        write!(f, "{scheme}://{host}{port}{}", self.0.path().trim_end_matches('/'))
    }
}

impl Url {
    /// The URL of `path` beneath this one, with the same credentials and query.
    pub(crate) fn join(&self, path: &str) -> io::Result<Self> {
        let text = self.0.to_string();
        let (base, query) = text.split_at(text.find('?').unwrap_or(text.len()));
        format!("{}/{path}{query}", base.trim_end_matches('/')).parse()
    }

    pub(crate) fn is_https(&self) -> bool {
        self.0.scheme_str() == Some("https")
    }

    pub(crate) fn is_on_this_machine(&self) -> bool {
        let host = self.0.host().unwrap_or_default();
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|it| it.is_loopback())
    }
}

/// Keeps connections open between requests. Threads may share one.
#[derive(Default)]
pub(crate) struct Client {
    /// Each agent is made on first use, so that plain http does not wait for the certificates.
    http: OnceLock<Agent>,
    https: OnceLock<Agent>,
}

/// A server's answer, whose body has not been read yet.
pub(crate) struct Reply(Response<Body>);

impl Client {
    /// Sends a GET with these extra headers. Any status is a reply, not an error.
    pub(crate) fn get(&self, url: &Url, headers: &[(&str, &str)]) -> io::Result<Reply> {
        self.get_within(url, headers, WHOLE)
    }

    /// Sends a GET that has `patience` to finish, for a file that may be very long.
    pub(crate) fn get_within(
        &self,
        url: &Url,
        headers: &[(&str, &str)],
        patience: Duration,
    ) -> io::Result<Reply> {
        let reply = with_retry(|| {
            let request = prepare(self.agent(url).get(&url.0), url, patience);
            headers.iter().fold(request, |it, (name, value)| it.header(*name, *value)).call()
        })?;
        // The agent for https follows redirects itself, so only plain http gets here with one.
        match reply.headers().get(header::LOCATION).filter(|_| reply.status().is_redirection()) {
            None => Ok(Reply(reply)),
            Some(location) => match location.to_str().ok().and_then(|it| it.parse::<Url>().ok()) {
                Some(target) if target.is_https() && !url.is_https() => {
                    self.get_within(&target, headers, patience)
                }
                _ => Err(plain_redirect()),
            },
        }
    }

    /// Sends a POST that is safe to repeat. It has `patience` to finish, and follows no redirect.
    pub(crate) fn post(&self, url: &Url, body: &str, patience: Duration) -> io::Result<Reply> {
        let request = || prepare(self.agent(url).post(&url.0), url, patience);
        with_retry(|| request().config().max_redirects(0).build().send(body)).map(Reply)
    }

    fn agent(&self, url: &Url) -> &Agent {
        let config = || {
            Agent::config_builder()
                .user_agent(concat!("vitni-verify/", env!("CARGO_PKG_VERSION")))
                .http_status_as_error(false)
                .timeout_connect(Some(SILENCE))
                .timeout_per_read(Some(SILENCE))
                .timeout_per_write(Some(SILENCE))
                .max_idle_connections(CONNECTIONS)
                .max_idle_connections_per_host(CONNECTIONS)
        };
        match url.is_https() {
            true => (self.https)
                .get_or_init(|| config().https_only(true).tls_config(tls()).build().into()),
            false => self.http.get_or_init(|| config().max_redirects(0).build().into()),
        }
    }
}

impl Reply {
    pub(crate) fn status(&self) -> u16 {
        self.0.status().as_u16()
    }

    /// The body of a reply with the status 200. Any other status is an error that names it.
    pub(crate) fn ok(self, limit: usize) -> io::Result<Vec<u8>> {
        if self.status() == 200 { self.body(limit) } else { Err(self.refusal()) }
    }

    /// The error for a status that the caller cannot use.
    pub(crate) fn refusal(&self) -> io::Error {
        io::Error::other(format!("the server answered {}", self.0.status()))
    }

    /// The body, for a caller that sets its own limit on the length.
    pub(crate) fn stream(self) -> impl Read + use<> {
        self.0.into_body().into_reader()
    }

    /// The whole body, unless it is longer than `limit`.
    pub(crate) fn body(self, limit: usize) -> io::Result<Vec<u8>> {
        let mut body = Vec::new();
        self.stream().take(limit as u64 + 1).read_to_end(&mut body)?;
        if body.len() > limit {
            let problem = format!("the reply is over {limit} bytes");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
        }
        Ok(body)
    }
}

fn prepare<Kind>(
    request: RequestBuilder<Kind>,
    url: &Url,
    patience: Duration,
) -> RequestBuilder<Kind> {
    let config = request.config().timeout_global(Some(patience));
    // A proxy from the environment could not reach this machine's own addresses.
    if url.is_on_this_machine() { config.proxy(None).build() } else { config.build() }
}

/// A server may close an idle connection just as it is used again, so a request that loses its
/// connection is sent once more.
fn with_retry(
    send: impl Fn() -> Result<Response<Body>, ureq::Error>,
) -> io::Result<Response<Body>> {
    use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    match send().map_err(explain) {
        Err(error)
            if matches!(
                error.kind(),
                BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof
            ) =>
        {
            send().map_err(explain)
        }
        sent => sent,
    }
}

/// Trusts the system's certificates, or those that `SSL_CERT_FILE` names, as the proxies do.
fn tls() -> TlsConfig {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned());
    TlsConfig::builder()
        .root_certs(RootCerts::from(roots))
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .build()
}

fn plain_redirect() -> io::Error {
    io::Error::other("the server redirects to plain http, which is not followed")
}

/// Some of ureq's errors quote a URL or a header, so only those known not to are passed on.
fn explain(error: ureq::Error) -> io::Error {
    use ureq::Error::*;
    match error {
        Io(cause) => cause,
        Timeout(_) => io::Error::new(io::ErrorKind::TimedOut, "the server took too long"),
        RequireHttpsOnly(_) => plain_redirect(),
        HostNotFound
        | ConnectionFailed
        | TooManyRedirects
        | InvalidProxyUrl
        | Tls(_)
        | Rustls(_)
        | ConnectProxyFailed(_)
        | LargeResponseHeader(..) => io::Error::other(error),
        _ => io::Error::other("the server's reply is not usable HTTP"),
    }
}
