//! `/api/v1/blocklist`.

use std::{sync::Arc, time::Duration};

use api::BlockedTerm;
use axum::{
    Json,
    extract::{
        Path, Query, State,
        rejection::{BytesRejection, PathRejection, QueryRejection},
    },
    http::StatusCode,
};
use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{
    Admin, PATIENCE, Refusal, Reply,
    entry::{options, words},
    patiently,
    reach::{self, Reach},
};
use crate::db::Removal;

/// The same limit as in the resource.
const MAX_EXCEPTIONS: usize = 100;
/// The block is in force by then, so its reply does not wait long.
const REACH_PATIENCE: Duration = Duration::from_secs(10);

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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    #[serde(flatten)]
    entry: Entry,
    dry_run: bool,
    #[serde(flatten)]
    reach: Option<Reach>,
}

/// A misspelt `dryRun` would block for real.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Parameters {
    dry_run: bool,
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
    parameters: Result<Query<Parameters>, QueryRejection>,
    body: Result<Bytes, BytesRejection>,
) -> Reply<Json<Receipt>> {
    let dry_run = parameters?.dry_run;
    let options: Options = options(&body?)?;
    if options.except.len() > MAX_EXCEPTIONS {
        return Err(Refusal::bad_request(format!("except has more than {MAX_EXCEPTIONS} phrases")));
    }
    let except = options.except.iter().map(|phrase| words(phrase)).collect::<Reply<_>>()?;
    let term = BlockedTerm { term: words(&term?)?, any_marks: options.any_marks, except };
    let reach = if dry_run {
        Some(reach::of(&admin, &term, PATIENCE).await?)
    } else {
        patiently(admin.shared.db.block(&term)).await?;
        admin.shared.notices_changed.notify_one();
        reach::of(&admin, &term, REACH_PATIENCE).await.ok()
    };
    Ok(Json(Receipt { entry: Entry { term, source: "api" }, dry_run, reach }))
}

pub async fn unblock(
    State(admin): State<Arc<Admin>>,
    term: Result<Path<String>, PathRejection>,
    parameters: Result<Query<Parameters>, QueryRejection>,
) -> Reply<StatusCode> {
    if parameters?.dry_run {
        return Err(Refusal::bad_request("only PUT has a dry run, which also shows what an unblock would bring back"));
    }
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
