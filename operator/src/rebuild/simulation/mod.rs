//! Drives the state machine through generated edits, faults and crashes, and then lets it settle.

mod model;

use jiff::{SignedDuration, Timestamp};
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use self::model::{FAILS_VERIFICATION, Model, TOO_BIG_TO_TRY, flavour};
use super::{Request, Step, step, tests::default_request};
use crate::{
    digest::digest,
    fixtures::NOON,
    observed::JobState,
    resource::{Phase, RebuildStatus},
};

#[derive(Clone, Debug)]
enum Event {
    /// Everything runs for so many rounds.
    Calm(usize),
    /// The operator stores its status, carries out so many orders, and dies.
    Crash(usize),
    OnlyJobsRun,
    OneServerRuns(usize),
    Wait(i64),
    SetRecipe(u16),
    Trigger,
    TogglePause,
    ToggleSale,
    FlushRedis,
    ReplaceDatabase,
    ToggleOutage,
    Wear,
    DeleteJobs,
    EndJobs(JobState),
    /// The servers' template changes, and the rollout is slow.
    OutdateServers,
    ReplaceServer(usize),
    Silence(Option<usize>),
    LoseStatus,
}

fn event() -> impl Strategy<Value = Event> {
    use Event::*;
    let ends = vec![JobState::Interrupted, JobState::Complete, JobState::Failed("it crashed".into())];
    prop_oneof![
        10 => (1..8_usize).prop_map(Calm),
        4 => (0..3_usize).prop_map(Crash),
        2 => Just(OnlyJobsRun),
        2 => (0..3_usize).prop_map(OneServerRuns),
        1 => select(vec![20, 200, 86_400]).prop_map(Wait),
        2 => select(vec![40, 60, FAILS_VERIFICATION, TOO_BIG_TO_TRY]).prop_map(SetRecipe),
        1 => select(ends).prop_map(EndJobs),
        1 => (0..3_usize).prop_map(ReplaceServer),
        1 => proptest::option::of(0..3_usize).prop_map(Silence),
        2 => select(vec![Trigger, TogglePause, ToggleSale, Wear, OutdateServers]),
        3 => select(vec![FlushRedis, ReplaceDatabase, ToggleOutage, DeleteJobs, LoseStatus]),
    ]
}

struct Run {
    model: Model,
    request: Request,
    status: RebuildStatus,
    now: Timestamp,
    builds: usize,
}

impl Run {
    fn new() -> Self {
        Self { model: Model::new(), request: default_request(), status: RebuildStatus::default(), now: NOON, builds: 0 }
    }

    fn happen(&mut self, event: Event) {
        let (model, request) = (&mut self.model, &mut self.request);
        match event {
            Event::Calm(rounds) => (0..rounds).for_each(|_| self.round(1)),
            Event::Crash(orders) => drop(self.reconcile(orders)),
            Event::OnlyJobsRun => model.run_jobs(self.now),
            Event::OneServerRuns(at) => model.run_server(at, self.now),
            Event::Wait(seconds) => self.now += SignedDuration::from_secs(seconds),
            Event::SetRecipe(flavour) => request.recipe.catalog.max_name_length = flavour,
            Event::Trigger => request.trigger.push('!'),
            Event::TogglePause => request.hold = request.hold.xor(Some("paused")),
            Event::ToggleSale => request.sale = request.sale.take().xor(Some(("tet".into(), Timestamp::MAX))),
            Event::FlushRedis => model.flush_redis(),
            Event::ReplaceDatabase => model.replace_database(),
            Event::ToggleOutage => model.store_is_down ^= true,
            Event::Wear => model.store.versions.iter_mut().for_each(|version| version.wear = Some("worn".into())),
            Event::DeleteJobs => model.jobs.clear(),
            Event::EndJobs(end) => model.jobs.values_mut().for_each(|(_, state)| *state = end.clone()),
            Event::OutdateServers => model.servers.iter_mut().for_each(|server| server.current = false),
            Event::ReplaceServer(at) => model.servers[at] = model.new_server(),
            Event::Silence(at) => model.silent = at,
            Event::LoseStatus => self.status = RebuildStatus::default(),
        }
    }

