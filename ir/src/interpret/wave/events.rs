//! Tells the onlooker what an instruction has done.

use super::Group;
use super::step::Step;
use crate::interpret::{Event, EventKind};
use crate::{Op, Site};

impl Step<'_> {
    #[cold]
    pub fn announce(&self, site: Site, group: &mut Group<'_, '_>) {
        for lane in self.active {
            let item = self.first_item + lane as u32;
            let nan_bits = self.shows_nan(lane).then_some(EventKind::NanBits);
            for kind in nan_bits.into_iter().chain(self.access(lane, group)) {
                let (work_item, barriers) = (group.global_id(item), group.barriers);
                let event = Event {
                    kind,
                    inst: self.inst,
                    site,
                    work_item,
                    group: group.id,
                    item,
                    barriers,
                };
                group.onlooker.iter_mut().for_each(|onlooker| onlooker(event));
            }
        }
    }

    fn access(&self, lane: usize, group: &Group<'_, '_>) -> Option<EventKind> {
        let ty = match self.inst.op {
            Op::Load | Op::Atomic(_) => self.cells.plan.kernel.ty(self.inst.result?),
            Op::Store => self.ty(1),
            _ => return None,
        };
        let (region, offset) =
            group.memory.shared(self.locations(ty).ok()?.find(|&(other, _)| other == lane)?.1)?;
        Some(EventKind::Access { region, offset, bytes: ty.bytes() as usize })
    }

    fn shows_nan(&self, lane: usize) -> bool {
        let shown = match self.inst.op {
            Op::Bitcast => 0,
            Op::Store => 1,
            _ => return false,
        };
        let ty = self.ty(shown);
        let keeps_type =
            self.inst.result.is_some_and(|result| self.cells.plan.kernel.ty(result) == ty);
        let (magnitude, fraction_bits) =
            (ty.element().sign_bit() - 1, ty.element().fraction_bits());
        let is_nan = |bits: u64| bits & magnitude > magnitude >> fraction_bits << fraction_bits;
        let mut elements =
            (0..ty.len()).filter_map(|element| self.operand(shown, element).get(lane));
        ty.element().is_float() && !keeps_type && elements.any(is_nan)
    }
}
