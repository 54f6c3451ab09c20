//! Time as it is stored.

use std::time::{SystemTime, UNIX_EPOCH};

/// Unix seconds.
pub type Time = f64;

pub fn now() -> Time {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
