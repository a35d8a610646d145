//! Sorts more rows than memory holds by random keys, which shuffles them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};

/// How many bits of a key choose its pile.
const BITS: u32 = 5;

/// Nameless files, which the system removes however the program ends. Each holds a range of keys.
pub struct Piles {
    folder: PathBuf,
    /// A pile with more bytes than this is split again.
    most_bytes: u64,
    /// How many bits of a key come before those that choose a pile here.
    spent: u32,
    piles: Vec<Option<BufWriter<File>>>,
}

impl Piles {
    pub fn new(folder: &Path, most_bytes: u64) -> Self {
        Self { folder: folder.to_owned(), most_bytes, spent: 0, piles: (0..1 << BITS).map(|_| None).collect() }
    }

    pub fn add(&mut self, key: u64, item: &[u8]) -> io::Result<()> {
        let pile = match &mut self.piles[(key << self.spent >> (u64::BITS - BITS)) as usize] {
            Some(pile) => pile,
            // The output's own disk has room for it, where the temporary folder may be in memory.
            none => none.insert(BufWriter::new(tempfile::tempfile_in(&self.folder).or_else(|_| tempfile::tempfile())?)),
        };
        [&key.to_le_bytes()[..], &(item.len() as u64).to_le_bytes(), item]
            .iter()
            .try_for_each(|part| pile.write_all(part))
    }

    /// Hands over the items in the order of their keys.
    pub fn drain<E: From<io::Error>>(self, take: &mut dyn FnMut(Vec<u8>) -> Result<(), E>) -> Result<(), E> {
        for pile in self.piles.into_iter().flatten() {
            let mut file = pile.into_inner().map_err(io::Error::from)?;
            let (size, spent) = (file.stream_position()?, self.spent + BITS);
            file.rewind()?;
            let mut items = items(BufReader::new(file));
            if size > self.most_bytes && spent + BITS <= u64::BITS {
                let mut finer = Self { spent, ..Self::new(&self.folder, self.most_bytes) };
                items.try_for_each(|item| item.and_then(|(key, item)| finer.add(key, &item)))?;
                drop(items);
                finer.drain(take)?;
            } else {
                let mut items = items.collect::<io::Result<Vec<_>>>()?;
                items.sort_by_key(|(key, _)| *key);
                items.into_iter().try_for_each(|(_, item)| take(item))?;
            }
        }
        Ok(())
    }
}

fn items(mut file: BufReader<File>) -> impl Iterator<Item = io::Result<(u64, Vec<u8>)>> {
    let mut next = move || {
        if file.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (mut key, mut length) = ([0; 8], [0; 8]);
        file.read_exact(&mut key).and_then(|()| file.read_exact(&mut length))?;
        let mut item = vec![0; u64::from_le_bytes(length) as usize];
        file.read_exact(&mut item).map(|()| Some((u64::from_le_bytes(key), item)))
    };
    std::iter::from_fn(move || next().transpose())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::mix;

    #[test]
    fn the_order_is_that_of_the_keys_however_often_piles_are_split() {
        let mut due: Vec<u64> = (0..2_000).collect();
        due.sort_by_key(|number| mix(1, *number));
        for most_bytes in [8, 500, 1 << 20] {
            let (mut piles, mut got) = (Piles::new(&std::env::temp_dir(), most_bytes), Vec::new());
            (0..2_000u64).for_each(|number| piles.add(mix(1, number), &number.to_le_bytes()).unwrap());
            let mut take = |item: Vec<u8>| -> io::Result<()> {
                got.push(u64::from_le_bytes(item.try_into().unwrap()));
                Ok(())
            };
            piles.drain(&mut take).unwrap();
            assert_eq!(got, due);
        }
    }
}
