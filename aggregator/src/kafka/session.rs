//! One stay in the consumer group: poll, gather, commit.

use std::{
    mem,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use api::{Problem, Reason};
use rdkafka::{
    Message, Offset, TopicPartitionList,
    consumer::{CommitMode, Consumer as _},
    error::KafkaError,
    message::BorrowedMessage,
    types::RDKafkaErrorCode,
};
use tracing::warn;

use super::{
    CONSUME, Fault, PATIENCE, POLL, Reader,
    assignment::{Consumer, Context, Cursors},
    config::client_config,
    skips::Skips,
    witness::{Witness, fingerprint},
};
use crate::{
    clock,
    db::{LastRecord, Move, Partition, Position},
    events::{Batch, Fields, Record},
};

const CHECK_EVERY: Duration = Duration::from_secs(3);
/// A session that has lasted this much longer than a flush is past whatever ended the one before.
const PROVEN_AFTER: Duration = Duration::from_secs(30);
/// A topic in the wrong format must not flood the log. The metric counts them all.
const SKIPS_LOGGED_PER_BATCH: u64 = 100;

struct Session<'a> {
    reader: &'a Reader,
    consumer: &'a Consumer,
    witness: Witness,
    fields: Fields,
    cursors: Cursors,
    batch: Batch,
    /// By kind.
    skips: [Skips; 2],
    /// When the batch's first record came.
    opened: Option<Instant>,
    /// Reused, so that finding a record's cursor allocates nothing.
    partition: Partition,
    /// What the group last refused, since the last check.
    refusal: Option<RDKafkaErrorCode>,
}

pub fn run(reader: &Arc<Reader>) -> Result<()> {
    let created = client_config(&reader.access).create_with_context(Context::new(reader.clone()));
    let consumer: Consumer = created.map_err(|error| {
        // The error's own text would quote the value, which may be a credential.
        let cause = match error {
            KafkaError::ClientConfig(_, _, name, _) => format!("{name} is unknown or has a wrong value"),
            other => other.to_string(),
        };
        Fault(format!("kafka.config: {cause}"))
    })?;
    let witness = Witness::new(client_config(&reader.access))?;
    consumer.subscribe(&reader.topics.iter().map(|topic| topic.name.as_str()).collect::<Vec<_>>())?;
    let config = &reader.access.config;
    let mut session = Session {
        reader,
        consumer: &consumer,
        witness,
        fields: Fields { search: config.search.fields.clone(), product: config.product.fields.clone() },
        cursors: Cursors::new(),
        batch: Batch::new(&reader.shared.learning),
        skips: Default::default(),
        opened: None,
        partition: Partition { topic: String::new(), number: 0 },
        refusal: None,
    };
    let outcome = session.run();
    consumer.context().close();
    outcome
}

