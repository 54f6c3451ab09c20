//! The admin API.

use api::{BlockedTerm, Directive, Reason, SpecStamp};
use reqwest::Method;

use crate::support::*;

#[tokio::test]
async fn every_call_needs_the_token() {
    let stack = Stack::new().await;
    let aggregator = stack.aggregator().await;
    let stranger = Admin { token: "test-toke".into(), ..aggregator.admin() };
    for (method, path) in [
        (Method::POST, "import"),
        (Method::POST, "events/search"),
        (Method::GET, "blocklist"),
        (Method::GET, "explain"),
        (Method::PUT, "promotions/vape"),
        (Method::PUT, "blocklist/vape"),
        (Method::DELETE, "blocklist/vape"),
    ] {
        assert_eq!(stranger.call(method.clone(), path, "").await.0, 401);
        assert_eq!(send(http().request(method, format!("{}/api/v1/{path}", stranger.url))).await.0, 401);
    }
    let directive = http().post(format!("{}{}", aggregator.internal_url, api::DIRECTIVE_PATH));
    assert_eq!(send(directive.json(&Directive::Trial(None))).await.0, 401);
}

#[tokio::test]
async fn an_import_sets_one_sources_scores_all_or_nothing() {
    let stack = Stack::new().await;
    let (aggregator, server) = stack.start().await;
    let (admin, shopper) = (aggregator.admin(), server.shopper());

    let file = "Áo len\t5\nÁo gió\t4\nÁo dài\t2\nÁo dài\t1\n";
    assert_eq!(admin.import(file).await, json!({"rows": 4, "changed": 3, "removed": 0}));
    assert_eq!(admin.import(file).await, json!({"rows": 4, "changed": 0, "removed": 0}));
    shopper.until_told("ao", &["Áo len", "Áo gió", "Áo dài"]).await;

    admin.must(Method::POST, "import?source=sale&textColumn=a&scoreColumn=b", "a,b\náo gió,2\nÁo mưa,1\n").await;
    shopper.until_told("ao", &["Áo gió", "Áo len", "Áo dài", "Áo mưa"]).await;

    let long: String = (0..30_000).map(|row| format!("Áo số {row}\t9\n")).collect();
    let (status, refusal) =
        admin.call(Method::POST, "import?replace=true", &format!("{long}Áo lỗi\tnhiều\n{long}")).await;
    assert_eq!(status, 400);
    assert!(text(&refusal["error"]).contains("line 30001"), "{refusal}");
    assert_eq!(admin.call(Method::POST, "import?sorce=sale", file).await.0, 400);

    for empty in ["", "keyword,count\n", "keyword,count\n,5\n"] {
        assert_eq!(admin.call(Method::POST, "import?replace=true", empty).await.0, 400, "{empty:?}");
    }

    let replaced = admin.must(Method::POST, "import?replace=true", "Áo len\t0.5\n").await;
    assert_eq!(replaced, json!({"rows": 1, "changed": 1, "removed": 2}));
    shopper.until_told("ao", &["áo gió", "Áo mưa", "Áo len"]).await;
    admin.must(Method::POST, "import?source=sale&replace=true&allowEmpty=true", "").await;
    shopper.until_told("ao", &["Áo len"]).await;
}

#[tokio::test]
async fn an_import_outlasts_the_databases_statement_timeout() {
    let stack = Stack::new().await;
    let impatient =
        "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET statement_timeout = 2000', current_database()); END $$";
    stack.postgres.run(impatient).await;
    let aggregator = stack.aggregator().await;
    let slow =
        "CREATE FUNCTION linger() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(3); RETURN NULL; END';
                CREATE TRIGGER linger AFTER INSERT ON autocomplete.suggestion EXECUTE FUNCTION linger()";
    stack.postgres.run(slow).await;
    assert_eq!(aggregator.admin().import("Áo len").await["changed"], 1);
}

