use api::{AggregatorConfig, ServerConfig, env};
use serde_json::{Value, json};

use super::*;
use crate::{
    fixtures::Cluster,
    names::{
        Component::{Aggregator, Build, Redis, Server},
        INDEX_LABEL, MAX_NAME_LENGTH,
    },
};

fn template(cluster: &Cluster, component: Component) -> Value {
    json!(cluster.children().template(component).unwrap())
}

fn container(cluster: &Cluster, component: Component) -> Value {
    template(cluster, component)["spec"]["containers"][0].take()
}

fn with_kafka() -> Cluster {
    let mut cluster = Cluster::settled();
    cluster.put_secret("kafka", "password", "hunter2");
    let password = json!({"name": "kafka", "key": "password"});
    let config = json!({"client.id": "$(KAFKA_PASSWORD)"});
    cluster.edit(json!({"kafka": {"brokers": ["kafka:9092"], "passwordSecretRef": password, "config": config}}));
    cluster
}

#[test]
fn writes_exactly_the_children_whose_names_are_claimed() {
    let cluster = Cluster::settled();
    let mut written: Vec<_> = cluster.children().manifests(2).into_iter().map(|manifest| manifest.id).collect();
    let mut claimed: Vec<_> = cluster.index.wanted_children().collect();
    written.sort();
    claimed.sort();
    assert_eq!(written, claimed);
}

#[test]
fn the_longest_name_fits_every_child() {
    let mut index = Cluster::new().index;
    index.metadata.name = Some("a".repeat(MAX_NAME_LENGTH));
    let jobs = [index.build_job_name(u32::MAX), index.clean_job_name()];
    assert!(index.wanted_children().map(|child| child.name).chain(jobs).all(|name| name.len() <= 63));
}

#[test]
fn each_pod_gets_only_the_credentials_that_it_needs() {
    let cluster = with_kafka();
    for (component, expected) in [
        (Server, vec![env::CONFIG, env::POD_NAME, env::REDIS_URL]),
        (Aggregator, vec![env::CONFIG, env::POSTGRES_URL, env::KAFKA_PASSWORD, env::REDIS_URL, env::ADMIN_TOKEN]),
        (Build, vec![env::POSTGRES_URL, env::REDIS_URL]),
        (Redis, vec!["REDIS_PASSWORD"]),
    ] {
        let container = container(&cluster, component);
        let names: Vec<_> = container["env"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
        assert_eq!(json!(names), json!(expected));
        assert_eq!(template(&cluster, component)["spec"]["automountServiceAccountToken"], false);
        assert!(!template(&cluster, component).to_string().contains("hunter2"));
    }
}

#[test]
fn the_kubelet_finds_nothing_to_expand_in_the_configuration() {
    let container = container(&with_kafka(), Aggregator);
    let text = container["env"][0]["value"].as_str().unwrap();
    assert!(!text.contains('$'));
    let kafka = serde_json::from_str::<AggregatorConfig>(text).unwrap().kafka.unwrap();
    assert_eq!(kafka.config["client.id"], "$(KAFKA_PASSWORD)");
    assert_eq!(kafka.group_id, "autocomplete.store.shop");
}

#[test]
fn rotation_replaces_only_the_pods_that_read_the_secret() {
    let mut cluster = Cluster::settled();
    let (server, aggregator) = (template(&cluster, Server), template(&cluster, Aggregator));
    cluster.put_secret("db", "uri", "postgres://shop:rotated@db");
    assert_eq!(template(&cluster, Server), server);
    assert_ne!(template(&cluster, Aggregator), aggregator);
}

#[test]
fn passwords_differ_and_are_kept() {
    let mut cluster = Cluster::settled();
    let url = cluster.children().disposable_redis_url();
    let values = |cluster: &Cluster| {
        [&cluster.index.admin_token(), &url].map(|key| String::from_utf8(cluster.observed.secret_value(key).unwrap()))
    };
    let [token, url] = values(&cluster).map(Result::unwrap);
    assert!(url.ends_with("@shop-redis.store.svc:6379") && !url.contains(&token));
    cluster.observed.entropy = [1; 32];
    cluster.reconcile();
    assert_eq!(values(&cluster), [Ok(token), Ok(url)]);
}

#[test]
fn a_pinned_image_keeps_pods_through_an_operator_upgrade() {
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"image": "autocomplete:pinned"}));
    let before = [Server, Aggregator].map(|component| template(&cluster, component));
    cluster.images.autocomplete = "autocomplete:2".into();
    assert_eq!([Server, Aggregator].map(|component| template(&cluster, component)), before);
}

