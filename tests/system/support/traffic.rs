//! Reads and writes that go on while something else happens.

use std::collections::BTreeMap;

use futures::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::*;

/// Ends a background task whose test hangs.
const MAX_ROUNDS: usize = 30_000;

struct Background<T> {
    stop: CancellationToken,
    task: JoinHandle<T>,
}

impl<T: Send + 'static> Background<T> {
    fn start<F: Future<Output = T> + Send + 'static>(work: impl FnOnce(CancellationToken) -> F) -> Self {
        let stop = CancellationToken::new();
        Self { task: tokio::spawn(work(stop.clone())), stop }
    }

    async fn finish(self) -> T {
        self.stop.cancel();
        self.task.await.unwrap()
    }
}

/// Asks about [`Shop::PHRASES`] through the Service, on kept and on new connections.
pub struct Reads(Background<(usize, Vec<String>)>);

impl Reads {
    pub async fn start(index: &Index) -> Self {
        let kept = index.shopper().await;
        Self(Background::start(async move |stop| {
            let (mut rounds, mut faults) = (0, Vec::new());
            while rounds < MAX_ROUNDS && !stop.is_cancelled() {
                let new = Shopper::new(kept.url.clone());
                for (shopper, query, wanted) in
                    [(&kept, "ao th", &["Áo thun nam", "Áo thun cotton"][..]), (&new, "mua s", &["Mua sách"])]
                {
                    match shopper.try_ask(query).await {
                        Ok((_, answer)) if answer == wanted => {}
                        other => faults.push(format!("{query}: {other:?}")),
                    }
                }
                rounds += 1;
                pause(0.02).await;
            }
            (rounds, faults)
        }))
    }

    /// Up to 300 requests a second, from clients that never reconnect unless they are asked to.
    pub async fn rush(index: &Index) -> Self {
        let url = index.shopper().await.url;
        let shoppers = Vec::from_iter((0..15).map(|_| Shopper::new(url.clone())));
        Self(Background::start(async move |stop| {
            let (mut rounds, mut faults) = (0, Vec::new());
            while rounds < MAX_ROUNDS && !stop.is_cancelled() {
                let answers = join_all(shoppers.iter().map(|shopper| shopper.try_ask("ao k"))).await;
                let wrong = answers.into_iter().filter(|it| !it.as_ref().is_ok_and(|(_, told)| *told == ["Áo khoác"]));
                faults.extend(wrong.map(|answer| format!("{answer:?}")));
                rounds += 1;
                pause(0.05).await;
            }
            (rounds, faults)
        }))
    }

    pub async fn assert_all_were_right(self) {
        let (rounds, faults) = self.0.finish().await;
        assert!(
            rounds > 0 && faults.is_empty(),
            "{} wrong in {rounds} rounds: {:#?}",
            faults.len(),
            &faults[..faults.len().min(5)]
        );
    }
}

/// Products that are added, renamed and deleted, and searches, with a model of what they add up to.
pub struct Writes(Background<Model>);

#[derive(Default)]
pub struct Model {
    products: BTreeMap<String, (String, u64)>,
    searches: BTreeMap<String, u64>,
}

impl Writes {
    pub fn start(topics: &Topics, seed: u64) -> Self {
        let topics = topics.clone();
        Self(Background::start(async move |stop| {
            let (mut model, mut rng) = (Model::default(), StdRng::seed_from_u64(seed));
            for _ in (0..MAX_ROUNDS).take_while(|_| !stop.is_cancelled()) {
                let (product, search) = (model.next_product(&mut rng, "p"), model.next_search(&mut rng));
                tokio::join!(topics.product.send([product]), topics.search.send([search]));
                pause(0.03).await;
            }
            model
        }))
    }

    pub async fn finish(self) -> Model {
        self.0.finish().await
    }
}

impl Model {
    const GROUPS: u32 = 12;

    /// No group has over ten phrases, so one query shows all of it.
    fn phrase(rng: &mut StdRng, kind: &str) -> String {
        format!("{kind} {:02} số {}", rng.random_range(0..Self::GROUPS), rng.random_range(0..10))
    }

    pub fn next_product(&mut self, rng: &mut StdRng, id_prefix: &str) -> Value {
        let id = format!("{id_prefix}{}", rng.random_range(0..60));
        if rng.random_bool(0.25) {
            self.products.remove(&id);
            return json!({"id": id, "deleted": true});
        }
        let (name, weight) = (Self::phrase(rng, "Hàng"), rng.random_range(1..1000));
        self.products.insert(id.clone(), (name.clone(), weight));
        json!({"id": id, "name": name, "weight": weight})
    }

    pub fn next_search(&mut self, rng: &mut StdRng) -> Value {
        let query = Self::phrase(rng, "tìm");
        *self.searches.entry(query.clone()).or_default() += 1;
        json!({"query": query})
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.products.extend(other.products);
        other.searches.into_iter().for_each(|(query, count)| *self.searches.entry(query).or_default() += count);
        self
    }

    pub fn searches(&self) -> i64 {
        self.searches.values().sum::<u64>() as i64
    }

    /// Waits until the shopper is told exactly the model's phrases, most popular first.
    pub async fn until_served_to(&self, shopper: &Shopper) {
        let mut scores = self.searches.clone();
        scores.retain(|_, count| *count >= 5);
        self.products.values().for_each(|(name, weight)| *scores.entry(name.clone()).or_default() += weight);
        for prefix in (0..Self::GROUPS).flat_map(|group| ["Hàng", "tìm"].map(|kind| format!("{kind} {group:02} "))) {
            let wanted: BTreeMap<_, _> = scores.iter().filter(|(phrase, _)| phrase.starts_with(&prefix)).collect();
            // An empty group is answered with near misses from the others.
            let look =
                async || Vec::from_iter(shopper.ask(&prefix).await.into_iter().filter(|it| it.starts_with(&prefix)));
            until(&format!("{wanted:?}"), look, |told| {
                let told: Option<Vec<_>> = told.iter().map(|phrase| wanted.get(phrase)).collect();
                told.is_some_and(|told| told.len() == wanted.len() && told.is_sorted_by(|a, b| a >= b))
            })
            .await;
        }
    }
}
