//! Snapshots, whole and damaged.

use api::IndexSettings;
use autocomplete_suggest::{Index, SnapshotError};

use crate::{index, mentions, snapshot, top};

const PHRASES: [(&str, f64); 3] = [("Áo thun", 2.0), ("áo len", 1.0), ("mũ len", 1.0)];

#[test]
fn a_snapshot_carries_its_settings() {
    let settings = IndexSettings { match_inside: false, max_phrases: 7, ..IndexSettings::default() };
    let loaded = Index::read_snapshot(snapshot(&mentions(&PHRASES).into_index(&settings).0).as_slice()).unwrap();
    assert_eq!((loaded.settings(), loaded.len()), (&settings, 3));
    assert!(top(&loaded, "len").is_empty());
}

#[test]
fn the_same_phrases_give_the_same_bytes() {
    let [a, b, c] = PHRASES;
    assert_eq!(snapshot(&index(&[a, b, c])), snapshot(&index(&[c, b, a])));
}

#[test]
fn any_damage_is_refused() {
    let whole = snapshot(&index(&PHRASES));
    for at in 0..whole.len() {
        assert!(matches!(Index::read_snapshot(&whole[..at]), Err(SnapshotError::Truncated)), "cut at {at}");
        for bit in 0..8 {
            let mut damaged = whole.clone();
            damaged[at] ^= 1 << bit;
            match (at, Index::read_snapshot(damaged.as_slice())) {
                (..8, Err(SnapshotError::NotASnapshot))
                | (8..12, Err(SnapshotError::Version { .. }))
                | (12.., Err(SnapshotError::Corrupt)) => {}
                (_, other) => panic!("byte {at}: {other:?}"),
            }
        }
    }
    assert!(matches!(Index::read_snapshot([&whole[..], &[0]].concat().as_slice()), Err(SnapshotError::Corrupt)));
}
