//! The aggregators, with the admin API's Service and token.

use api::{AggregatorConfig, KafkaConfig, env};
use k8s_openapi::api::core::v1::PodSpec;

use super::{Children, Manifest, Template, environment, pod::Blueprint, surge_first};
use crate::names::Component::Aggregator;

impl Children<'_> {
    pub(super) fn aggregator(&self) -> Vec<Manifest> {
        let token = self.index.admin_token();
        let value = self.password(&token);
        let secret = self.secret(token.name, Aggregator, vec![(token.key, value)]);
        let service = self.service(self.index.admin_name(), Aggregator, "http", 80);
        let deployment = self.deployment(Aggregator, self.index.spec.aggregator.replicas, surge_first());
        [secret, service].into_iter().chain(deployment).collect()
    }

    pub(super) fn aggregator_template(&self) -> Template {
        let (index, spec) = (self.index.id(), &self.index.spec);
        let default_group = format!("autocomplete.{}.{}", index.namespace, index.name);
        let kafka = spec.kafka.clone().map(|kafka| KafkaConfig {
            brokers: kafka.brokers,
            group_id: kafka.group_id.unwrap_or(default_group),
            config: kafka.config,
            search: kafka.search,
            product: kafka.product,
        });
        let servers = Some(self.index.url());
        let config = environment::config(&AggregatorConfig { index, learning: spec.learning.clone(), kafka, servers });
        let token = vec![(env::ADMIN_TOKEN, self.index.admin_token())];
        self.render(Blueprint {
            component: Aggregator,
            container: self.daemon("aggregator", vec![config]),
            credentials: [self.postgres_credentials(), self.kafka_credentials(), self.redis_credentials(), token]
                .concat(),
            pod: PodSpec::default(),
        })
    }
}
