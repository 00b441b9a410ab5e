//! `generic`: rids the kernel of generic pointers.
//!
//! One that can only have come from one space becomes a pointer of that space. Any other becomes an
//! `i64`: a global address, or a local or private one under a *tag* in the high dword. An access
//! through that is a branch on the tag, among the spaces that it may have come from. In memory,
//! every generic pointer has the second form. Null is 0 in both.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Groups;
use genlab_ir::{
    Binary, Builder, Cast, Compare, Edge, Inst, Kernel, Op, Origin, Scalar, Space, Terminator,
    Type, Value,
};

use super::rewrite::{Rewritten, rewrite_all};
use crate::Error;
use crate::bugs::plant;

const GENERIC: Type = Scalar::Pointer(Space::Generic).times(1);
/// No global address has either as its high dword.
const TAGS: [(Space, u64); 2] = [(Space::Local, 0x4000_0080), (Space::Private, 0x2000_0080)];
/// Global memory comes last, as what is left when no tag matches.
const SPACES: [Space; 3] = [Space::Local, Space::Private, Space::Global];

/// A bit for each of [`SPACES`]. Null and what is undefined come from none.
#[derive(Clone, Copy, Default, PartialEq)]
struct Spaces(u8);

impl Spaces {
    fn of(spaces: impl IntoIterator<Item = Space>) -> Self {
        let bit = |space| SPACES.iter().position(|&other| other == space).map_or(0, |at| 1 << at);
        Self(spaces.into_iter().fold(0, |bits, space| bits | bit(space)))
    }

    fn iter(self) -> impl Iterator<Item = Space> {
        SPACES.into_iter().filter(move |&space| self.0 & Self::of([space]).0 != 0)
    }

    /// The type that holds such a pointer.
    fn held_as(self) -> Scalar {
        match self.0.count_ones() {
            0 | 1 => Scalar::Pointer(self.iter().next().unwrap_or(Space::Global)),
            _ => Scalar::I64,
        }
    }
}

pub(crate) fn resolve(kernel: &mut Kernel) -> Result<bool, Error> {
    let generic: Vec<Value> =
        kernel.values().filter(|&value| kernel.ty(value) == GENERIC).collect();
    if generic.is_empty() {
        return Ok(false);
    }
    let mut resolver = Resolver { spaces: infer(kernel), is_generic: SecondaryMap::new() };
    for &value in &generic {
        resolver.is_generic[value] = true;
        if kernel.is_computed(value) {
            kernel.retype(value, resolver.spaces[value].held_as().into());
        }
    }
    rewrite_all(kernel, |b, inst| resolver.inst(b, inst))?;
    for block in kernel.blocks.keys() {
        let mut terminator = std::mem::take(&mut kernel.blocks[block].terminator);
        for Edge { target, arguments } in terminator.edges_mut() {
            for (phi, argument) in kernel.blocks[*target].phis.clone().into_iter().zip(arguments) {
                if resolver.is_generic[phi] {
                    let to = kernel.ty(phi).element();
                    *argument = convert(&mut Builder::new(kernel, block), *argument, to);
                }
            }
        }
        kernel.blocks[block].terminator = terminator;
    }
    Ok(true)
}

/// Where each generic pointer may have come from.
fn infer(kernel: &Kernel) -> SecondaryMap<Value, Spaces> {
    let is_generic = |value: Value| kernel.ty(value) == GENERIC;
    let makers = || {
        kernel.insts().filter_map(|inst| Some((inst, inst.result.filter(|&it| is_generic(it))?)))
    };
    // What is read from memory may be any that the kernel has made, or a buffer's address.
    let made = makers().filter(|(inst, _)| inst.op == Op::Generic);
    let made = made.filter_map(|(inst, _)| kernel.ty(inst.operands[0]).space());
    let anywhere = Spaces::of(made.chain([Space::Global]));

    let (mut spaces, mut pending) = (SecondaryMap::<Value, Spaces>::new(), Vec::new());
    let mut flows = kernel.phi_inputs();
    flows.retain(|&(phi, _)| is_generic(phi));
    plant!(SpaceFromTwoEdges => forget_later_edges(&mut flows));
    for (inst, result) in makers() {
        match inst.op {
            Op::Offset | Op::Select => {
                flows.extend(inst.operands.iter().map(|&from| (result, from)))
            }
            Op::Generic => spaces[result] = Spaces::of(kernel.ty(inst.operands[0]).space()),
            _ => spaces[result] = anywhere,
        }
        pending.push(result);
    }
    let readers = Groups::new(kernel.values().len(), flows.iter().map(|&(to, from)| (from, to)));
    while let Some(value) = pending.pop() {
        for &reader in &readers[value] {
            let joined = Spaces(spaces[reader].0 | spaces[value].0);
            if std::mem::replace(&mut spaces[reader], joined) != joined {
                pending.push(reader);
            }
        }
    }
    spaces
}

/// The mistake of [`crate::Bug::SpaceFromTwoEdges`].
fn forget_later_edges(flows: &mut Vec<(Value, Value)>) {
    let mut seen = SecondaryMap::<Value, u32>::new();
    flows.retain(|&(phi, _)| {
        seen[phi] += 1;
        seen[phi] <= 2
    });
}

struct Resolver {
    spaces: SecondaryMap<Value, Spaces>,
    /// Whether a value was a generic pointer.
    is_generic: SecondaryMap<Value, bool>,
}

