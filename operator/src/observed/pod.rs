//! What matters about a pod.

use std::net::IpAddr;

use api::{AggregatorReport, Problem, ServerReport, StoreReport};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{self as core, ContainerStateTerminated, ContainerStatus};
use kube::ResourceExt;

use crate::{
    names::{COMPONENT_LABEL, Component, STORES_ANNOTATION, TEMPLATE_ANNOTATION},
    trouble::{Reason, Trouble},
};

const OOM_KILLED: &str = "OOMKilled";
const EXIT_ON_SIGTERM: i32 = 143;

#[derive(Clone, Debug, PartialEq)]
pub enum Report {
    Server(ServerReport),
    Aggregator(AggregatorReport),
}

#[derive(Clone, Debug)]
pub struct Pod {
    pub name: String,
    pub component: Component,
    /// The uid of its Job or ReplicaSet.
    pub owner: Option<String>,
    /// The digest of the template that it was made from.
    pub template: Option<String>,
    /// The digest of an aggregator's credentials for PostgreSQL and Redis.
    pub stores: Option<String>,
    /// The Secrets that its environment reads.
    pub secrets: Vec<String>,
    /// Known while its main container runs.
    pub address: Option<IpAddr>,
    pub ready: bool,
    pub finished: bool,
    /// The end of its grace period, once it has been told to stop.
    pub stops_by: Option<Timestamp>,
    pub oom_killed_at: Option<Timestamp>,
    /// Why it does not run, unless it was only evicted or deleted.
    pub trouble: Option<Trouble>,
    /// Absent if it did not answer.
    pub report: Option<Report>,
    /// Since when it has been ready and given no report.
    pub silent_since: Option<Timestamp>,
}

impl Pod {
    pub fn summarize(pod: &core::Pod) -> Option<Self> {
        let component = Component::from_name(pod.labels().get(COMPONENT_LABEL)?)?;
        let status = pod.status.clone().unwrap_or_default();
        let main = status.container_statuses.iter().flatten().find(|container| container.name == component.name());
        let running = main.and_then(|main| main.state.as_ref()?.running.as_ref()).is_some();
        let oom_kill = main.and_then(last_exit).filter(|exit| exit.reason.as_deref() == Some(OOM_KILLED));
        let env = pod.spec.iter().flat_map(|spec| &spec.containers).flat_map(|it| it.env.iter().flatten());
        Some(Self {
            name: pod.name_any(),
            component,
            owner: pod.owner_references().first().map(|owner| owner.uid.clone()),
            template: pod.annotations().get(TEMPLATE_ANNOTATION).cloned(),
            stores: pod.annotations().get(STORES_ANNOTATION).cloned(),
            secrets: env.filter_map(|it| Some(it.value_from.as_ref()?.secret_key_ref.as_ref()?.name.clone())).collect(),
            address: status.pod_ip.as_ref().filter(|_| running).and_then(|ip| ip.parse().ok()),
            ready: condition(&status, "Ready", "True").is_some(),
            finished: matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")),
            stops_by: pod.metadata.deletion_timestamp.as_ref().map(|time| time.0),
            oom_killed_at: oom_kill.and_then(|exit| Some(exit.finished_at.as_ref()?.0)),
            trouble: trouble(&pod.name_any(), &status).filter(|_| pod.metadata.deletion_timestamp.is_none()),
            report: None,
            silent_since: None,
        })
    }

    pub fn is_staying(&self) -> bool {
        !self.finished && self.stops_by.is_none()
    }

    /// A pod on a lost node never finishes, so one that has outlived its grace period counts as gone too.
    pub fn is_gone(&self, now: Timestamp) -> bool {
        self.finished || self.stops_by.is_some_and(|deadline| deadline < now)
    }

    pub fn server_report(&self) -> Option<&ServerReport> {
        match &self.report {
            Some(Report::Server(report)) => Some(report),
            _ => None,
        }
    }

    pub fn store(&self) -> Option<&StoreReport> {
        match &self.report {
            Some(Report::Aggregator(report)) => report.store.as_ref(),
            _ => None,
        }
    }

    pub fn problems(&self) -> &[Problem] {
        match &self.report {
            Some(Report::Server(report)) => &report.problems,
            Some(Report::Aggregator(report)) => &report.problems,
            None => &[],
        }
    }
}

