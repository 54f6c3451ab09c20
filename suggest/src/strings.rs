//! Many strings in one allocation.

#[derive(Debug)]
pub(crate) struct Strings {
    joined: String,
    /// Where each string starts, and then where the last one ends.
    bounds: Vec<usize>,
}

impl Default for Strings {
    fn default() -> Self {
        Self { joined: String::new(), bounds: vec![0] }
    }
}

impl Strings {
    /// The inverse of [`Self::parts`], unless the bounds do not fit the text.
    pub fn from_parts(joined: String, bounds: Vec<usize>) -> Option<Self> {
        let fits = !bounds.is_empty() && bounds.is_sorted() && bounds.iter().all(|&at| joined.is_char_boundary(at));
        fits.then_some(Self { joined, bounds })
    }

    pub fn parts(&self) -> (&str, &[usize]) {
        (&self.joined, &self.bounds)
    }

    /// Adds a string and returns its number.
    pub fn push(&mut self, text: &str) -> usize {
        self.joined.push_str(text);
        self.bounds.push(self.joined.len());
        self.len() - 1
    }

    #[inline]
    pub fn get(&self, number: usize) -> &str {
        &self.joined[self.bounds[number]..self.bounds[number + 1]]
    }

    pub fn len(&self) -> usize {
        self.bounds.len() - 1
    }
}

/// The first eight bytes as a number that sorts as the text does, which spares most comparisons a trip to memory.
pub(crate) fn sort_key(text: &str) -> u64 {
    match text.as_bytes().first_chunk() {
        Some(&head) => u64::from_be_bytes(head),
        None => text.bytes().enumerate().fold(0, |key, (at, byte)| key | u64::from(byte) << (56 - 8 * at)),
    }
}
