use super::*;

fn phrase(text: &str) -> Phrase {
    Phrase { text: text.into(), score: 5.0, in_catalog: false }
}

fn source(source: &str, score: Option<f64>, searchers: Option<u32>) -> Vec<Source> {
    vec![Source { source: source.into(), text: "Áo thun nam".into(), score, searchers }]
}

fn absent(evidence: &mut Evidence, sources: Vec<Source>) {
    (evidence.family, evidence.sources) = (Vec::new(), sources);
}

#[test]
fn names_the_first_thing_in_the_way() {
    use Verdict::*;
    type Change = fn(&mut Evidence);
    let cases: [(&str, Change, Verdict, &str); 20] = [
        ("ao", |it| it.suggestions = Ok(vec!["x".into(), "ÁO THUN NAM".into()]), Suggested, "suggestion 2"),
        ("a", |_| {}, QueryTooShort, "two letters"),
        ("ao", |it| absent(it, Vec::new()), Unknown, "no import"),
        ("ao", |it| absent(it, source("searches", Some(3.0), Some(3))), TooFewSearchers, "3 of the 5"),
        ("ao", |it| absent(it, source("brand", None, None)), LeftOutOfCatalog, "product's brand"),
        ("ao", |it| it.phrase = "ao thun nam".into(), GivesWayToTwin, "\"Áo thun nam\""),
        ("ao", |it| (it.phrase, it.sources) = ("ao thun nam".into(), Vec::new()), Unknown, "no import"),
        ("ao", |it| it.terms[0].term = "Thun".into(), Blocked, "\"Thun\""),
        ("ao", |it| it.floor = 6.0, BelowMaxPhrases, "score of 6"),
        ("ao", |it| (it.floor, it.promoted) = (6.0, vec!["áo thun nam".into()]), Outranked, "promoted"),
        ("quan", |_| {}, NoMatch, "the query"),
        ("thun", |it| it.settings.match_inside = false, NoMatch, "index.matchInside"),
        ("ao thn", |it| it.settings.typo_tolerance = false, NoMatch, "index.typoTolerance"),
        ("ao", |_| {}, Outranked, "more popular"),
        ("ảo", |_| {}, Outranked, "lacks the marks"),
        ("thun", |_| {}, Outranked, "later word"),
        ("nam ao", |it| it.suggestions = Ok(vec!["nam ao".into()]), Outranked, "word order"),
        ("ao thn", |it| it.suggestions = Ok(vec!["ao thn".into()]), Outranked, "typo"),
        ("ao", |it| it.suggestions = Ok(Vec::new()), NotServedYet, "not reached"),
        ("ao", |it| it.suggestions = Err("refused".into()), NoServerAnswers, "refused"),
    ];
    for (query, change, verdict, words) in cases {
        let mut evidence = Evidence {
            query: query.into(),
            phrase: "áo thun nam".into(),
            settings: IndexSettings::default(),
            floor: 0.0,
            min_searchers: 5,
            sources: source("import:default", Some(5.0), None),
            family: vec![phrase("Áo thun nam")],
            terms: vec![BlockedTerm { term: "vape".into(), ..BlockedTerm::default() }],
            promoted: Vec::new(),
            suggestions: Ok(vec!["other".into(); 10]),
        };
        change(&mut evidence);
        let Explanation { reason, message, .. } = explain(evidence);
        assert!(reason == verdict && message.contains(words), "{query:?}, {words:?}: {reason:?}, {message}");
    }
}
