//! `inline`: puts a copy of each function in the place of each call of it.
//!
//! Afterwards the kernel has no functions. Every copy has private arrays of its own, and its
//! instructions keep their places in the source.
//!
//! This is deliberately not [`Kernel::inlined`], which is there to check it.

use std::mem::take;

use cranelift_entity::SecondaryMap;
use genlab_ir::{Block, Edge, Inst, Kernel, Op, Origin, Space, Terminator, Value};

use crate::Error;
use crate::bugs::plant;
use crate::limits::Limit;

pub(crate) fn inline(kernel: &mut Kernel) -> Result<bool, Error> {
    let functions = take(&mut kernel.functions);
    if functions.is_empty() {
        return Ok(false);
    }
    let mut size = kernel.instruction_count();
    // The blocks that may still have calls.
    let mut pending: Vec<Block> = kernel.blocks.keys().collect();
    while let Some(mut block) = pending.pop() {
        let (insts, terminator) =
            (take(&mut kernel.blocks[block].insts), take(&mut kernel.blocks[block].terminator));
        for inst in &insts {
            let Op::Call(position) = inst.op else {
                kernel.blocks[block].insts.push(inst.clone());
                continue;
            };
            let body = &functions[usize::from(position)].body;
            size += body.instruction_count();
            Limit::INSTRUCTIONS.admit(size)?;
            let after = kernel.add_block();
            kernel.blocks[after].phis.extend(inst.result);
            let copies = copy(kernel, body, inst, after);
            kernel.blocks[block].terminator = Terminator::Jump(copies[0].into());
            plant!(InlinedResultShared => share_result(kernel, &insts, inst, &copies, after));
            pending.extend(copies);
            block = after;
        }
        kernel.blocks[block].terminator = terminator;
    }
    // A function may never return.
    kernel.remove_unreachable_blocks();
    kernel.remove_trivial_phis();
    Ok(true)
}

/// Adds the blocks of `body`, which then return to `after`. Its entry comes first.
fn copy(kernel: &mut Kernel, body: &Kernel, call: &Inst, after: Block) -> Vec<Block> {
    let blocks: Vec<Block> = body.blocks.keys().map(|_| kernel.add_block()).collect();
    let mut values = SecondaryMap::<Value, Option<Value>>::new();
    let mut rename = |kernel: &mut Kernel, value: &mut Value| {
        *value = *values[*value].get_or_insert_with(|| counterpart(kernel, body, call, *value));
    };
    for (original, &block) in body.blocks.values().zip(&blocks) {
        let mut data = original.clone();
        data.phis.iter_mut().for_each(|phi| rename(kernel, phi));
        data.uses_mut().for_each(|value| rename(kernel, value));
        for Inst { result, location, .. } in &mut data.insts {
            result.iter_mut().for_each(|result| rename(kernel, result));
            let own = location.and_then(|own| kernel.locations.import(&body.locations, own));
            *location = own.or(call.location);
        }
        for edge in data.terminator.edges_mut() {
            edge.target = blocks[edge.target.as_u32() as usize];
        }
        if data.terminator == Terminator::Return {
            let arguments = match data.insts.pop_if(|last| last.op == Op::Yield) {
                Some(last) => last.operands.to_vec(),
                None => Vec::from_iter(call.result.map(|result| kernel.undef(kernel.ty(result)))),
            };
            data.terminator = Terminator::Jump(Edge { target: after, arguments });
        }
        kernel.blocks[block] = data;
    }
    blocks
}

/// What stands for a value of `body` in one copy of it.
fn counterpart(kernel: &mut Kernel, body: &Kernel, call: &Inst, value: Value) -> Value {
    let ty = body.ty(value);
    match body.origin(value) {
        Origin::Computed => kernel.add_value(ty),
        Origin::Parameter(position) => call.operands[position as usize],
        Origin::Constant(bits) => kernel.constant(ty, bits),
        Origin::Undef => kernel.undef(ty),
        Origin::Any => kernel.any(ty),
        Origin::Array { bytes, alignment, .. } => {
            let array = kernel.add_array(Space::Private, bytes);
            kernel.align(array, alignment);
            array
        }
        Origin::Table { .. } => unreachable!("the verifier rejects it"),
    }
}

/// The mistake of [`crate::Bug::InlinedResultShared`].
fn share_result(kernel: &mut Kernel, insts: &[Inst], call: &Inst, copies: &[Block], after: Block) {
    let first = insts.iter().find(|other| other.op == call.op).and_then(|first| first.result);
    let Some(first) = first.filter(|&first| Some(first) != call.result) else { return };
    for &block in copies {
        let edges = kernel.blocks[block].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == after).for_each(|edge| edge.arguments[0] = first);
    }
}
