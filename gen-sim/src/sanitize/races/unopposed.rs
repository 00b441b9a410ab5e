//! The short way into the history, for a whole message that plainly races with nothing.

use super::history::{History, Stamp, Witnesses};
use super::pair::Witness;
use super::{Races, Touch};
use crate::flow::{Area, Moment};
use crate::sanitize::spread::Spread;

impl Races {
    /// Records the access of each channel, unless one of them might race with an earlier access.
    #[inline(always)]
    pub fn access_unopposed(
        &mut self,
        moment: Moment,
        touch: Touch,
        area: Area,
        spread: &Spread,
    ) -> Option<()> {
        (if touch.writes() { self.held.is_empty() } else { !self.holds(moment) }).then_some(())?;
        let Self { order, shape, histories, .. } = self;
        let (history, is_local) = (histories.of(area), area == Area::Local);
        for earlier in Touch::ALL {
            let may_oppose = earlier.conflicts_with(touch)
                && history.has_any(earlier)
                && !(is_local && history.is_before(earlier, order.local_barrier));
            let are_settled = |channel, witnesses: &Witnesses| {
                let item = shape.item(moment, channel);
                witnesses.iter().all(|&stamp| {
                    Witness { stamp, touch: earlier }.is_settled(item, is_local, order, *shape)
                })
            };
            (!may_oppose || all_witnesses(history, earlier, spread, are_settled)).then_some(())?;
        }

        if touch != Touch::Atomic {
            order.touch(moment.thread.index);
        }
        let may_skip = self.skips_reads && !is_local && shape.first_item > 1;
        if may_skip && touch == Touch::Read && !history.has_writes() {
            history.lacks_reads = true;
            return Some(());
        }
        let stamp =
            |channel| Stamp::new(shape.item(moment, channel), order.clock, moment.label, false);
        let lasts = |old| shape.lasts(area, old);
        if let Some(runs) = spread.runs() {
            for (channel, run) in runs {
                history.record_run(touch, run, stamp(channel), lasts);
            }
        } else {
            for (channel, range) in spread.ranges() {
                history.record(touch, range, stamp(channel), lasts);
            }
        }
        Some(())
    }
}

/// Whether a test holds for each channel and the witnesses of its bytes. A run's first channel stands for it.
#[inline(always)]
fn all_witnesses(
    history: &History,
    touch: Touch,
    spread: &Spread,
    holds: impl Fn(u32, &Witnesses) -> bool,
) -> bool {
    if let Some(mut runs) = spread.runs()
        && runs.all(|(first, run)| history.of_run(touch, &run).is_some_and(|it| holds(first, &it)))
    {
        return true;
    }
    let mut holds_for_all = true;
    for (channel, range) in spread.ranges() {
        history.visit(touch, range, |witnesses, _| holds_for_all &= holds(channel, witnesses));
    }
    holds_for_all
}
