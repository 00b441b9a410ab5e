//! Random instructions, legal or not, must do the same on every engine.

#[path = "../../../host/command/tests/common/sample.rs"]
mod sample;

use gen_isa::*;
use gen_sim::Executable;
use rand::prelude::*;

use crate::data_port;
use crate::rig::{Rig, SHOW_ACCUMULATORS, filled, info_on, parse_on, state_frame};

const INTEGERS: &[Type] = {
    use Type::*;
    &[D, Ud, D, Ud, D, Ud, Q, Uq, W, Uw, B, Ub]
};
const FLOATS: &[Type] = &[Type::F, Type::F, Type::Df, Type::Hf];

/// Dwords that are special as integers, as floats, or as halves of wider or narrower values.
const EDGES: &[u32] = &[
    0,
    0,
    1,
    2,
    31,
    32,
    63,
    0x80,
    0xFFFF,
    0x7C00_8000,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFFFF_FFFF,
    0xFFFF_FFFF,
    0x0080_0000,
    0x3F80_0000,
    0xBFC0_0000,
    0x4F00_0000,
    0x7F80_0000,
    0xFF80_0000,
    0x7F80_0001,
    0x7FF0_0000,
    0x3FF0_0000,
    0x0010_0000,
];

const ATOMICS: &[AtomicOperation] = {
    use AtomicOperation::*;
    &[
        And,
        Or,
        Xor,
        Exchange,
        Increment,
        Decrement,
        Add,
        Subtract,
        ReverseSubtract,
        SignedMax,
        SignedMin,
        UnsignedMax,
        UnsignedMin,
        CompareExchange,
        PreDecrement,
        FloatAdd,
        FloatMax,
        FloatCompareExchange,
    ]
};

struct Draw(StdRng, Isa);

