//! Following taint through registers and flags, to branches and indices.

use arrayvec::ArrayVec;
use gen_isa::{Dpas, Label, Opcode, Operands, Place, PredicateControl, Region, Source};

use super::plan::{self, Direct, accumulator_slot, source_slot};
use super::rules::{self, Input, Sources};
use super::{Moment, Tracker};
use crate::eu::channels::{FlagBits, low_bits, predicate_of, set_bits};
use crate::eu::computation::Computation;
use crate::eu::operand::{immediate_stride, source_element, writable_lanes};
use crate::eu::product::Product;
use crate::eu::registers::ADDRESS;
use crate::eu::registers::Slot;
use crate::fault::{Trap, Use};
use crate::shadow::{Cause, Taint};

/// What one lane leaves tainted.
struct Effect<C> {
    channel: u32,
    destination: Option<Slot>,
    result: Option<Taint<C>>,
    flag: Option<C>,
}

impl Moment<'_> {
    /// The usual case: every source is clean in every lane.
    #[inline]
    pub fn compute_direct(self, direct: &Direct, tracker: &mut impl Tracker) {
        if direct.read.meets(tracker.tainted()) {
            return self.compute(tracker);
        }
        if !direct.written.meets(tracker.tainted()) {
            return;
        }
        let passing =
            if self.instruction().opcode == Opcode::Sel { u32::MAX } else { self.passing() };
        match self.unmasked() & passing & direct.writers {
            0 => {}
            enabled if enabled == direct.writers && direct.writes_whole_bytes => {
                direct.written.remove_from(tracker.tainted());
            }
            _ => self.compute(tracker),
        }
    }

    /// Any arithmetic, a lane at a time.
    #[inline(never)]
    pub fn compute<T: Tracker>(self, tracker: &mut T) {
        let instruction = self.instruction();
        if let Operands::Dpas(dpas) = &instruction.operands {
            return self.multiply(dpas, tracker);
        }
        let computation = Computation::of(instruction).expect("it was planned as arithmetic");
        let offset = u32::from(instruction.channels.offset);
        let (passing, doubt) = (self.passing(), self.predicate_taint(tracker));
        let doubtful = doubt.map_or(0, |taint| taint.bits as u32);
        let mut enabled = self.unmasked() & writable_lanes(computation.destination) << offset;
        if let (Opcode::Smov, &[_, Source::Immediate { bits, .. }]) =
            (instruction.opcode, computation.sources)
        {
            enabled &= (bits as u32) << offset;
        }
        if instruction.opcode != Opcode::Sel {
            enabled &= passing | doubtful;
        }

        // Every lane reads before any writes.
        let mut effects = ArrayVec::<Effect<T::Cause>, 32>::new();
        for channel in set_bits(enabled) {
            self.check_indices(&computation, channel, tracker);
            let doubt = doubt.filter(|_| doubtful >> channel & 1 != 0).map(|taint| taint.cause);
            let passes = passing >> channel & 1 != 0;
            effects.extend(self.effect(&computation, channel, passes, doubt, tracker));
        }
        let mut flags = ArrayVec::<(u32, T::Cause), 32>::new();
        for Effect { channel, destination, result, flag } in effects {
            let accumulator = accumulator_slot(&computation, self.thread, channel - offset)
                .filter(|_| computation.writes_accumulator(self.thread.registers.layout.isa));
            accumulator.into_iter().chain(destination).for_each(|slot| tracker.set(slot, result));
            flags.extend(flag.map(|cause| (channel, cause)));
        }
        if let Some(flag) = self.plan.flag.filter(|_| computation.writes_flag()) {
            let bits = flags.iter().fold(0, |bits, (channel, _)| bits | 1 << channel);
            let taint = (bits != 0).then(|| Taint { bits, cause: tracker.by_channel(&flags) });
            self.set_flags(tracker, flag, enabled, taint);
        }
    }

    /// An element of a product is tainted throughout if its row, its column or its addend is at all.
    fn multiply<T: Tracker>(self, dpas: &Dpas, tracker: &mut T) {
        let instruction = self.instruction();
        let product = Product::new(instruction, dpas, self.thread.registers.layout);
        let Ok(product) = product else { return };
        let mut effects = Vec::new();
        for lane in set_bits(self.unmasked() >> instruction.channels.offset) {
            for row in 0..product.rows() {
                let taints = product.inputs(row, lane).filter_map(|slot| tracker.taint(self, slot));
                let causes: Vec<_> = taints.map(|taint| taint.cause).collect();
                let cause = tracker.all_of(causes.into_iter());
                let taint = cause.map(|cause| Taint { bits: u64::MAX, cause: cause.derived() });
                effects.push((product.element(product.result, row, lane), taint));
            }
        }
        effects.into_iter().for_each(|(slot, taint)| tracker.set(slot, taint));
    }

    /// `doubt` is why the lane's predicate is tainted.
    fn effect<T: Tracker>(
        self,
        computation: &Computation,
        channel: u32,
        passes: bool,
        doubt: Option<T::Cause>,
        tracker: &mut T,
    ) -> Result<Effect<T::Cause>, Trap> {
        let Computation { instruction, destination, sources, .. } = *computation;
        let lane = channel - u32::from(instruction.channels.offset);
        let mut taints = [None; 3];
        if !rules::ignores_sources(computation) {
            for (taint, &source) in taints.iter_mut().zip(sources) {
                *taint = source_slot(self.thread, source, lane)?
                    .and_then(|slot| tracker.taint(self, slot))
                    .map(|taint| Taint { cause: self.own(tracker, taint.cause, channel), ..taint });
            }
        }
        let mut result = None;
        if taints.iter().any(Option::is_some) {
            let mut inputs = [Input::default(); 3];
            for (index, &source) in sources.iter().enumerate() {
                let element = lane * immediate_stride(source.ty(), destination);
                let bits = self.thread.read_source(self.group.code, source, element)?;
                let cause = Sources { mask: 1 << index, is_intact: true };
                let taint = taints[index].map(|taint| Taint { bits: taint.bits, cause });
                inputs[index] = Input::new(source, instruction.opcode, bits, taint);
            }
            result =
                rules::result(computation, inputs, passes).and_then(|Taint { bits, cause }| {
                    let from = set_bits(cause.mask).filter_map(|index| taints[index as usize]);
                    let all = tracker.all_of(from.map(|taint| taint.cause))?;
                    Some(Taint { bits, cause: if cause.is_intact { all } else { all.derived() } })
                });
        }
        let throughout = |cause: T::Cause| Taint { bits: u64::MAX, cause: cause.derived() };
        if let Some(slot) = accumulator_slot(computation, self.thread, lane)
            .filter(|_| computation.reads_accumulator())
        {
            let both = [result, tracker.taint(self, slot)].into_iter().flatten();
            result = tracker.all_of(both.map(|taint| taint.cause)).map(throughout);
        }
        let in_type = u64::MAX >> (64 - 8 * destination.ty.bytes());
        let mut flag = result.and_then(|taint| taint.derived(taint.bits & in_type));
        if let Some(doubt) = doubt {
            let both = [Some(self.own(tracker, doubt, channel)), result.map(|taint| taint.cause)];
            result = tracker.all_of(both.into_iter().flatten()).map(throughout);
            if flag.is_some() || !self.overrules_predicate(computation, lane)? {
                flag = result;
            }
        }
        let destination = self.thread.locate(destination, lane)?;
        Ok(Effect { channel, destination, result, flag: flag.map(|taint| taint.cause) })
    }

    /// Whether a lane's flag ends the same whether it passes its predicate or not. That is how a
    /// predicated `cmp` makes `tainted && false` false.
    fn overrules_predicate(self, computation: &Computation, lane: u32) -> Result<bool, Trap> {
        let Some(predicate) = computation.instruction.predicate else { return Ok(false) };
        Ok(predicate.control == PredicateControl::PerChannel
            && self.thread.condition_in(self.group.code, computation, lane)? == predicate.inverted)
    }

    /// Reports the entries of a0 that a lane's operands go through, if they are tainted.
    fn check_indices(self, computation: &Computation, channel: u32, tracker: &mut impl Tracker) {
        let lane = channel - u32::from(computation.instruction.channels.offset);
        let sources = computation.sources.iter().filter_map(|source| match *source {
            Source::Register {
                place, region: region @ Region::AddressPerRow { .. }, ty, ..
            } => Some((place, source_element(region, ty, lane).ok()?.0)),
            Source::Register { place, .. } => Some((place, 0)),
            Source::Immediate { .. } => None,
        });
        for (place, row) in sources.chain([(computation.destination.place, 0)]) {
            if let Place::Indirect { entry, .. } = place {
                let slot = Slot { address: ADDRESS + 2 * (u32::from(entry) + row), bytes: 2 };
                self.check(tracker, slot, channel, Use::Address);
            }
        }
    }

    /// Puts an element to a use, which is reported if the element is tainted.
    #[inline(always)]
    pub fn check(self, tracker: &mut impl Tracker, slot: Slot, channel: u32, usage: Use) {
        if tracker.tainted().has_any(slot.range()) {
            self.report_use(tracker, slot, channel, usage);
        }
    }

    #[inline(never)]
    fn report_use(self, tracker: &mut impl Tracker, slot: Slot, channel: u32, usage: Use) {
        if let Some(taint) = tracker.taint(self, slot) {
            let cause = self.own(tracker, taint.cause, channel);
            tracker.report(self, channel, usage, cause);
            tracker.set(slot, None);
        }
    }

    /// The taint of the bytes of a flag that hold some channels, by channel.
    fn flag_taint<T: Tracker>(
        self,
        tracker: &mut T,
        flag: FlagBits,
        channels: u32,
    ) -> Option<Taint<T::Cause>> {
        let slot = flag.bytes(channels);
        let taint = tracker.taint(self, slot)?;
        taint.moved(taint.bits << (8 * (slot.address - flag.register)) >> flag.shift)
    }

    /// Gives some of the instruction's channels a taint in their flag, or none.
    fn set_flags<T: Tracker>(
        self,
        tracker: &mut T,
        flag: FlagBits,
        channels: u32,
        taint: Option<Taint<T::Cause>>,
    ) {
        let kept = self.flag_taint(tracker, flag, self.plan.channels);
        let kept = kept.and_then(|old| old.moved(old.bits & !u64::from(channels)));
        let (slot, both) = (flag.bytes(self.plan.channels), [taint, kept].into_iter().flatten());
        let bits = both.clone().fold(0, |bits, taint| bits | taint.bits);
        let bits = bits << flag.shift >> (8 * (slot.address - flag.register));
        let cause = tracker.all_of(both.map(|taint| taint.cause));
        tracker.set(slot, cause.map(|cause| Taint { bits, cause }));
    }

    /// The channels whose predicate is tainted.
    fn predicate_taint<T: Tracker>(self, tracker: &mut T) -> Option<Taint<T::Cause>> {
        use PredicateControl::*;
        let (predicate, flag) = (predicate_of(self.instruction())?, self.plan.flag?);
        let channels = match predicate.control {
            Any(_) | All(_) => u32::MAX >> flag.shift,
            _ => self.plan.channels,
        };
        let own = self.flag_taint(tracker, flag, channels);
        let (size, deciding) = match predicate.control {
            Any(size) => (size, flag.read(&self.thread.registers)),
            All(size) => (size, !flag.read(&self.thread.registers)),
            AnyVertical | AllVertical => {
                let other = FlagBits { register: flag.register ^ 4, ..flag };
                let both = [own, self.flag_taint(tracker, other, channels)].into_iter().flatten();
                let bits = both.clone().fold(0, |bits, taint| bits | taint.bits);
                let cause = tracker.all_of(both.map(|taint| taint.cause))?;
                return Taint { bits, cause }.moved(bits & u64::from(channels));
            }
            _ => (1, 0),
        };
        let tainted = own?.bits as u32;
        let groups = (0..32).step_by(size.into()).map(|first| low_bits(size.into()) << first);
        let doubtful =
            groups.filter(|group| tainted & group != 0 && deciding & !tainted & group == 0);
        own?.moved((doubtful.fold(0, |all, group| all | group) & self.plan.channels).into())
    }

    /// The channels that run it, unless its predicate is tainted.
    #[inline]
    pub fn surely_enabled(self, tracker: &mut impl Tracker) -> Option<u32> {
        let doubtful = self.predicate_taint(tracker).map_or(0, |taint| taint.bits as u32);
        (doubtful & self.unmasked() == 0).then(|| self.unmasked() & self.passing())
    }

    /// Reports those of `channels` whose predicate is tainted, and gives them.
    #[inline]
    pub(super) fn check_predicate(self, tracker: &mut impl Tracker, channels: u32) -> u32 {
        let Some(taint) = self.predicate_taint(tracker) else { return 0 };
        let doubtful = taint.bits as u32 & channels;
        for channel in set_bits(doubtful) {
            let cause = self.own(tracker, taint.cause, channel);
            tracker.report(Self { label: self.decision(), ..self }, channel, Use::Branch, cause);
        }
        if let Some(flag) = self.plan.flag.filter(|_| doubtful != 0) {
            self.set_flags(tracker, flag, doubtful, None);
        }
        doubtful
    }

    /// The part of a cause that concerns a channel. An instruction under NoMask, or under a
    /// predicate that joins channels, acts for them all.
    fn own<T: Tracker>(self, tracker: &T, cause: T::Cause, channel: u32) -> T::Cause {
        let instruction = self.instruction();
        let is_per_channel = instruction
            .predicate
            .is_none_or(|predicate| predicate.control == PredicateControl::PerChannel);
        if is_per_channel && !instruction.no_mask {
            tracker.in_channel(cause, channel)
        } else {
            cause
        }
    }

    /// The instruction that stands for the source's branch. Once a compiler has turned a branch into
    /// predicates, only its compare is on that line.
    #[cold]
    fn decision(self) -> Label {
        let (own, earlier) = (self.instruction(), (0..self.label.0).rev().map(Label));
        let mut straight = earlier
            .take_while(|&label| !self.group.code.instruction(label).opcode.form().is_branch());
        let sets_flag = |&label: &Label| {
            let other = self.group.code.instruction(label);
            other.opcode == Opcode::Cmp && other.flag == own.flag
        };
        own.opcode
            .form()
            .is_send()
            .then(|| straight.find(sets_flag))
            .flatten()
            .unwrap_or(self.label)
    }

    pub fn branch(self, tracker: &mut impl Tracker) {
        let instruction = self.instruction();
        let channels = match instruction.opcode {
            Opcode::Else | Opcode::Endif | Opcode::Join => 0,
            opcode if opcode == Opcode::Jmpi || instruction.no_mask => {
                1 << instruction.channels.offset
            }
            _ => self.unmasked(),
        };
        self.check_predicate(tracker, channels);
        if let Some(link) = plan::link(instruction) {
            let slots = (0..2).filter_map(|dword| self.thread.locate(link, dword).ok()?);
            slots.for_each(|slot| tracker.set(slot, None));
        }
    }
}
