//! Loads, stores and atomics, and the checks of where they go.

use arrayvec::ArrayVec;
use genlab_ir::interpret::element::{atomic_update, widen};
use genlab_ir::{Atomic, Check, Scalar, Space};

use super::Run;
use super::bits::lanes;
use super::faults::{Attempt, Use, Who};
use super::wave::{Element, Wave};
use crate::flat::{Access, Flat, ObjectId, Role, Step, Target};
use crate::memory::{Mark, PAGE_BYTES, Page, Shared, Stamp, Taint, Touch};

/// Bytes of an object that lie within one page.
#[derive(Clone, Copy)]
pub struct Place {
    pub attempt: Attempt,
    pub store: usize,
    pub position: usize,
}

/// Has a copy of some code for each size of element, in which that is the constant `N`.
macro_rules! by_size {
    ($ty:expr, $run:ident.$method:ident($($argument:expr),*)) => {
        match $ty.bytes() {
            1 => $run.$method::<1>($($argument),*),
            2 => $run.$method::<2>($($argument),*),
            4 => $run.$method::<4>($($argument),*),
            _ => $run.$method::<8>($($argument),*),
        }
    };
}
pub(super) use by_size;

impl Run<'_> {
    pub(super) fn load(&mut self, wave: &mut Wave, step: &Step, access: Access, active: u32) {
        by_size!(access.ty, self.load_each(wave, step, access, active));
    }

    pub(super) fn store(&mut self, wave: &mut Wave, step: &Step, access: Access, active: u32) {
        by_size!(access.ty, self.store_each(wave, step, access, active));
    }

    pub(super) fn atomic(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        it: (Atomic, Access),
        active: u32,
    ) {
        by_size!(it.1.ty, self.update_each(wave, step, it, active));
    }

    fn load_each<const N: usize>(&mut self, wave: &mut Wave, step: &Step, it: Access, active: u32) {
        let usable = self.rely_on(wave, (step, step.sources[0]), active, Use::Address);
        for lane in lanes(active) {
            let who = self.who(wave, lane, step);
            let place = self.reach_from::<N>(wave, (step, it), (lane, usable), Touch::Read);
            let element = place.map_or(Element::OPEN, |place| self.read::<N>(place, it.ty, who));
            step.result.into_iter().for_each(|row| wave.set(row, lane, element));
        }
    }

    fn store_each<const N: usize>(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        it: Access,
        active: u32,
    ) {
        let usable = self.rely_on(wave, (step, step.sources[0]), active, Use::Address);
        for lane in lanes(usable) {
            if let Some(place) =
                self.reach_from::<N>(wave, (step, it), (lane, usable), Touch::Write)
            {
                let (who, element) =
                    (self.who(wave, lane, step), wave.element(step.sources[1], lane));
                self.write::<N>(place, it.ty, who, element);
            }
        }
    }

    fn update_each<const N: usize>(
        &mut self,
        wave: &mut Wave,
        step: &Step,
        (op, access): (Atomic, Access),
        active: u32,
    ) {
        let (ty, usable) =
            (access.ty, self.rely_on(wave, (step, step.sources[0]), active, Use::Address));
        let is_exchange = matches!(op, Atomic::Exchange | Atomic::CompareExchange);
        for lane in lanes(active) {
            let (who, mut old) = (self.who(wave, lane, step), Element::OPEN);
            let [x, y] = [1, 2].map(|index| wave.element(step.sources[index], lane));
            let place = self.reach_from::<N>(wave, (step, access), (lane, usable), Touch::Atomic);
            if let Some(mut place) = place {
                old = self.fetch::<N>(place, ty, who);
                let bits = atomic_update(op, ty, old.bits, [x.bits, y.bits]);
                let fails = op == Atomic::CompareExchange && old.bits != x.bits;
                if fails || op == Atomic::Or && x.bits == 0 {
                    place.attempt.touch = Touch::Peek;
                }
                let mut new = Element { bits, is_open: x.is_open || op.is_float(), ..x };
                if op != Atomic::Exchange {
                    new = new.mixed_with(y, ty.mask()).mixed_with(old, ty.mask());
                }
                self.order.atomic(who.item, is_exchange);
                self.write::<N>(place, ty, who, new);
            }
            step.result.into_iter().for_each(|row| wave.set(row, lane, old));
        }
    }

    #[inline(always)]
    fn reach_from<const N: usize>(
        &mut self,
        wave: &Wave,
        (step, access): (&Step, Access),
        (lane, usable): (usize, u32),
        touch: Touch,
    ) -> Option<Place> {
        let address = wave.bits(step.sources[0]).get(lane).wrapping_add(access.displacement.into());
        let who = self.who(wave, lane, step);
        if usable >> lane & 1 != 0 {
            self.reach::<N>(access.target, address, touch, who)
        } else {
            None
        }
    }

    /// Where the element at an address is, unless that is a fault.
    #[inline(always)]
    pub(super) fn reach<const N: usize>(
        &mut self,
        target: Target,
        address: u64,
        touch: Touch,
        who: Who,
    ) -> Option<Place> {
        let id = self.objects.find(target, address, self.device);
        let object = &self.objects.all[id];
        let (offset, size) = (object.offset_of(address), object.len);
        let attempt = Attempt { object: id, size, offset, bytes: N as u32, touch };
        if !object.holds(offset, N as u64) {
            self.reporter.outside(who, attempt);
            return None;
        }
        let position = object.position + who.item as usize * object.stride + offset as usize;
        self.relies_on_placement |= object.alignment < N as u32;
        if !position.is_multiple_of(N) {
            self.reporter.misaligned(who, attempt);
            if position % PAGE_BYTES + N > PAGE_BYTES {
                return None;
            }
        }
        Some(Place { attempt, store: object.store, position })
    }

    #[inline(always)]
    pub(super) fn read<const N: usize>(&mut self, place: Place, ty: Scalar, who: Who) -> Element {
        self.visit::<N>(place, who, false);
        self.fetch::<N>(place, ty, who)
    }

    /// Reads with no regard for races.
    #[inline(always)]
    fn fetch<const N: usize>(&mut self, place: Place, ty: Scalar, who: Who) -> Element {
        let page = self.objects.stores[place.store].page(place.position, self.device);
        let bits = bits_at::<N>(page, place.position % PAGE_BYTES);
        match page.is_fixed::<N>(place.position % PAGE_BYTES) {
            true => Element::fixed(bits),
            false => self.with_marks(place, ty, who, bits),
        }
    }

    fn with_marks(&mut self, place: Place, ty: Scalar, who: Who, bits: u64) -> Element {
        let (store, mut element) = (&self.objects.stores[place.store], Element::fixed(bits));
        let page = store.touched(place.position).expect("it has just been read");
        for (index, position) in (place.position..).take(ty.bytes() as usize).enumerate() {
            let taint = match page.mark(position % PAGE_BYTES) {
                Mark::Fixed => continue,
                Mark::Pointer if matches!(ty, Scalar::Pointer(_)) => continue,
                mark if mark == mark_of(ty, bits) => continue,
                Mark::Unwritten => {
                    self.reporter.note_read(who.site, place.attempt.object);
                    Taint { bits: u8::MAX.into(), origin: who.site }
                }
                Mark::Given => store.given[&position].0,
                Mark::Open | Mark::Pointer | Mark::HalfNan | Mark::FloatNan | Mark::DoubleNan => {
                    element.is_open = true;
                    continue;
                }
            };
            element.taint = Taint { bits: element.taint.bits | taint.bits << (8 * index), ..taint };
        }
        element
    }

    #[inline(always)]
    pub(super) fn write<const N: usize>(
        &mut self,
        place: Place,
        ty: Scalar,
        who: Who,
        new: Element,
    ) {
        let (offset, touch) = (place.position % PAGE_BYTES, place.attempt.touch);
        let page = self.objects.stores[place.store].page(place.position, self.device);
        let is_same = bits_at::<N>(page, offset) == new.bits && !new.is_open;
        if touch.writes() {
            let mark = if new.is_open { Mark::Open } else { mark_of(ty, new.bits) };
            page.write::<N>(offset, new.bits, mark);
            if new.taint.bits != 0 {
                self.give(place, who, new.taint);
            }
        }
        self.visit::<N>(place, who, is_same);
    }

    #[cold]
    fn give(&mut self, place: Place, who: Who, taint: Taint) {
        let (store, stamp) = (
            &mut self.objects.stores[place.store],
            self.order.stamp(Touch::Write, who.item, who.site),
        );
        for (position, bits) in (place.position..).zip(taint.bits.to_le_bytes()) {
            if bits != 0 {
                store.page(position, self.device).set_marks(position % PAGE_BYTES, 1, Mark::Given);
                store.given.insert(position, (Taint { bits: bits.into(), ..taint }, stamp));
            }
        }
    }

    /// Looks for races. Two stores of the same value are none.
    #[inline(always)]
    fn visit<const N: usize>(&mut self, place: Place, who: Who, is_same: bool) {
        if self.copies.has_any_in_flight() && self.disturbs_copy(place, who) {
            return;
        }
        let store = &mut self.objects.stores[place.store];
        let Some(memory) = store.shared else { return };
        let (offset, touch) = (place.position % PAGE_BYTES, place.attempt.touch);
        let (now, mut rivals) =
            (self.order.stamp(touch, who.item, who.site), ArrayVec::<_, 4>::new());
        let witnesses = &mut store.page(place.position, self.device).witnesses;
        witnesses.add(offset..offset + N, now, (&self.order, memory), |old| {
            let is_harmless = match (touch, old.touch()) {
                (Touch::Write, Touch::Write) => is_same,
                (Touch::Atomic, Touch::Atomic) => commute(self.flat, [old, now]),
                _ => false,
            };
            if !is_harmless {
                _ = rivals.try_push(old);
            }
        });
        if !rivals.is_empty() {
            self.meet_rivals(place.attempt, who, memory, &rivals);
        }
    }

    #[cold]
    fn meet_rivals(&mut self, attempt: Attempt, who: Who, memory: Shared, rivals: &[Stamp]) {
        self.is_settled = false;
        let is_race = |old: &&Stamp| !(old.touch().is_atomic() && attempt.touch.is_atomic());
        if let Some(&old) = rivals.iter().find(is_race) {
            let (other, has_barrier) =
                (Who::of(old, &self.order), self.order.has_barrier_since(old));
            self.reporter.race(who, attempt, (other, old.touch()), has_barrier.then_some(memory));
        }
    }

    pub(super) fn clear(
        &mut self,
        wave: &Wave,
        step: &Step,
        (to, bytes): (Target, u32),
        active: u32,
    ) {
        let object = self.objects.all[to.object.unwrap_or(self.objects.nothing)];
        for lane in lanes(active) {
            let offset = object.offset_of(wave.bits(step.sources[0]).get(lane));
            if !object.holds(offset, bytes.into()) {
                continue;
            }
            let mut position = (wave.first_item as usize + lane) * object.stride + offset as usize;
            let (store, end) = (&mut self.objects.stores[object.store], position + bytes as usize);
            while position < end {
                let len = (end - position).min(PAGE_BYTES - position % PAGE_BYTES);
                if store.touched(position).is_some() {
                    let page = store.page(position, self.device);
                    page.set_marks(position % PAGE_BYTES, len, Mark::Unwritten);
                }
                position += len;
            }
        }
    }

    #[inline(always)]
    pub(super) fn check_subscript(&mut self, wave: &Wave, step: &Step, check: u32, active: u32) {
        let Check::Subscript { ref array, len } = self.flat.checks[check as usize] else { return };
        let (row, indices) = (step.sources[0], wave.bits(step.sources[0]));
        let outside = indices.lanes_where(|index| index >= len.into());
        for lane in lanes(outside & active & !wave.doubt(row).unset) {
            self.reporter.subscript(self.who(wave, lane, step), (array, len), indices.get(lane));
        }
    }

    pub(super) fn check_member(&mut self, wave: &Wave, step: &Step, it: (u32, u32), active: u32) {
        let Check::Member { ref name, bytes } = self.flat.checks[it.0 as usize] else { return };
        let [pointers, starts] = [0, 1].map(|index| wave.bits(step.sources[index]));
        for lane in lanes(active & !wave.doubt(step.sources[0]).unset) {
            // One of them may be generic, and the other not.
            let offset = pointers.get(lane).wrapping_sub(starts.get(lane)) as i32;
            if offset < 0 || offset.cast_unsigned() + it.1 > bytes {
                self.reporter.outside_member(
                    self.who(wave, lane, step),
                    (name, bytes),
                    offset,
                    it.1,
                );
            }
        }
    }

    pub(super) fn check_alignment(&mut self, wave: &Wave, step: &Step, bytes: u32, active: u32) {
        let (row, low) = (step.sources[0], u64::from(bytes - 1));
        let astray = wave.bits(row).lanes_where(|bits| bits & low != 0);
        for lane in lanes(astray & active & !wave.doubt(row).unset) {
            let excess = wave.bits(row).get(lane) & low;
            self.reporter.underaligned(self.who(wave, lane, step), bytes, excess);
        }
    }

    /// The first byte of an image, or of any object.
    pub(super) fn start_of(&self, object: ObjectId) -> (Target, u64) {
        let target = Target { space: Space::Global, object: Some(object) };
        (target, self.objects.all[object].address)
    }
}

