//! Where the real scheduler puts servers, on nodes that exist only in the API.

use crate::support::*;

/// How many of the servers each node gets. Only this index's servers tolerate the nodes.
async fn servers_on(zones: &[Option<&str>], replicas: usize) -> Vec<usize> {
    let _operator = share_operator().await;
    let pool = unique("pool");
    let names = Vec::from_iter((0..zones.len()).map(|at| format!("{pool}-{at}")));
    for (name, zone) in names.iter().zip(zones) {
        let mut labels = json!({"pool": pool, "kubernetes.io/hostname": name});
        if let Some(zone) = zone {
            labels["topology.kubernetes.io/zone"] = (*zone).into();
        }
        // So roomy that no node is better for being emptier.
        let status = json!({"capacity": {"cpu": "10000", "memory": "100Ti", "pods": "100"}});
        let spec = json!({"taints": [{"key": "pool", "effect": "NoSchedule"}]});
        let metadata = json!({"name": name, "labels": labels});
        apply(
            "default",
            &json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata, "spec": spec, "status": status}),
        )
        .await;
    }
    let namespace = Namespace::create("postgres://unused.invalid", "redis://unused.invalid").await;
    let pod = json!({"spec": {"nodeSelector": {"pool": pool}, "tolerations": [{"operator": "Exists"}]}});
    let (server, aggregator) = (json!({"replicas": replicas, "podTemplate": pod}), json!({"podTemplate": pod}));
    let index =
        namespace.apply("shop", json!({"redis": own_redis(), "server": server, "aggregator": aggregator})).await;

    let count = async || {
        let pods = index.pods("server").await;
        Vec::from_iter(names.iter().map(|name| pods.iter().filter(|pod| pod["spec"]["nodeName"] == *name).count()))
    };
    let counts = until("every server to have a node", count, |counts| counts.iter().sum::<usize>() == replicas).await;
    kubectl(&format!("delete nodes -l pool={pool}")).await;
    counts
}

#[tokio::test]
async fn servers_spread_over_nodes_that_have_no_zone() {
    assert_eq!(servers_on(&[None; 6], 6).await, [1; 6]);
}

#[tokio::test]
async fn servers_spread_over_zones_and_then_over_each_zones_nodes() {
    assert_eq!(servers_on(&["a", "b", "b", "b"].map(Some), 6).await, [3, 1, 1, 1]);
}
