//! `autocomplete serve`: the read API over a phrase file.

use std::{
    fs::{self, File},
    net::{SocketAddr, ToSocketAddrs},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use api::{BlockedTerm, IndexSettings};
use server::Server;
use suggest::{Blocklist, Columns, Index, Mentions, Origin, read_phrases};

use crate::http::{self, Shutdown};

#[derive(clap::Args)]
pub struct Options {
    /// Phrases: text<TAB>score, a plain list, CSV with a header, or JSON Lines
    file: PathBuf,
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", value_parser = resolve)]
    listen: SocketAddr,
    /// Terms that are never suggested, one a line
    #[arg(long, value_name = "FILE")]
    blocklist: Option<PathBuf>,
    /// The column that holds the phrase, if it has no usual name
    #[arg(long, value_name = "NAME")]
    text_column: Option<String>,
    /// The column that holds the score, if it has no usual name
    #[arg(long, value_name = "NAME")]
    score_column: Option<String>,
}

fn resolve(address: &str) -> anyhow::Result<SocketAddr> {
    address.to_socket_addrs()?.next().context("the name has no address")
}

pub async fn run(options: Options) -> anyhow::Result<()> {
    let blocklist = options.blocklist.as_deref().map(read_blocklist).transpose()?.unwrap_or_default();
    let columns = Columns { text: options.text_column, score: options.score_column };
    let index = read_index(&options.file, &columns).with_context(|| options.file.display().to_string())?;
    let phrases = index.len();

    let mut registry = http::registry();
    let server = Server::new(&mut registry);
    server.serve_fixed(index, blocklist);
    let shutdown = Shutdown::on_signal(Duration::ZERO)?;
    let listener = http::bind(options.listen).await?;
    println!("Serving {phrases} phrases at http://{}/api/v1/autocomplete?q=", listener.local_addr()?);
    http::serve(listener, server.routes(&[], http::with_health(http::metrics_route(registry))), &shutdown).await;
    Ok(())
}

fn read_index(path: &Path, columns: &Columns) -> anyhow::Result<Index> {
    let mut mentions = Mentions::default();
    for row in read_phrases(File::open(path)?, columns) {
        let row = row?;
        mentions.add(&row.text, row.score, Origin::Listed);
    }
    // The file is all that was asked for, so none of it is left out.
    Ok(mentions.into_index(&IndexSettings { max_phrases: u32::MAX, ..IndexSettings::default() }).0)
}

fn read_blocklist(path: &Path) -> anyhow::Result<Blocklist> {
    let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
    let terms: Vec<_> =
        text.split(['\n', '\r']).map(|line| BlockedTerm { term: line.to_owned(), ..BlockedTerm::default() }).collect();
    Ok(Blocklist::new(&terms))
}
