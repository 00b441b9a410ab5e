//! The command as a user meets it, with no outside tool.

use std::fs;
use std::process::Stdio;

use crate::common::{Folder, stderr, stdout};
use gen_isa::*;

/// `data[id] *= 2`, for one group of eight work-items.
const TWICE: &str = "\
    shl (8) r10<1>:ud r1<8;8,1>:uw 2:uw
    send (8) r11 r10 0xC 0x02106E00
    add (8) r11<1>:d r11<8;8,1>:d r11<8;8,1>:d {Compacted}
    sends (8) null r10 r11 0x4C 0x02026E00
(W) mov (8) r127<1>:ud r0<8;8,1>:ud
(W) send (8) null r127 0x27 0x02000010 {EOT}
";

fn zebin(assembly: &str) -> Vec<u8> {
    let mut info = KernelInfo::new("twice", gen_isa::Isa::default(), SimdWidth::Simd8);
    info.local_id_dimensions = 3;
    info.arguments =
        vec![ArgumentInfo::new("data".into(), ArgumentKind::GlobalBuffer, "int*".into(), 8)];
    info.bindings = vec![Binding { index: 0, argument: 0 }];
    let code = Assembly::parse(Isa::default(), assembly).unwrap().encode().unwrap();
    Zebin::new(Isa::default(), vec![Kernel { info, code }]).write().unwrap()
}

/// A folder whose `my tests/é.sim` runs `assembly` on `entry`.
fn launch(assembly: &str, entry: &str) -> Folder {
    let folder = Folder::new();
    fs::create_dir(folder.path("my tests")).unwrap();
    folder.write("my tests/twice.bin", zebin(assembly));
    folder.write(SIM, format!("twice.bin twice\n8 1 1\n8 1 1\n{entry}"));
    folder
}

const SIM: &str = "my tests/é.sim";

#[test]
fn run_prints_buffers_and_writes_stats() {
    let folder = launch(TWICE, "<size=32 range=-3:1:4 dump>");
    let values: String = (0..8).map(|i| format!("  data[{i}] = {}\n", 2 * (i - 3))).collect();
    for jobs in ["1", "2"] {
        let output = folder.genlab(&["run", SIM, "--jobs", jobs, "--stats", "stats.json"]);
        assert_eq!(stdout(&output), format!("\nArgument 'data': 32 bytes\n{values}\n"));
    }
    let stats: serde_json::Value = serde_json::from_slice(&folder.read("stats.json")).unwrap();
    let counts =
        ["simd", "instructions", "code_instructions", "spill_bytes"].map(|key| &stats[key]);
    assert_eq!(counts, [8, 6, 6, 0]);
    assert!(stats["compile_seconds"].is_f64() && stats["run_seconds"].is_f64());
}

#[test]
fn a_fault_exits_with_1_and_names_the_kernel_and_instruction() {
    let output = launch(TWICE, "<size=32 fill=1 ro dump>").genlab(&["run", SIM]);
    let error = stderr(&output, 1);
    assert!(error.contains("twice") && error.contains("sends (8|M0)"), "{error}");

    let endless = launch("top: (W) jmpi top", "<null>");
    let error = stderr(&endless.genlab(&["run", SIM, "--step-budget", "1000"]), 1);
    assert!(error.contains("jmpi"), "{error}");
}

#[test]
fn bad_input_exits_with_2_and_says_where() {
    let folder = launch(TWICE, "<size=32> 1 2 x");
    let error = |arguments: &[&str]| stderr(&folder.genlab(arguments), 2);
    let expected = "4:15: argument `data`: expected a value of type `int`, found `x`";
    assert_eq!(error(&["run", SIM]), format!("error: {SIM}:{expected}\n"));
    assert!(error(&["run", SIM, "--simd", "16"]).contains("`twice` is SIMD8, not SIMD16"));
    assert!(error(&["run", SIM, "--simd", "4"]).contains("expected 8, 16 or 32"));
    assert!(error(&["run", "absent.sim"]).starts_with("error: absent.sim: "));

    folder.write("a.sim", "absent.cl k 1 1 1 1 1 1");
    assert!(error(&["run", "a.sim"]).contains("`absent.cl` is neither beside this file nor in"));
    folder.write("b.sim", "\"my tests/twice.bin\" thrice 1 1 1 1 1 1");
    assert!(
        error(&["run", "b.sim"]).contains("no kernel is named `thrice`; the program has: twice")
    );
    folder.write("my tests/twice.bin", &zebin(TWICE)[..200]);
    assert!(error(&["run", SIM]).starts_with("error: my tests/twice.bin: corrupt zebin"));
}

