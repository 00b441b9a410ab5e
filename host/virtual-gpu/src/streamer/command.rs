//! A command's dwords, and the table that says which command they are.

use std::ops::RangeInclusive;

use crate::memory::{AddressSpace, truncated};
use crate::stop::Stop;

/// Some dwords of a command or of state, read by the positions that Intel's manuals give.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(pub &'a [u32]);

impl<'a> Fields<'a> {
    /// Later generations add dwords at the end, so one that is missing is zero.
    pub fn dword(self, index: usize) -> u32 {
        self.0.get(index).copied().unwrap_or(0)
    }

    pub fn qword(self, index: usize) -> u64 {
        u64::from(self.dword(index)) | u64::from(self.dword(index + 1)) << 32
    }

    pub fn bits(self, index: usize, bits: RangeInclusive<u32>) -> u32 {
        self.offset(index, bits.clone()) >> bits.start()
    }

    /// Bits that stay where they are.
    pub fn offset(self, index: usize, bits: RangeInclusive<u32>) -> u32 {
        self.dword(index) & u32::MAX << bits.start() & u32::MAX >> (31 - bits.end())
    }

    pub fn flag(self, index: usize, bit: u32) -> bool {
        self.bits(index, bit..=bit) != 0
    }

    /// Two dwords, but for the bits below `alignment`, which hold something else.
    pub fn address(self, index: usize, alignment: u64) -> u64 {
        truncated(self.qword(index) & !(alignment - 1))
    }

    pub fn from(self, index: usize) -> Self {
        Self(self.0.get(index..).unwrap_or_default())
    }
}

macro_rules! commands {
    ($($opcodes:pat => $kind:ident $name:literal,)* ; $($others:pat => $other:literal,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(super) enum Kind { $($kind),* }

        fn identify(opcode: u32) -> Result<(Kind, &'static str), Stop> {
            match opcode {
                $($others => Err(Stop::unimplemented($other)),)*
                $($opcodes => Ok((Kind::$kind, $name)),)*
                _ => Err(Stop::unimplemented(format!("the command {opcode:#06x}"))),
            }
        }
    };
}

// By the upper half of the first dword, without its flags.
commands! {
    0x0080 => SetPredicate "MI_SET_PREDICATE",
    0x0500 => BatchEnd "MI_BATCH_BUFFER_END",
    0x0600 => Predicate "MI_PREDICATE",
    0x0D00 => Math "MI_MATH",
    0x0E00 => SemaphoreWait "MI_SEMAPHORE_WAIT",
    0x1000 => StoreImmediate "MI_STORE_DATA_IMM",
    0x1100 => LoadImmediate "MI_LOAD_REGISTER_IMM",
    0x1200 => StoreRegister "MI_STORE_REGISTER_MEM",
    0x1300 => Flush "MI_FLUSH_DW",
    0x1480 => LoadRegister "MI_LOAD_REGISTER_MEM",
    0x1500 => CopyRegister "MI_LOAD_REGISTER_REG",
    0x1700 => CopyDword "MI_COPY_MEM_MEM",
    0x1780 => Atomic "MI_ATOMIC",
    0x1880 => BatchStart "MI_BATCH_BUFFER_START",
    0x1B00 => ConditionalEnd "MI_CONDITIONAL_BATCH_BUFFER_END",
    0x5040 => BlockCopy "XY_BLOCK_COPY_BLT",
    0x5100 => FastColor "XY_FAST_COLOR_BLT",
    0x5680 => MemoryCopy "MEM_COPY",
    0x56C0 => MemorySet "MEM_SET",
    0x6101 => BaseAddresses "STATE_BASE_ADDRESS",
    0x6105 => ComputeMode "STATE_COMPUTE_MODE",
    0x7000 => MediaFrontEnd "MEDIA_VFE_STATE",
    0x7001 => LoadConstants "MEDIA_CURBE_LOAD",
    0x7002 => LoadDescriptors "MEDIA_INTERFACE_DESCRIPTOR_LOAD",
    0x7105 => GpgpuWalker "GPGPU_WALKER",
    0x7200 => ComputeFrontEnd "CFE_STATE",
    0x7208 => ComputeWalker "COMPUTE_WALKER",
    0x7919 => BindingTablePool "3DSTATE_BINDING_TABLE_POOL_ALLOC",
    0x7A00 => PipeControl "PIPE_CONTROL",
    0x7B00 => Draw "3DPRIMITIVE",
    0x7C01 => IndirectDispatch "EXECUTE_INDIRECT_DISPATCH",
    0x7800..=0x79FF => DrawState "a 3DSTATE command",
    // Each command is done before the next begins, and nothing is cached, preempted or interrupted. So these
    // have nothing to do: MI_NOOP, MI_USER_INTERRUPT, MI_ARB_CHECK, MI_ARB_ON_OFF, MI_MEM_FENCE, MI_SET_APPID,
    // MI_FORCE_WAKEUP, MI_CLFLUSH, STATE_PREFETCH, STATE_SIP, GPGPU_CSR_BASE_ADDRESS, 3DSTATE_BTD,
    // STATE_SYSTEM_MEM_FENCE_ADDRESS, STATE_CONTEXT_DATA_BASE_ADDRESS,
    // 3DSTATE_VF_STATISTICS, PIPELINE_SELECT, MEDIA_STATE_FLUSH and
    // RESOURCE_BARRIER.
    0x0000 | 0x0100 | 0x0280 | 0x0400 | 0x0480 | 0x0700 | 0x0E80 | 0x1380 | 0x6003 | 0x6102 | 0x6104
        | 0x6106 | 0x6109 | 0x610B | 0x680B | 0x6904 | 0x7004 | 0xAC00 => Idle "a command that has no effect",
    ;
    0x0D80 => "MI_SEMAPHORE_SIGNAL",
    0x1080 => "MI_STORE_DATA_INDEX",
    0x1400 => "MI_REPORT_PERF_COUNT",
    0x5080 => "XY_FAST_COPY_BLT",
    0x5400 => "XY_COLOR_BLT",
    0x54C0 => "XY_SRC_COPY_BLT",
    0x7100 => "MEDIA_OBJECT",
    0x7103 => "MEDIA_OBJECT_WALKER",
    0x7B01 => "3DMESH_1D",
    0x7B02 => "3DMESH_3D",
    0x7C00 => "EXECUTE_INDIRECT_DRAW",
}

pub(super) struct Command {
    pub kind: Kind,
    pub name: &'static str,
    pub dwords: Vec<u32>,
}

impl Command {
    pub fn read(space: &AddressSpace, address: u64) -> Result<Self, Stop> {
        let first: u32 = space.read(address)?;
        // The top three bits name the unit that takes it, and each unit has its own layout.
        let (opcode_bits, is_single) = match first >> 29 {
            0 => (0xFF80, first < 0x0800_0000),
            2 => (0xFFC0, false),
            5 => (0xFC00, false),
            _ => (0xFFFF, first >> 27 & 3 == 1),
        };
        let (kind, name) = identify(first >> 16 & opcode_bits)?;
        let length_bits = match kind {
            Kind::StoreImmediate => 0x3FF,
            Kind::Flush => 0x3F,
            Kind::DrawState if first >> 16 == 0x7917 => 0x1FF,
            _ => 0xFF,
        };
        let mut dwords = vec![0; if is_single { 1 } else { (first & length_bits) as usize + 2 }];
        space.read_into(address, bytemuck::cast_slice_mut(&mut dwords))?;
        Ok(Self { kind, name, dwords })
    }

    pub fn bytes(&self) -> u64 {
        4 * self.dwords.len() as u64
    }
}
