//! Finding what a query would match but for a few typos.
//!
//! Word by word, each of the query's [`Readings`] narrows the suffixes, and those that no phrase bears out are dropped.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use super::readings::{Cursor, Reader, Readings, unite};
use super::segment::Segment;
use super::vocabulary::{Pattern, Span};
use crate::Query;
use crate::order::Place;

/// A longer query is not searched for typos.
const MAX_CHARS: usize = 100;
/// How many steps one search may take through the vocabulary.
const STEPS: usize = 20_000;
/// How many times it may narrow the suffixes of each place.
const NARROWINGS: usize = 4_000;
/// A second typo must come after this many characters. Two at the very start would lead almost anywhere.
const SECOND_TYPO_FROM: usize = 3;

/// When so many ways have led to a cursor, it pays to sift its readings once for all that follow.
const VISITS_BEFORE_SIFTING: usize = 4;

pub(super) struct Typos<'a> {
    segment: &'a Segment,
    start: Cursor,
    reader: Reader<'a>,
    has_inside: bool,
    /// Many readings of one word lead to the same cursor, and this counts how many have.
    read: HashMap<Cursor, (Rc<Readings>, usize)>,
}

impl<'a> Typos<'a> {
    pub fn new(segment: &'a Segment, query: &Query, typos: usize, has_inside: bool) -> Option<Self> {
        let typed: Vec<char> = query.folded().chars().chain((!query.is_open()).then_some(' ')).collect();
        if typed.len() > MAX_CHARS {
            return None;
        }
        let earliest = if typos > 1 { SECOND_TYPO_FROM } else { 0 };
        let last_typo_from = last_typo_from(segment, query, has_inside).max(earliest);
        let reader = Reader { vocabulary: &segment.vocabulary, typed, last_typo_from, budget: STEPS };
        Some(Self {
            segment,
            start: Cursor { at: 0, carried: None, typos },
            reader,
            has_inside,
            read: HashMap::default(),
        })
    }

    /// The ranges of suffixes that match. They do not overlap.
    pub fn find(&mut self, place: Place) -> Vec<Range<usize>> {
        let (segment, start) = (self.segment, self.start);
        let mut walk = Walk { typos: self, place, budget: NARROWINGS, found: Vec::new() };
        walk.visit(0..segment.suffixes(place).positions.len(), 0, start);
        unite(&mut walk.found);
        walk.found
    }

    fn known(&mut self, cursor: Cursor) -> &mut (Rc<Readings>, usize) {
        self.read.entry(cursor).or_insert_with(|| (Rc::new(self.reader.read(cursor)), 0))
    }

    fn readings(&mut self, cursor: Cursor) -> Rc<Readings> {
        let (readings, visits) = self.known(cursor);
        *visits += 1;
        let mut readings = Rc::clone(readings);
        // The first word's cursor has only a visit for each place, so these are later words.
        if *visits == VISITS_BEFORE_SIFTING && self.has_inside {
            let whole = readings.whole.iter().filter(|(span, next)| self.may_occur_inside(span, *next));
            readings = Rc::new(Readings { whole: whole.cloned().collect(), last: readings.last.clone() });
            self.known(cursor).0 = Rc::clone(&readings);
        }
        readings
    }

    /// With no typo left there is one way to go on, so one search tells whether any phrase does.
    fn may_occur_inside(&mut self, word: &Span, mut next: Cursor) -> bool {
        let mut tail = Pattern::from_iter([word.clone()]);
        while next.typos == 0 {
            let readings = &self.known(next).0;
            if let Some(last) = readings.last.first() {
                tail.push(last.clone());
                return !self.segment.find(Place::Inside, &tail).is_empty();
            }
            let Some((word, further)) = readings.whole.first() else { return false };
            tail.push(word.clone());
            next = *further;
        }
        true
    }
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

struct Walk<'t, 'a> {
    typos: &'t mut Typos<'a>,
    place: Place,
    budget: usize,
    found: Vec<Range<usize>>,
}

impl Walk<'_, '_> {
    /// Goes on within `suffixes`, whose first `depth` words account for the query up to `cursor`.
    fn visit(&mut self, suffixes: Range<usize>, depth: usize, cursor: Cursor) {
        let readings = self.typos.readings(cursor);
        if depth == 0 {
            let (sorted, tokens) = (self.typos.segment.suffixes(self.place), &self.typos.segment.tokens);
            sorted.prefetch_words(tokens, readings.whole.iter().map(|(span, _)| span));
        }
        self.each_borne_out(
            suffixes.clone(),
            depth,
            &readings.last,
            |span| span,
            |walk, found, _| walk.found.push(found),
        );
        self.each_borne_out(
            suffixes,
            depth,
            &readings.whole,
            |(span, _)| span,
            |walk, found, &(_, next)| {
                walk.visit(found, depth + 1, next);
            },
        );
    }

    /// Calls `each` with the readings that some of the suffixes go on with, and those suffixes.
    fn each_borne_out<T>(
        &mut self,
        mut suffixes: Range<usize>,
        depth: usize,
        mut readings: &[T],
        span: impl Fn(&T) -> &Span,
        each: impl Fn(&mut Self, Range<usize>, &T),
    ) {
        let (sorted, tokens) = (self.typos.segment.suffixes(self.place), &self.typos.segment.tokens);
        while !suffixes.is_empty() && !readings.is_empty() && self.budget > 0 {
            // Both are sorted, so each can skip to where the other stands.
            let first = tokens[sorted.positions[suffixes.start] as usize + depth];
            readings = &readings[readings.partition_point(|reading| span(reading).end <= first)..];
            let Some(reading) = readings.split_off_first() else { return };
            self.budget -= 1;
            let found = sorted.narrow(tokens, suffixes.clone(), depth, std::slice::from_ref(span(reading)));
            suffixes.start = found.start;
            if !found.is_empty() {
                each(self, found, reading);
            }
        }
    }
}
