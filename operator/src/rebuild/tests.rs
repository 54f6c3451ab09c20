use api::{Problem, StoreReport, Trial, VersionReport, VersionState};
use jiff::SignedDuration;

use super::*;
use crate::{
    fixtures::{NOON, id, minimal_index, serving, verified},
    observed::JobState,
    resource::{Cause, Phase},
};

pub fn default_request() -> Request {
    let index = minimal_index();
    Request {
        index: index.id(),
        recipe: index.spec.recipe(),
        trigger: String::new(),
        min_phrase_percent: 80,
        checks: vec![Check { query: "ao".into(), expect: "Áo".into() }],
        schedule: Schedule::parse("0 3 * * *", "UTC").ok(),
        digest: "first".into(),
        hold: None,
        sale: None,
    }
}

struct Scene {
    status: RebuildStatus,
    request: Request,
    world: World,
    now: Timestamp,
}

type Change = fn(&mut Scene);

impl Scene {
    /// Version 1 is live on servers a and b.
    fn at_rest() -> Self {
        let request = default_request();
        let versions = vec![verified(1, request.recipe.clone())];
        let store = StoreReport { active: Some(id(1)), routed: Some(id(1)), versions, ..Default::default() };
        let server = Server {
            current: true,
            staying: true,
            running: true,
            ready: true,
            report: Some(serving(1)),
            ..Default::default()
        };
        let servers = ["a", "b"].map(|pod| Server { pod: pod.into(), ..server.clone() }).into();
        let world = World {
            store: Some(store),
            servers,
            blocklist_stored: true,
            recorded_as_asked: true,
            ..Default::default()
        };
        let mut scene = Self { status: RebuildStatus::default(), request, world, now: NOON };
        assert_eq!(scene.step().status.phase, Phase::Succeeded);
        scene
    }

    /// Version 2, with other settings, is being built.
    fn building() -> Self {
        let mut scene = Self::at_rest();
        scene.edit(|request| request.recipe.index.match_inside = false);
        scene.step();
        scene.world.jobs.insert(2, JobState::Running);
        scene.register(2);
        scene.version(2).state = VersionState::Building;
        scene
    }

    /// Server a is trying version 2.
    fn on_trial() -> Self {
        let mut scene = Self::building();
        scene.version(2).state = VersionState::Verified;
        assert_eq!(scene.step().status.phase, Phase::Verifying);
        assert_eq!(scene.step().directives, [trial_on("a")]);
        scene.store().trial = Some(Trial { version: id(2), pod: "a".into() });
        assert_eq!(scene.step().directives, []);
        scene
    }

    /// Version 2 is live, and only server a has switched.
    fn switching() -> Self {
        let mut scene = Self::on_trial();
        scene.world.servers[0].report.as_mut().unwrap().tried = Some(id(2));
        assert_eq!(scene.step().directives, [Directive::Activate(id(2))]);
        *scene.store() = StoreReport { active: Some(id(2)), routed: Some(id(2)), trial: None, ..scene.store().clone() };
        scene.world.servers[0].report = Some(serving(2));
        scene
    }

    fn step(&mut self) -> Step {
        let step = step(&self.status, &self.request, &self.world, self.now);
        self.status = step.status.clone();
        step
    }

    fn after(mut self, change: Change) -> Step {
        change(&mut self);
        self.step()
    }

    fn edit(&mut self, change: fn(&mut Request)) {
        change(&mut self.request);
        self.request.digest.push('+');
    }

    fn pass(&mut self, seconds: i64) {
        self.now += SignedDuration::from_secs(seconds);
    }

    fn store(&mut self) -> &mut StoreReport {
        self.world.store.as_mut().unwrap()
    }

    fn register(&mut self, number: u32) {
        let version = verified(number, self.request.recipe.clone());
        self.store().versions.push(version);
    }

    fn version(&mut self, number: u32) -> &mut VersionReport {
        self.store().versions.iter_mut().find(|version| version.id.number == number).unwrap()
    }

    fn damage(&mut self, number: u32) {
        self.version(number).damage = Some("its keys are gone".into());
    }

