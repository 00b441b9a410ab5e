//! Barriers, fences and atomics, with their scopes and memory semantics.
//!
//! A fence on Gen reaches the whole device, so it honours any memory scope.

use rspirv::spirv::{MemorySemantics, Op, Scope};

use super::{Reader, Result, Source, unsupported};
use crate::{Atomic, Compare, Fenced, Scalar, Space, Type, Value};

/// The orders that hold back what follows an atomic, and those that complete what precedes it.
const ACQUIRES: MemorySemantics = MemorySemantics::ACQUIRE.union(BOTH_WAYS);
const RELEASES: MemorySemantics = MemorySemantics::RELEASE.union(BOTH_WAYS);
const BOTH_WAYS: MemorySemantics =
    MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);

/// How one instruction orders work-items. Semantics that are not constant may be any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyncPoint {
    /// A barrier.
    Barrier {
        /// Whether it is for a sub-group alone, and not for the work-group.
        is_sub_group: bool,
        /// Whether it orders local memory.
        fences_local: bool,
        /// Whether it orders global memory.
        fences_global: bool,
    },
    /// A fence for local memory, alone or as part of an atomic that releases.
    LocalFence,
}

impl SyncPoint {
    /// `constant` gives the value of an operand, counted from after any result, if that is known.
    pub fn of(op: Op, constant: impl Fn(usize) -> Option<u32>) -> Option<Self> {
        let has = |operand, wanted: MemorySemantics| {
            constant(operand).is_none_or(|bits| bits & wanted.bits() != 0)
        };
        match op {
            Op::ControlBarrier => Some(Self::Barrier {
                is_sub_group: constant(0) == Some(Scope::Subgroup as u32),
                fences_local: has(2, MemorySemantics::WORKGROUP_MEMORY),
                fences_global: has(2, MemorySemantics::CROSS_WORKGROUP_MEMORY),
            }),
            Op::MemoryBarrier => {
                has(1, MemorySemantics::WORKGROUP_MEMORY).then_some(Self::LocalFence)
            }
            _ => (writes_atomically(op) && has(2, RELEASES)).then_some(Self::LocalFence),
        }
    }
}

