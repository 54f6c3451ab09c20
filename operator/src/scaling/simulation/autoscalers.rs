//! The two that are compared. Both have the resource's default floor, cap and target.

use std::{collections::VecDeque, time::Duration};

use api::Traffic;
use jiff::Timestamp;
use rand::{RngExt, rngs::StdRng};

use super::{SECOND, Scenario, TARGET_USE};
use crate::{
    resource::{ScaleCause, ServerSpec},
    scaling::{Calendar, Meter, Need, Reading, Scaling},
};

pub trait Autoscaler {
    /// The number of replicas that it sets at this tick, if any. `pods` has the tick at which each is ready.
    fn act(&mut self, scenario: &Scenario, now: usize, pods: &[usize]) -> Option<i32>;
}

/// The real meter and decision, fed with a counter for each pod.
pub struct Operator {
    phase: usize,
    spec: ServerSpec,
    meter: Meter,
    counters: Vec<f64>,
    decided: Option<Need>,
}

impl Operator {
    /// From reading the counters to the Deployment's change.
    const REACTION: usize = SECOND / 5;

    pub fn new(rng: &mut StdRng) -> Self {
        let (phase, spec) = (rng.random_range(0..SECOND), ServerSpec::default());
        Self { phase, spec, meter: Meter::default(), counters: Vec::new(), decided: None }
    }

    fn read_counters(&mut self, rate: f64, now: usize, pods: &[usize]) {
        let time = Duration::from_secs_f64(now as f64 / SECOND as f64);
        let share = rate / pods.iter().filter(|&&ready_at| ready_at <= now).count() as f64;
        self.counters.resize(pods.len(), 0.0);
        let readings = self.counters.iter_mut().zip(pods).enumerate().map(|(at, (counter, &ready_at))| {
            let is_serving = ready_at <= now;
            *counter += if is_serving { share } else { 0.0 };
            let process = (ready_at * 1000 + at) as u64;
            let traffic = Traffic { process, uptime_micros: time.as_micros() as u64, requests: *counter as u64 };
            Reading { is_serving, traffic: Some(traffic) }
        });
        self.meter.record(&Vec::from_iter(readings), time, self.spec.scale_down_after.duration());
    }
}

impl Autoscaler for Operator {
    fn act(&mut self, scenario: &Scenario, now: usize, pods: &[usize]) -> Option<i32> {
        let since_reading = (now + self.phase) % SECOND;
        if since_reading == 0 {
            self.read_counters(scenario.mean_rate(now, SECOND), now, pods);
            let current = self.decided.take().unwrap_or(Need::new(pods.len() as i32, ScaleCause::Traffic));
            let scaling = Scaling::new(&self.spec, &Calendar::at(&[], Timestamp::UNIX_EPOCH)).after(current);
            self.decided = Some(scaling.decide(self.meter.load()).need);
        }
        self.decided.as_ref().filter(|_| since_reading == Self::REACTION).map(|need| need.replicas)
    }
}

/// The HorizontalPodAutoscaler's documented algorithm and default behaviour, on the total request rate.
pub struct Hpa {
    phase: usize,
    /// How long before each sync its metric was sampled, and over how long.
    metric_age: usize,
    metric_window: usize,
    recommendations: VecDeque<(usize, i32)>,
}

impl Hpa {
    const SYNC: usize = 15 * SECOND;
    const TOLERANCE: f64 = 0.1;
    const DOWN_STABILIZATION: usize = 300 * SECOND;

    /// With a rate that is sampled every 15 s, the finest that metrics-server recommends.
    pub fn new(rng: &mut StdRng) -> Self {
        let (phase, metric_age) = (rng.random_range(0..Self::SYNC), rng.random_range(0..Self::SYNC));
        Self { phase, metric_age, metric_window: Self::SYNC, recommendations: VecDeque::new() }
    }

    /// With the last second's rate at each sync, as good as what the operator has.
    pub fn without_metric_lag(rng: &mut StdRng) -> Self {
        Self { metric_age: 0, metric_window: SECOND, ..Self::new(rng) }
    }
}

impl Autoscaler for Hpa {
    fn act(&mut self, scenario: &Scenario, now: usize, pods: &[usize]) -> Option<i32> {
        if !(now + self.phase).is_multiple_of(Self::SYNC) {
            return None;
        }
        let (spec, current) = (ServerSpec::default(), pods.len() as i32);
        let rate = scenario.mean_rate(now.saturating_sub(self.metric_age), self.metric_window);
        let needed = rate / f64::from(spec.requests_per_second_per_replica) / TARGET_USE;
        let is_tolerated = (needed / f64::from(current) - 1.0).abs() <= Self::TOLERANCE;
        let recommended = if is_tolerated { current } else { needed.ceil() as i32 };

        self.recommendations.retain(|&(time, _)| now < time + Self::DOWN_STABILIZATION);
        self.recommendations.push_back((now, recommended));
        let highest = self.recommendations.iter().map(|&(_, replicas)| replicas).max()?;
        // Up by at most 100% or four pods in each 15 s, whichever is more.
        let replicas =
            if recommended > current { recommended.min(current + current.max(4)) } else { highest.min(current) };
        Some(replicas.clamp(spec.replicas, spec.max_replicas))
    }
}
