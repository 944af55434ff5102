//! Accepting connections, and stopping without cutting calls off.

use std::{convert::Infallible, io, sync::Arc, time::Duration};

use http::{HeaderValue, header};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use socket2::{SockRef, TcpKeepalive};
use tokio::{
    net::{TcpListener, TcpStream},
    runtime::{self, Runtime},
    time::{sleep, timeout},
};
use tokio_io_timeout::TimeoutStream;

use super::{
    Proxy, STALL,
    signals::Signals,
    slots::{Slot, Slots},
};

/// A connection that has been idle for less than this is not closed to make room, since its request
/// may be on the way.
const IDLE_GRACE: Duration = Duration::from_secs(1);

/// How long a proxy that is stopping waits for the first request of a new connection.
const FIRST_REQUEST: Duration = Duration::from_secs(5);

/// How long nothing has to be under way before a proxy that is stopping exits.
const QUIET: Duration = Duration::from_millis(100);

pub(super) fn runtime() -> io::Result<Runtime> {
    runtime::Builder::new_current_thread().enable_all().build()
}

/// Closes a listener, and gives the connections that wait at it, which closing would reset. This asks
/// the system itself, since the runtime may not have heard of the latest yet.
fn last_connections(listener: TcpListener) -> io::Result<Vec<TcpStream>> {
    let waiting: Vec<_> = listener.into_std()?.incoming().map_while(Result::ok).collect();
    let adopt = |stream: std::net::TcpStream| {
        stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream))
    };
    waiting.into_iter().map(adopt).collect()
}

pub(super) struct Server {
    proxy: Proxy,
    connections: Slots,
}

impl Server {
    pub(super) fn new(proxy: Proxy) -> Arc<Self> {
        proxy.core.keep_tasks(true);
        Arc::new(Self { proxy, connections: Slots::new(IDLE_GRACE) })
    }

    pub(super) async fn serve_until_stopped(
        self: Arc<Self>,
        listener: TcpListener,
        mut signals: Signals,
    ) {
        let is_term = tokio::select! {
            is_term = signals.next() => is_term,
            never = self.accept_all(&listener) => match never {},
        };
        if !is_term {
            return;
        }
        self.proxy.core.state().is_stopping = true;
        for stream in last_connections(listener).unwrap_or_default() {
            let server = Arc::clone(&self);
            tokio::spawn(async move {
                let slot = server.connections.take().await;
                server.serve_one(stream, slot).await;
            });
        }
        let finished = async {
            let mut quiet_spells = 0;
            while quiet_spells < 2 {
                sleep(QUIET / 2).await;
                let is_quiet = self.proxy.upstream.memory.is_empty()
                    && self.proxy.core.state().outbox.backlog() == 0;
                quiet_spells = if is_quiet { quiet_spells + 1 } else { 0 };
            }
        };
        tokio::select! {
            _ = timeout(self.proxy.drain, finished) => {}
            _ = signals.next() => {}
        }
    }

    pub(super) async fn accept_all(self: &Arc<Self>, listener: &TcpListener) -> Infallible {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let slot = self.connections.take().await;
                    tokio::spawn(Arc::clone(self).serve_one(stream, slot));
                }
                Err(error) => {
                    self.proxy.core.warn(format_args!("cannot accept a connection: {error}"));
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    /// The connection is spare except from when a request has been read until it is answered.
    async fn serve_one(self: Arc<Self>, stream: TcpStream, slot: Slot) {
        _ = stream.set_nodelay(true);
        // A client whose network has gone would otherwise hold a quiet stream open for ever.
        _ = SockRef::from(&stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(STALL));
        slot.set_spare(true);
        // A proxy that is stopping waits until none of its memory is held, and so waits for this byte.
        let expected = self.proxy.upstream.memory.for_response().holding(vec![0]);
        let mut first_byte = [0];
        tokio::select! {
            _ = timeout(FIRST_REQUEST, stream.peek(&mut first_byte)) => {}
            () = slot.taken_back() => return,
        }
        drop(expected);
        let (mut stream, slot) = (TimeoutStream::new(stream), Arc::new(slot));
        stream.set_write_timeout(Some(STALL));
        let connection = Arc::clone(&slot);
        let service = service_fn(move |request| {
            let (server, connection) = (Arc::clone(&self), Arc::clone(&connection));
            async move {
                let mut response = server.proxy.handle(request, connection).await;
                if server.proxy.core.state().is_stopping {
                    response
                        .headers_mut()
                        .insert(header::CONNECTION, HeaderValue::from_static("close"));
                }
                Ok::<_, Infallible>(response)
            }
        });
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(STALL);
        tokio::select! {
            _ = http.serve_connection(TokioIo::new(Box::pin(stream)), service) => {}
            () = slot.taken_back() => {}
        }
    }
}
