use api::env;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::json;

use crate::{fixtures::Cluster, names::Kind, plan::Plan, trouble::Reason};

/// A deleted index with data in the user's Redis and PostgreSQL.
fn deleted(policy: &str) -> Cluster {
    let mut cluster = Cluster::settled();
    cluster.put_secret("cache", "url", "redis://theirs");
    cluster.edit(json!({"redis": {"urlSecretRef": {"name": "cache", "key": "url"}}, "deletionPolicy": policy}));
    cluster.index.metadata.deletion_timestamp = Some(Time(cluster.now));
    cluster
}

fn cleaning(policy: &str) -> (Cluster, Plan) {
    let mut cluster = deleted(policy);
    cluster.observed.pods.clear();
    let plan = cluster.reconcile();
    (cluster, plan)
}

fn assert_leaves(plan: &Plan, what: &str) {
    assert!(plan.release && plan.event_reasons() == ["DataLeft"]);
    assert!(plan.events[0].note.contains(what), "{:?}", plan.events[0]);
}

#[test]
fn writers_stop_before_the_data_is_removed() {
    let mut cluster = deleted("Delete");
    let plan = cluster.reconcile();
    assert!(plan.deleted() == ["Deployment shop-aggregator"] && plan.apply.is_empty() && !plan.release);

    cluster.pod("aggregator").finished = true;
    let plan = cluster.reconcile();
    assert!(plan.applies("Job shop-clean") && plan.apply[0].body["metadata"]["ownerReferences"].is_null());
    assert!(!cluster.reconcile().release);

    cluster.end_job("shop-clean", "Complete", "");
    let plan = cluster.reconcile();
    assert!(plan.release && plan.event_reasons() == ["CleanedUp"] && plan.deleted() == ["Job shop-clean"]);
}

#[test]
fn postgres_is_touched_only_if_the_policy_says_so() {
    for (policy, touched) in [("Retain", false), ("Delete", true)] {
        let job = cleaning(policy).1.apply[0].body.to_string();
        assert_eq!((job.contains(env::REDIS_URL), job.contains(env::POSTGRES_URL)), (true, touched));
    }
}

#[test]
fn with_a_disposable_redis_and_retain_there_is_nothing_to_wait_for() {
    let mut cluster = deleted("Retain");
    cluster.edit(json!({"redis": null}));
    let plan = cluster.reconcile();
    assert!(plan.release && plan.apply.is_empty());
}

#[test]
fn it_ends_within_a_minute_even_if_nothing_moves() {
    let mut cluster = deleted("Retain");
    cluster.pass(3600);
    assert!(!cluster.reconcile().release, "an operator that was down still tries");
    cluster.pass(20);
    assert!(cluster.reconcile().applies("Job shop-clean"));
    cluster.pass(35);
    assert_leaves(&cluster.reconcile(), "the Redis keys: Job shop-clean has not finished");
}

#[test]
fn a_missing_secret_spares_only_its_own_store() {
    let mut cluster = deleted("Delete");
    cluster.observed.pods.clear();
    cluster.observed.objects.remove(&Kind::Secret.named("cache"));
    assert!(cluster.reconcile().apply[0].body.to_string().contains(env::POSTGRES_URL));
    cluster.end_job("shop-clean", "Complete", "");
    assert_leaves(&cluster.reconcile(), "the Redis keys: Secret cache does not exist");
}

#[test]
fn a_terminating_namespace_is_not_held_up() {
    let (mut cluster, _) = cleaning("Retain");
    cluster.observed.jobs.clear();
    cluster.observed.refusals.push(Reason::ChildRefused.because("the namespace is being terminated"));
    assert_leaves(&cluster.reconcile(), "being terminated");
}

#[test]
fn orphaned_pods_keep_their_data() {
    let mut cluster = deleted("Delete");
    cluster.index.metadata.finalizers = Some(vec!["orphan".into()]);
    let plan = cluster.reconcile();
    assert_leaves(&plan, "orphaned");
    assert!(plan.delete.is_empty());
}

#[test]
fn a_successor_waits_for_the_clean_job_and_does_not_take_it_for_its_own() {
    let mut cluster = deleted("Retain");
    let mut successor = cluster.index.clone();
    cluster.observed.pods.clear();
    cluster.reconcile();
    cluster.observed.objects.retain(|_, object| object.metadata.owner_references.is_none());
    successor.metadata.uid = Some("successor".into());
    let deleted_at = successor.metadata.deletion_timestamp.take();
    cluster.index = successor;
    assert!(cluster.reconcile().message().contains("waiting for Job shop-clean"));

    cluster.end_job("shop-clean", "Complete", "");
    cluster.index.metadata.deletion_timestamp = deleted_at;
    let plan = cluster.reconcile();
    assert!(!plan.release && plan.deleted() == ["Job shop-clean"]);
}

#[test]
fn a_server_error_does_not_end_the_cleanup_early() {
    let (mut cluster, _) = cleaning("Retain");
    cluster.observed.jobs.clear();
    cluster.observed.refusals.push(Reason::ChildFailed.because("the webhook is down"));
    assert!(cluster.reconcile().applies("Job shop-clean"));
}
