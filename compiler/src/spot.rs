//! The place of an instruction, in any form of a program.

use gen_isa::Label;
use genlab_ir::Site;

/// An instruction, as errors and runs name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Spot {
    /// In IR.
    Ir(Site),
    /// By its position in virtual code.
    Virtual(usize),
    /// By its position in what the simulator runs.
    Code(Label),
}
