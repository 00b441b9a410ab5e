//! The atomics that no message has.
//!
//! | Atomic | With the data ports | With the load/store cache |
//! |---|---|---|
//! | A sum of floats | Compare and exchange | The same in local memory |
//! | 64 bits of local memory | A lock | Compare and exchange, on a device without 64-bit integers |

use gen_isa::{Isa, Type, Unit};
use genlab_ir::{
    Atomic, Binary, Block, Builder, Compare, Edge, Fenced, Kernel, Scalar, Space, Terminator, Value,
};

/// `lock` is the work-group's one lock, once some atomic has needed it.
pub(super) fn emulation(
    b: &mut Builder<'_>,
    op: Atomic,
    operands: &[Value],
    isa: Isa,
    lock: &mut Option<Value>,
) -> Option<Value> {
    let is_local = b.kernel.ty(operands[0]).space() == Some(Space::Local);
    let is_wide = is_local && b.kernel.ty(operands[1]).element() == Scalar::I64;
    let has_cache = isa.has_unit(Unit::Ugm);
    if is_wide && !has_cache {
        let lock = *lock.get_or_insert_with(|| b.kernel.add_array(Space::Local, 4));
        return Some(under_lock(b, op, operands, lock));
    }
    let is_lacking = match op {
        Atomic::FAdd => is_local || !has_cache,
        Atomic::CompareExchange => false,
        _ => is_wide && !isa.has_type(Type::Q),
    };
    is_lacking.then(|| until_exchanged(b, op, operands))
}

/// What an atomic leaves in place of `old`.
fn update(b: &mut Builder<'_>, op: Atomic, old: Value, operands: &[Value]) -> Value {
    let op = match op {
        Atomic::Exchange => return operands[1],
        Atomic::CompareExchange => {
            let is_expected = b.compare(Compare::Eq, old, operands[1]);
            return b.select(is_expected, operands[2], old);
        }
        Atomic::Add => Binary::Add,
        Atomic::Sub => Binary::Sub,
        Atomic::And => Binary::And,
        Atomic::Or => Binary::Or,
        Atomic::Xor => Binary::Xor,
        Atomic::SMin => Binary::SMin,
        Atomic::SMax => Binary::SMax,
        Atomic::UMin => Binary::UMin,
        Atomic::UMax => Binary::UMax,
        Atomic::FAdd => Binary::FAdd,
        Atomic::FMin => Binary::FMin,
        Atomic::FMax => Binary::FMax,
    };
    b.binary(op, old, operands[1])
}

/// The first guess is zero. A wrong one changes nothing, and brings the next.
fn until_exchanged(b: &mut Builder<'_>, op: Atomic, operands: &[Value]) -> Value {
    let scalar = b.kernel.ty(operands[1]).element();
    let [body, done] = b.kernel.add_blocks();
    let (guess, zero) = (
        b.kernel.add_phi(body, scalar.as_integer().into()),
        b.kernel.constant(scalar.as_integer(), 0),
    );
    b.jump(Edge { target: body, arguments: vec![zero] });

    b.block = body;
    let old = b.formula([guess], |[guess]| guess.reinterpret(scalar));
    let new = update(b, op, old, operands);
    let new = b.formula([new], |[new]| new.bits());
    let found = b.atomic(Atomic::CompareExchange, &[operands[0], guess, new]);
    let is_done = b.compare(Compare::Eq, found, guess);
    b.end(Terminator::branch(is_done, done, Edge { target: body, arguments: vec![found] }));
    b.block = done;
    old
}

/// The lane that gets the lock gives it back on the same trip, since the others of its thread would
/// otherwise spin without it.
fn under_lock(b: &mut Builder<'_>, op: Atomic, operands: &[Value], lock: Value) -> Value {
    let [attempt, locked, latch, done] = b.kernel.add_blocks();
    let [open, shut] = [0, 1].map(|bits| b.kernel.constant(Scalar::I32, bits));
    let (result, nothing) =
        (b.kernel.add_phi(latch, Scalar::I64.into()), b.kernel.constant(Scalar::I64, 0));
    b.jump(attempt);

    b.block = attempt;
    let found = b.atomic(Atomic::CompareExchange, &[lock, open, shut]);
    let has_lock = b.compare(Compare::Eq, found, open);
    b.end(Terminator::branch(has_lock, locked, Edge { target: latch, arguments: vec![nothing] }));

    b.block = locked;
    b.fence(Fenced::Local);
    let old = b.load(operands[0], Scalar::I64);
    let new = update(b, op, old, operands);
    b.store(operands[0], new);
    b.fence(Fenced::Local);
    b.atomic(Atomic::Exchange, &[lock, open]);
    b.jump(Edge { target: latch, arguments: vec![old] });

    b.block = latch;
    b.end(Terminator::branch(has_lock, done, attempt));
    b.block = done;
    result
}

/// Starts the kernel by opening the lock, since local memory starts undefined.
pub(super) fn open_lock(kernel: &mut Kernel, lock: Value) {
    let rest = std::mem::take(&mut kernel.blocks[Block::ENTRY].insts);
    let mut b = Builder::new(kernel, Block::ENTRY);
    let open = b.kernel.constant(Scalar::I32, 0);
    b.store(lock, open);
    b.barrier(Fenced::Local);
    kernel.blocks[Block::ENTRY].insts.extend(rest);
}
