//! Reading the ELF file.

use std::collections::HashMap;

use object::read::elf::{ElfSection64, FileHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionIndex, SectionKind,
};

use super::sections::{check_sections, read_isa};
use super::*;

type ElfSection<'data, 'file> = ElfSection64<'data, 'file, LittleEndian>;

/// The ELF type of the container that `ocloc` writes without `--format zebin`.
const LEGACY_TYPE: u16 = 0xFF04;
const LEGACY_SPIRV_SECTION: &str = "SPIRV Object";
/// How many times its own size a file may take in code and relocations.
const MAX_GROWTH: usize = 64;

/// The relocation that does nothing.
const RELOCATION_NONE: RelocationFlags =
    RelocationFlags::Elf { r_type: object::elf::RelocationType(0) };

/// Where the bytes of an ELF section went: a section of the [`Zebin`], and an offset in it.
type Placement = (Section, u64);

impl Zebin {
    /// Whether `bytes` start as an ELF file does, which raw machine code never does.
    pub fn is_container(bytes: &[u8]) -> bool {
        bytes.starts_with(&object::elf::ELFMAG)
    }

    /// Reads a file that Intel's compiler or [`Self::write`] wrote, in either container.
    pub fn read(bytes: &[u8]) -> Result<Self, ZebinError> {
        let mut zebin = Self::read_program(bytes)?;
        // A program runs without its debug information, so damage there only loses it.
        let lines = |kernel: &Kernel| {
            Some((kernel.info.name.clone(), LineTable::read(bytes, kernel).ok()??))
        };
        zebin.lines = zebin.kernels.iter().filter_map(lines).collect();
        let elf = Elf::parse(bytes).map_err(corrupt)?;
        let spirv =
            [SPIRV_SECTION, LEGACY_SPIRV_SECTION].iter().find_map(|name| elf.section_by_name(name));
        zebin.spirv = spirv.and_then(|section| Some(section.data().ok()?.to_vec()));
        Ok(zebin)
    }

    fn read_program(bytes: &[u8]) -> Result<Self, ZebinError> {
        if !Self::is_container(bytes) {
            return Err(ZebinError::NotZebin("it is not an ELF file"));
        }
        let header = object::elf::FileHeader64::<LittleEndian>::parse(bytes).map_err(corrupt)?;
        let elf = Elf::parse(bytes).map_err(corrupt)?;
        if header.e_type(LittleEndian).0 == LEGACY_TYPE {
            let section = elf.section_by_name(legacy::SECTION);
            let section = section.ok_or(ZebinError::NotZebin("it has no device binary"))?;
            return legacy::read(section.data().map_err(corrupt)?);
        }
        if header.e_machine(LittleEndian).0 != MACHINE_INTELGT {
            return Err(ZebinError::NotZebin("it is not for an Intel GPU"));
        }
        let isa = read_isa(&elf)?;
        let has_code = elf.sections().any(|section| section.kind() == SectionKind::Text);
        let kernels = match elf.section_by_name(METADATA_SECTION) {
            Some(metadata) => metadata::read(isa, metadata.data().map_err(corrupt)?)?,
            None if has_code => return Err(ZebinError::NotZebin("it has no .ze_info section")),
            None => Vec::new(),
        };

        check_sections(&elf)?;

        let mut zebin = Self::new(isa, Vec::new());
        let mut sections = Vec::new();
        let mut allowance = Allowance(MAX_GROWTH * bytes.len());
        for kernel in kernels {
            let name = kernel.as_ref().map_or_else(|kernel| &kernel.name, |info| &info.name);
            let text = elf.section_by_name(&format!("{TEXT_PREFIX}{name}"));
            let text = text.ok_or_else(|| corrupt(format!("kernel `{name}` has no code")))?;
            let code = unpadded_code(&elf, &text)?.to_vec();
            allowance.spend(code.len())?;
            match kernel {
                Ok(info) => {
                    sections.push((text, (Section::Kernel(zebin.kernels.len()), 0)));
                    zebin.kernels.push(Kernel { info, code });
                }
                Err(kernel) => zebin.unsupported_kernels.push(UnsupportedKernel { code, ..kernel }),
            }
        }
        for kind in DataKind::ALL {
            let parts = kind.section_names().iter().filter_map(|name| elf.section_by_name(name));
            let mut bytes: Option<Vec<u8>> = None;
            for part in parts {
                let bytes = bytes.get_or_insert_default();
                let start = bytes.len();
                if kind == DataKind::SharedCode {
                    bytes.extend(unpadded_code(&elf, &part)?);
                } else {
                    // A `.bss` section has a size and no data.
                    bytes.extend(part.data().map_err(corrupt)?);
                    bytes.resize(start + part.size() as usize, 0);
                }
                sections.push((part, (Section::Data(zebin.data.len()), start as u64)));
            }
            zebin.data.extend(bytes.map(|bytes| DataSection { kind, bytes }));
        }

        let by_index = sections.iter().map(|(elf, section)| (elf.index(), *section)).collect();
        for (elf_section, section) in &sections {
            let entries = elf_section.relocations();
            for (offset, entry) in entries.filter(|(_, entry)| entry.flags() != RELOCATION_NONE) {
                let relocation = relocation(&elf, &by_index, *section, offset, &entry)?;
                relocation.range_in(&zebin)?;
                allowance.spend(size_of::<Relocation>() + relocation.symbol.len())?;
                zebin.relocations.push(relocation);
            }
        }
        Ok(zebin)
    }
}

/// A text section up to the end of its last function.
fn unpadded_code<'data>(
    elf: &Elf<'data>,
    text: &ElfSection<'data, '_>,
) -> Result<&'data [u8], ZebinError> {
    let bytes = text.data().map_err(corrupt)?;
    let functions = elf.symbols().filter(|symbol| symbol.section_index() == Some(text.index()));
    let end = functions.map(|symbol| symbol.address().saturating_add(symbol.size())).max();
    let end = end.map_or(Ok(bytes.len()), usize::try_from).map_err(corrupt)?;
    bytes.get(..end).ok_or_else(|| corrupt("a function is longer than its section"))
}

fn relocation(
    elf: &Elf,
    sections: &HashMap<SectionIndex, Placement>,
    (section, start): Placement,
    offset: u64,
    entry: &object::Relocation,
) -> Result<Relocation, ZebinError> {
    let (RelocationFlags::Elf { r_type }, RelocationTarget::Symbol(symbol)) =
        (entry.flags(), entry.target())
    else {
        return Err(corrupt("a relocation has no symbol"));
    };
    let kind = [RelocationKind::Address, RelocationKind::Low, RelocationKind::High]
        .into_iter()
        .find(|&kind| kind as u32 == r_type.0)
        .ok_or_else(|| ZebinError::Unsupported(format!("relocation type {}", r_type.0)))?;
    let symbol = elf.symbol_by_index(symbol).map_err(corrupt)?;
    let target = symbol.section_index().and_then(|index| sections.get(&index));
    let target_start = target.map_or(0, |&(_, start)| start);
    let target_offset =
        symbol.address().saturating_add(target_start).wrapping_add_signed(entry.addend());
    let target_offset = u32::try_from(target_offset).map_err(corrupt)?;
    Ok(Relocation {
        section,
        offset: offset.saturating_add(start).try_into().map_err(corrupt)?,
        kind,
        symbol: symbol.name().map_err(corrupt)?.to_owned(),
        target: target.map(|&(target, _)| (target, target_offset)),
    })
}
