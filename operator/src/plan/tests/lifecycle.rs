use api::{Directive, StoreReport};
use serde_json::json;

use crate::{
    fixtures::{Cluster, id, verified},
    names::Kind,
};

#[test]
fn a_new_index_stores_its_blocklist_then_builds_then_becomes_ready() {
    let mut cluster = Cluster::new();
    let first = cluster.reconcile();
    assert!(first.applies("Secret shop-admin") && !first.applies("Deployment shop-aggregator"));
    assert_eq!(first.holds(), ["Reconciling"]);
    assert!(cluster.reconcile().applies("Deployment shop-aggregator"));

    cluster.start_aggregator("aggregator", StoreReport::default());
    let plan = cluster.reconcile();
    assert!(matches!(plan.directives[..], [(_, Directive::Blocklist { .. })]) && !plan.applies("Job shop-build-1"));
    cluster.store().spec = Some(cluster.index.stamp());
    assert!(cluster.reconcile().applies("Job shop-build-1"));

    let version = verified(1, cluster.index.spec.recipe());
    cluster.store().versions.push(version);
    assert_eq!(cluster.reconcile().event_reasons(), ["RebuildVerifying"]);
    assert_eq!(cluster.reconcile().directives[0].1, Directive::Activate(id(1)));

    (cluster.store().active, cluster.store().routed) = (Some(id(1)), Some(id(1)));
    cluster.start_server("server-a");
    assert_eq!(cluster.reconcile().message(), "1 of 2 servers are ready");
    cluster.start_server("server-b");
    let plan = cluster.reconcile();
    assert_eq!((plan.holds(), plan.message()), (vec!["Ready"], "serving version 1"));
    assert_eq!(plan.event_reasons(), ["Ready"]);
}

#[test]
fn a_settled_index_stays_exactly_as_it_is() {
    let mut cluster = Cluster::settled();
    let before = cluster.reconcile();
    cluster.pass(3600);
    cluster.observed.entropy = [9; 32];
    let after = cluster.reconcile();
    assert_eq!(after.status, before.status);
    assert!(after.apply.iter().map(|it| &it.body).eq(before.apply.iter().map(|it| &it.body)));
    assert!(after.events.is_empty() && after.directives.is_empty() && after.delete.is_empty());
}

#[test]
fn a_name_that_another_holds_stalls_the_index_and_it_takes_no_other() {
    let mut cluster = Cluster::new();
    cluster.put(Kind::Service, "shop-admin", json!({}));
    let plan = cluster.reconcile();
    assert_eq!((plan.holds(), plan.reason("Stalled")), (vec!["Stalled"], "NameTaken"));
    assert!(plan.message().starts_with("Service shop-admin exists") && plan.apply.is_empty());
}

#[test]
fn an_index_applied_again_waits_for_the_old_children_to_go() {
    let mut cluster = Cluster::settled();
    (cluster.index.metadata.uid, cluster.index.status) = (Some("again".into()), None);
    let plan = cluster.reconcile();
    assert!(plan.holds() == ["Reconciling"] && plan.apply.is_empty());
}

#[test]
fn a_users_secret_may_have_the_name_of_the_disposable_redis() {
    let mut cluster = Cluster::new();
    cluster.put_secret("shop-redis", "url", "redis://theirs");
    cluster.edit(json!({"redis": {"urlSecretRef": {"name": "shop-redis", "key": "url"}}}));
    let plan = cluster.reconcile();
    assert!(plan.applies("Deployment shop-server") && !plan.applies("Secret shop-redis") && plan.delete.is_empty());
}

#[test]
fn a_change_of_redis_rebuilds_there_and_keeps_the_old_one_while_it_is_read() {
    let mut cluster = Cluster::settled();
    cluster.put_secret("cache", "url", "redis://theirs");
    cluster.edit(json!({"redis": {"urlSecretRef": {"name": "cache", "key": "url"}}}));
    assert!(cluster.reconcile().delete.is_empty());

    let mut store = StoreReport { routed: None, spec: Some(cluster.index.stamp()), ..cluster.store().clone() };
    store.versions[0].damage = Some("its keys are gone".into());
    cluster.start_aggregator("new-aggregator", store.clone());
    let plan = cluster.reconcile();
    assert!(plan.applies("Job shop-build-2") && plan.delete.is_empty());

    store.versions.push(verified(2, cluster.index.spec.recipe()));
    cluster.pod("new-aggregator").finished = true;
    cluster.start_aggregator("newer-aggregator", store);
    cluster.reconcile();
    let address = cluster.pod("newer-aggregator").address.unwrap();
    assert_eq!(cluster.reconcile().directives, [(address, Directive::Activate(id(2)))]);

    cluster.observed.pods.retain(|pod| pod.name.starts_with("new"));
    assert_eq!(cluster.reconcile().deleted(), ["Deployment shop-redis", "Service shop-redis", "Secret shop-redis"]);
}

#[test]
fn a_paused_index_changes_nothing_but_its_blocklist() {
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"paused": true, "rebuild": {"trigger": "now"}, "blocklist": [{"term": "súng"}]}));
    let plan = cluster.reconcile();
    assert!(plan.apply.is_empty() && plan.message().starts_with("paused"));
    assert!(matches!(&plan.directives[..], [(_, Directive::Blocklist { terms, .. })] if terms.len() == 1));
    assert_eq!((plan.status.observed_generation, plan.reason("Reconciling")), (2, "Paused"));
}

#[test]
fn scaling_does_not_supersede_a_rebuild_and_new_settings_do() {
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"rebuild": {"trigger": "now"}}));
    assert!(cluster.reconcile().applies("Job shop-build-2"));
    cluster.edit(json!({"server": {"replicas": 9}}));
    assert!(cluster.reconcile().delete.is_empty());
    cluster.edit(json!({"index": {"matchInside": false}}));
    let plan = cluster.reconcile();
    assert!(plan.applies("Job shop-build-3") && plan.deleted() == ["Job shop-build-2"]);
}

#[test]
fn an_old_aggregator_keeps_repairs_going_unless_it_looks_at_other_stores() {
    let rotate: fn(&mut Cluster) = |it| it.put_secret("db", "uri", "postgres://elsewhere");
    for (change, repairs) in [(rotate, false), (|it| it.edit(json!({"learning": {"minSearchers": 2}})), true)] {
        let mut cluster = Cluster::settled();
        change(&mut cluster);
        cluster.store().versions[0].damage = Some("its keys are gone".into());
        let plan = cluster.reconcile();
        assert_eq!((plan.applies("Job shop-build-2"), plan.reason("Degraded") == "VersionDamaged"), (repairs, repairs));
    }
}

#[test]
fn an_index_that_loses_a_name_does_not_claim_that_its_servers_are_down() {
    let mut cluster = Cluster::settled();
    cluster.put(Kind::Service, "shop-admin", json!({}));
    let plan = cluster.reconcile();
    assert_eq!((plan.reason("Stalled"), plan.reason("Degraded")), ("NameTaken", "Healthy"));
}
