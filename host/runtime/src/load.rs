//! A build in the device's memory.

use std::sync::Arc;

use gen_isa::Zebin;
use gen_sim::{Checks, Executable, Memory};
use genlab_judge::Judge;
use genlab_report::Source;
use genlab_toolchain::{Build, BuildError};

use crate::launch::Launcher;

/// A program whose data is in a [`Memory`]. Its variables keep their values between launches.
pub struct LoadedProgram {
    program: gen_sim::Program,
    source: Arc<Source>,
    judge: Arc<Judge>,
}

/// A kernel that is ready for any number of launches, while its program stays loaded.
pub struct LoadedKernel {
    /// Its code.
    pub executable: Executable,
    /// The way back from that very code.
    pub source: Arc<Source>,
    judge: Arc<Judge>,
}

/// Why a program cannot be loaded.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The sanitizer needs a build of its own, which failed.
    #[error(transparent)]
    Build(#[from] BuildError),
    /// Its data cannot be placed.
    #[error(transparent)]
    Device(#[from] gen_sim::LoadError),
}

impl LoadedProgram {
    /// Loads the code that launches under these checks should run.
    ///
    /// # Errors
    /// If that code cannot be built, or its data cannot be placed.
    pub fn load(build: &Build, checks: Checks, memory: &mut Memory) -> Result<Self, LoadError> {
        let judge = Arc::new(Judge::new(build));
        let build = if checks == Checks::Sanitize { build.for_sanitizer()? } else { build };
        let program = gen_sim::Program::load(build.zebin.clone(), memory)?;
        Ok(Self { program, source: build.source.clone(), judge })
    }

    /// What was loaded.
    pub fn zebin(&self) -> &Zebin {
        self.program.zebin()
    }

    /// Links and decodes a kernel.
    ///
    /// # Errors
    /// If there is none of this name that can run.
    pub fn kernel(&self, name: &str) -> Result<LoadedKernel, gen_sim::LoadError> {
        let (source, judge) = (self.source.clone(), self.judge.clone());
        Ok(LoadedKernel { executable: self.program.executable(name)?, source, judge })
    }

    /// Frees its data.
    pub fn unload(self, memory: &mut Memory) {
        self.program.unload(memory);
    }
}

impl LoadedKernel {
    /// The way to launch it.
    pub fn launcher(&self) -> Launcher<'_> {
        Launcher::new(&self.executable).with_source(&self.source, &self.judge)
    }

    /// Compiles the source for its checks, which the first sanitized launch does otherwise.
    pub fn compile_source(&self) {
        self.judge.prepare(self.executable.info());
    }
}
