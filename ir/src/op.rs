//! The operations, with their names in the text form.

use std::fmt;

use crate::named::named;
use crate::{ImageAction, ImageOp, Math, Scalar, Space};

named! {
    /// An operation on each element of one operand.
    Unary {
        Not "not" "Bitwise complement, of integers or booleans.",
        Clz "clz" "Leading zero bits; the width for zero.",
        Popcount "popcount" "Set bits.",
        FNeg "fneg" "Flips the sign.",
        FAbs "fabs" "Clears the sign.",
        FSqrt "fsqrt" "IEEE square root, to nearest even.",
        Floor "floor" "Rounds down to an integer.",
        Ceil "ceil" "Rounds up to an integer.",
        FTrunc "ftrunc" "Rounds toward zero to an integer.",
        Rint "rint" "Rounds to the nearest integer, ties to even.",
    }
}

impl Unary {
    /// Whether it takes floats rather than integers.
    pub const fn is_float(self) -> bool {
        !matches!(self, Self::Not | Self::Clz | Self::Popcount)
    }
}

named! {
    /// An operation on corresponding elements of two operands of one type.
    Binary {
        Add "add" "Wrapping sum.",
        Sub "sub" "Wrapping difference.",
        Mul "mul" "Low half of the product.",
        SMulHi "smulhi" "High half of the signed product.",
        UMulHi "umulhi" "High half of the unsigned product.",
        SDiv "sdiv" "Signed quotient, toward zero. Traps on zero and on overflow.",
        UDiv "udiv" "Unsigned quotient. Traps on zero.",
        SRem "srem" "Remainder with the dividend's sign. Traps where `sdiv` does.",
        URem "urem" "Unsigned remainder. Traps on zero.",
        And "and" "Bitwise and, of integers or booleans.",
        Or "or" "Bitwise or, of integers or booleans.",
        Xor "xor" "Bitwise exclusive or, of integers or booleans.",
        Shl "shl" "Left shift by the count modulo the width.",
        LShr "lshr" "Logical right shift by the count modulo the width.",
        AShr "ashr" "Arithmetic right shift by the count modulo the width.",
        SMin "smin" "Signed minimum.",
        SMax "smax" "Signed maximum.",
        UMin "umin" "Unsigned minimum.",
        UMax "umax" "Unsigned maximum.",
        FAdd "fadd" "IEEE sum, to nearest even.",
        FSub "fsub" "IEEE difference, to nearest even.",
        FMul "fmul" "IEEE product, to nearest even.",
        FDiv "fdiv" "IEEE quotient, to nearest even.",
        FMin "fmin" "Minimum. One NaN gives the other operand, and -0 is below +0.",
        FMax "fmax" "Maximum. One NaN gives the other operand, and -0 is below +0.",
    }
}

impl Binary {
    /// Whether it takes floats rather than integers.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FMin | Self::FMax)
    }

    /// Whether it also takes booleans.
    pub const fn is_logic(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor)
    }

    /// Whether it divides, and so can trap.
    pub const fn is_division(self) -> bool {
        matches!(self, Self::SDiv | Self::UDiv | Self::SRem | Self::URem)
    }

    /// The operand that leaves the other as it is, if a sub-group can combine values by it.
    pub const fn identity(self, ty: Scalar) -> Option<u64> {
        let infinity = (ty.sign_bit() - 1) >> ty.fraction_bits() << ty.fraction_bits();
        Some(match self {
            Self::Add | Self::Or | Self::Xor | Self::UMax | Self::FAdd => 0,
            Self::Mul => 1,
            Self::And | Self::UMin => ty.mask(),
            Self::SMin => ty.sign_bit() - 1,
            Self::SMax => ty.sign_bit(),
            Self::FMin => infinity,
            Self::FMax => infinity | ty.sign_bit(),
            _ => return None,
        })
    }

    /// Whether it reads its operands as signed integers.
    pub const fn is_signed(self) -> bool {
        use Binary::*;
        matches!(self, SMulHi | SDiv | SRem | AShr | SMin | SMax)
    }
}

