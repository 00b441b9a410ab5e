//! Changes to a real kernel that keep its meaning.
//!
//! The kernel gains a last parameter, which is always 0. A compiler cannot know that, and so must keep
//! the detours that depend on it. Each mutation takes one instruction, or a run from one, gives the work
//! to new code, and has that define the old values; so no use has to change.

use std::path::PathBuf;

use genlab_ir::analysis::{Cfg, Loops};
use genlab_ir::interpret::{self, Leeway};
use genlab_ir::{
    Axis, Binary, Block, BlockData, Builder, Cast, Compare, Edge, Feature, Features, Function,
    Inst, Kernel, Op, Query, Scalar, Site, Space, Terminator, Unary, Value,
};
use genlab_launch::{Element, Format, HostArgument};

use super::choices::{Choices, only_if};
use crate::case::Case;

/// The most instructions that are copied, or put in a loop, at once.
const LONGEST_RUN: usize = 12;
/// A mutant may take this many times the steps of its original.
const SLOWDOWN: u64 = 16;

/// A kernel to mutate.
#[derive(Clone, Debug)]
pub struct Original {
    /// The launch file that it is from.
    pub path: PathBuf,
    /// What that holds.
    pub case: Case,
}

impl Original {
    /// One that can be checked.
    ///
    /// # Errors
    /// If it traps, or right runs of it may take different paths.
    pub fn new(path: PathBuf, case: Case) -> Result<Self, interpret::Error> {
        // Only the kernel's own body is mutated.
        let mut case = Case { kernel: case.kernel.inlined().into_owned(), ..case };
        // A print's instructions must stay together, which no mutation knows.
        for block in case.kernel.blocks.values_mut() {
            block.insts.retain(|inst| !matches!(inst.op, Op::PrintArgument | Op::Print));
        }
        Leeway::of(&case.kernel, || case.interpreter_launch(&case.arguments))?;
        Ok(Self { path, case })
    }
}

#[derive(Clone, Copy)]
enum Mutation {
    Disguise,
    ThroughMemory,
    ThroughVector,
    DeadArm,
    OneTripLoop,
    Fork,
    Outline,
    GenericAccess,
}

/// The mutant that `choices` describe, which adds no feature but these.
pub(crate) fn mutate(original: &Case, mut choices: Choices<'_>, features: Features) -> Case {
    let mut case = Case { source: None, ..original.clone() };
    let is_free =
        |name: &String| case.kernel.parameters().iter().all(|parameter| parameter.name != *name);
    let name =
        (0..).map(|count| format!("zero{}", "_".repeat(count))).find(is_free).unwrap_or_default();
    let zero = case.kernel.add_parameter(&name, Scalar::I32.into(), None);
    let argument = HostArgument::Value(vec![0; 4], Format { element: Element::Uint, hex: false });
    case.more_inputs
        .iter_mut()
        .chain([&mut case.arguments])
        .for_each(|input| input.push(argument.clone()));
    case.step_budget = case.step_budget.saturating_mul(SLOWDOWN);

    let count = choices.between(2, (case.kernel.instruction_count() / 8).clamp(6, 60));
    let mut mutator = Mutator { kernel: &mut case.kernel, choices, features, zero };
    (0..count).for_each(|_| mutator.mutate());
    case.kernel.remove_unreachable_blocks();
    case.kernel.renumber_values();
    case
}

struct Mutator<'k, 'd> {
    kernel: &'k mut Kernel,
    choices: Choices<'d>,
    features: Features,
    zero: Value,
}

impl Mutator<'_, '_> {
    fn mutate(&mut self) {
        let Some(site) = self.any_site() else { return };
        let (kernel, has) = (&*self.kernel, |feature| self.features.has(feature));
        let inst = kernel.blocks[site.block].insts[site.index].clone();
        let is_plain = |value: Value| !matches!(kernel.ty(value).element(), Scalar::Pointer(_));
        let number = inst.result.filter(|&result| is_plain(result)).map(|result| kernel.ty(result));
        let storable = number.filter(|ty| ty.element() != Scalar::Bool);
        let can_outline = inst.op.is_pure()
            && !matches!(inst.op, Op::Member(_))
            && inst.operands.iter().all(|&x| is_plain(x))
            && kernel.functions.len() < 16;
        let can_be_generic = matches!(inst.op, Op::Load | Op::Store)
            && match kernel.ty(inst.operands[0]).space() {
                Some(Space::Local | Space::Private) => true,
                Some(Space::Global) => !kernel.features().has(Feature::Tables),
                _ => false,
            };
        let mutation = self.choices.weighted(&[
            (4, Mutation::Fork),
            (only_if(inst.result.is_some(), 6), Mutation::Disguise),
            (only_if(number.is_some(), 4), Mutation::DeadArm),
            (
                only_if(storable.is_some() && has(Feature::PrivateMemory), 2),
                Mutation::ThroughMemory,
            ),
            (
                only_if(storable.is_some_and(|ty| !ty.is_vector()) && has(Feature::Vectors), 2),
                Mutation::ThroughVector,
            ),
            (only_if(has(Feature::Loops), 3), Mutation::OneTripLoop),
            (only_if(number.is_some() && can_outline && has(Feature::Calls), 2), Mutation::Outline),
            (only_if(can_be_generic && has(Feature::GenericPointers), 8), Mutation::GenericAccess),
        ]);
        match mutation {
            Mutation::Disguise => self.detour(site, Self::disguise),
            Mutation::ThroughMemory => self.detour(site, Self::through_memory),
            Mutation::ThroughVector => self.detour(site, Self::through_vector),
            Mutation::DeadArm => self.dead_arm(site),
            Mutation::OneTripLoop => self.one_trip_loop(site),
            Mutation::Fork => self.fork(site),
            Mutation::Outline => self.outline(site),
            Mutation::GenericAccess => {
                let pointer = self.kernel.add_value(Scalar::Pointer(Space::Generic).into());
                let insts = &mut self.kernel.blocks[site.block].insts;
                insts[site.index].operands[0] = pointer;
                insts
                    .insert(site.index, Inst::new(Op::Generic, &inst.operands[..1], Some(pointer)));
            }
        }
    }

