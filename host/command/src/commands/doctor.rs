//! `genlab doctor`: which outside tools are there, and what each is for.

use std::io::Write;

use differential_tests::Case;
use differential_tests::peers::Peer;
use gen_isa::Isa;
use genlab_toolchain::{Input, Ocloc};

use super::exec;
use crate::failure::Result;
use crate::files;

/// Where a tool is or which version, or else what to do about it.
type Diagnosis = std::result::Result<String, String>;

/// Each tool is tried, since one that is installed may still not work. None is needed for `check`.
pub fn execute() -> Result {
    let library = exec::library().map(|path| path.display().to_string());
    let tools = [
        ("ocloc", "OpenCL C, exec, check --compiler igc", ocloc()),
        ("OpenCL library", "exec", library.map_err(|failure| failure.to_string())),
        ("Oclgrind", "opinions on Intel's findings", peer(Peer::Oclgrind)),
        ("PoCL", "opinions on Intel's findings", peer(Peer::PoCL)),
    ];
    files::print(|out| {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        writeln!(out, "genlab {}, {threads} threads", env!("CARGO_PKG_VERSION"))?;
        tools.iter().try_for_each(|(name, purpose, diagnosis)| {
            let (verdict, detail) =
                diagnosis.as_ref().map_or_else(|e| ("missing", e), |d| ("found", d));
            writeln!(out, "\n{verdict:<9}{name}, for {purpose}")?;
            detail.lines().try_for_each(|line| writeln!(out, "{:9}{line}", ""))
        })
    })
}

fn ocloc() -> Diagnosis {
    let source = Input::opencl_c("k.cl", "kernel void k(global int *p) { *p = 0; }");
    Ocloc::new(Isa::default()).zebin(&source).map_err(|error| error.to_string())?;
    let versions = genlab_toolchain::versions().into_iter();
    Ok(versions.map(|(part, version)| format!("{part} {version}")).collect::<Vec<_>>().join(", "))
}

fn peer(peer: Peer) -> Diagnosis {
    let smallest = Case::from_bytes(&[]);
    peer.run(&smallest).map(|_| String::new()).map_err(|error| error.to_string())
}
