//! Placing a zebin's program-scope data in device memory, and linking its kernels to it.

use gen_isa::{DataKind, DecodeError, Kernel, PayloadContent, Section, Zebin, ZebinError};

use super::{Buffer, Memory, OutOfMemory, Protection};
use crate::Executable;

/// A zebin whose data is in a [`Memory`]. Its `global` variables keep their values between launches.
#[derive(Debug)]
pub struct Program {
    zebin: Zebin,
    /// One for each data section.
    data: Vec<Buffer>,
}

/// Why a program or one of its kernels cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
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
    /// The program takes the address of the named function.
    #[error("calling `{0}` by its address is not supported")]
    FunctionAddress(String),
    /// The program's data does not fit.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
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
        for field in &mut info.payload {
            let kind = match field.content {
                PayloadContent::ConstantData => DataKind::Constant,
                PayloadContent::GlobalData => DataKind::Global,
                _ => continue,
            };
            let index = self.zebin.data.iter().position(|section| section.kind == kind);
            field.content =
                PayloadContent::Literal(index.map_or(0, |index| self.data[index].address()));
        }
        Executable::from_kernel(&Kernel { info, code: self.relocated(Section::Kernel(index))? })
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
                _ => Protection::ReadOnly,
            };
            self.data.push(memory.allocate(section.bytes.len(), protection)?);
        }
        for (index, &buffer) in self.data.iter().enumerate() {
            if !self.is_code(Section::Data(index)) {
                memory.bytes_mut(buffer).copy_from_slice(&self.relocated(Section::Data(index))?);
            }
        }
        Ok(())
    }

    fn relocated(&self, section: Section) -> Result<Vec<u8>, LoadError> {
        let into_code = self.zebin.relocations.iter().find(|relocation| {
            relocation.section == section
                && relocation.target.is_some_and(|(target, _)| self.is_code(target))
        });
        if let Some(relocation) = into_code {
            return Err(LoadError::FunctionAddress(relocation.symbol.clone()));
        }
        Ok(self.zebin.relocated(section, |target| match target {
            Section::Data(index) => self.data[index].address(),
            Section::Kernel(_) => unreachable!("relocations into code were refused"),
        })?)
    }

    fn is_code(&self, section: Section) -> bool {
        match section {
            Section::Kernel(_) => true,
            Section::Data(index) => self.zebin.data[index].kind == DataKind::SharedCode,
        }
    }
}
