//! What a driver must know to launch a kernel.

use std::collections::BTreeMap;

use crate::{ImageAccess, ImageKind, Isa, Property, SamplerSlot, Walker};

/// The number of work-items in one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SimdWidth {
    /// Eight.
    Simd8 = 8,
    /// Sixteen.
    Simd16 = 16,
    /// Thirty-two.
    Simd32 = 32,
}

impl SimdWidth {
    /// The width as a number.
    pub const fn lanes(self) -> u32 {
        self as u32
    }

    /// The inverse of [`Self::lanes`].
    pub const fn from_lanes(lanes: u32) -> Option<Self> {
        match lanes {
            8 => Some(Self::Simd8),
            16 => Some(Self::Simd16),
            32 => Some(Self::Simd32),
            _ => None,
        }
    }
}

/// The order in which a group's work-items fill the channels of its threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WalkOrder([u8; 3]);

impl WalkOrder {
    /// x changes fastest, then y.
    pub const XYZ: Self = Self([0, 1, 2]);

    /// The order that starts with these dimensions, fastest first, or `None` if one is past z.
    ///
    /// Intel pads a shorter list with zeros, so a repeat counts for nothing.
    pub fn new(dimensions: [u32; 3]) -> Option<Self> {
        let mut order = [0, 1, 2];
        order.sort_by_key(|&axis| dimensions.iter().position(|&it| it == axis.into()).unwrap_or(3));
        dimensions.iter().all(|&dimension| dimension < 3).then_some(Self(order))
    }

    /// The dimensions, fastest first.
    pub fn dimensions(self) -> [u32; 3] {
        self.0.map(u32::from)
    }

    /// The local id of the work-item at a position in a group of this size.
    pub fn local_id(self, mut position: u32, size: [u32; 3]) -> [u32; 3] {
        let mut id = [0; 3];
        for axis in self.0.map(usize::from) {
            (id[axis], position) = (position % size[axis], position / size[axis]);
        }
        id
    }

    /// The inverse of [`Self::local_id`].
    pub fn position(self, id: [u32; 3], size: [u32; 3]) -> u32 {
        let axes = self.0.map(usize::from);
        axes.iter().rfold(0, |position, &axis| position * size[axis] + id[axis])
    }
}

/// A kernel's machine code, with the description of how to launch it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    /// How to launch it.
    pub info: KernelInfo,
    /// Its machine code, entered at byte 0.
    pub code: Vec<u8>,
}

/// How a kernel expects its threads to be set up: the content of its `.ze_info` entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelInfo {
    /// The name in the source.
    pub name: String,
    /// The instruction set of its code.
    pub isa: Isa,
    /// The dispatch width.
    pub simd: SimdWidth,
    /// The source-level arguments, in order.
    pub arguments: Vec<ArgumentInfo>,
    /// How many of the local ids x, y and z follow r0.
    pub local_id_dimensions: u32,
    /// Which work-item each channel gets.
    pub walk_order: WalkOrder,
    /// The fields of the cross-thread data.
    pub payload: Vec<PayloadField>,
    /// The buffers and images that are reached through the binding table.
    pub bindings: Vec<Binding>,
    /// The binding table entries for buffers that are not arguments, each with its buffer's address.
    pub implicit_bindings: BTreeMap<u8, PayloadContent>,
    /// The fields of the cross-thread data that say where a surface is in the bindless heap, each with
    /// its buffer's address as the content.
    pub bindless: Vec<PayloadField>,
    /// Its samplers.
    pub samplers: Vec<SamplerSlot>,
    /// Bytes of cross-thread data that a thread starts with, where it loads the rest itself.
    pub inline_bytes: u32,
    /// Whether it calls functions through a stack. They find the launch's sizes in memory.
    pub has_stack_calls: bool,
    /// Bytes of static local memory. Local arguments follow them.
    pub local_bytes: u32,
    /// Whether a [`PayloadContent::LocalOffset`] counts from the start of local memory.
    pub has_absolute_local_offsets: bool,
    /// Bytes of scratch memory for each thread, for private arrays and spills.
    pub scratch_bytes: u32,
    /// Bytes for each thread at [`PayloadContent::PrivateBase`].
    pub stateless_private_bytes: u32,
    /// Whether its threads wait for each other.
    pub uses_barrier: bool,
    /// From `reqd_work_group_size`.
    pub required_group_size: Option<[u32; 3]>,
    /// From `work_group_size_hint`.
    pub group_size_hint: Option<[u32; 3]>,
    /// From `intel_reqd_sub_group_size`.
    pub required_sub_group_size: Option<u32>,
    /// From `vec_type_hint`.
    pub vector_type_hint: Option<String>,
    /// The strings that `printf` records name by number, as in the legacy container. Without any,
    /// records hold addresses.
    pub printf_strings: BTreeMap<u32, Vec<u8>>,
}

impl KernelInfo {
    /// A kernel that takes nothing and needs no memory.
    pub fn new(name: impl Into<String>, isa: Isa, simd: SimdWidth) -> Self {
        Self {
            name: name.into(),
            isa,
            simd,
            arguments: Vec::new(),
            local_id_dimensions: 0,
            walk_order: WalkOrder::XYZ,
            payload: Vec::new(),
            bindings: Vec::new(),
            implicit_bindings: BTreeMap::new(),
            bindless: Vec::new(),
            samplers: Vec::new(),
            inline_bytes: 0,
            has_stack_calls: false,
            local_bytes: 0,
            has_absolute_local_offsets: false,
            scratch_bytes: 0,
            stateless_private_bytes: 0,
            uses_barrier: false,
            required_group_size: None,
            group_size_hint: None,
            required_sub_group_size: None,
            vector_type_hint: None,
            printf_strings: BTreeMap::new(),
        }
    }

