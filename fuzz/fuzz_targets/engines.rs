//! Runs any instructions, legal or not, on the simulator's fast paths and on its general path.
//!
//! The input is the content of r16 to r31, and then machine code.

#![no_main]

#[allow(dead_code, reason = "the simulator's tests use the rest")]
#[path = "../../gen-sim/tests/sim/rig.rs"]
mod rig;

use std::sync::LazyLock;

use gen_isa::{Code, Grf, Instruction, Isa, Operands, Pipe, Place, SimdWidth, Source};
use rig::Rig;

static FRAME: LazyLock<Vec<Instruction>> = LazyLock::new(|| Rig::wrap(&rig::state_frame(3)));

/// Moves the operands to the registers that the input sets and the rig compares.
fn confined(mut instruction: Instruction) -> Instruction {
    let confine = |place: &mut Place| {
        if let Place::Grf { register, .. } = place {
            *register = Grf(16 + register.0 % 12);
        }
    };
    if let Operands::Alu { destination, sources } | Operands::Math { destination, sources, .. } =
        &mut instruction.operands
    {
        confine(&mut destination.place);
        for source in sources {
            if let Source::Register { place, .. } = source {
                confine(place);
            }
        }
    }
    instruction
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((registers, code)) = bytes.split_at_checked(512) else { return };
    let Ok(code) = Code::decode(Isa::default(), code) else { return };
    let straight =
        code.into_instructions().into_iter().filter(|new| new.opcode.pipe() != Pipe::Branch);
    let kernel = rig::filled(&FRAME, straight.map(confined));

    let mut rig = Rig::new().items(32, 32).set(16, registers);
    (rig.info, rig.launch.garbage_seed, rig.launch.step_budget) =
        (rig::info(SimdWidth::Simd32), Some(1), 1000);
    let [general, others @ ..] = rig.run_each(&kernel);
    assert!(
        others.iter().all(|other| *other == general),
        "{}",
        gen_isa::Listing(Isa::default(), &kernel)
    );
});
