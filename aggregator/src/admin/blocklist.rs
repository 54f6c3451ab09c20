//! `/api/v1/blocklist`.

use std::sync::Arc;

use api::BlockedTerm;
use axum::{
    Json,
    extract::{
        Path, State,
        rejection::{BytesRejection, PathRejection},
    },
    http::StatusCode,
};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{
    Admin, Refusal, Reply,
    entry::{options, words},
    patiently,
};
use crate::db::Removal;

/// The same limit as in the resource.
const MAX_EXCEPTIONS: usize = 100;

#[derive(Serialize)]
pub struct Listing {
    terms: Vec<Entry>,
}

#[derive(Serialize)]
pub struct Entry {
    #[serde(flatten)]
    term: BlockedTerm,
    source: &'static str,
}

/// A misspelt option would block less than the caller meant, so none is ignored.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    any_marks: bool,
    except: Vec<String>,
}

pub async fn list(State(admin): State<Arc<Admin>>) -> Reply<Json<Listing>> {
    let blocked = patiently(admin.shared.db.blocklist()).await?.value;
    let entries = |terms: Vec<_>, source| terms.into_iter().map(move |term| Entry { term, source });
    let mut terms: Vec<_> = entries(blocked.spec, "spec").chain(entries(blocked.api, "api")).collect();
    terms.sort_by(|a, b| a.term.term.cmp(&b.term.term));
    Ok(Json(Listing { terms }))
}

pub async fn block(
    State(admin): State<Arc<Admin>>,
    term: Result<Path<String>, PathRejection>,
    body: Result<Bytes, BytesRejection>,
) -> Reply<Json<Entry>> {
    let options: Options = options(&body?)?;
    if options.except.len() > MAX_EXCEPTIONS {
        return Err(Refusal::bad_request(format!("except has more than {MAX_EXCEPTIONS} phrases")));
    }
    let except = options.except.iter().map(|phrase| words(phrase)).collect::<Reply<_>>()?;
    let term = BlockedTerm { term: words(&term?)?, any_marks: options.any_marks, except };
    patiently(admin.shared.db.block(&term)).await?;
    admin.shared.notices_changed.notify_one();
    Ok(Json(Entry { term, source: "api" }))
}

pub async fn unblock(State(admin): State<Arc<Admin>>, term: Result<Path<String>, PathRejection>) -> Reply<StatusCode> {
    let term = words(&term?)?;
    match patiently(admin.shared.db.unblock(&term)).await? {
        Removal::Done => {
            admin.shared.notices_changed.notify_one();
            Ok(StatusCode::NO_CONTENT)
        }
        Removal::Absent => Err(Refusal::new(StatusCode::NOT_FOUND, format!("{term:?} is not blocked"))),
        Removal::InSpec => {
            Err(Refusal::new(StatusCode::CONFLICT, format!("{term:?} is in spec.blocklist; remove it there")))
        }
    }
}
