//! What is particular to Redis placement: its sets, its cache, and a Redis that fails it.

use api::{Directive, VersionState};
use reqwest::Method;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::support::*;

/// The later a phrase comes, the more popular it is.
fn file(start: &str, count: u32, lowest: u32) -> String {
    String::from_iter((0..count).map(|number| format!("{start} {number:03}\t{}\n", lowest + number)))
}

fn best(start: &str, count: u32) -> Vec<String> {
    Vec::from_iter((count - 10..count).rev().map(|number| format!("{start} {number:03}")))
}

async fn until_fresh(stack: &Stack, query: &str, wanted: &[String]) {
    until_eq(query, async || stack.server().ready().await.shopper().ask(query).await, wanted).await;
}

#[tokio::test]
async fn a_cut_set_is_refilled_after_a_block_an_unblock_a_lower_score_and_a_delete() {
    let stack = Stack::placed("Redis").await;
    let aggregator = stack.start().await.0;
    let admin = aggregator.admin();
    admin.import(&file("máy giặt", 70, 100)).await;
    let until_set_holds = async |start: &str, count| {
        let look = async || {
            let key = stack.redis.keys("*:p:may ").await.pop_first().unwrap_or_default();
            stack.redis.ask::<Vec<String>>(&["ZRANGEBYSCORE", &key, "-inf", "0"]).await
        };
        until(start, look, |members| {
            members.len() == 50 && members.iter().zip(best(start, count)).all(|(member, phrase)| member[1..] == phrase)
        })
        .await;
        until_fresh(&stack, "may", &best(start, count)).await;
    };
    let import_vapes = async |lowest| {
        admin.must(Method::POST, "import?source=vape", &file("máy vape", 90, lowest)).await;
    };
    import_vapes(500).await;
    until_set_holds("máy vape", 90).await;

    // A server that has the old set in its cache hides the term at once, and reads on to fill the list.
    let server = stack.server().ready().await;
    assert_eq!(server.shopper().ask("may").await, best("máy vape", 90));
    admin.block("vape").await;
    let told = until("the block", async || server.shopper().ask("may").await, |told| *told != best("máy vape", 90));
    assert_eq!(told.await, best("máy giặt", 70));
    until_set_holds("máy giặt", 70).await;

    admin.must(Method::DELETE, "blocklist/vape", "").await;
    until_set_holds("máy vape", 90).await;
    import_vapes(1).await;
    until_set_holds("máy giặt", 70).await;
    admin.must(Method::POST, "import?replace=true&allowEmpty=true", "").await;
    until_set_holds("máy vape", 90).await;
    until_eq("the phrases", async || server.server_report().await.phrases, 90).await;
}

#[tokio::test]
async fn any_phrase_is_found_by_each_of_its_prefixes_whatever_its_score() {
    let stack = Stack::placed("Redis").await;
    let aggregator = stack.start().await.0;
    let start = "điện thoại {samsung} galaxy chính hãng bảo hành mười hai tháng giao nhanh miễn phí toàn quốc";
    let odd = ["zz huge\t1e100", "zz tiny\t1e-320", "zz zero\t0", "zz 50123\t0"];
    aggregator.admin().import(&(file(start, 120, 1) + &odd.join("\n"))).await;
    for number in [2, 3] {
        until_fresh(&stack, "zz", &odd.map(|row| row.split('\t').next().unwrap().to_owned())).await;
        let server = stack.server().ready().await;
        for (end, _) in start.char_indices().skip(2) {
            assert_eq!(server.shopper().ask(&start[..end]).await, best(start, 120), "{:?}", &start[..end]);
        }
        assert_eq!(server.shopper().ask(&format!("{start} 007 ")).await, [format!("{start} 007")]);
        stack.rebuild(&aggregator, number).await;
    }
}

