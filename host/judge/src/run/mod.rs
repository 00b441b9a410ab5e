//! Running a launch of the source, one work-group after another.
//!
//! Invariants:
//! - A run goes on after a fault. An access that cannot be made is left out, and gives an open value.
//! - While it is *settled*, every right compiler's code takes the paths that it takes and touches the
//!   bytes that it touches, and an element that is not open has the bits that it has here.
//! - To compute with unset bits is no fault. Only a branch, an address and `printf` are uses. Whether
//!   one that is left in a buffer is a fault depends on the host.

mod access;
mod bits;
mod compute;
mod copies;
mod faults;
mod images;
mod plain;
mod sub_groups;
mod wave;

use cranelift_entity::EntityRef;
use gen_sim::{Argument, Launch, Memory, NdRange};
use genlab_ir::{Axis, Block, Query};
use genlab_report::Source;
use multiversion::multiversion;

use crate::flat::{Flat, Input, Kind, Row, Step, Steps};
use crate::memory::{Objects, Order, Store, Taint};
use bits::{LANES, each_lane, lanes};
use copies::Copies;
use faults::Use;
pub use faults::{Attempt, Reporter, Who};
use wave::{Element, Paused, Wave};

/// The steps of a wave's turn. Work-items may be waiting for what another wave will do.
const SLICE: u64 = 1 << 14;
/// Unoptimised code takes more steps than machine code has instructions.
const STEPS_PER_INSTRUCTION: u64 = 4;

pub struct Run<'a> {
    flat: &'a Flat,
    launch: &'a Launch,
    device: &'a Memory,
    pub objects: Objects,
    pub order: Order,
    pub reporter: Reporter<'a>,
    copies: Copies,
    /// The lanes that match each case of the branch at hand. It is kept for its storage.
    choices: Vec<u32>,
    /// By axis, the local id of each work-item.
    local_ids: [Vec<u32>; 3],
    /// The position of the running group, and its id.
    group: usize,
    group_id: [u32; 3],
    steps: u64,
    /// The most that any group has taken.
    pub most_steps: u64,
    pub is_settled: bool,
    /// Whether an access has needed more alignment than its array is sure to have.
    pub relies_on_placement: bool,
}

/// A work-group has run out of steps.
pub struct Endless;

impl<'a> Run<'a> {
    pub fn new(
        flat: &'a Flat,
        source: &'a Source,
        (launch, device): (&'a Launch, &'a Memory),
        objects: Objects,
    ) -> Self {
        Self {
            flat,
            launch,
            device,
            objects,
            order: Order::new(launch.range.local_size.iter().product(), flat.sub_group_size),
            reporter: Reporter::new(flat, source, launch.range),
            copies: Copies::default(),
            choices: Vec::new(),
            local_ids: local_ids(launch.range.local_size),
            group: 0,
            group_id: [0; 3],
            steps: 0,
            most_steps: 0,
            is_settled: !flat.has_unsettled_meetings,
            relies_on_placement: false,
        }
    }

    pub fn all_groups(&mut self) -> Result<(), Endless> {
        let (range, items) = (self.launch.range, self.items());
        let wave = |first| Wave::new(first, (items - first).min(u32::BITS), self.flat.row_count);
        let mut waves: Vec<Wave> = (0..items).step_by(LANES).map(wave).collect();
        for &(row, input) in &self.flat.inputs {
            let element = self.input(input);
            waves.iter_mut().for_each(|wave| wave.fill(row, element));
        }
        for group in 0..range.group_counts().iter().map(|&count| count as usize).product() {
            (self.group, self.group_id) = (group, coordinates(group, range.group_counts()));
            self.one_group(&mut waves)?;
        }
        Ok(())
    }

    fn items(&self) -> u32 {
        self.launch.range.local_size.iter().product()
    }

    fn input(&self, input: Input) -> Element {
        let arguments = &self.launch.arguments;
        match input {
            Input::Constant(bits) => Element::fixed(bits),
            Input::Open => Element::OPEN,
            Input::Unset(origin, bits) => {
                Element { taint: Taint { bits, origin }, ..Element::fixed(0) }
            }
            Input::Argument { position, offset, bytes } => match &arguments[position] {
                Argument::Value(value) => {
                    let own = value.iter().skip(offset).take(bytes);
                    Element::fixed(own.rfold(0, |bits, &byte| bits << 8 | u64::from(byte)))
                }
                _ => Element::OPEN,
            },
            Input::Address(object) => {
                let part = arguments.get(object.index()).and_then(Argument::buffer);
                Element::fixed(part.map_or(self.objects.all[object].address, |it| it.address()))
            }
        }
    }

