//! The effects that the cycle model must show, each on a few lines of assembly.

use gen_sim::{
    Bound, Device, Executable, LaunchError, Profile, Resource, RunError, Stall, Traffic,
};

use crate::rig::{BARRIER, END, Rig, parse};

const ONE_EU: &str = "subslices_per_slice = 1\neus_per_subslice = 1";
const ROUNDS: u64 = 200;

const READ_GLOBAL: &str = "send (16|M0) r30 r20 0xC 0x04205E01";
const READ_LOCAL: &str = "send (16|M0) r30 r20 0xC 0x04205EFE";
const WRITE_LOCAL: &str = "sends (16|M0) null r20 r30 0x8C 0x04025EFE";
const USE: &str = "add (16|M0) r32.0<1>:d r30.0<8;8,1>:d 1:d";

/// `threads` threads, each a work-group of its own.
fn threads(threads: u32) -> Rig {
    let mut rig = Rig::new().items(16 * threads, 16).data(&[0u8; 1 << 16]);
    rig.info.local_bytes = 0;
    rig
}

fn with_local_memory(mut rig: Rig, bytes: u32) -> Rig {
    rig.info.local_bytes = bytes;
    rig
}

fn try_profile(rig: &Rig, device: &str, lines: &str) -> Result<Profile, RunError> {
    let executable = Executable::from_instructions(&rig.info, parse(&format!("{lines}{END}")));
    let device = Device::from_toml(device).unwrap();
    let mut profile = None;
    rig.launch_by(|memory, launch| {
        let timing = executable.run_timed(memory, launch, &device)?;
        assert_eq!(profile.insert(executable.profile(memory, launch, &device)?).timing, timing);
        Ok(timing.statistics)
    })?;
    Ok(profile.unwrap())
}

/// Runs `setup`, then `body` [`ROUNDS`] times over.
fn profile(rig: &Rig, device: &str, setup: &str, body: &str) -> Profile {
    let lines = format!("{setup}\n{}", format!("{body}\n").repeat(ROUNDS as usize));
    try_profile(rig, device, &lines).unwrap()
}

/// The cycles of one round, less the few that starting and ending take.
fn round(profile: &Profile) -> u64 {
    profile.timing.cycles / ROUNDS
}

fn one_thread(body: &str) -> Profile {
    profile(&threads(1), ONE_EU, "", body)
}

/// Gives each lane the address `stride` bytes after its neighbour's, in r20.
fn addresses(stride: u32) -> String {
    format!("mul (16|M0) r20.0<1>:ud r1.0<16;16,1>:uw {stride}:uw")
}

/// Four instructions that take turns on as many chains.
fn chains(count: usize, instruction: &str) -> String {
    let line = |index| instruction.replace('#', &format!("r{}", 40 + 4 * (index % count)));
    (0..4).map(line).collect::<Vec<_>>().join("\n")
}

const ADD: &str = "add (16|M0) #.0<1>:f #.0<8;8,1>:f 1.0:f";

#[test]
fn a_dependent_chain_pays_the_latency_that_independent_ones_hide() {
    let [dependent, independent] = [1, 4].map(|count| one_thread(&chains(count, ADD)));
    assert_eq!([round(&dependent), round(&independent)], [4 * (4 + 8), 4 * 4]);
    assert_eq!(dependent.bound(), Bound::Latency(Stall::Register));
    assert_eq!(independent.bound(), Bound::Parallelism);
}

#[test]
fn seven_threads_hide_the_latency_of_one() {
    let [one, seven] = [1, 7].map(|count| profile(&threads(count), ONE_EU, "", &chains(1, ADD)));
    // Seven times the work, on two FPUs that are now always busy.
    assert_eq!([round(&one), round(&seven)], [48, 7 * 16 / 2]);
    assert_eq!(seven.bound(), Bound::Throughput(Resource::Fpus));
    assert!(one.occupancy < 0.15 && seven.occupancy > 0.95);
}

