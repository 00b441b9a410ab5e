//! `promote`: turns private arrays into SSA values.
//!
//! An array qualifies if its address goes nowhere but through constant offsets and generic pointers into
//! loads and stores that stay inside it. Each of its elements becomes a variable. Where accesses cut it in different
//! ways, as in a union, the variables are as small as its smallest element.

use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_ir::analysis::Cfg;
use genlab_ir::{
    Builder, Inst, Kernel, Op, Origin, Scalar, Space, Type, Value, Variable, Variables,
};

/// A place in an array.
type Place = (Value, u32);

pub(crate) fn promote(kernel: &mut Kernel) -> bool {
    // An array whose address was kept in another qualifies once that one is gone.
    let mut changed = false;
    while promote_once(kernel) {
        changed = true;
    }
    changed
}

fn promote_once(kernel: &mut Kernel) -> bool {
    let Survey { places, escaped, elements } = survey(kernel);
    let mut variables = Variables::default();
    let mut slots: BTreeMap<Place, Variable> = BTreeMap::new();
    for array in
        elements.chunk_by(|a, b| a.0.0 == b.0.0).filter(|array| !escaped.contains(array[0].0.0))
    {
        let size = |&(_, scalar): &(Place, Scalar)| scalar.bytes();
        let is_cut_two_ways = array.windows(2).any(|pair| {
            let (first, second) = (pair[0].0.1, pair[1].0.1);
            second < first + size(&pair[0]) && (first, size(&pair[0])) != (second, size(&pair[1]))
        });
        let smallest = array
            .iter()
            .map(|&(_, scalar)| scalar.as_integer())
            .min_by_key(|scalar| scalar.bytes());
        for &((array, start), scalar) in array {
            let unit = smallest.filter(|_| is_cut_two_ways).unwrap_or(scalar);
            for offset in (start..start + scalar.bytes()).step_by(unit.bytes() as usize) {
                slots.entry((array, offset)).or_insert_with(|| variables.declare(unit.into()));
            }
        }
    }
    if slots.is_empty() {
        return false;
    }

    let mut replacements = SecondaryMap::new();
    for block in kernel.blocks.keys() {
        for inst in std::mem::take(&mut kernel.blocks[block].insts) {
            kernel.cursor = inst.location;
            let place = inst.operands.first().and_then(|&pointer| places[pointer]);
            let mut access =
                Access { b: Builder::new(kernel, block), variables: &mut variables, slots: &slots };
            match (place.filter(|&(array, _)| !escaped.contains(array)), inst.op, inst.result) {
                (Some(place), Op::Load, Some(result)) => {
                    replacements[result] = Some(access.load(place, result))
                }
                (Some(place), Op::Store, _) => access.store(place, inst.operands[1]),
                (Some(_), Op::Offset | Op::Generic, _) => {}
                (Some(_), op, _) => unreachable!("`{op}` lets an array escape"),
                (None, ..) => kernel.blocks[block].insts.push(inst),
            }
        }
    }
    kernel.cursor = None;
    variables.finish_replacing(kernel, &mut replacements);
    true
}

#[derive(Default)]
struct Survey {
    /// Where each private pointer points.
    places: SecondaryMap<Value, Option<Place>>,
    /// The arrays that do not qualify.
    escaped: EntitySet<Value>,
    /// Every element that is accessed, in order of place.
    elements: Vec<(Place, Scalar)>,
}

fn survey(kernel: &Kernel) -> Survey {
    let Survey { mut places, mut escaped, mut elements } = Survey::default();
    let size =
        |array| if let Origin::Array { bytes, .. } = kernel.origin(array) { bytes } else { 0 };
    for array in kernel
        .values()
        .filter(|&value| size(value) > 0 && kernel.ty(value).space() == Some(Space::Private))
    {
        places[array] = Some((array, 0));
    }
    for &block in Cfg::new(kernel).order() {
        let data = &kernel.blocks[block];
        for inst @ Inst { op, operands, result, .. } in &data.insts {
            let mut understood = 0;
            match (operands.first().and_then(|&pointer| places[pointer]), op, kernel.accessed(inst))
            {
                (Some((array, start)), Op::Offset, _) => {
                    if let Some((result, bytes)) = result.zip(kernel.as_constant(operands[1])) {
                        (places[result], understood) =
                            (Some((array, start.wrapping_add(bytes as u32))), 1);
                    }
                }
                (place @ Some(_), Op::Generic, _) if let Some(result) = *result => {
                    (places[result], understood) = (place, 1);
                }
                (Some((array, start)), Op::Load | Op::Store, Some(ty)) => {
                    let step = ty.element().bytes();
                    if start.is_multiple_of(step) && start.saturating_add(ty.bytes()) <= size(array)
                    {
                        elements.extend(
                            (0..ty.len() as u32).map(|i| ((array, start + i * step), ty.element())),
                        );
                        understood = 1;
                    }
                }
                _ => {}
            }
            escaped
                .extend(operands[understood..].iter().filter_map(|&value| Some(places[value]?.0)));
        }
        escaped.extend(data.terminator.uses().filter_map(|value| Some(places[value]?.0)));
    }
    elements.sort_by_key(|&(place, _)| place);
    Survey { places, escaped, elements }
}

struct Access<'a> {
    b: Builder<'a>,
    variables: &'a mut Variables,
    slots: &'a BTreeMap<Place, Variable>,
}

impl Access<'_> {
    fn load(&mut self, place: Place, result: Value) -> Value {
        let ty = self.b.kernel.ty(result);
        let element = |index| {
            let slots = self.slots_of(place, ty, index).into_iter();
            let pieces: Vec<Value> =
                slots.map(|slot| self.variables.read(self.b.kernel, self.b.block, slot)).collect();
            let joined = self.b.vector(&pieces);
            self.as_type(joined, ty.element().into())
        };
        let elements: Vec<Value> = (0..ty.len()).map(element).collect();
        self.b.vector(&elements)
    }

    fn store(&mut self, place: Place, value: Value) {
        let ty = self.b.kernel.ty(value);
        for index in 0..ty.len() {
            let (slots, element) = (self.slots_of(place, ty, index), self.b.extract(value, index));
            let pieces =
                self.as_type(element, self.variables.ty(slots[0]).element().times(slots.len()));
            for (position, slot) in slots.into_iter().enumerate() {
                let piece = self.b.extract(pieces, position);
                self.variables.write(self.b.block, slot, piece);
            }
        }
    }

    /// The variables that hold element `index` of a `ty` at `place`.
    fn slots_of(&self, (array, start): Place, ty: Type, index: usize) -> Vec<Variable> {
        let first = start + index as u32 * ty.element().bytes();
        self.slots
            .range((array, first)..(array, first + ty.element().bytes()))
            .map(|(_, &slot)| slot)
            .collect()
    }

    fn as_type(&mut self, value: Value, ty: Type) -> Value {
        if self.b.kernel.ty(value) == ty { value } else { self.b.bitcast(value, ty) }
    }
}
