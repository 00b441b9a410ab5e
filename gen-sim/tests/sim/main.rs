//! Tests of the simulator through its public interface, with kernels written in assembly.

mod control_flow;
mod crosstalk;
#[path = "../../../gen-isa/tests/common/data_port.rs"]
mod data_port;
mod device;
mod device_files;
mod dispatch;
mod engines;
mod faults;
mod floats;
mod integers;
mod messages;
mod operands;
mod payload;
mod printf;
mod rig;
mod sanitizer;
mod scoreboard;
mod suspects;
mod timing;
mod timing_xe;
mod xe;
