//! Reading what a kernel left in the buffer.
//!
//! A record is a format string, then a type code and a value for each argument, all packed at
//! dwords. Nothing says how many arguments there are. A string is an address, but in the legacy
//! container a literal is a number in the kernel's table.

use gen_isa::KernelInfo;

use super::DWORD;
use super::format::Value;
use crate::Memory;
use crate::memory::Target;

/// The type codes of Intel's compiler.
mod code {
    pub const BYTE: u64 = 1;
    pub const SHORT: u64 = 2;
    pub const INT: u64 = 3;
    pub const FLOAT: u64 = 4;
    pub const LITERAL: u64 = 5;
    pub const LONG: u64 = 6;
    /// Also any string that the compiler does not see to be a literal, such as `""`.
    pub const POINTER: u64 = 7;
    pub const DOUBLE: u64 = 8;
    pub const BYTES: u64 = 9;
    pub const SHORTS: u64 = 10;
    pub const INTS: u64 = 11;
    pub const LONGS: u64 = 12;
    pub const FLOATS: u64 = 13;
    pub const DOUBLES: u64 = 14;
}

/// A place in the buffer. A read that fails leaves it where it was.
#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub rest: &'a [u8],
    pub info: &'a KernelInfo,
    pub memory: &'a Memory,
}

impl Records<'_> {
    /// The format that opens a record, if one starts here.
    pub fn format(&mut self) -> Option<Vec<u8>> {
        self.attempt(Self::numbered_string).or_else(|| {
            self.attempt(|records| {
                let address = records.number(size_of::<u64>())?;
                // A spare argument can look like an address, but hardly like that of a string's start.
                let may_be_argument =
                    (code::BYTE..=code::DOUBLES).contains(&(address & 0xFFFF_FFFF));
                if may_be_argument && !records.string_at(address - 1, 1)?.is_empty() {
                    return None;
                }
                records.string_at(address, usize::MAX)
            })
        })
    }

    /// The elements of the next argument: one, unless it is a vector.
    pub fn argument(&mut self) -> Option<Vec<Value>> {
        self.attempt(|records| {
            use code::*;
            let code = records.number(DWORD)?;
            let bytes = match code {
                LITERAL if !records.info.printf_strings.is_empty() => {
                    return Some(vec![Value::String(records.numbered_string()?)]);
                }
                BYTE | BYTES => 1,
                SHORT | SHORTS => 2,
                INT | INTS | FLOAT | FLOATS => 4,
                LONG | LONGS | DOUBLE | DOUBLES | LITERAL | POINTER => 8,
                _ => return None,
            };
            let value = |bits| match code {
                FLOAT | FLOATS => Value::Float(f32::from_bits(bits as u32).into()),
                DOUBLE | DOUBLES => Value::Float(f64::from_bits(bits)),
                LITERAL | POINTER => Value::Address(bits),
                _ => Value::Integer { bits, bytes },
            };
            let count = if code >= BYTES { records.number(DWORD)? as usize } else { 1 };
            let elements: Option<_> =
                (0..count).map(|_| records.number(bytes).map(value)).collect();
            // Narrow elements lie side by side, in a space of a dword for each.
            records.rest = records.rest.get(count * DWORD.saturating_sub(bytes)..)?;
            elements
        })
    }

    /// The bytes from an address to the next zero, or the first `limit` of them.
    pub fn string_at(&self, pointer: u64, limit: usize) -> Option<Vec<u8>> {
        let Target::Buffer { address, cells, .. } = self.memory.target(pointer) else {
            return None;
        };
        let start = usize::try_from(pointer.checked_sub(address)?).ok()?;
        let bytes = (start..).map(|offset| Some(cells.get(offset, 1)?.read() as u8));
        bytes.take(limit).take_while(|&byte| byte != Some(0)).collect()
    }

    /// Intel's compiler leaves an entry empty in place of a string that is not ASCII.
    fn numbered_string(&mut self) -> Option<Vec<u8>> {
        let index = self.number(DWORD)? as u32;
        self.info.printf_strings.get(&index).filter(|string| !string.is_empty()).cloned()
    }

    fn number(&mut self, bytes: usize) -> Option<u64> {
        let bytes = self.rest.split_off(..bytes)?;
        Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        read(&mut ahead).inspect(|_| *self = ahead)
    }
}
