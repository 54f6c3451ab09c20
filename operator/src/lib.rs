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
//! | `plan` | What should be done, and how is the index doing? |
//! | `controller` | When to look, and how to reach the cluster and the pods. All I/O is here |

mod children;
mod controller;
mod digest;
#[cfg(test)]
mod fixtures;
mod names;
mod observed;
mod plan;
mod rebuild;
pub mod resource;
mod trouble;

use prometheus_client::registry::Registry;

use crate::{children::Images, controller::Metrics};

#[derive(Debug)]
pub struct Options {
    /// The image of an index's pods, unless its spec names another.
    pub image: String,
    /// The image of the disposable Redis.
    pub redis_image: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot make a Kubernetes client")]
    Kubernetes(#[from] kube::Error),
    #[error("cannot make an HTTP client")]
    Http(#[from] reqwest::Error),
    #[error("the {0} stopped")]
    Stopped(&'static str),
}

/// Registers the operator's metrics, and returns a future that reconciles indexes and ends only with an error.
pub fn run(options: Options, registry: &mut Registry) -> impl Future<Output = Result<(), Error>> + Send + use<> {
    let metrics = Metrics::register(registry);
    async move {
        let client = kube::Client::try_default().await?;
        let images = Images { autocomplete: options.image, redis: options.redis_image };
        controller::run(client, images, metrics).await
    }
}
