//! Reading Kafka exactly once, whatever the records and the topic do.

use std::time::{SystemTime, UNIX_EPOCH};

use api::Reason;

use crate::support::*;

async fn until_counted(stack: &Stack, searches: i64) {
    until_eq("the searches counted", async || stack.postgres.searches().await, searches).await;
}

#[tokio::test]
async fn a_consumer_frozen_through_a_rebalance_counts_nothing_twice() {
    let topics = Topics::create(2).await;
    let mut stack = Stack::reading(&topics).await;
    stack.learning["flushInterval"] = "4s".into();
    let frozen = stack.aggregator().await;
    topics.search.send(searches("áo", 0..100)).await;
    // A skipped record in the log shows that the batch is in memory.
    topics.search.send_raw(None, Some(b"{"), None).await;
    until("the batch", async || frozen.process.log(), |log| log.contains("skipped")).await;
    frozen.process.signal("STOP");

    stack.learning["flushInterval"] = "200ms".into();
    let _successor = stack.aggregator().await;
    until_counted(&stack, 100).await;
    frozen.process.signal("CONT");
    topics.search.send(searches("áo", 100..150)).await;
    until_counted(&stack, 150).await;
    pause(6.0).await;
    assert_eq!(stack.postgres.searches().await, 150);
}

#[tokio::test]
async fn two_consumers_that_both_hold_a_partition_count_each_record_once() {
    let topics = Topics::create(1).await;
    let mut stack = Stack::reading(&topics).await;
    let first = stack.aggregator().await;
    stack.kafka["groupId"] = unique("other-").into();
    let second = stack.aggregator().await;
    let sent = std::cell::Cell::new(0);
    let send_more = async || {
        topics.search.send(vec![json!({"query": "áo"}); 10]).await;
        sent.set(sent.get() + 10);
        first.process.log() + &second.process.log()
    };
    until("a conflict", send_more, |logs| logs.contains("another aggregator has committed")).await;
    until_counted(&stack, sent.get()).await;
    pause(3.0).await;
    assert_eq!(stack.postgres.searches().await, sent.get());
}