    fn one_group(&mut self, waves: &mut [Wave]) -> Result<(), Endless> {
        let budget = self.launch.step_budget.saturating_mul(STEPS_PER_INSTRUCTION);
        self.order.start_group();
        self.objects.stores.iter_mut().for_each(Store::start_group);
        self.copies.start_group(self.items());
        self.steps = 0;
        waves.iter_mut().for_each(Wave::start);
        loop {
            waves.iter_mut().for_each(|wave| take_turn(self, wave));
            self.most_steps = self.most_steps.max(self.steps);
            if self.steps > budget || self.order.is_exhausted() {
                return Err(Endless);
            }
            if !waves.iter().any(Wave::can_go_on) && !self.pass_barrier(waves) {
                return Ok(());
            }
        }
    }

    /// Lets the group through the barrier at which it waits. It is false if the group cannot go on.
    fn pass_barrier(&mut self, waves: &mut [Wave]) -> bool {
        let waiting =
            waves.iter().flat_map(|wave| wave.at_barrier.iter().map(move |at| (wave, *at)));
        let Some((wave, barrier)) = waiting.clone().next() else {
            self.finish_copies();
            return false;
        };
        let step = |at: Paused| &self.flat.blocks[at.block].steps[at.step];
        let who = |wave: &Wave, at| self.who(wave, at_first(at), step(at));
        let is_elsewhere = |at: &Paused| (at.block, at.step) != (barrier.block, barrier.step);
        let elsewhere = waiting.clone().find(|(_, at)| is_elsewhere(at));
        let arrived: u32 = waiting.map(|(_, at)| at.lanes.count_ones()).sum();
        if elsewhere.is_some() || arrived < self.items() {
            let (first, other) = (who(wave, barrier), elsewhere.map(|(wave, at)| who(wave, at)));
            self.reporter.divergent_barrier(first, other, self.items() - arrived);
            return false;
        }

        if let Kind::Barrier(fenced) = step(barrier).kind {
            self.order.barrier(fenced);
        }
        self.complete_copies();
        for wave in waves {
            wave.at_barrier.clear();
            wave.released = Some(Paused { lanes: wave.all, ..barrier });
        }
        true
    }

    #[inline(always)]
    fn who(&self, wave: &Wave, lane: usize, step: &Step) -> Who {
        Who { group: self.group, item: wave.first_item + lane as u32, site: step.site }
    }

    /// The active lanes in which a row has what it takes to decide something.
    #[inline(always)]
    fn rely_on(&mut self, wave: &Wave, (step, row): (&Step, Row), active: u32, by: Use) -> u32 {
        let doubt = wave.doubt(row);
        self.is_settled &= doubt.open & active == 0;
        if doubt.unset & active != 0 {
            self.report_unset(wave, (step, row), doubt.unset & active, by);
        }
        active & !doubt.unset
    }

    #[cold]
    fn report_unset(&mut self, wave: &Wave, (step, row): (&Step, Row), unset: u32, by: Use) {
        for lane in lanes(unset) {
            self.reporter.unset(
                self.who(wave, lane, step),
                by,
                wave.element(row, lane).taint.origin,
            );
        }
    }

    /// Runs a block from a step on, up to a barrier or through one of its edges.
    #[inline(always)]
    fn advance(&mut self, wave: &mut Wave, block: Block, first: usize, active: u32) {
        let Steps { steps, edges } = &self.flat.blocks[block];
        self.steps += (steps.len() - first) as u64;
        for (position, step) in steps.iter().enumerate().skip(first) {
            match step.kind {
                Kind::Compute(ref computation) => wave.compute(step, computation, active),
                Kind::FixedIf => {
                    let (bits, doubt) = (wave.bits(step.sources[1]), wave.doubt(step.sources[1]));
                    wave.copy(step, active, bits.lanes_where(|bits| bits == 0) | doubt.open);
                }
                Kind::Barrier(_) => {
                    self.steps -= (steps.len() - position - 1) as u64;
                    return wave.at_barrier.push(Paused { block, step: position, lanes: active });
                }
                Kind::Subscript(check) => self.check_subscript(wave, step, check, active),
                Kind::Leave => {}
                Kind::Load { .. } | Kind::Store(_) | Kind::Atomic(..) => {
                    if let rest @ 1.. = plain::access(self, wave, step, active) {
                        self.perform(wave, step, rest);
                    }
                }
                _ => self.perform(wave, step, active),
            }
        }

        // An edge may overwrite the chooser, so all lanes choose first.
        self.choices.clear();
        let (leave, mut left) = (&steps[steps.len() - 1], active);
        if let Some(&row) = leave.sources.first() {
            self.rely_on(wave, (leave, row), active, Use::Branch);
            for case in edges.iter().filter_map(|edge| edge.case) {
                self.choices.push(wave.bits(row).lanes_where(|bits| bits == case));
            }
        }
        for (position, edge) in edges.iter().enumerate() {
            let taken = left & self.choices.get(position).unwrap_or(&u32::MAX);
            if taken != 0 {
                for copy in &edge.copies {
                    wave.copy(copy, taken, 0);
                }
                wave.wait_for(edge.turn, taken);
                left &= !taken;
            }
        }
        wave.alive &= !left;
    }

