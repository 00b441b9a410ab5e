//! One module for each command, with its `Arguments` and its `execute`.

pub mod asm;
pub mod disasm;
pub mod run;
