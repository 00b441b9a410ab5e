//! Which failures count as one.

use genlab_ir::Type;

use super::Finding;
use super::diagnosis::passes_under;
use crate::compilers::Checker;
use crate::oracle::{CheckError, FailureKind, Store};

impl Finding {
    /// What this has in common with other failures of the same cause, as far as a few more calls of
    /// the compiler can tell. It depends on nothing else that a campaign has met, and stored
    /// campaigns go on counting by it.
    pub(crate) fn signature(&mut self, checker: &Checker) -> Result<String, CheckError> {
        // The other kinds have a message to go by.
        if matches!(self.failure.kind, FailureKind::WrongResult | FailureKind::Hang) {
            self.find_blame(checker)?;
        }
        let Self { failure, case, .. } = &*self;
        let (kind, evidence) = (failure.kind.name(), &failure.evidence);
        if failure.is_of_one_pass() {
            let cause = failure.cause().map(|cause| format!(": {cause}")).unwrap_or_default();
            return Ok(format!("{kind} in {}{cause}", failure.pass));
        }
        let stored =
            evidence.wrong_byte.and_then(|byte| Store::last_to(case, &case.arguments, byte));
        let stored =
            stored.map(|store| format!(" in an {}", Type::from(store.element))).unwrap_or_default();
        let blame = self.blame().map(|blame| format!(", from {}", blame.pass)).unwrap_or_default();
        if self.blame().is_some_and(|blame| blame.ground.is_witnessed()) {
            return Ok(format!("{kind}{stored}{blame}"));
        }
        // What one kernel leaves behind in the compiler can spoil the next one's code in any way.
        if evidence.batch.is_some() && failure.kind.has_code() {
            return Ok(format!("{kind} only beside other kernels"));
        }
        if let Some(first) = evidence.crosstalk.first() {
            return Ok(format!("wrong code in which {}", first.kind));
        }
        if let Some(cause) = failure.cause() {
            return Ok(format!("{kind}: {cause}"));
        }
        for toggle in checker.compiler.toggles(&case.configuration) {
            if toggle.simplifies && passes_under(checker, case, failure, &toggle)? {
                return Ok(format!("{kind} under {}", toggle.switch));
            }
        }
        if evidence.reads_garbage {
            return Ok(format!("{kind} from what nothing wrote"));
        }
        Ok(format!("{kind}{stored}{blame}"))
    }
}
