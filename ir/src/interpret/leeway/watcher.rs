//! Keeps the shades of a run's values and memory.

use arrayvec::ArrayVec;
use rustc_hash::FxHashMap;

use super::Approximations;
use super::pages::Pages;
use super::races::{Contests, Races, WriteKind};
use super::rules::{self, Extent, Known, Objects};
use super::shade::{Byte, Meaning, Object, Shade};
use crate::interpret::image::Image;
use crate::interpret::memory::Memory;
use crate::interpret::trace::{Executed, Observer};
use crate::interpret::{Cause, Error, Region, float};
use crate::{Atomic, Binary, Edge, Kernel, Op, Origin, Scalar, Site, Space, Type, Value};

/// What OpenCL promises of a buffer's address.
const BUFFER_ALIGNMENT: u32 = 128;

pub(super) struct Watcher<'k> {
    pub kernel: &'k Kernel,
    approximations: Approximations,
    pub objects: Objects,
    pub images: FxHashMap<usize, Image>,
    pub prints_open_bits: bool,
    /// Of the values that no instruction defines.
    inputs: FxHashMap<Value, Shade>,
    /// By work-item, value and element. Those with nothing open are left out.
    values: FxHashMap<(u32, Value, usize), Shade>,
    arrays: Pages<Byte>,
    pub buffers: Pages<Byte>,
    pub races: Races,
}

impl Observer for Watcher<'_> {
    fn start(&mut self, inputs: &[(Value, usize, u64)], memory: &Memory<'_>) {
        self.images.clone_from(memory.images());
        for &(value, _, start) in inputs {
            let (ty, origin) = (self.kernel.ty(value), self.kernel.origin(value));
            if origin == Origin::Any {
                self.inputs.insert(
                    value,
                    Shade::new(ty.element(), u64::MAX, Meaning::Bits, Cause::Padding),
                );
            } else if let Some(space) = ty.space()
                && start != 0
                && self.kernel.as_constant(value).is_none()
            {
                let alignment = self.kernel.alignment(value).unwrap_or(BUFFER_ALIGNMENT);
                let (pointer, open) = (ty.element(), u64::from(alignment).wrapping_neg());
                let object = Object { start: value, is_buffer: space == Space::Global };
                let size = memory.size_at(space, start) as u64;
                let generic_start = memory.generic(space, start).ok();
                self.objects.0.insert(object, Extent { pointer, start, generic_start, size });
                self.inputs.insert(
                    value,
                    Shade::new(pointer, open, Meaning::Address(object), Cause::Address),
                );
            }
        }
    }

    fn start_group(&mut self) {
        self.values.clear();
        self.arrays.clear();
        self.races.start_group();
    }

    fn pass_barrier(&mut self, Site { block, index }: Site) {
        if let Op::Barrier(fenced) = self.kernel.blocks[block].insts[index].op {
            self.races.pass_barrier(fenced);
        }
    }

    fn execute(&mut self, step: &Executed<'_>) -> Result<(), Error> {
        let Executed { inst, item, .. } = *step;
        match inst.op {
            Op::Image(op) => return self.image(step, op),
            Op::PrintArgument | Op::Print => self.print(step),
            _ => {}
        }
        let mut loaded = ArrayVec::new();
        if let Some(place) = step.place {
            if self.objects.pointee(self.known(step, 0, 0)).is_none() {
                self.require_fixed(step, 0, 0)?;
            }
            loaded = match self.kernel.accessed(inst) {
                Some(ty) => self.access(step, place, ty)?,
                None => self.read_block(step, place)?,
            };
        } else if let Op::SubGroup(_) = inst.op {
            // Nothing open is followed from lane to lane.
            (0..inst.operands.len()).try_for_each(|index| self.require_fixed(step, index, 0))?;
        }
        let Some(result) = inst.result else { return Ok(()) };
        for element in 0..self.kernel.ty(result).len() {
            let shade = match loaded.get(element) {
                Some(&shade) => shade,
                None => self.compute(step, result, element)?,
            };
            self.define(item, result, element, shade);
        }
        Ok(())
    }

    fn take_edge(
        &mut self,
        site: Site,
        edge: &Edge,
        item: u32,
        work_item: [u32; 3],
    ) -> Result<(), Error> {
        let kernel = self.kernel;
        let chooser = kernel.blocks[site.block].terminator.chooser();
        if let Some(cause) = chooser.and_then(|value| self.shade(item, value, 0).cause()) {
            return Err(self.unspecified(cause, site, work_item));
        }
        let mut copies = Vec::new();
        for (phi, argument) in kernel.copies(edge) {
            copies
                .extend((0..kernel.ty(phi).len()).map(|i| (phi, i, self.shade(item, argument, i))));
        }
        copies.into_iter().for_each(|(phi, element, shade)| self.define(item, phi, element, shade));
        Ok(())
    }
}

impl<'k> Watcher<'k> {
    /// `contests` are those that an earlier run has found.
    pub fn new(kernel: &'k Kernel, approximations: Approximations, contests: Contests) -> Self {
        let (objects, inputs, values, arrays, buffers) = Default::default();
        Self {
            kernel,
            approximations,
            images: FxHashMap::default(),
            prints_open_bits: false,
            objects,
            inputs,
            values,
            arrays,
            buffers,
            races: Races::knowing(contests),
        }
    }

