//! Runs a few lines of assembly on every engine, and shows the registers and memory afterwards.
//!
//! The lines find their inputs in r16 to r31 and leave their results there. They may use the local
//! ids in r1, and a buffer: it is surface 1, and its address is in `r8.0:uq`.

use std::fmt::Debug;
use std::sync::LazyLock;

use bytemuck::Pod;
use gen_isa::{
    ArgumentInfo, ArgumentKind, Assembly, Binding, Instruction, Isa, KernelInfo, Opcode,
    PayloadContent, PayloadField, SimdWidth, Walker,
};
use gen_sim::{
    Argument, Device, Engine, Executable, Fault, Launch, Memory, NdRange, Protection, RunError,
    Statistics,
};

pub const ENGINES: [Engine; 5] =
    [Engine::General, Engine::Portable, Engine::Native, Engine::Compiled, Engine::CompiledAvx2];
pub const END: &str = "
    (W) mov (8|M0) r127.0<1>:ud r0.0<8;8,1>:ud
    (W) send (8|M0) null r127 0x27 0x02000010 {EOT}";
pub const BARRIER: &str = "
    (W) and (8|M0) r126.0<1>:ud r0.2<0;1,0>:ud 0x8F000000:ud
    (W) send (1|M0) null r126 0x3 0x02000004
    (W) wait n0.0<0;1,0>:ud";

/// For each generation, a device that is quick to set up.
static SMALL_DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
    let keys = "slices = 1\nsubslices_per_slice = 3\nmemory = { l3_kib = 1, llc_kib = 2 }";
    let small = |isa: &Isa| Device::from_toml(&format!("isa = '{}'\n{keys}", isa.device()));
    Isa::ALL.iter().map(small).collect::<Result<_, _>>().unwrap()
});

const FIRST_REGISTER: usize = 16;
const REGISTERS: usize = 16;

/// Leaves each kind of accumulator in r26 to r29, where the last has the high halves of the dwords.
pub const SHOW_ACCUMULATORS: &str = "
    (W) mov (16|M0) r26.0<1>:w acc0.0<1;1,0>:w
    (W) mov (8|M0) r27.0<1>:f acc0.0<1;1,0>:f
    (W) mov (8|M0) r28.0<1>:d acc0.0<1;1,0>:d
    (W) mach (8|M0) r29.0<1>:d r28.0<0;1,0>:d 0:d {AccWrEn}";

/// A kernel of two buffers, `registers` and `data`, which are surfaces 0 and 1.
pub fn info(simd: SimdWidth) -> KernelInfo {
    info_on(Isa::default(), simd)
}

/// Where a kernel would load its own payload, it has only `data`'s address and bindless surface, in r1.
pub fn info_on(isa: Isa, simd: SimdWidth) -> KernelInfo {
    let mut info = KernelInfo::new("test", isa, simd);
    for (index, name) in (0..).zip(["registers", "data"]) {
        let kind = ArgumentKind::GlobalBuffer;
        info.arguments.push(ArgumentInfo::new(name.into(), kind, "uint*".into(), 8));
        info.bindings.push(Binding { index, argument: index.into() });
    }
    let content = PayloadContent::BufferAddress { argument: 1 };
    if isa.walker() == Walker::Gpgpu {
        info.local_id_dimensions = 3;
        let offset = (8 - info.cross_thread_register()) * 32;
        info.payload.push(PayloadField { offset, bytes: 8, content });
    } else {
        info.inline_bytes = 32;
        info.payload.push(PayloadField { offset: 0, bytes: 8, content });
        info.bindless.push(PayloadField { offset: 8, bytes: 4, content });
    }
    info.local_bytes = 256;
    info.scratch_bytes = 512;
    info
}

pub fn parse(text: &str) -> Vec<Instruction> {
    parse_on(Isa::default(), text)
}

