//! The connection to the server, and which headers cross the proxy.

use std::{
    error::Error,
    io, iter,
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Uri, header};
use http_body_util::Full;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{Client, ResponseFuture, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use rustls::crypto::CryptoProvider;

use super::memory::Memory;

/// Headers that describe one hop or one encoding of a body, and so are not passed on.
const OF_ONE_HOP: [&str; 12] = [
    "connection",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

#[derive(Clone)]
pub(crate) struct Upstream {
    url: Uri,
    client: Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
    /// What is held on the way to the server and back.
    pub(crate) memory: Memory,
}

impl Upstream {
    /// No error repeats the URL, whose query may hold a secret.
    pub(crate) fn new(url: &str) -> io::Result<Self> {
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
        tcp.enforce_http(false);
        let connector = tls.https_or_http().enable_http1().wrap_connector(tcp);
        let client =
            Client::builder(TokioExecutor::new()).pool_timer(TokioTimer::new()).build(connector);
        Ok(Self { url, client, memory: Memory::default() })
    }

    /// Whether requests for the server would come back to a listener at this address.
    pub(super) fn is_at(&self, address: SocketAddr) -> bool {
        let is_everywhere = address.ip().is_unspecified();
        self.url.port_u16() == Some(address.port())
            && (address.ip().is_loopback() || is_everywhere)
            && is_on_this_machine(&self.url)
    }

    pub(super) fn send(
        &self,
        method: Method,
        mut headers: HeaderMap,
        body: Vec<u8>,
    ) -> ResponseFuture {
        remove_hop(&mut headers);
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        let mut request = Request::new(Full::from(body));
        *request.method_mut() = method;
        *request.uri_mut() = self.url.clone();
        *request.headers_mut() = headers;
        self.client.request(request)
    }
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

pub(super) fn is_on_this_machine(url: &Uri) -> bool {
    let host = url.host().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

pub(super) fn remove_hop(headers: &mut HeaderMap) {
    let named = text(headers, "connection").unwrap_or_default().to_owned();
    for name in named.split(',').map(str::trim).chain(OF_ONE_HOP) {
        headers.remove(name);
    }
}

pub(crate) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub(crate) fn is_event_stream(headers: &HeaderMap) -> bool {
    let kind = text(headers, "content-type").and_then(|kind| kind.split(';').next());
    kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case("text/event-stream"))
}

pub(super) fn is_compressed(headers: &HeaderMap) -> bool {
    headers.get_all(header::CONTENT_ENCODING).iter().any(|coding| coding != "identity")
}

/// Whether a reader that heeds the body's type could find other text in it than we do.
pub(super) fn has_other_charset(headers: &HeaderMap) -> bool {
    let kinds = headers.get_all(header::CONTENT_TYPE).iter();
    kinds.flat_map(|kind| kind.as_bytes().split(|byte| *byte == b';')).any(|parameter| {
        let mut parameter = parameter.to_ascii_lowercase();
        parameter.retain(u8::is_ascii_alphanumeric);
        parameter.starts_with(b"charset") && parameter != b"charsetutf8"
    })
}

pub(super) fn remove_other_charset(headers: &mut HeaderMap) {
    if has_other_charset(headers) {
        let kind = if is_event_stream(headers) { "text/event-stream" } else { "application/json" };
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    }
}

/// An error with its causes, since hyper's own words are just `client error (Connect)`.
pub(super) fn explain(error: &dyn Error) -> String {
    let causes = iter::successors(Some(error), |error| (*error).source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
