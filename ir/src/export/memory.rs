//! Pointers, and the accesses through them.
//!
//! The IR lets a pointer stray outside its object, and turn into a 32-bit number and back. C allows
//! neither, so a pointer is held as an integer. Where its object, its *root*, is known, that is the
//! offset into it. Otherwise it is a *number*: the address in global memory, and elsewhere the
//! object's position above the offset. A generic pointer cannot stray, and is held as it is.

use cranelift_entity::SecondaryMap;

use super::Writer;
use super::arithmetic::{signed, unsigned};
use super::prelude::Definition;
use super::spelling::{element_name, grouped, is_native, native_name};
use crate::analysis::Cfg;
use crate::{Atomic, Kernel, Op, Origin, Scalar, Space, Type, Value};

/// The bits of a local or private number that hold the offset.
const OFFSET_BITS: u32 = 24;

/// What is known of a pointer's object. It only ever moves down this list.
#[derive(Clone, Copy, Default, PartialEq)]
enum Root {
    #[default]
    Unseen,
    Known(Value),
    Any,
}

pub(super) struct Roots(SecondaryMap<Value, Root>);

impl Roots {
    pub fn new(kernel: &Kernel, cfg: &Cfg) -> Self {
        let mut roots = Self(SecondaryMap::new());
        for value in kernel.values().filter(|&value| !kernel.is_computed(value)) {
            roots.0[value] = if is_object(kernel, value) { Root::Known(value) } else { Root::Any };
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in cfg.order().iter().map(|&block| &kernel.blocks[block]) {
                for (inst, result) in block.insts.iter().filter_map(|i| Some((i, i.result?))) {
                    changed |= match (inst.op, &inst.operands[..]) {
                        (Op::Offset, &[pointer, _]) => roots.meet(result, roots.0[pointer]),
                        (Op::Select, &[_, x, y]) => {
                            roots.meet(result, roots.0[x]) | roots.meet(result, roots.0[y])
                        }
                        _ => roots.meet(result, Root::Any),
                    };
                }
                for edge in block.terminator.edges() {
                    for (phi, value) in kernel.copies(edge) {
                        changed |= roots.meet(phi, roots.0[value]);
                    }
                }
            }
        }
        roots
    }

    fn meet(&mut self, value: Value, root: Root) -> bool {
        let old = self.0[value];
        self.0[value] = if old == Root::Unseen || old == root { root } else { Root::Any };
        self.0[value] != old
    }

    pub fn of(&self, value: Value) -> Option<Value> {
        if let Root::Known(root) = self.0[value] { Some(root) } else { None }
    }
}

fn is_object(kernel: &Kernel, value: Value) -> bool {
    kernel.ty(value).space().is_some_and(|space| space != Space::Generic)
        && matches!(
            kernel.origin(value),
            Origin::Parameter(_) | Origin::Array { .. } | Origin::Table { .. }
        )
}

/// Arrays and tables suit the widest element at least.
fn aligned(alignment: u32) -> String {
    format!("__attribute__((aligned({})))", alignment.max(Kernel::DEFAULT_ALIGNMENT))
}

/// A place in memory, as the arguments of an access macro.
struct Place {
    space: &'static str,
    base: String,
    bytes: String,
}