    fn job(&mut self, number: u32, state: JobState) {
        self.world.jobs.insert(number, state);
    }

    fn run_out_of_memory(&mut self) {
        self.world.servers[0].oom_killed_at = Some(self.now);
        assert_eq!(self.step().status.phase, Phase::Failed);
        self.store().trial = None;
        self.store().versions.truncate(1);
    }

    fn cannot_read(&mut self, number: u32) {
        let problem = Problem { reason: api::Reason::VersionUnreadable, message: format!("{} is corrupt", id(number)) };
        self.world.servers[0].report.as_mut().unwrap().problems.push(problem);
    }
}

fn trial_on(pod: &str) -> Directive {
    Directive::Trial(Some(Trial { version: id(2), pod: pod.into() }))
}

#[test]
fn what_starts_a_rebuild() {
    let cases: [(Change, Option<Cause>); 11] = [
        (|it| it.pass(14 * 3600), None),
        (|it| it.edit(|request| request.min_phrase_percent = 1), None),
        (|it| it.world.servers[0].report.as_mut().unwrap().phrases = 5_500_000, None),
        (|it| (*it.store(), it.world.servers) = Default::default(), Some(Cause::FirstBuild)),
        (|it| it.edit(|request| request.recipe.catalog.max_name_length = 20), Some(Cause::SpecChanged)),
        (|it| it.edit(|request| request.trigger = "now".into()), Some(Cause::Triggered)),
        (|it| it.pass(15 * 3600), Some(Cause::Scheduled)),
        (|it| it.damage(1), Some(Cause::Repair)),
        (|it| it.store().routed = Some(id(9)), Some(Cause::DatabaseChanged)),
        (|it| it.version(1).wear = Some("many changes".into()), Some(Cause::Upkeep)),
        (|it| it.world.servers[0].report.as_mut().unwrap().phrases = 5_500_001, Some(Cause::Upkeep)),
    ];
    for (change, cause) in cases {
        let step = Scene::at_rest().after(change);
        assert_eq!((step.status.cause, step.start_job.is_some()), (cause, cause.is_some()));
    }
}

#[test]
fn what_a_build_is_held_to() {
    let cases: [(Change, (u32, u64, usize)); 5] = [
        (|it| it.pass(86_400), (2, 100, 1)),
        (|it| it.damage(1), (2, 100, 0)),
        (|it| it.world.servers[0].report.as_mut().unwrap().phrases = 9_000_000, (2, 5_000_000, 1)),
        (|it| *it.store() = StoreReport { strays: vec![id(6)], ..Default::default() }, (7, 100, 1)),
        (|it| (*it.store(), it.world.servers, it.world.recorded_phrases) = (Default::default(), vec![], 7), (2, 7, 1)),
    ];
    for (change, expected) in cases {
        let config = Scene::at_rest().after(change).start_job.unwrap();
        assert_eq!((config.version, config.live_phrases, config.checks.len()), expected);
    }
}

#[test]
fn what_becomes_of_a_build() {
    let cases: [(Change, Phase, bool); 9] = [
        (|_| (), Phase::Building, false),
        (|it| it.world.store = None, Phase::Building, false),
        (|it| it.world.jobs.clear(), Phase::Building, true),
        (|it| (it.request.hold, it.world.jobs) = (Some("paused"), Default::default()), Phase::Building, false),
        (|it| it.version(2).state = VersionState::Verifying, Phase::Verifying, false),
        (|it| it.version(2).state = VersionState::Failed("no".into()), Phase::Failed, false),
        (|it| it.job(2, JobState::Failed("no".into())), Phase::Failed, false),
        (|it| it.job(2, JobState::Interrupted), Phase::Waiting, false),
        (|it| it.job(2, JobState::Complete), Phase::Waiting, false),
    ];
    for (change, phase, starts_job) in cases {
        let step = Scene::building().after(change);
        assert_eq!((step.status.phase, step.start_job.is_some()), (phase, starts_job), "{step:?}");
    }
}

