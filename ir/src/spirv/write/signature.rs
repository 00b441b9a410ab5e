//! Kernels and functions, their parameters, and calls.

use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{
    Capability, Decoration, ExecutionMode, ExecutionModel, FunctionControl,
    FunctionParameterAttribute, Op as Spv, StorageClass, Word,
};

use super::{Parts, Result, Writer, ids};
use crate::{Function, Parameter, Scalar, Type, Value};

/// The type and the id of each parameter.
type Parameters = Vec<(Word, Word)>;

impl Writer<'_> {
    fn parameter(&mut self, ty: Word, parameters: &mut Parameters) -> Word {
        let id = self.sections().id();
        parameters.push((ty, id));
        id
    }

    pub(super) fn define(
        &mut self,
        control: FunctionControl,
        parameters: &Parameters,
        result: Option<Type>,
        blocks: Vec<dr::Block>,
    ) -> Result<Word> {
        let returned = self.result_type(result)?;
        let sections = self.sections();
        let types: Vec<_> =
            std::iter::once(returned).chain(parameters.iter().map(|&(ty, _)| ty)).collect();
        let (ty, id) = (sections.declare(Spv::TypeFunction, None, ids(&types)), sections.id());
        let parameter =
            |&(ty, id)| Instruction::new(Spv::FunctionParameter, Some(ty), Some(id), Vec::new());
        sections.module.functions.push(dr::Function {
            def: Some(Instruction::new(
                Spv::Function,
                Some(returned),
                Some(id),
                vec![control.into(), Operand::IdRef(ty)],
            )),
            end: Some(Instruction::new(Spv::FunctionEnd, None, None, Vec::new())),
            parameters: parameters.iter().map(parameter).collect(),
            blocks,
        });
        Ok(id)
    }

    pub(super) fn kernel(mut self, name: &str) -> Result<()> {
        let (body, mut parameters) = (self.body, Parameters::new());
        for &Parameter { value, ref name, .. } in body.parameters() {
            let ty = body.ty(value);
            let parts = if ty.len().is_power_of_two() {
                let id = self.type_of(value)?;
                vec![self.parameter(id, &mut parameters)]
            } else {
                self.packed_vector(ty, &mut parameters)
            };
            self.values.insert(value, parts);
            let (id, sections) = (parameters[parameters.len() - 1].1, self.sections());
            sections.name(id, name);
            if let Some(bytes) = body.alignment(value) {
                sections.decorate(id, Decoration::Alignment, Some(Operand::LiteralBit32(bytes)));
            }
        }
        let blocks = self.blocks(None)?;
        let id = self.define(FunctionControl::NONE, &parameters, None, blocks)?;

        let sections = self.sections();
        let mut entry = vec![ExecutionModel::Kernel.into(), Operand::IdRef(id), name.into()];
        entry.extend(sections.inputs.iter().map(|&(_, variable)| Operand::IdRef(variable)));
        sections.module.entry_points.push(Instruction::new(Spv::EntryPoint, None, None, entry));
        sections.execution_mode(id, ExecutionMode::ContractionOff, &[]);
        if let Some(size) = body.group_size {
            sections.execution_mode(id, ExecutionMode::LocalSize, &size);
        }
        if let Some(lanes) = body.sub_group_size {
            sections.require_version(1, &[Capability::SubgroupDispatch]);
            sections.execution_mode(id, ExecutionMode::SubgroupSize, &[lanes]);
        }
        Ok(())
    }

    /// A kernel takes a vector that SPIR-V lacks or pads as a struct, which has just its bytes.
    fn packed_vector(&mut self, ty: Type, parameters: &mut Parameters) -> Parts {
        let sections = self.sections();
        let element = sections.number(ty.element().into());
        let whole = sections.structure(&vec![element; ty.len()]);
        let pointer = sections.pointer(StorageClass::Function, whole);
        let id = self.parameter(pointer, parameters);
        self.sections().decorate(
            id,
            Decoration::FuncParamAttr,
            Some(FunctionParameterAttribute::ByVal.into()),
        );
        let members = self.emit(Spv::Load, whole, ids(&[id]));
        let elements = (0..ty.len()).map(|index| self.member(members, index, element)).collect();
        self.gathered(elements, ty)
    }

    /// The type of each part of some parameters.
    fn part_types(&mut self, function: &Function, parameters: &[Parameter]) -> Result<Vec<Word>> {
        let types = parameters.iter().map(|parameter| function.body.ty(parameter.value));
        let parts: Vec<_> = types.flat_map(|ty| vec![ty; self.api.part_count(ty)]).collect();
        parts.into_iter().map(|ty| self.passed_type(ty)).collect()
    }

    pub(super) fn function(mut self, function: &Function) -> Result<Word> {
        let (all, mut parameters) = (function.body.parameters(), Parameters::new());
        let (loose, packed) = all.split_at(all.len() - function.packed);
        let loose = self.part_types(function, loose)?.into_iter();
        let mut parts: Parts = loose.map(|ty| self.parameter(ty, &mut parameters)).collect();
        if !packed.is_empty() {
            let members = self.part_types(function, packed)?;
            let ty = self.sections().structure(&members);
            let whole = self.parameter(ty, &mut parameters);
            parts.extend(
                members.into_iter().enumerate().map(|(index, ty)| self.member(whole, index, ty)),
            );
        }
        for &Parameter { value, .. } in all {
            self.values.insert(
                value,
                parts.drain(..self.api.part_count(function.body.ty(value))).collect(),
            );
        }
        let blocks = self.blocks(function.result)?;
        let id = self.define(FunctionControl::DONT_INLINE, &parameters, function.result, blocks)?;
        self.sections().name(id, &format!("function{id}"));
        Ok(id)
    }

    /// A result of several parts is a struct.
    fn result_type(&mut self, result: Option<Type>) -> Result<Word> {
        let Some(ty) = result else { return Ok(self.sections().void()) };
        let part = self.passed_type(ty)?;
        Ok(if self.api.part_of(ty) == ty {
            part
        } else {
            self.sections().structure(&vec![part; ty.len()])
        })
    }

    /// What a function returns where it yields a value, or yields none.
    pub(super) fn returned(&mut self, value: Option<Value>, ty: Type) -> Result<Word> {
        let id = self.result_type(Some(ty))?;
        Ok(match value.map(|value| self.parts_for(None, value)).transpose()?.as_deref() {
            None => self.sections().declare(Spv::Undef, Some(id), Vec::new()),
            Some(&[whole]) => whole,
            Some(parts) => self.emit(Spv::CompositeConstruct, id, ids(parts)),
        })
    }

    pub(super) fn call(&mut self, position: usize, arguments: &[Value]) -> Result<Parts> {
        let (function, mut operands) =
            (&self.unit.functions[position], vec![self.functions[position]]);
        for &argument in arguments {
            operands.extend(self.parts_for(None, argument)?);
        }
        if function.packed > 0 {
            let members = self.part_types(
                function,
                &function.body.parameters()[arguments.len() - function.packed..],
            )?;
            let (ty, packed) = (
                self.sections().structure(&members),
                operands.split_off(operands.len() - members.len()),
            );
            operands.push(self.emit(Spv::CompositeConstruct, ty, ids(&packed)));
        }
        let (returned, ty) =
            (self.result_type(function.result)?, function.result.unwrap_or(Scalar::I32.into()));
        let whole = self.emit(Spv::FunctionCall, returned, ids(&operands));
        if self.api.part_of(ty) == ty {
            return Ok(vec![whole]);
        }
        let part = self.passed_type(ty)?;
        Ok((0..ty.len()).map(|index| self.member(whole, index, part)).collect())
    }
}
