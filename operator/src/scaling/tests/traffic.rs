//! The meter and the decision together, second by second.

use std::time::Duration;

use api::Traffic;
use proptest::{collection::vec, prelude::*};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::json;

use super::{sale, seeded};
use crate::{
    fixtures::NOON,
    resource::{FlashSale, ScaleCause, ServerSpec},
    scaling::{Calendar, Meter, Need, Reading, Scaling},
};

/// `scaleDownAfter`, in seconds.
const WINDOW: usize = 300;

/// Two servers with the default settings, whatever number is decided.
struct Shop {
    counters: [Traffic; 2],
    silent: [bool; 2],
    sales: Vec<FlashSale>,
    meter: Meter,
    now: Duration,
    need: Need,
}

impl Shop {
    fn new() -> Self {
        let counters = [1, 2].map(|process| Traffic { process, uptime_micros: 9_000_000, requests: 70_000_000 });
        let need = Need::new(2, ScaleCause::Floor);
        let mut shop = Self {
            counters,
            silent: [false; 2],
            sales: Vec::new(),
            meter: Meter::default(),
            now: Duration::ZERO,
            need,
        };
        shop.second(0);
        shop
    }

    fn second(&mut self, rate: u64) -> i32 {
        self.now += Duration::from_secs(1);
        for counter in &mut self.counters {
            counter.uptime_micros += 1_000_000;
            counter.requests += rate / 2;
        }
        let readings =
            [0, 1].map(|at| Reading { is_serving: true, traffic: (!self.silent[at]).then_some(self.counters[at]) });
        self.meter.record(&readings, self.now, ServerSpec::default().scale_down_after.duration());
        self.need = self.decide();
        self.need.replicas
    }

    fn decide(&self) -> Need {
        let scaling = Scaling::new(&ServerSpec::default(), &Calendar::at(&self.sales, NOON));
        scaling.after(self.need.clone()).decide(self.meter.load()).need
    }

    /// The different counts that these seconds go through.
    fn run(&mut self, seconds: usize, rate: u64) -> Vec<i32> {
        let mut counts = Vec::from_iter((0..seconds).map(|_| self.second(rate)));
        counts.dedup();
        counts
    }

    fn set_sale(&mut self, replicas: Option<i32>) {
        self.sales = Vec::from_iter(replicas.map(|replicas| sale(json!({"start": NOON, "replicas": replicas}))));
    }

    fn restart_server(&mut self, at: usize) {
        self.counters[at] = Traffic { process: self.counters[at].process + 2, uptime_micros: 0, requests: 0 };
    }
}

#[test]
fn it_goes_straight_to_the_size_needed_with_headroom_and_a_cap() {
    for (rate, replicas) in [(0, 2), (9000, 2), (9100, 3), (30_000, 8), (32_100, 9), (1_000_000, 20)] {
        assert_eq!(Shop::new().run(5, rate), [replicas], "{rate}");
    }
}

#[test]
fn it_comes_down_only_after_traffic_has_stayed_lower() {
    let mut shop = Shop::new();
    shop.second(30_000);
    assert_eq!(shop.run(WINDOW - 1, 5000), [8]);
    shop.second(30_000);
    assert_eq!(shop.run(WINDOW - 1, 5000), [8]);
    assert_eq!((shop.second(5000), shop.need.cause), (2, ScaleCause::Floor));
}

#[test]
fn noise_around_a_threshold_does_not_make_it_flap() {
    let mut rng = StdRng::seed_from_u64(1);
    for mean in (8000..40_000).step_by(500) {
        let mut shop = Shop::new();
        let mut counts = Vec::from_iter((0..3600).map(|_| shop.second(mean * rng.random_range(94..=106) / 100)));
        counts.dedup();
        assert!(counts.is_sorted() && counts.len() <= 2, "{counts:?} around {mean}");
    }
}

#[test]
fn a_server_that_misses_every_other_reading_still_counts() {
    let mut shop = Shop::new();
    for silent in [true, false] {
        shop.silent[0] = silent;
        shop.second(30_000);
    }
    assert_eq!(shop.need.replicas, 8);
}

