//! The optimisations over IR at the edges of their types, where generated programs seldom go.

use genlab_compiler::{Intermediate, Options, Pipeline};
use genlab_ir::analysis::{Cfg, Loops};
use genlab_ir::interpret::{self, Argument, Error, Invocation, Trap};
use genlab_ir::{Kernel, Op, Space};

/// The kernel as it is written, and as it reaches `expand`. `pass` must have changed it.
fn before_and_after(pass: &str, body: &str) -> [Kernel; 2] {
    optimised_by(pass, &format!("gir 1 kernel k(%data: ptr.global) {{ entry: {body} }}"))
}

fn optimised_by(pass: &str, text: &str) -> [Kernel; 2] {
    let (kernel, pipeline): (Kernel, _) = (text.parse().unwrap(), Pipeline::standard());
    let mut program = Intermediate::new(kernel.clone()).unwrap();
    for next in &pipeline.passes()[..pipeline.position("expand").unwrap()] {
        let changed;
        (program, changed) = next.run(program, &Options::default()).unwrap();
        assert!(changed || next.name() != pass, "`{pass}` leaves {text}");
    }
    let optimised = program.kernel_mut().unwrap().clone();
    optimised.verify().unwrap();
    [kernel, optimised]
}

/// What one work-item makes of a buffer.
fn run(kernel: &Kernel, data: &[u8]) -> Result<Vec<u8>, Trap> {
    let mut launch = Invocation::new([1; 3], [1; 3], vec![Argument::Buffer(data.to_vec())]);
    match (interpret::run(kernel, &mut launch), &launch.arguments[..]) {
        (Ok(_), [Argument::Buffer(bytes)]) => Ok(bytes.clone()),
        (Err(Error::Trapped { trap, .. }), _) => Err(trap),
        (other, _) => panic!("{other:?}"),
    }
}

#[test]
fn division_by_a_constant_is_exact() {
    for bits in [8, 16, 32, 64] {
        let (ty, mask) = (format!("i{bits}"), u64::MAX >> (64 - bits));
        let half = mask / 2 + 1;
        for divisor in [3, 6, 7, 10, 14, 127, half - 1, half + 1, mask - 6, mask - 3, mask - 1] {
            for op in ["udiv", "urem", "sdiv", "srem"] {
                let body = format!(
                    "%x: {ty} = load %data  %y: {ty} = {op} %x, {divisor:#x}:{ty}  store %data, %y  return"
                );
                let [before, after] = before_and_after("reduce-strength", &body);
                let multiples =
                    [0, divisor, half, half / divisor * divisor, mask / divisor * divisor];
                for x in
                    multiples.into_iter().flat_map(|x| [x.wrapping_sub(1), x, x.wrapping_neg()])
                {
                    let data = x.to_le_bytes();
                    assert_eq!(run(&after, &data), run(&before, &data), "{x:#x} in {body}");
                }
            }
        }
    }
}

#[test]
fn float_division_by_a_power_of_two_is_exact() {
    let body = "%v: i32x2 = load %data  %bits: i32 = extract %v, 0:i32  %n: i32 = extract %v, 1:i32
        %x: f32 = bitcast %bits  %scale: i32 = shl 1:i32, %n  %y: f32 = stof %scale
        %q: f32 = fdiv %x, %y  %r: f32 = fdiv %q, -0.25:f32  store %data, %r  return";
    let [before, after] = before_and_after("reduce-strength", body);
    for x in [0, 1, 0x0080_0001, 0x00ff_ffff, 0x4049_0fdb, 0xff7f_ffff, 0x7f80_0000_u64] {
        for count in 0..33 {
            let data = (count << 32 | x).to_le_bytes();
            assert_eq!(run(&after, &data), run(&before, &data), "{x:#x} over 2^{count}");
        }
    }
}

#[test]
fn an_unrolled_loop_makes_as_many_trips_near_the_ends_of_its_type() {
    let tests = [("ult", 1), ("slt", 1), ("ugt", -1), ("sgt", -1), ("ne", 3), ("ne", -1)];
    for ((relation, step), tested) in tests.into_iter().flat_map(|x| [(x, "%i"), (x, "%next")]) {
        let body = format!(
            "%v: i8x2 = load %data  %first: i8 = extract %v, 0:i32  %limit: i8 = extract %v, 1:i32
             jump again(%first, 0:i32)
             again(%i: i8, %trips: i32):
             %more: i32 = add %trips, 1:i32  %next: i8 = add %i, {step}:i8
             %goes_on: bool = {relation} {tested}, %limit
             branch %goes_on, again(%next, %more), done
             done: store %data, %more  return"
        );
        let [before, after] = before_and_after("unroll", &body);
        let edges = [0, 1, 3, 4, 5, 123, 126, 127, 128, 129, 132, 251, 254, 255];
        for data in edges.iter().flat_map(|&first| edges.map(|limit| [first, limit, 0, 0])) {
            assert_eq!(run(&after, &data), run(&before, &data), "{data:?} in {body}");
        }
    }
}

#[test]
fn a_merged_load_is_out_of_bounds_where_one_of_its_parts_was() {
    for extend in ["zext", "sext"] {
        let body = format!(
            "%i: i32 = load %data  %j: i32 = add %i, 1:i32
             %a: i64 = {extend} %i  %b: i64 = {extend} %j  %c: i64 = mul %a, 4:i64  %d: i64 = mul %b, 4:i64
             %p: ptr.global = offset %data, %c  %q: ptr.global = offset %data, %d
             %y: i32 = load %q  %x: i32 = load %p  %z: i32 = sub %x, %y  store %data, %z  return"
        );
        let [before, after] = before_and_after("merge-accesses", &body);
        assert_eq!(after.insts().filter(|inst| inst.op == Op::Load).count(), 2);
        for index in [0, 2, 3, 4, (1 << 30) - 1, 1 << 30, (1 << 31) - 1, 1 << 31, u32::MAX] {
            let data = [index, 10, 200, 3000].map(u32::to_le_bytes).concat();
            assert_eq!(run(&after, &data), run(&before, &data), "{extend} of {index:#x}");
        }
    }
}

