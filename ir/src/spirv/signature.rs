//! A kernel's parameters.

use rspirv::dr;
use rspirv::spirv::Word;
use rustc_hash::FxHashSet;

use super::module::Shape;
use super::{Leaves, Reader, Result, Source, unsupported};
use crate::{Op, Scalar, Space, Type, Value};

/// The OpenCL platform's limit on all of a kernel's arguments.
const MAX_STRUCT_BYTES: u32 = 2048;

impl Reader<'_> {
    /// Declares the parameters, and gives the arguments for the call of the kernel's function.
    pub(super) fn parameters(&mut self, function: &dr::Function) -> Result<Vec<Leaves>> {
        let declared = self.declared_types();
        let (mut arguments, mut taken) = (Vec::new(), FxHashSet::default());
        for (position, source) in function.parameters.iter().map(Source::from).enumerate() {
            self.spend(1)?;
            let is_usable = |name: &&str| crate::text::is_name(name) && !taken.contains(*name);
            let name = self
                .module
                .name(source.id)
                .filter(is_usable)
                .map_or_else(|| format!("arg{position}"), str::to_owned);
            taken.insert(name.clone());
            if let Some(opaque) = self.module.opaque(source.ty)? {
                let handle = u8::try_from(position)
                    .map_err(|_| unsupported("an image after 256 parameters"))?;
                self.kernel.add_parameter(&name, opaque.ty().into(), Some(&opaque.to_string()));
                arguments.push(vec![self.kernel.constant(Scalar::I32, handle.into())]);
                continue;
            }
            let source_type =
                declared.get(position).cloned().or_else(|| self.pointer_type_name(source.ty));

            let ty = self.module.simple(source.ty)?;
            let is_struct = self.module.is_by_value(source.id);
            let passed = match is_struct {
                true => {
                    let bytes = self.module.layout(self.module.pointee(source.ty)?)?.bytes;
                    let Some(vector) = carrier(bytes) else {
                        arguments.push(vec![self.large_struct(
                            &name,
                            bytes,
                            source_type.as_deref(),
                        )?]);
                        continue;
                    };
                    vector
                }
                false => ty.element().times(ty.len().next_power_of_two()),
            };
            let mut value = self.kernel.add_parameter(&name, passed, source_type.as_deref());
            if passed.space() == Some(Space::Local) {
                // What is pointed to need not be a type that the IR has.
                let pointee = self.module.layout(self.module.pointee(source.ty)?);
                let natural = pointee.map_or(1, |layout| layout.alignment);
                self.kernel.align(value, self.module.alignment(source.id, natural)?);
            }
            if is_struct {
                let copy = self.kernel.add_array(Space::Private, passed.bytes());
                self.builder().store(copy, std::mem::replace(&mut value, copy));
            } else if passed != ty {
                let elements = self.elements(value);
                value = self.builder().vector(&elements[..ty.len()]);
            }
            arguments.push(vec![value]);
        }
        Ok(arguments)
    }

    /// Declares one that has no carrier, and gives the address of its copy.
    fn large_struct(&mut self, name: &str, bytes: u32, source_type: Option<&str>) -> Result<Value> {
        if !(1..=MAX_STRUCT_BYTES).contains(&bytes) {
            return Err(unsupported(format_args!(
                "a struct of {bytes} bytes as a kernel's parameter"
            )));
        }
        self.spend(bytes as usize)?;
        let whole = self.kernel.add_struct_parameter(name, bytes as u16, source_type);
        let (copy, mut offset) = (self.kernel.add_array(Space::Private, bytes), 0);
        while offset < bytes {
            let unit = Scalar::INTEGERS[(bytes - offset).ilog2().min(2) as usize];
            let member = self.builder().inst(Op::Member(offset as u16), &[whole], unit);
            let place = self.advance(copy, offset.into());
            self.builder().store(place, member);
            offset += unit.bytes();
        }
        Ok(copy)
    }

    fn declared_types(&self) -> Vec<String> {
        let list = self.module.parameter_types.get(&self.kernel.name[..]);
        let list = list.filter(|list| !list.contains(['"', '\n']));
        list.into_iter().flat_map(|list| list.split_terminator(',')).map(str::to_owned).collect()
    }

    /// SPIR-V's integers have no sign, so a launch file must name an unsigned type itself.
    fn pointer_type_name(&self, ty: Word) -> Option<String> {
        match self.module.layout(self.module.pointee(ty).ok()?).ok()?.shape {
            Shape::Simple(pointee) => Some(pointee.opencl_name() + "*"),
            _ => None,
        }
    }
}

/// The vector that holds the bytes of a struct, if any does.
fn carrier(bytes: u32) -> Option<Type> {
    let unit = Scalar::INTEGERS[bytes.trailing_zeros().min(3) as usize];
    let len = (bytes / unit.bytes()) as usize;
    (1..=Type::MAX_LEN).contains(&len).then(|| unit.times(len))
}
