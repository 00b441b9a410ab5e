//! Barriers and fences.

use gen_isa::{Access, Code, MemoryOp, Message, Operands, Zebin};

use super::launch;
use crate::common::{Folder, stdout};

/// A letter for each message of a program: `G` for a fence that commits and `L` for one that does
/// not, `B` for a barrier, `a` for an atomic and `m` for any other access.
pub fn messages(folder: &Folder, file: &str) -> String {
    stdout(&folder.genlab(&["compile", file, "--simd=8", "-o", &format!("{file}.bin")]));
    let zebin = Zebin::read(&folder.read(&format!("{file}.bin"))).unwrap();
    let code = Code::decode(zebin.isa, &zebin.kernels[0].code).unwrap();
    let letter = |operands: &Operands| {
        let Operands::Send(send) = operands else { return None };
        match send.descriptors()?.message(zebin.isa, 1).unwrap() {
            Message::Fence { commit, .. } => Some(if commit { 'G' } else { 'L' }),
            Message::Barrier => Some('B'),
            Message::Memory(MemoryOp { access: Access::Atomic { .. }, .. }) => Some('a'),
            Message::EndOfThread | Message::Prefetch | Message::Image(_) => None,
            Message::Memory(_) => Some('m'),
        }
    };
    code.instructions().iter().filter_map(|inst| letter(&inst.operands)).collect()
}

#[test]
fn each_fence_keeps_its_kind_and_its_place() {
    let cases = [
        ("fence", "G"),
        ("fence.global", "G"),
        ("fence.local", "L"),
        ("barrier", "GB"),
        ("barrier.global", "GB"),
        ("barrier.local", "B"),
        ("barrier.none", "B"),
        ("fence fence", "GG"),
        ("branch %c, then, join then: fence.global jump join join:", "G"),
    ];
    for (between, expected) in cases {
        let program = format!(
            "gir 2 kernel k(%p: ptr.global) {{ entry: %x: i32 = load %p %c: bool = eq %x, 1:i32
             store %p, 1:i32 {between} %y: i32 = load %p store %p, %y return }}"
        );
        let folder = launch("k.gir", &program, 1, "<size=4 int> 1");
        assert_eq!(messages(&folder, "k.gir").trim_start_matches('m'), format!("{expected}mm"));
        stdout(&folder.genlab(&["check", "k.sim"]));
    }
}

#[test]
#[ignore = "needs ocloc"]
fn opencl_c_gets_the_fences_that_it_asks_for() {
    let cases = [
        ("mem_fence(CLK_GLOBAL_MEM_FENCE)", "G"),
        ("read_mem_fence(CLK_LOCAL_MEM_FENCE)", "L"),
        ("write_mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)", "G"),
        ("barrier(CLK_LOCAL_MEM_FENCE)", "B"),
        ("barrier(CLK_GLOBAL_MEM_FENCE)", "GB"),
        ("atomic_inc(p)", "a"),
    ];
    let body: String = cases.iter().map(|(call, _)| format!("*p = 1; {call};")).collect();
    let folder = launch("k.cl", &format!("kernel void k(global int *p) {{ {body} }}"), 1, "");
    let expected: String = cases.iter().map(|(_, letters)| format!("m{letters}")).collect();
    assert_eq!(messages(&folder, "k.cl"), expected);

    let barrier =
        "kernel void k(global int *p) { *p = 1; sub_group_barrier(CLK_GLOBAL_MEM_FENCE); }";
    folder.write("k.cl", barrier);
    stdout(&folder.run("compile k.cl -o k.bin --build-options=-cl-std=CL2.0"));
    let code = stdout(&folder.run("disasm k.bin"));
    assert!(code.contains("fence") && !code.contains("barrier"), "{code}");
}
