//! Loads and stores about which there is nothing to say. Most are such, so they have a short way.

use super::Run;
use super::access::{bits_at, mark_of};
use super::wave::{Wave, lanes};
use crate::flat::{Access, Step};
use crate::memory::{Mark, PAGE_BYTES, Touch};

impl Run<'_> {
    /// Makes the accesses of some lanes in order, up to the first that is not plain. Gives the rest.
    #[inline(always)]
    pub(super) fn plainly<const N: usize, const WRITES: bool>(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        Access { target, ty, displacement }: Access,
        active: u32,
    ) -> u32 {
        let doubts = step.sources.iter().map(|&row| wave.doubt(row));
        let is_doubtful =
            doubts.fold(0, |lanes, doubt| lanes | doubt.open | doubt.unset) & active != 0;
        let row = if WRITES { step.sources.get(1).copied() } else { step.result };
        let (Some(id), Some(row), false) =
            (target.object, row, is_doubtful || self.copies.has_any_in_flight())
        else {
            return active;
        };
        let (object, order) = (self.objects.all[id], &self.order);
        self.relies_on_placement |= object.alignment < N as u32;
        // Null has no store.
        let Some(store) = self.objects.stores.get_mut(object.store) else { return active };
        let (shared, touch) = (store.shared, if WRITES { Touch::Write } else { Touch::Read });
        let (mut left, first_item) = (active, wave.first_item);
        let pointers = *wave.bits(step.sources[0]);
        let position_of = |lane: usize| {
            let offset = object.offset_of(pointers[lane].wrapping_add(displacement.into()));
            let start = object.position + (first_item as usize + lane) * object.stride;
            let position = start.wrapping_add(offset as usize);
            (object.holds(offset, N as u64) && position.is_multiple_of(N)).then_some(position)
        };
        let values = wave.bits_mut(row);
        // Neighbouring lanes mostly share a page.
        'pages: while let Some(first) = lanes(left).next().and_then(position_of) {
            let page = store.page(first, self.device);
            for lane in lanes(left) {
                let Some(position) =
                    position_of(lane).filter(|it| it / PAGE_BYTES == first / PAGE_BYTES)
                else {
                    continue 'pages;
                };
                let at = position % PAGE_BYTES / N * N;
                let is_fixed = match WRITES {
                    true => mark_of(ty, values[lane]) == Mark::Fixed,
                    false => page.is_fixed::<N>(at),
                };
                let is_unopposed = |memory| {
                    let now = order.stamp(touch, first_item + lane as u32, step.site);
                    page.witnesses.add_plainly::<N>(at, now, (order, memory))
                };
                if !is_fixed || !shared.is_none_or(is_unopposed) {
                    break 'pages;
                }
                if WRITES {
                    page.bytes[at..][..N].copy_from_slice(&values[lane].to_le_bytes()[..N]);
                    page.set_marks(at, N, Mark::Fixed);
                    page.is_written = true;
                } else {
                    values[lane] = bits_at::<N>(page, at);
                }
                left &= left - 1;
            }
        }
        if !WRITES {
            wave.settle(row, active & !left);
        }
        left
    }
}
