//! Servers that start while Redis has nothing for them.

use reqwest::Method;

use crate::support::*;

#[tokio::test]
async fn a_new_server_copies_a_sibling_and_then_follows_redis_again() {
    let mut stack = Stack::new().await;
    let (aggregator, _) = stack.start().await;
    let admin = aggregator.admin();
    let filler = String::from_iter((0..5000).map(|number| format!("hàng {number}\t1\n")));
    admin.must(Method::POST, "import?source=filler", &filler).await;
    admin.import("mua súng\t9\nmua sách\t5\nmua xe\t4\nmua nhà\t3").await;
    stack.rebuild(&aggregator, 2).await;
    admin.must(Method::POST, "import?replace=true", "mua súng\t9\nmua sách\t5\nmua nhà\t7\nmua đất\t1").await;
    admin.must(Method::PUT, "promotions/Mua ngay", "").await;
    admin.block("súng").await;
    let sibling = stack.server().ready().await;
    let answer = (2, Vec::from(["Mua ngay", "mua nhà", "mua sách", "mua đất"].map(String::from)));
    until_eq("the answer", async || sibling.shopper().try_ask("mua").await.unwrap(), answer.clone()).await;
    stack.siblings = Some(sibling.internal_url.clone());

    stack.redis.run(&["SAVE"]).await;
    stack.redis.signal("STOP");
    let frozen = stack.server().ready().await;
    assert_eq!(frozen.shopper().try_ask("mua").await.unwrap(), answer);
    stack.redis.stop();
    stack.siblings = Some(frozen.internal_url.clone());
    let stopped = stack.server().ready().await;
    assert_eq!(stopped.shopper().try_ask("mua").await.unwrap(), answer);

    stack.redis.restart().await;
    admin.import("mua vàng\t8").await;
    stopped.shopper().until_told("mua", &["Mua ngay", "mua vàng", "mua nhà", "mua sách", "mua đất"]).await;
}

#[tokio::test]
async fn only_a_server_of_the_same_redis_gets_a_copy() {
    let mut stack = Stack::new().await;
    let (_aggregator, sibling) = stack.start().await;
    assert_eq!(status_of(&format!("{}/copy", sibling.internal_url)).await, 401);
    assert_eq!(status_of(&format!("{}/copy", sibling.url)).await, 404);

    stack.siblings = Some(sibling.internal_url.clone());
    stack.redis_url = format!("redis://127.0.0.1:{}", free_port());
    let misled = stack.server();
    until("the refusal", async || misled.process.log(), |log| log.contains("reads another Redis")).await;
    assert_eq!(misled.readiness().await, 503);
}
