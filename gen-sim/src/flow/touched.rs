//! What any lane of an instruction reads and writes.

use gen_isa::{Instruction, Opcode, Operands};

use super::footprint::Footprint;
use super::plan::{Kind, Plan};
use crate::eu::registers::Slot;

#[derive(Default)]
pub(crate) struct Touched {
    pub read: Footprint,
    pub written: Footprint,
    /// Whether every lane that is active writes its part.
    pub always_writes: bool,
    /// Whether a0 has a say, so that it may touch anything else too.
    pub is_open: bool,
}

impl Touched {
    pub fn of(instruction: &Instruction, plan: &Plan) -> Self {
        let always_writes = instruction.predicate.is_none() || instruction.opcode == Opcode::Sel;
        let mut touched = Self { always_writes, ..Self::default() };
        match &plan.kind {
            Kind::Direct(direct) => {
                (touched.read, touched.written) = (direct.read.clone(), direct.written.clone());
            }
            Kind::Send(Some(envelope)) => {
                for lane in 0..instruction.channels.size.into() {
                    envelope.reads(lane).into_iter().for_each(|slot| touched.read.add(slot));
                    envelope.writes(lane).into_iter().for_each(|slot| touched.written.add(slot));
                }
            }
            Kind::Indirect | Kind::Send(None) => touched.is_open = true,
            // A `call` saves an address in the registers, and a `ret` takes it from there.
            Kind::Branch => {
                touched.is_open = matches!(instruction.operands, Operands::Jump { .. })
                    && (instruction.opcode != Opcode::Jmpi || instruction.labels().count() == 0);
            }
            Kind::Inert => {}
        }
        if let Some(flag) = plan.flag.filter(|_| instruction.predicate.is_some()) {
            touched.read.add(Slot { address: flag.register & !4, bytes: 8 });
        }
        touched
    }
}
