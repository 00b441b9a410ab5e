//! Programs: building, compiling and linking them.

use std::sync::Arc;

use gen_isa::DataKind;
use genlab_ir::{SpecializeError, specialize};
use genlab_runtime::LoadedProgram;
use genlab_toolchain::Input;
use opencl_sys::*;
use parking_lot::Mutex;

use super::context::Context;
use super::device::DEVICE;
use super::info::Info;
use super::object::{Kind, Object, Ref};
use super::simulator::simulator;
use super::{Result, require};
use crate::binary::{Binary, is_spirv};
use crate::compiler::{self, Built, Cause, Failure, Header, Product};

const CREATE_LIBRARY: &str = "-create-library";
/// They only permit optimisations, which a linker is free to leave undone.
const LINK_OPTIONS: [&str; 8] = [
    CREATE_LIBRARY,
    "-enable-link-options",
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-no-signed-zeroes",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
];

pub struct ProgramObject {
    pub context: Ref<Context>,
    origin: Origin,
    state: Mutex<State>,
}

enum Origin {
    Source(Vec<u8>),
    /// A module, and the same with the constants that have been specialised.
    Spirv(Vec<u8>, Mutex<Vec<u8>>),
    Binary(Binary),
    Link,
}

/// The outcome of the latest build.
struct State {
    status: cl_build_status,
    options: String,
    log: String,
    binary: Option<Binary>,
    /// Shared with each kernel object.
    loaded: Option<Arc<Loaded>>,
}

/// An executable whose data is in device memory.
pub struct Loaded(Option<LoadedProgram>);

/// The errors of one kind of build.
struct Errors {
    options: cl_int,
    program: cl_int,
    no_compiler: cl_int,
}

const BUILD: Errors = Errors {
    options: CL_INVALID_BUILD_OPTIONS,
    program: CL_BUILD_PROGRAM_FAILURE,
    no_compiler: CL_COMPILER_NOT_AVAILABLE,
};
const COMPILE: Errors =
    Errors { options: CL_INVALID_COMPILER_OPTIONS, program: CL_COMPILE_PROGRAM_FAILURE, ..BUILD };
const LINK: Errors = Errors {
    options: CL_INVALID_LINKER_OPTIONS,
    program: CL_LINK_PROGRAM_FAILURE,
    no_compiler: CL_LINKER_NOT_AVAILABLE,
};

impl Kind for ProgramObject {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl ProgramObject {
    pub fn from_source(context: Ref<Context>, source: Vec<u8>) -> Ref<Self> {
        Self::create(context, Origin::Source(source))
    }

    pub fn from_spirv(context: Ref<Context>, module: &[u8]) -> Result<Ref<Self>> {
        require(is_spirv(module), CL_INVALID_VALUE)?;
        Ok(Self::create(context, Origin::Spirv(module.into(), Mutex::new(module.into()))))
    }

    pub fn from_binary(context: Ref<Context>, bytes: &[u8]) -> Result<Ref<Self>> {
        require(!bytes.is_empty(), CL_INVALID_VALUE)?;
        let refuse = |failure: Failure| {
            context.report(format_args!("the program's binary is refused: {}", failure.log));
            CL_INVALID_BINARY
        };
        let binary = Binary::from_bytes(bytes).map_err(Failure::of_program).map_err(refuse)?;
        // An executable is ready as it is, so building it is only a formality.
        let product = match binary {
            Binary::Executable(_) => executable("", Input::Binary(bytes.into())).map_err(refuse)?,
            _ => binary.clone().into(),
        };
        let state = State::built("", product).map_err(refuse)?;
        let state = State { status: CL_BUILD_NONE, ..state }.into();
        Ok(Self { context, origin: Origin::Binary(binary), state }.into_object())
    }

    fn create(context: Ref<Context>, origin: Origin) -> Ref<Self> {
        let state = State::new(CL_BUILD_NONE, "").into();
        Self { context, origin, state }.into_object()
    }

