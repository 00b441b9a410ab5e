//! Blocks and edges.
//!
//! Blocks stand in reverse post-order, so a value is declared before its uses. An arm that has no
//! other way in stands inside its `if`, with all that it dominates, so its values stay in scope.
//! Every other edge assigns its target's phis, then falls through or takes a `goto`.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::Writer;
use super::spelling::{grouped, literal};
use crate::analysis::Dominators;
use crate::{Block, Edge, Op, Terminator, Value};

/// Deeper arms are reached by `goto`. This also bounds the recursion.
const MAX_NESTING: u8 = 6;

/// Statements that belong together share a line, up to this length.
const LONGEST_LINE: usize = 80;

enum Line {
    Text(String),
    /// Printed only if something jumps to it.
    Label(Block),
}

/// The lines of a kernel's body, each with its depth.
struct Body {
    /// For the entry and each nested arm that is yet to be written, the blocks within its braces.
    scopes: SecondaryMap<Block, Vec<Block>>,
    is_target: SecondaryMap<Block, bool>,
    lines: Vec<(usize, Line)>,
    depth: usize,
}

impl Body {
    fn push(&mut self, text: impl Into<String>) {
        self.lines.push((self.depth, Line::Text(text.into())));
    }

    fn push_together(&mut self, statements: Vec<String>) {
        match statements.join(" ") {
            line if (1..=LONGEST_LINE).contains(&line.len()) => self.push(line),
            _ => statements.into_iter().for_each(|statement| self.push(statement)),
        }
    }

    /// Puts all from the line at `first` on one line, if that is short and nothing jumps into it.
    fn join_from(&mut self, first: usize) {
        let mut texts = Vec::new();
        for (_, line) in &self.lines[first..] {
            match line {
                Line::Text(text) => texts.push(&text[..]),
                Line::Label(block) if self.is_target[*block] => return,
                Line::Label(_) => {}
            }
        }
        let line = texts.join(" ");
        if line.len() <= LONGEST_LINE {
            self.lines.truncate(first);
            self.push(line);
        }
    }
}

