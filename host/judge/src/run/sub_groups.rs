//! What the lanes of a sub-group do together. A wave has one, two or four of them.

use genlab_ir::interpret::element::Elementwise;
use genlab_ir::{Binary, Op, Scalar, SubGroup};

use super::Run;
use super::bits::lanes;
use super::faults::Use;
use super::wave::{Element, Wave};
use crate::flat::Step;

impl Run<'_> {
    pub(super) fn across_lanes(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        (op, ty): (SubGroup, Scalar),
        active: u32,
    ) {
        let (Some(result), size) = (step.result, self.flat.sub_group_size as usize) else { return };
        if let Some(&index) = step.sources.get(1) {
            self.rely_on(wave, (step, index), active, Use::Address);
        }
        // Those that the last lane combined, and what came of it.
        let mut combined: Option<(u32, Element)> = None;
        for lane in lanes(active) {
            let around = |count: usize| active & u32::MAX >> (32 - count) << (lane - lane % count);
            let (first, members) = (lane - lane % size, around(size));
            let value = |lane| wave.element(step.sources[0], lane);
            let index = || wave.bits(step.sources[1]).get(lane) as usize;
            // What a lane gives that is not here is undefined, which is no fault until it shows.
            let of = |other: usize| match other < size && members >> (first + other) & 1 != 0 {
                true => value(first + other),
                false => Element::OPEN,
            };
            let mut combine = |by, mask: u32| {
                let (done, start) = combined
                    .filter(|&(done, _)| done & !mask == 0)
                    .unwrap_or((0, identity(by, ty)));
                let all = lanes(mask & !done).map(value).fold(start, |x, y| apply(by, ty, x, y));
                combined.insert((mask, all)).1
            };
            let element = match op {
                SubGroup::Lane => Element::fixed((lane - first) as u64),
                SubGroup::Ballot => lanes(members).fold(Element::fixed(0), |all, other| {
                    let (vote, bit) = (value(other), 1 << (other - first));
                    let unset = all.taint.bits | (vote.taint.bits * bit);
                    Element { bits: all.bits | (vote.bits * bit), ..all }.mixed_with(vote, unset)
                }),
                SubGroup::First => value(members.trailing_zeros() as usize),
                SubGroup::Broadcast | SubGroup::Shuffle => of(index()),
                SubGroup::ShuffleXor => of((lane - first) ^ index()),
                SubGroup::Reduce(by) => combine(by, members),
                SubGroup::Scan(by) => combine(by, members & u32::MAX >> (31 - lane)),
                SubGroup::ExclusiveScan(by) => combine(by, members & ((1 << lane) - 1)),
                SubGroup::Cluster(by, count) => combine(by, around(count.into())),
                SubGroup::BlockRead => unreachable!("it has become loads"),
            };
            wave.set(result, lane, element);
        }
    }
}

fn identity(by: Binary, ty: Scalar) -> Element {
    Element::fixed(by.identity(ty).expect("the verifier has seen to it"))
}

/// The order in which floats are combined is open.
fn apply(by: Binary, ty: Scalar, x: Element, y: Element) -> Element {
    let bits = Elementwise { op: Op::Binary(by), from: ty, to: ty }.evaluate([x.bits, y.bits, 0]);
    let sum = Element { bits: bits.unwrap_or(0), is_open: x.is_open || by.is_float(), ..x };
    sum.mixed_with(y, ty.mask())
}
