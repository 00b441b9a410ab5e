//! Walks the dominator tree and writes the structured kernel.
//!
//! An edge that cannot be inlined sets the flow variable to its target's number. It then breaks out
//! of its loop or simply falls through, and is *pending* until its target is emitted. The target is
//! guarded by a test of the flow variable only if edges to other targets are pending there too. The
//! variable is put into SSA form from its tests, so without them it leaves no trace.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use genlab_ir::{Block, BlockData, Compare, Edge, Kernel, Scalar, Terminator, Value, Variable};
use rustc_hash::FxHashSet;

use super::plan::Plan;
use super::repair::Repair;
use crate::bugs::plant;
use crate::structured::{Nest, Structured};

/// Whether nothing more is emitted in the innermost loop, so that falling through continues it.
#[derive(Clone, Copy)]
struct Tail(bool);

enum Task {
    /// A block, and the loop that it heads if any, with all that it dominates.
    Tree(Block, Tail),
    Edge(Edge, Tail),
    /// A merge or follower. `outside` counts the pending edges that cannot flow to this point.
    Guarded {
        block: Block,
        outside: usize,
        tail: Tail,
    },
    Else,
    EndIf,
    EndLoop(Tail),
}

struct OpenLoop {
    /// The header in the original kernel, and in the new one.
    header: Block,
    start: Block,
    /// The edges that have broken out of it, those from its closed inner loops included.
    exits: usize,
    /// Those of them that lead to a block of the loop around it.
    landing: usize,
    /// Those that start another trip of the loop around it. The rest leave that one too.
    continuing: usize,
}

struct Emitter<'p> {
    plan: &'p Plan,
    blocks: PrimaryMap<Block, BlockData>,
    nest: Nest,
    repair: Repair,
    flow: Variable,
    phis: SecondaryMap<Block, Vec<Variable>>,
    /// For a queued block that no edge has reached yet, how many scopes are open around it.
    awaiting_first_edge: SecondaryMap<Block, Option<usize>>,
    tasks: Vec<Task>,
    pending: usize,
    open_loops: Vec<OpenLoop>,
    /// The targets whose phis have been forgotten at the start of each loop.
    forgotten: FxHashSet<(Block, Block)>,
}

pub(super) fn emit(mut kernel: Kernel, plan: &Plan) -> Structured {
    let blocks = std::mem::take(&mut kernel.blocks);
    let mut repair = Repair::new();
    let flow = repair.variables.declare(Scalar::I32.into());
    let mut phis = SecondaryMap::<Block, Vec<Variable>>::new();
    for (block, data) in &blocks {
        phis[block] =
            data.phis.iter().map(|&phi| repair.variables.declare(kernel.ty(phi))).collect();
    }
    let (nest, tasks) = (Nest::new(kernel), vec![Task::Tree(Block::ENTRY, Tail(false))]);
    let mut emitter = Emitter {
        plan,
        blocks,
        nest,
        repair,
        flow,
        phis,
        tasks,
        pending: 0,
        open_loops: Vec::new(),
        forgotten: FxHashSet::default(),
        awaiting_first_edge: SecondaryMap::new(),
    };
    while let Some(task) = emitter.tasks.pop() {
        emitter.perform(task);
    }
    let mut structured = emitter.nest.finish();
    emitter.repair.variables.finish(&mut structured.kernel);
    structured
}

