//! The index and the sets against a model that reads every phrase, through random changes, blocks and snapshots.

use std::collections::BTreeMap;

use api::IndexSettings;
use autocomplete_suggest::{Blocklist, Family, Folded, Index, Mentions, Origin, Phrase};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::sets::Store;
use crate::{answer, seeded, snapshot, term};

/// Few and alike, so that phrases collide. No word has two marks, so a typed mark agrees only with itself.
const WORDS: &[&str] =
    &["ba", "bà", "ban", "bàn", "bán", "banh", "an", "na", "a", "чаи", "bananabread", "bananabran", "bananabr"];

struct Model {
    settings: IndexSettings,
    whole_word_window: usize,
    families: BTreeMap<Folded, Vec<Phrase>>,
}

/// A word as written and as folded.
type Word = (String, String);

fn words(text: &str) -> Vec<Word> {
    text.split_whitespace().map(|word| (word.to_lowercase(), Folded::new(word).as_str().to_owned())).collect()
}

struct Typed {
    words: Vec<Word>,
    open: bool,
}

impl Typed {
    fn fits(&self, number: usize, word: &Word, with_marks: bool) -> bool {
        let (written, folded) = &self.words[number];
        let (typed, word) = if with_marks && written != folded { (written, &word.0) } else { (folded, &word.1) };
        typed == word || (self.open && number + 1 == self.words.len() && word.starts_with(typed))
    }

    fn leads(&self, words: &[Word], with_marks: bool) -> bool {
        (0..self.words.len()).all(|n| words.get(n).is_some_and(|word| self.fits(n, word, with_marks)))
    }

    fn is_among(&self, words: &[Word]) -> bool {
        let mut left = words.to_vec();
        (0..self.words.len())
            .all(|n| left.iter().position(|word| self.fits(n, word, false)).map(|at| left.remove(at)).is_some())
    }

    fn has_its_marks_among(&self, words: &[Word]) -> bool {
        (0..self.words.len())
            .all(|n| self.words[n].0 == self.words[n].1 || words.iter().any(|word| self.fits(n, word, true)))
    }

    fn leads_unspaced(&self, words: &[Word]) -> bool {
        let joined = |words: &[Word]| words.iter().map(|word| word.1.as_str()).collect::<String>();
        let typed = joined(&self.words);
        (self.open && joined(words).starts_with(&typed)) || (1..=words.len()).any(|n| joined(&words[..n]) == typed)
    }

    fn leads_with_typos(&self, words: &[Word], typos: usize) -> bool {
        let chars = |words: &[Word]| words.iter().flat_map(|word| word.1.chars().chain([' '])).collect::<Vec<_>>();
        let typed = chars(&self.words);
        is_near(&typed[..typed.len() - usize::from(self.open)], 0, &chars(words), typos, if typos > 1 { 3 } else { 0 })
    }
}

/// Whether `typed[at..]` is a prefix of `text` but for `typos` edits, of which the last is at `last_from` or later.
fn is_near(typed: &[char], at: usize, text: &[char], typos: usize, last_from: usize) -> bool {
    let go = |typed_step: usize, text_step: usize, cost: usize| {
        text.get(text_step..).is_some_and(|text| is_near(typed, at + typed_step, text, typos - cost, last_from))
    };
    let Some(next) = typed.get(at) else { return true };
    let may_edit = typos > 1 || (typos == 1 && at >= last_from);
    let is_swap = text.get(1) == Some(next) && text.first() == typed.get(at + 1);
    (text.first() == Some(next) && go(1, 1, 0))
        || (may_edit && (go(1, 0, 1) || go(0, 1, 1) || go(1, 1, 1) || (is_swap && go(2, 2, 1))))
}

type Listed<'a> = (&'a str, Vec<Word>);

