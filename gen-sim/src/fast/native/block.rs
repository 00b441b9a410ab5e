//! Assembles a block, in *runs* of steps. A run ends at a message, and wherever cr0 may change.

use std::ops::Range;

use gen_isa::Label;
use iced_x86::Register::{ECX, RAX};
use iced_x86::{Code as X, Instruction};

use super::executable::Executable;
use super::link::Onward;
use super::order;
use super::simd::Simd;
use super::simd::assembler::{Assembler, Entry, Jump, Rounding};
use super::translate::{self, Exits, Premises};
use crate::eu::float::{Format, Mode};
use crate::eu::registers::CONTROL;
use crate::eu::{Gate, Thread};
use crate::fast::Step;
use crate::fast::micro::Message;

pub(super) struct Block {
    pub code: Executable,
    pub entry: Entry,
    pub stops: Vec<Stop>,
}

/// What host code leaves to steps.
pub(super) struct Stop {
    /// Among those of the block.
    pub steps: Range<usize>,
    /// The one step's message, if that was not within its reach.
    pub missed: Option<Message>,
    /// `None` if only the block's exit is left.
    pub resume: Option<Entry>,
}

struct Builder<'a> {
    assembler: Assembler,
    steps: &'a [Step],
    /// Each with the jumps that lead to it.
    stops: Vec<(Stop, Vec<Jump>)>,
    /// Whether cr0 is likely to round toward zero at times.
    may_truncate: bool,
    /// The channels of the thread that made it hot, if that is a narrower thread in effect.
    narrow: Option<u32>,
}

impl Block {
    /// `None` if host code would only stop, or if the system gives no executable memory.
    #[cold]
    pub fn new(
        simd: &'static dyn Simd,
        start: Label,
        steps: &[Step],
        (end, onward): (Label, Option<Onward>),
        thread: &Thread,
    ) -> Option<Self> {
        let onward = onward.filter(Onward::is_plain);
        let is_known = |step: &Step| translate::is_known(simd, step, Rounding::Nearest);
        (onward.is_some() || steps.iter().any(is_known)).then_some(())?;
        let mut assembler = Assembler::new(simd);
        let way_out = assembler.here();
        assembler.leave();
        let entry = assembler.here();
        assembler.enter_block(start..end);

        let may_truncate = thread.mode().only_truncates(Format::Single);
        let narrow = Some(thread.active()).filter(|active| matches!(active, 0xFF | 0xFFFF));
        let mut builder = Builder { assembler, steps, stops: Vec::new(), may_truncate, narrow };
        let goes_on = |step: &Step, next: &Step| {
            is_known(step) == is_known(next) && !(is_known(step) && step.ends_run())
        };
        let mut done = 0;
        for run in steps.chunk_by(goes_on) {
            let range = done..done + run.len();
            match is_known(&run[0]) {
                true => builder.run(range.clone()),
                false if range.end == steps.len() && onward.is_none() => break,
                false => builder.stop_for(range.clone(), true),
            }
            builder.may_truncate |= run.iter().any(Step::may_write_control);
            done = range.end;
        }
        match onward {
            Some(onward) => builder.assembler.leave_block(onward, end, way_out),
            None => builder.stop_for(done..steps.len(), false),
        }
        builder.finish(start, entry)
    }
}

