//! The manual holds: its commands run, its links lead somewhere, and what it installs works.

mod install;
mod pages;
mod release;
