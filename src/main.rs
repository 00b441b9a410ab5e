//! The `genlab` command.

fn main() {}
