//! Checks that the steps of a kernel agree with its edges, by building both again.

use genlab_ir::{Block, Kernel, Scalar, Site, Terminator};

use super::{Nest, Step, Structured};
use crate::Error;

impl Structured {
    pub fn verify(&self) -> Result<(), Error> {
        let broken = |block: Block, reason| {
            let site = Site { block, index: self.kernel.blocks[block].insts.len() };
            Error::broken_at(&self.kernel, (site, None), reason)
        };
        let again =
            self.rebuilt().map_err(|last| broken(last, "the markers after it do not nest"))?;
        let targets = |terminator: &Terminator| {
            let mut targets: Vec<_> = terminator.edges().iter().map(|edge| edge.target).collect();
            targets.sort_unstable();
            targets
        };
        for (block, data) in &self.kernel.blocks {
            let (edges, wanted) = (data.terminator.edges(), again.kernel.blocks.get(block));
            if matches!(data.terminator, Terminator::Switch { .. })
                || wanted.is_none_or(|it| targets(&it.terminator) != targets(&data.terminator))
            {
                return Err(broken(block, "it does not go where the markers say"));
            }
            if edges.len() > 1 && edges.iter().any(|edge| !edge.arguments.is_empty()) {
                return Err(broken(block, "a branch may pass no arguments"));
            }
        }
        match again.steps == self.steps {
            true => Ok(()),
            false => Err(broken(Block::ENTRY, "some block is not where the markers lead")),
        }
    }

    /// Empty blocks with the same markers. Fails with the block before one that is out of place.
    fn rebuilt(&self) -> Result<Self, Block> {
        let mut kernel = Kernel::new("");
        let condition = kernel.constant(Scalar::Bool, 0);
        kernel.blocks.clear();
        let (mut nest, mut open, mut last) = (Nest::new(kernel), Vec::new(), Block::ENTRY);
        let mut loops = 0;
        for &step in &self.steps {
            match (step, open.last()) {
                (Step::Block(block), _) => last = block,
                (Step::If, _) if nest.is_reachable() => nest.open_if(condition, 0),
                (Step::Else, Some(Step::If)) => nest.open_else(),
                (Step::EndIf, Some(Step::Else)) => nest.close_if(),
                (Step::Loop, _) if nest.is_reachable() => nest.open_loop(),
                (Step::EndLoop, Some(Step::Loop)) => nest.close_loop(),
                (Step::Break, _) if loops > 0 => nest.break_loop(),
                (Step::Continue, _) if loops > 0 => nest.continue_loop(),
                _ => return Err(last),
            }
            if matches!(step, Step::Else | Step::EndIf | Step::EndLoop) {
                open.pop();
            }
            open.extend(matches!(step, Step::If | Step::Else | Step::Loop).then_some(step));
            loops += i32::from(step == Step::Loop) - i32::from(step == Step::EndLoop);
        }
        if open.is_empty() { Ok(nest.finish()) } else { Err(last) }
    }
}