impl Draw {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.0.random_ratio(1, count)
    }

    fn dword(&mut self) -> u32 {
        if self.one_in(3) { self.0.random() } else { self.pick(EDGES) }
    }

    fn rig(&mut self) -> Rig {
        let mut rig = Rig::on(self.1).items(32, 32);
        rig.info = info_on(self.1, SimdWidth::Simd32);
        rig.launch.garbage_seed = Some(self.0.random());
        // A wide operand may reach the counter of a loop.
        rig.launch.step_budget = 100_000;
        let mode = if self.one_in(4) {
            self.0.random::<u32>() & 0x4F0
        } else {
            self.pick(&[0x4C0, 0x4C0, 0x4F0])
        };
        let some = self.0.random();
        let active = self.pick(&[u32::MAX, u32::MAX, u32::MAX, some, some, some, 0xFF, 0xFFFF]);
        let control = [mode, active, self.0.random(), self.0.random()];
        let values: Vec<u32> = (0..15 * self.1.grf_bytes() / 4).map(|_| self.dword()).collect();
        let data: Vec<u32> = (0..64).map(|_| self.dword()).collect();
        rig.set(16, &values).set(31, &control).data(&data)
    }

    fn place(&mut self, ty: Type) -> Place {
        let element = if self.one_in(2) {
            0
        } else {
            self.0.random_range(0..self.1.grf_bytes() / ty.bytes())
        };
        let byte = (element * ty.bytes()) as u8;
        match self.0.random_range(0..30) {
            0 => Place::NULL,
            1 | 3 => Place::Arf { register: Arf::Accumulator(self.pick(&[0, 0, 1, 2])), byte: 0 },
            2 => Place::Arf { register: Arf::Flag(self.pick(&[0, 1])), byte: byte % 4 },
            _ => Place::Grf { register: Grf(self.0.random_range(16..24)), byte },
        }
    }

    fn source(&mut self, ty: Type) -> Source {
        if self.one_in(5) {
            let vector = if ty.is_float() { Type::Vf } else { self.pick(&[Type::V, Type::Uv]) };
            let ty = if self.one_in(8) { vector } else { ty };
            let bits = u64::from(self.dword()) << 32 | u64::from(self.dword());
            return Source::Immediate { bits: bits & u64::MAX >> (64 - ty.immediate_bits()), ty };
        }
        let rows = |vertical, width, horizontal| Region::Rows { vertical, width, horizontal };
        let regions = [
            Region::SCALAR,
            rows(8, 8, 1),
            rows(8, 8, 1),
            rows(1, 1, 0),
            rows(2, 1, 0),
            rows(4, 1, 0),
            rows(8, 4, 2),
            rows(4, 2, 1),
            Region::Replicated,
            Region::align16_consecutive(ty),
        ];
        let modifiers = Modifiers { abs: self.one_in(8), negate: self.one_in(6) };
        Source::Register { place: self.place(ty), region: self.pick(&regions), ty, modifiers }
    }

    fn alu(&mut self) -> Instruction {
        use Opcode::*;
        let is_float = self.one_in(3);
        let opcodes: &[_] = match is_float {
            true => {
                &[Mov, Mov, Sel, Cmp, Add, Mul, Mad, Math, Math, Rndd, Rndu, Rnde, Rndz, Csel, Frc]
            }
            false => &[
                Mov, Mov, Mov, Sel, Sel, Cmp, Cmp, Add, Add, Mul, Mach, Addc, Not, And, Or, Xor,
                Shl, Shr, Asr, Math, Lzd, Fbl, Cbit, Bfrev, Csel, Subb, Macl, Mad, Add3, Bfn, Rol,
                Ror, Avg,
            ],
        };
        let opcode = self.pick(opcodes);
        let (types, others) = if is_float { (FLOATS, INTEGERS) } else { (INTEGERS, FLOATS) };
        let usual = self.pick(types);
        let ty = |draw: &mut Self| if draw.one_in(3) { draw.pick(types) } else { usual };

        let converts = self.one_in(if opcode == Mov { 2 } else { 20 });
        let stored = if converts { self.pick(others) } else { ty(self) };
        let region = match self.one_in(12) {
            true => DestinationRegion::WriteMask(self.0.random_range(0..16)),
            false => DestinationRegion::Stride(self.pick(&[1, 1, 1, 1, 2, 4])),
        };
        let destination = Destination { place: self.place(stored), region, ty: stored };
        let mut function = self.pick(MathFunction::ALL);
        while function.is_integer() == is_float {
            function = self.pick(MathFunction::ALL);
        }
        let count = match opcode.form() {
            Form::Unary => 1,
            Form::Binary => 2,
            Form::Ternary => 3,
            _ => function.source_count(),
        };
        let types: Vec<_> = (0..count).map(|_| ty(self)).collect();
        let mut sources: Vec<_> = types.into_iter().map(|ty| self.source(ty)).collect();
        if opcode == Csel && self.one_in(2) {
            sources[1] = sources[0];
        }
        let sources = sources.into_iter().collect();
        let operands = match opcode {
            Math => Operands::Math { function, destination, sources },
            _ => Operands::Alu { destination, sources },
        };

        let size = self.pick(&[1, 2, 4, 8, 8, 8, 16, 16, 32]);
        let mut instruction = self.instruction(opcode, size, operands);
        if matches!(opcode, Cmp | Csel) || self.one_in(if opcode == Sel { 2 } else { 5 }) {
            use Condition::*;
            instruction.condition = Some(self.pick(&[Eq, Ne, Lt, Lt, Le, Gt, Ge, Ge, Unordered]));
        }
        instruction.saturate = self.one_in(10);
        instruction.truth_table = if opcode == Bfn { self.0.random() } else { 0 };
        instruction.options.accumulator_write =
            self.one_in(if matches!(opcode, Mach | Addc | Subb) { 2 } else { 40 });
        instruction
    }

    fn indirect_move(&mut self) -> Instruction {
        let ty = if self.one_in(3) { self.pick(FLOATS) } else { self.pick(INTEGERS) };
        let indirect =
            Place::Indirect { entry: self.pick(&[0, 0, 0, 3]), offset: self.pick(&[0, 0, 4, -8]) };
        let region = DestinationRegion::Stride(self.pick(&[1, 1, 2]));
        let mut destination = Destination { place: self.place(ty), region, ty };
        let mut sources = vec![self.source(ty)];
        match &mut sources[0] {
            Source::Register { place, region, .. } if self.one_in(2) => {
                *place = indirect;
                *region = self.pick(&[*region, Region::AddressPerRow { width: 1, horizontal: 0 }]);
            }
            _ => destination.place = indirect,
        }
        let opcode = self.pick(&[Opcode::Mov, Opcode::Mov, Opcode::Smov]);
        if opcode == Opcode::Smov {
            sources.push(Source::Immediate { bits: self.0.random_range(0..1 << 16), ty: Type::Uw });
        }
        let size = self.pick(&[1, 4, 8, 16]);
        self.instruction(
            opcode,
            size,
            Operands::Alu { destination, sources: sources.into_iter().collect() },
        )
    }

    /// Of bytes in a buffer of 256, for lanes that are mostly scattered, and otherwise in a row or close together.
    fn offsets<const N: usize>(&mut self) -> [u32; N] {
        let (start, step) = (8 * self.0.random_range(1..8), self.pick(&[0, 1, 2, 4, 4, 8, 8, 8]));
        let mut offsets = match self.0.random_range(0..4) {
            0 => std::array::from_fn(|lane| start + step * lane as u32),
            1 => std::array::from_fn(|_| start + step * self.0.random_range(0..17)),
            _ => std::array::from_fn(|_| 8 * self.0.random_range(1..24)),
        };
        if self.one_in(4) {
            let lane = self.0.random_range(0..N);
            offsets[self.pick(&[0, lane])] =
                self.pick(&[1, 2, 4, 248, 252, 255, 256, 512, u32::MAX - 3]);
        }
        offsets
    }

    fn instruction(&mut self, opcode: Opcode, size: u8, operands: Operands) -> Instruction {
        use PredicateControl::*;
        let step = size.max(4);
        let offset = step * self.0.random_range(0..32 / step);
        let mut instruction = Instruction::new(opcode, Channels { size, offset }, operands);
        instruction.no_mask = self.one_in(4);
        instruction.flag =
            Flag(self.pick(if offset + size > 16 { &[0, 2] } else { &[0, 1, 2, 3] }));
        if self.one_in(3) {
            let control =
                self.pick(&[PerChannel, PerChannel, PerChannel, Any(4), All(2), AnyChannel]);
            instruction.predicate = Some(Predicate { control, inverted: self.one_in(2) });
        }
        instruction
    }

    /// A message to the load/store cache, whose addresses are in r16. It is bindless, or for global
    /// or local memory, or for the scratch surface.
    fn load_or_store(&mut self, surface: Surface) -> Instruction {
        let (unit, addressing, extended) = match surface {
            Surface::Bindless(_) => ("ugm", 1 << 29 | 2 << 7, "a0.1"),
            Surface::Scratch(_) => ("ugm", 2 << 29 | 2 << 7, "a0.2"),
            Surface::Local => ("slm", 2 << 7, self.pick(&["0x0", "0x0", "0x8000", "0xFFFFC000"])),
            _ => ("ugm", 3 << 7, self.pick(&["0x0", "0x0", "0x8000", "0xFFFFC000"])),
        };
        let atomic = self.0.random_range(8..0x1B);
        let operation: u32 = self.pick(&[0, 0, 2, 4, 4, 6, atomic, atomic]);
        let (is_block, is_vector) =
            (matches!(operation, 0 | 4) && self.one_in(3), operation < 8 && self.one_in(2));
        let element =
            if is_block || is_vector { self.pick(&[2, 2, 3]) } else { self.pick(&[2, 2, 3, 4, 5]) };
        let vector =
            if is_vector { self.0.random_range(1..4) } else { 0 } | u32::from(is_block) << 3;
        let size =
            if is_block { 1 } else { self.pick(&[1, 8, 16, 16, self.1.grf_bytes() as u8 / 2]) };
        let response = if matches!(operation, 4 | 6) || self.one_in(10) { 0 } else { 16 };
        let descriptor =
            addressing | 4 << 25 | response << 20 | vector << 12 | element << 9 | operation;
        let text = format!(
            "send.{unit} ({size}|M0) r{} r16 r20:16 {extended} {descriptor:#X}",
            self.pick(&[16, 20])
        );
        let options =
            if surface.is_in_heap() && self.1.grf_bytes() == 32 { " {ExBSO}" } else { "" };
        let operands = parse_on(self.1, &(text + options)).remove(0).operands;
        self.instruction(Opcode::Send, size, operands)
    }

    /// A message whose addresses are in r16, or for scratch blocks its header in r0.
    fn send(&mut self, surface: Surface) -> Option<Instruction> {
        let access = self.pick(&[Access::Read, Access::Write]);
        let lanes = self.pick(&[8, 16]);
        let message = match self.0.random_range(0..4) {
            0 => data_port::untyped(access, surface, lanes, self.pick(&[1, 1, 3, 5, 8, 15])),
            1 => {
                let (element_bytes, count) = (self.pick(&[1, 1, 4, 8]), self.pick(&[1, 2, 4]));
                data_port::scattered(access, surface, lanes, element_bytes, count)
            }
            2 => {
                let (operation, bytes) = (self.pick(ATOMICS), self.pick(&[4, 4, 8]));
                data_port::atomic(operation, surface, lanes, bytes, self.one_in(2))
            }
            _ => {
                let (offset, registers) = (self.0.random_range(0..14), self.pick(&[1, 2, 4]));
                data_port::scratch(access, offset, registers, self.one_in(2))
            }
        };
        let is_scratch = message.lanes().is_none();
        let payload = Grf(if is_scratch { 0 } else { 16 });
        let data = (is_scratch || self.one_in(2)).then_some(Grf(20));
        let response = Grf(self.pick(&[16, 20, 20, 20]));
        let send = Send::new(Isa::default(), message, Some(response), payload, data).ok()?;
        let opcode = if data.is_some() { Opcode::Sends } else { Opcode::Send };
        let size = self.pick(&[1, 4, 8, lanes, lanes]);
        Some(self.instruction(opcode, size, Operands::Send(send)))
    }
}

