//! Integer instructions, in lanes of 32 or 64 bits.
//!
//! The general path computes without overflow and then cuts the result. Addition, multiplication,
//! logic and left shifts commute with the cut, so any lane as wide as their operands will do. What
//! depends on order (comparing, dividing, clamping) needs a lane that holds every source exactly.

use gen_isa::{Condition, Destination, MathFunction, Modifiers, Opcode, Source, Type};

use super::operand::{Strided, is_null, modifiers, plain};
use super::{Alu, Lowering, Output, RESULT, Vector, Width, scalar_last, temporary, unsigned};
use crate::eu::computation::{Computation, accumulates_whole};
use crate::eu::shifts_quadwords;
use crate::eu::value::{extend, range};
use crate::fast::Step;
use crate::fast::host::Handler;
use crate::fast::operations::*;
use crate::fast::vector::{BooleanFunction, FinishProduct};

/// The narrowest lane of at least `bytes` that holds every value of the sources, once modified.
pub(super) fn exact_lane(sources: &[Source], mut bytes: u32) -> Option<Type> {
    let (mut lowest, mut highest) = (0, 0);
    for &source in sources {
        let (mut low, mut high) = match source {
            Source::Immediate { bits, ty } if !ty.is_vector() => {
                (extend(bits, ty), extend(bits, ty))
            }
            _ => range(source.ty()).into_inner(),
        };
        if modifiers(source).abs {
            (low, high) = (0, high.max(-low));
        }
        if modifiers(source).negate {
            (low, high) = (-high, -low);
        }
        (lowest, highest) = (low.min(lowest), high.max(highest));
        bytes = bytes.max(source.ty().bytes());
    }
    [Type::D, Type::Ud, Type::Q, Type::Uq].into_iter().find(|&lane| {
        lane.bytes() >= bytes && range(lane).contains(&lowest) && range(lane).contains(&highest)
    })
}

fn is_relation(condition: Condition) -> bool {
    !matches!(condition, Condition::Overflow | Condition::EarlyOut)
}

fn is_plain(source: Source) -> bool {
    modifiers(source) == Modifiers::default()
}

/// The dword lane that holds every source exactly.
fn exact_dword(sources: &[Source]) -> Option<Type> {
    exact_lane(sources, 4).filter(|lane| lane.bytes() == 4)
}

