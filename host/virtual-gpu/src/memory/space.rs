//! The GPU's addresses.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;

use super::Pages;
use crate::stop::Stop;

/// The bits of an address that count. Drivers fill those above with the highest, or with zeros.
pub(crate) const ADDRESS_BITS: u32 = 48;

pub(crate) const fn truncated(address: u64) -> u64 {
    address & ((1 << ADDRESS_BITS) - 1)
}

/// Some of an object.
#[derive(Clone)]
pub(crate) struct Binding {
    pub pages: Arc<Pages>,
    pub offset: usize,
    pub len: usize,
}

/// Bindings that do not overlap, by their first addresses.
#[derive(Clone, Default)]
pub(crate) struct AddressSpace(BTreeMap<u64, Binding>);

impl Binding {
    pub fn whole(pages: Arc<Pages>) -> Self {
        Self { offset: 0, len: pages.len(), pages }
    }

    fn part(&self, bytes: Range<usize>) -> Self {
        Self { pages: Arc::clone(&self.pages), offset: self.offset + bytes.start, len: bytes.len() }
    }
}

impl PartialEq for AddressSpace {
    fn eq(&self, other: &Self) -> bool {
        let key = |(at, it): (u64, &Binding)| (at, Arc::as_ptr(&it.pages), it.offset, it.len);
        self.bindings().map(key).eq(other.bindings().map(key))
    }
}

impl AddressSpace {
    pub fn bindings(&self) -> impl Iterator<Item = (u64, &Binding)> {
        self.0.iter().map(|(&address, binding)| (address, binding))
    }

    /// In place of whatever had those addresses.
    pub fn bind(&mut self, address: u64, binding: Binding) {
        self.unbind(address, binding.len as u64);
        self.0.insert(truncated(address), binding);
    }

    pub fn unbind(&mut self, address: u64, len: u64) {
        let (start, end) = (truncated(address), truncated(address).saturating_add(len));
        while let Some((&first, old)) = self.0.range(..end).next_back()
            && first + old.len as u64 > start
        {
            let old = self.0.remove(&first).expect("it has just been found");
            if first + old.len as u64 > end {
                self.0.insert(end, old.part((end - first) as usize..old.len));
            }
            if first < start {
                self.0.insert(first, old.part(0..(start - first) as usize));
            }
        }
    }

    pub fn unbind_all(&mut self, pages: &Arc<Pages>) {
        self.0.retain(|_, binding| !Arc::ptr_eq(&binding.pages, pages));
    }

    /// The pages at an address, its offset in them, and the bytes from there to the end of the binding.
    fn find(&self, address: u64) -> Result<(&Pages, usize, usize), Stop> {
        let address = truncated(address);
        let before = self.0.range(..=address).next_back();
        let found = before.map(|(first, binding)| (binding, (address - first) as usize));
        let (binding, skipped) =
            found.filter(|(it, skipped)| *skipped < it.len).ok_or(Stop::PageFault(address))?;
        Ok((&binding.pages, binding.offset + skipped, binding.len - skipped))
    }

    /// Up to `most` bytes: as many as are bound, and at least one.
    pub fn read_some(&self, address: u64, most: usize) -> Result<Vec<u8>, Stop> {
        let mut len = self.find(address)?.2;
        while len < most
            && let Ok((.., more)) = self.find(address + len as u64)
        {
            len += more;
        }
        self.read_bytes(address, len.min(most))
    }

    pub fn read_bytes(&self, address: u64, len: usize) -> Result<Vec<u8>, Stop> {
        let mut bytes = vec![0; len];
        self.read_into(address, &mut bytes).map(|()| bytes)
    }

    pub fn read<T: Pod>(&self, address: u64) -> Result<T, Stop> {
        let mut value = T::zeroed();
        self.read_into(address, bytemuck::bytes_of_mut(&mut value)).map(|()| value)
    }

    pub fn read_into(&self, address: u64, into: &mut [u8]) -> Result<(), Stop> {
        self.each_run(address, into.len(), |pages, offset, run| pages.read(offset, &mut into[run]))
    }

    pub fn write<T: Pod>(&self, address: u64, value: T) -> Result<(), Stop> {
        self.write_bytes(address, bytemuck::bytes_of(&value))
    }

    pub fn write_bytes(&self, address: u64, bytes: &[u8]) -> Result<(), Stop> {
        self.each_run(address, bytes.len(), |pages, offset, run| pages.write(offset, &bytes[run]))
    }

    /// Visits `len` bytes, a binding at a time.
    fn each_run(
        &self,
        address: u64,
        len: usize,
        mut visit: impl FnMut(&Pages, usize, Range<usize>),
    ) -> Result<(), Stop> {
        let mut done = 0;
        while done < len {
            let (pages, offset, room) = self.find(address.wrapping_add(done as u64))?;
            let end = len.min(done + room);
            visit(pages, offset, done..end);
            done = end;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Store;

    #[test]
    fn a_binding_takes_the_middle_out_of_another() {
        let (store, mut space) = (Store::new().unwrap(), AddressSpace::default());
        let [old, new] = [12, 4].map(|len| Arc::new(store.allocate(len).unwrap()));
        old.write(0, b"abcdefghijkl");
        new.write(0, b"1234");
        space.bind(0xFFFF_8000_0000_0000, Binding::whole(old));
        space.bind(0x8000_0000_0004, Binding::whole(new));
        assert_eq!(space.read_some(0x8000_0000_0001, 99).unwrap(), b"bcd1234ijkl");
        space.unbind(0x8000_0000_0006, 3);
        assert_eq!(space.read_bytes(0x8000_0000_0009, 3).unwrap(), b"jkl");
        assert!(matches!(
            space.read::<u64>(0x8000_0000_0000),
            Err(Stop::PageFault(0x8000_0000_0006))
        ));
    }
}
