//! The connections to the server.

use std::{
    error::Error,
    io, iter,
    net::SocketAddr,
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, Uri, header, uri::PathAndQuery};
use http_body_util::Full;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use iri_string::types::{UriAbsoluteStr, UriReferenceStr};
use rustls::crypto::CryptoProvider;

use super::{
    STALL,
    coding::{self, Decoded},
    fields,
    memory::Memory,
    slots::Slots,
    waiting::Streams,
};

/// How long a connection may be idle before it is dropped, until the server names its own limit. A
/// call that is sent just as the server closes the connection fails, and must not be sent again.
/// The shortest limit in common use is two seconds.
const DEFAULT_IDLE: Duration = Duration::from_millis(1500);

const MAX_REDIRECTS: usize = 5;

type Connector = HttpsConnector<HttpConnector>;
type Client = legacy::Client<Connector, Full<Bytes>>;

pub(crate) struct Upstream {
    url: Uri,
    connector: Connector,
    /// The client, and the shortest time for which the server has said that it keeps a connection.
    pool: Mutex<(Client, Option<Duration>)>,
    /// What is held on the way to the server and back.
    pub(crate) memory: Memory,
    /// A place for each request that is with the server.
    pub(super) calls: Slots,
    pub(super) streams: Streams,
}

impl Upstream {
    /// No error repeats the URL, whose query may hold a secret.
    pub(crate) fn new(url: &str) -> io::Result<Arc<Self>> {
        let invalid = |why: &str| io::Error::new(io::ErrorKind::InvalidInput, why);
        let url = url.parse::<Uri>().ok();
        let url = url
            .filter(|url| matches!(url.scheme_str(), Some("http" | "https")))
            .ok_or_else(|| invalid("it is not a URL that begins with http:// or https://"))?;
        if url.authority().is_some_and(|authority| authority.as_str().contains('@')) {
            return Err(invalid("it has a user name; let the client send an Authorization header"));
        }
        let tls = match url.scheme_str() {
            Some("https") => {
                HttpsConnectorBuilder::new().with_provider_and_native_roots(provider())?
            }
            // A machine with no certificates can still speak plain HTTP.
            _ => HttpsConnectorBuilder::new()
                .with_tls_config(trusting_nobody().map_err(io::Error::other)?),
        };
        let mut tcp = HttpConnector::new();
        tcp.set_nodelay(true);
        tcp.set_keepalive(Some(STALL));
        tcp.set_connect_timeout(Some(STALL));
        tcp.enforce_http(false);
        let connector = tls.https_or_http().enable_http1().wrap_connector(tcp);
        let pool = Mutex::new((client(&connector, DEFAULT_IDLE), None));
        let (memory, streams) = Default::default();
        let calls = Slots::new(Duration::ZERO);
        Ok(Arc::new(Self { url, connector, pool, memory, calls, streams }))
    }

    /// Whether requests for the server would come back to a listener at this address.
    pub(super) fn is_at(&self, address: SocketAddr) -> bool {
        let is_everywhere = address.ip().is_unspecified();
        self.url.port_u16() == Some(address.port())
            && (address.ip().is_loopback() || is_everywhere)
            && fields::is_on_this_machine(&self.url)
    }

    pub(super) fn path(&self) -> &str {
        self.url.path()
    }

    /// The server's URL with a client's query added. The URL's own parameters win.
    pub(super) fn with_query(&self, query: Option<&str>) -> Uri {
        let Some(query) = query else { return self.url.clone() };
        let own = self.url.query().unwrap_or_default();
        let name =
            |pair: &str| Some(form_urlencoded::parse(pair.as_bytes()).next()?.0.into_owned());
        let own_names: Vec<_> = own.split('&').map(name).collect();
        let added = query.split('&').filter(|pair| !own_names.contains(&name(pair)));
        let pairs: Vec<_> = iter::once(own).chain(added).filter(|pair| !pair.is_empty()).collect();
        let target = format!("{}?{}", self.path(), pairs.join("&"));
        self.at_target(target.trim_end_matches('?').parse().ok())
    }