impl Emitter<'_> {
    fn perform(&mut self, task: Task) {
        match task {
            Task::Tree(block, tail) if self.plan.loops.is_header(block) => {
                let tail = self.schedule(&self.plan.followers[block], tail);
                self.tasks.push(Task::EndLoop(tail));
                self.nest.open_loop();
                let start = self.nest.block();
                self.repair.open_scope(start);
                self.open_loops.push(OpenLoop {
                    header: block,
                    start,
                    exits: 0,
                    landing: 0,
                    continuing: 0,
                });
                self.block(block, Tail(true));
            }
            Task::Tree(block, tail) => self.block(block, tail),
            Task::Edge(edge, tail) => self.edge(&edge, tail),
            Task::Guarded { block, outside, tail } => {
                let own = self.plan.cfg.forward_edges(block).len();
                self.pending -= own;
                if self.pending > outside {
                    let is_bound_here = self.test_flow(Compare::Eq, self.plan.numbers[block]);
                    self.open_if(is_bound_here, 0);
                    self.tasks.extend([Task::EndIf, Task::Else]);
                }
                self.tasks.push(Task::Tree(block, tail));
            }
            Task::Else => {
                let head = self.repair.close_scope();
                self.repair.open_scope(head);
                self.nest.open_else();
            }
            Task::EndIf => {
                self.repair.close_scope();
                self.nest.close_if();
            }
            Task::EndLoop(tail) => self.end_loop(tail),
        }
    }

    /// Queues blocks to follow what is emitted next, and says whether that is still a tail.
    fn schedule(&mut self, blocks: &[Block], Tail(mut tail): Tail) -> Tail {
        for &block in blocks.iter().rev() {
            self.awaiting_first_edge[block] = Some(self.repair.depth());
            let tail = Tail(std::mem::take(&mut tail));
            self.tasks.push(Task::Guarded { block, outside: self.pending, tail });
        }
        Tail(tail)
    }

    /// Says that no lane at the end of `place` is on its way to `block`. Lanes bound elsewhere would
    /// otherwise carry old values of its phis along, and round loops.
    fn forget_phis(&mut self, block: Block, place: Block) {
        for &variable in &self.phis[block] {
            let undef = self.nest.kernel.undef(self.repair.variables.ty(variable));
            self.repair.variables.write(place, variable, undef);
        }
    }

    fn block(&mut self, block: Block, tail: Tail) {
        let data = std::mem::take(&mut self.blocks[block]);
        let here = self.nest.block();
        for (&phi, &variable) in data.phis.iter().zip(&self.phis[block]) {
            let value = self.repair.variables.read(&mut self.nest.kernel, here, variable);
            self.repair.define(phi, value, here);
        }
        self.forget_phis(block, here);
        for mut inst in data.insts {
            inst.operands.iter_mut().for_each(|operand| *operand = self.resolve(*operand));
            inst.result.inspect(|&result| self.repair.define(result, result, here));
            self.nest.kernel.blocks[here].insts.push(inst);
        }

        let remaining = self.schedule(&self.plan.merges[block], tail);
        plant!(FalseSelfLoop => let remaining = tail);
        match data.terminator {
            Terminator::Jump(edge) => self.tasks.push(Task::Edge(edge, remaining)),
            Terminator::Branch { condition, edges: [mut first, mut second] } => {
                // A `break` comes first, so that selection can drop the if around the other arm.
                let is_swapped = self.leaves_loop(second.target) && !self.leaves_loop(first.target);
                if is_swapped {
                    std::mem::swap(&mut first, &mut second);
                }
                let condition = self.resolve(condition);
                plant!(IfPolarityAssumed => let is_swapped = false);
                self.open_if(condition, is_swapped.into());
                self.tasks.extend([
                    Task::EndIf,
                    Task::Edge(second, remaining),
                    Task::Else,
                    Task::Edge(first, remaining),
                ]);
            }
            // The one return. Other lanes may be bound for a loop that never ends, and must be
            // the only ones to enter it.
            Terminator::Return => {
                self.set_flow(self.plan.first_numbers[0]);
                self.pending += 1;
            }
            Terminator::Switch { .. } => unreachable!("switches have been lowered"),
        }
    }

    fn edge(&mut self, edge: &Edge, tail: Tail) {
        let target = edge.target;
        let (depth, is_back_edge) = self.landing(target);
        if let Some(scopes) = self.awaiting_first_edge[target].take()
            && let Some(opener) = self.repair.opener_beyond(scopes)
        {
            self.forget_phis(target, opener);
        }
        for position in (depth..self.open_loops.len()).rev() {
            let start = self.open_loops[position].start;
            if edge.arguments.is_empty() || !self.forgotten.insert((target, start)) {
                break;
            }
            self.forget_phis(target, start);
        }
        for (position, &argument) in edge.arguments.iter().enumerate() {
            let value = self.resolve(argument);
            self.repair.variables.write(self.nest.block(), self.phis[target][position], value);
        }
        if self.plan.inline.contains(target) && !is_back_edge {
            return self.tasks.push(Task::Tree(target, tail));
        }

        self.set_flow(if is_back_edge {
            self.plan.first_numbers[depth]
        } else {
            self.plan.numbers[target]
        });
        if let Some(outermost_left) = self.open_loops.get_mut(depth) {
            outermost_left.landing += usize::from(!is_back_edge);
            plant!(BackEdgeFromRegionExit => let is_back_edge = false);
            outermost_left.continuing += usize::from(is_back_edge);
            self.break_loop(1);
        } else if !is_back_edge {
            self.pending += 1;
        } else if !tail.0 {
            self.nest.continue_loop();
        }
    }

    /// Closes a loop, and sends on the lanes that were leaving or continuing the one around it.
    fn end_loop(&mut self, tail: Tail) {
        let OpenLoop { exits, landing, continuing, .. } =
            self.open_loops.pop().expect("a loop is open");
        self.repair.close_scope();
        self.nest.close_loop();
        self.pending += landing;

        let next_trip = self.plan.first_numbers[self.open_loops.len()];
        let leaving = exits - landing - continuing;
        if leaving > 0 {
            let test = (landing + continuing > 0).then_some((Compare::ULt, next_trip));
            self.when(test, |emitter| emitter.break_loop(leaving));
        }
        if continuing > 0 && !tail.0 {
            let test = (landing > 0).then_some((Compare::Eq, next_trip));
            self.when(test, |emitter| emitter.nest.continue_loop());
        }
    }

    fn when(&mut self, test: Option<(Compare, u64)>, action: impl FnOnce(&mut Self)) {
        let Some((relation, number)) = test else { return action(self) };
        let holds = self.test_flow(relation, number);
        self.nest.open_if(holds, 0);
        action(self);
        self.nest.open_else();
        self.nest.close_if();
    }

    fn break_loop(&mut self, edges: usize) {
        self.open_loops.last_mut().expect("a loop is open").exits += edges;
        self.nest.break_loop();
    }

    /// The loop depth at which an edge to `target` lands, and whether it starts another trip there.
    fn landing(&self, target: Block) -> (usize, bool) {
        let outside = self.plan.loops.depth(self.plan.loops.around(target));
        let is_open = self.open_loops.get(outside).is_some_and(|open| open.header == target);
        (outside + usize::from(is_open), is_open)
    }

    fn leaves_loop(&self, target: Block) -> bool {
        self.landing(target).0 < self.open_loops.len()
    }

    fn open_if(&mut self, condition: Value, first_edge: usize) {
        self.repair.open_scope(self.nest.block());
        self.nest.open_if(condition, first_edge);
    }

    fn set_flow(&mut self, number: u64) {
        let number = self.nest.kernel.constant(Scalar::I32, number);
        self.repair.variables.write(self.nest.block(), self.flow, number);
    }

    fn test_flow(&mut self, relation: Compare, number: u64) -> Value {
        let mut builder = self.nest.builder();
        let flow = self.repair.variables.read(builder.kernel, builder.block, self.flow);
        builder.compare_with(relation, flow, number)
    }

    fn resolve(&mut self, original: Value) -> Value {
        let block = self.nest.block();
        self.repair.resolve(&mut self.nest.kernel, original, block)
    }
}
