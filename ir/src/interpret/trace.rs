//! What a run can tell an observer.

use super::Error;
use super::memory::{Memory, Region};
use crate::{Edge, Inst, Kernel, Site, Type, Value};

/// A load, store or atomic of one work-item.
#[derive(Clone, Copy, Debug)]
pub struct Access<'k> {
    /// The instruction.
    pub inst: &'k Inst,
    /// Where that is.
    pub site: Site,
    /// The work-item's global id.
    pub work_item: [u32; 3],
    /// Its position in its group, counted along x first.
    pub item: u32,
    /// The memory.
    pub region: Region,
    /// The first byte.
    pub offset: usize,
    /// What is moved.
    pub ty: Type,
}

/// An instruction that one work-item has just executed.
pub(super) struct Executed<'a> {
    pub inst: &'a Inst,
    pub site: Site,
    pub work_item: [u32; 3],
    pub item: u32,
    /// Where it accessed memory, if it did. For a block read, that is the start of the block.
    pub place: Option<(Region, usize)>,
    /// An element of an operand or of the result, unless it is undefined.
    pub bits: &'a dyn Fn(Value, usize) -> Option<u64>,
}

/// Sees every step of a run, and may end it.
pub(super) trait Observer {
    /// `inputs` are the elements of the values that no instruction defines.
    fn start(&mut self, _inputs: &[(Value, usize, u64)], _memory: &Memory<'_>) {}

    fn start_group(&mut self) {}

    fn pass_barrier(&mut self, _barrier: Site) {}

    fn execute(&mut self, executed: &Executed<'_>) -> Result<(), Error>;

    /// `site` is the terminator that the edge is part of.
    fn take_edge(
        &mut self,
        _site: Site,
        _edge: &Edge,
        _item: u32,
        _work_item: [u32; 3],
    ) -> Result<(), Error> {
        Ok(())
    }
}

/// Tells a function of each access.
pub(super) struct Tracer<'k, F>(pub &'k Kernel, pub F);

impl<F: FnMut(Access<'_>)> Observer for Tracer<'_, F> {
    fn execute(&mut self, executed: &Executed<'_>) -> Result<(), Error> {
        let Executed { inst, site, work_item, item, place, .. } = *executed;
        if let Some(((region, offset), ty)) = place.zip(self.0.accessed(inst)) {
            self.1(Access { inst, site, work_item, item, region, offset, ty });
        }
        Ok(())
    }
}
