use api::{Directive, Problem, Promotion};
use jiff::ToSpan;
use serde_json::{Value, json};

use crate::{
    fixtures::{Cluster, NOON, steady},
    names::Kind,
    observed::Report,
    plan::{Plan, plan_growth},
    scaling::Load,
};

/// It starts so many minutes after noon and lasts an hour.
fn sale(name: &str, minutes: i64, replicas: i32) -> Value {
    json!({"name": name, "start": NOON + minutes.minutes(), "duration": "1h", "replicas": replicas})
}

fn with_sales(sales: Value) -> Cluster {
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"flashSales": sales}));
    cluster.store().spec = Some(cluster.index.stamp());
    cluster.reconcile();
    cluster
}

/// The Deployment's replicas after a pass, and the reason in status.
fn servers(cluster: &mut Cluster) -> (i64, String) {
    let status = cluster.reconcile().status.server.unwrap();
    let deployed = &cluster.observed.objects[&Kind::Deployment.named("shop-server")].data["spec"]["replicas"];
    assert_eq!(*deployed, status.desired_replicas);
    (status.desired_replicas.into(), status.reason)
}

fn growth(cluster: &Cluster) -> Option<Plan> {
    plan_growth(&cluster.index, &cluster.observed, &cluster.images, cluster.now)
}

fn set_redis_down(cluster: &mut Cluster, is_down: bool) {
    let Some(Report::Server(report)) = &mut cluster.pod("server-a").report else { panic!("it is silent") };
    let problem = Problem { reason: api::Reason::RedisUnavailable, message: "Redis is down".into() };
    report.problems = Vec::from_iter(is_down.then_some(problem));
}

#[test]
fn the_greatest_need_wins_and_only_traffic_is_capped() {
    for (server, sales, rate, replicas, reason) in [
        (json!({}), json!([sale("past", -60, 9), sale("later", 11, 9)]), 5000.0, 2, "spec.server.replicas"),
        (json!({}), json!([sale("a", 10, 6), sale("b", -59, 9), sale("c", 0, 9)]), 5000.0, 9, "flash sale b"),
        (json!({}), json!([sale("a", 0, 6)]), 30_000.0, 8, "traffic"),
        (json!({}), json!([sale("a", 0, 8)]), 30_000.0, 8, "flash sale a"),
        (json!({"replicas": 30}), json!([sale("a", 0, 6)]), 500_000.0, 30, "spec.server.replicas"),
        (json!({"maxReplicas": 4}), json!([sale("a", 0, 6)]), 30_000.0, 6, "flash sale a"),
        (json!({"maxReplicas": 4}), json!([]), 30_000.0, 4, "traffic, at maxReplicas"),
        (json!({"requestsPerSecondPerReplica": 0}), json!([]), 30_000.0, 2, "spec.server.replicas"),
    ] {
        let mut cluster = Cluster::settled();
        cluster.edit(json!({"server": server, "flashSales": sales}));
        cluster.observed.load = steady(rate);
        assert_eq!(servers(&mut cluster), (replicas, reason.into()));
    }
}

#[test]
fn a_sale_wakes_the_operator_at_each_boundary_and_leaves_the_conditions_alone() {
    let mut cluster = with_sales(json!([sale("tet", 30, 12)]));
    cluster.pass(7);
    let mut events = Vec::new();
    while cluster.now < NOON + 3.hours() {
        let plan = cluster.reconcile();
        assert_eq!(plan.holds(), ["Ready"]);
        events.extend(plan.events.into_iter().map(|it| (cluster.now, format!("{} {}", it.reason, it.note))));
        cluster.now = plan.wake.unwrap();
    }
    let expected = [
        (NOON + 20.minutes(), "ScaledUp from 2 to 12 servers: flash sale tet".into()),
        (NOON + 90.minutes(), "ScaledDown from 12 to 2 servers: spec.server.replicas".into()),
    ];
    assert_eq!(events, expected);
}

#[test]
fn traffic_that_changes_no_count_changes_no_status() {
    let mut cluster = Cluster::settled();
    cluster.observed.load = steady(30_000.0);
    let before = cluster.reconcile().status;
    for load in [steady(28_100.0), steady(35_900.0), Load { is_complete: false, ..steady(30_000.0) }, Load::default()] {
        cluster.observed.load = load;
        let plan = cluster.reconcile();
        assert!(plan.status == before && plan.scale.is_none() && growth(&cluster).is_none(), "{load:?}");
    }
}

