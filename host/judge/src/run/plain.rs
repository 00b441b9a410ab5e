//! Accesses about which there is nothing to say. Most are such, so they have a short way.
//!
//! Each function makes the accesses of some lanes in order, up to the first that is not plain, and gives
//! the rest.

use genlab_ir::interpret::element::atomic_update;
use genlab_ir::{Atomic, Scalar};
use multiversion::multiversion;

use super::Run;
use super::access::{bits_at, by_size, commute, mark_of};
use super::bits::{LANES, Lane, each_lane, lanes, lanes_where};
use super::wave::Wave;
use crate::flat::{Access, Kind, Step};
use crate::memory::{Mark, PAGE_BYTES, Page, Touch};

#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
#[inline(never)]
pub(super) fn access(run: &mut Run, wave: &mut Wave, step: &Step, active: u32) -> u32 {
    match step.kind {
        Kind::Load { access, .. } => {
            by_size!(access.ty, run.load_plainly(wave, step, access, active))
        }
        Kind::Store(access) => by_size!(access.ty, run.store_plainly(wave, step, access, active)),
        Kind::Atomic(op, access) => run.update_plainly(wave, step, (op, access), active),
        _ => active,
    }
}

impl Run<'_> {
    #[inline(always)]
    fn load_plainly<const N: usize>(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        access: Access,
        active: u32,
    ) -> u32 {
        match N {
            8 => self.load_as::<N, u64>(wave, step, access, active),
            _ => self.load_as::<N, u32>(wave, step, access, active),
        }
    }

    #[inline(always)]
    fn load_as<const N: usize, T: Lane>(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        access: Access,
        active: u32,
    ) -> u32 {
        let mut values = [T::default(); LANES];
        let load = |page: &mut Page, at, lane: usize| values[lane] = T::cut(bits_at::<N>(page, at));
        let left = self.plainly::<N>(wave, (step, access, Touch::Read), active, load);
        if left != active {
            wave.write(step, active & !left, &values, 0);
        }
        left
    }

    #[inline(always)]
    fn store_plainly<const N: usize>(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        access: Access,
        active: u32,
    ) -> u32 {
        let (row, ty) = (step.sources[1], access.ty);
        let values = wave.bits(row).to_quadwords();
        if !ty.is_integer() && lanes(active).any(|lane| mark_of(ty, values[lane]) != Mark::Fixed) {
            return active;
        }
        let store =
            |page: &mut Page, at, lane: usize| page.write::<N>(at, values[lane], Mark::Fixed);
        self.plainly::<N>(wave, (step, access, Touch::Write), active, store)
    }

    #[inline(always)]
    fn update_plainly(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        (op, access): (Atomic, Access),
        active: u32,
    ) -> u32 {
        const N: usize = size_of::<u32>();
        // Those may order other accesses, or write nothing.
        let is_special = matches!(op, Atomic::Exchange | Atomic::CompareExchange | Atomic::Or);
        if is_special || access.ty != Scalar::I32 || self.order.is_subtle {
            return active;
        }
        let (operand, mut olds) = (wave.bits(step.sources[1]), [0; LANES]);
        let update = |page: &mut Page, at, lane: usize| {
            let (old, operands) = (bits_at::<N>(page, at), [operand.get(lane); 2]);
            // The commonest is spelled out, so that no lane looks it up.
            let new = match op {
                Atomic::Add => atomic_update(Atomic::Add, Scalar::I32, old, operands),
                _ => atomic_update(op, Scalar::I32, old, operands),
            };
            olds[lane] = old as u32;
            page.write::<N>(at, new, Mark::Fixed);
        };
        let left = self.plainly::<N>(wave, (step, access, Touch::Atomic), active, update);
        if left != active {
            wave.write(step, active & !left, &olds, 0);
        }
        left
    }

    /// `carry_out` is given each lane's page and its offset there.
    #[inline(always)]
    fn plainly<const N: usize>(
        &mut self,
        wave: &Wave,
        (step, Access { target, displacement, .. }, touch): (&Step, Access, Touch),
        active: u32,
        mut carry_out: impl FnMut(&mut Page, usize, usize),
    ) -> u32 {
        let doubts = step.sources.iter().map(|&row| wave.doubt(row));
        let is_doubtful =
            doubts.fold(0, |lanes, doubt| lanes | doubt.open | doubt.unset) & active != 0;
        let (Some(id), false) = (target.object, is_doubtful || self.copies.has_any_in_flight())
        else {
            return active;
        };
        let (object, order, flat) = (self.objects.all[id], &self.order, self.flat);
        self.relies_on_placement |= object.alignment < N as u32;
        // Null has no store.
        let Some(store) = self.objects.stores.get_mut(object.store) else { return active };
        let (shared, first_item) = (store.shared, wave.first_item);
        let addresses = wave.bits(step.sources[0]).to_quadwords();
        let offsets =
            each_lane(|lane| object.offset_of(addresses[lane].wrapping_add(displacement.into())));
        let first_start = object.position + first_item as usize * object.stride;
        let positions = each_lane(|lane| {
            (first_start + lane * object.stride).wrapping_add(offsets[lane] as usize)
        });
        let sound = lanes_where(|lane| {
            object.holds(offsets[lane], N as u64) & positions[lane].is_multiple_of(N)
        });
        let at = |lane: usize| positions[lane] % PAGE_BYTES / N * N;

        let mut left = active;
        // Neighbouring lanes mostly share a page.
        while let Some(first) = lanes(left).next().filter(|lane| sound >> lane & 1 != 0) {
            let page = store.page(positions[first], self.device);
            let near = lanes_where(|lane| (positions[lane] ^ positions[first]) < PAGE_BYTES);
            let in_page = before_first(left & !(sound & near), left);
            let mut plain = in_page;
            if touch != Touch::Write && page.marks.is_some() {
                plain = while_holds(plain, |lane| page.is_fixed::<N>(at(lane)));
            }
            if let Some(memory) = shared {
                let mut earlier = [usize::MAX; 2];
                plain = while_holds(
                    plain,
                    #[inline(always)]
                    |lane| {
                        // Two readers of an element stand for any number.
                        if touch == Touch::Read
                            && !order.is_subtle
                            && earlier[0] == at(lane)
                            && earlier[1] == at(lane)
                        {
                            return true;
                        }
                        earlier = [earlier[1], at(lane)];
                        let now = order.stamp(touch, first_item + lane as u32, step.site);
                        let is_harmless = |old| touch == Touch::Atomic && commute(flat, [old, now]);
                        page.witnesses.add_plainly::<N>(at(lane), now, (order, memory), is_harmless)
                    },
                );
            }
            for lane in lanes(plain) {
                carry_out(page, at(lane), lane);
            }
            left &= !plain;
            if plain != in_page {
                break;
            }
        }
        left
    }
}

/// Those of some lanes that come before the first of others.
#[inline(always)]
fn before_first(others: u32, lanes: u32) -> u32 {
    lanes & !others & others.wrapping_sub(1)
}

/// Some lanes, up to the first for which a test fails.
#[inline(always)]
fn while_holds(some: u32, mut holds: impl FnMut(usize) -> bool) -> u32 {
    for lane in lanes(some) {
        if !holds(lane) {
            return before_first(1 << lane, some);
        }
    }
    some
}
