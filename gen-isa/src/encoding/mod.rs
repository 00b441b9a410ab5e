//! Machine code: whole kernels to and from bytes.

mod compaction;
mod decode;
mod encode;

use std::ops::Range;

use crate::isa::{Definition, Word};
use crate::{Instruction, Isa, Label, Opcode, Pipe};

const NATIVE_BYTES: u32 = 16;
const COMPACT_BYTES: u32 = 8;
/// Far more than any kernel has. Decoded code takes ten times the room.
const MAX_CODE_BYTES: usize = 64 << 20;

/// The tables of generation `G`, as constants. Code that takes `G` is compiled once for each
/// generation, so that its fields become shifts and masks.
const fn tables<const G: usize>() -> &'static Definition {
    const { Isa::ALL[G].definition() }
}

/// The entry points of one generation.
struct Codec {
    decode: fn(Isa, u32, &[Part]) -> Result<Code, DecodeError>,
    extent: fn(Isa, u32, &[u8]) -> Result<usize, DecodeError>,
    stored: fn(Isa, &Instruction, Compaction, Distances) -> Result<Word, EncodeProblem>,
}

/// Gives the value of a branch's field for a label.
type Distances<'a> = &'a dyn Fn(Label) -> Result<i32, EncodeProblem>;

const CODECS: [Codec; Isa::ALL.len()] =
    [Codec::new::<0>(), Codec::new::<1>(), Codec::new::<2>(), Codec::new::<3>()];

impl Codec {
    const fn new<const G: usize>() -> Self {
        Self { decode: Code::decode_as::<G>, extent: extent::<G>, stored: stored::<G> }
    }

    fn of(isa: Isa) -> &'static Self {
        &CODECS[isa.generation() as usize]
    }
}

/// Why bytes are not machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction at byte {address:#x}: {problem}")]
pub struct DecodeError {
    /// Where the instruction starts.
    pub address: u32,
    /// What is wrong with it.
    pub problem: DecodeProblem,
}

/// What is wrong with the bits of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeProblem {
    /// The code ends inside it.
    #[error("the code ends inside it")]
    Truncated,
    /// A field holds a value with no known meaning.
    #[error("{value:#x} is reserved or unsupported as the {field}")]
    Reserved {
        /// The field's name.
        field: &'static str,
        /// Its bits.
        value: u32,
    },
    /// It uses the named form, which compute kernels do not.
    #[error("{0} is not supported")]
    Unsupported(&'static str),
    /// It branches to this byte address, where no instruction starts.
    #[error("it branches to byte {0}, where no instruction starts")]
    StrayTarget(i64),
}

/// Why instructions have no machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("instruction {}: {problem}", instruction.0)]
pub struct EncodeError {
    /// The first instruction at fault.
    pub instruction: Label,
    /// What is wrong with it.
    pub problem: EncodeProblem,
}

/// Why an instruction has no bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EncodeProblem {
    /// The named part has a value that its field cannot hold.
    #[error("the {0} cannot be encoded")]
    Unrepresentable(&'static str),
    /// The operands are not those of the opcode's [`Form`](crate::Form).
    #[error("the opcode does not take these operands")]
    WrongOperands,
    /// It is marked `{Compacted}`, but has no 8-byte form.
    #[error("it has no compacted form")]
    NotCompactable,
    /// It branches past the end of the code.
    #[error("it branches past the end of the code")]
    StrayTarget,
}

/// Which instructions [`encode`] stores in 8 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compaction {
    /// Exactly those marked `{Compacted}`.
    AsMarked,
    /// Those, and any other that has the form, except branches and sends.
    WherePossible,
}

/// Decoded machine code. It prints as assembly text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    isa: Isa,
    instructions: Vec<Instruction>,
    /// One for each instruction, and one for the end.
    addresses: Vec<u32>,
    origin: u32,
}

/// Some machine code, and its distance from byte 0 of its kernel.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the type describes its fields")]
pub struct Part<'a> {
    pub offset: u32,
    pub bytes: &'a [u8],
}

impl Code {
    /// Decodes a kernel. Zero padding decodes as `illegal`, and half a word of it is dropped.
    pub fn decode(isa: Isa, bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::decode_resident(isa, 0, &[Part { offset: 0, bytes }])
    }

