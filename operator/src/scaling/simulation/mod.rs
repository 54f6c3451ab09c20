//! Replays traffic through the real meter and decision, and through a model of the HorizontalPodAutoscaler.
//! docs/flash-sales.md states the assumptions and shows the results.

mod autoscalers;
mod plot;

use std::{env, fs};

use rand::{RngExt, SeedableRng, rngs::StdRng};

use self::autoscalers::{Autoscaler, Hpa, Operator};
use super::decision::TARGET_USE;
use crate::resource::ServerSpec;

/// Time passes in ticks.
const SECOND: usize = 10;
const LENGTH: usize = 720 * SECOND;
/// Each run sets the timers at other moments relative to the traffic.
const RUNS: u64 = 101;
const CALM: f64 = 5000.0;
const RUSH: f64 = 30_000.0;

struct Scenario {
    name: &'static str,
    /// Requests a second, at each tick.
    rates: Vec<f64>,
    /// From a pod's creation to its first request.
    start_delay: usize,
}

impl Scenario {
    fn new(name: &'static str, mut rate_at: impl FnMut(f64) -> f64) -> Self {
        let rates = (0..LENGTH).map(|tick| rate_at(tick as f64 / SECOND as f64)).collect();
        Self { name, rates, start_delay: 5 * SECOND }
    }

    /// A rush from the first minute to the fifth. `height` is from 0 to 1, by the seconds since it began.
    fn rush(name: &'static str, height: fn(f64) -> f64) -> Self {
        Self::new(
            name,
            |time| if (60.0..300.0).contains(&time) { CALM + (RUSH - CALM) * height(time - 60.0) } else { CALM },
        )
    }

    fn step() -> Self {
        Self::rush("Step", |_| 1.0)
    }

    /// Wanders around 15,000 and changes each second.
    fn noisy() -> Self {
        let (mut rng, mut drift) = (StdRng::seed_from_u64(1), 0.0);
        Self::new("Noisy", |time| {
            if time > 0.0 && time.fract() == 0.0 {
                drift = 0.9 * drift + rng.random_range(-0.15..0.15);
            }
            15_000.0 * (1.0 + drift)
        })
    }

    /// The mean rate over the ticks before `now`. Before the start, traffic was steady.
    fn mean_rate(&self, now: usize, ticks: usize) -> f64 {
        (1..=ticks).map(|ago| self.rates[now.saturating_sub(ago)]).sum::<f64>() / ticks as f64
    }
}

struct Run {
    /// What the ready servers can carry, at each tick.
    capacity: Vec<f64>,
    seconds_under: f64,
    replica_seconds: f64,
}

fn run(scenario: &Scenario, mut autoscaler: impl Autoscaler) -> Run {
    let spec = ServerSpec::default();
    let per_replica = f64::from(spec.requests_per_second_per_replica);
    let initial = ((scenario.rates[0] / per_replica / TARGET_USE).ceil() as i32).max(spec.replicas);
    // The tick at which each pod is ready. The newest go first, as in a ReplicaSet.
    let mut pods = vec![0; initial as usize];
    let (mut capacity, mut ticks_under, mut replica_ticks) = (Vec::new(), 0, 0);
    for (now, &rate) in scenario.rates.iter().enumerate() {
        if let Some(replicas) = autoscaler.act(scenario, now, &pods) {
            pods.resize(replicas as usize, now + scenario.start_delay);
        }
        capacity.push(pods.partition_point(|&ready_at| ready_at <= now) as f64 * per_replica);
        ticks_under += usize::from(rate > capacity[now]);
        replica_ticks += pods.len();
    }
    let seconds = |ticks| ticks as f64 / SECOND as f64;
    Run { capacity, seconds_under: seconds(ticks_under), replica_seconds: seconds(replica_ticks) }
}

/// One autoscaler's runs of one scenario, from the fewest seconds under capacity to the most.
struct Runs(Vec<Run>);

impl Runs {
    fn of<A: Autoscaler>(scenario: &Scenario, autoscaler: fn(&mut StdRng) -> A) -> Self {
        let mut runs =
            Vec::from_iter((0..RUNS).map(|seed| run(scenario, autoscaler(&mut StdRng::seed_from_u64(seed)))));
        runs.sort_by(|a, b| a.seconds_under.total_cmp(&b.seconds_under));
        Self(runs)
    }

    fn mean(&self, figure: fn(&Run) -> f64) -> f64 {
        self.0.iter().map(figure).sum::<f64>() / self.0.len() as f64
    }

    fn median(&self) -> &Run {
        &self.0[self.0.len() / 2]
    }
}

struct Comparison {
    scenario: Scenario,
    operator: Runs,
    hpa: Runs,
    hpa_without_lag: Runs,
}

impl Comparison {
    fn of(scenario: Scenario) -> Self {
        Self {
            operator: Runs::of(&scenario, Operator::new),
            hpa: Runs::of(&scenario, Hpa::new),
            hpa_without_lag: Runs::of(&scenario, Hpa::without_metric_lag),
            scenario,
        }
    }

    fn row(&self) -> String {
        let all = [&self.operator, &self.hpa, &self.hpa_without_lag];
        let under = all.map(|runs| format!("{:.1}", runs.mean(|run| run.seconds_under))).join(" | ");
        let cost = all.map(|runs| format!("{:.0}", runs.mean(|run| run.replica_seconds))).join(" | ");
        format!("| {} | {under} | {cost} |\n", self.scenario.name)
    }
}

#[test]
fn on_a_step_the_operator_is_under_capacity_for_at_most_a_quarter_of_the_hpas_time() {
    let step = Comparison::of(Scenario::step());
    let [ours, theirs] = [step.operator, step.hpa].map(|runs| runs.mean(|run| run.seconds_under));
    assert!(ours > 0.0 && ours <= theirs / 4.0, "{ours} s against {theirs} s");
}

#[test]
fn the_docs_show_the_current_results() {
    const HEAD: &str = "| Traffic | Seconds under capacity: operator | HPA | HPA, no metric lag \
        | Replica-seconds: operator | HPA | HPA, no metric lag |\n|---|--:|--:|--:|--:|--:|--:|\n";
    let plotted = [
        Scenario::step(),
        Scenario::rush("Ramp", |time| (time / 60.0).min(1.0)),
        Scenario::rush("Sawtooth", |time| (time / 40.0).fract()),
        Scenario::noisy(),
    ]
    .map(Comparison::of);
    let slow =
        Comparison::of(Scenario { name: "Step, pods start in 30 s", start_delay: 30 * SECOND, ..Scenario::step() });
    let rows: String = plotted.iter().chain([&slow]).map(Comparison::row).collect();

    let path = |extension| format!("{}/../docs/flash-sales.{extension}", env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(path("md")).unwrap();
    let (before, table) = page.split_once(HEAD).unwrap();
    let (_, after) = table.split_once("\n\n").unwrap();
    let command = "UPDATE_DOCS=1 cargo test -p autocomplete-operator scaling::simulation";
    for (path, text) in [(path("md"), format!("{before}{HEAD}{rows}\n{after}")), (path("svg"), plot::draw(&plotted))] {
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(&path, &text).unwrap();
        }
        assert!(fs::read_to_string(&path).unwrap() == text, "{path} is out of date; run: {command}");
    }
}
