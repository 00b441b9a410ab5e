//! What a source says reaches our compiler's code, or is refused by name.

mod objects;
mod offsets;
mod open;
mod spirv;
mod synchronization;
mod unset;

use std::process::Output;

use crate::common::{Folder, stdout};

/// A folder with a program, and `k.sim`, which launches one group of its kernel `k`.
fn launch(file: &str, program: &str, items: u32, arguments: &str) -> Folder {
    let folder = Folder::new();
    folder.write(file, program);
    folder.write("k.sim", format!("{file}\nk\n{items} 1 1\n{items} 1 1\n{arguments}\n"));
    folder
}

/// The numbers that a run dumps.
#[track_caller]
fn dumped(output: &Output) -> Vec<i64> {
    stdout(output).lines().filter_map(|line| line.split_once("] = ")?.1.parse().ok()).collect()
}

/// The interpreter, and our compiler with and without its optimisations.
const WAYS: [&[&str]; 3] = [
    &["run", "k.sim", "--interpret"],
    &["run", "k.sim", "--compiler=genlab"],
    &["run", "k.sim", "--compiler=genlab", "--simd=8", "--disable=promote,simplify,alias,if-opt"],
];

#[track_caller]
fn assert_gives(folder: &Folder, expected: &[i64]) {
    for way in WAYS {
        assert_eq!(dumped(&folder.genlab(way)), expected, "{way:?}");
    }
}
