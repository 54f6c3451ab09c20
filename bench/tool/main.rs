//! The parts of `bench/run` that a shell cannot do.

mod ceiling;
mod recall;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Parser)]
enum Command {
    /// Serve a fixed reply with bare axum
    Ceiling(ceiling::Options),
    /// Count how often a phrase with one random typo is still suggested
    Recall(recall::Options),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Ceiling(options) => ceiling::run(options),
        Command::Recall(options) => recall::run(options),
    }
}
