//! Memory that holds host code.

use memmap2::{Mmap, MmapMut};

use super::simd::assembler::{Assembler, Entry, Image};

pub(super) struct Executable {
    image: Mmap,
    code_start: usize,
    extent: usize,
}

impl Assembler {
    /// The memory is never writable and executable at once.
    pub fn finish(self) -> Option<Executable> {
        self.simd.is_on_host().then_some(())?;
        let Image { bytes, code_start, extent } = self.into_image();
        let mut image = MmapMut::map_anon(bytes.len()).ok()?;
        image.copy_from_slice(&bytes);
        Some(Executable { image: image.make_exec().ok()?, code_start, extent })
    }
}

impl Executable {
    /// It touches no byte of the registers from here on.
    pub fn extent(&self) -> usize {
        self.extent
    }

    #[inline(always)]
    pub fn at(&self, entry: Entry) -> *const u8 {
        &self.image[self.code_start + entry.0 as usize]
    }
}