#[tokio::test]
async fn a_batch_of_many_statements_adds_changes_and_deletes_products() {
    let stack = Stack::new().await;
    let aggregator = stack.aggregator().await;
    let post = async |ids: std::ops::Range<u32>, event: fn(u32) -> serde_json::Value| {
        let body: String = ids.map(|id| format!("{}\n", event(id))).collect();
        aggregator.admin().must(Method::POST, "events/product", &body).await;
    };
    stack.build(&aggregator, 1).await;
    post(0..12_000, |id| json!({"id": id, "name": format!("Áo {id}"), "brand": "Cũ"})).await;
    post(0..15_000, |id| json!({"id": id, "name": format!("Mũ {id}"), "brand": "Mới", "deleted": id % 3 == 0})).await;

    let totals = "SELECT array_agg(total ORDER BY total) FROM (
                      SELECT concat_ws(' ', split_part(normalized, ' ', 1), count(*), sum(products), sum(score)) AS total
                      FROM autocomplete.suggestion GROUP BY split_part(normalized, ' ', 1)
                  ) AS totals";
    assert_eq!(stack.postgres.value::<Vec<String>>(totals).await, ["moi 1 10000 10000", "mu 10000 10000 10000"]);
    let renamed = "SELECT count(*) FROM autocomplete.product WHERE name = 'Mũ ' || id";
    assert_eq!(stack.postgres.value::<i64>(renamed).await, 10_000);
}

#[tokio::test]
async fn events_are_counted_once_for_each_idempotency_key() {
    let stack = Stack::new().await;
    let aggregator = stack.aggregator().await;
    let post = async |key: &str, body: &'static str| {
        send(aggregator.admin().request(Method::POST, "events/search").header("Idempotency-Key", key).body(body)).await
    };
    let body = "áo thun\r\n\r\n{\"query\":\n{\"query\":\"áo len\"}";
    let ((first, receipt), repeat) = tokio::join!(post("a", body), post("a", body));
    assert_eq!((first, &receipt["accepted"], &receipt["errors"][0]["line"]), (200, &json!(2), &json!(3)));
    assert_eq!(repeat, (200, receipt));
    assert_eq!(post("a", "mũ").await.0, 422);
    assert_eq!(stack.postgres.searches().await, 2);
    assert_eq!(post("b", body).await.0, 200);
    assert_eq!(stack.postgres.searches().await, 4);
    assert_eq!(aggregator.events("search", "skipped").await, 2.0);
}

