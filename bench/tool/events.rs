//! Search and product events, made from a corpus. The same arguments give the same events.

use std::{
    fs::File,
    io::{BufWriter, Write, stdout},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Result, ensure};
use api::LearningSettings;
use jiff::Timestamp;
use rand::{
    RngExt, SeedableRng,
    distr::{Distribution, weighted::WeightedIndex},
    rngs::StdRng,
    seq::IndexedRandom,
};
use rdkafka::{
    ClientConfig,
    error::{KafkaError, RDKafkaErrorCode},
    producer::{BaseProducer, BaseRecord, Producer},
};
use serde_json::json;
use suggest::{Columns, Row, read_phrases};

const BRANDS: usize = 5000;
const CATEGORIES: usize = 2000;

#[derive(clap::Args)]
pub struct Options {
    kind: Kind,
    phrases: PathBuf,
    count: u64,
    /// Send them to the topic KIND-events at this broker, instead of printing them
    #[arg(long)]
    kafka: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Search,
    Product,
}

struct Event {
    key: String,
    value: String,
}

pub fn run(Options { kind, phrases, count, kafka }: Options) -> Result<()> {
    let rows: Vec<Row> = read_phrases(File::open(phrases)?, &Columns::default()).collect::<Result<_, _>>()?;
    let popularity = WeightedIndex::new(rows.iter().map(|row| row.score))?;
    let mut rng = StdRng::seed_from_u64(1);
    let events = (0..count).map(|number| match kind {
        Kind::Search => search(number, &rows[popularity.sample(&mut rng)].text, &mut rng),
        Kind::Product => product(&rows, &mut rng),
    });
    match (kafka, kind) {
        (Some(broker), Kind::Search) => send(&broker, "search-events", events),
        (Some(broker), Kind::Product) => send(&broker, "product-events", events),
        (None, _) => print(events),
    }
}

/// Each is by another user, so each counts, wherever the flushes fall.
fn search(number: u64, query: &str, rng: &mut StdRng) -> Event {
    let user = format!("user-{number:010}");
    Event { value: json!({"query": query, "user": user, "results": rng.random_range(0..50)}).to_string(), key: user }
}

/// Ids are in no order, which is the hard case for a B-tree.
fn product(rows: &[Row], rng: &mut StdRng) -> Event {
    let id = format!("{:032x}", rng.random::<u128>());
    let mut among = |rows: &[Row]| rows.choose(rng).expect("the corpus has a phrase").text.clone();
    let name = [among(rows), among(rows), among(rows)].join(" ");
    let brand = among(&rows[..BRANDS.min(rows.len())]);
    let category = among(&rows[rows.len().saturating_sub(CATEGORIES)..]);
    let weight = rng.random_range(1..100);
    let value = json!({"id": id, "name": name, "brand": brand, "category": category, "weight": weight});
    Event { key: id, value: value.to_string() }
}

fn print(events: impl Iterator<Item = Event>) -> Result<()> {
    let mut out = BufWriter::new(stdout().lock());
    for event in events {
        writeln!(out, "{}", event.value)?;
    }
    Ok(out.flush()?)
}

/// Prints when it began, the default half-life, and what searches with these timestamps were worth at that beginning.
fn send(broker: &str, topic: &str, events: impl Iterator<Item = Event>) -> Result<()> {
    let producer: BaseProducer = ClientConfig::new()
        .set("bootstrap.servers", broker)
        .set("enable.idempotence", "true")
        .set("delivery.report.only.error", "true")
        .create()?;
    let half_life = LearningSettings::default().half_life.duration().as_millis() as f64;
    let (began, mut worth) = (Timestamp::now().as_millisecond(), 0.0);
    for Event { key, value } in events {
        let now = Timestamp::now().as_millisecond();
        while let Err((error, _)) = producer.send(BaseRecord::to(topic).key(&key).payload(&value).timestamp(now)) {
            ensure!(error == KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull), error);
            producer.poll(Duration::from_millis(10));
        }
        worth += ((now - began) as f64 / half_life).exp2();
    }
    producer.flush(Duration::from_secs(60))?;
    println!("{} {} {worth}", began as f64 / 1000.0, half_life / 1000.0);
    Ok(())
}
