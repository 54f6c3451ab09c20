//! A set in the form that is cached and that lookups read. It is small, so a phrase is folded only when it is needed.

use std::cell::OnceCell;
use std::sync::Arc;

use super::Set;
use crate::family::PhraseRef;
use crate::order::Candidate;
use crate::text::{Word, Words};

/// No text has a control character.
const BREAK: char = '\n';
const IN_CATALOG: char = '\t';

pub struct ReadySet {
    /// Each branch after a break, and then each phrase before one.
    text: Box<str>,
    first_phrase: usize,
    /// Empty unless they were asked for.
    scores: Box<[f64]>,
    pub(super) is_cut: bool,
}

impl ReadySet {
    pub fn new(set: &Set, with_scores: bool) -> Self {
        let branches = set.branches.iter().map(|branch| branch.len() + 1);
        let phrases = set.phrases.iter().map(|it| it.text.len() + 1 + usize::from(it.in_catalog));
        let mut text = String::with_capacity(branches.chain(phrases).sum());
        for branch in &set.branches {
            text.push(BREAK);
            text.push_str(branch);
        }
        let first_phrase = text.len();
        for phrase in &set.phrases {
            text.push_str(&phrase.text);
            text.extend(phrase.in_catalog.then_some(IN_CATALOG));
            text.push(BREAK);
        }
        let scores = set.phrases.iter().filter(|_| with_scores).map(|phrase| phrase.score).collect();
        Self { text: text.into(), first_phrase, scores, is_cut: set.is_cut() }
    }

    /// A smaller copy without the phrases, if the set has branches.
    pub fn only_branches(&self) -> Option<Self> {
        let (text, first_phrase) = (self.text[..self.first_phrase].into(), self.first_phrase);
        self.has_branches().then(|| Self { text, first_phrase, scores: Box::default(), is_cut: false })
    }

    pub fn has_branches(&self) -> bool {
        self.first_phrase > 0
    }

    pub fn has_scores(&self) -> bool {
        !self.scores.is_empty() || self.first_phrase == self.text.len()
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.text.len() + size_of_val(&*self.scores)
    }

    pub(super) fn branches(&self) -> impl Iterator<Item = &str> {
        self.text[..self.first_phrase].split(BREAK).skip(1)
    }

    /// The branch that agrees with `rest` for as far as both go.
    pub(super) fn branch_towards(&self, rest: &str) -> Option<&str> {
        let (branches, letter) = (&self.text[..self.first_phrase], rest.chars().next()?);
        let mut found = branches.match_indices(letter).map(|(at, _)| branches.split_at(at));
        let (_, from) = found.find(|(before, _)| before.ends_with(BREAK))?;
        from.split(BREAK).next().filter(|branch| branch.starts_with(rest) || rest.starts_with(branch))
    }

    pub(super) fn members(self: Arc<Self>) -> Members {
        Members { start: self.first_phrase, number: 0, set: self }
    }
}

/// Most popular first.
pub(super) struct Members {
    pub set: Arc<ReadySet>,
    start: usize,
    number: usize,
}

impl Members {
    /// The next one whose text passes the test.
    pub fn next_if(&mut self, mut test: impl FnMut(&str) -> bool) -> Option<Member> {
        loop {
            let (start, number) = (self.start, self.number);
            let (line, _) = self.set.text[start..].split_once(BREAK)?;
            (self.start, self.number) = (start + line.len() + 1, number + 1);
            let text = line.trim_end_matches(IN_CATALOG);
            if test(text) {
                let (set, end, in_catalog) = (self.set.clone(), start + text.len(), text.len() < line.len());
                return Some(Member { set, start, end, number, in_catalog, words: OnceCell::new() });
            }
        }
    }
}

impl Iterator for Members {
    type Item = Member;

    fn next(&mut self) -> Option<Member> {
        self.next_if(|_| true)
    }
}

/// A phrase in a set.
#[derive(Clone)]
pub(super) struct Member {
    set: Arc<ReadySet>,
    start: usize,
    end: usize,
    number: usize,
    in_catalog: bool,
    words: OnceCell<Box<Words>>,
}

impl Member {
    fn text(&self) -> &str {
        &self.set.text[self.start..self.end]
    }

    /// Only of a set that has its scores.
    pub fn phrase(&self) -> PhraseRef<'_> {
        PhraseRef { text: self.text(), score: self.set.scores[self.number], in_catalog: self.in_catalog }
    }
}

impl PartialEq for Member {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl Candidate for Member {
    fn words(&self) -> impl Iterator<Item = Word<'_>> + Clone {
        self.words.get_or_init(|| Words::new(self.text()).into()).iter()
    }

    fn in_catalog(&self) -> bool {
        self.in_catalog
    }

    fn write_text(&self, out: &mut String) {
        out.push_str(self.text());
    }
}
