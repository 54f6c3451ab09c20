//! Resources applied to the test bed's cluster, with the operator in a pod under the chart's own RBAC.

mod deletion;
mod end_to_end;
mod failover;
mod placement;
mod rebuild_faults;
mod rebuilds;
mod reconcile;
mod resource;
mod scaling;
mod spread;
mod suggestions;
