//! Calls. A function stays one if the IR can say it, and is otherwise inlined as it is read.

use std::mem::{replace, take};

use rspirv::dr;
use rspirv::spirv::{Op as Spv, Word};

use super::{Leaves, Reader, Result, Source};
use crate::{Function, Inst, Kernel, Op, Origin, Space, Type};

impl<'m> Reader<'m> {
    /// The call that `source` makes from `caller`.
    pub(super) fn function_call(&mut self, source: Source<'m>, caller: Word) -> Result<Leaves> {
        let (id, cursor) = (source.id_at(0)?, self.kernel.cursor);
        let function = self.module.function(id)?;
        let arguments = (1..source.operands.len()).map(|index| self.leaves(source.id_at(index)?));
        let arguments = arguments.collect::<Result<Vec<_>>>()?;
        let is_inlined = self.notes.is_some() || is_wrapper(self.module.function(caller)?);
        let kept = if is_inlined { None } else { self.keep(id)? };
        let Some(position) = kept else {
            let result = self.nested(|reader| reader.call(function, arguments))?;
            self.kernel.cursor = cursor;
            return Ok(result);
        };
        let operands = arguments.concat();
        if operands.len() > Inst::MAX_OPERANDS {
            return Err(source.bad_operand(1));
        }
        let result =
            self.functions[usize::from(position)].result.map(|ty| self.kernel.add_value(ty));
        self.kernel.append(self.block, Op::Call(position), &operands, result);
        Ok(Vec::from_iter(result))
    }

    /// The position of a function among the kernel's, unless it cannot be one of them.
    fn keep(&mut self, id: Word) -> Result<Option<u8>> {
        if let Some(&known) = self.positions.get(&id) {
            return Ok(known);
        }
        let function = self.nested(|reader| reader.function(id))?;
        let position = function.as_ref().and(u8::try_from(self.functions.len()).ok());
        self.functions.extend(position.and(function));
        self.positions.insert(id, position);
        Ok(position)
    }

    fn function(&mut self, id: Word) -> Result<Option<Function>> {
        let (module, function) = (self.module, self.module.function(id)?);
        let types = |ty| Ok(module.leaves(ty)?.iter().map(|&(_, ty)| ty).collect::<Vec<Type>>());
        let parameters = function.parameters.iter().map(|it| types(Source::from(it).ty));
        let parameters = parameters.collect::<Result<Vec<_>>>()?;
        let (results, count) = (types(module.definition(id)?.ty)?, parameters.concat().len());
        self.spend(count + results.len())?;
        let mut all = function.parameters.iter().map(Source::from).chain([module.definition(id)?]);
        if count > Inst::MAX_OPERANDS || results.len() > 1 || all.any(|it| module.is_opaque(it.ty))
        {
            return Ok(None);
        }

        let caller = replace(&mut self.kernel, Kernel::new(""));
        let start = self.kernel.add_block();
        let outer =
            (replace(&mut self.block, start), take(&mut self.variables), take(&mut self.globals));
        let tables = (take(&mut self.handles), take(&mut self.exchanges));
        let mut declare = |ty| {
            self.kernel.add_parameter(&format!("p{}", self.kernel.parameters().len()), ty, None)
        };
        let arguments =
            parameters.into_iter().map(|types| types.into_iter().map(&mut declare).collect());
        let arguments = arguments.collect();
        for result in self.call(function, arguments)? {
            self.kernel.append(self.block, Op::Yield, &[result], None);
        }
        self.finish_body(start);
        (self.block, self.variables, self.globals) = outer;
        (self.handles, self.exchanges) = tables;
        let body = replace(&mut self.kernel, caller);

        // A variable of the module must be one object, whoever names it.
        let is_shared = |value| match body.origin(value) {
            Origin::Array { .. } => body.ty(value).space() == Some(Space::Local),
            origin => matches!(origin, Origin::Table { .. }),
        };
        let stands_alone = !body.values().any(is_shared);
        Ok(stands_alone.then(|| Function { body, result: results.first().copied(), packed: 0 }))
    }
}

/// LLVM's translator makes each kernel a function, and its entry point one call of that.
fn is_wrapper(function: &dr::Function) -> bool {
    let [block] = &function.blocks[..] else { return false };
    let ops = block.instructions.iter().map(|inst| inst.class.opcode);
    ops.filter(|op| !matches!(op, Spv::Line | Spv::NoLine)).eq([Spv::FunctionCall, Spv::Return])
}