impl Model {
    /// The phrases that are not hidden, most popular first.
    fn listed(&self, blocklist: &Blocklist) -> Vec<Listed<'_>> {
        let mut phrases: Vec<_> =
            self.families.values().flatten().filter(|p| !blocklist.hides(&p.text, p.in_catalog)).collect();
        phrases.sort_by(|a, b| b.score.total_cmp(&a.score).then((a.text.len(), &a.text).cmp(&(b.text.len(), &b.text))));
        phrases.into_iter().map(|phrase| (phrase.text.as_str(), words(&phrase.text))).collect()
    }

    fn answer<'a>(&self, listed: &[Listed<'a>], query: &str) -> Vec<&'a str> {
        let IndexSettings { match_inside, any_word_order, typo_tolerance, .. } = self.settings;
        let typed = Typed { words: words(query), open: !query.ends_with(' ') };
        let letters = query.chars().filter(|&c| c != ' ').count();
        let starts =
            |words: &[Word], inside: bool| if inside { 1..if match_inside { words.len() } else { 1 } } else { 0..1 };
        if letters < 2 {
            return Vec::new();
        }
        let leads = |typed: &Typed, words: &[Word], inside, with_marks| {
            starts(words, inside).any(|at| typed.leads(&words[at..], with_marks))
        };
        let finished = Typed { words: typed.words.clone(), open: false };
        let mut best = rank(|inside| {
            let carries_marks = |words: &[Word]| leads(&typed, words, inside, true);
            let mut found = window(listed, 50, |words| leads(&typed, words, inside, false), carries_marks);
            let whole_words = window(
                listed,
                self.whole_word_window,
                |words| leads(&finished, words, inside, false),
                |words| leads(&finished, words, inside, true),
            );
            if found.len() == 50 && typed.words.iter().any(|(written, folded)| written != folded) {
                found.extend(whole_words.into_iter().filter(|&(_, has_marks)| has_marks));
            }
            found
        });
        if best.is_empty() && any_word_order && (2..=16).contains(&typed.words.len()) {
            let may_match =
                |words: &[Word]| match_inside || (0..typed.words.len()).any(|n| typed.fits(n, &words[0], false));
            best = rank(|inside| {
                let matches = |words: &[Word]| !inside && may_match(words) && typed.is_among(words);
                window(listed, 50, matches, |words| typed.has_its_marks_among(words))
            });
        }
        for typos in 1..=2 {
            if best.is_empty() && typo_tolerance && letters >= 4 * typos {
                best = rank(|inside| {
                    let matches =
                        |words: &[Word]| starts(words, inside).any(|at| typed.leads_with_typos(&words[at..], typos));
                    let mut found = window(listed, 50, matches, |words| typed.has_its_marks_among(words));
                    found.sort_by_key(|((_, words), _)| {
                        !starts(words, inside).any(|at| typed.leads_unspaced(&words[at..]))
                    });
                    found
                });
            }
        }
        best
    }
}

/// A match, and whether it carries the marks typed.
type Found<'l, 'a> = (&'l Listed<'a>, bool);

fn window<'l, 'a>(
    listed: &'l [Listed<'a>],
    size: usize,
    matches: impl Fn(&[Word]) -> bool,
    has_marks: impl Fn(&[Word]) -> bool,
) -> Vec<Found<'l, 'a>> {
    listed.iter().filter(|phrase| matches(&phrase.1)).map(|phrase| (phrase, has_marks(&phrase.1))).take(size).collect()
}

/// `find` gives the matches at the start of a phrase, or inside.
fn rank<'l, 'a: 'l>(find: impl Fn(bool) -> Vec<Found<'l, 'a>>) -> Vec<&'a str> {
    let mut matches = [find(false), find(true)].concat();
    matches.sort_by_key(|&(_, has_marks)| !has_marks);
    let mut seen = std::collections::HashSet::new();
    // An unmarked phrase of several words is not shown after its twin.
    let mut families = std::collections::HashSet::new();
    let mut gives_way = |(text, words): &Listed| {
        !families.insert(Folded::new(text))
            && words.len() > 1
            && words.iter().all(|(written, folded)| written == folded)
    };
    let distinct = matches.into_iter().map(|(phrase, _)| phrase).filter(|phrase| seen.insert(phrase.0));
    distinct.filter(|phrase| !gives_way(phrase)).map(|phrase| phrase.0).take(10).collect()
}

fn text(most_words: usize) -> impl Strategy<Value = String> {
    vec(select(WORDS), 1..=most_words).prop_map(|words| words.join(" "))
}

/// Some phrases share a long start, which a search must see past.
fn phrase() -> impl Strategy<Value = String> {
    (
        select(&["", "", "", "Ba ", "an an an an an ", "a a a a a a a a a a a a a a a a a a a a a a a a a a a a "]),
        text(4),
    )
        .prop_map(|(start, rest)| format!("{start}{rest}"))
}

