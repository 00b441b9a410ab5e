//! Splits every 64-bit integer and pointer into its low and its high dword.
//!
//! The halves are values of their own, so one that is constant, uniform or unused costs less.
//! Afterwards 64 bits are whole only as an input, as an address, and as the data of an atomic, and a
//! bitcast leads to or from each of those.

mod arithmetic;

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Cfg;
use genlab_ir::{
    Binary, Block, Builder, Cast, Compare, Inst, Kernel, Op, Origin, Scalar, SubGroup, Terminator,
    Type, Unary, Value,
};

/// Vectors or scalars of dwords: the low halves of a value's elements, and the high.
type Pair = [Value; 2];

struct Splitter<'k> {
    b: Builder<'k>,
    pairs: SecondaryMap<Value, Option<Pair>>,
    /// For results that are no pairs.
    replacements: SecondaryMap<Value, Option<Value>>,
}

fn is_wide(ty: Type) -> bool {
    ty.element().bits() == 64
}

fn halved(ty: Type) -> Type {
    ty.with_element(Scalar::I32)
}

pub(super) fn split(kernel: &mut Kernel) -> bool {
    let is_split =
        |inst: &Inst| inst.operands.iter().chain(&inst.result).any(|&it| is_wide(kernel.ty(it)));
    let in_flow =
        |block: &genlab_ir::BlockData| block.terminator.uses().any(|it| is_wide(kernel.ty(it)));
    if !kernel.insts().any(is_split) && !kernel.blocks.values().any(in_flow) {
        return false;
    }
    let cfg = Cfg::new(kernel);
    let (pairs, replacements) = Default::default();
    let mut splitter = Splitter { b: Builder::new(kernel, Block::ENTRY), pairs, replacements };
    cfg.order().iter().for_each(|&block| splitter.split_phis(block));
    for &block in cfg.order() {
        splitter.b.block = block;
        for inst in std::mem::take(&mut splitter.b.kernel.blocks[block].insts) {
            splitter.b.kernel.cursor = inst.location;
            splitter.inst(inst);
        }
        splitter.terminator();
    }
    let mut replacements = splitter.replacements;
    kernel.cursor = None;
    kernel.replace_uses(&mut replacements);
    true
}

