//! What `ARCHITECTURE.md` says of the source: modules import in one direction, and one folder knows of
//! each generation.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Item, UseTree};

/// Names from the root of a crate, or as written.
type Names = Vec<String>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    /// Its source, less its tests.
    text: String,
    defined: BTreeSet<String>,
    /// Each with the name that it gives, which is `*` for a glob.
    imports: Vec<(String, Names)>,
    /// The paths in its code.
    mentions: BTreeSet<Names>,
}

#[derive(Default)]
struct Crate(BTreeMap<Names, Module>);

fn crates() -> impl Iterator<Item = Crate> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders =
        [root.into(), root.join("host")].map(|folder: PathBuf| folder.read_dir().unwrap());
    let folders = folders.into_iter().flatten().map(|entry| entry.unwrap().path());
    let files =
        folders.flat_map(|folder| ["src/lib.rs", "src/main.rs"].map(|name| folder.join(name)));
    files.filter(|file| file.exists()).map(|file| {
        let mut found = Crate::default();
        found.read(Names::new(), file);
        found
    })
}

fn joined(path: &[String], name: impl ToString) -> Names {
    [path, &[name.to_string()]].concat()
}

impl Module {
    fn import(&mut self, before: &[String], tree: &UseTree) {
        match tree {
            UseTree::Path(path) => self.import(&joined(before, &path.ident), &path.tree),
            UseTree::Name(it) if it.ident == "self" => {
                self.imports.push((before[before.len() - 1].clone(), before.into()));
            }
            UseTree::Name(it) => {
                self.imports.push((it.ident.to_string(), joined(before, &it.ident)))
            }
            UseTree::Rename(it) => {
                self.imports.push((it.rename.to_string(), joined(before, &it.ident)))
            }
            UseTree::Glob(_) => self.imports.push(("*".into(), before.into())),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.import(before, tree)),
        }
    }

    fn mention(&mut self, tokens: TokenStream) {
        let (mut path, mut colons) = (Names::new(), 0);
        for token in tokens {
            match token {
                TokenTree::Punct(sign) if sign.as_char() == ':' => colons += 1,
                TokenTree::Ident(name) => {
                    path.truncate(if std::mem::take(&mut colons) == 2 { path.len() } else { 0 });
                    path.push(name.to_string());
                    // A single word in lower case is likely a variable.
                    if path.len() > 1 || path[0].starts_with(char::is_uppercase) {
                        self.mentions.insert(path.clone());
                    }
                }
                TokenTree::Group(group) => self.mention(group.stream()),
                _ => (path, colons) = (Names::new(), 0),
            }
        }
    }
}

impl Crate {
    fn read(&mut self, path: Names, file: PathBuf) {
        let text = fs::read_to_string(&file).unwrap();
        let text = text.split("#[cfg(test)]\nmod ").next().unwrap().to_owned();
        let mut module = Module::default();
        for item in syn::parse_file(&text).unwrap().items {
            let name = match &item {
                Item::Use(import) => {
                    module.import(&[], &import.tree);
                    continue;
                }
                Item::Mod(child) if child.content.is_none() => {
                    let folder = file.with_file_name(child.ident.to_string());
                    let files = [folder.with_extension("rs"), folder.join("mod.rs")];
                    let file = files.into_iter().find(|file| file.exists()).unwrap();
                    self.read(joined(&path, &child.ident), file);
                    continue;
                }
                Item::Const(it) => Some(&it.ident),
                Item::Enum(it) => Some(&it.ident),
                Item::Fn(it) => Some(&it.sig.ident),
                Item::Struct(it) => Some(&it.ident),
                Item::Trait(it) => Some(&it.ident),
                Item::Type(it) => Some(&it.ident),
                _ => None,
            };
            module.defined.extend(name.map(ToString::to_string));
            module.mention(item.to_token_stream());
        }
        self.0.insert(path, Module { file, text, ..module });
    }

    /// The module that defines what a path names, through any re-exports. `None` for another crate.
    fn resolve(&self, from: &[String], path: &[String], depth: u32) -> Option<Names> {
        let Some((first, rest)) = path.split_first() else { return Some(from.into()) };
        let (module, child) = (&self.0[from], joined(from, first));
        // What a macro defines is known only by the path that leads to it.
        let within = |inner: &[String]| self.resolve(inner, rest, depth).or(Some(inner.into()));
        let imported = |(name, target): &(String, Names)| {
            let target = match &**name {
                "*" if depth < 4 => {
                    return self.resolve(&self.resolve(from, target, 4)?, path, depth + 1);
                }
                // What starts with its own name is of another crate.
                _ if name == first && target[0] != *first => [target, rest].concat(),
                _ => return None,
            };
            self.resolve(from, &target, depth)
        };
        match &**first {
            "crate" => within(&[]),
            "super" => within(&from[..from.len() - 1]),
            "self" => within(from),
            _ if self.0.contains_key(&child) && !rest.is_empty() => within(&child),
            _ if module.defined.contains(first) => Some(from.into()),
            _ => {
                module.imports.iter().rev().find_map(imported).or(self.0.get(&child).map(|_| child))
            }
        }
    }

    /// The imports between siblings that lie on a circle. A module stands for all within it.
    fn circles(&self) -> Vec<String> {
        let mut edges = BTreeMap::new();
        for (from, module) in &self.0 {
            for path in module.imports.iter().map(|(_, path)| path).chain(&module.mentions) {
                let Some(to) = self.resolve(from, path, 0) else { continue };
                let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) else { continue };
                let reason = format!("{} uses {}", module.file.display(), path.join("::"));
                edges.entry([from[..=fork].to_vec(), to[..=fork].to_vec()]).or_insert(reason);
            }
        }
        let leads = |start: &Names, goal: &Names| {
            let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
            while let Some(here) = pending.pop() {
                let next = edges.keys().filter(|[from, _]| from == here).map(|[_, to]| to);
                pending.extend(next.filter(|&to| seen.insert(to)));
            }
            seen.contains(goal)
        };
        edges.iter().filter(|([from, to], _)| leads(to, from)).map(|(_, why)| why.clone()).collect()
    }
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let circles: Vec<_> = crates().flat_map(|found| found.circles()).collect();
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

#[test]
fn a_circle_is_found_through_a_re_export() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("lib.rs", "mod a; mod b; mod c; pub use a::A;"),
        ("a.rs", "pub struct A(crate::b::B);"),
        ("b.rs", "use crate::*; pub struct B(Box<A>);"),
        ("c.rs", "use super::A;"),
    ];
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    let mut found = Crate::default();
    found.read(Names::new(), folder.path().join("lib.rs"));
    assert_eq!(found.circles().len(), 2);
}

#[test]
fn only_its_tables_name_a_generation() {
    let modules: Vec<_> = crates().flat_map(|found| found.0.into_values()).collect();
    let names = |module: &&Module| {
        let mut words = module.text.split(|letter: char| !letter.is_alphanumeric());
        words.any(|word| ["gen9", "skl", "skylake"].contains(&&*word.to_lowercase()))
    };
    let (tables, others): (Vec<_>, Vec<_>) = (modules.iter().filter(names))
        .map(|module| &module.file)
        .partition(|file| file.to_string_lossy().contains("gen-isa/src/isa/"));
    assert!(!tables.is_empty() && others.is_empty(), "{others:#?}");
}
