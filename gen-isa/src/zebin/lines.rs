//! DWARF line tables: which line of source each instruction came from.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use gimli::write::{self, Address, EndianVec, LineProgram, LineString, RelocateWriter};
use gimli::{AttributeValue, DebugLine, DebugLineOffset, EndianSlice, LittleEndian};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};

use super::{Allowance, ZebinError};
use crate::{Code, Instruction, Isa, Kernel, Opcode, Operands, Place};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Elf<'a> = ElfFile64<'a, object::LittleEndian>;

/// Where the code of other kernels is taken to lie: beyond any address in this one.
const ELSEWHERE: u64 = 1 << 32;

/// The room that a table may take for each byte of its code: a long path at every instruction.
const ROOM_PER_CODE_BYTE: usize = 1024;

/// The section of the legacy container that holds a debug object for each kernel.
const LEGACY_SECTION: &str = "Intel(R) OpenCL Device Debug";
const LEGACY_HEADER_BYTES: usize = 28;

/// A line of source.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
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
    rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Row {
    addresses: Range<u64>,
    line: SourceLine,
    /// From 1, or 0 for the whole line.
    column: u32,
}

impl SourceLine {
    /// A line of a file.
    pub fn new(file: impl Into<PathBuf>, line: u32) -> Self {
        Self { file: file.into(), line }
    }
}

/// A `.debug_line` section that is being written.
pub(super) struct LineSection {
    pub bytes: EndianVec<LittleEndian>,
    /// The places that must hold a kernel's address, each with the kernel's position.
    pub relocations: Vec<(u32, usize)>,
}

impl Default for LineSection {
    fn default() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for LineSection {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        if let write::RelocationTarget::Symbol(kernel) = relocation.target {
            self.relocations.push((relocation.offset as u32, kernel));
        }
    }
}

fn corrupt(error: impl std::fmt::Display) -> ZebinError {
    ZebinError::Corrupt(format!("line table: {error}"))
}

/// Either may be padded. Intel's compiler signs code with a hash of its input, in moves to `null`.
fn is_same_code(isa: Isa, one: &[u8], other: &[u8]) -> bool {
    let len = one.len().min(other.len());
    let is_signature = |it: &Instruction| {
        matches!(it.operands, Operands::Alu { destination, .. } if destination.place == Place::NULL)
            && it.opcode == Opcode::Mov
            && it.condition.is_none()
    };
    one[..len] == other[..len]
        || matches!([one, other].map(|code| Code::decode(isa, &code[..len])), [Ok(one), Ok(other)]
            if one.addresses() == other.addresses()
                && (one.instructions().iter().zip(other.instructions()))
                    .all(|(a, b)| a == b || is_signature(a) && is_signature(b)))
}

impl LineTable {
    /// Reads a binary, or a debug object of Intel's compiler, if it has lines for this very code.
    pub fn read(elf: &[u8], kernel: &Kernel) -> Result<Option<Self>, ZebinError> {
        let elf = Elf::parse(elf).map_err(corrupt)?;
        let Some(legacy) = elf.section_by_name(LEGACY_SECTION) else {
            return Self::read_object(&elf, &format!(".text.{}", kernel.info.name), kernel);
        };
        match legacy_object(legacy.data().map_err(corrupt)?, &kernel.info.name) {
            None | Some([]) => Ok(None),
            Some(object) => {
                Self::read_object(&Elf::parse(object).map_err(corrupt)?, ".text", kernel)
            }
        }
    }

