//! Follows the events, for the active lanes and for all that wait.

use rustc_hash::FxHashMap;

use super::Objection;
use super::events::{Access, Event, NOTHING, Owner, Script};
use super::state::State;

/// `None` where no lane can be.
type Group = Option<State>;

fn join(into: &mut Group, from: &Group) -> bool {
    match (into.as_mut(), from) {
        (_, None) => false,
        (Some(state), Some(other)) => state.join(other),
        (None, _) => {
            into.clone_from(from);
            true
        }
    }
}

#[derive(Clone)]
struct Thread {
    active: Group,
    /// One for each open if. Two for each open loop: those that have left, then those that `cont`.
    waiting: Vec<Group>,
}

impl Thread {
    fn join(&mut self, other: &Self) -> bool {
        let pairs = self.waiting.iter_mut().zip(&other.waiting);
        pairs.fold(join(&mut self.active, &other.active), |changed, (ours, theirs)| {
            changed | join(ours, theirs)
        })
    }

    fn parked(&mut self) -> impl Iterator<Item = &mut State> {
        self.waiting.iter_mut().flatten()
    }
}

pub(super) fn follow(script: &Script) -> Result<(), Objection> {
    let mut thread = Thread {
        active: Some(State::new(script.places, script.owners.len())),
        waiting: Vec::new(),
    };
    // The open loops: where each starts, and where its groups are in `waiting`.
    let mut loops: Vec<(usize, usize)> = Vec::new();
    let mut headers = FxHashMap::<usize, Thread>::default();
    // The waiting groups before the first NoMask move of a symbol since the last branch.
    let mut if_skipped: Option<Vec<Group>> = None;

    let mut next = 0;
    while let Some((position, event)) = script.events.get(next) {
        next += 1;
        match event {
            Event::Write { is_masked: false, access, .. } if script.roams(*access) => {
                if_skipped.get_or_insert_with(|| thread.waiting.clone());
            }
            Event::Copy { first_lane: None, .. } => {
                if_skipped.get_or_insert_with(|| thread.waiting.clone());
            }
            Event::Read { .. } | Event::Write { .. } | Event::Copy { .. } => {}
            _ => thread
                .waiting
                .iter_mut()
                .zip(if_skipped.take().unwrap_or_default())
                .for_each(|(group, before)| _ = join(group, &before)),
        }

        let (start, left) = loops.last().copied().unwrap_or_default();
        match *event {
            Event::Read { access, crosses_lanes } => read(script, &thread, access, crosses_lanes)
                .map_err(|reason| (*position, reason))?,
            Event::Write { access, is_masked, is_partial } => {
                write(script, &mut thread, access, is_masked, is_partial)
            }
            Event::Copy { from, to, count, first_lane } => {
                copy(script, &mut thread, [from, to], count, first_lane)
            }
            Event::If => thread.waiting.push(thread.active.clone()),
            Event::Else => std::mem::swap(
                &mut thread.active,
                thread.waiting.last_mut().expect("an if is open"),
            ),
            Event::EndIf => _ = join(&mut thread.active, &thread.waiting.pop().flatten()),
            Event::Leave { is_break, is_conditional } => {
                join(&mut thread.waiting[left + usize::from(!is_break)], &thread.active);
                thread.active.take_if(|_| !is_conditional);
            }
            Event::Loop => {
                loops.push((next, thread.waiting.len()));
                thread.waiting.extend([None, None]);
                if let Some(earlier) = headers.get(&next) {
                    thread.join(earlier);
                }
                headers.insert(next, thread.clone());
            }
            Event::While { is_conditional, ref local } => {
                let continuing = thread.waiting[left + 1].take();
                join(&mut thread.active, &continuing);
                if is_conditional {
                    join(&mut thread.waiting[left], &thread.active);
                }
                thread.active.iter_mut().for_each(|state| state.undefine(local.clone()));
                let header = headers.get_mut(&start).expect("the loop was entered");
                if header.join(&thread) {
                    (thread, next) = (header.clone(), start);
                } else {
                    thread.active = thread.waiting.drain(left..).next().flatten();
                    loops.pop();
                }
            }
        }
    }
    Ok(())
}

fn read(
    script: &Script,
    thread: &Thread,
    access: Access,
    crosses_lanes: bool,
) -> Result<(), String> {
    let Some(active) = &thread.active else { return Ok(()) };
    let is_plain = !crosses_lanes
        || access.count == 1 && script.owners[access.symbol as usize] == Owner::THREAD;
    if is_plain && active.holds_exactly(access) {
        return Ok(());
    }
    for (place, symbol) in access.dwords() {
        let sees_others = crosses_lanes && script.owners[symbol as usize] != Owner::THREAD;
        let others = thread.waiting.iter().flatten().take_while(|_| sees_others);
        if let Some(state) =
            std::iter::once(active).chain(others).find(|state| !state.holds(place, symbol))
        {
            let [wanted, found] = [symbol, state.places[place]].map(|symbol| script.name(symbol));
            return Err(format!("where it reads {wanted}, some lane may find {found}"));
        }
    }
    Ok(())
}

fn write(script: &Script, thread: &mut Thread, access: Access, is_masked: bool, is_partial: bool) {
    let roams = script.roams(access);
    let update = |state: &mut State, is_partial| {
        state.write(access, is_partial);
        if roams {
            state.forget_copies(access);
        }
    };
    thread.active.iter_mut().for_each(|state| update(state, is_partial));
    if !is_masked {
        // The thread may skip this, so it brings back nothing that waiting lanes have lost.
        return thread.parked().for_each(|state| update(state, is_partial || !roams));
    }
    let owners = &script.owners[access.symbol as usize..][..access.span() as usize];
    for state in thread.parked() {
        let held = &mut state.places[access.place as usize..][..owners.len()];
        if held.iter().fold(NOTHING, |any, symbol| any | symbol) == NOTHING {
            continue;
        }
        for index in (0..owners.len()).step_by(access.step.into()) {
            if script.owners[held[index] as usize] != owners[index] {
                held[index] = NOTHING;
            }
        }
    }
}

fn copy(
    script: &Script,
    thread: &mut Thread,
    [from, to]: [u32; 2],
    count: u8,
    first_lane: Option<u8>,
) {
    let active = thread.active.iter_mut().map(|state| (state, true));
    for (state, is_active) in
        active.chain(thread.waiting.iter_mut().flatten().map(|state| (state, false)))
    {
        for index in 0..count {
            let [from, to] = [from, to].map(|first| (first + u32::from(index)) as usize);
            let (new, old) = (state.places[from], state.places[to]);
            let new = if script.roams[new as usize] { new } else { NOTHING };
            let outcome = if is_active || first_lane.is_none() { new } else { old };
            let follows_mask =
                |lane| script.owners[outcome as usize] == Owner::lane(lane + index, 4);
            state.places[to] =
                if new == old || first_lane.is_none_or(follows_mask) { outcome } else { NOTHING };
        }
    }
}
