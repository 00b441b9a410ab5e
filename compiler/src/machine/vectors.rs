//! Gives each message's payloads and response the consecutive registers that they need.
//!
//! Invariants:
//! - A register has one home. It joins at most one vector, as a whole, and never overlaps another
//!   member. Every other part is copied, with its own type, through a temporary that lives only from
//!   the copy to the send.
//! - Afterwards the parts of every payload and response are consecutive members of one vector, or a
//!   single part that starts a GRF by itself.
//!
//! The largest go first, so that a smaller one may find its parts already in order inside them.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use gen_isa::{Isa, Type};

use super::{
    Binding, Inst, Intervals, Machine, Operand, Operation, Part, Position, Register, Send, Slice,
    VReg,
};
use crate::bugs::plant;

/// A vector's registers are all held from the start of its earliest member. A value that starts this
/// many instructions before the latest one costs more as a member than as a copy.
const REACH: Position = 64;

/// Registers that are allocated as one block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Vector(u32);
entity_impl!(Vector);

#[derive(Default)]
pub(crate) struct Vectors {
    /// Each member with the GRF, counted from the vector's first, where it starts.
    pub members: PrimaryMap<Vector, Vec<(VReg, u32)>>,
    pub homes: SecondaryMap<VReg, Option<(Vector, u32)>>,
}

/// One of the three vectors of a send: its payloads, then its response.
const RESPONSE: usize = 2;

fn parts_of(send: &mut Send, which: usize) -> &mut Vec<Part> {
    if which == RESPONSE { &mut send.response } else { &mut send.payloads[which] }
}

/// The hardware wants the first payload apart from the second, and at the last register from the response.
fn shares_address(send: &Send) -> bool {
    let register = |part: &Part| part.operand.slice().map(|slice| slice.register);
    let [address, data] = &send.payloads;
    let mut others = data.iter().chain(&send.response).filter_map(register);
    others.any(|other| address.iter().any(|part| register(part) == Some(other)))
}

impl Vectors {
    /// Places every vector, and adds the copies that this takes. Without `reuses`, parts that are
    /// already in order within another vector are copied all the same. Without `intervals`, registers
    /// are taken to be plentiful.
    pub fn place(machine: &mut Machine, intervals: Option<&Intervals>, reuses: bool) -> Self {
        let mut wanted = Vec::new();
        for (position, inst) in (0..).zip(&mut machine.code) {
            if let Operation::Send(send) = &mut inst.operation {
                let mut size =
                    |which| parts_of(send, which).iter().map(|part| part.grfs).sum::<u32>();
                wanted.extend(
                    (0..=RESPONSE).map(|which| (size(which), position, which)).filter(|w| w.0 > 0),
                );
            }
        }
        wanted.sort_by_key(|&(grfs, ..)| std::cmp::Reverse(grfs));

        let mut vectors = Self::default();
        vectors.homes.resize(machine.registers.len());
        let mut copies = Vec::new();
        for (_, position, which) in wanted {
            plant!(PayloadOperandIndex if which == 1 => let which = 0);
            let inst = &mut machine.code[position as usize];
            let Inst { channels, no_mask, predicate, flag, .. } = *inst;
            let location = inst.location;
            let Operation::Send(send) = &mut inst.operation else { continue };
            let must_copy = which == 0 && shares_address(send);
            let mut placer = Placer {
                isa: machine.info.isa,
                vectors: &mut vectors,
                registers: &mut machine.registers,
                lanes: channels.size,
                reuses,
                must_copy,
            };
            for (temporary, original) in placer.place(parts_of(send, which), position, intervals) {
                // Lanes that a predicate keeps from loading must keep their old value.
                let copy = match which {
                    RESPONSE => {
                        Inst { predicate, flag, ..Inst::mov(channels.size, original, temporary) }
                    }
                    _ => Inst::mov(channels.size, temporary, original),
                };
                plant!(PayloadCopyWrongType if which != RESPONSE => let copy =
                    Inst::mov(channels.size, temporary.cast(Type::F), original.piece(Type::F, 0)));
                let before = position + u32::from(which == RESPONSE);
                copies.push((
                    before,
                    which != RESPONSE,
                    Inst { channels, no_mask, location, ..copy.inserted() },
                ));
            }
        }

        if !copies.is_empty() {
            copies.sort_by_key(|&(before, is_payload, _)| (before, is_payload));
            let old = std::mem::take(&mut machine.code);
            machine.code.reserve(old.len() + 2 * copies.len());
            let mut copies = copies.into_iter().peekable();
            for (position, inst) in (0..).zip(old) {
                while let Some((.., copy)) = copies.next_if(|&(before, ..)| before == position) {
                    copy.push_split(machine.info.isa, &mut machine.code);
                }
                machine.code.push(inst);
            }
        }
        vectors
    }