    /// The same path and query at the server's origin.
    pub(super) fn at(&self, url: &Uri) -> Uri {
        self.at_target(url.path_and_query().cloned())
    }

    fn at_target(&self, target: Option<PathAndQuery>) -> Uri {
        let mut parts = self.url.clone().into_parts();
        parts.path_and_query = target.or(parts.path_and_query);
        Uri::from_parts(parts).unwrap_or_else(|_| self.url.clone())
    }

    /// Sends an MCP request, and follows redirects within the server's origin as the SDKs do.
    pub(super) async fn send(
        &self,
        mut url: Uri,
        method: &Method,
        headers: &HeaderMap,
        body: Bytes,
    ) -> Result<Response<Decoded>, legacy::Error> {
        let mut redirects = 0..MAX_REDIRECTS;
        loop {
            let response =
                self.send_to(url.clone(), method.clone(), headers.clone(), body.clone()).await?;
            match redirects.next().and_then(|_| redirect(&url, method, &response)) {
                Some(next) => url = next,
                None => return Ok(response),
            }
        }
    }

    /// Sends one request. It is sent again only if none of it was written.
    pub(super) async fn send_to(
        &self,
        url: Uri,
        method: Method,
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Result<Response<Decoded>, legacy::Error> {
        fields::remove_hop(&mut headers);
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let mut request = Request::new(Full::new(body));
        (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) =
            (method, url, headers);
        let pool = || self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        let sent = pool().0.request(request);
        let response = sent.await?;
        if let Some(limit) = fields::keep_alive(response.headers())
            && pool().1.is_none_or(|known| limit < known)
        {
            *pool() = (client(&self.connector, limit / 2), Some(limit));
        }
        // Some servers compress although we ask them not to.
        let (mut head, body) = response.into_parts();
        let body = coding::decode(&mut head.headers, body);
        Ok(Response::from_parts(head, body))
    }
}

fn client(connector: &Connector, idle: Duration) -> Client {
    let mut builder = legacy::Client::builder(TokioExecutor::new());
    builder.pool_timer(TokioTimer::new()).pool_idle_timeout(idle).build(connector.clone())
}

/// Where a response sends a request, if that is within the same origin. After 307 or 308 the server
/// has not acted on it; after another status a client would turn a POST into a GET.
fn redirect(url: &Uri, method: &Method, response: &Response<Decoded>) -> Option<Uri> {
    let status = response.status().as_u16();
    if !(matches!(status, 307 | 308) || (matches!(status, 301..=303) && method == Method::GET)) {
        return None;
    }
    let location = UriReferenceStr::new(fields::text(response.headers(), "location")?).ok()?;
    let next = location.resolve_against(UriAbsoluteStr::new(&url.to_string()).ok()?).to_string();
    let next: Uri = next.parse().ok()?;
    ((next.scheme(), next.authority()) == (url.scheme(), url.authority())).then_some(next)
}

/// The cryptography that the program installed for rustls, or else aws-lc.
fn provider() -> Arc<CryptoProvider> {
    let installed = CryptoProvider::get_default().cloned();
    installed.unwrap_or_else(|| rustls::crypto::aws_lc_rs::default_provider().into())
}

fn trusting_nobody() -> Result<rustls::ClientConfig, rustls::Error> {
    let builder = rustls::ClientConfig::builder_with_provider(provider());
    let builder = builder.with_safe_default_protocol_versions()?;
    Ok(builder.with_root_certificates(rustls::RootCertStore::empty()).with_no_client_auth())
}

/// An error with its causes, since hyper's own words are just `client error (Connect)`.
pub(super) fn explain(error: &dyn Error) -> String {
    let causes = iter::successors(Some(error), |error| (*error).source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
