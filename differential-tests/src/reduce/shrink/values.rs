//! Edits of instructions and their operands.

use cranelift_entity::SecondaryMap;
use genlab_ir::{Atomic, Axis, Block, Cast, Compare, Inst, Kernel, Op, Query, Scalar, Site, Value};

use super::{Edit, edit, shrinking_runs};
use crate::case::Case;

/// How many other values are tried in the place of one.
const STAND_INS: usize = 6;
const SIMPLE_CONSTANTS: [u64; 4] = [0, 1, u64::MAX, 3];

fn pointer_parameters(kernel: &Kernel) -> impl Iterator<Item = Value> {
    let values = kernel.parameters().iter().map(|parameter| parameter.value);
    values.filter(|&value| kernel.ty(value).space().is_some())
}

fn inst_at(case: &mut Case, site: Site) -> &mut Inst {
    &mut case.kernel.blocks[site.block].insts[site.index]
}

/// Puts `new` wherever `old` is used, and removes what defined `old`.
pub(super) fn replace(kernel: &mut Kernel, old: Value, new: Value) {
    kernel.retain_phis(|phi| phi != old);
    for block in kernel.blocks.values_mut() {
        block.insts.retain(|inst| inst.result != Some(old));
        block.uses_mut().filter(|value| **value == old).for_each(|value| *value = new);
    }
}

/// An array of structs becomes one of bytes, or the kernel gives up its sub-group size.
pub(super) fn drop_declarations(case: &Case) -> Vec<Edit> {
    let arrays = case.kernel.values().filter(|&value| case.kernel.struct_of(value).is_some());
    let plain = arrays.map(|array| edit(move |case| case.kernel.set_struct(array, None)));
    plain.chain([edit(|case| case.kernel.sub_group_size = None)]).collect()
}

/// An access through a generic pointer takes the pointer that this was made from.
pub(super) fn use_plain_pointers(case: &Case) -> Vec<Edit> {
    let kernel = &case.kernel;
    let mut edits = Vec::new();
    for (site, inst) in
        kernel.sited_insts().filter(|(_, inst)| matches!(inst.op, Op::Load | Op::Store))
    {
        let is_source =
            |source: &&Inst| source.op == Op::Generic && source.result == Some(inst.operands[0]);
        if let Some(plain) = kernel.insts().find(is_source).map(|source| source.operands[0]) {
            edits.push(edit(move |case| inst_at(case, site).operands[0] = plain));
        }
    }
    edits
}

/// Removes runs of the instructions that nothing depends on.
pub(super) fn remove_effects(case: &Case) -> Vec<Edit> {
    let kernel = &case.kernel;
    let used: Vec<Value> = kernel.uses().collect();
    let is_root = |inst: &Inst| inst.result.is_none_or(|result| !used.contains(&result));
    let roots: Vec<Site> = kernel
        .sited_insts()
        .rev()
        .filter(|(_, inst)| is_root(inst))
        .map(|(site, _)| site)
        .collect();
    let runs = shrinking_runs(&roots).map(<[Site]>::to_vec);
    runs.map(|run| {
        edit(move |case| {
            run.iter().for_each(|site| _ = case.kernel.blocks[site.block].insts.remove(site.index))
        })
    })
    .collect()
}

/// Looks at a value before the last things that were done to it, whatever its type.
pub(super) fn store_an_operand(case: &Case) -> Vec<Edit> {
    let kernel = &case.kernel;
    let (inputs, mut edits) = (inputs(kernel), Vec::new());
    for (site, store) in kernel.sited_insts().filter(|(_, inst)| inst.op == Op::Store) {
        let parents = &inputs[store.operands[1]];
        let ancestors = parents.iter().chain(parents.iter().flat_map(|&parent| &inputs[parent]));
        for &value in ancestors.rev().filter(|&&value| kernel.is_computed(value)) {
            edits.push(edit(move |case| inst_at(case, site).operands[1] = value));
            // The wider type may need the alignment and the room that an earlier address has.
            edits.extend(inputs[store.operands[0]].first().map(|&pointer| {
                edit(move |case| {
                    inst_at(case, site).operands = [pointer, value].into_iter().collect()
                })
            }));
        }
    }
    edits
}

