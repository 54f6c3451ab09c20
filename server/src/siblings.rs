//! Starting from another server's memory when Redis has nothing to give.
//!
//! A copy is a series of frames, each a length and then postcard: a [`Preface`], batches of changes, and an empty
//! batch. The snapshot follows.

use std::{
    io::{self, BufReader, Read, Write},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, bail};
use api::{IndexId, Revision, VersionId};
use axum::{
    Router,
    body::Body,
    extract,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use futures::TryStreamExt;
use keyspace::{BlockedTerms, Lookup, Posted, PromotedPhrases, RedisAccess, Replica};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use suggest::{Family, Index, Snapshot};
use tokio::{
    io::{AsyncWriteExt, DuplexStream},
    runtime::Handle,
    sync::Semaphore,
    task::spawn_blocking,
    time::timeout,
};
use tokio_util::io::{ReaderStream, StreamReader, SyncIoBridge};

use crate::state::State;

const PATH: &str = "/copy";
/// Copies take the giver's time and keep a replaced index in its memory. Each taker soon becomes a giver.
const COPIES_AT_ONCE: usize = 2;
const CHANGES_PER_FRAME: usize = 1000;
const BUFFER_BYTES: usize = 256 << 10;
const PATIENCE: Duration = Duration::from_secs(10);

/// The other servers of an index.
#[derive(Clone)]
pub struct Siblings {
    url: Option<String>,
    token: blake3::Hash,
}

#[derive(Serialize, Deserialize)]
pub struct Preface {
    version: VersionId,
    revision: Revision,
    pub blocked: Posted<BlockedTerms>,
    pub promoted: Option<Posted<PromotedPhrases>>,
}

impl Siblings {
    /// A copy goes only to a server with the same access to Redis, which could read it all there. So a pod that was
    /// given a wrong address never becomes ready, and never replaces a sound one.
    pub fn new(url: Option<String>, index: &IndexId, redis: &RedisAccess) -> Self {
        let access = serde_json::json!([index, redis.url, redis.authority, redis.cluster]).to_string();
        Self { url, token: blake3::derive_key("autocomplete-operator 2027-01 siblings", access.as_bytes()).into() }
    }

    pub(crate) fn routes(&self, state: Arc<State>) -> Router {
        let giver = Giver { state, token: self.token, turns: Semaphore::new(COPIES_AT_ONCE).into() };
        Router::new().route(PATH, get(give)).with_state(Arc::new(giver))
    }

    pub(crate) async fn copy(&self) -> anyhow::Result<(Preface, Replica)> {
        let url = format!("{}{PATH}", self.url.as_ref().context("no sibling is known")?);
        let client =
            reqwest::Client::builder().no_proxy().connect_timeout(PATIENCE / 5).read_timeout(PATIENCE).build()?;
        let response = client.get(url).bearer_auth(self.token).send().await?;
        if !response.status().is_success() {
            bail!("{}", response.text().await?);
        }
        let input = SyncIoBridge::new(StreamReader::new(response.bytes_stream().map_err(io::Error::other)));
        spawn_blocking(|| read(BufReader::with_capacity(BUFFER_BYTES, input))).await.expect("a panic ends the process")
    }
}

struct Giver {
    state: Arc<State>,
    /// Comparing two hashes takes constant time.
    token: blake3::Hash,
    turns: Arc<Semaphore>,
}

async fn give(extract::State(giver): extract::State<Arc<Giver>>, headers: HeaderMap) -> Response {
    let token = || headers.get(header::AUTHORIZATION)?.to_str().ok()?.strip_prefix("Bearer ")?.parse().ok();
    if token() != Some(giver.token) {
        return (StatusCode::UNAUTHORIZED, "the sibling reads another Redis, or with other credentials")
            .into_response();
    }
    let state = &giver.state;
    let (Some(live), Some(blocked)) = (state.live.load_full(), state.blocked.get()) else {
        return (StatusCode::SERVICE_UNAVAILABLE, "the sibling is not ready").into_response();
    };
    let Lookup::Memory(index) = &live.lookup else {
        return (StatusCode::CONFLICT, "with Redis placement, a sibling has no index to give").into_response();
    };
    let Ok(turn) = giver.turns.clone().try_acquire_owned() else {
        return (StatusCode::SERVICE_UNAVAILABLE, "the sibling is busy with other copies").into_response();
    };
    // The index is taken after its revision was, so it holds at least those changes.
    let (blocked, promoted, snapshot) =
        ((*blocked).clone(), state.promoted.get().as_deref().cloned(), index.snapshot());
    let preface = Preface { version: live.version, revision: live.revision, blocked, promoted };
    let (output, body) = tokio::io::duplex(BUFFER_BYTES);
    let output = Outlet(output);
    spawn_blocking(move || {
        // The taker notices a copy that is cut short.
        write(output, &preface, &snapshot).ok();
        drop(turn);
    });
    Body::from_stream(ReaderStream::with_capacity(body, BUFFER_BYTES)).into_response()
}

/// Gives up on a taker that has stopped reading, which would otherwise keep its turn.
struct Outlet(DuplexStream);

impl Write for Outlet {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Handle::current().block_on(timeout(PATIENCE, self.0.write(bytes)))?
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write(mut output: impl Write, preface: &Preface, snapshot: &Snapshot) -> io::Result<()> {
    write_frame(&mut output, preface)?;
    let mut changes = snapshot.changes();
    loop {
        let batch: Vec<Family> = changes.by_ref().take(CHANGES_PER_FRAME).collect();
        write_frame(&mut output, &batch)?;
        if batch.is_empty() {
            return snapshot.write(output);
        }
    }
}

fn read(mut input: impl Read) -> anyhow::Result<(Preface, Replica)> {
    let preface: Preface = read_frame(&mut input)?;
    let mut changes = Vec::new();
    while let Some(batch) = Some(read_frame::<Vec<Family>>(&mut input)?).filter(|batch| !batch.is_empty()) {
        changes.extend(batch);
    }
    let index = Index::read_snapshot(input)?;
    index.apply(changes);
    let replica = Replica::of_index(preface.version, preface.revision, index);
    Ok((preface, replica))
}

fn write_frame(output: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_stdvec(value).expect("a copy is plain data");
    output.write_all(&(bytes.len() as u64).to_le_bytes())?;
    output.write_all(&bytes)
}

fn read_frame<T: DeserializeOwned>(input: &mut impl Read) -> anyhow::Result<T> {
    let (mut length, mut frame) = ([0; 8], Vec::new());
    input.read_exact(&mut length)?;
    input.take(u64::from_le_bytes(length)).read_to_end(&mut frame)?;
    postcard::from_bytes(&frame).context("the copy cannot be read")
}
