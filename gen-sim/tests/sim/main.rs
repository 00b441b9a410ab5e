//! Tests of the simulator through its public interface, with kernels written in assembly.
#![allow(dead_code)]

mod control_flow;
mod rig;