/// Runs `instructions` in `frame`, and says whether it ended without a fault.
fn agree<const N: usize>(
    seed: u64,
    rig: &Rig,
    frame: &[Instruction],
    instructions: [Instruction; N],
) -> bool {
    let [general, others @ ..] = rig.run_each(&filled(frame, instructions.clone()));
    assert!(
        others.iter().all(|other| *other == general),
        "seed {seed}:\n{}",
        Listing(rig.info.isa, &instructions)
    );
    general.is_ok()
}

/// `GENLAB_CASES` asks for a longer run than the usual one.
fn assert_most_finish(isa: Isa, cases: u64, case: impl Fn(u64, &mut Draw) -> bool) {
    let cases = std::env::var("GENLAB_CASES").map_or(cases, |text| text.parse().unwrap());
    let finished = sample::programs(cases)
        .filter(|&seed| case(seed, &mut Draw(StdRng::seed_from_u64(seed), isa)))
        .count();
    assert!(finished as u64 > cases / 2, "only {finished} of {cases} cases ran without a fault");
}

#[test]
fn arithmetic_is_the_same_on_every_engine() {
    for &isa in Isa::ALL {
        let frame = Rig::wrap_on(isa, &state_frame(2));
        assert_most_finish(isa, 6_000, |seed, draw| {
            agree(seed, &draw.rig(), &frame, [draw.alu(), draw.alu()])
        });
    }
}

