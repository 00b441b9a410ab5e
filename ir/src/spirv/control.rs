//! Functions, blocks and phis.

use rspirv::dr::{self, Operand};
use rspirv::spirv::{Op, Word};
use rustc_hash::FxHashMap;

use super::{Leaves, Reader, Result, Source, malformed};
use crate::{Block, Edge, Space, Terminator, Variable};

/// Passing over a phi's pair is so much cheaper than reading a word.
const PAIRS_PER_WORD: usize = 64;

/// One call of a function, while it is being inlined.
struct Call<'m> {
    sources: FxHashMap<Word, &'m dr::Block>,
    blocks: FxHashMap<Word, Block>,
    /// Blocks that an edge has reached and that are not yet read. Each comes after its dominators.
    pending: Vec<Word>,
    /// A variable for each leaf of each phi, and under the function's id for its result.
    variables: FxHashMap<Word, Vec<Variable>>,
    function: Source<'m>,
    end: Block,
}

impl<'m> Reader<'m> {
    /// Inlines a function at the current place, and gives its result.
    pub(super) fn call(
        &mut self,
        function: &'m dr::Function,
        arguments: Vec<Leaves>,
    ) -> Result<Leaves> {
        let header = Source::from(
            function.def.as_ref().ok_or_else(|| malformed("a function has no header"))?,
        );
        self.spend(function.blocks.len())?;
        self.module.admit(header)?;
        let caller = std::mem::take(&mut self.locals);
        for (parameter, mut argument) in function.parameters.iter().map(Source::from).zip(arguments)
        {
            self.module.admit(parameter)?;
            if let (true, [pointer]) = (self.module.is_by_value(parameter.id), &mut argument[..]) {
                let layout = self.module.layout(self.module.pointee(parameter.ty)?)?;
                let copy = self.kernel.add_array(Space::Private, layout.bytes);
                self.kernel.align(copy, self.module.alignment(parameter.id, layout.alignment)?);
                // To a checker of the source, a wider load that takes in padding has no fixed bits.
                let is_bytewise = self.notes.is_some() && !layout.padding.is_empty();
                let alignment = if is_bytewise { 1 } else { layout.alignment };
                self.copy_bytes(copy, std::mem::replace(pointer, copy), layout.bytes, alignment);
            }
            self.spend(1)?;
            self.locals.insert(parameter.id, argument);
        }

        let sources =
            function.blocks.iter().filter_map(|block| Some((block.label_id()?, block))).collect();
        let (blocks, pending, variables) = Default::default();
        let mut call = Call {
            sources,
            blocks,
            pending,
            variables,
            function: header,
            end: self.kernel.add_block(),
        };
        let entry = self.edge(&mut call, 0, function.blocks[0].label_id().unwrap_or(0))?;
        self.builder().jump(entry);
        while let Some(label) = call.pending.pop() {
            self.read_block(&mut call, label)?;
        }
        (self.block, self.locals) = (call.end, caller);
        self.merged(&mut call, header)
    }

    fn read_block(&mut self, call: &mut Call<'m>, label: Word) -> Result<()> {
        self.block = call.blocks[&label];
        for source in call.sources[&label].instructions.iter().map(Source::from) {
            self.module.admit(source)?;
            let leaves = match source.op {
                Op::Phi => self.merged(call, source)?,
                Op::Branch
                | Op::BranchConditional
                | Op::Switch
                | Op::Return
                | Op::ReturnValue
                | Op::Unreachable => {
                    let terminator = self.terminator(call, label, source)?;
                    self.builder().end(terminator);
                    break;
                }
                Op::FunctionCall => self.function_call(source, call.function.id)?,
                _ => self.instruction(source).and_then(|leaves| self.annotate(source, leaves))?,
            };
            self.spend(1 + source.operands.len() + leaves.len())?;
            self.locals.insert(source.id, leaves);
        }
        Ok(())
    }

    fn terminator(
        &mut self,
        call: &mut Call<'m>,
        label: Word,
        source: Source<'m>,
    ) -> Result<Terminator> {
        let mut edge = |reader: &mut Self, index| reader.edge(call, label, source.id_at(index)?);
        Ok(match source.op {
            Op::Branch => Terminator::Jump(edge(self, 0)?),
            Op::BranchConditional => {
                Terminator::branch(self.operand(source, 0)?, edge(self, 1)?, edge(self, 2)?)
            }
            Op::Switch => {
                let selector = self.operand(source, 0)?;
                let (mask, positions) = (
                    self.kernel.ty(selector).element().mask(),
                    (2..source.operands.len()).step_by(2),
                );
                let cases = positions
                    .clone()
                    .map(|i| Ok(source.literal_at(i)? & mask))
                    .collect::<Result<_>>()?;
                let edges =
                    positions.chain([0]).map(|i| edge(self, i + 1)).collect::<Result<_>>()?;
                Terminator::Switch { selector, cases, edges }
            }
            _ => {
                if source.op == Op::ReturnValue {
                    self.assign(call, call.function, source.id_at(0)?)?;
                }
                Terminator::Jump(call.end.into())
            }
        })
    }

    /// Sets the target's phis for a work-item that comes from `from`.
    fn edge(&mut self, call: &mut Call<'m>, from: Word, to: Word) -> Result<Edge> {
        let target = *call
            .sources
            .get(&to)
            .ok_or_else(|| malformed(format_args!("%{to} is not a block")))?;
        self.spend(target.instructions.len())?;
        for phi in
            target.instructions.iter().map(Source::from).filter(|source| source.op == Op::Phi)
        {
            let pair =
                phi.operands.chunks_exact(2).position(|pair| pair[1] == Operand::IdRef(from));
            self.spend(pair.unwrap_or(0) / PAIRS_PER_WORD)?;
            self.assign(call, phi, phi.id_at(2 * pair.ok_or_else(|| phi.bad_operand(1))?)?)?;
        }
        let block = call.blocks.entry(to).or_insert_with(|| {
            call.pending.push(to);
            self.kernel.add_block()
        });
        Ok((*block).into())
    }

    fn assign(&mut self, call: &mut Call<'m>, merge: Source<'m>, value: Word) -> Result<()> {
        for (variable, leaf) in self.variables_of(call, merge)?.into_iter().zip(self.leaves(value)?)
        {
            self.variables.write(self.block, variable, leaf);
        }
        Ok(())
    }

    fn merged(&mut self, call: &mut Call<'m>, merge: Source<'m>) -> Result<Leaves> {
        let variables = self.variables_of(call, merge)?.into_iter();
        Ok(variables
            .map(|variable| self.variables.read(&mut self.kernel, self.block, variable))
            .collect())
    }

    fn variables_of(&mut self, call: &mut Call<'m>, merge: Source<'m>) -> Result<Vec<Variable>> {
        let leaves = self.module.leaves(merge.ty)?.iter();
        self.spend(leaves.len())?;
        Ok(call
            .variables
            .entry(merge.id)
            .or_insert_with(|| leaves.map(|&(_, ty)| self.variables.declare(ty)).collect())
            .clone())
    }
}