/// Work-items can add to one place, and so need no address of their own.
pub(super) fn store_through_atomic(case: &Case) -> Vec<Edit> {
    let kernel = &case.kernel;
    let mut edits = Vec::new();
    for (site, store) in kernel.sited_insts().filter(|(_, inst)| inst.op == Op::Store) {
        for buffer in pointer_parameters(kernel) {
            let data = store.operands[1];
            edits.push(edit(move |Case { kernel, .. }| {
                let mut new = Vec::new();
                let ty = kernel.ty(data);
                let mut append = |op, operands: &[Value]| {
                    let result = kernel.add_value(Scalar::I32.into());
                    new.push(Inst::new(op, operands, Some(result)));
                    result
                };
                let data = match ty.element() {
                    Scalar::I32 => data,
                    Scalar::I8 | Scalar::I16 => append(Op::cast(Cast::ZExt), &[data]),
                    Scalar::I64 => append(Op::cast(Cast::Trunc), &[data]),
                    _ => append(Op::cast(Cast::FToS), &[data]),
                };
                append(Op::Atomic(Atomic::Add), &[buffer, data]);
                kernel.blocks[site.block].insts.splice(site.index..=site.index, new);
            }));
        }
    }
    edits
}

/// What the instruction or phi that defines each value reads.
pub(super) fn inputs(kernel: &Kernel) -> SecondaryMap<Value, Vec<Value>> {
    let mut inputs = SecondaryMap::<Value, Vec<Value>>::new();
    kernel.phi_inputs().into_iter().for_each(|(phi, input)| inputs[phi].push(input));
    for inst in kernel.insts() {
        inst.result.inspect(|&result| inputs[result] = inst.operands.to_vec());
    }
    inputs
}

/// Every computed value, last first, since a late one takes most with it.
fn last_definitions_first(kernel: &Kernel) -> Vec<Value> {
    let mut values: Vec<Value> = kernel.definitions().collect();
    values.reverse();
    values
}

fn substitution(old: Value, new: Value) -> Edit {
    edit(move |case| replace(&mut case.kernel, old, new))
}

/// A value gives way to something that it was made from.
pub(super) fn bypass(case: &Case) -> Vec<Edit> {
    let kernel = &case.kernel;
    let (inputs, mut edits) = (inputs(kernel), Vec::new());
    for old in last_definitions_first(kernel) {
        let mut ancestors = Vec::new();
        for &input in &inputs[old] {
            let is_alike = kernel.ty(input) == kernel.ty(old);
            ancestors.extend(if is_alike { vec![input] } else { inputs[input].clone() });
        }
        ancestors.retain(|&new| new != old && kernel.ty(new) == kernel.ty(old));
        ancestors.dedup();
        edits.extend(ancestors.into_iter().map(|new| substitution(old, new)));
    }
    edits
}

/// A value gives way to a constant, a parameter, an early value, or a function of the lane.
pub(super) fn replace_by_leaves(case: &Case) -> Vec<Edit> {
    let kernel = &case.kernel;
    let mut edits = Vec::new();
    for old in last_definitions_first(kernel) {
        let ty = kernel.ty(old);
        edits.extend(SIMPLE_CONSTANTS.into_iter().filter(|_| ty.space().is_none()).map(|bits| {
            edit(move |Case { kernel, .. }| {
                let new = kernel.constant(ty, bits);
                replace(kernel, old, new);
            })
        }));
        edits.extend(stand_ins(kernel, old).map(|new| substitution(old, new)));
        edits.extend(
            (0..2)
                .filter(|_| !ty.is_vector())
                .map(|variant| edit(move |case| replace_by_id(&mut case.kernel, old, variant))),
        );
        if let Some(buffer) = pointer_parameters(kernel).next() {
            edits.push(edit(move |case| {
                define_at_entry(&mut case.kernel, old, 0, Op::Load, &[buffer])
            }));
        }
    }
    edits
}

