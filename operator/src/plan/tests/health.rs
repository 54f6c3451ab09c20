use api::{AggregatorReport, Problem, ServerReport, VersionState};
use serde_json::json;

use crate::{
    fixtures::{Cluster, serving, verified},
    names::Kind,
    observed::Report,
    plan::plan_unreadable,
    trouble::Reason,
};

fn postgres_fails(cluster: &mut Cluster) {
    let problem = Problem { reason: api::Reason::PostgresUnavailable, message: "PostgreSQL is down".into() };
    *cluster.aggregator_report() = AggregatorReport { store: None, problems: vec![problem] };
}

fn build_fails(cluster: &mut Cluster) {
    cluster.reconcile();
    let mut version = verified(2, cluster.index.spec.recipe());
    version.state = VersionState::Failed("too few phrases".into());
    cluster.store().versions.push(version);
}

/// What happens to a settled index, the conditions that then hold, and part of the message.
type Case = (fn(&mut Cluster), &'static [&'static str], &'static str);

fn check(cases: &[Case]) {
    for (change, holds, message) in cases {
        let mut cluster = Cluster::settled();
        change(&mut cluster);
        let plan = cluster.reconcile();
        assert_eq!(plan.holds(), *holds, "{message}");
        assert!(plan.message().contains(message), "{:?} lacks {message:?}", plan.message());
        let again = cluster.reconcile();
        assert!(again.status == plan.status && again.events.is_empty(), "{message} does not settle");
    }
}

#[test]
fn routine_work_leaves_the_index_ready() {
    check(&[
        (|it| it.edit(json!({"server": {"replicas": 12}})), &["Ready"], "serving version 1"),
        (|it| it.pod("server-a").ready = false, &["Ready"], "serving version 1"),
        (|it| it.pass(86_400), &["Ready"], "the schedule fired"),
        (|it| it.store().versions[0].dropped = 5, &["Ready"], "maxPhrases left out 5 phrases"),
    ]);
}

#[test]
fn trouble_behind_answering_servers_degrades_and_is_named() {
    const DEGRADED: &[&str] = &["Ready", "Degraded"];
    check(&[
        (postgres_fails, DEGRADED, "PostgreSQL is down"),
        (|it| drop(it.observed.pods.remove(0)), DEGRADED, "no aggregator answers"),
        (|it| it.observed.refusals.push(Reason::DirectiveFailed.because("503")), DEGRADED, "503"),
        (|it| it.store().versions[0].damage = Some("keys are gone".into()), DEGRADED, "keys are gone"),
        (
            |it| {
                it.pod("server-a").report =
                    Some(Report::Server(ServerReport { lost: serving(1).serving, ..serving(1) }))
            },
            DEGRADED,
            "lost one of its sets",
        ),
        (|it| it.pod("server-a").trouble = Some(Reason::PodUnschedulable.because("no room")), DEGRADED, "no room"),
        (
            |it| {
                it.pass(86_400);
                build_fails(it);
            },
            DEGRADED,
            "version 2 failed: too few phrases",
        ),
    ]);
}

#[test]
fn an_edit_is_in_progress_until_it_has_taken_effect() {
    check(&[
        (|it| it.edit(json!({"rebuild": {"trigger": "now"}})), &["Reconciling"], "building version 2"),
        (|it| it.edit(json!({"server": {"allowedOrigins": ["*"]}})), &["Reconciling"], "replacing the server pods"),
        (|it| it.edit(json!({"learning": {"minSearchers": 2}})), &["Reconciling"], "replacing the aggregator pods"),
        (|it| it.edit(json!({"learning": {"halfLife": "1d"}})), &["Reconciling"], "building version 2"),
        (|it| it.edit(json!({"blocklist": [{"term": "x"}]})), &["Reconciling"], "storing the spec's blocked terms"),
        (|it| it.observed.pods.truncate(1), &["Reconciling"], "0 of 2 servers are ready"),
        (
            |it| {
                postgres_fails(it);
                it.edit(json!({"index": {"matchInside": false}}));
            },
            &["Reconciling", "Degraded"],
            "PostgreSQL is down",
        ),
    ]);
}

#[test]
fn what_only_a_person_can_fix_stalls() {
    check(&[
        (|it| it.edit(json!({"postgres": {"urlSecretRef": {"name": "x"}}})), &["Stalled"], "Secret x does not exist"),
        (|it| it.edit(json!({"postgres": {"urlSecretRef": {"key": "x"}}})), &["Stalled"], "Secret db has no key x"),
        (|it| it.edit(json!({"rebuild": {"schedule": "0 0 30 2 *"}})), &["Stalled"], "never fires"),
        (|it| it.observed.refusals.push(Reason::ChildRefused.because("over quota")), &["Stalled"], "over quota"),
        (
            |it| {
                it.edit(json!({"index": {"maxPhrases": 1}}));
                build_fails(it);
            },
            &["Stalled"],
            "version 2 failed: too few phrases",
        ),
    ]);
}

