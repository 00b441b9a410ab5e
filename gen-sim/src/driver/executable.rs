//! A kernel that is ready to launch.

use gen_isa::{AddressingMode, Code, Instruction, KernelInfo, Label, PayloadContent, Surface};

use super::launch::{Argument, Launch};
use super::local::LocalLayout;
use super::payload::{FIRST_BINDLESS, Fields, SAMPLER_TABLE};
use super::replay::Replay;
use crate::{
    Coordinates, Crosstalk, Dependences, Device, DeviceCode, Dispatch, Engine, Extent, Heap,
    LaunchError, Memory, Notes, Object, Profile, RunError, Session, Settings, Site, Statistics,
    SurfaceState, Timing,
};

/// A kernel, decoded once and ready for any number of launches.
#[derive(Debug)]
pub struct Executable {
    info: KernelInfo,
    code: DeviceCode,
    /// How it is launched, if its description does not say.
    pub(super) replay: Option<Replay>,
}

impl Executable {
    /// Prepares code that was never encoded, with as many registers and flags as it names.
    pub fn from_instructions(info: &KernelInfo, instructions: Vec<Instruction>) -> Self {
        Self {
            info: info.clone(),
            code: DeviceCode::unencoded(info.isa, instructions),
            replay: None,
        }
    }

    pub(super) fn from_code(info: &KernelInfo, code: Code) -> Self {
        Self { info: info.clone(), code: DeviceCode::new(code), replay: None }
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

    /// See [`DeviceCode::dependences`].
    pub fn dependences(
        &self,
        memory: &mut Memory,
        launch: &Launch,
    ) -> Result<Dependences, LaunchError> {
        self.code.dependences(&self.dispatch(memory, launch)?, memory)
    }

    /// Its code as the device takes it.
    pub fn code(&self) -> &DeviceCode {
        &self.code
    }

    /// Checks a launch, and lays it out for the device.
    pub fn dispatch<'a>(
        &'a self,
        memory: &Memory,
        launch: &'a Launch,
    ) -> Result<Dispatch<'a>, LaunchError> {
        let info = &self.info;
        let grid = launch.range.grid(info)?;
        launch.check_arguments(info, memory)?;
        let local = LocalLayout::new(info, launch, &self.code)?;
        let Launch { jobs, step_budget, garbage_seed, checks, checks_waits, lateness, .. } =
            *launch;
        let settings = Settings { jobs, step_budget, garbage_seed, checks, checks_waits, lateness };
        if let Some(replay) = &self.replay {
            let mut objects = self.objects(launch, &local);
            objects.retain(|object| !matches!(object.extent, Extent::Local(_)));
            return replay.dispatch(
                launch,
                settings,
                Notes { kernel: &info.name, objects, ..Notes::default() },
            );
        }
        let fields = Fields { info, launch, local: &local };
        let lost_barriers =
            launch.may_have_lost_barriers && info.has_no_barriers_for(grid.group_threads());
        let clamps = |it: &Argument| matches!(it, Argument::Sampler(it) if it.addressing == AddressingMode::Clamp);
        let may_clamp = launch.may_clamp_loads || launch.arguments.iter().any(clamps);
        let (payload, indirect_data) = fields.payload(&grid)?;
        Ok(Dispatch {
            grid,
            payload,
            indirect_data,
            surfaces: self.surfaces(fields, memory)?,
            bindless: Heap::Listed(self.bindless(fields, memory)?),
            sampler_table: SAMPLER_TABLE,
            samplers: fields.samplers()?,
            local_bytes: local.bytes,
            scratch_bytes: info.scratch_bytes,
            private_bytes: info.stateless_private_bytes,
            uses_barrier: info.uses_barrier,
            settings,
            notes: Notes {
                kernel: &info.name,
                tag: launch.tag,
                objects: self.objects(launch, &local),
                mappings: &launch.mappings,
                printed: launch.printf_buffer,
                trusts_lockstep: launch.trusts_lockstep || lost_barriers,
                trusts_atomics: launch.trusts_atomics,
                is_marked: launch.is_marked,
                has_robust_surfaces: false,
                coordinates: if may_clamp {
                    Coordinates::LoadsMayClamp
                } else {
                    Coordinates::Checked
                },
            },
        })
    }

    fn surfaces(&self, fields: Fields, memory: &Memory) -> Result<Vec<SurfaceState>, LaunchError> {
        let info = &self.info;
        let arguments = info
            .bindings
            .iter()
            .map(|it| (it.index, PayloadContent::BufferAddress { argument: it.argument }));
        let implicit = info.implicit_bindings.iter().map(|(&index, &content)| (index, content));
        let mut surfaces = Vec::new();
        for (index, content) in arguments.chain(implicit) {
            surfaces.resize(surfaces.len().max(usize::from(index) + 1), SurfaceState::Null);
            surfaces[usize::from(index)] = fields.surface(content, memory)?;
        }
        Ok(surfaces)
    }

    fn bindless(&self, fields: Fields, memory: &Memory) -> Result<Vec<SurfaceState>, LaunchError> {
        let used = &self.info.bindless;
        let unused =
            (0..if used.is_empty() { 0 } else { FIRST_BINDLESS }).map(|_| Ok(SurfaceState::Null));
        unused.chain(used.iter().map(|field| fields.surface(field.content, memory))).collect()
    }

    /// The surface through which the kernel reaches an argument.
    fn surface_of(&self, argument: u32) -> Option<Surface> {
        let bound = self.info.bindings.iter().find(|binding| binding.argument == argument);
        let bindless = || {
            let mut entries = (FIRST_BINDLESS..).zip(&self.info.bindless);
            entries.find(|(_, field)| field.content == PayloadContent::BufferAddress { argument })
        };
        bound.map(|it| Surface::Bound(it.index)).or_else(|| Some(Surface::Bindless(bindless()?.0)))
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
                Argument::Buffer(buffer) | Argument::Image(buffer, _) => Extent::Buffer(*buffer),
                Argument::Sampler(_) => Extent::Value(&[]),
                Argument::Null => Extent::Null,
                Argument::Local(bytes) => {
                    Extent::Local(local.start(index)..local.start(index) + bytes)
                }
            },
            surface: self.surface_of(index),
            padding: launch.padding.get(index as usize).map_or(&[], Vec::as_slice),
        });
        let wholes = launch
            .wholes
            .iter()
            .map(|&whole| Object { extent: Extent::Buffer(whole), ..arrays.clone() });
        (info.local_bytes > 0)
            .then(|| arrays.clone())
            .into_iter()
            .chain(arguments)
            .chain(wholes)
            .collect()
    }
}