/// Host code keeps values in the host's registers from one instruction to the next.
#[test]
fn blocks_of_any_instructions_are_the_same_on_every_engine() {
    const LENGTH: usize = 48;
    for (seed, &isa) in sample::programs(12).zip(Isa::ALL.iter().cycle()) {
        let [short, long] = [1, LENGTH].map(|len| Rig::wrap_on(isa, &state_frame(len)));
        let mut draw = Draw(StdRng::seed_from_u64(seed), isa);
        let (rig, mut pool) = (draw.rig(), Vec::from_iter((0..150).map(|_| draw.alu())));
        pool.retain(|it| rig.run_each(&filled(&short, [it.clone()]))[0].is_ok());
        assert_most_finish(isa, 40, |seed, draw| {
            let block = [(); LENGTH].map(|()| pool.choose(&mut draw.0).unwrap().clone());
            agree(seed, &rig, &long, block)
        });
    }
}

/// Host code goes from block to block by itself, parking and waking channels on the way.
#[test]
fn divergent_loops_are_the_same_on_every_engine() {
    let text = |[to_break, to_continue, to_choose, to_jump]: [&str; 4]| {
        format!(
            "(W) mov (1|M0) f1.0<1>:ud r31.3<0;1,0>:ud
            and (16|M0) r40.0<1>:uw r30.0<16;16,1>:uw 7:uw
            LOOP:
                add (16|M0) r40.0<1>:w r40.0<16;16,1>:w -1:w
                cmp (16|M0) (lt)f0.0 null<1>:w r40.0<16;16,1>:w 0:w
                (f0.0) break (16|M0) WHILE WHILE
                nop
                ({to_choose}) if (16|M0) OTHER ENDIF
                    nop
                    ({to_break}) break (16|M0) ELSE WHILE
                    nop
                ELSE:
                else (16|M0) ENDIF ENDIF
                OTHER:
                    nop
                    ({to_continue}) cont (16|M0) ENDIF WHILE
                    (W&{to_jump}) jmpi ENDIF
                    nop
                ENDIF:
                endif (16|M0) WHILE
                nop
            WHILE:
            while (16|M0) LOOP
            (W) mov (1|M0) r31.0<1>:ud f1.0<0;1,0>:ud"
        )
    };
    for &isa in Isa::ALL {
        assert_most_finish(isa, 200, |seed, draw| {
            let flags = [(); 4].map(|()| draw.pick(&["f0.1", "f1.0", "~f1.0", "f1.1", "~f1.1"]));
            let frame = Rig::wrap_on(isa, &text(flags));
            let rig = draw.rig();
            let alone = Rig::wrap_on(isa, "nop");
            let body = [(); 6].map(|()| {
                let runs =
                    |it: &Instruction| rig.run_each(&filled(&alone, [it.clone()]))[0].is_ok();
                std::iter::repeat_with(|| draw.alu()).find(runs).unwrap()
            });
            agree(seed, &rig, &frame, body)
        });
    }
}

