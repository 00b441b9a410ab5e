//! What orders the accesses of different work-items.
//!
//! The launch has one clock, which ticks at the start of each group, and at each barrier and fence.
//! Work-groups run one after another. An access is *before* a tick if its time is less.
//!
//! Atomics are followed only roughly: whoever has made one counts as having seen every release. That
//! never invents a race, and the simulator's sanitizer follows them word by word.

use cranelift_entity::EntityRef;
use genlab_ir::{Fenced, Space};
use rustc_hash::FxHashMap;

use crate::flat::SiteId;

/// Memory that work-items share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shared {
    Local,
    Global,
}

/// What an access does to its bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Touch {
    Read,
    Write,
    /// An atomic that writes nothing.
    Peek,
    Atomic,
}

/// An access. The default is none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp(u64);

/// How an earlier access stands to the one at hand.
#[derive(PartialEq, Eq)]
pub enum Relation {
    /// It is before all that follows.
    Gone,
    Before,
    Unordered,
}

/// The latest barrier of some work-items, and the latest that was a fence for each [`Shared`].
#[derive(Clone, Copy, Default)]
struct Barriers {
    met: u32,
    fenced: [u32; 2],
}

#[derive(Clone, Copy, Default)]
struct Item {
    /// Its latest fences, and the latest that a barrier has followed.
    fenced: [u32; 2],
    published: [u32; 2],
    in_sub_group: Barriers,
    has_acquired: bool,
}

/// What an atomic has vouched for.
#[derive(Clone, Copy)]
struct Release {
    time: u32,
    fenced: [u32; 2],
}

#[derive(Default)]
pub struct Order {
    clock: u32,
    /// When each group started.
    starts: Vec<u32>,
    start: u32,
    group: Barriers,
    items: Vec<Item>,
    sub_group_size: u32,
    /// Whether anything but barriers of whole groups has ordered accesses.
    pub is_subtle: bool,
    /// By group and work-item, and by group for what its barriers had ordered by then.
    releases: FxHashMap<(usize, u32), Release>,
    group_releases: FxHashMap<usize, u32>,
}

impl Touch {
    const ALL: [Self; 4] = [Self::Read, Self::Write, Self::Peek, Self::Atomic];

    pub fn writes(self) -> bool {
        self as u8 & 1 != 0
    }

    pub fn is_atomic(self) -> bool {
        self as u8 & 2 != 0
    }

    /// Whether all that races with `other` races with it too.
    pub fn covers(self, other: Self) -> bool {
        self == Self::Write || self == other || other == Self::Peek
    }

    /// As a report names it.
    pub fn name(self) -> &'static str {
        ["read", "write", "atomic", "atomic"][self as usize]
    }
}

impl Stamp {
    const ITEM_BITS: u32 = 11;
    /// Stands for an asynchronous copy, which is no one work-item's.
    pub const COPY: u32 = 1 << (Self::ITEM_BITS - 1);

    #[inline(always)]
    pub fn touch(self) -> Touch {
        Touch::ALL[self.0 as usize & 3]
    }

    #[inline(always)]
    pub fn item(self) -> u32 {
        (self.0 as u32 >> 2) & ((1 << Self::ITEM_BITS) - 1)
    }

    /// Whether two are alike, with no barrier or fence of anyone's between them.
    #[inline(always)]
    pub fn is_peer_of(self, other: Self) -> bool {
        self.time() == other.time() && self.touch() == other.touch()
    }

    pub fn site(self) -> SiteId {
        SiteId::new((self.0 as u32 >> (2 + Self::ITEM_BITS)) as usize)
    }

