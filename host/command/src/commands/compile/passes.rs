//! `compile --run-pass` and `--start-before`: some passes, on the text of a program at any stage.

use std::path::Path;

use genlab_compiler::{Error, Intermediate, Options};
use genlab_runtime::Target;
use genlab_toolchain::{BuildError, Toolchain};

use super::{Arguments, Listing};
use crate::failure::{Blame, Failure, Result};
use crate::{files, programs};

pub(super) fn run(
    arguments: &Arguments,
    (path, target): (&Path, &Target),
    Toolchain { pipeline, tuning, .. }: Toolchain,
    mut listing: Listing,
) -> Result {
    let text = files::read_text(path)?;
    let mut program = Intermediate::parse(&text, &path.to_string_lossy()).at_place_in(path)?;
    let mut options = arguments.tuning.over(tuning)?;
    options.simd = arguments.simd.or(options.simd);
    // A finding's options may have turned off the very pass that is asked for.
    options.disabled.retain(|name| !arguments.run_pass.contains(name));
    if let Some(info) = program.info() {
        if target.is_named() && target.isa() != info.isa
            || arguments.simd.is_some_and(|it| it != info.simd)
        {
            let (device, lanes) = (info.isa.device(), info.simd.lanes());
            return Err(format!("this code is for {device}, at SIMD{lanes}")).in_file(path);
        }
        options.isa = info.isa;
    }
    let position = |name: &String| pipeline.position(name).map_err(Failure::input);
    let positions = match &arguments.start_before {
        Some(name) => (position(name)?..pipeline.passes().len()).collect(),
        None => arguments.run_pass.iter().map(position).collect::<Result<Vec<_>>>()?,
    };
    let step = |program, position: usize, options: &Options| match pipeline.passes()[position]
        .run(program, options)
    {
        Ok((next, _)) => Ok(next),
        Err(Error::WrongStage) => {
            let name = pipeline.passes()[position].name();
            Err(format!("`{name}` does not take a program of this form")).in_file(path)
        }
        Err(error) => Err(programs::failure(path, &BuildError::Compiler(error))),
    };
    for position in positions {
        listing.observe(position, &program);
        program = step(program, position, &options).inspect_err(|_| _ = listing.print())?;
    }
    listing.observe(pipeline.passes().len(), &program);
    if arguments.start_before.is_none() {
        listing.text = program.to_string();
    }
    listing.print()?;
    // The text is printed first, since that is what shows the fault.
    program.prove().map_err(|error| programs::failure(path, &BuildError::Compiler(error)))?;
    let Some(output) = &arguments.output else { return Ok(()) };
    let zebin = program.into_compiled().in_file(path)?.zebin();
    files::write(output, &zebin.write().in_file(output)?)
}
