//! What the cycle model adds for Xe: pipes, annotations, fused EUs and an L1 cache.

use gen_isa::{Generation, Isa, Walker};
use gen_sim::{Bound, Device, Executable, LaunchError, Profile, Resource, RunError, Stall};

use crate::rig::{Rig, parse_on};

const LP: Isa = Isa::new(Generation::XeLp);
const HPG: Isa = Isa::new(Generation::XeHpg);
const XE2: Isa = Isa::new(Generation::Xe2);

const ROUNDS: u64 = 100;
const FLOAT: &str = "add (16|M0) r40.0<1>:f r20.0<1;1,0>:f 1.0:f";
const INTEGER: &str = "add (16|M0) r42.0<1>:d r20.0<1;1,0>:d 1:w";
/// Reads the first line of the buffer into r30.
const LOAD: &str = "(W) send.ugm (1|M0) r30 r1 null:0 0x0 0x0210C580";
/// Leaves in f0.0 whether the thread is the first of its group.
const IS_FIRST: &str = "(W) cmp (1|M0) (eq)f0.0 null<1>:uw r0.8<0;1,0>:ub 0:uw";

/// Runs one group of `threads` threads on a subslice of two EUs.
fn try_profile(isa: Isa, threads: u32, keys: &str, lines: &str) -> Result<Profile, RunError> {
    let mut rig = Rig::on(isa).items(16 * threads, 16 * threads).data(&[0u8; 4096]);
    rig.info.local_bytes = 0;
    let end = match isa.walker() {
        Walker::Gpgpu => "(W) send.ts (1|M0) null r127 null 0x0 0x02000010 {EOT}",
        Walker::Compute => "(W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT}",
    };
    let code = parse_on(isa, &format!("{}\n{end}", lines.replace("$END", end)));
    let executable = Executable::from_instructions(&rig.info, code);
    let size = "slices = 1\nsubslices_per_slice = 1\neus_per_subslice = 2";
    let device = Device::from_toml(&format!("isa = '{}'\n{size}\n{keys}", isa.device())).unwrap();
    let mut profile = None;
    rig.launch_by(|memory, launch| {
        let timing = executable.run_timed(memory, launch, &device)?;
        assert_eq!(profile.insert(executable.profile(memory, launch, &device)?).timing, timing);
        Ok(timing.statistics)
    })?;
    let profile = profile.unwrap();
    let resident = profile.timeline.threads.iter().map(|it| it.cycles.end - it.cycles.start);
    assert_eq!(profile.thread_cycles().total(), resident.sum());
    let executions = profile.instructions.iter().map(|instruction| instruction.executions);
    assert_eq!(profile.timing.statistics.instructions, executions.sum());
    Ok(profile)
}

fn profile(isa: Isa, threads: u32, lines: &str) -> Profile {
    try_profile(isa, threads, "", lines).unwrap()
}

fn repeated(body: &str) -> String {
    format!("{body}\n").repeat(ROUNDS as usize)
}

/// The cycles of one round of `body` with eight threads on each EU, or on Xe-LP seven.
fn round(isa: Isa, body: &str) -> u64 {
    let threads = Device::usual(isa).threads_per_eu();
    let cycles = profile(isa, 2 * threads, &repeated(body)).timing.cycles;
    cycles / ROUNDS / u64::from(threads)
}

/// The stalls of the last of some lines, on one thread.
fn stalls(isa: Isa, lines: &[&str]) -> Vec<(Stall, u64)> {
    profile(isa, 1, &lines.join("\n")).instructions[lines.len() - 1].cycles.stalls()
}

#[test]
fn each_pipe_has_its_width() {
    let (halves, doubles) = (FLOAT.replace(":f", ":hf"), FLOAT.replace(":f", ":df"));
    let root = "math.sqt (16|M0) r40.0<1>:f r20.0<1;1,0>:f";
    assert_eq!([LP, HPG, XE2].map(|isa| round(isa, FLOAT)), [2, 2, 1]);
    assert_eq!([LP, HPG].map(|isa| round(isa, &halves)), [1, 1]);
    assert_eq!([LP, HPG, XE2].map(|isa| round(isa, root)), [8, 8, 4]);
    assert_eq!(round(XE2, &doubles.replace("1.0:df", "r24.0<1;1,0>:df")), 16);
}

