//! A relay that can hold back one request, as a process that froze just before sending it would.

use std::sync::Arc;

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
};

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Watching,
    Holding,
    Released,
    Delivered,
}

pub struct Proxy {
    pub address: String,
    stage: Arc<watch::Sender<Stage>>,
}

impl Proxy {
    /// Requests that hold `marker` wait for [`Self::release`].
    pub async fn holding(marker: &'static str, upstream: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let proxy = Self {
            address: listener.local_addr().unwrap().to_string(),
            stage: watch::Sender::new(Stage::Watching).into(),
        };
        let stage = proxy.stage.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, TcpStream::connect(&upstream).await.unwrap(), marker, stage.clone()));
            }
        });
        proxy
    }

    pub async fn until_holding(&self) {
        super::until_eq("a request to hold", async || *self.stage.borrow() == Stage::Holding, true).await;
    }

    pub async fn release(&self) {
        self.stage.send_replace(Stage::Released);
        super::until_eq("its delivery", async || *self.stage.borrow() == Stage::Delivered, true).await;
    }
}

async fn relay(client: TcpStream, server: TcpStream, marker: &str, stage: Arc<watch::Sender<Stage>>) {
    let ((mut requests, mut to_client), (mut replies, mut to_server)) = (client.into_split(), server.into_split());
    tokio::spawn(async move { tokio::io::copy(&mut replies, &mut to_client).await });
    let mut buffer = vec![0; 1 << 16];
    while let Ok(size @ 1..) = requests.read(&mut buffer).await {
        let held = String::from_utf8_lossy(&buffer[..size]).contains(marker) && *stage.borrow() == Stage::Watching;
        if held {
            stage.send_replace(Stage::Holding);
            stage.subscribe().wait_for(|stage| *stage == Stage::Released).await.unwrap();
        }
        if to_server.write_all(&buffer[..size]).await.is_ok() && held {
            stage.send_replace(Stage::Delivered);
        }
    }
}