impl Resolver {
    fn inst(&self, b: &mut Builder<'_>, inst: &mut Inst) -> Rewritten {
        if !inst.operands.iter().chain(&inst.result).any(|&value| self.is_generic[value]) {
            return Rewritten::Kept;
        }
        let (first, to) = (inst.operands[0], inst.result.map(|result| b.kernel.ty(result)));
        let value = match (inst.op, to) {
            (Op::Load | Op::Store | Op::Atomic(_), _) => {
                return Rewritten::Replaced(self.access(b, inst));
            }
            (Op::Generic, _) => first,
            (Op::Specific, Some(ty)) => {
                let (pointer, null) = (convert(b, first, ty.element()), b.kernel.constant(ty, 0));
                let is_there = self.points_to(b, first, ty.space().unwrap_or(Space::Global));
                b.select(is_there, pointer, null)
            }
            (Op::PointsTo(space), _) => self.points_to(b, first, space),
            (Op::Offset, Some(ty)) => {
                let pointer = convert(b, first, ty.element());
                let bytes = b.resize(Cast::SExt, inst.operands[1], ty.element().as_integer());
                match ty.space() {
                    Some(_) => b.offset(pointer, bytes),
                    None => b.binary(Binary::Add, pointer, bytes),
                }
            }
            (Op::Select, Some(ty)) => {
                let [x, y] = [1, 2].map(|arm| convert(b, inst.operands[arm], ty.element()));
                b.select(first, x, y)
            }
            (Op::Compare(relation), _) => {
                let both = Spaces(self.spaces[first].0 | self.spaces[inst.operands[1]].0);
                let [x, y] = [0, 1].map(|side| convert(b, inst.operands[side], both.held_as()));
                b.compare(relation, x, y)
            }
            (Op::Bitcast, Some(ty)) => {
                let bits = self.in_memory(b, first);
                b.bitcast(bits, ty)
            }
            (op, _) => unreachable!("`{op}` takes no generic pointer"),
        };
        Rewritten::Replaced(Some(value))
    }

    fn in_memory(&self, b: &mut Builder<'_>, value: Value) -> Value {
        if self.is_generic[value] { convert(b, value, Scalar::I64) } else { value }
    }

    fn points_to(&self, b: &mut Builder<'_>, pointer: Value, space: Space) -> Value {
        let spaces = self.spaces[pointer];
        if spaces.iter().all(|other| other != space) {
            return b.kernel.constant(Scalar::Bool, 0);
        }
        if spaces.held_as() == Scalar::I64 && space != Space::Global {
            return has_tag(b, pointer, space);
        }
        let is_some = b.compare_with(Compare::Ne, pointer, 0);
        spaces.iter().filter(|&other| other != space).fold(is_some, |is_there, other| {
            let is_elsewhere = has_tag(b, pointer, other);
            b.formula([is_there, is_elsewhere], |[is_there, is_elsewhere]| is_there & !is_elsewhere)
        })
    }

    /// A load, a store or an atomic. A generic pointer that it reads may be held in any way, since
    /// one that can only be global has the same bits in both forms.
    fn access(&self, b: &mut Builder<'_>, inst: &Inst) -> Option<Value> {
        let (pointer, ty) = (inst.operands[0], inst.result.map(|result| b.kernel.ty(result)));
        let mut operands = inst.operands.clone();
        operands[1..].iter_mut().for_each(|data| *data = self.in_memory(b, *data));
        let mut through = |b: &mut Builder<'_>, pointer| {
            let result = ty.map(|ty| b.kernel.add_value(ty));
            operands[0] = pointer;
            b.kernel.append(b.block, inst.op, &operands, result);
            result
        };
        if !self.is_generic[pointer] {
            return through(b, pointer);
        }
        // OpenCL has no atomics on private memory.
        let is_possible =
            |&space: &Space| space != Space::Private || !matches!(inst.op, Op::Atomic(_));
        let mut spaces: Vec<Space> = self.spaces[pointer].iter().filter(is_possible).collect();
        let last = spaces.pop().unwrap_or(Space::Global);
        let join = (!spaces.is_empty()).then(|| b.kernel.add_block());
        let mut arm = |b: &mut Builder<'_>, space| {
            let pointer = convert(b, pointer, Scalar::Pointer(space));
            let result = through(b, pointer);
            join.into_iter()
                .for_each(|target| b.jump(Edge { target, arguments: Vec::from_iter(result) }));
            result
        };
        for space in spaces {
            let ([there, elsewhere], is_there) =
                (b.kernel.add_blocks(), has_tag(b, pointer, space));
            b.end(Terminator::branch(is_there, there, elsewhere));
            b.block = there;
            arm(b, space);
            b.block = elsewhere;
        }
        let result = arm(b, last);
        let Some(join) = join else { return result };
        b.block = join;
        ty.map(|ty| b.kernel.add_phi(join, ty))
    }
}

fn tag(space: Space) -> Option<u64> {
    TAGS.iter().find(|(known, _)| *known == space).map(|&(_, tag)| tag)
}

fn has_tag(b: &mut Builder<'_>, tagged: Value, space: Space) -> Value {
    b.formula([tagged], |[x]| {
        (x >> 32).cast(Cast::Trunc, Scalar::I32).is(Compare::Eq, tag(space).unwrap_or(0))
    })
}

/// A pointer in another of its forms. Between two spaces, only null keeps its meaning.
fn convert(b: &mut Builder<'_>, pointer: Value, to: Scalar) -> Value {
    let from = b.kernel.ty(pointer);
    match b.kernel.origin(pointer) {
        _ if from == to.into() => pointer,
        Origin::Undef => b.kernel.undef(to),
        Origin::Any | Origin::Constant(_) => b.kernel.constant(to, 0),
        _ => b.formula([pointer], |[pointer]| {
            let bits = pointer.bits().resize(Cast::ZExt, to.as_integer());
            match from.space().and_then(tag).filter(|_| to == Scalar::I64) {
                Some(tag) => (bits | tag << 32).unless(pointer.is(Compare::Eq, 0), 0),
                None => bits.reinterpret(to),
            }
        }),
    }
}
