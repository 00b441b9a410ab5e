//! Operations on one element, by the names of LLVM's instructions and of the intrinsics.

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

use super::UNDEFINED;
use super::types::{Type, mask, signed};

pub(super) const OPERATORS: [&str; 17] = [
    "add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor",
    "fadd", "fsub", "fmul", "fdiv",
];

pub(super) const CASTS: [&str; 12] = [
    "trunc",
    "zext",
    "sext",
    "fptrunc",
    "fpext",
    "fptoui",
    "fptosi",
    "uitofp",
    "sitofp",
    "ptrtoint",
    "inttoptr",
    "addrspacecast",
];

/// Evaluates an expression in which `$F` is the float of some width.
macro_rules! with_float {
    ($bits:expr, $F:ident => $body:expr) => {
        match $bits {
            16 => {
                type $F = Half;
                $body
            }
            32 => {
                type $F = Single;
                $body
            }
            _ => {
                type $F = Double;
                $body
            }
        }
    };
}

fn converted(value: u128, from: u32, to: u32, round: Round) -> u128 {
    with_float!(from, F => with_float!(to, T => {
        FloatConvert::<T>::convert_r(F::from_bits(value), round, &mut false).value.to_bits()
    }))
}

pub(super) fn from_double(value: f64, bits: u32) -> u128 {
    converted(value.to_bits().into(), 64, bits, Round::NearestTiesToEven)
}

fn to_double(value: u128, bits: u32) -> f64 {
    f64::from_bits(converted(value, bits, 64, Round::NearestTiesToEven) as u64)
}

/// An operation, whose first operand has the type `from`. `None` if it is not known.
pub(super) fn apply(name: &str, from: &Type, to: &Type, operands: &[u128]) -> Option<u128> {
    let (name, round) = match name.rsplit_once('.') {
        Some((name, "rte")) => (name, Round::NearestTiesToEven),
        Some((name, "rtz")) => (name, Round::TowardZero),
        Some((name, "rtp")) => (name, Round::TowardPositive),
        Some((name, "rtn")) => (name, Round::TowardNegative),
        _ => (name, Round::NearestTiesToEven),
    };
    let result = match (name, from.element(), operands) {
        ("freeze", _, &[x]) => x,
        ("uitofp" | "uitof", _, &[x]) => {
            with_float!(to.bits(), F => F::from_u128_r(x, round).value.to_bits())
        }
        ("sitofp" | "itof", _, &[x]) => {
            with_float!(to.bits(), F => F::from_i128_r(signed(x, from.bits()), round).value.to_bits())
        }
        (_, &Type::Float(bits), _) => float(name, bits, to.bits(), round, operands)?,
        _ => integer(name, from.bits(), operands)?,
    };
    Some(result & mask(to.bits()))
}

fn integer(name: &str, bits: u32, operands: &[u128]) -> Option<u128> {
    let [x, y, z] = [0, 1, 2].map(|position| operands.get(position).copied().unwrap_or(0));
    let (sx, sy) = (signed(x, bits), signed(y, bits));
    // The hardware takes five bits of a count, or six, and the compiler comes to rely on that.
    let count = y as u32 & (bits.max(32).next_power_of_two() - 1);
    let clamped = |value: i128| {
        let most = mask(bits - 1).cast_signed();
        value.clamp(!most, most).cast_unsigned()
    };
    let funnel = |left: u32| match left % bits {
        0 => x,
        left => x << left | y >> (bits - left),
    };
    Some(match name {
        "trunc" | "zext" | "ptrtoint" | "inttoptr" => x,
        "sext" => sx.cast_unsigned(),
        "add" => x.wrapping_add(y),
        "sub" => x.wrapping_sub(y),
        "mul" => x.wrapping_mul(y),
        "udiv" => x.checked_div(y).unwrap_or(UNDEFINED),
        "urem" => x.checked_rem(y).unwrap_or(UNDEFINED),
        "sdiv" => sx.checked_div(sy).map_or(UNDEFINED, i128::cast_unsigned),
        "srem" => sx.checked_rem(sy).map_or(UNDEFINED, i128::cast_unsigned),
        "shl" => x << count,
        "lshr" => x >> count,
        "ashr" => (sx >> count).cast_unsigned(),
        "and" => x & y,
        "or" => x | y,
        "xor" => x ^ y,
        "eq" => (x == y).into(),
        "ne" => (x != y).into(),
        "ult" => (x < y).into(),
        "ule" => (x <= y).into(),
        "ugt" => (x > y).into(),
        "uge" => (x >= y).into(),
        "slt" => (sx < sy).into(),
        "sle" => (sx <= sy).into(),
        "sgt" => (sx > sy).into(),
        "sge" => (sx >= sy).into(),
        "umin" => x.min(y),
        "umax" => x.max(y),
        "smin" => sx.min(sy).cast_unsigned(),
        "smax" => sx.max(sy).cast_unsigned(),
        "abs" => sx.unsigned_abs(),
        "ctpop" => x.count_ones().into(),
        "ctlz" => (x.leading_zeros() - (128 - bits)).into(),
        "cttz" => x.trailing_zeros().min(bits).into(),
        "firstbitLo" => x.checked_ilog2().map_or(u128::MAX, |_| x.trailing_zeros().into()),
        "bswap" => x.swap_bytes() >> (128 - bits),
        "bitreverse" | "bfrev" => x.reverse_bits() >> (128 - bits),
        "fshl" => funnel(z as u32),
        "fshr" if (z as u32).is_multiple_of(bits) => y,
        "fshr" => funnel(bits - z as u32 % bits),
        "umulH" if bits <= 64 => (x * y) >> bits,
        "imulH" if bits <= 64 => ((sx * sy) >> bits).cast_unsigned(),
        "uadd.sat" => x.saturating_add(y).min(mask(bits)),
        "usub.sat" => x.saturating_sub(y),
        "sadd.sat" => clamped(sx.saturating_add(sy)),
        "ssub.sat" => clamped(sx.saturating_sub(sy)),
        "ubfe" => z >> (y & 31) & mask(x as u32 & 31),
        "bfi" => {
            let field = mask(x as u32 & 31) << (y & 31);
            z << (y & 31) & field | operands.get(3)? & !field
        }
        _ => {
            let (left, right) = name.strip_prefix("dp4a.")?.split_at_checked(1)?;
            let byte = |value: u128, sign, byte: u32| match value >> (8 * byte) & 0xff {
                value if sign == "s" => signed(value, 8).cast_unsigned(),
                value => value,
            };
            let products = (0..4).map(|at| byte(y, left, at).wrapping_mul(byte(z, right, at)));
            let is_unsigned = name.ends_with("uu");
            let sum =
                products.fold(if is_unsigned { x } else { sx.cast_unsigned() }, u128::wrapping_add);
            match operands.get(3) {
                Some(1) if is_unsigned => sum.min(mask(bits)),
                Some(1) => clamped(sum.cast_signed()),
                _ => sum,
            }
        }
    })
}

