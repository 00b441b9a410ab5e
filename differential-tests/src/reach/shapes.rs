//! Shapes of IR that some compiler's bug has needed, and the operations that feed each other.

use std::collections::BTreeSet;

use cranelift_entity::{EntitySet, SecondaryMap};
use genlab_ir::analysis::{Cfg, Dominators, Groups, Loops};
use genlab_ir::{Block, Cast, Inst, Kernel, Op, Query, Space, Terminator, Value};

/// Each pair of an operation and one that takes its result, such as `shl > or`.
pub(super) fn chains(kernel: &Kernel) -> BTreeSet<String> {
    let sources = sources(kernel);
    let name = |op: Op| match op {
        Op::Query(..) => "query".into(),
        op => op.to_string().split('.').next().unwrap_or_default().to_owned(),
    };
    let pairs = kernel.insts().flat_map(|inst| {
        inst.operands.iter().filter_map(|&operand| Some((sources[operand]?.op, inst.op)))
    });
    pairs.map(|(from, to)| format!("{} > {}", name(from), name(to))).collect()
}

pub(super) fn shapes(kernel: &Kernel) -> BTreeSet<String> {
    let mut finder = Finder {
        kernel,
        sources: sources(kernel),
        varying: varying(kernel),
        found: BTreeSet::new(),
    };
    kernel.insts().for_each(|inst| finder.in_access(inst));
    finder.in_vectors();
    finder.in_graph();
    finder.note(kernel.instruction_count() >= 1000, "1,000 instructions or more");
    finder.found
}

fn sources(kernel: &Kernel) -> SecondaryMap<Value, Option<&Inst>> {
    let mut sources = SecondaryMap::new();
    for inst in kernel.insts() {
        inst.result.into_iter().for_each(|result| sources[result] = Some(inst));
    }
    sources
}

/// The values that may differ from lane to lane. Every phi counts as one.
fn varying(kernel: &Kernel) -> EntitySet<Value> {
    let varies = |inst: &&Inst| match inst.op {
        Op::Query(query, _) => matches!(query, Query::GlobalId | Query::LocalId),
        Op::Load => {
            matches!(kernel.ty(inst.operands[0]).space(), Some(Space::Private | Space::Generic))
        }
        op => !op.is_pure(),
    };
    let phis = kernel.blocks.values().flat_map(|block| block.phis.iter().copied());
    let roots = kernel.insts().filter(varies).filter_map(|inst| inst.result).chain(phis).collect();
    let flows = kernel
        .insts()
        .flat_map(|inst| inst.operands.iter().filter_map(|&x| Some((x, inst.result?))));
    Groups::new(kernel.values().len(), Vec::from_iter(flows).into_iter()).reached_from(roots)
}

struct Finder<'k> {
    kernel: &'k Kernel,
    sources: SecondaryMap<Value, Option<&'k Inst>>,
    varying: EntitySet<Value>,
    found: BTreeSet<String>,
}

impl<'k> Finder<'k> {
    fn note(&mut self, holds: bool, shape: &str) {
        self.found.extend(holds.then(|| shape.to_owned()));
    }

