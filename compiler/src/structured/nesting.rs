//! The ifs and loops of a structured kernel, and which of them each block is in.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use genlab_ir::Block;

use super::{Step, Structured};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LoopId(u32);
entity_impl!(LoopId, "loop");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct IfId(u32);
entity_impl!(IfId, "if");

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub parent: Option<LoopId>,
    pub header: Block,
    pub last: Block,
    /// `None` if the loop never ends.
    pub exit: Option<Block>,
    /// The innermost if around each `break`, within this loop.
    pub breaks: Vec<IfId>,
    /// The same for each `continue`.
    pub continues: Vec<IfId>,
}

impl Loop {
    pub fn contains(&self, block: Block) -> bool {
        (self.header..=self.last).contains(&block)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct If {
    /// The if around this one, within the same loop.
    pub parent: Option<IfId>,
    /// The block that ends in the branch.
    pub head: Block,
    pub second_arm: Block,
    /// The last block of the second arm.
    pub last: Block,
    /// `None` if both arms break or continue.
    pub join: Option<Block>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Nesting {
    pub loops: PrimaryMap<LoopId, Loop>,
    pub ifs: PrimaryMap<IfId, If>,
    /// The innermost loop around each block.
    pub loop_of: PrimaryMap<Block, Option<LoopId>>,
}

impl Nesting {
    pub fn new(program: &Structured) -> Self {
        let mut nesting = Self::default();
        let mut last = Block::ENTRY;
        let (mut open_loop, mut open_if): (Option<LoopId>, Option<IfId>) = (None, None);
        let mut ifs_outside = Vec::new();
        for (index, &step) in program.steps.iter().enumerate() {
            let next = Block::new(last.index() + 1);
            let following =
                (program.steps.get(index + 1) == Some(&Step::Block(next))).then_some(next);
            match (step, open_loop, open_if) {
                (Step::Block(_), ..) => last = nesting.loop_of.push(open_loop),
                (Step::If, _, parent) => {
                    let new = If { parent, head: last, second_arm: next, last, join: None };
                    open_if = Some(nesting.ifs.push(new));
                }
                (Step::Else, _, Some(id)) => nesting.ifs[id].second_arm = next,
                (Step::EndIf, _, Some(id)) => {
                    let closed = &mut nesting.ifs[id];
                    (closed.last, closed.join, open_if) = (last, following, closed.parent);
                }
                (Step::Loop, parent, _) => {
                    let (breaks, continues) = Default::default();
                    let new = Loop { parent, header: next, last, exit: None, breaks, continues };
                    open_loop = Some(nesting.loops.push(new));
                    ifs_outside.push(open_if.take());
                }
                (Step::EndLoop, Some(id), _) => {
                    let closed = &mut nesting.loops[id];
                    (closed.last, closed.exit, open_loop) = (last, following, closed.parent);
                    open_if = ifs_outside.pop().flatten();
                }
                (Step::Break, Some(id), _) => nesting.loops[id].breaks.extend(open_if),
                (Step::Continue, Some(id), _) => nesting.loops[id].continues.extend(open_if),
                _ => unreachable!("`Nest` balances the steps"),
            }
        }
        nesting
    }
}
