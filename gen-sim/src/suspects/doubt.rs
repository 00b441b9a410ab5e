//! The reads that a tainted value depends on.
//!
//! A read that broke a rule is at fault as soon as it is used, so a value names just one of them. A
//! read that the race detector holds may yet be raced with, so a value must name them all. Such sets
//! are nodes of a graph, which lasts for one work-group.

use gen_isa::Label;

use crate::eu::channels::set_bits;
use crate::eu::tally::Breach;
use crate::eu::window::Request;
use crate::shadow::Cause;

/// With this many nodes, a read that is joined to another counts as used.
const MAX_NODES: usize = 1 << 23;

#[derive(Clone, Copy)]
pub(super) enum Doubt {
    Bad(BadRead),
    Held(Node),
}

/// One element of a read that broke a rule.
#[derive(Clone, Copy)]
pub(super) struct BadRead {
    pub label: Label,
    pub request: Request,
    pub breach: Breach,
    /// While it has only been moved about, the address that the first byte of its value came from.
    pub copy_of: Option<u64>,
}

impl BadRead {
    /// The element of `request` that holds one of its bytes.
    pub fn new(label: Label, request: Request, byte: u32, breach: Breach) -> Self {
        let copy_of = Some(request.address.wrapping_add(byte.into()));
        let request = if request.channel.is_none() { request.dword_at(byte & !3) } else { request };
        Self { label, request, breach, copy_of }
    }
}

impl Doubt {
    /// The same doubt, for a value that starts `bytes` further on.
    pub fn advanced(self, bytes: i64) -> Self {
        let Self::Bad(read) = self else { return self };
        let copy_of = read.copy_of.map(|address| address.wrapping_add_signed(bytes));
        Self::Bad(BadRead { copy_of, ..read })
    }
}

impl Cause for Doubt {
    fn derived(self) -> Self {
        match self {
            Self::Bad(read) => Self::Bad(BadRead { copy_of: None, ..read }),
            Self::Held(_) => self,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Node(u32);

enum Set {
    /// A held read, by the race detector's number for it.
    Read(u32),
    Union(Node, Node),
    /// A flag, or a value that the whole thread read. Each channel depends on its own part.
    ByChannel(Box<[Option<Node>; 32]>),
    /// Its reads have been used, so nothing more is to be learnt from it.
    Used,
}

#[derive(Default)]
pub(super) struct Doubts {
    sets: Vec<Set>,
    /// Sets that are given up as used, and not yet passed on.
    forfeited: Vec<Node>,
}

impl Doubts {
    pub fn clear(&mut self) {
        self.sets.clear();
        self.forfeited.clear();
    }

    fn add(&mut self, set: Set) -> Node {
        self.sets.push(set);
        Node(self.sets.len() as u32 - 1)
    }

    /// One read for each of some channels, numbered on from `first`.
    pub fn of_held_reads(&mut self, first: u32, channels: u32) -> Doubt {
        if channels.is_power_of_two() {
            return Doubt::Held(self.add(Set::Read(first)));
        }
        let mut parts = Box::new([None; 32]);
        for (read, channel) in (first..).zip(set_bits(channels)) {
            parts[channel as usize] = Some(self.add(Set::Read(read)));
        }
        Doubt::Held(self.add(Set::ByChannel(parts)))
    }

    pub fn is_used(&self, doubt: Doubt) -> bool {
        matches!(doubt, Doubt::Held(node) if matches!(self.sets[node.0 as usize], Set::Used))
    }

    pub fn both(&mut self, a: Doubt, b: Doubt) -> Doubt {
        match (a, b) {
            (Doubt::Bad(one), Doubt::Bad(other)) if one.copy_of != other.copy_of => a.derived(),
            (Doubt::Bad(_), _) => a,
            (_, Doubt::Bad(_)) => b,
            (Doubt::Held(a), Doubt::Held(b)) => Doubt::Held(self.union(a, b)),
        }
    }

    fn union(&mut self, a: Node, b: Node) -> Node {
        if a == b {
            return a;
        }
        if self.sets.len() >= MAX_NODES {
            self.forfeited.push(b);
            return a;
        }
        let set = match [a, b].map(|node| self.parts(node).copied()) {
            [None, None] => Set::Union(a, b),
            [of_a, of_b] => {
                let (of_a, of_b) = (of_a.unwrap_or([Some(a); 32]), of_b.unwrap_or([Some(b); 32]));
                Set::ByChannel(Box::new(std::array::from_fn(|channel| {
                    of_a[channel].into_iter().chain(of_b[channel]).reduce(|a, b| self.union(a, b))
                })))
            }
        };
        self.add(set)
    }

    fn parts(&self, node: Node) -> Option<&[Option<Node>; 32]> {
        match &self.sets[node.0 as usize] {
            Set::ByChannel(parts) => Some(parts),
            Set::Read(_) | Set::Union(..) | Set::Used => None,
        }
    }

    pub fn by_channel(&mut self, doubts: &[(u32, Doubt)]) -> Doubt {
        let mut parts = Box::new([None; 32]);
        for &(channel, doubt) in doubts {
            let Doubt::Held(node) = doubt else { return doubt };
            parts[channel as usize] = Some(node);
        }
        let mut nodes = parts.iter().flatten();
        if nodes.next().is_some_and(|first| nodes.all(|other| other == first)) {
            return doubts[0].1;
        }
        // No part has parts of its own, which bounds the depth of `union`.
        for part in &mut *parts {
            if let Some(inner) = part.and_then(|node| self.parts(node).copied()) {
                *part = inner.into_iter().flatten().reduce(|a, b| self.union(a, b));
            }
        }
        Doubt::Held(self.add(Set::ByChannel(parts)))
    }

    pub fn in_channel(&self, doubt: Doubt, channel: u32) -> Doubt {
        let Doubt::Held(node) = doubt else { return doubt };
        self.parts(node).and_then(|parts| parts[channel as usize]).map_or(doubt, Doubt::Held)
    }

    /// Adds the reads of a set to `used`, unless they are known to be.
    pub fn use_up(&mut self, node: Node, used: &mut Vec<u32>) {
        self.forfeited.push(node);
        while let Some(node) = self.forfeited.pop() {
            match std::mem::replace(&mut self.sets[node.0 as usize], Set::Used) {
                Set::Read(read) => used.push(read),
                Set::Union(a, b) => self.forfeited.extend([a, b]),
                Set::ByChannel(parts) => self.forfeited.extend(parts.into_iter().flatten()),
                Set::Used => {}
            }
        }
    }
}
