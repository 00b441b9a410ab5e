//! Describes the first wrong value, and finds the lane that should have stored it.

use gen_isa::SimdWidth;
use genlab_ir::interpret::{self, EventKind, Launch, Region};
use genlab_ir::{Kernel, Op};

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

    let mut last_store = None;
    // This run has already ended well once.
    _ = interpret::trace(kernel, &mut input.clone(), |event| {
        if let EventKind::Access { region, offset, bytes } = event.kind
            && region == Region::Buffer(position)
            && event.inst.op != Op::Load
            && (offset..offset + bytes).contains(&wrong)
            && let Some(&data) = event.inst.operands.last()
        {
            let size = kernel.ty(data).element().bytes() as usize;
            last_store = Some((size, event.work_item, event.item, event.site));
        }
    });

    let size = last_store.map_or(1, |(size, ..)| size);
    let start = wrong - wrong % size;
    let [expected, actual] = [expected, actual].map(|bytes| {
        let bits = bytes[start..]
            .iter()
            .take(size)
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        format!("{bits:#0digits$x}", digits = 2 + 2 * size)
    });
    let origin = last_store.map_or(
        "no work-item should write it".to_owned(),
        |(_, work_item, item, site)| {
            let (thread, lane) = (item / simd.lanes(), item % simd.lanes());
            format!(
                "work-item {work_item:?}, lane {lane} of thread {thread}, writes it at `{}`",
                kernel.display_site(site)
            )
        },
    );
    format!("byte {start} of `{buffer}` holds {actual}, not {expected}; {origin}")
}
