//! `select`: chooses Gen instructions, on virtual registers.
//!
//! Invariants:
//! - Each cell becomes one register. A per-lane cell is written under the execution mask, and a
//!   uniform one is a scalar written under NoMask. Bytes take a word each, and a boolean is a dword
//!   of all ones or zeros, unless it is only ever tested and so can stay in a flag.
//! - Nothing is read later, or written earlier, than in the IR, since storage is shared on the
//!   strength of that order. An expansion writes its destination only after its last read.
//! - An instruction that computes has the thread's width and any operands, for `legalize` to mend.
//!   A message is one that the device has.

mod arithmetic;
mod control;
mod convert;
mod copies;
mod divide;
mod emit;
mod exact;
mod images;
mod memory;
mod multiply;
mod payload;
mod sub_groups;
mod synchronize;
mod values;
mod width;

use cranelift_entity::{EntitySet, SecondaryMap};
use gen_isa::{Isa, SimdWidth};
use genlab_ir::{self as ir, Kernel, Location, Op, Value};

use crate::bugs::plant;
use crate::limits::Limit;
use crate::machine::{Binding, Inst, Machine, Operation, Slice, VFlag, VReg};
use crate::stored::{Cell, Stored};
use crate::{Error, Options};
pub use payload::arguments;
use values::Usage;

struct Selector<'p> {
    program: &'p Stored,
    kernel: &'p Kernel,
    machine: Machine,
    isa: Isa,
    width: u8,
    usage: SecondaryMap<Value, Usage>,
    stray_pointers: EntitySet<Value>,
    moderate: EntitySet<Value>,
    /// The register of each, and its offset there.
    cells: SecondaryMap<Cell, Option<(VReg, u16)>>,
    flags: SecondaryMap<Value, Option<VFlag>>,
    inputs: payload::Inputs,
    /// What is being selected, and where each condition was computed.
    location: Option<Location>,
    conditions: SecondaryMap<Value, Option<Location>>,
}

pub(crate) fn select(program: &Stored, options: &Options) -> Result<Machine, Error> {
    width::choose(&program.code.kernel, options, |simd| select_at(program, options.isa, simd))
}

fn select_at(program: &Stored, isa: Isa, simd: SimdWidth) -> Result<Machine, Error> {
    let kernel = &program.code.kernel;
    let mut machine = Machine {
        code: Vec::with_capacity(5 * kernel.instruction_count() / 2),
        globals: kernel.globals.clone(),
        locations: kernel.locations.clone(),
        ..Machine::new(payload::describe(kernel, isa, simd))
    };
    machine.registers.reserve(2 * kernel.instruction_count());
    let (cells, flags, inputs, location, conditions) = Default::default();
    let usage = values::usage(kernel);
    let mut selector = Selector {
        program,
        kernel,
        width: machine.width(),
        machine,
        isa,
        usage,
        stray_pointers: values::stray_pointers(kernel),
        moderate: super::expand::moderate_values(kernel),
        cells,
        flags,
        inputs,
        location,
        conditions,
    };

    selector.bind_tables();
    selector.bind_inputs()?;
    selector.walk();
    selector.machine.code.push(Inst::new(Operation::End, selector.width));
    selector.machine.registers[VReg::PROLOGUE].binding =
        Binding::Payload(selector.machine.after_payload());
    for binding in &selector.machine.info.bindings {
        Limit::BINDING_TABLE.admit(usize::from(binding.index) + 1)?;
    }
    Limit::SAMPLERS.admit(selector.machine.info.samplers.len())?;
    Ok(selector.machine)
}