#[test]
fn the_rate_of_an_eu_follows_type_and_width() {
    for (instruction, lanes_per_cycle) in [
        (ADD, 8),
        ("add (8|M0) #.0<1>:d #.0<8;8,1>:d 1:d", 8),
        ("add (16|M0) #.0<1>:w #.0<16;16,1>:w 1:w", 16),
        ("add (16|M0) #.0<1>:d #.0<1;1,0>:d 1:d", 4),
        ("mul (16|M0) #.0<1>:d #.0<8;8,1>:d 3:w", 8),
        ("mul (16|M0) #.0<1>:d #.0<8;8,1>:d 3:d", 4),
        ("add (8|M0) #.0<1>:df #.0<4;4,1>:df #.0<4;4,1>:df", 2),
        ("add (8|M0) #.0<1>:q #.0<4;4,1>:q #.0<4;4,1>:q", 1),
        ("mov (8|M0) #.0<1>:d #.1<2;1,0>:d", 4),
        ("mov (8|M0) #.0<2>:d #.0<8;8,1>:d", 4),
        ("math.sqt (8|M0) #.0<1>:f #.0<8;8,1>:f", 2),
        ("math.pow (8|M0) #.0<1>:f #.0<8;8,1>:f #.0<8;8,1>:f", 1),
    ] {
        let lanes = if instruction.contains("(16|") { 16 } else { 8 };
        let cycles = round(&profile(&threads(6), ONE_EU, "", &chains(4, instruction)));
        assert_eq!(cycles, 6 * 4 * lanes / lanes_per_cycle, "{instruction}");
    }
}

#[test]
fn flags_and_the_accumulator_are_on_the_scoreboard() {
    let flag = one_thread(
        "cmp (16|M0) (lt)f0.0 null<1>:d r20.0<8;8,1>:d 1:d
         (f0.0) mov (16|M0) r22.0<1>:d 1:d",
    );
    assert_eq!(flag.instructions[1].cycles.stalls(), [(Stall::Flag, 12)]);
    let accumulator = one_thread(
        "mul (8|M0) acc0.0<1>:ud r20.0<8;8,1>:ud r21.0<16;8,2>:uw
         mach (8|M0) r22.0<1>:ud r20.0<8;8,1>:ud r21.0<8;8,1>:ud",
    );
    assert_eq!(accumulator.instructions[1].cycles.stalls(), [(Stall::Accumulator, 4)]);
}

#[test]
fn an_indirect_operand_waits_for_the_register_that_it_reads() {
    let stalled = |register: u32| {
        let lines = format!(
            "(W) mov (1|M0) a0.0<1>:uw {}:uw\nmov (16|M0) r20.0<1>:d 0:w\n{READ_GLOBAL}
             mov (8|M0) r50.0<1>:d r[a0.0]<8;8,1>:d",
            32 * register
        );
        let profile = try_profile(&threads(1), "", &lines).unwrap();
        profile.instructions[3].cycles.stalled(Stall::GlobalMemory)
    };
    assert!(stalled(30) > 300 && stalled(40) == 0);
}

#[test]
fn sources_in_one_register_bank_cost_a_cycle_for_eight_lanes() {
    let cycles = |[a, b, c]: [u32; 3]| {
        let mad = format!("mad (16|M0) #.0<1>:f r{a}.0<2;1>:f r{b}.0<2;1>:f r{c}.0<1>:f");
        round(&one_thread(&chains(4, &mad))) / 4
    };
    assert_eq!([[20, 22, 24], [20, 22, 25], [20, 22, 70], [22, 22, 24]].map(cycles), [6, 4, 4, 4]);
}

#[test]
fn a_divergent_branch_runs_both_sides() {
    let branching = |limit: u32| {
        let side = format!("{}\n", chains(4, ADD)).repeat(50);
        let lines = format!(
            "cmp (16|M0) (lt)f0.0 null<1>:uw r1.0<16;16,1>:uw {limit}:uw
             (f0.0) if (16|M0) OTHER DONE\n{side} else (16|M0) DONE DONE
             OTHER:\n{side} DONE:\n endif (16|M0) AFTER\n AFTER:"
        );
        try_profile(&threads(1), "", &lines).unwrap()
    };
    let [uniform, divergent] = [16, 4].map(branching);
    assert_eq!(divergent.timing.cycles - uniform.timing.cycles, 200 * 4);
    assert!(uniform.simd_efficiency > 0.99 && (divergent.simd_efficiency - 0.5).abs() < 0.01);
    assert_eq!(divergent.instructions[2].active_lanes, 4);
}

