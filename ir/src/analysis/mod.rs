//! Facts about a kernel's control flow. None of them recurses, so depth costs no stack.

mod cfg;
mod dominators;
mod groups;
mod loops;
mod meetings;

pub use cfg::{Cfg, EdgeRef};
pub use dominators::Dominators;
pub use groups::Groups;
pub use loops::Loops;
pub use meetings::Meetings;
