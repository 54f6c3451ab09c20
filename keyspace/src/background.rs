//! Work on an index that shoppers are reading.

use std::thread;

use tokio::sync::oneshot;

/// On a core that is full of requests, this still leaves the work a tenth.
const NICENESS: i32 = 10;

/// Runs `work` on a thread that gives way to requests. A thread cannot get its priority back, so it is not from a pool.
pub async fn in_background(work: impl FnOnce() + Send + 'static) {
    let (done, finished) = oneshot::channel();
    thread::spawn(move || {
        // On Linux this applies to the thread alone.
        rustix::process::nice(NICENESS).ok();
        work();
        done.send(()).ok();
    });
    finished.await.expect("a panic ends the process");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn only_the_work_has_a_lower_priority() {
        let niceness = || rustix::process::nice(0).unwrap();
        let before = niceness();
        in_background(move || assert_eq!(niceness(), (before + NICENESS).min(19))).await;
        assert_eq!(niceness(), before);
    }
}
