//! `genlab doctor --get-tools`.

use std::process::Command;
use std::{fs, io};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::files;

const SCRIPT: &str = include_str!("get-tools.sh");
/// The Debian release whose compiler the tests ran against.
const SUITE: &str = "forky";
/// Marks a folder as ours to replace.
const RECEIPT: &str = "from-genlab-doctor";

/// The tools appear all at once, and only when they work.
pub fn get_tools() -> Result {
    let folder =
        genlab_toolchain::tools_folder().and_then(|folder| std::path::absolute(folder).ok());
    let folder =
        folder.ok_or_else(|| Failure::input("there is no home folder; set GENLAB_TOOLS"))?;
    let is_in_use = fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some());
    if is_in_use && !folder.join(RECEIPT).exists() {
        return Err("this folder has other files; set GENLAB_TOOLS to a new one").in_file(&folder);
    }
    let parent = folder.parent().unwrap_or(&folder);
    files::make_folder(parent)?;
    let work = tempfile::Builder::new().prefix(".genlab-").tempdir_in(parent).in_file(parent)?;
    let (new, old) = (work.path().join("new"), work.path().join("old"));
    files::make_folder(&new)?;

    diagnose(format_args!("fetching Intel's tools from Debian {SUITE} into {}", folder.display()));
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", SCRIPT, "get-tools"]).arg(&new).arg(SUITE).stdout(io::stderr());
    if !shell.status().map_err(Failure::input)?.success() {
        return Err(Failure::input(
            "the tools could not be fetched, which takes Debian's apt. On another system, install \
             `ocloc` from Intel's compute-runtime",
        ));
    }
    files::write(&new.join(RECEIPT), SUITE.as_bytes())?;
    if is_in_use {
        fs::rename(&folder, old).in_file(&folder)?;
    }
    fs::rename(new, &folder).in_file(&folder)
}
