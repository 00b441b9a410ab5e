//! What a fuzzer pays for code that runs once: preparing an executable, and one short launch.
//!
//! `cargo bench -p gen-sim` prints both for each engine.

use std::fmt::Write;
use std::hint::black_box;
use std::time::{Duration, Instant};

use gen_isa::{Assembly, Instruction, Isa, KernelInfo, SimdWidth};
use gen_sim::{Engine, Executable, Launch, Memory, NdRange};

const THREADS: u32 = 4;

/// About 600 instructions over about 1,000 registers, like code before register allocation.
fn code() -> Vec<Instruction> {
    let mut text = String::from("(W) mov (1|M0) cr0.0<1>:ud 0x4C0:ud\n");
    for block in 0..60 {
        let [a, b, c, d] = [0, 4, 8, 12].map(|offset| 10 + 16 * block + offset);
        writeln!(
            text,
            "add (16|M0) r{a}.0<1>:d r{b}.0<8;8,1>:d {block}:w
            cmp (16|M0) (lt)f{block}.0 null<1>:d r{a}.0<8;8,1>:d r{c}.0<8;8,1>:d
            (f{block}.0) if (16|M0) END{block} END{block}
            mul (16|M0) r{b}.0<1>:f r{c}.0<8;8,1>:f r{d}.0<8;8,1>:f
            xor (16|M0) r{c}.0<2>:w r{a}.0<2;1,0>:w r{d}.0<2;1,0>:w
            END{block}:
            endif (16|M0) NEXT{block}
            NEXT{block}:
            mov (8|M0) r{d}.0<1>:q r{a}.0<8;8,1>:d
            shl (8|M8) r{d}.0<1>:q r{d}.0<4;4,1>:q 3:w
            (f{block}.0) sel (16|M0) r{a}.0<1>:d r{b}.0<8;8,1>:d r{c}.0<8;8,1>:d
            mov (16|M0) r{b}.0<1>:d r{a}.0<8;8,1>:d",
        )
        .unwrap();
    }
    text += "(W) send (8|M0) null r127 0x27 0x02000010 {EOT}";
    Assembly::parse(Isa::default(), &text).unwrap().instructions().to_vec()
}

/// The best of many timings of `work`, with its input made outside the clock.
fn best<I, O>(input: impl Fn() -> I, mut work: impl FnMut(I) -> O) -> Duration {
    let timings = (0..500).map(|_| {
        let input = input();
        let start = Instant::now();
        black_box(work(input));
        start.elapsed()
    });
    timings.min().unwrap_or_default()
}

fn main() {
    let (info, code) = (KernelInfo::new("startup", Isa::default(), SimdWidth::Simd16), code());
    let mut launch = Launch::new(NdRange::new([16 * THREADS], [16 * THREADS]), Vec::new());
    launch.garbage_seed = Some(1);

    let prepare = best(|| code.clone(), |code| Executable::from_instructions(&info, code));
    println!(
        "prepare {} instructions: {prepare:.1?}, {:?} each",
        code.len(),
        prepare / code.len() as u32
    );
    for engine in [Engine::Native, Engine::Portable, Engine::General] {
        let executable = Executable::from_instructions(&info, code.clone()).with_engine(engine);
        let run = best(Memory::new, |mut memory| executable.run(&mut memory, &launch).unwrap());
        println!("run {THREADS} threads from garbage, {engine:?}: {run:.1?}");
    }
}
