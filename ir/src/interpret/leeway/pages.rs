//! Something for each byte of memory, which takes room only near the bytes that have been given one.

use rustc_hash::FxHashMap;

use crate::interpret::memory::filled;
use crate::interpret::{Error, Region};

const PAGE: usize = 128;

#[derive(Clone, Debug, Default)]
pub(super) struct Pages<T>(FxHashMap<(Region, usize), Vec<T>>);

impl<T: Copy + Default + PartialEq> Pages<T> {
    pub fn get(&self, region: Region, offset: usize) -> T {
        self.0.get(&(region, offset / PAGE)).map_or_else(T::default, |page| page[offset % PAGE])
    }

    pub fn set(&mut self, region: Region, offset: usize, item: T) -> Result<(), Error> {
        let key = (region, offset / PAGE);
        if let Some(page) = self.0.get_mut(&key) {
            page[offset % PAGE] = item;
        } else if item != T::default() {
            let mut page = filled(T::default(), PAGE)?;
            page[offset % PAGE] = item;
            let bytes = self.0.len() * size_of_val(&page[..]);
            self.0.try_reserve(1).map_err(|_| Error::OutOfMemory(bytes))?;
            self.0.insert(key, page);
        }
        Ok(())
    }

    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.0.values().flatten()
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
