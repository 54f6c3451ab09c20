//! An AutocompleteIndex in a namespace of its own.

use std::{process::Command, thread};

use tokio::sync::{RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::*;

/// A test that stops the operator waits for the others, and they for it.
static OPERATOR: RwLock<()> = RwLock::const_new(());

pub async fn share_operator() -> RwLockReadGuard<'static, ()> {
    OPERATOR.read().await
}

pub async fn own_operator() -> RwLockWriteGuard<'static, ()> {
    OPERATOR.write().await
}

/// It enforces restricted Pod Security, and has a Secret `stores` with the keys `postgres` and `redis`.
pub struct Namespace {
    pub name: String,
}

impl Namespace {
    pub async fn create(postgres: &str, redis: &str) -> Self {
        let namespace = Self { name: unique("test-") };
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        let metadata = json!({"name": namespace.name, "labels": labels});
        apply("default", &json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})).await;
        namespace.set_secret("stores", json!({"postgres": postgres, "redis": redis})).await;
        namespace
    }

    pub async fn set_secret(&self, name: &str, data: Value) {
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data});
        apply(&self.name, &secret).await;
    }

    pub async fn apply(&self, name: &str, spec: Value) -> Index {
        apply(&self.name, &manifest(name, spec)).await;
        Index { namespace: self.name.clone(), name: name.into() }
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let run =
            |arguments: &str| Command::new("kubectl").args(["-n", &self.name]).args(arguments.split(' ')).output();
        if thread::panicking() {
            for arguments in ["get aci,pods,events", "logs -l autocomplete-operator.io/index --prefix --tail 20"] {
                eprintln!("{}", String::from_utf8_lossy(&run(arguments).unwrap().stdout));
            }
        }
        run(&format!("delete namespace {} --wait=false", self.name)).unwrap();
    }
}

/// `spec` is laid over the least that a resource needs.
pub fn manifest(name: &str, mut spec: Value) -> Value {
    if spec["postgres"].is_null() {
        spec["postgres"] = json!({"urlSecretRef": {"name": "stores", "key": "postgres"}});
    }
    json!({"apiVersion": "autocomplete-operator.io/v1alpha1", "kind": "AutocompleteIndex", "metadata": {"name": name}, "spec": spec})
}

/// As `spec.redis`.
pub fn own_redis() -> Value {
    json!({"urlSecretRef": {"name": "stores", "key": "redis"}})
}

/// As `spec.server`, for tests that run more servers than the node has room for at the default request.
pub fn small_servers(mut server: Value) -> Value {
    server["resources"] = json!({"requests": {"cpu": "10m"}});
    server
}

/// A flash sale named "now" that has just started.
pub fn sale_now(replicas: usize) -> Value {
    json!({"name": "now", "start": jiff::Timestamp::now(), "duration": "1h", "replicas": replicas})
}

pub fn condition<'a>(status: &'a Value, kind: &str) -> &'a Value {
    status["conditions"].as_array().into_iter().flatten().find(|it| it["type"] == kind).unwrap_or(&Value::Null)
}

pub fn holds(status: &Value, kind: &str) -> bool {
    condition(status, kind)["status"] == "True"
}

pub struct Index {
    pub namespace: String,
    pub name: String,
}

impl Index {
    pub async fn kubectl(&self, arguments: &str) -> String {
        kubectl(&format!("-n {} {arguments}", self.namespace)).await
    }

    pub async fn get(&self, what: &str) -> Value {
        get(&self.namespace, what).await
    }

    pub async fn resource(&self) -> Value {
        self.get(&format!("aci/{}", self.name)).await
    }

    pub async fn edit(&self, spec: Value) {
        let patch = format!("-n {} patch aci/{} --type merge --patch-file /dev/stdin", self.namespace, self.name);
        try_kubectl(&patch, &json!({"spec": spec}).to_string()).await.unwrap();
    }

    /// The first status of the current spec that `accept` takes.
    pub async fn until(&self, what: &str, accept: impl Fn(&Value) -> bool) -> Value {
        let look = async || {
            let mut resource = self.resource().await;
            (resource["metadata"]["generation"].take(), resource["status"].take())
        };
        until(what, look, |(generation, status)| status["observedGeneration"] == *generation && accept(status)).await.1
    }

    pub async fn until_phase(&self, phase: &str) -> Value {
        self.until(phase, |status| status["rebuild"]["phase"] == phase).await
    }

    /// So many servers are wanted for this reason, and all are ready.
    pub async fn until_servers(&self, count: usize, reason: &str) -> Value {
        self.until(&format!("{count} servers for {reason}"), |status| {
            let counts = ["desiredReplicas", "replicas", "readyReplicas"];
            status["server"]["reason"] == reason && counts.iter().all(|field| status["server"][field] == count)
        })
        .await
    }

    /// Ready, with nothing wrong and nothing under way.
    pub async fn settled(&self) -> Value {
        self.until("the index to settle", |status| {
            let servers = &status["server"];
            holds(status, "Ready")
                && !holds(status, "Degraded")
                && status["rebuild"]["phase"] == "Succeeded"
                && servers["readyReplicas"] == servers["desiredReplicas"]
        })
        .await
    }

    /// The number of the live version, once the index has settled.
    pub async fn settled_version(&self) -> u64 {
        self.settled().await["index"]["activeVersion"].as_u64().unwrap()
    }

    pub async fn until_listed_with(&self, words: &str) {
        let look = async || self.kubectl(&format!("get aci {}", self.name)).await;
        until(&format!("{words:?} in kubectl get"), look, |table| table.contains(words)).await;
    }

    pub async fn pods(&self, component: &str) -> Vec<Value> {
        let selector = format!("autocomplete-operator.io/index={},app.kubernetes.io/component={component}", self.name);
        let mut pods = list(&self.namespace, &format!("pods -l {selector}")).await;
        pods.retain(|pod| pod["metadata"]["deletionTimestamp"].is_null());
        pods
    }

    /// The resource's events, oldest first.
    pub async fn events(&self) -> Vec<Value> {
        let mut events = list(&self.namespace, "events --field-selector involvedObject.kind=AutocompleteIndex").await;
        events.retain(|event| event["involvedObject"]["name"] == *self.name);
        events.sort_by_key(|event| text(&event["eventTime"]).to_owned());
        events
    }

    async fn service(&self, name: &str) -> String {
        let url = format!("http://{}", text(&self.get(&format!("service/{name}")).await["spec"]["clusterIP"]));
        until_eq("the Service", async || status_of(&format!("{url}/readyz")).await, 200).await;
        url
    }

    pub async fn shopper(&self) -> Shopper {
        Shopper::new(self.service(&self.name).await)
    }

    /// One for each server, bypassing the Service.
    pub async fn replicas(&self) -> Vec<Shopper> {
        self.pods("server").await.iter().map(|pod| Shopper::new(pod_url(pod, api::HTTP_PORT))).collect()
    }

    pub async fn until_all_tell(&self, query: &str, suggestions: &[&str]) {
        for replica in self.replicas().await {
            replica.until_told(query, suggestions).await;
        }
    }

    pub async fn admin(&self) -> Admin {
        let name = format!("{}-admin", self.name);
        let token = self.kubectl(&format!("get secret {name} -o go-template={{{{.data.token|base64decode}}}}")).await;
        Admin { url: self.service(&name).await, token }
    }
}

pub fn pod_url(pod: &Value, port: u16) -> String {
    format!("http://{}:{port}", text(&pod["status"]["podIP"]))
}