    pub fn specialize(&self, id: u32, value: &[u8]) -> Result {
        let Origin::Spirv(_, module) = &self.origin else { return Err(CL_INVALID_PROGRAM) };
        specialize(&mut module.lock(), id, value).map_err(|error| match error {
            SpecializeError::NoSuchConstant => CL_INVALID_SPEC_ID,
            SpecializeError::OtherSize => CL_INVALID_VALUE,
        })
    }

    pub fn build(&self, options: &str) -> Result {
        let input = match &self.origin {
            Origin::Source(text) => compiler::source(text),
            Origin::Spirv(_, module) => Input::Spirv(vec![module.lock().clone()]),
            Origin::Binary(binary) => match binary.modules() {
                Some(modules) => Input::Spirv(modules.into()),
                None => Input::Binary(binary.to_bytes()),
            },
            Origin::Link => return Err(CL_INVALID_OPERATION),
        };
        self.replace(options, BUILD, || executable(options, input))
    }

    pub fn compile(&self, options: &str, headers: &[(String, Ref<Self>)]) -> Result {
        let headers = headers.iter().map(|(name, program)| match &program.origin {
            Origin::Source(text) => Ok(Header { name, text }),
            _ => Err(CL_INVALID_OPERATION),
        });
        let headers = headers.collect::<Result<Vec<_>>>()?;
        match &self.origin {
            Origin::Source(text) => self.replace(options, COMPILE, || {
                compiler::object(&simulator().toolchain(options), text, &headers)
            }),
            Origin::Spirv(_, module) => {
                self.replace(options, COMPILE, || Ok(Binary::Object(module.lock().clone()).into()))
            }
            _ => Err(CL_INVALID_OPERATION),
        }
    }

    /// A link that fails still gives a program, which holds the log.
    pub fn link(
        context: Ref<Context>,
        options: &str,
        inputs: &[Ref<Self>],
    ) -> Result<(Ref<Self>, Result)> {
        require(!inputs.is_empty(), CL_INVALID_VALUE)?;
        let words: Vec<_> = options.split_whitespace().collect();
        require(words.iter().all(|word| LINK_OPTIONS.contains(word)), LINK.options)?;
        let mut modules = Vec::new();
        for input in inputs {
            let state = input.state.lock();
            let more = state.binary.as_ref().and_then(Binary::modules);
            modules.extend_from_slice(more.ok_or(CL_INVALID_OPERATION)?);
        }
        let program = Self::create(context, Origin::Link);
        let outcome = program.replace(options, LINK, || {
            if words.contains(&CREATE_LIBRARY) {
                return Ok(Binary::Library(modules).into());
            }
            executable("", Input::Spirv(modules))
        });
        Ok((program, outcome))
    }

    /// Replaces the latest build by the outcome of `build`, which runs with no lock held.
    fn replace(&self, options: &str, errors: Errors, build: impl FnOnce() -> Built) -> Result {
        let mut state = self.state.lock();
        let has_kernels = state.loaded.as_ref().is_some_and(|loaded| Arc::strong_count(loaded) > 1);
        require(!has_kernels && state.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION)?;
        let previous = std::mem::replace(&mut *state, State::new(CL_BUILD_IN_PROGRESS, options));
        drop((state, previous));

        let (state, outcome) = match build().and_then(|built| State::built(options, built)) {
            Ok(state) => (state, Ok(())),
            Err(Failure { cause, log }) => {
                let error = match cause {
                    Cause::Options => errors.options,
                    Cause::Program => errors.program,
                    Cause::NoCompiler => {
                        self.context.report(&log);
                        errors.no_compiler
                    }
                };
                (State { log, ..State::new(CL_BUILD_ERROR, options) }, Err(error))
            }
        };
        *self.state.lock() = state;
        outcome
    }

