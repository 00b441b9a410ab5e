//! The scalar types of a launch file. A value is held as its bits, zero-extended.

use crate::Format;

/// A scalar type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "OpenCL C's own names")]
pub enum Element {
    Char,
    Uchar,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Float,
    Double,
}

/// The value of an element.
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl Element {
    /// Every type.
    pub const ALL: &[Self] = &[
        Self::Char,
        Self::Uchar,
        Self::Short,
        Self::Ushort,
        Self::Int,
        Self::Uint,
        Self::Long,
        Self::Ulong,
        Self::Float,
        Self::Double,
    ];

    /// Its name in OpenCL C, and in a launch file.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Char => "char",
            Self::Uchar => "uchar",
            Self::Short => "short",
            Self::Ushort => "ushort",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Long => "long",
            Self::Ulong => "ulong",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    /// Its size.
    pub const fn bytes(self) -> usize {
        match self {
            Self::Char | Self::Uchar => 1,
            Self::Short | Self::Ushort => 2,
            Self::Int | Self::Uint | Self::Float => 4,
            Self::Long | Self::Ulong | Self::Double => 8,
        }
    }

    pub(crate) const fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    pub(crate) const fn mask(self) -> u64 {
        u64::MAX >> (64 - 8 * self.bytes())
    }

    /// The type that the name of an OpenCL C type starts with.
    pub(crate) fn implied_by(type_name: &str) -> Option<Self> {
        let type_name = type_name.replace("unsigned ", "u").replace("void", "uchar");
        Self::ALL.iter().copied().find(|element| type_name.starts_with(element.name()))
    }

    /// The bits of each whole element in `bytes`.
    pub(crate) fn split(self, bytes: &[u8]) -> impl Iterator<Item = u64> + Clone {
        let join = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes.chunks_exact(self.bytes()).map(join)
    }

    /// Sets each element of `bytes`, in order, to the low bits of `next()`.
    pub(crate) fn fill(self, bytes: &mut [u8], next: impl FnMut() -> u64) {
        fn fill<const SIZE: usize>(bytes: &mut [u8], mut next: impl FnMut() -> u64) {
            for element in bytes.as_chunks_mut::<SIZE>().0 {
                element.copy_from_slice(&next().to_le_bytes()[..SIZE]);
            }
        }
        match self.bytes() {
            1 => fill::<1>(bytes, next),
            2 => fill::<2>(bytes, next),
            4 => fill::<4>(bytes, next),
            _ => fill::<8>(bytes, next),
        }
    }

    pub(crate) fn number(self, bits: u64) -> Number {
        let unused = 64 - 8 * self.bytes();
        match self {
            Self::Float => Number::Float(f32::from_bits(bits as u32).into()),
            Self::Double => Number::Float(f64::from_bits(bits)),
            _ if self.is_signed() => Number::Integer(((bits as i64) << unused >> unused).into()),
            _ => Number::Integer(bits.into()),
        }
    }
}

impl Format {
    /// The bits of `text`, if it is a number that fits.
    pub(crate) fn parse(self, text: &str) -> Option<u64> {
        let is_zero = !text.split(['e', 'E']).take(1).flat_map(str::chars).any(|c| c > '0');
        let fits = |x: f64| x.is_finite() && (x != 0.0 || is_zero);
        match self.element {
            Element::Float => {
                text.parse::<f32>().ok().filter(|&x| fits(x.into())).map(|x| x.to_bits().into())
            }
            Element::Double => text.parse().ok().filter(|&x| fits(x)).map(f64::to_bits),
            _ => self.parse_integer(text),
        }
    }

    fn is_float(self) -> bool {
        matches!(self.element, Element::Float | Element::Double)
    }

    /// Whether `rest`, straight after a number, is the next one.
    pub(crate) fn starts_another(self, rest: &str) -> bool {
        rest.starts_with(['+', '-']) || self.is_float() && rest.starts_with('.')
    }

    /// Whether a number means the same with `rest` straight after it, as `2.5f` and `2.0` do.
    pub(crate) fn is_mere_suffix(self, rest: &str) -> bool {
        let fraction = rest.strip_prefix('.').filter(|_| !self.is_float());
        let rest = fraction.map_or(rest, |digits| digits.trim_start_matches('0'));
        let rest = rest.trim_start_matches(|c| "fFuUlL,;".contains(c));
        rest.is_empty() || rest.starts_with("//")
    }

    /// How much of `text` a C++ stream would take as one number.
    pub(crate) fn number_len(self, text: &str) -> usize {
        fn after_digits(text: &str, radix: u32) -> &str {
            text.trim_start_matches(|c: char| c.is_digit(radix))
        }
        let mut rest = unsigned(text);
        if self.is_float() {
            rest = after_digits(rest, 10);
            rest = rest.strip_prefix('.').map_or(rest, |fraction| after_digits(fraction, 10));
            rest = rest
                .strip_prefix(['e', 'E'])
                .map_or(rest, |power| after_digits(unsigned(power), 10));
        } else if self.hex {
            rest = after_digits(without_hex_prefix(rest), 16);
        } else {
            rest = after_digits(rest, 10);
        }
        text.len() - rest.len()
    }

    fn parse_integer(self, text: &str) -> Option<u64> {
        let (negative, digits) = (text.starts_with('-'), unsigned(text));
        if digits.contains('+') {
            return None;
        }
        let magnitude = if self.hex {
            u64::from_str_radix(without_hex_prefix(digits), 16).ok()?
        } else {
            digits.parse().ok()?
        };
        let mask = self.element.mask();
        let limit = match self.element {
            signed if signed.is_signed() => mask / 2 + u64::from(negative),
            // A negative number wraps in the other unsigned types, as it does in Oclgrind.
            Element::Uchar if negative => 0,
            _ => mask,
        };
        (magnitude <= limit).then_some(if negative {
            magnitude.wrapping_neg() & mask
        } else {
            magnitude
        })
    }
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn without_hex_prefix(text: &str) -> &str {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).unwrap_or(text)
}
