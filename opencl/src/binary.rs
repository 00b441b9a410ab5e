//! What `CL_PROGRAM_BINARIES` gives and `clCreateProgramWithBinary` takes.

const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
/// The version follows, and then the modules, each after its length as a `u64`.
const LIBRARY_MAGIC: &[u8] = b"genlib\0";
const LIBRARY_VERSION: u8 = 1;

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
    /// What is neither an object nor a library is taken for an executable, and judged by its loader.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, &'static str> {
        if is_spirv(bytes) {
            return Ok(Self::Object(bytes.into()));
        }
        match bytes.strip_prefix(LIBRARY_MAGIC) {
            None => Ok(Self::Executable(bytes.into())),
            Some([LIBRARY_VERSION, rest @ ..]) => {
                read_modules(rest).map(Self::Library).ok_or("the library is cut short")
            }
            Some(_) => Err("the library's version is not known"),
        }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        match self {
            Self::Object(bytes) | Self::Executable(bytes) => bytes.clone(),
            Self::Library(modules) => {
                let mut bytes = [LIBRARY_MAGIC, &[LIBRARY_VERSION]].concat();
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

fn read_modules(mut rest: &[u8]) -> Option<Vec<Vec<u8>>> {
    let mut modules = Vec::new();
    while !rest.is_empty() {
        let length = u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?);
        modules.push(rest.split_off(..usize::try_from(length).ok()?)?.to_vec());
    }
    Some(modules)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_reads_back_unless_it_is_cut_short_or_too_new() {
        let library = Binary::Library(vec![vec![1, 2, 3], vec![4]]);
        let bytes = library.to_bytes();
        let read = Binary::from_bytes;
        assert!(bytes.starts_with(b"genlib\0\x01"));
        assert_eq!(read(&bytes), Ok(library));
        assert!(read(&bytes[..bytes.len() - 1]).unwrap_err().contains("cut short"));
        assert!(read(b"genlib\0\x02").unwrap_err().contains("version"));
    }
}
