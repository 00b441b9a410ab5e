//! Calls `ocloc`, and tells a failure of the compiler from one of the machine.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use gen_isa::{Isa, Zebin};
use genlab_ir::SpirvError;
use genlab_toolchain::{Input, Ocloc, OclocError};

use super::prototypes;
use super::settings::Settings;
use crate::case::{Case, Format, SourceFile};
use crate::compilers::{Binary, Compilation, CompileFailure, MEMORY_MIB, Purpose, STOP_SIGNALS};
use crate::oracle::{CheckError, FailureKind};

/// SIGXFSZ.
const FILE_TOO_LARGE: i32 = 25;
/// A batch takes a few seconds. One that takes this long is split, which is no verdict yet.
const BATCH_PATIENCE: Duration = Duration::from_secs(15);

/// The binary does not name its kernels yet.
type Called = Result<Compilation, CheckError>;

pub(super) struct Call {
    pub isa: Isa,
    pub ocloc: Ocloc,
    pub settings: Settings,
    pub timeout: Duration,
    pub purpose: Purpose,
}

impl Call {
    pub fn compile_alone(self, case: &Case) -> Result<Compilation, CheckError> {
        let SourceFile { text, build_options, kernel, .. } = case.opencl_c();
        let options = Some(&*build_options).filter(|options| !options.is_empty());
        let ocloc = options.into_iter().fold(self.ocloc.clone(), Ocloc::build_options);
        let zebin = match case.source {
            _ if case.configuration.format == Format::Spirv => {
                self.compile_spirv(ocloc, case.spirv())
            }
            // A user's own text may need anything in the headers.
            Some(_) if options.is_some() => self.run(ocloc.poisoned_heap(), &source(&text)),
            _ => self.compile_export(ocloc, &text),
        };
        Ok(zebin?.map(|binary| Binary { kernels: vec![kernel], ..binary }))
    }

    pub fn compile_together(mut self, batch: &[&Case]) -> Result<Compilation, CheckError> {
        if self.purpose == Purpose::Search {
            self.timeout = self.timeout.min(BATCH_PATIENCE);
        }
        let (file, kernels) = Case::export_together(batch);
        // `-timestats` changes no code, and adds a table to a file after each kernel.
        let folder = tempfile::Builder::new().prefix("genlab-igc-").tempdir();
        let folder =
            folder.map_err(|error| CheckError::Tool(format!("a temporary file: {error}")))?;
        let ocloc = file.build_option().into_iter().fold(self.ocloc.clone(), Ocloc::build_options);
        let ocloc = ocloc.backend_options("-timestats").working_folder(folder.path());
        let called = match batch[0].configuration.format {
            Format::OpenClC => self.compile_export(ocloc, &file.to_string()),
            Format::Spirv | Format::Shader => {
                self.compile_spirv(ocloc, Case::spirv_together(batch, &kernels))
            }
        };
        let zebin = called?.map_err(|failure| {
            // The back end takes kernels in order, so suspect the first that it did not finish.
            let tables = fs::read_to_string(folder.path().join("jit_time.txt")).unwrap_or_default();
            let finished = tables.matches("IR_Build").count();
            let suspect = finished.saturating_sub(batch[0].other_kernels.len());
            CompileFailure { suspect: suspect.min(batch.len() - 1), ..failure }
        });
        Ok(zebin.map(|binary| Binary { kernels, ..binary }))
    }

    fn compile_spirv(&self, ocloc: Ocloc, module: Result<Vec<u8>, SpirvError>) -> Called {
        self.run(ocloc.poisoned_heap(), &Input::Spirv(vec![module.map_err(CheckError::input)?]))
    }

    /// [`prototypes`] are quicker than the headers. With a poisoned heap, a use of freed memory
    /// crashes at once and in one place.
    fn compile_export(&self, ocloc: Ocloc, text: &str) -> Called {
        let brief = match self.purpose {
            Purpose::Search => Some(ocloc.clone()),
            Purpose::Confirm => Some(ocloc.clone().poisoned_heap()),
            Purpose::Report => None,
        };
        if let Some(brief) =
            brief.filter(|_| prototypes::serve(self.isa)).map(prototypes::without_headers)
        {
            match self.run(brief, &source(&prototypes::declared(text)))? {
                // Another release of the compiler may lay its headers out otherwise.
                Err(failure) if failure.kind == FailureKind::Refused => {}
                outcome => return Ok(outcome),
            }
        }
        self.run(ocloc.poisoned_heap(), &source(text))
    }