#[test]
fn servers_still_scale_while_the_aggregators_secret_is_missing() {
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"postgres": {"urlSecretRef": {"name": "gone"}}}));
    let plan = cluster.reconcile();
    assert!(plan.applies("Deployment shop-server") && !plan.applies("Deployment shop-aggregator"));
}

#[test]
fn trouble_and_recovery_are_one_event_each() {
    let mut cluster = Cluster::settled();
    let healthy = cluster.aggregator_report().clone();
    postgres_fails(&mut cluster);
    assert_eq!(cluster.reconcile().event_reasons(), ["PostgresUnavailable"]);
    *cluster.aggregator_report() = healthy;
    assert_eq!(cluster.reconcile().event_reasons(), ["Recovered"]);

    cluster.edit(json!({"rebuild": {"trigger": "now"}}));
    build_fails(&mut cluster);
    assert_eq!(cluster.reconcile().event_reasons(), ["RebuildFailed"]);
}

#[test]
fn an_unreadable_resource_stalls() {
    let cluster = Cluster::settled();
    let plan = plan_unreadable(&cluster.index.metadata, cluster.index.status.unwrap(), "unknown variant", cluster.now);
    assert_eq!((plan.holds(), plan.reason("Stalled"), plan.release), (vec!["Stalled"], "InvalidSpec", false));
}

#[test]
fn ready_returns_once_the_blocklist_is_stored() {
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"blocklist": [{"term": "x"}]}));
    assert_eq!(cluster.reconcile().reason("Ready"), "StoringBlocklist");
    cluster.store().spec = Some(cluster.index.stamp());
    assert_eq!(cluster.reconcile().holds(), ["Ready"]);
    cluster.edit(json!({"server": {"replicas": 12}}));
    assert_eq!(cluster.reconcile().holds(), ["Ready"]);
}

#[test]
fn a_paused_index_without_its_token_says_so_and_sends_nothing() {
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"paused": true}));
    cluster.observed.objects.remove(&Kind::Secret.named("shop-admin"));
    let plan = cluster.reconcile();
    assert!(plan.reason("Degraded") == "TokenMissing" && plan.directives.is_empty());
}

#[test]
fn a_ready_pod_that_stays_silent_is_named() {
    for name in ["aggregator", "server-a"] {
        let mut cluster = Cluster::settled();
        (cluster.pod(name).report, cluster.pod(name).silent_since) = (None, Some(cluster.now));
        let plan = cluster.reconcile();
        assert_eq!((plan.holds(), plan.wake.unwrap().duration_since(cluster.now).as_secs()), (vec!["Ready"], 10));
        cluster.pass(10);
        let plan = cluster.reconcile();
        assert_eq!(plan.reason("Degraded"), "PodSilent");
        assert!(plan.message().contains(name) && plan.message().contains("port 9090"));
    }
}

#[test]
fn a_job_stalls_the_index_only_when_it_keeps_failing() {
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"rebuild": {"trigger": "now"}}));
    for (version, holds) in [(2, "Reconciling"), (3, "Reconciling"), (4, "Stalled")] {
        cluster.reconcile();
        cluster.end_job(&format!("shop-build-{version}"), "Failed", "DeadlineExceeded");
        let plan = cluster.reconcile();
        assert_eq!((plan.holds()[0], plan.reason("Ready")), (holds, "RebuildFailed"));
        cluster.pass(600);
    }
}

#[test]
fn a_server_error_stalls_the_index_only_when_it_lasts() {
    let mut cluster = Cluster::settled();
    cluster.observed.refusals.push(Reason::ChildFailed.because("the webhook is down"));
    cluster.observed.failing_since = Some(cluster.now);
    assert_eq!(cluster.reconcile().holds(), ["Ready", "Degraded"]);
    cluster.pass(120);
    assert_eq!(cluster.reconcile().holds(), ["Stalled"]);
}

#[test]
fn a_rollout_past_its_deadline_stalls_even_without_a_new_pod() {
    let past_deadline = |cluster: &mut Cluster| {
        let condition = json!({"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"});
        let deployment = cluster.observed.objects.get_mut(&Kind::Deployment.named("shop-server")).unwrap();
        deployment.data["status"] = json!({"conditions": [condition]});
        cluster.reconcile().reason("Stalled") == "RolloutStuck"
    };
    let mut cluster = Cluster::settled();
    cluster.edit(json!({"server": {"allowedOrigins": ["*"]}}));
    assert!(!past_deadline(&mut cluster), "that was the earlier template");
    assert!(past_deadline(&mut cluster));

    let mut first = Cluster::new();
    first.reconcile();
    first.reconcile();
    assert!(past_deadline(&mut first));
    first.start_server("server-a");
    first.pod("server-a").ready = false;
    assert!(!past_deadline(&mut first), "it waits for the first build");
}

#[test]
fn the_index_is_not_ready_while_a_secret_of_its_own_is_being_made() {
    let mut cluster = Cluster::settled();
    cluster.observed.objects.remove(&Kind::Secret.named("shop-redis"));
    assert_eq!(cluster.reconcile().holds(), ["Reconciling"]);
}
