//! A kernel that is ready to launch.

use gen_isa::{Code, Instruction, KernelInfo, Label};

use super::launch::{Argument, Launch};
use super::local::LocalLayout;
use super::payload::Fields;
use crate::{
    Crosstalk, Device, DeviceCode, Dispatch, Engine, Extent, LaunchError, Memory, Notes, Object,
    Profile, RunError, Session, Settings, Site, Statistics, SurfaceState, Timing,
};

/// A kernel, decoded once and ready for any number of launches.
#[derive(Debug)]
pub struct Executable {
    info: KernelInfo,
    code: DeviceCode,
}

impl Executable {
    /// Prepares code that was never encoded, with as many registers and flags as it names.
    pub fn from_instructions(info: &KernelInfo, instructions: Vec<Instruction>) -> Self {
        Self { info: info.clone(), code: DeviceCode::unencoded(info.isa, instructions) }
    }

    pub(super) fn from_code(info: &KernelInfo, code: Code) -> Self {
        Self { info: info.clone(), code: DeviceCode::new(code) }
    }

    /// The same kernel on another engine.
    pub fn with_engine(self, engine: Engine) -> Self {
        Self { code: self.code.with_engine(engine), ..self }
    }

    /// How the kernel is launched.
    pub fn info(&self) -> &KernelInfo {
        &self.info
    }

    /// Its code.
    pub fn instructions(&self) -> &[Instruction] {
        self.code.instructions()
    }

    /// See [`DeviceCode::site`].
    pub fn site(&self, label: Label) -> Site {
        self.code.site(label)
    }

    /// Runs the kernel to its end, or to its first fault.
    pub fn run(&self, memory: &mut Memory, launch: &Launch) -> Result<Statistics, RunError> {
        self.code.run(&self.dispatch(memory, launch)?, memory)
    }

    /// See [`DeviceCode::run_timed`].
    pub fn run_timed(
        &self,
        memory: &mut Memory,
        launch: &Launch,
        device: &Device,
    ) -> Result<Timing, RunError> {
        self.code.run_timed(&self.dispatch(memory, launch)?, memory, device)
    }

    /// See [`DeviceCode::profile`].
    pub fn profile(
        &self,
        memory: &mut Memory,
        launch: &Launch,
        device: &Device,
    ) -> Result<Profile, RunError> {
        self.code.profile(&self.dispatch(memory, launch)?, memory, device)
    }

    /// See [`DeviceCode::debug`].
    pub fn debug<T>(
        &self,
        memory: &mut Memory,
        launch: &Launch,
        drive: impl FnOnce(&mut Session) -> T,
    ) -> Result<T, LaunchError> {
        self.code.debug(&self.dispatch(memory, launch)?, memory, drive)
    }

    /// See [`DeviceCode::crosstalk`].
    pub fn crosstalk(
        &self,
        memory: &mut Memory,
        launch: &Launch,
    ) -> Result<Vec<Crosstalk>, LaunchError> {
        self.code.crosstalk(&self.dispatch(memory, launch)?, memory)
    }

    /// Checks a launch, and lays it out for the device.
    fn dispatch<'a>(
        &'a self,
        memory: &Memory,
        launch: &'a Launch,
    ) -> Result<Dispatch<'a>, LaunchError> {
        let info = &self.info;
        let grid = launch.range.grid(info)?;
        launch.check_arguments(info, memory)?;
        let local = LocalLayout::new(info, launch, &self.code)?;
        let fields = Fields { info, launch, local: &local };
        // Intel's compiler drops the barriers of a kernel that requires a group of one thread.
        let lost_barriers = launch.may_have_lost_barriers
            && info.required_group_size.is_some()
            && grid.group_threads() == 1
            && !info.uses_barrier;
        let Launch { jobs, step_budget, garbage_seed, checks, .. } = *launch;
        Ok(Dispatch {
            grid,
            payload: fields.payload(&grid)?,
            surfaces: self.surfaces(fields, memory)?,
            local_bytes: local.bytes,
            scratch_bytes: info.scratch_bytes,
            private_bytes: info.stateless_private_bytes,
            uses_barrier: info.uses_barrier,
            settings: Settings { jobs, step_budget, garbage_seed, checks },
            notes: Notes {
                kernel: &info.name,
                tag: launch.tag,
                objects: self.objects(launch, &local),
                mappings: &launch.mappings,
                printed: launch.printf_buffer,
                trusts_lockstep: launch.trusts_lockstep || lost_barriers,
                trusts_atomics: launch.trusts_atomics,
                is_marked: launch.is_marked,
            },
        })
    }

    fn surfaces(&self, fields: Fields, memory: &Memory) -> Result<Vec<SurfaceState>, LaunchError> {
        let mut surfaces = Vec::new();
        let mut bind = |index: u8, buffer: Option<_>| {
            surfaces.resize(surfaces.len().max(usize::from(index) + 1), SurfaceState::Null);
            surfaces[usize::from(index)] = buffer.map_or(SurfaceState::Null, SurfaceState::Buffer);
        };
        for binding in &self.info.bindings {
            let buffer = fields.argument(binding.argument)?.buffer();
            if buffer.is_some_and(|buffer| u32::try_from(buffer.size()).is_err()) {
                return Err(LaunchError::SurfaceTooLarge { argument: binding.argument });
            }
            bind(binding.index, buffer);
        }
        for (&index, &content) in &self.info.implicit_bindings {
            let mut address = [0; 8];
            fields.fill(&mut address, content)?;
            bind(index, memory.buffer_at(u64::from_le_bytes(address)));
        }
        Ok(surfaces)
    }

    /// The kernel's own local arrays, as one object, and then its arguments.
    fn objects<'a>(&'a self, launch: &'a Launch, local: &LocalLayout) -> Vec<Object<'a>> {
        let info = &self.info;
        let extent = Extent::Local(0..info.local_bytes);
        let arrays = Object { name: None, extent, surface: None, padding: &[] };
        let arguments = (0..).zip(&info.arguments).zip(&launch.arguments);
        let arguments = arguments.map(|((index, declared), given)| Object {
            name: Some((index, &declared.name)),
            extent: match given {
                Argument::Value(bytes) => Extent::Value(bytes),
                Argument::Buffer(buffer) => Extent::Buffer(*buffer),
                Argument::Null => Extent::Null,
                Argument::Local(bytes) => {
                    Extent::Local(local.start(index)..local.start(index) + bytes)
                }
            },
            surface: info.bindings.iter().find(|it| it.argument == index).map(|it| it.index),
            padding: launch.padding.get(index as usize).map_or(&[], Vec::as_slice),
        });
        (info.local_bytes > 0).then_some(arrays).into_iter().chain(arguments).collect()
    }
}