    /// Decodes a kernel that a driver has placed `origin` bytes into its heap. It is entered at the
    /// first part, and the others follow by their offsets, which may wrap around.
    pub fn decode_resident(isa: Isa, origin: u32, parts: &[Part]) -> Result<Self, DecodeError> {
        (Codec::of(isa).decode)(isa, origin, parts)
    }

    /// How many of the `bytes` at an `address` of a driver's heap are the kernel that starts there.
    pub fn extent(isa: Isa, address: u32, bytes: &[u8]) -> Result<usize, DecodeError> {
        (Codec::of(isa).extent)(isa, address, bytes)
    }

    fn decode_as<const G: usize>(
        isa: Isa,
        origin: u32,
        parts: &[Part],
    ) -> Result<Self, DecodeError> {
        let len: usize = parts.iter().map(|part| part.bytes.len()).sum();
        if len > MAX_CODE_BYTES {
            let problem = DecodeProblem::Unsupported("code of more than 64 MiB");
            return Err(DecodeError { address: 0, problem });
        }
        let mut instructions = Vec::with_capacity(len / 12);
        let mut addresses = Vec::with_capacity(len / 12);
        let mut address = 0;
        for part in parts {
            let mut rest = part.bytes;
            address = part.offset;
            while !rest.is_empty() && rest != [0; COMPACT_BYTES as usize] {
                let decoded = first_instruction::<G>(isa, origin.wrapping_add(address), rest);
                let (instruction, size) =
                    decoded.map_err(|problem| DecodeError { address, problem })?;
                instructions.push(instruction);
                addresses.push(address);
                (address, rest) = (address.wrapping_add(size), &rest[size as usize..]);
            }
        }
        addresses.push(address);

        for (instruction, &address) in instructions.iter_mut().zip(&addresses) {
            for label in instruction.labels_mut() {
                let problem = DecodeProblem::StrayTarget(label.0.into());
                let index = addresses.binary_search(&label.0.wrapping_sub(origin));
                label.0 = index.map_err(|_| DecodeError { address, problem })? as u32;
            }
        }
        Ok(Self { isa, instructions, addresses, origin })
    }

    /// What the instruction pointer reads at its byte 0.
    pub fn origin(&self) -> u32 {
        self.origin
    }

    /// The instruction set that it was decoded as.
    pub fn isa(&self) -> Isa {
        self.isa
    }

    /// The instructions, which [`Label`]s index. A label may also name the end of the code.
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// Gives up the addresses.
    pub fn into_instructions(self) -> Vec<Instruction> {
        self.instructions
    }

    /// The byte address of each instruction, then that of the end of the code.
    pub fn addresses(&self) -> &[u32] {
        &self.addresses
    }

    /// The instruction that starts at a byte address, or the end of the code.
    pub fn label_at(&self, address: u32) -> Option<Label> {
        self.addresses.binary_search(&address).ok().map(|index| Label(index as u32))
    }
}

/// The native form of the instruction that `bytes` start with, and its size as stored.
#[inline]
fn first_word<const G: usize>(bytes: &[u8]) -> Result<(Word, u32), DecodeProblem> {
    let low = u64::from_le_bytes(*bytes.first_chunk().ok_or(DecodeProblem::Truncated)?);
    if Word(low.into()).is_set(tables::<G>().encoding.compacted) {
        let lacks_form = DecodeProblem::Unsupported("a compacted form of this opcode");
        return Ok((compaction::expand::<G>(low).ok_or(lacks_form)?, COMPACT_BYTES));
    }
    let whole = u128::from_le_bytes(*bytes.first_chunk().ok_or(DecodeProblem::Truncated)?);
    Ok((Word(whole), NATIVE_BYTES))
}

/// The instruction at the start of `bytes`, and its size. Its labels are addresses.
#[inline(always)]
fn first_instruction<const G: usize>(
    isa: Isa,
    address: u32,
    bytes: &[u8],
) -> Result<(Instruction, u32), DecodeProblem> {
    let (word, size) = first_word::<G>(bytes)?;
    Ok((decode::instruction::<G>(isa, word, address..address.wrapping_add(size))?, size))
}

