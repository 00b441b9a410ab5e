//! Drops the loads that open a block, if they closed the only block before it: `if (a[i]) b = a[i]`.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Cfg;
use genlab_ir::{Inst, Kernel, Op, Value};
use rustc_hash::FxHashMap;

pub(super) fn drop_loads(kernel: &mut Kernel, cfg: &Cfg) -> bool {
    let only_reads = |inst: &&Inst| inst.op.is_pure() || inst.op == Op::Load;
    let (mut replacements, mut changed) = (SecondaryMap::<Value, Option<Value>>::new(), false);
    for &block in cfg.order() {
        let &[edge] = cfg.incoming(block) else { continue };
        // The arms of a switch would each read all of it again.
        if kernel.blocks[edge.from].terminator.edges().len() > 2 {
            continue;
        }
        let load = |inst: &Inst| {
            let result = inst.result.filter(|_| inst.op == Op::Load)?;
            Some(((inst.operands[0], kernel.ty(result)), result))
        };
        let closing = kernel.blocks[edge.from].insts.iter().rev().take_while(only_reads);
        let made: FxHashMap<_, _> = closing.filter_map(load).collect();
        let opening = kernel.blocks[block].insts.iter().take_while(only_reads);
        for (place, result) in opening.take_while(|_| !made.is_empty()).filter_map(load) {
            replacements[result] = made.get(&place).copied();
            changed |= replacements[result].is_some();
        }
        let is_needed = |inst: &Inst| inst.result.is_none_or(|it| replacements[it].is_none());
        kernel.blocks[block].insts.retain(is_needed);
    }
    if changed {
        kernel.replace_uses(&mut replacements);
    }
    changed
}
