//! What the controller keeps between reconciles. Losing it costs one round of applies that change nothing, and
//! delays a scale-down.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use api::{IndexId, SpecStamp};
use jiff::Timestamp;
use kube::api::ObjectMeta;

use super::{pods::Target, traffic::Watch, turns::Ticket};
use crate::{
    names::ObjectId,
    observed::{Pod, Report},
    trouble::{Reason, Trouble},
};

#[derive(Default)]
pub struct Memory(Mutex<HashMap<IndexId, Notes>>);

#[derive(Default)]
pub struct Notes {
    /// The names of the Secrets that the index reads or makes.
    pub secrets: BTreeSet<String>,
    pub applied: BTreeMap<ObjectId, Applied>,
    /// What was refused, and for which edit of the spec.
    pub refusals: Option<(SpecStamp, Vec<Trouble>)>,
    /// Since when every pass has failed to write some child.
    pub failing_since: Option<Timestamp>,
    /// Since when each ready pod that gives no report has given none, by name.
    pub silent_since: BTreeMap<String, Timestamp>,
    /// The pods to poll, and what each said to the last reconcile.
    pub reports: Vec<(Target, Option<Report>)>,
    pub traffic: Watch,
    pub ticket: Ticket,
    /// When to look again although nothing has been seen to change.
    pub resync_at: Option<Instant>,
}

/// Digests of what was last applied, and of what came back.
#[derive(Clone, PartialEq, Eq)]
pub struct Applied {
    pub manifest: String,
    pub result: String,
}

impl Notes {
    pub fn targets(&self) -> Vec<Target> {
        self.reports.iter().map(|(target, _)| *target).collect()
    }

    pub fn note_refusals(&mut self, spec: SpecStamp, refusals: Vec<Trouble>, now: Timestamp) {
        let is_failing = refusals.iter().any(|it| it.reason == Reason::ChildFailed);
        self.failing_since = is_failing.then(|| self.failing_since.unwrap_or(now));
        self.refusals = Some((spec, refusals));
    }

    /// Tells each pod that should have reported, and has not, how long that has lasted.
    pub fn note_silences(&mut self, pods: &mut [Pod], now: Timestamp) {
        let earlier = std::mem::take(&mut self.silent_since);
        for pod in pods.iter_mut().filter(|pod| pod.ready && pod.report.is_none() && Target::of(pod).is_some()) {
            let since = earlier.get(&pod.name).copied().unwrap_or(now);
            self.silent_since.insert(pod.name.clone(), since);
            pod.silent_since = Some(since);
        }
    }
}

impl Memory {
    pub fn update<T>(&self, index: &IndexId, change: impl FnOnce(&mut Notes) -> T) -> T {
        change(self.lock().entry(index.clone()).or_default())
    }

    /// Does not bring back an index that has been forgotten.
    pub fn update_known<T>(&self, index: &IndexId, change: impl FnOnce(&mut Notes) -> T) -> Option<T> {
        self.lock().get_mut(index).map(change)
    }

    pub fn collect<T>(&self, pick: impl Fn(&IndexId, &Notes) -> Option<T>) -> Vec<(IndexId, T)> {
        self.lock().iter().filter_map(|(index, notes)| pick(index, notes).map(|it| (index.clone(), it))).collect()
    }

    pub fn forget(&self, index: &IndexId) {
        self.lock().remove(index);
    }

    pub fn readers_of(&self, secret: &ObjectMeta) -> Vec<IndexId> {
        let (Some(namespace), Some(name)) = (&secret.namespace, &secret.name) else { return Vec::new() };
        let all = self.lock();
        let readers = all.iter().filter(|(index, notes)| index.namespace == *namespace && notes.secrets.contains(name));
        readers.map(|(index, _)| index.clone()).collect()
    }

    /// Whether a pod now says something other than what the last reconcile heard.
    pub fn is_news(&self, index: &IndexId, target: Target, report: &Option<Report>) -> bool {
        let all = self.lock();
        all.get(index).is_some_and(|notes| notes.reports.iter().any(|(it, heard)| *it == target && heard != report))
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<IndexId, Notes>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