pub fn parse_on(isa: Isa, text: &str) -> Vec<Instruction> {
    let assembly = Assembly::parse(isa, text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assembly.instructions().to_vec()
}

/// `slots` times `nop`, under the accumulator in r30 and the float mode, execution mask and flags in
/// r31. Afterwards, r31 shows the flags and r26 to r29 the accumulators.
pub fn state_frame(slots: usize) -> String {
    format!(
        "(W) mov (8|M0) acc0.0<1>:d r30.0<8;8,1>:d
        (W) and (1|M0) cr0.0<1>:ud r31.0<0;1,0>:ud 0x4F0:ud
        (W) mov (1|M0) f0.0<1>:ud r31.1<0;1,0>:ud
        (f0.0) if (32|M0) END END
            (W) mov (1|M0) f0.0<1>:ud r31.2<0;1,0>:ud
            (W) mov (1|M0) f1.0<1>:ud r31.3<0;1,0>:ud
            {}
        END:
        endif (32|M0) AFTER
        AFTER:
        (W) mov (1|M0) r31.0<1>:ud f0.0<0;1,0>:ud
        (W) mov (1|M0) r31.1<1>:ud f1.0<0;1,0>:ud
        {SHOW_ACCUMULATORS}",
        "nop\n".repeat(slots),
    )
}

/// `frame` with `instructions` in place of its `nop`s.
pub fn filled(
    frame: &[Instruction],
    instructions: impl IntoIterator<Item = Instruction>,
) -> Vec<Instruction> {
    let mut code = frame.to_vec();
    let slots = code.iter_mut().filter(|slot| slot.opcode == Opcode::Nop);
    slots.zip(instructions).for_each(|(slot, instruction)| *slot = instruction);
    code
}

pub struct Rig {
    pub info: KernelInfo,
    pub launch: Launch,
    pub protection: Protection,
    state: State,
}

#[derive(Clone, Debug, PartialEq)]
pub struct State {
    grf_bytes: usize,
    registers: Vec<u8>,
    data: Vec<u8>,
    pub statistics: Statistics,
}

impl Rig {
    /// One thread of 16 work-items, with denormals kept and 256 bytes of data.
    pub fn new() -> Self {
        Self::on(Isa::default())
    }

    pub fn on(isa: Isa) -> Self {
        let grf_bytes = isa.grf_bytes() as usize;
        let state = State {
            grf_bytes,
            registers: vec![0; REGISTERS * grf_bytes],
            data: vec![0; 256],
            statistics: Statistics::default(),
        };
        let launch = Launch::new(NdRange::new([16], [16]), Vec::new());
        Self {
            info: info_on(isa, SimdWidth::Simd16),
            launch,
            protection: Protection::ReadWrite,
            state,
        }
    }

    pub fn items(mut self, global: u32, local: u32) -> Self {
        self.launch.range = NdRange::new([global], [local]);
        self
    }

    pub fn set<T: Pod>(mut self, register: usize, values: &[T]) -> Self {
        let bytes: &[u8] = bytemuck::cast_slice(values);
        self.state.registers[(register - FIRST_REGISTER) * self.state.grf_bytes..][..bytes.len()]
            .copy_from_slice(bytes);
        self
    }

    pub fn data<T: Pod>(mut self, values: &[T]) -> Self {
        self.state.data = bytemuck::cast_slice(values).to_vec();
        self
    }

    #[track_caller]
    pub fn run(&self, lines: &str) -> State {
        self.try_run(lines).unwrap_or_else(|error| panic!("{error}"))
    }

    #[track_caller]
    pub fn fault(&self, lines: &str) -> Fault {
        match self.try_run(lines) {
            Err(RunError::Fault(fault)) => *fault,
            Err(other) => panic!("expected a fault, got: {other}"),
            Ok(_) => panic!("expected a fault"),
        }
    }

    #[track_caller]
    pub fn try_run(&self, lines: &str) -> Result<State, RunError> {
        let [general, others @ ..] = self.run_each(&Self::wrap_on(self.info.isa, lines));
        for (other, engine) in others.iter().zip(&ENGINES[1..]) {
            assert!(*other == general, "{engine:?} disagrees with the general engine");
        }
        general
    }

    /// A whole kernel that loads the registers, clears the flags, runs `lines` and stores them.
    pub fn wrap(lines: &str) -> Vec<Instruction> {
        Self::wrap_on(Isa::default(), lines)
    }

    pub fn wrap_on(isa: Isa, lines: &str) -> Vec<Instruction> {
        // Each moves four registers, from `{r}` on.
        let (address, unit, load, store, end) = match (isa.has_software_scoreboard(), isa.walker())
        {
            (false, _) => (
                "r125.2",
                16,
                "send (8|M0) {r} r125 0xA 0x02480400",
                "sends (8|M0) null r125 {r} 0x10A 0x020A0400",
                END,
            ),
            (true, Walker::Gpgpu) => (
                "r125.2",
                16,
                "send.dc0 (8|M0) {r} r125 null 0x0 0x02480400",
                "send.dc0 (8|M0) null r125 {r} 0x100 0x020A0400",
                "\n(W) send.ts (1|M0) null r127 null 0x0 0x02000010 {EOT}",
            ),
            (true, Walker::Compute) => (
                "r125.0",
                1,
                "send.ugm (1|M0) {r} r125 null:0 0x0 0x6240{size}500",
                "send.ugm (1|M0) null r125 {r}:4 0x0 0x6200{size}504",
                "\n(W) send.gtwy (1|M0) null r127 null:0 0x0 0x02000010 {EOT}",
            ),
        };
        let [load, store] = [load, store].map(|send| -> String {
            let send = send.replace("{size}", if isa.grf_bytes() == 32 { "E" } else { "F" });
            let block = |block: u32| {
                let send = send.replace("{r}", &format!("r{}", FIRST_REGISTER as u32 + 4 * block));
                format!(
                    "\n(W) mov (1|M0) {address}<1>:ud {}:ud\n(W) {send}",
                    4 * block * isa.grf_bytes() / unit
                )
            };
            (0..4).map(block).collect()
        });
        let mut start =
            "(W) mov (1|M0) f0.0<1>:ud 0:ud\n(W) mov (1|M0) f1.0<1>:ud 0:ud\n".to_owned();
        if isa.walker() == Walker::Compute {
            start += "(W) mov (4|M0) r8.0<1>:ud r1.0<1;1,0>:ud\n";
        }
        parse_on(
            isa,
            &format!("{start}(W) mov (1|M0) cr0.0<1>:ud 0x4C0:ud {load}\n{lines}\n{store}{end}"),
        )
    }

    /// The outcome on each of [`ENGINES`]. Timing the code must not change it.
    pub fn run_each(&self, code: &[Instruction]) -> [Result<State, RunError>; ENGINES.len()] {
        let executable = || Executable::from_instructions(&self.info, code.to_vec());
        let outcomes = ENGINES.map(|engine| {
            self.launch_by(|memory, launch| executable().with_engine(engine).run(memory, launch))
        });
        let mut timed = self.launch_by(|memory, launch| {
            let device = &SMALL_DEVICES[self.info.isa.generation() as usize];
            Ok(executable().run_timed(memory, launch, device)?.statistics)
        });
        if let Err(RunError::Faults(faults)) = &mut timed {
            faults.cycles = None;
        }
        assert!(timed == outcomes[2], "timing changes the outcome: {:?}", timed.err());
        outcomes
    }

    /// Uploads the buffers, lets `run` do the launch, and reads them back.
    pub fn launch_by(
        &self,
        run: impl FnOnce(&mut Memory, &Launch) -> Result<Statistics, RunError>,
    ) -> Result<State, RunError> {
        let mut memory = Memory::new();
        let registers = memory.upload(&self.state.registers, Protection::ReadWrite).unwrap();
        let data = memory.upload(&self.state.data, self.protection).unwrap();
        let mut launch = self.launch.clone();
        launch.arguments = vec![Argument::Buffer(registers), Argument::Buffer(data)];
        let statistics = run(&mut memory, &launch)?;
        let [registers, data] = [registers, data].map(|buffer| memory.bytes(buffer).to_vec());
        Ok(State { registers, data, statistics, grf_bytes: self.state.grf_bytes })
    }
}

impl State {
    /// The first `N` elements from a register on.
    pub fn get<T: Pod, const N: usize>(&self, register: usize) -> [T; N] {
        let bytes = &self.registers[(register - FIRST_REGISTER) * self.grf_bytes..];
        bytemuck::pod_read_unaligned(&bytes[..size_of::<[T; N]>()])
    }

    /// Checks the first elements from a register on. Floats must match bit for bit.
    #[track_caller]
    pub fn expect<T: Pod + Debug, const N: usize>(&self, register: usize, expected: [T; N]) {
        assert_same(self.get(register), expected);
    }

    /// Checks the first elements of the buffer.
    #[track_caller]
    pub fn expect_data<T: Pod + Debug, const N: usize>(&self, expected: [T; N]) {
        assert_same(bytemuck::pod_read_unaligned(&self.data[..size_of::<[T; N]>()]), expected);
    }
}

#[track_caller]
fn assert_same<T: Pod + Debug>(found: T, expected: T) {
    let same = bytemuck::bytes_of(&found) == bytemuck::bytes_of(&expected);
    assert!(same, "found {found:?}, expected {expected:?}");
}
