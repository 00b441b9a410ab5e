//! Fetched drivers need a newer C library than the system's, and a C library works only with its own
//! dynamic loader. So each process starts again under that loader before its `main`.

use std::env;
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use genlab_toolchain::LOADER_VARIABLE;
use genlab_virtual_gpu::stage::search_path;

#[used]
#[unsafe(link_section = ".init_array")]
static AT_START: unsafe extern "C" fn(c_int, *const *const c_char) = start_again;

/// The program that the kernel was asked to run, if that is a loader. It then names no loader itself.
pub fn program_under_loader() -> Option<&'static CStr> {
    // SAFETY: `getauxval` takes any number, and the loader has put its program's name in that entry.
    unsafe {
        (libc::getauxval(libc::AT_BASE) == 0)
            .then(|| CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as _))
    }
}

unsafe extern "C" fn start_again(count: c_int, arguments: *const *const c_char) {
    let Some(loader) = env::var_os(LOADER_VARIABLE).filter(|loader| !loader.is_empty()) else {
        return;
    };
    let (None, Ok(program)) = (program_under_loader(), env::current_exe()) else { return };
    // SAFETY: the C library passes those of `main`.
    let argument =
        |index| OsStr::from_bytes(unsafe { CStr::from_ptr(*arguments.add(index)) }.to_bytes());
    let mut arguments = (0..count as usize).map(argument);
    let mut command = Command::new(&loader);
    command.arg("--library-path").arg(search_path(loader.as_ref()));
    command.arg("--argv0").arg(arguments.next().unwrap_or_default()).arg(program).args(arguments);
    let error = command.exec();
    crate::process::give_up(format_args!("{}: {error}", Path::new(&loader).display()))
}
