//! The client of the PostgreSQL peer. It folds texts and queries as the server does, on its own core.

use std::{
    cell::RefCell,
    fs::{self, File},
    path::{Path, PathBuf},
    pin::pin,
    time::{Duration, Instant},
};

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::json;
use suggest::{Columns, Row, read_phrases};
use tokio_postgres::{Client, NoTls, Statement, binary_copy::BinaryCopyInWriter, types::Type};

use crate::{corpus::fold_typed, latency::summarize};

/// As many as wrk has.
const IN_FLIGHT: usize = 32;
/// Each is a process, and on one core a few that get pipelined queries do more than many.
const CONNECTIONS: usize = 4;

#[derive(clap::Args)]
pub struct Options {
    url: String,
    #[command(subcommand)]
    task: Task,
}

#[derive(clap::Subcommand)]
enum Task {
    /// Copy a phrase file into the table phrase (folded, text, score)
    Fill { phrases: PathBuf },
    /// Print the statement's suggestions for each query, as the read API would
    Ask { statement: String, queries: PathBuf },
    /// Send the queries in a loop, starting after `skip` of them
    Load { statement: String, queries: PathBuf, seconds: u64, skip: usize },
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(Options { url, task }: Options) -> Result<()> {
    match task {
        Task::Fill { phrases } => fill(connect(&url).await?, &phrases).await?,
        Task::Ask { statement, queries } => {
            let peer = Peer::open(&url, &statement).await?;
            for query in fs::read_to_string(queries)?.lines() {
                println!("{}", json!({"suggestions": peer.suggest(query).await?}));
            }
        }
        Task::Load { statement, queries, seconds, skip } => {
            let peers = try_join_all((0..CONNECTIONS).map(|_| Peer::open(&url, &statement))).await?;
            let queries = fs::read_to_string(queries)?;
            let queries: Vec<&str> = queries.lines().collect();
            load(&peers, queries.iter().copied().cycle().skip(skip), Duration::from_secs(seconds)).await?;
        }
    }
    Ok(())
}

async fn connect(url: &str) -> Result<Client> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

async fn fill(client: Client, phrases: &Path) -> Result<()> {
    let sink = client.copy_in("COPY phrase (folded, text, score) FROM STDIN BINARY").await?;
    let mut writer = pin!(BinaryCopyInWriter::new(sink, &[Type::TEXT, Type::TEXT, Type::FLOAT8]));
    for row in read_phrases(File::open(phrases)?, &Columns::default()) {
        let Row { text, score } = row?;
        // With a space at its end, a phrase also matches a query that has finished its last word.
        writer.as_mut().write(&[&fold_typed(&format!("{text} ")), &text, &score]).await?;
    }
    writer.finish().await?;
    Ok(())
}

async fn load(peers: &[Peer], queries: impl Iterator<Item = &str>, length: Duration) -> Result<()> {
    let (queries, start) = (RefCell::new(queries), Instant::now());
    let next_query = || queries.borrow_mut().next().filter(|_| start.elapsed() < length);
    let keep_asking = async |peer: &Peer| {
        let mut latencies = Vec::new();
        while let Some(query) = next_query() {
            let sent = Instant::now();
            peer.suggest(query).await?;
            latencies.push(sent.elapsed());
        }
        anyhow::Ok(latencies)
    };
    let latencies = try_join_all(peers.iter().cycle().take(IN_FLIGHT).map(keep_asking)).await?;
    println!("{}", summarize(latencies.concat(), start.elapsed())?);
    Ok(())
}

struct Peer {
    client: Client,
    statement: Statement,
}

impl Peer {
    async fn open(url: &str, statement: &str) -> Result<Self> {
        let client = connect(url).await?;
        Ok(Self { statement: client.prepare(statement).await?, client })
    }

    async fn suggest(&self, query: &str) -> Result<Vec<String>> {
        let rows = self.client.query(&self.statement, &[&fold_typed(query)]).await?;
        Ok(rows.iter().map(|row| row.try_get(0)).collect::<Result<_, _>>()?)
    }
}
