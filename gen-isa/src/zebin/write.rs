//! Writing the ELF file, laid out as Intel's compiler does.

use std::borrow::Cow;
use std::collections::BTreeMap;

use object::write::elf::{FileHeader, Rel, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

use super::lines::LineSection;
use super::*;

const METADATA_TYPE: elf::SectionType = elf::SectionType(0xFF00_0011);
const SPIRV_TYPE: elf::SectionType = elf::SectionType(0xFF00_0009);
const NOTE_OWNER: &[u8] = b"IntelGT\0";
const NOTE_VERSION: u32 = 4;
const ALIGNMENT: u64 = 16;
/// An EU fetches instructions ahead, so zeros follow the code.
const PREFETCH_BYTES: usize = 128;

/// A section that is to be written.
struct Part<'a> {
    name: String,
    kind: elf::SectionType,
    flags: elf::SectionFlags,
    bytes: Cow<'a, [u8]>,
    relocation_section: String,
    relocations: Vec<&'a Relocation>,
}

impl<'a> Part<'a> {
    fn new(name: &str, kind: elf::SectionType, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self {
            name: name.into(),
            kind,
            flags: elf::SectionFlags(0),
            bytes: bytes.into(),
            relocation_section: format!(".rel{name}"),
            relocations: Vec::new(),
        }
    }
}

/// A symbol that is to be written. `place` is a position in the list of parts, and an offset.
struct Symbol<'a> {
    name: &'a str,
    info: elf::SymbolInfo,
    place: Option<(usize, u32)>,
    size: usize,
}

impl Zebin {
    /// The file that [`Self::read`] reads back, less the unsupported kernels.
    pub fn write(&self) -> Result<Vec<u8>, ZebinError> {
        let (lines, line_relocations) = self.line_section()?;
        let mut parts = self.parts()?;
        if !lines.is_empty() {
            let relocations = line_relocations.iter().collect();
            parts.push(Part { relocations, ..Part::new(".debug_line", elf::SHT_PROGBITS, lines) });
        }
        let mut symbols: Vec<_> = (self.kernels.iter().enumerate())
            .map(|(part, kernel)| Symbol {
                name: &kernel.info.name,
                info: elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_FUNC),
                place: Some((part, 0)),
                size: kernel.code.len(),
            })
            .collect();
        let shared = self.data.iter().position(|section| section.kind == DataKind::SharedCode);
        symbols.extend(shared.map(|index| Symbol {
            name: SHARED_CODE,
            info: elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_FUNC),
            place: Some((self.position(Section::Data(index)), 0)),
            size: self.data[index].bytes.len(),
        }));
        let local_symbols = symbols.len();
        let numbered =
            symbols.iter().zip(1..).map(|(symbol, number)| ((symbol.name, symbol.place), number));
        let mut symbol_numbers: BTreeMap<_, _> = numbered.collect();
        for relocation in &self.relocations {
            let place = relocation.target.map(|(section, offset)| (self.position(section), offset));
            symbol_numbers.entry((&*relocation.symbol, place)).or_insert_with(|| {
                let info = elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_NOTYPE);
                symbols.push(Symbol { name: &relocation.symbol, info, place, size: 0 });
                symbols.len() as u32
            });
        }
        if let Some(symbol) = symbols.iter().find(|symbol| symbol.name.contains('\0')) {
            return Err(ZebinError::Unsupported(format!("the name {:?}", symbol.name)));
        }
        let entry = |relocation: &Relocation| {
            let place = relocation.target.map(|(section, offset)| (self.position(section), offset));
            Rel {
                r_offset: relocation.offset.into(),
                r_sym: symbol_numbers[&(&*relocation.symbol, place)],
                r_type: elf::RelocationType(relocation.kind as u32),
                r_addend: 0,
            }
        };
        write_elf(&parts, &symbols, local_symbols, entry)
            .map_err(|error| ZebinError::Unsupported(error.to_string()))
    }

    /// The line tables of all kernels, and the places in them that hold a kernel's address.
    fn line_section(&self) -> Result<(Vec<u8>, Vec<Relocation>), ZebinError> {
        let mut section = LineSection::default();
        for (index, kernel) in self.kernels.iter().enumerate() {
            if let Some(table) = self.lines.get(&kernel.info.name) {
                section = table
                    .write(index, section)
                    .map_err(|error| ZebinError::Unsupported(error.to_string()))?;
            }
        }
        let relocations = section.relocations.iter().map(|&(offset, index)| Relocation {
            section: Section::Kernel(index),
            offset,
            kind: RelocationKind::Address,
            symbol: self.kernels[index].info.name.clone(),
            target: Some((Section::Kernel(index), 0)),
        });
        Ok((section.bytes.slice().to_vec(), relocations.collect()))
    }

    /// Where a section stands in [`Self::parts`].
    fn position(&self, section: Section) -> usize {
        match section {
            Section::Kernel(index) => index,
            Section::Data(index) => self.kernels.len() + index,
        }
    }

    fn parts(&self) -> Result<Vec<Part<'_>>, ZebinError> {
        let executable = elf::SHF_ALLOC | elf::SHF_EXECINSTR;
        let mut parts = Vec::new();
        for Kernel { info, code } in &self.kernels {
            let mut padded = code.clone();
            padded.resize((code.len() + PREFETCH_BYTES).next_multiple_of(64), 0);
            let part = Part::new(&format!("{TEXT_PREFIX}{}", info.name), elf::SHT_PROGBITS, padded);
            parts.push(Part { flags: executable, ..part });
        }
        for DataSection { kind, bytes } in &self.data {
            let flags = match kind {
                DataKind::Constant | DataKind::Strings => elf::SHF_ALLOC,
                DataKind::Global => elf::SHF_ALLOC | elf::SHF_WRITE,
                DataKind::SharedCode => executable,
            };
            parts.push(Part { flags, ..Part::new(kind.section_name(), elf::SHT_PROGBITS, bytes) });
        }
        for relocation in &self.relocations {
            relocation.range_in(self)?;
            parts[self.position(relocation.section)].relocations.push(relocation);
        }

        let infos: Vec<_> = self.kernels.iter().map(|kernel| &kernel.info).collect();
        parts.push(Part::new(
            METADATA_SECTION,
            METADATA_TYPE,
            metadata::write(&infos)?.into_bytes(),
        ));
        let notes = [
            note(NOTE_PRODUCT_FAMILY, &self.isa.definition().product_families[0].to_le_bytes()),
            note(NOTE_VERSION, format!("{}\0", metadata::VERSION).as_bytes()),
        ];
        parts.push(Part::new(NOTES_SECTION, elf::SHT_NOTE, notes.concat()));
        parts.extend(self.spirv.iter().map(|spirv| Part::new(SPIRV_SECTION, SPIRV_TYPE, spirv)));
        Ok(parts)
    }
}

