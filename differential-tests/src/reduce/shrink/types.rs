//! Edits that give a web of values a simpler type.

use cranelift_entity::EntitySet;
use genlab_ir::{Inst, Kernel, Op, Scalar, SubGroup, Type, Value};

use super::{Edit, edit};
use crate::case::Case;

pub(super) fn shorten_vectors(case: &Case) -> Vec<Edit> {
    let to = |len: usize| move |ty: Type| ty.element().times(len);
    [2, 4].into_iter().flat_map(|len| retype_webs(case, Type::len, to(len))).collect()
}

pub(super) fn use_plain_integers(case: &Case) -> Vec<Edit> {
    retype_webs(case, Type::element, |ty| ty.with_element(Scalar::I32))
}

/// An edit for each web: the values that meet in instructions and phis, and agree in `aspect`.
fn retype_webs<A: PartialEq + 'static>(
    case: &Case,
    aspect: fn(Type) -> A,
    simpler: impl Fn(Type) -> Type + Copy + 'static,
) -> Vec<Edit> {
    let kernel = &case.kernel;
    let mut meetings: Vec<Vec<Value>> =
        kernel.phi_inputs().into_iter().map(|pair| <[_; 2]>::from(pair).into()).collect();
    meetings
        .extend(kernel.insts().map(|inst| data(inst).iter().copied().chain(inst.result).collect()));

    let (mut edits, mut seen) = (Vec::new(), EntitySet::new());
    for start in kernel.definitions() {
        let ty = kernel.ty(start);
        let is_worthwhile =
            simpler(ty) != ty && simpler(ty).len() <= ty.len() && ty.space().is_none();
        if !is_worthwhile || !seen.insert(start) {
            continue;
        }
        let (mut web, mut next) = (vec![start], 0);
        while let Some(&member) = web.get(next) {
            let neighbours =
                meetings.iter().filter(|values| values.contains(&member)).flatten().copied();
            let alike = neighbours.filter(|&value| {
                kernel.is_computed(value) && aspect(kernel.ty(value)) == aspect(ty)
            });
            web.extend(alike.filter(|&value| seen.insert(value)));
            next += 1;
        }
        edits.push(edit(move |case| {
            retype(&mut case.kernel, &web, |other| aspect(other) == aspect(ty), simpler)
        }));
    }
    edits
}

/// The operands without the index.
fn data(inst: &Inst) -> &[Value] {
    let has_index = matches!(
        inst.op,
        Op::Extract
            | Op::Insert
            | Op::SubGroup(SubGroup::Broadcast | SubGroup::Shuffle | SubGroup::ShuffleXor)
    );
    &inst.operands[..inst.operands.len() - usize::from(has_index)]
}

fn retype(
    kernel: &mut Kernel,
    web: &[Value],
    is_alike: impl Fn(Type) -> bool,
    simpler: impl Fn(Type) -> Type,
) {
    let new: Vec<Value> =
        web.iter().map(|&old| kernel.add_value(simpler(kernel.ty(old)))).collect();
    let mut blocks = std::mem::take(&mut kernel.blocks);
    // Beside a member of the web, a literal or a parameter becomes a literal of the new type.
    let convert =
        |kernel: &mut Kernel, value: &mut Value| match web.iter().position(|old| old == value) {
            Some(position) => *value = new[position],
            None if is_alike(kernel.ty(*value)) && !kernel.is_computed(*value) => {
                *value = kernel
                    .constant(simpler(kernel.ty(*value)), kernel.as_constant(*value).unwrap_or(1));
            }
            None => {}
        };

    let phis: Vec<Vec<Value>> = blocks.values().map(|block| block.phis.clone()).collect();
    for block in blocks.values_mut() {
        block.phis.iter_mut().for_each(|phi| convert(kernel, phi));
        for inst in block.insts.iter_mut().filter(|inst| {
            inst.operands.iter().chain(&inst.result).any(|value| web.contains(value))
        }) {
            let count = data(inst).len();
            inst.operands[..count]
                .iter_mut()
                .chain(&mut inst.result)
                .for_each(|value| convert(kernel, value));
            if let Some(index) =
                inst.operands.get(count).and_then(|&index| kernel.as_constant(index))
                && !matches!(inst.op, Op::SubGroup(_))
            {
                inst.operands[count] =
                    kernel.constant(Scalar::I32, index % kernel.ty(inst.operands[0]).len() as u64);
            }
            if let (Op::Cast(..), Some(result)) = (inst.op, inst.result)
                && kernel.ty(result) == kernel.ty(inst.operands[0])
            {
                inst.op = Op::Bitcast;
            }
        }
        for edge in block.terminator.edges_mut() {
            let pairs = phis[edge.target.as_u32() as usize].iter().zip(&mut edge.arguments);
            pairs
                .filter(|(phi, _)| web.contains(phi))
                .for_each(|(_, argument)| convert(kernel, argument));
        }
    }
    kernel.blocks = blocks;
}
