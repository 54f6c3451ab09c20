//! Decides when to reconcile. Watches carry only metadata and serve only as triggers: each reconcile reads afresh.

mod apply;
mod drift;
mod memory;
mod metrics;
mod observe;
mod outcome;
mod pods;
mod poller;
mod reconcile;
mod record;
mod traffic;

use std::{fmt::Debug, sync::Arc, time::Duration};

use api::IndexId;
use futures::{Stream, StreamExt, channel::mpsc, future::ready, stream};
use k8s_openapi::api::{
    apps::v1::Deployment,
    batch::v1::Job,
    core::v1::{Pod, Secret, Service},
    policy::v1::PodDisruptionBudget,
};
use kube::{
    Api, Client, Resource,
    api::{ObjectMeta, PartialObjectMeta},
    runtime::{
        Controller, WatchStreamExt,
        controller::{self, Action},
        reflector::ObjectRef,
        watcher,
    },
};
use tracing::{info, warn};

pub use self::metrics::Metrics;
use self::{memory::Memory, pods::PodClient};
use crate::{Error, children::Images, names::INDEX_LABEL, resource::AutocompleteIndex};

const CONCURRENCY: u16 = 16;
const RETRY: Duration = Duration::from_secs(2);

/// Only metadata, so that a resource that cannot be decoded does not stop the watch for all.
type Watched = PartialObjectMeta<AutocompleteIndex>;

struct Context {
    client: Client,
    pods: PodClient,
    images: Images,
    memory: Memory,
    metrics: Metrics,
}

pub async fn run(client: Client, images: Images, metrics: Metrics) -> Result<(), Error> {
    let context = Arc::new(Context { client, pods: PodClient::new()?, images, memory: Memory::default(), metrics });
    let watches = Watches { client: context.client.clone() };
    let (report_changed, changed_reports) = mpsc::unbounded();
    let readers = context.clone();
    let triggers = stream::select_all([
        watches.children::<Deployment>().boxed(),
        watches.children::<Service>().boxed(),
        watches.children::<PodDisruptionBudget>().boxed(),
        watches.children::<Job>().boxed(),
        watches.children::<Pod>().boxed(),
        watches.secrets().flat_map(move |secret| stream::iter(readers.memory.readers_of(&secret))).boxed(),
        changed_reports.boxed(),
    ]);
    info!("watching indexes");

    let reconciles = Controller::new(watches.api::<AutocompleteIndex>(), watcher::Config::default())
        .with_config(controller::Config::default().concurrency(CONCURRENCY))
        .reconcile_on(triggers.map(|id: IndexId| ObjectRef::<Watched>::new(&id.name).within(&id.namespace)))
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
        () = poller::run(&context, report_changed.clone()) => Err(Error::Stopped("report poller")),
        () = traffic::run(&context, report_changed) => Err(Error::Stopped("traffic poller")),
    }
}

impl Context {
    fn forget(&self, id: &IndexId) {
        self.memory.forget(id);
        self.metrics.forget(id);
    }
}

struct Watches {
    client: Client,
}

trait Watchable: Resource<DynamicType = ()> + Clone + Debug + Send + 'static {}
impl<K: Resource<DynamicType = ()> + Clone + Debug + Send + 'static> Watchable for K {}

impl Watches {
    fn api<K: Watchable>(&self) -> Api<PartialObjectMeta<K>> {
        Api::all(self.client.clone())
    }

    /// The index of each child that changes.
    fn children<K: Watchable>(&self) -> impl Stream<Item = IndexId> + Send + use<K> {
        let index_of =
            |child: ObjectMeta| Some(IndexId { namespace: child.namespace?, name: child.labels?.remove(INDEX_LABEL)? });
        self.changes::<K>(watcher::Config::default().labels(INDEX_LABEL)).filter_map(move |it| ready(index_of(it)))
    }

    /// In small pages, because `kubectl apply` leaves a copy of the whole Secret in an annotation.
    fn secrets(&self) -> impl Stream<Item = ObjectMeta> + Send + use<> {
        self.changes::<Secret>(watcher::Config::default().page_size(50))
    }

    fn changes<K: Watchable>(&self, config: watcher::Config) -> impl Stream<Item = ObjectMeta> + Send + use<K> {
        watcher(self.api::<K>(), config).default_backoff().touched_objects().filter_map(|change| {
            let change = change.inspect_err(|error| warn!(kind = %K::kind(&()), %error, "cannot watch"));
            ready(change.ok().map(|object| object.metadata))
        })
    }
}
