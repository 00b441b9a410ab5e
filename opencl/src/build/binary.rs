//! What `CL_PROGRAM_BINARIES` gives and `clCreateProgramWithBinary` takes.

use gen_isa::Zebin;

const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
/// Its last byte is the format's version. Modules follow, each after its length as a `u64`.
const LIBRARY_MAGIC: &[u8] = b"genlib\0\x01";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binary {
    /// A SPIR-V module.
    Object(Vec<u8>),
    /// SPIR-V modules, which are linked only when they go into an executable.
    Library(Vec<Vec<u8>>),
    /// A zebin, or Intel's legacy container.
    Executable(Vec<u8>),
}

pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&SPIRV_MAGIC)
}

impl Binary {
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        if is_spirv(bytes) {
            return Some(Self::Object(bytes.into()));
        }
        let Some(mut rest) = bytes.strip_prefix(LIBRARY_MAGIC) else {
            return Zebin::read(bytes).is_ok().then(|| Self::Executable(bytes.into()));
        };
        let mut modules = Vec::new();
        while !rest.is_empty() {
            let length = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
            modules.push(rest.split_off(..usize::try_from(length).ok()?)?.to_vec());
        }
        Some(Self::Library(modules))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Object(bytes) | Self::Executable(bytes) => bytes.clone(),
            Self::Library(modules) => {
                let mut bytes = LIBRARY_MAGIC.to_vec();
                for module in modules {
                    bytes.extend((module.len() as u64).to_le_bytes());
                    bytes.extend(module);
                }
                bytes
            }
        }
    }

    /// What it gives to a link, unless it is already linked.
    pub fn modules(&self) -> Option<&[Vec<u8>]> {
        match self {
            Self::Object(module) => Some(std::slice::from_ref(module)),
            Self::Library(modules) => Some(modules),
            Self::Executable(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_reads_back_unless_it_is_cut_short() {
        let library = Binary::Library(vec![vec![1, 2, 3], vec![4]]);
        let bytes = library.to_bytes();
        assert_eq!(Binary::from_bytes(&bytes), Some(library));
        assert_eq!(Binary::from_bytes(&bytes[..bytes.len() - 1]), None);
    }
}
