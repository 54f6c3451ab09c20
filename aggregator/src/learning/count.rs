//! A number of searches that fades with time.

use super::Decay;
use crate::clock::Time;

/// Keeps the worth finite when a version has gone unrenewed for very many half-lives.
const MAX_DOUBLINGS: f64 = 64.0;

/// Searches, as they stood at the time of the latest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Count {
    pub value: f64,
    pub at: Time,
}

impl Count {
    pub fn one(at: Time) -> Self {
        Self { value: 1.0, at }
    }

    pub fn plus(self, other: Self, decay: &Decay) -> Self {
        let at = self.at.max(other.at);
        Self { value: self.worth(at, decay) + other.worth(at, decay), at }
    }

    /// What the searches are worth at `time`. Those made after it are worth more than one each, which keeps the
    /// order right without rescoring the others.
    pub fn worth(self, time: Time, decay: &Decay) -> f64 {
        self.value * decay.half_lives(time, self.at).min(MAX_DOUBLINGS).exp2()
    }
}

#[cfg(test)]
mod tests {
    use api::Period;
    use proptest::prelude::*;

    use super::*;

    const DAY: f64 = 86_400.0;

    fn days(count: u64) -> Period {
        Period::from_secs(count * 86_400)
    }

    #[test]
    fn halves_each_half_life() {
        let (count, decay) = (Count { value: 8.0, at: DAY }, Decay::steady(days(1)));
        assert_eq!([0.0, 1.0, 4.0].map(|day| count.worth(day * DAY, &decay)), [16.0, 8.0, 1.0]);
        assert!(count.worth(-1e12, &decay).is_finite());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn ten_years_with_a_change_of_half_life_equal_a_count_that_fades_day_by_day(
            searches in prop::collection::vec(0..3650_u32, 1..200),
            last_searched in 0..3650_u32,
            [before, after] in [prop::sample::select(&[1_u64, 14, 365]), prop::sample::select(&[7, 14, 365])],
        ) {
            const MIDWAY: u32 = 1825;
            let (mut decay, mut count, mut naive) = (Decay::steady(days(before)), Count::default(), 0.0);
            for day in 0..3650 {
                let (now, half_life) = (f64::from(day) * DAY, if day < MIDWAY { before } else { after });
                decay = decay.then(days(half_life), now);
                for _ in searches.iter().filter(|&&searched| searched == day && day <= last_searched) {
                    count = count.plus(Count::one(now), &decay);
                    naive += 1.0;
                }
                // As that night's build scores it, beside an import that does not fade.
                let score = count.worth(now, &decay);
                prop_assert!((score - naive).abs() <= 1e-9 * naive + 1e-300, "day {}: {} for {}", day, score, naive);
                naive *= 0.5_f64.powf(1.0 / half_life as f64);
            }
        }
    }
}
