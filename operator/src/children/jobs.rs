//! The Jobs that build a version and that clean up after a deleted index.

use api::{BuildConfig, CleanConfig};
use k8s_openapi::api::{
    batch::v1::{Job, JobSpec, PodFailurePolicy, PodFailurePolicyOnPodConditionsPattern, PodFailurePolicyRule},
    core::v1::{Container, EnvVar, PodSpec},
};
use kube::{ResourceExt, api::ObjectMeta};

use super::{
    Children, Manifest, Obstacle, Template,
    environment::{self, Credential},
    pod::Blueprint,
};
use crate::names::{CLEANS_ANNOTATION, Component::Build, Kind};

const BUILD_DEADLINE_SECONDS: i64 = 3600;
const CLEAN_DEADLINE_SECONDS: i64 = 120;
const CLEAN_TTL_SECONDS: i32 = 600;

/// Where a deleted index's data is to be removed from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stores {
    pub redis: bool,
    pub postgres: bool,
}

impl Children<'_> {
    pub fn build_job(&self, config: &BuildConfig) -> Result<Manifest, Obstacle> {
        let evicted =
            PodFailurePolicyOnPodConditionsPattern { type_: "DisruptionTarget".into(), status: "True".into() };
        let forgive = PodFailurePolicyRule {
            action: "Ignore".into(),
            on_pod_conditions: Some(vec![evicted]),
            on_exit_codes: None,
        };
        let spec = JobSpec {
            template: self.build_template(vec![environment::config(config)])?,
            backoff_limit: Some(2),
            pod_failure_policy: Some(PodFailurePolicy { rules: vec![forgive] }),
            active_deadline_seconds: Some(BUILD_DEADLINE_SECONDS),
            ..Default::default()
        };
        let metadata = self.metadata(self.index.build_job_name(config.version), Build);
        Ok(Manifest::new(Kind::Job, Job { metadata, spec: Some(spec), status: None }))
    }

    pub(super) fn build_template(&self, env: Vec<EnvVar>) -> Template {
        let credentials = [self.postgres_credentials(), self.redis_credentials()].concat();
        self.job_template(self.command("build", env), credentials)
    }

    /// Which Secret of these stores cannot be read, if any.
    pub fn missing_credential(&self, stores: Stores) -> Option<Obstacle> {
        self.digest_of(&self.credentials_for(stores)).err()
    }

    fn credentials_for(&self, stores: Stores) -> Vec<Credential> {
        let redis = stores.redis.then(|| self.redis_credentials());
        let postgres = stores.postgres.then(|| self.postgres_credentials());
        redis.into_iter().chain(postgres).flatten().collect()
    }

    /// Its pod is dressed as a build's, which is known to have what it takes to reach both stores.
    pub fn clean_job(&self, stores: Stores) -> Result<Manifest, Obstacle> {
        let container = self.command("clean", vec![environment::config(&CleanConfig { index: self.index.id() })]);
        let spec = JobSpec {
            template: self.job_template(container, self.credentials_for(stores))?,
            backoff_limit: Some(1),
            active_deadline_seconds: Some(CLEAN_DEADLINE_SECONDS),
            ttl_seconds_after_finished: Some(CLEAN_TTL_SECONDS),
            ..Default::default()
        };
        let metadata = ObjectMeta {
            // Foreground deletion would remove a Job with an owner at once.
            owner_references: None,
            annotations: Some([(CLEANS_ANNOTATION.into(), self.index.uid().unwrap_or_default())].into()),
            ..self.metadata(self.index.clean_job_name(), Build)
        };
        Ok(Manifest::new(Kind::Job, Job { metadata, spec: Some(spec), status: None }))
    }

    fn job_template(&self, container: Container, credentials: Vec<Credential>) -> Template {
        let pod = PodSpec {
            restart_policy: Some("Never".into()),
            termination_grace_period_seconds: Some(5),
            ..Default::default()
        };
        self.render(Blueprint { component: Build, container, credentials, pod })
    }
}
