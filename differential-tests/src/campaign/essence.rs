//! What tells one reduced program from another.

use std::collections::BTreeSet;

use genlab_ir::analysis::Cfg;
use genlab_ir::{Binary, Cast, Kernel, Op, Terminator};

/// What a reduced program does, apart from what any needs to reach its buffers.
pub(super) fn essence(kernel: &Kernel) -> BTreeSet<String> {
    let calls = (!kernel.functions.is_empty()).then(|| "call".into());
    let kernel = &*kernel.inlined();
    let operations = kernel.insts().filter_map(|inst| match inst.op {
        Op::Query(..) | Op::Offset | Op::Bitcast | Op::Load | Op::Store => None,
        Op::Binary(Binary::Add | Binary::Mul | Binary::Shl) => None,
        Op::Cast(Cast::ZExt | Cast::Trunc, _) => None,
        Op::Cast(cast, _) => Some(cast.name().into()),
        Op::Compare(compare) => {
            Some(if compare.is_float() { "fcompare" } else { "compare" }.into())
        }
        op => Some(op.to_string()),
    });
    let cfg = Cfg::new(kernel);
    let control = kernel.blocks.iter().filter_map(|(block, data)| match data.terminator {
        _ if !cfg.back_edges(block).is_empty() => Some("loop".into()),
        Terminator::Branch { .. } | Terminator::Switch { .. } => Some("branch".into()),
        Terminator::Return | Terminator::Jump(_) => None,
    });
    operations.chain(control).chain(calls).collect()
}