named! {
    /// A comparison of corresponding elements, giving booleans.
    Compare {
        Eq "eq" "Equal integers, booleans or pointers.",
        Ne "ne" "Unequal integers, booleans or pointers.",
        SLt "slt" "Signed less.",
        SLe "sle" "Signed less or equal.",
        SGt "sgt" "Signed greater.",
        SGe "sge" "Signed greater or equal.",
        ULt "ult" "Unsigned less.",
        ULe "ule" "Unsigned less or equal.",
        UGt "ugt" "Unsigned greater.",
        UGe "uge" "Unsigned greater or equal.",
        FEq "feq" "Equal; false with a NaN.",
        FNe "fne" "Unequal; true with a NaN.",
        FLt "flt" "Less; false with a NaN.",
        FLe "fle" "Less or equal; false with a NaN.",
        FGt "fgt" "Greater; false with a NaN.",
        FGe "fge" "Greater or equal; false with a NaN.",
    }
}

impl Compare {
    /// Whether it takes floats.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FEq | Self::FNe | Self::FLt | Self::FLe | Self::FGt | Self::FGe)
    }

    /// Whether it reads its operands as signed integers.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::SLt | Self::SLe | Self::SGt | Self::SGe)
    }
}

named! {
    /// The direction in which an inexact conversion goes.
    Rounding {
        NearestEven "rte" "To the nearest value, ties to even.",
        TowardZero "rtz" "Toward zero.",
        Up "rtp" "Toward positive infinity.",
        Down "rtn" "Toward negative infinity.",
    }
}

named! {
    /// A conversion of each element to the result's element type.
    Cast {
        Trunc "trunc" "To a narrower integer.",
        ZExt "zext" "An integer or boolean to a wider integer, with zeros.",
        SExt "sext" "An integer or boolean to a wider integer, with its sign.",
        SToF "stof" "A signed integer to a float.",
        UToF "utof" "An unsigned integer to a float.",
        FToS "ftos" "A float to a signed integer: truncated and clamped, with NaN giving 0.",
        FToU "ftou" "A float to an unsigned integer: truncated and clamped, with NaN giving 0.",
        FToF "ftof" "A float to one of another width.",
    }
}

impl Cast {
    /// Whether its result is a float, and so depends on a [`Rounding`].
    pub const fn rounds(self) -> bool {
        matches!(self, Self::SToF | Self::UToF | Self::FToF)
    }
}

named! {
    /// An indivisible update of an `i32`, an `i64` or an `f32` in global or local memory. It yields the old value.
    Atomic {
        Add "add" "Adds.",
        Sub "sub" "Subtracts.",
        And "and" "Bitwise and.",
        Or "or" "Bitwise or.",
        Xor "xor" "Bitwise exclusive or.",
        SMin "smin" "Signed minimum.",
        SMax "smax" "Signed maximum.",
        UMin "umin" "Unsigned minimum.",
        UMax "umax" "Unsigned maximum.",
        Exchange "xchg" "Replaces.",
        CompareExchange "cmpxchg" "Takes the expected value, then the one that replaces it.",
        FAdd "fadd" "Adds floats.",
        FMin "fmin" "Minimum of floats.",
        FMax "fmax" "Maximum of floats.",
    }
}

impl Atomic {
    /// Whether it takes floats rather than integers.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FMin | Self::FMax)
    }
}

named! {
    /// The signs of the bytes of a packed dot product, and what its sum does on overflow.
    Dot {
        Unsigned "uu" "Both operands are unsigned.",
        Signed "ss" "Both are signed.",
        UnsignedSigned "us" "Only the second is signed.",
        SignedUnsigned "su" "Only the first is signed.",
        UnsignedClamped "uu.sat" "As `uu`, clamped to an unsigned `i32`.",
        SignedClamped "ss.sat" "As `ss`, clamped to a signed `i32`.",
        UnsignedSignedClamped "us.sat" "As `us`, clamped to a signed `i32`.",
        SignedUnsignedClamped "su.sat" "As `su`, clamped to a signed `i32`.",
    }
}

impl Dot {
    /// Whether the bytes of each operand are signed.
    pub const fn signs(self) -> [bool; 2] {
        let name = self.name().as_bytes();
        [name[0] == b's', name[1] == b's']
    }

    /// Whether the sum is clamped rather than wrapped.
    pub const fn is_clamped(self) -> bool {
        self.name().len() > 2
    }
}

