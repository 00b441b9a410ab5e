//! One module for each command, with its `Arguments` and its `execute`.

pub mod asm;
pub mod bugs;
pub mod check;
pub mod compare;
pub mod compile;
pub mod debug;
pub mod disasm;
pub mod doctor;
pub mod exec;
pub mod generate;
pub mod help;
pub mod measure;
pub mod profile;
pub mod reach;
pub mod reduce;
pub mod report;
pub mod run;
pub mod vulkan_host;
