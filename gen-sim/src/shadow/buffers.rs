//! The shadows of buffers, which outlive a launch, and the stores that left undefined values there.
//!
//! Such a store is a fault only if the host then reads what it left, so it is kept until then.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use gen_isa::Label;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{Provenance, Shadow, Taint, Undefined};
use crate::Grid;
use crate::fault::{Fault, FaultKind, Repeated, Space, Unwritten, Use};

/// Why somebody else knows that a value is uninitialised.
pub type Claim = Arc<dyn Any + Send + Sync>;

/// A buffer with no entry is defined throughout.
#[derive(Default)]
pub(crate) struct BufferShadows {
    by_allocation: FxHashMap<u64, BufferShadow>,
    /// The number of the latest sanitized launch.
    launch: u64,
    /// Its patterns, by the store, the origin and the allocation.
    patterns: FxHashMap<(Label, Label, u64), Arc<Pattern>>,
    /// The shadows that it has changed, as they were before it.
    saved: FxHashMap<u64, Option<BufferShadow>>,
}

#[derive(Clone, Default)]
struct BufferShadow {
    shadow: Shadow,
    /// By dword, the latest store of an undefined value.
    stores: FxHashMap<usize, Store>,
    /// By the first byte of a value. Each holds for as long as that is undefined.
    claims: BTreeMap<usize, Claim>,
}

#[derive(Clone)]
struct Store {
    pattern: Arc<Pattern>,
    /// Its work-item's position in the launch.
    item: u32,
    /// How far it is from the pattern's own store, and its origin from the pattern's.
    distance: i64,
    origin_distance: i32,
}

/// The first of the stores that differ only in their work-items and offsets.
pub(crate) struct Pattern {
    pub fault: Fault,
    pub launch: u64,
    pub grid: Grid,
    pub offset: usize,
    pub origin_address: u64,
    /// The bytes of each element that are padding, and where the first element starts.
    pub padding: (Vec<bool>, i64),
}

impl BufferShadows {
    pub fn forget(&mut self, allocation: u64) {
        self.by_allocation.remove(&allocation);
    }

    pub fn undefine(&mut self, allocation: u64, range: Range<usize>) {
        let buffer = self.by_allocation.entry(allocation).or_default();
        buffer.drop_claims(range.clone());
        buffer.shadow.undefine(range);
    }

    pub fn claim(&mut self, allocation: u64, range: Range<usize>, claim: Claim) {
        let buffer = self.by_allocation.entry(allocation).or_default();
        buffer.claims.insert(range.start, claim);
        if buffer.shadow.is_defined(range.start..range.start + 1) {
            buffer.shadow.undefine(range);
        }
    }

    pub fn claims(&self, allocation: u64, range: Range<usize>) -> Vec<Claim> {
        let buffer = self.by_allocation.get(&allocation);
        let live = buffer.into_iter().flat_map(|buffer| buffer.live_claims(range.clone()));
        let distinct: IndexMap<_, _> = live.map(|(_, it)| (Arc::as_ptr(it).addr(), it)).collect();
        distinct.into_values().cloned().collect()
    }

    pub fn is_defined(&self, allocation: u64, range: Range<usize>) -> bool {
        self.by_allocation.get(&allocation).is_none_or(|buffer| buffer.shadow.is_defined(range))
    }

    pub fn define(&mut self, allocation: u64, range: Range<usize>) {
        if let Some(buffer) = self.by_allocation.get_mut(&allocation) {
            buffer.shadow.define(range);
        }
    }

    pub fn copy(&mut self, (from, range): (u64, Range<usize>), (to, start): (u64, usize)) {
        let source =
            self.by_allocation.get(&from).filter(|source| !source.shadow.is_defined(range.clone()));
        let Some(source) = source else { return self.define(to, start..start + range.len()) };
        let copy = source.shadow.extract(range.clone());
        let moved = |byte: usize| byte - range.start + start;
        let stores: Vec<_> = source
            .live_stores(range.clone())
            .map(|(byte, store)| (moved(byte) / 4, store.clone()))
            .collect();
        let claims = source.live_claims(range.clone()).map(|(byte, it)| (moved(byte), it.clone()));
        let claims: Vec<_> = claims.collect();
        let target = self.by_allocation.entry(to).or_default();
        target.drop_claims(start..start + range.len());
        target.claims.extend(claims);
        target.shadow.insert(start..start + range.len(), &copy);
        target.stores.extend(stores);
    }

    pub fn results(&self, allocation: u64, range: Range<usize>) -> Vec<Repeated> {
        let Some(buffer) = self.by_allocation.get(&allocation) else { return Vec::new() };
        let mut results = IndexMap::<_, (Repeated, u32)>::new();
        for (_, store) in buffer.live_stores(range) {
            results
                .entry(Arc::as_ptr(&store.pattern))
                .and_modify(|(known, item)| {
                    known.count += u64::from(std::mem::replace(item, store.item) != store.item)
                })
                .or_insert_with(|| (store.fault().into(), store.item));
        }
        results.into_values().map(|(repeated, _)| repeated).collect()
    }

