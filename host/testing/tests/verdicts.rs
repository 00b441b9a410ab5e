//! Right kernels pass and faulty ones do not, whatever Intel's compiler makes of them.
//!
//! The kernels of a table share one module, so that none is judged by what another does.

use genlab_test::{Error, Program};

/// A kernel's name, its body, and the kind of its fault.
type Case = (&'static str, &'static str, Option<&'static str>);

const RIGHT: Option<&str> = None;
const RACE: Option<&str> = Some("data-race");
const OVERRUN: Option<&str> = Some("out-of-bounds");

/// `in` holds 1, 2 and 3, `out` and `row` have room for 128 ints, `flag` is 0 and `zero` is 0.
fn module(cases: &[Case], attributes: &str, options: &str) -> Program {
    let kernel = |(name, body, _): &Case| {
        format!(
            "{attributes} kernel void {name}(global const int *in, global int *out, global int *flag,
                local int *row, int zero) {{ int l = get_local_id(0), g = get_group_id(0);
                {body} }}\n"
        )
    };
    let text: String = cases.iter().map(kernel).collect();
    let prelude = "#define L CLK_LOCAL_MEM_FENCE\n#define G CLK_GLOBAL_MEM_FENCE\n";
    Program::from_opencl_with_options(&(prelude.to_owned() + &text), options).unwrap()
}

