//! Builds a [`Structured`] kernel, making its edges and its steps together.

use genlab_ir::analysis::EdgeRef;
use genlab_ir::{Block, Builder, Kernel, Terminator, Value};

use super::{Step, Structured};

pub(crate) struct Nest {
    pub kernel: Kernel,
    steps: Vec<Step>,
    /// The block that control falls out of; `None` after a `break`, `continue` or return.
    current: Option<Block>,
    /// For each open if, the edge into its second arm; then the edge out of its first.
    ifs: Vec<Option<EdgeRef>>,
    /// For each open loop, its header and its breaks.
    loops: Vec<(Block, Vec<EdgeRef>)>,
}

/// The target of an edge until the block that it leads to has been started.
const LATER: Block = Block::ENTRY;

impl Nest {
    /// Starts over with the values of a kernel whose blocks have been taken out.
    pub fn new(mut kernel: Kernel) -> Self {
        let entry = kernel.add_block();
        let steps = vec![Step::Block(entry)];
        Self { kernel, steps, current: Some(entry), ifs: Vec::new(), loops: Vec::new() }
    }

    /// Whether some block receives code.
    pub fn is_reachable(&self) -> bool {
        self.current.is_some()
    }

    /// The block that receives code.
    pub fn block(&self) -> Block {
        self.current.expect("code is only added where control can reach it")
    }

    pub fn builder(&mut self) -> Builder<'_> {
        let block = self.block();
        Builder::new(&mut self.kernel, block)
    }

    /// Opens an if whose first arm is the branch's edge at `first_edge`: 0 for true, 1 for false.
    pub fn open_if(&mut self, condition: Value, first_edge: usize) {
        let from = self.block();
        self.builder().end(Terminator::branch(condition, LATER, LATER));
        self.ifs.push(Some(EdgeRef { from, index: 1 - first_edge }));
        self.start(Step::If, [EdgeRef { from, index: first_edge }]);
    }

    pub fn open_else(&mut self) {
        let (entry, exit) = (self.ifs.pop().flatten(), self.leave(LATER));
        self.ifs.push(exit);
        self.start(Step::Else, entry);
    }

    pub fn close_if(&mut self) {
        let exits = [self.ifs.pop().flatten(), self.leave(LATER)];
        self.start(Step::EndIf, exits.into_iter().flatten());
    }

    pub fn open_loop(&mut self) {
        let entry = self.leave(LATER);
        self.start(Step::Loop, entry);
        self.loops.push((self.block(), Vec::new()));
    }

    pub fn close_loop(&mut self) {
        let (header, breaks) = self.loops.pop().expect("a loop is open");
        self.leave(header);
        self.start(Step::EndLoop, breaks);
    }

    pub fn break_loop(&mut self) {
        let edge = self.leave(LATER);
        self.loops.last_mut().expect("a loop is open").1.extend(edge);
        self.steps.push(Step::Break);
    }

    pub fn continue_loop(&mut self) {
        self.leave(self.loops.last().expect("a loop is open").0);
        self.steps.push(Step::Continue);
    }

    /// Whatever reaches the end returns.
    pub fn finish(self) -> Structured {
        Structured { kernel: self.kernel, steps: self.steps }
    }

    fn leave(&mut self, target: Block) -> Option<EdgeRef> {
        let from = self.current.take()?;
        self.kernel.blocks[from].terminator = Terminator::Jump(target.into());
        Some(EdgeRef { from, index: 0 })
    }

    /// Adds a marker, and after it a block if any edge leads there.
    fn start(&mut self, marker: Step, edges: impl IntoIterator<Item = EdgeRef>) {
        self.steps.push(marker);
        self.current = None;
        for edge in edges {
            let block = *self.current.get_or_insert_with(|| self.kernel.add_block());
            edge.of_mut(&mut self.kernel).target = block;
        }
        self.steps.extend(self.current.map(Step::Block));
    }
}
