//! The main job: apply a resource, feed it, and read suggestions through its Service.

use crate::support::*;

#[tokio::test]
async fn a_resource_of_a_few_lines_learns_from_imports_and_kafka() {
    let _operator = share_operator().await;
    let (postgres, topics) = tokio::join!(Postgres::create(), Topics::create(3));
    let namespace = Namespace::create(&postgres.url(), "").await;
    let index = namespace.apply("shop", json!({"kafka": topics.spec()})).await;
    let status = index.settled().await;
    assert_eq!((&status["index"]["phrases"], &status["server"]["readyReplicas"]), (&json!(0), &json!(2)));
    assert_eq!(status["url"], format!("http://shop.{}.svc", namespace.name));
    let (shopper, admin) = (index.shopper().await, index.admin().await);
    assert_eq!(shopper.ask("ao").await, [""; 0]);

    admin.import(Shop::PHRASES).await;
    shopper.until_told("ao th", &["Áo thun nam", "Áo thun cotton"]).await;
    shopper.until_told("thun", &["Áo thun nam", "Áo thun cotton"]).await;

    topics
        .product
        .send([
            json!({"id": "p1", "name": "Giày chạy bộ", "brand": "Bitis", "category": "Giày", "weight": 3}),
            json!({"id": "p2", "name": "Giày da", "brand": "Vina", "category": "Giày", "weight": 2}),
            json!({"id": "p3", "name": "Giày vải", "category": "Giày"}),
        ])
        .await;
    topics.search.send_raw(None, Some(br#"{"query": "#), None).await;
    topics.search.send(vec![json!({"query": "nồi bí mật", "user": "one"}); 50]).await;
    topics.search.send(searches("nồi chiên", 0..5)).await;
    index.until_all_tell("giay", &["Giày", "Giày chạy bộ", "Giày da", "Giày vải"]).await;
    index.until_all_tell("nồi", &["nồi chiên"]).await;
    assert_eq!(shopper.ask("vin").await, ["Vina"]);

    topics.product.send([json!({"id": "p1", "name": "Giày leo núi"}), json!({"id": "p2", "deleted": true})]).await;
    topics.product.send_raw(Some("p3"), None, None).await;
    topics.search.send(vec![json!({"query": "nồi bí mật", "user": "one"}); 50]).await;
    index.until_all_tell("giay", &["Giày leo núi"]).await;
    index.until_all_tell("vin", &[]).await;
    let aggregator = pod_url(&index.pods("aggregator").await[0], api::METRICS_PORT);
    until_eq("searches", async || count_events(&aggregator, "search", "accepted").await, 105.0).await;
    assert_eq!(count_events(&aggregator, "search", "skipped").await, 1.0);

    admin.block("cotton").await;
    index.edit(json!({"blocklist": [{"term": "súng"}]})).await;
    index.until_all_tell("ao th", &["Áo thun nam"]).await;
    index.until_all_tell("mua", &["Mua sách"]).await;
    index.until_all_tell("noi", &["nồi chiên"]).await;

    let redis = format!("redis://{}", text(&index.get("service/shop-redis").await["spec"]["clusterIP"]));
    let mut stranger = redis::Client::open(redis).unwrap().get_connection().unwrap();
    assert!(redis::cmd("DBSIZE").exec(&mut stranger).unwrap_err().to_string().contains("NOAUTH"));
}

#[tokio::test]
async fn kubectl_get_names_a_missing_secret_and_each_unreachable_service() {
    let _operator = share_operator().await;
    let (postgres, redis) = tokio::join!(Postgres::create(), Redis::start());
    let namespace = Namespace::create("", "").await;
    let closed = format!("{}:{}", node_ip(), free_port());
    let from = |key| json!({"urlSecretRef": {"name": "later", "key": key}});
    let spec = json!({"postgres": from("postgres"), "redis": from("redis"), "kafka": {"brokers": [closed]}});
    let index = namespace.apply("shop", spec).await;
    index.until_listed_with("Secret later").await;
    assert!(holds(&index.resource().await["status"], "Stalled"));

    let set = async |postgres: &str, redis: &str| {
        namespace.set_secret("later", json!({"postgres": postgres, "redis": redis})).await
    };
    set(&format!("postgres://shop:hunter2@{closed}/shop"), &redis.url()).await;
    index.until_listed_with(&format!("PostgreSQL at {closed}")).await;
    set(&postgres.url(), &format!("redis://:hunter2@{closed}")).await;
    index.until_listed_with(&format!("Redis at {closed}")).await;
    set(&postgres.url(), &redis.url()).await;
    index.until("Ready but degraded", |status| holds(status, "Ready") && holds(status, "Degraded")).await;
    index.until_listed_with(&format!("Kafka at {closed}")).await;

    index.edit(json!({"kafka": null})).await;
    index.settled().await;
    assert!(!index.kubectl("get aci,events,deployments -o json").await.contains("hunter2"));
}
