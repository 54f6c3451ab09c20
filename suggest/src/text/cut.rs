//! Shortening a long product name.

use icu_properties::props::{EnumeratedProperty, GeneralCategory};
use unicode_segmentation::UnicodeSegmentation;

/// So many characters before a bracket name a product well enough.
const SHORT_NAME: usize = 8;

/// At most `max_chars` characters, cut at a word, without dangling punctuation or an unclosed bracket.
///
/// A text that fits is left as it is. Where those rules would leave next to nothing, it is cut at a grapheme or
/// inside the bracket.
///
/// ```
/// # use autocomplete_suggest::cut_at_word;
/// assert_eq!(cut_at_word("Laptop Dell 14 - (Core i5, 16GB)", 27), "Laptop Dell 14");
/// ```
pub fn cut_at_word(text: &str, max_chars: usize) -> &str {
    let Some((limit, _)) = text.char_indices().nth(max_chars) else { return text };
    let graphemes = || text.grapheme_indices(true).take_while(|&(at, _)| at <= limit);
    let at_space = graphemes().filter(|(_, grapheme)| grapheme.starts_with(char::is_whitespace)).last();
    let [at_space, at_grapheme] = [at_space, graphemes().last()].map(|cut| &text[..cut.map_or(0, |(at, _)| at)]);

    let keeps =
        |cut: &str, chars| cut.contains(char::is_alphanumeric) && without_dangling(cut).chars().count() >= chars;
    let fair = max_chars / 3;
    let cut = if keeps(at_space, fair) { at_space } else { at_grapheme };
    [(before_open_bracket(cut), fair.min(SHORT_NAME)), (cut, 0)]
        .into_iter()
        .find(|&(cut, chars)| keeps(cut, chars))
        .map_or(cut.trim_end(), |(cut, _)| without_dangling(cut))
}

fn before_open_bracket(text: &str) -> &str {
    let mut open = Vec::new();
    for (at, c) in text.char_indices() {
        match GeneralCategory::for_char(c) {
            GeneralCategory::OpenPunctuation => open.push(at),
            GeneralCategory::ClosePunctuation => drop(open.pop()),
            _ => {}
        }
    }
    open.first().map_or(text, |&at| &text[..at])
}

fn without_dangling(mut text: &str) -> &str {
    while let Some(last) = text.chars().next_back() {
        let rest = &text[..text.len() - last.len_utf8()];
        let dangles = match GeneralCategory::for_char(last) {
            // These end a word, as in `S23+`, `100%` and `27"`, unless they stand alone.
            _ if matches!(last, '+' | '#' | '%' | '"' | '\'') => rest.ends_with(char::is_whitespace),
            GeneralCategory::OpenPunctuation
            | GeneralCategory::InitialPunctuation
            | GeneralCategory::DashPunctuation
            | GeneralCategory::ConnectorPunctuation
            | GeneralCategory::OtherPunctuation
            | GeneralCategory::MathSymbol => true,
            _ => last.is_whitespace(),
        };
        if !dangles {
            break;
        }
        text = rest;
    }
    text
}