    /// An instruction, more likely one in a loop.
    fn any_site(&mut self) -> Option<Site> {
        let loops = Loops::new(&Cfg::new(self.kernel));
        let sites = self.kernel.blocks.iter().flat_map(|(block, data)| {
            let weight = if loops.is_header(block) || loops.outer(block).is_some() { 2 } else { 1 };
            (0..data.insts.len() * weight).map(move |index| Site { block, index: index / weight })
        });
        let sites: Vec<Site> = sites.collect();
        (!sites.is_empty()).then(|| self.choices.pick(&sites))
    }

    /// Passes an instruction's result through the code that `build` appends to its block.
    fn detour(&mut self, site: Site, build: fn(&mut Self, Block, Value) -> Value) {
        let rest = self.kernel.blocks[site.block].insts.split_off(site.index + 1);
        let (old, raw) = self.rename_result(site);
        build(self, site.block, raw);
        let insts = &mut self.kernel.blocks[site.block].insts;
        insts.last_mut().expect("a detour ends in its result").result = Some(old);
        insts.extend(rest);
    }

    fn disguise(&mut self, block: Block, x: Value) -> Value {
        let (ty, zero) = (self.kernel.ty(x), self.any_zero(block));
        if ty.is_vector() || !ty.element().is_integer() || self.choices.percent(30) {
            let other = match ty.element() {
                Scalar::Pointer(_) if ty.is_vector() => x,
                Scalar::Pointer(_) => {
                    let mut b = Builder::new(self.kernel, block);
                    let bytes = b.resize(Cast::SExt, zero, ty.element().as_integer());
                    return b.offset(x, bytes);
                }
                scalar => self.kernel.constant(ty, self.choices.bits(scalar)),
            };
            let mut b = Builder::new(self.kernel, block);
            let never = b.compare_with(Compare::Ne, zero, 0);
            return b.select(never, other, x);
        }
        let (op, mut b) = (
            self.choices.pick(&[Binary::Add, Binary::Sub, Binary::Xor, Binary::Or]),
            Builder::new(self.kernel, block),
        );
        let zero = b.resize(Cast::ZExt, zero, ty.element());
        b.binary(op, x, zero)
    }

    fn through_memory(&mut self, block: Block, x: Value) -> Value {
        let (ty, zero) = (self.kernel.ty(x), self.any_zero(block));
        let (array, mut b) = (
            self.kernel.add_array(Space::Private, 2 * ty.bytes()),
            Builder::new(self.kernel, block),
        );
        let bytes = b.binary_with(Binary::Mul, zero, ty.bytes().into());
        let pointer = b.offset(array, bytes);
        let [to, from] = if self.choices.percent(50) { [pointer, array] } else { [array, pointer] };
        b.store(to, x);
        b.load(from, ty)
    }

    fn through_vector(&mut self, block: Block, x: Value) -> Value {
        let (ty, zero) = (self.kernel.ty(x), self.any_zero(block));
        let vector = ty.element().times(self.choices.pick(&[2, 4, 8]));
        let (slot, filling) = (self.choices.below(vector.len()), self.choices.bits(ty.element()));
        let (filling, mut b) =
            (self.kernel.constant(vector, filling), Builder::new(self.kernel, block));
        let (vector, index) =
            (b.insert(filling, x, slot), b.binary_with(Binary::Add, zero, slot as u64));
        b.inst(Op::Extract, &[vector, index], ty)
    }

    /// An arm that never runs gives the result another value.
    fn dead_arm(&mut self, site: Site) {
        let (join, arm) =
            (self.split(Site { index: site.index + 1, ..site }), self.kernel.add_block());
        let ((old, raw), never) = (self.rename_result(site), self.never(site.block, true));
        let mut b = Builder::new(self.kernel, arm);
        let spoilt = b.unary(
            if b.kernel.ty(raw).element().is_float() { Unary::FSqrt } else { Unary::Not },
            raw,
        );
        let edge = |value| Edge { target: join, arguments: vec![value] };
        b.jump(edge(spoilt));
        self.kernel.blocks[join].phis.push(old);
        self.kernel.blocks[site.block].terminator = Terminator::branch(never, arm, edge(raw));
    }

