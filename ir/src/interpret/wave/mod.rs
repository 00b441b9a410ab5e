//! Up to 16 work-items that run together.
//!
//! Each lane waits at some block. The block that comes first in the plan's order runs next, with
//! all the lanes that wait there. The waves of one sub-group take these turns together.

mod access;
mod cells;
mod devices;
mod events;
mod step;
mod sub_group;

use std::ops::Range;

use arrayvec::ArrayVec;

use super::memory::{Inputs, Memory};
use super::plan::{Lockstep, Plan};
use super::trace::Observer;
use super::{Error, Statistics, Trap};
use crate::{Edge, Inst, Op, Site, Terminator, Type, Value};
use cells::{Cells, LaneTrap, Lanes, Rows};
use step::Step;

/// The work-group that is running.
pub(super) struct Group<'g, 'm> {
    pub id: [u32; 3],
    pub global_size: [u32; 3],
    pub local_size: [u32; 3],
    pub steps_left: u64,
    pub memory: Memory<'m>,
    pub statistics: Statistics,
    pub observer: Option<&'g mut dyn Observer>,
    pub objection: Option<Error>,
}

impl Group<'_, '_> {
    fn local_id(&self, item: u32, axis: usize) -> u32 {
        item / self.local_size[..axis].iter().product::<u32>() % self.local_size[axis]
    }

    fn first_id(&self, axis: usize) -> u32 {
        self.id[axis] * self.local_size[axis]
    }

    fn global_id(&self, item: u32) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.first_id(axis) + self.local_id(item, axis))
    }
}

/// Runs the waves of one sub-group until every lane has returned or reached a barrier.
pub(super) fn run_sub_group(
    waves: &mut [Wave<'_>],
    group: &mut Group<'_, '_>,
) -> Result<(), Error> {
    while let Some(turn) = waves.iter().filter_map(Wave::next_turn).min() {
        for wave in waves.iter_mut().filter(|wave| wave.next_turn() == Some(turn)) {
            wave.take_turn(group)?;
        }
        if let Some((site, _)) = waves.iter().find_map(|wave| wave.at_meeting) {
            sub_group::meet(waves, site, group)?;
        }
    }
    Ok(())
}

pub(super) struct Wave<'p> {
    cells: Cells<'p>,
    items: Range<u32>,
    /// Lanes that wait at the start of a block, by their position in the plan's order, last first.
    waiting: Vec<(usize, Lanes)>,
    /// Lanes that wait at a barrier.
    at_barrier: Vec<(Site, Lanes)>,
    /// Lanes that wait for the other waves of their sub-group, in the middle of a turn.
    at_meeting: Option<(Site, Lanes)>,
    /// Lanes that have just been let through a barrier or a meeting.
    released: Option<(Site, Lanes)>,
    /// Results, between the reading of all operands and the writing of any.
    rows: Rows,
    /// The cells that the rows of a parallel copy go to.
    copies: Vec<usize>,
}

impl<'p> Wave<'p> {
    pub fn new(plan: &'p Plan<'p>, inputs: &Inputs, items: Range<u32>) -> Self {
        let mut cells = Cells::new(plan);
        for &(value, element, bits) in inputs {
            plan.cell(value, element).into_iter().for_each(|cell| cells.fill(cell, bits));
        }
        let ((waiting, at_barrier, copies), rows) = (Default::default(), Rows::new(Type::MAX_LEN));
        Self { cells, items, waiting, at_barrier, at_meeting: None, released: None, rows, copies }
    }

    /// The most memory that a wave's values take.
    pub fn bytes(plan: &Plan<'_>) -> u64 {
        plan.uniform.len() as u64 * size_of::<cells::Bits>() as u64
    }

    pub fn start(&mut self) {
        self.waiting.push((0, self.all()));
    }

    /// The position of the next block to run. Lanes that have been released come before any.
    fn next_turn(&self) -> Option<usize> {
        self.released.map(|_| 0).or(self.waiting.last().map(|&(position, _)| position))
    }

