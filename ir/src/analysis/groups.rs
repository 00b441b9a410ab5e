//! A list for each entity, in two allocations.

use std::marker::PhantomData;
use std::ops::Index;

use cranelift_entity::{EntityRef, EntitySet};

/// Items grouped by key, each group in the order given.
#[derive(Clone, Debug)]
pub struct Groups<K, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<K>,
}

impl<K: EntityRef, T: Copy> Groups<K, T> {
    /// Groups `pairs`, whose keys are all below `keys`.
    pub fn new(keys: usize, pairs: impl Iterator<Item = (K, T)> + Clone) -> Self {
        // Counted two places up, so that filling the groups leaves each start where it belongs.
        let mut starts = vec![0; keys + 2];
        let mut items = Vec::with_capacity(2 * keys);
        // Most callers flatten their pairs, which `for_each` does in plain nested loops.
        pairs.clone().for_each(|(key, item)| {
            starts[key.index() + 2] += 1;
            items.push(item);
        });
        for key in 1..starts.len() {
            starts[key] += starts[key - 1];
        }
        pairs.for_each(|(key, item)| {
            let next = &mut starts[key.index() + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        Self { starts, items, key: PhantomData }
    }
}

impl<K: EntityRef> Groups<K, K> {
    /// The keys in `pending` and all that they lead to, where each key leads to those in its group.
    pub fn reached_from(&self, mut pending: Vec<K>) -> EntitySet<K> {
        let mut reached = EntitySet::with_capacity(self.starts.len());
        while let Some(key) = pending.pop() {
            if reached.insert(key) {
                pending.extend(&self[key]);
            }
        }
        reached
    }
}

impl<K: EntityRef, T> Index<K> for Groups<K, T> {
    type Output = [T];

    fn index(&self, key: K) -> &[T] {
        &self.items[self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize]
    }
}
