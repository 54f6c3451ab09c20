//! What can be wrong with a phrase file, and what to do about it.

use std::{fmt, io};

use crate::MAX_PHRASE_CHARS;

const NAME_TEXT: &str = "--text-column (textColumn on import)";
const NAME_SCORE: &str = "--score-column (scoreColumn on import)";

/// Why a phrase file was refused. The message names the line, the value, the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct FileError {
    line: u64,
    cause: Cause,
}

impl FileError {
    /// Whether reading failed, rather than the content being wrong.
    pub fn is_io(&self) -> bool {
        matches!(self.cause, Cause::Io(_))
    }

    /// Counted from 1.
    pub fn line(&self) -> u64 {
        self.line
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("cannot read the file: {0}")]
    Io(io::Error),
    #[error("{0} is not UTF-8 text; save the file as UTF-8 (in a spreadsheet, as \"CSV UTF-8\")")]
    NotUtf8(Excerpt),
    #[error("{0} is longer than 1 MiB; put each phrase on a line of its own")]
    LongLine(Excerpt),
    #[error("the phrase {0} has more than {MAX_PHRASE_CHARS} characters; shorten or remove it")]
    LongPhrase(Excerpt),
    #[error("a quote in {0} is not closed; close it, and write a quote within a quoted cell as \"\"")]
    OpenQuote(Excerpt),
    #[error(
        "{0} has more than {1} columns; put quotes around a cell that holds the separator, or name every column in a header"
    )]
    ExtraCells(Excerpt, usize),
    #[error(
        "{0} looks like a row of a table, but no column of phrases is recognised; name it with {NAME_TEXT}, or start \
         the file with a header such as \"phrase,score\" (or \"phrase\", if each line is one)"
    )]
    UnknownHeader(Excerpt),
    #[error(
        "{0} may be a title or a phrase; remove it, or put a header such as \"phrase<TAB>score\" right above the first phrase"
    )]
    TitleOrPhrase(Excerpt),
    #[error(
        "the score in {0} is not a number from 0 to 1e100; correct that, or if it is a header, name the column of phrases \
         with {NAME_TEXT}"
    )]
    HeaderOrRow(Excerpt),
    #[error(
        "{0} may be a header or a phrase; remove it or the lines above it, or start the file with a header such as \
         \"phrase,score\" (or \"phrase\", if each line is one)"
    )]
    HeaderOrPhrase(Excerpt),
    #[error("{0} may be a row of totals or a phrase; remove it, or if it is a phrase, move it further down")]
    TotalOrPhrase(Excerpt),
    #[error("there is no column {0} in {1}; check the name, and that the file has a header")]
    NoSuchColumn(Excerpt, Excerpt),
    #[error("the column {0} may hold the scores; name it with {NAME_SCORE}, or give that an empty name to ignore it")]
    MaybeScores(Excerpt),
    #[error(
        "the score {0} is not a number from 0 to 1e100; correct it, leave it empty, or name another column with {NAME_SCORE}"
    )]
    BadScore(Excerpt),
    #[error(
        "the score {0} may have decimals or grouped thousands; write scores without grouping, and not with exactly three decimals"
    )]
    AmbiguousScore(Excerpt),
    #[error("the score {0} uses \".\" or \",\" differently from other rows; write all scores in one way")]
    MixedScores(Excerpt),
    #[error("{0} is not a JSON object ({1}); write one whole object on each line, with no array around them")]
    BadJson(Excerpt, String),
    #[error("{0} has no field with the text of a phrase; name it with {NAME_TEXT}")]
    NoTextField(Excerpt),
}

impl Cause {
    pub fn at(self, line: u64) -> FileError {
        FileError { line, cause: self }
    }
}

/// The start of a value, safe to print.
#[derive(Debug)]
pub(super) struct Excerpt(String);

impl From<&str> for Excerpt {
    fn from(value: &str) -> Self {
        let mut chars = value.chars();
        let mut start: String = chars.by_ref().take(60).collect();
        start.extend(chars.next().map(|_| '…'));
        Self(start)
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}
