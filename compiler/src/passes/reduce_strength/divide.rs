//! Division by a constant, as multiplication by its reciprocal (Granlund and Montgomery, 1994).

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Cfg;
use genlab_ir::{Binary, Builder, Cast, Inst, Kernel, Op, Scalar, Term};

use crate::bugs::plant;
use crate::passes::facts::{Ranges, is_harmless};

pub(super) fn replace_divisions(kernel: &mut Kernel) -> bool {
    let division = |kernel: &Kernel, inst: &Inst| match inst.op {
        Op::Binary(op) if op.is_division() && is_harmless(kernel, inst) => {
            Some((op, inst.operands[0], kernel.as_constant(inst.operands[1])?, inst.result?))
        }
        _ => None,
    };
    if kernel.insts().all(|inst| division(kernel, inst).is_none()) {
        return false;
    }
    let (ranges, mut replacements) = (Ranges::new(kernel, &Cfg::new(kernel)), SecondaryMap::new());
    for block in kernel.blocks.keys() {
        for inst in std::mem::take(&mut kernel.blocks[block].insts) {
            let Some((op, x, divisor, result)) = division(kernel, &inst) else {
                kernel.blocks[block].insts.push(inst);
                continue;
            };
            kernel.cursor = inst.location;
            let most = ranges.of(kernel, x).most;
            let mut b = Builder::new(kernel, block);
            replacements[result] = Some(b.formula([x], |[x]| divide(op, x, most, divisor)));
        }
    }
    kernel.cursor = None;
    kernel.replace_uses(&mut replacements);
    true
}

/// `x`, read as unsigned, is at most `most`.
fn divide(op: Binary, x: Term<'_>, most: u64, divisor: u64) -> Term<'_> {
    let scalar = x.scalar();
    let wide = if scalar == Scalar::I64 { scalar } else { Scalar::I32 };
    let quotient = if op.is_signed() {
        let divisor = scalar.signed(divisor);
        let quotient = signed(x.resize(Cast::SExt, wide), divisor.unsigned_abs());
        if divisor < 0 { -quotient } else { quotient }
    } else {
        unsigned(x.resize(Cast::ZExt, wide), most, divisor)
    };
    let quotient = quotient.resize(Cast::ZExt, scalar);
    if matches!(op, Binary::SDiv | Binary::UDiv) { quotient } else { x - quotient * divisor }
}

/// The least `shift` from `least` on, and its factor, with which `x * factor >> shift` is
/// `x / divisor` for all `x` up to `most`.
fn reciprocal(divisor: u64, most: u64, least: u32) -> Option<(u128, u64)> {
    let divisor = u128::from(divisor);
    (least..u128::BITS).find_map(|shift| {
        let factor = (1_u128 << shift).div_ceil(divisor);
        let excess = factor * divisor - (1 << shift);
        (excess * u128::from(most) < 1 << shift).then_some((factor, shift.into()))
    })
}

fn unsigned(x: Term<'_>, most: u64, divisor: u64) -> Term<'_> {
    let (bits, mask) = (x.scalar().bits(), u128::from(x.scalar().mask()));
    let width = u64::from(bits);
    if divisor.is_power_of_two() {
        return x >> u64::from(divisor.ilog2());
    }
    if let Some((factor, shift)) = reciprocal(divisor, most, 0)
        && shift < width
        && factor * u128::from(most) <= mask
    {
        return (x * factor as u64) >> shift;
    }
    if let Some((factor, shift)) = reciprocal(divisor, most, bits)
        && factor <= mask
    {
        return x.op(Binary::UMulHi, factor as u64) >> (shift - width);
    }
    // The factor has one bit too many, which stands for adding `x`. That sum is halved first.
    let log = divisor.ilog2() + 1;
    let factor = (((1_u128 << log) - u128::from(divisor)) << bits) / u128::from(divisor) + 1;
    let high = x.op(Binary::UMulHi, factor as u64);
    (((x - high) >> 1) + high) >> u64::from(log - 1)
}

fn signed(x: Term<'_>, divisor: u64) -> Term<'_> {
    let (bits, sign_bit) = (x.scalar().bits(), x.scalar().sign_bit());
    let (width, sign) = (u64::from(bits), x.op(Binary::AShr, u64::from(bits - 1)));
    if divisor.is_power_of_two() {
        // A shift rounds down, so a negative number is first raised.
        let raised = x + (sign & (divisor - 1));
        plant!(SignedDivisionRoundsDown => let raised = x);
        return raised.op(Binary::AShr, u64::from(divisor.ilog2()));
    }
    let (factor, shift) =
        reciprocal(divisor, sign_bit, bits).expect("one is found by the width plus the divisor's");
    let high = x.op(Binary::SMulHi, factor as u64);
    // The product has read such a factor as negative.
    let high = if factor >= sign_bit.into() { high + x } else { high };
    high.op(Binary::AShr, shift - width) - sign
}
