//! The parts of `bench/run` that a shell cannot do.

mod ceiling;
mod corpus;
mod events;
mod latency;
mod lookup;
mod postgres;
mod recall;
mod steady;
mod typist;
mod worst;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Command {
    /// Serve a fixed reply with bare axum
    Ceiling(ceiling::Options),
    /// Write phrases and the traffic for them into a folder
    Corpus(corpus::Options),
    /// Make search or product events from a corpus
    Events(events::Options),
    /// Fill or query the PostgreSQL peer
    Postgres(postgres::Options),
    /// Time lookups in process
    Lookup(lookup::Options),
    /// Count how often a phrase with one random typo is still suggested
    Recall(recall::Options),
    /// Send requests at a fixed rate, and print their latencies
    Steady(steady::Options),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Ceiling(options) => ceiling::run(options),
        Command::Corpus(options) => corpus::run(options),
        Command::Events(options) => events::run(options),
        Command::Postgres(options) => postgres::run(options),
        Command::Lookup(options) => lookup::run(options),
        Command::Recall(options) => recall::run(options),
        Command::Steady(options) => steady::run(options),
    }
}
