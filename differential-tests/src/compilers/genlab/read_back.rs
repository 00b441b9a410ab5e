//! The stage that checks the SPIR-V reader: a program is written, read back, and must give the same.

use gen_isa::SimdWidth;
use genlab_compiler::Pipeline;
use genlab_ir::{Kernel, SpirvModule};

use crate::case::Case;
use crate::oracle::{FailureKind, Mismatch, Objection, Oracle, catch_panic};

/// Its name, among those of the passes.
pub(super) const STAGE: &str = "read-spirv";
/// It costs as much as several passes, so of the generated programs only one in so many has it.
const SHARE: usize = 6;

/// A case with one input is a user's or a finding's, and is always read back.
pub(super) fn is_due(case: &Case) -> bool {
    case.more_inputs.is_empty() || case.kernel.instruction_count().is_multiple_of(SHARE)
}

/// `None` if the kernel has something that cannot be written.
pub(super) fn read_back(pipeline: &Pipeline, kernel: &Kernel) -> Option<Result<Kernel, Mismatch>> {
    let attempt = catch_panic(|| {
        let mut module = SpirvModule::new(true);
        module.add(&kernel.name, kernel).ok()?;
        Some(pipeline.read_spirv(&module.bytes()))
    });
    match attempt {
        Ok(read) => Some(read?.map_err(|error| Mismatch::new(FailureKind::InvalidOutput, error))),
        Err(message) => Some(Err(Mismatch::new(FailureKind::Panic, message))),
    }
}

/// Says whether the kernel could be written.
pub(super) fn check(
    pipeline: &Pipeline,
    oracle: &Oracle<'_>,
    simd: SimdWidth,
) -> Result<bool, Objection> {
    let Some(read) = read_back(pipeline, &oracle.case.kernel) else { return Ok(false) };
    oracle.check_ir(&read?, None, simd, 0..1).map(|()| true)
}