#[tokio::test]
async fn no_record_stalls_a_partition() {
    let topics = Topics::create(1).await;
    let stack = Stack::reading(&topics).await;
    let (aggregator, server) = stack.start().await;
    // Varied, so that PostgreSQL cannot compress it to fit a B-tree key.
    let wide: String = (0..1000).map(|at| char::from_u32(0x4e00 + at * 7919 % 20_000).unwrap()).collect();
    let huge = "từ ".repeat(100_000);

    for query in ["áo\0len", &wide, &huge, "🔥", "'); DROP TABLE autocomplete.search; --"] {
        topics.search.send(searches(query, 0..5)).await;
    }
    let nested = format!("{{\"query\":{}", "[".repeat(10_000));
    let malformed: [&[u8]; 5] =
        [b"\xff\xfe", b"\0\0\x01avro", b"", br#"{"user":"user-1","query":"\ud800"}"#, nested.as_bytes()];
    for value in malformed {
        topics.search.send_raw(None, Some(value), None).await;
    }
    topics.search.send_raw(None, None, None).await;
    topics.search.send_raw(None, Some(b"past"), Some(1)).await;
    topics.search.send(searches("cuối cùng", 0..5)).await;
    topics
        .product
        .send([
            json!({"id": "nul", "name": "Mũ\0 len", "brand": "\0"}),
            json!({"id": wide, "name": wide, "brand": wide, "category": huge}),
            json!({"id": "a\0b", "name": "x"}),
            json!({"id": "heavy", "name": "x", "weight": 1e308}),
            json!({"id": "last", "name": "Sau cùng"}),
        ])
        .await;

    let shopper = server.shopper();
    shopper.until_told("cuoi", &["cuối cùng"]).await;
    shopper.until_told("sau", &["Sau cùng"]).await;
    assert_eq!(shopper.ask("mu l").await, ["Mũ len"]);
    assert_eq!(shopper.ask(&wide).await, [wide.as_str()]);
    until_eq("skipped searches", async || aggregator.events("search", "skipped").await, 6.0).await;
    until_eq("skipped products", async || aggregator.events("product", "skipped").await, 2.0).await;
    assert!(aggregator.process.log().contains(r#""offset":25"#) && !aggregator.process.log().contains("user-"));
    assert_eq!(aggregator.admin().import(&format!("{wide}\t1\nnón\0 lá\t1")).await["rows"], 2);
}

#[tokio::test]
async fn a_first_start_reads_the_whole_catalog_whatever_the_config_says() {
    let topics = Topics::create(3).await;
    topics.product.send((0..300).map(|id| json!({"id": id.to_string(), "name": format!("Hàng {id}")}))).await;
    topics.search.send(searches("cũ", 0..7)).await;
    let mut stack = Stack::reading(&topics).await;
    stack.kafka["config"] = json!({"auto.offset.reset": "latest", "enable.auto.commit": "true"});
    stack.kafka["search"]["startFrom"] = "Latest".into();
    let (mut aggregator, server) = stack.start().await;
    until_eq("the phrases", async || server.server_report().await.phrases, 300).await;

    // Latest means the first start, not each one.
    aggregator.process.signal("TERM");
    assert_eq!(aggregator.process.exit_code().await, Some(0));
    topics.search.send(searches("mới", 0..5)).await;
    let _restarted = stack.aggregator().await;
    server.shopper().until_told("moi", &["mới"]).await;
    assert_eq!(stack.postgres.searches().await, 5);
}

#[tokio::test]
async fn a_searchs_age_comes_from_its_record() {
    let topics = Topics::create(1).await;
    let stack = Stack::reading(&topics).await;
    let (_aggregator, server) = stack.start().await;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as i64;
    for (query, count, days_ago) in [("áo cũ", 19, 28), ("áo mới", 5, 0), ("áo vừa", 11, 14)] {
        for _ in 0..count {
            topics.search.send_raw(None, Some(query.as_bytes()), Some(now - days_ago * 86_400_000)).await;
        }
    }
    server.shopper().until_told("ao", &["áo vừa", "áo mới", "áo cũ"]).await;
}

#[tokio::test]
async fn a_trimmed_or_recreated_topic_is_reported_and_read_on() {
    let mut topics = Topics::create(1).await;
    let mut stack = Stack::reading(&topics).await;
    // A new group each time spares the wait for a killed member.
    let restart = async |stack: &mut Stack| {
        stack.kafka["groupId"] = unique("group-").into();
        stack.aggregator().await
    };
    let aggregator = restart(&mut stack).await;
    topics.search.send(searches("một", 0..5)).await;
    until_counted(&stack, 5).await;
    drop(aggregator);

    topics.search.send(searches("hai", 0..10)).await;
    topics.search.trim(8).await;
    let aggregator = restart(&mut stack).await;
    until_counted(&stack, 12).await;
    aggregator.until_reported(Reason::KafkaGap, "lost 3 records").await;
    drop(aggregator);

    // The new topic is longer than the old one, so its offsets alone look fine.
    topics.search.recreate().await;
    topics.search.send(searches("ba", 0..20)).await;
    let aggregator = restart(&mut stack).await;
    until_counted(&stack, 32).await;
    aggregator.until_reported(Reason::KafkaGap, "was recreated").await;

    for (users, total) in [(0..30, 62), (30..33, 65)] {
        topics.search.recreate().await;
        topics.search.send(searches("bốn", users)).await;
        until_counted(&stack, total).await;
    }
}

#[tokio::test]
async fn a_missing_topic_is_reported_and_read_from_its_start_once_it_exists() {
    let mut stack = Stack::reading(&Topics::create(1).await).await;
    let name = unique("late-");
    stack.kafka["search"] = json!({"topic": name, "startFrom": "Latest"});
    let aggregator = stack.aggregator().await;
    aggregator.until_reported(Reason::KafkaUnavailable, &format!("no topic {name}")).await;
    Topic::create(name, 3).await.send(searches("áo", 0..30)).await;
    until_counted(&stack, 30).await;
    until_eq("the problems", async || aggregator.aggregator_report().await.problems, []).await;
}

#[tokio::test]
async fn transactions_count_only_when_committed_and_their_markers_are_no_gap() {
    let topics = Topics::create(1).await;
    topics.search.send_in_transaction("hủy", false);
    topics.search.send_in_transaction("xong", true);
    let mut stack = Stack::reading(&topics).await;
    stack.learning["flushInterval"] = "2s".into();
    let aggregator = stack.aggregator().await;
    until_counted(&stack, 1).await;
    drop(aggregator);

    topics.search.trim(4).await;
    topics.search.send(searches("sau", 0..1)).await;
    stack.kafka["groupId"] = unique("group-").into();
    let aggregator = stack.aggregator().await;
    until_counted(&stack, 2).await;
    assert_eq!(aggregator.aggregator_report().await.problems, []);
}

#[tokio::test]
async fn a_database_that_refuses_writes_is_reported_and_loses_nothing() {
    let topics = Topics::create(1).await;
    let stack = Stack::reading(&topics).await;
    let aggregator = stack.aggregator().await;
    stack.postgres.run("ALTER TABLE autocomplete.search ADD CONSTRAINT disk_full CHECK (false)").await;
    topics.search.send(searches("áo", 0..5)).await;
    aggregator.until_reported(Reason::PostgresUnavailable, "disk_full").await;
    stack.postgres.run("ALTER TABLE autocomplete.search DROP CONSTRAINT disk_full").await;
    until_counted(&stack, 5).await;
    until_eq("the problems", async || aggregator.aggregator_report().await.problems, []).await;
}

#[tokio::test]
async fn a_wrong_property_is_reported_once_as_kafkas_and_without_its_value() {
    let mut stack = Stack::reading(&Topics::create(1).await).await;
    stack.kafka["config"] = json!({"sasl.pasword": "hunter2"});
    let aggregator = stack.aggregator().await;
    aggregator.until_reported(Reason::KafkaUnavailable, "kafka.config: sasl.pasword is unknown").await;
    assert_eq!(aggregator.aggregator_report().await.problems.len(), 1);
    assert!(!aggregator.process.log().contains("hunter2"));
}
