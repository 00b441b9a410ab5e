//! Making a module's synchronisation visible in its machine code.
//!
//! Intel's compiler emits nothing for a sub-group barrier, a fence for local memory, or the barrier of
//! a work-group that fits one thread, and the same for a barrier with or without the local fence. So
//! the sanitizer is given a build in which a [`Mark`] stands before each of them.
//!
//! The module is edited as words, so that whatever else it holds passes through as it is.

use std::collections::HashMap;

use gen_sim::Mark;
use genlab_ir::SyncPoint;
use spirv::{ExecutionMode, MemoryAccess, MemorySemantics, Op, Scope, StorageClass, Word};

const HEADER_WORDS: usize = 5;
/// The word of the header that is greater than every id.
const BOUND: usize = 3;
/// The most work-items that one thread has.
const WIDEST_THREAD: u64 = 32;
const LOCAL: MemorySemantics = MemorySemantics::WORKGROUP_MEMORY;

/// A SPIR-V module, cut into instructions.
pub struct Module {
    words: Vec<Word>,
    /// The 32-bit constants, by id.
    constants: HashMap<Word, Word>,
}

/// The marks for one instruction.
struct Marks {
    local: Mark,
    global: Option<Mark>,
}

/// The ids that marks are made of.
struct Ids {
    next: Word,
    local_pointer: Word,
    global_pointer: Word,
    scope: Word,
    local_fence: Word,
    /// In the order of [`Mark::ALL`].
    addresses: [Word; Mark::ALL.len()],
}

impl Module {
    /// `None` if it is cut short.
    pub fn read(bytes: &[u8]) -> Option<Self> {
        let words: Vec<_> = bytes.as_chunks().0.iter().copied().map(Word::from_le_bytes).collect();
        let mut module = Self { words, constants: HashMap::new() };
        let constants = module.instructions().filter_map(|instruction| match instruction {
            (Some(Op::Constant), &[_, _, id, value]) => Some((id, value)),
            _ => None,
        });
        module.constants = constants.collect();
        let len = HEADER_WORDS + module.instructions().map(|(_, words)| words.len()).sum::<usize>();
        // Each mark takes two new ids, and stands for an instruction of at least three words.
        let has_room = len == module.words.len() && module.words[BOUND] < Word::MAX / 2;
        has_room.then_some(module)
    }

    /// Each with all its words, the first of which holds its opcode.
    fn instructions(&self) -> impl Iterator<Item = (Option<Op>, &[Word])> {
        let mut rest = self.words.get(HEADER_WORDS..).unwrap_or_default();
        std::iter::from_fn(move || {
            let first = *rest.first()?;
            let words = rest.split_off(..(first >> 16).max(1) as usize)?;
            Some((Op::from_u32(first & 0xFFFF), words))
        })
    }

    /// Whether machine code would not show all that it does to synchronise.
    pub fn needs_marks(&self) -> bool {
        let has_local_memory = self.instructions().any(|instruction| {
            matches!(instruction, (Some(Op::TypePointer), &[_, _, class, _]) if class == StorageClass::Workgroup as Word)
        });
        let may_fit_one_thread = self.instructions().any(|instruction| match instruction {
            (Some(Op::ExecutionMode), &[_, _, mode, x, y, z]) => {
                mode == ExecutionMode::LocalSize as Word
                    && u64::from(x).saturating_mul(u64::from(y) * u64::from(z)) <= WIDEST_THREAD
            }
            _ => false,
        });
        let mut marks = self.instructions().filter_map(|(op, words)| self.marks(op?, words));
        let has_fence = self.instructions().any(|(op, _)| op == Some(Op::MemoryBarrier));
        has_fence && has_local_memory
            || marks.any(|marks| match marks.local {
                Mark::SubGroupBarrier { .. } => true,
                Mark::Barrier { fences } => may_fit_one_thread || !fences && has_local_memory,
                Mark::Fence => has_local_memory,
            })
    }

