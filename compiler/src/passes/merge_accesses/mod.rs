//! `merge-accesses`: makes one vector access of a block's neighbouring loads, or neighbouring stores.
//!
//! A merged load stands where the first of its loads did, and a merged store where the last did. A
//! repeated load is its own neighbour, and a private load takes the value that was just stored. A load
//! is also dropped if the only block before its own has [just made it](inherited).
//!
//! Invariants:
//! - A merged access touches exactly the bytes that its parts did, in elements of their size. So it is
//!   out of bounds, misaligned or undefined just where one of them was.
//! - No access moves past a barrier, a fence, an atomic or anything else that is not pure.
//! - No load moves past a store, and no store past any other access, that may reach the same object.
//!   That holds even for other bytes of it, which another lane may be reading: the IR does not say
//!   what is `volatile`. Only the stores of one batch, which never overlap, pass each other.

mod address;
mod inherited;

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_ir::analysis::Cfg;
use genlab_ir::{Block, Builder, Inst, Kernel, Op, Scalar, Space, Type, Value};
use rustc_hash::FxHashMap;

use super::facts::{Definitions, Ranges, per_lane_values};
use crate::bugs::plant;
use address::Base;

/// The most bytes that a lane moves at once, and that a load moves whose lanes share the address.
const PER_LANE_BYTES: i64 = 16;
const UNIFORM_BYTES: i64 = 64;
/// The most instructions that an access moves by, since its value takes registers all the way.
const WINDOW: usize = 384;
/// The most batches that are kept open.
const MAX_OPEN: usize = 24;

#[derive(Clone, Copy)]
struct Access {
    /// In its block.
    index: usize,
    pointer: Value,
    /// From its base.
    start: i64,
    /// What is loaded or stored.
    value: Value,
    ty: Type,
}

impl Access {
    fn end(&self) -> i64 {
        self.start + i64::from(self.ty.bytes())
    }
}

/// Loads or stores from one base, each of which may move to where any other is.
struct Batch {
    op: Op,
    base: Base,
    accesses: Vec<Access>,
}

/// Accesses of a batch that leave no gap, in order of address.
struct Run {
    op: Op,
    accesses: Vec<Access>,
}

struct Merger {
    definitions: Definitions,
    ranges: Ranges,
    per_lane: EntitySet<Value>,
    replacements: SecondaryMap<Value, Option<Value>>,
}

pub(crate) fn merge_accesses(kernel: &mut Kernel) -> bool {
    let cfg = Cfg::new(kernel);
    let mut changed = inherited::drop_loads(kernel, &cfg);
    let (definitions, per_lane) = (Definitions::new(kernel), per_lane_values(kernel));
    let ranges = Ranges::new(kernel, &cfg);
    let mut merger = Merger { definitions, ranges, per_lane, replacements: SecondaryMap::new() };
    for block in kernel.blocks.keys() {
        let (batches, forwarded) = merger.batches(kernel, block);
        let runs: Vec<Run> = batches.into_iter().flat_map(|batch| merger.runs(batch)).collect();
        if !runs.is_empty() || !forwarded.is_empty() {
            merger.rewrite(&mut Builder::new(kernel, block), &runs, &forwarded);
            changed = true;
        }
    }
    kernel.cursor = None;
    kernel.replace_uses(&mut merger.replacements);
    changed
}

impl Merger {
    /// Also gives the positions of the loads whose values are known.
    fn batches(&mut self, kernel: &Kernel, block: Block) -> (Vec<Batch>, Vec<usize>) {
        let (mut open, mut closed, mut forwarded) = (Vec::<Batch>::new(), Vec::new(), Vec::new());
        let insts = kernel.blocks[block].insts.iter().enumerate();
        for (index, inst) in insts.filter(|(_, inst)| !inst.op.is_pure()) {
            let Some((base, access)) = self.access(kernel, index, inst) else {
                closed.append(&mut open);
                continue;
            };
            if let Some(stored) =
                open.iter().find_map(|x| x.forward(kernel, inst.op, &base, access))
            {
                self.replacements[access.value] = Some(stored);
                forwarded.push(index);
                continue;
            }
            closed
                .extend(open.extract_if(.., |batch| batch.ends_at(kernel, inst.op, &base, access)));
            match open.iter_mut().find(|batch| batch.op == inst.op && batch.base == base) {
                Some(batch) => batch.accesses.push(access),
                None => open.push(Batch { op: inst.op, base, accesses: vec![access] }),
            }
            if open.len() > MAX_OPEN {
                closed.push(open.remove(0));
            }
        }
        closed.append(&mut open);
        (closed, forwarded)
    }

    fn access(&self, kernel: &Kernel, index: usize, inst: &Inst) -> Option<(Base, Access)> {
        let (pointer, value) = match (inst.op, &inst.operands[..]) {
            (Op::Load, &[pointer]) => (pointer, inst.result?),
            (Op::Store, &[pointer, value]) => (pointer, value),
            _ => return None,
        };
        let (base, start) = Base::of(kernel, &self.definitions, &self.ranges, pointer)?;
        let ty = kernel.ty(value);
        let is_number = !matches!(ty.element(), Scalar::Pointer(_));
        is_number.then_some((base, Access { index, pointer, start, value, ty }))
    }

