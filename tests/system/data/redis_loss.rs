//! A Redis that is flushed, rewound, full or evicting.

use api::{Reason, VersionState};

use crate::support::*;

#[tokio::test]
async fn no_server_steps_back_to_or_starts_from_a_stale_copy() {
    let mut stack = Stack::new().await;
    let (aggregator, server) = stack.start().await;
    let shopper = server.shopper();
    aggregator.admin().import("mua súng\t9\nmua sách\t5\n").await;
    shopper.until_told("mua", &["mua súng", "mua sách"]).await;
    stack.redis.run(&["SAVE"]).await;
    aggregator.admin().block("súng").await;
    stack.rebuild(&aggregator, 2).await;
    let newest = (2, vec!["mua sách".to_owned()]);
    until_eq("the answer", async || shopper.try_ask("mua").await.unwrap(), newest.clone()).await;

    // With the aggregator frozen, nothing mends the old pointer and the old blocklist.
    aggregator.process.signal("STOP");
    stack.redis.restart().await;
    pause(1.5).await;
    assert_eq!(shopper.try_ask("mua").await.unwrap(), newest);

    let newcomer = stack.server();
    until("it to listen", async || newcomer.readiness().await, |status| *status != 0).await;
    pause(1.5).await;
    assert_eq!(newcomer.readiness().await, 503);
    assert!(newcomer.shopper().try_ask("mua").await.is_err());
    aggregator.process.signal("CONT");
    assert!(aggregator.version(2).await.damage.is_some());
    stack.rebuild(&aggregator, 3).await;
    let newest = (3, newest.1);
    assert_eq!(newcomer.ready().await.shopper().try_ask("mua").await.unwrap(), newest);
    until_eq("the version", async || shopper.version().await, 3).await;

    stack.redis.run(&["FLUSHALL"]).await;
    stack.redis.stop();
    server.until_reported(Reason::RedisUnavailable, &stack.redis.address).await;
    assert_eq!((server.readiness().await, shopper.try_ask("mua").await.unwrap()), (200, newest));
}

#[tokio::test]
async fn a_follower_misses_nothing_when_redis_rewinds_and_moves_on_unseen() {
    let mut stack = Stack::new().await;
    let (aggregator, server) = stack.start().await;
    let (admin, shopper) = (aggregator.admin(), server.shopper());
    admin.events("product", [json!({"id": 1, "name": "Áo cũ"})]).await;
    shopper.until_told("ao", &["Áo cũ"]).await;
    stack.redis.run(&["SAVE"]).await;
    admin.events("product", [json!({"id": 1, "name": "Áo mới"})]).await;
    shopper.until_told("ao", &["Áo mới"]).await;

    server.process.signal("STOP");
    admin.import("Áo len\t5").await;
    stack.redis.restart().await;
    admin.import("Áo dài\t9").await;
    stack.server().ready().await.shopper().until_told("ao", &["Áo dài", "Áo len", "Áo mới"]).await;
    server.process.signal("CONT");
    shopper.until_told("ao", &["Áo dài", "Áo len", "Áo mới"]).await;
}

#[tokio::test]
async fn any_gap_in_a_version_is_noticed_and_a_rebuild_closes_it() {
    let stack = Stack::new().await;
    let (aggregator, server) = stack.start().await;
    let (admin, shopper) = (aggregator.admin(), server.shopper());
    for (number, lost) in (1..).zip(["changed", "families", "manifest", "snapshot:0", "the change log"]) {
        let rename = async |name: &str| admin.events("product", [json!({"id": 1, "name": name})]).await;
        rename("Áo trước").await;
        shopper.until_told("ao", &["Áo trước"]).await;
        assert_eq!(aggregator.version(number).await.damage, None);
        if lost == "the change log" {
            stack.postgres.run("DELETE FROM autocomplete.change").await;
        } else {
            stack.redis.evict(&format!("*:v{number}:*:{lost}")).await;
        }
        rename("Áo sau").await;
        assert!(aggregator.version(number).await.damage.is_some(), "{lost}");
        stack.rebuild(&aggregator, number + 1).await;
        until_eq("the answer", async || shopper.try_ask("ao").await.unwrap(), (number + 1, vec!["Áo sau".into()]))
            .await;
    }
}

#[tokio::test]
async fn a_build_that_would_evict_the_live_version_is_refused() {
    let stack = Stack::new().await;
    let (aggregator, _server) = stack.start().await;
    stack.redis.run(&["CONFIG", "SET", "maxmemory", "9mb", "maxmemory-policy", "allkeys-lru"]).await;
    assert_eq!(stack.build(&aggregator, 2).await.state, VersionState::Verified);
    aggregator.direct(api::Directive::Retire(aggregator.version(2).await.id)).await;
    // Past the change log, so that only a build would write these phrases.
    stack.postgres.run(
        "INSERT INTO autocomplete.suggestion (index_id, family, spelling, phrase, score, source, text, normalized)
         SELECT id, n, n, n, 1, 'import:large', md5(n::text), '' FROM autocomplete.index, generate_series(1, 100000) AS n",
    ).await;
    let keys = stack.redis.keys("*").await;
    let VersionState::Failed(reason) = stack.build(&aggregator, 3).await.state else { panic!("it was built") };
    assert!(reason.contains("maxmemory"), "{reason}");
    assert_eq!(stack.redis.keys("*").await, keys);
}

#[tokio::test]
async fn a_corrupt_snapshot_is_never_served() {
    let stack = Stack::new().await;
    let (aggregator, server) = stack.start().await;
    aggregator.admin().import("Áo len").await;
    let next = stack.build(&aggregator, 2).await;
    let chunk = stack.redis.keys("*:v2:*:snapshot:0").await.pop_first().unwrap();
    stack.redis.run(&["SETRANGE", &chunk, "40", "junk"]).await;
    aggregator.direct(api::Directive::Activate(next.id)).await;
    server.until_reported(Reason::VersionUnreadable, &next.id.to_string()).await;
    assert_eq!(server.shopper().try_ask("ao").await.unwrap(), (1, vec!["Áo len".into()]));
}

#[tokio::test]
async fn a_server_with_a_version_is_not_ready_until_it_has_the_blocklist() {
    let stack = Stack::new().await;
    let (aggregator, _server) = stack.start().await;
    aggregator.process.signal("STOP");
    stack.redis.evict("*:blocklist").await;
    let newcomer = stack.server();
    until("it to listen", async || newcomer.readiness().await, |status| *status != 0).await;
    until("it to load", async || newcomer.server_report().await, |report| report.serving.is_some()).await;
    assert_eq!(newcomer.readiness().await, 503);
    aggregator.process.signal("CONT");
    newcomer.ready().await;
}

#[tokio::test]
async fn a_block_that_a_full_redis_refuses_is_reported_and_posted_later() {
    let stack = Stack::new().await;
    let (aggregator, server) = stack.start().await;
    aggregator.admin().import("mua súng").await;
    server.shopper().until_told("mua", &["mua súng"]).await;
    stack.redis.run(&["CONFIG", "SET", "maxmemory", "1"]).await;
    aggregator.admin().block("súng").await;
    aggregator.until_reported(Reason::RedisUnavailable, "maxmemory").await;
    stack.redis.run(&["CONFIG", "SET", "maxmemory", "0"]).await;
    server.shopper().until_told("mua", &[]).await;
}
