//! The cluster, through the tool that users use.

use std::{fs, process::Stdio};

use serde_json::Value;
use tokio::{io::AsyncWriteExt, process::Command};

pub const OPERATOR_NAMESPACE: &str = "autocomplete-system";

/// Its output, or else its error output. `arguments` are split at spaces.
pub async fn try_kubectl(arguments: &str, input: &str) -> Result<String, String> {
    super::testbed("KAFKA");
    let mut command = Command::new("kubectl");
    command.args(arguments.split(' ')).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
    let output = child.wait_with_output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

pub async fn kubectl(arguments: &str) -> String {
    try_kubectl(arguments, "").await.unwrap_or_else(|error| panic!("kubectl {arguments}: {error}"))
}

/// Null if there is no such object.
pub async fn get(namespace: &str, what: &str) -> Value {
    serde_json::from_str(&kubectl(&format!("-n {namespace} get {what} --ignore-not-found -o json")).await)
        .unwrap_or_default()
}

pub async fn list(namespace: &str, what: &str) -> Vec<Value> {
    get(namespace, what).await["items"].as_array().cloned().unwrap_or_default()
}

pub async fn apply(namespace: &str, object: &Value) {
    try_kubectl(&format!("-n {namespace} apply -f -"), &object.to_string()).await.unwrap();
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The process of a pod's running container, as the node sees it.
pub fn pid_of(pod: &Value) -> Option<u32> {
    let container = pod["status"]["containerStatuses"][0]["containerID"].as_str()?.strip_prefix("containerd://")?;
    let mut pids = fs::read_dir("/proc").unwrap().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.find(|pid: &u32| fs::read_to_string(format!("/proc/{pid}/cgroup")).is_ok_and(|it| it.contains(container)))
}

/// Kills the pod's process with no warning. The pod is deleted too, so that repeated kills meet no restart delay.
pub async fn crash(pod: &Value) {
    if let Some(pid) = pid_of(pod) {
        super::signal(pid, "KILL");
    }
    let (namespace, name) = (text(&pod["metadata"]["namespace"]), text(&pod["metadata"]["name"]));
    kubectl(&format!("-n {namespace} delete pod {name} --force --grace-period 0 --ignore-not-found")).await;
}

/// From the audit log.
pub fn operator_writes_in(namespace: &str) -> Vec<String> {
    let log = fs::read_to_string(super::testbed("AUDIT_LOG")).unwrap();
    let events =
        log.lines().filter(|line| line.contains(namespace)).filter_map(|it| serde_json::from_str::<Value>(it).ok());
    let ours = events.filter(|event| text(&event["user"]["username"]).contains(OPERATOR_NAMESPACE));
    ours.map(|event| format!("{} {}", event["verb"], event["requestURI"])).collect()
}
