//! What the last release promised and stored. `pages` follows the commands and the Rust of its manual,
//! and the tests of campaigns open its findings.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::common::{Folder, stdout};

pub const MANUAL: &str = include_str!("../../../../../corpora/release-1/manual.md");

/// A copy of the files that it wrote.
fn stored() -> Folder {
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/release-1/files");
    let folder = Folder::new();
    for entry in files.read_dir().unwrap().map(Result::unwrap) {
        folder.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    folder
}

#[test]
fn each_command_still_has_its_flags() {
    let (_, table) = MANUAL.split_once("|---|---|\n").unwrap();
    for row in table.lines() {
        let mut words = row.split(['|', '`', ' ']).filter(|word| !word.is_empty());
        let command = words.next().unwrap();
        let help = stdout(&Folder::new().genlab(&[command, "--help"]));
        let heads = help.lines().map(str::trim_start).filter(|line| line.starts_with('-'));
        let listed: Vec<_> =
            heads.flat_map(|line| line.split([' ', ',', '[', '=']).take(3)).collect();
        words.for_each(|flag| assert!(listed.contains(&flag), "{command} {flag}"));
    }
}

#[test]
fn its_programs_binaries_and_device_files_run_as_they_did() {
    let folder = stored();
    let expected = String::from_utf8(folder.read("12.expected")).unwrap();
    for line in ["run 12.sim", "run --interpret 12.sim", "run 12-binary.sim --device device.toml"] {
        assert_eq!(stdout(&folder.run(line)), expected, "{line}");
    }
}

/// Each key, with the keys that lead to it and the kind of its value.
fn keys(value: &Value, path: &str) -> BTreeSet<String> {
    match value {
        // These count what the generator happens to make.
        _ if path.starts_with(".exercised.") => BTreeSet::from([path.into()]),
        Value::Object(map) => {
            map.iter().flat_map(|(key, it)| keys(it, &format!("{path}.{key}"))).collect()
        }
        Value::Array(list) => list.iter().flat_map(|it| keys(it, &format!("{path}[]"))).collect(),
        leaf => BTreeSet::from([format!("{path}: {:?}", std::mem::discriminant(leaf))]),
    }
}

#[test]
fn its_json_keys_are_all_still_written() {
    let folder = stored();
    folder.run("run overrun.sim --json=new-faults.json");
    folder.run("run 12-binary.sim --device device.toml --stats new-stats.json");
    folder.write("new-check.json", stdout(&folder.run("check --count 2 --json")));
    for name in ["faults.json", "stats.json", "check.json"] {
        let [old, new] = [name, &format!("new-{name}")]
            .map(|name| keys(&serde_json::from_slice(&folder.read(name)).unwrap(), ""));
        assert!(old.len() > 5 && old.is_subset(&new), "{name}: {:?}", old.difference(&new));
    }
}

/// The Rust names that its manual gives outside its examples, used as it says.
#[test]
fn its_rust_names_still_do_their_jobs() -> Result<(), Box<dyn std::error::Error>> {
    use gen_sim::{Argument, Checks, Device, Engine, Executable, FaultKind, Launch, Memory};
    use gen_sim::{NdRange, PrintfBuffer, Program, Protection, RunError, Session};

    let folder = stored();
    let text = String::from_utf8(folder.read("overrun.gir"))?;
    let kernel: genlab_ir::Kernel = text.parse()?;
    let zebin = genlab_compiler::compile(kernel, &Default::default())?.zebin();
    let mut memory = Memory::new();
    let out = memory.allocate(4, Protection::ReadWrite)?;
    let mut launch = Launch::new(NdRange::new([1], [1]), vec![Argument::Buffer(out)]);
    genlab_report::Source::new(&zebin).advise("overrun", &mut launch);
    let loaded = Program::load(zebin, &mut memory)?.executable("overrun")?;
    let (info, code) = (loaded.info(), loaded.instructions());
    assert_eq!(gen_isa::validate(gen_isa::Generation::Gen9, code), []);
    assert!(gen_isa::Rule::ALL.len() > 50);

    (launch.jobs, launch.step_budget, launch.garbage_seed) = (0, 1000, Some(1));
    (launch.checks, launch.padding) = (Checks::FirstFault, Vec::new());
    (launch.trusts_lockstep, launch.trusts_atomics) = (false, false);
    launch.printf_buffer = PrintfBuffer::for_kernel(info, &mut memory)?.map(|it| it.buffer());
    let executable = Executable::from_instructions(info, code.into()).with_engine(Engine::General);
    let device = Device::default();
    for error in [
        executable.run(&mut memory, &launch).err(),
        executable.run_timed(&mut memory, &launch, &device).err(),
        executable.profile(&mut memory, &launch, &device).err(),
    ] {
        let Some(RunError::Fault(fault)) = error else { panic!("{error:?}") };
        assert!(matches!(fault.kind, FaultKind::OutOfBounds(_)));
    }
    let threads = executable.debug(&mut memory, &launch, |it: &mut Session| it.threads().len());
    assert_eq!(threads, Ok(1));

    let mut wide = [0_u64];
    let program = genlab_test::Program::from_ir(&text)?;
    program.launch("overrun", [1], [1]).buffer(&mut wide).unsanitized().run()?;
    assert_eq!(wide, [7]);
    genlab_test::Program::from_binary(&folder.read("12.bin"))?;
    Ok(())
}

#[test]
#[ignore = "needs ocloc and PyOpenCL"]
fn its_opencl_binaries_still_build_link_and_run() {
    let script = "import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
load = lambda name: cl.Program(context, context.devices, [open(name + '.clbin', 'rb').read()])
for program in [load('executable').build(), cl.link_program(context, [load('object'), load('library')])]:
    out, buffer = np.zeros(1, np.int32), cl.Buffer(context, 0, 4)
    program.k(queue, (1,), None, buffer)
    cl.enqueue_copy(queue, out, buffer)
    print(out[0])";
    let folder = stored();
    let mut command = folder.command(&["exec", "--", "/usr/bin/python3", "-c", script]);
    assert_eq!(
        stdout(&command.env("XDG_CACHE_HOME", folder.path("")).output().unwrap()),
        "42\n42\n"
    );
}