#[test]
fn a_strided_load_pays_for_each_cache_line() {
    let loading = |stride| profile(&threads(168), "", &addresses(stride), READ_GLOBAL);
    let [contiguous, strided] = [4, 64].map(loading);
    assert_eq!(strided.traffic.l3_bytes, 16 * contiguous.traffic.l3_bytes);
    // 56 threads share a port that passes a line in each cycle. With one line, latency is the limit.
    assert!((56 * 16..57 * 16).contains(&round(&strided)) && round(&contiguous) < 140);
    assert!(matches!(strided.bound(), Bound::Throughput(Resource::DataPort | Resource::L3)));
    assert_eq!(contiguous.bound(), Bound::Latency(Stall::GlobalMemory));
}

#[test]
fn a_load_takes_as_long_as_the_level_that_has_its_line() {
    // Walks twice over 64 lines, and returns the wait for the first line in each walk.
    let waits = |device: &str| {
        let step =
            |line| format!("mov (16|M0) r20.0<1>:ud {}:ud\n{READ_GLOBAL}\n{USE}\n", 64 * line);
        let walk: String = (0..64).map(step).collect();
        let profile = try_profile(&threads(1), device, &walk.repeat(2)).unwrap();
        [2, 3 * 64 + 2].map(|index| profile.instructions[index].cycles.stalled(Stall::GlobalMemory))
    };
    let near = |found: u64, expected: u64| (expected..expected + 5).contains(&found);
    let [cold, l3] = waits("");
    let [_, llc] = waits("memory.l3_kib = 1");
    let [_, dram] = waits("memory = { l3_kib = 1, llc_kib = 1 }");
    assert!(near(cold, 375) && near(l3, 125) && near(llc, 230) && near(dram, 375));
}

#[test]
fn a_store_to_part_of_a_line_reads_the_line_first() {
    let read = |device: &str, addresses: &str| {
        let lines = format!("{addresses}\nsends (16|M0) null r20 r30 0x8C 0x04025E01");
        try_profile(&threads(1), device, &lines).unwrap().traffic.dram_bytes
    };
    let reversed = addresses(4) + "\nxor (16|M0) r20.0<1>:ud r20.0<8;8,1>:ud 60:uw";
    assert_eq!([0, 4, 8, 64].map(|stride| read("", &addresses(stride))), [64, 0, 128, 1024]);
    assert_eq!(read("", &reversed), 0);
    assert_eq!(read("memory.partial_writes_fetch = false", &addresses(64)), 0);
}

#[test]
fn lanes_in_one_bank_of_local_memory_take_turns() {
    let rig = with_local_memory(threads(16), 2048);
    let conflicts = |stride, send| {
        let profile = profile(&rig, "", &addresses(stride), send);
        profile.traffic.local_conflict_cycles / profile.traffic.local_messages
    };
    assert_eq!([0, 4, 8, 64, 68].map(|stride| conflicts(stride, READ_LOCAL)), [0, 0, 1, 15, 0]);
    assert_eq!([0, 4].map(|stride| conflicts(stride, WRITE_LOCAL)), [15, 0]);

    let writing =
        |stride| profile(&rig, "subslices_per_slice = 1", &addresses(stride), WRITE_LOCAL);
    let [padded, conflicting] = [68, 64].map(writing);
    assert!(round(&conflicting) >= 16 * 16 && round(&conflicting) > 10 * round(&padded));
    assert_eq!(conflicting.bound(), Bound::Throughput(Resource::LocalMemory));
}

#[test]
fn a_spill_costs_traffic_and_a_wait_for_the_fill() {
    let spilled = one_thread(&format!(
        "(W) sends (16|M0) null r0 r32 0x8A 0x020F1000
         (W) send (16|M0) r30 r0 0xA 0x022C1000\n{USE}"
    ));
    let Traffic { spill_bytes, fill_bytes, dram_bytes, .. } = spilled.traffic;
    assert_eq!([spill_bytes, fill_bytes, dram_bytes], [64 * ROUNDS, 64 * ROUNDS, 0]);
    assert!(round(&spilled) > 125 + round(&one_thread(USE)));
    assert_eq!(spilled.bound(), Bound::Latency(Stall::Scratch));
}

