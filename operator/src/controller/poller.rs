//! Asks each pod for its report once a second, and names the indexes whose reports have changed.

use std::collections::HashSet;

use api::IndexId;
use futures::{StreamExt, channel::mpsc::UnboundedSender, stream::FuturesUnordered};

use super::{Context, beat::Beat};

/// Ends only when nobody listens. A pod that is slow to answer delays no other.
pub async fn run(context: &Context, changed: UnboundedSender<IndexId>) {
    let mut beat = Beat::new();
    let mut asked = HashSet::new();
    let mut answers = FuturesUnordered::new();
    loop {
        tokio::select! {
            slice = beat.next() => {
                context.pods.close_unused();
                for (index, targets) in context.memory.collect(|index, notes| slice.has(index).then(|| notes.targets())) {
                    for target in targets.into_iter().filter(|&target| asked.insert(target)) {
                        let index = index.clone();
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