    #[inline(always)]
    pub fn time(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

impl Barriers {
    fn pass(&mut self, now: u32, fenced: Fenced) {
        self.met = now;
        tick_fenced(&mut self.fenced, now, fenced);
    }

    /// A barrier says nothing of a memory that its flags leave out, not even of reads.
    #[inline(always)]
    fn orders(&self, old: Stamp, memory: Shared) -> bool {
        old.time() < self.fenced[memory as usize]
    }
}

fn tick_fenced(ticks: &mut [u32; 2], now: u32, fenced: Fenced) {
    for (tick, space) in ticks.iter_mut().zip([Space::Local, Space::Global]) {
        *tick = if fenced.covers(space) { now } else { *tick };
    }
}

impl Order {
    pub fn new(items: u32, sub_group_size: u32) -> Self {
        Self { items: vec![Item::default(); items as usize], sub_group_size, ..Self::default() }
    }

    fn tick(&mut self) -> u32 {
        self.clock = self.clock.saturating_add(1);
        self.clock
    }

    /// Whether it can no longer tell what came first.
    pub fn is_exhausted(&self) -> bool {
        self.clock == u32::MAX
    }

    #[inline(always)]
    pub fn stamp(&self, touch: Touch, item: u32, site: SiteId) -> Stamp {
        let low = (site.as_u32() << Stamp::ITEM_BITS | item) << 2 | touch as u32;
        Stamp(u64::from(self.clock) << 32 | u64::from(low))
    }

    /// The position of the group that made an access.
    pub fn group_of(&self, stamp: Stamp) -> usize {
        self.starts.partition_point(|&start| start <= stamp.time()) - 1
    }

    /// Whether a barrier of its group has followed an access of the running one.
    pub fn has_barrier_since(&self, old: Stamp) -> bool {
        (self.start..self.group.met).contains(&old.time())
    }

    pub fn start_group(&mut self) {
        self.start = self.tick();
        self.starts.push(self.start);
        self.group.pass(self.start, Fenced::Both);
        self.items.fill(Item::default());
    }

    pub fn barrier(&mut self, fenced: Fenced) {
        let now = self.tick();
        self.group.pass(now, fenced);
        if self.is_subtle {
            let has_acquired = self.items.iter().any(|item| item.has_acquired);
            for item in &mut self.items {
                (item.published, item.has_acquired) = (item.fenced, has_acquired);
            }
        }
    }

    pub fn sub_group_barrier(&mut self, items: impl Iterator<Item = u32>, fenced: Fenced) {
        let now = self.tick();
        for item in items {
            let Item { in_sub_group, fenced: own, .. } = &mut self.items[item as usize];
            in_sub_group.fenced = *own;
            in_sub_group.pass(now, fenced);
        }
        self.is_subtle = true;
    }

    pub fn fence(&mut self, items: impl Iterator<Item = u32>, fenced: Fenced) {
        let now = self.tick();
        items.for_each(|item| tick_fenced(&mut self.items[item as usize].fenced, now, fenced));
        self.is_subtle = true;
    }

    /// Takes an atomic as a lock, a flag or a ticket. One that follows no fence releases only if it is
    /// an exchange, and then no write of its own.
    #[inline]
    pub fn atomic(&mut self, item: u32, is_exchange: bool) {
        // The fence may be of another work-item, on the other side of a barrier.
        self.is_subtle |= is_exchange;
        if self.is_subtle {
            let Item { fenced, has_acquired, .. } = &mut self.items[item as usize];
            *has_acquired = true;
            if is_exchange || *fenced != [0; 2] {
                let group = self.starts.len() - 1;
                self.releases.insert((group, item), Release { time: self.clock, fenced: *fenced });
                self.group_releases.insert(group, self.group.met);
            }
        }
    }

    #[inline(always)]
    pub fn relate(&self, old: Stamp, item: u32, memory: Shared) -> Relation {
        let horizon = if memory == Shared::Local { self.group.fenced[0] } else { 1 };
        let is_of_this_group = old.time() >= self.start;
        if old.time() < horizon {
            Relation::Gone
        } else if is_of_this_group && (old.item() == item || self.group.orders(old, memory))
            || self.is_subtle && self.orders_subtly(old, item, memory)
        {
            Relation::Before
        } else {
            Relation::Unordered
        }
    }

    #[inline(never)]
    fn orders_subtly(&self, old: Stamp, item: u32, memory: Shared) -> bool {
        let (time, theirs) = (old.time(), self.items.get(old.item() as usize));
        if let Some(theirs) = theirs.filter(|_| time >= self.start) {
            let is_neighbour = old.item() / self.sub_group_size == item / self.sub_group_size;
            if time < theirs.published[memory as usize]
                || is_neighbour && theirs.in_sub_group.orders(old, memory)
            {
                return true;
            }
        }
        let vouches = |release: &Release| match old.touch() {
            Touch::Write => time < release.fenced[memory as usize],
            _ => time <= release.time,
        };
        let has_acquired = match self.items.get(item as usize) {
            Some(own) => own.has_acquired,
            None => self.items.iter().any(|item| item.has_acquired),
        };
        has_acquired && {
            let group = self.group_of(old);
            self.releases.get(&(group, old.item())).is_some_and(vouches)
                || self.group_releases.get(&group).is_some_and(|&barrier| time < barrier)
        }
    }
}