    fn compute(&self, step: &Executed<'_>, result: Value, element: usize) -> Result<Shade, Error> {
        let (operands, to) = (&step.inst.operands, self.kernel.ty(result).element());
        let shade = |index: usize, element| self.shade(step.item, operands[index], element);
        let known = |index| self.known(step, index, element);
        // What is undefined traps before it can matter.
        let Some(bits) = (step.bits)(result, element) else { return Ok(Shade::default()) };
        let index = || {
            self.require_fixed(step, operands.len() - 1, 0)?;
            Ok(self.known(step, operands.len() - 1, 0).bits as usize)
        };
        let (open, meaning) = match step.inst.op {
            Op::Query(..) | Op::SubGroup(_) | Op::Address(_) | Op::Member(_) => {
                return Ok(Shade::default());
            }
            Op::Extract => return Ok(shade(0, index()?)),
            Op::Insert => {
                return Ok(if index()? == element { shade(1, 0) } else { shade(0, element) });
            }
            Op::Bitcast => {
                let [from, to] =
                    [self.kernel.ty(operands[0]).element(), to].map(|ty| ty.bytes() as usize);
                let byte = |at: usize| shade(0, at / from).0[at % from];
                return Ok(Shade::from_fn(to, |index| byte(element * to + index)));
            }
            Op::Select => match known(0) {
                Known { open: 0, bits, .. } => {
                    return Ok(shade(if bits != 0 { 1 } else { 2 }, element));
                }
                _ => rules::either(known(1), known(2)),
            },
            Op::Unary(op) => rules::unary(op, known(0), bits),
            Op::Binary(op) => {
                if op.is_division() {
                    self.require_fixed(step, 1, element)?;
                }
                rules::binary(op, known(0), known(1), bits)
            }
            Op::Offset => rules::binary(Binary::Add, known(0), known(1), bits),
            Op::Fma => rules::rounded(&[0, 1, 2].map(known), to, bits),
            Op::Math(function) => {
                match rules::function([0, function.arity() - 1].map(known), to, bits) {
                    (0, _) if self.approximations == Approximations::Open => {
                        return Ok(Shade::new(to, u64::MAX, Meaning::Bits, Cause::Approximation));
                    }
                    outcome => outcome,
                }
            }
            Op::Dot(_) => rules::opaque(&[0, 1, 2].map(known)),
            Op::Generic | Op::Specific | Op::PointsTo(_) => {
                let pointer = known(0);
                if self.objects.pointee(pointer).is_none() {
                    self.require_fixed(step, 0, 0)?;
                }
                if to == Scalar::Bool || bits == 0 {
                    (0, Meaning::Bits)
                } else {
                    (pointer.open | !pointer.ty.mask(), pointer.meaning)
                }
            }
            Op::Call(_) | Op::Yield => unreachable!("calls have been inlined"),
            Op::Check(_) => unreachable!("only a checker of the source is given these"),
            Op::Compare(op) => self.objects.compare(op, known(0), known(1)),
            Op::Cast(op, _) => self.objects.cast(op, known(0), to, bits),
            Op::PrintArgument
            | Op::Print
            | Op::Image(_)
            | Op::Load
            | Op::Store
            | Op::Atomic(_)
            | Op::Barrier(_)
            | Op::Fence(_) => {
                unreachable!("these touch memory")
            }
        };
        if open == 0 {
            return Ok(Shade::default());
        }
        let causes = (0..operands.len())
            .rev()
            .map(|index| shade(index, self.within(operands[index], element)).cause());
        // A NaN is all that an operation opens by itself.
        Ok(Shade::new(to, open, meaning, causes.flatten().next().unwrap_or(Cause::Nan)))
    }

    /// Gives one lane's elements of the block at a place.
    fn read_block(
        &mut self,
        step: &Executed<'_>,
        (region, start): (Region, usize),
    ) -> Result<ArrayVec<Shade, { Type::MAX_LEN }>, Error> {
        let (Some(result), Some(lanes)) = (step.inst.result, self.kernel.sub_group_size) else {
            unreachable!("the verifier rejects it")
        };
        let ty = self.kernel.ty(result);
        let read = |element| {
            let offset = (element * lanes + step.item % lanes) * ty.element().bytes();
            Ok(self.access(step, (region, start + offset as usize), ty.element().into())?[0])
        };
        (0..ty.len() as u32).map(read).collect()
    }

