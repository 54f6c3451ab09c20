//! A cluster of three primaries with a replica each, which takes only TLS and one ACL user.

use std::{fs, process::Command};

use tempfile::TempDir;

use super::{Process, free_port, node_ip, until, until_eq};

/// What docs/placement.md says that a user needs.
const RIGHTS: &str = "~ac:* +@read +@write -@dangerous +eval +info +ping +cluster|slots +readonly +asking";

pub struct RedisCluster {
    /// By port.
    nodes: Vec<(u16, Process)>,
    folder: TempDir,
}

impl RedisCluster {
    /// `program` is `redis-server` or `valkey-server`.
    pub async fn start(program: &str) -> Self {
        let (ip, mut cluster) = (node_ip(), Self { nodes: Vec::new(), folder: TempDir::new().unwrap() });
        let key = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2";
        cluster.run(&format!("{key} -subj /CN=authority -keyout ca.key -out ca.crt")).await;
        let names = format!("-addext subjectAltName=IP:{ip} -addext basicConstraints=CA:FALSE");
        cluster
            .run(&format!("{key} -subj /CN=node -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key {names}"))
            .await;
        for (port, bus) in [(); 6].map(|()| (free_port(), free_port())) {
            let config = format!(
                "bind {ip}\nport 0\ntls-port {port}\ntls-cluster yes\ntls-replication yes\ntls-auth-clients no
                 tls-cert-file tls.crt\ntls-key-file tls.key\ntls-ca-cert-file ca.crt
                 cluster-enabled yes\ncluster-port {bus}\ncluster-config-file {port}.nodes\ncluster-node-timeout 4000
                 save \"\"\ndbfilename {port}.rdb\nrepl-diskless-sync-delay 0\nrepl-ping-replica-period 1
                 requirepass admin\nmasterauth admin\nuser shop on >secret {RIGHTS}"
            );
            fs::write(cluster.folder.path().join(format!("{port}.conf")), config).unwrap();
            let process =
                Process::start(Command::new(program).arg(format!("{port}.conf")).current_dir(&cluster.folder));
            cluster.nodes.push((port, process));
        }
        cluster.until_each("PING", "PONG").await;
        let addresses = Vec::from_iter(cluster.nodes.iter().map(|(port, _)| format!("{ip}:{port}"))).join(" ");
        cluster.cli(&format!("--cluster create {addresses} --cluster-replicas 1 --cluster-yes")).await;
        cluster.until_each("CLUSTER INFO", "cluster_state:ok").await;
        // A replica is listed once it has begun to replicate.
        let listed = async || cluster.ask(cluster.nodes[0].0, "CLUSTER SLOTS").await.matches(&ip).count();
        until_eq("the nodes that serve slots", listed, 6).await;
        cluster
    }

    /// Of the first primary, and of the second if `spare`.
    pub fn url(&self, spare: bool) -> String {
        let url = |(port, _): &(u16, _)| format!("rediss://shop:secret@{}:{port}", node_ip());
        Vec::from_iter(self.nodes[..=usize::from(spare)].iter().map(url)).join("\n")
    }

    pub fn authority(&self) -> String {
        fs::read_to_string(self.folder.path().join("ca.crt")).unwrap()
    }

    /// The reply of each node with this role, `master` or `slave`.
    pub async fn ask_each(&self, role: &str, command: &str) -> Vec<String> {
        let mut replies = Vec::new();
        for (port, _) in &self.nodes {
            if self.ask(*port, "ROLE").await.starts_with(role) {
                replies.push(self.ask(*port, command).await);
            }
        }
        replies
    }

    /// Stops the replicas first, so that the primary takes some writes with it.
    pub async fn kill_primary(&mut self) {
        assert!(self.ask(self.nodes[0].0, "ROLE").await.starts_with("master"));
        let replicas = &self.nodes[3..];
        replicas.iter().for_each(|(_, replica)| replica.signal("STOP"));
        self.ask(self.nodes[0].0, "CLIENT KILL TYPE replica").await;
        super::pause(1.5).await;
        self.nodes.remove(0);
        self.nodes[2..].iter().for_each(|(_, replica)| replica.signal("CONT"));
        self.until_failed_over().await;
    }

    /// It keeps its connections and answers nothing, like a node that the network has lost.
    pub async fn freeze_primary(&mut self) -> Process {
        let (_, primary) = self.nodes.remove(0);
        primary.signal("STOP");
        self.until_failed_over().await;
        primary
    }

    async fn until_failed_over(&self) {
        until_eq("the primaries", async || self.ask_each("master", "PING").await.len(), 3).await;
        self.until_each("CLUSTER INFO", "cluster_state:ok").await;
    }

    /// Moves slots to one primary from the others.
    pub async fn reshard(&self, slots: usize) {
        let to = self.ask_each("master", "CLUSTER MYID").await.remove(0);
        let plan = format!("--cluster-from all --cluster-to {} --cluster-slots {slots} --cluster-yes", to.trim());
        self.cli(&format!("--cluster reshard {}:{} {plan}", node_ip(), self.nodes[0].0)).await;
    }

    async fn until_each(&self, command: &str, words: &str) {
        for (port, _) in &self.nodes {
            until(words, async || self.ask(*port, command).await, |reply| reply.contains(words)).await;
        }
    }

    /// Its reply or its error.
    async fn ask(&self, port: u16, command: &str) -> String {
        self.try_run(&format!("{CLI} -h {} -p {port} {command}", node_ip())).await.unwrap_or_else(|error| error)
    }

    async fn cli(&self, arguments: &str) {
        self.run(&format!("{CLI} {arguments}")).await;
    }

    async fn run(&self, line: &str) {
        self.try_run(line).await.unwrap_or_else(|error| panic!("{line}: {error}"));
    }

    async fn try_run(&self, line: &str) -> Result<String, String> {
        let mut words = line.split(' ');
        let mut command = tokio::process::Command::new(words.next().unwrap());
        let output = command.args(words).current_dir(&self.folder).output().await.unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        if output.status.success() { Ok(text) } else { Err(text) }
    }
}

const CLI: &str = "redis-cli --tls --cacert ca.crt -a admin --no-auth-warning";
