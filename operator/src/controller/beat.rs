//! Gives each index its own part of the second, so that the pollers do not call all pods at once.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    time::Duration,
};

use api::IndexId;
use tokio::time::{Interval, MissedTickBehavior, interval};

const SLICES: u64 = 10;

pub struct Beat {
    ticks: Interval,
    slice: Slice,
}

#[derive(Clone, Copy)]
pub struct Slice(u64);

impl Beat {
    pub fn new() -> Self {
        let mut ticks = interval(Duration::from_millis(1000 / SLICES));
        ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
        Self { ticks, slice: Slice(0) }
    }

    /// Half a second apart from a [`Beat::new`] that is made at the same time.
    pub fn offbeat() -> Self {
        Self { slice: Slice(SLICES / 2), ..Self::new() }
    }

    pub async fn next(&mut self) -> Slice {
        self.ticks.tick().await;
        self.slice = Slice((self.slice.0 + 1) % SLICES);
        self.slice
    }
}

impl Slice {
    pub fn has(self, index: &IndexId) -> bool {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(index) % SLICES == self.0
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::Instant;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn an_index_comes_once_a_second_and_the_offbeat_in_between() {
        let (index, start) = (IndexId { namespace: "shops".into(), name: "shop".into() }, Instant::now());
        let next_time = async |beat: &mut Beat| {
            while !beat.next().await.has(&index) {}
            start.elapsed().as_millis()
        };
        let (mut beat, mut offbeat) = (Beat::new(), Beat::offbeat());
        let on = async { (next_time(&mut beat).await, next_time(&mut beat).await) };
        let ((first, second), off) = tokio::join!(on, next_time(&mut offbeat));
        assert_eq!((second - first, first.abs_diff(off)), (1000, 500));
    }
}
