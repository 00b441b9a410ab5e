//! Runs `ocloc`, Intel's offline OpenCL compiler. It needs no GPU.
//!
//! Each call works in a temporary folder of its own, so calls may run side by side.

mod cache;
mod discovery;
mod folders;
mod headers;
mod installation;
mod output;
mod process;
mod watch;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gen_isa::Isa;

use crate::capabilities::{Capabilities, EMULATE_DOUBLES};
use crate::input::Input;
use cache::Entry;
pub use cache::user_cache;
pub use discovery::{OCLOC_VARIABLE, iga64, tools_folder};
pub use folders::include_option;
pub use installation::{Installation, LOADER_VARIABLE};
pub use output::{OclocError, OclocOutput};
use process::Invocation;
use watch::Limits;
pub use watch::wait_within;

/// The value of `GLIBC_TUNABLES` under [`Ocloc::poisoned_heap`].
pub const POISONED_HEAP: &str = "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0";

/// From 23.13 on, `ocloc` adds `.bin` to the name of a binary unless it ends so.
const BINARY: &str = "output.out";
const SPIRV: &str = "output.spv";
const LINE_TABLES: &str = "-gline-tables-only";

/// Keeps the front end from optimising. Unlike `-cl-opt-disable`, it leaves the lifetimes of variables
/// marked. The pragma would pass over some attributes, and with that option `inline` would define nothing.
const UNOPTIMISED: &str = "#pragma clang optimize off\n\
                           #define always_inline unused\n\
                           #define __always_inline__ unused\n\
                           #define inline __attribute__((unused))\n";
/// The earliest release that is known to turn variables into values. Those before it are tried.
const DROPS_VARIABLES: &[u64] = &[26, 27];
/// Ends the name of the variable that holds a parameter.
const PARAMETER_VARIABLE: &[u8] = b".addr\0";

const DEFAULT_LIMITS: Limits = Limits { time: Duration::from_secs(300), memory_mib: 8192 };

/// A choice of switches. `IGC_*` variables in the environment apply too, unless a switch sets them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Ocloc {
    isa: Isa,
    tool: Option<PathBuf>,
    releases: Vec<String>,
    prelude: String,
    /// Variables of its environment, which take the place of the user's.
    switches: BTreeMap<OsString, OsString>,
    build_options: Vec<String>,
    backend_options: Vec<String>,
    internal_options: Vec<String>,
    include_folders: Vec<PathBuf>,
    cache: Option<PathBuf>,
    limits: Limits,
    line_tables: bool,
    uses_binding_table: bool,
    is_for_diagnosis: bool,
    working_folder: Option<PathBuf>,
}

impl Ocloc {
    /// The compiler's own defaults for `isa`, with five minutes and 8 GiB to finish in.
    pub fn new(isa: Isa) -> Self {
        Self {
            isa,
            tool: None,
            releases: Vec::new(),
            prelude: String::new(),
            switches: BTreeMap::new(),
            build_options: Vec::new(),
            backend_options: Vec::new(),
            internal_options: Vec::new(),
            include_folders: Vec::new(),
            cache: None,
            limits: DEFAULT_LIMITS,
            line_tables: false,
            uses_binding_table: false,
            is_for_diagnosis: false,
            working_folder: None,
        }
    }

    /// Runs this `ocloc`, and not that of `GENLAB_OCLOC`, or the newest that knows the device.
    pub fn tool(mut self, path: impl Into<PathBuf>) -> Self {
        self.tool = Some(path.into());
        self
    }

    /// Unless a tool is named, takes one of these releases in place of a newer, if it can be found.
    pub fn preferring(mut self, releases: &[String]) -> Self {
        self.releases = releases.into();
        self
    }

    /// The `ocloc` that it runs.
    pub fn installation(&self) -> Result<Installation, OclocError> {
        discovery::choose(self.isa, self.tool.as_deref(), &self.releases, self.cache.as_deref())
    }

    /// Forces a dispatch width of 8, 16 or 32.
    pub fn simd(mut self, lanes: u32) -> Self {
        self.switches.insert("IGC_ForceOCLSIMDWidth".into(), lanes.to_string().into());
        self
    }