impl Lowering<'_> {
    pub(super) fn integer(&mut self, alu: Alu) -> Option<()> {
        let Alu { destination, sources, .. } = alu;
        let instruction = self.instruction;
        let mut condition = instruction.condition;
        let mut stored = destination.ty.bytes();
        if destination.place.is_accumulator() && instruction.saturate {
            return None;
        }
        if destination.place.is_accumulator() && accumulates_whole(instruction) {
            use Opcode::{Add, Add3, Mad, Mov, Mul};
            if !matches!(instruction.opcode, Mov | Add | Add3 | Mul | Mad) {
                return None;
            }
            stored = 8;
        }
        let widest =
            sources.iter().fold(stored.max(4), |widest, source| widest.max(source.ty().bytes()));

        let (lane, result) = match instruction.opcode {
            _ if instruction.saturate => return self.saturated(alu),
            Opcode::Mov if condition.is_none() => {
                return self.move_bits(destination, sources[0], unsigned(widest));
            }
            // Intel's compiler puts one before each branch of a fused pair of EUs, to write nothing new.
            Opcode::Csel
                if sources[0] == sources[1]
                    && condition.is_some_and(is_relation)
                    && !destination.place.is_accumulator() =>
            {
                self.source(sources[2])?;
                return self.move_bits(destination, sources[0], unsigned(widest));
            }
            Opcode::Sel => match condition.take() {
                Some(condition) => self.extreme(alu, condition, widest)?,
                None => self.choose(alu, unsigned(widest))?,
            },
            Opcode::Shl | Opcode::Shr | Opcode::Asr => self.shift(alu)?,
            Opcode::Mach | Opcode::Macl | Opcode::Addc | Opcode::Subb if condition.is_none() => {
                return self.accumulating(alu);
            }
            Opcode::Rol | Opcode::Ror if sources[0].ty().bytes() != 4 || widest != 4 => {
                return None;
            }
            Opcode::Avg => self.average(alu, widest)?,
            Opcode::Math => self.divide(alu).filter(|_| stored <= 4)?,
            Opcode::Lzd | Opcode::Fbl | Opcode::Cbit | Opcode::Bfrev if widest == 4 => {
                self.scan(alu)?
            }
            _ => self.wrapping(alu, unsigned(widest))?,
        };
        match condition {
            Some(condition) => self.test(condition, result, lane, destination),
            None => Some(()),
        }
    }

    /// Compares a result with zero, as its destination would hold it.
    fn test(
        &mut self,
        condition: Condition,
        mut result: Vector,
        lane: Type,
        destination: Destination,
    ) -> Option<()> {
        let ty = destination.ty;
        if ty.bytes() < lane.bytes() {
            self.unpack(temporary(RESULT), Strided::low_part(result, lane, ty), lane)?;
            result = temporary(RESULT).vector();
        }
        let lane = match (ty.is_signed(), lane.bytes()) {
            (true, 4) => Type::D,
            (true, _) => Type::Q,
            (false, bytes) => unsigned(bytes),
        };
        let zero = self.constant(0);
        self.compare(condition, lane, result, zero)
    }

    /// A move that extends or cuts bits. One side that is packed already needs no step of its own.
    pub(super) fn move_bits(
        &mut self,
        destination: Destination,
        source: Source,
        lane: Type,
    ) -> Option<()> {
        if is_null(destination) {
            return self.fetch(source, 0, destination, lane).map(drop);
        }
        let target = self.destination(destination)?;
        let direct = target.packed(lane.bytes()).map(Output::Masked);
        if let Some(output) = direct
            && let Some(strided) = self.source(source).filter(|_| is_plain(source))
            && strided.packed(lane.bytes()).is_none()
            && !strided.is_scalar()
        {
            return self.unpack(output, strided, lane);
        }
        let vector = self.fetch(source, 0, destination, lane)?;
        match direct {
            Some(output) => self.copy(output, vector, lane.bytes()),
            None => self.pack(target, vector, lane)?,
        }
        Some(())
    }

    /// `sel` by a predicate.
    pub(super) fn choose(
        &mut self,
        Alu { destination, sources, .. }: Alu,
        lane: Type,
    ) -> Option<(Type, Vector)> {
        let [a, b] = self.fetch_all(sources, destination, lane)?;
        let result = self
            .deliver(destination, lane, |lowering, output| lowering.select(output, lane, a, b))?;
        Some((lane, result))
    }

    fn wrapping(
        &mut self,
        Alu { destination, sources, .. }: Alu,
        lane: Type,
    ) -> Option<(Type, Vector)> {
        let opcode = self.instruction.opcode;
        let result = self.deliver(destination, lane, |this, output| match (opcode, sources) {
            (Opcode::Mov, &[source]) => {
                let vector = this.fetch(source, 0, destination, lane)?;
                this.copy(output, vector, lane.bytes());
                Some(())
            }
            (Opcode::Not, &[source]) => {
                let operands = [this.fetch(source, 0, destination, lane)?, this.constant(u64::MAX)];
                with_lane!(lane, [Ud Uq], |T| this.map::<Xor<T>>(output, &operands))
            }
            (Opcode::Add, &[a, Source::Register { place, region, ty, modifiers }])
                if modifiers.negate =>
            {
                let modifiers = Modifiers { negate: false, ..modifiers };
                let sources = [a, Source::Register { place, region, ty, modifiers }];
                let operands: [_; 2] = this.fetch_all(&sources, destination, lane)?;
                with_lane!(lane, [Ud Uq], |T| this.map::<Subtract<T>>(output, &operands))
            }
            (Opcode::Mul, _)
                if lane == Type::Uq
                    && let Some(narrow) = exact_dword(sources) =>
            {
                let operands = scalar_last(this.fetch_all(sources, destination, narrow)?);
                match narrow {
                    Type::D => this.map::<WideMultiply<i32, i64>>(output, &operands),
                    _ => this.map::<WideMultiply<u32, u64>>(output, &operands),
                }
                Some(())
            }
            (Opcode::Rol | Opcode::Ror, _) => {
                let operands: [_; 2] = this.fetch_all(sources, destination, lane)?;
                match opcode {
                    Opcode::Rol => this.map::<RotateLeft<u32>>(output, &operands),
                    _ => this.map::<RotateRight<u32>>(output, &operands),
                }
                Some(())
            }
            (_, [_, _]) => {
                let operands = scalar_last(this.fetch_all(sources, destination, lane)?);
                with_lane!(lane, [Ud Uq], |T| match opcode {
                    Opcode::Add => this.map::<Add<T>>(output, &operands),
                    Opcode::Mul => this.map::<Multiply<T>>(output, &operands),
                    Opcode::And => this.map::<And<T>>(output, &operands),
                    Opcode::Or => this.map::<Or<T>>(output, &operands),
                    Opcode::Xor => this.map::<Xor<T>>(output, &operands),
                    _ => return None,
                })
            }
            (_, [_, _, _]) => {
                let [a, b, c] = this.fetch_all(sources, destination, lane)?;
                let [second, third] = scalar_last([b, c]);
                with_lane!(lane, [Ud Uq], |T| match opcode {
                    Opcode::Add3 => this.map::<AddThree<T>>(output, &[a, second, third]),
                    Opcode::Mad => this.map::<AddProduct<T>>(output, &[a, second, third]),
                    Opcode::Bfn if lane == Type::Ud => {
                        let (sources, scalar) = this.arrange(&[a, b, c], 4);
                        let (handler, elements) = (shaped!(this, BooleanFunction<u32>, scalar), this.instruction.truth_table);
                        this.push(Step { handler, sources, elements, ..this.writing(output) });
                    }
                    _ => return None,
                })
            }
            _ => None,
        })?;
        Some((lane, result))
    }

    fn shift(&mut self, Alu { destination, sources, .. }: Alu) -> Option<(Type, Vector)> {
        let opcode = self.instruction.opcode;
        let shifted = sources[0].ty();
        let lane = match (opcode, shifted.is_signed(), shifts_quadwords(destination.ty, shifted)) {
            (Opcode::Asr, ..) if !is_plain(sources[0]) => return None,
            (Opcode::Asr, true, false) => Type::D,
            (Opcode::Asr, true, true) => Type::Q,
            (.., false) => Type::Ud,
            (.., true) => Type::Uq,
        };
        // Only the low bits of the count matter, so a scalar need not be extended.
        let count =
            self.source(sources[1]).filter(|_| is_plain(sources[1])).and_then(Strided::low_bits);
        let value = self.fetch(sources[0], 0, destination, lane)?;
        let operands = [value, count.or_else(|| self.fetch(sources[1], 1, destination, lane))?];
        let result = self.deliver(destination, lane, |this, output| match opcode {
            Opcode::Shl => {
                with_lane!(lane, [Ud Uq], |T| this.map::<ShiftLeft<T>>(output, &operands))
            }
            _ => with_lane!(lane, [Ud Uq D Q], |T| this.map::<ShiftRight<T>>(output, &operands)),
        })?;
        Some((lane, result))
    }

    /// Of up to dwords, in a lane that holds their sum.
    fn average(
        &mut self,
        Alu { destination, sources, .. }: Alu,
        bytes: u32,
    ) -> Option<(Type, Vector)> {
        let lane = match sources.iter().map(|source| source.ty().bytes()).max()? {
            ..=2 if bytes == 4 => Type::D,
            ..=4 => Type::Q,
            _ => return None,
        };
        let ([a, b], one) = (self.fetch_all(sources, destination, lane)?, self.constant(1));
        let sum = temporary(RESULT);
        with_lane!(unsigned(lane.bytes()), [Ud Uq], |T| self.map::<AddThree<T>>(sum, &[a, b, one]))?;
        let result = self.deliver(destination, lane, |this, output| {
            with_lane!(lane, [D Q], |T| this.map::<ShiftRight<T>>(output, &[sum.vector(), one]))
        })?;
        Some((lane, result))
    }

    /// `sel` by a condition: a minimum or a maximum.
    fn extreme(
        &mut self,
        Alu { destination, sources, .. }: Alu,
        condition: Condition,
        bytes: u32,
    ) -> Option<(Type, Vector)> {
        let lane = exact_lane(sources, bytes).filter(|_| self.instruction.predicate.is_none())?;
        let operands = scalar_last(self.fetch_all(sources, destination, lane)?);
        let result = self.deliver(destination, lane, |this, output| {
            with_lane!(lane, [Ud Uq D Q], |T| match condition {
                Condition::Lt | Condition::Le => this.map::<Min<T>>(output, &operands),
                Condition::Gt | Condition::Ge => this.map::<Max<T>>(output, &operands),
                _ => return None,
            })
        })?;
        Some((lane, result))
    }

    fn divide(&mut self, Alu { function, destination, sources }: Alu) -> Option<(Type, Vector)> {
        // The dividend's type also picks the quotient of a division by zero.
        let lane = exact_dword(sources).filter(|&lane| lane == sources[0].ty())?;
        let operands: [_; 2] = self.fetch_all(sources, destination, lane)?;
        let result = self.deliver(destination, lane, |this, output| {
            with_lane!(lane, [Ud D], |T| match function? {
                MathFunction::Quotient => this.map::<Quotient<T>>(output, &operands),
                MathFunction::Remainder => this.map::<Remainder<T>>(output, &operands),
                _ => return None,
            })
        })?;
        Some((lane, result))
    }

    /// The opcodes that look at the bits of one dword.
    fn scan(&mut self, Alu { destination, sources, .. }: Alu) -> Option<(Type, Vector)> {
        let (opcode, source, lane) = (self.instruction.opcode, sources[0], Type::Ud);
        let is_extended = source.ty().bytes() < 4 && (source.ty().is_signed() || !is_plain(source));
        let operands = [self.fetch(source, 0, destination, lane)?];
        let result = self.deliver(destination, lane, |this, output| {
            match opcode {
                Opcode::Lzd => this.map::<LeadingZeros<u32>>(output, &operands),
                Opcode::Fbl => this.map::<FirstBit<u32>>(output, &operands),
                Opcode::Bfrev => this.map::<ReverseBits<u32>>(output, &operands),
                _ if is_extended => return None,
                _ => this.map::<CountBits<u32>>(output, &operands),
            }
            Some(())
        })?;
        Some((lane, result))
    }

    /// A move or a sum of up to dwords, which cannot overflow 64 bits before it is clamped.
    fn saturated(&mut self, Alu { destination, sources, .. }: Alu) -> Option<()> {
        let narrow =
            sources.iter().all(|source| source.ty().bytes() <= 4) && destination.ty.bytes() <= 4;
        if !narrow || self.instruction.condition.is_some() {
            return None;
        }
        let (lane, wide) = (Type::Q, temporary(RESULT));
        let value = match self.instruction.opcode {
            Opcode::Mov => self.fetch(sources[0], 0, destination, lane)?,
            Opcode::Add => {
                let operands = scalar_last(self.fetch_all(sources, destination, lane)?);
                self.map::<Add<u64>>(wide, &operands);
                wide.vector()
            }
            _ => return None,
        };
        let (min, max) = range(destination.ty).into_inner();
        let [min, max] = [min, max].map(|limit| self.constant(limit as u64));
        self.map::<Max<i64>>(wide, &[value, min]);
        self.map::<Min<i64>>(wide, &[wide.vector(), max]);
        self.pack(self.destination(destination)?, wide.vector(), lane)
    }

    /// The opcodes that use the accumulator without naming it.
    fn accumulating(&mut self, Alu { destination, sources, .. }: Alu) -> Option<()> {
        let (layout, computation) = (self.builder.layout, Computation::of(self.instruction)?);
        let accumulator = computation.implicit_accumulator(layout)?;
        accumulator.element(u32::from(self.instruction.channels.size) - 1).ok()?;
        let is_low = computation.is_low_product(layout.isa);
        if destination.ty.bytes() != 4
            || computation.names_accumulator()
            || is_low && self.instruction.options.accumulator_write
        {
            return None;
        }
        let types = [exact_dword(&sources[..1])?, exact_dword(&sources[1..])?];
        let mut operands = [Vector { address: 0, scalar: false }; 2];
        for (number, operand) in (0..).zip(&mut operands) {
            let vector =
                self.fetch(sources[number as usize], number, destination, types[number as usize])?;
            *operand = self.spread(vector, number, 4);
        }
        let carries = Output::Masked(accumulator.start);
        self.deliver(plain(destination).or(is_null(destination).then_some(destination))?, Type::Ud, |this, output| {
            match this.instruction.opcode {
                Opcode::Addc => {
                    this.map::<Carry<u32, u64>>(carries, &operands);
                    this.map::<Add<u32>>(output, &operands);
                }
                Opcode::Subb => {
                    this.map::<Borrow<u32, u64>>(carries, &operands);
                    this.map::<Subtract<u32>>(output, &operands);
                }
                _ => {
                    let handler = match is_low {
                        true => this.finish_product::<u32, u32, false>(),
                        false => with_lane!(types[0], [Ud D], |A| with_lane!(types[1], [Ud D], |B| this.finish_product::<A, B, true>())?)?,
                    };
                    // It is masked even into a temporary, since it may write the accumulator too.
                    let sources = [operands[0].address, operands[1].address, accumulator.start];
                    let destination = output.vector().address;
                    this.push(Step { handler: handler?, destination, sources, ..this.masked });
                }
            }
            Some(())
        })?;
        Some(())
    }

    fn finish_product<A: Integer, B: Integer, const HIGH: bool>(&self) -> Option<Handler> {
        let host = self.builder.host;
        Some(match self.width {
            Width::One => host.handler::<FinishProduct<A, B, 1, HIGH>>(),
            Width::Eight => host.handler::<FinishProduct<A, B, 8, HIGH>>(),
            Width::Sixteen => host.handler::<FinishProduct<A, B, 16, HIGH>>(),
            Width::ThirtyTwo => return None,
        })
    }
}
