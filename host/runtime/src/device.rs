//! The machine that a user names.

use std::io;
use std::path::{Path, PathBuf};

use gen_sim::{Device, DeviceError};

/// A thousand times what a device file needs for every key that it can have.
const MAX_FILE_MIB: u64 = 1;

/// Why a name stands for no device.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum DeviceFileError {
    #[error(
        "{}: there is no such file, nor a built-in device ({})",
        .0.display(),
        Device::built_in_names().collect::<Vec<_>>().join(", ")
    )]
    Unknown(PathBuf),
    #[error("{}: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
    #[error("{}:{error}", path.display())]
    Malformed { path: PathBuf, error: DeviceError },
}

/// The built-in device of this name, or else the one in this file. With no name, the default.
///
/// # Errors
/// If it is neither.
pub fn load_device(name: Option<&Path>) -> Result<Device, DeviceFileError> {
    let Some(path) = name else { return Ok(Device::default()) };
    if let Some(device) = path.to_str().and_then(Device::built_in) {
        return Ok(device);
    }
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => DeviceFileError::Unknown(path.into()),
        _ => DeviceFileError::Unreadable { path: path.into(), error },
    };
    let bytes = genlab_files::read_at_most(path, MAX_FILE_MIB).map_err(unreadable)?;
    let (text, _) = genlab_files::decode(&bytes).map_err(unreadable)?;
    Device::from_toml(&text)
        .map_err(|error| DeviceFileError::Malformed { path: path.into(), error })
}

/// The file that [`load_device`] reads, if it reads one.
pub fn device_file(name: Option<&Path>) -> Option<&Path> {
    name.filter(|name| name.to_str().and_then(Device::built_in).is_none())
}
