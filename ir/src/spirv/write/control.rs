//! Blocks, phis and branches.

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Op as Spv, Word};
use rustc_hash::FxHashMap;

use super::sections::literal;
use super::{Result, Writer, ids};
use crate::analysis::Cfg;
use crate::{Block, BlockData, Op, Terminator, Type};

/// The blocks of a function, while they are written.
#[derive(Default)]
struct Graph {
    labels: FxHashMap<Block, Word>,
    /// By the id of a phi, the value and the label of each edge so far.
    incoming: FxHashMap<Word, Vec<Word>>,
    written: Vec<(Word, Vec<Instruction>)>,
}

impl Writer<'_> {
    /// The blocks of a function that gives `result`. What has been emitted so far opens the first.
    pub(super) fn blocks(&mut self, result: Option<Type>) -> Result<Vec<dr::Block>> {
        let (body, cfg, mut graph) = (self.body, Cfg::new(self.body), Graph::default());
        self.objects()?;
        for &block in cfg.order() {
            graph.labels.insert(block, self.sections().id());
            for &phi in &body.blocks[block].phis {
                let parts =
                    (0..self.api.part_count(body.ty(phi))).map(|_| self.sections().id()).collect();
                self.values.insert(phi, parts);
            }
        }
        // In this order each block comes after its dominators, as SPIR-V requires.
        for &block in cfg.order() {
            let data = &body.blocks[block];
            for &phi in &data.phis {
                let ty = Some(self.type_of(phi)?);
                let parts = self.values[&phi].iter();
                self.code
                    .extend(parts.map(|&id| Instruction::new(Spv::Phi, ty, Some(id), Vec::new())));
            }
            data.insts.iter().try_for_each(|inst| self.instruction(inst))?;
            self.end(graph.labels[&block], data, result, &mut graph)?;
        }

        let Graph { incoming, mut written, .. } = graph;
        written[0].1.splice(0..0, std::mem::take(&mut self.variables));
        let block = |(label, mut instructions): (Word, Vec<Instruction>)| {
            for phi in instructions.iter_mut().take_while(|inst| inst.class.opcode == Spv::Phi) {
                phi.operands = phi.result_id.map(|id| ids(&incoming[&id])).unwrap_or_default();
            }
            dr::Block {
                label: Some(Instruction::new(Spv::Label, None, Some(label), Vec::new())),
                instructions,
            }
        };
        Ok(written.into_iter().map(block).collect())
    }

    fn end(
        &mut self,
        label: Word,
        data: &BlockData,
        result: Option<Type>,
        graph: &mut Graph,
    ) -> Result<()> {
        let (body, mut targets, mut detours) = (self.body, Vec::new(), Vec::new());
        for edge in data.terminator.edges() {
            let (mut from, mut to) = (label, graph.labels[&edge.target]);
            // A phi has one value for each block that leads to it.
            if !edge.arguments.is_empty() && targets.contains(&to) {
                from = self.sections().id();
                detours.push((from, vec![Instruction::new(Spv::Branch, None, None, ids(&[to]))]));
                to = from;
            }
            targets.push(to);
            for (phi, value) in body.copies(edge) {
                for (part, &id) in
                    self.parts_for(Some(phi), value)?.into_iter().zip(&self.values[&phi])
                {
                    graph.incoming.entry(id).or_default().extend([part, from]);
                }
            }
        }
        match (&data.terminator, result) {
            (Terminator::Return, None) => self.effect(Spv::Return, Vec::new()),
            (Terminator::Return, Some(ty)) => {
                let given = data.insts.last().filter(|inst| inst.op == Op::Yield);
                let value = self.returned(given.map(|inst| inst.operands[0]), ty)?;
                self.effect(Spv::ReturnValue, ids(&[value]));
            }
            (Terminator::Jump(_), _) => self.effect(Spv::Branch, ids(&targets)),
            (&Terminator::Branch { condition, .. }, _) => {
                targets.insert(0, self.whole(condition)?);
                self.effect(Spv::BranchConditional, ids(&targets));
            }
            (Terminator::Switch { selector, cases, .. }, _) => {
                let (ty, head) =
                    (body.ty(*selector).element(), [self.whole(*selector)?, targets[cases.len()]]);
                let cases = cases
                    .iter()
                    .zip(targets)
                    .flat_map(|(&case, to)| [literal(ty, case), Operand::IdRef(to)]);
                self.effect(Spv::Switch, ids(&head).into_iter().chain(cases).collect());
            }
        }
        graph.written.push((label, std::mem::take(&mut self.code)));
        graph.written.append(&mut detours);
        Ok(())
    }
}
