//! Says when a pass may begin, so that an edit, a surge or a sale does not wait for routine passes over all other indexes.
//!
//! kube's own queue is first come, first served. So it starts every pass at once, and they wait here.

use std::time::Duration;

use api::IndexId;
use futures::future::OptionFuture;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, sleep_until, timeout},
};
use tokio_util::sync::CancellationToken;

use super::memory::Memory;

/// Of each lane. This bounds memory when pods are slow to answer.
const PASSES: usize = 16;
/// Each reads a dozen objects at once. More would only queue in the API server, in front of an urgent one.
const BUSY_PASSES: usize = 2;
/// A pass that takes longer is probably waiting for a pod or a webhook, and no longer counts as busy.
const BUSY_FOR: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Turns {
    routine: Lane,
    urgent: Lane,
}

/// Where an index's next pass stands.
#[derive(Default)]
pub struct Ticket {
    is_waiting: bool,
    urgency: CancellationToken,
    urgent_from: Option<Instant>,
}

impl Ticket {
    /// Moves the next pass to the urgent lane, whether it is already waiting or not.
    pub fn urge(&self) {
        self.urgency.cancel();
    }

    /// The same from the time for which the last pass has planned something, if it has.
    pub fn urge_after(&mut self, wait: Option<Duration>) {
        self.urgent_from = wait.and_then(|wait| Instant::now().checked_add(wait));
    }

    /// A pass that has not begun will see every change so far, and needs no further trigger.
    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }
}

impl Turns {
    /// `pass` is made only when its turn has come, because its future is large.
    pub async fn take<F: Future>(&self, memory: &Memory, index: &IndexId, pass: impl FnOnce() -> F) -> F::Output {
        let (urgency, urgent_from) = memory.update(index, |notes| {
            notes.ticket.is_waiting = true;
            (notes.ticket.urgency.clone(), notes.ticket.urgent_from)
        });
        let [_place, busy] = tokio::select! {
            biased;
            () = urgency.cancelled() => self.urgent.enter().await,
            Some(()) = OptionFuture::from(urgent_from.map(sleep_until)) => self.urgent.enter().await,
            permits = self.routine.enter() => permits,
        };
        memory.update(index, |notes| notes.ticket = Ticket::default());
        let mut pass = Box::pin(pass());
        if let Ok(outcome) = timeout(BUSY_FOR, &mut pass).await {
            return outcome;
        }
        drop(busy);
        pass.await
    }
}

struct Lane {
    passes: Semaphore,
    busy: Semaphore,
}

impl Default for Lane {
    fn default() -> Self {
        Self { passes: Semaphore::new(PASSES), busy: Semaphore::new(BUSY_PASSES) }
    }
}

impl Lane {
    async fn enter(&self) -> [SemaphorePermit<'_>; 2] {
        [self.passes.acquire().await, self.busy.acquire().await].map(|permit| permit.expect("it is never closed"))
    }
}

#[cfg(test)]
mod tests {
    use futures::future::join_all;
    use tokio::time::sleep;

    use super::*;

    fn index(number: usize) -> IndexId {
        IndexId { namespace: "shops".into(), name: number.to_string() }
    }

    /// When each of 100 passes of one length begins, in milliseconds.
    async fn beginnings(memory: &Memory, length: Duration) -> Vec<u128> {
        let (turns, started) = (Turns::default(), Instant::now());
        let pass = async || (started.elapsed().as_millis(), sleep(length).await).0;
        join_all((0..100).map(async |number| turns.take(memory, &index(number), pass).await)).await
    }

    #[tokio::test(start_paused = true)]
    async fn an_urgent_pass_overtakes_the_others_once() {
        let (memory, length) = (Memory::default(), Duration::from_millis(100));
        let urge = |number| memory.update(&index(number), |notes| notes.ticket.urge());
        urge(98);
        let edit = async {
            sleep(Duration::from_millis(150)).await;
            assert_eq!([0, 99].map(|it| memory.update(&index(it), |notes| notes.ticket.is_waiting())), [false, true]);
            urge(99);
        };
        let (began, ()) = tokio::join!(beginnings(&memory, length), edit);
        assert_eq!(began[97..], [4800, 0, 150]);
        assert_eq!(beginnings(&memory, length).await[97..], [4800, 4900, 4900]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_planned_pass_overtakes_the_others_at_its_time() {
        let memory = Memory::default();
        memory.update(&index(99), |notes| notes.ticket.urge_after(Some(Duration::from_millis(250))));
        assert_eq!(beginnings(&memory, Duration::from_millis(100)).await[98..], [4900, 250]);
    }

    #[tokio::test(start_paused = true)]
    async fn slow_passes_make_way_up_to_a_limit() {
        let began = beginnings(&Memory::default(), Duration::from_secs(4)).await;
        assert_eq!([began[BUSY_PASSES], began[PASSES - 1], began[PASSES]], [250, 1750, 4000]);
    }
}
