//! Asks each pod for its report once a second, and names the indexes whose reports have changed.

use std::{collections::HashSet, time::Duration};

use api::IndexId;
use futures::{StreamExt, channel::mpsc::UnboundedSender, stream::FuturesUnordered};
use tokio::time::{MissedTickBehavior, interval};

use super::Context;

const PERIOD: Duration = Duration::from_secs(1);

/// Ends only when nobody listens. A pod that is slow to answer delays no other.
pub async fn run(context: &Context, changed: UnboundedSender<IndexId>) {
    let mut ticks = interval(PERIOD);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let mut asked = HashSet::new();
    let mut answers = FuturesUnordered::new();
    loop {
        tokio::select! {
            _ = ticks.tick() => {
                for (index, target) in context.memory.targets() {
                    if asked.insert(target) {
                        answers.push(async move { (index, target, context.pods.report(target).await) });
                    }
                }
            }
            Some((index, target, report)) = answers.next() => {
                asked.remove(&target);
                if context.memory.is_news(&index, target, &report) && changed.unbounded_send(index).is_err() {
                    return;
                }
            }
        }
    }
}