#[test]
fn a_barrier_holds_every_thread_for_the_slowest() {
    let lines = format!(
        "(W) cmp (1|M0) (ne)f0.0 null<1>:uw r1.0<0;1,0>:uw 0:uw
         (W&f0.0) jmpi MEET\n{} MEET: {BARRIER}",
        format!("{}\n", chains(1, ADD)).repeat(25)
    );
    let profile = try_profile(&threads(1).items(64, 64), "", &lines).unwrap();
    let waited = profile.thread_cycles().stalled(Stall::Barrier);
    assert!((3 * 1200..3 * 1200 + 4 * 100).contains(&waited), "{waited}");
    let subslices = profile.timeline.threads.iter().map(|thread| thread.eu % 3);
    assert_eq!(subslices.collect::<Vec<_>>(), [0; 4]);
}

#[test]
fn local_memory_and_barriers_limit_occupancy() {
    let cycles_and_limit = |local_bytes| {
        let rig = with_local_memory(threads(168), local_bytes);
        let profile = profile(&rig, "", "", "add (8|M0) r40.0<1>:f r40.0<8;8,1>:f 1.0:f");
        assert!(profile.occupancy <= profile.occupancy_limit);
        (profile.timing.cycles, (168.0 * profile.occupancy_limit).round())
    };
    let [free, few, fewer] = [0, 1024, 20_000].map(cycles_and_limit);
    assert_eq!([free.1, few.1, fewer.1], [168.0, 3.0 * 16.0, 3.0 * 2.0]);
    assert!(free.0 < few.0 && 6 * few.0 < fewer.0);

    let error = try_profile(&threads(1).items(128, 128), ONE_EU, BARRIER).unwrap_err();
    assert_eq!(error, LaunchError::GroupDoesNotFit { what: "threads", needed: 8, limit: 7 }.into());
}

#[test]
fn every_cycle_of_every_thread_is_accounted_for() {
    let rig = with_local_memory(threads(1).items(64 * 100, 64), 4096);
    let body = format!("{READ_GLOBAL}\n{USE}\n{WRITE_LOCAL}{BARRIER}\n{READ_LOCAL}\n{ADD}");
    let lines = addresses(8) + &format!("\n{}", body.replace('#', "r30")).repeat(5);
    let profile = try_profile(&rig, "", &lines).unwrap();
    let Profile { timeline, instructions, timing, .. } = &profile;
    let resident = timeline.threads.iter().map(|thread| thread.cycles.end - thread.cycles.start);
    assert_eq!(profile.thread_cycles().total(), resident.sum());
    assert_eq!(profile.thread_cycles(), timeline.activity.iter().flatten().copied().sum());
    let executions = instructions.iter().map(|instruction| instruction.executions);
    assert_eq!(timing.statistics.instructions, executions.sum());
}

#[test]
fn a_launch_that_outlasts_the_clock_is_refused() {
    // Every line misses, and takes 6.4 million cycles.
    let device = "clock_mhz = 100000
        memory = { l3_kib = 1, llc_kib = 1, dram_megabytes_per_second = 1 }";
    let lines = format!(
        "{}
        (W) mov (1|M0) r40.0<1>:d 0:w
        LOOP: {READ_GLOBAL}
        xor (16|M0) r20.0<1>:ud r20.0<8;8,1>:ud 1024:uw
        (W) add (1|M0) r40.0<1>:d r40.0<0;1,0>:d 1:w
        (W) cmp (1|M0) (lt)f0.0 null<1>:d r40.0<0;1,0>:d 400000:d
        (W&f0.0) jmpi LOOP",
        addresses(64)
    );
    let error = try_profile(&threads(1), device, &lines).unwrap_err();
    assert_eq!(error, LaunchError::TooManyCycles { limit: 1 << 45 }.into());
}
