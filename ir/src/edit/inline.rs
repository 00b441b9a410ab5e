//! Inlining, which defines what a call means.

use std::borrow::Cow;

use cranelift_entity::EntityRef;

use crate::{
    Block, BlockData, Edge, Function, Inst, Kernel, Op, Origin, Scalar, Site, Space, Terminator,
    Type, Value,
};

impl Kernel {
    /// A verified kernel with no calls left. Its own values and blocks keep their numbers.
    pub fn inlined(&self) -> Cow<'_, Self> {
        if self.functions.is_empty() {
            return Cow::Borrowed(self);
        }
        let (mut kernel, mut next) = (self.clone(), 0);
        while next < kernel.blocks.len() {
            let block = Block::new(next);
            // From the end, so that no instruction is moved twice.
            for index in (0..kernel.blocks[block].insts.len()).rev() {
                if let Op::Call(function) = kernel.blocks[block].insts[index].op {
                    kernel
                        .inline(Site { block, index }, &self.functions[usize::from(function)].body);
                }
            }
            next += 1;
        }
        kernel.functions.clear();
        Cow::Owned(kernel)
    }

    /// The same, unless OpenCL can pass all its pointers as the IR has them. A local or a private one
    /// is a number there, which means something only beside its array.
    pub(crate) fn with_portable_calls(&self) -> Cow<'_, Self> {
        let is_portable = |Function { body, result, .. }: &Function| {
            let has_private_parameter = body
                .parameters()
                .iter()
                .any(|it| body.ty(it.value).space() == Some(Space::Private));
            !has_private_parameter
                && body.values().all(|value| body.ty(value).space() != Some(Space::Local))
                && body.insts().all(|inst| inst.op != Op::Specific)
                && result.is_none_or(|ty| ty.space().is_none())
        };
        if self.functions.iter().all(is_portable) { Cow::Borrowed(self) } else { self.inlined() }
    }

    /// Puts a copy of `body` in the place of the call at `site`. What follows the call moves to a new
    /// block, whose phi is the call's result.
    pub fn inline(&mut self, site: Site, body: &Self) {
        let caller = &mut self.blocks[site.block];
        let (insts, call) =
            (caller.insts.split_off(site.index + 1), caller.insts.remove(site.index));
        let terminator = std::mem::take(&mut caller.terminator);
        let after =
            self.blocks.push(BlockData { phis: Vec::from_iter(call.result), insts, terminator });
        let copy_of = |block: Block| Block::new(after.index() + 1 + block.index());
        self.blocks[site.block].terminator = Terminator::Jump(copy_of(Block::ENTRY).into());
        let values: Vec<Value> =
            body.values().map(|value| self.adopt(body, value, &call, site.block)).collect();

        for mut data in body.blocks.values().cloned() {
            let results = data.insts.iter_mut().filter_map(|inst| inst.result.as_mut());
            results.chain(&mut data.phis).for_each(|value| *value = values[value.index()]);
            data.uses_mut().for_each(|value| *value = values[value.index()]);
            for Inst { location, .. } in &mut data.insts {
                let own = location.and_then(|own| self.locations.import(&body.locations, own));
                *location = own.or(call.location);
            }
            data.terminator
                .edges_mut()
                .iter_mut()
                .for_each(|edge| edge.target = copy_of(edge.target));
            if data.terminator == Terminator::Return {
                let given =
                    data.insts.pop_if(|inst| inst.op == Op::Yield).map(|inst| inst.operands[0]);
                let result = call.result.map(|r| given.unwrap_or_else(|| self.undef(self.ty(r))));
                data.terminator =
                    Terminator::Jump(Edge { target: after, arguments: Vec::from_iter(result) });
            }
            self.blocks.push(data);
        }
    }

    /// What stands for a value of `body` in its copy. `before` runs just before that copy.
    fn adopt(&mut self, body: &Self, value: Value, call: &Inst, before: Block) -> Value {
        let ty = body.ty(value);
        match (body.origin(value), ty.space()) {
            (Origin::Computed, _) => self.add_value(ty),
            (Origin::Parameter(position), _) => call.operands[position as usize],
            (Origin::Constant(bits), _) => self.constant(ty, bits),
            (Origin::Undef, _) => self.undef(ty),
            (Origin::Any, _) => self.any(ty),
            (Origin::Array { bytes, alignment, .. }, Some(space)) => {
                let array = self.add_array(space, bytes);
                self.align(array, alignment);
                self.set_struct(array, body.struct_of(value).cloned());
                self.forget(array, bytes, before);
                array
            }
            (Origin::Array { .. } | Origin::Table { .. }, _) => {
                unreachable!("the verifier rejects it")
            }
        }
    }

    /// Makes an array undefined, as it is at the start of each call.
    fn forget(&mut self, array: Value, bytes: u32, block: Block) {
        let mut builder = super::Builder::new(self, block);
        for start in (0..bytes).step_by(Type::MAX_LEN) {
            let nothing =
                builder.kernel.undef(Scalar::I8.times(Type::MAX_LEN.min((bytes - start) as usize)));
            let start = builder.kernel.constant(Scalar::I32, start.into());
            let pointer = builder.offset(array, start);
            builder.store(pointer, nothing);
        }
    }
}
