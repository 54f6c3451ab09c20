//! The nodes of a cluster, which the crate keeps to itself.

use redis::{FromRedisValue, RedisResult, Value, cluster_async::ClusterConnection};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Node {
    pub host: String,
    pub port: u16,
    pub is_primary: bool,
    id: String,
    /// One that it serves.
    pub slot: u16,
}

/// Those that serve slots.
pub async fn nodes(link: &mut ClusterConnection) -> RedisResult<Vec<Node>> {
    let ranges: Vec<Vec<Value>> = redis::cmd("CLUSTER").arg("SLOTS").query_async(link).await?;
    let mut nodes = Vec::new();
    // A range is its first and last slot, its primary, and its replicas.
    for range in &ranges {
        for (position, node) in range.iter().skip(2).enumerate() {
            if let Some([host, port, id, ..]) = node.as_sequence() {
                let host = Option::from_redis_value_ref(host)?.unwrap_or_default();
                let (port, id) = (u16::from_redis_value_ref(port)?, String::from_redis_value_ref(id)?);
                nodes.push(Node {
                    host,
                    port,
                    is_primary: position == 0,
                    id,
                    slot: u16::from_redis_value_ref(&range[0])?,
                });
            }
        }
    }
    nodes.sort_unstable();
    nodes.dedup_by(|a, b| a.id == b.id);
    Ok(nodes)
}
