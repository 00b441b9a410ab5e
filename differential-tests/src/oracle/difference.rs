//! Tells of wrong values, in the terms of the IR or of OpenCL C.

use gen_isa::SimdWidth;
use genlab_ir::interpret::{self, Access, Leeway, Region};
use genlab_ir::{Op, Scalar, Site};
use genlab_launch::{Buffer, Element, Format, HostArgument};

use super::reference::Reference;
use crate::case::Case;

/// The most differing elements that a failure lists.
const SHOWN: usize = 8;

/// One work-item's store or atomic.
#[derive(Clone, Copy)]
pub(crate) struct Store {
    pub element: Scalar,
    pub work_item: [u32; 3],
    /// Its position in its group.
    item: u32,
    site: Site,
}

impl Store {
    /// The last that the interpreter makes to a byte of the buffer at `position`.
    pub fn last_to(
        case: &Case,
        arguments: &[HostArgument],
        (position, byte): (usize, usize),
    ) -> Option<Self> {
        let (mut launch, mut last) = (case.interpreter_launch(arguments).ok()?, None);
        let trace = interpret::trace(&case.kernel, &mut launch, |access| {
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

/// What a right run leaves in a buffer.
pub(crate) struct Expectation {
    pub bytes: Vec<u8>,
    /// The bits that count, unless all do.
    pub mask: Option<Vec<u8>>,
}

/// A buffer that some run has left otherwise than the interpreter does.
#[derive(Clone, Copy)]
pub(super) struct Difference<'a> {
    /// That of its parameter.
    pub position: usize,
    pub expected: &'a [u8],
    pub actual: &'a [u8],
    pub leeway: &'a Leeway,
}

impl<'a> Difference<'a> {
    /// The offsets at which no right run leaves what it holds.
    pub fn wrong_bytes(self) -> impl Iterator<Item = usize> + 'a {
        self.leeway.wrong_bytes(self.position, [self.expected, self.actual])
    }

    /// The bits that every right run leaves as the interpreter does, unless that is all of them.
    pub fn mask(self) -> Option<Vec<u8>> {
        if self.leeway.is_none() {
            return None;
        }
        let mut mask = vec![0; self.expected.len()];
        // One bit of an element at a time, since a NaN may be any other.
        for (phase, bit) in (0..64).map(|bit| (bit / 8, 1 << (bit % 8))) {
            let mut actual = self.expected.to_vec();
            actual.iter_mut().skip(phase).step_by(8).for_each(|byte| *byte ^= bit);
            let wrong = Difference { actual: &actual, ..self }.wrong_bytes();
            wrong.filter(|byte| byte % 8 == phase).for_each(|byte| mask[byte] |= bit);
        }
        mask.iter().any(|&bits| bits != u8::MAX).then_some(mask)
    }

    /// The value at a wrong byte, with the instruction and the lane that should have stored it.
    pub fn by_store(self, reference: &Reference, byte: usize, simd: SimdWidth) -> String {
        let kernel = reference.case.kernel.inlined();
        let buffer = &kernel.parameters()[self.position].name;
        let store = Store::last_to(reference.case, reference.arguments, (self.position, byte));
        let size = store.map_or(1, |store| store.element.bytes() as usize);
        let start = byte - byte % size;
        let [expected, actual] = self.values(start / size, size).map(hex);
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

    /// The expected and the actual bytes of an element.
    fn values(self, index: usize, size: usize) -> [&'a [u8]; 2] {
        [self.expected, self.actual].map(|bytes| bytes.chunks(size).nth(index).unwrap_or_default())
    }
}

/// The first wrong elements, a line each, in the types that the launch file gives them.
pub(super) fn by_element<'a>(
    reference: &Reference,
    buffers: impl Iterator<Item = Difference<'a>>,
) -> String {
    let (mut lines, mut count) = (Vec::new(), 0);
    for buffer in buffers {
        let HostArgument::Buffer(Buffer { format, .. }) = reference.arguments[buffer.position]
        else {
            unreachable!("only buffers are compared")
        };
        let name = &reference.case.kernel.parameters()[buffer.position].name;
        let (size, mut last) = (format.element.bytes(), None);
        let indices = buffer.wrong_bytes().map(|byte| byte / size);
        for index in indices.filter(|&index| last.replace(index) != Some(index)) {
            count += 1;
            if count <= SHOWN {
                let [expected, actual] = buffer.values(index, size).map(|v| show(format, v));
                lines.push(format!("{name}[{index}] is {actual}, not {expected}"));
            }
        }
    }
    lines.extend((count > SHOWN).then(|| format!("and {} more", count - SHOWN)));
    lines.join("\n")
}

fn bits_of(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn hex(bytes: &[u8]) -> String {
    format!("{:#0digits$x}", bits_of(bytes), digits = 2 + 2 * bytes.len())
}

/// One element, with every digit that tells it from another.
fn show(format: Format, bytes: &[u8]) -> String {
    let (bits, unused) = (bits_of(bytes), 64 - 8 * bytes.len());
    match format.element {
        Element::Float if f32::from_bits(bits as u32).is_nan() => format!("NaN ({bits:#x})"),
        Element::Double if f64::from_bits(bits).is_nan() => format!("NaN ({bits:#x})"),
        Element::Float => format!("{:?}", f32::from_bits(bits as u32)),
        Element::Double => format!("{:?}", f64::from_bits(bits)),
        _ if format.hex => hex(bytes),
        Element::Char | Element::Short | Element::Int | Element::Long => {
            ((bits << unused).cast_signed() >> unused).to_string()
        }
        _ => bits.to_string(),
    }
}