/// The earliest values of the same type, which are the likeliest to dominate its uses.
fn stand_ins(kernel: &Kernel, old: Value) -> impl Iterator<Item = Value> {
    let alike = kernel
        .values()
        .take_while(move |&new| new != old)
        .filter(move |&new| kernel.ty(new) == kernel.ty(old));
    alike.take(STAND_INS)
}

fn replace_by_id(kernel: &mut Kernel, old: Value, variant: u64) {
    let query = Op::Query(Query::GlobalId, Axis::X);
    let known = kernel.insts().find(|inst| inst.op == query).and_then(|inst| inst.result);
    let id = known.filter(|&id| id != old).unwrap_or_else(|| kernel.add_value(Scalar::I32.into()));
    define_at_entry(kernel, id, 0, query, &[]);
    let id = kernel.blocks[Block::ENTRY].insts[0].result.unwrap_or(id);
    let zero = kernel.constant(Scalar::I32, 0);
    match (kernel.ty(old).element(), variant) {
        (Scalar::Bool, 0) => define_at_entry(kernel, old, 1, Op::Compare(Compare::Eq), &[id, zero]),
        (Scalar::Bool, _) => define_at_entry(kernel, old, 1, Op::Compare(Compare::Ne), &[id, zero]),
        (Scalar::I32, 0) => replace(kernel, old, id),
        (Scalar::I64, 0) => define_at_entry(kernel, old, 1, Op::cast(Cast::ZExt), &[id]),
        (Scalar::I8 | Scalar::I16, 0) => {
            define_at_entry(kernel, old, 1, Op::cast(Cast::Trunc), &[id])
        }
        (scalar, 0) if scalar.is_float() => {
            define_at_entry(kernel, old, 1, Op::cast(Cast::UToF), &[id])
        }
        _ => {}
    }
}

/// Replaces `old` by a new instruction at `index` of the entry block.
fn define_at_entry(kernel: &mut Kernel, old: Value, index: usize, op: Op, operands: &[Value]) {
    let new = kernel.add_value(kernel.ty(old));
    replace(kernel, old, new);
    kernel.blocks[Block::ENTRY].insts.insert(index, Inst::new(op, operands, Some(new)));
}

/// One use at a time gives way to a constant or an early value.
pub(super) fn replace_operands(case: &Case) -> Vec<Edit> {
    let kernel = &case.kernel;
    let (inputs, mut edits) = (inputs(kernel), Vec::new());
    for (position, old) in kernel.uses().enumerate() {
        if kernel.is_computed(old)
            || kernel.ty(old).space().is_none() && kernel.as_constant(old).is_none()
        {
            let constants =
                SIMPLE_CONSTANTS.into_iter().take(2).filter(|_| kernel.ty(old).space().is_none());
            edits.extend(constants.map(|bits| use_constant(position, old, bits)));
            let others =
                inputs[old].iter().copied().filter(|&new| kernel.ty(new) == kernel.ty(old));
            edits.extend(
                others
                    .chain(stand_ins(kernel, old))
                    .map(|new| edit(move |case| set_use(&mut case.kernel, position, new))),
            );
        }
    }
    edits
}

pub(super) fn simplify_constants(case: &Case) -> Vec<Edit> {
    let uses = case.kernel.uses().enumerate();
    let constants = uses.filter(|&(_, value)| case.kernel.as_constant(value).is_some());
    constants
        .flat_map(|(position, old)| [0, 1].map(|bits| use_constant(position, old, bits)))
        .collect()
}

fn use_constant(position: usize, like: Value, bits: u64) -> Edit {
    edit(move |Case { kernel, .. }| {
        let new = kernel.constant(kernel.ty(like), bits);
        set_use(kernel, position, new);
    })
}

fn set_use(kernel: &mut Kernel, position: usize, new: Value) {
    if let Some(value) = kernel.uses_mut().nth(position) {
        *value = new;
    }
}
