//! Describes the first wrong value, and finds the lane that should have stored it.

use gen_isa::SimdWidth;
use genlab_ir::interpret::{self, Access, Region};
use genlab_ir::{Op, Scalar, Site};

use super::Input;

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
    pub fn last_to(input: Input<'_>, position: usize, byte: usize) -> Option<Self> {
        let mut last = None;
        let trace = interpret::trace(&input.0.kernel, &mut input.launch().ok()?, |access| {
            let Access { inst, site, work_item, item, region, offset, ty, .. } = access;
            if region == Region::Buffer(position)
                && inst.op != Op::Load
                && (offset..offset + ty.bytes() as usize).contains(&byte)
            {
                last = Some(Self { element: ty.element(), work_item, item, site });
            }
        });
        trace.ok().and(last)
    }
}

/// `expected` and `actual` are the buffer at `position` after the run, and differ at `wrong`.
pub(crate) fn describe(
    input: Input<'_>,
    simd: SimdWidth,
    (position, wrong): (usize, usize),
    [expected, actual]: [&[u8]; 2],
) -> String {
    let kernel = &input.0.kernel;
    let buffer = &kernel.parameters()[position].name;
    let store = Store::last_to(input, position, wrong);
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