#[tokio::test]
async fn blocks_from_the_spec_and_the_api_add_up_and_can_be_undone() {
    let stack = Stack::new().await;
    let (aggregator, server) = stack.start().await;
    let (admin, shopper) = (aggregator.admin(), server.shopper());
    admin.import("mua súng\t9\nmua súng massage\t8\nmua vape\t7\nmua sách\t6\n").await;
    let from_spec = async |generation, term: &str| {
        let terms = vec![BlockedTerm { term: term.into(), ..Default::default() }];
        aggregator.direct(Directive::Blocklist { spec: SpecStamp { uid: "uid".into(), generation }, terms }).await;
    };
    from_spec(3, "vape").await;
    from_spec(2, "sách").await;
    admin.must(Method::PUT, "blocklist/súng", r#"{"except":["súng massage"]}"#).await;
    shopper.until_told("mua", &["mua súng massage", "mua sách"]).await;
    assert_eq!(
        admin.must(Method::GET, "blocklist", "").await,
        json!({"terms": [
            {"term": "súng", "anyMarks": false, "except": ["súng massage"], "source": "api"},
            {"term": "vape", "anyMarks": false, "except": [], "source": "spec"},
        ]})
    );

    for (method, term, body, status) in [
        (Method::DELETE, "VAPE", "", 409),
        (Method::DELETE, "sung", "", 404),
        (Method::PUT, "!!!", "", 400),
        (Method::PUT, "dao", r#"{"anymarks":true}"#, 400),
        (Method::DELETE, "SÚNG", "", 204),
    ] {
        assert_eq!(admin.call(method, &format!("blocklist/{term}"), body).await.0, status, "{term}");
    }
    shopper.until_told("mua", &["mua súng", "mua súng massage", "mua sách"]).await;
}

#[tokio::test]
async fn with_postgres_gone_writes_are_refused_and_reads_go_on() {
    let mut stack = Stack::new().await;
    stack.postgres_url = stack.postgres.url();
    let (aggregator, server) = stack.start().await;
    aggregator.admin().import("Áo len").await;
    server.shopper().until_told("ao", &["Áo len"]).await;

    stack.postgres.destroy().await;
    for (method, path) in [(Method::POST, "import"), (Method::POST, "events/search"), (Method::PUT, "blocklist/len")] {
        assert_eq!(aggregator.admin().call(method, path, if path.contains("list") { "" } else { "mũ" }).await.0, 503);
    }
    let problem = aggregator.aggregator_report().await.problems.remove(0);
    assert_eq!(problem.reason, Reason::PostgresUnavailable);
    assert!(problem.message.contains("does not exist"), "{problem:?}");
    assert_eq!(server.shopper().ask("ao").await, ["Áo len"]);
}

#[tokio::test]
async fn only_allowed_origins_may_read_from_a_browser() {
    let stack = Stack::new().await;
    let (_aggregator, server) = stack.start().await;
    for (origin, allowed) in [("https://shop.example", true), ("https://other.example", false)] {
        let request = http().get(format!("{}/api/v1/autocomplete?q=ao", server.url)).header("Origin", origin);
        assert_eq!(request.send().await.unwrap().headers().contains_key("access-control-allow-origin"), allowed);
    }
}

#[tokio::test]
async fn a_block_says_what_it_hides_and_a_dry_run_hides_nothing() {
    let stack = Stack::new().await;
    let (aggregator, server) = stack.start().await;
    let admin = aggregator.admin();
    let many = String::from_iter((0..2500).map(|number| format!("súng số {number}\t1\n")));
    admin
        .import(&format!("{many}MUA SÚNG\t9\nmua súng\t8\nbổ sung\t7\nsúng massage\t6\nsamsung\t5\nsúng+ hơi\t2"))
        .await;
    admin.events("search", [searches("ban sung", 0..5), searches("súng hiếm", 0..4)].concat()).await;

    for (call, body, hides, examples) in [
        ("súng?dryRun=true", "", 2504, &["MUA SÚNG", "súng massage", "ban sung", "súng+ hơi", "súng số 0"][..]),
        ("súng?dryRun=true", r#"{"anyMarks": true, "except": ["súng số"]}"#, 5, &["MUA SÚNG", "bổ sung"]),
        ("súng hơi?dryRun=true", "", 1, &["súng+ hơi"]),
        ("100%25_", "", 1, &["súng số 100"]),
        ("vape", "", 0, &[]),
    ] {
        let receipt = admin.must(Method::PUT, &format!("blocklist/{call}"), body).await;
        let given = receipt["examples"].as_array().unwrap();
        assert_eq!((&receipt["hides"], given.len()), (&json!(hides), hides.min(10)), "{call} {body}");
        assert_eq!(
            (&given[..examples.len()], &receipt["dryRun"]),
            (json!(examples).as_array().unwrap().as_slice(), &json!(call.contains('?')))
        );
    }
    for (method, call) in [(Method::PUT, "súng?dryrun=true"), (Method::DELETE, "vape?dryRun=true")] {
        assert_eq!(admin.call(method, &format!("blocklist/{call}"), "").await.0, 400, "{call}");
    }
    assert_eq!(admin.must(Method::GET, "blocklist", "").await["terms"].as_array().unwrap().len(), 2);
    server.shopper().until_told("mua", &["MUA SÚNG"]).await;
}