    /// The registers that hold one dimension's local ids, which are words.
    pub const fn local_id_registers(&self) -> u32 {
        (2 * self.simd.lanes()).div_ceil(self.isa.grf_bytes())
    }

    /// The register that holds the first local id of dimension `dimension`.
    pub const fn local_id_register(&self, dimension: u32) -> u32 {
        1 + dimension * self.local_id_registers()
    }

    /// The register where the cross-thread data starts, once it is loaded.
    pub const fn cross_thread_register(&self) -> u32 {
        match (self.local_id_dimensions, self.isa.walker()) {
            // Its driver sends at least one register for each thread.
            (0, Walker::Gpgpu) => 2,
            (dimensions, _) => self.local_id_register(dimensions),
        }
    }

    /// Bytes of cross-thread data. Intel's driver pads them to a multiple of eight dwords.
    pub fn cross_thread_bytes(&self) -> u32 {
        let fields = self.payload.iter().chain(&self.bindless);
        let end = fields.map(|field| field.offset.saturating_add(field.bytes)).max().unwrap_or(0);
        end.checked_next_multiple_of(size_of::<[u32; 8]>() as u32).unwrap_or(u32::MAX)
    }

    /// Whether Intel's compiler would have dropped its barriers, as it does where a kernel requires a
    /// group of one thread.
    pub const fn has_no_barriers_for(&self, group_threads: u32) -> bool {
        self.required_group_size.is_some() && group_threads == 1 && !self.uses_barrier
    }

    /// The room for the *implicit arguments*, which tell a function on the stack about the launch.
    /// They come first in the indirect data.
    pub const fn implicit_argument_bytes(&self) -> u32 {
        if self.has_stack_calls { 192 } else { 0 }
    }
}

/// A kernel argument as the source declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentInfo {
    /// The name in the source.
    pub name: String,
    /// What the host passes.
    pub kind: ArgumentKind,
    /// The OpenCL C type, such as `uint4*`.
    pub type_name: String,
    /// The size of the argument itself: 8 for a pointer.
    pub bytes: u32,
    /// Any of `const`, `restrict` and `volatile`.
    pub qualifiers: Vec<String>,
}

impl ArgumentInfo {
    /// An argument with the given description.
    pub fn new(name: String, kind: ArgumentKind, type_name: String, bytes: u32) -> Self {
        Self { name, kind, type_name, bytes, qualifiers: Vec::new() }
    }
}

/// What the host passes for an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// Bytes, copied into the cross-thread data.
    Value,
    /// A `global` pointer.
    GlobalBuffer,
    /// A `constant` pointer.
    ConstantBuffer,
    /// A `local` pointer, for which the host gives only a size.
    Local,
    /// An image.
    Image(ImageKind, ImageAccess),
    /// A sampler.
    Sampler,
}

/// `bytes` bytes at `offset` in the cross-thread data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PayloadField {
    /// Where it starts.
    pub offset: u32,
    /// Its size, which can exceed that of its content.
    pub bytes: u32,
    /// What goes there.
    pub content: PayloadContent,
}

/// What the driver writes into a field of the cross-thread data. Sizes are three `u32`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum PayloadContent {
    /// The global id of the first work-item.
    GlobalOffset,
    /// Work-items in the launch.
    GlobalSize,
    /// Work-items in this work-group.
    LocalSize,
    /// Work-items in a full work-group.
    EnqueuedLocalSize,
    /// Work-groups in the launch.
    GroupCount,
    /// 1, 2 or 3.
    WorkDimensions,
    /// Part of a by-value argument, from `source_offset`.
    Value { argument: u32, source_offset: u32 },
    /// A buffer's 64-bit address. In a bindless field, it may stand for an image.
    BufferAddress { argument: u32 },
    /// The distance from a buffer's surface to its pointer.
    BufferOffset { argument: u32 },
    /// A buffer's size in bytes, as 64 bits.
    BufferSize { argument: u32 },
    /// A local argument's offset, by default from the end of static local memory.
    LocalOffset { argument: u32, alignment: u32 },
    /// Something about an image or a sampler, as 32 bits.
    Property { argument: u32, property: Property },
    /// Where the state of this entry of [`KernelInfo::samplers`] is.
    SamplerState { slot: u32 },
    /// The 64-bit address of stateless private memory.
    PrivateBase,
    /// The 64-bit address of the [implicit arguments](KernelInfo::implicit_argument_bytes).
    ImplicitArguments,
    /// The 64-bit address of the buffer that `printf` fills.
    PrintfBuffer,
    /// The 64-bit address of the program's `constant` variables.
    ConstantData,
    /// The same for its `global` variables.
    GlobalData,
    /// A 64-bit number, which is what a loader turns those two into.
    Literal(u64),
}

/// A binding table entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// The index that messages name.
    pub index: u8,
    /// The position of the argument.
    pub argument: u32,
}
