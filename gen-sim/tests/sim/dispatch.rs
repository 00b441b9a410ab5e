//! Launches: ids, arguments, barriers, device memory and programs.

use gen_isa::Access::{Read, Write};
use gen_isa::*;
use gen_sim::*;

use crate::data_port;
use crate::messages::{DATA, TO_ADDRESSES, TO_SCRATCH, dwords, send};
use crate::rig::{BARRIER, END, Rig, info, parse};

fn atomic(operation: AtomicOperation, surface: Surface) -> Message {
    data_port::atomic(operation, surface, 8, 4, true)
}

#[test]
fn every_work_item_runs_once_at_any_width_and_job_count() {
    // Each adds 1 to the dword at its global id, in a range of 6 x 6 x 10.
    let quarter = |first: u32, simd: SimdWidth| {
        let id = |axis| {
            format!("r{}.{}<8;8,1>:uw", info(simd).local_id_register(axis) + first / 16, first % 16)
        };
        let increment =
            send(8, atomic(AtomicOperation::Increment, DATA)).replace("M0", &format!("M{first}"));
        format!(
            "(W) mul (8|M0) r16.0<1>:d r0.7<0;1,0>:d 5:w
            (W) add (8|M0) r16.0<1>:d r16.0<8;8,1>:d {}
            (W) mul (8|M0) r16.0<1>:d r16.0<8;8,1>:d 3:w
            (W) add (8|M0) r16.0<1>:d r16.0<8;8,1>:d r0.6<0;1,0>:d
            (W) mul (8|M0) r16.0<1>:d r16.0<8;8,1>:d 2:w
            (W) add (8|M0) r16.0<1>:d r16.0<8;8,1>:d {}
            (W) mul (8|M0) r16.0<1>:d r16.0<8;8,1>:d 2:w
            (W) add (8|M0) r16.0<1>:d r16.0<8;8,1>:d r0.1<0;1,0>:d
            (W) mul (8|M0) r16.0<1>:d r16.0<8;8,1>:d 3:w
            (W) add (8|M0) r16.0<1>:d r16.0<8;8,1>:d {}
            (W) shl (8|M0) r16.0<1>:d r16.0<8;8,1>:d 2:w
            {increment}",
            id(2),
            id(1),
            id(0),
        )
    };
    for (simd, jobs) in [(SimdWidth::Simd8, 1), (SimdWidth::Simd16, 3), (SimdWidth::Simd32, 0)] {
        let lines: String =
            (0..simd.lanes()).step_by(8).map(|first| quarter(first, simd)).collect();
        let mut memory = Memory::new();
        let buffer = memory.allocate(4 * 360, Protection::ReadWrite).unwrap();
        let mut launch = Launch::new(
            NdRange::new([6, 6, 10], [3, 2, 5]),
            vec![Argument::Null, Argument::Buffer(buffer)],
        );
        launch.jobs = jobs;
        let code = parse(&(lines + END));
        let threads = 12 * 30u64.div_ceil(simd.lanes().into());
        let expected = threads * code.len() as u64;
        let statistics =
            Executable::from_instructions(&info(simd), code).run(&mut memory, &launch).unwrap();
        assert_eq!(memory.bytes(buffer), bytemuck::bytes_of(&[1u32; 360]));
        assert_eq!(statistics.instructions, expected);
    }
}

/// Leaves the address of that dword in r16.
fn clear_local_dword() -> String {
    let store = send(1, dwords(gen_isa::Access::Write, Surface::Local));
    format!("(W) mov (8|M0) r16.0<1>:d 0:w\n(W) mov (8|M0) r20.0<1>:d 0:w\n{store}{BARRIER}")
}

