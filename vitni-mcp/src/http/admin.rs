//! A health check and Prometheus metrics, on a listener of their own.

use std::{convert::Infallible, io, net::TcpListener, sync::Arc, thread, time::Duration};

use bytes::Bytes;
use http::{Response, StatusCode, header};
use http_body_util::Full;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};
use tokio::{sync::Semaphore, time::timeout};
use vitni::{
    Status,
    mcp::{Draft, Step},
};

use super::serve;
use crate::{
    Gateway,
    gateway::{Observer, Shared},
};

/// How many connections are served at once, and for how long each.
const MAX_CONNECTIONS: usize = 16;
const PATIENCE: Duration = Duration::from_secs(5);

const OPENMETRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Counters = Family<[(&'static str, &'static str); 1], Counter>;

struct Metrics {
    registry: Registry,
    calls: Counters,
    refusals: Counters,
    backlog: Gauge,
    signing: Histogram,
    journal: Histogram,
}

impl Metrics {
    fn new() -> Self {
        // From 10 µs to 10 s.
        let latency = || Histogram::new(exponential_buckets(1e-5, 4.0, 11));
        let (calls, refusals, backlog): (Counters, Counters, Gauge) = Default::default();
        let (signing, journal, mut registry) =
            (latency(), latency(), Registry::with_prefix("vitni"));
        Status::WORDS.iter().for_each(|word| _ = calls.get_or_create(&[("status", word)]));
        registry.register("calls", "Tool calls, by the status in their receipt", calls.clone());
        registry.register("refusals", "Calls and results that were refused", refusals.clone());
        registry.register(
            "backlog",
            "Receipts and files that are not on disk yet",
            backlog.clone(),
        );
        registry.register("signing_seconds", "Time taken by a signature", signing.clone());
        registry.register(
            "journal_seconds",
            "Time taken by a write to the journal",
            journal.clone(),
        );
        Self { registry, calls, refusals, backlog, signing, journal }
    }

    fn respond(&self, path: &str, gateway: &Shared) -> Response<Full<Bytes>> {
        let state = gateway.state();
        let refusal = state.refusal().or_else(|| state.is_stopping.then(|| "stopping".into()));
        self.backlog.set(state.outbox.backlog().try_into().unwrap_or(i64::MAX));
        drop(state);
        let mut metrics = String::new();
        let (status, kind, body) = match (path, refusal) {
            ("/healthz", None) => (StatusCode::OK, "text/plain", "ok\n".into()),
            ("/healthz", Some(why)) => (StatusCode::SERVICE_UNAVAILABLE, "text/plain", why + "\n"),
            ("/metrics", _) if encode(&mut metrics, &self.registry).is_ok() => {
                (StatusCode::OK, OPENMETRICS, metrics)
            }
            _ => (StatusCode::NOT_FOUND, "text/plain", "see /healthz and /metrics\n".into()),
        };
        let mut response = Response::new(Full::from(body));
        *response.status_mut() = status;
        response.headers_mut().insert(header::CONTENT_TYPE, header::HeaderValue::from_static(kind));
        response
    }
}

impl Observer for Metrics {
    fn stepped(&self, step: &Step) {
        let accepted = step.accepted.iter().map(|accepted| accepted.verified.status);
        for status in step.drafts.iter().filter_map(Draft::outcome).chain(accepted) {
            self.calls.get_or_create(&[("status", status.as_str())]).inc();
        }
        for reason in &step.refusals {
            self.refusals.get_or_create(&[("reason", reason)]).inc();
        }
    }

    fn signed(&self, time: Duration) {
        self.signing.observe(time.as_secs_f64());
    }

    fn journalled(&self, time: Duration) {
        self.journal.observe(time.as_secs_f64());
    }
}

/// Serves `/healthz`, which fails while the gateway refuses calls, and `/metrics`, on a thread of
/// their own.
///
/// # Errors
///
/// If the gateway has such a listener already, or this one cannot be set up.
pub fn serve_admin<Role>(gateway: &Gateway<Role>, listener: TcpListener) -> io::Result<()> {
    let (gateway, metrics) = (Arc::clone(&gateway.core), Arc::new(Metrics::new()));
    gateway.observer.set(metrics.clone()).map_err(|_| io::ErrorKind::AlreadyExists)?;
    listener.set_nonblocking(true)?;
    let (runtime, places) = (serve::runtime()?, Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
    let serving = async move {
        while let Ok(place) = Arc::clone(&places).acquire_owned().await {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            let (gateway, metrics) = (Arc::clone(&gateway), Arc::clone(&metrics));
            let service = service_fn(move |request| {
                std::future::ready(Ok::<_, Infallible>(
                    metrics.respond(request.uri().path(), &gateway),
                ))
            });
            let connection = http1::Builder::new()
                .keep_alive(false)
                .serve_connection(TokioIo::new(stream), service);
            tokio::spawn(async move {
                _ = timeout(PATIENCE, connection).await;
                drop(place);
            });
        }
    };
    thread::Builder::new().spawn(move || runtime.block_on(serving)).map(drop)
}
