//! Serving a router, and stopping without failing a request.

use std::{
    net::SocketAddr,
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::Context;
use axum::{
    Router,
    http::{HeaderValue, header},
    routing::get,
};
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{rt::TokioIo, server::graceful::GracefulShutdown, service::TowerToHyperService};
use prometheus_client::{encoding::text::encode, registry::Registry};
use server::Routes;
use tokio::{
    net::{TcpListener, TcpSocket},
    signal::unix::{SignalKind, signal},
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use crate::timer::ReusedTimer;

/// How long a connection may wait for a request. Load balancers give up on theirs sooner, so they close first.
const IDLE: Duration = Duration::from_secs(620);
const MAX_HEAD_BYTES: usize = 128 * 1024;
/// With the usual 128, a burst of new connections waits a second or more to be retried.
const BACKLOG: u32 = 4096;
const DRAIN: Duration = Duration::from_secs(15);
/// A range, so that connections that were opened together do not all close together.
const BALANCED_LIFETIME: Range<Duration> = Duration::from_secs(4)..Duration::from_secs(8);

/// Steps towards the end of the process.
#[derive(Clone)]
pub struct Shutdown {
    /// A signal has come.
    pub begun: CancellationToken,
    /// How long new requests are still taken after that.
    linger: Duration,
}

impl Shutdown {
    pub fn on_signal(linger: Duration) -> anyhow::Result<Self> {
        let begun = CancellationToken::new();
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let (mut signals, begun) = (signal(kind)?, begun.clone());
            tokio::spawn(async move {
                signals.recv().await;
                begun.cancel();
            });
        }
        Ok(Self { begun, linger })
    }
}

pub async fn bind(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(BACKLOG)
    };
    listen().with_context(|| format!("cannot listen on {address}"))
}

pub fn registry() -> Registry {
    Registry::with_prefix("autocomplete")
}

pub fn metrics_route(registry: Registry) -> Router {
    let registry = Arc::new(registry);
    let metrics = async move || {
        let mut text = String::new();
        encode(&mut text, &registry).expect("writing to a string cannot fail");
        ([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text)
    };
    Router::new().route("/metrics", get(metrics))
}

/// Adds `/healthz`, which every port has.
pub fn with_health(routes: Router) -> Router {
    // `with_state` turns handlers into services once, rather than on each request.
    routes.route("/healthz", get("ok")).with_state(())
}

/// Serves `routes` until the shutdown has run its course.
pub async fn serve(listener: TcpListener, routes: impl Routes, shutdown: &Shutdown) {
    serve_connections(listener, routes, shutdown, None).await;
}

/// The same behind a Service, which picks a pod only for a new connection. Clients are asked to reconnect every few
/// seconds, or new pods would get none of their requests.
pub async fn serve_balanced(listener: TcpListener, routes: impl Routes, shutdown: &Shutdown) {
    serve_connections(listener, routes, shutdown, Some(BALANCED_LIFETIME)).await;
}

async fn serve_connections(
    mut listener: TcpListener,
    routes: impl Routes,
    shutdown: &Shutdown,
    lifetime: Option<Range<Duration>>,
) {
    let routes = TowerToHyperService::new(routes);
    let mut http = http1::Builder::new();
    http.header_read_timeout(IDLE).max_buf_size(MAX_HEAD_BYTES);
    // Copying a small reply behind its head costs less than a write of two parts.
    http.writev(false);
    let connections = GracefulShutdown::new();
    let accept = async {
        loop {
            let (stream, _) = axum::serve::Listener::accept(&mut listener).await;
            stream.set_nodelay(true).ok();
            // A token of its own, so that connections do not share a lock.
            let (routes, begun) = (routes.clone(), shutdown.begun.child_token());
            let expiry = lifetime.clone().map(|lifetime| Instant::now() + rand::random_range(lifetime));
            let service = service_fn(move |request| {
                let leaving = begun.is_cancelled() || expiry.is_some_and(|expiry| expiry <= Instant::now());
                let response = routes.call(request);
                async move {
                    let mut response = response.await?;
                    // Said in a reply, because closing a connection under a busy client would fail a request.
                    if leaving {
                        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
                    }
                    Ok::<_, std::convert::Infallible>(response)
                }
            });
            let connection = http.timer(ReusedTimer::default()).serve_connection(TokioIo::new(stream), service);
            tokio::spawn(connections.watch(connection));
        }
    };
    let lingered = async {
        shutdown.begun.cancelled().await;
        sleep(shutdown.linger).await;
    };
    tokio::select! {
        () = accept => {}
        () = lingered => {}
    }
    drop(listener);
    timeout(DRAIN, connections.shutdown()).await.ok();
}

#[cfg(test)]
mod tests {
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpStream,
    };

    use super::*;

    #[tokio::test]
    async fn only_an_old_connection_is_asked_to_close_and_it_still_gets_its_answer() {
        let (moment, hour) = (Duration::from_millis(10), Duration::from_secs(3600));
        for (lifetime, closes) in [(None, false), (Some(hour..hour * 2), false), (Some(moment..moment * 2), true)] {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let mut client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
            let shutdown = Shutdown { begun: CancellationToken::new(), linger: Duration::ZERO };
            tokio::spawn(
                async move { serve_connections(listener, with_health(Router::new()), &shutdown, lifetime).await },
            );

            let mut reply = String::new();
            for _ in 0..10 {
                sleep(moment).await;
                client.write_all(b"GET /healthz HTTP/1.1\r\nHost: shop\r\n\r\n").await.unwrap();
                reply.clear();
                while !reply.ends_with("\r\n\r\nok") {
                    reply.push(client.read_u8().await.unwrap().into());
                }
                if reply.contains("connection: close") {
                    break;
                }
            }
            assert_eq!(reply.contains("connection: close"), closes, "{reply}");
        }
    }
}
