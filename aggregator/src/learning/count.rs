//! A number of searches that fades with time.

use api::Period;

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

    pub fn plus(self, other: Self, half_life: Period) -> Self {
        let at = self.at.max(other.at);
        Self { value: self.worth(at, half_life) + other.worth(at, half_life), at }
    }

    /// What the searches are worth at `time`. Those made after it are worth more than one each, which keeps the
    /// order right without rescoring the others.
    pub fn worth(self, time: Time, half_life: Period) -> f64 {
        self.value * ((self.at - time) / half_life.duration().as_secs_f64()).min(MAX_DOUBLINGS).exp2()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const DAY: Period = Period::from_secs(86_400);

    #[test]
    fn halves_each_half_life() {
        let count = Count { value: 8.0, at: 86_400.0 };
        assert_eq!([0.0, 1.0, 4.0].map(|day| count.worth(day * 86_400.0, DAY)), [16.0, 8.0, 1.0]);
        assert!(count.worth(-1e12, DAY).is_finite());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn ten_years_in_any_order_equal_the_sum_of_each_search(days in prop::collection::vec(0.0..3650.0, 1..200)) {
            let end = 3650.0 * 86_400.0;
            let half_life = Period::from_secs(14 * 86_400);
            let count = days.iter().fold(Count::default(), |sum, day| sum.plus(Count::one(day * 86_400.0), half_life));
            let naive: f64 = days.iter().map(|day| 0.5_f64.powf((3650.0 - day) / 14.0)).sum();
            prop_assert!((count.worth(end, half_life) / naive - 1.0).abs() < 1e-9);
        }
    }
}
