//! Why a phrase is or is not suggested for a query. Nothing here does I/O.

#[cfg(test)]
mod tests;

use api::{BlockedTerm, IndexSettings};
use serde::Serialize;
use suggest::{Blocklist, Folded, Identity, MAX_SUGGESTIONS, Mentions, Origin, Phrase, Query};

/// All that bears on the question.
pub struct Evidence {
    pub query: String,
    pub phrase: String,
    pub settings: IndexSettings,
    /// The score that `maxPhrases` asks for.
    pub floor: f64,
    pub min_searchers: u16,
    pub sources: Vec<Source>,
    /// The phrases that the live version makes of the same letters.
    pub family: Vec<Phrase>,
    pub terms: Vec<BlockedTerm>,
    pub promoted: Vec<String>,
    /// What a server answers now, or why none does.
    pub suggestions: Result<Vec<String>, String>,
}

/// What one source says of the phrase.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Source {
    /// `import:NAME`, `name`, `brand`, `category` or `searches`.
    pub source: String,
    pub text: String,
    /// Nothing if the catalog settings leave it out.
    pub score: Option<f64>,
    /// How many have made the search, while that is too few.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub searchers: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Verdict {
    Suggested,
    QueryTooShort,
    Unknown,
    TooFewSearchers,
    LeftOutOfCatalog,
    GivesWayToTwin,
    Blocked,
    BelowMaxPhrases,
    NoMatch,
    Outranked,
    NotServedYet,
    NoServerAnswers,
}

/// The first way in which the phrase would match.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Match {
    Start,
    Inside,
    AnyOrder,
    Typos,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub reason: Verdict,
    pub message: String,
    pub shown_as: Option<String>,
    pub score: Option<f64>,
    pub promoted: bool,
    pub matches: Option<Match>,
    pub blocked_by: Vec<String>,
    pub sources: Vec<Source>,
    pub suggestions: Option<Vec<String>>,
}

pub fn explain(evidence: Evidence) -> Explanation {
    let identity = Identity::new(&evidence.phrase);
    let is_it = |text: &str| Identity::new(text) == identity;
    let stored = evidence.family.iter().find(|phrase| is_it(&phrase.text));
    let promoted = evidence.promoted.iter().find(|phrase| is_it(phrase));
    let hides = |term: &&BlockedTerm| {
        Blocklist::new(std::slice::from_ref(term)).hides(&evidence.phrase, stored.is_some_and(|it| it.in_catalog))
    };
    let case = Case {
        evidence: &evidence,
        stored,
        is_promoted: promoted.is_some(),
        position: evidence.suggestions.iter().flatten().position(|told| is_it(told)),
        blocked_by: evidence.terms.iter().filter(hides).map(|term| term.term.clone()).collect(),
    };
    let (reason, message) = case.verdict();
    Explanation {
        reason,
        message,
        shown_as: promoted.or(stored.map(|phrase| &phrase.text)).cloned(),
        score: stored.map(|phrase| phrase.score),
        promoted: case.is_promoted,
        matches: way_to_match(&evidence.query, &evidence.phrase, &evidence.settings),
        blocked_by: case.blocked_by,
        sources: evidence.sources,
        suggestions: evidence.suggestions.ok(),
    }
}

struct Case<'a> {
    evidence: &'a Evidence,
    stored: Option<&'a Phrase>,
    is_promoted: bool,
    position: Option<usize>,
    blocked_by: Vec<String>,
}

type Finding = (Verdict, String);

