//! Which sections and notes of the ELF file are understood. Intel's `elf.md` lists them.

use std::collections::HashSet;

use object::read::elf::SectionHeader;
use object::{LittleEndian, Object, ObjectSection, elf};

use super::description::DeviceId;
use super::*;

const NOTE_CORE_FAMILY: u32 = 2;
const NOTE_PRODUCT_CONFIG: u32 = 6;
const NOTE_IMPLICIT_ARGUMENTS_VERSION: u32 = 8;

/// Zeros take no room in a file, so its size does not limit them.
const MAX_ZERO_BYTES: u64 = 256 << 20;

/// SPIR-V, `.ze_info`, GTPin's data, vISA text, build options and PISA: none is loaded.
const ANNOTATION_TYPES: [u32; 6] =
    [0xFF00_0009, 0xFF00_0011, 0xFF00_0012, 0xFF00_0013, 0xFF00_0014, 0xFF00_0015];

impl DataKind {
    /// The sections that make it up, in the order in which Intel's runtime places them.
    pub(super) const fn section_names(self) -> &'static [&'static str] {
        match self {
            Self::Constant => &[".data.const", ".bss.const"],
            Self::Global => &[".data.global", ".bss.global"],
            Self::Strings => &[".data.const.string"],
            Self::SharedCode => &[".text.Intel_Symbol_Table_Void_Program", ".text"],
        }
    }

    /// The section that it is written as.
    pub(super) const fn section_name(self) -> &'static str {
        self.section_names()[0]
    }
}

/// Refuses a section that a driver would load or apply, and the reader would pass over.
pub(super) fn check_sections(elf: &Elf) -> Result<(), ZebinError> {
    let mut loaded = HashSet::new();
    for section in elf.sections().filter(|section| section.size() > 0) {
        let (header, name) = (section.elf_section_header(), section.name().map_err(corrupt)?);
        let is_data = DataKind::ALL.iter().any(|kind| kind.section_names().contains(&name));
        match header.sh_type(LittleEndian) {
            elf::SHT_NOBITS if section.size() > MAX_ZERO_BYTES => {
                let what = format!("`{name}` of more than {} MiB", MAX_ZERO_BYTES >> 20);
                return Err(ZebinError::Unsupported(what));
            }
            elf::SHT_PROGBITS | elf::SHT_NOBITS if is_data || name.starts_with(TEXT_PREFIX) => {
                if !loaded.insert(name) {
                    return Err(corrupt(format!("it has two sections `{name}`")));
                }
            }
            elf::SHT_REL | elf::SHT_RELA => {
                if header.link(LittleEndian) != elf.elf_symbol_table().section() {
                    return Err(corrupt(format!("`{name}` does not use the symbol table")));
                }
            }
            elf::SHT_PROGBITS if name.starts_with(".debug_") => {}
            elf::SHT_NULL | elf::SHT_SYMTAB | elf::SHT_STRTAB | elf::SHT_NOTE => {}
            kind if ANNOTATION_TYPES.contains(&kind.0) => {}
            _ => return Err(ZebinError::Unsupported(format!("the section `{name}`"))),
        }
    }
    Ok(())
}

/// The instruction set that the notes name. An unknown one could decode as the wrong instructions.
pub(super) fn read_isa(elf: &Elf) -> Result<Isa, ZebinError> {
    let Some(section) = elf.section_by_name(NOTES_SECTION) else { return Ok(Isa::default()) };
    let notes = section.elf_section_header().notes(LittleEndian, elf.data()).map_err(corrupt)?;
    let mut named = None;
    for note in notes.into_iter().flatten() {
        let note = note.map_err(corrupt)?;
        let value = note.desc().first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes));
        let id = match note.n_type(LittleEndian).0 {
            // A compiler fills in only some of the three.
            _ if value == 0 => continue,
            NOTE_PRODUCT_FAMILY => DeviceId::ProductFamily(value),
            NOTE_CORE_FAMILY => DeviceId::CoreFamily(value),
            NOTE_PRODUCT_CONFIG => DeviceId::Architecture(value >> 22, value >> 14 & 0xFF),
            NOTE_IMPLICIT_ARGUMENTS_VERSION if value > 1 => {
                return Err(ZebinError::Unsupported(format!(
                    "version {value} of the implicit arguments"
                )));
            }
            _ => continue,
        };
        let isa = id.isa()?;
        if named.replace(isa).is_some_and(|earlier| earlier != isa) {
            return Err(corrupt("its notes name two generations"));
        }
    }
    Ok(named.unwrap_or_default())
}
