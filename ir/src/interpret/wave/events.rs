//! Tells the observer what the lanes of a wave have done.

use super::Group;
use super::cells::Rows;
use super::step::Step;
use crate::interpret::Error;
use crate::interpret::trace::{Executed, Observer};
use crate::{Op, Scalar, Site, SubGroup};

impl Step<'_> {
    /// `rows` hold the result.
    #[cold]
    pub fn announce(&self, site: Site, rows: &Rows, group: &mut Group<'_, '_>) {
        let accessed = self.cells.plan.kernel.accessed(self.inst);
        let is_block = self.inst.op == Op::SubGroup(SubGroup::BlockRead);
        let accessed = accessed.or(is_block.then_some(Scalar::I8.into()));
        let mut locations = accessed.and_then(|ty| self.locations(ty).ok());
        for lane in self.active {
            let location = locations.as_mut().and_then(Iterator::next);
            let bits = |value, element| match self.inst.result == Some(value) {
                true => rows.row(element).get(lane),
                false => self.cells.read(value, element).get(lane),
            };
            let item = self.first_item + lane as u32;
            let executed = Executed {
                inst: self.inst,
                site,
                work_item: group.global_id(item),
                item,
                place: location.map(|(_, at)| group.memory.region(at)),
                bits: &bits,
            };
            group.tell(|observer| observer.execute(&executed));
        }
    }
}

impl Group<'_, '_> {
    /// An observer that objects is told no more, and the run fails when the group has ended.
    pub fn tell(&mut self, event: impl FnOnce(&mut dyn Observer) -> Result<(), Error>) {
        if let Some(observer) = &mut self.observer
            && let Err(objection) = event(*observer)
        {
            (self.observer, self.objection) = (None, Some(objection));
        }
    }
}
