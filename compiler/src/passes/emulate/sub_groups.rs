//! What is left of a sub-group's operations is its lane numbers, broadcasts, shuffles, and the
//! reductions and scans whose step is one instruction.

use genlab_ir::{
    Binary, Builder, Cast, Compare, Edge, Op, Scalar, SubGroup, Terminator, Unary, Value,
};

pub(super) fn emulation(
    b: &mut Builder<'_>,
    op: SubGroup,
    operands: &[Value],
    result: Value,
    has_quadwords: bool,
) -> Option<Value> {
    let ty = b.kernel.ty(result);
    Some(match (op, operands) {
        (SubGroup::Ballot, &[condition]) => ballot(b, condition),
        (SubGroup::First, &[x]) => {
            let lane = lane(b);
            let first = b.inst(Op::SubGroup(SubGroup::Reduce(Binary::UMin)), &[lane], Scalar::I32);
            b.inst(Op::SubGroup(SubGroup::Broadcast), &[x, first], ty)
        }
        (SubGroup::ShuffleXor, &[x, mask]) => {
            let lane = lane(b);
            let other = b.binary(Binary::Xor, lane, mask);
            b.inst(Op::SubGroup(SubGroup::Shuffle), &[x, other], ty)
        }
        (SubGroup::BlockRead, &[pointer]) => {
            let elements: Vec<Value> =
                (0..ty.len()).map(|row| read_row(b, pointer, ty.element(), row)).collect();
            b.vector(&elements)
        }
        (_, &[x]) if ty.element() == Scalar::I64 => {
            let step = op.combiner().filter(|&step| step == Binary::Mul || !has_quadwords)?;
            lane_by_lane(b, op, step, x)
        }
        _ => return None,
    })
}

fn lane(b: &mut Builder<'_>) -> Value {
    b.inst(Op::SubGroup(SubGroup::Lane), &[], Scalar::I32)
}

fn ballot(b: &mut Builder<'_>, condition: Value) -> Value {
    let lane = lane(b);
    let bit = b.formula([condition, lane], |[condition, lane]| {
        condition.cast(Cast::ZExt, Scalar::I32) << lane
    });
    b.inst(Op::SubGroup(SubGroup::Reduce(Binary::Or)), &[bit], Scalar::I32)
}

/// The lanes read neighbouring elements, which costs the memory no more than a block does.
fn read_row(b: &mut Builder<'_>, pointer: Value, scalar: Scalar, row: usize) -> Value {
    let (lane, size) = (lane(b), u64::from(b.kernel.sub_group_size.unwrap_or(0)));
    let bytes = b.formula([lane], |[lane]| {
        ((lane + row as u64 * size) * u64::from(scalar.bytes())).cast(Cast::ZExt, Scalar::I64)
    });
    let address = b.offset(pointer, bytes);
    if scalar != Scalar::I64 {
        return b.load(address, scalar);
    }
    // A block is aligned only to dwords.
    let dwords = b.load(address, Scalar::I32.times(2));
    b.bitcast(dwords, scalar)
}

/// A loop that all lanes go round together, once for each that is active.
fn lane_by_lane(b: &mut Builder<'_>, op: SubGroup, step: Binary, x: Value) -> Value {
    let everyone = b.kernel.constant(Scalar::Bool, 1);
    let (active, own) = (ballot(b, everyone), lane(b));
    let identity =
        b.constant_like(x, step.identity(Scalar::I64).expect("the verifier asks for one"));
    let [body, done] = b.kernel.add_blocks();
    let [pending, so_far] = [Scalar::I32, Scalar::I64].map(|ty| b.kernel.add_phi(body, ty.into()));
    b.jump(Edge { target: body, arguments: vec![active, identity] });

    b.block = body;
    let other = b.formula([pending], |[pending]| pending.like(31) - pending.unary(Unary::Clz));
    let theirs = b.inst(Op::SubGroup(SubGroup::Broadcast), &[x, other], Scalar::I64);
    let combined = b.formula([so_far, theirs, own, other], |[so_far, theirs, own, other]| {
        let takes_part = match op {
            SubGroup::Scan(_) => other.is(Compare::ULe, own),
            SubGroup::ExclusiveScan(_) => other.is(Compare::ULt, own),
            SubGroup::Cluster(_, lanes) => (other ^ own).is(Compare::ULt, u64::from(lanes)),
            _ => return so_far.op(step, theirs),
        };
        so_far.unless(takes_part, so_far.op(step, theirs))
    });
    let rest = b.formula([pending, other], |[pending, other]| pending ^ other.like(1) << other);
    let has_more = b.compare_with(Compare::Ne, rest, 0);
    b.end(Terminator::branch(
        has_more,
        Edge { target: body, arguments: vec![rest, combined] },
        done,
    ));
    b.block = done;
    combined
}
