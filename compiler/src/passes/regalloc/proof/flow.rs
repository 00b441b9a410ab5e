//! Follows the events, for the active lanes and for all that wait.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Objection;
use super::events::{Access, Event, Lanes, NOTHING, Owner, Reach, Script, Symbol};
use super::state::State;
use super::waiting::{Content, Losses, Time};

/// `None` where no lane can be.
type Group = Option<State>;

fn join(into: &mut Group, from: &Group, pages: &[usize]) -> bool {
    match (into.as_mut(), from) {
        (_, None) => false,
        (Some(state), Some(other)) => state.join(other, pages),
        (None, _) => {
            into.clone_from(from);
            true
        }
    }
}

/// A group as it was when it began to wait.
struct Waiting {
    group: Group,
    since: Time,
}

/// A read that sees waiting lanes.
#[derive(Clone, Copy)]
struct Crossing {
    position: usize,
    place: usize,
    reach: Reach,
    content: Content,
    symbol: Symbol,
}

struct Loop {
    /// Its first event.
    start: usize,
    /// Where its groups are among those that wait.
    left: usize,
    crossings: Vec<Crossing>,
}

struct Thread<'s> {
    script: &'s Script,
    active: Group,
    /// One for each open if. Two for each open loop: those that have left, then those that `cont`.
    waiting: Vec<Waiting>,
    losses: Losses<'s>,
    /// The pages of the spill area that are still to be read.
    pages: Vec<usize>,
    /// The places of the spill area that each symbol has been in.
    slots: FxHashMap<Symbol, Vec<usize>>,
    loops: Vec<Loop>,
    /// At the start of each loop: the lanes that run it, and those that have left it.
    headers: FxHashMap<usize, [Group; 2]>,
    spoilt: &'s FxHashSet<Symbol>,
    /// The positions of the instructions that have been found to spoil their results.
    spoilers: FxHashSet<usize>,
}

/// Whether a result is spoilt may show only on a later trip of a loop, so the events are followed again
/// until no more are.
pub(super) fn follow(script: &Script) -> Result<(), Objection> {
    let mut spoilt = FxHashSet::default();
    loop {
        let (known, spoilers) = (spoilt.len(), follow_once(script, &spoilt)?);
        for (position, event) in script.events.iter().take_while(|_| !spoilers.is_empty()) {
            if let Event::Write { access, .. } = event
                && spoilers.contains(position)
            {
                spoilt.extend(access.dwords().map(|(_, symbol)| symbol));
            }
        }
        if spoilt.len() == known {
            return Ok(());
        }
    }
}

fn follow_once(script: &Script, spoilt: &FxHashSet<Symbol>) -> Result<FxHashSet<usize>, Objection> {
    let mut thread = Thread {
        script,
        active: Some(State::new(script)),
        waiting: Vec::new(),
        losses: Losses::new(script),
        pages: (0..script.pages()).collect(),
        slots: FxHashMap::default(),
        loops: Vec::new(),
        headers: FxHashMap::default(),
        spoilt,
        spoilers: FxHashSet::default(),
    };
    let (last_reads, mut next) = (script.last_reads(), 0);
    while let Some(&(position, ref event)) = script.events.get(next) {
        next += 1;
        if !matches!(
            event,
            Event::Read { .. } | Event::Define(_) | Event::Write { .. } | Event::Copy { .. }
        ) {
            thread.losses.end_stretch();
            let earliest = thread.loops.first().map_or(next, |outermost| outermost.start);
            thread.pages.retain(|&page| last_reads[page] >= earliest);
        }
        match *event {
            Event::Read { access, reach } => thread.read(position, access, reach)?,
            Event::Define(access) => {
                thread
                    .active
                    .iter_mut()
                    .for_each(|state| access.dwords().for_each(|it| state.define(it.1)));
            }
            Event::Write { access, is_masked, is_partial } => {
                thread.write(access, is_masked, is_partial)
            }
            Event::Copy { from, to, count, lanes } => thread.copy([from, to], count, lanes),
            Event::If => thread.park(thread.active.clone()),
            Event::Else => {
                let others = thread.wake();
                let done = std::mem::replace(&mut thread.active, others);
                thread.park(done);
            }
            Event::EndIf => {
                let others = thread.wake();
                join(&mut thread.active, &others, &thread.pages);
            }
            Event::Leave { is_break, is_conditional } => {
                thread.leave(is_break);
                thread.active.take_if(|_| !is_conditional);
            }
            Event::Loop => thread.enter_loop(next),
            Event::While { is_conditional, ref local } => {
                let continuing = thread.wake();
                join(&mut thread.active, &continuing, &thread.pages);
                if is_conditional {
                    thread.leave(true);
                }
                thread.active.iter_mut().for_each(|state| state.undefine(local.clone()));
                next = thread.end_trip()?.unwrap_or(next);
            }
        }
    }
    Ok(thread.spoilers)
}

