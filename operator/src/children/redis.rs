//! The disposable Redis, for an index that names none. A rebuild refills it after each restart.

use k8s_openapi::{
    api::{
        apps::v1::DeploymentStrategy,
        core::v1::{Container, PodSpec, Probe, TCPSocketAction},
    },
    apimachinery::pkg::util::intstr::IntOrString,
};

use super::{
    Children, Manifest, Template,
    pod::{Blueprint, port},
};
use crate::{names::Component::Redis, resource::SecretKey};

const PORT: u16 = 6379;

impl Children<'_> {
    pub(super) fn redis(&self) -> Vec<Manifest> {
        let name = self.index.name_of(Redis);
        let password = self.password(&self.redis_password());
        let url = format!("redis://:{}@{}:{PORT}", percent_encode(&password), self.index.host_of(&name));
        let values = vec![(self.redis_password().key, password), (self.disposable_redis_url().key, url.into_bytes())];
        let secret = self.secret(name.clone(), Redis, values);
        let service = self.service(name, Redis, "redis", PORT.into());
        // Two at once would split the clients between them.
        let strategy = DeploymentStrategy { type_: Some("Recreate".into()), rolling_update: None };
        [secret, service].into_iter().chain(self.deployment(Redis, 1, strategy)).collect()
    }

    pub(super) fn redis_template(&self) -> Template {
        let settings = [
            ["--requirepass", "$(REDIS_PASSWORD)"],
            ["--save", ""],
            ["--appendonly", "no"],
            ["--maxmemory-policy", "noeviction"],
            // A sorted set with a longer member takes five times the memory, and the default is 64 bytes.
            ["--zset-max-listpack-value", "255"],
        ];
        let listening = TCPSocketAction { port: IntOrString::String("redis".into()), host: None };
        let container = Container {
            image: Some(self.images.redis.clone()),
            command: Some(vec!["redis-server".into()]),
            args: Some(settings.into_iter().flatten().map(String::from).collect()),
            ports: Some(vec![port("redis", PORT)]),
            readiness_probe: Some(Probe { tcp_socket: Some(listening), period_seconds: Some(1), ..Default::default() }),
            ..Default::default()
        };
        let credentials = vec![("REDIS_PASSWORD", self.redis_password())];
        self.render(Blueprint { component: Redis, container, credentials, pod: PodSpec::default() })
    }

    pub(super) fn disposable_redis_url(&self) -> SecretKey {
        SecretKey { name: self.index.name_of(Redis), key: "url".into() }
    }

    fn redis_password(&self) -> SecretKey {
        SecretKey { name: self.index.name_of(Redis), key: "password".into() }
    }
}

fn percent_encode(bytes: &[u8]) -> String {
    let encode =
        |&byte: &u8| if byte.is_ascii_alphanumeric() { char::from(byte).into() } else { format!("%{byte:02X}") };
    bytes.iter().map(encode).collect()
}