    fn take_turn(&mut self, group: &mut Group<'_, '_>) -> Result<(), Error> {
        if let Some((site, active)) = self.released.take() {
            return self.run_block(Site { index: site.index + 1, ..site }, active, group);
        }
        let Some((position, active)) = self.waiting.pop() else { return Ok(()) };
        self.run_block(Site { block: self.cells.plan.order[position], index: 0 }, active, group)
    }

    /// A barrier at which some lane waits.
    pub fn barrier(&self) -> Option<Site> {
        self.at_barrier.first().map(|&(site, _)| site)
    }

    /// Lets the lanes go on from `barrier`, where they must all be.
    pub fn pass_barrier(&mut self, barrier: Site, group: &Group<'_, '_>) -> Result<(), Error> {
        let arrivals = self.at_barrier.drain(..).filter(|&(site, _)| site == barrier);
        let arrived = arrivals.fold(0, |lanes, (_, more)| lanes | more.0);
        self.released = Some((barrier, self.all()));
        self.require_all(Lanes(arrived)).map_err(|trap| self.report(trap, barrier, group))
    }

    fn run_block(
        &mut self,
        mut site: Site,
        active: Lanes,
        group: &mut Group<'_, '_>,
    ) -> Result<(), Error> {
        self.advance(&mut site, active, group).map_err(|trap| self.report(trap, site, group))
    }

    /// Runs from `site` to a barrier, a meeting or the end of the block, keeping `site` up to date.
    fn advance(
        &mut self,
        site: &mut Site,
        active: Lanes,
        group: &mut Group<'_, '_>,
    ) -> Result<(), LaneTrap> {
        let block = &self.cells.plan.kernel.blocks[site.block];
        let lanes = u64::from(active.0.count_ones());
        group.statistics.reached.insert(site.block);
        loop {
            let exhausted = (active.0.trailing_zeros() as usize, Trap::StepBudget);
            group.steps_left = group.steps_left.checked_sub(1).ok_or(exhausted)?;
            group.statistics.steps += 1;
            group.statistics.instructions += lanes;
            let Some(inst) = block.insts.get(site.index) else {
                return self.leave(*site, &block.terminator, active, group);
            };
            if matches!(inst.op, Op::Barrier(_)) {
                self.at_barrier.push((*site, active));
                // Hardware counts threads at a barrier, so the lanes must come all at once.
                return if self.cells.plan.is_lockstep { self.require_all(active) } else { Ok(()) };
            }
            if inst.op.is_meeting() {
                self.at_meeting = Some((*site, active));
                return Ok(());
            }
            self.execute(inst, *site, active, group)?;
            site.index += 1;
        }
    }

    #[inline]
    fn execute(
        &mut self,
        inst: &Inst,
        site: Site,
        active: Lanes,
        group: &mut Group<'_, '_>,
    ) -> Result<(), LaneTrap> {
        let kernel = self.cells.plan.kernel;
        // Chains of inserts are common, and most of what each copies is in place or undefined.
        if let (Op::Insert, &[vector, x, index], Some(result)) =
            (inst.op, &inst.operands[..], inst.result)
            && let Some(slot) = kernel.as_constant(index)
            && group.observer.is_none()
        {
            for i in 0..kernel.ty(result).len() {
                self.start_copy((result, i), if i as u64 == slot { (x, 0) } else { (vector, i) });
            }
            return self.finish_copies(active);
        }
        let step = Step { cells: &self.cells, inst, active, first_item: self.items.start };
        step.run(group, &mut self.rows)?;
        self.finish(inst, site, active, group)
    }

    /// Keeps the result that an instruction has left in the rows.
    #[inline(always)]
    fn finish(
        &mut self,
        inst: &Inst,
        site: Site,
        active: Lanes,
        group: &mut Group<'_, '_>,
    ) -> Result<(), LaneTrap> {
        let kernel = self.cells.plan.kernel;
        if group.observer.is_some() {
            let step = Step { cells: &self.cells, inst, active, first_item: self.items.start };
            step.announce(site, &self.rows, group);
        }
        let Some(result) = inst.result else { return Ok(()) };
        for element in 0..kernel.ty(result).len() {
            if let Some(cell) = self.cells.plan.cell(result, element) {
                self.cells.write(cell, active, self.rows.row(element))?;
            }
        }
        Ok(())
    }

