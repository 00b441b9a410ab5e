//! Times genlab beside Oclgrind and PoCL, and prints the ratios.
//!
//! `cargo bench --bench peers` runs the kernels of `corpora/bench`, or those named after `--`. In their
//! place, `-- --native` compares with PoCL, `-- --sanitize` the checkers, `-- --devices` the devices, `-- --harness` a campaign,
//! `-- --launches` the two drivers, `-- --baseline=PATH` another build of genlab, and `-- --growth` measures how time and
//! memory grow. It needs `ocloc`, `oclgrind-kernel`, PoCL and GNU `time`.

mod baseline;
mod growth;
mod harness;
mod kernels;
mod launches;
mod measure;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let has = |flag| std::env::args().any(|word| word == flag);
    let baseline =
        std::env::args().find_map(|word| Some(word.strip_prefix("--baseline=")?.to_owned()));
    if let Some(program) = baseline {
        baseline::report(program.as_ref())
    } else if has("--native") {
        kernels::report_native()
    } else if has("--sanitize") {
        kernels::report_sanitized()
    } else if has("--devices") {
        kernels::report_devices()
    } else if has("--harness") {
        harness::report()
    } else if has("--launches") {
        launches::report()
    } else if has("--growth") {
        growth::report()
    } else {
        kernels::report()
    }
}