impl Case<'_> {
    fn verdict(&self) -> Finding {
        let Evidence { query, floor, settings, .. } = self.evidence;
        if let Some(position) = self.position {
            return (Verdict::Suggested, format!("it is suggestion {}", position + 1));
        }
        if Query::new(query).is_too_short() {
            return (Verdict::QueryTooShort, "a query needs two letters or digits".into());
        }
        if let Some(term) = self.blocked_by.first() {
            return (Verdict::Blocked, format!("the blocked term {term:?} hides it"));
        }
        match self.stored {
            _ if self.is_promoted => self.why_not_listed(),
            None => self.why_absent(),
            Some(phrase) if phrase.score < *floor => {
                let limit = settings.max_phrases;
                (Verdict::BelowMaxPhrases, format!("it takes a score of {floor} to be among the {limit} of maxPhrases"))
            }
            Some(_) => self.why_not_listed(),
        }
    }

    fn why_absent(&self) -> Finding {
        let Evidence { sources, family, min_searchers, .. } = self.evidence;
        let is_vouched_for = sources.iter().any(|it| it.score.is_some() && it.searchers.is_none());
        if let Some(twin) = family.first().filter(|_| is_vouched_for) {
            gives_way(&twin.text)
        } else if let Some(left_out) = sources.iter().find(|it| it.score.is_none()) {
            let field = &left_out.source;
            (
                Verdict::LeftOutOfCatalog,
                format!("it is a product's {field}, which catalog.suggest or ignore leaves out"),
            )
        } else if let Some(searchers) = sources.iter().find_map(|it| it.searchers) {
            (Verdict::TooFewSearchers, format!("{searchers} of the {min_searchers} users needed have searched for it"))
        } else {
            let message = "no import, product or search has it; long product names are cut, and searches that \
                           found nothing or hold personal data are not kept";
            (Verdict::Unknown, message.into())
        }
    }

    fn why_not_listed(&self) -> Finding {
        let Evidence { query, phrase, settings, suggestions, .. } = self.evidence;
        let Some(way) = way_to_match(query, phrase, settings) else {
            let setting = way_to_match(query, phrase, &IndexSettings::default()).map(|way| match way {
                Match::Start | Match::Inside => "; it would with index.matchInside",
                Match::AnyOrder => "; it would with index.anyWordOrder and matchInside, on Pod placement",
                Match::Typos => "; it would with index.typoTolerance and matchInside, on Pod placement",
            });
            return (Verdict::NoMatch, format!("it does not match the query{}", setting.unwrap_or_default()));
        };
        let told = match suggestions {
            Ok(told) => told,
            Err(cause) => return (Verdict::NoServerAnswers, format!("it matches, but its rank is unknown: {cause}")),
        };
        let folded = Folded::new(phrase);
        let has_twins = Identity::new(phrase).as_str() == folded.as_str() && folded.as_str().contains(' ');
        if let Some(twin) = told.iter().find(|told| has_twins && Folded::new(told) == folded) {
            return gives_way(twin);
        }
        let why = match way {
            Match::AnyOrder if !told.is_empty() => "it matches only in another word order, and others match better",
            Match::Typos if !told.is_empty() => "it matches only with a typo, and others match better",
            _ if told.len() < MAX_SUGGESTIONS => {
                let message = "it matches, but has not reached the servers; that takes a few seconds, and up to 30 \
                               more with Redis placement";
                return (Verdict::NotServedYet, message.into());
            }
            _ if !Query::new(query).agrees_with(phrase) => {
                "it lacks the marks that were typed, and ten others come first"
            }
            Match::Inside => "it matches from a later word, and ten others start with the query or are more popular",
            _ => "ten others are promoted or more popular",
        };
        (Verdict::Outranked, why.into())
    }
}

fn gives_way(twin: &str) -> Finding {
    (Verdict::GivesWayToTwin, format!("it has no marks, and gives its place to {twin:?}"))
}

/// Asks indexes of that one phrase, so that no rule of matching is repeated here.
fn way_to_match(query: &str, phrase: &str, allowed: &IndexSettings) -> Option<Match> {
    let (query, mut settings) = (Query::new(query), allowed.clone());
    [Match::Start, Match::Inside, Match::AnyOrder, Match::Typos].into_iter().find(|&way| {
        settings.match_inside = allowed.match_inside && way != Match::Start;
        settings.any_word_order = allowed.any_word_order && way == Match::AnyOrder;
        settings.typo_tolerance = allowed.typo_tolerance && way == Match::Typos;
        let mut mentions = Mentions::default();
        mentions.add(phrase, 1.0, Origin::Listed);
        !mentions.into_index(&settings).0.suggest(&query, 1, &Blocklist::default()).is_empty()
    })
}