    fn round(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
        self.reconcile(usize::MAX);
        if !self.model.store_is_down {
            self.model.run_jobs(self.now);
            self.model.run_publisher();
            (0..self.model.servers.len()).for_each(|at| self.model.run_server(at, self.now));
        }
    }

    fn reconcile(&mut self, orders: usize) -> Step {
        self.request.digest = digest(&(&self.request.recipe, &self.request.trigger));
        let mut world = self.model.observe();
        let live = self.model.store.active.and_then(|id| self.model.version(id));
        world.recorded_as_asked =
            live.is_some_and(|it| (&it.recipe, &it.trigger) == (&self.request.recipe, &self.request.trigger));
        let step = step(&self.status, &self.request, &world, self.now);

        assert!(step.status.highest_version >= self.status.highest_version);
        assert!(step.wake.is_none_or(|wake| wake > self.now));
        assert!(self.request.hold.is_none() || is_idle(&step), "it acts while paused");
        if step.start_job.is_some() && step.status.version != self.status.version {
            assert!(self.request.sale.is_none() || step.status.cause.unwrap().is_urgent(), "it begins during a sale");
        }
        self.status = step.status.clone();
        step.directives.iter().take(orders).for_each(|directive| self.model.obey(directive.clone()));
        if orders > step.directives.len() {
            self.model.jobs.retain(|number, _| !step.remove_jobs.contains(number));
            if let Some(config) = step.start_job.clone() {
                assert!(self.model.jobs.insert(config.version, (config, JobState::Running)).is_none());
                self.builds += 1;
            }
        }
        step
    }
}

fn is_idle(step: &Step) -> bool {
    step.start_job.is_none() && step.remove_jobs.is_empty() && step.directives.is_empty()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn it_is_always_safe_and_settles_once_faults_end(events in vec(event(), 0..60)) {
        let mut run = Run::new();
        events.into_iter().for_each(|event| run.happen(event));
        (run.request.hold, run.model.store_is_down, run.model.silent, run.builds) = (None, false, None, 0);
        for at in 0..run.model.servers.len() {
            if !run.model.servers[at].current {
                run.happen(Event::ReplaceServer(at));
            }
        }
        (run.request.schedule, run.request.sale, run.model.kills) = (None, None, 0);
        // Longer than the longest backoff.
        (0..800).for_each(|_| run.round(5));
        prop_assert!(run.builds <= 20, "{} builds in a quiet hour", run.builds);

        let live = run.model.store.active.and_then(|id| run.model.version(id)).cloned();
        if live.as_ref().is_none_or(|live| flavour(&live.recipe) != TOO_BIG_TO_TRY) {
            // The trial that was under way, and one of the spec as it is now.
            prop_assert!(run.model.kills <= 2, "{} servers killed in a quiet hour", run.model.kills);
        }
        if let Some(live) = &live {
            // A version too big to try goes live only while nothing is served, and then cannot be repaired.
            prop_assert!(live.damage.is_none() || flavour(&live.recipe) == TOO_BIG_TO_TRY, "changes do not flow");
        }
        if ![FAILS_VERIFICATION, TOO_BIG_TO_TRY].contains(&flavour(&run.request.recipe)) {
            let live = live.unwrap();
            prop_assert_eq!((run.status.phase, run.status.version), (Phase::Succeeded, Some(live.id.number)));
            prop_assert_eq!((&live.recipe, &live.trigger), (&run.request.recipe, &run.request.trigger));
            prop_assert!(run.model.servers.iter().all(|server| server.serving() == Some(live.id)));
            let store = &run.model.store;
            prop_assert!(store.versions.len() == 1 && store.strays.is_empty() && store.trial.is_none());
            let before = run.status.clone();
            prop_assert!(is_idle(&run.reconcile(0)) && run.status == before);
        }
    }
}