    pub fn start_launch(&mut self) {
        self.launch += 1;
        self.patterns.clear();
        self.saved.clear();
    }

    /// Takes back what the latest launch changed.
    pub fn undo_launch(&mut self) {
        for (allocation, saved) in self.saved.drain() {
            self.by_allocation.remove(&allocation);
            self.by_allocation.extend(saved.map(|saved| (allocation, saved)));
        }
    }

    /// A shadow that the launch is about to change.
    fn changing(&mut self, allocation: u64) -> &mut BufferShadow {
        self.saved
            .entry(allocation)
            .or_insert_with(|| self.by_allocation.get(&allocation).cloned());
        self.by_allocation.entry(allocation).or_default()
    }

    /// Takes a work-item's store of a defined value.
    #[inline]
    pub fn store_defined(&mut self, allocation: u64, range: Range<usize>) {
        if self
            .by_allocation
            .get(&allocation)
            .is_some_and(|buffer| !buffer.shadow.is_defined(range.clone()))
        {
            self.changing(allocation).shadow.define(range);
        }
    }

    /// The taint of what a load reads. It enters as `here` says, unless this launch stored it.
    #[inline]
    pub fn load(
        &self,
        allocation: u64,
        range: Range<usize>,
        here: Provenance,
    ) -> Option<Undefined> {
        let buffer = self.by_allocation.get(&allocation)?;
        let taint = buffer.shadow.get(range.clone(), || here)?;
        let store = range
            .filter(|&byte| buffer.shadow.was_given(byte))
            .find_map(|byte| buffer.stores.get(&(byte / 4)));
        Some(match store {
            Some(store) if store.pattern.launch != self.launch => {
                Taint { cause: Provenance { is_inherited: true, ..here }, ..taint }
            }
            _ => taint,
        })
    }

    /// The pattern of the stores by an instruction, from an origin, to an allocation. `first` is given the
    /// number of this launch.
    pub fn pattern(
        &mut self,
        key: (Label, Label, u64),
        first: impl FnOnce(u64) -> Pattern,
    ) -> Arc<Pattern> {
        self.patterns.entry(key).or_insert_with(|| Arc::new(first(self.launch))).clone()
    }

    /// Keeps a work-item's store of an undefined value, unless that only puts back what it had loaded.
    pub fn store_undefined(
        &mut self,
        (allocation, range): (u64, Range<usize>),
        taint: Undefined,
        pattern: Arc<Pattern>,
        item: u32,
        is_put_back: bool,
    ) {
        let buffer = self.changing(allocation);
        buffer.drop_claims(range.clone());
        buffer.shadow.put(range.clone(), Some(taint));
        for byte in range.clone().filter(|&byte| is_put_back || pattern.is_padding(byte)) {
            if buffer.shadow.was_given(byte) {
                buffer.shadow.undefine(byte..byte + 1);
            }
        }
        let store = Store {
            item,
            distance: range.start as i64 - pattern.offset as i64,
            origin_distance: taint.cause.address.wrapping_sub(pattern.origin_address) as i32,
            pattern,
        };
        for byte in range.filter(|&byte| buffer.shadow.was_given(byte)) {
            buffer.stores.insert(byte / 4, store.clone());
        }
    }
}

impl BufferShadow {
    fn live_claims(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &Claim)> {
        let claims = self.claims.range(range).map(|(&byte, claim)| (byte, claim));
        claims.filter(|&(byte, _)| !self.shadow.is_defined(byte..byte + 1))
    }

    fn drop_claims(&mut self, range: Range<usize>) {
        self.claims.extract_if(range, |_, _| true).for_each(drop);
    }

    /// Each byte that holds what a store left undefined, in order.
    fn live_stores(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &Store)> {
        let mut dwords: Vec<_> = self.stores.iter().collect();
        dwords.sort_unstable_by_key(|&(dword, _)| dword);
        let bytes = dwords
            .into_iter()
            .flat_map(|(dword, store)| (0..4).map(move |byte| (4 * dword + byte, store)));
        bytes.filter(move |&(byte, _)| range.contains(&byte) && self.shadow.was_given(byte))
    }
}

impl Pattern {
    fn is_padding(&self, byte: usize) -> bool {
        let (element, start) = &self.padding;
        let position = (byte as i64 - start).checked_rem_euclid(element.len() as i64);
        position.is_some_and(|position| element[position as usize])
    }
}

impl Store {
    fn fault(&self) -> Fault {
        let Pattern { fault, grid, .. } = &*self.pattern;
        let size = grid.group_items();
        let work_item = grid.work_item((self.item / size).into(), self.item % size);
        let mut fault = Fault { work_item, ..fault.clone() };
        if let FaultKind::Uninitialized(Use::Result(access), origin) = &mut fault.kind {
            access.offset += self.distance;
            if let Unwritten::Memory {
                space: Space::Argument { .. } | Space::Buffer(_) | Space::Local,
                offset,
            }
            | Unwritten::Inherited { offset, .. } = &mut origin.source
            {
                *offset += i64::from(self.origin_distance);
            }
        }
        fault
    }
}
