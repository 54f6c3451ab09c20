//! Which phrases one blocked term hides.

use std::time::Duration;

use anyhow::{Context, Result};
use api::BlockedTerm;
use serde::Serialize;
use suggest::{Blocklist, Phrase};
use tokio::time::timeout;

use super::Admin;

const EXAMPLES: usize = 10;
const FAMILIES_AT_ONCE: usize = 2000;

#[derive(Default, Serialize)]
pub struct Reach {
    /// Whether or not another term hides them too.
    hides: usize,
    /// The most popular.
    examples: Vec<String>,
}

pub async fn of(admin: &Admin, term: &BlockedTerm, patience: Duration) -> Result<Reach> {
    timeout(patience, count(admin, term, patience)).await.context("counting the phrases took too long")?
}

async fn count(admin: &Admin, term: &BlockedTerm, patience: Duration) -> Result<Reach> {
    let (db, _turn) = (&admin.shared.db, admin.surveys.acquire().await?);
    let Some(version) = db.live_version().await? else { return Ok(Reach::default()) };
    let (view, blocklist) = (db.view(&version).await?, Blocklist::new(std::slice::from_ref(term)));
    let is_hidden = |it: &Phrase| it.score >= version.details.floor && blocklist.hides(&it.text, it.in_catalog);
    let (mut hides, mut best) = (0, Vec::new());
    for keys in db.families_holding(vec![term.term.clone()], Some(patience)).await?.chunks(FAMILIES_AT_ONCE) {
        let phrases = db.mentions_of(keys, &view).await?.into_families().into_iter().flat_map(|family| family.phrases);
        best.extend(phrases.filter(is_hidden).inspect(|_| hides += 1));
        best.sort_by(Phrase::by_popularity);
        best.truncate(EXAMPLES);
    }
    Ok(Reach { hides, examples: best.into_iter().map(|phrase| phrase.text).collect() })
}
