//! The parts of `/dev` and `/sys` by which drivers find a GPU.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

use crate::model::Model;

/// Under the folder, the empty file that stands for the render node.
pub const NODE: &str = "dev/dri/renderD128";
/// Its major and its minor number.
pub const DEVICE_NUMBER: (u32, u32) = (226, 128);
/// In a domain that no machine has, so that no real device is hidden.
const SLOT: &str = "7e57:00:02.0";
const INTEL: u16 = 0x8086;
const CLOCK_MHZ: u32 = 1000;

/// Whether a path is to be looked up under the folder. Real GPUs are hidden, so that none is chosen by mistake.
pub fn is_staged(path: &[u8]) -> bool {
    let is_within = |folder: &[u8], path: &[u8]| {
        path.strip_prefix(folder).is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
    };
    let on_bus = path.strip_prefix(b"/sys/bus/pci/devices/");
    is_within(b"/dev/dri", path)
        || is_within(b"/sys/class/drm", path)
        || path.starts_with(b"/sys/dev/char/226:")
        || on_bus.is_some_and(|rest| is_within(SLOT.as_bytes(), rest))
}

pub(super) fn write(folder: &Path, model: &Model) -> io::Result<()> {
    let (driver, Model { id, revision, .. }) = (model.interface.name(), model);
    let device = format!("devices/pci7e57:00/{SLOT}");
    let mut files = vec![(NODE.to_owned(), String::new())];
    let attributes = [
        ("vendor", format!("{INTEL:#06x}")),
        ("device", format!("{id:#06x}")),
        ("subsystem_vendor", format!("{INTEL:#06x}")),
        ("subsystem_device", format!("{id:#06x}")),
        ("revision", format!("{revision:#04x}")),
        ("uevent", format!("DRIVER={driver}\nPCI_ID={INTEL:04X}:{id:04X}\nPCI_SLOT_NAME={SLOT}")),
        ("drm/renderD128/uevent", "MAJOR=226\nMINOR=128\nDEVNAME=dri/renderD128".into()),
        ("drm/card0/gt_max_freq_mhz", CLOCK_MHZ.to_string()),
        ("drm/card0/gt/gt0/rps_max_freq_mhz", CLOCK_MHZ.to_string()),
        ("tile0/gt0/freq0/max_freq", CLOCK_MHZ.to_string()),
    ];
    files.extend(attributes.map(|(name, text)| (format!("sys/{device}/{name}"), text + "\n")));
    let links = [
        (format!("dev/dri/by-path/pci-{SLOT}-render"), "../renderD128".to_owned()),
        ("sys/dev/char/226:128".into(), format!("../../{device}/drm/renderD128")),
        ("sys/class/drm/renderD128".into(), format!("../../{device}/drm/renderD128")),
        (format!("sys/bus/pci/devices/{SLOT}"), format!("../../../{device}")),
        (format!("sys/{device}/drm/renderD128/device"), format!("../../../{SLOT}")),
        (format!("sys/{device}/subsystem"), "../../../bus/pci".into()),
    ];

    let place = |name: &str| {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(folder)).map(|()| path)
    };
    files.iter().try_for_each(|(name, text)| fs::write(place(name)?, text))?;
    links.iter().try_for_each(|(name, target)| symlink(target, place(name)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_files_of_gpus_are_staged() {
        for path in [
            "/dev/dri",
            "/dev/dri/card1",
            "/sys/dev/char/226:128/device",
            "/sys/bus/pci/devices/7e57:00:02.0/drm",
        ] {
            assert!(is_staged(path.as_bytes()), "{path}");
        }
        for path in [
            "/dev/drive",
            "/dev/null",
            "dev/dri",
            "/sys/dev/char/1:3",
            "/sys/bus/pci/devices/0000:00:02.0",
        ] {
            assert!(!is_staged(path.as_bytes()), "{path}");
        }
    }
}
