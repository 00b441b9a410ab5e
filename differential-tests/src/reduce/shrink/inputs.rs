//! Edits of the launch and its arguments.

use genlab_launch::HostArgument;

use super::{Edit, edit};
use crate::case::Case;

/// The most pieces in which an argument is cleared.
const MAX_PIECES: usize = 32;

pub(super) fn shrink_launch(case: &Case) -> Vec<Edit> {
    let mut edits = Vec::new();
    for axis in (0..3).rev() {
        let (size, groups) =
            (case.group_size[axis], case.global_size[axis] / case.group_size[axis]);
        let fewer_groups = [1, groups / 2].map(|groups| (size, groups));
        let smaller_groups = [1, 2, 3, 4, size / 2, size - 1].map(|size| (size, groups));
        let shapes = fewer_groups
            .into_iter()
            .chain(smaller_groups)
            .filter(|&(size, groups)| size * groups > 0);
        edits.extend(shapes.map(|(size, groups)| {
            edit(move |case| {
                (case.group_size[axis], case.global_size[axis]) = (size, size * groups);
                case.kernel.group_size = case.kernel.group_size.and(Some(case.group_size));
            })
        }));
    }
    edits
}

pub(super) fn remove_parameters(case: &Case) -> Vec<Edit> {
    let remove = |position| {
        edit(move |case| {
            if case.kernel.remove_parameter(position) {
                case.arguments.remove(position);
            }
        })
    };
    (0..case.arguments.len()).map(remove).collect()
}

pub(super) fn shrink_buffers(case: &Case) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (position, argument) in case.arguments.iter().enumerate() {
        let HostArgument::Buffer(buffer) = argument else { continue };
        let unit = buffer.format.element.bytes();
        let sizes = (0..usize::BITS)
            .map(|shift| unit << shift)
            .take_while(|&size| size < buffer.bytes.len());
        edits.extend(sizes.map(|size| edit_bytes(position, move |bytes| bytes.truncate(size))));
    }
    edits
}

/// Zeroes an argument whole, then its halves, and so on.
pub(super) fn clear_bytes(case: &Case) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (position, mut argument) in case.arguments.iter().cloned().enumerate() {
        let len = bytes_of(&mut argument).map_or(0, |bytes| bytes.len());
        let sizes = (0..=MAX_PIECES.ilog2())
            .map(|shift| len >> shift)
            .take_while(|&size| size >= len.clamp(1, 4));
        for (start, size) in
            sizes.flat_map(|size| (0..len).step_by(size).map(move |start| (start, size)))
        {
            edits.push(edit_bytes(position, move |bytes| {
                bytes[start..len.min(start + size)].fill(0)
            }));
        }
    }
    edits
}

fn edit_bytes(position: usize, change: impl Fn(&mut Vec<u8>) + 'static) -> Edit {
    edit(move |case| bytes_of(&mut case.arguments[position]).into_iter().for_each(&change))
}

fn bytes_of(argument: &mut HostArgument) -> Option<&mut Vec<u8>> {
    match argument {
        HostArgument::Value(bytes, _) => Some(bytes),
        HostArgument::Buffer(buffer) => Some(&mut buffer.bytes),
        HostArgument::Null | HostArgument::Local(_) | HostArgument::Sampler(_) => None,
    }
}
