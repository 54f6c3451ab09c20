//! Decides when to reconcile. Watches and pollers serve only as triggers: each reconcile reads afresh.

mod apply;
mod beat;
mod connections;
mod drift;
mod memory;
mod metrics;
mod observe;
mod outcome;
mod pods;
mod poller;
mod reconcile;
mod record;
mod resync;
mod traffic;
mod turns;
mod watches;

use std::{sync::Arc, time::Duration};

use api::IndexId;
use futures::{StreamExt, TryStreamExt, channel::mpsc, future::ready, stream};
use kube::{
    Client,
    runtime::{
        Controller,
        controller::{self, Action},
        reflector::ObjectRef,
    },
};
use tracing::{info, warn};

pub use self::metrics::Metrics;
use self::{memory::Memory, pods::PodClient, turns::Turns};
use crate::{Error, children::Images};

const RETRY: Duration = Duration::from_secs(2);

struct Context {
    client: Client,
    pods: PodClient,
    images: Images,
    memory: Memory,
    turns: Turns,
    metrics: Metrics,
}

pub async fn run(client: Client, images: Images, metrics: Metrics) -> Result<(), Error> {
    let (pods, memory, turns) = Default::default();
    let context = Arc::new(Context { client, pods, images, memory, turns, metrics });
    let (for_edits, for_secrets, for_triggers) = (context.clone(), context.clone(), context.clone());
    let (store, indexes) = watches::indexes(&context.client);
    let indexes = indexes.inspect_ok(move |index| {
        if index.is_edited() {
            for_edits.memory.update(&index.id(), |notes| notes.ticket.urge());
        }
    });
    let (poll, polled) = mpsc::unbounded();
    let secrets =
        watches::secrets(&context.client).flat_map(move |it| stream::iter(for_secrets.memory.readers_of(&it)));
    let triggers = stream::select_all([watches::children(&context.client).boxed(), secrets.boxed(), polled.boxed()])
        .filter(move |id| ready(for_triggers.memory.update_known(id, |notes| notes.ticket.is_waiting()) != Some(true)));
    info!("watching indexes");

    let reconciles = Controller::for_stream(indexes, store)
        .reconcile_on(triggers.map(|id| ObjectRef::new(&id.name).within(&id.namespace)))
        .run(reconcile::reconcile, |_, _, _| Action::requeue(RETRY), context.clone())
        .for_each(|result| {
            match result {
                Ok(_) => {}
                Err(controller::Error::ObjectNotFound(gone)) => {
                    context.forget(&IndexId { namespace: gone.namespace.unwrap_or_default(), name: gone.name });
                }
                Err(controller::Error::ReconcilerFailed(error, index)) => warn!(%index, %error, "reconcile failed"),
                Err(controller::Error::QueueError(error)) => warn!(%error, "cannot watch indexes"),
                Err(error) => warn!(%error, "the controller failed"),
            }
            ready(())
        });
    tokio::select! {
        () = reconciles => Err(Error::Stopped("controller")),
        () = poller::run(&context, poll.clone()) => Err(Error::Stopped("report poller")),
        () = traffic::run(&context, poll.clone()) => Err(Error::Stopped("traffic poller")),
        () = resync::run(&context.memory, poll) => Err(Error::Stopped("resync")),
    }
}

impl Context {
    fn forget(&self, id: &IndexId) {
        self.memory.forget(id);
        self.metrics.forget(id);
    }
}
