//! `/api/v1/explain`.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use axum::{
    Json,
    extract::{Query, State, rejection::QueryRejection},
};
use serde::Deserialize;
use suggest::{MAX_PHRASE_CHARS, tidy};

use super::{Admin, Refusal, Reply, patiently};
use crate::{
    Shared, clock,
    explain::{Evidence, Explanation, explain},
    hash::PhraseKey,
};

const SERVER_PATIENCE: Duration = Duration::from_secs(3);

#[derive(Deserialize)]
pub struct Parameters {
    q: String,
    phrase: String,
}

pub async fn answer(
    State(admin): State<Arc<Admin>>,
    parameters: Result<Query<Parameters>, QueryRejection>,
) -> Reply<Json<Explanation>> {
    let Query(Parameters { q: query, phrase }) = parameters?;
    if [&query, &phrase].iter().any(|text| text.chars().count() > MAX_PHRASE_CHARS) {
        return Err(Refusal::bad_request(format!("q and phrase may have {MAX_PHRASE_CHARS} characters")));
    }
    let phrase = tidy(&phrase);
    let (key, folded) = PhraseKey::of(&phrase).ok_or_else(|| Refusal::bad_request("phrase has no letter or digit"))?;
    let suggestions = ask(admin.servers.as_deref(), &query).await.map_err(|error| format!("{error:#}"));

    let Shared { db, learning, .. } = &*admin.shared;
    let evidence = patiently(async {
        let version = db.live_version().await?.context("no version is live yet")?;
        let (view, blocked) = (db.view(&version).await?, db.blocklist().await?.value);
        let family = db.mentions_of(&[folded], &view).await?.into_families().pop();
        Ok(Evidence {
            query,
            phrase,
            settings: version.details.recipe.index,
            floor: version.details.floor,
            min_searchers: learning.min_searchers,
            sources: db.sources_of(key, &view).await?,
            family: family.map(|family| family.phrases).unwrap_or_default(),
            terms: [blocked.spec, blocked.api].concat(),
            promoted: db.promotions().await?.value.at(clock::now() as i64),
            suggestions,
        })
    });
    Ok(Json(explain(evidence.await?)))
}

/// Only a server knows the rank, and it is what shoppers see.
async fn ask(servers: Option<&str>, query: &str) -> anyhow::Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Told {
        suggestions: Vec<String>,
        #[serde(default)]
        degraded: bool,
    }
    let url = format!("{}/api/v1/autocomplete", servers.context("no server is known")?);
    let client = reqwest::Client::builder().no_proxy().timeout(SERVER_PATIENCE).build()?;
    let told: Told = client.get(url).query(&[("q", query)]).send().await?.error_for_status()?.json().await?;
    ensure!(!told.degraded, "the server's answer was degraded");
    Ok(told.suggestions)
}
