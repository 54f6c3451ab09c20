//! The examples of each matching rule, through the admin API and the read API.

use std::collections::BTreeMap;

use reqwest::Method;

use super::*;

pub type Answers = BTreeMap<String, Vec<String>>;

/// Leaves the index empty. `ask` gives the answers to some queries.
pub async fn follow_each_rule(admin: &Admin, has_fallbacks: bool, ask: impl AsyncFn(&[String]) -> Answers) {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../../../suggest/tests/suite/matching.json")).unwrap();
    for case in cases.iter().filter(|case| has_fallbacks || !text(&case["rule"]).ends_with("when nothing else matches"))
    {
        let row = |(text, score)| json!({"text": text, "score": score}).to_string();
        let file = Vec::from_iter(case["phrases"].as_object().unwrap().iter().map(row)).join("\n");
        admin.must(Method::POST, "import?replace=true", &file).await;
        let blocked = Vec::from_iter(case["blocked"].as_array().into_iter().flatten().map(text));
        for term in &blocked {
            admin.block(term).await;
        }
        let answers: Answers = serde_json::from_value(case["answers"].clone()).unwrap();
        let queries = Vec::from_iter(answers.keys().cloned());
        until_eq(text(&case["rule"]), async || ask(&queries).await, answers).await;
        for term in blocked {
            admin.must(Method::DELETE, &format!("blocklist/{term}"), "").await;
        }
    }
    admin.must(Method::POST, "import?replace=true&allowEmpty=true", "").await;
}

impl Shopper {
    pub async fn ask_each(&self, queries: &[String]) -> Answers {
        let mut answers = Answers::new();
        for query in queries {
            answers.insert(query.clone(), self.ask(query).await);
        }
        answers
    }
}
