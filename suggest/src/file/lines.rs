//! Numbered lines of bounded length, whichever way they end.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, ErrorKind, Read};

use super::error::{Cause, Excerpt, FileError};

pub(super) const MAX_LINE_BYTES: usize = 1 << 20;
const SAMPLE_LINES: usize = 1000;

#[derive(Clone)]
pub(super) struct Line {
    pub number: u64,
    pub text: String,
}

impl Line {
    pub fn refuse(&self, cause: impl FnOnce(Excerpt) -> Cause) -> FileError {
        cause(self.text.as_str().into()).at(self.number)
    }

    /// Whether no blank line lies between.
    pub fn is_right_above(&self, below: &Line) -> bool {
        self.number + 1 == below.number
    }

    /// A spreadsheet saves an empty row as its separators. Text pasted from Markdown brings its fences.
    pub fn is_blank(&self) -> bool {
        self.text.starts_with("```") || self.text.chars().all(|c| c.is_whitespace() || matches!(c, ',' | ';' | '|'))
    }
}

pub(super) struct Lines<R> {
    input: BufReader<R>,
    sampled: VecDeque<Line>,
    count: u64,
    after_return: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R) -> Self {
        Self {
            input: BufReader::with_capacity(1 << 16, input),
            sampled: VecDeque::new(),
            count: 0,
            after_return: false,
        }
    }

    /// The first lines that are not blank. [`Self::next`] will still yield them.
    pub fn sample(&mut self) -> Result<Vec<Line>, FileError> {
        let mut bytes = 0;
        while self.sampled.len() < SAMPLE_LINES && bytes < MAX_LINE_BYTES {
            let Some(line) = self.read()? else { break };
            if !line.is_blank() {
                bytes += line.text.len();
                self.sampled.push_back(line);
            }
        }
        Ok(self.sampled.iter().cloned().collect())
    }

    pub fn next(&mut self) -> Result<Option<Line>, FileError> {
        self.sampled.pop_front().map_or_else(|| self.read(), |line| Ok(Some(line)))
    }

    /// The line that [`Self::next`] will yield after so many others.
    pub fn peek(&mut self, ahead: usize) -> Result<Option<&Line>, FileError> {
        while self.sampled.len() <= ahead {
            let Some(line) = self.read()? else { break };
            self.sampled.push_back(line);
        }
        Ok(self.sampled.get(ahead))
    }

    fn read(&mut self) -> Result<Option<Line>, FileError> {
        self.count += 1;
        let number = self.count;
        let Some(bytes) = self.read_bytes().map_err(|cause| cause.at(number))? else { return Ok(None) };
        let not_utf8 = |bytes: &[u8]| Cause::NotUtf8(String::from_utf8_lossy(bytes).as_ref().into()).at(number);
        let mut text = String::from_utf8(bytes).map_err(|error| not_utf8(error.as_bytes()))?;
        // UTF-16 can pass for UTF-8 with many NULs. A stray one further down is only dirt.
        if number == 1 && text.matches('\0').nth(1).is_some() {
            return Err(not_utf8(text.as_bytes()));
        }
        // Files that were joined have a byte order mark on later lines too.
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(Some(Line { number, text }))
    }

    fn read_bytes(&mut self) -> Result<Option<Vec<u8>>, Cause> {
        let mut line = Vec::new();
        loop {
            let buffer = match self.input.fill_buf() {
                Ok([]) => return Ok((!line.is_empty()).then_some(line)),
                Ok(buffer) => buffer,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => return Err(Cause::Io(error)),
            };
            if std::mem::take(&mut self.after_return) && buffer[0] == b'\n' {
                self.input.consume(1);
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            if line.len() > MAX_LINE_BYTES {
                return Err(Cause::LongLine(String::from_utf8_lossy(&line).as_ref().into()));
            }
            self.after_return = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.input.consume(used);
            if end.is_some() {
                return Ok(Some(line));
            }
        }
    }
}
