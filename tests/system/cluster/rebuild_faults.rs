//! Rebuilds through crashes, lost data and too little memory.

use crate::support::*;

#[tokio::test]
async fn the_operator_the_job_and_the_aggregator_can_each_be_killed_in_each_phase() {
    let _operator = own_operator().await;
    let topics = Topics::create(2).await;
    let spec =
        json!({"kafka": topics.spec(), "learning": {"flushInterval": "500ms"}, "rebuild": {"minPhrasePercent": 30}});
    let shop = Shop::open(spec).await;
    let index = &shop.index;
    let (reads, writes) = (Reads::start(index).await, Writes::start(&topics, 2));

    for phase in ["Waiting", "Building", "Verifying", "Switching"] {
        for victim in ["operator", "build", "aggregator"] {
            let (trigger, hold) = (format!("{victim} in {phase}"), shop.hold(phase).await);
            index.edit(json!({"rebuild": {"trigger": trigger}, "paused": phase == "Waiting"})).await;
            index.until_phase(phase).await;
            let pods = async || match victim {
                "operator" => list(OPERATOR_NAMESPACE, "pods").await,
                component => index.pods(component).await,
            };
            // In the other phases the Job has no process, and all that can be done to it is to delete its pod.
            let runs = victim != "build" || matches!(phase, "Building" | "Verifying");
            let pods = until("the victim", pods, |pods| !runs || pods.iter().any(|pod| pid_of(pod).is_some())).await;
            for pod in &pods {
                crash(pod).await;
            }
            if victim == "operator" {
                // Spares the wait for it to run out.
                kubectl(&format!("-n {OPERATOR_NAMESPACE} delete lease --all")).await;
            }
            drop(hold);
            index.edit(json!({"paused": false})).await;
            assert_eq!(index.settled().await["rebuild"]["trigger"], trigger);
        }
    }
    shop.assert_whole(reads, writes).await;
}

#[tokio::test]
async fn after_a_flush_or_an_eviction_reads_go_on_blocks_hold_and_changes_flow_again() {
    let _operator = share_operator().await;
    let shop = Shop::open(json!({})).await;
    let (index, admin) = (&shop.index, shop.index.admin().await);
    let reads = Reads::start(index).await;

    shop.redis.run(&["FLUSHALL"]).await;
    admin.import("Nón lá").await;
    admin.block("jean").await;
    index.until_all_tell("quan", &[]).await;
    index.until_all_tell("non", &["Nón lá"]).await;
    assert_eq!(index.settled_version().await, 2);

    shop.redis.evict("*:snapshot:0").await;
    index.until("a repair", |status| status["index"]["activeVersion"] == 3).await;
    index.kubectl("scale aci/shop --replicas 3").await;
    index.settled().await;
    index.until_all_tell("non", &["Nón lá"]).await;
    until_eq("the versions in Redis", async || shop.redis.versions().await, [3]).await;
    reads.assert_all_were_right().await;
}

#[tokio::test]
async fn an_empty_database_never_replaces_the_live_index_and_a_restored_one_does() {
    let _operator = share_operator().await;
    let shop = Shop::open(json!({})).await;
    let (index, admin) = (&shop.index, shop.index.admin().await);
    let backup = shop.postgres.dump().await;
    admin.import("Nón lá").await;
    admin.block("jean").await;
    index.edit(json!({"rebuild": {"trigger": "1"}})).await;
    assert_eq!(index.settled_version().await, 2);
    let reads = Reads::start(index).await;
    let point_at = async |database: Postgres| {
        shop.namespace.set_secret("stores", json!({"postgres": database.url(), "redis": shop.redis.url()})).await;
    };

    point_at(Postgres::create().await).await;
    let status = index.until_phase("Failed").await;
    assert!(text(&status["rebuild"]["message"]).contains("it has 0 phrases"), "{status}");
    index.until_all_tell("non", &["Nón lá"]).await;

    // The backup knows neither version 2, nor the later phrase, nor the later block.
    point_at(Postgres::restore(&backup).await).await;
    let version = index.settled_version().await;
    assert!(version > 3);
    index.until_all_tell("non", &[]).await;
    assert_eq!(index.shopper().await.ask("quan").await, [""; 0]);
    until_eq("the versions in Redis", async || shop.redis.versions().await, [version]).await;
    reads.assert_all_were_right().await;
}

#[tokio::test]
async fn a_version_that_does_not_fit_takes_down_one_server_and_fails_the_rebuild() {
    let _operator = share_operator().await;
    let limit = json!({"requests": {"memory": "40Mi"}, "limits": {"memory": "40Mi"}});
    let catalog = json!({"suggest": ["Brand"], "maxNameLength": 1000});
    let shop = Shop::open(json!({"server": {"resources": limit}, "catalog": catalog})).await;
    let (index, admin) = (&shop.index, shop.index.admin().await);
    let words = |id: u64| {
        Vec::from_iter((0..100).map(|at: u64| format!("{:08x}", (id * 100 + at).wrapping_mul(0x9e37_79b9) as u32)))
    };
    for batch in 0..5 {
        let ids = batch * 5000..(batch + 1) * 5000;
        admin.events("product", ids.map(|id| json!({"id": id, "name": words(id).join(" ")}))).await;
    }

    index.edit(json!({"catalog": {"suggest": ["Name"]}})).await;
    let status = index.until_phase("Failed").await;
    assert!(text(&status["rebuild"]["message"]).contains("ran out of memory"), "{status}");
    assert!(status["rebuild"]["retryAt"].is_null(), "with no schedule, only an edit retries it: {status}");
    index.until("both servers", |status| status["server"]["readyReplicas"] == 2).await;
    let servers = index.pods("server").await;
    assert_eq!(servers.iter().filter(|pod| pod["status"]["containerStatuses"][0]["restartCount"] == 0).count(), 1);
    for replica in index.replicas().await {
        assert_eq!(replica.try_ask("ao k").await.unwrap(), (1, vec!["Áo khoác".into()]));
    }
    until_eq("the versions in Redis", async || shop.redis.versions().await, [1]).await;
}
