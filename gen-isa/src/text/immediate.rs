//! Immediates as text. Every bit pattern prints as something that parses back to it.

use gpoint::GPoint;
use half::f16;

use crate::Type;

/// The fields of a floating-point type.
struct FloatLayout {
    sign: u64,
    exponent: u64,
    quiet: u64,
}

impl FloatLayout {
    fn of(ty: Type) -> Option<Self> {
        let fraction_bits = match ty {
            Type::Hf => 10,
            Type::F => 23,
            Type::Df => 52,
            _ => return None,
        };
        let sign = 1 << (ty.immediate_bits() - 1);
        Some(Self { sign, exponent: sign - (1 << fraction_bits), quiet: 1 << (fraction_bits - 1) })
    }
}

/// The text before the type: signed integers in decimal, floats in decimal if that is short and
/// exact, and the rest in hexadecimal.
pub(super) fn print(bits: u64, ty: Type) -> String {
    let unused = 64 - ty.immediate_bits();
    let text = match FloatLayout::of(ty) {
        _ if bits > u64::MAX >> unused => None,
        Some(layout) if bits & layout.exponent == layout.exponent => {
            Some(not_finite(bits, &layout))
        }
        Some(_) => short_decimal(bits, ty),
        None if ty.is_signed() && !ty.is_vector() => {
            Some(((bits as i64) << unused >> unused).to_string())
        }
        None => None,
    };
    text.unwrap_or_else(|| format!("{bits:#X}"))
}

fn not_finite(bits: u64, layout: &FloatLayout) -> String {
    let sign = if bits & layout.sign == 0 { "" } else { "-" };
    match (bits & layout.quiet != 0, bits & (layout.quiet - 1)) {
        (false, 0) => format!("{sign}inf"),
        (false, payload) => format!("{sign}snan({payload:#X})"),
        (true, payload) => format!("{sign}qnan({payload:#X})"),
    }
}

/// C's `%g`, or else its `%e`, where that loses nothing. Halves are judged as floats.
fn short_decimal(bits: u64, ty: Type) -> Option<String> {
    let value = match ty {
        Type::Hf => f16::from_bits(bits as u16).to_f64(),
        Type::F => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    };
    let is_exact = |text: &String| {
        let parsed = text.parse::<f64>();
        parsed
            .is_ok_and(|parsed| parsed == value || ty != Type::Df && parsed as f32 == value as f32)
    };
    let sign = if value.is_sign_negative() { "-" } else { "" };
    let general = format!("{sign}{}", GPoint(value.abs()));
    let general = if general.contains(['.', 'e']) { general } else { general + ".0" };
    let scientific = format!("{value:.6e}");
    let (digits, exponent) = scientific.split_once('e')?;
    let scientific = format!("{digits}e{:+03}", exponent.parse::<i32>().ok()?);
    [general, scientific].into_iter().find(is_exact)
}

/// A decimal or `0x` number.
pub(super) fn unsigned(text: &str) -> Option<u64> {
    let (digits, radix) = hex_digits(text).map_or((text, 10), |digits| (digits, 16));
    u64::from_str_radix(digits, radix).ok()
}

fn hex_digits(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

/// The bits of `text`, if it is a value of type `ty`. Hexadecimal gives the bits themselves.
pub(super) fn parse(text: &str, ty: Type) -> Option<u64> {
    let mask = u64::MAX >> (64 - ty.immediate_bits());
    let (negative, magnitude) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let is_hex = hex_digits(magnitude).is_some();
    if let Some(layout) = FloatLayout::of(ty) {
        let bits = if is_hex { unsigned(magnitude)? } else { float(magnitude, ty, &layout)? };
        return (bits <= mask).then_some(if negative { bits ^ layout.sign } else { bits });
    }
    let magnitude = unsigned(magnitude)?;
    let limit = match (negative, ty.is_signed() && !ty.is_vector() && !is_hex) {
        (true, _) => mask / 2 + 1,
        (false, true) => mask / 2,
        (false, false) => mask,
    };
    (magnitude <= limit).then_some(if negative {
        magnitude.wrapping_neg() & mask
    } else {
        magnitude
    })
}

fn float(text: &str, ty: Type, layout: &FloatLayout) -> Option<u64> {
    let payload = |name| {
        let digits = text.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')?;
        unsigned(digits).filter(|&payload| payload < layout.quiet)
    };
    if text == "inf" {
        return Some(layout.exponent);
    }
    if let Some(payload) = payload("qnan") {
        return Some(layout.exponent | layout.quiet | payload);
    }
    if let Some(payload) = payload("snan") {
        return (payload != 0).then_some(layout.exponent | payload);
    }
    let value = text.parse::<f64>().ok()?;
    let bits = match ty {
        Type::Hf => f16::from_f64(value).to_bits().into(),
        Type::F => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    (bits < layout.exponent).then_some(bits)
}
