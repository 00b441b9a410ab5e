//! Congruence classes: which values share a variable, and at what offset.
//!
//! Two elements *interfere* if they are live at once and may hold different bits. Elements that are
//! copies of one original, through casts, inserts and extracts, hold the same bits wherever both are
//! live. An element that is known to be undefined holds none, and takes no cell. Variables are
//! merged only if no cell gets two elements that interfere.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use genlab_ir::interpret::Home;
use genlab_ir::{Kernel, Origin, Value};

use super::Uniformity;
use super::liveness::Point;
use crate::bugs::plant;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Variable(u32);
entity_impl!(Variable, "variable");

/// The storage of one element, for each lane or once for the thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cell(u32);
entity_impl!(Cell);

/// Where a value starts. It prints as the name of its variable.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub variable: u32,
    pub is_uniform: bool,
    pub offset: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_uniform { 'u' } else { 'v' }, self.variable)
    }
}

/// The element of a value that first computed some bits.
type Original = (Value, usize);

/// What a cell holds when: disjoint ranges by their start, each with its end and its bits.
#[derive(Clone, Debug, Default)]
struct Occupancy(BTreeMap<Point, (Point, Original)>);

impl Occupancy {
    fn overlapping(
        &self,
        range: Range<Point>,
    ) -> impl Iterator<Item = (&Point, &(Point, Original))> {
        self.0.range(..range.end).rev().take_while(move |(_, (end, _))| *end > range.start)
    }

    fn interferes_with(&self, residents: &Self) -> bool {
        let interferes = |(&start, &(end, bits))| {
            residents.overlapping(start..end).any(|(_, other)| other.1 != bits)
        };
        plant!(SwapCheckSkipped => return self.0.iter().take(1).any(interferes));
        self.0.iter().any(interferes)
    }

    /// Whatever the range overlaps must hold the same bits.
    fn add(&mut self, mut range: Range<Point>, bits: Original) {
        while let Some((&start, &(end, _))) = { self.overlapping(range.clone()).next() } {
            self.0.remove(&start);
            range = range.start.min(start)..range.end.max(end);
        }
        self.0.insert(range.start, (range.end, bits));
    }
}

#[derive(Clone, Debug)]
struct VariableData {
    first_cell: u32,
    len: usize,
    /// Booleans have cells of their own kind.
    element_bits: u32,
    is_uniform: bool,
    members: Vec<Value>,
    /// One for each cell. Computed on first need.
    occupancy: Vec<Occupancy>,
}

#[derive(Clone, Debug)]
pub(crate) struct Storage {
    variables: PrimaryMap<Variable, VariableData>,
    places: SecondaryMap<Value, Option<(Variable, usize)>>,
    /// Each value's entries in `originals`.
    elements: SecondaryMap<Value, Range<usize>>,
    originals: Vec<Option<Original>>,
}

impl Storage {
    /// Gives each computed value a variable of its own. Definitions must precede their uses.
    pub fn new(kernel: &Kernel, uniformity: &Uniformity) -> Self {
        let (variables, places, elements, originals) = Default::default();
        let mut storage = Self { variables, places, elements, originals };
        for block in kernel.blocks.values() {
            let results = block.insts.iter().filter_map(|inst| Some((inst.result?, Some(inst))));
            for (value, inst) in block.phis.iter().map(|&phi| (phi, None)).chain(results) {
                let (ty, first) = (kernel.ty(value), storage.originals.len());
                for element in 0..ty.len() {
                    let copied = inst.and_then(|inst| kernel.copied_element(inst, element));
                    storage.originals.push(match copied {
                        Some((from, _)) if kernel.origin(from) == Origin::Undef => None,
                        Some((from, index)) if kernel.is_computed(from) => {
                            storage.original(from, index)
                        }
                        _ => Some((value, element)),
                    });
                }
                let variable = storage.variables.push(VariableData {
                    first_cell: first as u32,
                    len: ty.len(),
                    element_bits: ty.element().bits(),
                    is_uniform: uniformity.is_uniform(value),
                    members: vec![value],
                    occupancy: Vec::new(),
                });
                storage.places[value] = Some((variable, 0));
                storage.elements[value] = first..first + ty.len();
            }
        }
        storage
    }

    /// The cell of an element of a computed value; `None` if the element is known to be undefined.
    pub fn cell(&self, value: Value, element: usize) -> Option<Cell> {
        let (variable, offset) = self.places[value]?;
        self.original(value, element)?;
        Some(Cell(self.variables[variable].first_cell + (offset + element) as u32))
    }