    /// A step that gains little from vector instructions.
    #[inline(never)]
    fn perform(&mut self, wave: &mut Wave, step: &Step, active: u32) {
        let first_item = wave.first_item;
        let items = lanes(active).map(|lane| first_item + lane as u32);
        match step.kind {
            Kind::Load { access, .. } => self.load(wave, step, access, active),
            Kind::Store(access) => self.store(wave, step, access, active),
            Kind::Atomic(op, access) => self.atomic(wave, step, (op, access), active),
            Kind::Clear(target, bytes) => self.clear(wave, step, (target, bytes), active),
            Kind::Within { member, bytes } => {
                self.check_member(wave, step, (member, bytes), active)
            }
            Kind::Aligned(bytes) => self.check_alignment(wave, step, bytes, active),
            Kind::Image(op, ty, part) => self.image(wave, step, (op, ty, part), active),
            Kind::SubGroup(op, ty) => self.across_lanes(wave, step, (op, ty), active),
            Kind::AsyncCopy(bytes, ends) => self.start_copy(wave, step, (bytes, ends), active),
            Kind::Wait => self.wait(wave, step, active),
            Kind::Fence(fenced) => self.order.fence(items, fenced),
            Kind::SubGroupBarrier(fenced) => self.order.sub_group_barrier(items, fenced),
            Kind::Print => {
                let row = step.sources[0];
                self.report_unset(wave, (step, row), wave.doubt(row).unset & active, Use::Print);
            }
            Kind::Query(query, axis) => {
                let answers = self.query(query, axis, first_item);
                wave.write(step, active, &answers, 0);
            }
            Kind::Compute(..)
            | Kind::Copy
            | Kind::FixedIf
            | Kind::Subscript(_)
            | Kind::Barrier(_)
            | Kind::Leave => unreachable!("the loop over a block takes these itself"),
        }
    }

    fn query(&self, query: Query, axis: Axis, first_item: u32) -> [u32; LANES] {
        let range @ NdRange { local_size, global_size, global_offset, .. } = self.launch.range;
        let (axis, group) = (axis as usize, self.group_id[axis as usize]);
        let local = &self.local_ids[axis][first_item as usize..][..LANES];
        let same = match query {
            Query::LocalId => return each_lane(|lane| local[lane]),
            Query::GlobalId => {
                let first = global_offset[axis].wrapping_add(group * local_size[axis]);
                return each_lane(|lane| first.wrapping_add(local[lane]));
            }
            Query::GroupId => group,
            Query::GlobalSize => global_size[axis],
            Query::LocalSize => local_size[axis],
            Query::GroupCount => range.group_counts()[axis],
            Query::GlobalOffset => global_offset[axis],
            Query::Dimensions => range.dimensions,
        };
        [same; LANES]
    }
}

fn at_first(paused: Paused) -> usize {
    paused.lanes.trailing_zeros() as usize
}

/// They go on to the end of the last wave.
fn local_ids(size: [u32; 3]) -> [Vec<u32>; 3] {
    let items = (size.iter().product::<u32>() as usize).next_multiple_of(LANES);
    [0, 1, 2].map(|axis| (0..items).map(|item| coordinates(item, size)[axis]).collect())
}

/// The id at a position, counted along x first.
fn coordinates(position: usize, [columns, rows, _]: [u32; 3]) -> [u32; 3] {
    let (columns, rows) = (columns as usize, rows as usize);
    [position % columns, position / columns % rows, position / columns / rows].map(|it| it as u32)
}

/// Runs a wave until it must wait, or has had its slice. All that is inlined here is built for the
/// vector instructions of the host.
#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+fma+bmi1+bmi2",
    "x86_64+avx2+fma+bmi1+bmi2"
))]
fn take_turn(run: &mut Run, wave: &mut Wave) {
    let end = run.steps + SLICE;
    while run.steps < end {
        let (block, first, active) = match wave.released.take() {
            Some(Paused { block, step, lanes }) => (block, step + 1, lanes),
            None => match wave.waiting.pop() {
                Some((turn, lanes)) => (run.flat.turns[turn], 0, lanes),
                None => return,
            },
        };
        run.advance(wave, block, first, active);
    }
}