#[inline(always)]
pub(super) fn bits_at<const N: usize>(page: &Page, offset: usize) -> u64 {
    let mut bytes = [0; size_of::<u64>()];
    bytes[..N].copy_from_slice(&page.bytes[offset..][..N]);
    u64::from_le_bytes(bytes)
}

/// That of each byte of an element which is not open.
#[inline(always)]
pub(super) fn mark_of(ty: Scalar, bits: u64) -> Mark {
    match ty {
        Scalar::F16 if widen(Scalar::F16, bits).is_nan() => Mark::HalfNan,
        Scalar::F32 if f32::from_bits(bits as u32).is_nan() => Mark::FloatNan,
        Scalar::F64 if f64::from_bits(bits).is_nan() => Mark::DoubleNan,
        Scalar::Pointer(_) => Mark::Pointer,
        _ => Mark::Fixed,
    }
}

/// Whether nothing can tell which of two atomics came first.
#[inline(always)]
pub(super) fn commute(flat: &Flat, both: [Stamp; 2]) -> bool {
    let (first, second) = (commuting_op(flat, both[0]), commuting_op(flat, both[1]));
    first.is_some() && first == second
}

#[inline(always)]
fn commuting_op(flat: &Flat, stamp: Stamp) -> Option<Atomic> {
    match flat.sites[stamp.site()].role {
        Role::Atomic { op: Atomic::Exchange | Atomic::CompareExchange, .. } => None,
        Role::Atomic { op: Atomic::Sub, is_result_used: false } => Some(Atomic::Add),
        Role::Atomic { op, is_result_used: false } => Some(op),
        _ => None,
    }
}