    /// Whether `part` starts at element `offset` of `base`.
    pub fn is_at(&self, part: Value, base: Value, offset: usize) -> bool {
        self.places[base]
            .is_some_and(|(variable, start)| self.places[part] == Some((variable, start + offset)))
    }

    /// Puts element 0 of `part` at element `offset` of `base`, unless that could change a result.
    /// Says whether it moved anything.
    pub fn share(
        &mut self,
        part: Value,
        base: Value,
        offset: usize,
        ranges: impl FnMut(Value) -> Vec<Range<Point>>,
    ) -> bool {
        // Constants have no storage, and arguments stay where the thread's payload has them.
        let (Some(mut inner), Some(mut outer)) = (self.places[part], self.places[base]) else {
            return false;
        };
        outer.1 += offset;
        let size =
            |(variable, _)| (self.variables[variable].len, self.variables[variable].members.len());
        if size(inner) > size(outer) {
            std::mem::swap(&mut inner, &mut outer);
        }
        let (small, large) = (&self.variables[inner.0], &self.variables[outer.0]);
        // A value has one base, so one variable must lie wholly within the other.
        let Some(shift) =
            outer.1.checked_sub(inner.1).filter(|shift| shift + small.len <= large.len)
        else {
            return false;
        };
        let kind = |data: &VariableData| (data.element_bits, data.is_uniform);
        if inner.0 == outer.0 || kind(small) != kind(large) {
            return false;
        }

        self.join(inner.0, (outer.0, shift), ranges)
    }

    /// Merges one variable into another that has room for it, unless they interfere.
    fn join(
        &mut self,
        small: Variable,
        (large, shift): (Variable, usize),
        mut ranges: impl FnMut(Value) -> Vec<Range<Point>>,
    ) -> bool {
        self.find_occupancy(small, &mut ranges);
        self.find_occupancy(large, &mut ranges);
        let [newcomers, residents] = [small, large].map(|it| &self.variables[it].occupancy);
        let mut cells = newcomers.iter().zip(&residents[shift..]);
        let interferes = cells.any(|(newcomers, residents)| newcomers.interferes_with(residents));
        if !interferes {
            self.merge(small, large, shift);
        }
        !interferes
    }

    /// Each computed value, with where it lives.
    pub fn places(&self) -> impl Iterator<Item = (Value, Place)> {
        self.places.iter().filter_map(|(value, &place)| {
            let (variable, offset) = place?;
            let is_uniform = self.variables[variable].is_uniform;
            Some((value, Place { variable: variable.0, is_uniform, offset }))
        })
    }

    /// Moves values that each have a variable of their own to some places. Fails with the first that
    /// cannot live there, any other that is in its way, and why.
    pub fn arrange(
        &mut self,
        mut places: Vec<(Value, Place)>,
        mut ranges: impl FnMut(Value) -> Vec<Range<Point>>,
    ) -> Result<(), ((Value, Option<Value>), String)> {
        let own = |storage: &Self, value| storage.places[value].expect("it is computed").0;
        // Each variable starts with a member that fills it, and if it can, with the one it is named after.
        places.sort_by_key(|&(value, Place { variable, offset, .. })| {
            let own = own(self, value);
            (variable, offset > 0, Reverse(self.variables[own].len), own.0 != variable, own.0)
        });
        for members in places.chunk_by(|a, b| a.1.variable == b.1.variable) {
            let whole = own(self, members[0].0);
            for &(value, place @ Place { is_uniform, offset, .. }) in members {
                let part = own(self, value);
                let (small, large) = (&self.variables[part], &self.variables[whole]);
                let flaw = match (is_uniform, small.is_uniform) {
                    (true, false) => "may differ from lane to lane, and so cannot live in",
                    (false, true) => "is uniform, and so cannot live in",
                    _ if small.is_uniform != large.is_uniform => "is not as uniform as the rest of",
                    _ if small.element_bits != large.element_bits => "has other elements than",
                    _ if offset + small.len > large.len => "reaches past the end of",
                    _ if part == whole || self.join(part, (whole, offset), &mut ranges) => continue,
                    _ => {
                        let other = self.rival(part, (whole, offset), &mut ranges);
                        let name = other.map_or("other bits".into(), |it| it.to_string());
                        return Err((
                            (value, other),
                            format!("is live at once with {name} in `{place}`"),
                        ));
                    }
                };
                return Err(((value, None), format!("{flaw} `{place}`")));
            }
        }
        Ok(())
    }

