//! The servers, with their Services and disruption budget.

use api::{METRICS_PORT, ServerConfig};
use k8s_openapi::{
    api::{
        core::v1::{
            Affinity, PodAffinityTerm, PodAntiAffinity, PodSpec, TopologySpreadConstraint, WeightedPodAffinityTerm,
        },
        policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec},
    },
    apimachinery::pkg::util::intstr::IntOrString,
};
use kube::ResourceExt;

use super::{Children, Manifest, Template, environment, pod::Blueprint, surge_first};
use crate::names::{Component::Server, Kind};

impl Children<'_> {
    pub(super) fn server(&self, replicas: i32) -> Vec<Manifest> {
        let service = self.service(self.index.name_any(), Server, "http", 80);
        let siblings = self.service(self.index.name_of(Server), Server, "metrics", METRICS_PORT.into());
        [service, siblings, self.budget()].into_iter().chain(self.deployment(Server, replicas, surge_first())).collect()
    }

    pub(super) fn server_template(&self) -> Template {
        let allowed_origins = self.index.spec.server.allowed_origins.clone();
        let index = self.index.id();
        let siblings = Some(format!("http://{}:{METRICS_PORT}", self.index.host_of(&self.index.name_of(Server))));
        let config = environment::config(&ServerConfig { index, allowed_origins, siblings });
        self.render(Blueprint {
            component: Server,
            container: self.daemon("server", vec![config, environment::pod_name()]),
            credentials: self.redis_credentials(),
            pod: self.spread(),
        })
    }

    /// Over nodes and zones, as a preference: a sale needs its servers more than it needs them apart.
    fn spread(&self) -> PodSpec {
        // Pods that a rollout is about to remove must not count.
        let same_template = Some(vec!["pod-template-hash".into()]);
        let nodes = TopologySpreadConstraint {
            topology_key: "kubernetes.io/hostname".into(),
            max_skew: 1,
            when_unsatisfiable: "ScheduleAnyway".into(),
            label_selector: Some(self.selector(Server)),
            match_label_keys: same_template.clone(),
            ..Default::default()
        };
        // Not a second constraint: the scheduler would ignore both on nodes that have no zone.
        let zones = PodAffinityTerm {
            topology_key: "topology.kubernetes.io/zone".into(),
            label_selector: Some(self.selector(Server)),
            match_label_keys: same_template,
            ..Default::default()
        };
        let zones = Some(vec![WeightedPodAffinityTerm { weight: 100, pod_affinity_term: zones }]);
        let apart =
            PodAntiAffinity { preferred_during_scheduling_ignored_during_execution: zones, ..Default::default() };
        PodSpec {
            topology_spread_constraints: Some(vec![nodes]),
            affinity: Some(Affinity { pod_anti_affinity: Some(apart), ..Default::default() }),
            ..Default::default()
        }
    }

    /// One server may always go, so a lone or broken one does not block a drain.
    fn budget(&self) -> Manifest {
        let spec = PodDisruptionBudgetSpec {
            selector: Some(self.selector(Server)),
            max_unavailable: Some(IntOrString::Int(1)),
            unhealthy_pod_eviction_policy: Some("AlwaysAllow".into()),
            ..Default::default()
        };
        let metadata = self.metadata(self.index.name_of(Server), Server);
        Manifest::new(Kind::PodDisruptionBudget, PodDisruptionBudget { metadata, spec: Some(spec), status: None })
    }
}
