//! Turns the spec and the observations into what the rebuild machine reads.

use kube::ResourceExt;

use super::Planner;
use crate::{
    digest::digest,
    names::Component,
    observed::{Holder, JobState, holder},
    rebuild::{Request, Server, World},
    schedule::Schedule,
};

impl Planner<'_> {
    pub(super) fn request(&self) -> Request {
        let (spec, rebuild) = (&self.index.spec, &self.index.spec.rebuild);
        let templates = [Component::Build, Component::Server].map(|component| self.wanted_template(component));
        let hold = match &templates[0] {
            _ if spec.paused => Some("the index is paused"),
            None => Some("its Job cannot be made"),
            Some(_) => None,
        };
        // Scaling is left out, so an autoscaler neither restarts nor retries a rebuild. Blocks matter only to checks.
        let checks = (!rebuild.checks.is_empty()).then_some((&rebuild.checks, &spec.blocklist));
        Request {
            index: self.index.id(),
            recipe: spec.recipe(),
            trigger: rebuild.trigger.clone(),
            min_phrase_percent: rebuild.min_phrase_percent,
            checks: rebuild.checks.clone(),
            schedule: self.schedule().and_then(Result::ok),
            digest: digest(&(spec.recipe(), &rebuild.trigger, rebuild.min_phrase_percent, checks, templates)),
            hold,
            sale: self.calendar.active().max_by_key(|it| it.end).map(|it| (it.sale.name.clone(), it.end)),
        }
    }

    pub(super) fn schedule(&self) -> Option<Result<Schedule, String>> {
        let rebuild = &self.index.spec.rebuild;
        (!rebuild.schedule.is_empty()).then(|| Schedule::parse(&rebuild.schedule, &rebuild.time_zone))
    }

    pub(super) fn world(&self) -> World {
        let mut store = self.informant().and_then(|pod| pod.store()).cloned();
        // An aggregator checks only a sample of a version's sets, so a server may be the first to miss one.
        for version in store.iter_mut().flat_map(|store| &mut store.versions) {
            if self
                .observed
                .staying(Component::Server)
                .any(|pod| pod.server_report().is_some_and(|it| it.lost == Some(version.id)))
            {
                version.damage.get_or_insert_with(|| "a server found that Redis has lost one of its sets".into());
            }
        }
        let stamp = store.as_ref().and_then(|store| store.spec.as_ref());
        let jobs = self.observed.jobs.iter().filter_map(|job| {
            // Another's Job only uses up its number.
            let is_ours = holder(self.index, &job.metadata) == Holder::This;
            let state = if is_ours { self.observed.job_state(job) } else { JobState::Interrupted };
            Some((self.index.version_built_by(&job.name_any())?, state))
        });
        World {
            blocklist_stored: stamp.is_some_and(|stamp| stamp.uid == self.index.stamp().uid),
            store,
            servers: self.servers(),
            jobs: jobs.collect(),
            recorded_phrases: self.previous.index.as_ref().map_or(0, |index| index.phrases),
            recorded_as_asked: self.is_as_asked(&self.previous),
        }
    }

    fn servers(&self) -> Vec<Server> {
        let template = self.current_template(Component::Server);
        let pods = self.observed.pods.iter().filter(|pod| pod.component == Component::Server && !pod.is_gone(self.now));
        pods.map(|pod| Server {
            pod: pod.name.clone(),
            current: pod.is_staying() && pod.template == template,
            staying: pod.is_staying(),
            running: pod.address.is_some(),
            ready: pod.ready,
            oom_killed_at: pod.oom_killed_at,
            report: pod.server_report().cloned(),
        })
        .collect()
    }
}
