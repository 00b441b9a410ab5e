//! Describes the first wrong value, and finds the lane that should have stored it.

use gen_isa::SimdWidth;
use genlab_ir::interpret::{self, EventKind, Launch, Region};
use genlab_ir::{Kernel, Op, Scalar, Site};

/// One work-item's store or atomic.
#[derive(Clone, Copy)]
pub(crate) struct Store {
    pub element: Scalar,
    work_item: [u32; 3],
    /// Its position in its group.
    item: u32,
    site: Site,
}

impl Store {
    /// The last that the interpreter makes to a byte of the buffer at `position`.
    pub fn last_to(
        kernel: &Kernel,
        mut input: Launch,
        position: usize,
        byte: usize,
    ) -> Option<Self> {
        let mut last = None;
        let trace = interpret::trace(kernel, &mut input, |event| {
            if let EventKind::Access { region, offset, bytes } = event.kind
                && region == Region::Buffer(position)
                && event.inst.op != Op::Load
                && (offset..offset + bytes).contains(&byte)
                && let Some(&data) = event.inst.operands.last()
            {
                let (work_item, item, site) = (event.work_item, event.item, event.site);
                last = Some(Self { element: kernel.ty(data).element(), work_item, item, site });
            }
        });
        trace.ok().and(last)
    }
}

/// `expected` and `actual` are the buffer at `position` after `kernel` has run on `input`.
pub(crate) fn describe(
    kernel: &Kernel,
    input: &Launch,
    simd: SimdWidth,
    position: usize,
    [expected, actual]: [&[u8]; 2],
) -> String {
    let buffer = &kernel.parameters()[position].name;
    let Some(wrong) = expected.iter().zip(actual).position(|(expected, actual)| expected != actual)
    else {
        return format!("`{buffer}` has another size");
    };

    let store = Store::last_to(kernel, input.clone(), position, wrong);
    let size = store.map_or(1, |store| store.element.bytes() as usize);
    let start = wrong - wrong % size;
    let [expected, actual] = [expected, actual].map(|bytes| {
        let bits = bytes[start..]
            .iter()
            .take(size)
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        format!("{bits:#0digits$x}", digits = 2 + 2 * size)
    });
    let origin = store.map_or(
        "no work-item should write it".to_owned(),
        |Store { work_item, item, site, .. }| {
            let (thread, lane) = (item / simd.lanes(), item % simd.lanes());
            format!(
                "work-item {work_item:?}, lane {lane} of thread {thread}, writes it at `{}`",
                kernel.display_site(site)
            )
        },
    );
    format!("byte {start} of `{buffer}` holds {actual}, not {expected}; {origin}")
}