#[test]
fn indirect_moves_are_the_same_on_every_engine() {
    for &isa in Isa::ALL {
        let entries = "(W) mov (16|M0) a0.0<1>:uw r30.0<16;16,1>:uw";
        let frame = Rig::wrap_on(isa, &format!("{entries}\n{}", state_frame(1)));
        assert_most_finish(isa, 500, |seed, draw| {
            let first = 16 * isa.grf_bytes() + 8;
            let mut entry = || {
                if draw.one_in(60) {
                    draw.dword() & 0xFFFF
                } else {
                    first + draw.0.random_range(0..100)
                }
            };
            let entries: [u32; 8] = std::array::from_fn(|_| entry() << 16 | entry());
            agree(seed, &draw.rig().set(30, &entries), &frame, [draw.indirect_move()])
        });
    }
}

/// Host code carries a message out once it has seen where that goes. So a first trip has harmless offsets.
fn twice(to_addresses: &str, slots: usize) -> String {
    format!(
        "(W) mov (32|M0) r44.0<1>:ud r16.0<1;1,0>:ud
        (W) mov (4|M0) r42.0<1>:ud r31.0<1;1,0>:ud
        (W) mov (32|M0) r16.0<1>:ud 8:ud
        (W) mov (1|M0) r43.0<1>:ud 0:ud
        (W) jmpi AGAIN
        AGAIN:
        {to_addresses}
        {}
        (W) mov (1|M0) f0.0<1>:ud r43.0<0;1,0>:ud
        (W&f0.0) jmpi DONE
        (W) mov (32|M0) r16.0<1>:ud r44.0<1;1,0>:ud
        (W) mov (4|M0) r31.0<1>:ud r42.0<1;1,0>:ud
        (W) mov (1|M0) r43.0<1>:ud 1:ud
        (W) jmpi AGAIN
        DONE:",
        state_frame(slots)
    )
}

