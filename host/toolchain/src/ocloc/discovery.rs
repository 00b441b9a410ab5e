//! Which of a user's several `ocloc`s to run. No release serves every device.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use gen_isa::Isa;

use super::cache::{path_in, user_folder};
use super::installation::{Installation, is_program};
use super::output::OclocError;

/// The variable that names the `ocloc` to use for every device.
pub const OCLOC_VARIABLE: &str = "GENLAB_OCLOC";
const TOOL: &str = "ocloc";

/// A device, the tool that the user named, and the releases to prefer.
type Wish = (Isa, Option<PathBuf>, Vec<String>);

/// A process keeps to its first choice, and so looks only once.
static CHOSEN: Mutex<Vec<(Wish, Installation)>> = Mutex::new(Vec::new());

/// Where `genlab doctor --get-tools` puts Intel's current tools: `GENLAB_TOOLS`, or else among the
/// user's other data. The programs are in its `bin`.
pub fn tools_folder() -> Option<PathBuf> {
    let default = || Some(user_folder("XDG_DATA_HOME", ".local/share")?.join("genlab/tools"));
    path_in("GENLAB_TOOLS").or_else(default)
}

/// The `iga64` that goes with the `ocloc` for a device, and so knows its encoding.
///
/// # Errors
/// If there is no such `ocloc`.
pub fn iga64(isa: Isa) -> Result<PathBuf, OclocError> {
    let beside = choose(isa, None, &[], None)?.path().with_file_name("iga64");
    Ok(if beside.exists() { beside } else { "iga64".into() })
}

/// The one that is `named`, or else in the environment, or else the newest for the device.
pub(super) fn choose(
    isa: Isa,
    named: Option<&Path>,
    releases: &[String],
    cache: Option<&Path>,
) -> Result<Installation, OclocError> {
    let wish =
        (isa, named.map(Path::to_owned).or_else(|| path_in(OCLOC_VARIABLE)), releases.into());
    let mut chosen = CHOSEN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    if let Some((_, known)) = chosen.iter().find(|(other, _)| *other == wish) {
        return Ok(known.clone());
    }
    let found = match &wish.1 {
        Some(name) => {
            let path = locate(name).ok_or_else(|| OclocError::NotAProgram(name.clone()))?;
            Installation::at(path, isa, cache)?
        }
        None => best(isa, releases, cache).ok_or(OclocError::Missing(isa))?,
    };
    chosen.push((wish, found.clone()));
    Ok(found)
}

/// Among those that know the device: one of `releases`, or else the newest, and the first of equals.
fn best(isa: Isa, releases: &[String], cache: Option<&Path>) -> Option<Installation> {
    let surveyed = candidates().filter_map(|path| Installation::at(path, isa, cache).ok());
    let is_preferred = |one: &Installation| releases.iter().any(|it| one.version() == Some(it));
    surveyed
        .filter(|one| !one.lacks_device())
        .min_by_key(|one| Reverse((is_preferred(one), one.release())))
}

/// As a shell finds a command.
fn locate(name: &Path) -> Option<PathBuf> {
    let path = match name.components().count() {
        1 => search_path().map(|folder| folder.join(name)).find(|path| is_program(path)),
        _ => None,
    };
    path::absolute(path.as_deref().unwrap_or(name)).ok().filter(|path| is_program(path))
}

fn search_path() -> impl Iterator<Item = PathBuf> {
    Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default())).into_iter()
}

/// Each `ocloc`, and each like Debian's `ocloc-26.27.1`, once whatever links lead to it.
fn candidates() -> impl Iterator<Item = PathBuf> {
    let is_release =
        |it: &str| it.starts_with(|c: char| c.is_ascii_digit()) || it.starts_with("legacy");
    let is_tool = move |name: &str| match name.split_once('-') {
        Some((stem, release)) => stem == TOOL && is_release(release),
        None => name == TOOL,
    };
    let folders = search_path().chain(tools_folder().map(|tools| tools.join("bin")));
    let tools = folders.filter_map(|folder| path::absolute(folder).ok()).flat_map(move |folder| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let tools = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_tool));
        tools.map(|entry| entry.path()).collect::<BTreeSet<_>>()
    });
    let mut seen = BTreeSet::new();
    tools.filter(move |tool| is_program(tool) && seen.insert(tool.canonicalize().ok()))
}
