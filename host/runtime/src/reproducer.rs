//! The command that has `genlab check` reduce a launch which a compiler may have broken.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use gen_isa::KernelInfo;
use gen_sim::{Argument, Buffer, Launch, Memory};
use genlab_launch::{Element, Format, HostArgument, Preamble};
use genlab_toolchain::Original;

/// A launch with more bytes in its buffers is not saved.
const MOST_BYTES: usize = 16 << 20;

/// The memory after a launch, and what that has written over, by address.
pub(crate) type Before<'a> = (&'a Memory, &'a BTreeMap<u64, Vec<u8>>);

/// A launch that has no `file` is saved in a temporary folder, if a launch file can say it.
pub(crate) fn command(
    original: &Original,
    (info, launch): (&KernelInfo, &Launch),
    file: Option<&Path>,
    before: Before,
) -> Option<String> {
    let file = file.map(Path::to_owned).or_else(|| save(original, (info, launch), before))?;
    let (file, simd) = (file.to_string_lossy(), info.simd.lanes().to_string());
    let compiler = if original.is_ours { "genlab" } else { "igc" };
    let words = ["genlab", "check", "--compiler", compiler, "--device", info.isa.device()];
    let width = ["--simd", &simd].into_iter().filter(|_| original.is_ours);
    let end_of_options = file.starts_with('-').then_some("--");
    shlex::try_join(words.into_iter().chain(width).chain(end_of_options).chain([&*file])).ok()
}

fn save(
    original: &Original,
    (info, launch): (&KernelInfo, &Launch),
    before: Before,
) -> Option<PathBuf> {
    let buffers: Vec<Buffer> = launch.arguments.iter().filter_map(Argument::buffer).collect();
    let overlap =
        |a: &Buffer, b: &Buffer| a.address() < b.addresses().end && b.address() < a.addresses().end;
    let is_aliased =
        (0..buffers.len()).any(|i| buffers[..i].iter().any(|it| overlap(it, &buffers[i])));
    let bytes: usize = buffers.iter().map(|buffer| buffer.size()).sum();
    if is_aliased || bytes > MOST_BYTES || launch.range.global_offset != [0; 3] {
        return None;
    }
    let (extension, program) = original.standalone()?;
    let arguments = launch.arguments.iter().map(|argument| as_it_was(argument, before));
    let arguments = arguments.collect::<Option<Vec<_>>>()?;
    let preamble = Preamble {
        program: format!("program.{extension}"),
        kernel: info.name.clone(),
        global_size: launch.range.global_size,
        group_size: launch.range.local_size,
    };
    let text = preamble.to_text(info.arguments.iter().map(|it| &*it.name).zip(&arguments));

    let folder = tempfile::Builder::new().prefix("genlab-suspect-").tempdir().ok()?;
    fs::write(folder.path().join(&preamble.program), program).ok()?;
    fs::write(folder.path().join("program.sim"), text).ok()?;
    Some(folder.keep().join("program.sim"))
}

fn as_it_was(argument: &Argument, (memory, overwritten): Before) -> Option<HostArgument> {
    let format = |len: usize| Format {
        element: if len.is_multiple_of(4) { Element::Uint } else { Element::Uchar },
        hex: true,
    };
    let (buffer, image) = match *argument {
        Argument::Value(ref bytes) => {
            return Some(HostArgument::Value(bytes.clone(), format(bytes.len())));
        }
        Argument::Null => return Some(HostArgument::Null),
        Argument::Local(bytes) => return Some(HostArgument::Local(bytes)),
        Argument::Sampler(sampler) => return Some(HostArgument::Sampler(sampler)),
        Argument::Buffer(buffer) => (buffer, None),
        Argument::Image(buffer, shape) => (buffer, Some(shape)),
        _ => return None,
    };
    let mut bytes = vec![0; buffer.size()];
    memory.read(buffer.address(), &mut bytes);
    for (&start, old) in overwritten.range(..buffer.addresses().end) {
        let inside = (start..).zip(old).filter(|(address, _)| buffer.addresses().contains(address));
        inside.for_each(|(address, &byte)| bytes[(address - buffer.address()) as usize] = byte);
    }
    let format = format(bytes.len());
    Some(HostArgument::Buffer(genlab_launch::Buffer {
        image,
        ..genlab_launch::Buffer::new(bytes, format, true)
    }))
}
