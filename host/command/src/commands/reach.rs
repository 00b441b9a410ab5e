//! `genlab reach`.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use differential_tests::Programs;
use differential_tests::reach::{Reach, Topic};
use gen_isa::Code;
use genlab_toolchain::{Input, Toolchain};
use rayon::prelude::*;

use crate::compilers;
use crate::failure::{Blame, Failure, Result, diagnose};
use crate::options::{Compiler, DeviceOption, OclocOption, start_threads};
use crate::steering::SteeringOptions;
use crate::{files, programs, progress};

/// The version of what `--json` prints.
const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C, SPIR-V or IR, whose kernels are counted beside the generated ones
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The number of the first generated program
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many programs to generate
    #[arg(long, value_name = "K", default_value_t = 100)]
    count: u64,
    /// The compiler whose code is counted [default: genlab]
    #[arg(long)]
    compiler: Option<Compiler>,
    /// Threads [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print every count, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceOption,
    #[command(flatten)]
    ocloc: OclocOption,
    #[command(flatten)]
    steering: SteeringOptions,
}

pub fn execute(arguments: &Arguments) -> Result {
    start_threads(arguments.jobs)?;
    let isa = arguments.device.target()?.isa();
    let name = arguments.compiler.map_or(genlab_toolchain::Compiler::Genlab, Into::into);
    let base = Toolchain { compiler: Some(name), ..arguments.ocloc.toolchain(isa) };
    let steering = arguments.steering.steering(&base)?;
    let programs = Programs::new(&*compilers::plain(Some(name.into()), isa, None)?, isa, &steering)
        .map_err(Failure::input)?;
    let inputs = arguments
        .files
        .iter()
        .map(|path| programs::read_for_ir(path))
        .collect::<Result<Vec<_>>>()?;

    let of_seed = |seed: u64| {
        let (name, text) = (format!("program {seed}"), programs.get(seed).kernel.to_string());
        count(
            &Toolchain { cache: None, ..base.clone() },
            Path::new(&name),
            Input::Ir { name: name.clone(), text },
        )
    };
    let of_file = |(path, input): (&PathBuf, Input)| {
        count(&Toolchain { file: Some(path.clone()), ..base.clone() }, path, input)
    };
    let [generated, given] = progress::spinner("compiling", || {
        let seeds = arguments.seed..arguments.seed.saturating_add(arguments.count);
        [
            seeds.into_par_iter().map(of_seed).reduce(Reach::default, Reach::merged),
            arguments
                .files
                .par_iter()
                .zip(inputs)
                .map(of_file)
                .reduce(Reach::default, Reach::merged),
        ]
    });
    if (arguments.count > 0 || !arguments.files.is_empty())
        && ![&generated, &given].iter().any(|reach| reach.0.contains_key("opcodes"))
    {
        return Err(Failure::input("nothing could be compiled"));
    }
    files::print(|out| {
        if arguments.json {
            let json = serde_json::json!({"version": JSON_VERSION, "device": isa.device(), "generated": generated, "files": given});
            return writeln!(out, "{json}");
        }
        let topics: BTreeSet<_> = generated.0.keys().chain(given.0.keys()).collect();
        topics.into_iter().try_for_each(|&name| {
            let [ours, theirs] =
                [&generated, &given].map(|reach| reach.0.get(name).cloned().unwrap_or_default());
            write_topic(out, name, &ours, &theirs)
        })
    })
}

/// What cannot be translated or compiled is left out of those topics, with a warning.
fn count(toolchain: &Toolchain, name: &Path, input: Input) -> Reach {
    let mut reach = Reach::default();
    let in_ir = toolchain
        .translate(&input)
        .in_file(name)
        .map(|it| it.kernels.iter().for_each(|kernel| reach.add_kernel(kernel)));
    let in_code = toolchain.build(input).in_file(name).and_then(|build| {
        let isa = build.zebin.isa.with_most_registers();
        build.zebin.code().filter(|(_, bytes)| !bytes.is_empty()).try_for_each(|(_, bytes)| {
            Code::decode(isa, bytes)
                .in_file(name)
                .map(|code| reach.add_code(isa, code.instructions()))
        })
    });
    for (what, outcome) in [("IR", in_ir), ("code", in_code)] {
        if let Err(failure) = outcome {
            let why = failure.to_string();
            diagnose(format_args!(
                "warning: no {what} is counted for {}",
                why.lines().next().unwrap_or_default()
            ));
        }
    }
    reach
}

/// The sums, then the things that only the files have, or without files all that there are.
fn write_topic(
    out: &mut impl Write,
    name: &str,
    generated: &Topic,
    given: &Topic,
) -> io::Result<()> {
    write!(out, "{name}: {} in {} generated kernels", generated.counts.len(), generated.kernels)?;
    let listed = if given.kernels == 0 { generated } else { given };
    let is_listed =
        |(thing, _): &(&String, _)| given.kernels == 0 || !generated.counts.contains_key(*thing);
    let rows: Vec<_> = listed.counts.iter().filter(is_listed).collect();
    if given.kernels > 0 {
        write!(
            out,
            ", and {} in {} of the files, of which {} are not generated",
            given.counts.len(),
            given.kernels,
            rows.len()
        )?;
    }
    writeln!(out)?;
    rows.iter().try_for_each(|(thing, count)| writeln!(out, "  {count:>6}  {thing}"))
}