fn float(name: &str, bits: u32, to: u32, round: Round, operands: &[u128]) -> Option<u128> {
    let [x, y, z] = [0, 1, 2].map(|position| operands.get(position).copied().unwrap_or(0));
    let (a, b, sign) = (to_double(x, bits), to_double(y, bits), 1 << (bits - 1));
    let exactly = |value| from_double(value, bits);
    macro_rules! rounded {
        ($method:ident, $($operand:ident),*) => {
            with_float!(bits, F => F::from_bits(x).$method($(F::from_bits($operand),)* round).value.to_bits())
        };
    }
    Some(match name {
        "fadd" | "add" => rounded!(add_r, y),
        "fsub" => rounded!(sub_r, y),
        "fmul" | "mul" => rounded!(mul_r, y),
        "fdiv" | "IEEE.Divide" => rounded!(div_r, y),
        "fma" | "fmuladd" => rounded!(mul_add_r, y, z),
        "fptrunc" | "fpext" | "ftof" => converted(x, bits, to, round),
        "fneg" => x ^ sign,
        "fabs" => x & !sign,
        "copysign" => x & !sign | y & sign,
        "canonicalize" => x,
        "sqrt" | "IEEE.Sqrt" => exactly(a.sqrt()),
        "rsq" => exactly(a.sqrt().recip()),
        "floor" => exactly(a.floor()),
        "ceil" => exactly(a.ceil()),
        "trunc" => exactly(a.trunc()),
        "rint" | "roundeven" | "ROUNDNE" => exactly(a.round_ties_even()),
        "fsat" => exactly(if a > 0.0 { a.min(1.0) } else { 0.0 }),
        "minnum" | "maxnum" if a.is_nan() => y,
        "minnum" | "maxnum" if b.is_nan() => x,
        "minnum" => [x, y][usize::from(a.total_cmp(&b).is_gt())],
        "maxnum" => [x, y][usize::from(a.total_cmp(&b).is_lt())],
        "fptoui" | "fptoui.sat" => (a as u128).min(mask(to)),
        "fptosi" | "fptosi.sat" => {
            let most = mask(to - 1).cast_signed();
            (a as i128).clamp(!most, most).cast_unsigned()
        }
        "true" | "false" => (name == "true").into(),
        "ord" | "uno" => (a.partial_cmp(&b).is_some() == (name == "ord")).into(),
        _ => {
            let (order, relation) = name.split_at_checked(1)?;
            let holds = match relation {
                "eq" => a == b,
                "ne" => a != b,
                "lt" => a < b,
                "le" => a <= b,
                "gt" => a > b,
                "ge" => a >= b,
                _ => return None,
            };
            a.partial_cmp(&b).map_or(order == "u", |_| holds).into()
        }
    })
}

/// Whether an integer operation breaks one of its promises, or shifts too far.
pub(super) fn is_poison(name: &str, promises: &[&str], bits: u32, [x, y]: [u128; 2]) -> bool {
    let overflows = |widened: &dyn Fn(u128) -> u128| {
        let y = if name == "shl" { y } else { widened(y) };
        integer(name, 128, &[widened(x), y])
            .is_some_and(|exact| widened(exact & mask(bits)) != exact)
    };
    let is_broken = |&promise: &&str| match (promise, name) {
        ("nuw", _) => overflows(&|value| value),
        ("nsw", _) => overflows(&|value| signed(value, bits).cast_unsigned()),
        (_, "udiv") => integer("urem", bits, &[x, y]) != Some(0),
        (_, "sdiv") => integer("srem", bits, &[x, y]) != Some(0),
        _ => x & mask(y as u32) != 0,
    };
    let is_too_far = matches!(name, "shl" | "lshr" | "ashr") && y >= bits.into();
    bits <= 64 && (is_too_far || promises.iter().any(is_broken))
}
