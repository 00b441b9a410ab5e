//! An offset that does not fit 32 bits never wraps into its buffer.

use differential_tests::Case;
use gen_sim::{Checks, Memory, NdRange, Program};
use genlab_ir::interpret;
use genlab_launch::LaunchFile;
use genlab_runtime::{LaunchOptions, bind};

/// From the `i64` `%n`, and the `i32` `%i` that is its low half, to an offset `%o`.
const OFFSETS: &[&str] = &[
    "%o: i64 = shl %n, 2:i64",
    "%w: i64 = zext %i %o: i64 = mul %w, 4:i64",
    "%w: i64 = sext %i %o: i64 = mul %w, 4:i64",
    "%w: i64 = sext %i %o: i64 = mul %w, 12:i64",
    "%w: i64 = zext %i %v: i64 = sub %w, 1:i64 %o: i64 = shl %v, 4:i64",
    "%w: i64 = sext %i %v: i64 = shl %w, 3:i64 %o: i64 = add %v, 20:i64",
    "%w: i64 = zext %i %v: i64 = mul %w, -4:i64 %o: i64 = add %v, 16:i64",
    "%m: i32 = and %i, 0x40000003:i32 %w: i64 = zext %m %o: i64 = shl %w, 2:i64",
    "%m: i32 = lshr %i, 2:i32 %w: i64 = zext %m %o: i64 = shl %w, 3:i64",
    "%h: i16 = trunc %i %w: i64 = sext %h %o: i64 = shl %w, 18:i64",
    "%w: i64 = zext %i %v: i64 = mul %w, %w %o: i64 = shl %v, 2:i64",
];
const ACCESSES: &[&str] = &[
    "store %p, 7:i32",
    "store %p, 7:i8",
    "store %p, 7:i32x6",
    "%x: i16 = load %p store %out, %x",
    "%x: i32 = atomic.add %p, 7:i32",
];
const INDICES: &[i64] = &[
    0,
    1,
    3,
    15,
    16,
    -1,
    -2,
    -3,
    1 << 14,
    1 << 15,
    1 << 28,
    (1 << 28) + 1,
    1 << 29,
    1 << 30,
    (1 << 30) + 1,
    0x1555_5556,
    -(1 << 30),
    1 << 31,
    (1 << 31) - 1,
    1 << 32,
    1 << 38,
    -(1 << 38),
];

#[test]
fn compiled_code_faults_just_where_the_interpreter_traps() {
    let (mut trapped, mut finished) = (0, 0);
    for (offset, access) in OFFSETS.iter().flat_map(|o| ACCESSES.iter().map(move |a| (o, a))) {
        let text = format!(
            "gir 1 kernel k(%out: ptr.global, %n: i64, %next: ptr.global) {{ entry:
             %i: i32 = trunc %n {offset} %p: ptr.global = offset %out, %o {access} return }}"
        );
        let kernel: genlab_ir::Kernel = text.parse().unwrap();
        let zebin = genlab_compiler::compile(kernel.clone(), &Default::default()).unwrap().zebin();
        let mut memory = Memory::new();
        let code = Program::load(zebin, &mut memory).unwrap().executable("k").unwrap();
        for index in INDICES {
            let buffer = "<size=64 uchar range=0:1:63>";
            let file = format!("k.gir\nk\n1 1 1\n1 1 1\n{buffer} <size=8 long> {index} {buffer}");
            let case =
                Case::launched_by(&LaunchFile::parse(&file).unwrap(), kernel.clone()).unwrap();
            let mut expected = case.interpreter_launch(&case.arguments).unwrap();
            let is_right = interpret::run(&kernel, &mut expected).is_ok();

            let (range, options) = (NdRange::new([1], [1]), LaunchOptions::new(Checks::FirstFault));
            let launch = bind(range, &case.arguments, options, &mut memory).unwrap();
            assert_eq!(code.run(&mut memory, &launch).is_ok(), is_right, "{index} in {text}");
            if let (true, &gen_sim::Argument::Buffer(out)) = (is_right, &launch.arguments[0]) {
                assert_eq!(
                    interpret::Argument::Buffer(memory.bytes(out).into()),
                    expected.arguments[0]
                );
            }
            *if is_right { &mut finished } else { &mut trapped } += 1;
        }
    }
    assert!(trapped > 500 && finished > 200, "{trapped}, {finished}");
}