    /// We always could, but an application that did not ask would then fail on other platforms.
    pub fn describes_arguments(&self) -> bool {
        !matches!(self.origin, Origin::Source(_))
            || self.state.lock().options.contains("-cl-kernel-arg-info")
    }

    pub fn loaded(&self) -> Result<Arc<Loaded>> {
        self.state.lock().loaded.clone().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    /// Empty if there is none.
    pub fn binary(&self) -> Vec<u8> {
        self.state.lock().binary.as_ref().map(Binary::to_bytes).unwrap_or_default()
    }

    pub fn build_info(&self, name: cl_program_build_info) -> Result<Info> {
        let state = self.state.lock();
        Ok(match name {
            CL_PROGRAM_BUILD_STATUS => Info::of(state.status),
            CL_PROGRAM_BUILD_OPTIONS => Info::text(&state.options),
            CL_PROGRAM_BUILD_LOG => Info::text(&state.log),
            CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
                let data = state.loaded.iter().flat_map(|loaded| &loaded.program().zebin().data);
                Info::of::<usize>(
                    data.filter(|it| it.kind == DataKind::Global).map(|it| it.bytes.len()).sum(),
                )
            }
            CL_PROGRAM_BINARY_TYPE => Info::of(match state.binary {
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(Binary::Object(_)) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(Binary::Library(_)) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(Binary::Executable(_)) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            }),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

impl Object<ProgramObject> {
    /// Every query but `CL_PROGRAM_BINARIES`, whose answer goes through the caller's pointers.
    pub fn info(&self, name: cl_program_info) -> Result<Info> {
        Ok(match (name, &self.origin) {
            (CL_PROGRAM_REFERENCE_COUNT, _) => Info::of(self.reference_count()),
            (CL_PROGRAM_CONTEXT, _) => Info::handle(&self.context),
            (CL_PROGRAM_NUM_DEVICES, _) => Info::of::<u32>(1),
            (CL_PROGRAM_DEVICES, _) => Info::handle(&DEVICE),
            (CL_PROGRAM_SOURCE, Origin::Source(text)) => Info::text(text),
            (CL_PROGRAM_SOURCE, _) => Info::text(""),
            (CL_PROGRAM_IL_KHR, Origin::Spirv(module, _)) => Info::list(module),
            (CL_PROGRAM_IL_KHR, _) => Info::list::<u8>(&[]),
            (CL_PROGRAM_BINARY_SIZES, _) => Info::of(self.binary().len()),
            (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => {
                Info::flag(false)
            }
            (CL_PROGRAM_NUM_KERNELS, _) => Info::of(self.loaded()?.kernel_names().len()),
            (CL_PROGRAM_KERNEL_NAMES, _) => Info::text(self.loaded()?.kernel_names().join(";")),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}

fn executable(options: &str, input: Input) -> Built {
    compiler::executable(&simulator().toolchain(options), input)
}

impl State {
    fn new(status: cl_build_status, options: &str) -> Self {
        Self { status, options: options.into(), log: String::new(), binary: None, loaded: None }
    }

    fn built(options: &str, product: Product) -> std::result::Result<Self, Failure> {
        let load = |build| {
            LoadedProgram::load(&build, simulator().host.options.checks, &mut simulator().memory())
        };
        let loaded = product.build.map(load).transpose().map_err(Failure::of_program)?;
        Ok(Self {
            log: product.log,
            binary: Some(product.binary),
            loaded: loaded.map(|program| Arc::new(Loaded(Some(program)))),
            ..Self::new(CL_BUILD_SUCCESS, options)
        })
    }
}

impl Loaded {
    pub fn program(&self) -> &LoadedProgram {
        self.0.as_ref().expect("the program is there until it is dropped")
    }

    /// The kernels that can be launched.
    pub fn kernel_names(&self) -> Vec<&str> {
        self.program().zebin().kernels.iter().map(|kernel| &*kernel.info.name).collect()
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if let Some(program) = self.0.take() {
            program.unload(&mut simulator().memory());
        }
    }
}
