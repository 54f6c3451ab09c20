//! Watches indexes, their children and Secrets. Only the indexes' names are kept.

use std::{fmt::Debug, sync::Arc};

use api::IndexId;
use futures::{Stream, StreamExt, TryStreamExt, future::ready, stream};
use k8s_openapi::api::{
    apps::v1::Deployment,
    batch::v1::Job,
    core::v1::{Pod, Secret, Service},
    policy::v1::PodDisruptionBudget,
};
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{ObjectMeta, PartialObjectMeta},
    runtime::{
        WatchStreamExt,
        reflector::{self, Store},
        watcher::{self, Event, watcher},
    },
};
use serde::Deserialize;
use tracing::warn;

use crate::{names::INDEX_LABEL, resource::AutocompleteIndex};

/// An index without its spec, so that one that cannot be decoded does not stop the watch for all.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = AutocompleteIndex)]
pub struct Watched {
    metadata: ObjectMeta,
    #[serde(default)]
    status: WatchedStatus,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct WatchedStatus {
    observed_generation: Option<i64>,
}

impl Watched {
    pub fn id(&self) -> IndexId {
        IndexId { namespace: self.namespace().unwrap_or_default(), name: self.name_any() }
    }

    /// Whether the spec has changed since a pass saw it. A new index does not count: they come hundreds at a time.
    pub fn is_edited(&self) -> bool {
        self.status.observed_generation.is_some_and(|seen| seen > 0 && Some(seen) != self.metadata.generation)
    }
}

pub fn indexes(client: &Client) -> (Store<Watched>, impl Stream<Item = watcher::Result<Watched>> + Send + use<>) {
    let (store, writer) = reflector::store();
    let changes = watcher(Api::<Watched>::all(client.clone()), in_small_pages()).modify(|index| {
        let ObjectMeta { namespace, name, uid, generation, .. } = std::mem::take(&mut index.metadata);
        index.metadata = ObjectMeta { namespace, name, uid, generation, ..Default::default() };
    });
    (store.clone(), once_stored(changes.reflect(writer), store))
}

/// A list reaches the store only when it is complete. Until then, the controller would take a new index for gone.
fn once_stored(
    events: impl Stream<Item = watcher::Result<Event<Watched>>>,
    store: Store<Watched>,
) -> impl Stream<Item = watcher::Result<Watched>> {
    let changed = move |event| match event {
        Event::Apply(index) => vec![index],
        Event::InitDone => store.state().into_iter().map(Arc::unwrap_or_clone).collect(),
        Event::Init | Event::InitApply(_) | Event::Delete(_) => Vec::new(),
    };
    events.map_ok(changed).map_ok(|indexes| stream::iter(indexes).map(Ok)).try_flatten()
}

/// The index of each child that changes.
pub fn children(client: &Client) -> impl Stream<Item = IndexId> + Send + use<> {
    let labelled = || in_small_pages().labels(INDEX_LABEL);
    let index_of =
        |child: ObjectMeta| Some(IndexId { namespace: child.namespace?, name: child.labels?.remove(INDEX_LABEL)? });
    stream::select_all([
        changes::<Deployment>(client, labelled()).boxed(),
        changes::<Service>(client, labelled()).boxed(),
        changes::<PodDisruptionBudget>(client, labelled()).boxed(),
        changes::<Job>(client, labelled()).boxed(),
        changes::<Pod>(client, labelled()).boxed(),
    ])
    .filter_map(move |child| ready(index_of(child)))
}

pub fn secrets(client: &Client) -> impl Stream<Item = ObjectMeta> + Send + use<> {
    changes::<Secret>(client, in_small_pages())
}

/// Even metadata is large: it lists the managed fields, and `kubectl apply` leaves the whole object in an annotation.
fn in_small_pages() -> watcher::Config {
    watcher::Config::default().page_size(50)
}

fn changes<K>(client: &Client, config: watcher::Config) -> impl Stream<Item = ObjectMeta> + Send + use<K>
where
    K: Resource<DynamicType = ()> + Clone + Debug + Send + 'static,
{
    let objects = Api::<PartialObjectMeta<K>>::all(client.clone());
    watcher(objects, config).default_backoff().touched_objects().filter_map(|change| {
        let change = change.inspect_err(|error| warn!(kind = %K::kind(&()), %error, "cannot watch"));
        ready(change.ok().map(|object| object.metadata))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[tokio::test]
    async fn a_listed_index_triggers_only_once_it_is_in_the_store() {
        let index = |name| serde_json::from_value::<Watched>(json!({"metadata": {"name": name}})).unwrap();
        let list = |name| [Event::Init, Event::InitApply(index(name)), Event::InitDone];
        let events = list("old").into_iter().chain(list("new")).chain([Event::Apply(index("later"))]);
        let (store, writer) = reflector::store();
        let triggers = once_stored(stream::iter(events.map(Ok)).reflect(writer), store.clone());
        let found = triggers.map(|it| store.get(&reflector::ObjectRef::from_obj(&it.unwrap())).unwrap().name_any());
        assert_eq!(found.collect::<Vec<_>>().await, ["old", "new", "later"]);
    }

    #[test]
    fn an_edit_is_told_from_a_new_index_whatever_the_spec_holds() {
        for (status, expected) in [(None, false), (Some(-1), false), (Some(1), true), (Some(2), false)] {
            let mut index = json!({"metadata": {"generation": 2}, "spec": {"server": "from a newer operator"}});
            if let Some(seen) = status {
                index["status"] = json!({"observedGeneration": seen, "conditions": 7});
            }
            assert_eq!(serde_json::from_value::<Watched>(index).unwrap().is_edited(), expected);
        }
    }
}
