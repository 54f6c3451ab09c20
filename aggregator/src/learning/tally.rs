//! Searches gathered in memory between two flushes.

use std::collections::{HashSet, hash_map::Entry};

use api::Period;
use foldhash::{HashMap, HashMapExt};
use suggest::{Folded, MAX_PHRASE_CHARS, tidy};

use super::{Count, Decay, personal::is_personal};
use crate::{
    clock::Time,
    events::Search,
    hash::{self, PhraseKey},
};

const MAX_LEARNED_CHARS: usize = 100;
/// Rough costs in memory, beside the text.
const SPELLING_BYTES: usize = 400;
const USER_BYTES: usize = 40;

/// One phrase's searches.
pub struct Tally {
    pub key: PhraseKey,
    pub folded: Folded,
    /// Each spelling, with how often it was credibly used.
    pub spellings: Vec<(String, u64)>,
    /// Each user's one search, by a hash of the id.
    pub users: HashMap<i64, Vote>,
    pub anonymous: Votes,
}

#[derive(Clone, Copy)]
pub struct Vote {
    pub at: Time,
    /// It may teach a new phrase, rather than only count towards one that the shop already has.
    pub credible: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Votes {
    pub credible: Count,
    pub doubtful: Count,
    pub searchers: u64,
}

impl Votes {
    pub fn add(&mut self, vote: Vote, decay: &Decay) {
        let count = if vote.credible { &mut self.credible } else { &mut self.doubtful };
        *count = count.plus(Count::one(vote.at), decay);
        self.searchers += u64::from(vote.credible);
    }
}

/// A phrase, a user, and whether the vote was credible.
pub type Ballot = (i64, i64, bool);

/// Where a query, exactly as typed, is tallied.
#[derive(Clone, Copy)]
struct Place {
    tally: usize,
    spelling: usize,
    learnable: bool,
}

pub struct Tallies {
    decay: Decay,
    tallies: Vec<Tally>,
    by_key: HashMap<PhraseKey, usize>,
    /// Most searches repeat, and this spares them the text rules.
    by_query: HashMap<Box<str>, Place>,
    bytes: usize,
}

impl Tallies {
    pub fn new(half_life: Period) -> Self {
        Self {
            decay: Decay::steady(half_life),
            tallies: Vec::new(),
            by_key: HashMap::new(),
            by_query: HashMap::new(),
            bytes: 0,
        }
    }

    pub fn add(&mut self, search: &Search<'_>, at: Time) {
        let Some(place) = self.by_query.get(&*search.query).copied().or_else(|| self.place(&search.query)) else {
            return;
        };
        let tally = &mut self.tallies[place.tally];
        let vote = Vote { at, credible: place.learnable && !search.found_nothing };
        match search.user.as_deref().map(|user| tally.users.entry(hash::text(user))) {
            None => tally.anonymous.add(vote, &self.decay),
            Some(Entry::Vacant(entry)) => {
                entry.insert(vote);
                self.bytes += USER_BYTES;
            }
            Some(Entry::Occupied(mut entry)) if vote.credible && !entry.get().credible => *entry.get_mut() = vote,
            Some(Entry::Occupied(_)) => return,
        }
        tally.spellings[place.spelling].1 += u64::from(vote.credible);
    }

    fn place(&mut self, query: &str) -> Option<Place> {
        let text = query.chars().nth(4 * MAX_PHRASE_CHARS).is_none().then(|| tidy(query))?;
        let (key, folded) = PhraseKey::of(&text)?;
        let learnable = text.chars().count() <= MAX_LEARNED_CHARS && !is_personal(&text, &folded);
        let tally = *self.by_key.entry(key).or_insert_with(|| {
            let (spellings, users, anonymous) = (Vec::with_capacity(1), HashMap::new(), Votes::default());
            self.tallies.push(Tally { key, folded, spellings, users, anonymous });
            self.tallies.len() - 1
        });
        let spellings = &mut self.tallies[tally].spellings;
        let place = Place { tally, spelling: spellings.len(), learnable };
        spellings.push((text, 0));
        self.by_query.insert(query.into(), place);
        self.bytes += SPELLING_BYTES + 3 * query.len();
        Some(place)
    }

    /// Takes out the votes that have been counted already, and returns the others.
    pub fn drop_counted(&mut self, counted: &HashSet<Ballot>) -> Vec<Ballot> {
        let mut fresh = Vec::new();
        for Tally { key, users, .. } in &mut self.tallies {
            users.retain(|user, vote| !counted.contains(&(key.phrase, *user, vote.credible)));
            fresh.extend(users.iter().map(|(user, vote)| (key.phrase, *user, vote.credible)));
        }
        fresh
    }

    pub fn queries(&self) -> usize {
        self.by_query.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// In key order, which is the order of the table's index.
    pub fn into_sorted(mut self) -> Vec<Tally> {
        self.tallies.sort_unstable_by_key(|tally| tally.key);
        self.tallies
    }
}
