//! The zebin container: an ELF file of kernels, their `.ze_info` metadata and program-scope data.

mod description;
mod images;
mod keys;
mod legacy;
mod lines;
mod metadata;
mod read;
mod sections;
mod write;

use std::collections::BTreeMap;

pub use lines::{LineTable, SourceLine};

use crate::{Isa, Kernel, KernelInfo};

const TEXT_PREFIX: &str = ".text.";
const METADATA_SECTION: &str = ".ze_info";
const SPIRV_SECTION: &str = ".spv";
/// The pseudo-kernel in which Intel's compiler keeps the functions that kernels share.
const SHARED_CODE: &str = "Intel_Symbol_Table_Void_Program";
const MACHINE_INTELGT: u16 = 205;
const NOTES_SECTION: &str = ".note.intelgt.compat";
const NOTE_PRODUCT_FAMILY: u32 = 1;

/// The content of a zebin file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Zebin {
    /// The instruction set of all its code.
    pub isa: Isa,
    /// The kernels that can be launched.
    pub kernels: Vec<Kernel>,
    /// The kernels that need something that [`crate::KernelInfo`] cannot describe.
    pub unsupported_kernels: Vec<UnsupportedKernel>,
    /// What the kernels share.
    pub data: Vec<DataSection>,
    /// The addresses to fill in once the sections have been placed.
    pub relocations: Vec<Relocation>,
    /// The source lines of the kernels that have any, by name.
    pub lines: BTreeMap<String, LineTable>,
    /// The SPIR-V module that it was compiled from, if the compiler kept it.
    pub spirv: Option<Vec<u8>>,
}

/// A kernel that cannot be launched. It does not keep the others in its file from running.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("kernel `{name}` needs {needs}, which is not supported")]
pub struct UnsupportedKernel {
    /// The kernel's name.
    pub name: String,
    /// The first unsupported thing that it needs.
    pub needs: String,
    /// Its machine code, which can still be read.
    pub code: Vec<u8>,
}

/// Bytes that belong to the program rather than to one kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataSection {
    /// What they are. A file has at most one section of each kind.
    pub kind: DataKind,
    /// Their initial value.
    pub bytes: Vec<u8>,
}

/// What a [`DataSection`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataKind {
    /// `constant` variables.
    Constant,
    /// Program-scope `global` variables.
    Global,
    /// The strings of `printf`.
    Strings,
    /// Functions that kernels call by address.
    SharedCode,
}

impl DataKind {
    const ALL: [Self; 4] = [Self::Constant, Self::Global, Self::Strings, Self::SharedCode];
}

/// A run of bytes in a [`Zebin`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    /// The code of this entry of [`Zebin::kernels`].
    Kernel(usize),
    /// This entry of [`Zebin::data`].
    Data(usize),
}

/// A place that must hold the address of a symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// The section to patch. Code is overwritten; data holds an addend.
    pub section: Section,
    /// The first byte to patch.
    pub offset: u32,
    /// The part of the address that goes there.
    pub kind: RelocationKind,
    /// The symbol's name.
    pub symbol: String,
    /// The symbol's section and offset, or `None` if the file does not define it.
    pub target: Option<(Section, u32)>,
}

/// The part of an address that a [`Relocation`] stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// All 64 bits.
    Address = 1,
    /// Bits 31:0.
    Low,
    /// Bits 63:32.
    High,
}

impl RelocationKind {
    const fn bytes(self) -> usize {
        if matches!(self, Self::Address) { 8 } else { 4 }
    }
}

