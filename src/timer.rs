//! A timer for one connection.

use std::{
    pin::Pin,
    sync::{Arc, Mutex},
    task::{Context, Poll},
    time::{Duration, Instant},
};

use hyper::rt::{Sleep, Timer};

/// hyper starts a sleep for each request's head, one at a time. Putting one sleep off costs far less than a new one.
#[derive(Clone)]
pub struct ReusedTimer(Arc<Mutex<Pin<Box<tokio::time::Sleep>>>>);

impl Default for ReusedTimer {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Box::pin(tokio::time::sleep(Duration::ZERO)))))
    }
}

impl Timer for ReusedTimer {
    fn sleep(&self, length: Duration) -> Pin<Box<dyn Sleep>> {
        self.sleep_until(Instant::now() + length)
    }

    fn sleep_until(&self, deadline: Instant) -> Pin<Box<dyn Sleep>> {
        self.0.lock().expect("a panic ends the process").as_mut().reset(deadline.into());
        Box::pin(self.clone())
    }
}

impl Sleep for ReusedTimer {}

impl Future for ReusedTimer {
    type Output = ();

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        self.0.lock().expect("a panic ends the process").as_mut().poll(context)
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn each_sleep_ends_at_its_own_deadline() {
        let (timer, moment, hour) = (ReusedTimer::default(), Duration::from_millis(20), Duration::from_secs(3600));
        for _ in 0..2 {
            timer.sleep(moment).now_or_never();
            assert!(tokio::time::timeout(2 * moment, timer.sleep(hour)).await.is_err());
            let started = Instant::now();
            timer.sleep(moment).await;
            assert!(started.elapsed() >= moment);
        }
    }
}