fn query() -> impl Strategy<Value = String> {
    (phrase(), 0..6_usize, vec((0..12_usize, select(&["", "", "b", "n", " ", "x"]), 0..2_usize), 0..3)).prop_map(
        |(text, cut, edits)| {
            let text = if edits.is_empty() { text } else { Folded::new(&text).as_str().to_owned() };
            let mut chars: Vec<char> = text.chars().chain([' ']).collect();
            chars.truncate(chars.len().saturating_sub(cut));
            for (at, added, removed) in edits {
                chars.splice(at.min(chars.len())..(at + removed).min(chars.len()), added.chars());
            }
            String::from_iter(chars)
        },
    )
}

/// A score of 0 stands for a removal.
type Mention = (String, u8, bool);

fn collect(all: &[Mention]) -> Mentions {
    let mut mentions = Mentions::default();
    for (text, score, in_catalog) in all.iter().filter(|mention| mention.1 > 0) {
        mentions.add(text, f64::from(*score), if *in_catalog { Origin::Catalog } else { Origin::Listed });
    }
    mentions
}

fn mentions(most: usize) -> impl Strategy<Value = Vec<Mention>> {
    vec((phrase(), 0..6_u8, any::<bool>()), 0..most)
}

#[derive(Clone, Debug)]
enum Step {
    Apply(Vec<Mention>),
    RemoveEvery(usize),
    Block { terms: Vec<String>, prepare: bool },
    Reload,
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        4 => mentions(8).prop_map(Step::Apply),
        4 => mentions(80).prop_map(Step::Apply),
        1 => (1..4_usize).prop_map(Step::RemoveEvery),
        2 => (vec(text(2), 0..3), any::<bool>()).prop_map(|(terms, prepare)| Step::Block { terms, prepare }),
        1 => Just(Step::Reload),
    ]
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn lookups_equal_the_model(
        [match_inside, any_word_order, typo_tolerance] in [prop::bool::weighted(0.8); 3],
        first in mentions(1200),
        steps in vec((step(), vec(query(), 20)), 1..10),
    ) {
        let settings = IndexSettings { match_inside, any_word_order, typo_tolerance, ..IndexSettings::default() };
        let mut index = collect(&first).into_index(&settings).0;
        let mut store = Store::new(collect(&first), &settings);
        let families = collect(&first).into_families().into_iter().map(|family| (family.key, family.phrases)).collect();
        let (mut model, mut blocklist) = (Model { settings, whole_word_window: 250, families }, Blocklist::default());

        for (step, queries) in steps {
            let removal = |key| Family { key, phrases: Vec::new() };
            let mut changes = Vec::new();
            match step {
                Step::Apply(all) => {
                    changes.extend(all.iter().map(|(text, ..)| removal(Folded::new(text))));
                    changes.extend(collect(&all).into_families());
                }
                Step::RemoveEvery(nth) => changes.extend(model.families.keys().step_by(nth).cloned().map(removal)),
                Step::Block { terms, prepare } => {
                    blocklist = Blocklist::new(&terms.iter().map(|text| term(text)).collect::<Vec<_>>());
                    if prepare {
                        index.prepare(&blocklist);
                    }
                }
                Step::Reload => {
                    let copy = Index::read_snapshot(snapshot(&index).as_slice()).unwrap();
                    copy.apply(index.snapshot().changes().collect());
                    index = copy;
                }
            }
            model.families.extend(changes.iter().map(|family| (family.key.clone(), family.phrases.clone())));
            index.apply(changes.clone());
            store.apply(&changes);
            index.apply(changes);

            prop_assert_eq!(index.len(), model.families.values().flatten().count());
            prop_assert_eq!(store.phrases, index.len());
            let listed = model.listed(&blocklist);
            let exact = IndexSettings { any_word_order: false, typo_tolerance: false, ..model.settings.clone() };
            let exact = Model { settings: exact, whole_word_window: 50, families: BTreeMap::new() };
            for query in queries {
                let expected = model.answer(&listed, &query);
                prop_assert_eq!(answer(&index, &query, 10, &blocklist), &expected[..], "{:?}", query);
                prop_assert_eq!(answer(&index, &query, 5, &blocklist), &expected[..expected.len().min(5)], "{:?}", query);
                prop_assert_eq!(store.answer(&query, &blocklist), exact.answer(&listed, &query), "sets: {:?}", query);
            }
        }
    }
}