#[test]
fn messages_are_the_same_on_every_engine() {
    let surfaces = [
        (Surface::Bound(1), ""),
        (Surface::Local, "(W) or (16|M0) r16.0<1>:ud r16.0<8;8,1>:ud 0x10000000:ud"),
        (
            Surface::Stateless32,
            "(W) and (1|M0) r40.0<1>:ud r0.5<0;1,0>:ud 0xFFFFFC00:ud
            (W) add (16|M0) r16.0<1>:ud r16.0<8;8,1>:ud r40.0<0;1,0>:ud",
        ),
        (Surface::Stateless64, "(W) add (16|M0) r16.0<1>:uq r16.0<8;8,1>:ud r8.0<0;1,0>:uq"),
    ];
    let frames =
        surfaces.map(|(surface, to_addresses)| (surface, Rig::wrap(&twice(to_addresses, 2))));
    assert_most_finish(Isa::default(), 4_000, |seed, draw| {
        let (surface, frame) = frames.choose(&mut draw.0).unwrap();
        let offsets: [u32; 16] = draw.offsets();
        let rig = draw.rig().set(16, &offsets);
        let sends = [(); 2]
            .map(|()| std::iter::repeat_with(|| draw.send(*surface)).flatten().next().unwrap());
        agree(seed, &rig, frame, sends)
    });
}

#[test]
fn loads_and_stores_are_the_same_on_every_engine() {
    let surfaces = [
        (Surface::Bindless(0), "(W) mov (1|M0) a0.1<1>:ud r8.2<0;1,0>:ud"),
        (Surface::Scratch(0), "(W) shr (1|M0) a0.2<1>:ud r0.5<0;1,0>:ud 4:ud"),
        (Surface::Local, ""),
        (Surface::Stateless64, "(W) add (32|M0) r16.0<1>:uq r16.0<1;1,0>:ud r8.0<0;1,0>:uq"),
    ];
    for isa in [Generation::XeHpg, Generation::Xe2].map(Isa::new) {
        let frames = surfaces
            .map(|(surface, to_addresses)| (surface, Rig::wrap_on(isa, &twice(to_addresses, 1))));
        assert_most_finish(isa, 2_000, |seed, draw| {
            let (surface, frame) = frames.choose(&mut draw.0).unwrap();
            let offsets: [u32; 32] = draw.offsets();
            agree(seed, &draw.rig().set(16, &offsets), frame, [draw.load_or_store(*surface)])
        });
    }
}

/// The portable engine regroups every block, as the native one does with those that are hot.
#[test]
fn long_blocks_are_the_same_on_every_engine() {
    const LEN: usize = 24;
    let isa = Isa::ALL[sample::programs(1).next().unwrap() as usize % Isa::ALL.len()];
    let frame = Rig::wrap_on(isa, &format!("{}{SHOW_ACCUMULATORS}", "nop\n".repeat(LEN)));
    let alone = Rig::wrap_on(isa, "nop");
    assert_most_finish(isa, 300, |seed, draw| {
        let rig = draw.rig();
        let runs_alone = |instruction: &Instruction| {
            let code = filled(&alone, [instruction.clone()]);
            rig.launch_by(|memory, launch| {
                Executable::from_instructions(&rig.info, code).run(memory, launch)
            })
            .is_ok()
        };
        let is_plain = |new: &Instruction| {
            new.predicate.is_none() && new.condition.is_none() && new.channels.size == 8
        };
        let kinds: Vec<_> = std::iter::repeat_with(|| draw.alu())
            .filter(is_plain)
            .filter(runs_alone)
            .take(4)
            .collect();
        // A few kinds of instruction on a few registers, so that steps are alike and depend on each other.
        let block = [(); LEN].map(|()| {
            let mut instruction = kinds.choose(&mut draw.0).unwrap().clone();
            if let Operands::Alu { destination, sources } = &mut instruction.operands {
                let read = sources.iter_mut().filter_map(|source| match source {
                    Source::Register { place, .. } => Some(place),
                    _ => None,
                });
                for place in read.chain([&mut destination.place]) {
                    if let Place::Grf { register, .. } = place {
                        *register = Grf(draw.0.random_range(16..26));
                    }
                }
            }
            instruction
        });
        agree(seed, &rig, &frame, block)
    });
}