#[tokio::test]
async fn a_thousand_requests_at_once_read_each_key_once() {
    let stack = Stack::placed("Redis").await;
    let aggregator = stack.start().await.0;
    aggregator.admin().import(&(file("áo thun", 300, 1) + &file("mua áo thun", 300, 1))).await;
    stack.rebuild(&aggregator, 2).await;
    until_eq("the route", async || stack.server().ready().await.shopper().version().await, 2).await;
    aggregator.process.signal("STOP");

    let mut reads = Vec::new();
    for requests in [1, 1000] {
        let server = stack.server().ready().await;
        stack.redis.run(&["CONFIG", "RESETSTAT"]).await;
        server.process.signal("STOP");
        let mut clients = Vec::new();
        for _ in 0..requests {
            let mut client = TcpStream::connect(server.url.trim_start_matches("http://")).await.unwrap();
            client.write_all(b"GET /api/v1/autocomplete?q=ao+thun+123 HTTP/1.0\r\n\r\n").await.unwrap();
            clients.push(client);
        }
        server.process.signal("CONT");
        for mut client in clients {
            let mut reply = String::new();
            client.read_to_string(&mut reply).await.unwrap();
            assert!(reply.starts_with("HTTP/1.0 200"), "{reply}");
        }
        assert_eq!(server.shopper().ask("ao thun 123").await, ["áo thun 123", "mua áo thun 123"]);
        let calls: String = stack.redis.ask(&["INFO", "commandstats"]).await;
        reads.push(calls.split_once("cmdstat_zrange:calls=").unwrap().1.split_once(',').unwrap().0.to_owned());
    }
    // `ao thun `, `ao thun 1` and `ao thun 12` in both families, and the second family's root.
    assert_eq!(reads, ["7", "7"]);
}

#[tokio::test]
async fn the_cache_lasts_half_a_minute_and_answers_for_a_frozen_redis() {
    let stack = Stack::placed("Redis").await;
    let aggregator = stack.start().await.0;
    aggregator.admin().import(&(file("áo thun", 60, 1) + &file("quần jean", 60, 100) + "mũ len\t1")).await;
    until_fresh(&stack, "mu", &["mũ len".into()]).await;
    let server = stack.server().ready().await;
    let shopper = server.shopper();
    assert_eq!(shopper.ask("ao th").await, best("áo thun", 60));
    assert_eq!(shopper.ask("quan j").await, best("quần jean", 60));
    aggregator.admin().import("áo thun 060\t99").await;
    shopper.until_told("ao th", &Vec::from_iter(best("áo thun", 61).iter().map(String::as_str))).await;
    pause(1.0).await;

    stack.redis.signal("STOP");
    let degraded = async || metric(&server.internal_url, "autocomplete_requests_total{outcome=\"degraded\"}").await;
    let before = degraded().await;
    for (query, wanted) in [("quan j", best("quần jean", 60)), ("mu", Vec::new())] {
        let reply = http().get(format!("{}/api/v1/autocomplete?q={query}", server.url)).send().await.unwrap();
        assert_eq!(["x-degraded", "cache-control"].map(|name| &reply.headers()[name]), ["true", "no-store"]);
        assert_eq!(
            reply.json::<Value>().await.unwrap(),
            json!({"query": query, "suggestions": wanted, "degraded": true})
        );
    }
    assert_eq!((degraded().await - before, server.readiness().await), (2.0, 200));
    stack.redis.signal("CONT");
    assert_eq!(shopper.ask("mu").await, ["mũ len"]);
}

#[tokio::test]
async fn edits_that_a_frozen_publisher_began_are_finished_by_another_and_never_repeated() {
    let mut stack = Stack::placed("Redis").await;
    let proxy = Proxy::holding("Edits one set", stack.redis.address.clone()).await;
    let direct = std::mem::replace(&mut stack.redis_url, format!("redis://{}", proxy.address));
    let frozen = stack.start().await.0;
    frozen.admin().events("product", [json!({"id": 1, "name": "Áo cũ"})]).await;
    proxy.until_holding().await;
    frozen.process.signal("STOP");

    stack.redis_url = direct;
    let successor = stack.aggregator().await;
    until_fresh(&stack, "ao", &["Áo cũ".into()]).await;
    successor.admin().events("product", [json!({"id": 1, "name": "Áo mới"})]).await;
    until_fresh(&stack, "ao", &["Áo mới".into()]).await;
    successor.process.signal("STOP");
    proxy.release().await;
    frozen.process.signal("CONT");
    frozen.admin().import("Áo dài\t9").await;
    until_fresh(&stack, "ao", &["Áo dài".into(), "Áo mới".into()]).await;
    let server = stack.server().ready().await;
    until_eq("the phrases", async || server.server_report().await.phrases, 2).await;
}

