//! Taking on the partitions that the group hands over.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::{Result, ensure};
use api::StartFrom;
use rdkafka::{
    ClientContext, Offset, TopicPartitionList,
    config::RDKafkaLogLevel,
    consumer::{BaseConsumer, Consumer as _, ConsumerContext},
    error::KafkaError,
    types::{RDKafkaErrorCode, RDKafkaRespErr},
};
use tracing::{debug, warn};

use super::{Fault, PATIENCE, Reader, Topic};
use crate::{
    db::{Fence, Move, Partition, Position},
    events::{Batch, Kind},
};

pub type Consumer = BaseConsumer<Context>;
pub type Cursors = HashMap<Partition, Cursor>;

pub struct Cursor {
    /// What PostgreSQL has.
    pub committed: Position,
    /// After the records in the batch.
    pub reached: Position,
}

/// librdkafka calls this from inside `poll`, and the session collects the outcome afterwards.
pub struct Context {
    reader: Arc<Reader>,
    rebalanced: Mutex<Option<Result<Cursors>>>,
    last_error: Mutex<Option<String>>,
    closing: AtomicBool,
}

impl Context {
    pub fn new(reader: Arc<Reader>) -> Self {
        Self { reader, rebalanced: Mutex::default(), last_error: Mutex::default(), closing: AtomicBool::new(false) }
    }

    pub fn take_rebalance(&self) -> Option<Result<Cursors>> {
        self.rebalanced.lock().expect("a panic ends the process").take()
    }

    /// What the client last said of a connection.
    pub fn last_error(&self) -> Option<String> {
        self.last_error.lock().expect("a panic ends the process").clone()
    }

    pub fn close(&self) {
        self.closing.store(true, Ordering::Relaxed);
    }
}

impl ClientContext for Context {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        debug!(facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        debug!(%error, reason);
        if error.rdkafka_error_code() != Some(RDKafkaErrorCode::AllBrokersDown) {
            // The rest is timings, which would make each report differ.
            let cause = reason.split(" (after ").next().unwrap_or(reason);
            *self.last_error.lock().expect("a panic ends the process") = Some(cause.to_owned());
        }
    }
}

impl ConsumerContext for Context {
    fn rebalance(&self, consumer: &Consumer, event: RDKafkaRespErr, given: &mut TopicPartitionList) {
        let assigned = event == RDKafkaRespErr::RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS;
        let cursors = if assigned && !self.closing.load(Ordering::Relaxed) {
            // The client waits for an answer either way.
            self.reader.take_on(consumer, given).inspect_err(|_| drop(consumer.unassign()))
        } else {
            consumer.unassign().map(|()| Cursors::new()).map_err(Into::into)
        };
        *self.rebalanced.lock().expect("a panic ends the process") = Some(cursors);
    }
}

impl Reader {
    fn take_on(&self, consumer: &Consumer, given: &TopicPartitionList) -> Result<Cursors> {
        for topic in self.topics.iter().filter(|topic| !given.elements_for_topic(&topic.name).is_empty()) {
            self.start_new_partitions(consumer, topic)?;
        }
        let positions = self.runtime.block_on(self.shared.db.positions())?;
        let (mut cursors, mut assignment) = (Cursors::new(), TopicPartitionList::new());
        for element in given.elements() {
            let partition = Partition { topic: element.topic().to_owned(), number: element.partition() };
            let stored = *positions.get(&partition).ok_or_else(|| Fault("a partition has no stored offset".into()))?;
            let position = match consumer.fetch_watermarks(&partition.topic, partition.number, PATIENCE) {
                Ok((low, _)) if self.rewind_if_remapped(&partition, low)? => Position { next: low, last: None },
                Ok((low, _)) if stored.next < low => {
                    let what = format!("lost {} records before they were read", low - stored.next);
                    self.jump(&partition, stored, low, &what)?
                }
                Ok((_, high)) if stored.next > high => self.start_over(consumer, &partition, stored)?,
                // A partition without a leader must not hold up the others. If its offset is gone, the fetch says so.
                _ => stored,
            };
            assignment.add_partition_offset(&partition.topic, partition.number, Offset::Offset(position.next))?;
            cursors.insert(partition, Cursor { committed: position, reached: position });
        }
        consumer.assign(&assignment)?;
        Ok(cursors)
    }

    /// A catalog that was read with the wrong `fields` would otherwise stay wrong until each product changed.
    fn rewind_if_remapped(&self, partition: &Partition, low: i64) -> Result<bool> {
        let product = &self.access.config.product;
        if partition.topic != product.topic || product.start_from != StartFrom::Earliest {
            return Ok(false);
        }
        self.runtime.block_on(self.shared.db.rewind_if_remapped(partition, &product.fields, low))
    }

    /// `startFrom` is settled for all of a topic at once, so a partition that is added later is read from its start.
    fn start_new_partitions(&self, consumer: &Consumer, topic: &Topic) -> Result<()> {
        let known = self.runtime.block_on(self.shared.db.positions())?;
        let skip = topic.start_from == StartFrom::Latest && known.keys().all(|partition| partition.topic != topic.name);
        let metadata = consumer.fetch_metadata(Some(&topic.name), PATIENCE)?;
        let mut starts = Vec::new();
        for number in metadata.topics().iter().flat_map(|topic| topic.partitions()).map(|partition| partition.id()) {
            if !known.contains_key(&Partition { topic: topic.name.clone(), number }) {
                let (low, high) = consumer.fetch_watermarks(&topic.name, number, PATIENCE)?;
                starts.push((number, if skip { high } else { low }));
            }
        }
        self.runtime.block_on(self.shared.db.start_partitions(&topic.name, &starts))
    }

    /// For a partition that is no longer the one that was read. Products can safely be read again. Searches would
    /// count twice, so they resume after the time of the last one counted.
    pub(super) fn start_over(&self, consumer: &Consumer, partition: &Partition, from: Position) -> Result<Position> {
        let (low, high) = consumer.fetch_watermarks(&partition.topic, partition.number, PATIENCE)?;
        let offset = match from.last.filter(|_| self.topic(&partition.topic).kind == Kind::Search) {
            None => low,
            Some(last) => {
                let mut times = TopicPartitionList::new();
                let after = Offset::Offset(last.written_at + 1);
                times.add_partition_offset(&partition.topic, partition.number, after)?;
                match consumer.offsets_for_times(times, PATIENCE)?.elements().first().map(|found| found.offset()) {
                    Some(Offset::Offset(offset)) => offset,
                    _ => high,
                }
            }
        };
        self.jump(partition, from, offset, "was recreated or truncated, so some records may never have been read")
    }

    fn jump(&self, partition: &Partition, from: Position, next: i64, what: &str) -> Result<Position> {
        let gap = format!("Kafka topic {} (partition {}) {what}", partition.topic, partition.number);
        let to = Position { next, last: None };
        let moves = [Move { partition: partition.clone(), from, to, gap: Some(gap.clone()) }];
        self.commit(Batch::new(&self.shared.learning), &moves)?;
        warn!(offset = next, "{gap}");
        self.shared.metrics.kafka_gaps.inc();
        Ok(to)
    }

    pub(super) fn commit(&self, batch: Batch, moves: &[Move]) -> Result<()> {
        let committed = self.runtime.block_on(self.shared.commit(batch, Fence::Offsets(moves)))?;
        ensure!(committed, Fault("another aggregator has committed these records".into()));
        Ok(())
    }
}
