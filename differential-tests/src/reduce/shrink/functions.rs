//! Edits of functions and calls.

use genlab_ir::{Kernel, Op};

use super::values::replace;
use super::{Edit, Mutator, edit};
use crate::case::Case;

/// A call gives way to the function's body. That pays if it is the only call.
pub(super) fn inline_calls(case: &Case) -> Vec<Edit> {
    let inline = |(site, inst): (_, &genlab_ir::Inst)| {
        let Op::Call(function) = inst.op else { return None };
        let body = case.kernel.functions[usize::from(function)].body.clone();
        Some(edit(move |case| {
            case.kernel.inline(site, &body);
            case.kernel.remove_unreachable_blocks();
            // The jumps into the copy and out of it would make it no smaller.
            super::control::merge_all_blocks(case);
        }))
    };
    case.kernel.sited_insts().filter_map(inline).collect()
}

/// A function loses a parameter, its result, or the struct that its parameters are in.
pub(super) fn simplify_signatures(case: &Case) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (position, function) in case.kernel.functions.iter().enumerate() {
        edits.push(edit(move |case| case.kernel.functions[position].packed = 0));
        edits.push(edit(move |case| remove_result(&mut case.kernel, position)));
        let parameters = (0..function.body.parameters().len()).rev();
        edits
            .extend(parameters.map(|index| {
                edit(move |case| remove_parameter(&mut case.kernel, position, index))
            }));
    }
    edits
}

fn remove_parameter(kernel: &mut Kernel, position: usize, index: usize) {
    let function = &mut kernel.functions[position];
    let is_packed = index + function.packed >= function.body.parameters().len();
    if function.body.remove_parameter(index) {
        function.packed -= usize::from(is_packed);
        for_each_body(kernel, |body| {
            let insts = body.blocks.values_mut().flat_map(|block| &mut block.insts);
            insts
                .filter(|inst| inst.op == Op::Call(position as u8))
                .for_each(|call| _ = call.operands.remove(index));
        });
    }
}

fn remove_result(kernel: &mut Kernel, position: usize) {
    let function = &mut kernel.functions[position];
    function.result = None;
    function
        .body
        .blocks
        .values_mut()
        .for_each(|block| block.insts.retain(|inst| inst.op != Op::Yield));
    for_each_body(kernel, |body| {
        let insts = body.blocks.values_mut().flat_map(|block| &mut block.insts);
        let calls = insts.filter(|inst| inst.op == Op::Call(position as u8));
        for result in calls.filter_map(|call| call.result.take()).collect::<Vec<_>>() {
            let zero = body.constant(body.ty(result), 0);
            replace(body, result, zero);
        }
    });
}

pub(super) fn for_each_body(kernel: &mut Kernel, mut change: impl FnMut(&mut Kernel)) {
    kernel.functions.iter_mut().for_each(|function| change(&mut function.body));
    change(kernel);
}

/// The edits that a mutator of kernels has for the kernel, and then for each function.
pub(super) fn in_each_body(mutator: Mutator, case: &Case) -> Vec<Edit> {
    let as_case = |body| Case::new(body, [1; 3], [1; 3], Vec::new());
    let mut edits = mutator(case);
    for (position, function) in case.kernel.functions.iter().enumerate().rev() {
        edits.extend(mutator(&as_case(function.body.clone())).into_iter().map(|inner| {
            edit(move |case| {
                let body = &mut case.kernel.functions[position].body;
                let mut wrapped = as_case(std::mem::replace(body, Kernel::new("")));
                inner(&mut wrapped);
                *body = wrapped.kernel;
            })
        }));
    }
    edits
}