#[test]
fn floats_and_integers_run_side_by_side_where_each_has_a_pipe() {
    let both = format!("{FLOAT}\n{INTEGER}");
    assert_eq!([LP, HPG, XE2].map(|isa| round(isa, &both)), [4, 2, 1]);
    let bound = |isa| profile(isa, 14, &repeated(INTEGER)).bound();
    assert_eq!([LP, HPG].map(bound), [Resource::Alu, Resource::IntegerPipe].map(Bound::Throughput));
}

#[test]
fn dpas_takes_the_systolic_pipe_for_each_of_its_rows() {
    let dpas = |rows, lanes| format!("dpas.8x{rows} ({lanes}|M0) r60:d null:d r16:ub r24.0:b");
    assert_eq!([round(HPG, &dpas(1, 8)), round(XE2, &dpas(2, 16))], [2, 4]);
    let waits = stalls(HPG, &[&(dpas(8, 8) + " {$3}"), &format!("{FLOAT} {{$3.dst}}")]);
    assert_eq!(waits, [(Stall::Token, 16 + 18 - 1)]);
}

#[test]
fn a_distance_waits_in_its_own_pipe_and_nothing_else_does() {
    let user = |annotation| format!("add (16|M0) r44.0<1>:f r40.0<1;1,0>:f 1.0:f {annotation}");
    let waits = |annotation| stalls(HPG, &[FLOAT, INTEGER, INTEGER, &user(annotation)]);
    assert_eq!([waits(""), waits("{F@2}")], [[], []]);
    for (annotation, cycles) in [("{F@1}", 6), ("{@1}", 6), ("{I@2}", 8), ("{A@1}", 10)] {
        assert_eq!(waits(annotation), [(Stall::Distance, cycles)], "{annotation}");
    }
}

#[test]
fn a_token_waits_for_its_message_to_leave_or_to_come_back() {
    let cause = |line: &str| stalls(XE2, &[&format!("{LOAD} {{$5}}"), line]).first().map(|it| it.0);
    for (line, expected) in [
        (format!("{FLOAT} {{$5.src}}"), Some(Stall::Send)),
        (format!("{FLOAT} {{$5.dst}}"), Some(Stall::GlobalMemory)),
        (format!("{FLOAT} {{$4.dst}}"), None),
        (format!("{LOAD} {{$5}}"), Some(Stall::GlobalMemory)),
        ("sync.allrd null".into(), Some(Stall::Send)),
        ("sync.allwr ($1,$5)".into(), Some(Stall::GlobalMemory)),
        ("sync.allwr ($1,$4)".into(), None),
    ] {
        assert_eq!(cause(&line), expected, "{line}");
    }
}

#[test]
fn a_second_load_finds_its_line_in_l1() {
    let twice = format!("{LOAD} {{$0}}\nsync.nop null {{$0.dst}}\n").repeat(2);
    let waits = |keys| {
        let profile = try_profile(HPG, 1, keys, &twice).unwrap();
        assert_eq!([profile.traffic.llc_bytes, profile.traffic.dram_bytes], [0, 64]);
        [1, 3].map(|index| profile.instructions[index].cycles.stalled(Stall::GlobalMemory))
    };
    assert_eq!([waits(""), waits("memory.l1_kib = 0")], [[700, 45], [700, 200]]);
}

#[test]
fn a_prefetch_hides_the_wait_for_a_later_load() {
    let wait = |first: &str| {
        let work = repeated(FLOAT).repeat(8);
        let lines = format!("{first}\n{work}{LOAD} {{$0}}\nsync.nop null {{$0.dst}}");
        profile(XE2, 1, &lines).thread_cycles().stalled(Stall::GlobalMemory)
    };
    let prefetch = "(W) send.ugm (1|M0) null r1 null:0 0x0 0x0200C580 {$0}";
    assert_eq!([wait(""), wait(prefetch)], [700, 45]);
}

