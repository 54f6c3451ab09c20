//! Looks at each index now and then, because watches miss some changes, such as someone else giving up a name.

use std::time::{Duration, Instant};

use api::IndexId;
use futures::channel::mpsc::UnboundedSender;
use tokio::time::sleep;

use super::memory::Memory;

pub const PERIOD: Duration = Duration::from_mins(1);
const PERIOD_WHILE_NOT_READY: Duration = Duration::from_secs(10);
/// With many indexes the periods stretch, and the load on the API server does not grow.
const SPACING: Duration = Duration::from_millis(100);

pub fn period(is_ready: bool) -> Duration {
    if is_ready { PERIOD } else { PERIOD_WHILE_NOT_READY }
}

/// Ends only when nobody listens.
pub async fn run(memory: &Memory, due: UnboundedSender<IndexId>) {
    while take_most_overdue(memory, Instant::now()).is_none_or(|index| due.unbounded_send(index).is_ok()) {
        sleep(SPACING).await;
    }
}

/// None while passes queue, since each of those has a better reason.
fn take_most_overdue(memory: &Memory, now: Instant) -> Option<IndexId> {
    if !memory.collect(|_, notes| notes.ticket.is_waiting().then_some(())).is_empty() {
        return None;
    }
    let overdue = memory.collect(|_, notes| notes.resync_at.filter(|&time| time <= now));
    let (index, _) = overdue.into_iter().min_by_key(|&(_, time)| time)?;
    memory.update_known(&index, |notes| notes.resync_at = None);
    Some(index)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_index_that_is_due_comes_once_and_the_longest_due_first() {
        let (memory, start) = (Memory::default(), Instant::now());
        for (name, seconds) in [("second", 20), ("first", 10), ("not yet", 61)] {
            let index = IndexId { namespace: "shops".into(), name: name.into() };
            memory.update(&index, |notes| notes.resync_at = Some(start + Duration::from_secs(seconds)));
        }
        let taken = std::iter::from_fn(|| take_most_overdue(&memory, start + PERIOD));
        assert_eq!(taken.map(|index| index.name).collect::<Vec<_>>(), ["first", "second"]);
    }
}
