//! No pass is blamed for what the IR leaves open, and a real difference beside it is still found.

#[path = "../../host/command/tests/common/sample.rs"]
mod sample;

use differential_tests::compilers::genlab::Genlab;
use differential_tests::reduce::shrink;
use differential_tests::{Case, CheckError, FailureKind, WIDTHS, check};
use genlab_compiler::{Pass, Pipeline};
use genlab_ir::interpret::{Cause, Error, Leeway, Trap};
use genlab_ir::{Kernel, Origin};
use genlab_launch::LaunchFile;

/// Two groups of four. Each work-item has 32 bytes at `%p`, and a signalling NaN in `%nan`.
fn kernel(body: &str) -> Kernel {
    let text = format!(
        "gir 2 kernel k(%out: ptr.global, %in: ptr.global) {{ local %tile[16] private %own[32] entry:
           %id: i32 = global_id.x %bytes: i32 = shl %id, 5:i32 %wide: i64 = zext %bytes
           %p: ptr.global = offset %out, %wide %q: ptr.global = offset %p, 16:i64
           %nan: f32 = load %in
           {body}
           return }}"
    );
    text.parse().unwrap_or_else(|error| panic!("{error} in {text}"))
}

fn case_with(body: &str, access: &str) -> Case {
    let file = format!(
        "k.gir\nk\n8 1 1\n4 1 1\n<size=256 uchar fill=0 {access}> <size=4 uint hex> ff800123"
    );
    Case::launched_by(&LaunchFile::parse(&file).unwrap(), kernel(body)).unwrap()
}

/// The verdict on a pass that turns one program into another.
fn verdict(before: &str, after: &str) -> Result<Option<(&'static str, FailureKind)>, CheckError> {
    let (mut pipeline, after) = (Pipeline::standard(), kernel(after));
    let pass = Pass::on_ir("replace", move |kernel| {
        kernel.clone_from(&after);
        true
    });
    pipeline.insert_before("promote", pass).unwrap();
    let failure = check(&case_with(before, ""), &pipeline, WIDTHS)?.failure;
    Ok(failure.map(|failure| (failure.pass, failure.kind)))
}

/// Programs, each with a part of its text, what a right compiler may make of that, and what it may not.
const CASES: &[[&str; 4]] = &[
    ["%x: f32 = fadd %nan, 1.0:f32 store %p, %x", ", %x", ", 0x7f800001:f32", ", 0x7f800000:f32"],
    ["%x: f16 = ftof %nan store %p, %x", ", %x", ", 0x7fff:f16", ", 0x7bff:f16"],
    ["%x: f64 = fsqrt -1.0:f64 store %p, %x", ", %x", ", -1:i64", ", 0:i64"],
    [
        "%x: f32 = fma %nan, %nan, %nan %v: f32x2 = insert 1.0:f32x2, %x, 1:i32 %w: i64 = bitcast %v store %p, %w",
        "%x, 1",
        "0x7fffffff:f32, 1",
        "%x, 0",
    ],
    ["%x: f32 = fmul %nan, 2.0:f32 store %p, %x store %q, %nan", "p, %x", "p, %nan", "q, %x"],
    [
        "%x: f32 = fsub %nan, %nan %y: f32 = fabs %x store %p, %y",
        ", %y",
        ", 0x7fc00007:f32",
        ", 0xffc00007:f32",
    ],
    // `copysign`.
    [
        "%x: f32 = fdiv 0.0:f32, 0.0:f32 %b: i32 = bitcast %x %s: i32 = and %b, 0x80000000:i32 %y: i32 = or %s, 5:i32 store %p, %y",
        ", %y",
        ", 5:i32",
        ", 4:i32",
    ],
    // A test for NaN, in floats and in bits, is no use of the bits.
    [
        "%x: f32 = floor %nan store %own, %x %y: f32 = load %own %c: bool = fne %y, %y store %p, %y branch %c, yes, no yes: store %q, 1:i32 jump no no:",
        "%p, %y",
        "%p, -1:i32",
        "%p, 1:i32",
    ],
    [
        "%x: f32 = rint %nan %b: i32 = bitcast %x %m: i32 = and %b, 0x7fffffff:i32 %c: bool = ugt %m, 0x7f800000:i32 %y: i32 = zext %c store %p, %x store %q, %y",
        "%p, %x",
        "%p, -1:i32",
        "%q, %x",
    ],
    [
        "%x: f32 = fmin %nan, 2.0:f32 %y: f32 = fmax %nan, %nan store %p, %x store %q, %y",
        "%q, %y",
        "%q, -1:i32",
        "%p, %y",
    ],
    ["store %p, %q store %q, 1:i64", "%p, %q", "%p, %q", "%p, %out"],
    [
        "%n: i64 = bitcast %p %h: i64 = mul %n, 0x9e3779b1:i64 %t: i64 = lshr %h, 40:i64 store %p, %t",
        ", %t",
        ", 3:i64",
        ", -1:i64",
    ],
    [
        "%n: i64 = bitcast %q %m: i64 = bitcast %out %d: i64 = sub %n, %m store %p, %d store %q, %n",
        "%q, %n",
        "%q, %n",
        "%p, %m",
    ],
    [
        "%n: i64 = bitcast %p %m: i64 = bitcast %in %c: bool = ult %n, %m %y: i32 = select %c, 2:i32, 3:i32 store %p, %y",
        "2:i32, 3:i32",
        "3:i32, 2:i32",
        "4:i32, 4:i32",
    ],
    [
        "%n: i32 = bitcast %tile %m: i32 = bitcast %own store %p, %n store %q, %m",
        ", %n",
        ", 64:i32",
        ", 65:i32",
    ],
    // A pointer that is copied in pieces can still be followed.
    [
        "store %own, %q %w: i16x4 = load %own store %p, %w %r: ptr.global = load %p store %r, 3:i32",
        "3:i32",
        "3:i32",
        "4:i32",
    ],
    ["store %p, any:i32 store %q, 1:i32", "any:i32", "9:i32", "-1:i64"],
    ["store %in, %id store %p, %id", "%in, %id", "%in, 2:i32", "%q, %id"],
    ["%t: i32 = atomic.add %in, 1:i32 store %p, %t", ", %t", ", 0:i32", ", -1:i64"],
    ["%t: i32 = atomic.add %in, 1:i32 store %p, %t", "%p, %t", "%p, %id", "%in, %t"],
    [
        "%l: i32 = local_id.x %o: i32 = shl %l, 2:i32 %a: ptr.local = offset %tile, %o store %a, 1:i32 barrier store %a, 2:i32 %x: i32 = load %tile store %p, %x",
        "%p, %x",
        "%p, 1:i32",
        "%q, %x",
    ],
];

