//! Topics for one test.

use std::time::Duration;

use rdkafka::{
    ClientConfig, Offset, TopicPartitionList,
    admin::{AdminClient, AdminOptions, NewTopic, TopicReplication},
    client::DefaultClientContext,
    producer::{FutureProducer, FutureRecord, Producer},
};
use serde_json::{Value, json};

use super::{testbed, unique, until};

fn config() -> ClientConfig {
    let mut config = ClientConfig::new();
    config.set("bootstrap.servers", testbed("KAFKA")).set("allow.auto.create.topics", "false");
    config
}

fn admin() -> (AdminClient<DefaultClientContext>, AdminOptions) {
    (config().create().unwrap(), AdminOptions::new().operation_timeout(Some(Duration::from_secs(30))))
}

#[derive(Clone)]
pub struct Topic {
    pub name: String,
    producer: FutureProducer,
}

impl Topic {
    pub async fn create(name: String, partitions: i32) -> Self {
        let (admin, options) = admin();
        let topic = NewTopic::new(&name, partitions, TopicReplication::Fixed(1));
        let create = async || admin.create_topics([&topic], &options).await.unwrap().remove(0);
        until("the topic", create, Result::is_ok).await.unwrap();
        Self { name, producer: config().set("enable.idempotence", "true").create().unwrap() }
    }

    pub async fn recreate(&mut self) {
        let (admin, options) = admin();
        admin.delete_topics(&[&self.name], &options).await.unwrap().remove(0).unwrap();
        *self = Self::create(self.name.clone(), 1).await;
    }

    /// Deletes the first partition's records before `offset`, as retention would.
    pub async fn trim(&self, offset: i64) {
        let (admin, options) = admin();
        let mut offsets = TopicPartitionList::new();
        offsets.add_partition_offset(&self.name, 0, Offset::Offset(offset)).unwrap();
        admin.delete_records(&offsets, &options).await.unwrap();
    }

    pub async fn send_raw(&self, key: Option<&str>, value: Option<&[u8]>, timestamp: Option<i64>) {
        let record = FutureRecord { key, payload: value, timestamp, ..FutureRecord::to(&self.name) };
        self.producer.send(record, Duration::from_secs(30)).await.unwrap();
    }

    pub fn send_in_transaction(&self, value: &str, commit: bool) {
        let patience = Duration::from_secs(60);
        let producer: FutureProducer = config().set("transactional.id", unique("t")).create().unwrap();
        producer.init_transactions(patience).unwrap();
        producer.begin_transaction().unwrap();
        drop(producer.send_result(FutureRecord::<str, _>::to(&self.name).payload(value)).unwrap());
        producer.flush(patience).unwrap();
        if commit { producer.commit_transaction(patience) } else { producer.abort_transaction(patience) }.unwrap();
    }

    /// Each is keyed by its `id`, if it has one.
    pub async fn send(&self, events: impl IntoIterator<Item = Value>) {
        let queued = events.into_iter().map(|event| {
            let value = event.to_string();
            let record =
                FutureRecord { key: event["id"].as_str(), payload: Some(&value), ..FutureRecord::to(&self.name) };
            self.producer.send_result(record).unwrap()
        });
        for delivery in queued.collect::<Vec<_>>() {
            delivery.await.unwrap().unwrap();
        }
    }
}

#[derive(Clone)]
pub struct Topics {
    pub search: Topic,
    pub product: Topic,
}

impl Topics {
    pub async fn create(partitions: i32) -> Self {
        let topic = |prefix| Topic::create(unique(prefix), partitions);
        let (search, product) = tokio::join!(topic("search-"), topic("product-"));
        Self { search, product }
    }

    /// As `spec.kafka`.
    pub fn spec(&self) -> Value {
        json!({"brokers": [testbed("KAFKA")], "search": {"topic": self.search.name}, "product": {"topic": self.product.name}})
    }
}
