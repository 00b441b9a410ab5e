//! Has a compiler make the baseline that its other builds are held to.

use super::{Checker, Purpose};
use crate::case::{Baseline, Case, SourceFile};
use crate::oracle::{CheckError, Watch};

impl Checker<'_> {
    /// That of a case under the compiler's plainest configuration, unless that gives no code.
    pub(crate) fn baseline(&self, case: &Case) -> Result<Option<Baseline>, CheckError> {
        let source = case.opencl_c();
        if let Some(atomic) =
            source.words().find(|word| word.starts_with("atomic_") || word.starts_with("atom_"))
        {
            return Err(CheckError::Input(format!(
                "the interpreter cannot run it, and two right builds may take `{atomic}` in different orders"
            )));
        }
        let load = |source: SourceFile| {
            let built =
                self.compile(&[&Case { source: Some(source), ..case.clone() }], Purpose::Report)?;
            let load = |binary: super::Binary| binary.load(0).map_err(|why| why.detail);
            Ok::<_, CheckError>(built.map_err(|failure| failure.detail).and_then(load))
        };
        let Ok(mut code) = load(source.clone())? else { return Ok(None) };
        let (buffers, instructions) = code.run_plainly(case, Watch::Sanitized)?;
        let (disturbed, _) = code.run_plainly(case, Watch::Disturbed)?;
        let mut nudged = Vec::new();
        for source in source.nudged() {
            let unbuilt = |why| {
                CheckError::Input(format!(
                    "it cannot be built with its approximations nudged: {why}"
                ))
            };
            nudged.push(load(source)?.map_err(unbuilt)?.run_plainly(case, Watch::Plain)?.0);
        }
        let sees_width = source
            .words()
            .any(|word| word.contains("sub_group") || word.starts_with("work_group_"));
        let simd = sees_width.then(|| code.executable.info().simd);
        Ok(Some(Baseline { buffers, nudged, disturbed, instructions, simd }))
    }
}
