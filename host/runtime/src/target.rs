//! The GPU that a user names: the code that it runs, and the machine that is timed.

use std::io;
use std::path::{Path, PathBuf};

use gen_isa::Isa;
use gen_sim::{Device, DeviceError};

/// A thousand times what a device file needs for every key that it can have.
const MAX_FILE_MIB: u64 = 1;

/// What `--device` chooses. The default is what a user gets who names none.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// `None` leaves it to a binary.
    isa: Option<Isa>,
    /// `None` is the usual one for the instruction set.
    machine: Option<Device>,
    file: Option<PathBuf>,
}

/// Why a device cannot be had.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum TargetError {
    #[error(
        "{}: there is no such file, nor a built-in device ({})",
        .0.display(),
        Target::names().join(", ")
    )]
    Unknown(PathBuf),
    #[error("{}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    #[error("{}:{error}", path.display())]
    Malformed { path: PathBuf, error: DeviceError },
    #[error("this is code for {} ({code}), and the device is {} ({device})", code.device(), device.device())]
    OtherCode { code: Isa, device: Isa },
}

impl From<Isa> for Target {
    fn from(isa: Isa) -> Self {
        Self { isa: Some(isa), ..Self::default() }
    }
}

impl Target {
    /// The built-in names: one for each instruction set, and then those of particular machines.
    pub fn names() -> Vec<&'static str> {
        let machines = Device::built_in_names().filter(|name| Isa::of_device(name).is_none());
        Isa::ALL.iter().map(|isa| isa.device()).chain(machines).collect()
    }

    /// The device with a built-in name, or else the one in this file.
    ///
    /// # Errors
    /// If it is neither.
    pub fn load(name: Option<&Path>) -> Result<Self, TargetError> {
        let Some(path) = name else { return Ok(Self::default()) };
        if let Some(isa) = path.to_str().and_then(Isa::of_device) {
            return Ok(isa.into());
        }
        let (machine, file) = match path.to_str().and_then(Device::built_in) {
            Some(machine) => (machine, None),
            None => (read(path)?, Some(path.into())),
        };
        Ok(Self { isa: Some(machine.isa()), machine: Some(machine), file })
    }

    /// What to compile for.
    pub fn isa(&self) -> Isa {
        self.isa.unwrap_or_default()
    }

    /// Whether the user named a device at all.
    pub fn is_named(&self) -> bool {
        self.isa.is_some()
    }

    /// Whether they named a particular machine, which only timing tells from its like.
    pub fn names_machine(&self) -> bool {
        self.machine.is_some()
    }

    /// The device file that it was read from.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }

    /// The device that runs some code: this one, or if none was named, the code's own.
    ///
    /// # Errors
    /// If the one that was named cannot run it.
    pub fn running(&self, code: Isa) -> Result<Self, TargetError> {
        match self.isa {
            Some(device) if device.generation() != code.generation() => {
                Err(TargetError::OtherCode { code, device })
            }
            _ => Ok(Self { isa: Some(code.generation().into()), ..self.clone() }),
        }
    }

    /// The machine that is timed.
    pub fn machine(&self) -> Device {
        self.machine.clone().unwrap_or_else(|| Device::usual(self.isa()))
    }
}

fn read(path: &Path) -> Result<Device, TargetError> {
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => TargetError::Unknown(path.into()),
        _ => TargetError::Unreadable { path: path.into(), error },
    };
    let bytes = genlab_files::read_at_most(path, MAX_FILE_MIB).map_err(unreadable)?;
    let (text, _) = genlab_files::decode(&bytes).map_err(unreadable)?;
    Device::from_toml(&text).map_err(|error| TargetError::Malformed { path: path.into(), error })
}