fn writes_atomically(op: Op) -> bool {
    (Op::AtomicStore as u32..=Op::AtomicXor as u32).contains(&(op as u32))
        || matches!(op, Op::AtomicFlagTestAndSet | Op::AtomicFlagClear)
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

impl Reader<'_> {
    pub(super) fn barrier(&mut self, source: Source<'_>) -> Result<()> {
        let (scope, fenced) = (self.operand(source, 0)?, fenced(self.semantics(source, 2)?));
        match self.kernel.as_constant(scope).and_then(|bits| Scope::from_u32(bits as u32)) {
            Some(Scope::Workgroup) => self.builder().barrier(fenced),
            Some(Scope::Subgroup) => self.sub_group_barrier(fenced),
            Some(scope) => return Err(unsupported(format_args!("a barrier of {scope:?} scope"))),
            None => return Err(unsupported("a barrier whose scope is not a known constant")),
        }
        Ok(())
    }

    pub(super) fn fence(&mut self, source: Source<'_>) -> Result<()> {
        let semantics = self.semantics(source, 1)?;
        self.builder().fence(fenced(semantics));
        Ok(())
    }

    /// Any instruction that is no atomic is refused.
    pub(super) fn atomic(&mut self, source: Source<'_>, ty: Result<Type>) -> Result<Value> {
        let (op, data): (_, &[usize]) = match source.op {
            Op::AtomicIIncrement => (Atomic::Add, &[]),
            Op::AtomicIDecrement => (Atomic::Sub, &[]),
            Op::AtomicIAdd => (Atomic::Add, &[3]),
            Op::AtomicISub => (Atomic::Sub, &[3]),
            Op::AtomicAnd => (Atomic::And, &[3]),
            Op::AtomicOr => (Atomic::Or, &[3]),
            Op::AtomicXor => (Atomic::Xor, &[3]),
            Op::AtomicSMin => (Atomic::SMin, &[3]),
            Op::AtomicSMax => (Atomic::SMax, &[3]),
            Op::AtomicUMin => (Atomic::UMin, &[3]),
            Op::AtomicUMax => (Atomic::UMax, &[3]),
            Op::AtomicFAddEXT => (Atomic::FAdd, &[3]),
            Op::AtomicFMinEXT => (Atomic::FMin, &[3]),
            Op::AtomicFMaxEXT => (Atomic::FMax, &[3]),
            Op::AtomicExchange => (Atomic::Exchange, &[3]),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                (Atomic::CompareExchange, &[5, 4])
            }
            // A load leaves what it finds, and a store does not look.
            Op::AtomicLoad => (Atomic::Or, &[]),
            Op::AtomicStore => (Atomic::Exchange, &[3]),
            Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => (Atomic::Exchange, &[]),
            op => return Err(unsupported(format_args!("Op{op:?}"))),
        };
        let ty = match source.op {
            Op::AtomicStore => self.operand(source, 3).map(|value| self.kernel.ty(value))?,
            Op::AtomicFlagTestAndSet => Scalar::I32.into(),
            _ => ty?,
        };
        if ty.bytes() != 4 && (ty.bytes() != 8 || op.is_float()) {
            return Err(unsupported(format_args!("a {}-bit atomic operation", 8 * ty.bytes())));
        }
        self.follow(source, 0, 1)?;
        let mut operands = vec![self.operand(source, 0)?];
        for &index in data {
            let value = self.operand(source, index)?;
            operands.push(if op.is_float() {
                value
            } else {
                self.builder().formula([value], |[x]| x.bits())
            });
        }
        let implied = u64::from(!matches!(source.op, Op::AtomicLoad | Op::AtomicFlagClear));
        let integer = ty.element().as_integer();
        operands.extend(data.is_empty().then(|| self.kernel.constant(integer, implied)));

        let mut semantics = self.semantics(source, 2)?;
        if op == Atomic::CompareExchange {
            semantics |= self.semantics(source, 3)?;
        }
        // An atomic orders its own kind of memory without saying so.
        semantics |= match self.kernel.ty(operands[0]).space() {
            Some(Space::Local) => MemorySemantics::WORKGROUP_MEMORY,
            Some(Space::Generic) => {
                MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY
            }
            _ => MemorySemantics::CROSS_WORKGROUP_MEMORY,
        };
        let [before, after] = [RELEASES, ACQUIRES].map(|orders| {
            if semantics.intersects(orders) { fenced(semantics) } else { Fenced::Neither }
        });
        let (moved, mut b) = (self.kernel.ty(operands[1]), self.builder());
        b.fence(before);
        let old = b.inst(crate::Op::Atomic(op), &operands, moved);
        b.fence(after);
        Ok(b.formula([old], |[old]| match source.op {
            Op::AtomicFlagTestAndSet => old.is(Compare::Ne, 0),
            _ => old.reinterpret(ty.element()),
        }))
    }

    /// Semantics that are chosen at run time are taken to be the strongest.
    fn semantics(&mut self, source: Source<'_>, index: usize) -> Result<MemorySemantics> {
        let value = self.operand(source, index)?;
        let bits = self.kernel.as_constant(value);
        Ok(MemorySemantics::from_bits_truncate(bits.map_or(u32::MAX, |bits| bits as u32)))
    }
}

fn fenced(semantics: MemorySemantics) -> Fenced {
    Fenced::new(
        semantics.contains(MemorySemantics::WORKGROUP_MEMORY),
        semantics.intersects(
            MemorySemantics::CROSS_WORKGROUP_MEMORY
                | MemorySemantics::UNIFORM_MEMORY
                | MemorySemantics::IMAGE_MEMORY,
        ),
    )
}