    /// The marks that go before an instruction.
    fn marks(&self, op: Op, words: &[Word]) -> Option<Marks> {
        // Operands follow the opcode, and in an atomic that has a result, its type and its id.
        let first = match op {
            Op::ControlBarrier | Op::MemoryBarrier | Op::AtomicStore | Op::AtomicFlagClear => 1,
            _ => 3,
        };
        let constant = |operand: usize| self.constants.get(words.get(first + operand)?).copied();
        Some(match SyncPoint::of(op, constant)? {
            SyncPoint::Barrier { is_sub_group, fences_local, fences_global } => {
                let mark = |fences| match is_sub_group {
                    true => Mark::SubGroupBarrier { fences },
                    false => Mark::Barrier { fences },
                };
                Marks { local: mark(fences_local), global: Some(mark(fences_global)) }
            }
            SyncPoint::LocalFence => Marks { local: Mark::Fence, global: None },
        })
    }

    /// The module with its marks, as bytes.
    pub fn marked(&self) -> Vec<u8> {
        let (mut out, mut ids) = (self.words[..HEADER_WORDS].to_vec(), None);
        for (op, words) in self.instructions() {
            if op == Some(Op::Function) && ids.is_none() {
                ids = Some(self.declare(&mut out));
            }
            if let Some((ids, marks)) = ids.as_mut().zip(op.and_then(|op| self.marks(op, words))) {
                ids.put(&mut out, &marks);
            }
            out.extend(words);
        }
        out[BOUND] = ids.map_or(out[BOUND], |ids| ids.next);
        out.into_iter().flat_map(Word::to_le_bytes).collect()
    }

    fn declare(&self, out: &mut Vec<Word>) -> Ids {
        let mut next = self.words[BOUND];
        // A type's id comes first among its operands, and a constant's after its type.
        let mut declare = |op, before: &[Word], after: &[Word]| {
            emit(out, op, &[before, &[next], after].concat());
            next += 1;
            next - 1
        };
        let int = self.instructions().find_map(|instruction| match instruction {
            (Some(Op::TypeInt), &[_, id, 32, _]) => Some(id),
            _ => None,
        });
        let int = int.unwrap_or_else(|| declare(Op::TypeInt, &[], &[32, 0]));
        let [local_pointer, global_pointer] =
            [StorageClass::Workgroup, StorageClass::CrossWorkgroup]
                .map(|class| declare(Op::TypePointer, &[], &[class as Word, int]));
        let mut constant = |value| declare(Op::Constant, &[int], &[value]);
        let scope = constant(Scope::Workgroup as Word);
        let local_fence = constant((MemorySemantics::ACQUIRE_RELEASE | LOCAL).bits());
        let addresses = Mark::ALL.map(|mark| constant(mark.address()));
        Ids { next, local_pointer, global_pointer, scope, local_fence, addresses }
    }
}

impl Ids {
    /// The fences around the stores emit nothing, and keep the optimiser from moving anything past.
    fn put(&mut self, out: &mut Vec<Word>, marks: &Marks) {
        emit(out, Op::MemoryBarrier, &[self.scope, self.local_fence]);
        let global = marks.global.map(|mark| (self.global_pointer, mark));
        for (pointer, mark) in [(self.local_pointer, marks.local)].into_iter().chain(global) {
            let address = self.addresses[mark.position()];
            let access = (MemoryAccess::VOLATILE | MemoryAccess::ALIGNED).bits();
            emit(out, Op::ConvertUToPtr, &[pointer, self.next, address]);
            emit(out, Op::Store, &[self.next, address, access, 4]);
            self.next += 1;
        }
        emit(out, Op::MemoryBarrier, &[self.scope, self.local_fence]);
    }
}

fn emit(out: &mut Vec<Word>, op: Op, operands: &[Word]) {
    out.push((1 + operands.len() as Word) << 16 | op as Word);
    out.extend(operands);
}
