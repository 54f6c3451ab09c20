//! Writers and publishers that overlap, linger and freeze. All of them go through PgBouncer in transaction mode.

use futures::future::join_all;
use rand::{SeedableRng, rngs::StdRng};
use reqwest::Method;

use crate::support::*;

#[tokio::test]
async fn with_concurrent_writers_and_delayed_commits_what_is_served_equals_a_fresh_build() {
    let stack = Stack::new().await;
    let (first, server) = stack.start().await;
    let second = stack.aggregator().await;
    stack.postgres.delay_commits("random() * 0.05").await;

    let writers = (0..6).map(async |writer: u64| {
        let admin = [&first, &second][writer as usize % 2].admin();
        let (mut model, mut rng) = (Model::default(), StdRng::seed_from_u64(writer));
        for round in 0..12 {
            let products = Vec::from_iter((0..8).map(|_| model.next_product(&mut rng, &format!("{writer}-"))));
            let searches = Vec::from_iter((0..10).map(|_| model.next_search(&mut rng)));
            let (import, file) =
                (format!("import?source={writer}&replace=true"), format!("nhập {writer} {round}\t{writer}"));
            tokio::join!(
                admin.events("product", products),
                admin.events("search", searches),
                admin.must(Method::POST, &import, &file)
            );
        }
        model
    });
    let model = join_all(writers).await.into_iter().fold(Model::default(), Model::merge);
    assert_eq!(stack.postgres.searches().await, model.searches());

    let shopper = server.shopper();
    let imported = ["nhập 5 11", "nhập 4 11", "nhập 3 11", "nhập 2 11", "nhập 1 11", "nhập 0 11"];
    model.until_served_to(&shopper).await;
    shopper.until_told("nhap", &imported).await;
    let followed = (shopper.ask("hang").await, shopper.ask("so 3").await, shopper.ask("nhap").await);

    stack.rebuild(&first, 2).await;
    until_eq("the version", async || shopper.version().await, 2).await;
    model.until_served_to(&shopper).await;
    assert_eq!((shopper.ask("hang").await, shopper.ask("so 3").await, shopper.ask("nhap").await), followed);
}

#[tokio::test]
async fn a_brand_goes_when_its_last_two_products_are_deleted_at_once() {
    let stack = Stack::new().await;
    let (first, server) = stack.start().await;
    let second = stack.aggregator().await;
    let admins = [first.admin(), second.admin()];
    admins[0].events("product", [1, 2].map(|id| json!({"id": id, "name": "Áo", "brand": "Coolmate"}))).await;
    server.shopper().until_told("cool", &["Coolmate"]).await;

    stack.postgres.delay_commits("1").await;
    join_all([0, 1].map(|at| admins[at].events("product", [json!({"id": at + 1, "deleted": true})]))).await;
    server.shopper().until_told("cool", &[]).await;
    assert_eq!(stack.postgres.value::<i64>("SELECT count(*) FROM autocomplete.suggestion").await, 0);
}

#[tokio::test]
async fn a_frozen_publisher_that_resumes_overwrites_nothing() {
    let mut stack = Stack::new().await;
    let proxy = Proxy::holding("Stale", stack.redis.address.clone()).await;
    stack.redis_url = format!("redis://{}", proxy.address);
    let (frozen, server) = stack.start().await;
    frozen.admin().import("Áo len").await;
    server.shopper().until_told("ao", &["Áo len"]).await;
    frozen.admin().events("product", [json!({"id": 1, "name": "Áo Stale"})]).await;
    proxy.until_holding().await;
    frozen.process.signal("STOP");

    let successor = stack.aggregator().await;
    successor.admin().events("product", [json!({"id": 1, "name": "Áo mới", "weight": 5})]).await;
    server.shopper().until_told("ao", &["Áo mới", "Áo len"]).await;
    successor.process.signal("STOP");
    proxy.release().await;
    assert_eq!(stack.server().ready().await.shopper().ask("ao").await, ["Áo mới", "Áo len"]);

    frozen.process.signal("CONT");
    frozen.admin().import("Áo dài\t9").await;
    server.shopper().until_told("ao", &["Áo dài", "Áo mới", "Áo len"]).await;
}
