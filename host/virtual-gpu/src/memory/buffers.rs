//! Which bytes of an object are a buffer of the application's, and which of those it has yet to write.
//!
//! A driver rounds a buffer up to whole pages, and tells the kernel nothing of its size. But it makes the
//! object on the thread that asked for the buffer, during that call.

use std::cell::Cell;
use std::ops::Range;

/// What fills an unwritten buffer under the sanitizer, which cannot see the host's stores. A word that still
/// holds this later, beside another, has not been written. It stays so through a driver's copies.
const UNWRITTEN: [u8; 4] = 0xCD7A_93E1_u32.to_le_bytes();
const SMALL_PAGE: usize = 64 << 10;
const LARGE_PAGE: usize = 2 << 20;

/// What the application asks a driver for.
#[derive(Clone, Copy, Debug)]
pub struct BufferRequest {
    /// Its size.
    pub bytes: usize,
    /// What it starts with.
    pub content: Content,
}

/// What a new buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Nothing that may be used.
    Unwritten,
    /// Something.
    Written,
    /// What the host has at this address. The driver may lend those very bytes to the GPU.
    Hosted(usize),
}

pub(crate) struct BufferPlace {
    pub bytes: Range<usize>,
    pub started_unwritten: bool,
}

thread_local! {
    static REQUEST: Cell<Option<BufferRequest>> = const { Cell::new(None) };
}

pub(crate) fn while_allocating<T>(request: BufferRequest, create: impl FnOnce() -> T) -> T {
    REQUEST.set(Some(request));
    let created = create();
    REQUEST.set(None);
    created
}

impl BufferPlace {
    /// The requested buffer in a new object of `len` bytes at a host's address, if the object is of its size.
    /// One that the driver makes for itself meanwhile may pass too, but no kernel of the application's sees it.
    pub(super) fn in_object(address: usize, len: usize) -> Option<Self> {
        let BufferRequest { bytes, content } = REQUEST.get().filter(|request| request.bytes > 0)?;
        let start = match content {
            Content::Hosted(start) if (address..address + len).contains(&start) => start - address,
            Content::Hosted(_) | Content::Written | Content::Unwritten => 0,
        };
        let end = start.checked_add(bytes)?;
        let most =
            end.checked_next_multiple_of(if end < LARGE_PAGE { SMALL_PAGE } else { LARGE_PAGE })?;
        (end..=most)
            .contains(&len)
            .then_some(Self { bytes: start..end, started_unwritten: content == Content::Unwritten })
    }

    /// What to store in it at first.
    pub(super) fn filling(&self) -> Vec<u8> {
        UNWRITTEN.repeat(if self.started_unwritten {
            self.bytes.len() / UNWRITTEN.len()
        } else {
            0
        })
    }
}

/// The parts of a buffer that still hold their filling.
pub(crate) fn unwritten_runs(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let (words, mut end) = (bytes.as_chunks().0, 0);
    words.chunk_by(|a, b| (*a == UNWRITTEN) == (*b == UNWRITTEN)).filter_map(move |run| {
        let start = end;
        end += size_of_val(run);
        (run[0] == UNWRITTEN && run.len() >= words.len().min(2)).then_some(start..end)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_word_that_looks_like_the_filling_is_data() {
        let bytes =
            [UNWRITTEN, UNWRITTEN, [0; 4], UNWRITTEN, [1; 4], UNWRITTEN, UNWRITTEN].concat();
        assert_eq!(unwritten_runs(&bytes).collect::<Vec<_>>(), [0..8, 20..28]);
    }

    #[test]
    fn a_pool_is_not_taken_for_the_first_buffer_in_it() {
        let place = |content, len| {
            let place = while_allocating(BufferRequest { bytes: 100, content }, || {
                BufferPlace::in_object(0x1000, len)
            });
            place.map(|it| it.bytes)
        };
        assert_eq!(place(Content::Written, 1 << 16), Some(0..100));
        assert_eq!(place(Content::Hosted(0x1040), 4096), Some(64..164));
        assert_eq!(place(Content::Written, 2 << 20), None);
    }
}
