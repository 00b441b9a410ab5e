//! What the code alone says of where taint can go. Each answer is worked out when it is first wanted.

use std::sync::OnceLock;

use gen_isa::{Instruction, Label, Message, Opcode, Surface, Walker};
use rustc_hash::FxHashMap;

use crate::eu::registers::Slot;
use crate::eu::{Instructions, does_nothing};
use crate::flow::{Footprint, Kind, Plan, Plans, Touched};

/// The answers so far, which an executable keeps.
pub(crate) struct Answers {
    pub plans: Plans,
    touched: Box<[Touched]>,
    live_responses: Box<[OnceLock<Footprint>]>,
    runs: Box<[OnceLock<Run>]>,
}

/// What some instructions in a row touch.
#[derive(Default)]
pub(super) struct Run {
    pub touched: Footprint,
    /// Whether they may touch any register.
    pub is_open: bool,
    pub sends: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Survey<'a> {
    pub code: &'a Instructions,
    pub answers: &'a Answers,
}

impl Answers {
    pub fn new(code: &Instructions, plans: Plans) -> Self {
        let len = code.all().len();
        let planned = code.all().iter().zip(&plans.0);
        Self {
            touched: planned.map(|(instruction, plan)| Touched::of(instruction, plan)).collect(),
            live_responses: (0..len).map(|_| OnceLock::new()).collect(),
            runs: (0..=len).map(|_| OnceLock::new()).collect(),
            plans,
        }
    }
}

impl<'a> Survey<'a> {
    pub fn plan(self, label: Label) -> &'a Plan {
        &self.answers.plans.0[label.0 as usize]
    }

    /// Whether, in the order of the code, something reads some bytes before anything writes them.
    pub fn reads_before_writing(self, slot: Slot) -> bool {
        let touches =
            |touched: &&Touched| touched.read.has_any(slot) || touched.written.has_any(slot);
        self.answers.touched[self.prologue()..]
            .iter()
            .find(touches)
            .is_some_and(|first| first.read.has_any(slot))
    }

    /// How many instructions it starts with to load its payload. They all run under NoMask.
    fn prologue(self) -> usize {
        let isa = self.code.layout().isa;
        let leading = self.code.all().iter().take_while(|it| it.no_mask || does_nothing(it));
        let loads = (1..).zip(leading).filter_map(|(count, it)| Some((count, it.message(isa)?)));
        let is_payload = |message: &Message| {
            isa.walker() == Walker::Compute
                && message
                    .memory_op()
                    .is_some_and(|op| op.surface == Surface::Stateless32 && !op.is_spill())
        };
        loads.take_while(|(_, message)| is_payload(message)).last().map_or(0, |(count, _)| count)
    }

    /// The instructions from `start` to `end`, which is the end of its block.
    pub(super) fn run(self, start: Label, end: Label) -> &'a Run {
        self.answers.runs[start.0 as usize].get_or_init(|| {
            let mut run = Run::default();
            for label in (start.0..end.0).map(Label) {
                let Touched { read, written, is_open, .. } =
                    &self.answers.touched[label.0 as usize];
                run.touched.extend(read.words().chain(written.words()));
                run.is_open |= is_open;
                run.sends |= matches!(self.plan(label).kind, Kind::Send(_));
            }
            run
        })
    }

    /// The bytes that a send writes, and a later instruction may read.
    pub(super) fn live_response(self, send: Label) -> &'a Footprint {
        self.answers.live_responses[send.0 as usize].get_or_init(|| {
            let (mut live, touched) =
                (Footprint::default(), &self.answers.touched[send.0 as usize]);
            if touched.is_open {
                live.add(Slot { address: 0, bytes: self.code.layout().constants() });
            }
            live.extend(
                touched.written.words().map(|(word, bytes)| (word, self.live(send, word, bytes))),
            );
            live
        })
    }

    /// Those of some `bytes` of a word that are read on a path from `after`, before they are written.
    /// The paths are those of one lane, so a write under the execution mask counts as a write.
    fn live(self, after: Label, word: usize, bytes: u64) -> u64 {
        let (mut live, mut reached) = (0, FxHashMap::<Label, u64>::default());
        let mut work = vec![(after, bytes)];
        while let Some((label, bytes)) = work.pop() {
            for next in successors(self.code.instruction(label), label) {
                let Some(touched) = self.answers.touched.get(next.0 as usize) else { continue };
                let known = reached.entry(next).or_default();
                let new = bytes & !*known & !live;
                *known |= new;
                live |= if touched.is_open { new } else { new & touched.read.word(word) };
                let killed = if touched.always_writes { touched.written.word(word) } else { 0 };
                work.extend(Some((next, new & !killed & !live)).filter(|&(_, bytes)| bytes != 0));
            }
        }
        live
    }
}

fn successors(instruction: &Instruction, label: Label) -> impl Iterator<Item = Label> {
    // The lanes that a `break` parks go on after its UIP, which is where the loop's last branch leads.
    let goes_on = !instruction.options.end_of_thread
        && (instruction.opcode != Opcode::Jmpi || instruction.predicate.is_some());
    instruction.labels().chain(goes_on.then_some(Label(label.0 + 1)))
}
