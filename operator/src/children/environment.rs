//! Environment variables, and the Secrets behind them.

use api::env;
use k8s_openapi::api::core::v1::{EnvVar, EnvVarSource, ObjectFieldSelector, SecretKeySelector};
use serde::Serialize;
use serde_json::json;

use super::{Children, Obstacle};
use crate::{
    digest::digest,
    names::Kind,
    resource::{Connection, SecretKey},
    trouble::Reason,
};

/// A variable that comes from a Secret.
pub type Credential = (&'static str, SecretKey);

pub fn config(config: &impl Serialize) -> EnvVar {
    // The kubelet would expand $(NAME), and could put a credential into the configuration.
    let value = json!(config).to_string().replace('$', r"\u0024");
    EnvVar { name: env::CONFIG.into(), value: Some(value), value_from: None }
}

pub fn pod_name() -> EnvVar {
    let field = ObjectFieldSelector { api_version: Some("v1".into()), field_path: "metadata.name".into() };
    let source = EnvVarSource { field_ref: Some(field), ..Default::default() };
    EnvVar { name: env::POD_NAME.into(), value: None, value_from: Some(source) }
}

pub fn from_secret((name, key): &Credential) -> EnvVar {
    let selector = SecretKeySelector { name: key.name.clone(), key: key.key.clone(), optional: None };
    let source = EnvVarSource { secret_key_ref: Some(selector), ..Default::default() };
    EnvVar { name: (*name).into(), value: None, value_from: Some(source) }
}

fn present<const N: usize>(credentials: [(&'static str, Option<&SecretKey>); N]) -> Vec<Credential> {
    credentials.into_iter().filter_map(|(name, key)| Some((name, key?.clone()))).collect()
}

fn connection(store: &Connection, url: &'static str, authority: &'static str) -> Vec<Credential> {
    present([(url, Some(&store.url_secret_ref)), (authority, store.ca_secret_ref.as_ref())])
}

impl Children<'_> {
    pub(super) fn postgres_credentials(&self) -> Vec<Credential> {
        connection(&self.index.spec.postgres, env::POSTGRES_URL, env::POSTGRES_CA)
    }

    pub(super) fn redis_credentials(&self) -> Vec<Credential> {
        match &self.index.spec.redis {
            Some(redis) => connection(&redis.connection, env::REDIS_URL, env::REDIS_CA),
            None => vec![(env::REDIS_URL, self.disposable_redis_url())],
        }
    }

    /// Tells a pod that has a Redis URL how to read it.
    pub(super) fn redis_mode(&self, credentials: &[Credential]) -> Option<EnvVar> {
        let is_needed =
            self.index.spec.has_redis_cluster() && credentials.iter().any(|(name, _)| *name == env::REDIS_URL);
        is_needed.then(|| EnvVar { name: env::REDIS_CLUSTER.into(), value: Some("true".into()), value_from: None })
    }

    pub(super) fn kafka_credentials(&self) -> Vec<Credential> {
        let Some(kafka) = &self.index.spec.kafka else { return Vec::new() };
        present([
            (env::KAFKA_PASSWORD, kafka.password_secret_ref.as_ref()),
            (env::KAFKA_CA, kafka.ca_secret_ref.as_ref()),
        ])
    }

    /// Salted with each Secret's uid, so that someone who can read only pods cannot test guesses against it.
    pub(super) fn digest_of(&self, credentials: &[Credential]) -> Result<String, Obstacle> {
        let salted = credentials.iter().map(|(_, key)| {
            let secret = self.observed.secret(&key.name);
            let missing = match (secret, self.observed.secret_value(key)) {
                (Some(secret), Some(value)) => return Ok((secret.metadata.uid, blake3::hash(&value).to_string())),
                _ if self.makes(key) => return Err(Obstacle::SecretPending),
                (Some(_), None) => format!("Secret {} has no key {}, or it is empty", key.name, key.key),
                (None, _) => format!("Secret {} does not exist", key.name),
            };
            Err(Obstacle::Trouble(Reason::SecretMissing.because(missing)))
        });
        Ok(digest(&salted.collect::<Result<Vec<_>, _>>()?))
    }

    fn makes(&self, key: &SecretKey) -> bool {
        let is_users = self.index.spec.secret_keys().any(|named| named == key);
        !is_users && self.index.wanted_children().any(|child| child == Kind::Secret.named(&key.name))
    }
}
