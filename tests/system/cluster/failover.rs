//! Two replicas of the operator, and what a change of leader leaves alone.

use crate::support::*;

async fn operators() -> Vec<Value> {
    let mut pods = list(OPERATOR_NAMESPACE, "pods").await;
    pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null() && holds(&pod["status"], "Ready"));
    pods
}

/// The replicas that say that they lead, each with its metrics.
async fn leaders() -> Vec<(Value, String)> {
    let mut leaders = Vec::new();
    for pod in until("two replicas", operators, |pods| pods.len() == 2).await {
        let metrics = http().get(pod_url(&pod, api::METRICS_PORT) + "/metrics").send().await.unwrap();
        let metrics = metrics.text().await.unwrap();
        if metrics.contains("autocomplete_operator_leader 1") {
            leaders.push((pod, metrics));
        }
    }
    leaders
}

/// Waits for a leader that has decided on both indexes and has read their counters.
async fn until_led(namespace: &str) -> Value {
    let series = [("planned", "FlashSale"), ("surprised", "Traffic")]
        .map(|(index, cause)| format!(r#"{{index_namespace="{namespace}",index="{index}",cause="{cause}"}} 3"#));
    let has_decided = |metrics: &str| series.iter().all(|series| metrics.contains(series));
    let mut leaders =
        until("one leader", leaders, |it| matches!(&it[..], [(_, metrics)] if has_decided(metrics))).await;
    pause(3.0).await;
    leaders.remove(0).0
}

#[tokio::test]
async fn no_change_of_leader_changes_a_count_or_a_spec_and_one_that_cannot_renew_stops() {
    let _operator = own_operator().await;
    let (postgres, redis) = tokio::join!(Postgres::create(), Redis::start());
    let namespace = Namespace::create(&postgres.url(), &redis.url()).await;
    let server = small_servers(json!({"replicas": 1, "maxReplicas": 3, "requestsPerSecondPerReplica": 5}));
    let planned =
        namespace.apply("planned", json!({"redis": own_redis(), "server": server, "flashSales": [sale_now(3)]})).await;
    let surprised = namespace.apply("surprised", json!({"redis": own_redis(), "server": server})).await;
    surprised.settled().await;
    surprised.admin().await.import(Shop::PHRASES).await;
    surprised.until_all_tell("ao k", &["Áo khoác"]).await;
    let rush = Reads::rush(&surprised).await;
    planned.until_servers(3, "flash sale now").await;
    surprised.until_servers(3, "traffic, at maxReplicas").await;
    rush.assert_all_were_right().await;
    let generations =
        async || planned.kubectl("get aci,deployments -o custom-columns=:metadata.name,:metadata.generation").await;
    let before = generations().await;

    let leader = until_led(&namespace.name).await;
    kubectl(&format!("-n {OPERATOR_NAMESPACE} delete pod {}", text(&leader["metadata"]["name"]))).await;
    crash(&until_led(&namespace.name).await).await;
    until_led(&namespace.name).await;

    let set_lease_name = async |name: &str| {
        let patch = format!(r#"[{{"op":"replace","path":"/rules/1/resourceNames","value":["{name}"]}}]"#);
        kubectl(&format!("-n {OPERATOR_NAMESPACE} patch role/autocomplete-operator --type json -p {patch}")).await
    };
    set_lease_name("another").await;
    until("the leader to give up", leaders, Vec::is_empty).await;
    planned.kubectl("delete pdb/planned-server").await;
    pause(2.0).await;
    let unattended = planned.get("pdb/planned-server").await;
    set_lease_name("autocomplete-operator").await;
    assert_eq!(unattended, Value::Null);
    until_led(&namespace.name).await;
    until("the budget", async || planned.get("pdb/planned-server").await, Value::is_object).await;

    assert_eq!(generations().await, before);
    for index in [planned, surprised] {
        let metadata = index.get(&format!("aci/{} --show-managed-fields", index.name)).await["metadata"].take();
        let writers =
            metadata["managedFields"].as_array().unwrap().iter().filter(|it| it["fieldsV1"]["f:spec"].is_object());
        assert_eq!(Vec::from_iter(writers.map(|it| text(&it["manager"]))), ["kubectl-client-side-apply"]);
        assert_eq!(metadata["generation"], 1);
    }
}
