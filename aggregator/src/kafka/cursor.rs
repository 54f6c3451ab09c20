//! Where reading stands in one partition, and whether the partition is still the one that was read.

use std::ops::Range;

use crate::db::Position;

pub struct Cursor {
    /// What PostgreSQL has.
    pub committed: Position,
    /// After the records in the batch.
    pub reached: Position,
}

#[derive(Debug, PartialEq)]
pub enum Resume {
    /// Fetch from this offset.
    At(i64),
    /// This many records were deleted before they were read.
    Trimmed(i64),
    /// The log ends before the position, so it was truncated or recreated.
    Replaced,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    New,
    /// The last record that was committed, read again as proof.
    Known,
    /// Another record has taken its offset.
    Replaced,
}

impl Cursor {
    pub fn new(committed: Position) -> Self {
        Self { committed, reached: committed }
    }

    /// `log` is the offsets that the broker has.
    pub fn resume(&self, log: Range<i64>) -> Resume {
        let Position { next, fingerprint, .. } = self.committed;
        if next < log.start {
            Resume::Trimmed(log.start - next)
        } else if next > log.end {
            Resume::Replaced
        } else if fingerprint.is_some() && next > log.start {
            Resume::At(next - 1)
        } else {
            Resume::At(next)
        }
    }

    pub fn judge(&self, offset: i64, fingerprint: impl FnOnce() -> i64) -> Verdict {
        if offset >= self.reached.next {
            Verdict::New
        } else if offset + 1 == self.reached.next && self.reached.fingerprint == Some(fingerprint()) {
            Verdict::Known
        } else {
            Verdict::Replaced
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cursor(next: i64, fingerprint: Option<i64>) -> Cursor {
        Cursor::new(Position { next, fingerprint, written_at: None })
    }

    #[test]
    fn resumes_with_the_last_record_while_the_log_has_it() {
        for (next, fingerprint, log, resume) in [
            (0, None, 0..0, Resume::At(0)),
            (7, None, 0..9, Resume::At(7)),
            (7, Some(1), 0..7, Resume::At(6)),
            (7, Some(1), 7..9, Resume::At(7)),
            (7, Some(1), 10..12, Resume::Trimmed(3)),
            (7, Some(1), 0..6, Resume::Replaced),
        ] {
            assert_eq!(cursor(next, fingerprint).resume(log), resume);
        }
    }

    #[test]
    fn tells_the_last_record_from_a_stranger() {
        for (offset, fingerprint, verdict) in [
            (6, 1, Verdict::Known),
            (6, 2, Verdict::Replaced),
            (0, 1, Verdict::Replaced),
            (7, 2, Verdict::New),
            (9, 2, Verdict::New),
        ] {
            assert_eq!(cursor(7, Some(1)).judge(offset, || fingerprint), verdict);
        }
    }
}