#[test]
fn growth_needs_no_report_and_claims_nothing_else() {
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"index": {"matchInside": false}}));
    cluster.observed.pods.iter_mut().for_each(|pod| pod.report = None);
    cluster.observed.load = steady(30_000.0);
    let (plan, before) = (growth(&cluster).unwrap(), cluster.index.status.clone().unwrap());
    assert_eq!((plan.scale, plan.event_reasons()), (Some(8), vec!["ScaledUp"]));
    assert_eq!((plan.status.observed_generation, plan.status.conditions), (1, before.conditions));
}

#[test]
fn servers_scale_while_their_deployment_cannot_be_written() {
    let obstacles: [fn(&mut Cluster); 3] = [
        |it| it.edit(json!({"server": {"podTemplate": {"spec": {"tolerations": "all"}}}})),
        |it| it.edit(json!({"redis": {"urlSecretRef": {"name": "gone", "key": "url"}}})),
        |it| it.put(Kind::Service, "shop-admin", json!({})),
    ];
    for obstacle in obstacles {
        let mut cluster = Cluster::settled();
        obstacle(&mut cluster);
        cluster.observed.load = steady(30_000.0);
        assert_eq!(servers(&mut cluster).0, 8);
        assert_eq!(cluster.reconcile().holds(), ["Stalled"]);
    }
}

#[test]
fn while_redis_is_down_servers_are_added_and_none_removed() {
    let mut cluster = with_sales(json!([sale("tet", 30, 12)]));
    set_redis_down(&mut cluster, true);
    cluster.pass(1800);
    assert_eq!(servers(&mut cluster), (12, "flash sale tet".into()));
    cluster.pass(3600);
    cluster.edit(json!({"server": {"replicas": 1}}));
    assert_eq!(servers(&mut cluster), (12, "flash sale tet, kept while Redis is unavailable".into()));
    set_redis_down(&mut cluster, false);
    assert_eq!(servers(&mut cluster).0, 1);
}

#[test]
fn missing_counters_keep_the_count_only_while_they_could_matter() {
    let releases: [fn(&mut Cluster); 3] = [
        |it| it.observed.load = steady(0.0),
        |it| it.edit(json!({"server": {"requestsPerSecondPerReplica": 0}})),
        |it| it.observed.pods.iter_mut().for_each(|pod| pod.ready = false),
    ];
    for release in releases {
        let mut cluster = with_sales(json!([sale("tet", 0, 12)]));
        cluster.observed.load = Load::default();
        cluster.pass(3600);
        assert_eq!(servers(&mut cluster), (12, "flash sale tet, kept while request counters are missing".into()));
        release(&mut cluster);
        assert_eq!(servers(&mut cluster).0, 2);
    }
}

#[test]
fn a_lost_status_does_not_lower_the_count_unseen() {
    let mut cluster = Cluster::settled();
    cluster.observed.load = steady(30_000.0);
    cluster.reconcile();
    (cluster.index.status, cluster.observed.load) = (None, Load::default());
    assert_eq!(servers(&mut cluster).0, 8);
}

#[test]
fn a_paused_index_keeps_its_count() {
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"paused": true, "flashSales": [sale("tet", 0, 12)]}));
    assert!(growth(&cluster).is_none());
    assert_eq!(servers(&mut cluster), (2, "spec.server.replicas, kept while the index is paused".into()));
}

