//! What can be learnt by machine of a failure that no single pass is blamed for.

use std::collections::BTreeMap;

use gen_isa::{Code, Isa};
use serde::{Deserialize, Serialize};

use super::Finding;
use super::disassembly::marked;
use super::host_program::{opencl_program, vulkan_program};
use crate::case::{Case, Configuration, Format};
use crate::compilers::{Binary, Checker, Compiler, Purpose, Toggle};
use crate::oracle::{CheckError, Failure, FailureKind, Loaded, Objection, Oracle};
use crate::peers::{Answer, Peer, PeerError};

/// What a peer makes of a program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Opinion {
    Agrees,
    Differs(String),
    Silent(String),
}

/// By the peer's name.
pub(super) type Opinions = BTreeMap<String, Opinion>;

/// A change of one switch that makes a failure go away.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Workaround {
    /// Such as `with no-schedule`.
    pub change: String,
    pub configuration: Configuration,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Diagnosis {
    pub(super) workarounds: Vec<Workaround>,
    pub(super) opinions: Opinions,
    /// The disassembly, or why there is none.
    pub(super) wrong_code: String,
    /// The same without the pass that is blamed, or else under the first workaround.
    pub(super) right_code: Option<String>,
    /// The wrong code, with the instructions marked that have a part in the failure.
    pub(super) marked_code: String,
    /// The lines of it that are likeliest to be at fault.
    pub(super) suspects: String,
    pub(super) host_program: Option<String>,
    /// What the host program must be given, if a driver would not compile the source to the same.
    pub(super) binary: Option<Vec<u8>>,
}

impl Diagnosis {
    /// Tries each switch, and asks the peers.
    pub fn new(checker: &Checker, finding: &Finding) -> Result<Self, CheckError> {
        let Finding { case, failure, indictment, .. } = finding;
        // Each call that hangs takes the whole timeout.
        let is_hang = failure.kind == FailureKind::CompilerHang;
        let mut workarounds = Vec::new();
        for toggle in checker.compiler.toggles(&case.configuration) {
            if !(is_hang && toggle.turns_on) && passes_under(checker, case, failure, &toggle)? {
                let word = if toggle.turns_on { "with" } else { "without" };
                let change = format!("{word} {}", toggle.switch);
                workarounds.push(Workaround { change, configuration: toggle.configuration });
            }
        }
        let mut diagnosis = Self { workarounds, ..Self::default() };
        let wrong = match is_hang {
            true => Err(failure.detail.clone()),
            false => Build::of(checker, case)?,
        };
        let cure = indictment.as_ref().and_then(|indictment| indictment.cure.as_ref());
        let cure = cure.or(diagnosis.workarounds.first().map(|first| &first.configuration));
        let right = cure.map(|cure| Build::of(checker, &case.under(cure.clone()))).transpose()?;
        let listing = |build: &Result<Build, String>| {
            build.as_ref().map_or_else(|why| format!("{why}\n"), |build| build.code.to_string())
        };
        (diagnosis.wrong_code, diagnosis.right_code) =
            (listing(&wrong), right.as_ref().map(listing));
        diagnosis.marked_code.clone_from(&diagnosis.wrong_code);
        if failure.kind.has_code() {
            let oracle = Oracle::new(case, checker.compiler.language())?;
            diagnosis.opinions = opinions(checker.compiler, &oracle)?;
            if let Ok(wrong) = wrong {
                diagnosis.examine(checker, &oracle, failure, wrong, right.and_then(Result::ok))?;
            }
        }
        // Nothing else compiles a shader, so a crash needs one too.
        if case.configuration.format == Format::Shader {
            let expected = Oracle::new(case, checker.compiler.language())?.expectations()?;
            diagnosis.host_program =
                Some(vulkan_program(case, &expected, &case.shader().map_err(CheckError::input)?));
        }
        Ok(diagnosis)
    }

    /// Marks the code, and writes the host program.
    fn examine(
        &mut self,
        checker: &Checker,
        oracle: &Oracle,
        failure: &Failure,
        wrong: Build,
        right: Option<Build>,
    ) -> Result<(), CheckError> {
        let slice = wrong.load().map(|mut code| {
            oracle.slice(
                &failure.evidence,
                &mut code,
                right.and_then(|right| right.load()).as_mut(),
            )
        });
        [self.marked_code, self.suspects] =
            marked(&wrong.code, failure, &slice.unwrap_or_default());
        let driver = checker.compiler.driver_settings(oracle.case);
        self.binary = wrong.binary.file.filter(|_| driver.is_none());
        if driver.is_some() || self.binary.is_some() {
            self.host_program = Some(opencl_program(oracle.case, &oracle.expectations()?, driver));
        }
        Ok(())
    }
}

