//! A set in the form that lookups read.

use std::ops::Range;
use std::sync::Arc;

use super::Set;
use crate::family::PhraseRef;
use crate::order::Candidate;
use crate::strings::Strings;
use crate::text::{Word, Words};

/// A [`Set`] with its phrases folded.
#[derive(Default)]
pub struct ReadySet {
    /// For each phrase: its text, its folded words with a space after each, and its marked words.
    texts: Strings,
    /// For each phrase: its score, and whether it is in the catalog.
    facts: Vec<(f64, bool)>,
    pub(super) branches: Vec<Box<str>>,
    pub(super) is_cut: bool,
}

impl ReadySet {
    pub fn new(set: &Set) -> Self {
        let bytes: usize = set.phrases.iter().map(|phrase| phrase.text.len()).sum();
        let (mut texts, mut words) = (Strings::with_capacity(3 * set.phrases.len(), 3 * bytes), Words::default());
        for phrase in &set.phrases {
            words.read(&phrase.text);
            texts.push(&phrase.text);
            texts.push(words.joined().folded);
            texts.extend_last(' ');
            texts.push(words.joined().marked);
        }
        let facts = set.phrases.iter().map(|phrase| (phrase.score, phrase.in_catalog)).collect();
        let mut branches: Vec<_> = set.branches.iter().map(|branch| branch.as_str().into()).collect();
        branches.sort_unstable();
        Self { texts, facts, branches, is_cut: set.is_cut() }
    }

    /// A small copy that serves [`Need::Branches`], if the set has any.
    pub fn only_branches(&self) -> Option<Self> {
        (!self.branches.is_empty()).then(|| Self { branches: self.branches.clone(), ..Self::default() })
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let branches: usize = self.branches.iter().map(|branch| size_of_val(branch) + branch.len().max(8)).sum();
        size_of::<Self>() + self.texts.bytes() + size_of_val(self.facts.as_slice()) + branches
    }

    pub(super) fn members(self: Arc<Self>) -> Members {
        Members { left: 0..self.facts.len(), set: self }
    }

    pub(super) fn last_member(self: &Arc<Self>) -> Option<Member> {
        Some(Member { set: self.clone(), at: self.facts.len().checked_sub(1)? })
    }

    /// The branch that agrees with `rest` for as far as both go.
    pub(super) fn branch_towards(&self, rest: &str) -> Option<&str> {
        let at = self.branches.binary_search_by_key(&rest.chars().next(), |branch| branch.chars().next()).ok()?;
        Some(&*self.branches[at]).filter(|branch| branch.starts_with(rest) || rest.starts_with(branch))
    }
}

/// Most popular first.
pub(super) struct Members {
    pub set: Arc<ReadySet>,
    left: Range<usize>,
}

impl Iterator for Members {
    type Item = Member;

    fn next(&mut self) -> Option<Member> {
        self.left.next().map(|at| Member { set: self.set.clone(), at })
    }
}

/// A phrase in a set.
#[derive(Clone)]
pub(super) struct Member {
    set: Arc<ReadySet>,
    at: usize,
}

impl Member {
    pub fn phrase(&self) -> PhraseRef<'_> {
        let (score, in_catalog) = self.set.facts[self.at];
        PhraseRef { text: self.set.texts.get(3 * self.at), score, in_catalog }
    }

    pub fn spaced_words(&self) -> &str {
        self.set.texts.get(3 * self.at + 1)
    }

    fn marked_words(&self) -> &str {
        self.set.texts.get(3 * self.at + 2)
    }
}

/// Sets that were read at different times may differ in a phrase's score or spelling.
impl PartialEq for Member {
    fn eq(&self, other: &Self) -> bool {
        self.marked_words() == other.marked_words()
    }
}

impl Candidate for Member {
    fn words(&self) -> impl Iterator<Item = Word<'_>> + Clone {
        let (folded, marked) = (self.spaced_words().split(' '), self.marked_words().split(' '));
        folded.zip(marked).map(|(folded, marked)| Word { folded, marked })
    }

    fn in_catalog(&self) -> bool {
        self.phrase().in_catalog
    }

    fn write_text(&self, out: &mut String) {
        out.push_str(self.phrase().text);
    }
}