fn condition<'a>(status: &'a core::PodStatus, name: &str, value: &str) -> Option<&'a core::PodCondition> {
    status.conditions.iter().flatten().find(|condition| condition.type_ == name && condition.status == value)
}

fn last_exit(container: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    [&container.state, &container.last_state].into_iter().flatten().find_map(|state| state.terminated.as_ref())
}

fn trouble(pod: &str, status: &core::PodStatus) -> Option<Trouble> {
    if condition(status, "DisruptionTarget", "True").is_some() || status.reason.as_deref() == Some("Evicted") {
        return None;
    }
    if let Some(why) = condition(status, "PodScheduled", "False").and_then(|it| it.message.as_ref()) {
        return Some(Reason::PodUnschedulable.because(format!("pod {pod} cannot be scheduled: {why}")));
    }
    let containers = status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
    containers.filter(|container| !container.ready).find_map(|it| cannot_start(pod, it).or_else(|| crashed(pod, it)))
}

fn cannot_start(pod: &str, container: &ContainerStatus) -> Option<Trouble> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    let reason = waiting.reason.as_deref()?;
    let message = format!("pod {pod} cannot start: {reason}: {}", waiting.message.as_deref().unwrap_or_default());
    let is_expected = matches!(reason, "ContainerCreating" | "PodInitializing" | "CrashLoopBackOff");
    (!is_expected).then(|| Reason::PodCannotStart.because(message))
}

fn crashed(pod: &str, container: &ContainerStatus) -> Option<Trouble> {
    let exit = last_exit(container).filter(|exit| ![0, EXIT_ON_SIGTERM].contains(&exit.exit_code))?;
    let last_line = exit.message.iter().flat_map(|log| log.lines()).rfind(|line| !line.trim().is_empty());
    let message = match last_line {
        _ if exit.reason.as_deref() == Some(OOM_KILLED) => format!("pod {pod} ran out of memory"),
        Some(line) => format!("pod {pod} failed: {}", line.trim()),
        None => format!("pod {pod} failed with exit code {}", exit.exit_code),
    };
    Some(Reason::PodCrashing.because(message))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn summary(status: Value) -> Pod {
        let pod = json!({"metadata": {"name": "p", "labels": {COMPONENT_LABEL: "server"}}, "status": status});
        Pod::summarize(&serde_json::from_value(pod).unwrap()).unwrap()
    }

    fn container(state: Value, last_state: Value) -> Value {
        json!({"podIP": "10.0.0.1", "containerStatuses": [{"name": "server", "state": state, "lastState": last_state}]})
    }

    #[test]
    fn says_why_a_pod_does_not_run() {
        let waiting = |reason| json!({"waiting": {"reason": reason, "message": "detail"}});
        let exited = |code, reason, log| json!({"terminated": {"exitCode": code, "reason": reason, "message": log}});
        let unschedulable = json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": "no room"}]});
        let mut evicted = container(exited(137, "Error", ""), json!({}));
        evicted["reason"] = "Evicted".into();
        for (status, expected) in [
            (unschedulable, Some("pod p cannot be scheduled: no room")),
            (container(waiting("ContainerCreating"), json!({})), None),
            (container(waiting("ErrImagePull"), json!({})), Some("pod p cannot start: ErrImagePull: detail")),
            (container(waiting("CrashLoopBackOff"), exited(1, "Error", "a\nbad URL\n")), Some("pod p failed: bad URL")),
            (container(exited(137, "OOMKilled", "loading"), json!({})), Some("pod p ran out of memory")),
            (container(exited(2, "Error", ""), json!({})), Some("pod p failed with exit code 2")),
            (container(exited(143, "Error", ""), json!({})), None),
            (evicted, None),
        ] {
            assert_eq!(summary(status).trouble.map(|it| it.message).as_deref(), expected);
        }
    }

    #[test]
    fn remembers_an_oom_kill_after_the_restart() {
        let killed =
            json!({"terminated": {"exitCode": 137, "reason": "OOMKilled", "finishedAt": "2027-01-01T00:00:00Z"}});
        let pod = summary(container(json!({"running": {}}), killed));
        assert_eq!(pod.oom_killed_at, "2027-01-01T00:00:00Z".parse().ok());
        assert!(pod.address.is_some());
    }
}
