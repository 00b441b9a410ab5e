//! The `genlab` command, used as its manual says.

#[path = "../common/mod.rs"]
mod common;

mod agreement;
mod cli;
mod corpus;
mod damage;
mod devices;
mod drivers;
mod files;
mod harness;
mod images;
mod intel;
mod intel_silence;
mod language;
mod manual;
mod opencl;
mod profile;
mod routine;
mod sanitizer;
mod steering;
mod structure;
mod tools;
mod translation;
mod waits;
mod xe_code;
