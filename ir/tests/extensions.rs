//! What version 3 of the IR adds, against values worked out from the definitions.

use genlab_ir::interpret::{self, Argument, Error, Invocation, Leeway, Trap};
use genlab_ir::{Features, Kernel, OpenClSource};

/// `body` starts with `%id`, and with `%own` pointing to that work-item's word of the output.
fn text(functions: &str, lanes: u32, arrays: &str, body: &str) -> String {
    format!(
        "gir 3 {functions} kernel k(%out: ptr.global) sub_group_size({lanes}) {{ {arrays}
         entry: %id: i32 = global_id.x  %bytes: i32 = shl %id, 2:i32  %wide: i64 = zext %bytes
         %own: ptr.global = offset %out, %wide  {body} }}"
    )
}

fn launch(items: u32) -> Invocation {
    let words = (0..items).flat_map(u32::to_le_bytes).collect();
    Invocation::new([items, 1, 1], [items, 1, 1], vec![Argument::Buffer(words)])
}

/// The output, in which each word started as its own position.
fn run(text: &str, items: u32) -> Result<Vec<u32>, Trap> {
    let (kernel, mut launch) = (text.parse::<Kernel>().unwrap(), launch(items));
    assert_eq!(kernel.to_string().parse::<Kernel>().unwrap().to_string(), kernel.to_string());
    match (interpret::run(&kernel, &mut launch), &launch.arguments[..]) {
        (Ok(_), [Argument::Buffer(bytes)]) => {
            Ok(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
        }
        (Err(Error::Trapped { trap, .. }), _) => Err(trap),
        other => panic!("{other:?}"),
    }
}

/// Stores the `%x` that some instructions compute.
fn stored(lanes: u32, items: u32, code: &str) -> Result<Vec<u32>, Trap> {
    run(&text("", lanes, "", &format!("{code} store %own, %x return")), items)
}

fn flaw(text: &str) -> String {
    text.parse::<Kernel>().unwrap_err().message
}

#[test]
fn sub_group_operations_take_the_active_lanes() {
    let in_odd_lanes = |op: &str| {
        let body = format!(
            "%bit: i32 = and %id, 1:i32  %odd: bool = ne %bit, 0:i32  branch %odd, arm, end
             arm: %x: i32 = sub_group.{op}  store %own, %x  jump end  end: return"
        );
        run(&text("", 8, "", &body), 12)
            .map(|words| Vec::from_iter(words.into_iter().skip(1).step_by(2)))
    };
    for (op, expected) in [
        ("lane", [1, 3, 5, 7, 1, 3]),
        ("ballot true", [0xaa, 0xaa, 0xaa, 0xaa, 0xa, 0xa]),
        ("first %id", [1, 1, 1, 1, 9, 9]),
        ("broadcast %id, 3:i32", [3, 3, 3, 3, 11, 11]),
        ("shuffle_xor %id, 2:i32", [3, 1, 7, 5, 11, 9]),
        ("reduce.add %id", [16, 16, 16, 16, 20, 20]),
        ("scan.mul %id", [1, 3, 15, 105, 9, 99]),
        ("exclusive_scan.smin %id", [0x7fff_ffff, 1, 1, 1, 0x7fff_ffff, 9]),
        ("cluster4.umax %id", [3, 3, 7, 7, 11, 11]),
    ] {
        assert_eq!(in_odd_lanes(op), Ok(expected.into()), "{op}");
    }
    assert_eq!(in_odd_lanes("shuffle %id, 0:i32"), Err(Trap::UndefinedValue));
    for op in ["broadcast %id, 0:i32", "broadcast %id, %id", "block_read %out"] {
        assert_eq!(in_odd_lanes(op), Err(Trap::DivergentSubGroup), "{op}");
    }
}

#[test]
fn thirty_two_lanes_meet_on_the_same_trip_and_after_a_loop() {
    // Lane `id` makes `id / 8 + 1` trips. The exit is the first edge, so it comes before the body.
    let body = "%last: i32 = lshr %id, 3:i32  jump head(0:i32, 0:i32)
        head(%trip: i32, %sum: i32): %over: bool = ugt %trip, %last  branch %over, exit, body
        body: %here: i32 = sub_group.reduce.add 1:i32  %more: i32 = add %sum, %here
          %next: i32 = add %trip, 1:i32  jump head(%next, %more)
        exit: %all: i32 = sub_group.reduce.add 1000:i32  %x: i32 = add %all, %sum  store %own, %x  return";
    let expected = [32, 56, 72, 80].into_iter().flat_map(|sum| [32_000 + sum; 8]);
    assert_eq!(run(&text("", 32, "", body), 32), Ok(expected.collect()));
}

#[test]
fn a_block_is_dealt_out_to_the_lanes() {
    let code = "%v: i16x2 = sub_group.block_read %out  %x: i32 = bitcast %v  barrier";
    let expected = [4 << 16, 0, 5 << 16 | 1, 0, 6 << 16 | 2, 0, 7 << 16 | 3, 0];
    assert_eq!(stored(8, 8, code), Ok(expected.into()));
    let is_settled = |code: &str| {
        let kernel = text("", 8, "", &format!("{code} store %own, %x return")).parse().unwrap();
        Leeway::of(&kernel, || Ok(launch(8))).unwrap().is_none()
    };
    assert!(is_settled(code) && !is_settled(code.trim_end_matches("barrier")));
}

#[test]
fn floats_are_combined_only_where_the_order_cannot_matter() {
    let sum = |x: &str| {
        stored(8, 8, &format!("%x: f32 = sub_group.reduce.fadd {x}:f32")).map(|words| words[0])
    };
    assert_eq!(sum("-3.0"), Ok((-24_f32).to_bits()));
    for x in ["0.1", "-0.0", "3000000.0", "0x7fc00000"] {
        assert_eq!(sum(x), Err(Trap::UnsettledFloat), "{x}");
    }
    let is_settled = |x: &str| {
        let kernel = text("", 8, "", &format!("%old: f32 = atomic.fadd %out, {x}:f32 return"))
            .parse()
            .unwrap();
        Leeway::of(&kernel, || Ok(launch(8))).unwrap().is_none()
    };
    assert!(is_settled("3.0") && !is_settled("0.1"));
}

#[test]
fn wide_atomics_carry() {
    let body = "%old: i64 = atomic.add %out, 0xffffffff:i64 return";
    assert_eq!(run(&text("", 8, "", body), 2), Ok(vec![0xffff_fffe, 2]));
}

#[test]
fn dot_products_have_signs_and_clamp() {
    for (op, sum, expected) in [
        ("uu", "1", 255 * 128 + 7),
        ("ss", "1", 128 + 7),
        ("us", "1", 7 - 255 * 128),
        ("su", "1", 7 - 128),
        ("uu.sat", "-2", -1),
        ("ss.sat", "0x7fffffff", i32::MAX),
        ("su.sat", "0x80000000", i32::MIN),
    ] {
        let code = format!("%x: i32 = dot.{op} 0xff000002:i32, 0x80000003:i32, {sum}:i32");
        assert_eq!(stored(8, 1, &code), Ok(vec![expected.cast_unsigned()]), "{op}");
    }
}

const FUNCTIONS: &str = "
    function 0(%p: ptr.generic, {%a: i32, %b: i8}): i32 {
      private %kept[4]
    entry: %old: i32 = load %p  store %p, %a  %zero: bool = eq %b, 0:i8  branch %zero, stale, fresh
    fresh: store %kept, %old  yield %old  return
    stale: %x: i32 = load %kept  yield %x  return }
    function 1(%p: ptr.generic, %b: i8): i32 {
    entry: %x: i32 = call.0 %p, 7:i32, 1:i8  %y: i32 = call.0 %p, 9:i32, %b  %z: i32 = add %x, %y  yield %z  return }";

#[test]
fn calls_reach_any_space_through_a_generic_pointer_and_start_afresh() {
    let calling = |b: u32| {
        let body = format!(
            "store %mine, 100:i32  %g: ptr.generic = generic %own  %m: ptr.generic = generic %mine
             %first: bool = eq %id, 0:i32  %p: ptr.generic = select %first, %m, %g
             %x: i32 = call.1 %p, {b}:i8  %private: bool = is_private %p
             %y: i32 = select %private, 1000:i32, 0:i32  %z: i32 = add %x, %y  store %own, %z  return"
        );
        text(FUNCTIONS, 8, "private %mine[8] {i32, i8}", &body)
    };
    assert_eq!(run(&calling(1), 3), Ok(vec![1107, 8, 9]));
    assert_eq!(run(&calling(0), 3), Err(Trap::UndefinedValue));

    let kernel: Kernel = calling(1).parse().unwrap();
    assert_eq!(kernel.extensions().to_string(), "calls,generic-pointers");
    let mut source = OpenClSource::default();
    source.add("k", &kernel);
    assert_eq!(source.build_option(), Some("-cl-std=CL2.0 -cl-uniform-work-group-size"));
    for part in [
        "__attribute__((noinline)) uint ir_k_function0(ir_generic p, ir_struct_uint_uchar ir_packed)",
        "array0[0].m0 = 100u",
    ] {
        assert!(source.to_string().contains(part), "{source}");
    }
}

#[test]
fn a_generic_pointer_may_stray_and_come_back() {
    let loaded = |there: i64, back: i64| {
        let body = format!(
            "%p: ptr.global = offset %out, {there}:i64  %g: ptr.generic = generic %p
             %h: ptr.generic = offset %g, {back}:i64  %q: ptr.global = specific %h
             %local: ptr.local = specific %h  %is_null: bool = eq %local, 0:ptr.local
             %found: i32 = load %q  %x: i32 = select %is_null, 7:i32, %found"
        );
        stored(8, 1, &body)
    };
    assert_eq!(
        [loaded(-40, 40), loaded(40, -40), loaded(0, -4), loaded(1 << 50, 0)],
        [Ok(vec![7]), Ok(vec![7]), Err(Trap::OutOfBounds), Err(Trap::StrayPointer)]
    );
}

#[test]
fn what_has_no_one_meaning_is_not_valid() {
    let meet = "%x: i32 = sub_group.first %id";
    let after_exit = |place: &str, join: &str| {
        let body = format!(
            "%c: bool = eq %id, 0:i32  jump head  head: branch %c, out, latch
             latch: branch %c, head, end  out: {place} jump end  end: {join} return"
        );
        text("", 8, "", &body)
    };
    assert!(after_exit("", meet).parse::<Kernel>().is_ok());
    let two_back_edges = format!(
        "%c: bool = eq %id, 0:i32 jump a  a: {meet} branch %c, a, b  b: branch %c, a, end  end: return"
    );
    for (text, expected) in [
        (after_exit(meet, ""), "between a loop's exits"),
        (text("", 8, "", &two_back_edges), "several entries or back edges"),
        (text("", 4, "", &format!("{meet} return")), "needs a `sub_group_size`"),
        (text("", 8, "", "%x: i32 = sub_group.cluster0.add %id return"), "a cluster must divide"),
        (text("", 8, "", "%x: i32 = sub_group.reduce.sub %id return"), "cannot take (i32)"),
        (text("", 8, "", "yield %id return"), "`yield` must stand"),
        (text("", 8, "private %a[6] {i32}", "return"), "a whole number of them"),
        (text("", 8, "", "store 8:ptr.generic, %id return"), "a constant other than null"),
        (
            text("function 0() { a: call.0 return }", 8, "", "return"),
            "not defined before this call",
        ),
        (text("function 0(%p: ptr.arg0) { a: return }", 8, "", "return"), "has no `ptr.argN`"),
        (text("function 0() { local %l[4] a: return }", 8, "", "return"), "has no local arrays"),
        (text("", 8, "", "print.argument %id return"), "must lead to another"),
        (text("", 8, "", "%w: i32 = image.width.arg0 return"), "cannot take ()"),
        (text("", 8, "", "%y: i32 = math.sin %id return"), "cannot take (i32)"),
    ] {
        assert!(flaw(&text).contains(expected), "{}", flaw(&text));
    }
}

#[test]
fn calls_that_multiply_are_refused() {
    let doubling =
        (1..40).map(|n| format!("function {n}() {{ a: call.{0} call.{0} return }}", n - 1));
    let functions = format!("function 0() {{ a: return }} {}", String::from_iter(doubling));
    assert!(
        flaw(&text(&functions, 8, "", "call.39 return")).contains("inlining would add more than")
    );
}

#[test]
fn only_what_is_new_prints_as_version_3() {
    let version = |arrays: &str, body: &str| {
        text("", 8, arrays, body).parse::<Kernel>().unwrap().to_string()[..5].to_owned()
    };
    assert_eq!(version("", "%x: i32 = atomic.add %out, %id return"), "gir 2");
    assert_eq!(version("", "%x: i64 = atomic.add %out, %wide return"), "gir 3");
    assert_eq!(version("private %a[4] {i32}", "store %a, %id return"), "gir 3");
}

#[test]
fn features_parse_back() {
    for features in [Features::NONE, Features::CORE, Features::ALL] {
        assert_eq!(features.to_string().parse(), Ok(features));
    }
    assert!(
        "loops,loop".parse::<Features>().unwrap_err().starts_with("`loop` is not one of i8, i16")
    );
}
