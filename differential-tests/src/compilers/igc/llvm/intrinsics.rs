//! The functions that a listing calls and does not define: LLVM's, and Intel's `GenISA` ones.

use super::memory::{self, Memory};
use super::syntax::Instruction;
use super::types::{Type, mask, signed};
use super::work_item::{WorkItem, elementwise, scalar};
use super::{Leaves, Result, UNDEFINED, arithmetic};

/// Intel's numbers for atomic operations, by the names of [`arithmetic`]. `inc` and `dec` take a 1.
#[rustfmt::skip]
const ATOMICS: [&str; 40] = [
    "add", "sub", "inc", "dec", "", "", "xchg", "cmpxchg", "and", "or", "xor", "smin", "smax", "umax", "umin", "",
    "minnum", "maxnum", "", "fadd", "fsub", "fadd", "fsub", "load", "xchg",
    "add", "sub", "inc", "dec", "", "", "xchg", "cmpxchg", "and", "or", "xor", "smin", "smax", "umax", "umin",
];
/// A longer copy comes of a wrong length.
const LONGEST_COPY: u128 = 1 << 20;

/// A name without its prefix, and without the types that follow it.
pub(super) fn stem(name: &str) -> Option<&str> {
    let name = name.strip_prefix("llvm.genx.GenISA.").or(name.strip_prefix("llvm."))?;
    let is_type = |part: &str| {
        let mut letters = part.chars();
        matches!(
            (letters.next(), letters.next()),
            (Some('i' | 'f' | 'p' | 'v'), Some('0'..='9')) | (Some('_'), _)
        )
    };
    let end = name.match_indices('.').find(|&(dot, _)| is_type(&name[dot + 1..]));
    Some(end.map_or(name, |(dot, _)| &name[..dot]))
}

fn halves(value: u128) -> Leaves {
    vec![value & mask(32), value >> 32 & mask(32)]
}

