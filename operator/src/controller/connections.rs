//! Keeps a connection to each pod, as a bare socket.
//!
//! A pooling HTTP client holds about 35 kB for each idle connection, which for many pods is most of the operator's
//! memory. A new connection for each call would fill the node's connection tracking table.

use std::{
    collections::HashMap,
    future::pending,
    io,
    net::SocketAddr,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use http_body_util::BodyExt;
use hyper::{Request, Response, body::Bytes, client::conn::http1};
use hyper_util::rt::TokioIo;
use tokio::{
    net::TcpStream,
    time::{Instant, timeout},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
const IDLE_TIMEOUT: Duration = Duration::from_secs(5);

/// Each with when it was last used.
#[derive(Default)]
pub struct Connections(Mutex<HashMap<SocketAddr, (TcpStream, Instant)>>);

impl Connections {
    /// The request must be safe to repeat: if the kept connection fails, it is sent again on a new one.
    pub async fn call(&self, peer: SocketAddr, request: Request<String>) -> io::Result<Response<Bytes>> {
        let kept = self.idle().remove(&peer);
        if let Some((socket, _)) = kept
            && let Ok(response) = self.exchange(peer, socket, request.clone()).await
        {
            return Ok(response);
        }
        let socket = timeout(CONNECT_TIMEOUT, TcpStream::connect(peer)).await??;
        socket.set_nodelay(true)?;
        self.exchange(peer, socket, request).await.map_err(io::Error::other)
    }

    pub fn close_unused(&self) {
        let now = Instant::now();
        self.idle().retain(|_, (_, used_at)| now < *used_at + IDLE_TIMEOUT);
    }

    /// The socket is kept only after a whole response, so a late answer is never taken for that of a later call.
    async fn exchange(
        &self,
        peer: SocketAddr,
        mut socket: TcpStream,
        request: Request<String>,
    ) -> hyper::Result<Response<Bytes>> {
        let (mut sender, connection) = http1::handshake(TokioIo::new(&mut socket)).await?;
        let answer = async {
            let (head, body) = sender.send_request(request).await?.into_parts();
            hyper::Result::Ok(Response::from_parts(head, body.collect().await?.to_bytes()))
        };
        // However the connection ends, the answer tells.
        let drive = async {
            connection.await.ok();
            pending().await
        };
        let response = tokio::select! {
            answer = answer => answer?,
            never = drive => never,
        };
        self.idle().insert(peer, (socket, Instant::now()));
        Ok(response)
    }

    fn idle(&self) -> MutexGuard<'_, HashMap<SocketAddr, (TcpStream, Instant)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use hyper::{header::CONNECTION, server, service::service_fn};
    use tokio::{net::TcpListener, time::sleep};

    use super::*;

    /// Answers with the number of the connection, unless the path says otherwise.
    async fn start_pod() -> SocketAddr {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(async move {
            for number in 1.. {
                let answer = service_fn(move |request: Request<_>| async move {
                    let response = Response::builder();
                    match request.uri().path() {
                        "/close" => response.header(CONNECTION, "close").body(number.to_string()),
                        "/large" => response.body("x".repeat(1 << 20)),
                        "/fail" => response.status(0).body(String::new()),
                        "/slow" => (sleep(Duration::from_millis(200)).await, response.body("late".into())).1,
                        _ => response.body(number.to_string()),
                    }
                });
                let socket = TokioIo::new(listener.accept().await.unwrap().0);
                tokio::spawn(server::conn::http1::Builder::new().serve_connection(socket, answer));
            }
        });
        address
    }

    #[tokio::test]
    async fn a_connection_serves_until_it_is_closed_abandoned_or_unused() {
        let (pod, connections) = (start_pod().await, Connections::default());
        let get = async |path| {
            let response = connections.call(pod, Request::get(path).body(String::new()).unwrap()).await;
            response.map(Response::into_body)
        };
        assert_eq!(get("/large").await.unwrap().len(), 1 << 20);
        for (path, connection) in [("/", "1"), ("/close", "1"), ("/", "2"), ("/", "2")] {
            assert_eq!(get(path).await.unwrap(), connection);
            connections.close_unused();
        }
        assert!(timeout(Duration::ZERO, get("/slow")).await.is_err());
        assert_eq!(get("/").await.unwrap(), "3");
        // It fails on the kept connection, and once more on the fourth.
        assert!(get("/fail").await.is_err());
        assert_eq!(get("/").await.unwrap(), "5");

        tokio::time::pause();
        sleep(IDLE_TIMEOUT).await;
        connections.close_unused();
        assert!(connections.idle().is_empty());
    }
}