#[test]
fn a_mistake_in_a_sale_stalls_the_index_and_takes_no_server_away() {
    let mut cluster = with_sales(json!([sale("tet", 0, 12)]));
    let broken = json!({"name": "tet", "schedule": "0 12 30 2 *", "duration": "1h", "replicas": 12});
    cluster.edit(json!({"flashSales": [broken, sale("later", 30, 15)]}));
    assert_eq!(servers(&mut cluster), (12, "flash sale tet, kept while the sale is invalid".into()));
    assert_eq!(cluster.reconcile().message(), r#"flash sale tet: schedule "0 12 30 2 *" never fires"#);
    cluster.pass(1800);
    assert_eq!((servers(&mut cluster).0, cluster.reconcile().holds()), (15, vec!["Stalled"]));
}

#[test]
fn rebuilds_that_can_wait_do_so_from_the_lead_to_the_end() {
    let causes: [fn(&mut Cluster); 4] = [
        |it| it.edit(json!({"rebuild": {"trigger": "now"}})),
        |it| it.edit(json!({"index": {"matchInside": false}})),
        |it| it.edit(json!({"rebuild": {"schedule": "1 12 * * *"}})),
        |it| it.store().versions[0].wear = Some("worn".into()),
    ];
    for cause in causes {
        let mut cluster = with_sales(json!([sale("tet", 10, 2)]));
        cluster.pass(60);
        cause(&mut cluster);
        let plan = cluster.reconcile();
        assert!(plan.message().ends_with("but rebuilds wait until flash sale tet ends at 2027-01-01T13:10:00Z"));
        cluster.pass(69 * 60 - 1);
        assert!(!plan.applies("Job shop-build-2") && !cluster.reconcile().applies("Job shop-build-2"));
        cluster.pass(1);
        assert!(cluster.reconcile().applies("Job shop-build-2"));
    }
}

#[test]
fn a_sale_of_many_days_holds_upkeep_for_only_six_hours() {
    for (wear, builds) in [(Some("worn".to_owned()), true), (None, false)] {
        let mut cluster =
            with_sales(json!([{"name": "tet", "start": NOON, "duration": "7d", "replicas": 2, "lead": "0s"}]));
        cluster.edit(json!({"rebuild": {"schedule": "1 12 * * *"}}));
        cluster.store().versions[0].wear = wear;
        for (seconds, builds) in [(60, false), (6 * 3600 - 1, false), (1, builds)] {
            cluster.pass(seconds);
            assert_eq!(cluster.reconcile().applies("Job shop-build-2"), builds);
        }
    }
}

#[test]
fn a_repair_overtakes_a_rebuild_that_waits_and_keeps_the_live_settings() {
    let mut cluster = with_sales(json!([sale("tet", 0, 2)]));
    cluster.edit(json!({"index": {"matchInside": false}}));
    cluster.reconcile();
    cluster.store().versions[0].damage = Some("its keys are gone".into());
    assert!(!cluster.reconcile().applies("Job shop-build-2"), "the live version was built moments ago");
    cluster.pass(15);
    let plan = cluster.reconcile();
    let job = plan.apply.iter().find(|manifest| manifest.id.kind == Kind::Job).unwrap();
    assert!(job.body.to_string().contains(r#"\"matchInside\":true"#));
}

#[test]
fn a_first_build_does_not_wait_and_one_under_way_goes_on() {
    let mut first = Cluster::new();
    first.edit(json!({"flashSales": [sale("tet", 0, 2)]}));
    first.reconcile();
    first.start_aggregator("aggregator", api::StoreReport { spec: Some(first.index.stamp()), ..Default::default() });
    assert!(first.reconcile().applies("Job shop-build-1"));

    let mut cluster = with_sales(json!([sale("tet", 11, 2)]));
    cluster.edit(json!({"rebuild": {"trigger": "now"}}));
    cluster.reconcile();
    cluster.pass(60);
    let plan = cluster.reconcile();
    assert!(plan.delete.is_empty() && plan.message().starts_with("building version 2"));
}

#[test]
fn promotions_are_stored_once_for_the_current_or_next_window_from_its_start() {
    let mut tet = sale("tet", 30, 2);
    tet["promote"] = json!(["a", "b"]);
    let daily = json!({"name": "daily", "schedule": "0 12 * * *", "duration": "1h", "replicas": 2, "promote": ["c"]});
    let mut cluster = with_sales(json!([tet, daily]));
    let promotion = |phrase: &str, minutes: i64| {
        let from = NOON.as_second() + minutes * 60;
        Promotion { phrase: phrase.into(), from: Some(from), until: Some(from + 3600) }
    };
    for expected in [vec![promotion("a", 30), promotion("b", 30), promotion("c", 0)], vec![promotion("c", 1440)]] {
        assert_eq!(cluster.reconcile().directives[0].1, Directive::Promotions(expected.clone()));
        cluster.store().promotions = expected;
        assert_eq!(cluster.reconcile().directives, []);
        cluster.pass(90 * 60);
    }
    cluster.index.spec.flash_sales.clear();
    assert_eq!(cluster.reconcile().directives[0].1, Directive::Promotions(Vec::new()));
}
