//! Where each value is kept during a run, and in which order blocks take turns.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::analysis::{Cfg, Loops};
use crate::{Block, Kernel, Op, Origin, Value};

/// A run of cells. A cell holds one element, for each lane or once for all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Home {
    /// The cell of element 0.
    pub first: u32,
    /// A bit for each element that is kept. The others are undefined, and never written.
    pub kept: u16,
}

/// How hardware would run a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lockstep {
    /// Lanes in a thread, from 1 to [`Self::MAX_WIDTH`].
    pub width: u32,
    /// The blocks in the order of the code. A loop's header is listed again where the loop ends,
    /// which is where lanes wait for the next trip.
    pub order: Vec<Block>,
    /// The cells of computed values. A value without a home gets cells of its own.
    pub homes: SecondaryMap<Value, Option<Home>>,
    /// For each cell, whether it is stored once for the thread, whatever lanes are active.
    pub uniform: Vec<bool>,
}

impl Lockstep {
    /// The most lanes in a thread.
    pub const MAX_WIDTH: u32 = 16;

    /// Threads of `width` lanes in which no storage is shared.
    pub fn new(width: u32, order: Vec<Block>) -> Self {
        Self { width, order, homes: SecondaryMap::new(), uniform: Vec::new() }
    }
}

/// A [`Lockstep`] completed for every value, or its counterpart for independent work-items.
pub(super) struct Plan<'k> {
    pub kernel: &'k Kernel,
    pub width: u32,
    pub is_lockstep: bool,
    /// Work-items in a sub-group, which is a whole number of waves.
    pub sub_group_size: u32,
    pub order: Vec<Block>,
    /// The first and last position of each block in `order`.
    turns: Vec<[usize; 2]>,
    homes: Vec<Home>,
    pub uniform: Vec<bool>,
}

impl<'k> Plan<'k> {
    pub fn reference(kernel: &'k Kernel) -> Self {
        let cfg = Cfg::new(kernel);
        let has_sub_groups =
            |_: &u32| kernel.insts().any(|inst| matches!(inst.op, Op::SubGroup(_)));
        let (sub_group_size, order) = match kernel.sub_group_size.filter(has_sub_groups) {
            Some(size) => (size, Loops::new(&cfg).order().to_vec()),
            None => (Lockstep::MAX_WIDTH, cfg.order().to_vec()),
        };
        let independent = Lockstep::new(sub_group_size.min(Lockstep::MAX_WIDTH), order);
        Self { is_lockstep: false, sub_group_size, ..Self::lockstep(kernel, &independent) }
    }

    pub fn lockstep(kernel: &'k Kernel, lockstep: &Lockstep) -> Self {
        let mut turns = vec![[usize::MAX, 0]; kernel.blocks.len()];
        for (position, block) in lockstep.order.iter().enumerate() {
            let [first, _] = turns[block.index()];
            turns[block.index()] = [first.min(position), position];
        }
        let mut uniform = lockstep.uniform.clone();
        let mut own_home = |value| {
            let first = uniform.len() as u32;
            if kernel.origin(value) == Origin::Undef {
                return Home { first, kept: 0 };
            }
            uniform.resize(uniform.len() + kernel.ty(value).len(), false);
            Home { first, kept: u16::MAX }
        };
        let homes =
            kernel.values().map(|v| lockstep.homes[v].unwrap_or_else(|| own_home(v))).collect();
        let order = lockstep.order.clone();
        let width = lockstep.width;
        let sub_group_size = kernel.sub_group_size.map_or(width, |size| size.max(width));
        Self { kernel, width, is_lockstep: true, sub_group_size, order, turns, homes, uniform }
    }

    /// The cell of one element of a value, if it is kept.
    #[inline(always)]
    pub fn cell(&self, value: Value, element: usize) -> Option<usize> {
        let Home { first, kept } = self.homes[value.index()];
        (kept >> element & 1 != 0).then_some(first as usize + element)
    }

    /// The position at which lanes that leave `from` for `to` wait.
    pub fn turn(&self, from: Block, to: Block) -> usize {
        let [first, last] = self.turns[to.index()];
        if first > self.turns[from.index()][0] { first } else { last }
    }
}
