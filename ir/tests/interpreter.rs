//! The interpreter, against values worked out from the definitions of the operations.

use genlab_ir::interpret::{self, Argument, Error, Home, Invocation, Lockstep, Trap};
use genlab_ir::{Block, Kernel};

fn kernel(body: &str) -> Kernel {
    format!("gir 1 kernel k(%out: ptr.global) {{ {body} }}").parse().unwrap()
}

fn launch(items: u32, bytes: usize) -> Invocation {
    let mut launch =
        Invocation::new([items, 1, 1], [items, 1, 1], vec![Argument::Buffer(vec![0; bytes])]);
    launch.step_budget = 10_000;
    launch
}

fn output(launch: &Invocation) -> &[u8] {
    let [Argument::Buffer(bytes)] = &launch.arguments[..] else { unreachable!() };
    bytes
}

fn trap(outcome: Result<interpret::Statistics, Error>) -> (Trap, u32) {
    match outcome {
        Err(Error::Trapped { trap, work_item, .. }) => (trap, work_item[0]),
        other => panic!("no trap: {other:?}"),
    }
}

#[test]
fn operations_at_their_edges() {
    let cases: &[(&str, u64)] = &[
        ("i8 = add 200:i8, 100:i8", 44),
        ("i8 = shl 1:i8, 9:i8", 2),
        ("i16 = ashr -32768:i16, 15:i16", 0xffff),
        ("i64 = smulhi -1:i64, 5:i64", u64::MAX),
        ("i64 = umulhi -1:i64, 5:i64", 4),
        ("i32 = sdiv -7:i32, 2:i32", 0xffff_fffd),
        ("i32 = srem -7:i32, 2:i32", 0xffff_ffff),
        ("i16 = clz 0:i16", 16),
        ("i32 = sext true", 0xffff_ffff),
        ("i8 = ftos -300.7:f32", 0x80),
        ("i8 = ftou -3.0:f32", 0),
        ("i32 = ftos 0x7fc00000:f32", 0),
        ("f32 = utof 16777217:i32", 0x4b80_0000),
        ("f32 = utof.rtp 16777217:i32", 0x4b80_0001),
        ("f32 = stof.rtz 0x7fffffffffffffff:i64", 0x5eff_ffff),
        ("f16 = ftof.rtz 1e10:f64", 0x7bff),
        ("f32 = rint 2.5:f32", 0x4000_0000),
        ("f32 = fmin 0.0:f32, -0.0:f32", 0x8000_0000),
        ("f32 = fmax 0x7fc00000:f32, 1.0:f32", 0x3f80_0000),
        // (1 + 2^-12)^2 - 1 keeps the 2^-24 that a rounded product would lose.
        ("f32 = fma 0x3f800800:f32, 0x3f800800:f32, -1.0:f32", 0x3a00_0400),
        ("f16 = fmul 0x0400:f16, 0.5:f16", 0x0200),
        ("i8x2 = bitcast 0x1234:i16", 0x1234),
    ];
    for &(definition, expected) in cases {
        let mut launch = launch(1, 8);
        interpret::run(&kernel(&format!("a: %x: {definition} store %out, %x return")), &mut launch)
            .unwrap();
        assert_eq!(output(&launch), expected.to_le_bytes(), "{definition}");
    }
}

#[test]
fn what_has_no_meaning_traps() {
    let cases = [
        ("%x: i32 = udiv 1:i32, %not2 return", Trap::DivisionByZero, 2),
        ("%x: i8 = srem -128:i8, -1:i8 return", Trap::DivisionOverflow, 0),
        ("%x: i8 = extract 0:i8x3, %id return", Trap::IndexOutOfRange, 3),
        ("%p: ptr.global = offset %out, 6:i64 store %p, 0:i16x2 return", Trap::OutOfBounds, 0),
        ("%p: ptr.private = offset %array, %id %x: i16 = load %p return", Trap::Misaligned, 1),
        ("%x: i32 = load %array %y: i32 = not %x store %out, %y return", Trap::UndefinedValue, 0),
        ("branch undef:bool, b, b b: return", Trap::UndefinedValue, 0),
        (
            "%c: bool = ne %id, 2:i32 branch %c, b, c b: barrier return c: return",
            Trap::DivergentBarrier,
            2,
        ),
        ("jump b b: jump b", Trap::StepBudget, 0),
    ];
    for (rest, expected, item) in cases {
        let body = format!(
            "private %array[8] a: %id: i32 = local_id.x %not2: i32 = xor %id, 2:i32 {rest}"
        );
        assert_eq!(
            trap(interpret::run(&kernel(&body), &mut launch(4, 8))),
            (expected, item),
            "{rest}"
        );
    }
}

#[test]
fn a_barrier_joins_all_waves_of_a_group() {
    let reverse = kernel(
        "local %shared[80] a:
         %id: i32 = local_id.x  %byte: i8 = trunc %id
         %mine: ptr.local = offset %shared, %id  store %mine, %byte
         barrier
         %other: i32 = sub 79:i32, %id  %theirs: ptr.local = offset %shared, %other  %x: i8 = load %theirs
         %wide: i64 = zext %id  %p: ptr.global = offset %out, %wide  store %p, %x
         return",
    );
    let mut launch = launch(80, 80);
    interpret::run(&reverse, &mut launch).unwrap();
    assert_eq!(output(&launch), (0..80).rev().collect::<Vec<u8>>());
}

/// Two values share a cell although one is written in the first arm and the other read in the
/// second. That is sound for each lane, and wrong when the cell is stored once for the thread.
#[test]
fn lockstep_shows_storage_that_only_a_thread_gets_wrong() {
    let kernel = kernel(
        "a: %id: i32 = local_id.x  %c: bool = eq %id, 0:i32  %x: i8 = not 1:i8  branch %c, b, c
         b: %y: i8 = not 2:i8  jump d
         c: store %out, %x  jump d
         d: return",
    );
    let blocks: Vec<Block> = kernel.blocks.keys().collect();
    let result = |block: Block, index: usize| kernel.blocks[block].insts[index].result.unwrap();
    let run = |values: &[_], is_uniform| {
        let (mut lockstep, mut launch) = (Lockstep::new(8, blocks.clone()), launch(2, 1));
        values.iter().for_each(|&value| lockstep.homes[value] = Some(Home { first: 0, kept: 1 }));
        lockstep.uniform = vec![is_uniform];
        (interpret::run_in_lockstep(&kernel, &lockstep, &mut launch), output(&launch)[0])
    };
    let (id, x, y) = (result(blocks[0], 0), result(blocks[0], 2), result(blocks[1], 0));
    assert_eq!(run(&[x, y], false).1, !1);
    assert_eq!(run(&[x, y], true).1, !2);
    assert_eq!(trap(run(&[id], true).0), (Trap::NotUniform, 1));
}

#[test]
fn a_group_that_memory_cannot_hold_is_refused() {
    let arrays =
        kernel("private %a[1000000] private %b[1000000] a: store %a, 1:i8 store %b, 1:i8 return");
    assert_eq!(interpret::run(&arrays, &mut launch(1024, 1)), Err(Error::ArrayTooLarge));

    let mut lockstep = Lockstep::new(1, vec![Block::ENTRY]);
    lockstep.uniform = vec![false; 1 << 18];
    let outcome = interpret::run_in_lockstep(&kernel("a: return"), &lockstep, &mut launch(1024, 1));
    assert_eq!(outcome, Err(Error::TooManyValues));
}
