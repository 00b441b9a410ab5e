//! What each opcode computes in one lane.

use std::cmp::Ordering;

use gen_isa::{Condition, DestinationRegion, Isa, MathFunction, Opcode, Region, Source, Type};

use super::channels::set_bits;
use super::computation::Computation;
use super::float::{Arithmetic, Float, Format, Mode};
use super::value::{Value, extend, holds, range};
use crate::fault::Trap;

/// All that a lane's result depends on, apart from its sources.
pub(super) struct Lane<'a> {
    pub computation: &'a Computation<'a>,
    pub isa: Isa,
    pub mode: Mode,
    /// Whether it passes the predicate.
    pub passes: bool,
    /// Its element of the accumulator.
    pub accumulated: u64,
}

/// A lane's result, before it is converted to the destination's type.
pub(super) struct Outcome {
    pub value: Value,
    /// What the accumulator gets, if the opcode says.
    pub accumulate: Option<Value>,
    /// What the flag gets, if it is not a test of the result.
    pub flag: Option<bool>,
}

impl From<Value> for Outcome {
    fn from(value: Value) -> Self {
        Self { value, accumulate: None, flag: None }
    }
}

impl Lane<'_> {
    /// The operands are all integers or all floats; those that the opcode lacks are ignored.
    pub fn evaluate(&self, operands: [Value; 3]) -> Result<Outcome, Trap> {
        let [first, second, third] = operands;
        let instruction = self.computation.instruction;
        let choose = |first_wins| Ok(if first_wins { first } else { second }.into());
        match (instruction.opcode, first) {
            (Opcode::Mov | Opcode::Smov, _) => Ok(first.into()),
            (Opcode::Sel, _) if instruction.condition.is_none() => choose(self.passes),
            (Opcode::Sel, _) if instruction.predicate.is_some() => {
                Err(Trap::illegal("`sel` takes a predicate or a condition, not both"))
            }
            (Opcode::Csel, _) => choose(holds(self.condition()?, third.sign(self.mode))?),
            (_, Value::Integer(_)) => self.integer(operands.map(|operand| match operand {
                Value::Integer(value) => value,
                Value::Float(_) => 0,
            })),
            (_, Value::Float(first)) => self.float(operands.map(|operand| match operand {
                Value::Float(float) => float,
                Value::Integer(_) => first,
            })),
        }
    }

    fn integer(&self, [a, b, c]: [i128; 3]) -> Result<Outcome, Trap> {
        let Computation { instruction, function, sources, .. } = *self.computation;
        let shift_width = if self.computation.shifts_quadwords() { 64 } else { 32 };
        let count = b as u32 % shift_width;
        let accumulated = i128::from(self.accumulated as i64);
        let accumulating = |value, accumulate| {
            let accumulate = Some(Value::Integer(accumulate));
            Ok(Outcome { value: Value::Integer(value), accumulate, flag: None })
        };
        // The bit-counting and bit-field opcodes work on dwords.
        let dword = a as u32;
        let or_none = |position: u32| if position == 32 { u32::MAX } else { position }.into();

        let value = match instruction.opcode {
            Opcode::Cmp | Opcode::Cmpn => return self.compared(Some(a.cmp(&b))),
            Opcode::Sel if holds(self.condition()?, Some(a.cmp(&b)))? => a,
            Opcode::Sel => b,
            Opcode::Not => !a,
            Opcode::And => a & b,
            Opcode::Or => a | b,
            Opcode::Xor => a ^ b,
            Opcode::Shl => a << count,
            Opcode::Shr => (a & ((1 << shift_width) - 1)) >> count,
            Opcode::Asr => a >> count,
            Opcode::Rol | Opcode::Ror => {
                let width = 8 * sources[0].ty().bytes();
                let left = if instruction.opcode == Opcode::Rol { b } else { -b } as u32 % width;
                let bits = a & ((1 << width) - 1);
                extend((bits << left | bits >> (width - left)) as u64, sources[0].ty())
            }
            Opcode::Bfn => boolean_function(instruction.truth_table, [a, b, c]),
            Opcode::Add => a + b,
            Opcode::Add3 => a + b + c,
            Opcode::Mad => a.wrapping_add(b.wrapping_mul(c)),
            Opcode::Dp4a => {
                let byte = |dword: i128, source: Source, position: u32| {
                    let ty = if source.ty().is_signed() { Type::B } else { Type::Ub };
                    extend((dword >> (8 * position)) as u64, ty)
                };
                (0..4).fold(a, |sum, at| sum + byte(b, sources[1], at) * byte(c, sources[2], at))
            }
            Opcode::Avg => (a + b + 1) >> 1,
            Opcode::Mul => a.wrapping_mul(b),
            Opcode::Mac => accumulated.wrapping_add(a.wrapping_mul(b)),
            Opcode::Mach | Opcode::Macl => {
                // The `mul` before it left the product with the low word of `b`.
                let product = accumulated.wrapping_add(a.wrapping_mul(b & !0xFFFF));
                if !self.computation.is_low_product(self.isa) {
                    return accumulating(product >> 32, product);
                }
                product
            }
            Opcode::Addc => return accumulating(a + b, dword.overflowing_add(b as u32).1.into()),
            Opcode::Subb => return accumulating(a - b, (dword < b as u32).into()),
            Opcode::Lzd => dword.leading_zeros().into(),
            Opcode::Fbl => or_none(dword.trailing_zeros()),
            Opcode::Fbh => or_none(if a < 0 { !dword } else { dword }.leading_zeros()),
            Opcode::Cbit => (a & ((1 << (8 * sources[0].ty().bytes())) - 1)).count_ones().into(),
            Opcode::Bfrev => dword.reverse_bits().into(),
            Opcode::Bfi1 => ((1 << (dword % 32)) - 1) << (b as u32 % 32),
            Opcode::Bfi2 => b << (dword.trailing_zeros() % 32) & a | c & !a,
            Opcode::Bfe => extract_field(c, b as u32 % 32, dword % 32, sources[2].ty()),
            Opcode::Math => match function {
                Some(MathFunction::Quotient) => a.checked_div(b).unwrap_or_else(|| {
                    let (min, max) = range(sources[0].ty()).into_inner();
                    if a < 0 { min } else { max }
                }),
                Some(MathFunction::Remainder) => a.checked_rem(b).unwrap_or(a),
                Some(MathFunction::QuotientAndRemainder) => {
                    return Err(Trap::unsupported("`math.idiv`"));
                }
                _ => return Err(Trap::illegal("the function takes floating-point sources")),
            },
            _ => return Err(self.refusal("the opcode takes floating-point sources")),
        };
        Ok(Value::Integer(value).into())
    }

    fn float(&self, operands: [Float; 3]) -> Result<Outcome, Trap> {
        use Arithmetic::*;
        let Computation { instruction, destination, .. } = *self.computation;
        let mode = self.mode;
        let stored = Format::of(destination.ty);
        let widest = stored.unwrap_or(Format::Half);
        let format = operands.iter().fold(widest, |widest, operand| widest.max(operand.format));
        // A narrower operand is converted first, which leaves it no denormal to flush.
        let flushed =
            |operand: Float| if operand.format == format { mode.flush(operand) } else { operand };
        let operands = operands.map(flushed);
        let [a, b, c] = operands.map(Float::value);
        let compute = |operation| mode.compute(operation, format);
        let round = |value| mode.round(value, format);

        let result = match instruction.opcode {
            Opcode::Cmpn if b.is_nan() => return self.flagged(self.condition()? != Condition::Ne),
            Opcode::Cmp | Opcode::Cmpn => return self.compared(a.partial_cmp(&b)),
            Opcode::Sel => {
                let first_wins = match self.condition()? {
                    // Minimum and maximum prefer a number to a NaN.
                    condition @ (Condition::Lt | Condition::Ge) => {
                        !a.is_nan() && (b.is_nan() || holds(condition, Some(a.total_cmp(&b)))?)
                    }
                    condition => {
                        let order = a.partial_cmp(&b);
                        holds(condition, order)? && order.is_some()
                    }
                };
                operands[usize::from(!first_wins)]
            }
            Opcode::Add => compute(Add(a, b)),
            Opcode::Mul => compute(Multiply(a, b)),
            Opcode::Madm if self.uses_mme() => {
                return Err(Trap::unsupported("the extra precision of `madm` in an mme register"));
            }
            Opcode::Mad | Opcode::Madm => compute(MultiplyAdd(a, b, c)),
            Opcode::Mac => {
                let format = stored.ok_or_else(|| Trap::unsupported("`mac` to another type"))?;
                compute(MultiplyAdd(
                    flushed(Float { bits: self.accumulated, format }).value(),
                    a,
                    b,
                ))
            }
            Opcode::Lrp => {
                let rest = compute(Multiply(compute(Add(1.0, -a)).value(), c));
                compute(MultiplyAdd(rest.value(), a, b))
            }
            // Rounding down would make the fraction of a whole number -0.
            Opcode::Frc => round(compute(Add(a, -a.floor())).value().abs()),
            Opcode::Rndd => round(a.floor()),
            Opcode::Rndu => round(a.ceil()),
            Opcode::Rnde => round(a.round_ties_even()),
            Opcode::Rndz => round(a.trunc()),
            Opcode::Math => return self.math(a, b, format),
            _ => return Err(self.refusal("the opcode takes integer sources")),
        };
        Ok(Value::Float(result).into())
    }

    fn math(&self, a: f64, b: f64, format: Format) -> Result<Outcome, Trap> {
        use MathFunction::*;
        let mode = self.mode;
        let result = match self.computation.function {
            Some(Fdiv | Invm) => mode.compute(Arithmetic::Divide(a, b), format),
            Some(Inv) => mode.compute(Arithmetic::Divide(1.0, a), format),
            Some(Sqrt | Rsqrtm) => mode.square_root(a, format),
            Some(Rsqrt) => mode.round(a.sqrt().recip(), format),
            Some(function) if let Some(value) = transcendental(function, a, b) => {
                mode.round(value, format)
            }
            _ => return Err(Trap::illegal("the function takes integer sources")),
        };
        // `invm` and `rsqtm` start a refinement that ends in their own destination, and their flag
        // skips it. Giving the final answer at once needs no model of the intermediate format.
        let early_out = self.computation.function.is_some_and(MathFunction::is_macro);
        Ok(Outcome { flag: early_out.then_some(true), ..Value::Float(result).into() })
    }

    fn condition(&self) -> Result<Condition, Trap> {
        let condition = self.computation.instruction.condition;
        condition.ok_or_else(|| Trap::illegal("the opcode needs a condition"))
    }

    fn compared(&self, order: Option<Ordering>) -> Result<Outcome, Trap> {
        self.flagged(holds(self.condition()?, order)?)
    }

    /// The result of a comparison: all ones or all zeros, whatever the destination's type.
    fn flagged(&self, flag: bool) -> Result<Outcome, Trap> {
        let ty = self.computation.destination.ty;
        let bits = if flag { u64::MAX >> (64 - 8 * ty.bytes()) } else { 0 };
        Ok(Outcome { flag: Some(flag), ..Value::from_bits(bits, ty).into() })
    }

    fn uses_mme(&self) -> bool {
        let Computation { destination, sources, .. } = self.computation;
        matches!(destination.region, DestinationRegion::Extended(Some(_)))
            || sources.iter().any(|source| {
                matches!(source, Source::Register { region: Region::Extended { mme: Some(_) }, .. })
            })
    }

    /// The fault of an opcode that has no meaning for the kind of its sources.
    fn refusal(&self, wrong_sources: &'static str) -> Trap {
        use Opcode::*;
        match self.computation.instruction.opcode {
            opcode @ (Movi | Sad2 | Sada2 | Dp2 | Dp3 | Dp4 | Dph | Line | Pln | Srnd) => {
                Trap::unsupported(format!("`{}`", opcode.name()))
            }
            _ => Trap::illegal(wrong_sources),
        }
    }
}