#[test]
fn a_barrier_makes_local_writes_visible_to_every_thread() {
    let count = send(8, atomic(AtomicOperation::Increment, Surface::Local));
    let lines = format!(
        "{count}{BARRIER}\n{count}{BARRIER}
        {}
        mov (8|M0) r20.0<1>:d r24.0<8;8,1>:d
        {}",
        send(8, dwords(Read, Surface::Local)),
        send(1, atomic(AtomicOperation::Add, DATA)),
    );
    // Two groups of four threads, each of which sees all 2 x 4 x 8 increments.
    let lines = format!("{}\n{lines}", clear_local_dword());
    Rig::new().items(128, 64).run(&lines).expect_data([2 * 4 * 64]);
}

#[test]
fn a_thread_that_spins_makes_way_for_the_one_it_waits_for() {
    let lines = format!(
        "{}
        {}
        SPIN:
        {}
        (W) cmp (1|M0) (lt)f0.0 null<1>:d r24.0<0;1,0>:d 3:w
        (W&f0.0) jmpi SPIN",
        clear_local_dword(),
        send(1, atomic(AtomicOperation::Increment, Surface::Local)),
        send(1, dwords(Read, Surface::Local)),
    );
    Rig::new().items(48, 48).run(&lines).expect(24, [3]);
}

#[test]
fn garbage_depends_on_the_seed_alone() {
    let lines = format!(
        "mov (8|M0) r28.0<1>:d r100.0<8;8,1>:d
        (W) mov (1|M0) r29.0<1>:ud a0.0<0;1,0>:ud
        {}
        mov (8|M0) r30.0<1>:d r24.0<8;8,1>:d
        {TO_SCRATCH}
        {}",
        send(8, dwords(Read, Surface::Local)),
        send(8, dwords(Read, Surface::Stateless32)),
    );
    let unwritten = |seed| {
        let mut rig = Rig::new();
        rig.launch.garbage_seed = seed;
        let state = rig.run(&lines);
        [28, 29, 30, 24].map(|register| state.get::<u32, 1>(register)[0])
    };
    assert_eq!(unwritten(None), [0xCDCD_CDCD; 4]);
    assert_eq!(unwritten(Some(0)), unwritten(Some(0)));
    let [first, second] = [0, 1].map(|seed| unwritten(Some(seed)));
    assert!(first.iter().zip(second).all(|(&a, b)| a != b && a != 0), "{first:x?} {second:x?}");
}

#[test]
fn the_payload_holds_sizes_values_and_local_offsets() {
    let mut info = info(SimdWidth::Simd16);
    for (kind, bytes) in
        [(ArgumentKind::Value, 8), (ArgumentKind::Local, 8), (ArgumentKind::Local, 8)]
    {
        info.arguments.push(ArgumentInfo::new("extra".into(), kind, "long".into(), bytes));
    }
    let fields = [
        (0, 8, PayloadContent::GlobalOffset),
        (8, 8, PayloadContent::GroupCount),
        (16, 4, PayloadContent::WorkDimensions),
        (20, 4, PayloadContent::Value { argument: 2, source_offset: 4 }),
        (24, 4, PayloadContent::LocalOffset { argument: 3, alignment: 4 }),
        (28, 4, PayloadContent::LocalOffset { argument: 4, alignment: 16 }),
    ];
    info.payload.extend(fields.map(|(offset, bytes, content)| PayloadField {
        offset,
        bytes,
        content,
    }));
    let store = format!("(W) sends (8|M0) null r125 r4 0x4A 0x020A0201{END}");

    let mut memory = Memory::new();
    let buffer = memory.allocate(32, Protection::ReadWrite).unwrap();
    let value = Argument::Value(bytemuck::bytes_of(&[7u32, 8]).to_vec());
    let arguments = vec![
        Argument::Null,
        Argument::Buffer(buffer),
        value,
        Argument::Local(20),
        Argument::Local(4),
    ];
    let mut launch = Launch::new(NdRange::new([6, 4], [2, 1]), arguments);
    launch.range.global_offset = [10, 20, 0];
    Executable::from_instructions(
        &info,
        parse(&format!("(W) mov (8|M0) r125.0<1>:d 0:w\n{store}")),
    )
    .run(&mut memory, &launch)
    .unwrap();
    assert_eq!(memory.bytes(buffer), bytemuck::bytes_of(&[10u32, 20, 3, 4, 2, 8, 0, 32]));
}

