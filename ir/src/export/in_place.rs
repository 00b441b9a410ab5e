//! Which values need no variable, because their expression can stand where they are used.
//!
//! Only an edge changes a variable, so what is pure may move to any use before its block's edges.
//! A load may move too, but only past what is pure, so that accesses keep their order.

use std::collections::BTreeMap;

use super::Writer;
use super::arithmetic::is_one_operation;
use super::spelling::is_native;
use crate::{BlockData, Inst, Op, Value};

impl Writer<'_> {
    /// For each instruction of a block, whether its expression may stand for its result.
    pub(super) fn movable(&self, block: &BlockData) -> Vec<bool> {
        let end = block.insts.len();
        // Each value's user, and the last position to which that may move in its turn.
        let mut users: BTreeMap<Value, (Option<&Inst>, usize)> =
            block.terminator.chooser().map(|value| (value, (None, end))).into_iter().collect();
        let (mut movable, mut next_access) = (vec![false; end], end);
        for (position, inst) in block.insts.iter().enumerate().rev() {
            // An address is spelt again for each element of an access, and for each member of a struct.
            let is_address = inst.result.is_some_and(|it| self.kernel.ty(it).space().is_some());
            let only_use = inst.result.filter(|&result| self.uses[result] == 1);
            let use_here = only_use.and_then(|result| Some((result, *users.get(&result)?)));
            let moves_to = use_here.filter(|&(result, (user, latest))| {
                let may_move = match inst.op {
                    Op::Load => latest <= next_access && !is_address,
                    op => op.is_pure() && op != Op::Insert,
                };
                may_move && user.is_none_or(|user| self.takes_whole(user, result))
            });
            movable[position] = moves_to.is_some();
            let latest = match moves_to {
                _ if is_address => usize::MAX,
                Some((_, (_, latest))) => latest,
                None => position,
            };
            users.extend(inst.operands.iter().map(|&value| (value, (Some(inst), latest))));
            if !inst.op.is_pure() {
                next_access = position;
            }
        }
        movable
    }

    /// Whether an instruction names an operand once, and not once for each element.
    fn takes_whole(&self, user: &Inst, operand: Value) -> bool {
        let ty = self.kernel.ty(operand);
        match (user.op, user.result) {
            _ if !ty.is_vector() => true,
            _ if !is_native(ty) => false,
            (Op::Store | Op::Bitcast | Op::Insert, _) => true,
            (op @ (Op::Unary(_) | Op::Binary(_) | Op::Cast(..) | Op::Fma), Some(result)) => {
                is_one_operation(op, ty, self.kernel.ty(result))
            }
            _ => false,
        }
    }
}
