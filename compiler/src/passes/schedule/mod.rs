//! List scheduling: [`virtual_code`] before `regalloc`, and [`placed_code`] after it.
//!
//! Invariants:
//! - Instructions move only within a *window*: a run that holds no branch, no target of one, and
//!   nothing that waits or changes a mode. A window is short, so that time grows as the code does.
//! - Two that use one resource keep their order, unless both only read it. The resources are
//!   registers, flags, and global, local and private memory, each as a whole.

mod graph;
mod placed_code;
mod virtual_code;

use std::ops::Range;

use gen_isa::{Access, Message, Surface};

use crate::machine::Role;
pub(crate) use placed_code::reschedule;
pub(crate) use virtual_code::schedule;

const WINDOW: usize = 192;
/// The kinds of memory, which are the first resources.
const MEMORIES: usize = 3;

/// Cycles from an instruction's start until its result can be used. They are rough, and only their
/// ratios matter.
mod latency {
    pub const ALU: u32 = 12;
    pub const MATH: u32 = 24;
    pub const LOCAL: u32 = 60;
    pub const GLOBAL: u32 = 200;
    /// Until the next can start.
    pub const ISSUE: u32 = 3;
}

/// The memory that a message uses, how, and how long it takes. `None` for one that orders others.
fn memory_use(message: Message) -> Option<(usize, Role, u32)> {
    let (surface, access) = message.target()?;
    let role = if access == Access::Read { Role::Read } else { Role::Write };
    Some(match surface {
        Surface::Local => (0, role, latency::LOCAL),
        Surface::Stateless32 | Surface::Scratch(_) => (1, role, latency::GLOBAL),
        Surface::Bound(_) | Surface::Bindless(_) | Surface::Stateless64 => {
            (2, role, latency::GLOBAL)
        }
    })
}

/// Cuts code into windows. `is_fixed` says which instructions are in none, and `is_target` which start one.
fn windows(
    len: usize,
    is_fixed: impl Fn(usize) -> bool,
    is_target: impl Fn(usize) -> bool,
) -> Vec<Range<usize>> {
    let mut windows: Vec<Range<usize>> = Vec::new();
    for position in (0..len).filter(|&position| !is_fixed(position)) {
        match windows.last_mut() {
            Some(open) if open.end == position && open.len() < WINDOW && !is_target(position) => {
                open.end += 1
            }
            _ => windows.push(position..position + 1),
        }
    }
    windows.retain(|window| window.len() > 2);
    windows
}

/// Puts `items` in an order, and says whether that is another.
fn reorder<T>(items: &mut [T], order: &[usize]) -> bool {
    let mut sources = order.to_vec();
    // Each cycle of the order is walked once, and what is in place then names itself.
    for first in 0..sources.len() {
        let mut place = first;
        while sources[place] != first {
            let source = std::mem::replace(&mut sources[place], place);
            items.swap(place, source);
            place = source;
        }
        sources[place] = place;
    }
    !order.is_sorted()
}
