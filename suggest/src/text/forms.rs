//! The two forms under which a phrase is stored.

use serde::{Deserialize, Serialize};

use super::Words;

/// The matching form: words without case or optional marks, joined by single spaces. It never holds NUL.
///
/// ```
/// # use autocomplete_suggest::Folded;
/// assert_eq!(Folded::new("🔥 Đồng hồ Levi’s (S23+)").as_str(), "dong ho levis s23+");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Folded(String);

impl Folded {
    pub fn new(text: &str) -> Self {
        Self(Words::new(text).joined().folded.to_owned())
    }

    /// Takes back what [`Self::as_str`] gave, without folding it again.
    pub fn from_stored(folded: String) -> Self {
        Self(folded)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the text had no word.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// What makes two spellings one phrase: the same words with the same marks, wherever the tone is placed.
///
/// Equal identities have equal [`Folded`] forms. The string is a key, not fit for display.
///
/// ```
/// # use autocomplete_suggest::Identity;
/// assert_eq!(Identity::new("Hoà  Phát"), Identity::new("hòa phát"));
/// assert_ne!(Identity::new("dầu"), Identity::new("dâu"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Identity(String);

impl Identity {
    pub fn new(text: &str) -> Self {
        Self(Words::new(text).joined().marked.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