impl WorkItem<'_> {
    /// What a kernel is given as an argument of this name, and a function asks an intrinsic for.
    pub(super) fn implicit(&self, name: &str) -> Option<Leaves> {
        let (global, group, [x, y, z]) =
            (self.program.global_size, self.program.group_size, self.group_id);
        let numbers = match &*name
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .to_lowercase()
            .replace('.', "")
        {
            "r" => vec![0, x, 0, 0, 0, 0, y, z],
            "payloadheader" => [&[0; 3][..], &group, &[0; 2]].concat(),
            "globaloffset" => vec![0; 3],
            "globalsize" => global.into(),
            "localsize" | "enqueuedlocalsize" => group.into(),
            "numworkgroups" => (0..3).map(|axis| global[axis] / group[axis]).collect(),
            "workdim" => vec![global.iter().rposition(|&size| size > 1).unwrap_or(0) as u32 + 1],
            "localidx" => vec![self.local_id[0]],
            "localidy" => vec![self.local_id[1]],
            "localidz" => vec![self.local_id[2]],
            "privatebase" | "bufferoffset" => vec![0],
            _ => return None,
        };
        Some(numbers.into_iter().map(u128::from).collect())
    }

    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        Instruction { ty, operands, .. }: &Instruction,
        values: &[Leaves],
        memory: &mut Memory,
    ) -> Result<Leaves> {
        let unknown = || format!("the function `{name}`");
        let stem = stem(name).ok_or_else(unknown)?;
        let at = |position: usize| scalar(values.get(position).ok_or_else(unknown)?);
        let pair = |position| Ok::<_, String>(at(position)? | at(position + 1)? << 32);
        let pointed = |position: usize, memory: &Memory| {
            let pointer = at(position)?;
            self.place(operands[position].ty.space(), pointer, memory)
        };
        // The first operand is a handle, or else only its type tells which memory is meant.
        let offset = |memory: &Memory| {
            let (space, offset) = (operands.first().ok_or_else(unknown)?.ty.space(), at(1)?);
            self.place(space, offset, memory).or_else(|_| memory.on_surface(at(0)?, offset))
        };
        let one = |value: u32| vec![u128::from(value)];
        Ok(match stem {
            "assume" | "lifetime.start" | "lifetime.end" | "memoryfence" | "LSCFence"
            | "wavebarrier" | "CatchAllDebugLine" => Vec::new(),
            "threadgroupbarrier" => {
                self.is_at_barrier = true;
                Vec::new()
            }
            "simdSize" => one(self.program.sub_group_size),
            "simdLaneId" => one(self.lane),
            // Each work-item has private memory of its own here.
            "hw.thread.id" | "hw.thread.id.alloca" => one(0),
            _ if let Some(known) =
                stem.strip_prefix("get").and_then(|name| self.implicit(name)) =>
            {
                known
            }
            "vectorUniform" => vec![UNDEFINED & mask(ty.bits()); ty.leaves().len()],
            "memcpy" | "memmove" | "memset" if at(2)? > LONGEST_COPY => return Err(unknown()),
            "memcpy" | "memmove" | "memset" => {
                let bytes = match stem {
                    "memset" => vec![at(1)? as u8; at(2)? as usize],
                    _ => memory.read(pointed(1, memory)?, at(2)? as u64),
                };
                memory.write(pointed(0, memory)?, &bytes);
                Vec::new()
            }
            "ldraw.indexed" | "ldrawvector.indexed" => memory.load(offset(memory)?, ty),
            "storeraw.indexed" | "storerawvector.indexed" if values.len() > 2 => {
                memory.store(offset(memory)?, &operands[2].ty, &values[2]);
                Vec::new()
            }
            _ if stem.contains("atomicraw") => {
                let place =
                    if stem.ends_with("A64") { pointed(1, memory)? } else { offset(memory)? };
                let old = scalar(&memory.load(place, ty))?;
                let operation = match stem.contains("cmpxchg") {
                    true => "cmpxchg",
                    false => ATOMICS.get(at(3)? as usize).ok_or_else(unknown)?,
                };
                let apply = |name, operand| arithmetic::apply(name, ty, ty, &[old, operand]);
                let new = match operation {
                    "cmpxchg" if old == at(2)? => Some(at(3)?),
                    "cmpxchg" | "load" => Some(old),
                    "xchg" => Some(at(2)?),
                    "inc" => apply("add", 1),
                    "dec" => apply("sub", 1),
                    name => apply(name, at(2)?),
                };
                memory.store(place, ty, &[new.ok_or_else(unknown)?]);
                vec![old]
            }
            "bitcastfromstruct" | "bitcasttostruct" if values.len() == 1 => {
                memory::reinterpret(&values[0], &operands[0].ty, ty)
            }
            "add.pair" => halves(pair(0)? + pair(2)?),
            "sub.pair" => halves(pair(0)?.wrapping_sub(pair(2)?)),
            "mul.pair" => halves(pair(0)? * pair(2)?),
            "ptr.to.pair" => halves(at(0)?),
            "pair.to.ptr" => vec![pair(0)?],
            "uaddc" => halves(at(0)? + at(1)?),
            _ if stem.ends_with(".with.overflow") => {
                let (x, y, bits) = (at(0)?, at(1)?, operands[0].ty.bits());
                let is_signed = stem.starts_with('s');
                let widened =
                    |value| if is_signed { signed(value, bits).cast_unsigned() } else { value };
                let wide = Type::Integer(128);
                let exact = arithmetic::apply(&stem[1..4], &wide, &wide, &[widened(x), widened(y)]);
                let exact = exact.filter(|_| bits <= 64).ok_or_else(unknown)?;
                vec![exact & mask(bits), (widened(exact & mask(bits)) != exact).into()]
            }
            _ => {
                let from = &operands.first().ok_or_else(unknown)?.ty;
                elementwise(stem, from, ty, values).ok_or_else(unknown)?
            }
        })
    }
}
