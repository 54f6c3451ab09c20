//! Reading everything that is said about phrases: all of them for a build, a few families for the publisher.

use std::pin::pin;

use anyhow::Result;
use futures::TryStreamExt;
use suggest::{Folded, Mentions};
use tokio_postgres::Row;

use super::{Database, begin, for_each_key};
use crate::{
    explain::Source,
    hash::{self, PhraseKey},
    learning::{Count, Stored, View},
};

const SUGGESTIONS: &str =
    "SELECT source, phrase, text, score, NULL::float8, NULL::boolean FROM autocomplete.suggestion WHERE index_id = $1";
const SEARCHES: &str = "SELECT NULL, phrase, spellings -> 0 ->> 0, count, counted_at, expires_at IS NULL
                        FROM autocomplete.search WHERE index_id = $1";

const OF_PHRASE: &str = "family = $2 AND phrase = $3";

impl Database {
    pub(crate) async fn all_mentions(&self, view: &View) -> Result<Mentions> {
        let mut client = self.client().await?;
        let tx = begin(&mut client).await?;
        // Statistics lag behind a large import, and a nested loop would then take hours.
        tx.batch_execute("SET LOCAL enable_nestloop = off; SET LOCAL statement_timeout = 0").await?;
        // Most searches under the threshold are of phrases that nobody vouches for, and stay in the database.
        let sql = format!(
            "{SUGGESTIONS} UNION ALL {SEARCHES} AND expires_at IS NULL UNION ALL {SEARCHES} AND expires_at IS NOT NULL
             AND phrase IN (SELECT phrase FROM autocomplete.suggestion WHERE index_id = $1)"
        );
        let mut mentions = Mentions::default();
        let mut rows = pin!(tx.query_typed_raw(&sql, params![self.id].clone()).await?);
        while let Some(row) = rows.try_next().await? {
            view.mention(stored(&row), &mut mentions);
        }
        Ok(mentions)
    }

    pub(crate) async fn mentions_of(&self, families: &[Folded], view: &View) -> Result<Mentions> {
        let families: Vec<i64> = families.iter().map(|family| hash::text(family.as_str())).collect();
        let sql = [SUGGESTIONS, SEARCHES].map(|rows| for_each_key(&format!("{rows} AND family"))).join(" UNION ALL ");
        let mut mentions = Mentions::default();
        for row in self.client().await?.query_typed(&sql, params![self.id, families]).await? {
            view.mention(stored(&row), &mut mentions);
        }
        Ok(mentions)
    }

    pub(crate) async fn sources_of(&self, key: PhraseKey, view: &View) -> Result<Vec<Source>> {
        let (client, values) = (self.client().await?, params![self.id, key.family, key.phrase]);
        let sql = format!("{SUGGESTIONS} AND {OF_PHRASE} UNION ALL {SEARCHES} AND {OF_PHRASE} ORDER BY 1, 3");
        let rows = client.query_typed(&sql, values).await?;
        let sql = format!(
            "SELECT anonymous + length(searchers) / 8 FROM autocomplete.search
             WHERE index_id = $1 AND {OF_PHRASE} AND expires_at IS NOT NULL"
        );
        let searchers = client.query_typed_opt(&sql, values).await?.map(|row| row.get::<_, i32>(0) as u32);
        let describe = |row: Stored| {
            let (text, score) = (row.text().to_owned(), view.weigh(&row).map(|(score, _)| score));
            let (source, searchers) = match row {
                Stored::Suggestion { source, .. } if source.starts_with("name:") => ("name", None),
                Stored::Suggestion { source, .. } => (source, None),
                Stored::Search { .. } => ("searches", searchers),
            };
            Source { source: source.into(), text, score, searchers }
        };
        Ok(rows.iter().map(stored).map(describe).collect())
    }
}

fn stored(row: &Row) -> Stored<'_> {
    let (text, score) = (row.get(2), row.get(3));
    match row.get(0) {
        Some(source) => Stored::Suggestion { source, phrase: row.get(1), text, score },
        None => Stored::Search { text, count: Count { value: score, at: row.get(4) }, learned: row.get(5) },
    }
}
