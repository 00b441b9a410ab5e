//! Which compiler is installed.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;

pub(super) const TOOL: &str = "ocloc";

/// The compiler proper, which is packaged and upgraded apart from the tool.
const LIBRARIES: [&str; 3] = ["libocloc.so", "libigc.so.1", "libigdfcl.so.1"];
const LIBRARY_FOLDERS: [&str; 4] =
    ["/usr/local/lib", "/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/lib"];
/// How the names of all its libraries start, in any release, with those that they load in turn.
const LIBRARY_STEMS: [&str; 5] = ["libocloc", "libigc", "libigdfcl", "libiga", "libopencl-clang"];

fn folders(variable: &str) -> impl Iterator<Item = PathBuf> + use<> {
    env::split_paths(&env::var_os(variable).unwrap_or_default()).collect::<Vec<_>>().into_iter()
}

fn library_folders() -> impl Iterator<Item = PathBuf> {
    folders("LD_LIBRARY_PATH").chain(LIBRARY_FOLDERS.map(PathBuf::from))
}

fn find(folders: impl Iterator<Item = PathBuf>, name: &str) -> Option<PathBuf> {
    folders.map(|folder| folder.join(name)).find(|path| path.exists())
}

/// The place, size and date of each file that may be part of the compiler.
pub(super) fn stamps() -> Vec<(PathBuf, u64, Option<SystemTime>)> {
    let tool = find(folders("PATH"), TOOL).and_then(|tool| tool.canonicalize().ok());
    let own_folder = tool.as_ref().map(|tool| tool.with_file_name("../lib"));
    let libraries = library_folders().chain(own_folder).flat_map(|folder| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let ours = entries.filter(|entry| {
            let name = entry.file_name();
            LIBRARY_STEMS.iter().any(|stem| name.as_encoded_bytes().starts_with(stem.as_bytes()))
        });
        ours.map(|entry| entry.path()).collect::<BTreeSet<_>>()
    });
    let stamp = |path: PathBuf| {
        let file = path.metadata().ok()?;
        Some((path, file.len(), file.modified().ok()))
    };
    libraries.chain(tool).filter_map(stamp).collect()
}

/// Text that changes when the compiler is upgraded or steered by other `IGC_*` variables, and is the
/// same on each node of a cluster.
pub fn fingerprint() -> String {
    let libraries = LIBRARIES.into_iter().filter_map(|name| find(library_folders(), name));
    let files = libraries.chain(find(folders("PATH"), TOOL));
    let sizes: Vec<_> =
        files.filter_map(|file| Some(file.metadata().ok()?.len().to_string())).collect();
    let version = tool_version().unwrap_or("of no known version".into());
    let mut text = format!("{TOOL} {version} (files of {} bytes)", sizes.join(", "));
    text.extend(
        switches().iter().map(|(name, value)| format!(" {}={}", name.display(), value.display())),
    );
    text
}

/// The variables of the environment that steer the compiler.
pub(super) fn switches() -> BTreeMap<OsString, OsString> {
    env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"IGC_")).collect()
}

fn tool_version() -> Option<String> {
    let folder = tempfile::tempdir().ok()?;
    Command::new(TOOL).args(["query", "OCL_DRIVER_VERSION"]).current_dir(&folder).output().ok()?;
    let version = fs::read_to_string(folder.path().join("OCL_DRIVER_VERSION")).ok()?;
    Some(version.trim_end_matches('\0').to_owned())
}

/// The names and versions of the compiler's parts, as far as the tool and Debian's packages tell.
pub fn versions() -> Vec<(String, String)> {
    let mut dpkg = Command::new("dpkg-query");
    dpkg.args(["-W", "-f", "${Package} ${Version}\n", "libigc*", "intel-igc*", "intel-opencl-icd"]);
    let packages = dpkg.output().map(|output| output.stdout).unwrap_or_default();
    let packages = String::from_utf8_lossy(&packages);
    let packages = packages.lines().filter_map(|line| line.trim().split_once(' '));
    tool_version()
        .map(|version| (TOOL.to_owned(), version))
        .into_iter()
        .chain(packages.map(|(name, version)| (name.into(), version.into())))
        .collect()
}