/// Nothing marks the end of a kernel, and data may follow it. It ends with a thread's end that no
/// branch leads past. Functions may be called by their addresses, so after a call it ends with zeros.
fn extent<const G: usize>(isa: Isa, start: u32, bytes: &[u8]) -> Result<usize, DecodeError> {
    let (mut len, mut last_target, mut has_calls) = (0, start, false);
    while bytes[len..].first_chunk().is_some_and(|&first| first != [0; COMPACT_BYTES as usize]) {
        let address = start.wrapping_add(len as u32);
        let (instruction, size) = first_instruction::<G>(isa, address, &bytes[len..])
            .map_err(|problem| DecodeError { address: len as u32, problem })?;
        len += size as usize;
        last_target = instruction.labels().map(|label| label.0).fold(last_target, u32::max);
        has_calls |= matches!(instruction.opcode, Opcode::Call | Opcode::Calla);
        if instruction.options.end_of_thread && last_target <= address && !has_calls {
            break;
        }
    }
    Ok(len)
}

/// The address that the distance in an instruction at `bytes` counts from.
fn jump_origin(isa: Isa, opcode: Opcode, bytes: Range<u32>) -> u32 {
    match opcode {
        Opcode::Jmpi if isa.jumps_from_next() => bytes.end,
        Opcode::Calla => 0,
        _ => bytes.start,
    }
}

/// Encodes a kernel. What has bits is encoded, legal or not: legality is for `validate` to judge.
pub fn encode(
    isa: Isa,
    instructions: &[Instruction],
    compaction: Compaction,
) -> Result<Vec<u8>, EncodeError> {
    let blame =
        |index: usize| move |problem| EncodeError { instruction: Label(index as u32), problem };
    let mut bytes = Vec::with_capacity(instructions.len() * NATIVE_BYTES as usize);
    let mut addresses = Vec::with_capacity(instructions.len() + 1);
    let mut branches = Vec::new();
    let stored = Codec::of(isa).stored;

    // A branch's size does not depend on its distances, so one pass settles every address.
    for (index, instruction) in instructions.iter().enumerate() {
        addresses.push(bytes.len() as u32);
        let word = stored(isa, instruction, compaction, &|_| Ok(0)).map_err(blame(index))?;
        bytes.extend_from_slice(&word.0.to_le_bytes());
        if word.is_set(isa.encoding().compacted) {
            bytes.truncate(bytes.len() - COMPACT_BYTES as usize);
        }
        if instruction.labels().next().is_some() {
            branches.push(index);
        }
    }
    addresses.push(bytes.len() as u32);

    for index in branches {
        let (start, end) = (addresses[index], addresses[index + 1]);
        let origin = jump_origin(isa, instructions[index].opcode, start..end);
        let distance = |label: Label| {
            let target = addresses.get(label.0 as usize).ok_or(EncodeProblem::StrayTarget)?;
            Ok(target.wrapping_sub(origin) as i32)
        };
        let word =
            stored(isa, &instructions[index], compaction, &distance).map_err(blame(index))?;
        let slot = &mut bytes[start as usize..end as usize];
        slot.copy_from_slice(&word.0.to_le_bytes()[..slot.len()]);
    }
    Ok(bytes)
}

/// The bits of an instruction in the form that it is stored in.
fn stored<const G: usize>(
    isa: Isa,
    instruction: &Instruction,
    compaction: Compaction,
    distance: Distances,
) -> Result<Word, EncodeProblem> {
    let native = encode::instruction::<G>(isa, instruction, distance)?;
    let required = instruction.options.compacted;
    let wanted = compaction == Compaction::WherePossible
        && matches!(instruction.opcode.pipe(), Pipe::Fpu | Pipe::Math);
    match (required || wanted).then(|| compaction::compact::<G>(native)).flatten() {
        Some(compact) => Ok(Word(compact.into())),
        None if required => Err(EncodeProblem::NotCompactable),
        None => Ok(native),
    }
}

/// Whether an instruction can be encoded, wherever its labels lead.
pub(crate) fn check(isa: Isa, instruction: &Instruction) -> Result<(), EncodeProblem> {
    (Codec::of(isa).stored)(isa, instruction, Compaction::AsMarked, &|_| Ok(0)).map(drop)
}

/// The bytes that an instruction takes under [`Compaction::AsMarked`].
pub(crate) fn marked_size(instruction: &Instruction) -> u32 {
    if instruction.options.compacted { COMPACT_BYTES } else { NATIVE_BYTES }
}
