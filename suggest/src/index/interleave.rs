//! One order of popularity across segments.

use smallvec::SmallVec;

use super::segment::Stored;

/// Joins streams of phrases, each most popular first, into one.
pub(super) fn by_popularity<'a, I>(streams: impl Iterator<Item = I>) -> impl Iterator<Item = Stored<'a>>
where
    I: Iterator<Item = Stored<'a>>,
{
    let mut streams: SmallVec<[_; 2]> = streams.map(|rest| Stream { head: None, rest }).collect();
    std::iter::from_fn(move || {
        if let [Stream { head: None, rest }] = streams.as_mut_slice() {
            return rest.next();
        }
        streams.retain(|Stream { head, rest }| {
            *head = head.or_else(|| rest.next().map(|phrase| (phrase.score(), phrase)));
            head.is_some()
        });
        let heads = streams.iter_mut().filter_map(|stream| Some((stream.head?, stream)));
        let ((_, best), stream) = heads.min_by(|((a_score, a), _), ((b_score, b), _)| {
            b_score.total_cmp(a_score).then_with(|| a.len().cmp(&b.len())).then_with(|| a.bytes().cmp(b.bytes()))
        })?;
        stream.head = None;
        Some(best)
    })
}

struct Stream<'a, I> {
    /// The next phrase and its score, once drawn.
    head: Option<(f64, Stored<'a>)>,
    rest: I,
}
