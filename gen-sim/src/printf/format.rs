//! OpenCL C's conversions, in terms of C's.

use fish_printf::Arg;

/// A scalar, or one element of a vector.
pub enum Value {
    Integer(u64),
    Float(f64),
    String(Vec<u8>),
}

/// What follows a `%`.
pub struct Conversion {
    /// The flags, width and precision.
    layout: String,
    integer_bits: u32,
    letter: char,
}

impl Conversion {
    /// Takes a conversion off the front of `format`. Its width and precision are at most 65,535.
    pub fn parse(format: &mut &[u8]) -> Option<Self> {
        let end = format.iter().position(|byte| b"diouxXfFeEgGaAcsp".contains(byte))?;
        let (&letter, modifiers) = format.split_off(..=end)?.split_last()?;
        let modifiers = str::from_utf8(modifiers).ok()?;
        // The record says how long a vector is, so `vN` has nothing to add.
        let (layout, size) =
            modifiers.split_at(modifiers.find(['v', 'h', 'l']).unwrap_or(modifiers.len()));
        let mut numbers = layout.split(|c: char| !c.is_ascii_digit());
        if numbers.any(|number| !number.is_empty() && number.parse::<u16>().is_err()) {
            return None;
        }
        let integer_bits = match size.trim_start_matches(|c: char| c == 'v' || c.is_ascii_digit()) {
            "hh" => 8,
            "h" => 16,
            "" | "hl" => 32,
            _ => 64,
        };
        Some(Self { layout: layout.into(), integer_bits, letter: letter.into() })
    }

    pub fn apply(&self, value: Value) -> Option<String> {
        let unused = u64::BITS - self.integer_bits;
        let argument = match (value, self.letter) {
            (Value::Integer(bits), 'd' | 'i') => Arg::SInt((bits << unused) as i64 >> unused, 64),
            (Value::Integer(bits), 'c') => Arg::UInt(bits & 0xFF),
            (Value::Integer(bits), 'p') => Arg::UInt(bits),
            (Value::Integer(bits), _) => Arg::UInt(bits << unused >> unused),
            (Value::Float(number), _) => Arg::Float(number),
            (Value::String(bytes), _) => Arg::String(String::from_utf8_lossy(&bytes).into()),
        };
        let (format, mut text) = (format!("%{}{}", self.layout, self.letter), String::new());
        fish_printf::printf_c_locale(&mut text, format.as_str(), &mut [argument]).ok()?;
        Some(text)
    }
}
