//! A small model of PostgreSQL, Redis, Jobs and servers, which panics when it is asked to do something unsafe.

use std::collections::BTreeMap;

use api::{BuildConfig, Directive, Recipe, ServerReport, StoreReport, VersionId, VersionReport, VersionState};
use jiff::Timestamp;

use crate::{
    fixtures::verified,
    observed::JobState,
    rebuild::{Server, World},
};

/// Recipes are told apart by this one setting.
pub const FAILS_VERIFICATION: u16 = 13;
pub const TOO_BIG_TO_TRY: u16 = 999;

pub fn flavour(recipe: &Recipe) -> u16 {
    recipe.catalog.max_name_length
}

#[derive(Default)]
pub struct Model {
    pub store: StoreReport,
    pub jobs: BTreeMap<u32, (BuildConfig, JobState)>,
    pub servers: Vec<Server>,
    pub store_is_down: bool,
    /// A server that runs but does not answer the operator.
    pub silent: Option<usize>,
    /// How often a trial has killed a server.
    pub kills: usize,
    serial: u32,
}

impl Model {
    pub fn new() -> Self {
        let mut model = Self::default();
        model.servers = (0..3).map(|_| model.new_server()).collect();
        model
    }

    pub fn new_server(&mut self) -> Server {
        self.serial += 1;
        let pod = format!("server-{}", self.serial);
        Server {
            pod,
            current: true,
            staying: true,
            running: true,
            report: Some(ServerReport::default()),
            ..Default::default()
        }
    }

    pub fn observe(&self) -> World {
        let mut servers = self.servers.clone();
        if let Some(at) = self.silent {
            servers[at].report = None;
        }
        World {
            store: (!self.store_is_down).then(|| self.store.clone()),
            servers,
            jobs: self.jobs.iter().map(|(&number, (_, state))| (number, state.clone())).collect(),
            blocklist_stored: true,
            ..Default::default()
        }
    }

    pub fn version(&self, id: VersionId) -> Option<&VersionReport> {
        self.store.versions.iter().find(|version| version.id == id)
    }

    pub fn obey(&mut self, directive: Directive) {
        let assert_sound = |id| {
            let version = self.version(id).expect("only a known version is put to use");
            assert_eq!((&version.state, &version.damage), (&VersionState::Verified, &None));
        };
        match directive {
            Directive::Trial(trial) => {
                trial.iter().for_each(|trial| assert_sound(trial.version));
                self.store.trial = trial;
            }
            Directive::Activate(id) => {
                assert_sound(id);
                assert!(Some(id) > self.store.active.max(self.store.routed), "{id} is a step back");
                let was_tried = self.servers.iter().any(|it| it.report.as_ref().is_some_and(|it| it.tried == Some(id)));
                let could_be_tried = |(at, it): (_, &Server)| it.ready && it.current && self.silent != Some(at);
                assert!(was_tried || !self.servers.iter().enumerate().any(could_be_tried), "{id} was not tried");
                let live = self.store.routed.and_then(|routed| self.version(routed));
                if live.is_some_and(|live| live.damage.is_none()) && self.store.active == self.store.routed {
                    let is_covered = |it: &Server| !it.ready || (was_tried && it.current);
                    assert!(self.servers.iter().all(is_covered), "{id} may not fit a server that answers");
                }
                (self.store.active, self.store.trial) = (Some(id), None);
            }
            Directive::Retire(id) => {
                assert!(![self.store.active, self.store.routed].contains(&Some(id)), "{id} is live");
                assert!(self.servers.iter().all(|server| server.serving() != Some(id)), "{id} is served");
                self.store.versions.retain(|version| version.id != id);
                self.store.strays.retain(|&stray| stray != id);
            }
            Directive::Blocklist { .. } | Directive::Promotions(_) => panic!("those are not the rebuild's business"),
        }
    }

    pub fn flush_redis(&mut self) {
        self.store.versions.iter_mut().for_each(|version| version.damage = Some("its keys are gone".into()));
        (self.store.routed, self.store.strays) = (None, Vec::new());
    }

    pub fn replace_database(&mut self) {
        let strays =
            self.store.versions.drain(..).map(|version| version.id).chain(self.store.strays.drain(..)).collect();
        self.store = StoreReport { routed: self.store.routed, strays, ..Default::default() };
    }

    pub fn run_publisher(&mut self) {
        let is_sound = |&id: &VersionId| self.version(id).is_some_and(|version| version.damage.is_none());
        self.store.routed = self.store.active.filter(is_sound).or(self.store.routed);
    }

    pub fn run_jobs(&mut self, now: Timestamp) {
        for (config, state) in self.jobs.values_mut().filter(|(_, state)| *state == JobState::Running) {
            let Some(version) = self.store.versions.iter_mut().find(|it| it.id.number == config.version) else {
                self.serial += 1;
                self.store.versions.push(VersionReport {
                    id: VersionId { number: config.version, nonce: self.serial },
                    state: VersionState::Building,
                    trigger: config.trigger.clone(),
                    started_at: now.as_second(),
                    ..verified(config.version, config.recipe.clone())
                });
                continue;
            };
            match version.state {
                VersionState::Building => version.state = VersionState::Verifying,
                VersionState::Verifying if flavour(&config.recipe) == FAILS_VERIFICATION => {
                    version.state = VersionState::Failed("a check failed".into());
                }
                VersionState::Verifying => version.state = VersionState::Verified,
                VersionState::Verified | VersionState::Failed(_) => *state = JobState::Complete,
            }
        }
    }

    pub fn run_server(&mut self, at: usize, now: Timestamp) {
        let loadable = |id| self.version(id).filter(|version| version.damage.is_none());
        let trial = self.store.trial.as_ref().filter(|trial| trial.pod == self.servers[at].pod);
        let trial = trial.and_then(|trial| loadable(trial.version));
        let is_killed = trial.is_some_and(|version| flavour(&version.recipe) == TOO_BIG_TO_TRY);
        let serving = self.store.routed.filter(|&id| loadable(id).is_some()).or(self.servers[at].serving());
        let report = ServerReport { serving, phrases: 100, tried: trial.map(|it| it.id), ..Default::default() };

        self.kills += usize::from(is_killed);
        let server = &mut self.servers[at];
        server.ready = !is_killed && serving.is_some();
        server.report = Some(if is_killed { ServerReport::default() } else { report });
        server.oom_killed_at = is_killed.then_some(now).or(server.oom_killed_at);
    }
}