impl Builder<'_> {
    fn stop_for(&mut self, steps: Range<usize>, resumes: bool) {
        let jump = self.assembler.jump(X::Jmp_rel32_64);
        let resume = resumes.then(|| self.assembler.here());
        self.stops.push((Stop { steps, missed: None, resume }, vec![jump]));
    }

    /// One version for each likely mode of cr0, and of each another for when no channel waits, which needs no masks.
    /// Nor does that for a narrow work-group in a wider thread.
    fn run(&mut self, range: Range<usize>) {
        let steps = &order::by_channels(&self.steps[range.clone()]);
        let is_cut_short = self
            .steps
            .get(range.end)
            .is_some_and(|next| next.label == steps[steps.len() - 1].label);
        let formats = translate::formats_of(steps);
        let can_truncate =
            |step| translate::is_known(self.assembler.simd, step, Rounding::TowardZero);
        let truncates = self.may_truncate && !formats.is_empty() && steps.iter().all(can_truncate);
        let channels = steps.iter().fold(0, |channels, step| channels | step.channels());
        let versions = [
            (Rounding::Nearest, Mode::as_on_host(&formats)),
            (Rounding::TowardZero, Mode::truncating(&formats)),
        ];
        let (mut exits, mut other_mode) = (Exits::default(), None);
        for &(rounding, mode) in &versions[..1 + usize::from(truncates)] {
            if let Some(jump) = other_mode.take() {
                exits.done.push(self.assembler.jump(X::Jmp_rel32_64));
                self.assembler.land(jump);
            }
            other_mode = (!formats.is_empty()).then(|| self.unless_mode_is(mode));
            let body = |assembler: &mut Assembler, exits: &mut Exits, active, idle| {
                translate::body(
                    assembler,
                    steps,
                    Premises { rounding, active, idle },
                    is_cut_short,
                    exits,
                );
            };
            if let Some(narrow) = self.narrow.filter(|narrow| channels & !narrow != 0) {
                let active = Assembler::gate(Gate::Active);
                self.assembler.emit(Instruction::with2(X::Cmp_rm32_imm32, active, narrow));
                let others = self.assembler.jump(X::Jne_rel32_64);
                body(&mut self.assembler, &mut exits, narrow, !narrow);
                exits.done.push(self.assembler.jump(X::Jmp_rel32_64));
                self.assembler.land(others);
            }
            if channels != 0 {
                self.assembler.emit(Instruction::with2(
                    X::Mov_r32_rm32,
                    ECX,
                    Assembler::gate(Gate::Active),
                ));
                let some_wait = self.assembler.jump_unless_set(ECX, channels);
                body(&mut self.assembler, &mut exits, channels, 0);
                exits.done.push(self.assembler.jump(X::Jmp_rel32_64));
                self.assembler.land(some_wait);
            }
            body(&mut self.assembler, &mut exits, 0, 0);
        }

        exits.done.into_iter().for_each(|jump| self.assembler.land(jump));
        let (resume, last) = (Some(self.assembler.here()), range.end - 1..range.end);
        let stops = [
            (Stop { steps: range, missed: None, resume }, Vec::from_iter(other_mode)),
            (
                Stop { steps: last.clone(), missed: steps[steps.len() - 1].message(), resume },
                exits.missed,
            ),
            (Stop { steps: last, missed: None, resume }, exits.irregular),
        ];
        self.stops.extend(stops.into_iter().filter(|(_, jumps)| !jumps.is_empty()));
    }

    fn unless_mode_is(&mut self, [tested, wanted]: [u32; 2]) -> Jump {
        let control = self.assembler.memory(CONTROL, 4);
        self.assembler.emit(Instruction::with2(X::Mov_r32_rm32, ECX, control));
        self.assembler.emit(Instruction::with2(X::And_rm32_imm32, ECX, tested));
        self.assembler.emit(Instruction::with2(X::Cmp_rm32_imm32, ECX, wanted));
        self.assembler.jump(X::Jne_rel32_64)
    }

    /// A stop gives the block's label, and above that its own number, from 1.
    fn finish(mut self, start: Label, entry: Entry) -> Option<Block> {
        let mut stops = Vec::new();
        for (number, (stop, jumps)) in (1_u64..).zip(self.stops) {
            jumps.into_iter().for_each(|jump| self.assembler.land(jump));
            let answer = number << u32::BITS | u64::from(start.0);
            self.assembler.emit(Instruction::with2(X::Mov_r64_imm64, RAX, answer));
            self.assembler.leave();
            stops.push(stop);
        }
        Some(Block { code: self.assembler.finish()?, entry, stops })
    }
}