#[test]
fn a_launch_that_does_not_suit_the_kernel_is_refused() {
    let executable = Executable::from_instructions(&info(SimdWidth::Simd8), parse(END));
    let mut memory = Memory::new();
    let freed = memory.allocate(4, Protection::ReadWrite).unwrap();
    memory.free(freed);
    let mut refusal = |global, local, arguments: &[Argument]| {
        let launch = Launch::new(NdRange::new([global], [local]), arguments.to_vec());
        executable.run(&mut memory, &launch).unwrap_err().to_string()
    };
    let fine = [Argument::Null, Argument::Null];
    assert!(refusal(8, 3, &fine).contains("does not divide"));
    assert!(refusal(8, 0, &fine).contains("does not divide"));
    assert!(refusal(2048, 2048, &fine).contains("more than 1024"));
    assert!(refusal(8, 8, &[]).contains("takes 2 arguments"));
    for wrong in [Argument::Local(4), Argument::Buffer(freed)] {
        assert_eq!(
            refusal(8, 8, &[Argument::Null, wrong]),
            "argument 1 (`data`) must be a live buffer, or null"
        );
    }
}

#[test]
fn private_memory_is_bounded_for_a_whole_work_group() {
    let mut rig = Rig::new().items(256, 256);
    rig.info.stateless_private_bytes = 1 << 27;
    let refusal = LaunchError::PrivateMemory { bytes: 1 << 31, limit: 1 << 30 };
    assert_eq!(rig.try_run("nop"), Err(refusal.into()));
}

#[test]
fn a_debugger_finds_nothing_where_there_is_nothing() {
    let executable = Executable::from_instructions(&info(SimdWidth::Simd8), parse(END));
    let launch = |items| Launch::new(NdRange::new([items], [8]), vec![Argument::Null; 2]);
    let empty = executable.debug(&mut Memory::new(), &launch(0), |session| {
        let threads = session.threads().len();
        (threads, session.next_group())
    });
    assert_eq!(empty, Ok((0, Ok(false))));

    let elements = executable.debug(&mut Memory::new(), &launch(8), |session| {
        [1, 1 << 30]
            .map(|index| session.thread(0).register(Isa::default().place_at(0), Type::Ud, index))
    });
    assert_eq!(elements, Ok([Some(0), None]));
}

#[test]
fn a_sub_buffer_starts_at_its_offset_by_surface_and_by_address() {
    let increment = |surface| send(1, atomic(AtomicOperation::Increment, surface));
    let lines = format!(
        "(W) mov (8|M0) r16.0<1>:d 0:w\n{}{TO_ADDRESSES}\n{}{END}",
        increment(DATA),
        increment(Surface::Stateless64)
    );
    let executable = Executable::from_instructions(&info(SimdWidth::Simd8), parse(&lines));
    let mut memory = Memory::new();
    let whole = memory.allocate(12, Protection::ReadWrite).unwrap();
    assert_eq!(whole.slice(8, 8), None);
    let arguments = vec![Argument::Null, Argument::Buffer(whole.slice(4, 4).unwrap())];
    let launch = Launch::new(NdRange::new([1], [1]), arguments);
    for _ in 0..2 {
        executable.run(&mut memory, &launch).unwrap();
    }
    assert_eq!(memory.bytes(whole), bytemuck::bytes_of(&[0u32, 4, 0]));
}

