//! The function of `bfn`, from a number or from an expression such as `(s0&~s1|s2)`.

use super::cursor::{Cursor, Result};

/// Far deeper than any function of three bits needs.
const MAX_DEPTH: u32 = 32;

type Operator = (&'static str, fn(u8, u8) -> u8);

/// From the loosest to the tightest.
const OPERATORS: [Operator; 3] = [("|", |a, b| a | b), ("^", |a, b| a ^ b), ("&", |a, b| a & b)];

impl Cursor<'_> {
    pub(super) fn truth_table(&mut self) -> Result<u8> {
        self.term(0)
    }

    fn expression(&mut self, operators: &[Operator], depth: u32) -> Result<u8> {
        let Some(((sign, apply), tighter)) = operators.split_first() else {
            return self.term(depth);
        };
        let mut table = self.expression(tighter, depth)?;
        while self.eat(sign) {
            table = apply(table, self.expression(tighter, depth)?);
        }
        Ok(table)
    }

    fn term(&mut self, depth: u32) -> Result<u8> {
        if depth > MAX_DEPTH {
            return Err(self.error("the expression is nested too deeply"));
        }
        if self.eat("~") {
            return Ok(!self.term(depth + 1)?);
        }
        if self.eat("(") {
            let table = self.expression(&OPERATORS, depth + 1)?;
            return self.expect(")").map(|()| table);
        }
        if self.is_at_digit() {
            return self.number("a truth table of eight bits");
        }
        self.known("s0, s1, s2, zeros or ones", |word| match word {
            "s0" => Some(0xAA),
            "s1" => Some(0xCC),
            "s2" => Some(0xF0),
            "zeros" => Some(0),
            "ones" => Some(0xFF),
            _ => None,
        })
    }
}
