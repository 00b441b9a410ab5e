//! `genlab doctor`: which outside tools are there, and what each is for.

mod download;

use std::io::Write;

use differential_tests::Case;
use differential_tests::peers::Peer;
use gen_isa::Isa;
use genlab_toolchain::{Input, Toolchain};
use genlab_virtual_gpu::stage::Drivers;

use crate::failure::Result;
use crate::files;
use crate::options::OclocOption;

#[derive(clap::Args)]
pub struct Arguments {
    /// First fetch Intel's current compiler and drivers, and Mesa's, from Debian, into a folder of genlab's own
    #[arg(long)]
    get_tools: bool,
    #[command(flatten)]
    ocloc: OclocOption,
}

/// Where a tool is or which version, or else what to do about it.
type Diagnosis = std::result::Result<String, String>;

/// Each tool is tried, since one that is installed may still not work. None is needed for `check`.
pub fn execute(arguments: &Arguments) -> Result {
    if arguments.get_tools {
        download::get_tools()?;
    }
    let compilers = Isa::ALL.iter().map(|&isa| {
        let purpose = format!("OpenCL C on {} ({isa})", isa.device());
        ("ocloc", purpose, ocloc(arguments.ocloc.toolchain(isa)))
    });
    let drivers = Isa::ALL.iter().map(|&isa| {
        let purpose = format!("exec --driver intel on {}", isa.device());
        ("drivers", purpose, Drivers::newest(isa).describe(isa))
    });
    let others = [
        ("Oclgrind", "opinions on Intel's findings".into(), peer(Peer::Oclgrind)),
        ("PoCL", "opinions on Intel's findings".into(), peer(Peer::PoCL)),
    ];
    let tools: Vec<_> = compilers.chain(drivers).chain(others).collect();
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

fn ocloc(toolchain: Toolchain) -> Diagnosis {
    let ocloc = Toolchain { cache: None, ..toolchain }.ocloc();
    let source = Input::opencl_c("k.cl", "kernel void k(global int *p) { *p = 0; }");
    let tool = ocloc.zebin(&source).and_then(|_| ocloc.installation());
    let tool = tool.map_err(|error| error.to_string())?;
    let versions = tool.versions().into_iter().map(|(part, version)| format!("{part} {version}"));
    Ok(format!("{}: {}", tool.path().display(), versions.collect::<Vec<_>>().join(", ")))
}

fn peer(peer: Peer) -> Diagnosis {
    let smallest = Case::from_bytes(&[]);
    peer.run(&smallest).map(|_| String::new()).map_err(|error| error.to_string())
}