    /// The size in GRFs.
    pub fn grfs(&self, vector: Vector, machine: &Machine) -> u32 {
        self.members[vector]
            .last()
            .map_or(0, |&(last, start)| start + machine.registers[last].grfs(machine.info.isa))
    }
}

struct Placer<'a> {
    isa: Isa,
    vectors: &'a mut Vectors,
    registers: &'a mut PrimaryMap<VReg, Register>,
    lanes: u8,
    reuses: bool,
    must_copy: bool,
}

impl Placer<'_> {
    /// Gives each temporary that replaced a part, with that part.
    fn place(
        &mut self,
        parts: &mut [Part],
        position: Position,
        intervals: Option<&Intervals>,
    ) -> Vec<(Slice, Operand)> {
        if (self.reuses || parts.len() == 1) && !self.must_copy && self.is_in_place(parts) {
            return Vec::new();
        }
        let start = |register: Option<VReg>| {
            register.and_then(|r| intervals?.registers[r]).map_or(position, |i| i.start)
        };
        let latest =
            parts.iter().map(|&part| start(self.could_join(part))).max().unwrap_or(position);

        let vector = self.vectors.members.push(Vec::new());
        let (mut copies, mut offset) = (Vec::new(), 0);
        for part in parts {
            let member =
                self.could_join(*part).filter(|&register| start(Some(register)) + REACH >= latest);
            let member = member.unwrap_or_else(|| {
                let temporary = self.registers.push(Register::new(
                    self.isa,
                    part.grfs * self.isa.grf_bytes(),
                    Binding::Momentary,
                ));
                let slice = Slice::new(temporary, (self.lanes > 1).into(), part.operand.ty());
                copies.push((slice, std::mem::replace(&mut part.operand, slice.into())));
                temporary
            });
            // A scalar that joins takes up the whole of its part.
            self.registers[member].bytes = part.grfs * self.isa.grf_bytes();
            self.vectors.homes[member] = Some((vector, offset));
            self.vectors.members[vector].push((member, offset));
            offset += part.grfs;
        }
        copies
    }

    /// The part's slice, if its lanes are laid out as a message wants them.
    fn packed(&self, part: Part) -> Option<Slice> {
        let Operand::Slice(slice) = part.operand else { return None };
        let is_packed = slice.stride == 1 || self.lanes == 1;
        (is_packed && u32::from(slice.offset).is_multiple_of(self.isa.grf_bytes())).then_some(slice)
    }

    fn is_in_place(&self, parts: &[Part]) -> bool {
        let place = |&part: &Part| {
            let slice = self.packed(part)?;
            let first = u32::from(slice.offset) / self.isa.grf_bytes();
            let fits =
                (first + part.grfs) * self.isa.grf_bytes() <= self.registers[slice.register].bytes;
            fits.then(|| {
                self.vectors.homes[slice.register].map(|(vector, start)| (vector, start + first))
            })
        };
        let follows = |pair: &[Part]| match (place(&pair[0]), place(&pair[1])) {
            (Some(Some((vector, start))), Some(next)) => {
                next == Some((vector, start + pair[0].grfs))
            }
            _ => false,
        };
        place(&parts[0]).is_some() && parts.windows(2).all(follows)
    }

    fn could_join(&self, part: Part) -> Option<VReg> {
        let Slice { register, offset: 0, .. } = self.packed(part)? else { return None };
        let data = self.registers[register];
        let is_homeless = self.vectors.homes[register].is_none();
        plant!(AliasOfPayloadMember => let is_homeless = true);
        let is_movable = !matches!(data.binding, Binding::Payload(_)) && is_homeless;
        (is_movable && !self.must_copy && data.grfs(self.isa) <= part.grfs).then_some(register)
    }
}
