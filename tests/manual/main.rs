//! The manual holds: its commands run, its links lead somewhere, and what it installs works.

#[path = "../common/mod.rs"]
mod common;
mod install;
mod pages;
