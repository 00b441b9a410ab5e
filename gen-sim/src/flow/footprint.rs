//! The bytes of the register file that an instruction may read and write.

use gen_isa::{GRF_BYTES, Instruction, Message, Opcode, Operands};

use super::pieces::lane_layout;
use super::plan::{Kind, Plan};
use crate::eu::envelope::Envelope;
use crate::eu::operand::Slot;
use crate::eu::send::block_start;
use crate::shadow::{ByteSet, words};

/// A few bytes, as the words of a [`ByteSet`] that hold them, in order.
#[derive(Clone, Default)]
pub(crate) struct Footprint(Vec<(usize, u64)>);

impl Footprint {
    pub fn add(&mut self, slot: Slot) {
        for (word, bytes) in words(slot.range()) {
            // The lanes of an operand come in order, and most share a word with the one before.
            match self.0.last_mut() {
                Some((last, known)) if *last == word => *known |= bytes,
                _ => self.extend([(word, bytes)]),
            }
        }
    }

    pub fn words(&self) -> impl Iterator<Item = (usize, u64)> {
        self.0.iter().copied()
    }

    /// A bit for each of the 64 bytes from `64 * index`.
    pub fn word(&self, index: usize) -> u64 {
        self.find(index).map_or(0, |position| self.0[position].1)
    }

    fn find(&self, index: usize) -> Result<usize, usize> {
        self.0.binary_search_by_key(&index, |&(word, _)| word)
    }

    pub fn has_any(&self, slot: Slot) -> bool {
        words(slot.range()).any(|(word, bytes)| self.word(word) & bytes != 0)
    }

    #[inline(always)]
    pub fn meets(&self, set: &ByteSet) -> bool {
        self.words().any(|(word, bytes)| set.word(word) & bytes != 0)
    }

    #[inline(always)]
    pub fn remove_from(&self, set: &mut ByteSet) {
        self.words().for_each(|(word, bytes)| set.remove_in_word(word, bytes));
    }
}

impl Extend<(usize, u64)> for Footprint {
    fn extend<I: IntoIterator<Item = (usize, u64)>>(&mut self, words: I) {
        for (word, bytes) in words {
            match self.find(word) {
                Ok(position) => self.0[position].1 |= bytes,
                Err(position) => self.0.insert(position, (word, bytes)),
            }
        }
    }
}

/// What any lane of an instruction reads and writes.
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
            Kind::Send(Some(envelope)) => touched.add_message(instruction, envelope),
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

    fn add_message(&mut self, instruction: &Instruction, envelope: &Envelope) {
        let lengths = envelope.message.lengths();
        let Some((transfer, ..)) = lane_layout(envelope.message) else {
            for register in 0..lengths.address + lengths.data {
                let address = envelope.payload(register * GRF_BYTES);
                self.read.add(Slot { address, bytes: GRF_BYTES });
            }
            let (start, bytes) = match envelope.message {
                Message::Block { size, .. } => (block_start(size), size.bytes()),
                _ => (0, lengths.response * GRF_BYTES),
            };
            let response = envelope.response.map(|first| Slot { address: first + start, bytes });
            return response.into_iter().for_each(|slot| self.written.add(slot));
        };
        let (lanes, pitch) = (u32::from(instruction.channels.size), transfer.slot_bytes());
        let blocks = |registers: u32| {
            let starts = (0..registers * GRF_BYTES).step_by((transfer.lanes * pitch) as usize);
            starts.flat_map(move |start| (0..lanes).map(move |lane| start + lane * pitch))
        };
        let bytes = transfer.surface.address_bytes();
        for lane in 0..lanes {
            self.read.add(Slot { address: envelope.payload(lane * bytes), bytes });
        }
        for byte in blocks(lengths.data) {
            self.read.add(Slot { address: envelope.data(byte), bytes: transfer.element_bytes });
        }
        for (first, byte) in envelope.response.into_iter().cycle().zip(blocks(lengths.response)) {
            self.written.add(Slot { address: first + byte, bytes: pitch });
        }
    }
}
