//! What a driver must know to launch a kernel.
#![allow(missing_docs)]

/// The number of work-items in one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum SimdWidth {
    Simd8 = 8,
    Simd16 = 16,
    Simd32 = 32,
}

impl SimdWidth {
    /// The width as a number.
    pub const fn lanes(self) -> u32 {
        self as u32
    }
}

/// A kernel's machine code, with the description of how to launch it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kernel {
    pub info: KernelInfo,
    pub code: Vec<u8>,
}

/// How a kernel expects its threads to be set up: the content of its `.ze_info` entry.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelInfo {
    pub name: String,
    pub simd: SimdWidth,
    /// The source-level arguments, in order.
    pub arguments: Vec<ArgumentInfo>,
    /// Whether local ids follow r0.
    pub has_local_ids: bool,
    /// The fields of the cross-thread data.
    pub payload: Vec<PayloadField>,
    /// The buffers that are reached through the binding table.
    pub bindings: Vec<Binding>,
    /// Bytes of static local memory. Local arguments follow them.
    pub local_bytes: u32,
    /// Bytes of scratch memory for each thread, for private arrays and spills.
    pub scratch_bytes: u32,
    /// Bytes for each thread at [`PayloadContent::PrivateBase`].
    pub stateless_private_bytes: u32,
    pub uses_barrier: bool,
    pub required_group_size: Option<[u32; 3]>,
}

impl KernelInfo {
    /// A kernel that takes nothing and needs no memory.
    pub fn new(name: impl Into<String>, simd: SimdWidth) -> Self {
        Self {
            name: name.into(),
            simd,
            arguments: Vec::new(),
            has_local_ids: false,
            payload: Vec::new(),
            bindings: Vec::new(),
            local_bytes: 0,
            scratch_bytes: 0,
            stateless_private_bytes: 0,
            uses_barrier: false,
            required_group_size: None,
        }
    }

    /// The register that holds the first local id of dimension `dimension`.
    pub const fn local_id_register(&self, dimension: u32) -> u32 {
        1 + dimension * self.simd.lanes().div_ceil(16)
    }

    /// The register where the cross-thread data starts. A driver sends at least one per-thread register.
    pub const fn cross_thread_register(&self) -> u32 {
        if self.has_local_ids { self.local_id_register(3) } else { 2 }
    }
}

/// A kernel argument as the source declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArgumentInfo {
    pub name: String,
    pub kind: ArgumentKind,
    /// The OpenCL C type, such as `uint4*`.
    pub type_name: String,
    /// The size of the argument itself: 8 for a pointer.
    pub bytes: u32,
}

impl ArgumentInfo {
    /// An argument with the given description.
    pub fn new(name: String, kind: ArgumentKind, type_name: String, bytes: u32) -> Self {
        Self { name, kind, type_name, bytes }
    }
}

/// What the host passes for an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgumentKind {
    Value,
    GlobalBuffer,
    ConstantBuffer,
    Local,
}

/// `bytes` bytes at `offset` in the cross-thread data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PayloadField {
    pub offset: u32,
    pub bytes: u32,
    pub content: PayloadContent,
}

/// What the driver writes into a field of the cross-thread data. Sizes are three `u32`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PayloadContent {
    GlobalOffset,
    GlobalSize,
    LocalSize,
    EnqueuedLocalSize,
    GroupCount,
    WorkDimensions,
    /// Part of a by-value argument, from `source_offset`.
    Value {
        argument: u32,
        source_offset: u32,
    },
    /// A buffer's 64-bit address.
    BufferAddress {
        argument: u32,
    },
    /// The distance from a buffer's surface to its pointer.
    BufferOffset {
        argument: u32,
    },
    /// A local argument's offset from the end of static local memory.
    LocalOffset {
        argument: u32,
        alignment: u32,
    },
    PrivateBase,
    PrintfBuffer,
}

/// A binding table entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub index: u8,
    pub argument: u32,
}
