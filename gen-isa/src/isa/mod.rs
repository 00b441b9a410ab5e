//! The generations of the hardware, each a [`Definition`]: a set of tables, and no code.
//!
//! To add one, give it a folder beside `gen9`, a line in `generations!`, and an entry in the
//! `CODECS` of the module `encoding`.

mod bits;
mod definition;
mod encoding;
mod gen9;
mod opcodes;
mod rule;
mod scoreboard;
mod threads;
mod xe2;
mod xe_hpg;
mod xe_lp;

use std::fmt;

pub(crate) use bits::{Field, Word, absent, width_of};
pub(crate) use definition::Definition;
pub(crate) use encoding::*;
pub(crate) use opcodes::{Takes, Types};
pub use rule::Rule;
pub use threads::Walker;

use crate::{
    Annotation, Completion, Grf, InOrderPipe, Instruction, MathFunction, Opcode, Place, Type, Unit,
};

macro_rules! generations {
    ($($(#[$attribute:meta])* $name:ident => $definition:path,)*) => {
        /// A generation of the hardware.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum Generation {
            $($(#[$attribute])* $name,)*
        }

        const DEFINITIONS: [&Definition; [$(Generation::$name,)*].len()] = [$(&$definition,)*];

        impl Isa {
            /// One for each generation, oldest first.
            pub const ALL: &[Self] = &[$(Self::new(Generation::$name),)*];
        }
    };
}

generations! {
    /// Skylake to Comet Lake. It is the default, and the meaning of a file that names none.
    #[default]
    Gen9 => gen9::DEFINITION,
    /// Tiger Lake, Rocket Lake, Alder Lake and DG1.
    XeLp => xe_lp::DEFINITION,
    /// Arc A-series, or Alchemist.
    XeHpg => xe_hpg::DEFINITION,
    /// Arc B-series, or Battlemage, and Lunar Lake.
    Xe2 => xe2::DEFINITION,
}

/// The instruction set that some code is written for. It travels with that code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Isa {
    generation: Generation,
    // Sizes are kept here as logarithms, so that dividing by one is a shift and reads no table.
    grf_bytes_log2: u8,
    grf_count_log2: u8,
}

impl Default for Isa {
    fn default() -> Self {
        Self::new(Generation::default())
    }
}

impl From<Generation> for Isa {
    fn from(generation: Generation) -> Self {
        Self::new(generation)
    }
}

impl Isa {
    /// That of a generation, with its usual number of registers.
    pub const fn new(generation: Generation) -> Self {
        let definition = DEFINITIONS[generation as usize];
        Self {
            generation,
            grf_bytes_log2: definition.grf_bytes.ilog2() as u8,
            grf_count_log2: definition.register_files[0].general.ilog2() as u8,
        }
    }

    /// The same generation with the smallest register file that has `count` general registers.
    pub fn with_registers(self, count: u32) -> Option<Self> {
        let file = self.definition().register_files.iter().find(|file| file.general >= count)?;
        Some(Self { grf_count_log2: file.general.ilog2() as u8, ..self })
    }

    /// The same generation with its largest register file.
    pub fn with_most_registers(self) -> Self {
        let files = self.definition().register_files.iter();
        files.rev().find_map(|file| self.with_registers(file.general)).unwrap_or(self)
    }

    /// Its generation.
    pub const fn generation(self) -> Generation {
        self.generation
    }

    /// The inverse of [`Self::device`].
    pub fn of_device(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|isa| isa.device() == name)
    }

    /// The name by which `ocloc` knows a device that runs it.
    pub const fn device(self) -> &'static str {
        self.definition().device
    }

    /// Bytes in a general register.
    #[inline]
    pub const fn grf_bytes(self) -> u32 {
        1 << self.grf_bytes_log2
    }

    /// General registers in one thread.
    #[inline]
    pub const fn grf_count(self) -> u32 {
        1 << self.grf_count_log2
    }

    /// Accumulators in one thread, each as large as a general register.
    pub fn accumulator_count(self) -> u32 {
        self.register_file().accumulators
    }

    /// 16-bit flag subregisters in one thread.
    #[inline]
    pub const fn flag_count(self) -> u32 {
        self.definition().flag_count
    }

    /// The most local memory that a work-group may have, in bytes.
    pub const fn max_local_bytes(self) -> u32 {
        self.definition().max_local_bytes
    }

    /// The most scratch memory that a thread may have, in bytes.
    pub const fn max_scratch_bytes(self) -> u32 {
        self.definition().max_scratch_bytes
    }

    /// The numbers of work-items that a thread may have, fewest first.
    pub const fn simd_widths(self) -> &'static [u32] {
        self.definition().simd_widths
    }

    /// Whether the hardware computes with a type. Compilers emulate doubles and longs where not.
    pub fn has_type(self, ty: Type) -> bool {
        self.definition().types.meets(Types::one(ty))
    }

    /// Whether the hardware has an opcode.
    pub fn has_opcode(self, opcode: Opcode) -> bool {
        self.definition().opcodes.code(opcode).is_some()
    }

    /// Whether `math` has a function.
    pub fn has_math(self, function: MathFunction) -> bool {
        self.encoding().math_functions.contains(&function)
    }

    /// The bytes that the destination of three sources must be aligned to.
    pub fn ternary_alignment(self) -> u32 {
        match &self.encoding().ternary {
            Ternary::Align1(fields) => 1 << fields.destination.byte[1].width,
            Ternary::Align16(_) => 16,
        }
    }

    /// Whether messages can go to a unit.
    pub fn has_unit(self, unit: Unit) -> bool {
        (self.definition().units.code)(unit).is_some()
    }

    /// Whether `jmpi` counts its distance from the next instruction, and not from itself.
    pub const fn jumps_from_next(self) -> bool {
        matches!(self.encoding().branches, Branches::WithOperands)
    }

    /// Whether instructions say what they wait for, in an [`Annotation`].
    pub const fn has_software_scoreboard(self) -> bool {
        self.definition().scoreboard.is_some()
    }

    /// The scoreboard tokens of one thread.
    pub fn token_count(self) -> u32 {
        self.register_file().tokens
    }

    /// The pipes that distances count in. There are none without a software scoreboard.
    pub fn in_order_pipes(self) -> &'static [InOrderPipe] {
        self.definition().scoreboard.as_ref().map_or(&[], |scoreboard| scoreboard.pipes)
    }

    /// How later instructions can wait for this one.
    pub fn completion(self, instruction: &Instruction) -> Completion {
        let scoreboard = self.definition().scoreboard.as_ref();
        scoreboard.map_or(Completion::Untracked, |scoreboard| scoreboard.completion(instruction))
    }

    /// The pipe that a bare `@n` counts in on this instruction, if its sources name one.
    pub fn inferred_pipe(self, instruction: &Instruction) -> Option<InOrderPipe> {
        self.definition().scoreboard.as_ref()?.inferred_pipe(instruction)
    }

    /// Whether an instruction's one field for it can hold an annotation.
    pub fn can_annotate(self, opcode: Opcode, annotation: Annotation) -> bool {
        let scoreboard = self.definition().scoreboard.as_ref();
        scoreboard.is_some_and(|it| it.code(annotation, it.issue(opcode)).is_some())
    }

    /// The place `address` bytes into the general registers.
    #[inline]
    pub const fn place_at(self, address: u32) -> Place {
        let bytes = self.grf_bytes();
        Place::Grf { register: Grf(address / bytes), byte: (address % bytes) as u8 }
    }

    /// Whether it has a rule, of those that not every generation has.
    #[inline]
    pub const fn has_rule(self, rule: Rule) -> bool {
        self.definition().own_rules.contains(rule)
    }

    fn register_file(self) -> &'static definition::RegisterFile {
        let files = self.definition().register_files;
        files.iter().find(|file| file.general == self.grf_count()).unwrap_or(&files[0])
    }

    #[inline(always)]
    pub(crate) const fn definition(self) -> &'static Definition {
        DEFINITIONS[self.generation as usize]
    }

    #[inline(always)]
    pub(crate) const fn encoding(self) -> &'static Encoding {
        &self.definition().encoding
    }
}

/// The name of its generation.
impl fmt::Display for Isa {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.definition().name)
    }
}
