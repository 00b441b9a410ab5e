//! What `print` leaves: records in a buffer, as Intel's driver takes them.
//!
//! The buffer's first dword is the offset of its free space. A record is the address of its format, and
//! then for each argument a code, its length if it is a vector, and its elements.

use super::memory::Memory;
use crate::{Provided, Scalar, Type};

const DWORD: usize = 4;

/// What a run has printed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Printed {
    /// The buffer as far as it is filled, unless the kernel cannot print.
    pub buffer: Vec<u8>,
    /// Each table, after the address that it has in the records.
    pub tables: Vec<(u64, Vec<u8>)>,
}

pub(super) fn empty_buffer() -> Vec<u8> {
    let mut buffer = vec![0; Provided::PRINT_BYTES as usize];
    buffer[0] = DWORD as u8;
    buffer
}

fn end_of(buffer: &[u8]) -> usize {
    buffer.first_chunk().map_or(0, |&end| u32::from_le_bytes(end) as usize)
}

impl Memory<'_> {
    /// Keeps an argument for the work-item's next record.
    pub fn print_argument(&mut self, item: u32, ty: Type, elements: &[u64]) {
        let [scalar, vector]: [u32; 2] = match ty.element() {
            Scalar::I32 => [3, 11],
            Scalar::F32 => [4, 13],
            Scalar::I64 => [6, 12],
            Scalar::F64 => [8, 14],
            _ => [7, 7],
        };
        let head = if ty.is_vector() { &[vector, ty.len() as u32][..] } else { &[scalar] };
        let bytes = self.print_arguments.entry(item).or_default();
        bytes.extend(head.iter().flat_map(|word| word.to_le_bytes()));
        for element in elements {
            bytes.extend(&element.to_le_bytes()[..ty.element().bytes() as usize]);
        }
    }

    /// A record that does not fit is counted, and lost.
    pub fn print(&mut self, item: u32, format: u64) {
        let arguments = self.print_arguments.remove(&item).unwrap_or_default();
        let (record, buffer) =
            ([&format.to_le_bytes(), &arguments[..]].concat(), self.provided(Provided::Prints));
        let start = end_of(buffer);
        if let Some(room) = buffer.get_mut(start..start + record.len()) {
            room.copy_from_slice(&record);
        }
        buffer[..DWORD]
            .copy_from_slice(&(start as u32).saturating_add(record.len() as u32).to_le_bytes());
    }

    pub fn printed(&mut self) -> Printed {
        let buffer = self.provided(Provided::Prints);
        let buffer = buffer[..end_of(buffer).min(buffer.len())].to_vec();
        let tables = self.tables().filter(|_| !buffer.is_empty());
        Printed {
            tables: tables.map(|(address, bytes)| (address, bytes.to_vec())).collect(),
            buffer,
        }
    }
}