impl Thread<'_> {
    fn park(&mut self, group: Group) {
        self.waiting.push(Waiting { group, since: self.losses.now });
    }

    /// Takes the innermost group that waits.
    fn wake(&mut self) -> Group {
        let Waiting { mut group, since } = self.waiting.pop().expect("an if or a loop is open");
        group.iter_mut().for_each(|state| self.losses.inflict(state, since, &self.pages));
        group
    }

    fn leave(&mut self, is_break: bool) {
        let left = self.loops.last().expect("a loop is open").left;
        let Waiting { group, since } = &mut self.waiting[left + usize::from(!is_break)];
        group.iter_mut().for_each(|state| self.losses.inflict(state, *since, &self.pages));
        *since = self.losses.now;
        join(group, &self.active, &self.pages);
    }

    fn enter_loop(&mut self, start: usize) {
        self.loops.push(Loop { start, left: self.waiting.len(), crossings: Vec::new() });
        join(&mut self.headers.entry(start).or_default()[0], &self.active, &self.pages);
        self.start_trip(start);
    }

    fn start_trip(&mut self, start: usize) {
        let [running, left] = self.headers[&start].clone();
        self.active = running;
        self.park(left);
        self.park(None);
    }

    /// Gives the loop's first event if it must be followed again.
    fn end_trip(&mut self) -> Result<Option<usize>, Objection> {
        let (left, start) = (self.wake(), self.loops.last().expect("a loop is open").start);
        let [running, gone] = self.headers.get_mut(&start).expect("the loop was entered");
        if join(running, &self.active, &self.pages) | join(gone, &left, &self.pages) {
            self.start_trip(start);
            return Ok(Some(start));
        }
        self.active = left;
        // On a later trip, lanes that wait outside have been through all of the loop.
        let crossings = self.loops.pop().map(|done| done.crossings).unwrap_or_default();
        crossings.into_iter().try_for_each(|crossing| self.cross(crossing))?;
        Ok(None)
    }

    fn read(&mut self, position: usize, access: Access, reach: Reach) -> Result<(), Objection> {
        let (script, Some(active)) = (self.script, &self.active) else { return Ok(()) };
        if !active.holds_exactly(access)
            && let Some((place, symbol)) =
                access.dwords().find(|&(place, symbol)| !active.holds(place, symbol))
        {
            return Err(self.objection(position, place, [symbol, active.places[place]]));
        }
        for (place, symbol) in access.dwords().take_while(|_| reach != Reach::Active) {
            if script.owners[symbol as usize] != Owner::THREAD || self.spoilt.contains(&symbol) {
                self.cross(Crossing {
                    position,
                    place,
                    reach,
                    content: self.losses.content_as(place, symbol),
                    symbol,
                })?;
            }
        }
        Ok(())
    }

    fn cross(&mut self, crossing: Crossing) -> Result<(), Objection> {
        let Crossing { position, place, reach, content, symbol } = crossing;
        let finds = |Waiting { group, since }: &Waiting| {
            group.as_ref().is_none_or(|state| {
                !self.spoilt.contains(&symbol) && self.losses.finds(content, symbol, state, *since)
            })
        };
        if self.waiting.iter().all(finds) {
            self.loops.last_mut().into_iter().for_each(|open| open.crossings.push(crossing));
        } else if reach == Reach::OwnLane {
            self.spoilers.insert(position);
        } else {
            return Err(self.objection(position, place, [symbol, NOTHING]));
        }
        Ok(())
    }

    fn objection(&self, position: usize, place: usize, symbols: [Symbol; 2]) -> Objection {
        let [wanted, found] = symbols.map(|symbol| self.script.name(symbol));
        let reason = format!("where it reads {wanted}, some lane may find {found}");
        Objection { position, reason, others: self.script.history(position, place, symbols[0]) }
    }

    fn write(&mut self, access: Access, is_masked: bool, is_partial: bool) {
        self.active.iter_mut().for_each(|state| state.write(access, is_partial));
        if self.script.roams(access) {
            self.active.iter_mut().for_each(|state| state.forget_copies(access));
            for (_, symbol) in access.dwords() {
                for &slot in self.slots.get(&symbol).into_iter().flatten() {
                    self.losses.threaten(slot);
                    let holder = self.active.as_mut().filter(|state| state.get(slot) == symbol);
                    holder.into_iter().for_each(|state| state.set(slot, NOTHING));
                }
            }
        }
        if !self.waiting.is_empty() {
            self.losses.write(access, is_masked, is_partial);
            if !is_masked && self.spoilt.contains(&access.symbol) {
                self.losses.spoil(access);
            }
        }
    }

    fn copy(&mut self, [from, to]: [u32; 2], count: u8, lanes: Option<Lanes>) {
        for index in 0..count {
            let [from, to] = [from, to].map(|first| (first + u32::from(index)) as usize);
            let owner = lanes.map(|lanes| lanes.owner(index.into()));
            if !self.waiting.is_empty() {
                self.losses.copy(from, to, owner);
            }
            let Some(state) = &mut self.active else { continue };
            let new = Some(state.get(from)).filter(|&new| self.script.roams[new as usize]);
            let moved = new.filter(|&new| {
                new == state.get(to)
                    || owner.is_none_or(|owner| self.script.owners[new as usize] == owner)
            });
            state.set(to, moved.unwrap_or(NOTHING));
            if let Some(symbol) = moved.filter(|_| to >= self.script.first_slot) {
                let slots = self.slots.entry(symbol).or_default();
                if !slots.contains(&to) {
                    slots.push(to);
                }
            }
        }
    }
}
