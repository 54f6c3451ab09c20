//! librdkafka's properties.

use api::RESERVED_KAFKA_PROPERTIES;
use rdkafka::ClientConfig;

use super::KafkaAccess;

/// `kafka.config` may change these.
const DEFAULTS: [(&str, &str); 6] = [
    ("client.id", "autocomplete"),
    // A dead aggregator's partitions move on after this.
    ("session.timeout.ms", "10000"),
    // A topic that is created later is found after this.
    ("topic.metadata.refresh.interval.ms", "3000"),
    ("queued.max.messages.kbytes", "16384"),
    // A queued record costs several times its own bytes, which the limit above does not count.
    ("queued.min.messages", "25000"),
    // The default of a second starves a consumer that empties its queue sooner.
    ("fetch.queue.backoff.ms", "10"),
];

pub fn client_config(KafkaAccess { config, password, authority }: &KafkaAccess) -> ClientConfig {
    let mut client = ClientConfig::new();
    let chosen = config.config.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    for (name, value) in DEFAULTS.into_iter().chain(chosen) {
        // librdkafka also takes each topic property with this prefix.
        if !RESERVED_KAFKA_PROPERTIES.contains(&name.trim_start_matches("topic.")) {
            client.set(name, value);
        }
    }
    if let Some(password) = password {
        client.set("sasl.password", password.trim_end_matches(['\r', '\n']));
    }
    if let Some(authority) = authority {
        client.set("ssl.ca.pem", authority);
    }
    // A credential without a protocol would be ignored, and the connection left open to anyone.
    if client.get("security.protocol").is_none() && (password.is_some() || authority.is_some()) {
        client.set("security.protocol", if password.is_some() { "SASL_SSL" } else { "SSL" });
    }
    client
        .set("bootstrap.servers", config.brokers.join(","))
        .set("group.id", &config.group_id)
        .set("group.protocol", "classic")
        .set("partition.assignment.strategy", "roundrobin")
        .set("enable.auto.commit", "false")
        .set("enable.auto.offset.store", "false")
        // An offset that is gone must be seen and reported, not quietly replaced.
        .set("auto.offset.reset", "error");
    client
}

#[cfg(test)]
mod tests {
    use api::KafkaConfig;

    use super::*;

    #[test]
    fn users_can_tune_but_not_undo_offset_handling() {
        let chosen =
            [("session.timeout.ms", "30000"), ("auto.offset.reset", "latest"), ("topic.auto.commit.enable", "true")];
        let config = KafkaConfig {
            brokers: vec!["a:9092".into(), "b:9092".into()],
            group_id: "group".into(),
            config: chosen.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
            search: Default::default(),
            product: Default::default(),
        };
        let client = client_config(&KafkaAccess { config, password: None, authority: None });
        assert_eq!(chosen.map(|(name, _)| client.get(name)), [Some("30000"), Some("error"), None]);
        assert_eq!(client.get("bootstrap.servers"), Some("a:9092,b:9092"));
        client.create_native_config().unwrap();
    }
}
