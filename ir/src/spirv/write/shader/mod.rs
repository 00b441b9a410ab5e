//! A kernel and its launch as a Vulkan compute shader.
//!
//! Invariants:
//! - Wherever the interpreter does not trap, the shader has one meaning under Vulkan's rules.
//! - Its one push constant is the address of the *argument block*, which holds the arguments and the tables.
//! - A global pointer is a device address. Local memory is one array of words, private memory is another,
//!   and a pointer into either counts bytes.
//! - The launch is compiled in: its sizes, and those of the local arguments.

mod arithmetic;
mod control;
mod memory;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{
    BuiltIn, Capability, ExecutionMode, ExecutionModel, FunctionControl, Op as Spv, Word,
};

use super::sections::Sections;
use super::{Api, Result, SpirvModule, Writer, unsupported};
use crate::{Axis, Binary, Feature, Features, Kernel, Op, Query, Rounding, Scalar, Step, Unary};

/// A SPIR-V module for Vulkan 1.3, whose entry point is `main`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    /// The module.
    pub spirv: Vec<u8>,
    /// The argument block, with zeros where the arguments go.
    pub block: Vec<u8>,
    /// For each parameter, where its value or its buffer's address goes. Local memory has no place.
    pub slots: Vec<Option<usize>>,
}

/// What a shader is written for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShaderLaunch {
    /// Work-items in each dimension.
    pub global_size: [u32; 3],
    /// Work-items of one work-group in each dimension.
    pub group_size: [u32; 3],
    /// For each parameter, the bytes of local memory that it points to.
    pub local_bytes: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Frame {
    launch: ShaderLaunch,
    /// The arrays of words.
    local: Option<Word>,
    private: Option<Word>,
}

impl Shader {
    /// The most private memory that one may have.
    pub const MAX_PRIVATE_BYTES: u32 = 1 << 16;

    /// What a kernel may use.
    pub fn features() -> Features {
        Features::CORE | Feature::DotProducts
    }

    /// Whether Vulkan has no form of an operation that is exact.
    pub fn lacks(op: Op) -> bool {
        match op {
            Op::Cast(_, rounding) => rounding != Rounding::NearestEven,
            _ => matches!(op, Op::Binary(Binary::FDiv) | Op::Unary(Unary::FSqrt) | Op::Fma),
        }
    }

    /// Writes a verified kernel without calls, whose control flow is that of `steps`.
    ///
    /// # Errors
    /// If it has something that cannot be written.
    pub fn new(kernel: &Kernel, steps: &[Step], launch: ShaderLaunch) -> Result<Self> {
        if let Some(inst) = kernel.insts().find(|inst| Self::lacks(inst.op)) {
            return Err(unsupported(format_args!(
                "`{}` in a shader, where it is not exact,",
                inst.op
            )));
        }
        if let Some(feature) = (kernel.features() - Self::features()).iter().next() {
            return Err(unsupported(format_args!("the feature `{}` in a shader", feature.name())));
        }
        super::require_plain_values(kernel)?;
        let mut module = SpirvModule { sections: Sections::new(Api::Vulkan), widest: Scalar::F32 };
        let mut writer = Writer::new(&mut module, kernel, kernel, &[]);
        writer.frame.launch = launch;
        let (block, slots) = writer.argument_block()?;
        writer.arrays()?;
        let blocks = writer.nested_blocks(steps)?;
        let entry = writer.define(FunctionControl::NONE, &Vec::new(), None, blocks)?;
        writer.entry_point(entry);
        Ok(Self { spirv: module.bytes(), block, slots })
    }
}

impl Writer<'_> {
    fn entry_point(&mut self, entry: Word) {
        let (features, group_size) = (self.body.features(), self.frame.launch.group_size);
        let sections = self.sections();
        let variables = sections
            .module
            .types_global_values
            .iter()
            .filter(|it| it.class.opcode == Spv::Variable);
        let mut operands =
            vec![ExecutionModel::GLCompute.into(), Operand::IdRef(entry), "main".into()];
        operands.extend(variables.filter_map(|variable| variable.result_id).map(Operand::IdRef));
        sections.module.entry_points.push(Instruction::new(Spv::EntryPoint, None, None, operands));
        sections.execution_mode(entry, ExecutionMode::LocalSize, &group_size);

        let floats = [Scalar::F16, Scalar::F32, Scalar::F64].into_iter();
        for float in
            floats.filter(|&float| Feature::of_type(float).is_some_and(|it| features.has(it)))
        {
            for (capability, mode) in [
                (Capability::DenormPreserve, ExecutionMode::DenormPreserve),
                (Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve),
                (Capability::RoundingModeRTE, ExecutionMode::RoundingModeRTE),
            ] {
                sections.require(&[capability]);
                sections.execution_mode(entry, mode, &[float.bits()]);
            }
        }
    }

    pub(super) fn shader_query(&mut self, query: Query, axis: Axis) -> Word {
        let ShaderLaunch { global_size, group_size, .. } = self.frame.launch;
        let (global, local) = (global_size[axis as usize], group_size[axis as usize]);
        let mut known = |number: u32| self.constant(Scalar::I32, number.into());
        let built_in = match query {
            Query::GlobalId => BuiltIn::GlobalInvocationId,
            Query::LocalId => BuiltIn::LocalInvocationId,
            Query::GroupId => BuiltIn::WorkgroupId,
            Query::GlobalSize => return known(global),
            Query::LocalSize => return known(local),
            Query::GroupCount => return known(global / local.max(1)),
            Query::GlobalOffset => return known(0),
            Query::Dimensions => return known(3),
        };
        let (all, id) = (
            self.input(built_in, Scalar::I32.times(3)),
            self.sections().number(Scalar::I32.into()),
        );
        self.member(all, axis as usize, id)
    }
}
