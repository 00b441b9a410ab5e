//! One `ocloc` with its libraries: what it is, and when it has changed.
//!
//! The compiler proper is in libraries that are upgraded apart from the tool, and a wrapper script may
//! point the tool at any. So the loader is asked where it looks. That takes a process, whose answer is
//! kept in the cache for as long as the files stay as they were.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{env, fs, io};

use gen_isa::Isa;
use serde::{Deserialize, Serialize};

use super::cache::{digest, keep};
use super::watch::{Limits, wait};

/// Holds the dynamic loader that each process on the virtual GPU starts again under. An `ocloc` must not,
/// or it would get the libraries of another release.
pub const LOADER_VARIABLE: &str = "GENLAB_LOADER";

/// How the names of the compiler's libraries start, in any release, with those that they load in turn.
const LIBRARY_STEMS: [&str; 5] = ["libocloc", "libigc", "libigdfcl", "libiga", "libopencl-clang"];
/// Part of the name of every stored [`Survey`], so that a change of layout leaves older ones unread.
const SURVEY_VERSION: u32 = 1;
const QUESTION_LIMITS: Limits =
    Limits { time: std::time::Duration::from_secs(30), memory_mib: 1024 };
const MAX_SCRIPT_MIB: u64 = 1;

/// An `ocloc`, as it stands for one device.
#[derive(Clone, Debug)]
pub struct Installation {
    path: PathBuf,
    survey: Survey,
}

/// What only running the tool can tell.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Survey {
    version: Option<String>,
    lacks_device: bool,
    /// Where the loader looks for its libraries, in order.
    folders: Vec<PathBuf>,
    /// The digest of its files when this was found out.
    files: String,
}

/// The place, size and date of a file.
type Stamp = (PathBuf, u64, Option<SystemTime>);

impl Installation {
    /// The one at an absolute path.
    pub(super) fn at(path: PathBuf, isa: Isa, cache: Option<&Path>) -> io::Result<Self> {
        let search = ["PATH", "LD_LIBRARY_PATH"].map(env::var_os);
        let name = digest((SURVEY_VERSION, &path, isa.device(), search)) + ".json";
        let kept = cache.and_then(|cache| fs::read(cache.join(&name)).ok());
        let kept = kept.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let kept = kept.map(|survey| Self { path: path.clone(), survey });
        if let Some(kept) = kept.filter(|kept| kept.survey.files == kept.digest()) {
            return Ok(kept);
        }
        let mut found = Self { survey: Survey::of(&path, isa)?, path };
        found.survey.files = found.digest();
        // One that did not answer may do so next time.
        if let Some(cache) = cache.filter(|_| found.version().is_some()) {
            _ = serde_json::to_vec(&found.survey).map(|json| keep(&cache.join(name), &json));
        }
        Ok(found)
    }

    /// The program, or the script that starts it.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its release, such as `26.27.039122`, if it says.
    pub fn version(&self) -> Option<&str> {
        self.survey.version.as_deref()
    }

    /// Orders releases, with one that does not say first.
    pub(super) fn release(&self) -> Vec<u64> {
        self.version().unwrap_or_default().split('.').map_while(|part| part.parse().ok()).collect()
    }

    pub(super) fn lacks_device(&self) -> bool {
        self.survey.lacks_device
    }

    /// The names and versions of its parts, as far as the tool, Debian's packages and its files' names tell.
    pub fn versions(&self) -> Vec<(String, String)> {
        let igc = self.loaded_libraries().into_values().find_map(|file| {
            let file = file.canonicalize().ok()?;
            let in_name = file.file_name()?.to_str()?.strip_prefix("libigc.so.")?;
            Some(package_version(&file).unwrap_or_else(|| in_name.into()))
        });
        let parts = [("ocloc", self.survey.version.clone()), ("IGC", igc)].into_iter();
        parts.filter_map(|(part, version)| Some((part.into(), version?))).collect()
    }

    /// Text that changes when the compiler is upgraded or steered by other `IGC_*` variables, and is
    /// the same on each node of a cluster.
    pub fn fingerprint(&self) -> String {
        let files = self.loaded_libraries().into_values().filter_map(stamp);
        let sizes: BTreeSet<_> = files.map(|(_, size, _)| size).collect();
        let sizes: Vec<_> = sizes.iter().map(u64::to_string).collect();
        let version = self.version().unwrap_or("of no known version");
        let mut text = format!("ocloc {version} (libraries of {} bytes)", sizes.join(", "));
        for (name, value) in switches() {
            text += &format!(" {}={}", name.display(), value.display());
        }
        text
    }

    /// Changes with any file that may be a part of it, and any variable that its scripts name.
    pub(super) fn digest(&self) -> String {
        let (programs, variables) = started_by(&self.path);
        let files = programs.into_iter().chain(self.libraries());
        digest((files.filter_map(stamp).collect::<Vec<_>>(), variables))
    }