#[tokio::test]
async fn a_lost_set_or_a_restart_is_noticed_and_a_retired_version_leaves_no_key() {
    let mut stack = Stack::placed("Redis").await;
    let aggregator = stack.start().await.0;
    aggregator.admin().import(&file("áo thun", 300, 1)).await;
    until_fresh(&stack, "ao", &best("áo thun", 300)).await;
    let first = aggregator.version(1).await;
    assert_eq!(first.damage, None);

    stack.redis.evict("*:p:ao thun 12").await;
    let server = stack.server().ready().await;
    let reply = async || send(http().get(format!("{}/api/v1/autocomplete?q=ao+thun+12", server.url))).await.1;
    assert_eq!(reply().await["degraded"], true);
    until_eq(
        "the loss",
        async || reply().await["degraded"] == true && server.server_report().await.lost == Some(first.id),
        true,
    )
    .await;
    until("damage", async || aggregator.version(1).await.damage, Option::is_some).await;

    stack.rebuild(&aggregator, 2).await;
    until_eq("the version", async || server.shopper().version().await, 2).await;
    assert_eq!(
        (server.shopper().ask("ao thun 12").await, aggregator.version(2).await.damage),
        (best("áo thun", 130), None)
    );
    aggregator.direct(Directive::Retire(first.id)).await;
    until_eq("the versions in Redis", async || stack.redis.versions().await, [2]).await;

    stack.redis.run(&["SAVE"]).await;
    stack.redis.restart().await;
    assert!(aggregator.version(2).await.damage.unwrap().contains("restarted"));
}

#[tokio::test]
async fn sets_that_would_not_fit_are_refused_and_those_that_would_are_not() {
    let mut stack = Stack::placed("Pod").await;
    let aggregator = stack.start().await.0;
    let long = "với mô tả rất dài để vượt qua giới hạn nén của tập";
    aggregator.admin().import(&(file("áo thun nam", 9000, 1) + &file(long, 2000, 1))).await;
    stack.index["placement"] = "Redis".into();
    let used =
        async || stack.redis.ask::<redis::InfoDict>(&["INFO", "memory"]).await.get::<u64>("used_memory").unwrap();
    stack.rebuild(&aggregator, 2).await;
    let before = used().await;
    stack.rebuild(&aggregator, 3).await;
    let size = used().await - before;

    let limit =
        async |room: u64| stack.redis.run(&["CONFIG", "SET", "maxmemory", &(used().await + room).to_string()]).await;
    limit(size).await;
    assert!(
        matches!(stack.build(&aggregator, 4).await.state, VersionState::Failed(reason) if reason.contains("maxmemory"))
    );
    limit(2 * size + (2 << 20)).await;
    assert_eq!(stack.build(&aggregator, 5).await.state, VersionState::Verified);
}

#[tokio::test]
async fn running_pods_find_the_successor_of_a_silent_primary_that_their_url_names() {
    let mut cluster = RedisCluster::start("redis-server").await;
    let mut stack = Stack::placed("Redis").await.on(&cluster);
    let (aggregator, server) = stack.start().await;
    aggregator.admin().import(&(file("áo thun", 300, 1) + "áo vape\t999")).await;
    until_fresh(&stack, "ao v", &["áo vape".into()]).await;

    let _silent = cluster.freeze_primary().await;
    aggregator.admin().block("vape").await;
    until("damage", async || aggregator.version(1).await.damage, Option::is_some).await;
    until_eq("the block", async || server.shopper().ask("ao").await, best("áo thun", 300)).await;
    for count in (10..=300).step_by(10) {
        assert_eq!(server.shopper().ask(&format!("ao thun {:02}", count / 10 - 1)).await, best("áo thun", count));
    }

    // A new pod knows no node but the URL's.
    stack.redis_url = cluster.url(false);
    // As if the inventory had been on the shard that was lost.
    let first = aggregator.version(1).await.id;
    cluster.ask_each("master", &format!("DEL ac:test/shop:v1:{{{:08x}}}:keys", first.nonce)).await;
    stack.rebuild(&aggregator, 2).await;
    until_eq("the version", async || server.shopper().version().await, 2).await;
    aggregator.direct(Directive::Retire(first)).await;
    until_eq("its keys", async || cluster.ask_each("master", "KEYS *:v1:*").await.concat().trim().len(), 0).await;
    assert_eq!(stack.server().ready().await.shopper().ask("ao").await, best("áo thun", 300));
}

#[tokio::test]
async fn very_long_phrases_are_published_a_few_at_a_time() {
    let stack = Stack::placed("Redis").await;
    let aggregator = stack.start().await.0;
    let words = Vec::from_iter((0..190).map(|number| format!("w{number}"))).join(" ");
    aggregator.admin().import(&file(&words, 60, 1)).await;
    until_fresh(&stack, "w188 w189", &best(&words, 60)).await;
    let largest = "SELECT max(cardinality(families)) FROM autocomplete.change";
    assert!(stack.postgres.value::<i32>(largest).await < 20);
}
