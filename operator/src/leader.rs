//! Leader election on a Lease, as client-go does it.
//!
//! Every write is a compare-and-set, and each process times the lease by its own clock. kube-lease-manager does
//! neither, does not tell a leader that it has failed to renew, and lets a standby sleep through a release.

use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::{
    api::coordination::v1::{Lease, LeaseSpec},
    apimachinery::pkg::apis::meta::v1::MicroTime,
};
use kube::{
    Api, Client,
    api::{ObjectMeta, PostParams},
};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::warn;

use crate::names::OPERATOR;

/// A standby takes a lease that has not changed for this long.
const LEASE: Duration = Duration::from_secs(15);
/// A leader stops this long after its last renewal began, well before a standby may start.
const TENURE: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(2);
const LOOK_EVERY: Duration = Duration::from_millis(500);
const RETRY_AFTER: Duration = Duration::from_secs(2);
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(4);

pub struct Candidate {
    leases: Api<Lease>,
    identity: String,
    sighting: Option<Sighting>,
}

/// The lease as it was last seen, and since when it has been so.
struct Sighting {
    spec: LeaseSpec,
    since: Instant,
}

impl Candidate {
    /// The Lease is in the operator's own namespace.
    pub fn new(client: Client, identity: String) -> Self {
        Self { leases: Api::default_namespaced(client), identity, sighting: None }
    }

    /// Waits to become the leader, and returns when the winning attempt began.
    pub async fn win(&mut self) -> Instant {
        loop {
            let began = Instant::now();
            match self.attempt().await {
                Some(true) => return began,
                Some(false) => sleep(LOOK_EVERY).await,
                None => sleep(RETRY_AFTER).await,
            }
        }
    }

    /// Renews the lease, and returns once this process may no longer act as the leader.
    pub async fn keep(&mut self, mut renewed: Instant) {
        loop {
            let renewal = async {
                sleep(RENEW_EVERY).await;
                (Instant::now(), self.attempt().await)
            };
            match timeout_at(renewed + TENURE, renewal).await {
                Ok((began, Some(true))) => renewed = began,
                Ok((_, None)) => {}
                Ok((_, Some(false))) | Err(_) => return,
            }
        }
    }

    /// Lets a standby take over at once. Call it only after the last act as leader.
    pub async fn resign(&self) {
        let release = async {
            let Some(mut lease) = self.leases.get_opt(OPERATOR).await? else { return Ok(()) };
            if lease.spec.get_or_insert_default().holder_identity.take().as_ref() == Some(&self.identity) {
                self.leases.replace(OPERATOR, &PostParams::default(), &lease).await?;
            }
            Ok(())
        };
        within_time(release).await;
    }

    /// Whether this process holds the lease now. Nothing if the API server did not say.
    async fn attempt(&mut self) -> Option<bool> {
        within_time(self.claim()).await
    }

    async fn claim(&mut self) -> Result<bool, kube::Error> {
        let stored = self.leases.get_opt(OPERATOR).await?;
        let spec = stored.as_ref().and_then(|lease| lease.spec.clone()).unwrap_or_default();
        let unchanged = self.sighting.take().filter(|sighting| sighting.spec == spec);
        let sighting = self.sighting.insert(unchanged.unwrap_or(Sighting { spec, since: Instant::now() }));
        let Some(spec) = claimed(&sighting.spec, sighting.since.elapsed(), &self.identity, Timestamp::now()) else {
            return Ok(false);
        };
        let (spec, params) = (Some(spec), PostParams::default());
        let written = match stored {
            Some(lease) => self.leases.replace(OPERATOR, &params, &Lease { spec, ..lease }).await,
            None => {
                let metadata = ObjectMeta { name: Some(OPERATOR.into()), ..Default::default() };
                self.leases.create(&params, &Lease { metadata, spec }).await
            }
        };
        written.map(|_| true)
    }
}

async fn within_time<T>(call: impl Future<Output = Result<T, kube::Error>>) -> Option<T> {
    match timeout(ATTEMPT_TIMEOUT, call).await {
        Ok(Ok(value)) => return Some(value),
        // Another candidate wrote first. The next look tells who leads.
        Ok(Err(kube::Error::Api(status))) if status.code == 409 => {}
        Ok(Err(error)) => warn!(%error, "cannot read or write the leader's Lease"),
        Err(_) => warn!("the API server is slow to answer about the leader's Lease"),
    }
    None
}

/// The lease as `identity` would write it, unless another holds it.
fn claimed(lease: &LeaseSpec, unchanged_for: Duration, identity: &str, now: Timestamp) -> Option<LeaseSpec> {
    let holder = lease.holder_identity.as_deref().filter(|holder| !holder.is_empty());
    let renewed = LeaseSpec {
        holder_identity: Some(identity.into()),
        lease_duration_seconds: LEASE.as_secs().try_into().ok(),
        renew_time: Some(MicroTime(now)),
        ..lease.clone()
    };
    match holder {
        Some(holder) if holder == identity => Some(renewed),
        Some(_) if unchanged_for < LEASE => None,
        _ => {
            let transitions = lease.lease_transitions.map_or(0, |count| count.saturating_add(1));
            Some(LeaseSpec { acquire_time: Some(MicroTime(now)), lease_transitions: Some(transitions), ..renewed })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::NOON;

    #[test]
    fn a_lease_is_taken_only_when_it_is_free_or_has_stood_still_whatever_time_it_states() {
        let held = claimed(&LeaseSpec::default(), Duration::ZERO, "a", Timestamp::UNIX_EPOCH).unwrap();
        let released = LeaseSpec { holder_identity: None, ..held.clone() };
        for (lease, unchanged_for, identity, transitions) in [
            (&held, Duration::ZERO, "a", Some(0)),
            (&held, TENURE, "b", None),
            (&held, Duration::from_secs(18) - LOOK_EVERY, "b", Some(1)),
            (&released, Duration::ZERO, "b", Some(1)),
        ] {
            let written = claimed(lease, unchanged_for, identity, NOON);
            let written = written.map(|it| (it.holder_identity.unwrap(), it.lease_transitions.unwrap()));
            assert_eq!(written, transitions.map(|count| (identity.into(), count)));
        }
    }
}