impl Session<'_> {
    fn run(&mut self) -> Result<()> {
        let interval = self.reader.shared.learning.flush_interval.duration();
        let (started, mut checked) = (Instant::now(), None::<Instant>);
        while !self.reader.stop.is_cancelled() {
            let polled = self.consumer.poll(POLL);
            if let Some(cursors) = self.consumer.context().take_rebalance() {
                self.cursors = cursors?;
                self.take_batch();
            }
            let idle = polled.is_none();
            match polled {
                Some(Ok(message)) => self.add(&message)?,
                Some(Err(error)) => self.note(error)?,
                None => {}
            }
            if self.batch.is_full() || self.opened.is_some_and(|opened| opened.elapsed() >= interval) {
                self.flush()?;
            }
            // A check queues behind any fetch, so under load it waits for the batch to be empty.
            if (idle || self.opened.is_none()) && checked.is_none_or(|checked| checked.elapsed() >= CHECK_EVERY) {
                let problem = self.check()?.map(|message| Problem { reason: Reason::KafkaUnavailable, message });
                self.reader.shared.faults.set("check Kafka", problem);
                self.reader.shared.faults.set("read most records", self.skipped());
                checked = Some(Instant::now());
                if started.elapsed() > interval + PROVEN_AFTER {
                    self.reader.shared.faults.set(CONSUME, None);
                }
            }
        }
        self.flush()
    }

    fn add(&mut self, message: &BorrowedMessage<'_>) -> Result<()> {
        message.topic().clone_into(&mut self.partition.topic);
        self.partition.number = message.partition();
        let cursor = self
            .cursors
            .get_mut(&self.partition)
            .ok_or_else(|| Fault("a record came from an unassigned partition".into()))?;
        let (key, value, millis) = (message.key(), message.payload(), message.timestamp().to_millis());
        ensure!(message.offset() >= cursor.reached.next, Fault("a partition went back".into()));

        // A clock that runs ahead must not make a search worth more than one.
        let now = (clock::now() * 1000.0) as i64;
        let written_at = millis.filter(|millis| *millis > 0).map_or(now, |millis| millis.min(now));
        let last = LastRecord { offset: message.offset(), fingerprint: fingerprint(message), written_at };
        cursor.reached = Position { next: last.offset + 1, last: Some(last) };
        self.opened.get_or_insert_with(Instant::now);
        let kind = self.reader.topic(message.topic()).kind;
        let outcome = self.batch.add(kind, &Record { key, value, at: written_at as f64 / 1000.0 }, &self.fields);
        self.skips[kind as usize].note(&outcome);
        if let Err(reason) = outcome
            && self.batch.counts[kind as usize].skipped <= SKIPS_LOGGED_PER_BATCH
        {
            let (topic, partition, offset) = (message.topic(), message.partition(), message.offset());
            warn!(topic, partition, offset, %reason, "skipped a malformed record");
        }
        Ok(())
    }

    fn skipped(&self) -> Option<Problem> {
        self.reader.topics.iter().find_map(|topic| {
            let (name, kind, cause) = (&topic.name, topic.kind.name(), self.skips[topic.kind as usize].cause()?);
            let message = format!("most records of Kafka topic {name} are skipped: {cause}; see kafka.{kind}.fields");
            Some(Problem { reason: Reason::EventsSkipped, message })
        })
    }

    fn note(&mut self, error: KafkaError) -> Result<()> {
        use RDKafkaErrorCode as Code;
        match error {
            // The client recovers from these by itself, and the check reports them if they last.
            KafkaError::MessageConsumption(
                Code::AllBrokersDown | Code::BrokerTransportFailure | Code::Resolve | Code::UnknownTopicOrPartition,
            ) => {}
            KafkaError::MessageConsumption(code) if code != Code::AutoOffsetReset => self.refusal = Some(code),
            _ => {
                self.flush()?;
                return Err(error.into());
            }
        }
        Ok(())
    }

    fn require_same_topics(&self, moves: &[Move]) -> Result<()> {
        for topic in &self.reader.topics {
            let refuted = self.witness.refutes(&topic.name, moves)?;
            for Move { partition, from, .. } in &refuted {
                self.reader.start_over(self.consumer, partition, *from)?;
            }
            ensure!(refuted.is_empty(), Fault(format!("topic {} is not the one that was read", topic.name)));
        }
        Ok(())
    }

    /// The moves that the batch makes. They pass the markers that end transactions, which are never delivered and
    /// would look like lost records once retention removes them.
    fn moves(&mut self) -> Result<Vec<Move>> {
        let (passed, mut moves) = (self.consumer.position()?, Vec::new());
        for (partition, cursor) in self.cursors.iter_mut().filter(|(_, cursor)| cursor.reached != cursor.committed) {
            if let Some(Offset::Offset(next)) =
                passed.find_partition(&partition.topic, partition.number).map(|it| it.offset())
            {
                cursor.reached.next = cursor.reached.next.max(next);
            }
            moves.push(Move { partition: partition.clone(), from: cursor.committed, to: cursor.reached, gap: None });
        }
        Ok(moves)
    }

    fn take_batch(&mut self) -> Batch {
        self.opened = None;
        mem::replace(&mut self.batch, Batch::new(&self.reader.shared.learning))
    }

    fn flush(&mut self) -> Result<()> {
        if self.opened.is_none() {
            return Ok(());
        }
        let moves = self.moves()?;
        self.require_same_topics(&moves)?;
        self.reader.commit(self.take_batch(), &moves)?;
        self.cursors.values_mut().for_each(|cursor| cursor.committed = cursor.reached);
        self.reader.shared.faults.set(CONSUME, None);

        // Only for tools that show a group's lag, so a failure does not matter.
        let mut offsets = TopicPartitionList::new();
        for Move { partition, to, .. } in &moves {
            offsets.add_partition_offset(&partition.topic, partition.number, Offset::Offset(to.next))?;
        }
        self.consumer.commit(&offsets, CommitMode::Async).ok();
        Ok(())
    }

    /// What keeps records from arriving, if anything does. A quiet topic and a dead broker look the same to `poll`.
    fn check(&mut self) -> Result<Option<String>> {
        let mut problem = None;
        for topic in &self.reader.topics {
            let Ok(metadata) = self.consumer.fetch_metadata(Some(&topic.name), PATIENCE) else {
                let brokers = self.reader.access.config.brokers.join(",");
                let cause = self.consumer.context().last_error().unwrap_or_else(|| "no answer".into());
                return Ok(Some(format!("Kafka at {brokers}: {cause}")));
            };
            let partitions = metadata.topics().iter().flat_map(|found| found.partitions());
            let leaderless = partitions.filter(|it| it.leader() < 0).map(|it| it.id()).min();
            match metadata.topics().first().and_then(|found| found.error()).map(RDKafkaErrorCode::from) {
                None if let Some(number) = leaderless => {
                    problem = Some(format!("Kafka topic {}: partition {number} has no leader", topic.name));
                }
                None => {}
                Some(RDKafkaErrorCode::UnknownTopicOrPartition) => {
                    // All that it will ever hold is newer than this start, even with `startFrom: Latest`.
                    self.reader.runtime.block_on(self.reader.shared.db.start_partitions(&topic.name, &[(0, 0)]))?;
                    let (name, field) = (&topic.name, topic.kind.name());
                    problem = Some(format!(
                        "Kafka has no topic {name}; create it, or set kafka.{field}.topic to another or to \"\""
                    ));
                }
                Some(code) => problem = Some(format!("Kafka topic {}: {code}", topic.name)),
            }
        }
        let refusal = self.refusal.take();
        Ok(problem.or_else(|| refusal.map(|code| format!("Kafka refuses the consumer: {code}"))))
    }
}
