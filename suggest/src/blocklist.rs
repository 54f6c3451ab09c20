//! Which phrases are hidden.

use std::ops::Range;
use std::sync::Arc;

use api::BlockedTerm;
use foldhash::HashMap;
use smallvec::SmallVec;

use crate::edition;
use crate::order::Candidate;
use crate::text::{Word, Words};

/// Blocked terms, arranged so that checking a phrase costs the same however many there are. Cheap to clone.
///
/// ```
/// # use autocomplete_suggest::Blocklist;
/// let blocklist = Blocklist::new(&[api::BlockedTerm { term: "súng".into(), ..Default::default() }]);
/// assert!(blocklist.hides("mua sung", false));
/// assert!(!blocklist.hides("bổ sung", false));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Blocklist {
    /// A trie of folded words without their signs, root first. Empty if nothing is blocked.
    nodes: Arc<[Node]>,
    edition: u64,
}

#[derive(Debug, Default)]
struct Node {
    next: HashMap<Box<str>, usize>,
    /// The terms whose letters end here.
    terms: Vec<Term>,
}

#[derive(Debug)]
struct Term {
    words: Words,
    any_marks: bool,
    except: Vec<Words>,
}

impl Blocklist {
    /// A term without a word hides nothing.
    pub fn new(terms: &[BlockedTerm]) -> Self {
        let mut nodes = vec![Node::default()];
        for term in terms {
            let words = Words::new(&term.term);
            let mut at = 0;
            for word in words.iter() {
                let fresh = nodes.len();
                at = *nodes[at].next.entry(word.unsigned().folded.into()).or_insert(fresh);
                if at == fresh {
                    nodes.push(Node::default());
                }
            }
            let except = term.except.iter().map(|phrase| Words::new(phrase)).collect();
            nodes[at].terms.push(Term { words, any_marks: term.any_marks, except });
        }
        if nodes.len() == 1 { Self::default() } else { Self { nodes: nodes.into(), edition: edition::next() } }
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Whether a phrase would be hidden. One from the catalog is trusted to have its marks.
    pub fn hides(&self, phrase: &str, in_catalog: bool) -> bool {
        !self.is_empty() && self.hides_words(&Words::new(phrase).iter().collect::<Vec<_>>(), in_catalog)
    }

    pub(crate) fn hides_candidate(&self, found: &impl Candidate) -> bool {
        !self.is_empty()
            && found.words().any(|word| self.watches(word))
            && self.hides_words(&found.words().collect::<SmallVec<[_; 16]>>(), found.in_catalog())
    }

    fn hides_words(&self, phrase: &[Word], in_catalog: bool) -> bool {
        let Some(root) = self.nodes.first() else { return false };
        let marks_left_off = !in_catalog && !phrase.iter().any(|word| word.has_marks());
        (0..phrase.len()).any(|start| {
            let mut node = root;
            let path = phrase[start..].iter().map_while(|word| {
                node = &self.nodes[*node.next.get(word.unsigned().folded)?];
                Some(node)
            });
            path.flat_map(|node| &node.terms).any(|term| {
                let found = start..start + term.words.len();
                let words = &phrase[found.clone()];
                has_letters(words, &term.words)
                    && (marks_left_off || term.accepts_marks(words))
                    && !term.is_excused(phrase, found)
            })
        })
    }

    /// Whether some term starts with this word.
    pub(crate) fn watches(&self, word: Word) -> bool {
        self.nodes.first().is_some_and(|root| root.next.contains_key(word.unsigned().folded))
    }

    /// The same only for this very list and its clones, or for all empty ones.
    pub fn edition(&self) -> u64 {
        self.edition
    }
}

impl Term {
    /// `found` has the letters of this term.
    fn accepts_marks(&self, found: &[Word]) -> bool {
        match found {
            _ if self.any_marks => true,
            [only] => only.unsigned() == self.words.get(0).unsigned(),
            several => has_no_other_marks(several, &self.words),
        }
    }

    /// Whether an exception surrounds this occurrence. It does not excuse another one elsewhere in the phrase.
    fn is_excused(&self, phrase: &[Word], found: Range<usize>) -> bool {
        self.except.iter().any(|exception| {
            (found.end.saturating_sub(exception.len())..=found.start)
                .filter_map(|start| phrase.get(start..start + exception.len()))
                .any(|around| has_letters(around, exception) && has_no_other_marks(around, exception))
        })
    }
}

/// A sign after a word does not disguise it, but one in the pattern must be there: `c++` is not in `vitamin c`.
fn has_letters(found: &[Word], pattern: &Words) -> bool {
    pattern.iter().zip(found).all(|(own, word)| word.has_letters_of(own))
}

/// Whether `found` has all, some or none of the marks of `pattern`.
fn has_no_other_marks(found: &[Word], pattern: &Words) -> bool {
    pattern.iter().zip(found).all(|(own, &word)| word.is_less_marked(own))
}