#[test]
fn what_is_open_may_change_and_nothing_else() {
    for &[program, part, right, wrong] in CASES {
        assert_eq!(verdict(program, program), Ok(None), "{program}");
        assert_eq!(verdict(program, &program.replace(part, right)), Ok(None), "{program}");
        let wrong = program.replace(part, wrong);
        assert_eq!(
            verdict(program, &wrong),
            Ok(Some(("replace", FailureKind::WrongResult))),
            "{wrong}"
        );
    }
}

#[test]
fn a_nan_that_is_only_copied_keeps_its_bits() {
    for copy in ["select true, %nan, 0.0:f32", "fneg %nan", "bitcast %nan"] {
        let program = format!("%x: f32 = {copy} store %p, %x");
        let quieted = format!("%y: f32 = {copy} %x: f32 = fmul %y, 1.0:f32 store %p, %x");
        assert_eq!(verdict(&program, &quieted), Ok(Some(("replace", FailureKind::WrongResult))));
    }
}

#[test]
fn a_path_or_an_address_that_is_open_cannot_be_checked() {
    let sources = [
        ("%x: f32 = fadd %nan, %nan %n: i32 = bitcast %x", Cause::Nan),
        ("%w: i64 = bitcast %in %h: i64 = lshr %w, 20:i64 %n: i32 = trunc %h", Cause::Address),
        ("%n: i32 = atomic.add %in, 1:i32", Cause::Race),
        ("%n: i32 = bitcast any:f32", Cause::Padding),
    ];
    let uses = [
        "%c: bool = eq %bit, 0:i32 branch %c, yes, no yes: jump no no:",
        "%o: i64 = zext %bit %r: ptr.global = offset %q, %o store %r, 1:i8",
        "%d: i32 = add %bit, 1:i32 %y: i32 = udiv 9:i32, %d",
    ];
    for ((source, expected), usage) in sources.into_iter().flat_map(|s| uses.map(|u| (s, u))) {
        let program = format!("{source} %bit: i32 = and %n, 1:i32 {usage}");
        for other in ["store %p, 5:i32", "store 0:ptr.global, 5:i32"] {
            let outcome = verdict(&program, other);
            assert!(
                matches!(outcome, Err(CheckError::Interpreter(Error::Unspecified { cause, .. })) if cause == expected),
                "{program}: {outcome:?}"
            );
        }
    }
}

#[test]
fn a_kernel_that_ignores_a_buffers_protection_is_itself_at_fault() {
    let cases = [
        ("store %p, 1:i32", "ro", Some(Trap::ReadOnly)),
        ("%x: i32 = load %p store %q, %x", "wo", Some(Trap::WriteOnly)),
        ("store %p, 1:i32", "wo", None),
    ];
    for (body, access, expected) in cases {
        let trap = match check(&case_with(body, access), &Pipeline::standard(), WIDTHS) {
            Err(CheckError::Interpreter(Error::Trapped { trap, .. })) => Some(trap),
            outcome => outcome.unwrap().failure.map(|failure| panic!("{failure}")),
        };
        assert_eq!(trap, expected);
    }
}

fn leeway(case: &Case) -> Leeway {
    Leeway::of(&case.kernel, || case.interpreter_launch(&case.arguments)).unwrap()
}

#[test]
fn generated_programs_leave_nothing_open() {
    for seed in sample::programs(300) {
        assert!(leeway(&Case::from_seed(seed)).is_none(), "{seed}");
    }
}

#[test]
fn the_reducer_keeps_a_program_to_one_result() {
    let body = "%n: i64 = bitcast %q %m: i64 = bitcast %p %d: i64 = sub %n, %m store %p, %d
        %x: f32 = fadd %nan, %nan %c: bool = feq %x, %x %y: f32 = select %c, %x, 1.0:f32 store %q, %y";
    let mut judged = 0;
    let stores = |case: &Case| {
        let insts = case.kernel.blocks.values().flat_map(|block| &block.insts);
        let data = insts.filter(|inst| inst.result.is_none()).map(|inst| inst.operands[1]);
        data.filter(|&value| case.kernel.origin(value) == Origin::Computed).count()
    };
    shrink(case_with(body, ""), &Genlab::new(Pipeline::standard()), 1, |candidates| {
        judged += 1;
        assert!(leeway(&candidates[0]).is_none(), "{:?}", candidates[0]);
        Ok((stores(&candidates[0]) == 2).then_some(0))
    })
    .unwrap();
    assert!(judged > 10);
}
