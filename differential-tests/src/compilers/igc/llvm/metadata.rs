//! What the compiler has noted of where a kernel's memory is.
//!
//! It keeps its own state in the module as a tree. Each node is a name, and then values or nodes.

use rustc_hash::FxHashMap;

pub(super) struct Metadata<'t> {
    nodes: FxHashMap<&'t str, &'t str>,
}

impl<'t> Metadata<'t> {
    pub fn new(text: &'t str) -> Self {
        let nodes = text.lines().filter(|line| line.starts_with('!')).filter_map(|line| {
            let (number, fields) = line.split_once(" = !{")?;
            Some((number, fields.strip_suffix('}')?))
        });
        Self { nodes: nodes.collect() }
    }

    fn children(&self, node: &'t str) -> impl Iterator<Item = &'t str> {
        node.split(", ").filter_map(|field| self.nodes.get(field).copied())
    }

    fn descend(&self, node: &'t str, path: &[&str]) -> Option<&'t str> {
        path.iter().try_fold(node, |node, name| {
            self.children(node).find(|child| child.split('"').nth(1) == Some(name))
        })
    }

    /// The keys and values of one of the module's maps.
    fn map(&self, name: &str) -> Vec<(&'t str, &'t str)> {
        let root = self.nodes.get("!IGCMetadata").and_then(|root| self.children(root).next());
        let map = root.and_then(|root| self.descend(root, &[name]));
        let children: Vec<_> = map.into_iter().flat_map(|map| self.children(map)).collect();
        children.chunks_exact(2).map(|pair| (symbol(pair[0]), pair[1])).collect()
    }

    fn list_of(&self, kernel: &str, path: &[&str]) -> Vec<&'t str> {
        let function = self.map("FuncMD").into_iter().find(|(name, _)| *name == kernel);
        let list = function.and_then(|(_, node)| self.descend(node, path));
        list.into_iter().flat_map(|list| self.children(list)).collect()
    }

    /// Where each variable lies in local memory, once that is decided.
    pub fn local_offsets(&self, kernel: &str) -> FxHashMap<&'t str, u64> {
        let entries = self.list_of(kernel, &["localOffsets"]).into_iter();
        let field = |entry, name| self.descend(entry, &[name]);
        entries
            .filter_map(|entry| {
                Some((symbol(field(entry, "m_Var")?), number(field(entry, "m_Offset")?)?))
            })
            .collect()
    }

    /// The same for the buffer of constants.
    pub fn constant_offsets(&self) -> FxHashMap<&'t str, u64> {
        let entries = self.map("inlineProgramScopeOffsets").into_iter();
        entries.filter_map(|(name, offset)| Some((name, number(offset)?))).collect()
    }

    /// For each parameter, its entry in the binding table, if it has one.
    pub fn bindings(&self, kernel: &str) -> Vec<Option<u64>> {
        let entries = self.list_of(kernel, &["resAllocMD", "argAllocMDList"]).into_iter();
        entries.map(|entry| number(self.descend(entry, &["indexType"])?)).collect()
    }
}

fn symbol(node: &str) -> &str {
    node.rsplit_once('@').unwrap_or_default().1
}

fn number(node: &str) -> Option<u64> {
    node.rsplit_once(' ')?.1.parse().ok()
}
