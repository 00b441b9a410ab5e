//! OpenCL C's conversions, in terms of C's. Widths and precisions count bytes.

use fish_printf::Arg;

/// A scalar, or one element of a vector.
pub enum Value {
    Integer { bits: u64, bytes: usize },
    Float(f64),
    Address(u64),
    String(Vec<u8>),
}

/// What follows a `%`.
pub struct Conversion<'a> {
    /// The flags, width and precision, as they are written.
    layout: &'a str,
    is_left_aligned: bool,
    width: usize,
    precision: Option<usize>,
    integer_bytes: usize,
    letter: char,
}

impl<'a> Conversion<'a> {
    /// Takes a conversion off the front of `format`. Its width and precision are at most 65,535.
    pub fn parse(format: &mut &'a [u8]) -> Option<Self> {
        let end = format.iter().position(|byte| b"diouxXfFeEgGaAcsp".contains(byte))?;
        let (&letter, modifiers) = format.split_off(..=end)?.split_last()?;
        let modifiers = str::from_utf8(modifiers).ok()?;
        let (layout, size) =
            modifiers.split_at(modifiers.find(char::is_alphabetic).unwrap_or(modifiers.len()));

        let numbers = layout.trim_start_matches(['-', '+', ' ', '#', '0']);
        let flags = layout.strip_suffix(numbers)?;
        let number = |digits: &str| match digits {
            "" => Some(0),
            _ if digits.starts_with('+') => None,
            _ => digits.parse::<u16>().ok().map(usize::from),
        };
        let (width, precision) = match numbers.split_once('.') {
            Some((width, precision)) => (number(width)?, Some(number(precision)?)),
            None => (number(numbers)?, None),
        };
        // The record says how long a vector is, so `vN` has nothing to add.
        let integer_bytes = match size.trim_start_matches(|c: char| c == 'v' || c.is_ascii_digit())
        {
            "hh" => 1,
            "h" => 2,
            "" | "hl" => 4,
            "l" | "ll" | "j" | "t" | "z" => 8,
            _ => return None,
        };
        let is_left_aligned = flags.contains('-');
        Some(Self {
            layout,
            is_left_aligned,
            width,
            precision,
            integer_bytes,
            letter: letter.into(),
        })
    }

    /// The text of a value, if it suits the conversion. `string_at` gives a string up to a length.
    pub fn apply(
        &self,
        value: Value,
        string_at: impl FnOnce(u64, usize) -> Option<Vec<u8>>,
    ) -> Option<Vec<u8>> {
        let limit = self.precision.unwrap_or(usize::MAX);
        let field = match (self.letter, value) {
            ('s', Value::String(mut string)) => {
                string.truncate(limit);
                string
            }
            ('s', Value::Address(address)) => string_at(address, limit)?,
            ('c', Value::Integer { bits, .. }) => vec![bits as u8],
            ('p', Value::Address(bits) | Value::Integer { bits, .. }) => match bits {
                0 => b"(nil)".into(),
                _ => format!("{bits:#x}").into(),
            },
            (_, Value::Integer { bits, bytes }) => return self.integer(bits, bytes),
            (_, Value::Address(bits)) => return self.integer(bits, size_of::<u64>()),
            ('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A', Value::Float(number)) => {
                return self.number(Arg::Float(number));
            }
            _ => return None,
        };
        let padding = vec![b' '; self.width.saturating_sub(field.len())];
        Some(if self.is_left_aligned { [field, padding] } else { [padding, field] }.concat())
    }

    fn integer(&self, bits: u64, bytes: usize) -> Option<Vec<u8>> {
        let unused = 64 - 8 * bytes.min(self.integer_bytes);
        self.number(match self.letter {
            'd' | 'i' => Arg::SInt((bits << unused) as i64 >> unused, 64),
            'o' | 'u' | 'x' | 'X' => Arg::UInt(bits << unused >> unused),
            _ => return None,
        })
    }

    fn number(&self, argument: Arg) -> Option<Vec<u8>> {
        let (format, mut text) = (format!("%{}{}", self.layout, self.letter), String::new());
        fish_printf::printf_c_locale(&mut text, format.as_str(), &mut [argument]).ok()?;
        Some(text.into())
    }
}
