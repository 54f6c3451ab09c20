//! The `AutocompleteIndex` resource and its controller.
//!
//! A reconcile observes, makes a pure plan, stores the plan's status, and carries the plan out.
//!
//! | Module | The question that it answers |
//! |---|---|
//! | `resource` | What can users ask for, and what are they told? |
//! | `observed` | What is there now? |
//! | `children` | What should each Deployment, Service, Secret and Job look like? |
//! | `rebuild` | Is a new version due, and what is its next step? |
//! | `scaling` | How many servers should run, and why? |
//! | `plan` | What should be done, and how is the index doing? |
//! | `controller` | When to look, and how to reach the cluster and the pods |
//! | `leader` | Which of the operator's replicas acts? This and `controller` hold all I/O |

mod children;
mod controller;
mod digest;
#[cfg(test)]
mod fixtures;
mod leader;
mod names;
mod observed;
mod plan;
mod rebuild;
pub mod resource;
mod scaling;
mod schedule;
mod trouble;

use kube::Client;
use prometheus_client::registry::Registry;
use tracing::{info, warn};

use crate::{children::Images, controller::Metrics, leader::Candidate};

#[derive(Debug)]
pub struct Options {
    /// The image of an index's pods, unless its spec names another.
    pub image: String,
    /// The image of the disposable Redis.
    pub redis_image: String,
    /// This replica's name in the leader's Lease. No two running processes may share one.
    pub identity: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot make a Kubernetes client")]
    Kubernetes(#[from] kube::Error),
    #[error("the {0} stopped")]
    Stopped(&'static str),
}

/// Registers the operator's metrics, and returns a future that reconciles indexes whenever this replica is the leader.
/// It ends with an error, or after `stop` has and the lease is handed over.
pub fn run<S: Future<Output = ()> + Send>(
    options: Options,
    registry: &mut Registry,
    stop: S,
) -> impl Future<Output = Result<(), Error>> + Send + use<S> {
    let metrics = Metrics::register(registry);
    async move {
        // It keeps a connection to each pod, and a container may start with a soft limit of 1,024.
        if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
            warn!(%error, "cannot raise the limit on open files");
        }
        let client = Client::try_default().await?;
        let images = Images { autocomplete: options.image, redis: options.redis_image };
        let mut candidate = Candidate::new(client.clone(), options.identity);
        let outcome = tokio::select! {
            () = stop => Ok(()),
            failed = take_turns(&mut candidate, &client, &images, &metrics) => failed,
        };
        candidate.resign().await;
        outcome
    }
}

/// Each turn starts with an empty memory, and dropping the controller aborts its passes.
async fn take_turns(
    candidate: &mut Candidate,
    client: &Client,
    images: &Images,
    metrics: &Metrics,
) -> Result<(), Error> {
    loop {
        info!("standing by for the leader's lease");
        let won = candidate.win().await;
        info!("leading");
        metrics.set_leading(true);
        tokio::select! {
            biased;
            () = candidate.keep(won) => warn!("lost the leader's lease"),
            failed = controller::run(client.clone(), images.clone(), metrics.clone()) => return failed,
        }
        metrics.set_leading(false);
    }
}
