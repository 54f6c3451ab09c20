//! Bare axum with a fixed reply, served as its own examples are.

use std::net::SocketAddr;

use axum::{Router, http::header, routing::get, serve::ListenerExt};
use tokio::net::TcpListener;

const REPLY: &str = concat!(
    r#"{"query":"ao thun","suggestions":["áo thun nam","áo thun nữ","áo thun cotton","áo thun oversize","#,
    r#""áo thun trẻ em","áo thun có cổ","áo thun tay dài","áo thun đồng phục","áo thun thể thao nam","#,
    r#""áo thun nam hàng hiệu giá rẻ"]}"#,
);

#[derive(clap::Args)]
pub struct Options {
    address: SocketAddr,
}

#[tokio::main]
pub async fn run(Options { address }: Options) -> anyhow::Result<()> {
    let listener = TcpListener::bind(address).await?.tap_io(|stream| {
        stream.set_nodelay(true).ok();
    });
    let reply = async || ([(header::CONTENT_TYPE, "application/json")], REPLY);
    // Both `with_state` and `into_make_service` save axum from preparing the routes again and again.
    let routes = Router::new().route("/api/v1/autocomplete", get(reply)).with_state(());
    Ok(axum::serve(listener, routes.into_make_service()).await?)
}
