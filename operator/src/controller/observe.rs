//! Reads what there is of an index.

use std::collections::BTreeSet;

use futures::future::{join_all, try_join_all};
use k8s_openapi::api::{batch::v1::Job, core::v1 as core};
use kube::{Api, api::ListParams};

use super::{
    pods::Target,
    reconcile::{Pass, now},
};
use crate::{
    names::{INDEX_LABEL, Kind},
    observed::{Observed, Pod},
    resource::AutocompleteIndex,
};

impl Pass<'_> {
    /// All but the pods' reports, which may be slow to come.
    pub async fn observe(&self, index: &AutocompleteIndex) -> Result<Observed, kube::Error> {
        let (client, memory) = (&self.context.client, &self.context.memory);
        let secrets = index.spec.secret_keys().map(|key| Kind::Secret.named(&key.name));
        let ids: BTreeSet<_> = index.core_children().into_iter().chain(index.redis_children()).chain(secrets).collect();
        // Noted before they are read, so that no change falls in between.
        let secrets = ids.iter().filter(|id| id.kind == Kind::Secret).map(|id| id.name.clone()).collect();
        let (refusals, failing_since) = memory.update(&self.id, |notes| {
            notes.secrets = secrets;
            (notes.refusals.clone().filter(|(stamp, _)| *stamp == index.stamp()), notes.failing_since)
        });

        let objects = try_join_all(ids.into_iter().map(|id| async move {
            let mut object = self.objects(id.kind).get_opt(&id.name).await?;
            // They are most of an object, which a plan copies many times.
            object.iter_mut().for_each(|object| object.metadata.managed_fields = None);
            Ok::<_, kube::Error>(object.map(|object| (id, object)))
        }));
        let labelled = ListParams::default().labels(&format!("{INDEX_LABEL}={}", self.id.name));
        let jobs = Api::<Job>::namespaced(client.clone(), &self.id.namespace);
        let (objects, jobs) = futures::try_join!(objects, jobs.list(&labelled))?;
        // Pods and their reports come after Jobs, so a Job that has ended is never seen without its result.
        let pods = Api::<core::Pod>::namespaced(client.clone(), &self.id.namespace).list(&labelled).await?;
        let mut pods: Vec<_> = pods.iter().filter_map(Pod::summarize).collect();
        pods.sort_by(|a, b| a.name.cmp(&b.name));
        let load = memory.update(&self.id, |notes| {
            notes.traffic.follow(&index.spec.server, &pods);
            notes.traffic.load()
        });
        if index.spec.server.requests_per_second_per_replica == 0 {
            self.context.metrics.forget_rate(&self.id);
        }

        Ok(Observed {
            objects: objects.into_iter().flatten().collect(),
            jobs: jobs.items,
            pods,
            load,
            refusals: refusals.map(|(_, refusals)| refusals).unwrap_or_default(),
            failing_since,
            entropy: rand::random(),
        })
    }

    pub async fn add_reports(&self, pods: &mut [Pod]) {
        let reports = join_all(pods.iter_mut().map(|pod| async move {
            let target = Target::of(pod)?;
            pod.report = self.context.pods.report(target).await;
            Some((target, pod.report.clone()))
        }));
        let reports = reports.await.into_iter().flatten().collect();
        self.context.memory.update(&self.id, |notes| {
            notes.reports = reports;
            notes.note_silences(pods, now());
        });
    }
}