/// What the *active* work-items of a sub-group do together: those that reach the instruction on the
/// same trip of each loop around it. The operands are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubGroup {
    /// The work-item's *lane*: its position in its sub-group.
    Lane,
    /// `[condition]`: an `i32` with a bit for each active lane in which it holds.
    Ballot,
    /// `[x]`: `x` of the first active lane.
    First,
    /// `[x, lane]`: `x` of an active lane, which all must agree on.
    Broadcast,
    /// `[x, lane]`: `x` of any lane. It is undefined unless that is active.
    Shuffle,
    /// `[x, mask]`: the same, of the lane whose number differs in the bits of the mask.
    ShuffleXor,
    /// `[pointer]`: element `i` is number `i * size + lane` there. All lanes must be active, and agree.
    BlockRead,
    /// `[x]`: `x` of all active lanes, combined.
    Reduce(Binary),
    /// `[x]`: the same, of those up to this one.
    Scan(Binary),
    /// `[x]`: the same, of those before this one.
    ExclusiveScan(Binary),
    /// `[x]`: the same, of those in this one's run of so many lanes.
    Cluster(Binary, u8),
}

impl SubGroup {
    const PLAIN: [(Self, &str); 7] = [
        (Self::Lane, "lane"),
        (Self::Ballot, "ballot"),
        (Self::First, "first"),
        (Self::Broadcast, "broadcast"),
        (Self::Shuffle, "shuffle"),
        (Self::ShuffleXor, "shuffle_xor"),
        (Self::BlockRead, "block_read"),
    ];

    /// How it combines the values of lanes, if it does.
    pub const fn combiner(self) -> Option<Binary> {
        match self {
            Self::Reduce(op) | Self::Scan(op) | Self::ExclusiveScan(op) | Self::Cluster(op, _) => {
                Some(op)
            }
            _ => None,
        }
    }

    fn named(text: &str) -> Option<Self> {
        let Some((head, op)) = text.split_once('.') else {
            return Self::PLAIN.iter().find(|(_, name)| *name == text).map(|&(op, _)| op);
        };
        let op = Binary::named(op)?;
        Some(match head {
            "reduce" => Self::Reduce(op),
            "scan" => Self::Scan(op),
            "exclusive_scan" => Self::ExclusiveScan(op),
            _ => Self::Cluster(op, head.strip_prefix("cluster")?.parse().ok()?),
        })
    }
}

impl fmt::Display for SubGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Reduce(op) => write!(f, "reduce.{}", op.name()),
            Self::Scan(op) => write!(f, "scan.{}", op.name()),
            Self::ExclusiveScan(op) => write!(f, "exclusive_scan.{}", op.name()),
            Self::Cluster(op, lanes) => write!(f, "cluster{lanes}.{}", op.name()),
            _ => f.write_str(Self::PLAIN.iter().find(|(op, _)| op == self).ok_or(fmt::Error)?.1),
        }
    }
}

named! {
    /// A fact about the launch, as an `i32`.
    Query {
        GlobalId "global_id" "The work-item's position in the launch, global offset included.",
        LocalId "local_id" "The work-item's position in its group.",
        GroupId "group_id" "The group's position in the launch.",
        GlobalSize "global_size" "Work-items in the launch.",
        LocalSize "local_size" "Work-items in a group.",
        GroupCount "group_count" "Groups in the launch.",
        GlobalOffset "global_offset" "The global id of the first work-item.",
        Dimensions "dimensions" "How many axes the launch has; the same along each.",
    }
}

named! {
    /// A dimension of the launch.
    Axis {
        X "x" "The first.",
        Y "y" "The second.",
        Z "z" "The third.",
    }
}

named! {
    /// The memory whose accesses a barrier or a fence orders.
    Fenced {
        Neither "none" "No memory.",
        Local "local" "Local memory.",
        Global "global" "Buffers.",
        Both "both" "Local memory and buffers.",
    }
}

impl Fenced {
    /// The one that covers just these.
    pub const fn new(local: bool, global: bool) -> Self {
        match (local, global) {
            (false, false) => Self::Neither,
            (true, false) => Self::Local,
            (false, true) => Self::Global,
            (true, true) => Self::Both,
        }
    }

    /// Whether it orders the accesses to a space.
    pub const fn covers(self, space: Space) -> bool {
        match space {
            Space::Local => matches!(self, Self::Local | Self::Both),
            Space::Global | Space::Argument(_) => matches!(self, Self::Global | Self::Both),
            Space::Private => false,
            Space::Generic => matches!(self, Self::Both),
        }
    }
}