/// Why a zebin cannot be read, written or used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ZebinError {
    /// The file is something else.
    #[error("not a zebin: {0}")]
    NotZebin(&'static str),
    /// The ELF structure is damaged.
    #[error("corrupt zebin: {0}")]
    Corrupt(String),
    /// `.ze_info` is damaged.
    #[error("bad .ze_info in zebin: {0}")]
    Metadata(String),
    /// The file uses the named feature.
    #[error("{0} is not supported in a zebin")]
    Unsupported(String),
    /// The kernel is in the file, but cannot be launched.
    #[error(transparent)]
    UnsupportedKernel(#[from] UnsupportedKernel),
    /// The kernel is not in the file.
    #[error("no kernel is named `{name}`; the program has: {}", known.join(", "))]
    NoSuchKernel {
        /// The name asked for.
        name: String,
        /// The names in the file.
        known: Vec<String>,
    },
    /// A relocation names a symbol that the file does not define.
    #[error("`{0}` is used but not defined")]
    UndefinedSymbol(String),
}

impl Zebin {
    /// A file of kernels that share nothing.
    pub fn new(isa: Isa, kernels: Vec<Kernel>) -> Self {
        Self { isa, kernels, ..Self::default() }
    }

    /// The position in [`Self::kernels`] of the kernel with this name.
    pub fn kernel_index(&self, name: &str) -> Result<usize, ZebinError> {
        if let Some(kernel) = self.unsupported_kernels.iter().find(|kernel| kernel.name == name) {
            return Err(kernel.clone().into());
        }
        let names = self.kernels.iter().map(|kernel| &kernel.info.name);
        names.clone().position(|known| known == name).ok_or_else(|| ZebinError::NoSuchKernel {
            name: name.to_owned(),
            known: names.cloned().collect(),
        })
    }

    /// The kernel with this name.
    pub fn kernel(&self, name: &str) -> Result<&Kernel, ZebinError> {
        Ok(&self.kernels[self.kernel_index(name)?])
    }

    /// All machine code in the file, by name: the kernels, supported or not, and what they share.
    pub fn code(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let kernels = self.kernels.iter().map(|kernel| (&*kernel.info.name, &*kernel.code));
        let others = self.unsupported_kernels.iter().map(|kernel| (&*kernel.name, &*kernel.code));
        let shared = self.data.iter().filter(|section| section.kind == DataKind::SharedCode);
        kernels.chain(others).chain(shared.map(|section| (SHARED_CODE, &*section.bytes)))
    }

    /// The bytes of a section, as the file holds them.
    ///
    /// # Panics
    /// If there is no such section.
    pub fn section(&self, section: Section) -> &[u8] {
        match section {
            Section::Kernel(index) => &self.kernels[index].code,
            Section::Data(index) => &self.data[index].bytes,
        }
    }

    /// Whether some bytes are a section's, but for the addresses that a loader fills in.
    pub fn is_loaded_as(&self, section: Section, loaded: &[u8]) -> bool {
        let (mut loaded, own) = (loaded.to_vec(), self.section(section));
        let relocations = self.relocations.iter().filter(|entry| entry.section == section);
        if loaded.len() == own.len() {
            for place in relocations.filter_map(|relocation| relocation.range_in(self).ok()) {
                loaded[place.clone()].copy_from_slice(&own[place]);
            }
        }
        loaded == own
    }

    /// The bytes of a section with its relocations applied, given where each section was placed.
    pub fn relocated(
        &self,
        section: Section,
        address_of: impl Fn(Section) -> u64,
    ) -> Result<Vec<u8>, ZebinError> {
        let mut bytes = self.section(section).to_vec();
        let has_addends = !self.is_code(section);
        for relocation in self.relocations.iter().filter(|entry| entry.section == section) {
            let undefined = || ZebinError::UndefinedSymbol(relocation.symbol.clone());
            let mut value = match relocation.target {
                Some((target, offset)) => address_of(target).wrapping_add(offset.into()),
                None => self.driver_symbol(relocation).ok_or_else(undefined)?.into(),
            };
            if relocation.kind == RelocationKind::High {
                value >>= 32;
            }
            let place = &mut bytes[relocation.range_in(self)?];
            if has_addends {
                let mut addend = [0; 8];
                addend[..place.len()].copy_from_slice(place);
                value = value.wrapping_add(u64::from_le_bytes(addend));
            }
            place.copy_from_slice(&value.to_le_bytes()[..place.len()]);
        }
        Ok(bytes)
    }

    /// A symbol that is used, and that neither the binary nor the driver defines.
    pub fn undefined_symbol(&self) -> Option<&str> {
        let mut outside = self.relocations.iter().filter(|entry| entry.target.is_none());
        outside.find(|entry| self.driver_symbol(entry).is_none()).map(|entry| &*entry.symbol)
    }

    /// The value of a symbol that the driver defines, for the code that loads a kernel's payload.
    fn driver_symbol(&self, relocation: &Relocation) -> Option<u32> {
        let value: fn(&KernelInfo) -> u32 = match relocation.symbol.as_str() {
            "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0" => KernelInfo::implicit_argument_bytes,
            "__INTEL_PER_THREAD_OFF" => {
                |info| info.cross_thread_bytes().saturating_sub(info.inline_bytes)
            }
            _ => return None,
        };
        Some(match relocation.section {
            Section::Kernel(index) => value(&self.kernels[index].info),
            // Shared code starts with a kernel that is never launched.
            Section::Data(_) => 0,
        })
    }

    /// Whether a section holds instructions.
    ///
    /// # Panics
    /// If there is no such section.
    pub fn is_code(&self, section: Section) -> bool {
        match section {
            Section::Kernel(_) => true,
            Section::Data(index) => self.data[index].kind == DataKind::SharedCode,
        }
    }
}

type Elf<'data> = object::read::elf::ElfFile64<'data, object::LittleEndian>;

fn corrupt(error: impl ToString) -> ZebinError {
    ZebinError::Corrupt(error.to_string())
}

/// The bytes that a reader may still allocate.
///
/// A file can name one long string or section any number of times, and each time it is copied.
struct Allowance(usize);

impl Allowance {
    fn spend(&mut self, bytes: usize) -> Result<(), ZebinError> {
        let exceeded = || ZebinError::Corrupt("it unfolds to many times its size".into());
        self.0 = self.0.checked_sub(bytes).ok_or_else(exceeded)?;
        Ok(())
    }
}

impl Relocation {
    /// The bytes that it patches.
    fn range_in(&self, zebin: &Zebin) -> Result<std::ops::Range<usize>, ZebinError> {
        let range = self.offset as usize..self.offset as usize + self.kind.bytes();
        if range.end > zebin.section(self.section).len() {
            let problem = format!("a relocation of `{}` lies outside its section", self.symbol);
            return Err(ZebinError::Corrupt(problem));
        }
        Ok(range)
    }
}
