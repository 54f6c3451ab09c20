//! A segment as bytes.
//!
//! After the magic and the version come seven arrays, little-endian: the settings as JSON, the vocabulary's text and
//! bounds, the tokens, the distinct scores, and the sorted positions of first and of later words. Each is written as its
//! length, a checksum, its items and another checksum. A checksum is the CRC-32 of all before it, so that a length is
//! known to be sound before memory is set aside for it.

use std::io::{self, Read, Write};

use api::IndexSettings;
use crc32fast::Hasher;

use super::segment::Segment;
use super::vocabulary::Vocabulary;
use crate::strings::Strings;

const MAGIC: [u8; 8] = *b"ACINDEX\n";
/// Changes with the layout, and with the text rules.
const VERSION: u32 = 1;
const CHUNK_BYTES: usize = 1 << 16;

/// Why a snapshot was refused.
#[derive(Debug, thiserror::Error)]
pub enum SnapshotError {
    #[error("cannot read the snapshot: {0}")]
    Io(io::Error),
    #[error("the data is not a snapshot of an index")]
    NotASnapshot,
    #[error("the snapshot has format {found}, and this program reads format {VERSION}: rebuild the index")]
    Version { found: u32 },
    #[error("the snapshot ends too early")]
    Truncated,
    #[error("the snapshot is corrupt")]
    Corrupt,
    #[error("there is not enough memory for the snapshot")]
    TooLarge,
}

impl From<io::Error> for SnapshotError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::Truncated } else { Self::Io(error) }
    }
}

pub(super) fn write(segment: &Segment, settings: &IndexSettings, out: impl Write) -> io::Result<()> {
    let mut out = Checked { stream: out, crc: Hasher::new() };
    let (text, bounds) = segment.vocabulary.spellings().parts();
    out.put(&MAGIC)?;
    out.put(&VERSION.to_le_bytes())?;
    out.put_array(&serde_json::to_vec(settings)?, u8::to_le_bytes)?;
    out.put_array(text.as_bytes(), u8::to_le_bytes)?;
    out.put_array(bounds, |bound| (bound as u64).to_le_bytes())?;
    out.put_array(&segment.tokens, u32::to_le_bytes)?;
    out.put_array(&segment.scores, f64::to_le_bytes)?;
    for suffixes in &segment.suffixes {
        out.put_array(&suffixes.positions, u32::to_le_bytes)?;
    }
    out.stream.flush()
}

pub(super) fn read(input: impl Read) -> Result<(Segment, IndexSettings), SnapshotError> {
    let mut input = Checked { stream: input, crc: Hasher::new() };
    if input.take()? != MAGIC {
        return Err(SnapshotError::NotASnapshot);
    }
    let found = u32::from_le_bytes(input.take()?);
    if found != VERSION {
        return Err(SnapshotError::Version { found });
    }
    let settings = input.take_array(u8::from_le_bytes)?;
    let text = input.take_array(u8::from_le_bytes)?;
    let bounds = input.take_array(|bound| u64::from_le_bytes(bound) as usize)?;
    let tokens = input.take_array(u32::from_le_bytes)?;
    let scores = input.take_array(f64::from_le_bytes)?;
    let sorted = [input.take_array(u32::from_le_bytes)?, input.take_array(u32::from_le_bytes)?];
    let has_more = input.stream.take(1).read_to_end(&mut Vec::new())? > 0;

    let spellings = String::from_utf8(text).ok().and_then(|text| Strings::from_parts(text, bounds));
    match (serde_json::from_slice(&settings), spellings.map(Vocabulary::new)) {
        (Ok(settings), Some(vocabulary)) if !has_more && Segment::fits(&vocabulary, &tokens, &scores, &sorted) => {
            Ok((Segment::new(vocabulary, tokens, scores, sorted), settings))
        }
        _ => Err(SnapshotError::Corrupt),
    }
}

/// A stream, and the checksum of what has passed through it.
struct Checked<S> {
    stream: S,
    crc: Hasher,
}

impl<S> Checked<S> {
    fn checksum(&self) -> [u8; 4] {
        self.crc.clone().finalize().to_le_bytes()
    }
}

impl<W: Write> Checked<W> {
    fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.crc.update(bytes);
        self.stream.write_all(bytes)
    }

    fn put_array<T: Copy, const N: usize>(&mut self, items: &[T], encode: impl Fn(T) -> [u8; N]) -> io::Result<()> {
        self.put(&(items.len() as u64).to_le_bytes())?;
        self.stream.write_all(&self.checksum())?;
        for chunk in items.chunks(CHUNK_BYTES / N) {
            self.put(chunk.iter().map(|&item| encode(item)).collect::<Vec<_>>().as_flattened())?;
        }
        self.stream.write_all(&self.checksum())
    }
}

impl<R: Read> Checked<R> {
    fn fill(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        self.stream.read_exact(bytes)?;
        self.crc.update(bytes);
        Ok(())
    }

    fn take<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    fn verify(&mut self) -> Result<(), SnapshotError> {
        let mut stated = [0; 4];
        self.stream.read_exact(&mut stated)?;
        if stated == self.checksum() { Ok(()) } else { Err(SnapshotError::Corrupt) }
    }

    fn take_array<T, const N: usize>(&mut self, decode: impl Fn([u8; N]) -> T) -> Result<Vec<T>, SnapshotError> {
        let len = u64::from_le_bytes(self.take()?);
        self.verify()?;
        let len = usize::try_from(len).map_err(|_| SnapshotError::TooLarge)?;
        let mut items = Vec::new();
        items.try_reserve_exact(len).map_err(|_| SnapshotError::TooLarge)?;
        let mut buffer = vec![[0; N]; len.min(CHUNK_BYTES / N)];
        while items.len() < len {
            buffer.truncate(len - items.len());
            self.fill(buffer.as_flattened_mut())?;
            items.extend(buffer.iter().map(|&bytes| decode(bytes)));
        }
        self.verify()?;
        Ok(items)
    }
}