named! {
    /// Global memory that a kernel gets without a parameter.
    Provided {
        Globals "globals" "The program's variables, which start as [`Kernel::globals`](crate::Kernel::globals).",
        Prints "prints" "The buffer that [`Op::Print`] fills.",
    }
}

impl Provided {
    /// The size of [`Self::Prints`].
    pub const PRINT_BYTES: u32 = 4 << 20;
}

/// What an instruction does. The operands are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `[x]`.
    Unary(Unary),
    /// `[x, y]`.
    Binary(Binary),
    /// `[x, y, z]`: `x * y + z`, rounded once.
    Fma,
    /// `[x]` or `[x, y]`, and then perhaps a *proposal*: what a compiler means to compute in its place.
    /// That changes no result, but traps unless it is within the function's bound.
    Math(Math),
    /// `[x, y]`.
    Compare(Compare),
    /// `[condition, if true, if false]`. The condition is one boolean, or one for each element.
    Select,
    /// `[x]`. The rounding is to nearest even unless [`Cast::rounds`].
    Cast(Cast, Rounding),
    /// `[x]`: the same bytes as another type, elements in little-endian order.
    Bitcast,
    /// `[vector, index]`. The index is an `i32`, and traps out of range.
    Extract,
    /// `[vector, element, index]`: the vector with one element replaced.
    Insert,
    /// `[pointer, bytes]`, where `bytes` is an integer as wide as the pointer.
    Offset,
    /// `[pointer]`, which must be aligned to the element size.
    Load,
    /// `[pointer, value]`.
    Store,
    /// `[pointer, operands...]`.
    Atomic(Atomic),
    /// Waits for the whole work-group, and orders its accesses to some memory.
    Barrier(Fenced),
    /// Other work-items see this one's earlier accesses to some memory before its later ones.
    Fence(Fenced),
    /// No operands.
    Query(Query, Axis),
    /// `[x, y, sum]`: `sum` plus the four products of the bytes of `x` and `y`. All are `i32`.
    Dot(Dot),
    /// `[pointer]`: the same place as a generic pointer.
    Generic,
    /// `[generic pointer]`: the same place as a pointer of the result's space, or null if it is elsewhere.
    Specific,
    /// `[generic pointer]`: whether it points into a global, a local or a private space.
    PointsTo(Space),
    /// Needs the kernel to fix its sub-group size.
    SubGroup(SubGroup),
    /// No operands. It gives a global pointer.
    Address(Provided),
    /// `[parameter]`, which has a [size](crate::Parameter::size): the integer at this byte of its argument.
    Member(u16),
    /// `[x]`: an argument of the print that follows, after any more of these.
    PrintArgument,
    /// `[format]`: OpenCL's `printf`.
    Print,
    /// The kernel itself has these, and no function.
    Image(ImageOp),
    /// `[arguments...]`: runs the kernel's function at this position.
    Call(u8),
    /// `[x]`: what a function gives. It stands last in a block that returns.
    Yield,
    /// The [`Check`](crate::Check) with this number. Only a [`Checked`](crate::Checked) kernel has these.
    Check(u32),
}

impl Op {
    /// A conversion that rounds to nearest even, if at all.
    pub const fn cast(cast: Cast) -> Self {
        Self::Cast(cast, Rounding::NearestEven)
    }

    /// Whether the instruction must run even when its result is unused.
    pub const fn has_effect(self) -> bool {
        match self {
            Self::Load | Self::SubGroup(_) => false,
            Self::Image(op) => matches!(op.action, ImageAction::Write),
            _ => !self.is_pure(),
        }
    }

    /// Whether the work-items of a sub-group meet at it, so that it matters which of them are there.
    pub const fn is_meeting(self) -> bool {
        matches!(self, Self::SubGroup(op) if !matches!(op, SubGroup::Lane))
    }

    /// Whether the result depends on the operands alone, so that the instruction may be moved or
    /// merged with its like.
    pub const fn is_pure(self) -> bool {
        match self {
            Self::Load | Self::Store | Self::Atomic(_) | Self::Barrier(_) | Self::Fence(_) => false,
            Self::SubGroup(_) | Self::Call(_) | Self::Yield | Self::Check(_) => false,
            Self::PrintArgument | Self::Print | Self::Image(_) => false,
            Self::Unary(_)
            | Self::Binary(_)
            | Self::Fma
            | Self::Math(_)
            | Self::Compare(_)
            | Self::Select
            | Self::Cast(..)
            | Self::Bitcast
            | Self::Extract
            | Self::Insert
            | Self::Offset
            | Self::Dot(_)
            | Self::Generic
            | Self::Specific
            | Self::Address(_)
            | Self::Member(_)
            | Self::PointsTo(_)
            | Self::Query(..) => true,
        }
    }

