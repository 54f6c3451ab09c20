//! Reading Kafka. The consumer group only shares out partitions: where each one resumes is in PostgreSQL.

mod assignment;
mod config;
mod session;
mod skips;
mod witness;

use std::{sync::Arc, thread, time::Duration};

use api::{KafkaConfig, StartFrom};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use crate::{Shared, events::Kind};

const CONSUME: &str = "consume Kafka";
const POLL: Duration = Duration::from_millis(100);
const RETRY: Duration = Duration::from_secs(1);
/// For a question to a broker.
const PATIENCE: Duration = Duration::from_secs(3);

pub struct KafkaAccess {
    pub config: KafkaConfig,
    pub password: Option<String>,
    /// PEM.
    pub authority: Option<String>,
}

/// A reason of our own to end a session. Status files it under Kafka, as it does the client's errors.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fault(String);

struct Topic {
    name: String,
    kind: Kind,
    start_from: StartFrom,
}

/// What outlives a session.
struct Reader {
    shared: Arc<Shared>,
    access: KafkaAccess,
    topics: Vec<Topic>,
    runtime: Handle,
    stop: CancellationToken,
}

pub fn spawn(shared: Arc<Shared>, access: KafkaAccess, stop: CancellationToken) {
    let KafkaConfig { search, product, .. } = &access.config;
    let mut topics = vec![
        Topic { name: search.topic.clone(), kind: Kind::Search, start_from: search.start_from },
        Topic { name: product.topic.clone(), kind: Kind::Product, start_from: product.start_from },
    ];
    topics.retain(|topic| !topic.name.is_empty());
    if !topics.is_empty() {
        let reader = Arc::new(Reader { shared, access, topics, runtime: Handle::current(), stop });
        thread::spawn(move || reader.run());
    }
}

impl Reader {
    /// Every fault has the one remedy: drop what was not committed, and start again from the stored offsets.
    fn run(self: Arc<Self>) {
        while !self.stop.is_cancelled() {
            // With nowhere to commit, records stay in Kafka. The report says why.
            if self.runtime.block_on(self.shared.db.positions()).is_ok()
                && let Err(error) = session::run(&self)
            {
                self.shared.faults.note::<()>(CONSUME, Err(error));
            }
            thread::sleep(RETRY);
        }
    }

    fn topic(&self, name: &str) -> &Topic {
        self.topics.iter().find(|topic| topic.name == name).expect("only subscribed topics are delivered")
    }
}
