//! What events add up to.

use api::Directive;

use crate::support::*;

#[tokio::test]
async fn a_search_needs_different_users_whose_ids_are_never_stored() {
    let stack = Stack::new().await;
    let (aggregator, server) = stack.start().await;
    let (admin, shopper) = (aggregator.admin(), server.shopper());
    for _ in 0..6 {
        admin.events("search", [searches("áo bí mật", 0..1), searches("áo hiếm", 0..4)].concat()).await;
    }
    admin.events("search", [searches("áo 0912345678", 0..9), searches("áo an@example.com", 0..9)].concat()).await;
    admin.events("search", vec![json!({"query": "áo không có", "results": 0}); 9]).await;
    admin.events("search", searches("Áo mưa", 0..2)).await;
    admin.events("search", searches("áo mưa", 2..5)).await;
    shopper.until_told("ao", &["áo mưa"]).await;

    stack.rebuild(&aggregator, 2).await;
    until_eq("the version", async || shopper.version().await, 2).await;
    assert_eq!(shopper.ask("ao").await, ["áo mưa"]);
    // The second is the first as it would look in a column of bytes.
    let dump = stack.postgres.dump().await;
    assert!(["user-", "757365722d", "0912345678", "example.com"].iter().all(|personal| !dump.contains(personal)));
    let kept = "SELECT sum(length(searchers)) FROM autocomplete.search WHERE expires_at IS NULL";
    assert_eq!(stack.postgres.value::<i64>(kept).await, 0);
}

#[tokio::test]
async fn searches_under_the_threshold_rank_a_product_but_do_not_outlive_it() {
    let stack = Stack::new().await;
    let (aggregator, server) = stack.start().await;
    let (admin, shopper) = (aggregator.admin(), server.shopper());
    admin
        .events("product", [json!({"id": 1, "name": "Mũ len", "weight": 2}), json!({"id": 2, "name": "Mũ cói"})])
        .await;
    shopper.until_told("mu", &["Mũ len", "Mũ cói"]).await;
    admin.events("search", searches("MŨ CÓI", 0..3)).await;
    shopper.until_told("mu", &["Mũ cói", "Mũ len"]).await;
    admin.events("product", [json!({"id": "2", "deleted": true})]).await;
    shopper.until_told("mu", &["Mũ len"]).await;
}

#[tokio::test]
async fn requests_that_come_together_are_all_counted_but_one_user_only_once_per_interval() {
    let mut stack = Stack::new().await;
    stack.learning["flushInterval"] = "10m".into();
    let aggregator = stack.aggregator().await;
    let admin = aggregator.admin();
    futures::future::join_all((0..100).map(|user| admin.events("search", searches("áo", user..user + 1)))).await;
    for _ in 0..10 {
        admin.events("search", searches("ÁO", 99..101)).await;
    }
    assert_eq!(stack.postgres.searches().await, 101);
}

#[tokio::test]
async fn searches_under_the_threshold_expire() {
    let mut stack = Stack::new().await;
    stack.learning["halfLife"] = "2s".into();
    let aggregator = stack.aggregator().await;
    aggregator.admin().events("search", [searches("áo hiếm", 0..4), searches("áo mưa", 0..5)].concat()).await;
    let kept = "SELECT array_agg(spellings -> 0 ->> 0) FROM autocomplete.search";
    until_eq("the searches kept", async || stack.postgres.value::<Vec<String>>(kept).await, ["áo mưa"]).await;
}

#[tokio::test]
async fn two_versions_each_follow_their_own_catalog_settings() {
    let mut stack = Stack::new().await;
    stack.learning["halfLife"] = "4s".into();
    let (aggregator, server) = stack.start().await;
    let (admin, shopper) = (aggregator.admin(), server.shopper());
    let product = |id, name, brand| json!({"id": id, "name": name, "brand": brand, "category": "Tai nghe"});
    admin.events("product", [product(1, "Tai nghe Sony đen", "OEM"), product(2, "Tai nghe JBL đỏ", "Oelo")]).await;

    stack.catalog = json!({"maxNameLength": 13, "suggest": ["Name", "Brand"], "ignore": ["oem"]});
    let next = stack.build(&aggregator, 2).await;
    admin.events("product", [product(3, "Tai nghe Sony trắng", "OEM"), json!({"id": 2, "deleted": true})]).await;
    shopper.until_told("tai", &["Tai nghe", "Tai nghe Sony đen", "Tai nghe Sony trắng"]).await;
    assert_eq!(shopper.ask("oe").await, ["OEM"]);

    aggregator.direct(Directive::Activate(next.id)).await;
    shopper.until_told("tai", &["Tai nghe Sony"]).await;
    assert_eq!(shopper.ask("oe").await, [""; 0]);

    until_eq("the route", async || aggregator.aggregator_report().await.store.unwrap().routed, Some(next.id)).await;
    aggregator.direct(Directive::Retire(aggregator.version(1).await.id)).await;
    let names = "SELECT array_agg(DISTINCT source) FROM autocomplete.suggestion WHERE source LIKE 'name%'";
    until_eq("the names kept", async || stack.postgres.value::<Vec<String>>(names).await, ["name:13"]).await;
}

#[tokio::test]
async fn an_endless_stream_of_unique_searches_leaves_nothing_behind() {
    let mut stack = Stack::new().await;
    stack.learning["halfLife"] = "2s".into();
    let (aggregator, server) = stack.start().await;
    let count = async |table| stack.postgres.value::<i64>(&format!("SELECT count(*) FROM autocomplete.{table}")).await;
    let before = (count("change").await, stack.redis.keys("*:v1:*").await);
    let sent = std::cell::Cell::new(0);
    let send_more = async || {
        let numbers = sent.replace(sent.get() + 500)..sent.get();
        aggregator.admin().events("search", numbers.map(|it| json!({"query": format!("lạ {it}"), "user": it}))).await;
        (count("search").await, sent.get())
    };
    until("most to be forgotten while more come", send_more, |(kept, sent)| kept * 2 < *sent).await;
    until_eq("the searches kept", async || count("search").await, 0).await;
    assert_eq!((count("change").await, stack.redis.keys("*:v1:*").await), before);
    assert_eq!(server.server_report().await.phrases, 0);
}

#[tokio::test]
async fn a_longer_half_life_does_not_revive_what_had_faded() {
    let mut stack = Stack::new().await;
    stack.learning["halfLife"] = "1s".into();
    let (aggregator, server) = stack.start().await;
    aggregator.admin().events("search", searches("áo xưa", 0..64)).await;
    pause(6.0).await;
    drop(aggregator);
    stack.learning["halfLife"] = "14d".into();
    let aggregator = stack.aggregator().await;
    aggregator.admin().import("áo nay\t2").await;
    stack.rebuild(&aggregator, 2).await;
    let answer = (2, vec!["áo nay".to_owned(), "áo xưa".into()]);
    until_eq("the answer", async || server.shopper().try_ask("ao").await.unwrap(), answer).await;
}
