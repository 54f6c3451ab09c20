//! The command line. Each command wires one crate to the environment, the network and signals.

mod http;
mod pod;
mod serve;
mod timer;

use std::io::{IsTerminal, stderr};

use clap::Parser;
use tracing_subscriber::EnvFilter;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Search suggestions for shops, as a Kubernetes operator or over a file.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Serve suggestions from a phrase file, with nothing else installed
    Serve(serve::Options),
    /// Run the controller for AutocompleteIndex resources
    Operator(pod::OperatorOptions),
    /// Answer shoppers from an index in Redis (the operator runs this)
    Server(pod::Listeners),
    /// Learn from events and serve the admin API (the operator runs this)
    Aggregator(pod::Listeners),
    /// Build and verify one version of an index (the operator runs this)
    Build,
    /// Remove what a deleted index stored (the operator runs this)
    Clean,
}

impl Command {
    async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Serve(options) => serve::run(options).await,
            Self::Operator(options) => pod::operator(options).await,
            Self::Server(listeners) => pod::server(listeners).await,
            Self::Aggregator(listeners) => pod::aggregator(listeners).await,
            Self::Build => pod::build().await,
            Self::Clean => pod::clean().await,
        }
    }
}

#[tokio::main]
async fn main() {
    let command = Command::parse();
    exit_on_panic();
    // Otherwise an idle process keeps a replaced index's memory, which counts against the pod's limit.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    start_logging(!matches!(command, Command::Serve(_)) && !stderr().is_terminal());
    let code = match command.run().await {
        Ok(()) => 0,
        Err(error) => {
            eprintln!("error: {error:#}");
            1
        }
    };
    // Dropping the runtime would wait for blocking work that nobody needs any more.
    std::process::exit(code)
}

/// Otherwise a task could die and leave a pod that looks ready and does half its job.
fn exit_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(101);
    }));
}

fn start_logging(as_json: bool) {
    // The Redis client logs each retry. Its errors are reported once by those who get them.
    let filter = EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("info,redis=off"));
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(stderr);
    if as_json {
        logs.json().flatten_event(true).init();
    } else {
        logs.with_target(false).with_ansi(stderr().is_terminal()).init();
    }
}
