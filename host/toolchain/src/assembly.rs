//! Hand-written code.

use gen_isa::{Assembly, Code, Isa, Kernel, KernelInfo, Label, LineTable, SourceLine, Zebin};

use crate::error::BuildError;

/// The one kernel of a file, with the file's own lines, and its warnings.
pub(crate) fn assemble(isa: Isa, name: &str, text: &str) -> Result<(Zebin, String), BuildError> {
    let info = KernelInfo::from_header(isa, text).map_err(BuildError::syntax)?;
    let assembly = Assembly::parse(isa, text).map_err(BuildError::syntax)?;
    let log = legality_warnings(isa, name, &assembly).join("\n");
    let code = assembly.encode().map_err(BuildError::syntax)?;

    let (decoded, mut lines) = (Code::decode(isa, &code)?, LineTable::default());
    let spans = decoded.addresses().windows(2).take(assembly.instructions().len());
    for (label, span) in (0..).map(Label).zip(spans) {
        let line = SourceLine::new(name, assembly.position(label).line as u32);
        lines.push(span[0]..span[1], line, 0);
    }
    let kernel = info.name.clone();
    let mut zebin = Zebin::new(isa, vec![Kernel { info, code }]);
    zebin.lines.insert(kernel, lines);
    Ok((zebin, log))
}

/// One for each place where the code of the file called `name` breaks a legality rule.
pub fn legality_warnings(isa: Isa, name: &str, assembly: &Assembly) -> Vec<String> {
    let violations = gen_isa::validate(isa, assembly.instructions());
    let warnings = violations.iter().map(|violation| {
        let position = assembly.position(violation.instruction);
        format!("warning: {name}:{position}: {}", violation.reason())
    });
    warnings.collect()
}