    fn read_object(
        elf: &Elf,
        text_name: &str,
        kernel: &Kernel,
    ) -> Result<Option<Self>, ZebinError> {
        let (Some(text), Some(lines)) =
            (elf.section_by_name(text_name), elf.section_by_name(".debug_line"))
        else {
            return Ok(None);
        };
        let code = &kernel.code;
        if !is_same_code(kernel.info.isa, text.data().map_err(corrupt)?, code) {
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
        let table = Self::parse(&bytes, Allowance(ROOM_PER_CODE_BYTE * code.len().max(1024)))?;
        Ok(Some(table).filter(|table| !table.rows.is_empty()))
    }

    /// Adds the line of the code at `addresses`, which follow those added before. A column is a byte
    /// of the line, from 1, or 0 for all of it.
    pub fn push(&mut self, addresses: Range<u32>, line: SourceLine, column: u32) {
        let addresses = u64::from(addresses.start)..addresses.end.into();
        match self.rows.last_mut() {
            Some(last)
                if (last.addresses.end, &last.line, last.column)
                    == (addresses.start, &line, column) =>
            {
                last.addresses.end = addresses.end;
            }
            _ => self.rows.push(Row { addresses, line, column }),
        }
    }

    /// The line of the instruction at a byte address, unless the compiler made it up.
    pub fn find(&self, address: u32) -> Option<&SourceLine> {
        let row = self.row_before(address)?;
        row.addresses.contains(&address.into()).then_some(&row.line)
    }

    /// Its line and column. One that the compiler made up takes those of the code before it.
    pub fn nearest(&self, address: u32) -> Option<(&SourceLine, Option<u32>)> {
        let row = self.row_before(address).or(self.rows.first())?;
        let is_exact = row.column != 0 && row.addresses.contains(&address.into());
        Some((&row.line, is_exact.then_some(row.column)))
    }

    /// The files that it names, each once.
    pub fn files(&self) -> BTreeSet<&Path> {
        self.rows.iter().map(|row| row.line.file.as_path()).collect()
    }

    fn row_before(&self, address: u32) -> Option<&Row> {
        let after = self.rows.partition_point(|row| row.addresses.start <= address.into());
        self.rows.get(after.checked_sub(1)?)
    }

    /// Adds the table to a section, as DWARF 4, for the kernel at this position.
    pub(super) fn write(&self, kernel: usize, section: LineSection) -> write::Result<LineSection> {
        let encoding =
            gimli::Encoding { format: gimli::Format::Dwarf32, version: 4, address_size: 8 };
        // DWARF has no way to write an empty name, or a null in one.
        let name = |path: &Path| {
            let name = path.to_string_lossy().replace('\0', "?");
            LineString::String(if name.is_empty() { "?".into() } else { name.into() })
        };
        let here = || name(Path::new("."));
        let mut program = LineProgram::new(encoding, <_>::default(), here(), None, here(), None);
        program.begin_sequence(Some(Address::Symbol { symbol: kernel, addend: 0 }));
        let mut end = 0;
        for Row { addresses, line, column } in &self.rows {
            let file = program.add_file(name(&line.file), program.default_directory(), None);
            let gap = (end < addresses.start).then_some((end, 0, 0));
            for (address, line, column) in
                gap.into_iter().chain([(addresses.start.max(end), line.line, *column)])
            {
                let row = program.row();
                (row.address_offset, row.file, row.line, row.column) =
                    (address, file, line.into(), column.into());
                program.generate_row();
            }
            end = addresses.end.max(addresses.start).max(end);
        }
        program.end_sequence(end);
        let mut section = write::DebugLine(section);
        program.write(&mut section, encoding, &mut <_>::default(), &mut <_>::default())?;
        Ok(section.0)
    }

    fn parse(bytes: &[u8], mut allowance: Allowance) -> Result<Self, ZebinError> {
        let section = DebugLine::new(bytes, LittleEndian);
        let mut table = Self::default();
        let mut offset = 0;
        while offset < bytes.len() {
            let program =
                section.program(DebugLineOffset(offset), 8, None, None).map_err(corrupt)?;
            let header = program.header();
            offset += usize::from(header.format().initial_length_size()) + header.unit_length();

            let mut rows = program.rows();
            let mut open: Option<Row> = None;
            while let Some((header, row)) = rows.next_row().map_err(corrupt)? {
                let closed = open
                    .take()
                    .map(|open| Row { addresses: open.addresses.start..row.address(), ..open });
                table.rows.extend(closed.filter(|closed| !closed.addresses.is_empty()));
                if let (Some(file), Some(line), false) =
                    (row.file(header), row.line(), row.end_sequence())
                    && row.address() < ELSEWHERE
                {
                    let parts = [file.directory(header), Some(file.path_name())];
                    let file: PathBuf = parts.into_iter().flatten().map(text).collect();
                    allowance.spend(size_of::<Row>() + file.as_os_str().len())?;
                    let line = line.get().try_into().unwrap_or(u32::MAX);
                    let column = match row.column() {
                        gimli::ColumnType::Column(column) => column.get().try_into().unwrap_or(0),
                        gimli::ColumnType::LeftEdge => 0,
                    };
                    open = Some(Row {
                        addresses: row.address()..0,
                        line: SourceLine { file, line },
                        column,
                    });
                }
            }
        }
        table.rows.sort_by_key(|row| row.addresses.start);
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