#[test]
fn a_missing_compiler_names_its_package() {
    let folder = Folder::new();
    folder.write("k.cl", "kernel void k() {}");
    folder.write("k.sim", "k.cl k 1 1 1 1 1 1");
    let output = folder.command(&["run", "k.sim"]).env("PATH", folder.path("")).output().unwrap();
    assert!(stderr(&output, 2).contains("intel-opencl-icd"));
}

#[test]
fn asm_and_disasm_are_inverses() {
    let folder = Folder::new();
    folder.write("twice.bin", zebin(TWICE));
    let listing = stdout(&folder.genlab(&["disasm", "twice.bin"]));
    insta::assert_snapshot!(listing);

    folder.write("twice.asm", &listing);
    stdout(&folder.genlab(&["asm", "twice.asm", "--strict", "-o", "twice.krn"]));
    assert_eq!(folder.read("twice.krn"), Zebin::read(&zebin(TWICE)).unwrap().kernels[0].code);
    assert_eq!(format!("// twice\n{}", stdout(&folder.genlab(&["disasm", "twice.krn"]))), listing);

    folder.write("cut.krn", &folder.read("twice.krn")[..20]);
    let error = stderr(&folder.genlab(&["disasm", "cut.krn"]), 2);
    assert_eq!(error, "error: cut.krn: instruction at byte 0x10: the code ends inside it\n");
    assert!(
        stderr(&folder.genlab(&["disasm", "twice.bin", "--kernel", "k"]), 2).contains("no kernel")
    );
}

#[test]
fn asm_warns_of_illegal_code_and_keeps_the_old_output_when_it_fails() {
    let folder = Folder::new();
    folder.write("out", "old");
    folder.write("bad.asm", "nop\n  frob");
    let error = stderr(&folder.genlab(&["asm", "bad.asm", "-o", "out"]), 2);
    assert_eq!(error, "error: bad.asm:2:3: expected a Gen9 opcode, found `frob`\n");

    folder.write("empty.asm", "// nothing");
    assert!(
        stderr(&folder.genlab(&["asm", "empty.asm", "-o", "out"]), 2).contains("no instructions")
    );

    folder.write("illegal.asm", TWICE.replace("r11<1>:d", "r11<0>:d").replace("{Compacted}", ""));
    stderr(&folder.genlab(&["asm", "illegal.asm", "-o", "out", "--strict"]), 1);
    assert_eq!(folder.read("out"), b"old");
    let warning = stderr(&folder.genlab(&["asm", "illegal.asm", "-o", "out"]), 0);
    assert_eq!(warning, "warning: illegal.asm:3:5: dst: a destination's stride must not be 0\n");
    assert_eq!(folder.read("out").len(), 6 * 16);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = launch(TWICE, "<size=4000000 fill=1 dump>");
    let mut command = folder.command(&["run", SIM]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(stderr(&child.wait_with_output().unwrap(), 0), "");
}

#[test]
fn hand_written_assembly_runs_from_a_launch_file() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/corpora/assembly/scale");
    let source = fs::read_to_string(format!("{example}.asm")).unwrap();
    let folder = Folder::new();
    folder.write("scale.sim", fs::read(format!("{example}.sim")).unwrap());
    let run = |text: String| {
        folder.write("scale.asm", text);
        folder.genlab(&["run", "scale.sim"])
    };
    let output = run(format!("\u{feff}{}", source.replace('\n', "\r\n")));
    assert!(
        stdout(&output).contains("data[0] = 0.5\n") && stdout(&output).contains("data[5] = 3\n")
    );
    assert_eq!(output.stderr, b"");
    for (old, new, error) in [
        ("simd 8", "simd 9", "2:5: expected 8, 16 or 32"),
        ("//! simd 8", "", "1:1: a kernel needs a line `//! simd"),
        ("float factor", "real factor", "1:5: `real factor` is not like"),
    ] {
        let report = stderr(&run(source.replace(old, new)), 2);
        assert!(report.contains(&format!("scale.asm:{error}")), "{report}");
    }
}
