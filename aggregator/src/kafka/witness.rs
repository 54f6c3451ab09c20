//! Notices a topic that was recreated or truncated.
//!
//! librdkafka keeps its offset in a recreated topic that has grown past it, and does not tell the topic's id. So the
//! last record committed is fetched again, and must still be the same one.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use rdkafka::{
    ClientConfig, Message, Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
    error::{KafkaError, KafkaResult},
};

use super::{POLL, assignment::Cursors};
use crate::{
    db::{Partition, Position},
    hash,
};

const PATIENCE: Duration = Duration::from_secs(10);

pub fn fingerprint(record: &impl Message) -> i64 {
    let millis = record.timestamp().to_millis().unwrap_or(0);
    hash::short(&[&millis.to_le_bytes(), record.key().unwrap_or_default(), record.payload().unwrap_or_default()])
}

/// A consumer that joins no group.
pub struct Witness(BaseConsumer);

impl Witness {
    pub fn new(mut config: ClientConfig) -> KafkaResult<Self> {
        config
            .set("auto.offset.reset", "earliest")
            .set("enable.partition.eof", "true")
            .set("fetch.wait.max.ms", "10")
            .set("max.partition.fetch.bytes", "16384")
            .set("queued.min.messages", "1000");
        config.create().map(Self)
    }

    /// The partitions of `topic` that no longer hold the record that was last committed from them.
    pub fn replaced(&self, topic: &str, cursors: &Cursors) -> Result<Vec<Partition>> {
        let provable =
            cursors.iter().filter(|(it, cursor)| it.topic == topic && cursor.committed.fingerprint.is_some());
        let mut awaited: HashMap<_, _> = provable.map(|(it, cursor)| (it.number, cursor.committed)).collect();
        let mut assignment = TopicPartitionList::new();
        for (number, position) in &awaited {
            assignment.add_partition_offset(topic, *number, Offset::Offset(position.next - 1))?;
        }
        self.0.assign(&assignment)?;
        let (started, mut replaced) = (Instant::now(), Vec::new());
        while !awaited.is_empty() {
            ensure!(started.elapsed() < PATIENCE, "Kafka did not return the last records committed from {topic}");
            match self.0.poll(POLL) {
                Some(Ok(record)) => {
                    let position = awaited.remove(&record.partition());
                    if position.is_some_and(|it| contradicts(it, record.offset(), fingerprint(&record))) {
                        replaced.push(Partition { topic: topic.to_owned(), number: record.partition() });
                    }
                }
                Some(Err(KafkaError::PartitionEOF(number))) => drop(awaited.remove(&number)),
                _ => {}
            }
        }
        self.0.unassign()?;
        Ok(replaced)
    }
}

/// A later record only shows that retention or compaction has removed the one asked for.
fn contradicts(position: Position, offset: i64, fingerprint: i64) -> bool {
    offset < position.next && (offset + 1, Some(fingerprint)) != (position.next, position.fingerprint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_last_record_from_a_stranger() {
        let position = Position { next: 7, fingerprint: Some(1), written_at: None };
        for (offset, fingerprint, replaced) in [(6, 1, false), (6, 2, true), (0, 1, true), (7, 2, false), (9, 2, false)]
        {
            assert_eq!(contradicts(position, offset, fingerprint), replaced);
        }
    }
}