    /// The member of a variable that interferes with another variable, if that were to join it.
    fn rival(
        &self,
        small: Variable,
        (large, shift): (Variable, usize),
        mut ranges: impl FnMut(Value) -> Vec<Range<Point>>,
    ) -> Option<Value> {
        self.variables[large].members.iter().copied().find(|&member| {
            let (live, start) =
                (ranges(member), self.places[member].map_or(0, |(_, offset)| offset));
            (shift..).zip(&self.variables[small].occupancy).any(|(cell, newcomers)| {
                let element =
                    cell.checked_sub(start).filter(|&it| it < self.elements[member].len());
                element.and_then(|it| self.original(member, it)).is_some_and(|bits| {
                    live.iter()
                        .flat_map(|it| newcomers.overlapping(it.clone()))
                        .any(|(_, it)| it.1 != bits)
                })
            })
        })
    }

    /// The first value with an element that only one of the two takes for undefined.
    pub fn first_abandoned(&self, other: &Self) -> Option<Value> {
        let differs = |range: Range<usize>| self.originals[range.clone()] != other.originals[range];
        let values = self.elements.iter().filter(|&(_, range)| differs(range.clone()));
        values.min_by_key(|(_, range)| range.start).map(|(value, _)| value)
    }

    /// Takes an element's cell away, so that nothing writes it.
    pub fn abandon(&mut self, value: Value, element: usize) {
        self.originals[self.elements[value].start + element] = None;
    }

    /// The homes of all computed values, and which cells are uniform.
    pub fn homes(&self) -> (SecondaryMap<Value, Option<Home>>, Vec<bool>) {
        let (mut homes, mut uniform) = (SecondaryMap::new(), Vec::new());
        for data in self.variables.values().filter(|data| !data.members.is_empty()) {
            for &value in &data.members {
                let first =
                    (uniform.len() + self.places[value].map_or(0, |(_, offset)| offset)) as u32;
                let originals = self.originals[self.elements[value].clone()].iter().rev();
                let kept =
                    originals.fold(0, |mask, original| mask << 1 | u16::from(original.is_some()));
                homes[value] = Some(Home { first, kept });
            }
            uniform.resize(uniform.len() + data.len, data.is_uniform);
        }
        (homes, uniform)
    }

    /// Where a computed value lives: `v3`, `u7[2]` or `v9[0..4]`, with `u` for a uniform variable.
    pub fn describe(&self, value: Value) -> Option<String> {
        let (variable, offset) = self.places[value]?;
        let data = &self.variables[variable];
        let name = Place { variable: variable.0, is_uniform: data.is_uniform, offset }.to_string();
        Some(match self.elements[value].len() {
            len if len == data.len => name,
            1 => format!("{name}[{offset}]"),
            len => format!("{name}[{offset}..{}]", offset + len),
        })
    }

    fn original(&self, value: Value, element: usize) -> Option<Original> {
        self.originals[self.elements[value].start + element]
    }

    /// Only a variable with a single member can still lack its occupancy.
    fn find_occupancy(
        &mut self,
        variable: Variable,
        ranges: impl FnOnce(Value) -> Vec<Range<Point>>,
    ) {
        let data = &mut self.variables[variable];
        if data.occupancy.is_empty() {
            let mut ranges = ranges(data.members[0]);
            ranges.sort_unstable_by_key(|range| range.start);
            ranges.dedup_by(|next, kept| {
                let touches = next.start <= kept.end;
                kept.end = if touches { kept.end.max(next.end) } else { kept.end };
                touches
            });
            let holding = |bits| {
                Occupancy(ranges.iter().map(|range| (range.start, (range.end, bits))).collect())
            };
            let originals = &self.originals[self.elements[data.members[0]].clone()];
            data.occupancy =
                originals.iter().map(|bits| bits.map(holding).unwrap_or_default()).collect();
        }
    }

    fn merge(&mut self, small: Variable, large: Variable, shift: usize) {
        let members = std::mem::take(&mut self.variables[small].members);
        let occupancy = std::mem::take(&mut self.variables[small].occupancy);
        for &member in &members {
            self.places[member] = self.places[member].map(|(_, offset)| {
                plant!(AliasChainOffset if offset > 0 => let shift = offset);
                (large, offset + shift)
            });
        }
        let data = &mut self.variables[large];
        data.members.extend(members);
        for (newcomers, residents) in occupancy.into_iter().zip(&mut data.occupancy[shift..]) {
            newcomers
                .0
                .into_iter()
                .for_each(|(start, (end, bits))| residents.add(start..end, bits));
        }
    }
}
