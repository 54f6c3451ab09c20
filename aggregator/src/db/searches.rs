//! The history of each searched phrase. Every write here holds the index's lock.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use api::LearningSettings;
use deadpool_postgres::Transaction;
use suggest::Folded;
use tokio_postgres::{Row, types::Json};

use super::{Database, begin, for_each_key};
use crate::{
    clock::Time,
    hash::PhraseKey,
    learning::{Count, History, Pending, Tally},
};

const EXPIRED_AT_ONCE: i64 = 10_000;

impl Database {
    pub(super) async fn write_searches(
        &self,
        tx: &Transaction<'_>,
        tallies: &[Tally],
        salt: &[u8],
        learning: &LearningSettings,
    ) -> Result<()> {
        let families: Vec<i64> = tallies.iter().map(|tally| tally.key.family).collect();
        let sql = for_each_key(
            "SELECT family, phrase, count, counted_at, expires_at, anonymous, searchers, spellings
             FROM autocomplete.search WHERE index_id = $1 AND family",
        );
        let rows = tx.query_typed(&sql, params![self.id, families]).await?;
        let mut stored: HashMap<_, _> = rows.iter().map(|row| (key(row), history(row))).collect();
        let in_doubt = tallies.iter().filter(|tally| History::needs_vouching(stored.get(&tally.key), tally));
        let vouched = self.vouched(tx, &in_doubt.map(|tally| tally.key.family).collect()).await?;

        let decay = self.decay_in(tx.client(), learning.half_life).await?;
        let (mut columns, mut changed) = (Columns::default(), Vec::new());
        for tally in tallies {
            let vouched = vouched.contains(&tally.key);
            let Some(history) = History::after(stored.remove(&tally.key), tally, vouched, salt, learning, &decay)
            else {
                continue;
            };
            if vouched || history.pending.is_none() {
                changed.push(&tally.folded);
            }
            columns.push(tally, history);
        }
        let sql = "INSERT INTO autocomplete.search (index_id, family, phrase, count, counted_at, expires_at, anonymous, searchers, spellings, normalized)
                   SELECT $1, unnest($2), unnest($3), unnest($4), unnest($5), unnest($6), unnest($7), unnest($8), unnest($9), unnest($10)
                   ON CONFLICT (index_id, family, phrase) DO UPDATE
                   SET count = excluded.count, counted_at = excluded.counted_at, expires_at = excluded.expires_at,
                       anonymous = excluded.anonymous, searchers = excluded.searchers, spellings = excluded.spellings";
        let Columns { family, phrase, count, at, expires_at, anonymous, searchers, spellings, normalized } = columns;
        tx.execute_typed(
            sql,
            params![self.id, family, phrase, count, at, expires_at, anonymous, searchers, spellings, normalized],
        )
        .await?;
        self.log(tx, changed).await
    }

    /// The phrases of these families that the catalog or an import has.
    async fn vouched(&self, tx: &Transaction<'_>, families: &Vec<i64>) -> Result<HashSet<PhraseKey>> {
        if families.is_empty() {
            return Ok(HashSet::new());
        }
        let sql = for_each_key("SELECT family, phrase FROM autocomplete.suggestion WHERE index_id = $1 AND family");
        Ok(tx.query_typed(&sql, params![self.id, families]).await?.iter().map(key).collect())
    }

    /// Forgets the searches that stayed under the threshold for too long, with their searchers.
    pub(crate) async fn expire_searches(&self, now: Time) -> Result<()> {
        let mut client = self.client().await?;
        loop {
            let tx = begin(&mut client).await?;
            self.lock(&tx).await?;
            let sql = "DELETE FROM autocomplete.search WHERE ctid = ANY(ARRAY(
                           SELECT ctid FROM autocomplete.search WHERE index_id = $1 AND expires_at < $2 LIMIT $3
                       ))
                       RETURNING family, phrase, spellings -> 0 ->> 0";
            let expired = tx.query_typed(sql, params![self.id, now, EXPIRED_AT_ONCE]).await?;
            let vouched = self.vouched(&tx, &expired.iter().map(|row| key(row).family).collect()).await?;
            let rescored = expired.iter().filter(|row| vouched.contains(&key(row)));
            let rescored: Vec<_> = rescored.map(|row| Folded::new(row.get(2))).collect();
            self.log(&tx, &rescored).await?;
            tx.commit().await?;
            if expired.len() < EXPIRED_AT_ONCE as usize {
                return Ok(());
            }
        }
    }
}

fn key(row: &Row) -> PhraseKey {
    PhraseKey { family: row.get(0), phrase: row.get(1) }
}

fn history(row: &Row) -> History {
    let pending = row.get::<_, Option<Time>>(4).map(|expires_at| Pending {
        expires_at,
        anonymous: row.get::<_, i32>(5) as u64,
        searchers: row.get::<_, &[u8]>(6).as_chunks().0.iter().copied().map(i64::from_le_bytes).collect(),
    });
    History { count: Count { value: row.get(2), at: row.get(3) }, spellings: row.get::<_, Json<_>>(7).0, pending }
}

#[derive(Default)]
struct Columns<'a> {
    family: Vec<i64>,
    phrase: Vec<i64>,
    count: Vec<f64>,
    at: Vec<Time>,
    expires_at: Vec<Option<Time>>,
    anonymous: Vec<i32>,
    searchers: Vec<Vec<u8>>,
    spellings: Vec<Json<Vec<(String, u64)>>>,
    normalized: Vec<&'a str>,
}

impl<'a> Columns<'a> {
    fn push(&mut self, Tally { key, folded, .. }: &'a Tally, History { count, spellings, pending }: History) {
        self.family.push(key.family);
        self.phrase.push(key.phrase);
        self.normalized.push(folded.as_str());
        self.count.push(count.value);
        self.at.push(count.at);
        self.expires_at.push(pending.as_ref().map(|pending| pending.expires_at));
        let pending = pending.unwrap_or_default();
        self.anonymous.push(pending.anonymous as i32);
        self.searchers.push(pending.searchers.into_iter().flat_map(i64::to_le_bytes).collect());
        self.spellings.push(Json(spellings));
    }
}
