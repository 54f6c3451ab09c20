//! What goes with a deleted resource, and what stays.

use crate::support::*;

#[tokio::test]
async fn deleting_one_shop_leaves_its_namesake_whole_and_follows_the_policy() {
    let _operator = share_operator().await;
    let spec = json!({"redis": own_redis(), "server": {"replicas": 1}});
    let kept = Shop::open(spec.clone()).await;
    let namespace = Namespace::create(&kept.postgres.url(), &kept.redis.url()).await;
    let index = namespace.apply("shop", spec.clone()).await;
    index.settled().await;
    index.admin().await.import("Áo dài").await;
    index.until_all_tell("ao", &["Áo dài"]).await;
    let (own_keys, kept_keys) = (format!("*{}*", namespace.name), format!("*{}*", kept.namespace.name));
    let before = kept.redis.keys(&kept_keys).await;
    let rows = async || kept.postgres.value::<i64>("SELECT count(*) FROM autocomplete.suggestion").await;

    index.kubectl("delete aci/shop --cascade=foreground").await;
    assert_eq!((kept.redis.keys(&own_keys).await.len(), rows().await), (0, 7));
    let index = namespace.apply("shop", spec).await;
    index.edit(json!({"deletionPolicy": "Delete"})).await;
    index.settled().await;
    assert_eq!(index.shopper().await.ask("ao").await, ["Áo dài"]);

    index.kubectl("delete aci/shop").await;
    assert_eq!((kept.redis.keys("*").await, rows().await), (before, 6));
    assert!(!kept.postgres.dump().await.contains(&namespace.name));
    kept.index.edit(json!({"rebuild": {"trigger": "again"}})).await;
    assert_eq!(kept.index.settled_version().await, 2);
    assert_eq!(kept.index.shopper().await.ask("ao").await, ["Áo thun nam", "Áo thun cotton", "Áo khoác"]);
}

#[tokio::test]
async fn deletion_ends_with_redis_down_and_says_what_it_left() {
    let _operator = share_operator().await;
    let mut shop = Shop::open(json!({"server": {"replicas": 1}, "deletionPolicy": "Delete"})).await;
    shop.redis.stop();
    shop.index.kubectl("delete aci/shop --timeout 120s").await;
    let events = shop.index.events().await;
    let farewell = events.iter().find(|event| event["reason"] == "DataLeft").unwrap();
    assert!(text(&farewell["message"]).contains(&format!("Redis at {}", shop.redis.address)), "{farewell}");
    assert_eq!(shop.postgres.value::<i64>("SELECT count(*) FROM autocomplete.suggestion").await, 0);
}

#[tokio::test]
async fn a_terminating_namespace_is_not_held_with_the_secret_gone_and_redis_down() {
    let _operator = share_operator().await;
    let mut shop = Shop::open(json!({"server": {"replicas": 1}})).await;
    let namespace = &shop.namespace.name;
    shop.redis.stop();
    shop.index.kubectl("delete secret/stores").await;
    kubectl(&format!("delete namespace {namespace} --timeout 120s")).await;
    let log =
        kubectl(&format!("-n {OPERATOR_NAMESPACE} logs deployment/autocomplete-operator --all-pods --tail -1")).await;
    assert!(log.lines().any(|line| line.contains(namespace) && line.contains("left behind the Redis keys")));
}
