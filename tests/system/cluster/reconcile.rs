//! Keeping the children as the spec says, and otherwise keeping still.

use crate::support::*;

#[tokio::test]
async fn a_settled_index_causes_no_writes() {
    let _operator = share_operator().await;
    let topics = Topics::create(1).await;
    let shop =
        Shop::open(json!({"kafka": topics.spec(), "server": {"resources": {"requests": {"cpu": "0.05"}}}})).await;
    pause(5.0).await;
    // Each of these makes the operator look at the index again.
    let look_again =
        async |round| drop(shop.index.kubectl(&format!("annotate aci/shop --overwrite round={round}")).await);
    let before = operator_writes_in(&shop.namespace.name);
    assert!(!before.is_empty());
    for round in 0..5 {
        look_again(round).await;
        pause(3.0).await;
    }
    assert_eq!(operator_writes_in(&shop.namespace.name)[before.len()..], [""; 0]);
}

#[tokio::test]
async fn with_the_operator_stopped_a_new_or_edited_index_is_in_progress() {
    let _operator = own_operator().await;
    let shop = Shop::open(json!({})).await;
    let scale = async |replicas| {
        kubectl(&format!("-n {OPERATOR_NAMESPACE} scale deployment --all --replicas {replicas}")).await
    };
    scale(0).await;
    until("the operator to stop", async || list(OPERATOR_NAMESPACE, "pods").await, Vec::is_empty).await;
    let new = shop.namespace.apply("new", json!({})).await;
    shop.index.edit(json!({"index": {"matchInside": false}})).await;
    let (new_resource, edited) = (new.resource().await, shop.index.resource().await);
    let lease = get(OPERATOR_NAMESPACE, "lease/autocomplete-operator").await;
    scale(2).await;

    assert!(lease["spec"].is_object() && lease["spec"]["holderIdentity"].is_null(), "a clean stop frees it: {lease}");
    // This is how kstatus, and so Flux, tells that a status is not about the spec.
    assert_eq!(new_resource["status"]["observedGeneration"], -1);
    assert!(edited["status"]["observedGeneration"].as_i64() < edited["metadata"]["generation"].as_i64());
    assert_eq!((new.settled_version().await, shop.index.settled_version().await), (1, 2));
}

#[tokio::test]
async fn drift_is_repaired_and_no_read_fails_in_a_rollout_or_a_scale_down() {
    let _operator = share_operator().await;
    let shop = Shop::open(json!({})).await;
    let index = &shop.index;
    let reads = Reads::start(index).await;

    index.kubectl("delete pdb/shop-server service/shop-admin secret/shop-admin").await;
    index.kubectl("scale deployment/shop-server --replicas 3").await;
    let children = async || list(&index.namespace, "pdb/shop-server service/shop-admin secret/shop-admin").await.len();
    until_eq("the children", children, 3).await;
    until_eq("replicas", async || index.get("deployment/shop-server").await["spec"]["replicas"].take(), 2).await;
    let call =
        async || index.admin().await.request(reqwest::Method::GET, "blocklist").send().await.map(|it| it.status());
    until("the new token to work", call, |status| status.as_ref().is_ok_and(|it| it.is_success())).await.unwrap();

    // Server-side apply alone cannot undo these: it would keep both ports, and both values of the variable.
    index
        .kubectl(r#"patch service/shop-admin --type json -p [{"op":"add","path":"/spec/ports/0/port","value":8080}]"#)
        .await;
    until_eq("the port", async || index.get("service/shop-admin").await["spec"]["ports"][0]["port"].take(), 80).await;
    let template = async || index.get("deployment/shop-aggregator").await["spec"]["template"].take();
    let before = template().await;
    index.kubectl("set env deployment/shop-aggregator ADMIN_TOKEN=plain").await;
    until_eq("the template", template, before).await;
    let managed =
        index.kubectl("get service/shop-admin deployment/shop-aggregator -o json --show-managed-fields").await;
    assert!(!managed.contains("autocomplete-operator-reset"));

    index.edit(json!({"server": {"podTemplate": {"metadata": {"labels": {"team": "search"}}}}})).await;
    index.settled().await;
    assert!(index.pods("server").await.iter().all(|pod| pod["metadata"]["labels"]["team"] == "search"));
    index.kubectl("scale aci/shop --replicas 1").await;
    let servers = async || list(&index.namespace, "pods -l app.kubernetes.io/component=server").await.len();
    until_eq("the servers", servers, 1).await;
    reads.assert_all_were_right().await;
}

#[tokio::test]
async fn the_disposable_redis_is_refilled_when_it_dies_and_removed_when_the_spec_names_another() {
    let _operator = share_operator().await;
    let shop = Shop::open(json!({})).await;
    let index = &shop.index;
    let reads = Reads::start(index).await;
    index.edit(json!({"redis": null})).await;
    let version = index.settled_version().await;

    crash(&index.pods("redis").await[0]).await;
    index.admin().await.import("Nón lá").await;
    index.until_all_tell("non", &["Nón lá"]).await;
    assert!(index.settled_version().await > version);

    index.edit(json!({"redis": own_redis()})).await;
    index.settled().await;
    let left = async || list(&index.namespace, "deployment/shop-redis service/shop-redis secret/shop-redis").await;
    until("the disposable Redis to go", left, Vec::is_empty).await;
    index.until_all_tell("non", &["Nón lá"]).await;
    reads.assert_all_were_right().await;
}

#[tokio::test]
async fn names_of_others_are_never_taken_and_the_longest_name_works() {
    let _operator = share_operator().await;
    let shop = Shop::open(json!({"server": {"replicas": 1}})).await;
    let namespace = &shop.namespace;
    shop.index.kubectl("create service clusterip mine --tcp 1234").await;
    let before = (shop.index.get("service/mine").await, shop.index.get("service/shop-admin").await);

    for name in ["shop-admin", "mine"] {
        let refused = namespace.apply(name, json!({})).await;
        refused.until("a refusal", |status| condition(status, "Stalled")["reason"] == "NameTaken").await;
        refused.until_listed_with(&format!("Service {name} ")).await;
        assert_eq!(refused.get(&format!("deployment/{name}-server")).await, Value::Null);
        refused.kubectl(&format!("delete aci/{name}")).await;
    }
    assert_eq!((shop.index.get("service/mine").await, shop.index.get("service/shop-admin").await), before);

    namespace.apply(&"a".repeat(46), json!({"server": {"replicas": 1}})).await.settled().await;
}
