//! The driver's half of `printf`: the buffer that a kernel fills, and the text that it stands for.
//!
//! The buffer's first dword is the offset of its free space. A record for each call follows.

mod format;
mod records;

use gen_isa::{KernelInfo, PayloadContent};

use crate::{Buffer, Memory, OutOfMemory, Protection};
use format::Conversion;
use records::Records;

const DWORD: usize = 4;
/// What one launch may print. A record of a few bytes can stand for any amount of text.
const MAX_TEXT_BYTES: usize = 256 << 20;

/// Where one launch leaves what it prints.
#[derive(Debug)]
pub struct PrintfBuffer(Buffer);

/// What a launch printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

    /// One that has been filled elsewhere, from its bytes as far as they are used.
    pub fn holding(bytes: &[u8], memory: &mut Memory) -> Result<Self, OutOfMemory> {
        let buffer = memory.allocate(bytes.len().max(DWORD), Protection::ReadOnly)?;
        memory.bytes_mut(buffer)[..bytes.len()].copy_from_slice(bytes);
        Ok(Self(buffer))
    }

    /// The value for [`Launch::printf_buffer`](crate::Launch::printf_buffer).
    pub fn buffer(&self) -> Buffer {
        self.0
    }

    /// Formats what the kernel wrote, and frees the buffer. Its program must still be loaded.
    pub fn finish(self, info: &KernelInfo, memory: &mut Memory) -> Printed {
        let bytes = memory.bytes(self.0);
        let end = bytemuck::pod_read_unaligned::<u32>(&bytes[..DWORD]) as usize;
        let rest = &bytes[DWORD..end.clamp(DWORD, bytes.len())];
        let mut records = Records { rest, info, memory };
        let mut printed = Printed { text: Vec::new(), is_cut_short: end > bytes.len() };
        let mut room = MAX_TEXT_BYTES;
        while !records.rest.is_empty() && room > 0 {
            if let Some(format) = records.format() {
                let mut text = Vec::new();
                match expand(&format, &mut records, &mut text, room) {
                    Some(()) => printed.text.extend(&text),
                    None => printed.is_cut_short = true,
                }
                // A call that prints nothing takes time all the same.
                room = room.saturating_sub(text.len().max(format.len()));
            } else if records.argument().is_none() {
                // It is not even an argument that its format had no use for.
                break;
            }
        }
        printed.is_cut_short |= !records.rest.is_empty();
        memory.free(self.0);
        printed
    }
}

/// Makes the text of one call, unless an argument does not suit it or it is longer than `room`.
fn expand(mut format: &[u8], records: &mut Records, text: &mut Vec<u8>, room: usize) -> Option<()> {
    while let Some(&byte) = format.split_off_first() {
        if byte != b'%' {
            text.push(byte);
        } else if let Some(after) = format.strip_prefix(b"%") {
            text.push(byte);
            format = after;
        } else {
            let conversion = Conversion::parse(&mut format)?;
            for (index, value) in records.argument()?.into_iter().enumerate() {
                text.extend((index > 0).then_some(b','));
                text.extend(conversion.apply(value, |at, limit| records.string_at(at, limit))?);
                if text.len() > room {
                    return None;
                }
            }
        }
    }
    (text.len() <= room).then_some(())
}
