//! What a send asks of a shared function.
#![allow(missing_docs)]

/// The meaning of a send's descriptors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Message {
    /// Tells the thread spawner that the thread is done.
    EndOfThread,
    /// Signals the work-group's barrier.
    Barrier,
    /// Orders earlier accesses; `commit` asks for a reply.
    Fence { commit: bool },
    /// Up to four consecutive dwords a lane. Bit `c` of `components` enables the one at `4 * c`.
    Untyped { access: Access, surface: Surface, lanes: Lanes, components: u8 },
    /// `count` consecutive elements of `element_bytes` a lane. Bytes share one dword a lane.
    Scattered { access: Access, surface: Surface, lanes: Lanes, element_bytes: u8, count: u8 },
    /// A read-modify-write of `bytes` bytes a lane.
    Atomic { operation: AtomicOperation, surface: Surface, lanes: Lanes, bytes: u8, returns: bool },
    /// Contiguous bytes at one address in the header.
    Block { access: Access, surface: Surface, size: BlockSize, dword_aligned: bool },
    /// 1, 2, 4 or 8 whole registers, `offset` registers into the thread's scratch memory.
    Scratch { access: Access, offset: u16, registers: u8, dword_masked: bool },
}

/// The direction of a memory message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
}

/// The address space of a memory message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Surface {
    /// 32-bit offsets into the buffer at this binding table index.
    Bound(u8),
    /// 32-bit offsets into shared local memory: index 254.
    Local,
    /// 32-bit stateless addresses, which reach scratch memory: index 255.
    Stateless32,
    /// 64-bit stateless addresses.
    Stateless64,
}

/// The number of lanes that a payload is laid out for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    Eight,
    Sixteen,
}

/// The size of a block message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockSize {
    /// 16 bytes, in the low half of a register.
    LowHalf,
    /// 16 bytes, in the high half of a register.
    HighHalf,
    /// 1, 2 or 4 whole registers.
    Registers(u8),
}

/// What an atomic message does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AtomicOperation {
    And = 1,
    Or,
    Xor,
    Exchange,
    Increment,
    Decrement,
    Add,
    Subtract,
    ReverseSubtract,
    SignedMax,
    SignedMin,
    UnsignedMax,
    UnsignedMin,
    /// The comparand comes first in the payload, then the new value.
    CompareExchange,
    /// Decrements, and returns the new value.
    PreDecrement,
}
