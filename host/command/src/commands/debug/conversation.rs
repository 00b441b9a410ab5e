//! What outlives one run of the kernel.

use super::breakpoints::Breakpoints;
use super::input::Input;
use super::values::Expression;

pub struct Conversation {
    pub input: Input,
    pub breakpoints: Breakpoints,
    /// What to print at each stop.
    pub displays: Vec<Expression>,
    pub has_faulted: bool,
    pub has_mistakes: bool,
}
