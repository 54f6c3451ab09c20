//! Reads the servers' request counters once a second, and names the indexes whose number of servers should change.

use std::{
    collections::HashSet,
    net::IpAddr,
    time::{Duration, Instant},
};

use api::IndexId;
use futures::{StreamExt, channel::mpsc::UnboundedSender, future::join_all, stream::FuturesUnordered};
use tokio_util::sync::CancellationToken;

use super::{Context, beat::Beat};
use crate::{
    names::Component,
    observed::Pod,
    resource::ServerSpec,
    scaling::{Decision, Load, Meter, Reading, Scaling},
};

/// Longer than the time between readings, because the servers that matter most are the overloaded ones.
const SERVING_PATIENCE: Duration = Duration::from_secs(2);
/// A pod on a lost node must not slow every reading.
const IDLE_PATIENCE: Duration = Duration::from_millis(250);

/// What is kept of one index's traffic.
#[derive(Default)]
pub struct Watch {
    /// Each running server, and whether the Service sends it requests. Absent while scaling on traffic is off.
    servers: Option<Vec<(IpAddr, bool)>>,
    window: Duration,
    meter: Meter,
    /// What the last plan decided from, and what that gave for the load of the time.
    planned: Option<(Scaling, Decision)>,
    /// Cuts short the pass under way.
    hurry: CancellationToken,
}

impl Watch {
    /// Returns a token that is cancelled if more servers are needed before the next pass begins.
    pub fn begin_pass(&mut self) -> CancellationToken {
        self.hurry = CancellationToken::new();
        self.hurry.clone()
    }

    pub fn follow(&mut self, spec: &ServerSpec, pods: &[Pod]) {
        let servers = pods.iter().filter(|pod| pod.component == Component::Server);
        let servers = servers.filter_map(|pod| Some((pod.address?, pod.ready && pod.is_staying())));
        self.servers = (spec.requests_per_second_per_replica > 0).then(|| servers.collect());
        self.window = spec.scale_down_after.duration();
        if self.servers.is_none() {
            self.meter = Meter::default();
        }
    }

    pub fn load(&self) -> Load {
        self.meter.load()
    }

    pub fn note_plan(&mut self, scaling: Option<Scaling>, load: Load) {
        self.planned = scaling.map(|scaling| (scaling.clone(), scaling.decide(load)));
    }

    /// Returns whether a pass would now decide otherwise.
    fn record(&mut self, readings: &[Reading], now: Duration) -> bool {
        self.meter.record(readings, now, self.window);
        let Some((scaling, planned)) = &self.planned else { return false };
        let decision = scaling.decide(self.meter.load());
        let is_news = decision != *planned;
        if decision.need.replicas > planned.need.replicas {
            // Once for each plan, so that passes still get to their end.
            self.planned = None;
            self.hurry.cancel();
        }
        is_news
    }
}

/// Ends only when nobody listens. An index whose servers are slow to answer delays no other.
pub async fn run(context: &Context, changed: UnboundedSender<IndexId>) {
    // Half a second from the reports, so that a server's two calls share one connection.
    let (started, mut beat) = (Instant::now(), Beat::offbeat());
    let mut asked = HashSet::new();
    let mut rounds = FuturesUnordered::new();
    loop {
        tokio::select! {
            slice = beat.next() => {
                let due = context.memory.collect(|index, notes| slice.has(index).then(|| notes.traffic.servers.clone())?);
                for (index, servers) in due {
                    if asked.insert(index.clone()) {
                        rounds.push(async move { (index, read(context, servers).await) });
                    }
                }
            }
            Some((index, readings)) = rounds.next() => {
                asked.remove(&index);
                let is_news = context.memory.update_known(&index, |notes| {
                    let is_news = notes.traffic.record(&readings, started.elapsed());
                    if notes.traffic.hurry.is_cancelled() && is_news {
                        notes.ticket.urge();
                    }
                    context.metrics.set_rate(&index, notes.traffic.load().latest);
                    is_news
                });
                if is_news == Some(true) && changed.unbounded_send(index).is_err() {
                    return;
                }
            }
        }
    }
}

/// All at once, so that requests that move from one server to another are not counted on both.
async fn read(context: &Context, servers: Vec<(IpAddr, bool)>) -> Vec<Reading> {
    let read = async |(address, is_serving)| {
        let patience = if is_serving { SERVING_PATIENCE } else { IDLE_PATIENCE };
        Reading { is_serving, traffic: context.pods.traffic(address, patience).await }
    };
    join_all(servers.into_iter().map(read)).await
}

#[cfg(test)]
mod tests {
    use api::Traffic;

    use super::*;
    use crate::fixtures::Cluster;

    #[test]
    fn only_a_change_of_count_is_news_and_a_rise_cuts_the_pass_short() {
        let (mut cluster, mut watch) = (Cluster::settled(), Watch::default());
        watch.follow(&cluster.index.spec.server, &cluster.observed.pods);
        watch.note_plan(cluster.reconcile().scaling, cluster.observed.load);
        let hurry = watch.begin_pass();
        let mut requests = 0;
        for (second, rate) in (0..).zip([0, 100, 8000, 3000, 30_000]) {
            requests += rate;
            let traffic = Some(Traffic { process: 1, uptime_micros: second * 1_000_000, requests });
            let is_news = watch.record(&[Reading { is_serving: true, traffic }], Duration::from_secs(second));
            assert_eq!((is_news, hurry.is_cancelled()), (rate == 30_000, rate == 30_000));
        }
    }
}