#[test]
fn a_pod_template_is_merged_by_container_name_and_cannot_change_the_selector() {
    let mut cluster = Cluster::settled();
    let containers = json!([{"name": "proxy", "image": "proxy"}, {"name": "server", "env": [{"name": "A"}]}]);
    let overrides =
        json!({"metadata": {"labels": {"team": "search", INDEX_LABEL: "other"}}, "spec": {"containers": containers}});
    cluster.edit(json!({"server": {"podTemplate": overrides}}));
    let merged = template(&cluster, Server);
    assert_eq!(merged["metadata"]["labels"]["team"], "search");
    assert_eq!(merged["metadata"]["labels"][INDEX_LABEL], "shop");
    assert_eq!(merged["spec"]["containers"][0]["image"], "autocomplete:1");
    assert_eq!(merged["spec"]["containers"][0]["env"][3]["name"], "A");
    assert_eq!(merged["spec"]["containers"][1]["name"], "proxy");
}

#[test]
fn a_mistake_in_a_pod_template_is_named() {
    for (overrides, complaint) in [
        (json!({"spec": {"containers": [{"name": "server", "imgae": "x"}]}}), "unknown field spec.containers.imgae"),
        (json!({"spec": {"tolerations": "all"}}), "invalid type"),
    ] {
        let mut cluster = Cluster::settled();
        cluster.edit(json!({"server": {"podTemplate": overrides}}));
        let Err(Obstacle::Trouble(trouble)) = cluster.children().template(Server) else { panic!("{complaint}") };
        assert!(trouble.message.starts_with(&format!("spec.server.podTemplate: {complaint}")), "{trouble:?}");
    }
}

#[test]
fn a_default_request_gives_way_to_a_limit() {
    let mut cluster = Cluster::settled();
    assert_eq!(container(&cluster, Server)["resources"], json!({"requests": {"cpu": "100m", "memory": "256Mi"}}));
    cluster.edit(json!({"server": {"resources": {"limits": {"memory": "64Mi"}}}}));
    let expected = json!({"requests": {"cpu": "100m"}, "limits": {"memory": "64Mi"}});
    assert_eq!(container(&cluster, Server)["resources"], expected);
}

#[test]
fn whole_numbers_are_quantities_too() {
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"server": {"resources": {"requests": {"cpu": 2}}}}));
    assert_eq!(container(&cluster, Server)["resources"]["requests"]["cpu"], "2");
}

#[test]
fn a_null_in_a_pod_template_removes_the_field_but_not_the_container() {
    let mut cluster = Cluster::settled();
    let containers = json!([{"name": "server", "livenessProbe": null}]);
    let spec = json!({"securityContext": {"runAsUser": null}, "nodeSelector": {"a": null}, "containers": containers});
    cluster.index.spec.server.pod.pod_template.insert("spec".into(), spec);
    let (security, main) = (&template(&cluster, Server)["spec"]["securityContext"], container(&cluster, Server));
    assert!(security["runAsUser"].is_null() && security["runAsNonRoot"] == true);
    assert!(main["livenessProbe"].is_null() && main["readinessProbe"].is_object());

    for spec in [json!(null), json!({"containers": null})] {
        cluster.index.spec.server.pod.pod_template.insert("spec".into(), spec);
        assert!(matches!(cluster.children().template(Server), Err(Obstacle::Trouble(_))));
    }
}

#[test]
fn every_pod_that_reads_a_redis_cluster_is_told_so_and_it_counts_as_another_store() {
    let is_told = |pod: Value| pod.to_string().contains(r#"{"name":"REDIS_CLUSTER","value":"true"}"#);
    let stores = |cluster: &Cluster| stores_digest(&cluster.children().template(Aggregator).unwrap());
    let mut cluster = Cluster::settled();
    cluster.put_secret("cache", "url", "redis://a redis://b");
    cluster.edit(json!({"redis": {"urlSecretRef": {"name": "cache", "key": "url"}}}));
    let single = stores(&cluster);
    assert!(!is_told(template(&cluster, Server)));

    cluster.edit(json!({"redis": {"cluster": true}}));
    assert_ne!(stores(&cluster), single);
    assert!([Server, Aggregator, Build].into_iter().all(|component| is_told(template(&cluster, component))));
    for redis in [true, false] {
        assert_eq!(is_told(cluster.children().clean_job(Stores { redis, postgres: true }).unwrap().body), redis);
    }
}

#[test]
fn a_server_reaches_its_siblings_through_their_service() {
    let cluster = Cluster::settled();
    let config = container(&cluster, Server)["env"][0]["value"].take();
    let config: ServerConfig = serde_json::from_str(config.as_str().unwrap()).unwrap();
    assert_eq!(config.siblings.unwrap(), "http://shop-server.store.svc:9090");
    let service = &cluster.observed.objects[&Kind::Service.named("shop-server")].data["spec"];
    assert_eq!((&service["ports"][0]["port"], &service["ports"][0]["targetPort"]), (&json!(9090), &json!("metrics")));
}
