//! Promotions, from the admin API and from the spec.

use api::{Directive, Promotion};
use jiff::{SignedDuration, Timestamp};
use reqwest::Method;

use crate::support::*;

#[tokio::test]
async fn a_promoted_phrase_comes_first_until_it_is_blocked_or_taken_back() {
    for placement in ["Pod", "Redis"] {
        let stack = Stack::placed(placement).await;
        let aggregator = stack.start().await.0;
        let admin = aggregator.admin();
        admin.import("iphone 15\t90\niphone 17\t1").await;
        stack.rebuild(&aggregator, 2).await;
        let server = stack.server().ready().await;
        let shopper = server.shopper();

        admin.must(Method::PUT, "promotions/iPhone 17", "").await;
        admin.must(Method::PUT, "promotions/iPhone Air", r#"{"until": "2999-01-01T07:00:00+07:00"}"#).await;
        shopper.until_told("iph", &["iPhone Air", "iPhone 17", "iphone 15"]).await;
        let sale = vec![Promotion { phrase: "iPhone 16".into(), from: Some(0), until: None }];
        aggregator.direct(Directive::Promotions(sale.clone())).await;
        assert_eq!(aggregator.aggregator_report().await.store.unwrap().promotions, sale);
        let listing = json!({"promotions": [
            {"phrase": "iPhone 16", "from": "1970-01-01T00:00:00Z", "until": null, "source": "spec"},
            {"phrase": "iPhone Air", "from": null, "until": "2999-01-01T00:00:00Z", "source": "api"},
            {"phrase": "iPhone 17", "from": null, "until": null, "source": "api"},
        ]});
        assert_eq!(admin.must(Method::GET, "promotions", "").await, listing);

        admin.block("air").await;
        for (method, phrase, body, status) in [
            (Method::DELETE, "IPHONE  17", "", 204),
            (Method::DELETE, "iPhone 17", "", 404),
            (Method::DELETE, "iphone 16", "", 409),
            (Method::PUT, "x", r#"{"until": "2020-01-01T00:00:00Z"}"#, 400),
            (Method::PUT, "x", r#"{"until": "2999-01-01T00:00:00"}"#, 400),
            (Method::PUT, "x", r#"{"untill": "2999-01-01T00:00:00Z"}"#, 400),
            (Method::PUT, "🔥", "", 400),
        ] {
            assert_eq!(admin.call(method, &format!("promotions/{phrase}"), body).await.0, status, "{phrase} {body}");
        }
        shopper.until_told("iph", &["iPhone 16", "iphone 15", "iphone 17"]).await;
    }
}

#[tokio::test]
async fn a_promotion_begins_and_ends_with_everything_but_the_server_down() {
    let mut stack = Stack::new().await;
    let (aggregator, server) = stack.start().await;
    let after = |seconds| Some((Timestamp::now() + SignedDuration::from_secs(seconds)).as_second());
    let promotions = [("Áo một", None, after(20)), ("Áo hai", after(20), None)];
    let promotions = promotions.map(|(phrase, from, until)| Promotion { phrase: phrase.into(), from, until });
    aggregator.direct(Directive::Promotions(promotions.into())).await;
    server.shopper().until_told("ao", &["Áo một"]).await;
    drop(aggregator);
    stack.redis.stop();
    server.shopper().until_told("ao", &["Áo hai"]).await;
}
