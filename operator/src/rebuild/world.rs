//! What the state machine can see.

use std::collections::BTreeMap;

use api::{ServerReport, StoreReport, VersionId, VersionReport};
use jiff::Timestamp;

use crate::observed::JobState;

#[derive(Clone, Debug, Default)]
pub struct World {
    /// From an aggregator of the spec's PostgreSQL and Redis. Absent if none can reach both.
    pub store: Option<StoreReport>,
    pub servers: Vec<Server>,
    /// Build Jobs by version.
    pub jobs: BTreeMap<u32, JobState>,
    pub blocklist_stored: bool,
    /// The phrase count last written to status.
    pub recorded_phrases: u64,
    /// Whether the version last seen live has the spec's recipe and trigger.
    pub recorded_as_asked: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Server {
    pub pod: String,
    /// Made from the current template, and not stopping. Any other may be reading another Redis.
    pub current: bool,
    /// Not told to stop.
    pub staying: bool,
    pub running: bool,
    pub ready: bool,
    pub oom_killed_at: Option<Timestamp>,
    pub report: Option<ServerReport>,
}

impl Server {
    pub fn serving(&self) -> Option<VersionId> {
        self.report.as_ref()?.serving
    }
}

impl World {
    fn versions(&self) -> impl Iterator<Item = &VersionReport> {
        self.store.iter().flat_map(|store| &store.versions)
    }

    pub fn version(&self, number: u32) -> Option<&VersionReport> {
        self.versions().find(|version| version.id.number == number)
    }

    pub fn live(&self) -> Option<&VersionReport> {
        let active = self.store.as_ref()?.active?;
        self.versions().find(|version| version.id == active)
    }

    pub fn routed(&self) -> Option<VersionId> {
        self.store.as_ref()?.routed
    }

    /// Whether Redis sends servers to a version that PostgreSQL does not know, as it does after a restore.
    pub fn database_changed(&self) -> bool {
        self.routed().is_some_and(|routed| self.versions().all(|version| version.id != routed))
    }

    /// The most phrases that a server of this version holds.
    pub fn phrases_served_from(&self, version: VersionId) -> Option<u64> {
        let reports = self.servers.iter().filter_map(|server| server.report.as_ref());
        reports.filter(|report| report.serving == Some(version)).map(|report| report.phrases).max()
    }

    /// How many phrases shoppers can get, as far as anyone knows.
    pub fn live_phrases(&self) -> u64 {
        let newest = self.servers.iter().filter_map(Server::serving).max();
        newest.and_then(|version| self.phrases_served_from(version)).unwrap_or(self.recorded_phrases)
    }

    pub fn highest_version(&self) -> u32 {
        let stored = self.store.iter().flat_map(|store| store.strays.iter().copied().chain(store.routed));
        let known = self.versions().map(|version| version.id);
        let ids = stored.chain(known).chain(self.servers.iter().filter_map(Server::serving));
        ids.map(|id| id.number).chain(self.jobs.keys().copied()).max().unwrap_or(0)
    }
}
