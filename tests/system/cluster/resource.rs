//! The resource as a real API server sees it.

use crate::support::*;

const CRD: &str = include_str!("../../../crds/autocompleteindexes.yaml");

async fn dry_run(name: &str, spec: Value) -> Result<Value, String> {
    let stored = try_kubectl("apply --dry-run=server -o json -f -", &manifest(name, spec).to_string()).await?;
    Ok(serde_json::from_str(&stored).unwrap())
}

#[tokio::test]
async fn the_crd_is_accepted_client_side_and_server_side() {
    for way in ["--server-side=false", "--server-side"] {
        // Under another group, so that this really creates it. Without short names, which would be ambiguous.
        let group = format!("{}.example.com", unique("copy"));
        let copy = CRD.replace("autocomplete-operator.io", &group).replace("- aci\n", &format!("- {}\n", unique("a")));
        try_kubectl(&format!("apply {way} -f -"), &copy).await.unwrap();
        kubectl(&format!("wait crd/autocompleteindexes.{group} --for condition=Established")).await;
        try_kubectl(&format!("apply {way} -f -"), &copy).await.unwrap();
        try_kubectl("delete -f -", &copy).await.unwrap();
    }
}

#[tokio::test]
async fn a_minimal_resource_gets_the_documented_defaults() {
    let stored = dry_run("shop", json!({"kafka": {"brokers": ["kafka:9092"]}})).await.unwrap();
    for (pointer, default) in [
        ("/spec/index/maxPhrases", json!(5_000_000)),
        ("/spec/catalog/suggest", json!(["Name", "Brand", "Category"])),
        ("/spec/learning", json!({"minSearchers": 5, "halfLife": "14d", "flushInterval": "5s"})),
        ("/spec/kafka/search/topic", json!("search-events")),
        ("/spec/kafka/product/startFrom", json!("Earliest")),
        ("/spec/rebuild/schedule", json!("0 3 * * *")),
        ("/spec/server/replicas", json!(2)),
        ("/spec/server/maxReplicas", json!(20)),
        ("/spec/server/requestsPerSecondPerReplica", json!(5000)),
        ("/spec/server/scaleDownAfter", json!("5m")),
        ("/spec/deletionPolicy", json!("Retain")),
    ] {
        assert_eq!(stored.pointer(pointer), Some(&default), "{pointer}");
    }
    let explained =
        kubectl("explain --api-version autocomplete-operator.io/v1alpha1 aci.spec.learning.minSearchers").await;
    assert!(explained.contains("different users"), "{explained}");
}

#[tokio::test]
async fn redis_placement_alone_can_be_laid_over_the_defaults() {
    let mut spec = dry_run("shop", json!({})).await.unwrap()["spec"].take();
    spec["index"]["placement"] = "Redis".into();
    let stored = dry_run("shop", spec).await.unwrap();
    assert_eq!(stored["spec"]["index"], json!({"placement": "Redis", "maxPhrases": 5_000_000, "matchInside": true}));
}

#[tokio::test]
async fn a_wrong_resource_is_refused_with_its_cause() {
    let kafka = |extra: Value| {
        let mut kafka = extra;
        kafka["brokers"] = json!(["kafka:9092"]);
        json!({"kafka": kafka})
    };
    for (name, spec, cause) in [
        (&*"a".repeat(47), json!({}), "46"),
        ("shop.vn", json!({}), "name"),
        ("1shop", json!({}), "name"),
        ("shop", json!({"postgres": {}}), "urlSecretRef"),
        ("shop", json!({"learning": {"halfLife": "soon"}}), "halfLife"),
        ("shop", json!({"learning": {"flushInterval": "0s"}}), "flushInterval"),
        ("shop", json!({"learning": {"minSearchers": 0}}), "minSearchers"),
        ("shop", json!({"index": {"placement": "Redis", "anyWordOrder": true}}), "anyWordOrder needs placement Pod"),
        ("shop", json!({"index": {"placement": "Redis", "typoTolerance": true}}), "typoTolerance needs placement Pod"),
        ("shop", json!({"server": {"scaleDownAfter": "1s"}}), "from 5s to 24h"),
        ("shop", kafka(json!({"config": {"enable.auto.commit": "true"}})), "config"),
        ("shop", kafka(json!({"search": {"topic": "a"}, "product": {"topic": "a"}})), "topic"),
    ] {
        let error = dry_run(name, spec).await.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_wrong_sale_is_refused_with_its_cause() {
    let sale = |mut fields: Value| {
        (fields["name"], fields["duration"], fields["replicas"]) = (json!("tet"), json!("2h"), json!(30));
        fields
    };
    let (start, cron) = ("2027-02-01T20:00:00+07:00", "0 12 * * *");
    for fields in
        [json!({"start": start}), json!({"schedule": cron, "timeZone": "Asia/Ho_Chi_Minh", "promote": ["Áo"]})]
    {
        let stored = dry_run("shop", json!({"server": {"replicas": 25}, "flashSales": [sale(fields)]})).await.unwrap();
        assert_eq!(stored["spec"]["flashSales"][0]["lead"], "10m");
    }
    for (sales, cause) in [
        (vec![json!({})], "either start or schedule"),
        (vec![json!({"start": start, "schedule": cron})], "either start or schedule"),
        (vec![json!({"start": "2027-02-01T20:00:00"})], "date-time"),
        (vec![json!({"start": start, "timeZone": "UTC"})], "timeZone goes with schedule"),
        (vec![json!({"schedule": "0 12 * *"})], "five cron fields"),
        (vec![json!({"schedule": cron, "timeZone": "Asia/Atlantis"})], "unknown time zone Asia/Atlantis"),
        (vec![json!({"schedule": cron, "timeZone": "+07:00"})], "IANA name"),
        (vec![json!({"start": start, "lead": "2d"})], "at most 24h"),
        (vec![json!({"start": start, "promote": [""]})], "promote"),
        (vec![json!({"start": start}), json!({"schedule": cron})], "Duplicate value"),
    ] {
        let error =
            dry_run("shop", json!({"flashSales": Vec::from_iter(sales.into_iter().map(sale))})).await.unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
