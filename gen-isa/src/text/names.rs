//! The words of assembly text, each listed once for both the printer and the parser.

use crate::*;

/// Values with their names.
pub(super) struct Names<T: 'static>(&'static [(T, &'static str)]);

impl<T: Copy + PartialEq> Names<T> {
    pub fn name(&self, value: T) -> Option<&'static str> {
        self.0.iter().find(|(known, _)| *known == value).map(|&(_, name)| name)
    }

    pub fn value(&self, name: &str) -> Option<T> {
        self.0.iter().find(|(_, known)| *known == name).map(|&(value, _)| value)
    }
}

pub(super) const TYPES: Names<Type> = Names(&[
    (Type::Ub, "ub"),
    (Type::B, "b"),
    (Type::Uw, "uw"),
    (Type::W, "w"),
    (Type::Ud, "ud"),
    (Type::D, "d"),
    (Type::Uq, "uq"),
    (Type::Q, "q"),
    (Type::Hf, "hf"),
    (Type::F, "f"),
    (Type::Df, "df"),
    (Type::Bf, "bf"),
    (Type::Tf32, "tf32"),
    (Type::Bf8, "bf8"),
    (Type::Uv, "uv"),
    (Type::V, "v"),
    (Type::Vf, "vf"),
]);

/// The first name of each is the one printed.
pub(super) const CONDITIONS: Names<Condition> = Names(&[
    (Condition::Eq, "eq"),
    (Condition::Ne, "ne"),
    (Condition::Gt, "gt"),
    (Condition::Ge, "ge"),
    (Condition::Lt, "lt"),
    (Condition::Le, "le"),
    (Condition::Overflow, "ov"),
    (Condition::Unordered, "un"),
    (Condition::EarlyOut, "eo"),
    (Condition::Eq, "ze"),
    (Condition::Ne, "nz"),
]);

pub(super) const PREDICATES: Names<PredicateControl> = {
    use PredicateControl::{All, AllChannels, AllVertical, Any, AnyChannel, AnyVertical};
    Names(&[
        (AnyVertical, "anyv"),
        (AllVertical, "allv"),
        (AnyChannel, "any"),
        (AllChannels, "all"),
        (Any(2), "any2h"),
        (All(2), "all2h"),
        (Any(4), "any4h"),
        (All(4), "all4h"),
        (Any(8), "any8h"),
        (All(8), "all8h"),
        (Any(16), "any16h"),
        (All(16), "all16h"),
        (Any(32), "any32h"),
        (All(32), "all32h"),
    ])
};

/// The architecture registers of which there is only one.
pub(super) const SINGLE_REGISTERS: Names<Arf> = Names(&[
    (Arf::Null, "null"),
    (Arf::Address, "a0"),
    (Arf::ChannelEnable, "ce"),
    (Arf::State, "sr0"),
    (Arf::Control, "cr0"),
    (Arf::Notification, "n0"),
    (Arf::InstructionPointer, "ip"),
    (Arf::Timestamp, "tm0"),
    (Arf::ThreadDependency, "tdr0"),
    (Arf::Debug, "dbg0"),
    (Arf::ChannelEnable, "ce0"),
]);

/// Whether a register is written with a subregister even where that is 0.
pub(super) fn has_subregisters(register: Arf) -> bool {
    !matches!(register, Arf::Null | Arf::ChannelEnable | Arf::InstructionPointer)
}

pub(super) const SUB_BYTES: Names<Precision> = Names(&[
    (Precision::U4, "u4"),
    (Precision::S4, "s4"),
    (Precision::U2, "u2"),
    (Precision::S2, "s2"),
]);

pub(super) const SYNC_FUNCTIONS: Names<SyncFunction> = Names(&[
    (SyncFunction::Nop, "nop"),
    (SyncFunction::AllRead, "allrd"),
    (SyncFunction::AllWritten, "allwr"),
    (SyncFunction::Flush, "flush"),
    (SyncFunction::Fence, "fence"),
    (SyncFunction::Barrier, "bar"),
    (SyncFunction::Host, "host"),
]);

pub(super) const UNITS: Names<Unit> = Names(&[
    (Unit::Null, "null"),
    (Unit::Sampler, "smpl"),
    (Unit::Gateway, "gtwy"),
    (Unit::Spawner, "ts"),
    (Unit::DataPort0, "dc0"),
    (Unit::DataPort1, "dc1"),
    (Unit::DataPort2, "dc2"),
    (Unit::ReadOnlyDataPort, "dcro"),
    (Unit::Ugm, "ugm"),
    (Unit::Ugml, "ugml"),
    (Unit::Slm, "slm"),
    (Unit::Tgm, "tgm"),
    (Unit::RenderCache, "rc"),
    (Unit::Urb, "urb"),
    (Unit::PixelInterpolator, "pixi"),
    (Unit::MotionEstimation, "vme"),
    (Unit::CheckAndRefinement, "cre"),
    (Unit::BindlessDispatch, "btd"),
    (Unit::RayTracing, "rta"),
]);

/// What stands before the `@` of a distance.
pub(super) const DISTANCE_PIPES: Names<DistancePipe> = Names(&[
    (DistancePipe::Inferred, ""),
    (DistancePipe::All, "A"),
    (DistancePipe::Named(InOrderPipe::Float), "F"),
    (DistancePipe::Named(InOrderPipe::Integer), "I"),
    (DistancePipe::Named(InOrderPipe::Long), "L"),
    (DistancePipe::Named(InOrderPipe::Math), "M"),
]);

/// What follows the `.` of a token.
pub(super) const TOKEN_WAITS: Names<TokenUse> =
    Names(&[(TokenUse::AwaitSources, "src"), (TokenUse::AwaitDestination, "dst")]);

/// The components of an Align16 group.
pub(super) const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];

/// The swizzles that repeat the low and the high double of an Align16 group.
pub(super) const DOUBLE_SWIZZLES: [u8; 2] = [0x44, 0xEE];

/// The bit of a send's extended descriptor that stands for `EOT` in text.
pub(super) const END_OF_THREAD_BIT: u32 = 0x20;

type OptionField = fn(&mut Options) -> &mut bool;

/// The options in braces, in the order that they are printed.
pub(super) const OPTIONS: [(&str, OptionField); 12] = [
    ("AccWrEn", |options| &mut options.accumulator_write),
    ("Atomic", |options| &mut options.atomic),
    ("Breakpoint", |options| &mut options.breakpoint),
    ("Compacted", |options| &mut options.compacted),
    ("EOT", |options| &mut options.end_of_thread),
    ("ExBSO", |options| &mut options.bindless_offset),
    ("NoAccSBSet", |options| &mut options.no_accumulator_dependency_set),
    ("NoDDChk", |options| &mut options.no_dependency_check),
    ("NoDDClr", |options| &mut options.no_dependency_clear),
    ("NoSrcDepSet", |options| &mut options.no_source_dependency_set),
    ("Serialize", |options| &mut options.serialize),
    ("Switch", |options| &mut options.switch),
];