#[track_caller]
fn judge(program: &Program, cases: &[Case], [items, group]: [u32; 2], is_sanitized: bool) {
    let mut wrong = Vec::new();
    for &(name, _, expected) in cases {
        let (mut out, mut flag) = ([0; 128], [0]);
        let launch = program.launch(name, [items], [group]).input(&[1, 2, 3]);
        let launch = launch.buffer(&mut out).buffer(&mut flag).local(512).value(0);
        let outcome = if is_sanitized { launch.run() } else { launch.unsanitized().run() };
        let is_as_expected = match &outcome {
            Ok(_) => expected.is_none(),
            Err(Error::Faults(faults)) => faults
                .iter()
                .all(|fault| Some(fault.kind.name()) == expected && fault.actor.location.is_some()),
            Err(_) => false,
        };
        if !is_as_expected {
            wrong.push(format!("`{name}` should give {expected:?}, and gives {outcome:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
#[ignore = "needs ocloc"]
fn bytes_past_the_end_are_a_fault_if_they_are_used() {
    const CASES: &[Case] = &[
        ("widened", "out[l] = in[0] + in[1] + in[2];", RIGHT),
        ("widened_vector", "int3 v = vload3(0, in); out[l] = v.x * v.y * v.z;", RIGHT),
        ("guarded", "int s = in[0] + in[1]; if (l < zero) s += in[3] + in[6]; out[l] = s;", RIGHT),
        ("chosen", "int4 v = vload4(0, in); out[l] = l < zero ? v.w : v.x;", RIGHT),
        ("indexed", "int4 v = vload4(0, in); out[l] = v[l % 3];", RIGHT),
        (
            "hoisted",
            "row[l] = l; barrier(L); int s = row[l]; out[l] = l < zero ? row[200] : s;",
            RIGHT,
        ),
        ("result", "out[l] = in[0] + in[1] + in[2] + in[3];", OVERRUN),
        ("address", "out[in[3] + in[2] + l] = in[0] + in[1];", OVERRUN),
        ("branch", "if (in[0] + in[1] + in[2] == in[3] + l) atomic_inc(flag);", OVERRUN),
        ("atomic", "atomic_add(flag, in[0] ^ in[1] ^ in[2] ^ in[3]);", OVERRUN),
        ("compared", "atomic_cmpxchg(flag, in[3], in[0] ^ in[1] ^ in[2]);", OVERRUN),
        ("printed", "if (l == 0) printf(\"%d\", in[0] + in[1] + in[2] + in[3]);", OVERRUN),
        ("one_lane", "int4 v = vload4(0, in); out[l] = l == 37 ? v.w : v.x;", OVERRUN),
        ("index", "int4 v = vload4(0, in); out[l] = v[l % 4];", OVERRUN),
        ("bytes", "char8 v = vload8(0, (global const char *)in + 8); out[l] = v.s0 + v.s5;", OVERRUN),
        ("per_lane", "int2 v = vload2(l & 1, in); out[l] = v.x + v.y;", OVERRUN),
        (
            "after_barrier",
            "int4 v = vload4(0, in); row[l] = v.x; barrier(L); out[l] = row[l ^ 1] + v.w;",
            OVERRUN,
        ),
        (
            "late_in_loop",
            "int4 v = vload4(0, in); for (int k = zero; k < 1000; k++) v.x = k == 999 ? v.w : v.x * 3;
            out[l] = v.x;",
            OVERRUN,
        ),
        (
            "through_private",
            "volatile int a[300]; int4 v = vload4(0, in); a[l] = v.w; a[l + 1] = v.x; out[l] = a[l + zero];",
            OVERRUN,
        ),
        (
            "left_in_private",
            "volatile int a[300]; int4 v = vload4(0, in); a[l] = v.w; a[l + 1] = v.x; out[l] = a[l + 1 + zero];",
            RIGHT,
        ),
        ("local_memory", "row[l] = l; barrier(L); out[l] = row[l + 128];", OVERRUN),
    ];
    let program = module(CASES, "", "");
    judge(&program, CASES, [64, 64], false);
    // A source that asks for those bytes is wrong, whatever it does with them.
    let by_source = CASES.iter().map(|&(name, body, kind)| match body.contains("vload4") {
        true => (name, body, OVERRUN),
        false => (name, body, kind),
    });
    judge(&program, &Vec::from_iter(by_source), [64, 64], true);
}

#[test]
#[ignore = "needs ocloc"]
fn a_load_races_only_if_the_source_asks_for_it() {
    const CASES: &[Case] = &[
        ("first_uses", "row[l] = l; out[l] = l == zero ? row[zero] : 0;", RIGHT),
        ("last_uses", "local int t[64]; t[l ^ zero] = l; out[l] = l == 63 ? t[63] : 0;", RIGHT),
        ("computes", "local int t[64]; t[l ^ zero] = l; out[l] = l == 0 ? t[0] * 3 + 1 : 0;", RIGHT),
        ("compares", "local int t[64]; t[l ^ zero] = l; if (l == 0 && t[0] > 5) out[l] = 1;", RIGHT),
        ("shorts", "local short t[64]; t[l] = l; out[l] = l & 1 ? 0 : t[l & ~1];", RIGHT),
        ("asked_for", "local int t[64]; t[l] = l; int s = t[0]; out[l] = l ? 0 : s;", RACE),
        ("gap", "if (l == 40) out[1] = 5; else if (l == 0) out[64] = out[0] + out[2];", RIGHT),
        ("claim", "if (atomic_cmpxchg(flag, 0, l + 1) == 0) out[0] = flag[zero];", RIGHT),
        ("claimed_twice", "if (atomic_cmpxchg(flag, l, l + 1) == 0) out[0] = flag[zero];", RACE),
        ("cleared_unclaimed", "if (l == 50) *flag = 7; else atomic_cmpxchg(flag, 99, 1);", RACE),
        ("another_uses", "local int t[64]; t[l ^ zero] = l; out[l] = l == 5 ? t[0] : 0;", RACE),
        (
            "overwritten_later",
            "local int t[64]; t[l] = l; barrier(L); out[l] = l == 5 ? t[63] : 0; t[l ^ zero] = 0; barrier(L);
            out[l + 64] = t[l];",
            RACE,
        ),
        (
            "used_after_barrier",
            "row[l] = l; barrier(L); int s = row[(l + 32) % 64]; row[l] = 0; barrier(L); out[l] = s;",
            RACE,
        ),
        (
            "one_of_a_sum",
            "row[l] = row[l + 64] = l; barrier(L); int s = 0; for (int k = zero; k < 64; k++) s += row[64 + k];
            out[l] = s; if (l == 63) row[100] = 0;",
            RACE,
        ),
        ("reduced", "row[l] = l; int s = sub_group_reduce_add(row[l | 1]); if (l == 1) *out = s;", RACE),
        ("branched_on", "if (l == 0) *row = 1; if (*row) out[l] = 1;", RACE),
    ];
    judge(&module(CASES, "", "-cl-std=CL2.0"), CASES, [64, 64], true);
}

#[test]
#[ignore = "needs ocloc"]
fn synchronisation_counts_at_its_own_place_and_scope() {
    const IN_ONE_GROUP: &[Case] = &[
        ("neighbours", "row[l] = l; sub_group_barrier(L); out[l] = row[l ^ 1];", RIGHT),
        ("in_global", "out[l] = l; sub_group_barrier(G); out[l + 64] = out[l ^ 1];", RIGHT),
        (
            "rounds",
            "int s = l; for (int k = zero; k < 3; k++) {
                row[l] = s; sub_group_barrier(L); s += row[l ^ 1]; sub_group_barrier(L); } out[l] = s;",
            RIGHT,
        ),
        (
            "if_needed",
            "row[l] = l; if (!zero) sub_group_barrier(L); out[l] = row[l ^ !zero];",
            RIGHT,
        ),
        ("no_barrier", "row[l] = l; out[l] = row[l ^ 1];", RACE),
        ("other_sub_group", "row[l] = l; sub_group_barrier(L); out[l] = row[l ^ 32];", RACE),
        ("too_early", "sub_group_barrier(L); row[l] = l; out[l] = row[l ^ 1];", RACE),
        ("too_late", "row[l] = l; out[l] = row[l ^ 1]; sub_group_barrier(L);", RACE),
        ("skipped", "row[l] = l; if (zero) sub_group_barrier(L); out[l] = row[l ^ 1];", RACE),
        ("wrong_memory", "out[l] = l; sub_group_barrier(L); out[l + 64] = out[l ^ 1];", RACE),
        (
            "one_a_round",
            "int s = l; for (int k = zero; k < 3; k++) { row[l] = s; sub_group_barrier(L); s += row[l ^ 1]; }
            out[l] = s;",
            RACE,
        ),
        ("wrong_flag", "row[l] = l; barrier(G); out[l] = row[l ^ 32];", RACE),
        ("fence_then_barrier", "row[l] = l; mem_fence(L); barrier(G); out[l] = row[l ^ 32];", RIGHT),
        ("library", "row[l] = work_group_reduce_add(l); barrier(L); out[l] = row[l ^ 32];", RIGHT),
        (
            "local_flag",
            "if (l == 0) row[1] = 0; barrier(L); if (l == 0) { *row = 4; mem_fence(L); atomic_inc(row + 1); }
            if (l == 40) { while (!atomic_add(row + 1, zero)) {} *out = *(volatile local int *)row; }",
            RIGHT,
        ),
        (
            "local_flag_fenced_early",
            "if (l == 0) row[1] = 0; barrier(L); if (l == 0) { mem_fence(L); *row = 4; atomic_inc(row + 1); }
            if (l == 40) { while (!atomic_add(row + 1, zero)) {} *out = *(volatile local int *)row; }",
            RACE,
        ),
    ];
    macro_rules! publishing {
        ($first:literal) => {
            concat!("if (g == 0) { ", $first, " } else if (atomic_add(flag, zero)) out[1] = *out;")
        };
    }
    const BETWEEN_GROUPS: &[Case] = &[
        ("fenced", publishing!("*out = 4; mem_fence(G); atomic_inc(flag);"), RIGHT),
        (
            "released",
            publishing!(
                "*out = 4; atomic_fetch_add_explicit((global atomic_int *)flag, 1, memory_order_release);"
            ),
            RIGHT,
        ),
        (
            "read_under_lock",
            "while (atomic_cmpxchg(flag, 0, 1)) {} mem_fence(G); int seen = 0;
            if (g == 0) seen = *out; else *out = 1; mem_fence(G); atomic_xchg(flag, 0); out[1 + g] = seen;",
            RIGHT,
        ),
        ("unfenced", publishing!("*out = 4; atomic_inc(flag);"), RACE),
        ("exchanged", publishing!("*out = 4; atomic_xchg(flag, 1);"), RACE),
        ("fenced_early", publishing!("mem_fence(G); *out = 4; atomic_inc(flag);"), RACE),
        ("fenced_late", publishing!("*out = 4; atomic_inc(flag); mem_fence(G);"), RACE),
        ("fenced_locally", publishing!("*out = 4; mem_fence(L); atomic_inc(flag);"), RACE),
        ("sub_group_scope", publishing!("*out = 4; sub_group_barrier(G); atomic_inc(flag);"), RACE),
    ];
    const IN_A_CHAIN: &[Case] = &[
        (
            "relayed",
            "if (g) while (!atomic_add(out + 64 + 4 * (g - 1) + l, zero)) {}
            out[4 * g + l] = g ? out[l] : 1; mem_fence(G); atomic_inc(out + 64 + 4 * g + l);",
            RIGHT,
        ),
        (
            "relayed_too_soon",
            "if (g == 0) out[l] = 1; mem_fence(G); atomic_inc(out + 64 + 4 * g + l);
            if (g) while (!atomic_add(out + 64 + 4 * (g - 1) + l, zero)) {} if (g) out[4 * g + l] = out[l];",
            RACE,
        ),
    ];
    let program = module(&[IN_ONE_GROUP, BETWEEN_GROUPS, IN_A_CHAIN].concat(), "", "-cl-std=CL2.0");
    judge(&program, IN_A_CHAIN, [16, 4], true);
    judge(&program, IN_ONE_GROUP, [64, 64], true);
    judge(&program, BETWEEN_GROUPS, [2, 1], true);
}

#[test]
#[ignore = "needs ocloc"]
fn a_group_of_one_thread_keeps_the_barriers_of_its_source() {
    const CASES: &[Case] = &[
        ("barrier_between", "row[l] = l; barrier(L); out[l] = row[l ^ 1];", RIGHT),
        (
            "copied",
            "event_t e = async_work_group_copy(row, in, 3, 0); wait_group_events(1, &e); out[l] = row[l % 3];",
            RIGHT,
        ),
        ("none", "row[l] = l; out[l] = row[l ^ 1];", RACE),
        ("barrier_elsewhere", "barrier(L); row[l] = l; out[l] = row[l ^ 1];", RACE),
    ];
    judge(
        &module(CASES, "__attribute__((reqd_work_group_size(8, 1, 1)))", ""),
        CASES,
        [8, 8],
        true,
    );
}

#[test]
#[ignore = "needs ocloc"]
fn local_arguments_keep_their_bounds_wherever_the_compiler_puts_them() {
    let program = Program::from_opencl(
        "#define K(name, body) kernel void name(global int *out, local int *a, local int *b, local int *c, \\
            int n) { int l = get_local_id(0); body; }
        #define SHARE(x, y) x[l] = l; y[l] = 2 * l; barrier(CLK_LOCAL_MEM_FENCE); out[l] = x[l ^ 1] + y[(l ^ 1) + n]
        K(beside_static, local int fixed[16]; SHARE(fixed, a))
        K(first_unused, SHARE(b, c))
        K(all_used, local int fixed[16]; b[l] = 0; c[l] = 0; SHARE(fixed, a))",
    )
    .unwrap();
    for (name, a) in [("beside_static", 64), ("first_unused", 4), ("all_used", 64)] {
        let run = |beyond: i32| {
            let mut out = [0; 16];
            let launch = program.launch(name, [16], [16]).buffer(&mut out);
            launch.local(a).local(64).local(64).value(beyond).run().map(drop).map(|()| out[2])
        };
        assert_eq!(run(0).unwrap(), 9, "{name}");
        assert!(run(1).unwrap_err().to_string().contains("out-of-bounds"), "{name}");
    }
}

#[test]
#[ignore = "needs ocloc"]
fn the_source_is_held_to_rules_that_its_code_has_lost() {
    const COPY: Option<&str> = Some("async-copy");
    const UNSET: Option<&str> = Some("uninitialized");
    macro_rules! copying {
        ($from:literal, $rest:literal) => {
            concat!("event_t e = async_work_group_copy(row, ", $from, ", 2, 0); ", $rest)
        };
    }
    const CASES: &[Case] = &[
        ("copied", copying!("in", "wait_group_events(1, &e); out[l] = row[l & 1];"), RIGHT),
        ("copies_differ", copying!("in + (l & 1)", "wait_group_events(1, &e);"), COPY),
        ("never_waited", copying!("in", "out[l] = 1;"), COPY),
        ("read_early", copying!("in", "out[l] = row[l & 1]; wait_group_events(1, &e);"), COPY),
        ("in_member", "struct { int a[2], b; } s = {{1, 2}, 3}; out[l] = s.a[l & 1];", RIGHT),
        ("past_member", "struct { int a[2], b; } s = {{1, 2}, 3}; out[l] = s.a[l % 3];", OVERRUN),
        ("past_row", "int a[2][2] = {{1, 2}, {3, l}}; out[l] = a[zero][l % 3];", OVERRUN),
        (
            "walked",
            "int a[6] = {l, l}, s = 0; for (int *p = a; p != a + 6;) s += *p++; out[l] = s;",
            RIGHT,
        ),
        ("aligned", "*(global int2 *)(out + 2 * l) = 1;", RIGHT),
        ("misaligned", "if (l == 0) *(global int4 *)(out + 1) = 1;", Some("misaligned")),
        ("unused_overrun", "int far = in[l + 1000]; out[l] = zero ? far : 0;", OVERRUN),
        ("unset", "int x; if (zero) x = 5; out[l] = x;", UNSET),
        ("unset_and_unused", "int x; if (zero) x = 5; out[l] = zero ? x : 1;", RIGHT),
        ("read_unfenced", "out[l + 1] = *out; barrier(L); if (l == 0) *out = 1;", RACE),
        ("read_fenced", "out[l + 1] = *out; barrier(G); if (l == 0) *out = 1;", RIGHT),
    ];
    judge(&module(CASES, "", ""), CASES, [64, 64], true);
}
