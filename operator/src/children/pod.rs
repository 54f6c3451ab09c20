//! What all pods have in common.

use api::{HTTP_PORT, METRICS_PORT};
use k8s_openapi::{
    api::core::v1::{
        Capabilities, Container, ContainerPort, EnvVar, HTTPGetAction, PodSecurityContext, PodSpec, PodTemplateSpec,
        Probe, ResourceRequirements, SeccompProfile, SecurityContext,
    },
    apimachinery::pkg::{api::resource::Quantity, util::intstr::IntOrString},
};
use kube::api::ObjectMeta;

use super::{
    Children, Obstacle, Template,
    environment::{Credential, from_secret},
    overlay::overlay,
};
use crate::{
    digest::digest,
    names::{Component, SECRETS_ANNOTATION, STORES_ANNOTATION, TEMPLATE_ANNOTATION},
    resource::PodOverrides,
    trouble::Reason,
};

const NON_ROOT: i64 = 65532;

/// What sets one kind of pod apart.
pub struct Blueprint {
    pub component: Component,
    pub container: Container,
    pub credentials: Vec<Credential>,
    pub pod: PodSpec,
}

pub fn template_digest(template: &PodTemplateSpec) -> Option<String> {
    template.metadata.as_ref()?.annotations.as_ref()?.get(TEMPLATE_ANNOTATION).cloned()
}

pub fn stores_digest(template: &PodTemplateSpec) -> Option<String> {
    template.metadata.as_ref()?.annotations.as_ref()?.get(STORES_ANNOTATION).cloned()
}

pub fn port(name: &str, number: u16) -> ContainerPort {
    let (name, protocol) = (Some(name.into()), Some("TCP".into()));
    ContainerPort { name, container_port: number.into(), protocol, ..Default::default() }
}

impl Children<'_> {
    /// A container that runs one command of the binary.
    pub(super) fn command(&self, command: &str, env: Vec<EnvVar>) -> Container {
        let image = Some(&self.index.spec.image).filter(|image| !image.is_empty()).unwrap_or(&self.images.autocomplete);
        Container { image: Some(image.clone()), args: Some(vec![command.into()]), env: Some(env), ..Default::default() }
    }

    /// The same, for a command that serves HTTP.
    pub(super) fn daemon(&self, command: &str, env: Vec<EnvVar>) -> Container {
        Container {
            ports: Some(vec![port("http", HTTP_PORT), port("metrics", METRICS_PORT)]),
            readiness_probe: Some(probe("/readyz", 1)),
            liveness_probe: Some(probe("/healthz", 10)),
            ..self.command(command, env)
        }
    }

    pub(super) fn render(&self, mut blueprint: Blueprint) -> Template {
        let component = blueprint.component;
        let secrets = self.digest_of(&blueprint.credentials)?;
        blueprint.container.env.get_or_insert_default().extend(self.redis_mode(&blueprint.credentials));
        let mut template = PodTemplateSpec {
            metadata: Some(ObjectMeta { labels: Some(self.index.labels_of(component)), ..Default::default() }),
            spec: Some(restricted(blueprint)),
        };
        if let Some((field, overrides)) = self.overrides(component) {
            let invalid = |why| Obstacle::Trouble(Reason::InvalidSpec.because(format!("{field}.podTemplate: {why}")));
            let (requests, limits) = (overrides.resources.requests.clone(), overrides.resources.limits.clone());
            *resources(&mut template) = ResourceRequirements { requests, limits, claims: None };
            template = overlay(template, &overrides.pod_template).map_err(invalid)?;
        }
        request_defaults(resources(&mut template), component);

        let metadata = template.metadata.get_or_insert_default();
        metadata.labels.get_or_insert_default().extend(self.index.selector_labels(component));
        annotate(&mut template, SECRETS_ANNOTATION, secrets);
        if component == Component::Aggregator {
            let stores = self.digest_of(&[self.postgres_credentials(), self.redis_credentials()].concat())?;
            annotate(&mut template, STORES_ANNOTATION, digest(&(stores, self.index.spec.has_redis_cluster())));
        }
        let whole = digest(&template);
        annotate(&mut template, TEMPLATE_ANNOTATION, whole);
        Ok(template)
    }

    fn overrides(&self, component: Component) -> Option<(&'static str, &PodOverrides)> {
        let spec = &self.index.spec;
        match component {
            Component::Server => Some(("spec.server", &spec.server.pod)),
            Component::Aggregator => Some(("spec.aggregator", &spec.aggregator.pod)),
            Component::Build => Some(("spec.rebuild", &spec.rebuild.pod)),
            Component::Redis => None,
        }
    }
}

fn probe(path: &str, period_seconds: i32) -> Probe {
    let get = HTTPGetAction { path: Some(path.into()), port: IntOrString::String("http".into()), ..Default::default() };
    // Patient, because dropping a busy pod only makes the others busier.
    Probe {
        http_get: Some(get),
        period_seconds: Some(period_seconds),
        timeout_seconds: Some(3),
        failure_threshold: Some(5),
        ..Default::default()
    }
}

/// A pod that meets the restricted Pod Security Standard and has no access to the cluster.
fn restricted(Blueprint { component, mut container, credentials, pod }: Blueprint) -> PodSpec {
    container.name = component.name().into();
    container.env.get_or_insert_default().extend(credentials.iter().map(from_secret));
    container.termination_message_policy = Some("FallbackToLogsOnError".into());
    container.security_context = Some(SecurityContext {
        allow_privilege_escalation: Some(false),
        capabilities: Some(Capabilities { drop: Some(vec!["ALL".into()]), add: None }),
        read_only_root_filesystem: Some(true),
        ..Default::default()
    });
    PodSpec {
        containers: vec![container],
        automount_service_account_token: Some(false),
        enable_service_links: Some(false),
        security_context: Some(PodSecurityContext {
            run_as_non_root: Some(true),
            run_as_user: Some(NON_ROOT),
            run_as_group: Some(NON_ROOT),
            seccomp_profile: Some(SeccompProfile { type_: "RuntimeDefault".into(), localhost_profile: None }),
            ..Default::default()
        }),
        ..pod
    }
}

fn annotate(template: &mut PodTemplateSpec, key: &str, value: String) {
    template.metadata.get_or_insert_default().annotations.get_or_insert_default().insert(key.into(), value);
}

/// The main container's. It stays first, because a merge only appends.
fn resources(template: &mut PodTemplateSpec) -> &mut ResourceRequirements {
    template.spec.get_or_insert_default().containers[0].resources.get_or_insert_default()
}

fn request_defaults(resources: &mut ResourceRequirements, component: Component) {
    let (cpu, memory) = match component {
        Component::Server => ("100m", "256Mi"),
        Component::Build => ("100m", "320Mi"),
        Component::Aggregator => ("50m", "256Mi"),
        Component::Redis => ("25m", "64Mi"),
    };
    for (name, amount) in [("cpu", cpu), ("memory", memory)] {
        // A default above the user's limit would make the pod invalid.
        if !resources.limits.as_ref().is_some_and(|limits| limits.contains_key(name)) {
            resources.requests.get_or_insert_default().entry(name.into()).or_insert_with(|| Quantity(amount.into()));
        }
    }
}
