//! The read API and the admin API, as users call them.

use std::time::Duration;

use reqwest::{Client, Method, RequestBuilder};
use serde_json::Value;

use super::{pause, until_eq};

pub fn http() -> Client {
    Client::builder().no_proxy().timeout(Duration::from_secs(100)).build().unwrap()
}

/// The status, and the body if it is JSON.
pub async fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

/// Zero if nothing answers.
pub async fn status_of(url: &str) -> u16 {
    http().get(url).timeout(Duration::from_secs(2)).send().await.map_or(0, |response| response.status().as_u16())
}

/// The value of one series, such as `autocomplete_phrases`.
pub async fn metric(url: &str, series: &str) -> f64 {
    let text = http().get(format!("{url}/metrics")).send().await.unwrap().text().await.unwrap();
    let value = text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("no {series} in {text}")).parse().unwrap()
}

#[derive(Clone)]
pub struct Shopper {
    pub url: String,
    client: Client,
}

impl Shopper {
    pub fn new(url: String) -> Self {
        Self { url, client: http() }
    }

    /// The version that answered, its suggestions, and whether they are degraded.
    pub async fn ask_once(&self, query: &str) -> Result<(u32, Vec<String>, bool), reqwest::Error> {
        let request = self.client.get(format!("{}/api/v1/autocomplete", self.url)).query(&[("q", query)]);
        let response = request.timeout(Duration::from_secs(10)).send().await?.error_for_status()?;
        let version = response.headers()["x-index-version"].to_str().unwrap().parse().unwrap();
        let mut body: Value = response.json().await?;
        Ok((version, serde_json::from_value(body["suggestions"].take()).unwrap(), body["degraded"] == true))
    }

    /// Asks again after a degraded reply, which a busy machine is enough to cause.
    pub async fn try_ask(&self, query: &str) -> Result<(u32, Vec<String>), reqwest::Error> {
        for _ in 0..1000 {
            if let (version, suggestions, false) = self.ask_once(query).await? {
                return Ok((version, suggestions));
            }
            pause(0.03).await;
        }
        panic!("the answer to {query:?} stays degraded");
    }

    pub async fn ask(&self, query: &str) -> Vec<String> {
        self.try_ask(query).await.unwrap().1
    }

    pub async fn version(&self) -> u32 {
        self.try_ask("").await.unwrap().0
    }

    pub async fn until_told(&self, query: &str, suggestions: &[&str]) {
        until_eq(&format!("the answer to {query:?}"), async || self.ask(query).await, suggestions).await;
    }
}

#[derive(Clone)]
pub struct Admin {
    pub url: String,
    pub token: String,
}

impl Admin {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        http().request(method, format!("{}/api/v1/{path}", self.url)).bearer_auth(&self.token)
    }

    pub async fn call(&self, method: Method, path: &str, body: &str) -> (u16, Value) {
        send(self.request(method, path).body(body.to_owned())).await
    }

    pub async fn must(&self, method: Method, path: &str, body: &str) -> Value {
        let (status, reply) = self.call(method, path, body).await;
        assert!((200..300).contains(&status), "{path}: {status} {reply}");
        reply
    }

    pub async fn import(&self, file: &str) -> Value {
        self.must(Method::POST, "import", file).await
    }

    pub async fn events(&self, kind: &str, events: impl IntoIterator<Item = Value>) {
        let lines: Vec<_> = events.into_iter().map(|event| event.to_string()).collect();
        let receipt = self.must(Method::POST, &format!("events/{kind}"), &lines.join("\n")).await;
        assert_eq!(receipt["accepted"], lines.len(), "{receipt}");
    }

    pub async fn block(&self, term: &str) {
        self.must(Method::PUT, &format!("blocklist/{term}"), "").await;
    }
}

/// One search by each of several users.
pub fn searches(query: &str, users: std::ops::Range<u32>) -> Vec<Value> {
    users.map(|user| serde_json::json!({"query": query, "user": format!("user-{user}")})).collect()
}
