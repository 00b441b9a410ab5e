//! Files and standard output, handled alike by every command.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Read, StdoutLock, Write};
use std::path::Path;

use differential_tests::Case;

use crate::failure::{Blame, Failure, Result};

/// Far above any real input, and low enough that an endless one is refused quickly.
const MAX_INPUT_BYTES: u64 = 1 << 30;

pub fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = File::open(path).in_file(path)?;
    file.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes).in_file(path)?;
    if bytes.len() as u64 > MAX_INPUT_BYTES {
        return Err("the file is larger than 1 GiB").in_file(path);
    }
    Ok(bytes)
}

/// Reads UTF-8. Other bytes do no harm in a comment, and elsewhere the parser points at them.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&read(path)?).into_owned())
}

/// Writes a file that appears whole or not at all.
pub fn write(path: &Path, bytes: &[u8]) -> Result {
    replace(path, bytes).in_file(path)
}

pub fn make_folder(path: &Path) -> Result {
    fs::create_dir_all(path).in_file(path)
}

/// Writes `STEM.gir` and the launch file `STEM.sim`.
pub fn write_case(folder: &Path, stem: &str, case: &Case) -> Result {
    let program = format!("{stem}.gir");
    write(&folder.join(&program), case.kernel.to_string().as_bytes())?;
    write(&folder.join(format!("{stem}.sim")), case.launch_file(&program).as_bytes())
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Renaming would replace a link or a device such as /dev/stdout, rather than write to it.
    if fs::symlink_metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// Prints a command's results. A reader that stops early, such as `head`, is no error.
pub fn print(results: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Result {
    let mut out = BufWriter::new(io::stdout().lock());
    match results(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::input(format_args!("standard output: {error}")))
        }
        _ => Ok(()),
    }
}