#[test]
fn a_2d_block_touches_a_line_for_each_row() {
    let mut lines = "(W) mov (1|M0) r16.0<1>:uq r1.0<0;1,0>:uq\n".to_owned();
    // Eight rows of 16 halves, in a matrix whose rows are 256 bytes apart.
    for (dword, value) in (2..).zip([255, 15, 255, 0, 0, 7 << 8 | 15]) {
        lines += &format!("(W) mov (1|M0) r16.{dword}<1>:ud {value}:ud\n");
    }
    for send in ["r20 r16 null:0 0x0 0x02400203", "null r16 null:0 0x0 0x02000203"] {
        let profile = profile(XE2, 1, &format!("{lines}(W) send.ugm (1|M0) {send}"));
        assert_eq!(profile.traffic.dram_bytes, 8 * 64);
    }
}

#[test]
fn sources_conflict_by_bundle_and_on_one_generation_by_repeating() {
    let cycles = |isa, [a, b, c]: [u32; 3]| {
        round(isa, &format!("mad (16|M0) r100.0<1>:f r{a}.0<1;0>:f r{b}.0<1;0>:f r{c}.0<1>:f"))
    };
    let sources = [[20, 22, 25], [20, 22, 84], [20, 24, 28], [20, 20, 23]];
    assert_eq!(sources.map(|sources| cycles(HPG, sources)), [2, 4, 4, 4]);
    assert_eq!(sources.map(|sources| cycles(XE2, sources)), [1, 2, 2, 1]);
}

#[test]
fn the_threads_of_a_fused_pair_take_turns_where_they_part() {
    let side = repeated(FLOAT);
    for meeting in ["(W) jmpi DONE", "$END"] {
        let lines =
            format!("{IS_FIRST}\n(W&f0.0) jmpi OTHER\n{side}{meeting}\nOTHER:\n{side}DONE:");
        let [fused, apart] =
            ["", "fused_eus = false"].map(|keys| try_profile(HPG, 2, keys, &lines).unwrap());
        assert_eq!([&fused, &apart].map(|profile| profile.timing.cycles / 200), [2, 1]);
        assert!(fused.thread_cycles().stalled(Stall::FusedEu) >= 200);
        let mut eus: Vec<_> = fused.timeline.threads.iter().map(|thread| thread.eu).collect();
        eus.sort_unstable();
        assert_eq!(eus, [0, 1]);
    }
}

#[test]
fn a_fused_pair_gets_through_barriers_at_different_places() {
    let barrier = "(W) mov (1|M0) r126.2<1>:ud 0x03030000:ud
        (W) send.gtwy (1|M0) null r126 null:0 0x0 0x02000004
        sync.bar null\n"
        .repeat(2);
    let lines = format!("{IS_FIRST}\n(W&f0.0) jmpi OTHER\n{barrier}$END\nOTHER:\n{barrier}");
    assert!(profile(HPG, 3, &lines).thread_cycles().stalled(Stall::Barrier) > 0);
}

#[test]
fn the_large_register_file_halves_the_threads() {
    let limit = |isa| profile(isa, 2, FLOAT).occupancy_limit;
    assert_eq!([XE2, XE2.with_most_registers()].map(limit), [1.0, 0.5]);
}

#[test]
fn code_is_not_timed_on_another_generation() {
    let rig = Rig::on(HPG);
    let executable = Executable::from_instructions(&rig.info, Rig::wrap_on(HPG, ""));
    let device = Device::usual(XE2);
    let outcome = rig
        .launch_by(|memory, launch| Ok(executable.run_timed(memory, launch, &device)?.statistics));
    assert_eq!(outcome, Err(LaunchError::OtherDevice { code: HPG, device: XE2 }.into()));
}