    fn run(&self, ocloc: Ocloc, input: &Input) -> Called {
        let ocloc = ocloc.timeout(self.timeout).memory_mib(MEMORY_MIB).for_diagnosis();
        let is_from_outside = |signal| STOP_SIGNALS.contains(&signal) || signal == FILE_TOO_LARGE;
        let (kind, detail) = match self.settings.apply(ocloc).zebin(input) {
            // It cannot be read when the disk is full.
            Ok(output) => {
                let unreadable =
                    |error| CheckError::Tool(format!("cannot read what ocloc wrote: {error}"));
                let zebin = Zebin::read(&output.bytes).map_err(unreadable)?;
                return Ok(Ok(Binary::new(zebin, Vec::new(), Some(output.bytes))));
            }
            Err(OclocError::Crashed { status, .. })
                if status.signal().is_some_and(is_from_outside) =>
            {
                return Err(CheckError::Tool(format!("ocloc was stopped: {status}")));
            }
            Err(OclocError::Crashed { status, log }) => {
                let place = crash_site(&log).unwrap_or(status.to_string());
                let log = without_folders(&log);
                (FailureKind::CompilerCrash, format!("{place}\n{log}").trim().into())
            }
            Err(error @ (OclocError::TimedOut(_) | OclocError::OutOfMemory(_))) => {
                (FailureKind::CompilerHang, error.to_string())
            }
            Err(OclocError::Rejected { log }) => (FailureKind::Refused, log),
            Err(error) => return Err(CheckError::Tool(error.to_string())),
        };
        Ok(Err(CompileFailure { kind, detail, suspect: 0 }))
    }
}

fn source(text: &str) -> Input {
    Input::opencl_c(Format::OpenClC.file(), text)
}

/// The innermost frame within the compiler, from lines like `[2]: /lib/libigc.so.1(+0x760e97) [0x7f50]`.
pub(in crate::compilers) fn crash_site(log: &str) -> Option<String> {
    let (_, rest) = log.split_once("/libigc.so")?;
    Some(format!("in libigc{}", rest.split_once('(')?.1.split_once(')')?.0))
}

/// A backtrace with only the names of its libraries. Their folders are the user's own affair.
fn without_folders(log: &str) -> String {
    let shorten = |line: &str| {
        let (frame, rest) = line.split_once("]: ").filter(|(frame, _)| frame.starts_with('['))?;
        let (path, _) = rest.rsplit_once('(')?;
        Some(format!("{frame}]: {}", &rest[path.rfind('/')? + 1..]))
    };
    Vec::from_iter(log.lines().map(|line| shorten(line).unwrap_or(line.into()))).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_backtrace_names_no_folder() {
        let log =
            "a/b: error\n[0]: /home/a (b)/libc.so.6(+0x406b0) [0x7f]\n[1]: ocloc(main+0x1) [0x5]";
        assert_eq!(
            without_folders(log),
            "a/b: error\n[0]: libc.so.6(+0x406b0) [0x7f]\n[1]: ocloc(main+0x1) [0x5]"
        );
    }

    #[test]
    #[ignore = "needs ocloc"]
    fn brief_headers_give_the_same_code() {
        for &isa in Isa::ALL.iter().filter(|&&isa| prototypes::serve(isa)) {
            let cases: Vec<_> = (0..24).map(|seed| Case::portable(isa, seed)).collect();
            let text = Case::export_together(&Vec::from_iter(&cases)).0.to_string();
            let (ocloc, settings, timeout) =
                (Ocloc::new(isa), Settings::default(), Duration::from_secs(60));
            let call = Call { isa, ocloc, settings, timeout, purpose: Purpose::Report };
            let code = |ocloc, text: &str| {
                let zebin = call.run(ocloc, &source(text)).unwrap().unwrap().zebin;
                zebin.code().map(|(_, code)| code.to_vec()).collect::<Vec<_>>()
            };
            let brief = prototypes::without_headers(Ocloc::new(isa));
            assert!(
                code(brief, &prototypes::declared(&text)) == code(Ocloc::new(isa), &text),
                "{isa}"
            );
        }
    }
}
