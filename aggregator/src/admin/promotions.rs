//! `/api/v1/promotions`.

use std::sync::Arc;

use api::Promotion;
use axum::{
    Json,
    extract::{
        Path, State,
        rejection::{BytesRejection, PathRejection},
    },
    http::StatusCode,
};
use bytes::Bytes;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Admin, Refusal, Reply,
    entry::{options, words},
    patiently,
};
use crate::db::{MAX_PROMOTIONS, Removal};

#[derive(Serialize)]
pub struct Listing {
    promotions: Vec<Entry>,
}

#[derive(Serialize)]
pub struct Entry {
    phrase: String,
    from: Option<Timestamp>,
    until: Option<Timestamp>,
    source: &'static str,
}

impl Entry {
    fn new(Promotion { phrase, from, until }: Promotion, source: &'static str) -> Self {
        let [from, until] = [from, until].map(|second| Timestamp::from_second(second?).ok());
        Self { phrase, from, until, source }
    }
}

/// A misspelt `until` would promote for ever, so no field is ignored.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    until: Option<Timestamp>,
}

pub async fn list(State(admin): State<Arc<Admin>>) -> Reply<Json<Listing>> {
    let (promoted, now) = (patiently(admin.shared.db.promotions()).await?.value, Timestamp::now().as_second());
    let entries = |promotions: Vec<Promotion>, source| {
        promotions.into_iter().filter(move |it| !it.has_ended(now)).map(move |it| Entry::new(it, source))
    };
    Ok(Json(Listing { promotions: entries(promoted.spec, "spec").chain(entries(promoted.api, "api")).collect() }))
}

pub async fn promote(
    State(admin): State<Arc<Admin>>,
    phrase: Result<Path<String>, PathRejection>,
    body: Result<Bytes, BytesRejection>,
) -> Reply<Json<Entry>> {
    let (Options { until }, now) = (options(&body?)?, Timestamp::now());
    if let Some(until) = until.filter(|until| *until <= now) {
        return Err(Refusal::bad_request(format!("until is {until}, which has passed")));
    }
    let promotion = Promotion { phrase: words(&phrase?)?, from: None, until: until.map(Timestamp::as_second) };
    if !patiently(admin.shared.db.promote(&promotion, now.as_second())).await? {
        let reason = format!("{MAX_PROMOTIONS} phrases are promoted already, which is the limit");
        return Err(Refusal::new(StatusCode::CONFLICT, reason));
    }
    admin.shared.notices_changed.notify_one();
    Ok(Json(Entry::new(promotion, "api")))
}

pub async fn demote(State(admin): State<Arc<Admin>>, phrase: Result<Path<String>, PathRejection>) -> Reply<StatusCode> {
    let phrase = words(&phrase?)?;
    match patiently(admin.shared.db.demote(&phrase)).await? {
        Removal::Done => {
            admin.shared.notices_changed.notify_one();
            Ok(StatusCode::NO_CONTENT)
        }
        Removal::Absent => Err(Refusal::new(StatusCode::NOT_FOUND, format!("{phrase:?} is not promoted"))),
        Removal::InSpec => {
            Err(Refusal::new(StatusCode::CONFLICT, format!("{phrase:?} is in spec.flashSales; remove it there")))
        }
    }
}
