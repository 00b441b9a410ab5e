//! Following undefined values through registers and flags, to branches and indices.

use arrayvec::ArrayVec;
use gen_isa::{Instruction, Label, Opcode, Place, PredicateControl, Region, Source};

use super::Moment;
use super::plan::{self, Direct, Footprint, accumulator_slot, source_slot};
use super::rules::{self, Input};
use crate::eu::channels::{FlagBits, low_bits, set_bits};
use crate::eu::computation::Computation;
use crate::eu::operand::{Slot, immediate_stride, source_element, writable_lanes};
use crate::eu::registers::ADDRESS;
use crate::fault::{Trap, Use};
use crate::shadow::{Provenance, Shadow, Taint};

/// What one lane leaves undefined.
struct Effect {
    channel: u32,
    destination: Option<Slot>,
    result: Option<Taint>,
    flag: Option<Taint>,
}

impl Footprint {
    #[inline(always)]
    fn is_defined(&self, shadow: &Shadow) -> bool {
        self.0.iter().all(|&(word, bytes)| shadow.word(word) & bytes == 0)
    }
}

impl<'a> Moment<'a> {
    pub(super) fn instruction(self) -> &'a Instruction {
        self.group.code.instruction(self.label)
    }

    /// The channels that run it, its predicate aside.
    pub(super) fn unmasked(self) -> u32 {
        self.plan.channels & self.thread.unmasked(self.instruction())
    }

    pub(super) fn passing(self) -> u32 {
        self.plan.predication.passing(&self.thread.registers)
    }

    /// The taint of an element of the register file.
    #[inline]
    pub(super) fn taint(self, shadow: &Shadow, slot: Slot) -> Option<Taint> {
        let (label, address) = (self.label, slot.address.into());
        let here =
            || Provenance { label, surface: None, address, is_inherited: false, is_intact: true };
        let mut taint = shadow.get(slot.range(), here)?;
        // A compiler copies an unset register all over a private array, on a line that means nothing.
        let is_indexed = matches!(self.plan.kind, plan::Kind::Indirect(_));
        if is_indexed && taint.provenance.surface.is_none() && taint.provenance.is_intact {
            taint.provenance.label = label;
        }
        Some(taint)
    }

    /// The usual case: every source is defined in every lane.
    #[inline]
    pub(super) fn compute_direct(self, direct: &Direct, shadow: &mut Shadow) {
        if !direct.read.is_defined(shadow) {
            return self.compute(shadow);
        }
        if direct.written.is_defined(shadow) {
            return;
        }
        let passing =
            if self.instruction().opcode == Opcode::Sel { u32::MAX } else { self.passing() };
        match self.unmasked() & passing & direct.writers {
            0 => {}
            enabled if enabled == direct.writers && direct.writes_whole_bytes => {
                direct
                    .written
                    .0
                    .iter()
                    .for_each(|&(word, bytes)| shadow.define_in_word(word, bytes));
            }
            _ => self.compute(shadow),
        }
    }

    /// Any arithmetic, a lane at a time.
    #[inline(never)]
    pub(super) fn compute(self, shadow: &mut Shadow) {
        let instruction = self.instruction();
        let computation = Computation::of(instruction).expect("it was planned as arithmetic");
        let offset = u32::from(instruction.channels.offset);
        let (passing, doubt) = (self.passing(), self.predicate_taint(shadow));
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
        let mut effects = ArrayVec::<Effect, 32>::new();
        for channel in set_bits(enabled) {
            self.check_indices(&computation, channel, shadow);
            let doubt = doubt.filter(|_| doubtful >> channel & 1 != 0);
            effects.extend(self.effect(
                &computation,
                channel,
                passing >> channel & 1 != 0,
                doubt,
                shadow,
            ));
        }
        let mut flags: Option<Taint> = None;
        for Effect { channel, destination, result, flag } in effects {
            if let Some(slot) = accumulator_slot(&computation, channel - offset) {
                shadow.set(slot.range(), result);
            }
            if let Some(slot) = destination {
                shadow.set(slot.range(), result);
            }
            if let Some(taint) = flag {
                flags.get_or_insert(Taint { bits: 0, ..taint }).bits |= 1 << channel;
            }
        }
        if let Some(flag) = self.plan.flag.filter(|_| computation.writes_flag()) {
            self.set_flags(shadow, flag, enabled, flags);
        }
    }

    /// `doubt` is the taint of the lane's predicate.
    fn effect(
        self,
        computation: &Computation,
        channel: u32,
        passes: bool,
        doubt: Option<Taint>,
        shadow: &Shadow,
    ) -> Result<Effect, Trap> {
        let Computation { instruction, destination, sources, .. } = *computation;
        let lane = channel - u32::from(instruction.channels.offset);
        let mut taints = [None; 3];
        if !rules::ignores_sources(computation) {
            for (taint, &source) in taints.iter_mut().zip(sources) {
                *taint = source_slot(self.thread, source, lane)?
                    .and_then(|slot| self.taint(shadow, slot));
            }
        }
        let mut result = None;
        if taints.iter().any(Option::is_some) {
            let mut inputs = [Input::default(); 3];
            for ((input, &source), taint) in inputs.iter_mut().zip(sources).zip(taints) {
                let element = lane * immediate_stride(source.ty(), destination);
                let bits = self.thread.read_source(self.group.code, source, element)?;
                *input = Input::new(source, instruction.opcode, bits, taint);
            }
            result = rules::result(computation, inputs, passes);
        }
        if let Some(slot) =
            accumulator_slot(computation, lane).filter(|_| plan::reads_accumulator(instruction))
        {
            result = result.or(self.taint(shadow, slot)).and_then(|taint| taint.derived(u64::MAX));
        }
        let in_type = u64::MAX >> (64 - 8 * destination.ty.bytes());
        let mut flag = result.and_then(|taint| taint.derived(taint.bits & in_type));
        if let Some(doubt) = doubt.and_then(|taint| taint.derived(u64::MAX)) {
            result = Some(doubt);
            if flag.is_some() || !self.overrules_predicate(computation, lane)? {
                flag = Some(doubt);
            }
        }
        let destination = self.thread.locate(destination, lane)?;
        Ok(Effect { channel, destination, result, flag })
    }

    /// Whether a lane's flag ends the same whether it passes its predicate or not. That is how a
    /// predicated `cmp` makes `undefined && false` false.
    fn overrules_predicate(self, computation: &Computation, lane: u32) -> Result<bool, Trap> {
        let Some(predicate) = computation.instruction.predicate else { return Ok(false) };
        Ok(predicate.control == PredicateControl::PerChannel
            && self.thread.condition_in(self.group.code, computation, lane)? == predicate.inverted)
    }

    /// Reports the entries of a0 that a lane's operands go through, if they are undefined.
    fn check_indices(self, computation: &Computation, channel: u32, shadow: &mut Shadow) {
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
                self.check_address(shadow, slot, channel);
            }
        }
    }

    #[inline]
    pub(super) fn check_address(self, shadow: &mut Shadow, slot: Slot, channel: u32) {
        if let Some(taint) = self.taint(shadow, slot) {
            self.report(channel, Use::Address, taint.provenance);
            shadow.define(slot.range());
        }
    }

    /// The taint of a flag, by channel.
    fn flag_taint(self, shadow: &Shadow, flag: FlagBits) -> Option<Taint> {
        let taint = self.taint(shadow, Slot { address: flag.register, bytes: 4 })?;
        taint.moved(taint.bits >> flag.shift)
    }

    fn set_flags(self, shadow: &mut Shadow, flag: FlagBits, channels: u32, taint: Option<Taint>) {
        let slot = Slot { address: flag.register, bytes: 4 };
        let old = self.taint(shadow, slot);
        let kept = old.map_or(0, |old| old.bits & !u64::from(channels << flag.shift));
        let bits = kept | taint.map_or(0, |taint| taint.bits << flag.shift);
        shadow.set(slot.range(), taint.or(old).and_then(|taint| taint.moved(bits)));
    }

    /// The channels whose predicate is undefined.
    fn predicate_taint(self, shadow: &Shadow) -> Option<Taint> {
        use PredicateControl::*;
        let (predicate, flag) = (self.instruction().predicate?, self.plan.flag?);
        if shadow.is_defined(flag.bytes(self.plan.channels).range())
            && predicate.control == PerChannel
        {
            return None;
        }
        let own = self.flag_taint(shadow, flag);
        let (size, deciding) = match predicate.control {
            Any(size) => (size, flag.read(&self.thread.registers)),
            All(size) => (size, !flag.read(&self.thread.registers)),
            AnyVertical | AllVertical => {
                let other =
                    self.flag_taint(shadow, FlagBits { register: flag.register ^ 4, ..flag });
                let bits = [own, other].iter().flatten().fold(0, |bits, taint| bits | taint.bits);
                return own.or(other)?.moved(bits & u64::from(self.plan.channels));
            }
            _ => (1, 0),
        };
        let undefined = own?.bits as u32;
        let groups = (0..32).step_by(size.into()).map(|first| low_bits(size.into()) << first);
        let doubtful =
            groups.filter(|group| undefined & group != 0 && deciding & !undefined & group == 0);
        own?.moved((doubtful.fold(0, |all, group| all | group) & self.plan.channels).into())
    }

    /// Reports those of `channels` whose predicate is undefined.
    #[inline]
    pub(super) fn check_predicate(self, shadow: &mut Shadow, channels: u32) {
        let Some(taint) = self.predicate_taint(shadow) else { return };
        let doubtful = taint.bits as u32 & channels;
        for channel in set_bits(doubtful) {
            Self { label: self.decision(), ..self }.report(channel, Use::Branch, taint.provenance);
        }
        if let Some(flag) = self.plan.flag.filter(|_| doubtful != 0) {
            self.set_flags(shadow, flag, doubtful, None);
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

    pub(super) fn branch(self, shadow: &mut Shadow) {
        let instruction = self.instruction();
        let channels = match instruction.opcode {
            Opcode::Else | Opcode::Endif | Opcode::Join => 0,
            opcode if opcode == Opcode::Jmpi || instruction.no_mask => {
                1 << instruction.channels.offset
            }
            _ => self.unmasked(),
        };
        self.check_predicate(shadow, channels);
        if let Some(link) = plan::link(instruction) {
            let slots = (0..2).filter_map(|dword| self.thread.locate(link, dword).ok()?);
            slots.for_each(|slot| shadow.define(slot.range()));
        }
    }
}
