//! Moves what a loop does not change to before it, from the inner loops outward.

use cranelift_entity::SecondaryMap;
use genlab_ir::{Block, Kernel, Scalar, Value};
use rustc_hash::FxHashMap;

use crate::passes::facts::{Nest, dwords, homes, is_harmless, per_lane_values};

/// The bytes of a SIMD16 thread's registers that may hold values all through a loop: 80 of its 128.
const ROOM: isize = 80 * 32;
/// The bytes of a dword that differs between the lanes.
pub(super) const PER_LANE_DWORD: isize = 64;

/// Says whether anything moved, and gives the bytes of registers that each loop has left, by its header.
pub(super) fn hoist(kernel: &mut Kernel, nest: &Nest) -> (bool, SecondaryMap<Block, isize>) {
    let (mut homes, per_lane) = (homes(kernel), per_lane_values(kernel));
    let bytes = |kernel: &Kernel, value| match kernel.is_computed(value) {
        true if per_lane.contains(value) => dwords(kernel.ty(value)) as isize * PER_LANE_DWORD,
        true => dwords(kernel.ty(value)) as isize * 4,
        false => 0,
    };
    let (mut changed, mut rooms) = (false, SecondaryMap::with_default(ROOM));
    for shape in nest.simple_loops() {
        let blocks = nest.blocks(shape);
        let is_inside = |home: Option<Block>| home.is_some_and(|home| nest.contains(shape, home));
        let mut uses = FxHashMap::<Value, u32>::default();
        for value in blocks.iter().flat_map(|&block| kernel.blocks[block].uses()) {
            *uses.entry(value).or_default() += 1;
        }
        let entering = uses.keys().filter(|&&value| !is_inside(homes[value]));
        let held = entering.chain(&kernel.blocks[shape.header].phis);
        let room = ROOM - held.map(|&value| bytes(kernel, value)).sum::<isize>();
        let mut room = blocks.iter().map(|&block| rooms[block]).fold(room, isize::min);

        for &block in blocks.iter().filter(|&&block| nest.innermost(block) == Some(shape.header)) {
            for inst in std::mem::take(&mut kernel.blocks[block].insts) {
                // A boolean would take one of the few flags, and a vector is only ever put together.
                let is_movable = |&result: &Value| {
                    let ty = kernel.ty(result);
                    !ty.is_vector()
                        && ty.element() != Scalar::Bool
                        && is_harmless(kernel, &inst)
                        && inst.operands.iter().all(|&operand| !is_inside(homes[operand]))
                };
                let mut home = block;
                if let Some(result) = inst.result.filter(is_movable) {
                    let freed = inst.operands.iter().filter(|operand| uses[operand] == 1);
                    let needed =
                        bytes(kernel, result) - freed.map(|&x| bytes(kernel, x)).sum::<isize>();
                    if needed <= room.max(0) {
                        inst.operands
                            .iter()
                            .for_each(|x| _ = uses.entry(*x).and_modify(|n| *n -= 1));
                        (home, room, changed) = (shape.entry.from, room - needed, true);
                        homes[result] = Some(home);
                    }
                }
                kernel.blocks[home].insts.push(inst);
            }
        }
        rooms[shape.header] = room;
    }
    (changed, rooms)
}