#[test]
fn program_scope_data_is_relocated_and_outlives_a_launch() {
    // The constant section holds a pointer to the second dword of the global section.
    let (surface, lanes) = (Surface::Stateless64, 8);
    let lines = format!(
        "(W) mov (1|M0) r16.0<1>:uq 0x6E10CA2E:uq
        {}
        (W) mov (1|M0) r16.0<1>:uq r24.0<0;1,0>:uq
        {}
        (W) mov (1|M0) r20.0<1>:d r24.0<0;1,0>:d
        (W) mov (1|M0) r16.0<1>:d 0:w
        {}{END}",
        send(1, data_port::scattered(Read, surface, lanes, 8, 1)),
        send(1, atomic(AtomicOperation::Increment, surface)),
        send(1, dwords(Write, DATA)),
    );
    let code = Assembly::parse(Isa::default(), &lines).unwrap().encode().unwrap();
    let mut zebin = Zebin::new(Isa::default(), vec![Kernel { info: info(SimdWidth::Simd8), code }]);
    zebin.data = vec![
        DataSection { kind: DataKind::Constant, bytes: 4u64.to_le_bytes().to_vec() },
        DataSection { kind: DataKind::Global, bytes: vec![0, 0, 0, 0, 40, 0, 0, 0] },
    ];
    let relocation = |section, offset, target| Relocation {
        section,
        offset,
        kind: RelocationKind::Address,
        symbol: format!("data{target}"),
        target: Some((Section::Data(target), 0)),
    };
    zebin.relocations =
        vec![relocation(Section::Kernel(0), 8, 0), relocation(Section::Data(0), 0, 1)];

    let mut memory = Memory::new();
    let program = Program::load(zebin, &mut memory).unwrap();
    let executable = program.executable("test").unwrap();
    let out = memory.allocate(4, Protection::ReadWrite).unwrap();
    let launch = Launch::new(NdRange::new([1], [1]), vec![Argument::Null, Argument::Buffer(out)]);
    for expected in [40, 41] {
        executable.run(&mut memory, &launch).unwrap();
        assert_eq!(memory.bytes(out), [expected, 0, 0, 0]);
    }
    program.unload(&mut memory);
    let stale = executable.run(&mut memory, &launch).unwrap_err();
    assert!(stale.to_string().contains("the freed buffer"), "{stale}");
}

#[test]
fn a_kernel_calls_shared_code_by_its_address() {
    use gen_isa::*;
    let assemble = |text: &str| Assembly::parse(Isa::default(), text).unwrap().encode().unwrap();
    let caller = "(W) mov (1) r10<1>:uq 0x0:uq
        (W) add (1) r10<1>:d -ip<0;1,0>:ud r10<0;1,0>:d
        (W) add (1) r10<1>:d r10<0;1,0>:d -48:d
        (W) jmpi r10.0";
    let info = KernelInfo::new("k", gen_isa::Isa::default(), SimdWidth::Simd8);
    let mut zebin = Zebin::new(Isa::default(), vec![Kernel { info, code: assemble(caller) }]);
    let bytes = assemble(&format!("illegal\n{}", crate::rig::END));
    zebin.data.push(DataSection { kind: DataKind::SharedCode, bytes });
    zebin.relocations.push(Relocation {
        section: Section::Kernel(0),
        offset: 8,
        kind: RelocationKind::Address,
        symbol: "end".into(),
        target: Some((Section::Data(0), 16)),
    });
    let mut memory = Memory::new();
    let executable = Program::load(zebin, &mut memory).unwrap().executable("k").unwrap();
    let launch = Launch::new(NdRange::new([1], [1]), Vec::new());
    assert_eq!(executable.run(&mut memory, &launch).unwrap().instructions, 6);
}

#[test]
fn a_surface_that_offsets_cannot_cover_is_refused() {
    let mut memory = Memory::new();
    let huge = memory.allocate(1 << 32, Protection::ReadWrite).unwrap();
    let launch = Launch::new(NdRange::new([1], [1]), vec![Argument::Null, Argument::Buffer(huge)]);
    let executable = Executable::from_instructions(&info(SimdWidth::Simd8), parse(END));
    let error = executable.run(&mut memory, &launch).unwrap_err();
    assert!(error.to_string().contains("smaller than 4 GiB"), "{error}");
}
