//! The bytes of one allocation, in pages that exist from their first access.
//!
//! So the device's memory is never changed, and a small launch copies little of a large buffer.

use gen_sim::{Buffer, Memory};
use rustc_hash::FxHashMap;

use super::order::{Shared, Stamp};
use super::witnesses::Witnesses;
use super::{PAGE_BYTES, Taint};

/// What is known of a byte, besides its bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Fixed,
    /// A compiler may give other bits.
    Open,
    /// It is a part of some NaN, of 2, 4 or 8 bytes.
    HalfNan,
    FloatNan,
    DoubleNan,
    /// It is a part of a pointer, which is fixed unless it is read as a number.
    Pointer,
    Unwritten,
    /// A value with unset bits was stored there, and [`Store::given`] says more.
    Given,
}

pub struct Page {
    pub bytes: [u8; PAGE_BYTES],
    /// `None` if all are fixed.
    pub marks: Option<Box<[Mark; PAGE_BYTES]>>,
    pub witnesses: Witnesses,
    pub is_written: bool,
}

/// What a store holds at first.
pub enum Start {
    Device(Buffer),
    Bytes(Vec<u8>),
    /// Nothing, in each work-group.
    Unwritten,
}

pub struct Store {
    pub start: Start,
    pages: Vec<Option<Box<Page>>>,
    /// The numbers of those that exist.
    present: Vec<usize>,
    /// What it is, if work-items can race on it.
    pub shared: Option<Shared>,
    /// By position, the unset bits of a byte, and the store that put them there.
    pub given: FxHashMap<usize, (Taint, Stamp)>,
}

impl Page {
    #[inline(always)]
    pub fn mark(&self, offset: usize) -> Mark {
        self.marks.as_ref().map_or(Mark::Fixed, |marks| marks[offset])
    }

    /// Whether the bytes of an element are all fixed.
    #[inline(always)]
    pub fn is_fixed<const N: usize>(&self, offset: usize) -> bool {
        self.marks.as_ref().is_none_or(|marks| {
            let own: &[Mark; N] = marks[offset..].first_chunk().expect("it is in the page");
            own.map(|mark| mark as u8) == [Mark::Fixed as u8; N]
        })
    }

    /// Writes the low `N` bytes of some bits.
    #[inline(always)]
    pub fn write<const N: usize>(&mut self, offset: usize, bits: u64, mark: Mark) {
        self.bytes[offset..][..N].copy_from_slice(&bits.to_le_bytes()[..N]);
        self.set_marks(offset, N, mark);
        self.is_written = true;
    }

    #[inline(always)]
    pub fn set_marks(&mut self, offset: usize, len: usize, mark: Mark) {
        if mark != Mark::Fixed || self.marks.is_some() {
            let marks = self.marks.get_or_insert_with(|| Box::new([Mark::Fixed; PAGE_BYTES]));
            marks[offset..][..len].fill(mark);
        }
    }
}

impl Store {
    pub fn new(start: Start, len: usize, shared: Option<Shared>) -> Self {
        let pages = std::iter::repeat_with(|| None).take(len.div_ceil(PAGE_BYTES)).collect();
        Self { start, pages, present: Vec::new(), shared, given: FxHashMap::default() }
    }

    /// The page that has a position.
    #[inline(always)]
    pub fn page(&mut self, position: usize, device: &Memory) -> &mut Page {
        let number = position / PAGE_BYTES;
        if self.pages[number].is_none() {
            self.bring_in(number, device);
        }
        self.pages[number].as_mut().expect("it has been brought in")
    }

    #[cold]
    fn bring_in(&mut self, number: usize, device: &Memory) {
        let (first, witnesses) = (number * PAGE_BYTES, Witnesses::default());
        let mut page =
            Box::new(Page { bytes: [0; PAGE_BYTES], marks: None, witnesses, is_written: false });
        match &self.start {
            Start::Device(buffer) => {
                let len = PAGE_BYTES.min(buffer.size() - first);
                device.read(buffer.address() + first as u64, &mut page.bytes[..len]);
            }
            Start::Bytes(bytes) => {
                page.bytes.iter_mut().zip(&bytes[first..]).for_each(|(to, from)| *to = *from)
            }
            Start::Unwritten => page.set_marks(0, PAGE_BYTES, Mark::Unwritten),
        }
        self.pages[number] = Some(page);
        self.present.push(number);
    }

    /// The page that has a position, if anything has touched it.
    pub fn touched(&self, position: usize) -> Option<&Page> {
        self.pages.get(position / PAGE_BYTES)?.as_deref()
    }

    /// Those that have been written, each after its first position.
    pub fn written(&self) -> impl Iterator<Item = (usize, &Page)> {
        let firsts = self.present.iter().map(|number| number * PAGE_BYTES);
        firsts.filter_map(|first| Some((first, self.touched(first).filter(|it| it.is_written)?)))
    }

    pub fn start_group(&mut self) {
        if let Start::Unwritten = self.start {
            for &number in &self.present {
                let page = self.pages[number].as_mut().expect("it is present");
                if std::mem::take(&mut page.is_written) {
                    page.set_marks(0, PAGE_BYTES, Mark::Unwritten);
                }
            }
            self.given.clear();
        }
    }
}
