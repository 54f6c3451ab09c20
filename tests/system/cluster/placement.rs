//! Redis placement and Redis Cluster, under the operator.

use std::{cell::Cell, collections::BTreeSet};

use jiff::{SignedDuration, Timestamp};

use crate::support::*;

#[tokio::test]
async fn a_switch_of_placement_each_way_a_rebuild_and_a_sale_fail_no_request() {
    let _operator = share_operator().await;
    let topics = Topics::create(2).await;
    let shop = Shop::open(json!({"kafka": topics.spec(), "learning": {"flushInterval": "500ms"}})).await;
    let index = &shop.index;
    let (reads, writes) = (Reads::start(index).await, Writes::start(&topics, 2));
    // Products come and go at random, so their number may well drop by a fifth.
    index.edit(json!({"index": {"placement": "Redis"}, "rebuild": {"minPhrasePercent": 30}})).await;
    assert_eq!(index.settled_version().await, 2);
    assert_eq!(index.shopper().await.ask("ao thn").await, [""; 0]);
    index.edit(json!({"rebuild": {"trigger": "again", "checks": [{"query": "thun", "expect": "Áo thun nam"}]}})).await;
    assert_eq!(index.settled_version().await, 3);

    let start = Timestamp::from_second(Timestamp::now().as_second()).unwrap() + SignedDuration::from_secs(5);
    let sale = json!({"name": "tet", "start": start, "duration": "1h", "replicas": 3, "promote": ["Quần tết"]});
    index.edit(json!({"flashSales": [sale]})).await;
    index.until("the sale's pods", |status| status["server"]["readyReplicas"] == 3).await;
    index.until_all_tell("quan", &["Quần tết", "Quần jean"]).await;
    index.edit(json!({"flashSales": []})).await;
    index.until("the floor", |status| status["server"]["replicas"] == 2).await;

    index.edit(json!({"index": {"placement": "Pod"}})).await;
    assert_eq!(index.settled_version().await, 4);
    index.until_all_tell("ao thn", &["Áo thun nam", "Áo thun cotton"]).await;
    shop.assert_whole(reads, writes).await;
}

#[tokio::test]
async fn a_set_that_redis_loses_is_repaired() {
    let _operator = share_operator().await;
    let shop = Shop::open(json!({"index": {"placement": "Redis"}, "server": {"replicas": 1}})).await;
    shop.redis.evict("*:w:").await;
    shop.index.until("a repair", |status| status["index"]["activeVersion"] == 2).await;
    shop.index.until_all_tell("khoac", &["Áo khoác"]).await;
}

#[tokio::test]
async fn on_a_redis_cluster_a_rebuild_a_resharding_and_a_killed_primary_leave_exact_answers() {
    let _operator = share_operator().await;
    let (mut cluster, postgres, topics) =
        tokio::join!(RedisCluster::start("redis-server"), Postgres::create(), Topics::create(2));
    let namespace = Namespace::create(&postgres.url(), &cluster.url(true)).await;
    namespace.set_secret("authority", json!({"ca.crt": cluster.authority()})).await;
    let mut redis = own_redis();
    (redis["cluster"], redis["caSecretRef"]) = (true.into(), json!({"name": "authority", "key": "ca.crt"}));
    let spec = json!({
        "redis": redis, "index": {"placement": "Redis"}, "rebuild": {"schedule": ""},
        "kafka": topics.spec(), "learning": {"flushInterval": "500ms"},
    });
    let index = namespace.apply("shop", spec).await;
    index.settled().await;
    // Enough sets that the reads below keep missing the cache.
    let rows = (0..20_000).map(|number| format!("mua {number:05} {}\t{number}\n", ["súng", "sách"][number % 2]));
    index.admin().await.import(&String::from_iter(rows)).await;
    index.edit(json!({"rebuild": {"trigger": "1"}})).await;
    assert_eq!(index.settled_version().await, 2);
    // The sets hold what this hides until the publisher has been through them, which the faults below interrupt.
    index.edit(json!({"blocklist": [{"term": "súng"}]})).await;
    index.until_all_tell("mua 00000", &[]).await;

    let (shopper, writes) = (index.shopper().await, Writes::start(&topics, 3));
    let group = |number: usize| format!("mua {:04}", number * 7 % 2000);
    let full_answers = Cell::new(0);
    let read = async {
        for number in 0..200_000 {
            let told = shopper.ask_once(&group(number)).await.unwrap().1;
            assert!(told.iter().all(|phrase| phrase.ends_with("sách")), "{told:?}");
            full_answers.update(|count| count + u32::from(told.len() == 5));
            pause(0.005).await;
        }
    };
    let disturb = async {
        cluster.reshard(600).await;
        assert!(index.settled_version().await == 2 && full_answers.take() > 0);
        index.edit(json!({"rebuild": {"trigger": "2"}})).await;
        assert!(index.settled_version().await == 3 && full_answers.take() > 0);
        cluster.kill_primary().await;
        let model = writes.finish().await;
        index.until("a repair", |status| status["index"]["activeVersion"].as_u64() > Some(3)).await;
        index.settled().await;
        model
    };
    let model = tokio::select! {
        model = disturb => model,
        () = read => panic!("the reads ran out"),
    };

    model.until_served_to(&shopper).await;
    for query in (0..2000).step_by(9).map(group) {
        assert_eq!(shopper.ask(&query).await, [9, 7, 5, 3, 1].map(|last| format!("{query}{last} sách")));
    }
    let versions = async || {
        let keys = cluster.ask_each("master", "KEYS ac:*:v[0-9]*").await.concat();
        BTreeSet::from_iter(keys.lines().filter_map(|key| Some(key.split(':').nth(2)?.to_owned()))).len()
    };
    until_eq("the versions in Redis", versions, 1).await;
}