    fn leave(
        &mut self,
        site: Site,
        terminator: &Terminator,
        active: Lanes,
        group: &mut Group<'_, '_>,
    ) -> Result<(), LaneTrap> {
        let (chooser, cases) = match *terminator {
            Terminator::Return => return Ok(()),
            Terminator::Jump(ref edge) => return self.take_edge(site, edge, active, group),
            Terminator::Branch { condition, .. } => (condition, &[1][..]),
            Terminator::Switch { selector, ref cases, .. } => (selector, &cases[..]),
        };
        let chooser = self.cells.read(chooser, 0).require(active)?;
        // An edge may overwrite the chooser, so all lanes choose first.
        let mut remaining = active.0;
        let mut choices = ArrayVec::<_, { Lockstep::MAX_WIDTH as usize }>::new();
        for (index, edge) in terminator.edges().iter().enumerate() {
            let lanes = remaining
                & cases.get(index).map_or(u16::MAX, |&case| chooser.lanes_equal_to(case).0);
            choices.extend((lanes != 0).then_some((edge, Lanes(lanes))));
            remaining &= !lanes;
        }
        choices.into_iter().try_for_each(|(edge, lanes)| self.take_edge(site, edge, lanes, group))
    }

    fn take_edge(
        &mut self,
        from: Site,
        edge: &Edge,
        lanes: Lanes,
        group: &mut Group<'_, '_>,
    ) -> Result<(), LaneTrap> {
        if group.observer.is_some() {
            for item in lanes.map(|lane| self.items.start + lane as u32) {
                let work_item = group.global_id(item);
                group.tell(|observer| observer.take_edge(from, edge, item, work_item));
            }
        }
        let plan = self.cells.plan;
        for (phi, argument) in plan.kernel.copies(edge) {
            (0..plan.kernel.ty(phi).len()).for_each(|i| self.start_copy((phi, i), (argument, i)));
        }
        self.finish_copies(lanes)?;

        let turn = plan.turn(from.block, edge.target);
        match self.waiting.binary_search_by(|(other, _)| turn.cmp(other)) {
            Ok(index) => self.waiting[index].1.0 |= lanes.0,
            Err(index) => self.waiting.insert(index, (turn, lanes)),
        }
        Ok(())
    }

    /// Reads one element of a parallel copy, unless it is already in place.
    #[inline(always)]
    fn start_copy(&mut self, to: (Value, usize), from: (Value, usize)) {
        let source = self.cells.plan.cell(from.0, from.1);
        if let Some(cell) = self.cells.plan.cell(to.0, to.1).filter(|&cell| Some(cell) != source) {
            self.rows.set(self.copies.len(), self.cells.row(source));
            self.copies.push(cell);
        }
    }

    fn finish_copies(&mut self, lanes: Lanes) -> Result<(), LaneTrap> {
        for (index, &cell) in self.copies.iter().enumerate() {
            self.cells.write(cell, lanes, self.rows.row(index))?;
        }
        self.copies.clear();
        Ok(())
    }

    fn all(&self) -> Lanes {
        Lanes::first(self.items.len())
    }

    fn require_all(&self, arrived: Lanes) -> Result<(), LaneTrap> {
        Lanes(self.all().0 & !arrived.0)
            .next()
            .map_or(Ok(()), |lane| Err((lane, Trap::DivergentBarrier)))
    }

    fn report(&self, (lane, trap): LaneTrap, site: Site, group: &Group<'_, '_>) -> Error {
        let kernel = self.cells.plan.kernel;
        Error::Trapped {
            trap,
            kernel: kernel.name.clone(),
            work_item: group.global_id(self.items.start + lane as u32),
            site,
            instruction: kernel.display_site(site).to_string(),
        }
    }
}
