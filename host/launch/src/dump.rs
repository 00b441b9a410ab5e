//! Buffers as `oclgrind-kernel` prints them, byte for byte.

use std::io::{self, Write};

use gpoint::GPoint;

use crate::element::Number;
use crate::{Element, Format};

impl Format {
    /// Prints `bytes` as the argument `name`, an element to a line. Give it a buffered writer.
    pub fn dump(self, out: &mut impl Write, name: &str, bytes: &[u8]) -> io::Result<()> {
        writeln!(out, "\nArgument '{name}': {} bytes", bytes.len())?;
        let digits = 2 * self.element.bytes();
        for (index, bits) in self.element.split(bytes).enumerate() {
            write!(out, "  {name}[{index}] = ")?;
            match (self.element.number(bits), self.hex) {
                (Number::Integer(value), false) => writeln!(out, "{value}"),
                // Oclgrind widens a `char` to an `int` so that it prints as a number.
                (Number::Integer(value), true) if self.element == Element::Char => {
                    writeln!(out, "0x{:02x}", value as i32)
                }
                (Number::Integer(_), true) => writeln!(out, "0x{bits:0digits$x}"),
                (Number::Float(value), false) => writeln!(out, "{}", general(value)),
                (Number::Float(value), true) => writeln!(out, "0x{:0>digits$}", general(value)),
            }?;
        }
        writeln!(out)
    }
}

/// C's `%g`, which shows the sign of a NaN.
fn general(value: f64) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    format!("{sign}{}", GPoint(value.abs()))
}
