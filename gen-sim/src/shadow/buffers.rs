//! The shadows of buffers, which outlive a launch, and the stores that left undefined values there.
//!
//! Such a store is a fault only if the host then reads what it left, so it is kept until then.

use std::ops::Range;
use std::sync::Arc;

use gen_isa::Label;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{Provenance, Shadow, Taint, Undefined};
use crate::NdRange;
use crate::fault::{Fault, FaultKind, Repeated, Space, Unwritten, Use};

/// A buffer with no entry is defined throughout.
#[derive(Default)]
pub(crate) struct BufferShadows {
    by_slot: FxHashMap<usize, BufferShadow>,
    /// The number of the latest sanitized launch.
    launch: u64,
    /// Its patterns, by the store, the origin and the slot.
    patterns: FxHashMap<(Label, Label, usize), Arc<Pattern>>,
    /// The shadows that it has changed, as they were before it.
    saved: FxHashMap<usize, Option<BufferShadow>>,
}

#[derive(Clone, Default)]
struct BufferShadow {
    shadow: Shadow,
    /// By dword, the latest store of an undefined value.
    stores: FxHashMap<usize, Store>,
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
    pub range: NdRange,
    pub walk_order: gen_isa::WalkOrder,
    pub offset: usize,
    pub origin_address: u64,
    /// The bytes of each element that are padding, and where the first element starts.
    pub padding: (Vec<bool>, i64),
}

impl BufferShadows {
    pub fn forget(&mut self, slot: usize) {
        self.by_slot.remove(&slot);
    }

    pub fn undefine(&mut self, slot: usize, range: Range<usize>) {
        self.by_slot.entry(slot).or_default().shadow.undefine(range);
    }

    pub fn define(&mut self, slot: usize, range: Range<usize>) {
        if let Some(buffer) = self.by_slot.get_mut(&slot) {
            buffer.shadow.define(range);
        }
    }

    pub fn copy(&mut self, (from, range): (usize, Range<usize>), (to, start): (usize, usize)) {
        let source =
            self.by_slot.get(&from).filter(|source| !source.shadow.is_defined(range.clone()));
        let Some(source) = source else { return self.define(to, start..start + range.len()) };
        let copy = source.shadow.extract(range.clone());
        let moved = |byte: usize| byte - range.start + start;
        let stores: Vec<_> = source
            .live_stores(range.clone())
            .map(|(byte, store)| (moved(byte) / 4, store.clone()))
            .collect();
        let target = self.by_slot.entry(to).or_default();
        target.shadow.insert(start..start + range.len(), &copy);
        target.stores.extend(stores);
    }

    pub fn results(&self, slot: usize, range: Range<usize>) -> Vec<Repeated> {
        let Some(buffer) = self.by_slot.get(&slot) else { return Vec::new() };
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
        for (slot, saved) in self.saved.drain() {
            self.by_slot.remove(&slot);
            self.by_slot.extend(saved.map(|saved| (slot, saved)));
        }
    }

    /// A shadow that the launch is about to change.
    fn changing(&mut self, slot: usize) -> &mut BufferShadow {
        self.saved.entry(slot).or_insert_with(|| self.by_slot.get(&slot).cloned());
        self.by_slot.entry(slot).or_default()
    }

    /// Takes a work-item's store of a defined value.
    #[inline]
    pub fn store_defined(&mut self, slot: usize, range: Range<usize>) {
        if self.by_slot.get(&slot).is_some_and(|buffer| !buffer.shadow.is_defined(range.clone())) {
            self.changing(slot).shadow.define(range);
        }
    }

    /// The taint of what a load reads. It enters as `here` says, unless this launch stored it.
    #[inline]
    pub fn load(&self, slot: usize, range: Range<usize>, here: Provenance) -> Option<Undefined> {
        let buffer = self.by_slot.get(&slot)?;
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

    /// The pattern of the stores by an instruction, from an origin, to a slot. `first` is given the
    /// number of this launch.
    pub fn pattern(
        &mut self,
        key: (Label, Label, usize),
        first: impl FnOnce(u64) -> Pattern,
    ) -> Arc<Pattern> {
        self.patterns.entry(key).or_insert_with(|| Arc::new(first(self.launch))).clone()
    }

    /// Keeps a work-item's store of an undefined value, unless that only puts back what it had loaded.
    pub fn store_undefined(
        &mut self,
        (slot, range): (usize, Range<usize>),
        taint: Undefined,
        pattern: Arc<Pattern>,
        item: u32,
        is_put_back: bool,
    ) {
        let buffer = self.changing(slot);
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
        let Pattern { fault, range, walk_order, .. } = &*self.pattern;
        let size = range.group_size();
        let work_item = range.work_item((self.item / size).into(), self.item % size, *walk_order);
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
