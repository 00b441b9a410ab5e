//! Recording what threads do, as far as their timing depends on it.

use std::ops::Range;

use gen_isa::{Instruction, Label, Message, Surface};
use rustc_hash::FxHashMap;

use super::cost::{Cost, Effect};
use super::footprint::{AddressMap, Coalescer, Footprint, Touch};
use super::parameters::Parameters;
use super::prefetch::as_load;
use super::scoreboard::{Entry, Stamp};
use crate::eu::Bindings;
use crate::eu::channels::{Predication, channel_mask};
use crate::eu::envelope::{AddressRegister, Envelope};
use crate::eu::pixels::PixelMessage;
use crate::eu::registers::{ADDRESS, Layout};
use crate::eu::{Group, Observer, Thread};
use crate::{DeviceCode, LaunchError};

/// The most that the traces of all resident threads may take.
const MAX_TRACE_BYTES: usize = 1 << 30;

/// One thread's run. Straight-line arithmetic leaves nothing in it.
#[derive(Default)]
pub(super) struct Trace {
    /// In the order of execution:
    /// - for an instruction that depends on a0, its position among the [`Costs`];
    /// - for a branch, the next instruction;
    /// - for a send, its size in lines or in cycles of local memory, or 0 if no lane was enabled.
    words: Vec<u32>,
    lines: Vec<Touch>,
    words_read: usize,
    lines_read: usize,
}

impl Trace {
    #[inline]
    pub fn next_word(&mut self) -> u32 {
        self.words_read += 1;
        self.words[self.words_read - 1]
    }

    /// Threads issue in turn, so the host could not predict whether one is wanted.
    #[inline(always)]
    pub fn next_word_if(&mut self, is_wanted: bool, otherwise: u32) -> u32 {
        let word = self.words.get(self.words_read).copied().unwrap_or(0);
        self.words_read += usize::from(is_wanted);
        std::hint::select_unpredictable(is_wanted, word, otherwise)
    }

    #[inline]
    pub fn next_lines(&mut self, count: u32) -> &[Touch] {
        let first = self.lines_read;
        self.lines_read += count as usize;
        &self.lines[first..self.lines_read]
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.words[..]) + size_of_val(&self.lines[..])
    }
}

/// The cost of each instruction by its label, then the other costs that values of a0 have given some.
pub(super) struct Costs {
    costs: Vec<Cost>,
    variants: FxHashMap<Cost, u32>,
}

impl Costs {
    #[inline]
    pub fn get(&self, position: u32) -> &Cost {
        &self.costs[position as usize]
    }

    /// Threads issue in turn, so the host cannot predict a loop over an instruction's entries unless nearly all
    /// instructions have as many.
    fn new(mut costs: Vec<Cost>) -> Self {
        let usual = |count: fn(&Cost) -> usize| {
            let mut counts = Vec::from_iter(costs.iter().map(count));
            counts.sort_unstable();
            counts.get(counts.len() * 9 / 10).copied().unwrap_or(0)
        };
        let (waits, results) = (usual(|cost| cost.waits.len()), usual(|cost| cost.results.len()));
        for cost in &mut costs {
            cost.waits.resize(waits.max(cost.waits.len()), Entry::ALWAYS_READY);
            cost.results.resize(results.max(cost.results.len()), (Entry::UNREAD, Stamp::default()));
        }
        Self { costs, variants: FxHashMap::default() }
    }

    fn intern(&mut self, cost: Cost) -> u32 {
        *self.variants.entry(cost).or_insert_with_key(|cost| {
            self.costs.push(cost.clone());
            self.costs.len() as u32 - 1
        })
    }
}

/// What the recorder needs of an instruction, worked out once.
struct Site {
    /// Whether it adds to the trace before it runs.
    is_traced: bool,
    channels: u32,
    predication: Predication,
    /// Of a send whose descriptors are fixed.
    envelope: Option<Envelope>,
}

/// The observer that writes the traces of one work-group at a time.
pub(super) struct Recorder<'a> {
    code: &'a DeviceCode,
    device: &'a Parameters,
    sites: Vec<Site>,
    pub costs: Costs,
    pub addresses: AddressMap<'a>,
    coalescer: Coalescer,
    /// By instruction, the lanes under the execution mask in all its executions, if they are wanted.
    pub active_lanes: Option<Vec<u64>>,
    /// By position in the work-group.
    traces: Vec<Trace>,
    /// The size of the traces that have not been retired. Past the limit, recording stops.
    bytes: usize,
}

impl<'a> Recorder<'a> {
    pub fn new(
        code: &'a DeviceCode,
        bindings: &'a Bindings,
        device: &'a Parameters,
        counts_lanes: bool,
    ) -> Self {
        let (instructions, layout) = (code.instructions(), code.instructions.layout());
        let (mut costs, mut sites) = (Vec::new(), Vec::new());
        for (label, instruction) in (0..).map(Label).zip(instructions) {
            let a0 = AddressRegister::default();
            let cost = Cost::of(instruction, label, &a0, layout, device);
            sites.push(Site {
                is_traced: cost.depends_on_a0 || matches!(cost.effect, Effect::Send(_)),
                channels: channel_mask(instruction.channels).unwrap_or(0),
                predication: Predication::of(instruction, layout).unwrap_or_default(),
                envelope: Envelope::fixed(instruction, layout)
                    .and_then(|_| open(instruction, &a0, layout)),
            });
            costs.push(cost);
        }
        Self {
            code,
            device,
            sites,
            costs: Costs::new(costs),
            addresses: AddressMap::new(bindings),
            coalescer: Coalescer::default(),
            active_lanes: counts_lanes.then(|| vec![0; instructions.len()]),
            traces: Vec::new(),
            bytes: 0,
        }
    }