#[test]
fn what_becomes_of_a_trial() {
    let dropped = || vec![Directive::Trial(None), Directive::Retire(id(2))];
    let cases: [(Change, Phase, Vec<Directive>); 11] = [
        (|it| it.pass(179), Phase::Switching, vec![]),
        (|it| it.pass(180), Phase::Failed, dropped()),
        (|it| it.world.servers[0].oom_killed_at = Some(it.now), Phase::Failed, dropped()),
        (|it| it.world.servers[0].oom_killed_at = Some(Timestamp::UNIX_EPOCH), Phase::Switching, vec![]),
        (|it| it.cannot_read(2), Phase::Failed, dropped()),
        (|it| it.cannot_read(1), Phase::Switching, vec![]),
        (|it| drop(it.world.servers.remove(0)), Phase::Switching, vec![trial_on("b")]),
        (|it| it.world.servers.iter_mut().for_each(|server| server.current = false), Phase::Switching, vec![]),
        (|it| it.world.servers.clear(), Phase::Switching, vec![Directive::Activate(id(2))]),
        (|it| it.damage(2), Phase::Waiting, dropped()),
        (|it| it.edit(|request| request.recipe.index.match_inside = true), Phase::Succeeded, dropped()),
    ];
    for (change, phase, directives) in cases {
        let step = Scene::on_trial().after(change);
        assert_eq!((step.status.phase, step.directives), (phase, directives), "{}", step.status.message);
    }
}

#[test]
fn the_old_version_stays_until_every_server_has_left_it() {
    let retired = || vec![Directive::Retire(id(1))];
    let cases: [(Change, Phase, Vec<Directive>); 6] = [
        (|_| (), Phase::Switching, vec![]),
        (|it| it.world.servers[1].report = None, Phase::Switching, vec![]),
        (|it| it.world.servers[1].current = false, Phase::Succeeded, vec![]),
        (|it| it.world.servers[1] = Server { running: true, ..Default::default() }, Phase::Succeeded, vec![]),
        (|it| it.world.servers[1].report = Some(serving(2)), Phase::Succeeded, retired()),
        (|it| it.world.servers[1] = Server { current: true, ..Default::default() }, Phase::Succeeded, retired()),
    ];
    for (change, phase, directives) in cases {
        let step = Scene::switching().after(change);
        assert_eq!((step.status.phase, step.directives), (phase, directives));
    }
}

#[test]
fn reverting_after_the_switch_builds_the_old_recipe_anew() {
    let step = Scene::switching().after(|it| it.edit(|request| request.recipe.index.match_inside = true));
    assert_eq!((step.start_job.map(|config| config.version), step.remove_jobs), (Some(3), vec![2]));
}

#[test]
fn failures_back_off_until_the_spec_changes() {
    let mut scene = Scene::building();
    for (version, wait) in (2..).zip([60, 120, 240, 480, 960, 1920, 3600, 3600]) {
        scene.job(version, JobState::Failed("no".into()));
        assert_eq!(scene.step().wake, Some(scene.now + SignedDuration::from_secs(wait)));
        scene.pass(wait - 1);
        assert_eq!(scene.step().status.phase, Phase::Failed);
        scene.pass(1);
        assert_eq!(scene.step().status.version, Some(version + 1));
    }
    scene.job(10, JobState::Failed("no".into()));
    scene.step();
    let step = scene.after(|it| it.edit(|request| request.min_phrase_percent = 0));
    assert_eq!((step.status.phase, step.status.failures), (Phase::Building, 0));
}

#[test]
fn when_the_specs_recipe_fails_the_live_one_is_repaired() {
    let mut scene = Scene::building();
    scene.job(2, JobState::Failed("no".into()));
    scene.step();
    let config = scene.after(|it| it.damage(1)).start_job.unwrap();
    assert_eq!((config.recipe, config.checks), (default_request().recipe, vec![]));
}

#[test]
fn damage_right_after_a_repair_waits_a_little() {
    let mut scene = Scene::at_rest();
    scene.status.cause = Some(Cause::Repair);
    scene.damage(1);
    assert_eq!(scene.step().status.phase, Phase::Waiting);
    assert_eq!(scene.after(|it| it.pass(15)).status.phase, Phase::Building);
}

