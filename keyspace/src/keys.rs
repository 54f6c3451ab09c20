//! Every key name is made here.

use api::{IndexId, VersionId};

#[derive(Clone)]
pub struct Keys {
    prefix: String,
}

impl Keys {
    /// Kubernetes names hold neither `/` nor `:`, so no index's prefix starts another's.
    pub fn new(index: &IndexId) -> Self {
        Self { prefix: format!("ac:{index}:") }
    }

    /// A hash: a value and its revision.
    pub fn notice(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// A set of the versions that may have keys.
    pub fn versions(&self) -> String {
        format!("{}versions", self.prefix)
    }

    /// A set that names a version's [parts](Self::part), so that they can be deleted without a scan. Each member is a
    /// batch of names, one a line.
    pub fn inventory(&self, version: VersionId) -> String {
        self.together(version, "keys")
    }

    /// A hash that describes a version, written last.
    pub fn manifest(&self, version: VersionId) -> String {
        self.together(version, "manifest")
    }

    /// The manifest, a sorted set of the changed families by revision, and a hash of their phrases.
    pub fn changes(&self, version: VersionId) -> [String; 3] {
        [self.manifest(version), self.together(version, "changed"), self.together(version, "families")]
    }

    /// A [chunk](Self::chunk_name) of a snapshot, or the sorted set of a prefix. Folded text has no braces, so parts
    /// spread over a cluster's slots.
    pub fn part(&self, VersionId { number, nonce }: VersionId, name: &str) -> String {
        format!("{}v{number}:{nonce:08x}:{name}", self.prefix)
    }

    /// A pattern for `SCAN`.
    pub fn of_any_version(&self) -> String {
        format!("{}v[0-9]*", self.prefix)
    }

    /// The version that a key belongs to.
    pub fn owner(&self, key: &str) -> Option<VersionId> {
        let mut fields = key.strip_prefix(&self.prefix)?.split(':');
        format!("{}-{}", fields.next()?, fields.next()?.trim_matches(['{', '}'])).parse().ok()
    }

    pub fn chunk_name(position: usize) -> String {
        format!("snapshot:{position}")
    }

    /// The braces put keys that one script touches in one cluster slot.
    fn together(&self, VersionId { number, nonce }: VersionId, name: &str) -> String {
        format!("{}v{number}:{{{nonce:08x}}}:{name}", self.prefix)
    }
}
