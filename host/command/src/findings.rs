//! A finding's folder in the place of a launch file or a program: it is built as it was when it failed.

use std::path::{Path, PathBuf};

use differential_tests::Saved;
use differential_tests::compilers::Compiler as _;
use differential_tests::compilers::genlab::options_of;
use genlab_compiler::{Bug, Pipeline};
use genlab_runtime::Target;
use genlab_toolchain::{Compiler, Toolchain};

use crate::compilers::{self, Name};
use crate::failure::{Blame, Failure, Result};
use crate::options::{DeviceOption, OclocOption};

/// What a command starts from, before its own options.
pub struct Start {
    pub target: Target,
    pub toolchain: Toolchain,
    pub finding: Option<Finding>,
}

pub struct Finding {
    pub folder: PathBuf,
    /// The file that its compiler was given.
    pub program: PathBuf,
    /// That of its kernel in that file.
    pub kernel: String,
}

impl Start {
    /// For any file, or for a finding's folder. As with `check`, a planted bug must be named again.
    pub fn at(
        path: &Path,
        device: &DeviceOption,
        ocloc: &OclocOption,
        bug: Option<Bug>,
    ) -> Result<Self> {
        let (mut target, pipeline) =
            (device.target()?, bug.map_or_else(Pipeline::standard, Pipeline::plant));
        let Some(folder) = Saved::folder_of(path).filter(|_| path.is_dir()) else {
            let toolchain = Toolchain { pipeline, ..ocloc.toolchain(target.isa()) };
            return Ok(Self { target, toolchain, finding: None });
        };
        let Saved { compiler, mut case, versions, .. } =
            Saved::load(folder).map_err(Failure::input)?;
        match target.is_named() {
            true => case = case.moved_to(target.isa()),
            false => target = case.configuration.isa.into(),
        }
        let mut toolchain = Toolchain { pipeline, ..ocloc.toolchain(target.isa()) };
        let (file, kernel) = match compilers::named(&compiler, folder)? {
            Name::Genlab => {
                toolchain.tuning = options_of(&case.configuration).in_file(folder)?;
                (Saved::PROGRAM, case.kernel.name.clone())
            }
            Name::Igc => {
                let igc = compilers::intels(ocloc, [&versions]);
                let (format, kernel) =
                    (std::mem::take(&mut case.configuration.format), case.opencl_c().kernel);
                let settings = igc.driver_settings(&case).expect("a driver takes OpenCL C");
                (toolchain.variables, toolchain.build_options) =
                    (settings.variables, settings.build_options);
                (toolchain.compiler, toolchain.releases) = (Some(Compiler::Igc), igc.releases);
                (format.file(), kernel)
            }
            Name::Mesa => {
                let refusal = "only `check` builds a finding in Mesa; its code is in wrong.asm";
                return Err(refusal).in_file(folder);
            }
        };
        let finding = Finding { folder: folder.into(), program: folder.join(file), kernel };
        Ok(Self { target, toolchain, finding: Some(finding) })
    }
}
