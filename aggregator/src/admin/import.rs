//! `/api/v1/import`.

use std::{
    io::{self, Read},
    mem,
    sync::Arc,
    time::Duration,
};

use axum::{
    Json,
    body::{Body, HttpBody},
    extract::{Query, State, rejection::QueryRejection},
    http::StatusCode,
};
use futures::{StreamExt, stream};
use serde::Deserialize;
use suggest::{Columns, FileError, read_phrases};
use tokio::{sync::mpsc, time::timeout};
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::{Admin, Refusal, Reply, patiently};
use crate::{
    db::{ImportChunk, Imported},
    off_thread,
};

const MAX_FILE_BYTES: u64 = 4 << 30;
const MAX_SOURCE_BYTES: usize = 100;
const MAX_PAUSE: Duration = Duration::from_secs(60);

/// A misspelt `source` would write to the default one, so no parameter is ignored.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    source: Option<String>,
    #[serde(default)]
    replace: bool,
    #[serde(default)]
    allow_empty: bool,
    text_column: Option<String>,
    score_column: Option<String>,
}

pub async fn import(
    State(admin): State<Arc<Admin>>,
    options: Result<Query<Options>, QueryRejection>,
    body: Body,
) -> Reply<Json<Imported>> {
    let Query(Options { source, replace, allow_empty, text_column, score_column }) = options?;
    let source = source.unwrap_or_else(|| "default".into());
    if source.is_empty() || source.len() > MAX_SOURCE_BYTES || source.contains(char::is_control) {
        return Err(Refusal::bad_request(format!("source must be a name of 1 to {MAX_SOURCE_BYTES} bytes")));
    }
    if body.size_hint().lower() > MAX_FILE_BYTES {
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, TOO_LARGE));
    }
    let _turn = patiently(async { Ok(admin.imports.acquire().await?) }).await?;

    let (sender, receiver) = mpsc::channel(2);
    let (mut file, columns) = (blocking_reader(body), Columns { text: text_column, score: score_column });
    let name = source.clone();
    let reading = off_thread(move || {
        let error = send_rows(&mut file, &name, &columns, replace && !allow_empty, sender).err();
        // Most clients read no reply, and so no reason, until they have sent all of the body.
        if !matches!(&error, Some(Unusable::File(error)) if error.is_io()) {
            io::copy(&mut file, &mut io::sink()).ok();
        }
        error.map_or(Ok(()), |error| Err(Refusal::bad_request(format!("{error}; nothing was imported"))))
    });
    let (read, imported) = tokio::join!(reading, admin.shared.db.import(&source, replace, receiver));
    read?;
    let imported = imported?.expect("a file that was read to its end is imported");
    admin.shared.metrics.imported.inc_by(imported.rows);
    admin.shared.phrases_changed.notify_one();
    Ok(Json(imported))
}

const TOO_LARGE: &str = "a phrase file may have 4 GiB";

fn blocking_reader(body: Body) -> impl Read + Send {
    let pieces = stream::try_unfold((body.into_data_stream(), 0), async |(mut body, received)| {
        let next = timeout(MAX_PAUSE, body.next()).await.map_err(|_| io::Error::other("the upload stalled"))?;
        let Some(piece) = next.transpose().map_err(io::Error::other)? else { return Ok(None) };
        match received + piece.len() as u64 {
            received if received > MAX_FILE_BYTES => Err(io::Error::other(TOO_LARGE)),
            received => Ok(Some((piece, (body, received)))),
        }
    });
    SyncIoBridge::new(StreamReader::new(Box::pin(pieces.fuse())))
}

#[derive(Debug, thiserror::Error)]
enum Unusable {
    #[error(transparent)]
    File(#[from] FileError),
    /// It is what a failed export leaves.
    #[error("the file has no phrase, so replace would drop the whole source; if that is meant, add allowEmpty=true")]
    Empty,
}

/// Stops early without an error if the database has stopped listening, since that has an error of its own.
fn send_rows(
    file: impl Read,
    source: &str,
    columns: &Columns,
    needs_a_row: bool,
    sender: mpsc::Sender<Option<ImportChunk>>,
) -> Result<(), Unusable> {
    let (mut rows, mut chunk) = (read_phrases(file, columns).peekable(), ImportChunk::new(source));
    if needs_a_row && rows.peek().is_none() {
        return Err(Unusable::Empty);
    }
    for row in rows {
        chunk.push(row?);
        if chunk.is_full() && sender.blocking_send(Some(mem::replace(&mut chunk, ImportChunk::new(source)))).is_err() {
            return Ok(());
        }
    }
    for last in [Some(chunk), None] {
        sender.blocking_send(last).ok();
    }
    Ok(())
}