    /// Gives what a load or an atomic has read.
    fn access(
        &mut self,
        step: &Executed<'_>,
        (region, start): (Region, usize),
        ty: Type,
    ) -> Result<ArrayVec<Shade, { Type::MAX_LEN }>, Error> {
        let (op, size) = (step.inst.op, ty.element().bytes() as usize);
        let mut read = ArrayVec::new();
        for element in 0..ty.len() {
            let (mut old, written) = (Shade::default(), self.written(step, element));
            for index in 0..size {
                let offset = start + element * size + index;
                let kind = written.map(|(bits, _)| match op {
                    Op::Atomic(Atomic::Exchange) | Op::Store => {
                        WriteKind::Store(bits.to_le_bytes()[index])
                    }
                    Op::Atomic(Atomic::CompareExchange) => WriteKind::Mixed,
                    Op::Atomic(Atomic::Sub) => WriteKind::Accumulate(Atomic::Add, size as u8),
                    Op::Atomic(Atomic::FAdd) if !adds_exactly(step, ty.element(), bits) => {
                        WriteKind::Mixed
                    }
                    Op::Atomic(op) => WriteKind::Accumulate(op, size as u8),
                    op => unreachable!("`{op}` writes nothing"),
                });
                self.races.visit(region, offset, step.item, kind)?;
                old.0[index] = self.memory(region).get(region, offset);
            }
            let mut new = written.map(|(_, data)| data);
            if let (Op::Atomic(atomic), Some(data)) = (op, &mut new)
                && atomic != Atomic::Exchange
            {
                let expected = self.shade(step.item, step.inst.operands[1], 0);
                if let Some(cause) = old.cause().or(data.cause()).or(expected.cause()) {
                    *data = Shade::from_fn(size, |_| Byte::opened(cause));
                }
            }
            for (index, byte) in old.0[..size].iter_mut().enumerate() {
                let offset = start + element * size + index;
                let contest = self.races.contests.at(region, offset);
                if let Some(Shade(new)) = new {
                    let left = match (contest.content, contest.writes && *byte != new[index]) {
                        (true, _) => Byte::opened(Cause::Race),
                        (false, true) => new[index].or(*byte),
                        (false, false) => new[index],
                    };
                    self.memory(region).set(region, offset, left)?;
                }
                if contest.reads || contest.writes && op != Op::Load {
                    *byte = Byte::opened(Cause::Race);
                }
            }
            read.push(old);
        }
        Ok(read)
    }

    /// The data that an access writes, or combines with what is there, unless it only reads.
    fn written(&mut self, step: &Executed<'_>, element: usize) -> Option<(u64, Shade)> {
        let (inst, bits) = (step.inst, step.bits);
        let &data = inst.operands[1..].last()?;
        if let (Op::Atomic(Atomic::CompareExchange), Some((region, start))) = (inst.op, step.place)
        {
            let is_sure = (start..start + self.kernel.ty(data).bytes() as usize)
                .all(|offset| self.memory(region).get(region, offset).open == 0)
                && self.shade(step.item, inst.operands[1], 0).open() == 0;
            if is_sure && bits(inst.result?, 0) != bits(inst.operands[1], 0) {
                return None;
            }
        }
        Some((bits(data, element).unwrap_or(0), self.shade(step.item, data, element)))
    }

    fn memory(&mut self, region: Region) -> &mut Pages<Byte> {
        if matches!(region, Region::Buffer(_)) { &mut self.buffers } else { &mut self.arrays }
    }

    fn shade(&self, item: u32, value: Value, element: usize) -> Shade {
        let found = match self.kernel.is_computed(value) {
            true => self.values.get(&(item, value, element)),
            false => self.inputs.get(&value),
        };
        found.copied().unwrap_or_default()
    }

    pub(super) fn define(&mut self, item: u32, value: Value, element: usize, shade: Shade) {
        if shade == Shade::default() {
            self.values.remove(&(item, value, element));
        } else {
            self.values.insert((item, value, element), shade);
        }
    }

    /// A scalar beside vectors goes with each of their elements.
    fn within(&self, value: Value, element: usize) -> usize {
        if self.kernel.ty(value).is_vector() { element } else { 0 }
    }

    pub(super) fn known(&self, step: &Executed<'_>, index: usize, element: usize) -> Known {
        let value = step.inst.operands[index];
        let (element, ty) = (self.within(value, element), self.kernel.ty(value).element());
        Known::new(
            ty,
            (step.bits)(value, element).unwrap_or(0),
            &self.shade(step.item, value, element),
        )
    }

    pub(super) fn require_fixed(
        &self,
        step: &Executed<'_>,
        index: usize,
        element: usize,
    ) -> Result<(), Error> {
        let cause = self.shade(step.item, step.inst.operands[index], element).cause();
        cause.map_or(Ok(()), |cause| Err(self.unspecified(cause, step.site, step.work_item)))
    }

    fn unspecified(&self, cause: Cause, site: Site, work_item: [u32; 3]) -> Error {
        let (kernel, instruction) =
            (self.kernel.name.clone(), self.kernel.display_site(site).to_string());
        Error::Unspecified { cause, kernel, work_item, instruction }
    }
}

/// Whether a float atomic adds `term` without rounding, and would in any order with others that do.
fn adds_exactly(step: &Executed<'_>, ty: Scalar, term: u64) -> bool {
    let old = step.inst.result.and_then(|result| (step.bits)(result, 0));
    old.is_some_and(|old| {
        (old | term) & ty.sign_bit() == 0 && float::sums_exactly(ty, [old, term].into_iter())
    })
}
