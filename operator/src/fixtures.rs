//! An index in a make-believe cluster, for tests.

use api::{AggregatorReport, Recipe, ServerReport, StoreReport, VersionId, VersionReport, VersionState};
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::{DeepMerge, api::core::v1::Secret};
use serde_json::{Value, json};

use crate::{
    children::{Children, Images, Manifest},
    names::{Component, Kind},
    observed::{Observed, Pod, Report},
    plan::{Plan, plan},
    resource::AutocompleteIndex,
    scaling::Load,
};

/// Noon, far from the default schedule.
pub const NOON: Timestamp = Timestamp::constant(1_798_804_800, 0);

pub fn id(number: u32) -> VersionId {
    VersionId { number, nonce: 7 }
}

pub fn verified(number: u32, recipe: Recipe) -> VersionReport {
    VersionReport {
        id: id(number),
        state: VersionState::Verified,
        recipe,
        trigger: String::new(),
        started_at: NOON.as_second(),
        phrases: 100,
        dropped: 0,
        damage: None,
        wear: None,
    }
}

pub fn serving(number: u32) -> ServerReport {
    ServerReport { serving: Some(id(number)), phrases: 100, ..Default::default() }
}

/// Long watched, with every counter read.
pub fn steady(rate: f64) -> Load {
    Load { latest: rate, peak: rate, is_complete: true, spans_window: true }
}

pub fn minimal_index() -> AutocompleteIndex {
    let metadata = json!({"name": "shop", "namespace": "store", "uid": "shop-uid", "generation": 1});
    let spec = json!({"postgres": {"urlSecretRef": {"name": "db", "key": "uri"}}});
    serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap()
}

pub struct Cluster {
    pub index: AutocompleteIndex,
    pub observed: Observed,
    pub images: Images,
    pub now: Timestamp,
}

impl Cluster {
    /// The minimal resource and its Secret, just applied.
    pub fn new() -> Self {
        let images = Images { autocomplete: "autocomplete:1".into(), redis: "redis:8".into() };
        let mut cluster = Self { index: minimal_index(), observed: Observed::default(), images, now: NOON };
        cluster.put_secret("db", "uri", "postgres://shop:hunter2@db");
        cluster
    }

    /// Ready, with version 1 on two servers.
    pub fn settled() -> Self {
        let mut cluster = Self::new();
        cluster.reconcile();
        cluster.reconcile();
        let store = StoreReport {
            spec: Some(cluster.index.stamp()),
            active: Some(id(1)),
            routed: Some(id(1)),
            versions: vec![verified(1, cluster.index.spec.recipe())],
            ..Default::default()
        };
        cluster.start_aggregator("aggregator", store);
        cluster.start_server("server-a");
        cluster.start_server("server-b");
        cluster.observed.load = steady(0.0);
        cluster.reconcile();
        cluster
    }

    pub fn children(&self) -> Children<'_> {
        Children { index: &self.index, observed: &self.observed, images: &self.images }
    }

    /// Plans, and stores the status and the objects. No pod starts or stops.
    pub fn reconcile(&mut self) -> Plan {
        let plan = plan(&self.index, &self.observed, &self.images, self.now);
        self.index.status = Some(plan.status.clone());
        for deletion in &plan.delete {
            self.observed.objects.remove(&deletion.id);
            self.observed.jobs.retain(|job| job.metadata.uid != deletion.uid);
        }
        if let Some(replicas) = plan.scale {
            let servers = self.observed.objects.get_mut(&Kind::Deployment.named("shop-server")).unwrap();
            servers.data["spec"]["replicas"] = replicas.into();
        }
        for Manifest { id, mut body } in plan.apply.iter().cloned() {
            body["metadata"]["uid"] = id.to_string().into();
            match id.kind {
                Kind::Job => self.observed.jobs.push(serde_json::from_value(body).unwrap()),
                _ => drop(self.observed.objects.insert(id, serde_json::from_value(body).unwrap())),
            }
        }
        plan
    }

    /// A JSON merge patch of the spec.
    pub fn edit(&mut self, patch: Value) {
        let mut spec = json!(self.index.spec);
        spec.merge_from(patch);
        self.index.spec = serde_json::from_value(spec).unwrap();
        *self.index.metadata.generation.get_or_insert_default() += 1;
    }

    pub fn pass(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
    }

    pub fn put_secret(&mut self, name: &str, key: &str, value: &str) {
        let data = Some([(key.into(), k8s_openapi::ByteString(value.into()))].into());
        self.put(Kind::Secret, name, json!(Secret { data, ..Default::default() }));
    }

    /// Adds an object that is not the index's.
    pub fn put(&mut self, kind: Kind, name: &str, mut object: Value) {
        object.merge_from(json!({"metadata": {"name": name, "uid": name}}));
        self.observed.objects.insert(kind.named(name), serde_json::from_value(object).unwrap());
    }

    pub fn start_server(&mut self, name: &str) {
        self.start(name, Component::Server, Report::Server(serving(1)));
    }

    pub fn start_aggregator(&mut self, name: &str, store: StoreReport) {
        let report = AggregatorReport { store: Some(store), problems: Vec::new() };
        self.start(name, Component::Aggregator, Report::Aggregator(report));
    }

    fn start(&mut self, name: &str, component: Component, report: Report) {
        let mut pod = json!(self.children().template(component).unwrap());
        pod["metadata"]["name"] = name.into();
        let pod = Pod::summarize(&serde_json::from_value(pod).unwrap()).unwrap();
        let address = Some([10, 0, 0, self.observed.pods.len().try_into().unwrap()].into());
        self.observed.pods.push(Pod { address, ready: true, report: Some(report), ..pod });
    }

    pub fn pod(&mut self, name: &str) -> &mut Pod {
        self.observed.pods.iter_mut().find(|pod| pod.name == name).unwrap()
    }

    pub fn aggregator_report(&mut self) -> &mut AggregatorReport {
        let Some(Report::Aggregator(report)) = &mut self.pod("aggregator").report else { panic!("it is silent") };
        report
    }

    pub fn store(&mut self) -> &mut StoreReport {
        self.aggregator_report().store.as_mut().unwrap()
    }

    pub fn end_job(&mut self, name: &str, outcome: &str, reason: &str) {
        let job = self.observed.jobs.iter_mut().find(|job| job.metadata.name.as_deref() == Some(name)).unwrap();
        let status = json!({"conditions": [{"type": outcome, "status": "True", "reason": reason}]});
        job.status = serde_json::from_value(status).unwrap();
    }
}
