//! Dropping the steps that nothing needs, and letting short-lived values share rows.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use genlab_ir::Block;
use genlab_ir::analysis::Groups;

use super::{Flat, Kind, Row, Step, Steps};

impl Steps {
    /// In the order in which they run.
    fn all(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().chain(self.edges.iter().flat_map(|edge| &edge.copies))
    }

    fn all_mut(&mut self) -> impl Iterator<Item = &mut Step> {
        self.steps.iter_mut().chain(self.edges.iter_mut().flat_map(|edge| &mut edge.copies))
    }
}

/// For how long a row is needed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Life {
    #[default]
    Lasting,
    /// Within one run of steps that no lane can leave, up to the step at a position.
    Brief { run: usize, last_use: usize },
}

impl Flat {
    pub(super) fn remove_dead_steps(&mut self) {
        let (mut needs, mut pending) = (Vec::new(), Vec::new());
        for step in self.blocks.values().flat_map(Steps::all) {
            match step.result.filter(|_| !step.kind.has_effect()) {
                Some(result) => needs.extend(step.sources.iter().map(|&source| (result, source))),
                None => pending.extend(&step.sources),
            }
        }
        let live: EntitySet<Row> =
            Groups::new(self.row_count, needs.iter().copied()).reached_from(pending);
        let is_needed = |step: &Step| {
            step.kind.has_effect() || step.result.is_some_and(|result| live.contains(result))
        };
        for block in self.blocks.values_mut() {
            block.steps.retain(is_needed);
            block.edges.iter_mut().for_each(|edge| edge.copies.retain(is_needed));
        }
        self.inputs.retain(|&(row, _)| live.contains(row));
    }

    /// Each block of `order` comes after those that dominate it.
    pub(super) fn share_rows(&mut self, order: &[Block]) {
        let (mut lives, mut run) = (SecondaryMap::<Row, Life>::new(), 0);
        for &block in order {
            run += 1;
            for (position, step) in self.blocks[block].all().enumerate() {
                for &source in &step.sources {
                    lives[source] = match lives[source] {
                        Life::Brief { run: own, .. } if own == run => {
                            Life::Brief { run, last_use: position }
                        }
                        _ => Life::Lasting,
                    };
                }
                if let Some(result) = step.result.filter(|_| !step.is_lasting) {
                    lives[result] = Life::Brief { run, last_use: position };
                }
                run += usize::from(matches!(step.kind, Kind::Barrier(_)));
            }
        }

        let (mut homes, mut free, mut count) =
            (SecondaryMap::<Row, Option<Row>>::new(), Vec::new(), 0);
        let mut settle = |row: &mut Row, free: &mut Vec<Row>| {
            let is_brief = lives[*row] != Life::Lasting;
            *row = *homes[*row].get_or_insert_with(|| {
                free.pop_if(|_| is_brief).unwrap_or_else(|| {
                    count += 1;
                    Row::new(count - 1)
                })
            });
        };
        self.inputs.iter_mut().for_each(|(row, _)| settle(row, &mut free));
        for &block in order {
            for (position, step) in self.blocks[block].all_mut().enumerate() {
                step.is_lasting = step.result.is_some_and(|row| lives[row] == Life::Lasting);
                let mut ended = Vec::new();
                for row in step.sources.iter_mut().chain(&mut step.result) {
                    let ends =
                        matches!(lives[*row], Life::Brief { last_use, .. } if last_use == position);
                    settle(row, &mut free);
                    if ends && !ended.contains(row) {
                        ended.push(*row);
                    }
                }
                free.extend(ended);
            }
        }
        self.row_count = count;
    }
}