    /// What defines a value, if it is this operation.
    fn source(&self, value: Value, op: Op) -> Option<&'k Inst> {
        self.sources[value].filter(|inst| inst.op == op)
    }

    fn in_access(&mut self, inst: &Inst) {
        let (Some(ty), Some(&pointer)) = (self.kernel.accessed(inst), inst.operands.first()) else {
            return;
        };
        let Some(space) = self.kernel.ty(pointer).space() else { return };
        if inst.op == Op::Store && space != Space::Private && !self.varying.contains(pointer) {
            let data = if self.varying.contains(inst.operands[1]) { "per-lane" } else { "uniform" };
            self.found.insert(format!("{space} store of {data} data at a uniform address"));
            self.found.insert(format!(
                "store of {}-byte elements at a uniform address",
                ty.element().bytes()
            ));
        }
        let bytes = self.source(pointer, Op::Offset).map(|offset| offset.operands[1]);
        let scaled = bytes
            .and_then(|bytes| self.sources[bytes])
            .into_iter()
            .flat_map(|it| it.operands.iter().copied());
        let is_signed =
            scaled.chain(bytes).any(|it| self.source(it, Op::cast(Cast::SExt)).is_some());
        self.note(is_signed, "signed index");
        self.note(
            space == Space::Private && self.varying.contains(pointer),
            "private array at a varying index",
        );
        let base = self.source(pointer, Op::Offset).map_or(pointer, |offset| offset.operands[0]);
        self.note(
            self.kernel.is_computed(base) && self.sources[base].is_none(),
            "pointer from a phi",
        );
        self.note(self.source(base, Op::Select).is_some(), "pointer from a select");
        self.note(self.source(base, Op::Load).is_some(), "pointer from memory");
    }

    fn in_vectors(&mut self) {
        let kernel = self.kernel;
        let regroups = |inst: &Inst| {
            inst.op == Op::Bitcast
                && inst
                    .result
                    .is_some_and(|it| kernel.ty(it).len() != kernel.ty(inst.operands[0]).len())
        };
        let mut futures = SecondaryMap::<Value, u32>::new();
        for inst in kernel.insts() {
            let before = inst.operands.first().and_then(|&first| self.sources[first]);
            if let (Op::Extract | Op::Insert, Some(&index)) = (inst.op, inst.operands.last()) {
                self.note(
                    before.is_some_and(regroups),
                    &format!("bitcast to other elements, then {}", inst.op),
                );
                self.note(
                    kernel.as_constant(index).is_none(),
                    &format!("{} at a variable index", inst.op),
                );
            }
            if let Some(op @ (Op::Extract | Op::Insert)) = before.map(|before| before.op) {
                self.note(regroups(inst), &format!("{op}, then bitcast to other elements"));
            }
            if let Some(before) = before.filter(|before| [inst.op, before.op] == [Op::Insert; 2]) {
                let kind = |x: Value| (kernel.as_constant(x).is_some(), self.varying.contains(x));
                let changes = kind(before.operands[1]) != kind(inst.operands[1]);
                futures[inst.operands[0]] += 1;
                self.note(changes, "inserts that change between constant, uniform and per-lane");
                self.note(
                    futures[inst.operands[0]] > 1,
                    "partly built vector that is extended in two ways",
                );
            }
        }
        let mut stores = kernel.insts().filter(|inst| inst.op == Op::Store);
        self.note(
            stores.any(|store| futures[store.operands[1]] > 0),
            "partly built vector that is also stored",
        );
    }

    fn in_graph(&mut self) {
        let (kernel, cfg) = (self.kernel, Cfg::new(self.kernel));
        let (loops, dominators) = (Loops::new(&cfg), Dominators::new(&cfg));
        let targets =
            |block: Block| kernel.blocks[block].terminator.edges().iter().map(|edge| edge.target);
        let is_empty = |block: Block| kernel.blocks[block].insts.is_empty();
        let mut joins = SecondaryMap::<Block, u32>::new();
        for &block in cfg.order() {
            if let Some(parent) =
                dominators.parent(block).filter(|_| cfg.forward_edges(block).len() > 1)
            {
                joins[parent] += 1;
                let is_branch =
                    matches!(kernel.blocks[parent].terminator, Terminator::Branch { .. });
                self.note(is_branch && joins[parent] > 1, "jump forward over a sibling region");
            }
            let has_barrier =
                kernel.blocks[block].insts.iter().any(|inst| matches!(inst.op, Op::Barrier(_)));
            self.note(
                has_barrier && (loops.is_header(block) || loops.outer(block).is_some()),
                "barrier in a loop",
            );
        }
        for header in cfg.order().iter().copied().filter(|&block| loops.is_header(block)) {
            let latches = cfg.back_edges(header);
            let opens_another = is_empty(header)
                && targets(header).all(|next| next != header && loops.is_header(next));
            self.note(latches.len() > 1, "loop with several back edges");
            self.note(opens_another, "loop that starts with a loop");
            self.note(loops.outer(header).is_some(), "nested loops");
            self.note(loops.is_irreducible(&cfg, header), "loop with several entries");

            let edges = loops
                .blocks(header)
                .iter()
                .flat_map(|&from| targets(from).map(move |to| (from, to)));
            let exits: Vec<_> = edges.filter(|&(_, to)| !loops.contains(header, to)).collect();
            let (&[(from, exit)], [latch]) = (&exits[..], latches) else { continue };
            if from != latch.from {
                continue;
            }
            let is_outer = |other: Block| other != header && loops.contains(other, header);
            self.note(
                loops.is_header(exit) && !is_outer(exit),
                "loop that ends where the next starts",
            );
            self.note(is_empty(exit) && targets(exit).any(is_outer), "loop that ends with a loop");
            let last = loops.blocks(header).iter().map(|&block| cfg.position(block)).max();
            self.note(
                last.is_some_and(|last| cfg.position(exit) > last + 1),
                "loop whose one exit leads past other blocks",
            );
            let test = kernel.blocks[from].terminator.chooser().and_then(|it| self.sources[it]);
            let is_constant = |test: &Inst| {
                matches!(test.op, Op::Compare(_)) && kernel.as_constant(test.operands[1]).is_some()
            };
            self.note(test.is_some_and(is_constant), "loop that counts to a constant");
        }
    }
}
