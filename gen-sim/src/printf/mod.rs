//! The driver's half of `printf`: the buffer that a kernel fills, and the text that it stands for.
//!
//! The buffer's first dword is the offset of its free space. A record is a format string, then a
//! type code and a value for each conversion, all packed at dwords.

mod format;

use gen_isa::{KernelInfo, PayloadContent};

use crate::memory::Target;
use crate::{Buffer, Memory, OutOfMemory, Protection};
use format::{Conversion, Value};

const DWORD: usize = 4;
/// What one launch may print. A record of a few bytes can stand for any amount of text.
const MAX_TEXT_BYTES: usize = 256 << 20;

/// Where one launch leaves what it prints.
#[derive(Debug)]
pub struct PrintfBuffer(Buffer);

/// What a launch printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Printed {
    /// The output of each call, in the order in which the calls reserved their space.
    pub text: Vec<u8>,
    /// Whether calls are missing, because the buffer filled up, the text reached 256 MiB, or a
    /// record was left unfinished or has a conversion that cannot be carried out.
    pub is_cut_short: bool,
}

impl PrintfBuffer {
    /// The size that Intel's compiler assumes.
    pub const BYTES: usize = 4 << 20;

    /// An empty buffer, if the kernel calls `printf`.
    pub fn for_kernel(info: &KernelInfo, memory: &mut Memory) -> Result<Option<Self>, OutOfMemory> {
        if !info.payload.iter().any(|field| field.content == PayloadContent::PrintfBuffer) {
            return Ok(None);
        }
        let buffer = memory.allocate(Self::BYTES, Protection::ReadWrite)?;
        memory.bytes_mut(buffer)[..DWORD].copy_from_slice(&(DWORD as u32).to_le_bytes());
        Ok(Some(Self(buffer)))
    }

    /// The value for [`Launch::printf_buffer`](crate::Launch::printf_buffer).
    pub fn buffer(&self) -> Buffer {
        self.0
    }

    /// Formats what the kernel wrote, and frees the buffer. Its program must still be loaded.
    pub fn finish(self, info: &KernelInfo, memory: &mut Memory) -> Printed {
        let bytes = memory.bytes(self.0);
        let end = bytemuck::pod_read_unaligned::<u32>(&bytes[..DWORD]) as usize;
        let rest = &bytes[DWORD..end.clamp(DWORD, Self::BYTES)];
        let mut records = Records { rest, info, memory };
        let mut printed = Printed { text: Vec::new(), is_cut_short: end > Self::BYTES };
        while !records.rest.is_empty() {
            let Some(text) = records.next_call(MAX_TEXT_BYTES - printed.text.len()) else {
                printed.is_cut_short = true;
                break;
            };
            printed.text.extend(text);
        }
        memory.free(self.0);
        printed
    }
}

struct Records<'a> {
    rest: &'a [u8],
    info: &'a KernelInfo,
    memory: &'a Memory,
}

impl Records<'_> {
    /// The text of the next record, unless it is longer than `room`.
    fn next_call(&mut self, room: usize) -> Option<Vec<u8>> {
        let format = self.string()?;
        let (mut rest, mut text) = (&format[..], Vec::new());
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            if byte != b'%' {
                text.push(byte);
            } else if let Some(after) = rest.strip_prefix(b"%") {
                text.push(byte);
                rest = after;
            } else {
                let conversion = Conversion::parse(&mut rest)?;
                for (index, value) in self.argument()?.into_iter().enumerate() {
                    text.extend((index > 0).then_some(b','));
                    text.extend_from_slice(conversion.apply(value)?.as_bytes());
                    if text.len() > room {
                        return None;
                    }
                }
            }
        }
        (text.len() <= room).then_some(text)
    }

    /// The elements of the next argument: one, unless it is a vector.
    fn argument(&mut self) -> Option<Vec<Value>> {
        let integer = Value::Integer as fn(u64) -> Value;
        let float = |bits: u64| Value::Float(f32::from_bits(bits as u32).into());
        let double = |bits| Value::Float(f64::from_bits(bits));
        let code = self.number(DWORD)?;
        let (bytes, value) = match code {
            1 | 9 => (1, integer),
            2 | 10 => (2, integer),
            3 | 11 => (4, integer),
            6 | 7 | 12 => (8, integer),
            4 | 13 => (4, float as _),
            8 | 14 => (8, double as _),
            5 => return Some(vec![Value::String(self.string()?)]),
            _ => return None,
        };
        let count = if code >= 9 { self.number(DWORD)? as usize } else { 1 };
        let elements = (0..count).map(|_| self.number(bytes).map(value)).collect::<Option<_>>()?;
        // Narrow elements lie side by side, in a space of a dword for each.
        self.rest = self.rest.get(count * DWORD.saturating_sub(bytes)..)?;
        Some(elements)
    }

    fn number(&mut self, bytes: usize) -> Option<u64> {
        let bytes = self.rest.split_off(..bytes)?;
        Some(bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)))
    }

    fn string(&mut self) -> Option<Vec<u8>> {
        if !self.info.printf_strings.is_empty() {
            let index = self.number(DWORD)? as u32;
            return self.info.printf_strings.get(&index).cloned();
        }
        let pointer = self.number(size_of::<u64>())?;
        let Target::Buffer { address, cells, .. } = self.memory.target(pointer) else {
            return None;
        };
        let start = usize::try_from(pointer.checked_sub(address)?).ok()?;
        let bytes = (start..).map(|offset| Some(cells.get(offset, 1)?.read() as u8));
        bytes.take_while(|&byte| byte != Some(0)).collect()
    }
}