    /// Sets a variable of its environment, such as `IGC_DisableLoopUnroll`.
    pub fn variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.switches.insert(name.into(), value.into());
        self
    }

    /// Adds OpenCL build options, such as `-cl-opt-disable` or `-DN=4`.
    pub fn build_options(mut self, options: impl Into<String>) -> Self {
        self.build_options.push(options.into());
        self
    }

    /// Adds options of the back end, such as `-noSCF` or `-reservedGRFNum 64`.
    pub fn backend_options(mut self, options: impl Into<String>) -> Self {
        self.backend_options.push(options.into());
        self
    }

    /// Adds options that a driver gives the front end, such as `-ocl-version=120`.
    pub fn internal_options(mut self, options: impl Into<String>) -> Self {
        self.internal_options.push(options.into());
        self
    }

    /// Has surfaces reached through the binding table, where the tool would choose the bindless heap.
    pub(crate) fn binding_table(mut self) -> Self {
        self.uses_binding_table = true;
        self
    }

    /// Puts whole lines before the source, without moving its own.
    pub fn prelude(mut self, lines: &str) -> Self {
        self.prelude += lines;
        self
    }

    /// Adds a folder in which `#include` looks. The source counts as being in the first.
    pub fn include_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_folders.push(folder.into());
        self
    }

    /// Looks for headers beside the source at `path`, and then in the current folder.
    pub fn beside(self, path: &Path) -> Self {
        self.include_folder(path.with_file_name(".")).include_folder(".")
    }

    /// Keeps results in this folder, by content, and reuses them. Processes may share it.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache = Some(folder.into());
        self
    }

    /// Asks for [`OclocOutput::debug_objects`], which are never cached. Unlike `-g`, this does not aim
    /// to keep variables alive, and works for several kernels, whose zebin loses its debug sections.
    pub fn line_tables(mut self) -> Self {
        self.line_tables = true;
        self.build_options(LINE_TABLES)
    }

    /// Makes a crash tell where it was, and the same each time: `stdbuf`, of GNU coreutils, saves the
    /// backtrace that `ocloc` would lose in its buffer, and addresses are not randomised.
    pub fn for_diagnosis(mut self) -> Self {
        self.is_for_diagnosis = true;
        self
    }

    /// Has glibc overwrite what the compiler frees, so that a later use of it crashes, and in one place.
    pub fn poisoned_heap(mut self) -> Self {
        self.switches.insert("GLIBC_TUNABLES".into(), POISONED_HEAP.into());
        self
    }

    /// Runs the tool in this folder, where some options of the back end leave files.
    pub fn working_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.working_folder = Some(folder.into());
        self
    }

    /// Sets how long one call may take, apart from any wait for a core.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.limits.time = timeout;
        self
    }

    /// Sets how much memory one call may hold. Only Linux keeps to it.
    pub fn memory_mib(mut self, mib: u64) -> Self {
        self.limits.memory_mib = mib;
        self
    }

    /// Compiles to machine code in a zebin.
    pub fn zebin(&self, input: &Input) -> Result<OclocOutput, OclocError> {
        self.binary(input, "zebin")
    }

    /// Compiles to machine code in the legacy container, which only older releases write.
    pub fn legacy(&self, input: &Input) -> Result<OclocOutput, OclocError> {
        self.binary(input, "patchtokens")
    }

    /// Translates OpenCL C to SPIR-V.
    pub fn spirv(&self, input: &Input) -> Result<OclocOutput, OclocError> {
        self.compile(input, &["-spv_only", "-output", "output"], SPIRV)?.run(self.limits)
    }

    /// The module of OpenCL C with its lines, in which every variable is still one.
    pub(crate) fn unoptimised(&self, input: &Input) -> Result<Vec<u8>, OclocError> {
        let stands_alone =
            input.named_text().is_some_and(|(_, text)| !self.may_read_more_than(text));
        let translate = |options| {
            let ocloc = self.clone().prelude(UNOPTIMISED).build_options(options);
            let invocation = ocloc.compile(input, &["-spv_only", "-output", "output"], SPIRV)?;
            Ok(self.through_cache(&invocation, stands_alone, |_| true)?.bytes)
        };
        // Later releases turn variables into values as they write SPIR-V, unless they have this option.
        // Then only full debug information says where a variable's life begins.
        let with_variables = || translate("-cl-opt-disable -g");
        if *self.installation()?.release() >= *DROPS_VARIABLES {
            return with_variables();
        }
        let module = translate(LINE_TABLES)?;
        match module.windows(PARAMETER_VARIABLE.len()).any(|bytes| bytes == PARAMETER_VARIABLE) {
            true => Ok(module),
            false => with_variables(),
        }
    }

    /// The words of its build options.
    pub(crate) fn options(&self) -> impl Iterator<Item = &str> {
        self.build_options.iter().flat_map(|options| options.split_whitespace())
    }

    fn binary(&self, input: &Input, format: &str) -> Result<OclocOutput, OclocError> {
        let invocation = self.compile(input, &["--format", format, "-output", BINARY], BINARY)?;
        self.through_cache(&invocation, !self.line_tables, |kept| self.is_current(kept, input))
    }

    fn through_cache(
        &self,
        invocation: &Invocation,
        is_cacheable: bool,
        is_current: impl Fn(&OclocOutput) -> bool,
    ) -> Result<OclocOutput, OclocError> {
        // The user's own switches may have the compiler read and write files, as for its dumps.
        let is_cacheable = is_cacheable && installation::switches().is_empty();
        let Some(folder) = self.cache.as_ref().filter(|_| is_cacheable) else {
            return invocation.run(self.limits);
        };
        let entry = Entry::new(folder, (self.installation()?.digest(), invocation));
        if let Some(output) = entry.read().filter(is_current) {
            return Ok(output);
        }
        let output = invocation.run(self.limits)?;
        // A cache that cannot be written, as in a read-only home, costs only time.
        _ = entry.write(&output);
        Ok(output)
    }

    /// Only the front end knows which headers a source reads. A binary holds the module that it was
    /// made from, so it is current if the front end still gives that module, and the same warnings.
    fn is_current(&self, kept: &OclocOutput, input: &Input) -> bool {
        let is_held = |module: &[u8]| {
            !module.is_empty() && kept.bytes.windows(module.len()).any(|part| part == module)
        };
        match input {
            Input::OpenClC { text, .. } if self.may_read_more_than(text) => {
                self.spirv(input).is_ok_and(|now| now.log == kept.log && is_held(&now.bytes))
            }
            _ => true,
        }
    }

    /// Whether a source may depend on other files, on the clock, or through `-g` on the current folder.
    fn may_read_more_than(&self, text: &[u8]) -> bool {
        let options = self.build_options.join(" ");
        let text = String::from_utf8_lossy(text).into_owned() + &options;
        // A word may be split over lines, or pasted together.
        let letters: String = text.chars().filter(char::is_ascii_alphabetic).collect();
        ["include", "import", "DATE", "TIME"].iter().any(|word| letters.contains(word))
            || options.split_whitespace().any(|option| option.starts_with("-g"))
    }

    fn compile(
        &self,
        input: &Input,
        mode: &[&str],
        product: &'static str,
    ) -> Result<Invocation, OclocError> {
        let tool = self.installation()?;
        let mut invocation = Invocation::new(tool.path(), self.isa, "compile", product);
        invocation.arguments(["-device", self.isa.device(), "-output_no_suffix"]);
        if self.uses_binding_table {
            invocation.arguments(["-stateful_address_mode", "bindful"]);
        }
        invocation.arguments(mode.iter().copied());
        match input {
            Input::OpenClC { name, text } => {
                invocation.inputs.push(named_source(&self.prelude, name, text))
            }
            Input::Spirv(modules) if modules.len() == 1 => {
                invocation.arguments(["-spirv_input"]);
                invocation.inputs.clone_from(modules);
            }
            Input::Spirv(modules) => {
                let mut link = Invocation::new(tool.path(), self.isa, "link", "output");
                link.inputs.clone_from(modules);
                invocation.arguments(["-llvm_input"]);
                invocation.inputs.push(link.run(self.limits)?.bytes);
            }
            Input::Ir { .. } | Input::Assembly { .. } | Input::Binary(_) => {
                return Err(OclocError::Rejected {
                    log: "it takes only OpenCL C and SPIR-V".into(),
                });
            }
        }
        invocation.build_options.clone_from(&self.build_options);
        let folders = self.include_folders.iter().map(std::path::absolute);
        invocation.include_folders = folders.collect::<io::Result<_>>()?;
        let mut internal_options = self.internal_options.clone();
        // The front end's header does not compile as OpenCL C 1.1 with all of Intel's extensions.
        if self.build_options.iter().any(|options| options.contains("-cl-std=CL1.1")) {
            let standard =
                Capabilities::extensions(self.isa).filter(|name| name.starts_with("cl_khr"));
            let enabled: String = standard.map(|name| format!(",+{name}")).collect();
            internal_options.push(format!("-ocl-version=120 -cl-ext=-all{enabled}"));
        }
        // Intel's driver takes this from its environment, and `ocloc` leaves the extension off.
        if self.build_options.iter().any(|options| options.contains(EMULATE_DOUBLES)) {
            internal_options
                .push(format!("{EMULATE_DOUBLES} -cl-ext=+cl_khr_fp64,+__opencl_c_fp64"));
        }
        if !internal_options.is_empty() {
            invocation.arguments(["-internal_options", &internal_options.join(" ")]);
        }
        invocation.switches.extend(self.switches.clone());
        if !self.backend_options.is_empty() {
            let options = self.backend_options.join(" ");
            invocation.switches.insert("IGC_VISAOptions".into(), options.into());
        }
        invocation.dumps = self.line_tables;
        invocation.working_folder.clone_from(&self.working_folder);
        invocation.is_for_diagnosis = self.is_for_diagnosis;
        Ok(invocation)
    }
}

/// The source under a `#line` directive, without which `ocloc` calls every file `1`.
fn named_source(prelude: &str, name: &str, text: &[u8]) -> Vec<u8> {
    let name = name.replace('\\', "\\\\").replace('"', "\\\"").replace(['\n', '\r'], " ");
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    [format!("{prelude}#line 1 \"{name}\"\n").as_bytes(), text].concat()
}
