//! Notices a topic that was recreated or truncated.
//!
//! librdkafka keeps its offset in a recreated topic that has grown past it, and does not tell the topic's id. So the
//! last record committed is fetched again, and must still be the same one.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use rdkafka::{
    ClientConfig, ClientContext, Message, Offset, TopicPartitionList,
    config::RDKafkaLogLevel,
    consumer::{BaseConsumer, Consumer, ConsumerContext},
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::POLL;
use crate::db::{LastRecord, Move};

const PATIENCE: Duration = Duration::from_secs(10);

/// Taken of every record, so the hash is a quick one. It is stored, and so can never change.
pub fn fingerprint(record: &impl Message) -> i64 {
    let millis = record.timestamp().to_millis().unwrap_or(0);
    let parts = [record.key(), record.payload()].map(Option::unwrap_or_default);
    parts.iter().fold(millis as u64, |seed, part| xxh3_64_with_seed(part, seed)) as i64
}

/// A consumer that joins no group.
pub struct Witness(BaseConsumer<Quiet>);

/// The default context logs each end of a partition as an error. The main consumer reports the real ones.
struct Quiet;

impl ClientContext for Quiet {
    fn log(&self, _: RDKafkaLogLevel, _: &str, _: &str) {}

    fn error(&self, _: KafkaError, _: &str) {}
}

impl ConsumerContext for Quiet {}

impl Witness {
    pub fn new(mut config: ClientConfig) -> KafkaResult<Self> {
        config
            .set("auto.offset.reset", "earliest")
            .set("enable.partition.eof", "true")
            .set("fetch.wait.max.ms", "10")
            .set("max.partition.fetch.bytes", "16384")
            .set("queued.min.messages", "1000");
        config.create_with_context(Quiet).map(Self)
    }

    /// The moves in `topic` that start from a record that their partition no longer holds.
    pub fn refutes<'a>(&self, topic: &str, moves: &'a [Move]) -> KafkaResult<Vec<&'a Move>> {
        let moves = moves.iter().filter(|it| it.partition.topic == topic);
        let mut awaited: HashMap<_, _> =
            moves.filter_map(|it| Some((it.partition.number, (it, it.from.last?)))).collect();
        let mut assignment = TopicPartitionList::new();
        for (number, (_, last)) in &awaited {
            assignment.add_partition_offset(topic, *number, Offset::Offset(last.offset))?;
        }
        self.0.assign(&assignment)?;
        let (started, mut replaced) = (Instant::now(), Vec::new());
        while !awaited.is_empty() {
            if started.elapsed() > PATIENCE {
                return Err(KafkaError::MessageConsumption(RDKafkaErrorCode::OperationTimedOut));
            }
            match self.0.poll(POLL) {
                Some(Ok(record)) => {
                    let found = awaited.remove(&record.partition());
                    let refuted = found.filter(|(_, last)| contradicts(last, record.offset(), fingerprint(&record)));
                    replaced.extend(refuted.map(|(refuted, _)| refuted));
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
fn contradicts(last: &LastRecord, offset: i64, fingerprint: i64) -> bool {
    offset <= last.offset && (offset, fingerprint) != (last.offset, last.fingerprint)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_last_record_from_a_stranger() {
        let last = LastRecord { offset: 6, fingerprint: 1, written_at: 0 };
        for (offset, fingerprint, replaced) in [(6, 1, false), (6, 2, true), (0, 1, true), (7, 2, false), (9, 2, false)]
        {
            assert_eq!(contradicts(&last, offset, fingerprint), replaced);
        }
    }
}
