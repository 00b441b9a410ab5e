//! The operands of a send.

use super::{Grf, Type};

/// The operands of `send` and `sends`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Send {
    /// The first register of the response, or `None` for `null`.
    pub response: Option<Grf>,
    /// The type written on the destination. It has no effect.
    pub response_type: Type,
    /// The first register of the payload.
    pub payload: Grf,
    /// The type written on the payload of `send`. It has no effect.
    pub payload_type: Type,
    /// The first register of the second payload, or `None` for `null`.
    pub second_payload: Option<Grf>,
    /// Shared function in bits 3:0 and length of the second payload from bit 6, unless `route` has
    /// them. End of thread is an option.
    pub extended_descriptor: Descriptor,
    /// The message: see [`crate::Message`].
    pub descriptor: Descriptor,
    /// Present exactly where the generation writes `send.UNIT`.
    pub route: Option<Route>,
}

/// What a send says in fields of its own, and not in its extended descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    /// Where the message goes.
    pub unit: Unit,
    /// The `2` of `r15:2`: registers in the second payload. Without it, they are in bits 10:6 of
    /// the extended descriptor.
    pub second_length: Option<u8>,
    /// The `0x1000` of `0x1000:a0.2`: bits that go with an extended descriptor in a0.
    pub extended_immediate: u32,
}

/// A shared function: a unit outside the EU, which takes messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unit {
    /// `null`, which drops its messages.
    Null,
    /// `smpl`.
    Sampler,
    /// `gtwy`: barriers, and on later generations the end of a thread.
    Gateway,
    /// `ts`: the thread spawner.
    Spawner,
    /// `dc0`.
    DataPort0,
    /// `dc1`.
    DataPort1,
    /// `dc2`.
    DataPort2,
    /// `dcro`: the constant cache.
    ReadOnlyDataPort,
    /// `ugm`: untyped global memory, through the load-store cache.
    Ugm,
    /// `ugml`: the same at low bandwidth.
    Ugml,
    /// `slm`: local memory.
    Slm,
    /// `tgm`: typed global memory, which is images.
    Tgm,
    /// `rc`: the render cache.
    RenderCache,
    /// `urb`.
    Urb,
    /// `pixi`: the pixel interpolator.
    PixelInterpolator,
    /// `vme`: motion estimation.
    MotionEstimation,
    /// `cre`: check and refinement of motion.
    CheckAndRefinement,
    /// `btd`: bindless thread dispatch.
    BindlessDispatch,
    /// `rta`: the ray tracing accelerator.
    RayTracing,
}

/// A message descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Descriptor {
    /// Part of the instruction.
    Immediate(u32),
    /// Read from this dword of a0.
    Address(u8),
}