    pub fn start_group(&mut self, threads: u32) {
        self.traces.resize_with(threads as usize, Trace::default);
    }

    pub fn finish_group(&mut self) -> Result<impl Iterator<Item = Trace>, LaunchError> {
        if self.is_full() {
            return Err(LaunchError::TooLongToTime { limit: MAX_TRACE_BYTES });
        }
        Ok(self.traces.drain(..))
    }

    /// Gives back the room of a trace that has been replayed.
    pub fn retire(&mut self, trace: Trace) {
        debug_assert_eq!(trace.words_read, trace.words.len(), "the replay left the thread's path");
        self.bytes -= trace.bytes();
    }

    /// An overflow waits for the end of the group, so that an endless loop faults as it always does.
    fn is_full(&self) -> bool {
        self.bytes > MAX_TRACE_BYTES
    }

    #[inline]
    fn push(&mut self, thread: &Thread, word: u32) {
        if !self.is_full() {
            self.traces[thread.index as usize].words.push(word);
            self.bytes += size_of_val(&word);
        }
    }

    #[inline(never)]
    fn record(&mut self, group: &Group, thread: &Thread, label: Label) {
        if self.is_full() {
            return;
        }
        let (instruction, layout) =
            (self.code.instructions.instruction(label), self.code.instructions.layout());
        let mut envelope = self.sites[label.0 as usize].envelope;
        if self.costs.get(label.0).depends_on_a0 {
            let a0 = thread.registers.read(ADDRESS);
            let position =
                self.costs.intern(Cost::of(instruction, label, &a0, layout, self.device));
            self.push(thread, position);
            if matches!(self.costs.get(label.0).effect, Effect::Send(_)) {
                envelope = open(instruction, &a0, layout);
            }
        }
        if let Some(envelope) = envelope {
            let Site { channels, predication, .. } = &self.sites[label.0 as usize];
            let enabled =
                channels & thread.unmasked(instruction) & predication.passing(&thread.registers);
            let size = match enabled {
                0 => 0,
                _ => self.record_message(group, thread, &envelope, enabled),
            };
            self.push(thread, size);
        }
    }

    /// Records the lines of a message, and returns its size.
    fn record_message(
        &mut self,
        group: &Group,
        thread: &Thread,
        envelope: &Envelope,
        enabled: u32,
    ) -> u32 {
        let (Some((_, access)), map) = (envelope.message.target(), &self.addresses) else {
            return 1;
        };
        let lines = &mut self.traces[thread.index as usize].lines;
        let before = lines.len();
        if let Some(transfer) = envelope.transfer().filter(|transfer| !transfer.op.is_tile()) {
            let (op, footprint) = (transfer.op, Footprint::of(transfer, thread, enabled));
            if footprint.surface == Surface::Local {
                return footprint.bank_cycles(self.device.memory.local_banks);
            }
            let has_gaps = op.shape.count() * u32::from(op.shape.element_bytes) < op.shape.reach();
            self.coalescer.add(op.access.into(), has_gaps, footprint.pieces(map, thread), lines);
        } else {
            // A message that is refused ends the launch, and so its trace is never replayed.
            let mut elements = Vec::new();
            _ = envelope.transfer().map(|tile| tile.tile_pieces(&thread.registers, &mut elements));
            if let Message::Image(op) = &envelope.message {
                let message = PixelMessage::new(envelope, op, &thread.registers, group.bindings);
                _ = message.and_then(|message| message.pieces(enabled, &mut elements));
            }
            let requests = elements.iter().map(|element| element.request);
            let pieces = requests.map(|it| (map.locate(it.surface, it.address, thread), it.bytes));
            self.coalescer.add(access.into(), false, pieces, lines);
        }
        self.bytes += size_of_val(&lines[before..]);
        (lines.len() - before) as u32
    }
}

/// The envelope that says which memory a sound send names.
fn open(instruction: &Instruction, a0: &AddressRegister, layout: Layout) -> Option<Envelope> {
    let load = Envelope::open(&as_load(instruction, a0, layout.isa), a0, layout);
    load.or_else(|_| Envelope::open(instruction, a0, layout)).ok()
}

impl Observer for Recorder<'_> {
    #[inline]
    fn instruction(&mut self, group: &Group, thread: &Thread, label: Label) {
        let site = &self.sites[label.0 as usize];
        if let Some(active_lanes) = &mut self.active_lanes {
            let active = site.channels & thread.unmasked(self.code.instructions.instruction(label));
            active_lanes[label.0 as usize] += u64::from(active.count_ones());
        }
        if site.is_traced {
            self.record(group, thread, label);
        }
    }

    #[inline]
    fn stretch(&mut self, _: &Group, _: &Thread, _: Range<Label>) -> bool {
        self.active_lanes.is_none()
    }

    #[inline]
    fn branched(&mut self, thread: &Thread, next: Label) {
        self.push(thread, next.0);
    }
}
