//! Loads, stores and atomics, a lane at a time.

use super::cells::{LaneTrap, Rows};
use super::step::Step;
use crate::interpret::memory::{Location, Memory};
use crate::interpret::{Trap, arithmetic};
use crate::{Atomic, Space, Type};

impl Step<'_> {
    /// Where each active lane finds a `ty`, from the pointer in operand 0.
    pub fn locations(&self, ty: Type) -> Result<impl Iterator<Item = (usize, Location)>, LaneTrap> {
        let pointers = self.operand(0, 0).require(self.active)?;
        let space = self.ty(0).space().unwrap_or(Space::Global);
        Ok(self.active.map(move |lane| {
            (
                lane,
                Location {
                    space,
                    address: pointers.bits[lane],
                    ty,
                    item: self.first_item + lane as u32,
                },
            )
        }))
    }

    pub fn load(&self, memory: &mut Memory<'_>, ty: Type, rows: &mut Rows) -> Result<(), LaneTrap> {
        rows.defined[..ty.len()].fill(self.active);
        for (lane, at) in self.locations(ty)? {
            let loaded = memory.load(at, |element, bits| match bits {
                Some(bits) => rows.bits[element][lane] = bits,
                None => rows.defined[element].0 &= !(1 << lane),
            });
            loaded.map_err(|trap| (lane, trap))?;
        }
        Ok(())
    }

    pub fn store(&self, memory: &mut Memory<'_>) -> Result<(), LaneTrap> {
        let first = self.operand(1, 0);
        for (lane, at) in self.locations(self.ty(1))? {
            let data =
                |element| if element == 0 { first } else { self.operand(1, element) }.get(lane);
            memory.store(at, data).map_err(|trap| (lane, trap))?;
        }
        Ok(())
    }

    pub fn atomic(
        &self,
        memory: &mut Memory<'_>,
        op: Atomic,
        rows: &mut Rows,
    ) -> Result<(), LaneTrap> {
        let data = |index| self.operand(index, 0).require(self.active);
        let data = [data(1)?, data(self.inst.operands.len() - 1)?];
        for (lane, at) in self.locations(self.ty(1))? {
            let mut update = || {
                let mut old = None;
                memory.load(at, |_, bits| old = bits)?;
                let old = old.ok_or(Trap::UndefinedValue)?;
                rows.bits[0][lane] = old;
                let new =
                    arithmetic::atomic(op, at.ty.element(), old, data.map(|row| row.bits[lane]))?;
                memory.store(at, |_| Some(new))
            };
            update().map_err(|trap| (lane, trap))?;
        }
        rows.defined[0] = self.active;
        Ok(())
    }
}
