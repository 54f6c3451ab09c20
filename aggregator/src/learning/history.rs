//! What is remembered of a phrase's searches, and how a flush adds to it.

use std::collections::BTreeMap;

use api::LearningSettings;

use super::{Count, Decay, Tally};
use crate::{clock::Time, hash};

const SPELLINGS_KEPT: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct History {
    pub count: Count,
    /// The most used first. Never empty.
    pub spellings: Vec<(String, u64)>,
    /// Present until enough different users have made the search.
    pub pending: Option<Pending>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pending {
    /// Salted for each index and phrase, so one user's searches cannot be linked.
    pub searchers: Vec<i64>,
    pub anonymous: u64,
    pub expires_at: Time,
}

impl History {
    /// Whether it matters if the phrase is vouched for. It does not once it is learned, unless a search is in doubt.
    pub fn needs_vouching(before: Option<&Self>, tally: &Tally) -> bool {
        before.is_none_or(|before| before.pending.is_some())
            || tally.anonymous.doubtful.value > 0.0
            || tally.users.values().any(|vote| !vote.credible)
    }

    /// The history with the tally added, or nothing if no search in the tally counts. A phrase is `vouched` for when
    /// the catalog or an import has it.
    pub fn after(
        before: Option<Self>,
        tally: &Tally,
        vouched: bool,
        salt: &[u8],
        learning: &LearningSettings,
        decay: &Decay,
    ) -> Option<Self> {
        let mut votes = tally.anonymous;
        tally.users.values().for_each(|vote| votes.add(*vote, decay));
        let added = if vouched { votes.credible.plus(votes.doubtful, decay) } else { votes.credible };
        if added.value == 0.0 {
            return None;
        }

        let new = || Self { count: Count::default(), spellings: Vec::new(), pending: Some(Pending::default()) };
        let Self { count, spellings, pending } = before.unwrap_or_else(new);
        let count = count.plus(added, decay);
        let pending = pending.and_then(|mut pending| {
            pending.anonymous += tally.anonymous.searchers;
            pending.expires_at = count.at + learning.half_life.duration().as_secs_f64();
            let needed = usize::from(learning.min_searchers).saturating_sub(pending.anonymous as usize);
            let credible = tally.users.iter().filter(|(_, vote)| vote.credible).take(needed);
            let salted = |user: &i64| hash::short(&[salt, &tally.key.phrase.to_le_bytes(), &user.to_le_bytes()]);
            pending.searchers.extend(credible.map(|(user, _)| salted(user)));
            pending.searchers.sort_unstable();
            pending.searchers.dedup();
            (pending.searchers.len() < needed).then_some(pending)
        });
        Some(Self { count, spellings: most_used(spellings.iter().chain(&tally.spellings)), pending })
    }
}

fn most_used<'a>(uses: impl Iterator<Item = &'a (String, u64)>) -> Vec<(String, u64)> {
    let mut totals = BTreeMap::<&str, u64>::new();
    for (spelling, count) in uses {
        *totals.entry(spelling).or_default() += count;
    }
    let mut ranked: Vec<_> = totals.into_iter().collect();
    ranked.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    ranked.into_iter().take(SPELLINGS_KEPT).map(|(spelling, count)| (spelling.to_owned(), count)).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::*;
    use crate::{events::Search, learning::Tallies};

    /// The query, the user, and whether nothing was found.
    type Event<'a> = (&'a str, Option<u8>, bool);

    fn flush(before: Option<History>, events: &[Event<'_>], vouched: bool) -> Option<History> {
        let learning = LearningSettings::default();
        let mut tallies = Tallies::new(learning.half_life);
        for &(query, user, found_nothing) in events {
            tallies.add(&Search { query: query.into(), user: user.map(|id| id.to_string()), found_nothing }, 100.0);
        }
        let tallies = tallies.into_sorted();
        assert_eq!(tallies.len(), 1);
        let vouched = vouched && History::needs_vouching(before.as_ref(), &tallies[0]);
        History::after(before.clone(), &tallies[0], vouched, b"salt", &learning, &Decay::steady(learning.half_life))
            .or(before)
    }

    #[test]
    fn shows_the_spelling_that_most_people_use() {
        let first = flush(None, &[("IPHONE 17", Some(1), false); 9], false);
        let events = [("iPhone  17", None, false), ("iPhone 17", None, false), ("iphone 17", None, false)];
        assert_eq!(flush(first, &events, false).unwrap().spellings[0], ("iPhone 17".to_owned(), 2));
    }

    #[test]
    fn doubtful_searches_count_only_towards_what_the_shop_has() {
        let long = "áo ".repeat(40);
        for event in [("áo lạ", None, true), ("0912345678", None, false), (&long, None, false)] {
            assert_eq!(flush(None, &[event; 9], false), None);
            let counted = flush(None, &[event; 9], true).unwrap();
            assert_eq!((counted.count.value, counted.pending.unwrap().anonymous), (9.0, 0));
        }
    }

    #[test]
    fn doubtful_searches_of_a_learned_phrase_count_if_the_shop_has_it() {
        let learned = flush(None, &[("áo", None, false); 5], false);
        for (user, vouched, count) in [(None, true, 6.0), (Some(1), true, 6.0), (None, false, 5.0)] {
            assert_eq!(flush(learned.clone(), &[("áo", user, true)], vouched).unwrap().count.value, count);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn agrees_with_counting_users_by_hand(flushes in prop::collection::vec(
            prop::collection::vec(
                (prop::sample::select(&["áo", "ÁO", "a\u{301}o "]), prop::option::weighted(0.9, 0..7u8), any::<bool>()),
                1..6,
            ),
            1..8,
        )) {
            let (mut history, mut users, mut anonymous, mut count) = (None, HashSet::new(), 0, 0);
            for events in &flushes {
                history = flush(history, events, false);
                let credible = || events.iter().filter(|(.., found_nothing)| !found_nothing);
                let named: HashSet<u8> = credible().filter_map(|(_, user, _)| *user).collect();
                let unnamed = credible().filter(|(_, user, _)| user.is_none()).count();
                count += named.len() + unnamed;
                anonymous += unnamed;
                users.extend(named);
                prop_assert_eq!(history.as_ref().map_or(0.0, |history| history.count.value), count as f64);
                let learned = history.as_ref().is_some_and(|history| history.pending.is_none());
                prop_assert_eq!(learned, users.len() + anonymous >= 5);
            }
        }
    }
}
