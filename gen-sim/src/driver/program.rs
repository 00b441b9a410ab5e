//! Placing a zebin's program-scope data in device memory, and linking its kernels to it.

use gen_isa::{Code, DataKind, DecodeError, Kernel, PayloadContent, Section, Zebin, ZebinError};

use super::executable::Executable;
use super::replay::Replay;
use crate::memory::{Buffer, MapError, Memory, OutOfMemory, Protection};

/// A zebin whose data is in a [`Memory`]. Its `global` variables keep their values between launches.
#[derive(Debug)]
pub struct Program {
    zebin: Zebin,
    /// One for each data section.
    data: Vec<Buffer>,
}

/// Why a program or one of its kernels cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LoadError {
    /// The kernel is missing, or a symbol that it needs.
    #[error(transparent)]
    Zebin(#[from] ZebinError),
    /// The kernel's bytes are not machine code.
    #[error("kernel `{kernel}`: {error}")]
    Decode {
        /// The kernel's name.
        kernel: String,
        /// What is wrong with its code.
        error: DecodeError,
    },
    /// A variable holds the address of the named function, or one kernel holds another's.
    #[error("keeping the address of `{0}` outside the code that calls it is not supported")]
    FunctionAddress(String),
    /// The program's data does not fit.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// A recorded driver's constants cannot be where it had them.
    #[error(transparent)]
    Map(#[from] MapError),
}

impl Executable {
    /// Decodes machine code, which runs within the hardware's limits.
    ///
    /// A kernel that has relocations is loaded through a [`Program`] instead.
    pub fn from_kernel(kernel: &Kernel) -> Result<Self, LoadError> {
        let code = Code::decode(kernel.info.isa, &kernel.code)
            .map_err(|error| LoadError::Decode { kernel: kernel.info.name.clone(), error })?;
        Ok(Self::from_code(&kernel.info, code))
    }

    /// The same, to be launched on `memory` as a driver once did.
    pub fn replaying(
        kernel: &Kernel,
        replay: Replay,
        memory: &mut Memory,
    ) -> Result<Self, LoadError> {
        replay.recording.place(memory)?;
        let mut executable = Self::from_kernel(kernel)?;
        executable.replay = Some(replay);
        Ok(executable)
    }
}

impl Program {
    /// Copies the data sections into `memory`, and applies their relocations.
    pub fn load(zebin: Zebin, memory: &mut Memory) -> Result<Self, LoadError> {
        let mut program = Self { zebin, data: Vec::new() };
        match program.place_data(memory) {
            Ok(()) => Ok(program),
            Err(error) => {
                program.unload(memory);
                Err(error)
            }
        }
    }

    /// Prepares the kernel with this name, to run on the memory that the program was loaded into.
    pub fn executable(&self, name: &str) -> Result<Executable, LoadError> {
        let index = self.zebin.kernel_index(name)?;
        let mut info = self.zebin.kernels[index].info.clone();
        let fields =
            info.payload.iter_mut().chain(&mut info.bindless).map(|field| &mut field.content);
        for content in fields.chain(info.implicit_bindings.values_mut()) {
            let kind = match content {
                PayloadContent::ConstantData => DataKind::Constant,
                PayloadContent::GlobalData => DataKind::Global,
                _ => continue,
            };
            let index = self.zebin.data.iter().position(|section| section.kind == kind);
            *content = PayloadContent::Literal(index.map_or(0, |index| self.data[index].address()));
        }
        Executable::from_kernel(&Kernel { info, code: self.linked(Section::Kernel(index))? })
    }

    /// The file that was loaded.
    pub fn zebin(&self) -> &Zebin {
        &self.zebin
    }

    /// Frees the program's data.
    pub fn unload(self, memory: &mut Memory) {
        self.data.into_iter().for_each(|buffer| memory.free(buffer));
    }

    fn place_data(&mut self, memory: &mut Memory) -> Result<(), LoadError> {
        for section in &self.zebin.data {
            let protection = match section.kind {
                DataKind::Global => Protection::ReadWrite,
                DataKind::Constant | DataKind::Strings | DataKind::SharedCode => {
                    Protection::ReadOnly
                }
            };
            self.data.push(memory.allocate(section.bytes.len(), protection)?);
        }
        for (index, &buffer) in self.data.iter().enumerate() {
            if !self.zebin.is_code(Section::Data(index)) {
                memory
                    .bytes_mut(buffer)
                    .copy_from_slice(&self.relocated(Section::Data(index), &[])?);
            }
        }
        Ok(())
    }

    /// A kernel's code, followed by the functions that kernels share if it calls any.
    fn linked(&self, kernel: Section) -> Result<Vec<u8>, LoadError> {
        let mut code = vec![(kernel, 0)];
        let relocations = self.zebin.relocations.iter().filter(|entry| entry.section == kernel);
        let mut targets = relocations.filter_map(|entry| Some(entry.target?.0));
        let shared = targets
            .find(|&target| matches!(target, Section::Data(_)) && self.zebin.is_code(target));
        code.extend(shared.map(|shared| (shared, self.zebin.section(kernel).len() as u64)));
        let parts = code.iter().map(|&(section, _)| self.relocated(section, &code));
        Ok(parts.collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Code has addresses only within one executable, and `code` lists them.
    fn relocated(&self, section: Section, code: &[(Section, u64)]) -> Result<Vec<u8>, LoadError> {
        let address_of = |target| match target {
            Section::Data(index) if !self.zebin.is_code(target) => Some(self.data[index].address()),
            _ => code.iter().find(|&&(placed, _)| placed == target).map(|&(_, address)| address),
        };
        let unplaced = self.zebin.relocations.iter().find(|relocation| {
            relocation.section == section
                && relocation.target.is_some_and(|(target, _)| address_of(target).is_none())
        });
        if let Some(relocation) = unplaced {
            return Err(LoadError::FunctionAddress(relocation.symbol.clone()));
        }
        Ok(self.zebin.relocated(section, |target| address_of(target).expect("it was checked"))?)
    }
}