#[test]
fn a_builds_slow_clock_does_not_make_the_schedule_fire_twice() {
    let mut scene = Scene::at_rest();
    scene.pass(15 * 3600);
    scene.status.started_at = Some(scene.now);
    scene.version(1).started_at = scene.now.as_second() - 30;
    assert_eq!(scene.step().status.phase, Phase::Succeeded);
}

#[test]
fn no_version_goes_live_under_servers_that_the_trial_says_nothing_about() {
    let activate = || vec![Directive::Activate(id(2))];
    let cases: [(Change, Vec<Directive>); 7] = [
        (|_| (), vec![]),
        (|it| it.world.servers[1].current = true, vec![]),
        (|it| (it.world.servers[0].staying, it.world.servers[1].current) = (false, true), vec![trial_on("b")]),
        (|it| it.world.servers.iter_mut().for_each(|server| server.ready = false), activate()),
        // Another Redis, an empty PostgreSQL, and a restored one.
        (|it| it.damage(1), activate()),
        (|it| it.store().active = None, activate()),
        (|it| it.store().routed = Some(id(9)), activate()),
    ];
    for (change, directives) in cases {
        let mut scene = Scene::building();
        scene.version(2).state = VersionState::Verified;
        scene.world.servers.iter_mut().for_each(|server| server.current = false);
        scene.step();
        assert!(scene.step().status.message.contains("waits for the rollout to replace pod a"));
        scene.pass(3600);
        assert_eq!(scene.after(change).directives, directives);
    }

    let mut scene = Scene::on_trial();
    scene.world.servers[0].report.as_mut().unwrap().tried = Some(id(2));
    assert_eq!(scene.after(|it| it.world.servers[1].current = false).directives, []);
}

#[test]
fn a_move_to_redis_does_not_wait_for_servers_too_small_for_the_live_version() {
    let mut scene = Scene::at_rest();
    scene.edit(|request| request.recipe.index.placement = api::Placement::Redis);
    scene.world.servers.iter_mut().for_each(|server| server.current = false);
    scene.step();
    scene.register(2);
    assert_eq!(scene.step().status.phase, Phase::Verifying);
    assert_eq!(scene.step().directives, [Directive::Activate(id(2))]);
}

#[test]
fn a_replacement_canary_gets_the_whole_time() {
    let mut scene = Scene::on_trial();
    scene.pass(170);
    scene.world.servers.remove(0);
    scene.step();
    scene.store().trial = Some(Trial { version: id(2), pod: "b".into() });
    scene.step();
    assert_eq!(scene.after(|it| it.pass(179)).status.phase, Phase::Switching);
}

#[test]
fn a_version_that_ran_out_of_memory_is_not_retried_on_a_backoff() {
    let cases: [(Change, Option<Cause>); 5] = [
        (|it| it.pass(14 * 3600), None),
        (|it| (it.request.schedule, it.now) = (None, it.now + SignedDuration::from_hours(99)), None),
        (|it| it.pass(15 * 3600), Some(Cause::SpecChanged)),
        (|it| it.edit(|request| request.trigger = "again".into()), Some(Cause::SpecChanged)),
        (|it| it.damage(1), Some(Cause::Repair)),
    ];
    for (change, cause) in cases {
        let mut scene = Scene::on_trial();
        scene.run_out_of_memory();
        let step = scene.after(change);
        assert_eq!(step.start_job.and(step.status.cause), cause);
    }
}

#[test]
fn a_repair_does_not_bring_back_a_version_that_ran_out_of_memory() {
    let mut scene = Scene::on_trial();
    scene.run_out_of_memory();
    scene.damage(1);
    scene.step();
    let versions = vec![verified(3, default_request().recipe)];
    *scene.store() = StoreReport { active: Some(id(3)), routed: Some(id(3)), versions, ..Default::default() };
    scene.world.servers.iter_mut().for_each(|server| server.report = Some(serving(3)));
    assert_eq!(scene.step().status.phase, Phase::Succeeded);
    let step = scene.step();
    assert_eq!((step.status.phase, step.status.refused, step.start_job), (Phase::Failed, true, None));
    assert_eq!(scene.step().status, step.status);
}
