//! Lowering what makes and follows pointers.

use cranelift_entity::EntityRef;
use genlab_ir::{Binary, Compare, Inst, Op, Origin, Scalar, Space, SubGroup, Value};

use super::lower::{Lowering, Rows};
use super::provenance::Root;
use super::{
    Access, Content, Declared, Input, Kind, ObjectId, Role, Row, TAG_SHIFT, Target, generic_tag,
};

impl Lowering<'_> {
    /// The object that starts at a pointer.
    pub(super) fn object(&mut self, start: Value) -> ObjectId {
        let (kernel, objects) = (&self.checked.kernel, &mut self.flat.objects);
        *self.objects.entry(start).or_insert_with(|| {
            let content = match (kernel.origin(start), kernel.table(start)) {
                (_, Some(bytes)) => Content::Table(bytes.into()),
                (Origin::Array { bytes, .. }, _) => {
                    Content::Array(kernel.ty(start).space().unwrap_or(Space::Private), bytes)
                }
                _ => {
                    let is_theirs = |it: &Declared| matches!(it.content, Content::Variables(_));
                    match objects.iter().find(|(_, it)| is_theirs(it)) {
                        Some((known, _)) => return known,
                        None => Content::Variables(kernel.globals.clone()),
                    }
                }
            };
            objects.push(Declared {
                name: self.checked.names.get(&start).cloned().unwrap_or_default(),
                content,
                alignment: kernel.alignment(start).unwrap_or(1),
                is_written: false,
            })
        })
    }

    pub(super) fn target(&mut self, pointer: Value) -> Target {
        match (self.checked.kernel.ty(pointer).space(), self.provenance.roots[pointer]) {
            (Some(Space::Argument(position)), _) => {
                Target { space: Space::Global, object: Some(ObjectId::new(position.into())) }
            }
            (space, root) => Target {
                space: space.unwrap_or(Space::Global),
                object: if let Root::Object(start) = root {
                    Some(self.object(start))
                } else {
                    None
                },
            },
        }
    }

    /// The same, for a pointer through which something is written.
    pub(super) fn written(&mut self, pointer: Value) -> Target {
        let target = self.target(pointer);
        match target.object {
            Some(object) => self.flat.objects[object].is_written = true,
            None => {
                self.flat.writes_anywhere |= matches!(target.space, Space::Global | Space::Generic)
            }
        }
        target
    }

    /// Whether a pointer has the very bits that it has on the device.
    pub(super) fn is_in_argument(&self, pointer: Value) -> bool {
        let kernel = &self.checked.kernel;
        kernel.ty(pointer).space() == Some(Space::Global)
            && matches!(self.provenance.roots[pointer], Root::Object(start) if kernel.position_of(start).is_some())
    }

    /// A load, a store, an atomic or a block read.
    pub(super) fn access(&mut self, inst: &Inst, operands: &[Rows]) -> Rows {
        let (kernel, pointer, add) =
            (&self.checked.kernel, inst.operands[0], Op::Binary(Binary::Add));
        let ty = kernel.ty(inst.result.unwrap_or_else(|| inst.operands[1]));
        let is_write = matches!(inst.op, Op::Store | Op::Atomic(_));
        let target = if is_write { self.written(pointer) } else { self.target(pointer) };
        let (mut address, mut pitch) = (operands[0][0], ty.element().bytes());
        if let Some(Space::Argument(position)) = kernel.ty(pointer).space() {
            let start = self.rows(kernel.parameters()[usize::from(position)].value)[0];
            address = self.exact(add, Scalar::I64, &[start, address]);
        }
        if let Op::SubGroup(_) = inst.op {
            let lane = self.step(Kind::SubGroup(SubGroup::Lane, Scalar::I32), &[]);
            let bytes = self.exact_with(Op::Binary(Binary::Mul), Scalar::I64, lane, pitch.into());
            address = self.exact(add, Scalar::I64, &[address, bytes]);
            pitch *= self.flat.sub_group_size;
        } else if let Some((start, member)) = self.provenance.members[pointer] {
            let start = self.rows(start)[0];
            self.effect(Kind::Within { member, bytes: ty.bytes() }, &[address, start]);
        }

        let mut rows = Rows::new();
        for index in 0..ty.len() {
            let access = Access { target, ty: ty.element(), displacement: index as u32 * pitch };
            match inst.op {
                Op::Store if self.is_own_garbage(operands[1][index], target) => {
                    if index == 0 {
                        self.effect(Kind::Clear(target, ty.bytes()), &[address]);
                    }
                }
                Op::Store => self.effect(Kind::Store(access), &[address, operands[1][index]]),
                Op::Atomic(op) => {
                    let sources = [address, operands[1][0], operands[operands.len() - 1][0]];
                    rows.push(self.step(Kind::Atomic(op, access), &sources));
                }
                _ => {
                    let kind = Kind::Load { access, is_asked_for: !ty.is_vector() };
                    rows.push(self.step(kind, &[address]));
                }
            }
        }
        rows
    }

    /// Whether a row is what a variable that stayed in memory begins its life with.
    fn is_own_garbage(&self, row: Row, Target { object, .. }: Target) -> bool {
        let (Some(Input::Unset(site, _)), Some(object)) = (self.inputs[row], object) else {
            return false;
        };
        let Declared { name: own, content, .. } = &self.flat.objects[object];
        matches!(content, Content::Array(Space::Private, _))
            && matches!(&self.flat.sites[site].role, Role::Declaration(name) if name == own && !name.is_empty())
    }

    /// To a generic pointer, from one, or to whether it leads into a space.
    pub(super) fn cast_pointer(&mut self, op: Op, types: [Scalar; 2], pointer: Row) -> Row {
        let (wide, null) = (Scalar::I64, self.constant(0));
        let [equal, unequal] = [Compare::Eq, Compare::Ne].map(Op::Compare);
        let space = match (op, types) {
            (Op::PointsTo(space), _)
            | (Op::Generic, [Scalar::Pointer(space), _])
            | (_, [_, Scalar::Pointer(space)]) => space,
            _ => unreachable!("the verifier rejects it"),
        };
        let is_set = self.exact_with(unequal, wide, pointer, 0);
        if op == Op::Generic {
            if space == Space::Global {
                return pointer;
            }
            let tagged = self.exact_with(Op::Binary(Binary::Or), wide, pointer, generic_tag(space));
            return self.exact(Op::Select, wide, &[is_set, tagged, null]);
        }
        let tag = self.exact_with(Op::Binary(Binary::LShr), wide, pointer, TAG_SHIFT.into());
        let is_there = match space {
            // A device's own addresses may have all their high bits set.
            Space::Global => {
                let rank = self.exact_with(Op::Binary(Binary::Sub), wide, tag, 1);
                self.exact_with(Op::Compare(Compare::UGe), wide, rank, 2)
            }
            _ => self.exact_with(equal, wide, tag, generic_tag(space) >> TAG_SHIFT),
        };
        if op != Op::Specific {
            return self.exact(Op::Binary(Binary::And), Scalar::Bool, &[is_there, is_set]);
        }
        let own = self.exact_with(Op::Binary(Binary::And), wide, pointer, types[1].mask());
        self.exact(Op::Select, wide, &[is_there, own, null])
    }
}
