//! Gives a multiple of a loop's counter, plus invariants, a phi of its own, which one addition steps.

use cranelift_entity::SecondaryMap;
use genlab_ir::{Binary, Block, Builder, Kernel, Op, Space, Value};
use rustc_hash::FxHashMap;

use super::invariants::PER_LANE_DWORD;
use crate::passes::facts::{Definitions, Loop, Nest, cost, dwords, homes, use_counts};

/// The most instructions between a counter and a value that takes its place.
const MAX_LINKS: usize = 6;

/// A value that grows by the same amount in every trip.
#[derive(Clone)]
struct Progression {
    /// What the counter that it comes from starts at, and grows by.
    first: Value,
    step: Value,
    /// The operations that lead here from that counter.
    links: Vec<Link>,
    /// The cost of those that nothing else needs.
    saving: usize,
}

/// An operation with an invariant, and the position of that among its operands.
#[derive(Clone, Copy)]
struct Link {
    op: Op,
    invariant: Value,
    position: usize,
}

impl Link {
    fn multiplies(self) -> bool {
        matches!(self.op, Op::Binary(Binary::Mul | Binary::Shl))
    }
}

/// `rooms` has the bytes of registers that each loop may still take.
pub(super) fn add_counters(
    kernel: &mut Kernel,
    nest: &Nest,
    mut rooms: SecondaryMap<Block, isize>,
) -> bool {
    let (definitions, homes, uses) = (Definitions::new(kernel), homes(kernel), use_counts(kernel));
    let mut chosen = Vec::new();
    for shape in nest.simple_loops() {
        let is_invariant = |x: Value| homes[x].is_none_or(|home| !nest.contains(shape, home));
        let mut known = basic_counters(kernel, &definitions, shape, is_invariant);
        // What only some trips compute is cheaper as it is.
        let blocks = nest.blocks(shape).into_iter().filter(|&block| {
            nest.innermost(block) == Some(shape.header)
                && nest.dominators.dominates(block, shape.back.from)
        });
        let mut found = Vec::new();
        for inst in blocks.flat_map(|block| &kernel.blocks[block].insts) {
            let (&[x, y], Some(result)) = (&inst.operands[..], inst.result) else { continue };
            let (source, invariant, position) = if is_invariant(y) { (x, y, 1) } else { (y, x, 0) };
            let is_linear = match inst.op {
                Op::Binary(Binary::Add | Binary::Mul) => true,
                Op::Binary(Binary::Sub | Binary::Shl) => position == 1,
                Op::Offset => position == 0 && kernel.ty(x).space() != Some(Space::Generic),
                _ => false,
            };
            let Some(from) = known.get(&source).filter(|_| is_linear && is_invariant(invariant))
            else {
                continue;
            };
            // Neighbours share the counter of their base.
            let is_neighbour = uses[source] > 1 && kernel.as_constant(invariant).is_some();
            let link = Link { op: inst.op, invariant, position };
            if from.links.len() < MAX_LINKS
                && (link.multiplies() || !is_neighbour || from.saving == 0)
            {
                let mut next = from.clone();
                next.links.push(link);
                next.saving = cost(kernel, inst) + if uses[source] == 1 { from.saving } else { 0 };
                known.insert(result, next);
                found.retain(|&other| other != source || uses[source] > 1);
                found.push(result);
            }
        }
        for value in found {
            let (progression, dwords) = (&known[&value], dwords(kernel.ty(value)));
            let bytes = dwords as isize * PER_LANE_DWORD;
            if progression.saving > dwords
                && progression.links.iter().any(|link| link.multiplies())
                && bytes <= rooms[shape.header]
            {
                rooms[shape.header] -= bytes;
                chosen.push((shape, value, progression.clone()));
            }
        }
    }

    let mut replacements = SecondaryMap::new();
    for (shape, value, progression) in &chosen {
        replacements[*value] = Some(progression.build(kernel, *shape));
    }
    kernel.replace_uses(&mut replacements);
    !chosen.is_empty()
}

/// The phis to which each trip adds an invariant.
fn basic_counters(
    kernel: &Kernel,
    definitions: &Definitions,
    shape: Loop,
    is_invariant: impl Fn(Value) -> bool,
) -> FxHashMap<Value, Progression> {
    let [entry, back] = shape.edges(kernel);
    let counter = |((phi, first), &next)| match definitions.get(next)? {
        (Op::Binary(Binary::Add), &[x, step]) if x == phi && is_invariant(step) => {
            Some((phi, Progression { first, step, links: Vec::new(), saving: 0 }))
        }
        _ => None,
    };
    kernel.copies(entry).zip(&back.arguments).filter_map(counter).collect()
}

impl Progression {
    /// Gives the new phi.
    fn build(&self, kernel: &mut Kernel, shape: Loop) -> Value {
        let mut b = Builder::new(kernel, shape.entry.from);
        let (mut first, mut step) = (self.first, self.step);
        for &link in &self.links {
            let mut apply = |value| {
                let mut operands = [value; 2];
                operands[link.position] = link.invariant;
                b.inst(link.op, &operands, b.kernel.ty(operands[0]))
            };
            first = apply(first);
            if link.multiplies() {
                step = apply(step);
            }
        }
        let ty = b.kernel.ty(first);
        let phi = b.kernel.add_phi(shape.header, ty);
        b.block = shape.back.from;
        let add = if ty.space().is_some() { Op::Offset } else { Op::Binary(Binary::Add) };
        let next = b.inst(add, &[phi, step], ty);
        shape.entry.of_mut(kernel).arguments.push(first);
        shape.back.of_mut(kernel).arguments.push(next);
        phi
    }
}
