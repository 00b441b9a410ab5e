//! What can be learnt by machine of a failure that no single pass is blamed for.

use std::collections::BTreeMap;

use gen_isa::{Code, Isa};
use serde::{Deserialize, Serialize};

use crate::case::{Case, Configuration};
use crate::compilers::{Checker, Purpose, Toggle};
use crate::oracle::{CheckError, Failure, FailureKind, Objection, Oracle};
use crate::peers::{Peer, PeerError};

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

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Diagnosis {
    pub(super) workarounds: Vec<Workaround>,
    pub(super) opinions: Opinions,
    /// The disassembly, or why there is none.
    pub(super) wrong_code: String,
    /// The same under the first workaround.
    pub(super) right_code: Option<String>,
}

impl Diagnosis {
    /// Tries each switch, and asks the peers.
    pub fn new(checker: &Checker, case: &Case, failure: &Failure) -> Result<Self, CheckError> {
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
        let opinions =
            if failure.kind.has_code() { opinions(checker, case)? } else { Opinions::new() };
        let wrong_code = if is_hang { failure.detail.clone() } else { listing(checker, case)? };
        let right = workarounds.first().map(|first| case.under(first.configuration.clone()));
        let right_code = right.map(|case| listing(checker, &case)).transpose()?;
        Ok(Self { workarounds, opinions, wrong_code, right_code })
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

fn opinions(checker: &Checker, case: &Case) -> Result<Opinions, CheckError> {
    let oracle = Oracle::new(case, checker.compiler.language())?;
    let ask = |&peer: &Peer| {
        let opinion = match peer.run(case).map(|buffers| oracle.check_buffers(&buffers)) {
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
        Ok((format!("{peer:?}"), opinion))
    };
    Peer::ALL.iter().map(ask).collect()
}

fn listing(checker: &Checker, case: &Case) -> Result<String, CheckError> {
    let binary = match checker.compile(&[case], Purpose::Report)? {
        Ok(binary) => binary,
        Err(failure) => return Ok(failure.detail + "\n"),
    };
    let code = binary.zebin.code().find(|(name, _)| *name == binary.kernels[0]);
    let code = Code::decode(
        case.configuration.isa.with_most_registers(),
        code.map_or(&[], |(_, code)| code),
    );
    Ok(code.map_or_else(|error| format!("{error}\n"), |code| code.to_string()))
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
        _ if !agreeing.is_empty() => format!(
            "the interpreter is borne out by {agreeing}, so the compiler or the simulator is at fault"
        ),
        _ if !differing.is_empty() => format!(
            "the interpreter is contradicted by {differing}, so suspect the program, its export or the interpreter"
        ),
        _ => "unconfirmed, since neither PoCL nor Oclgrind gave an opinion".into(),
    }
}