#[test]
fn missing_counters_never_lower_the_count_and_can_still_raise_it() {
    for silent in [[true, false], [true, true]] {
        let mut shop = Shop::new();
        shop.second(30_000);
        shop.silent = silent;
        assert_eq!(shop.run(3 * WINDOW, 0), [8]);
        shop.silent = [false; 2];
        assert_eq!(shop.run(WINDOW, 0), [8]);
        assert_eq!(shop.second(0), 2);
    }
    let mut shop = Shop::new();
    shop.silent[0] = true;
    assert_eq!(shop.second(40_000), 5);
}

#[test]
fn a_restarted_or_newly_seen_counter_is_no_spike() {
    let mut shop = Shop::new();
    shop.restart_server(0);
    shop.counters[0].requests = 90_000_000;
    assert_eq!(shop.run(3, 5000), [2]);
    shop.restart_server(0);
    assert_eq!(shop.run(3, 5000), [2]);
}

#[test]
fn two_readings_moments_apart_give_no_rate() {
    let mut meter = Meter::default();
    for (millis, requests, expected) in [(0, 0, (0.0, false)), (10, 500, (0.0, false)), (1000, 600, (600.0, true))] {
        let traffic = Some(Traffic { process: 1, uptime_micros: millis * 1000, requests });
        let starting = Reading { is_serving: false, traffic: None };
        meter.record(
            &[Reading { is_serving: true, traffic }, starting],
            Duration::from_millis(millis),
            Duration::from_secs(5),
        );
        assert_eq!((meter.load().peak, meter.load().is_complete), expected);
    }
}

#[test]
fn a_new_operator_keeps_what_traffic_called_for_until_it_has_watched_long_enough() {
    let mut shop = Shop::new();
    shop.second(30_000);
    shop.meter = Meter::default();
    assert_eq!(shop.run(WINDOW + 1, 0), [8]);
    assert_eq!(shop.second(0), 2);
}

#[test]
fn a_sale_ends_at_what_traffic_needs_even_under_a_new_operator() {
    for restarts in [false, true] {
        let mut shop = Shop::new();
        shop.set_sale(Some(12));
        assert_eq!(shop.run(10, 30_000), [12]);
        shop.set_sale(None);
        if restarts {
            shop.meter = Meter::default();
            assert_eq!(shop.second(30_000), 12);
        }
        assert_eq!((shop.run(10, 30_000), shop.need.cause), (vec![8], ScaleCause::Traffic));
    }
}

#[derive(Clone, Debug)]
enum Event {
    Traffic { seconds: usize, rate: u64 },
    Silence([bool; 2]),
    Sale(Option<i32>),
    RestartServer(usize),
    RestartOperator,
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        5 => (1..200_usize, 0..60_000_u64).prop_map(|(seconds, half)| Event::Traffic { seconds, rate: half * 2 }),
        1 => any::<[bool; 2]>().prop_map(Event::Silence),
        1 => Just(Event::Silence([false; 2])),
        1 => proptest::option::of(1..30).prop_map(Event::Sale),
        1 => (0..2_usize).prop_map(Event::RestartServer),
        1 => Just(Event::RestartOperator),
    ]
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn the_count_covers_every_need_invents_none_and_returns_to_the_floor(events in vec(event(), 0..40)) {
        let mut shop = Shop::new();
        for event in events {
            match event {
                Event::Silence(silent) => shop.silent = silent,
                Event::Sale(replicas) => shop.set_sale(replicas),
                Event::RestartServer(at) => shop.restart_server(at),
                Event::RestartOperator => {
                    let before = shop.decide().replicas;
                    (shop.need, shop.meter) = (shop.decide(), Meter::default());
                    prop_assert_eq!(shop.decide().replicas, before);
                }
                Event::Traffic { seconds, rate } => for second in 0..seconds {
                    let planned = shop.sales.first().map_or(2, |sale| sale.replicas.max(2));
                    let (before, after) = (shop.need.replicas, shop.second(rate));
                    prop_assert!(after >= planned);
                    prop_assert!(after <= before.max(planned).max(rate.div_ceil(4000).min(20) as i32));
                    if shop.silent.contains(&true) {
                        prop_assert!(after >= before);
                    } else if second > 0 {
                        prop_assert!(after >= rate.div_ceil(4500).min(20) as i32);
                    }
                    prop_assert_eq!(&shop.decide(), &shop.need, "a second pass decides otherwise");
                },
            }
        }
        shop.silent = [false; 2];
        shop.set_sale(None);
        shop.run(WINDOW + 2, 0);
        prop_assert_eq!(shop.need, Need::new(2, ScaleCause::Floor));
    }
}