/// `bfn`: each bit of the result is the one of `table` that the sources' bits number.
fn boolean_function(table: u8, sources: [i128; 3]) -> i128 {
    let matching = |row: u32| {
        let agree = |all, (index, bits): (u32, i128)| {
            all & if row >> index & 1 != 0 { bits } else { !bits }
        };
        (0..).zip(sources).fold(-1, agree)
    };
    set_bits(table.into()).fold(0, |result, row| result | matching(row))
}

/// Before it is rounded.
pub(crate) fn transcendental(function: MathFunction, a: f64, b: f64) -> Option<f64> {
    Some(match function {
        MathFunction::Log => a.log2(),
        MathFunction::Exp => a.exp2(),
        MathFunction::Sin => a.sin(),
        MathFunction::Cos => a.cos(),
        MathFunction::Pow => power(a, b),
        _ => return None,
    })
}

/// `math.pow`, which is 2 to the `exponent * log2|base|`, and so a NaN where that is 0 times infinity.
fn power(base: f64, exponent: f64) -> f64 {
    // The manual's table has one NaN more than the formula.
    let is_listed = base == f64::NEG_INFINITY && exponent > 0.0 && exponent.is_finite();
    if is_listed || (exponent * base.abs().log2()).is_nan() {
        return f64::NAN;
    }
    base.abs().powf(exponent)
}

/// The `width` bits of `value` from `offset`, extended as `ty` is.
fn extract_field(value: i128, offset: u32, width: u32, ty: Type) -> i128 {
    let field = value >> offset & ((1 << width) - 1);
    let sign = if ty.is_signed() { 1 << width >> 1 } else { 0 };
    (field ^ sign) - sign
}
