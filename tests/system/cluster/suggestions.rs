//! What shoppers are told through the Service, and what an admin can learn of why.

use reqwest::Method;

use crate::support::*;

#[tokio::test]
async fn each_rule_of_order_and_blocking_holds_through_the_service() {
    let _operator = share_operator().await;
    let postgres = Postgres::create().await;
    let namespace = Namespace::create(&postgres.url(), "").await;
    let index = namespace.apply("shop", json!({"rebuild": {"schedule": ""}})).await;
    index.settled().await;
    let shopper = index.shopper().await;
    follow_each_rule(&index.admin().await, true, async |queries| shopper.ask_each(queries).await).await;
}

#[tokio::test]
async fn an_admin_learns_why_a_phrase_is_missing_and_status_names_a_misread_topic() {
    let _operator = share_operator().await;
    let topics = Topics::create(1).await;
    let learning = json!({"flushInterval": "500ms"});
    let shop = Shop::open(json!({"kafka": topics.spec(), "learning": learning, "catalog": {"ignore": ["OEM"]}})).await;
    let (index, admin) = (&shop.index, shop.index.admin().await);
    admin.events("product", [json!({"id": 0, "name": "ÁO THUN NAM", "brand": "OEM", "weight": 10})]).await;
    admin.events("search", searches("áo mưa", 0..3)).await;
    index.until_all_tell("thun", &["ÁO THUN NAM", "Áo thun cotton"]).await;

    let explain =
        async |query, phrase| admin.must(Method::GET, &format!("explain?q={query}&phrase={phrase}"), "").await;
    let expected = json!({
        "reason": "Suggested", "message": "it is suggestion 1", "shownAs": "ÁO THUN NAM", "score": 100.0,
        "promoted": false, "matches": "Inside", "blockedBy": [], "suggestions": ["ÁO THUN NAM", "Áo thun cotton"],
        "sources": [
            {"source": "import:default", "text": "Áo thun nam", "score": 90.0},
            {"source": "name", "text": "ÁO THUN NAM", "score": 10.0},
        ],
    });
    assert_eq!(explain("thun", "áo thun nam").await, expected);
    for (query, phrase, reason) in [
        ("mua", "mua súng", "Blocked"),
        ("oe", "oem", "LeftOutOfCatalog"),
        ("ao", "áo lạ", "Unknown"),
        ("mu", "áo khoác", "NoMatch"),
    ] {
        assert_eq!(explain(query, phrase).await["reason"], reason, "{phrase}");
    }
    assert_eq!(explain("ao", "Áo mưa").await["message"], "3 of the 5 users needed have searched for it");

    topics.product.send((1..=12).map(|id| json!({"id": id, "title": "Nón lá"}))).await;
    index.until_listed_with("are skipped: /name is missing or empty; see kafka.product.fields").await;
    index.edit(json!({"kafka": {"product": {"fields": {"name": "/title"}}}})).await;
    index.until_all_tell("non", &["Nón lá"]).await;
    index.settled().await;
}
