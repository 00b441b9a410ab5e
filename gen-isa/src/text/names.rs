//! The words of assembly text, each listed once for both the printer and the parser.

use crate::{Arf, Condition, Options, PredicateControl, Type};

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
    use PredicateControl::{All, AllVertical, Any, AnyVertical};
    Names(&[
        (AnyVertical, "anyv"),
        (AllVertical, "allv"),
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
    (Arf::ChannelEnable, "ce0"),
]);

/// Whether a register is written with a subregister even where that is 0.
pub(super) fn has_subregisters(register: Arf) -> bool {
    !matches!(register, Arf::Null | Arf::ChannelEnable | Arf::InstructionPointer)
}

/// `mme0` is this accumulator.
pub(super) const FIRST_MME: u8 = 2;

/// The components of an Align16 group.
pub(super) const COMPONENTS: [char; 4] = ['x', 'y', 'z', 'w'];

/// The swizzles that repeat the low and the high double of an Align16 group.
pub(super) const DOUBLE_SWIZZLES: [u8; 2] = [0x44, 0xEE];

/// The bit of a send's extended descriptor that stands for `EOT` in text.
pub(super) const END_OF_THREAD_BIT: u32 = 0x20;

type OptionField = fn(&mut Options) -> &mut bool;

/// The options in braces, in the order that they are printed.
pub(super) const OPTIONS: [(&str, OptionField); 9] = [
    ("AccWrEn", |options| &mut options.accumulator_write),
    ("Atomic", |options| &mut options.atomic),
    ("Breakpoint", |options| &mut options.breakpoint),
    ("Compacted", |options| &mut options.compacted),
    ("EOT", |options| &mut options.end_of_thread),
    ("NoDDChk", |options| &mut options.no_dependency_check),
    ("NoDDClr", |options| &mut options.no_dependency_clear),
    ("NoSrcDepSet", |options| &mut options.no_source_dependency_set),
    ("Switch", |options| &mut options.switch),
];