impl Writer<'_> {
    /// The definitions of the tables, which stand before the kernel, and of the arrays.
    pub(super) fn objects(&mut self) -> (String, Vec<String>) {
        let (mut tables, mut arrays) = (String::new(), Vec::new());
        let used: Vec<Value> = self.kernel.values().filter(|&value| self.uses[value] > 0).collect();
        for value in used {
            match (self.kernel.origin(value), self.kernel.table(value)) {
                (Origin::Table { number, alignment }, Some(bytes)) => {
                    let name = format!("ir_{}_table{number}", self.unit.name);
                    let row = |row: &[u8]| row.iter().map(|byte| format!(" {byte},")).collect();
                    let rows: Vec<String> = bytes.chunks(16).map(row).collect();
                    let (size, rows) = (bytes.len().max(1), rows.join("\n   "));
                    let aligned = aligned(alignment);
                    tables += &format!(
                        "constant uchar {name}[{size}] {aligned} = {{\n   {rows}\n}};\n\n"
                    );
                    self.texts[value] = name;
                }
                (Origin::Array { bytes, alignment, .. }, _) => {
                    let name = format!("array{}", arrays.len());
                    let (element, size, alignment) = match self.kernel.struct_of(value) {
                        Some(members) => {
                            let widest =
                                members.0.iter().fold(alignment, |most, ty| most.max(ty.bytes()));
                            (self.struct_name(members), members.bytes(), widest)
                        }
                        None => ("uint".into(), 4, alignment),
                    };
                    let array = format!(
                        "{element} {name}[{}] {}",
                        bytes.div_ceil(size).max(1),
                        aligned(alignment)
                    );
                    arrays.push(match self.kernel.ty(value).space() {
                        Some(Space::Local) => format!("local {array};"),
                        _ => format!("{array} = {{0}};"),
                    });
                    self.texts[value] = name;
                }
                _ => {}
            }
        }
        (tables, arrays)
    }

    /// The objects that a pointer of this type may point into.
    fn candidates(&self, ty: Type) -> Vec<Value> {
        let is_candidate =
            |&v: &Value| self.uses[v] > 0 && self.kernel.ty(v) == ty && is_object(self.kernel, v);
        self.kernel.values().filter(is_candidate).collect()
    }

    pub(super) fn number(&mut self, root: Value, pointer: Value) -> String {
        let ty = self.kernel.ty(root);
        let start = if ty.space() == Some(Space::Global) {
            format!("(ulong){}", self.texts[root])
        } else {
            let earlier = self.candidates(ty).into_iter().take_while(|&other| other != root);
            format!("{:#x}u", (earlier.count() + 1) << OFFSET_BITS)
        };
        if pointer == root { start } else { format!("{start} + {}", grouped(self.held(pointer))) }
    }

    pub(super) fn offset(&mut self, pointer: Value, bytes: Value, result: Value) -> String {
        if self.kernel.ty(pointer).space() == Some(Space::Generic) {
            return format!("{} + as_long({})", grouped(self.value(pointer)), self.value(bytes));
        }
        if self.roots.of(result) == Some(pointer) {
            return self.value(bytes);
        }
        format!("{} + {}", grouped(self.value_for(result, pointer)), grouped(self.value(bytes)))
    }

    fn place(&mut self, pointer: Value) -> Place {
        let (ty, held) = (self.kernel.ty(pointer), self.held(pointer));
        let (space, root) = match (ty.space(), self.roots.of(pointer)) {
            (Some(Space::Argument(position)), _) => {
                ("global", Some(self.kernel.parameters()[usize::from(position)].value))
            }
            (Some(Space::Generic), _) => ("generic", None),
            (Some(Space::Local), root) => ("local", root),
            (Some(Space::Private), root) => ("private", root),
            (_, Some(root)) if self.kernel.table(root).is_some() => ("constant", Some(root)),
            (Some(Space::Global) | None, root) => ("global", root),
        };
        if let Some(root) = root {
            return Place { space, base: self.texts[root].clone(), bytes: held };
        }
        if matches!(space, "global" | "generic") {
            return Place { space, base: held, bytes: "0".into() };
        }
        let (number, candidates) = (grouped(held), self.candidates(ty));
        let mut base = String::new();
        for (position, &object) in (1..).zip(&candidates) {
            let start = format!("({space} char *){}", self.texts[object]);
            base += &match position < candidates.len() {
                true => format!("{number} >> {OFFSET_BITS} == {position} ? {start} : "),
                false => start,
            };
        }
        let bytes = format!("{number} & {:#x}", (1 << OFFSET_BITS) - 1);
        Place { space, base: if base.is_empty() { "0".into() } else { base }, bytes }
    }

    /// The lvalue of a native type that is `skip` bytes after `place`.
    fn access(&mut self, place: &Place, name: String, alignment: u32, skip: u32) -> String {
        let Place { space, base, bytes } = place;
        let bytes =
            if skip == 0 { bytes.clone() } else { format!("{} + {skip}", grouped(bytes.clone())) };
        let access = format!("{}({name}, {base}, {bytes})", space.to_uppercase());
        self.prelude.extend([Definition::Space(space), Definition::Access { name, alignment }]);
        access
    }

    /// One lvalue for a native type, else one for each element.
    fn accesses(&mut self, place: &Place, ty: Type) -> Vec<String> {
        let size = ty.element().bytes();
        if is_native(ty) {
            return vec![self.access(place, native_name(ty), size, 0)];
        }
        let name = element_name(ty.element());
        (0..ty.len() as u32)
            .map(|index| self.access(place, name.into(), size, index * size))
            .collect()
    }

    /// A write to a table traps, but has to compile.
    fn writable_place(&mut self, pointer: Value) -> Place {
        match self.place(pointer) {
            Place { space: "constant", base, bytes } => {
                Place { space: "global", base: format!("(ulong){base}"), bytes }
            }
            place => place,
        }
    }

    /// A pointer of C to the place, in its own space.
    pub(super) fn address(&mut self, pointer: Value, pointee: &str) -> String {
        let Place { space, base, bytes } = self.writable_place(pointer);
        match (grouped(base), grouped(bytes)) {
            (base, bytes) if bytes == "0" => format!("({space} {pointee} *){base}"),
            (base, bytes) => format!("({space} {pointee} *)(({space} char *){base} + {bytes})"),
        }
    }

    pub(super) fn generic(&mut self, pointer: Value) -> String {
        self.prelude.insert(Definition::Generic);
        format!("(ir_generic)({})", self.address(pointer, "char"))
    }

    /// The number of the place that a generic pointer has in the space of `ty`, or else 0.
    pub(super) fn specific(&mut self, pointer: Value, ty: Type) -> String {
        let space = ty.space().unwrap_or(Space::Global);
        let cast = format!("to_{space}({})", self.value(pointer));
        if space == Space::Global {
            return format!("(ulong){cast}");
        }
        // Its object is the one that starts nearest below it.
        let mut starts = String::new();
        let objects = self.candidates(ty);
        let distance = |writer: &Self, object| {
            format!("(uint)((ulong){cast} - (ulong){})", writer.texts[object])
        };
        let least = objects.iter().map(|&object| distance(self, object));
        let least = least.reduce(|x, y| format!("min({x}, {y})")).unwrap_or_default();
        for object in objects {
            let (start, distance) = (self.number(object, object), distance(self, object));
            starts += &format!("{distance} == {least} ? {start} + {distance} : ");
        }
        format!("{cast} == 0 ? 0u : {starts}0u")
    }

    pub(super) fn load(&mut self, pointer: Value, ty: Type) -> String {
        if ty.space() == Some(Space::Generic) {
            return format!("({}){}", self.type_name(ty), self.load(pointer, Scalar::I64.into()));
        }
        if let Some(access) = self.member(pointer, ty).or_else(|| self.plain_access(pointer, ty)) {
            return access;
        }
        let place = self.place(pointer);
        let mut accesses = self.accesses(&place, ty);
        if is_native(ty) { accesses.remove(0) } else { self.vector(ty, &accesses) }
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value) -> String {
        if self.kernel.ty(value).space() == Some(Space::Generic) {
            let place = self.writable_place(pointer);
            let target = self.access(&place, "ulong".into(), 8, 0);
            return format!("{target} = (ulong){}", grouped(self.value(value)));
        }
        if let Some(member) = self.member(pointer, self.kernel.ty(value)) {
            return format!("{member} = {}", self.value(value));
        }
        if let Some(store) = self.plain_store(pointer, value) {
            return store;
        }
        let (place, ty) = (self.writable_place(pointer), self.kernel.ty(value));
        let stores = self.accesses(&place, ty).into_iter().enumerate().map(|(index, target)| {
            let part = if is_native(ty) { self.value(value) } else { self.element(value, index) };
            format!("{target} = {part}")
        });
        stores.collect::<Vec<_>>().join("; ")
    }

    pub(super) fn atomic(&mut self, op: Atomic, pointer: Value, data: &[Value]) -> String {
        let (ty, name) = (self.kernel.ty(data[0]), op.name());
        let data = data.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ");
        if op.is_float() {
            let (name, target) = (&name[1..], self.address(pointer, "atomic_float"));
            return format!("atomic_fetch_{name}_explicit({target}, {data}, memory_order_relaxed)");
        }
        let is_wide = ty.element() == Scalar::I64;
        self.prelude.extend(is_wide.then_some(Definition::WideAtomics));
        let (place, family) =
            (self.writable_place(pointer), if is_wide { "atom" } else { "atomic" });
        if matches!(op, Atomic::SMin | Atomic::SMax) {
            let target = self.access(&place, ty.opencl_name(), ty.bytes(), 0);
            return unsigned(
                ty,
                &format!("{family}_{}(&{target}, {})", &name[1..], signed(ty, &data)),
            );
        }
        let target = self
            .plain_address(pointer, ty)
            .unwrap_or_else(|| format!("&{}", self.access(&place, native_name(ty), ty.bytes(), 0)));
        format!("{family}_{}({target}, {data})", name.trim_start_matches('u'))
    }
}
