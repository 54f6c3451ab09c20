//! Rebuilds that are asked for, refused, superseded and held.

use reqwest::Method;

use crate::support::*;

#[tokio::test]
async fn ten_rebuilds_under_reads_and_writes_lose_nothing() {
    let _operator = share_operator().await;
    let topics = Topics::create(2).await;
    let shop = Shop::open(json!({"kafka": topics.spec(), "learning": {"flushInterval": "500ms"}})).await;
    let (reads, writes) = (Reads::start(&shop.index).await, Writes::start(&topics, 1));
    for version in 2..=11 {
        // Products come and go at random, so their number may well drop by a fifth.
        let rebuild = json!({"trigger": version.to_string(), "minPhrasePercent": 30});
        shop.index.edit(json!({"rebuild": rebuild, "catalog": {"maxNameLength": 60 - version % 3}})).await;
        assert_eq!(shop.index.settled_version().await, version);
    }
    shop.assert_whole(reads, writes).await;

    let events = shop.index.events().await;
    let of_last = events.iter().filter(|event| text(&event["message"]).contains("version 11"));
    let phases: Vec<_> = of_last.filter_map(|event| text(&event["reason"]).strip_prefix("Rebuild")).collect();
    assert_eq!(phases, ["Building", "Verifying", "Switching", "Succeeded"]);
}

#[tokio::test]
async fn a_refused_version_leaves_the_live_one_until_the_spec_allows_it() {
    let _operator = share_operator().await;
    let shop = Shop::open(json!({})).await;
    let index = &shop.index;
    let reads = Reads::start(index).await;

    index.edit(json!({"index": {"maxPhrases": 3}})).await;
    let status = index.until_phase("Failed").await;
    assert!(holds(&status, "Stalled") && status["index"]["activeVersion"] == 1, "{status}");
    index.until_listed_with("lower rebuild.minPhrasePercent").await;
    until_eq("the versions in Redis", async || shop.redis.versions().await, [1]).await;
    pause(8.0).await;
    assert_eq!(index.resource().await["status"]["rebuild"], status["rebuild"]);

    index.edit(json!({"index": {"maxPhrases": null}})).await;
    assert_eq!(index.settled_version().await, 1);

    let checks =
        json!([{"query": "ao th", "expect": "áo thun nam"}, {"query": "thun", "expect": "Áo thun $(REDIS_URL)"}]);
    index.edit(json!({"index": {"matchInside": false}, "rebuild": {"checks": checks}})).await;
    let status = index.until_phase("Failed").await;
    assert!(
        text(&status["rebuild"]["message"]).ends_with(r#""thun" does not suggest "Áo thun $(REDIS_URL)""#),
        "{status}"
    );
    reads.assert_all_were_right().await;

    index.edit(json!({"index": {"maxPhrases": 3}, "rebuild": {"checks": null, "minPhrasePercent": 50}})).await;
    assert_eq!(index.settled().await["index"]["phrases"], 3);
    index.until_listed_with("maxPhrases left out 3").await;
    assert_eq!(index.shopper().await.ask("quan").await, [""; 0]);
}

#[tokio::test]
async fn an_edit_supersedes_a_rebuild_a_revert_rolls_back_and_paused_holds_all_but_blocks() {
    let _operator = share_operator().await;
    let shop = Shop::open(json!({})).await;
    let (index, shopper) = (&shop.index, shop.index.shopper().await);
    let literal = json!({"matchInside": false, "anyWordOrder": false, "typoTolerance": false});

    let hold = shop.hold("Building").await;
    index.edit(json!({"index": {"maxPhrases": 1000}})).await;
    assert_eq!(index.until_phase("Building").await["rebuild"]["version"], 2);
    index.edit(json!({"index": literal})).await;
    assert_eq!(index.until_phase("Building").await["rebuild"]["version"], 3);
    drop(hold);
    assert_eq!(index.settled_version().await, 3);
    assert_eq!(shopper.try_ask("khoac").await.unwrap(), (3, vec![]));

    index
        .edit(json!({"paused": true, "index": null, "server": {"replicas": 1}, "blocklist": [{"term": "jean"}]}))
        .await;
    index.admin().await.must(Method::POST, "import", "Nón lá").await;
    index.until_all_tell("quan", &[]).await;
    let status = index.until("a current count", |status| status["index"]["phrases"] == 7).await;
    assert_eq!((&status["rebuild"]["phase"], &status["server"]["replicas"]), (&json!("Waiting"), &json!(2)));

    index.edit(json!({"paused": false})).await;
    assert_eq!(index.settled_version().await, 4);
    index.until_all_tell("khoac", &["Áo khoác"]).await;
    until_eq("the versions in Redis", async || shop.redis.versions().await, [4]).await;
}

#[tokio::test]
async fn the_schedule_rebuilds_without_flipping_ready() {
    let _operator = share_operator().await;
    let shop = Shop::open(json!({"server": {"replicas": 1}})).await;
    let ready = condition(&shop.index.settled().await, "Ready")["lastTransitionTime"].clone();
    shop.index.edit(json!({"rebuild": {"schedule": "* * * * *", "timeZone": "Asia/Ho_Chi_Minh"}})).await;
    shop.index.until("a second version", |status| status["index"]["activeVersion"] == 2).await;
    assert_eq!(condition(&shop.index.settled().await, "Ready")["lastTransitionTime"], ready);
}

#[tokio::test]
async fn the_old_version_stays_until_every_server_has_left_it() {
    let _operator = share_operator().await;
    let shop = Shop::open(json!({})).await;
    let hold = shop.hold("Switching").await;
    shop.index.edit(json!({"rebuild": {"trigger": "1"}})).await;
    let canary = shop.index.until_phase("Switching").await["rebuild"]["canary"].clone();
    let servers = shop.index.pods("server").await;
    let straggler = pid_of(servers.iter().find(|pod| pod["metadata"]["name"] != canary).unwrap()).unwrap();

    signal(straggler, "STOP");
    drop(hold);
    shop.index.until("the switch", |status| status["index"]["activeVersion"] == 2).await;
    pause(5.0).await;
    let (versions, status) = (shop.redis.versions().await, shop.index.resource().await["status"].take());
    signal(straggler, "CONT");
    assert_eq!((versions, text(&status["rebuild"]["phase"])), (vec![1, 2], "Switching"));
    until_eq("the versions in Redis", async || shop.redis.versions().await, [2]).await;
}