    fn one_trip_loop(&mut self, site: Site) {
        let (body, after) = self.isolate_run(site, |_| true);
        let is_alone = self.kernel.blocks[body].insts.iter().all(is_done_alone);
        let never = self.never(body, is_alone);
        self.kernel.blocks[body].terminator = Terminator::branch(never, body, after);
    }

    /// Work-items part at a branch, each of whose arms has a copy of a run.
    fn fork(&mut self, site: Site) {
        let (first, join) = self.isolate_run(site, is_done_alone);
        let run = std::mem::take(&mut self.kernel.blocks[first].insts);
        let (results, second) =
            (Vec::from_iter(run.iter().filter_map(|inst| inst.result)), self.kernel.add_block());
        for arm in [first, second] {
            let copies: Vec<Value> =
                results.iter().map(|&old| self.kernel.add_value(self.kernel.ty(old))).collect();
            let mut insts = run.clone();
            for value in
                insts.iter_mut().flat_map(|inst| inst.operands.iter_mut().chain(&mut inst.result))
            {
                *value = results
                    .iter()
                    .position(|old| old == value)
                    .map_or(*value, |index| copies[index]);
            }
            let terminator = Terminator::Jump(Edge { target: join, arguments: copies });
            self.kernel.blocks[arm] = BlockData { phis: Vec::new(), insts, terminator };
        }
        self.kernel.blocks[join].phis = results;
        let (bit, mut b) = (1 << self.choices.below(4), Builder::new(self.kernel, site.block));
        let id = b.query(Query::GlobalId, Axis::X);
        let parts = b.formula([id], |[id]| (id & bit).is(Compare::Ne, 0));
        b.end(Terminator::branch(parts, first, second));
    }

    /// An instruction becomes a function.
    fn outline(&mut self, site: Site) {
        let (inst, mut body) =
            (self.kernel.blocks[site.block].insts[site.index].clone(), Kernel::new(""));
        let Some(ty) = inst.result.map(|result| self.kernel.ty(result)) else { return };
        let parameters = inst.operands.iter().enumerate().map(|(position, &operand)| {
            body.add_parameter(&format!("p{position}"), self.kernel.ty(operand), None)
        });
        let parameters: Vec<Value> = parameters.collect();
        let result = Builder::new(&mut body, Block::ENTRY).inst(inst.op, &parameters, ty);
        body.append(Block::ENTRY, Op::Yield, &[result], None);
        let packs = self.features.has(Feature::Structs) && self.choices.percent(40);
        self.kernel.blocks[site.block].insts[site.index].op =
            Op::Call(self.kernel.functions.len() as u8);
        self.kernel.functions.push(Function {
            body,
            result: Some(ty),
            packed: only_if(packs, parameters.len()),
        });
    }

    /// Gives a block of its own to a run of suitable instructions. Gives that block, and the next.
    fn isolate_run(&mut self, start: Site, suits: fn(&Inst) -> bool) -> (Block, Block) {
        let (run, most) = (self.split(start), self.choices.between(1, LONGEST_RUN));
        let len =
            self.kernel.blocks[run].insts.iter().take(most).take_while(|inst| suits(inst)).count();
        (run, self.split(Site { block: run, index: len }))
    }

    /// Moves all from a site on to a new block, which the old one jumps to.
    fn split(&mut self, site: Site) -> Block {
        let next = self.kernel.add_block();
        let data = &mut self.kernel.blocks[site.block];
        let terminator = std::mem::replace(&mut data.terminator, Terminator::Jump(next.into()));
        self.kernel.blocks[next] =
            BlockData { phis: Vec::new(), insts: data.insts.split_off(site.index), terminator };
        next
    }

    /// Gives an instruction's result, which is left with no definition, and the one that it now has.
    fn rename_result(&mut self, site: Site) -> (Value, Value) {
        let old =
            self.kernel.blocks[site.block].insts[site.index].result.expect("it was chosen for one");
        let new = self.kernel.add_value(self.kernel.ty(old));
        self.kernel.blocks[site.block].insts[site.index].result = Some(new);
        (old, new)
    }

    /// The parameter, or a zero that seems to differ from lane to lane.
    fn any_zero(&mut self, block: Block) -> Value {
        if self.choices.percent(50) {
            return self.zero;
        }
        let mut b = Builder::new(self.kernel, block);
        let id = b.query(Query::GlobalId, Axis::X);
        b.binary(Binary::And, id, self.zero)
    }

    fn never(&mut self, block: Block, may_seem_divergent: bool) -> Value {
        let zero = if may_seem_divergent { self.any_zero(block) } else { self.zero };
        Builder::new(self.kernel, block).compare_with(Compare::Ne, zero, 0)
    }
}

/// Whether it makes no difference to an instruction which other work-items are there.
fn is_done_alone(inst: &Inst) -> bool {
    !matches!(inst.op, Op::Barrier(_) | Op::SubGroup(_) | Op::Call(_))
}
