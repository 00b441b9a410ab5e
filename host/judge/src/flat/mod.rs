//! A kernel as steps on rows. A *row* holds one element of a value, for each lane of a wave.
//!
//! Invariants:
//! - The bits of an element are zero-extended to 64.
//! - Nothing that the source does is left out, but arithmetic that nothing uses, and the elements of a
//!   vector that a load brings along unasked.
//! - A step's result is none of its sources.

mod lower;
mod pointers;
mod provenance;
mod rows;

use arrayvec::ArrayVec;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use genlab_ir::interpret::element::Elementwise;
use genlab_ir::{
    Atomic, Axis, Block, Check, Fenced, ImageKind, ImageOp, Position, Query, Scalar, Space,
    SubGroup,
};

pub use lower::flatten;

/// The bits of a pointer to an array that hold the offset. Those above number the array, from 1.
pub const OFFSET_BITS: u32 = 20;

/// A generic pointer has these bits if it leads to an array, whose own pointer is its low half.
/// They are far enough from that for no offset to change the highest.
pub const fn generic_tag(space: Space) -> u64 {
    match space {
        Space::Private => 1 << TAG_SHIFT | 1 << 40,
        Space::Local => 2 << TAG_SHIFT | 1 << 40,
        Space::Global | Space::Argument(_) | Space::Generic => 0,
    }
}

/// Where the tag of a generic pointer starts.
pub const TAG_SHIFT: u32 = 60;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Row(u32);
entity_impl!(Row);

/// A buffer, a table or an array. The first are the kernel's parameters, in order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ObjectId(u32);
entity_impl!(ObjectId);

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct SiteId(u32);
entity_impl!(SiteId);

impl SiteId {
    /// The bits that any of them fits in.
    pub const BITS: u32 = 19;
    pub const FIRST: Self = Self(0);
}

pub struct Flat {
    pub name: String,
    pub blocks: SecondaryMap<Block, Steps>,
    /// The block that runs at each turn. Lanes that wait at the earliest go first.
    pub turns: Vec<Block>,
    pub row_count: usize,
    /// The rows that no step writes.
    pub inputs: Vec<(Row, Input)>,
    pub objects: PrimaryMap<ObjectId, Declared>,
    pub sites: PrimaryMap<SiteId, Site>,
    pub checks: Vec<Check>,
    pub sub_group_size: u32,
    /// Whether some write may reach any buffer.
    pub writes_anywhere: bool,
    pub has_unsettled_meetings: bool,
}

/// A block. Its last step is [`Kind::Leave`].
#[derive(Clone, Default)]
pub struct Steps {
    pub steps: Vec<Step>,
    pub edges: Vec<Edge>,
}

#[derive(Clone)]
pub struct Edge {
    /// The bits of the chooser that lead here. The last edge has none, and takes all that are left.
    pub case: Option<u64>,
    /// What gives the phis their values.
    pub copies: Vec<Step>,
    pub turn: usize,
}

#[derive(Clone)]
pub struct Step {
    pub kind: Kind,
    pub sources: ArrayVec<Row, 7>,
    pub result: Option<Row>,
    pub site: SiteId,
    /// Whether lanes that are elsewhere may still need what they have in the result's row.
    pub is_lasting: bool,
}

/// What a step does. The sources are listed in brackets.
#[derive(Clone, Copy)]
pub enum Kind {
    Compute(Computation),
    /// `[x]`.
    Copy,
    /// `[x, condition]`: `x`, which is open where the condition fails.
    FixedIf,
    Query(Query, Axis),
    SubGroup(SubGroup, Scalar),
    /// `[pointer]`. A load that `is_asked_for` counts even if nothing uses it.
    Load {
        access: Access,
        is_asked_for: bool,
    },
    /// `[pointer, x]`.
    Store(Access),
    /// `[pointer, operands...]`.
    Atomic(Atomic, Access),
    /// `[pointer]`: so many bytes there are as if never written.
    Clear(Target, u32),
    /// `[coordinates..., colour...]`, giving this component.
    Image(ImageOp, Scalar, usize),
    /// `[index]`, under the [`Check::Subscript`] with this number.
    Subscript(u32),
    /// `[pointer, start]`: so many bytes are about to be accessed, under this [`Check::Member`].
    Within {
        member: u32,
        bytes: u32,
    },
    /// `[pointer]`.
    Aligned(u32),
    /// `[x]`, which `printf` is given.
    Print,
    /// As [`Check::Copy`], with where its two pointers lead.
    AsyncCopy(u32, [Target; 2]),
    /// As [`Check::Wait`].
    Wait,
    Fence(Fenced),
    SubGroupBarrier(Fenced),
    Barrier(Fenced),
    /// `[chooser]`, if there are several edges.
    Leave,
}

/// An operation on the elements of some rows.
#[derive(Clone, Copy)]
pub struct Computation {
    pub it: Elementwise,
    pub latitude: Latitude,
    /// Whether the types of its operands, and of its result, fit in dwords.
    pub takes_dwords: bool,
    pub gives_dwords: bool,
}

impl Computation {
    fn new(it: Elementwise, latitude: Latitude) -> Self {
        Self { it, latitude, takes_dwords: it.from.bytes() <= 4, gives_dwords: it.to.bytes() <= 4 }
    }
}

/// When a compiler may give another result than we do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Latitude {
    Never,
    OnOverflow,
    /// If the product of the first two operands is not exact.
    OnRounding,
    Always,
}

/// Where a pointer leads.
#[derive(Clone, Copy)]
pub struct Target {
    pub space: Space,
    /// The object that it was made from, if it can be only one.
    pub object: Option<ObjectId>,
}

/// One element, at a distance from a pointer.
#[derive(Clone, Copy)]
pub struct Access {
    pub target: Target,
    pub ty: Scalar,
    pub displacement: u32,
}

#[derive(Clone, Copy)]
pub enum Input {
    Constant(u64),
    Open,
    /// These bits were never set.
    Unset(SiteId, u64),
    /// A part of the argument at a position.
    Argument {
        position: usize,
        offset: usize,
        bytes: usize,
    },
    Address(ObjectId),
}

/// An object, as far as the kernel knows it.
pub struct Declared {
    /// As the front end spells it, which may be not at all.
    pub name: String,
    pub content: Content,
    pub alignment: u32,
    pub is_written: bool,
}

pub enum Content {
    /// Whatever the launch passes, which may be an image.
    Argument(Option<ImageKind>),
    Array(Space, u32),
    Table(Vec<u8>),
    /// The program's variables, with what they start as.
    Variables(Vec<u8>),
}

/// An instruction that a report may name.
pub struct Site {
    pub position: Option<Position>,
    pub role: Role,
}

pub enum Role {
    Other,
    /// The declaration of the variable with this name.
    Declaration(String),
    Atomic {
        op: Atomic,
        is_result_used: bool,
    },
}

impl Kind {
    fn has_effect(self) -> bool {
        match self {
            Self::Compute(..) | Self::Copy | Self::FixedIf | Self::Query(..) => false,
            Self::SubGroup(..) => false,
            Self::Load { is_asked_for, .. } => is_asked_for,
            Self::Image(op, ..) => op.action == genlab_ir::ImageAction::Write,
            _ => true,
        }
    }
}