impl Splitter<'_> {
    fn ty(&self, value: Value) -> Type {
        self.b.kernel.ty(value)
    }

    fn split_phis(&mut self, block: Block) {
        for phi in std::mem::take(&mut self.b.kernel.blocks[block].phis) {
            let ty = self.ty(phi);
            match is_wide(ty) {
                true => {
                    self.pairs[phi] =
                        Some([(); 2].map(|()| self.b.kernel.add_phi(block, halved(ty))))
                }
                false => self.b.kernel.blocks[block].phis.push(phi),
            }
        }
    }

    fn terminator(&mut self) {
        let mut terminator = std::mem::take(&mut self.b.kernel.blocks[self.b.block].terminator);
        if let Terminator::Switch { selector, cases, .. } = &mut terminator
            && is_wide(self.ty(*selector))
        {
            let (wide, none) =
                (self.pair(*selector), self.b.kernel.constant(Scalar::I32, cases.len() as u64));
            *selector = (0..).zip(cases).fold(none, |earlier, (position, case)| {
                let constant =
                    self.b.kernel.constant(Scalar::I64, std::mem::replace(case, position));
                let constant = self.pair(constant);
                let (is_it, position) = (
                    self.compare(Compare::Eq, wide, constant),
                    self.b.constant_like(none, position),
                );
                self.b.select(is_it, position, earlier)
            });
        }
        for edge in terminator.edges_mut() {
            for argument in std::mem::take(&mut edge.arguments) {
                match is_wide(self.ty(argument)) {
                    true => edge.arguments.extend(self.pair(argument)),
                    false => edge.arguments.push(argument),
                }
            }
        }
        self.b.end(terminator);
    }

    fn inst(&mut self, mut inst: Inst) {
        let takes_pairs = inst.operands.iter().any(|&operand| is_wide(self.ty(operand)));
        match (inst.op, &inst.operands[..], inst.result) {
            (Op::Store, &[pointer, value], _) if is_wide(self.ty(value)) => {
                let dwords = self.dwords(value);
                for (index, chunk) in dwords.chunks(Type::MAX_LEN).enumerate() {
                    let (address, data) =
                        (self.chunk_address(pointer, index), self.b.vector(chunk));
                    self.b.store(address, data);
                }
                return;
            }
            (.., Some(result)) if is_wide(self.ty(result)) => {
                self.pairs[result] = self.wide(&inst, self.ty(result))
            }
            (.., Some(result)) if takes_pairs => {
                self.replacements[result] = self.narrow(&inst, self.ty(result))
            }
            _ => {}
        }
        if inst.result.is_some_and(|it| self.pairs[it].is_some() || self.replacements[it].is_some())
        {
            return;
        }
        inst.operands.iter_mut().for_each(|operand| *operand = self.whole(*operand));
        let result = inst.result.filter(|&result| is_wide(self.ty(result)));
        self.b.kernel.blocks[self.b.block].insts.push(inst);
        result.inspect(|&result| self.pairs[result] = Some(self.take_apart(result)));
    }

    /// The halves of a 64-bit result, unless its instruction must stay.
    fn wide(&mut self, inst: &Inst, ty: Type) -> Option<Pair> {
        Some(match (inst.op, &inst.operands[..]) {
            (Op::Binary(op), &[x, y]) => self.binary(op, x, y),
            (Op::Offset, &[pointer, bytes]) => self.binary(Binary::Add, pointer, bytes),
            (Op::Cast(extend, _), &[x]) => {
                let low = self.b.resize(extend, x, Scalar::I32);
                let high = match extend {
                    Cast::SExt => self.b.binary_with(Binary::AShr, low, 31),
                    _ => self.b.constant_like(low, 0),
                };
                [low, high]
            }
            (Op::Bitcast, &[x]) => {
                let dwords = self.dwords(x);
                self.paired(&dwords)
            }
            (Op::Load, &[pointer]) => {
                let mut dwords = Vec::new();
                while let len @ 1.. = (2 * ty.len() - dwords.len()).min(Type::MAX_LEN) {
                    let address = self.chunk_address(pointer, dwords.len() / Type::MAX_LEN);
                    let chunk = self.b.load(address, Scalar::I32.times(len));
                    dwords.extend((0..len).map(|index| self.b.extract(chunk, index)));
                }
                self.paired(&dwords)
            }
            // These only move bits.
            (
                Op::Select
                | Op::Extract
                | Op::Insert
                | Op::Unary(Unary::Not)
                | Op::SubGroup(SubGroup::Broadcast | SubGroup::Shuffle),
                operands,
            ) => {
                let pairs: Vec<Pair> =
                    (operands.iter())
                        .map(|&operand| {
                            if is_wide(self.ty(operand)) {
                                self.pair(operand)
                            } else {
                                [operand; 2]
                            }
                        })
                        .collect();
                [0, 1].map(|half| {
                    self.b.inst(
                        inst.op,
                        &Vec::from_iter(pairs.iter().map(|pair| pair[half])),
                        halved(ty),
                    )
                })
            }
            _ => return None,
        })
    }

    /// Any other result of 64-bit operands, unless its instruction must stay.
    fn narrow(&mut self, inst: &Inst, ty: Type) -> Option<Value> {
        Some(match (inst.op, &inst.operands[..]) {
            (Op::Compare(relation), &[x, y]) => {
                let (x, y) = (self.pair(x), self.pair(y));
                self.compare(relation, x, y)
            }
            (Op::Cast(Cast::Trunc, _), &[x]) => {
                let [low, _] = self.pair(x);
                self.b.resize(Cast::ZExt, low, ty.element())
            }
            (Op::Bitcast, &[x]) => {
                let dwords = self.dwords(x);
                let vector = self.b.vector(&dwords);
                if self.ty(vector) == ty { vector } else { self.b.bitcast(vector, ty) }
            }
            _ => return None,
        })
    }

    fn pair(&mut self, value: Value) -> Pair {
        let half = halved(self.ty(value));
        self.pairs[value].unwrap_or_else(|| match self.b.kernel.origin(value) {
            Origin::Constant(bits) => {
                [bits & 0xFFFF_FFFF, bits >> 32].map(|bits| self.b.kernel.constant(half, bits))
            }
            Origin::Undef => [self.b.kernel.undef(half); 2],
            Origin::Any => [self.b.kernel.any(half); 2],
            _ => self.take_apart(value),
        })
    }

    /// The halves of what exists whole.
    fn take_apart(&mut self, whole: Value) -> Pair {
        let mut dwords = Vec::new();
        for index in 0..self.ty(whole).len() {
            let element = self.b.extract(whole, index);
            let halves = self.b.bitcast(element, Scalar::I32.times(2));
            dwords.extend([0, 1].map(|half| self.b.extract(halves, half)));
        }
        self.paired(&dwords)
    }

    /// A scalar as an instruction that stays must have it.
    fn whole(&mut self, value: Value) -> Value {
        self.pairs[value].map_or(value, |pair| self.joined(pair, self.ty(value)))
    }

    fn joined(&mut self, pair: Pair, ty: Type) -> Value {
        let halves = self.b.vector(&pair);
        self.b.bitcast(halves, ty)
    }

    /// The dwords of any value, in the order of memory.
    fn dwords(&mut self, value: Value) -> Vec<Value> {
        let ty = self.ty(value);
        if is_wide(ty) {
            let pair = self.pair(value);
            return (0..2 * ty.len())
                .map(|index| self.b.extract(pair[index % 2], index / 2))
                .collect();
        }
        let dwords = Scalar::I32.times(ty.bytes() as usize / 4);
        let vector = if ty == dwords { value } else { self.b.bitcast(value, dwords) };
        (0..dwords.len()).map(|index| self.b.extract(vector, index)).collect()
    }

    /// The inverse of that, for a 64-bit type.
    fn paired(&mut self, dwords: &[Value]) -> Pair {
        [0, 1].map(|half| {
            self.b.vector(&Vec::from_iter(dwords.iter().copied().skip(half).step_by(2)))
        })
    }

    /// Where one of the longest vectors of dwords starts, in a run of them.
    fn chunk_address(&mut self, pointer: Value, index: usize) -> Value {
        let (ty, bytes) = (self.ty(pointer), (4 * Type::MAX_LEN * index) as u64);
        if index == 0 {
            return self.whole(pointer);
        }
        let bytes = self.b.kernel.constant(ty.element().as_integer(), bytes);
        if !is_wide(ty) {
            return self.b.offset(pointer, bytes);
        }
        let sum = self.binary(Binary::Add, pointer, bytes);
        self.joined(sum, ty)
    }
}