impl Writer<'_> {
    pub(super) fn control_flow(&mut self) -> Vec<String> {
        // A jump back is written after its label, which by then might have been dropped.
        let mut is_target = SecondaryMap::new();
        for &block in self.cfg.order() {
            is_target[block] = !self.cfg.back_edges(block).is_empty();
        }
        let mut body = Body { scopes: self.scopes(), is_target, lines: Vec::new(), depth: 0 };
        self.scope(&mut body, Block::ENTRY, None);
        let lines = body.lines.into_iter().filter_map(|(depth, line)| {
            let text = match line {
                Line::Text(text) => text,
                Line::Label(block) => body.is_target[block].then(|| format!("{block}:;"))?,
            };
            Some("    ".repeat(depth) + &text)
        });
        lines.collect()
    }

    fn scopes(&self) -> SecondaryMap<Block, Vec<Block>> {
        let (order, dominators) = (self.cfg.order(), Dominators::new(&self.cfg));
        let mut sizes = SecondaryMap::with_default(1);
        let mut dominates_join = SecondaryMap::new();
        for &block in order.iter().rev() {
            if let Some(parent) = dominators.parent(block) {
                sizes[parent] += sizes[block];
                dominates_join[parent] |= self.cfg.forward_edges(block).len() > 1;
            }
        }
        let mut homes = vec![(Block::ENTRY, 0); self.kernel.blocks.len()];
        let mut scopes = SecondaryMap::<Block, Vec<Block>>::new();
        for &block in order {
            if let Some(parent) = dominators.parent(block) {
                let (home, depth) = homes[parent.index()];
                // Without a join, the larger arm is the rest of the program, and is not indented.
                let is_arm = match &self.kernel.blocks[parent].terminator {
                    Terminator::Branch { edges: [a, b], .. }
                        if self.is_only_way_in(parent, block) =>
                    {
                        let other = if a.target == block { b.target } else { a.target };
                        let is_smaller = (sizes[block], block) < (sizes[other], other);
                        dominates_join[parent] || is_smaller && self.is_only_way_in(parent, other)
                    }
                    _ => false,
                };
                homes[block.index()] =
                    if is_arm && depth < MAX_NESTING { (block, depth + 1) } else { (home, depth) };
            }
            scopes[homes[block.index()].0].push(block);
        }
        scopes
    }

    fn is_only_way_in(&self, from: Block, block: Block) -> bool {
        matches!(self.cfg.forward_edges(block), [edge] if edge.from == from)
    }

    /// `after` is where control goes if it falls off the end: a block, or out of the kernel.
    fn scope(&mut self, body: &mut Body, first: Block, after: Option<Block>) {
        let blocks = std::mem::take(&mut body.scopes[first]);
        for (position, &block) in blocks.iter().enumerate() {
            let (data, next) =
                (&self.kernel.blocks[block], blocks.get(position + 1).copied().or(after));
            body.lines.push((body.depth, Line::Label(block)));
            self.instructions(data).into_iter().for_each(|line| body.push(line));
            match &data.terminator {
                Terminator::Return
                    if data.insts.last().is_some_and(|inst| inst.op == Op::Yield) => {}
                Terminator::Return if next.is_none() && self.exit == "return;" => {}
                Terminator::Return => body.push(&self.exit),
                Terminator::Jump(edge) => self.edge(body, edge, next),
                Terminator::Branch { condition, edges } => {
                    self.branch(body, *condition, edges, next)
                }
                Terminator::Switch { selector, cases, edges } => {
                    self.switch(body, *selector, cases, edges)
                }
            }
        }
    }

    fn branch(
        &mut self,
        body: &mut Body,
        condition: Value,
        edges: &[Edge; 2],
        next: Option<Block>,
    ) {
        let is_bare = |edge: &Edge| Some(edge.target) == next && edge.arguments.is_empty();
        let (condition, [first, second]) = match (self.value(condition), edges) {
            (condition, [a, b]) if is_bare(a) => (format!("!{}", grouped(condition)), [b, a]),
            (condition, [a, b]) => (condition, [a, b]),
        };
        let has_else = !is_bare(second);
        let start = body.lines.len();
        body.push(format!("if ({condition}) {{"));
        self.arm(body, first, next);
        if has_else {
            body.push("} else {");
            self.arm(body, second, next);
        }
        body.push("}");
        body.join_from(start);
    }

    fn switch(&mut self, body: &mut Body, selector: Value, cases: &[u64], edges: &[Edge]) {
        let element = self.kernel.ty(selector).element();
        body.push(format!("switch ({}) {{", self.value(selector)));
        for (position, edge) in edges.iter().enumerate() {
            body.push(match cases.get(position) {
                Some(&case) => format!("case {}:", literal(element, case)),
                None => "default:".into(),
            });
            self.arm(body, edge, None);
        }
        body.push("}");
    }

    fn arm(&mut self, body: &mut Body, edge: &Edge, next: Option<Block>) {
        body.depth += 1;
        if !body.scopes[edge.target].is_empty() {
            self.edge(body, edge, Some(edge.target));
            self.scope(body, edge.target, next);
        } else {
            self.edge(body, edge, next);
        }
        body.depth -= 1;
    }

    fn edge(&mut self, body: &mut Body, edge: &Edge, next: Option<Block>) {
        let copies: Vec<_> =
            self.kernel.copies(edge).filter(|(phi, source)| phi != source).collect();
        let mut assignments = Vec::new();
        let mut saved = String::new();
        for (position, &(phi, source)) in copies.iter().enumerate() {
            let (name, mut value) = (self.texts[phi].clone(), self.value_for(phi, source));
            if copies[..position].iter().any(|&(earlier, _)| earlier == source) {
                let ty = self.type_name(self.kernel.ty(phi));
                saved += &format!("{ty} ir_next_{name} = {value}; ");
                value = format!("ir_next_{name}");
            }
            assignments.push(format!("{name} = {value};"));
        }
        if !saved.is_empty() {
            assignments = vec![format!("{{ {saved}{} }}", assignments.join(" "))];
        }
        if next != Some(edge.target) {
            body.is_target[edge.target] = true;
            assignments.push(format!("goto {};", edge.target));
        }
        body.push_together(assignments);
    }
}

#[cfg(test)]
mod tests {
    use crate::{Kernel, OpenClSource};

    #[test]
    fn a_short_arm_keeps_the_label_that_a_later_block_jumps_back_to() {
        let kernel: Kernel = "gir 1
            kernel k(%out: ptr.global, %n: i32) {
            b0:
              %2: bool = eq %n, 0:i32
              branch %2, b2, b1
            b1:
              store %out, %n
              jump b2
            b2:
              %3: i32 = load %out
              %4: bool = eq %3, 7:i32
              branch %4, b1, b3
            b3:
              return
            }"
        .parse()
        .unwrap();
        let mut source = OpenClSource::default();
        source.add("k", &kernel);
        let text = source.to_string();
        let labels =
            Vec::from_iter(text.split("goto ").skip(1).filter_map(|it| it.split(';').next()));
        assert!(!labels.is_empty(), "{text}");
        assert!(labels.iter().all(|label| text.contains(&format!("{label}:;"))), "{text}");
    }
}
