//! What both placements must answer, on one Redis and on a cluster.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng, rngs::StdRng, seq::IndexedRandom};
use reqwest::Method;

use crate::support::*;

#[tokio::test]
async fn pod_placement_conforms() {
    conform(Stack::placed("Pod").await, 1).await;
}

#[tokio::test]
async fn redis_placement_conforms() {
    conform(Stack::placed("Redis").await, 2).await;
}

#[tokio::test]
async fn both_conform_on_a_valkey_cluster() {
    let cluster = RedisCluster::start("valkey-server").await;
    conform(Stack::placed("Redis").await.on(&cluster), 3).await;
    let keys = cluster.ask_each("master", "DBSIZE").await;
    assert!(keys.iter().all(|count| count.trim().parse::<u32>().unwrap() > 20), "{keys:?}");
    let calls = cluster.ask_each("slave", "INFO commandstats").await;
    assert!(calls.len() == 3 && calls.iter().all(|calls| calls.contains("cmdstat_zrange:")), "{calls:?}");
    cluster.ask_each("master", "FLUSHALL").await;
    conform(Stack::placed("Pod").await.on(&cluster), 4).await;
}

async fn conform(stack: Stack, seed: u64) {
    let aggregator = stack.start().await.0;
    follow_each_rule(&aggregator.admin(), false, async |queries| stack.fresh_answers(queries).await).await;
    agree_with_the_model(&stack, &aggregator, seed).await;
}

/// Few and alike, so that sets overflow. Without marks, so that the model needs no text rules.
const WORDS: &[&str] = &["ba", "ban", "banh", "bo", "ao", "an", "may", "maybay", "nam"];

#[derive(Default)]
struct Model {
    imported: BTreeMap<String, u32>,
    products: BTreeMap<u32, (String, u32)>,
    searches: BTreeMap<String, u32>,
    blocked: BTreeSet<String>,
}

fn phrase(rng: &mut StdRng, most_words: usize) -> String {
    let count = rng.random_range(1..=most_words);
    Vec::from_iter((0..count).map(|_| *WORDS.choose(rng).unwrap())).join(" ")
}

impl Model {
    async fn step(&mut self, admin: &Admin, rng: &mut StdRng, number: usize) {
        match number % 6 {
            kind @ (0 | 3) => {
                let rows = BTreeMap::from_iter((0..900).map(|_| (phrase(rng, 4), rng.random_range(1..500_u32))));
                let file = String::from_iter(rows.iter().map(|(text, score)| format!("{text}\t{score}\n")));
                admin.must(Method::POST, &format!("import?replace={}", kind == 0), &file).await;
                self.imported.retain(|_, _| kind != 0);
                self.imported.extend(rows);
            }
            1 => {
                let mut events = Vec::new();
                for _ in 0..300 {
                    let (id, name, weight) = (rng.random_range(0..200), phrase(rng, 5), rng.random_range(1..900));
                    let deleted = rng.random_bool(0.4);
                    events.push(json!({"id": id, "name": name, "weight": weight, "deleted": deleted}));
                    self.products.remove(&id);
                    self.products.extend((!deleted).then_some((id, (name, weight))));
                }
                admin.events("product", events).await;
            }
            4 => {
                let queries = Vec::from_iter((0..2000).map(|_| phrase(rng, 3)));
                admin.events("search", queries.iter().map(|query| json!({"query": query}))).await;
                queries.into_iter().for_each(|query| *self.searches.entry(query).or_default() += 1);
            }
            _ => {
                if let Some(term) = self.blocked.pop_first() {
                    admin.must(Method::DELETE, &format!("blocklist/{term}"), "").await;
                }
                for term in [phrase(rng, 1), phrase(rng, 2)] {
                    admin.block(&term).await;
                    self.blocked.insert(term);
                }
            }
        }
    }

    fn scores(&self) -> BTreeMap<String, u32> {
        let mut scores = self.imported.clone();
        self.products.values().for_each(|(name, weight)| *scores.entry(name.clone()).or_default() += weight);
        for (query, count) in &self.searches {
            if *count >= 5 || scores.contains_key(query) {
                *scores.entry(query.clone()).or_default() += count;
            }
        }
        scores.retain(|text, _| !self.blocked.iter().any(|term| format!(" {text} ").contains(&format!(" {term} "))));
        scores
    }
}

/// Searches decay a little, so phrases of one score may come in any order.
fn is_right(scores: &BTreeMap<String, u32>, query: &str, told: &[String]) -> bool {
    let rank = |text: &String| {
        let at = format!(" {text} ").find(&format!(" {query}"))?;
        Some((at > 0, std::cmp::Reverse(*scores.get(text)?)))
    };
    let mut wanted = Vec::from_iter(scores.keys().map(rank).filter(Option::is_some));
    wanted.sort();
    told.iter().map(rank).eq(wanted.into_iter().take(10)) && BTreeSet::from_iter(told).len() == told.len()
}

async fn agree_with_the_model(stack: &Stack, aggregator: &Pod, seed: u64) {
    let (mut model, mut rng) = (Model::default(), StdRng::seed_from_u64(seed));
    for number in 0..14 {
        model.step(&aggregator.admin(), &mut rng, number).await;
        if number == 9 {
            stack.rebuild(aggregator, 2).await;
        }
        let queries = Vec::from_iter((0..60).map(|_| {
            let text = phrase(&mut rng, 3) + " ";
            text[..rng.random_range(2..=text.len())].to_owned()
        }));
        let scores = model.scores();
        let wrong = async || {
            let mut answers = stack.fresh_answers(&queries).await;
            answers.retain(|query, told| !is_right(&scores, query, told));
            answers
        };
        until(&format!("right answers after step {number}"), wrong, BTreeMap::is_empty).await;
    }
}
