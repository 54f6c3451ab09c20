//! An index as plain processes, with the test in the operator's place.

use std::process::Command;

use api::{AggregatorReport, Directive, ServerReport, SpecStamp, VersionId, VersionReport, VersionState, env};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::*;

const TOKEN: &str = "test-token";

pub struct Stack {
    pub postgres: Postgres,
    pub redis: Redis,
    /// What processes are given when they start.
    pub postgres_url: String,
    pub redis_url: String,
    pub learning: Value,
    pub kafka: Value,
    pub catalog: Value,
    pub index: Value,
    pub siblings: Option<String>,
    /// Of a cluster that is used in place of `redis`.
    cluster_authority: Option<String>,
}

/// A server or an aggregator.
pub struct Pod {
    pub process: Process,
    pub url: String,
    pub internal_url: String,
}

impl Stack {
    pub async fn new() -> Self {
        let (postgres, redis) = tokio::join!(Postgres::create(), Redis::start());
        let (postgres_url, redis_url) = (postgres.through("PGBOUNCER"), redis.url());
        let learning = json!({"flushInterval": "200ms"});
        Self {
            postgres,
            redis,
            postgres_url,
            redis_url,
            learning,
            kafka: Value::Null,
            catalog: json!({}),
            index: json!({}),
            siblings: None,
            cluster_authority: None,
        }
    }

    /// With only the ways of matching that both placements have.
    pub async fn placed(placement: &str) -> Self {
        Self {
            index: json!({"placement": placement, "anyWordOrder": false, "typoTolerance": false}),
            ..Self::new().await
        }
    }

    pub fn on(self, cluster: &RedisCluster) -> Self {
        Self { redis_url: cluster.url(false), cluster_authority: Some(cluster.authority()), ..self }
    }

    pub async fn reading(topics: &Topics) -> Self {
        let mut kafka = topics.spec();
        kafka["groupId"] = unique("group-").into();
        // The least that the broker allows.
        kafka["config"] = json!({"session.timeout.ms": "6000", "heartbeat.interval.ms": "500"});
        Self { kafka, ..Self::new().await }
    }

    /// An aggregator, a first version and a ready server.
    pub async fn start(&self) -> (Pod, Pod) {
        let aggregator = self.aggregator().await;
        let spec = SpecStamp { uid: "uid".into(), generation: 1 };
        aggregator.direct(Directive::Blocklist { spec, terms: Vec::new() }).await;
        self.rebuild(&aggregator, 1).await;
        (aggregator, self.server().ready().await)
    }

    pub async fn aggregator(&self) -> Pod {
        self.pod("aggregator", json!({"learning": self.learning, "kafka": self.kafka})).ready().await
    }

    pub fn server(&self) -> Pod {
        self.pod("server", json!({"allowedOrigins": ["https://shop.example"], "siblings": self.siblings}))
    }

    /// What a new server answers, which has nothing in its cache.
    pub async fn fresh_answers(&self, queries: &[String]) -> Answers {
        self.server().ready().await.shopper().ask_each(queries).await
    }

    pub async fn build(&self, aggregator: &Pod, number: u32) -> VersionReport {
        let recipe = json!({"index": self.index, "catalog": self.catalog, "halfLife": "14d"});
        let config = json!({
            "version": number, "recipe": recipe, "trigger": "", "minPhrasePercent": 0, "livePhrases": 0, "checks": [],
        });
        assert_eq!(Process::start(&mut self.command("build", config)).exit_code().await, Some(0));
        aggregator.version(number).await
    }

    pub async fn rebuild(&self, aggregator: &Pod, number: u32) -> VersionId {
        let version = self.build(aggregator, number).await;
        assert_eq!(version.state, VersionState::Verified);
        aggregator.direct(Directive::Activate(version.id)).await;
        version.id
    }

    fn pod(&self, name: &str, config: Value) -> Pod {
        let [public, internal] = [free_port(), free_port()].map(|port| format!("127.0.0.1:{port}"));
        let process =
            Process::start(self.command(name, config).args(["--listen", &public, "--metrics-listen", &internal]));
        Pod { process, url: format!("http://{public}"), internal_url: format!("http://{internal}") }
    }

    fn command(&self, name: &str, mut config: Value) -> Command {
        config["index"] = json!({"namespace": "test", "name": "shop"});
        let mut command = autocomplete();
        command.arg(name).env(env::CONFIG, config.to_string()).env(env::POD_NAME, unique("pod-"));
        command.envs([
            (env::POSTGRES_URL, &*self.postgres_url),
            (env::REDIS_URL, &self.redis_url),
            (env::ADMIN_TOKEN, TOKEN),
        ]);
        if let Some(authority) = &self.cluster_authority {
            command.env(env::REDIS_CLUSTER, "true").env(env::REDIS_CA, authority);
        }
        command
    }
}

impl Pod {
    pub async fn readiness(&self) -> u16 {
        status_of(&format!("{}/readyz", self.url)).await
    }

    pub async fn ready(self) -> Self {
        until_eq("readiness", async || self.readiness().await, 200).await;
        self
    }

    pub fn shopper(&self) -> Shopper {
        Shopper::new(self.url.clone())
    }

    pub fn admin(&self) -> Admin {
        Admin { url: self.url.clone(), token: TOKEN.into() }
    }

    pub async fn direct(&self, directive: Directive) {
        let request = http().post(format!("{}{}", self.internal_url, api::DIRECTIVE_PATH));
        assert_eq!(send(request.bearer_auth(TOKEN).json(&directive)).await, (204, Value::Null));
    }

    async fn report<T: DeserializeOwned>(&self) -> T {
        serde_json::from_value(send(http().get(format!("{}{}", self.internal_url, api::REPORT_PATH))).await.1).unwrap()
    }

    pub async fn server_report(&self) -> ServerReport {
        self.report().await
    }

    pub async fn aggregator_report(&self) -> AggregatorReport {
        self.report().await
    }

    /// For a server as well as an aggregator.
    pub async fn until_reported(&self, reason: api::Reason, words: &str) {
        let look = async || {
            serde_json::from_value::<Vec<api::Problem>>(self.report::<Value>().await["problems"].take()).unwrap()
        };
        until(words, look, |problems| problems.iter().any(|it| it.reason == reason && it.message.contains(words)))
            .await;
    }

    pub async fn version(&self, number: u32) -> VersionReport {
        let report = until("a report", async || self.aggregator_report().await, |it| it.store.is_some()).await;
        report.store.unwrap().versions.into_iter().find(|version| version.id.number == number).unwrap()
    }

    pub async fn events(&self, kind: &str, outcome: &str) -> f64 {
        count_events(&self.internal_url, kind, outcome).await
    }
}

pub async fn count_events(url: &str, kind: &str, outcome: &str) -> f64 {
    metric(url, &format!("autocomplete_events_total{{kind=\"{kind}\",outcome=\"{outcome}\"}}")).await
}
