//! The dependences within one window, and the walk that takes its instructions in a new order.

use std::cmp::Reverse;

use super::latency;
use crate::machine::Role;

/// The position of an instruction in its window.
pub(super) type Node = usize;

#[derive(Clone, Default)]
struct NodeData {
    latency: u32,
    waits_for: u32,
    /// The cycles from its start to the window's end, on the longest path.
    height: u32,
    ready_at: u32,
}

#[derive(Clone, Default)]
struct Users {
    writer: Option<Node>,
    /// Since then.
    readers: Vec<Node>,
}

/// It keeps its storage from one window to the next.
#[derive(Default)]
pub(super) struct Graph {
    nodes: Vec<NodeData>,
    /// For each node, those that follow it, and by how many cycles they should.
    successors: Vec<Vec<(Node, u32)>>,
    users: Vec<Users>,
    touched: Vec<usize>,
}

/// An instruction whose predecessors have all been taken.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub node: Node,
    /// The least is the one that stalls least, and then has most waiting behind it.
    pub urgency: (u32, Reverse<u32>, Node),
}

impl Graph {
    /// Adds the window's next instruction.
    pub fn add(&mut self, latency: u32) {
        self.nodes.push(NodeData { latency, ..NodeData::default() });
        self.successors.resize_with(self.successors.len().max(self.nodes.len()), Vec::new);
    }

    /// Notes that the latest instruction uses a resource.
    pub fn note(&mut self, resource: usize, role: Role) {
        let node = self.nodes.len() - 1;
        if self.users.len() <= resource {
            self.users.resize_with(resource + 1, Users::default);
        }
        let users = &mut self.users[resource];
        if users.writer.is_none() && users.readers.is_empty() {
            self.touched.push(resource);
        }
        let mut follow = |earlier: Node, needs_result: bool| {
            if earlier != node {
                let delay = if needs_result { self.nodes[earlier].latency } else { 0 };
                self.successors[earlier].push((node, delay));
                self.nodes[node].waits_for += 1;
            }
        };
        let is_memory = resource < super::MEMORIES;
        users.writer.inspect(|&writer| follow(writer, role == Role::Read && !is_memory));
        match role {
            Role::Read => users.readers.push(node),
            Role::Write => {
                users.readers.drain(..).for_each(|reader| follow(reader, false));
                users.writer = Some(node);
            }
        }
    }

    /// The order in which `choose` takes the candidates. It gives the position of one among them.
    /// The graph is then empty.
    pub fn order(&mut self, mut choose: impl FnMut(&[Candidate]) -> usize) -> Vec<Node> {
        for resource in self.touched.drain(..) {
            self.users[resource].writer = None;
            self.users[resource].readers.clear();
        }
        let mut nodes = std::mem::take(&mut self.nodes);
        for node in (0..nodes.len()).rev() {
            let behind =
                self.successors[node].iter().map(|&(next, delay)| delay + nodes[next].height);
            nodes[node].height = behind.max().unwrap_or(0) + latency::ISSUE;
        }
        let candidate = |node| Candidate { node, urgency: Default::default() };
        let mut ready: Vec<Candidate> =
            (0..nodes.len()).filter(|&it| nodes[it].waits_for == 0).map(candidate).collect();
        let (mut order, mut now) = (Vec::with_capacity(nodes.len()), 0);
        while !ready.is_empty() {
            for Candidate { node, urgency } in &mut ready {
                *urgency = (nodes[*node].ready_at.max(now), Reverse(nodes[*node].height), *node);
            }
            let Candidate { node, urgency: (start, ..) } = ready.swap_remove(choose(&ready));
            now = start + latency::ISSUE;
            for (next, delay) in self.successors[node].drain(..) {
                let data = &mut nodes[next];
                (data.ready_at, data.waits_for) =
                    (data.ready_at.max(start + delay), data.waits_for - 1);
                ready.extend((data.waits_for == 0).then(|| candidate(next)));
            }
            order.push(node);
        }
        order
    }
}

/// The position of the candidate with the least key.
pub(super) fn least<K: Ord>(candidates: &[Candidate], key: impl Fn(&Candidate) -> K) -> usize {
    (0..candidates.len()).min_by_key(|&position| key(&candidates[position])).unwrap_or(0)
}