    const PLAIN: [(Self, &str); 18] = [
        (Self::Fma, "fma"),
        (Self::Select, "select"),
        (Self::Bitcast, "bitcast"),
        (Self::Extract, "extract"),
        (Self::Insert, "insert"),
        (Self::Offset, "offset"),
        (Self::Load, "load"),
        (Self::Store, "store"),
        (Self::Barrier(Fenced::Both), "barrier"),
        (Self::Fence(Fenced::Both), "fence"),
        (Self::Generic, "generic"),
        (Self::Specific, "specific"),
        (Self::PointsTo(Space::Global), "is_global"),
        (Self::PointsTo(Space::Local), "is_local"),
        (Self::PointsTo(Space::Private), "is_private"),
        (Self::Yield, "yield"),
        (Self::PrintArgument, "print.argument"),
        (Self::Print, "print"),
    ];
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Unary(op) => f.write_str(op.name()),
            Self::Binary(op) => f.write_str(op.name()),
            Self::Compare(op) => f.write_str(op.name()),
            Self::Cast(op, Rounding::NearestEven) => f.write_str(op.name()),
            Self::Cast(op, rounding) => write!(f, "{}.{}", op.name(), rounding.name()),
            Self::Atomic(op) => write!(f, "atomic.{}", op.name()),
            Self::Math(function) => write!(f, "math.{}", function.name()),
            Self::Address(provided) => write!(f, "address.{}", provided.name()),
            Self::Member(offset) => write!(f, "member.{offset}"),
            Self::Image(op) => write!(f, "image.{op}"),
            Self::Check(number) => write!(f, "check.{number}"),
            Self::Dot(op) => write!(f, "dot.{}", op.name()),
            Self::SubGroup(op) => write!(f, "sub_group.{op}"),
            Self::Call(function) => write!(f, "call.{function}"),
            Self::PointsTo(space) => write!(f, "is_{space}"),
            Self::Query(query, axis) => write!(f, "{}.{}", query.name(), axis.name()),
            Self::Barrier(fenced) if fenced != Fenced::Both => {
                write!(f, "barrier.{}", fenced.name())
            }
            Self::Fence(fenced) if fenced != Fenced::Both => write!(f, "fence.{}", fenced.name()),
            _ => f.write_str(Self::PLAIN.iter().find(|(op, _)| op == self).ok_or(fmt::Error)?.1),
        }
    }
}

impl Op {
    /// The operation that prints as `text`.
    pub(crate) fn named(text: &str) -> Option<Self> {
        match text.split_once('.') {
            Some(("atomic", op)) => Atomic::named(op).map(Self::Atomic),
            Some(("math", function)) => Math::named(function).map(Self::Math),
            Some(("address", provided)) => Provided::named(provided).map(Self::Address),
            Some(("member", offset)) => offset.parse().ok().map(Self::Member),
            Some(("image", op)) => ImageOp::named(op).map(Self::Image),
            Some(("print", "argument")) => Some(Self::PrintArgument),
            Some(("dot", op)) => Dot::named(op).map(Self::Dot),
            Some(("sub_group", op)) => SubGroup::named(op).map(Self::SubGroup),
            Some(("call", function)) => function.parse().ok().map(Self::Call),
            Some(("barrier", fenced)) => Fenced::named(fenced).map(Self::Barrier),
            Some(("fence", fenced)) => Fenced::named(fenced).map(Self::Fence),
            Some((head, tail)) => {
                let query = Query::named(head).zip(Axis::named(tail));
                let cast = Cast::named(head).zip(Rounding::named(tail));
                query.map(|(q, axis)| Self::Query(q, axis)).or(cast.map(|(c, r)| Self::Cast(c, r)))
            }
            None => (Unary::named(text).map(Self::Unary))
                .or(Binary::named(text).map(Self::Binary))
                .or(Compare::named(text).map(Self::Compare))
                .or(Cast::named(text).map(Self::cast))
                .or(Self::PLAIN.iter().find(|(_, name)| *name == text).map(|&(op, _)| op)),
        }
    }
}
