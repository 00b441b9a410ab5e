//! Ifs and loops as SPIR-V's structured constructs. A phi is a variable, as in code from GLSL.

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{LoopControl, Op as Spv, SelectionControl, Word};
use rustc_hash::FxHashMap;

use crate::spirv::write::{Parts, Result, Writer, ids};
use crate::{Block, Step, Terminator, Value};

#[derive(Default)]
struct Nest {
    labels: FxHashMap<Block, Word>,
    phis: FxHashMap<Value, Parts>,
    /// The label of the block at hand, until it has ended.
    open: Option<Word>,
    /// The merge block of each open if.
    ifs: Vec<Word>,
    loops: Vec<Loop>,
    written: Vec<dr::Block>,
}

#[derive(Clone, Copy)]
struct Loop {
    header: Word,
    next_trip: Word,
    exit: Word,
}

const NESTED: &str = "the steps are well nested";

impl Writer<'_> {
    /// What has been emitted so far opens the first.
    pub(super) fn nested_blocks(&mut self, steps: &[Step]) -> Result<Vec<dr::Block>> {
        let (body, mut nest) = (self.body, Nest::default());
        for (block, data) in &body.blocks {
            nest.labels.insert(block, self.sections().id());
            for &phi in &data.phis {
                let (ty, count) = (self.type_of(phi)?, self.api.part_count(self.ty(phi)));
                nest.phis.insert(phi, (0..count).map(|_| self.function_variable(ty)).collect());
            }
        }
        nest.open = Some(self.sections().id());
        for (position, &step) in steps.iter().enumerate() {
            self.step(step, &mut nest)?;
            let is_reached = matches!(steps.get(position + 1), Some(Step::Block(_)));
            if matches!(step, Step::EndIf | Step::EndLoop) && !is_reached {
                self.close(&mut nest, Spv::Unreachable, Vec::new());
            }
        }
        nest.written[0].instructions.splice(0..0, std::mem::take(&mut self.variables));
        Ok(nest.written)
    }

    fn step(&mut self, step: Step, nest: &mut Nest) -> Result<()> {
        match step {
            Step::Block(block) => return self.nested_block(block, nest),
            Step::If => {}
            Step::Else => self.leave(nest, *nest.ifs.last().expect(NESTED)),
            Step::EndIf => {
                let merge = nest.ifs.pop().expect(NESTED);
                self.enter(nest, merge);
            }
            Step::Loop => {
                let [header, next_trip, exit] = [(); 3].map(|()| self.sections().id());
                self.enter(nest, header);
                self.effect(
                    Spv::LoopMerge,
                    [ids(&[exit, next_trip]), vec![LoopControl::NONE.into()]].concat(),
                );
                nest.loops.push(Loop { header, next_trip, exit });
            }
            Step::EndLoop => {
                let Loop { header, next_trip, exit } = nest.loops.pop().expect(NESTED);
                self.enter(nest, next_trip);
                self.leave(nest, header);
                nest.open = Some(exit);
            }
            Step::Break => self.leave(nest, nest.loops.last().expect(NESTED).exit),
            Step::Continue => self.leave(nest, nest.loops.last().expect(NESTED).next_trip),
        }
        Ok(())
    }

    /// A jump is left to the next step, which knows the way to its target.
    fn nested_block(&mut self, block: Block, nest: &mut Nest) -> Result<()> {
        let (body, data) = (self.body, &self.body.blocks[block]);
        self.enter(nest, nest.labels[&block]);
        for &phi in &data.phis {
            let ty = self.type_of(phi)?;
            let parts = nest.phis[&phi]
                .iter()
                .map(|&variable| self.emit(Spv::Load, ty, ids(&[variable])))
                .collect();
            self.values.insert(phi, parts);
        }
        data.insts.iter().try_for_each(|inst| self.instruction(inst))?;
        match &data.terminator {
            Terminator::Return => self.close(nest, Spv::Return, Vec::new()),
            Terminator::Jump(edge) => {
                for (phi, value) in body.copies(edge) {
                    for (part, &variable) in self.parts(value)?.into_iter().zip(&nest.phis[&phi]) {
                        self.effect(Spv::Store, ids(&[variable, part]));
                    }
                }
            }
            Terminator::Branch { condition, edges } => {
                let (condition, merge) = (self.whole(*condition)?, self.sections().id());
                let [taken, other] = edges.each_ref().map(|edge| nest.labels[&edge.target]);
                self.effect(
                    Spv::SelectionMerge,
                    vec![Operand::IdRef(merge), SelectionControl::NONE.into()],
                );
                self.close(nest, Spv::BranchConditional, ids(&[condition, taken, other]));
                nest.ifs.push(merge);
            }
            Terminator::Switch { .. } => unreachable!("steps have no switch"),
        }
        Ok(())
    }

    fn enter(&mut self, nest: &mut Nest, label: Word) {
        self.leave(nest, label);
        nest.open = Some(label);
    }

    fn leave(&mut self, nest: &mut Nest, target: Word) {
        self.close(nest, Spv::Branch, ids(&[target]));
    }

    /// Ends the block at hand, if there is one.
    fn close(&mut self, nest: &mut Nest, op: Spv, operands: Vec<Operand>) {
        let Some(label) = nest.open.take() else { return };
        self.effect(op, operands);
        let label = Some(Instruction::new(Spv::Label, None, Some(label), Vec::new()));
        nest.written.push(dr::Block { label, instructions: std::mem::take(&mut self.code) });
    }
}