    fn runs(&self, Batch { op, mut accesses, .. }: Batch) -> Vec<Run> {
        let size = |access: &Access| i64::from(access.ty.element().bytes());
        let is_uniform = op == Op::Load && !self.per_lane.contains(accesses[0].pointer);
        let most = if is_uniform { UNIFORM_BYTES } else { PER_LANE_BYTES };
        accesses.sort_by_key(|access| (size(access), access.start));
        let mut runs = Vec::<Run>::new();
        for access in accesses {
            let continues = |run: &&mut Run| {
                let first = &run.accesses[0];
                let most = most.min(size(first) * Type::MAX_LEN as i64);
                size(first) == size(&access)
                    && (access.start - first.start) % size(first) == 0
                    && access.start <= run.end()
                    && access.end() <= run.end().max(first.start + most)
            };
            match runs.last_mut().filter(continues) {
                Some(run) => run.accesses.push(access),
                None => runs.push(Run { op, accesses: vec![access] }),
            }
        }
        runs.retain(|run| run.accesses.len() > 1);
        runs
    }

    fn rewrite(&mut self, b: &mut Builder<'_>, runs: &[Run], forwarded: &[usize]) {
        let members: FxHashMap<usize, &Run> =
            runs.iter().flat_map(|run| run.accesses.iter().map(move |x| (x.index, run))).collect();
        let insts = std::mem::take(&mut b.kernel.blocks[b.block].insts);
        for (index, inst) in insts.into_iter().enumerate() {
            b.kernel.cursor = inst.location;
            match members.get(&index) {
                Some(run) if run.anchor().index != index => {}
                Some(run) if run.op == Op::Load => run.load(b, &mut self.replacements),
                Some(run) => run.store(b),
                None if forwarded.binary_search(&index).is_ok() => {}
                None => b.kernel.blocks[b.block].insts.push(inst),
            }
        }
    }
}

impl Batch {
    /// What a load finds, if a store of this batch put it where no other work-item can reach.
    fn forward(&self, kernel: &Kernel, op: Op, base: &Base, load: Access) -> Option<Value> {
        let is_private = kernel.ty(load.pointer).space() == Some(Space::Private);
        let applies = is_private && (self.op, op) == (Op::Store, Op::Load) && self.base == *base;
        let is_same = |store: &&Access| (store.start, store.ty) == (load.start, load.ty);
        applies.then(|| self.accesses.iter().find(is_same))?.map(|store| store.value)
    }

    /// Whether an access keeps all later ones out of this batch.
    fn ends_at(&self, kernel: &Kernel, op: Op, base: &Base, access: Access) -> bool {
        let overlaps = |other: &Access| other.start < access.end() && access.start < other.end();
        plant!(LoadMergedPastStore if (self.op, op) == (Op::Load, Op::Store) => return false);
        access.index - self.accesses[0].index > WINDOW
            || match (self.op, op) {
                (Op::Load, Op::Load) => false,
                (Op::Store, Op::Store) if self.base == *base => self.accesses.iter().any(overlaps),
                _ => self.base.may_share_object(kernel, base),
            }
    }
}

impl Run {
    fn end(&self) -> i64 {
        self.accesses.iter().map(Access::end).fold(i64::MIN, i64::max)
    }

    /// The access whose place the merged one takes.
    fn anchor(&self) -> Access {
        let is_better = |x: &Access, best: &Access| (x.index < best.index) == (self.op == Op::Load);
        self.accesses
            .iter()
            .fold(self.accesses[0], |best, x| if is_better(x, &best) { *x } else { best })
    }

    fn pointer(&self, b: &mut Builder<'_>) -> Value {
        let (lowest, anchor) = (self.accesses[0], self.anchor());
        if lowest.index <= anchor.index {
            return lowest.pointer;
        }
        let width = b.kernel.ty(anchor.pointer).element().as_integer();
        let back = b.kernel.constant(width, (lowest.start - anchor.start).cast_unsigned());
        b.offset(anchor.pointer, back)
    }

    fn load(&self, b: &mut Builder<'_>, replacements: &mut SecondaryMap<Value, Option<Value>>) {
        let (scalar, pointer) = (self.accesses[0].ty.element(), self.pointer(b));
        let position = |at: i64| (at - self.accesses[0].start) as usize / scalar.bytes() as usize;
        let whole = b.load(pointer, scalar.times(position(self.end())));
        for access in &self.accesses {
            let element = |index| element_as(b, whole, index, access.ty.element());
            let elements: Vec<_> =
                (position(access.start)..position(access.end())).map(element).collect();
            replacements[access.value] = Some(b.vector(&elements));
        }
    }

    fn store(&self, b: &mut Builder<'_>) {
        let (scalar, pointer) = (self.accesses[0].ty.element(), self.pointer(b));
        let places = self.accesses.iter().flat_map(|x| (0..x.ty.len()).map(|i| (x.value, i)));
        let elements: Vec<_> = places.map(|(value, i)| element_as(b, value, i, scalar)).collect();
        let whole = b.vector(&elements);
        b.store(pointer, whole);
    }
}

fn element_as(b: &mut Builder<'_>, vector: Value, index: usize, scalar: Scalar) -> Value {
    let element = b.extract(vector, index);
    if b.kernel.ty(element) == scalar.into() { element } else { b.bitcast(element, scalar) }
}
