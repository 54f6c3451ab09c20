//! Tells one blocklist, list of promotions or state of an index from every other, without comparing them.

use std::sync::atomic::{AtomicU64, Ordering};

/// Never 0, which stands for an empty list.
pub(crate) fn next() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
