//! Follows Redis. Whatever Redis does, the server keeps what it has and never steps back.

mod curation;
mod rescue;
mod versions;

use std::{sync::atomic::AtomicBool, time::Duration};

use keyspace::{Keyspace, Notice, Posted};

use crate::{Siblings, state::State};

const POLL: Duration = Duration::from_millis(100);
const RETRY_LOAD: Duration = Duration::from_secs(2);

pub async fn run(state: &State, keyspace: &Keyspace, pod: String, siblings: &Siblings) {
    let is_stranded = AtomicBool::new(false);
    // Apart, so that a block never waits behind a load or a large batch of changes.
    tokio::join!(
        curation::follow(state, keyspace),
        versions::follow(state, keyspace, pod, &is_stranded),
        rescue::run(state, siblings, &is_stranded)
    );
}

async fn news<T: Notice>(keyspace: &Keyspace, known: Option<&Posted<T>>) -> keyspace::Result<Option<Posted<T>>> {
    keyspace.notice_after(known.map(|notice| notice.revision).unwrap_or_default()).await
}
