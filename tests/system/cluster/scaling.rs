//! Servers that come and go for sales, traffic and autoscalers.

use jiff::{SignedDuration, Timestamp};

use crate::support::*;

const USUAL: [&str; 2] = ["Quần jean", "Quần kaki"];
const PROMOTED: [&str; 2] = ["Quần kaki", "Quần jean"];

fn in_seconds(seconds: i64) -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second() + seconds).unwrap()
}

/// When Ready and Reconciling last changed.
fn transitions(status: &Value) -> [Value; 2] {
    ["Ready", "Reconciling"].map(|kind| condition(status, kind)["lastTransitionTime"].clone())
}

async fn scaling_events(index: &Index) -> Vec<String> {
    let events = index.events().await.into_iter().filter(|event| text(&event["reason"]).starts_with("Scaled"));
    events.map(|event| text(&event["message"]).to_owned()).collect()
}

/// Each boundary is moved to just ahead once the last has had its effect, so that a slow machine cannot miss one.
#[tokio::test]
async fn a_planned_sale_is_ready_before_its_start_promotes_holds_a_rebuild_and_ends_with_no_failed_read() {
    let _operator = share_operator().await;
    let shop = Shop::open(json!({"server": small_servers(json!({}))})).await;
    let index = &shop.index;
    index.admin().await.import("Quần kaki").await;
    index.until_all_tell("quan", &USUAL).await;
    let reads = Reads::start(index).await;
    let plan = async |start: Timestamp, length: SignedDuration| {
        let duration = format!("{}s", length.as_secs());
        let sale =
            json!({"name": "tet", "start": start, "duration": duration, "replicas": 5, "promote": ["Quần kaki"]});
        index.edit(json!({"flashSales": [sale]})).await;
    };

    plan(in_seconds(603), SignedDuration::from_hours(1)).await;
    index.until_servers(5, "flash sale tet").await;
    for replica in index.replicas().await {
        assert_eq!(replica.ask("quan").await, USUAL);
    }
    index.edit(json!({"rebuild": {"trigger": "during"}})).await;
    index.until_listed_with("rebuilds wait until flash sale tet ends").await;

    let start = in_seconds(3);
    plan(start, SignedDuration::from_hours(1)).await;
    index.until_all_tell("quan", &PROMOTED).await;
    assert_eq!(index.until_phase("Waiting").await["index"]["activeVersion"], 1);

    plan(start, in_seconds(3).duration_since(start)).await;
    index.until_servers(2, "spec.server.replicas").await;
    index.until_all_tell("quan", &USUAL).await;
    assert_eq!(index.settled_version().await, 2);
    let servers = async || list(&index.namespace, "pods -l app.kubernetes.io/component=server").await.len();
    until_eq("the servers", servers, 2).await;
    reads.assert_all_were_right().await;
    let expected = ["from 2 to 5 servers: flash sale tet", "from 5 to 2 servers: spec.server.replicas"];
    assert_eq!(scaling_events(index).await, expected);
}

#[tokio::test]
async fn a_surprise_adds_servers_that_get_traffic_from_kept_connections_and_then_go() {
    let _operator = share_operator().await;
    let server = json!({"replicas": 1, "maxReplicas": 3, "requestsPerSecondPerReplica": 5, "scaleDownAfter": "10s"});
    let shop = Shop::open(json!({"server": small_servers(server)})).await;
    let index = &shop.index;
    let before = transitions(&index.settled().await);

    let rush = Reads::rush(index).await;
    index.until_servers(3, "traffic, at maxReplicas").await;
    for pod in index.pods("server").await {
        let url = pod_url(&pod, api::METRICS_PORT);
        let answered = async || metric(&url, r#"autocomplete_requests_total{outcome="answered"}"#).await;
        until("requests on each server", answered, |&count| count > 20.0).await;
    }
    index.settled().await;
    let writes = operator_writes_in(&index.namespace).len();
    pause(5.0).await;
    assert_eq!(operator_writes_in(&index.namespace)[writes..], [""; 0]);
    rush.assert_all_were_right().await;

    assert_eq!(transitions(&index.until_servers(1, "spec.server.replicas").await), before);
}

#[tokio::test]
async fn the_scale_subresource_works_on_a_minimal_resource_and_flips_no_condition() {
    let _operator = share_operator().await;
    let postgres = Postgres::create().await;
    let namespace = Namespace::create(&postgres.url(), "").await;
    let index = namespace.apply("shop", json!({})).await;
    let before = transitions(&index.settled().await);
    pause(1.0).await;

    for replicas in [3, 1] {
        index.kubectl(&format!("scale aci/shop --replicas {replicas}")).await;
        assert_eq!(transitions(&index.until_servers(replicas, "spec.server.replicas").await), before);
        let scale = index.get("aci/shop --subresource scale").await;
        assert_eq!((&scale["spec"]["replicas"], &scale["status"]["replicas"]), (&json!(replicas), &json!(replicas)));
        let selected = list(&index.namespace, &format!("pods -l {}", text(&scale["status"]["selector"]))).await;
        assert_eq!(selected.iter().filter(|pod| pod["metadata"]["deletionTimestamp"].is_null()).count(), replicas);
    }
}

#[tokio::test]
async fn pods_that_cannot_be_scheduled_before_a_sale_degrade_the_index() {
    let _operator = share_operator().await;
    let servers = json!({"matchLabels": {"app.kubernetes.io/component": "server"}});
    let one_a_node = json!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": servers}]);
    let affinity = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": one_a_node}});
    let shop = Shop::open(json!({"server": {"replicas": 1, "podTemplate": {"spec": {"affinity": affinity}}}})).await;
    let index = &shop.index;

    let sale = json!({"name": "tet", "start": in_seconds(500), "duration": "1h", "replicas": 3});
    index.edit(json!({"flashSales": [sale]})).await;
    let status = index.until("Degraded", |status| condition(status, "Degraded")["reason"] == "PodUnschedulable").await;
    assert!(holds(&status, "Ready"), "{status}");
    index.until_listed_with("cannot be scheduled").await;
    index.edit(json!({"flashSales": null})).await;
    index.settled().await;
}

#[tokio::test]
async fn with_redis_down_a_sale_gets_its_servers_and_keeps_them_until_redis_is_back() {
    let _operator = share_operator().await;
    let mut shop = Shop::open(json!({"server": small_servers(json!({}))})).await;
    let reads = Reads::start(&shop.index).await;
    let readiness = |pod: &Value| (pod["metadata"]["name"].clone(), condition(&pod["status"], "Ready").clone());
    let running = Vec::from_iter(shop.index.pods("server").await.iter().map(readiness));
    shop.redis.stop();
    shop.index.until("Degraded", |status| condition(status, "Degraded")["reason"] == "RedisUnavailable").await;

    shop.index.edit(json!({"flashSales": [sale_now(4)]})).await;
    shop.index.until_servers(4, "flash sale now").await;
    for replica in shop.index.replicas().await {
        assert_eq!(replica.ask("ao th").await, ["Áo thun nam", "Áo thun cotton"]);
        assert_eq!(replica.ask("mua s").await, ["Mua sách"]);
    }
    shop.index.edit(json!({"flashSales": null})).await;
    shop.index.until_servers(4, "flash sale now, kept while Redis is unavailable").await;
    let now = Vec::from_iter(shop.index.pods("server").await.iter().map(readiness));
    assert!(running.iter().all(|pod| now.contains(pod)), "{running:?} became {now:?}");

    shop.redis.restart().await;
    shop.index.until_servers(2, "spec.server.replicas").await;
    reads.assert_all_were_right().await;
}