/// A case's kernel, compiled alone.
struct Build {
    binary: Binary,
    code: Code,
}

impl Build {
    /// The inner error says why there is no code.
    fn of(checker: &Checker, case: &Case) -> Result<Result<Self, String>, CheckError> {
        let compiled = checker.compile(&[case], Purpose::Report)?;
        Ok(compiled.map_err(|failure| failure.detail).and_then(|binary| {
            let bytes = binary.zebin.code().find(|(name, _)| *name == binary.kernels[0]);
            let isa = case.configuration.isa.with_most_registers();
            let code = Code::decode(isa, bytes.map_or(&[], |(_, bytes)| bytes));
            Ok(Self { code: code.map_err(|error| error.to_string())?, binary })
        }))
    }

    fn load(&self) -> Option<Loaded> {
        self.binary.load(0).ok()
    }
}

/// Whether a case that fails gives the interpreter's results once a switch is changed.
pub(super) fn passes_under(
    checker: &Checker,
    case: &Case,
    failure: &Failure,
    toggle: &Toggle,
) -> Result<bool, CheckError> {
    let case = case.under(toggle.configuration.clone());
    Ok(checker.check(case, Purpose::showing(failure.kind))?.failure.is_none())
}

fn opinions(compiler: &dyn Compiler, oracle: &Oracle) -> Result<Opinions, CheckError> {
    let weigh = |(name, answer): (String, Answer)| {
        let opinion = match answer.map(|buffers| oracle.check_buffers(&buffers)) {
            Ok(Ok(())) => Opinion::Agrees,
            Ok(Err(Objection::Compiler(mismatch))) => {
                Opinion::Differs(mismatch.detail.lines().take(1).collect())
            }
            Ok(Err(Objection::Case(error))) => Opinion::Differs(error.to_string()),
            Err(PeerError::Io(error)) => {
                return Err(CheckError::Tool(format!("a temporary file: {error}")));
            }
            Err(error) => Opinion::Silent(error.to_string()),
        };
        Ok((name, opinion))
    };
    let usual = Peer::ALL.iter().map(|peer| (format!("{peer:?}"), peer.run(oracle.case)));
    usual
        .chain(compiler.own_peer(oracle.case).map(|(name, answer)| (name.into(), answer)))
        .map(weigh)
        .collect()
}

/// Whether two of those that are asked stand against the compiler.
pub(super) fn agreement(opinions: &Opinions) -> String {
    let agreeing = opinions.iter().filter(|(_, opinion)| **opinion == Opinion::Agrees);
    match agreeing.map(|(name, _)| name.as_str()).collect::<Vec<_>>()[..] {
        [] => "**Not confirmed:** neither Oclgrind nor PoCL bears out the interpreter.".into(),
        ref peers => format!(
            "**Confirmed:** {} of {} agree on the expected values: the interpreter, {}.",
            peers.len() + 1,
            opinions.len() + 1,
            peers.join(", ")
        ),
    }
}

/// Whose fault a failure is, as far as the evidence goes.
pub(super) fn attribution(kind: FailureKind, isa: Isa, opinions: &Opinions) -> String {
    let peers = |holds: fn(&Opinion) -> bool| {
        let names = opinions.iter().filter(|(_, opinion)| holds(opinion));
        names.map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" and ")
    };
    let (agreeing, differing) =
        (peers(|o| *o == Opinion::Agrees), peers(|o| matches!(o, Opinion::Differs(_))));
    match kind {
        FailureKind::Refused => {
            "the compiler's fault, unless its message shows the program to be invalid".into()
        }
        FailureKind::IllegalCode | FailureKind::MissingWait => {
            format!("the compiler's fault, unless the rule does not hold for {isa}")
        }
        FailureKind::Unsupported => {
            "a limit of the simulator, unless `iga64 -d` shows illegal code".into()
        }
        _ if !kind.has_code() => "the compiler's fault".into(),
        _ if !agreeing.is_empty()
            && matches!(opinions.get("lavapipe"), Some(Opinion::Differs(_))) =>
        {
            format!(
                "the interpreter is borne out by {agreeing} but not by lavapipe, so suspect the shader or the passes that \
             Mesa's drivers share"
            )
        }
        _ if !agreeing.is_empty() => format!(
            "the interpreter is borne out by {agreeing}, so the compiler or the simulator is at fault"
        ),
        _ if !differing.is_empty() => format!(
            "the interpreter is contradicted by {differing}, so suspect the program, its export or the interpreter"
        ),
        _ => "unconfirmed, since neither PoCL nor Oclgrind gave an opinion".into(),
    }
}