#[test]
fn an_indexed_array_keeps_its_elements_in_registers() {
    let text = "gir 1 kernel k(%data: ptr.global) { private %array[10] entry:
        %v: i32x2 = load %data  %i: i32 = extract %v, 0:i32  %j: i32 = extract %v, 1:i32
        %last: ptr.private = offset %array, 8:i32  store %last, 7:i16
        %p: ptr.private = offset %array, %i  store %p, 5:i16
        %q: ptr.private = offset %last, %j  %x: i16 = load %q  store %data, %x  return }";
    let [before, after] = optimised_by("promote-indexed", text);
    assert_eq!(after.insts().filter(|inst| inst.op == Op::Load).count(), 1);
    // The other elements are undefined.
    for (i, j) in (0..10).step_by(2).flat_map(|i| [(i, 0), (i, i - 8)]) {
        let data = [i, j].map(i32::to_le_bytes).concat();
        assert_eq!(run(&after, &data).unwrap(), run(&before, &data).unwrap(), "{i}, {j}");
    }
}

#[test]
fn an_insertion_sort_keeps_its_array_in_registers() {
    let text = "gir 1 kernel k(%data: ptr.global) { private %array[10] entry: jump next(0:i32)
        next(%i: i32): %wide: i64 = zext %i  %p: ptr.global = offset %data, %wide  %key: i8 = load %p
          jump search(%i)
        search(%j: i32): %has_more: bool = sgt %j, 0:i32  branch %has_more, test, found
        test: %k: i32 = add %j, -1:i32  %before: ptr.private = offset %array, %k  %x: i8 = load %before
          %is_greater: bool = ugt %x, %key  branch %is_greater, shift, found
        shift: %here: ptr.private = offset %array, %j  store %here, %x  jump search(%k)
        found: %place: ptr.private = offset %array, %j  store %place, %key  %more: i32 = add %i, 1:i32
          %goes_on: bool = ult %more, 10:i32  branch %goes_on, next(%more), done
        done: %least: i8x8 = load %array  store %data, %least  return }";
    let [_, after] = optimised_by("unroll", text);
    let mut pointers = after.insts().filter_map(|inst| inst.operands.first());
    assert!(pointers.all(|&it| after.ty(it).space() != Some(Space::Private)), "{after}");
    for step in [0, 1, 37, 101, 255_u8] {
        let mut data = Vec::from_iter((0..16).map(|i: u8| i.wrapping_mul(step)));
        let actual = run(&after, &data).unwrap();
        data[..10].sort_unstable();
        assert_eq!(actual[..8], data[..8], "step {step}");
    }
}

#[test]
fn only_a_counted_loop_that_writes_nothing_loads_its_limit_once() {
    let loads_in_loops = |tested: &str, effect: &str| {
        let body = format!(
            "jump again(0:i32)  again(%i: i32): %limit: i32 = load %data
             %goes_on: bool = ult {tested}, %limit  branch %goes_on, more, done
             more: {effect} %next: i32 = add %i, 1:i32  jump again(%next)
             done: store %data, %i  return"
        );
        let [_, after] = before_and_after("unroll", &body);
        let cfg = Cfg::new(&after);
        let loops = Loops::new(&cfg);
        let looping =
            cfg.order().iter().filter(|&&it| loops.is_header(it) || loops.outer(it).is_some());
        looping.flat_map(|&it| &after.blocks[it].insts).filter(|inst| inst.op == Op::Load).count()
    };
    assert_eq!(loads_in_loops("%i", ""), 0);
    assert_ne!(loads_in_loops("%i", "store %data, 3:i32"), 0);
    assert_ne!(loads_in_loops("0:i32", ""), 0, "it may be waiting for another work-item");
}

/// Lane `i` reaches the ballot alone, on trip `i`. Without the edge that is never taken, it would be past the loop.
#[test]
fn a_constant_branch_stays_if_it_keeps_a_ballot_in_its_loop() {
    for other_exit in
        ["jump again(%next)", "%on: bool = ult %next, 9:i32  branch %on, again(%next), done"]
    {
        let text = format!(
            "gir 3 kernel k(%data: ptr.global) sub_group_size(8) {{
             entry: %id: i32 = global_id.x  %dead: i32 = add %id, 0:i32  jump again(0:i32)
             again(%i: i32): %own: bool = eq %i, %id  branch %own, vote, latch
             vote: %lanes: i32 = sub_group.ballot true  %at: i32 = shl %id, 2:i32  %wide: i64 = zext %at
               %p: ptr.global = offset %data, %wide  store %p, %lanes  branch true, done, latch
             latch: %next: i32 = add %i, 1:i32  {other_exit}
             done: return }}"
        );
        for kernel in optimised_by("simplify", &text) {
            let mut launch =
                Invocation::new([4, 1, 1], [4, 1, 1], vec![Argument::Buffer(vec![0; 16])]);
            interpret::run(&kernel, &mut launch).unwrap();
            let expected = [1, 2, 4, 8].map(u32::to_le_bytes).concat();
            assert!(
                matches!(&launch.arguments[0], Argument::Buffer(bytes) if *bytes == expected),
                "{kernel}"
            );
        }
    }
}
