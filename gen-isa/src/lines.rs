//! DWARF line tables: which line of source each instruction came from.

use std::ops::Range;
use std::path::PathBuf;

use gimli::{AttributeValue, DebugLine, DebugLineOffset, EndianSlice, LittleEndian};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use crate::{Kernel, ZebinError};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Elf<'a> = ElfFile64<'a, object::LittleEndian>;

/// Where the code of other kernels is taken to lie: beyond any address in this one.
const ELSEWHERE: u64 = 1 << 32;

/// The section of the legacy container that holds a debug object for each kernel.
const LEGACY_SECTION: &str = "Intel(R) OpenCL Device Debug";
const LEGACY_HEADER_BYTES: usize = 28;

/// A line of source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub struct SourceLine {
    /// The file, as the compiler named it.
    pub file: PathBuf,
    /// The line, counted from 1.
    pub line: u32,
}

/// The source lines of one kernel's code. Inlined code has the line of the function that was inlined.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineTable {
    /// Byte addresses, in order.
    rows: Vec<(Range<u64>, SourceLine)>,
}

fn corrupt(error: impl std::fmt::Display) -> ZebinError {
    ZebinError::Corrupt(format!("line table: {error}"))
}

impl LineTable {
    /// Reads a binary, or a debug object of Intel's compiler, if it has lines for this very code.
    pub fn read(elf: &[u8], kernel: &Kernel) -> Result<Option<Self>, ZebinError> {
        let elf = Elf::parse(elf).map_err(corrupt)?;
        let Some(legacy) = elf.section_by_name(LEGACY_SECTION) else {
            return Self::read_object(&elf, &format!(".text.{}", kernel.info.name), &kernel.code);
        };
        match legacy_object(legacy.data().map_err(corrupt)?, &kernel.info.name) {
            None | Some([]) => Ok(None),
            Some(object) => {
                Self::read_object(&Elf::parse(object).map_err(corrupt)?, ".text", &kernel.code)
            }
        }
    }

    fn read_object(elf: &Elf, text_name: &str, code: &[u8]) -> Result<Option<Self>, ZebinError> {
        let (Some(text), Some(lines)) =
            (elf.section_by_name(text_name), elf.section_by_name(".debug_line"))
        else {
            return Ok(None);
        };
        // Either of them may be padded.
        if text.data().map_err(corrupt)?.iter().zip(code).any(|(theirs, ours)| theirs != ours) {
            return Ok(None);
        }

        let mut bytes = lines.data().map_err(corrupt)?.to_vec();
        for (offset, relocation) in lines.relocations() {
            let RelocationTarget::Symbol(symbol) = relocation.target() else { continue };
            let symbol = elf.symbol_by_index(symbol).map_err(corrupt)?;
            // In a zebin, the symbol has the section's name and the index of some other.
            let is_ours = match symbol.name() {
                Ok(name) if name.starts_with(".text.") => name == text_name,
                _ => symbol.section_index() == Some(text.index()),
            };
            let base = if is_ours { symbol.address() } else { ELSEWHERE };
            let place = bytes.get_mut(offset as usize..).and_then(<[u8]>::first_chunk_mut);
            *place.ok_or_else(|| corrupt("a relocation lies outside it"))? =
                base.wrapping_add_signed(relocation.addend()).to_le_bytes();
        }
        Self::parse(&bytes).map(Some).map_err(corrupt)
    }

    /// The line of the instruction at a byte address, unless the compiler made it up.
    pub fn find(&self, address: u32) -> Option<&SourceLine> {
        let address = u64::from(address);
        let after = self.rows.partition_point(|(range, _)| range.start <= address);
        let (range, line) = &self.rows[after.checked_sub(1)?];
        range.contains(&address).then_some(line)
    }

    fn parse(bytes: &[u8]) -> gimli::Result<Self> {
        let section = DebugLine::new(bytes, LittleEndian);
        let mut table = Self::default();
        let mut offset = 0;
        while offset < bytes.len() {
            let program = section.program(DebugLineOffset(offset), 8, None, None)?;
            let header = program.header();
            offset += usize::from(header.format().initial_length_size()) + header.unit_length();

            let mut rows = program.rows();
            let mut open: Option<(u64, SourceLine)> = None;
            while let Some((header, row)) = rows.next_row()? {
                let closed = open.take().map(|(start, line)| (start..row.address(), line));
                table.rows.extend(closed.filter(|(range, _)| !range.is_empty()));
                if let (Some(file), Some(line), false) =
                    (row.file(header), row.line(), row.end_sequence())
                {
                    let parts = [file.directory(header), Some(file.path_name())];
                    let file = parts.into_iter().flatten().map(text).collect();
                    let line = line.get().try_into().unwrap_or(u32::MAX);
                    open = Some((row.address(), SourceLine { file, line }));
                }
            }
        }
        table.rows.sort_by_key(|(range, _)| range.start);
        Ok(table)
    }
}

/// Each entry has the sizes of its name, its object and its other data, and then those three.
fn legacy_object<'a>(section: &'a [u8], kernel: &str) -> Option<&'a [u8]> {
    let mut rest = section.get(LEGACY_HEADER_BYTES..)?;
    loop {
        let sizes = rest.split_off(..12)?.as_chunks().0;
        let [name, object, _] =
            [0, 1, 2].map(|part| rest.split_off(..u32::from_le_bytes(sizes[part]) as usize));
        if name?.split(|&byte| byte == 0).next() == Some(kernel.as_bytes()) {
            return object;
        }
    }
}

/// Up to DWARF 4, which Intel's compiler writes, names stand in the table itself.
fn text(name: AttributeValue<Bytes>) -> String {
    match name {
        AttributeValue::String(name) => name.to_string_lossy().into_owned(),
        _ => "?".to_owned(),
    }
}
