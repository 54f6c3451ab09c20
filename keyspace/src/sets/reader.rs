//! Answering from the sets of one version, with as few reads as may be and without waiting long for any.

use std::{
    cell::{Cell, RefCell},
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use api::{IndexSettings, VersionId};
use futures::future::join_all;
use suggest::{
    MAX_SUGGESTIONS, Suggestions,
    sets::{self, Need, ReadySet, Shelf},
};
use tokio::time::{Instant, timeout_at};

use super::{
    cache::Cache,
    fetch::{Fetcher, Found},
};
use crate::{Answer, Keyspace, Question, Result};

const ANSWER_BYTES: usize = 44 << 20;

pub struct SetReader {
    settings: IndexSettings,
    fetcher: Arc<Fetcher>,
    answers: Cache<Remembered>,
}

#[derive(Clone)]
struct Remembered {
    /// One a line.
    suggestions: Arc<str>,
    /// Of the blocklist and the promotions. It is of no use under any others.
    editions: [u64; 2],
}

impl SetReader {
    /// Connects, so that the first request does not have to.
    pub(crate) async fn open(keyspace: &Keyspace, version: VersionId, settings: IndexSettings) -> Result<Self> {
        let fetcher = Fetcher::new(keyspace.clone(), version);
        fetcher.fetch(sets::FIRST, false).await?;
        Ok(Self { settings, fetcher: fetcher.into(), answers: Cache::new(ANSWER_BYTES) })
    }

    /// Whether a set that should be there was not.
    pub fn has_lost(&self) -> bool {
        self.fetcher.lost.load(Ordering::Relaxed)
    }

    pub(crate) async fn suggest(&self, question: Question<'_>, patience: Duration) -> Answer {
        let (key, now) = (question.query.key(), Instant::now());
        let editions = [question.blocklist.edition(), question.promotions.edition()];
        let answer =
            |lines: &str, degraded| Answer { suggestions: lines.lines().take(question.limit).collect(), degraded };
        let old = self.answers.get(&key).filter(|old| old.value.editions == editions);
        if let Some(old) = old.as_ref().filter(|old| old.is_fresh(now)) {
            return answer(&old.value.suggestions, false);
        }
        // Boxed, so that the many requests that end above have a small future.
        let (suggestions, read_at) = Box::pin(self.look_up(question, now, now + patience)).await;
        let lines = Vec::from_iter(suggestions.iter()).join("\n");
        let Some(read_at) = read_at else {
            return answer(old.as_ref().map_or(&lines, |old| &old.value.suggestions), true);
        };
        self.answers.insert(&key, lines.len(), Remembered { suggestions: lines.as_str().into(), editions }, read_at);
        answer(&lines, false)
    }

    /// With the time of the oldest read behind them, unless some set could not be had.
    async fn look_up(
        &self,
        question: Question<'_>,
        began: Instant,
        deadline: Instant,
    ) -> (Suggestions, Option<Instant>) {
        let Question { query, blocklist, promotions, .. } = question;
        let (fetcher, wanted, oldest) = (&self.fetcher, RefCell::default(), began.into());
        let mut visit =
            Visit { fetcher, began, fetched: Vec::new(), wanted, oldest, degraded: false, fell_short: false.into() };
        loop {
            visit.oldest.set(began);
            visit.fell_short.set(false);
            let suggestions = sets::suggest(&visit, &self.settings, query, MAX_SUGGESTIONS, blocklist, promotions);
            let wanted = visit.wanted.take();
            if wanted.is_empty() || visit.degraded {
                return (suggestions, (!visit.degraded && !visit.fell_short.get()).then(|| visit.oldest.get()));
            }
            let reads = join_all(wanted.iter().map(|(name, need)| fetcher.read(name, *need, began)));
            let found = timeout_at(deadline, reads).await.ok();
            match found.and_then(|found| found.into_iter().collect::<Option<Vec<_>>>()) {
                Some(found) => visit.fetched.extend(wanted.into_iter().map(|(name, _)| name).zip(found)),
                None => visit.degraded = true,
            }
        }
    }
}

/// One request's view of the sets.
struct Visit<'a> {
    fetcher: &'a Fetcher,
    began: Instant,
    /// Held here as well, because the cache need not keep what it is given.
    fetched: Vec<(String, Found)>,
    wanted: RefCell<Vec<(String, Need)>>,
    oldest: Cell<Instant>,
    degraded: bool,
    fell_short: Cell<bool>,
}

impl Shelf for Visit<'_> {
    fn get(&self, name: &str, need: Need) -> Option<Arc<ReadySet>> {
        let serves = |(own, found): &&(String, Found)| own == name && (need < Need::Scores || found.value.has_scores());
        if let Some((_, found)) = self.fetched.iter().find(serves) {
            self.oldest.set(self.oldest.get().min(found.read_at));
            return Some(found.value.clone());
        }
        let found = self.fetcher.cached(name, need);
        match &found {
            Some(found) if need == Need::Way && found.value.has_branches() => {}
            Some(found) if found.is_fresh(self.began) => self.oldest.set(self.oldest.get().min(found.read_at)),
            _ => self.wanted.borrow_mut().push((name.to_owned(), need)),
        }
        Some(found?.value)
    }

    fn fall_short(&self, name: &str) {
        self.fell_short.set(true);
        self.fetcher.expire_soon(name, self.began);
    }

    fn spare(&self, name: &str) -> Option<Arc<ReadySet>> {
        self.degraded.then(|| self.get(name, Need::Phrases))?
    }
}