fn note(kind: u32, value: &[u8]) -> Vec<u8> {
    let header = [NOTE_OWNER.len() as u32, value.len() as u32, kind].map(u32::to_le_bytes);
    let mut note = [header.as_flattened(), NOTE_OWNER, value].concat();
    note.resize(note.len().next_multiple_of(4), 0);
    note
}

/// Reserves room for everything, then writes it in the same order. Local symbols come first.
fn write_elf(
    parts: &[Part],
    symbols: &[Symbol],
    local_symbols: usize,
    entry: impl Fn(&Relocation) -> Rel,
) -> object::write::Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    writer.reserve_file_header();
    writer.reserve_null_section_index();
    let placed: Vec<_> = (parts.iter())
        .map(|part| {
            let name = writer.add_section_name(part.name.as_bytes());
            (
                writer.reserve_section_index(),
                name,
                writer.reserve(part.bytes.len() as u64, ALIGNMENT),
            )
        })
        .collect();
    let relocated: Vec<_> = (parts.iter().zip(&placed))
        .filter(|(part, _)| !part.relocations.is_empty())
        .map(|(part, &(section, ..))| {
            writer.reserve_section_index();
            let name = writer.add_section_name(part.relocation_section.as_bytes());
            (part, section, name, writer.reserve_relocations(part.relocations.len(), false))
        })
        .collect();
    let section_of = |symbol: &Symbol| symbol.place.map(|(part, _)| placed[part].0);
    writer.reserve_null_symbol_index();
    let names: Vec<_> = (symbols.iter())
        .map(|symbol| {
            writer.reserve_symbol_index(section_of(symbol));
            writer.add_string(symbol.name.as_bytes())
        })
        .collect();
    let symbol_table = writer.reserve_symtab_section_index();
    writer.reserve_strtab_section_index();
    writer.reserve_shstrtab_section_index();
    writer.reserve_symtab();
    writer.reserve_strtab()?;
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();

    writer.write_file_header(&FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 1,
        e_type: elf::ET_REL,
        e_machine: elf::Machine(MACHINE_INTELGT),
        e_entry: 0,
        e_flags: elf::FileFlags(0),
    })?;
    for part in parts {
        writer.write_align(ALIGNMENT);
        writer.write(&part.bytes);
    }
    for (part, ..) in &relocated {
        writer.write_align_relocation();
        part.relocations.iter().for_each(|one| writer.write_relocation(false, &entry(one)));
    }
    writer.write_null_symbol();
    for (symbol, name) in symbols.iter().zip(names) {
        writer.write_symbol(&Sym {
            section: section_of(symbol).map(|section| section.0),
            st_name: writer.string_offset(Some(name)),
            st_info: symbol.info,
            st_other: elf::SymbolOther(0),
            st_shndx: elf::SHN_UNDEF,
            st_value: symbol.place.map_or(0, |(_, offset)| offset.into()),
            st_size: symbol.size as u64,
        });
    }
    writer.write_strtab();
    writer.write_shstrtab();

    writer.write_null_section_header();
    for (part, &(_, name, offset)) in parts.iter().zip(&placed) {
        writer.write_section_header(&SectionHeader {
            sh_name: writer.section_name_offset(Some(name)),
            sh_type: part.kind,
            sh_flags: part.flags,
            sh_offset: offset,
            sh_size: part.bytes.len() as u64,
            ..SectionHeader::default()
        });
    }
    for (part, section, name, offset) in relocated {
        let count = part.relocations.len();
        writer.write_relocation_section_header(name, section, symbol_table, offset, count, false);
    }
    writer.write_symtab_section_header(1 + local_symbols as u32);
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(file)
}
