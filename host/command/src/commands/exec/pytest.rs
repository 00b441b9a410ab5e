//! Having pytest, if the program is or runs it, fail the test whose kernel faulted.

use std::ffi::OsString;
use std::path::Path;
use std::{env, fs};

use crate::failure::{Blame, Result};

const PLUGIN: &str = "genlab_pytest";

/// Writes the plug-in under a folder, and gives the variables that have it loaded.
pub fn set_up(folder: &Path) -> Result<[(&'static str, OsString); 2]> {
    let modules = folder.join("python");
    let file = modules.join(PLUGIN).with_extension("py");
    fs::create_dir(&modules)
        .and_then(|()| fs::write(&file, include_str!("genlab_pytest.py")))
        .in_file(&file)?;
    let appended = |list, separator: &str, entry: OsString| {
        let old = env::var_os(list).filter(|old| !old.is_empty());
        (list, old.into_iter().chain([entry]).collect::<Vec<_>>().join(separator.as_ref()))
    };
    Ok([
        appended("PYTHONPATH", ":", modules.into()),
        appended("PYTEST_PLUGINS", ",", PLUGIN.into()),
    ])
}
