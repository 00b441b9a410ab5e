//! Records what each value of a run is made from, so that a wrong one can be followed back.

use rustc_hash::FxHashMap;

use super::plan::Plan;
use super::trace::{Executed, Observer};
use super::{Error, Invocation, Lockstep, Region, Statistics, execute};
use crate::{Edge, Kernel, Op, Provided, Site, Value};

/// Later ones are not recorded.
const MOST_EVENTS: usize = 1 << 21;

/// One element that a work-item has computed, stored or copied to a phi, or a branch that it has taken.
#[derive(Clone, Debug)]
pub struct Event {
    /// The instruction or terminator.
    pub site: Site,
    /// The work-item's global id.
    pub work_item: [u32; 3],
    /// Its position in its group.
    pub item: u32,
    /// The element and its size in bits, if that is a number.
    pub value: Option<(u64, u32)>,
    /// The positions of the events that gave what it has read.
    pub operands: Vec<usize>,
    /// That of the event which gave the address of its access to memory.
    pub address: Option<usize>,
    /// Whether it is a branch.
    pub is_branch: bool,
}

/// The events of a run.
#[derive(Default)]
pub struct Record {
    /// In the order in which they happened.
    pub events: Vec<Event>,
    /// Why the run has stopped early, if it has. After a trap, the last event is of that.
    pub error: Option<Error>,
    /// What a whole run has printed, a dword at a time, each with the store that wrote it if one did.
    pub printed: Vec<(u32, Option<usize>)>,
    memory: FxHashMap<(Region, usize), usize>,
}

impl Record {
    /// The event that last wrote a byte of the buffer at a position.
    pub fn last_write(&self, buffer: usize, byte: usize) -> Option<usize> {
        self.memory.get(&(Region::Buffer(buffer), byte)).copied()
    }
}

/// Runs a verified kernel that has no calls, in the storage that a compiler chose if it has.
pub fn record(kernel: &Kernel, lockstep: Option<&Lockstep>, launch: &mut Invocation) -> Record {
    let plan = &lockstep.map_or_else(|| Plan::reference(kernel), |it| Plan::lockstep(kernel, it));
    let mut recorder = Recorder { plan, record: Record::default(), writers: FxHashMap::default() };
    let outcome = execute(plan, launch, Some(&mut recorder));
    if let Err(Error::Trapped { site, work_item, .. }) = outcome {
        recorder.trap(site, work_item, launch.local_size);
    }
    let record = recorder.record;
    match outcome {
        Ok(Statistics { printed, .. }) => {
            let buffer = kernel.parameters().len() + Provided::Prints as usize;
            let dwords = printed.buffer.as_chunks().0.iter().enumerate();
            let printed = dwords.map(|(index, &bytes)| {
                (u32::from_le_bytes(bytes), record.last_write(buffer, 4 * index))
            });
            Record { printed: printed.collect(), ..record }
        }
        Err(error) => Record { error: Some(error), ..record },
    }
}

struct Recorder<'p> {
    plan: &'p Plan<'p>,
    record: Record,
    /// By cell and work-item. A uniform cell is the first's of its wave.
    writers: FxHashMap<(usize, u32), usize>,
}

