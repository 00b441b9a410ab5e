//! `promote-indexed`: lets a small private array move into registers although it is indexed at run time.
//!
//! A load becomes a choice among all the elements, and a store offers its value to each. That leaves
//! only constant offsets, and `promote` does the rest. It runs after `unroll`, which makes many indices
//! constant for nothing.
//!
//! Invariants:
//! - An access that was inside its array, and aligned, reaches the same element.
//! - An element that is not chosen may be undefined, and a store gives it back what it had. So no
//!   access may be narrower than an element, which could leave one partly defined.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Cfg;
use genlab_ir::{Binary, Builder, Cast, Compare, Kernel, Op, Origin, Scalar, Space, Type, Value};

use super::facts::{Definitions, dwords};
use super::rewrite::{Rewritten, rewrite_all};

/// The instructions that it is worth to save a load from memory. To save a store is worth none, since
/// nothing waits for one.
const WORTH_OF_LOAD: usize = 16;
/// The most registers for each lane that the arrays of a kernel may take, in dwords.
const MAX_DWORDS: usize = 16;
/// The most accesses of an array that are rewritten.
const MAX_ACCESSES: usize = 24;

/// Where a private pointer points.
#[derive(Clone, Copy)]
struct Place {
    array: Value,
    is_indexed: bool,
}

/// What is done with an array.
#[derive(Clone, Default)]
struct Usage {
    /// The type of each access whose offset is not constant.
    indexed: Vec<Type>,
    /// How many of those are loads.
    indexed_loads: usize,
    /// All loads.
    loads: usize,
    /// The sizes of the elements of all accesses, or-ed together.
    sizes: u32,
    escapes: bool,
}

pub(crate) fn promote_indexed(kernel: &mut Kernel) -> bool {
    let (places, usages) = survey(kernel);
    let (mut chosen, mut room) = (SecondaryMap::<Value, u32>::new(), MAX_DWORDS);
    for (array, Usage { indexed, indexed_loads, loads, sizes, escapes }) in usages.iter() {
        let Some(&ty) = indexed.first().filter(|ty| !escapes && !ty.is_vector()) else { continue };
        let len = size(kernel, array) / ty.bytes();
        // A load selects once for each element, and a store compares too.
        let cost = len as usize * (indexed_loads + 2 * (indexed.len() - indexed_loads));
        if (1..=WORTH_OF_LOAD * loads).contains(&cost)
            && sizes.is_multiple_of(ty.bytes())
            && indexed.len() <= MAX_ACCESSES
            && indexed.iter().all(|&other| other == ty)
            && let Some(left) = room.checked_sub(len as usize * dwords(ty))
        {
            (chosen[array], room) = (len, left);
        }
    }
    if room == MAX_DWORDS {
        return false;
    }
    let definitions = Definitions::new(kernel);
    let rewritten = rewrite_all(kernel, |b, inst| {
        let place = inst.operands.first().and_then(|&pointer| places[pointer]);
        let (Some(Place { array, is_indexed: true }), Some(ty)) = (place, b.kernel.accessed(inst))
        else {
            return Rewritten::Kept;
        };
        if chosen[array] == 0 {
            return Rewritten::Kept;
        }
        let offset = offset_in_array(b, &definitions, inst.operands[0]);
        let access = Access { array, len: chosen[array], ty, offset };
        Rewritten::Replaced(match inst.op {
            Op::Load => Some(access.load(b)),
            _ => {
                access.store(b, inst.operands[1]);
                None
            }
        })
    });
    rewritten.expect("it adds a bounded number of instructions")
}

fn size(kernel: &Kernel, value: Value) -> u32 {
    match kernel.origin(value) {
        Origin::Array { bytes, .. } if kernel.ty(value).space() == Some(Space::Private) => bytes,
        _ => 0,
    }
}

fn survey(kernel: &Kernel) -> (SecondaryMap<Value, Option<Place>>, SecondaryMap<Value, Usage>) {
    let mut places = SecondaryMap::<Value, Option<Place>>::new();
    let mut usages = SecondaryMap::<Value, Usage>::new();
    let mut arrays = kernel.values().filter(|&value| size(kernel, value) > 0).peekable();
    if arrays.peek().is_none() {
        return (places, usages);
    }
    arrays.for_each(|array| places[array] = Some(Place { array, is_indexed: false }));
    for &block in Cfg::new(kernel).order() {
        let data = &kernel.blocks[block];
        for inst in &data.insts {
            let place = inst.operands.first().and_then(|&pointer| places[pointer]);
            let understood = match (place, inst.op, inst.result) {
                (Some(Place { array, is_indexed }), Op::Offset, Some(result)) => {
                    let is_indexed = is_indexed || kernel.as_constant(inst.operands[1]).is_none();
                    places[result] = Some(Place { array, is_indexed });
                    1
                }
                (Some(Place { array, is_indexed }), Op::Load | Op::Store, _) => {
                    let (usage, ty) = (&mut usages[array], kernel.accessed(inst));
                    usage.indexed.extend(ty.filter(|_| is_indexed));
                    usage.indexed_loads += usize::from(is_indexed && inst.op == Op::Load);
                    usage.loads += usize::from(inst.op == Op::Load);
                    usage.sizes |= ty.map_or(0, |ty| ty.element().bytes());
                    1
                }
                _ => 0,
            };
            for place in inst.operands[understood..].iter().filter_map(|&value| places[value]) {
                usages[place.array].escapes = true;
            }
        }
        for place in data.terminator.uses().filter_map(|value| places[value]) {
            usages[place.array].escapes = true;
        }
    }
    (places, usages)
}

/// As a word, since one instruction compares twice as many of those.
fn offset_in_array(b: &mut Builder<'_>, definitions: &Definitions, mut pointer: Value) -> Value {
    let mut sum = b.kernel.constant(Scalar::I32, 0);
    while let Some((Op::Offset, &[base, bytes])) = definitions.get(pointer) {
        (pointer, sum) = (base, b.binary(Binary::Add, sum, bytes));
    }
    b.formula([sum], |[sum]| sum.cast(Cast::Trunc, Scalar::I16))
}

struct Access {
    array: Value,
    len: u32,
    ty: Type,
    offset: Value,
}

impl Access {
    /// Each bit of the index halves the elements that are left.
    fn load(&self, b: &mut Builder<'_>) -> Value {
        let element = |index| {
            let pointer = self.pointer_to(b, index);
            b.load(pointer, self.ty)
        };
        let (mut left, mut bit) = (Vec::from_iter((0..self.len).map(element)), self.ty.bytes());
        while left.len() > 1 {
            let masked = b.binary_with(Binary::And, self.offset, bit.into());
            let is_odd = b.compare_with(Compare::Ne, masked, 0);
            let choose = |pair: &[Value]| match *pair {
                [even, odd] => b.select(is_odd, odd, even),
                _ => pair[0],
            };
            (left, bit) = (left.chunks(2).map(choose).collect(), 2 * bit);
        }
        left[0]
    }

    fn store(&self, b: &mut Builder<'_>, value: Value) {
        for index in 0..self.len {
            let pointer = self.pointer_to(b, index);
            let old = b.load(pointer, self.ty);
            let is_there =
                b.compare_with(Compare::Eq, self.offset, (index * self.ty.bytes()).into());
            let new = b.select(is_there, value, old);
            b.store(pointer, new);
        }
    }

    fn pointer_to(&self, b: &mut Builder<'_>, index: u32) -> Value {
        let bytes = b.kernel.constant(Scalar::I32, (index * self.ty.bytes()).into());
        b.offset(self.array, bytes)
    }
}
