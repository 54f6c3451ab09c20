//! Where events come from, and how to read them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// librdkafka properties that `kafka.config` may not set: they would undo exactly-once counting, load code or files
/// into the pod, or have a field of their own.
pub const RESERVED_KAFKA_PROPERTIES: &[&str] = &[
    "auto.commit.enable",
    "auto.offset.reset",
    "bootstrap.servers",
    "enable.auto.commit",
    "enable.auto.offset.store",
    "enable.partition.eof",
    "group.id",
    "group.protocol",
    "metadata.broker.list",
    "offset.store.method",
    "partition.assignment.strategy",
    "plugin.library.paths",
    "sasl.kerberos.kinit.cmd",
    "sasl.password",
    "ssl.engine.location",
    "ssl.providers",
    "topic.auto.commit.enable",
    "topic.auto.offset.reset",
    "topic.enable.auto.commit",
    "topic.offset.store.method",
];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KafkaConfig {
    pub brokers: Vec<String>,
    pub group_id: String,
    pub config: BTreeMap<String, String>,
    pub search: SearchTopic,
    pub product: ProductTopic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum StartFrom {
    #[default]
    Earliest,
    Latest,
}

const TOPIC: &str = "^[a-zA-Z0-9._-]*$";
const POINTER: &str = "^/";

/// The topic of shoppers' searches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SearchTopic {
    /// The topic's name. An empty name turns it off.
    #[schemars(length(max = 249), regex(pattern = TOPIC))]
    pub topic: String,
    /// Where to begin the first time that this index reads the topic.
    pub start_from: StartFrom,
    /// Where each value is in a JSON record, as JSON pointers.
    pub fields: SearchFields,
}

impl Default for SearchTopic {
    fn default() -> Self {
        Self { topic: "search-events".into(), start_from: StartFrom::default(), fields: SearchFields::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SearchFields {
    /// What the shopper searched for.
    #[schemars(length(max = 200), regex(pattern = POINTER))]
    pub query: String,
    /// Who searched.
    #[schemars(length(max = 200), regex(pattern = POINTER))]
    pub user: String,
    /// How many results the search had.
    #[schemars(length(max = 200), regex(pattern = POINTER))]
    pub results: String,
}

impl Default for SearchFields {
    fn default() -> Self {
        Self { query: "/query".into(), user: "/user".into(), results: "/results".into() }
    }
}

/// The topic of product changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ProductTopic {
    /// The topic's name. An empty name turns it off.
    #[schemars(length(max = 249), regex(pattern = TOPIC))]
    pub topic: String,
    /// Where to begin the first time that this index reads the topic.
    pub start_from: StartFrom,
    /// Where each value is in a JSON record, as JSON pointers.
    pub fields: ProductFields,
}

impl Default for ProductTopic {
    fn default() -> Self {
        Self { topic: "product-events".into(), start_from: StartFrom::default(), fields: ProductFields::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProductFields {
    /// The product's id. Without one, the record's key is used.
    #[schemars(length(max = 200), regex(pattern = POINTER))]
    pub id: String,
    /// The product's name.
    #[schemars(length(max = 200), regex(pattern = POINTER))]
    pub name: String,
    /// The product's brand.
    #[schemars(length(max = 200), regex(pattern = POINTER))]
    pub brand: String,
    /// The product's category.
    #[schemars(length(max = 200), regex(pattern = POINTER))]
    pub category: String,
    /// How much the product adds to the popularity of its name, brand and category.
    #[schemars(length(max = 200), regex(pattern = POINTER))]
    pub weight: String,
    /// A value that is true when the product is gone.
    #[schemars(length(max = 200), regex(pattern = POINTER))]
    pub deleted: String,
}

impl Default for ProductFields {
    fn default() -> Self {
        Self {
            id: "/id".into(),
            name: "/name".into(),
            brand: "/brand".into(),
            category: "/category".into(),
            weight: "/weight".into(),
            deleted: "/deleted".into(),
        }
    }
}