    fn libraries(&self) -> impl Iterator<Item = PathBuf> {
        self.survey.folders.iter().flat_map(|folder| {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let ours = entries.filter(|entry| {
                let name = entry.file_name();
                LIBRARY_STEMS
                    .iter()
                    .any(|stem| name.as_encoded_bytes().starts_with(stem.as_bytes()))
            });
            ours.map(|entry| entry.path()).collect::<BTreeSet<_>>()
        })
    }

    /// For each stem, the first library that the loader comes to.
    fn loaded_libraries(&self) -> BTreeMap<&str, PathBuf> {
        let libraries: Vec<_> = self.libraries().collect();
        let first = |stem| {
            let has_stem = |file: &&PathBuf| {
                file.file_name().is_some_and(|name| name.to_string_lossy().starts_with(stem))
            };
            Some((stem, libraries.iter().find(has_stem)?.clone()))
        };
        LIBRARY_STEMS.into_iter().filter_map(first).collect()
    }
}

impl Survey {
    fn of(tool: &Path, isa: Isa) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("genlab-ocloc-").tempdir()?;
        let read = |name| fs::read(folder.path().join(name));
        let ask = |question: [&str; 2]| {
            let log = fs::File::create(folder.path().join("log"))?;
            let mut command = Command::new(tool);
            command.env_remove(LOADER_VARIABLE);
            command.args(question).current_dir(&folder).env("LD_DEBUG", "libs");
            let child =
                command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?;
            wait(child, QUESTION_LIMITS).map_err(io::Error::other)?;
            read("log").map(|log| String::from_utf8_lossy(&log).into_owned())
        };
        // A release that does not know the question gets the benefit of the doubt.
        let lacks_device = ask(["ids", isa.device()])?.contains("Unknown acronym");
        let folders = searched_folders(&ask(["query", "OCL_DRIVER_VERSION"])?);
        let version = read("OCL_DRIVER_VERSION").ok();
        let version =
            version.map(|text| String::from_utf8_lossy(&text).replace('\0', "").trim().into());
        Ok(Self { version, lacks_device, folders, files: String::new() })
    }
}

/// From what glibc's loader says under `LD_DEBUG=libs`, once it has begun to look for `libocloc`.
fn searched_folders(log: &str) -> Vec<PathBuf> {
    let lines = log.lines().skip_while(|line| !line.contains("find library=libocloc"));
    let mut folders = Vec::new();
    for line in lines {
        if let Some((_, list)) = line.split_once("search path=") {
            folders.extend(env::split_paths(list.split('\t').next().unwrap_or(list)));
        } else if let Some((_, file)) = line.split_once("trying file=") {
            folders.extend(Path::new(file).parent().map(Path::to_owned));
        }
    }
    // A library that is opened later comes from `ld.so.cache`, which prefers a local build.
    let system = folders.iter().position(|it| it.starts_with("/lib") || it.starts_with("/usr/lib"));
    folders.insert(system.unwrap_or(folders.len()), "/usr/local/lib".into());
    let mut seen = BTreeSet::new();
    folders.retain(|folder| folder.is_absolute() && seen.insert(folder.clone()));
    folders
}

/// A program, and if it is a script, the programs and the variables that it names, and so on.
fn started_by(program: &Path) -> (BTreeSet<PathBuf>, BTreeMap<String, OsString>) {
    let (mut programs, mut variables) = (BTreeSet::new(), BTreeMap::new());
    let mut pending = vec![program.to_owned()];
    while let Some(program) = pending.pop() {
        if !is_program(&program) || !programs.insert(program.clone()) {
            continue;
        }
        let bytes = genlab_files::read_at_most(&program, MAX_SCRIPT_MIB).unwrap_or_default();
        let script = String::from_utf8_lossy(bytes.strip_prefix(b"#!").unwrap_or_default());
        let words = script.split(|c: char| c.is_whitespace() || "\"'=;".contains(c));
        pending.extend(words.filter(|word| word.starts_with('/')).map(PathBuf::from));
        for rest in script.split('$').skip(1).map(|rest| rest.trim_start_matches('{')) {
            let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
            variables.extend(name.and_then(|name| Some((name.into(), env::var_os(name)?))));
        }
    }
    (programs, variables)
}

fn package_version(file: &Path) -> Option<String> {
    let ask = |question: &[&OsStr]| {
        let output = Command::new("dpkg-query").args(question).output().ok()?;
        String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
    };
    let owner = ask(&["--search".as_ref(), file.as_ref()])?;
    ask(&["--show", "--showformat=${Version}", owner.split_once(": ")?.0].map(OsStr::new))
}

pub(super) fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

fn stamp(path: PathBuf) -> Option<Stamp> {
    let file = path.metadata().ok()?;
    Some((path, file.len(), file.modified().ok()))
}

/// The variables of the environment that steer the compiler.
pub(super) fn switches() -> BTreeMap<OsString, OsString> {
    env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"IGC_")).collect()
}