impl Recorder<'_> {
    fn slot(&self, value: Value, element: usize, item: u32) -> Option<(usize, u32)> {
        let cell = self.plan.cell(value, element)?;
        Some((cell, if self.plan.uniform[cell] { item - item % self.plan.width } else { item }))
    }

    fn writer(&self, value: Value, element: usize, item: u32) -> Option<usize> {
        self.writers.get(&self.slot(value, element, item)?).copied()
    }

    /// Its operands are the undefined ones, as far as events have given them.
    fn trap(&mut self, site: Site, work_item: [u32; 3], size: [u32; 3]) {
        let item = (0..3).rfold(0, |item, axis| item * size[axis] + work_item[axis] % size[axis]);
        let (kernel, events) = (self.plan.kernel, &self.record.events);
        let data = &kernel.blocks[site.block];
        let read = data
            .insts
            .get(site.index)
            .map_or(Vec::from_iter(data.terminator.chooser()), |it| it.operands.to_vec());
        let elements = read
            .into_iter()
            .flat_map(|value| (0..kernel.ty(value).len()).map(move |it| (value, it)));
        let writers = elements.filter_map(|(value, element)| self.writer(value, element, item));
        let operands = writers.filter(|&writer| events[writer].value.is_none()).collect();
        let event =
            Event { site, work_item, item, value: None, operands, address: None, is_branch: false };
        self.record.events.push(event);
    }

    /// Adds the events of one step, each with the element that it defines.
    fn add(&mut self, events: Vec<(Event, Option<(Value, usize)>)>) {
        for (event, defined) in events {
            let slot = defined.and_then(|(value, element)| self.slot(value, element, event.item));
            self.writers.extend(slot.map(|slot| (slot, self.record.events.len())));
            self.record.events.push(event);
        }
    }
}

impl Observer for Recorder<'_> {
    fn execute(&mut self, executed: &Executed<'_>) -> Result<(), Error> {
        let (&Executed { inst, site, work_item, item, place, bits }, kernel) =
            (executed, self.plan.kernel);
        let given = inst.result.or_else(|| (inst.op == Op::Store).then(|| inst.operands[1]));
        let Some(given) = given.filter(|_| self.record.events.len() < MOST_EVENTS) else {
            return Ok(());
        };
        let (ty, mut events) = (kernel.ty(given), Vec::new());
        for element in 0..ty.len() {
            let mut operands = Vec::new();
            match kernel.copied_element(inst, element) {
                Some((from, index)) => operands.extend(self.writer(from, index, item)),
                None => {
                    for &operand in &inst.operands[usize::from(place.is_some())..] {
                        let len = kernel.ty(operand).len();
                        let read = if len == ty.len() { element..element + 1 } else { 0..len };
                        operands.extend(read.filter_map(|index| self.writer(operand, index, item)));
                    }
                }
            }
            if let Some((region, start)) = place {
                let size = ty.element().bytes() as usize;
                for byte in (start + element * size..).take(size).map(|byte| (region, byte)) {
                    operands.extend(self.record.memory.get(&byte).filter(|_| inst.op != Op::Store));
                    if matches!(inst.op, Op::Store | Op::Atomic(_)) {
                        self.record.memory.insert(byte, self.record.events.len() + element);
                    }
                }
            }
            operands.dedup();
            let value = bits(given, element).filter(|_| ty.space().is_none());
            let value = value.map(|value| (value, ty.element().bits()));
            let address = place.and_then(|_| self.writer(inst.operands[0], 0, item));
            let event = Event { site, work_item, item, value, operands, address, is_branch: false };
            events.push((event, inst.result.map(|result| (result, element))));
        }
        self.add(events);
        Ok(())
    }

    fn take_edge(
        &mut self,
        site: Site,
        edge: &Edge,
        item: u32,
        work_item: [u32; 3],
    ) -> Result<(), Error> {
        let kernel = self.plan.kernel;
        let event = |from, element, is_branch| {
            let operands = Vec::from_iter(self.writer(from, element, item));
            Event { site, work_item, item, value: None, operands, address: None, is_branch }
        };
        let chooser = kernel.blocks[site.block].terminator.chooser();
        let mut events = Vec::from_iter(chooser.map(|chooser| (event(chooser, 0, true), None)));
        for (phi, from) in kernel.copies(edge) {
            let elements = 0..kernel.ty(phi).len();
            events.extend(elements.map(|index| (event(from, index, false), Some((phi, index)))));
        }
        if self.record.events.len() < MOST_EVENTS {
            self.add(events);
        }
        Ok(())
    }
}
