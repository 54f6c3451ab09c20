//! Finding what a query would match but for a few typos: a character added, left out, replaced, or swapped with the
//! next. A space counts as a character.
//!
//! The vocabulary is walked as a trie within a word, and the suffixes are narrowed only where a word ends.

use std::ops::Range;

use super::search::Pattern;
use super::segment::{END, Segment};
use crate::Query;
use crate::order::Place;

/// A longer query is not searched for typos.
const MAX_CHARS: usize = 100;
/// How many steps one walk may take.
const BUDGET: usize = 20_000;
/// A second typo must come after this many characters. Two at the very start would lead almost anywhere.
const SECOND_TYPO_FROM: usize = 3;

/// The ranges of suffixes that match with at most `typos` typos. They do not overlap.
pub(super) fn find(
    segment: &Segment,
    place: Place,
    query: &Query,
    typos: usize,
    has_inside: bool,
) -> Vec<Range<usize>> {
    let typed: Vec<char> = query.folded().chars().chain((!query.is_open()).then_some(' ')).collect();
    if typed.len() > MAX_CHARS {
        return Vec::new();
    }
    let earliest = if typos > 1 { SECOND_TYPO_FROM } else { 0 };
    let last_typo_from = last_typo_from(segment, query, has_inside).max(earliest);
    let mut walk = Walk { segment, place, typed: &typed, last_typo_from, steps: 0, found: Vec::new() };
    if let Some(root) = walk.word_start(0..segment.suffixes(place).positions.len(), 0) {
        walk.visit(&root, 0, typos);
    }
    let mut found = walk.found;
    found.sort_unstable_by_key(|range| range.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    found
}

/// What follows the last typo is typed correctly, so it must occur in some phrase. That rules out most places for it.
fn last_typo_from(segment: &Segment, query: &Query, has_inside: bool) -> usize {
    let words: Vec<_> = query.words().collect();
    let mut tail = Pattern::new();
    for (number, &typed) in words.iter().enumerate().skip(1).rev() {
        let occurs = segment.vocabulary.matching(typed).is_some_and(|span| {
            tail.insert(0, span);
            !has_inside || [Place::Inside, Place::Start].iter().any(|&place| !segment.find(place, &tail).is_empty())
        });
        if !occurs {
            // The typo may be a swap of the space before this word with the letter before that.
            return words[..number].iter().map(|typed| typed.word.folded.chars().count() + 1).sum::<usize>() - 2;
        }
    }
    0
}

/// Some whole words and the start of another.
struct Node {
    /// Those that start with the whole words.
    suffixes: Range<usize>,
    /// How many whole words there are.
    depth: usize,
    /// The words of the vocabulary that the unfinished one may become.
    words: Range<usize>,
    /// How many bytes the unfinished word has.
    offset: usize,
}

struct Walk<'a> {
    segment: &'a Segment,
    place: Place,
    typed: &'a [char],
    last_typo_from: usize,
    steps: usize,
    found: Vec<Range<usize>>,
}

impl Walk<'_> {
    /// Goes on from `node`, which accounts for the characters before `at`, with `typos` left to spend.
    fn visit(&mut self, node: &Node, at: usize, typos: usize) {
        let Some(&next) = self.typed.get(at) else { return self.accept(node) };
        if self.steps >= BUDGET {
            return;
        }
        if let Some(child) = self.step(node, next) {
            self.visit(&child, at + 1, typos);
        }
        if typos == 0 || (typos == 1 && at < self.last_typo_from) {
            return;
        }
        self.visit(node, at + 1, typos - 1);
        // Dropping the last character has already found all that another edit of it could.
        let Some(&after) = self.typed.get(at + 1) else { return };
        if let Some(swapped) = self.step(node, after).and_then(|child| self.step(&child, next)) {
            self.visit(&swapped, at + 2, typos - 1);
        }
        let mut word = node.words.start;
        while word < node.words.end && self.steps < BUDGET {
            let other = self.char_at(word, node.offset);
            let rest = Node { words: word..node.words.end, suffixes: node.suffixes.clone(), ..*node };
            let child = self.step(&rest, other);
            word = child.as_ref().filter(|_| other != ' ').map_or(word + 1, |child| child.words.end);
            if let Some(child) = child.filter(|_| other != next) {
                self.visit(&child, at + 1, typos - 1);
                self.visit(&child, at, typos - 1);
            }
        }
    }

    /// A space stands for the end of the word.
    fn char_at(&self, word: usize, offset: usize) -> char {
        match self.segment.vocabulary.byte(word, offset) {
            0 => ' ',
            byte if byte.is_ascii() => char::from(byte),
            _ => self.segment.vocabulary.folded(word)[offset..].chars().next().unwrap_or(' '),
        }
    }

    fn step(&mut self, node: &Node, c: char) -> Option<Node> {
        self.steps += 1;
        let vocabulary = &self.segment.vocabulary;
        let (mut words, mut offset) = (node.words.clone(), node.offset);
        if c == ' ' {
            // A word sorts before the longer ones that start with it.
            let is_whole = !words.is_empty() && vocabulary.byte(words.start, offset) == 0;
            let suffixes = is_whole.then(|| self.narrow(node, words.start..words.start + 1))?;
            return self.word_start(suffixes, node.depth + 1);
        }
        for &byte in c.encode_utf8(&mut [0; 4]).as_bytes() {
            words = vocabulary.going_on_with(words, offset, byte);
            offset += 1;
        }
        (!words.is_empty()).then(|| Node { suffixes: node.suffixes.clone(), depth: node.depth, words, offset })
    }

    fn word_start(&self, suffixes: Range<usize>, depth: usize) -> Option<Node> {
        let positions = &self.segment.suffixes(self.place).positions[suffixes.clone()];
        let token = |position: &u32| self.segment.tokens[*position as usize + depth];
        // Among many suffixes nearly any word may follow, and looking would cost more than it saves.
        let (first, last) =
            if positions.len() > 64 { (0, END) } else { (token(positions.first()?), token(positions.last()?)) };
        Some(Node { suffixes, depth, words: self.segment.vocabulary.words_between(first, last), offset: 0 })
    }

    fn narrow(&mut self, node: &Node, words: Range<usize>) -> Range<usize> {
        /// What a search of the suffixes costs, in steps through the vocabulary.
        const COST: usize = 4;
        self.steps += COST;
        let Segment { tokens, vocabulary, .. } = self.segment;
        self.segment.suffixes(self.place).narrow(tokens, node.suffixes.clone(), node.depth, &[vocabulary.span(words)])
    }

    fn accept(&mut self, node: &Node) {
        let found = if node.offset == 0 { node.suffixes.clone() } else { self.narrow(node, node.words.clone()) };
        if !found.is_empty() {
            self.found.push(found);
        }
    }
}