impl Selector<'_> {
    fn inst(&mut self, inst: &ir::Inst) {
        self.location = inst.location;
        if let Some(result) = inst.result.filter(|_| inst.location.is_some()) {
            self.conditions[result] = inst.location;
        }
        let Some(result) = inst.result else {
            return match inst.op {
                Op::Store => self.store(inst.operands[0], inst.operands[1]),
                Op::Barrier(fenced) => self.barrier(fenced),
                Op::Fence(fenced) => self.fence(fenced),
                Op::Image(op) => self.image(op, &inst.operands, &[]),
                op => unreachable!("`{op}` has a result"),
            };
        };
        let elements = 0..self.kernel.ty(result).len();
        if self.kernel.copied_element(inst, 0).is_some() {
            let sources =
                elements.filter_map(|i| Some(((result, i), self.kernel.copied_element(inst, i)?)));
            return self.copy_elements(sources.collect());
        }
        if let (Op::Compare(relation), Usage::Tested) = (inst.op, self.usage[result]) {
            return self.compare_to_flag(relation, inst, result);
        }
        if inst.op == Op::Load && self.load_block(inst.operands[0], result) {
            return;
        }

        // Elements are computed in turn, so one must not overwrite what a later one reads.
        let cells: Vec<Slice> = elements.filter_map(|i| self.home(result, i)).collect();
        let is_hazard = self.overwrites_operand(inst, result);
        let mut targets = cells.clone();
        if is_hazard {
            targets
                .iter_mut()
                .for_each(|target| *target = self.temporary(self.lanes(*target), target.ty));
        }
        self.compute(inst, result, &targets);
        plant!(SelectResultAssumedInFlag
            if (inst.op, self.usage[result]) == (Op::Select, Usage::Tested)
            => self.flags[result] = Some(self.machine.flags.push(())));
        for (cell, target) in cells.into_iter().zip(targets).filter(|_| is_hazard) {
            self.mov(cell, target);
        }
    }

    fn overwrites_operand(&self, inst: &ir::Inst, result: Value) -> bool {
        let (storage, len) = (&self.program.storage, self.kernel.ty(result).len());
        let is_elementwise = |&operand: &Value| {
            self.kernel.ty(operand).len() == len && storage.is_at(operand, result, 0)
        };
        let cells = |value: Value| {
            (0..self.kernel.ty(value).len()).filter_map(move |i| storage.cell(value, i))
        };
        let mut read =
            inst.operands.iter().filter(|operand| !is_elementwise(operand)).flat_map(|&v| cells(v));
        len > 1 && read.any(|cell| cells(result).any(|written| written == cell))
    }

    fn compute(&mut self, inst: &ir::Inst, result: Value, targets: &[Slice]) {
        let operands = &inst.operands[..];
        match inst.op {
            Op::Load => self.load(operands[0], targets),
            Op::Atomic(op) => {
                let is_used = self.usage[result] != Usage::Unused;
                self.atomic(op, operands, targets.first().copied().filter(|_| is_used));
            }
            Op::Query(query, axis) => self.query(query, axis, targets[0]),
            Op::Member(offset) => self.member(operands[0], offset, targets[0]),
            Op::Address(provided) => self.provided(provided, targets[0]),
            Op::Image(op) => self.image(op, operands, targets),
            Op::Bitcast => self.regroup(operands[0], targets),
            Op::Select => self.choose(operands, targets),
            Op::SubGroup(op) => self.sub_group(op, operands, targets[0]),
            Op::Unary(_)
            | Op::Binary(_)
            | Op::Fma
            | Op::Compare(_)
            | Op::Cast(..)
            | Op::Offset
            | Op::Dot(_) => {
                for (element, &target) in targets.iter().enumerate() {
                    self.elementwise(inst, element, target);
                }
            }
            Op::Extract | Op::Insert => unreachable!("an index is constant, so this is a copy"),
            Op::Store | Op::Barrier(_) | Op::Fence(_) => unreachable!("these have no result"),
            Op::Math(_)
            | Op::PrintArgument
            | Op::Print
            | Op::Generic
            | Op::Specific
            | Op::PointsTo(_)
            | Op::Call(_)
            | Op::Check(_)
            | Op::Yield => {
                unreachable!("earlier passes have removed these")
            }
        }
    }
}
