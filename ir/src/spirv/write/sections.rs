//! All of a module that stands outside its functions. Each type, constant and capability comes once.

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module, ModuleHeader, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, MemoryModel, Op as Spv,
    StorageClass, Word,
};
use rustc_hash::FxHashMap;

use super::{Api, ids};
use crate::{Scalar, Type};

#[derive(Clone, Debug)]
pub(super) struct Sections {
    pub api: Api,
    pub module: Module,
    /// The variable of each built-in that has been read.
    pub inputs: Vec<(BuiltIn, Word)>,
    /// It is the least that has all that is used.
    minor_version: u8,
    next_id: Word,
    declared: FxHashMap<(Spv, Option<Word>, Vec<Operand>), Word>,
}

fn plain(op: Spv, operands: impl Into<Vec<Operand>>) -> Instruction {
    Instruction::new(op, None, None, operands.into())
}

fn add_once(section: &mut Vec<Instruction>, instruction: Instruction) {
    if section.iter().all(|known| known.operands != instruction.operands) {
        section.push(instruction);
    }
}

impl Sections {
    /// The id of the API's set of built-in functions.
    pub const BUILT_INS: Word = 1;

    pub fn new(api: Api) -> Self {
        use Capability::*;
        let (functions, addressing, memory, minor_version, capabilities): (_, _, _, _, &[_]) =
            match api {
                Api::OpenCl => (
                    "OpenCL.std",
                    AddressingModel::Physical64,
                    MemoryModel::OpenCL,
                    0,
                    &[Addresses, Kernel],
                ),
                Api::Vulkan => (
                    "GLSL.std.450",
                    AddressingModel::PhysicalStorageBuffer64,
                    MemoryModel::Vulkan,
                    5,
                    &[Shader, PhysicalStorageBufferAddresses, VulkanMemoryModel],
                ),
            };
        let (mut module, (inputs, declared)) = (Module::new(), Default::default());
        let import = Instruction::new(
            Spv::ExtInstImport,
            None,
            Some(Self::BUILT_INS),
            vec![functions.into()],
        );
        module.ext_inst_imports.push(import);
        module.memory_model = Some(plain(Spv::MemoryModel, [addressing.into(), memory.into()]));
        let mut sections =
            Self { api, module, inputs, minor_version, next_id: Self::BUILT_INS + 1, declared };
        sections.require(capabilities);
        sections
    }

    pub fn words(&self) -> Vec<u32> {
        let mut header = ModuleHeader::new(self.next_id);
        header.set_version(1, self.minor_version);
        Module { header: Some(header), ..self.module.clone() }.assemble()
    }

    pub fn id(&mut self) -> Word {
        self.next_id += 1;
        self.next_id - 1
    }

    pub fn require(&mut self, capabilities: &[Capability]) {
        for &capability in capabilities {
            add_once(&mut self.module.capabilities, plain(Spv::Capability, [capability.into()]));
        }
    }

    pub fn require_extension(&mut self, name: &str, capabilities: &[Capability]) {
        add_once(&mut self.module.extensions, plain(Spv::Extension, [name.into()]));
        self.require(capabilities);
    }

    pub fn require_version(&mut self, minor: u8, capabilities: &[Capability]) {
        self.minor_version = self.minor_version.max(minor);
        self.require(capabilities);
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, operand: Option<Operand>) {
        let operands = [Operand::IdRef(id), decoration.into()].into_iter().chain(operand);
        self.module.annotations.push(plain(Spv::Decorate, Vec::from_iter(operands)));
    }

    pub fn execution_mode(&mut self, entry: Word, mode: ExecutionMode, numbers: &[u32]) {
        let numbers = numbers.iter().copied().map(Operand::LiteralBit32);
        let operands = [Operand::IdRef(entry), mode.into()].into_iter().chain(numbers);
        self.module.execution_modes.push(plain(Spv::ExecutionMode, Vec::from_iter(operands)));
    }

    pub fn name(&mut self, id: Word, name: &str) {
        self.module.debug_names.push(plain(Spv::Name, [Operand::IdRef(id), name.into()]));
    }

    /// A type or a constant.
    pub fn declare(&mut self, op: Spv, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = (op, ty, operands);
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.id();
        self.module.types_global_values.push(Instruction::new(op, ty, Some(id), key.2.clone()));
        self.declared.insert(key, id);
        id
    }

    pub fn void(&mut self) -> Word {
        self.declare(Spv::TypeVoid, None, Vec::new())
    }

    /// A number or a boolean, or a vector of a length that SPIR-V has.
    pub fn number(&mut self, ty: Type) -> Word {
        let (element, bits) = (ty.element(), Operand::LiteralBit32(ty.element().bits()));
        let is_shader = self.api == Api::Vulkan;
        self.require(match element {
            Scalar::I8 if is_shader => &[Capability::Int8, Capability::StorageBuffer8BitAccess],
            Scalar::I16 if is_shader => &[Capability::Int16, Capability::StorageBuffer16BitAccess],
            Scalar::F16 if is_shader => {
                &[Capability::Float16, Capability::StorageBuffer16BitAccess]
            }
            Scalar::I8 => &[Capability::Int8],
            Scalar::I16 => &[Capability::Int16],
            Scalar::I64 => &[Capability::Int64],
            Scalar::F16 => &[Capability::Float16, Capability::Float16Buffer],
            Scalar::F64 => &[Capability::Float64],
            _ => &[],
        });
        let scalar = match element {
            Scalar::Bool => self.declare(Spv::TypeBool, None, Vec::new()),
            _ if element.is_float() => self.declare(Spv::TypeFloat, None, vec![bits]),
            _ => self.declare(Spv::TypeInt, None, vec![bits, Operand::LiteralBit32(0)]),
        };
        if !ty.is_vector() {
            return scalar;
        }
        self.require(if ty.len() > 4 { &[Capability::Vector16] } else { &[] });
        self.declare(
            Spv::TypeVector,
            None,
            vec![Operand::IdRef(scalar), Operand::LiteralBit32(ty.len() as u32)],
        )
    }

    pub fn array(&mut self, element: Word, len: u32) -> Word {
        let len = self.constant(Scalar::I32.into(), len.max(1).into());
        self.declare(Spv::TypeArray, None, ids(&[element, len]))
    }

    pub fn structure(&mut self, members: &[Word]) -> Word {
        self.declare(Spv::TypeStruct, None, ids(members))
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.declare(Spv::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }

    pub fn pointer_to(&mut self, class: StorageClass, ty: Type) -> Word {
        let pointee = self.number(ty);
        self.pointer(class, pointee)
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Word {
        let id = Some(self.number(ty));
        match ty.element() {
            element if ty.is_vector() => {
                let element = self.constant(element.into(), bits);
                self.declare(Spv::ConstantComposite, id, ids(&vec![element; ty.len()]))
            }
            Scalar::Bool if bits == 0 => self.declare(Spv::ConstantFalse, id, Vec::new()),
            Scalar::Bool => self.declare(Spv::ConstantTrue, id, Vec::new()),
            element => self.declare(Spv::Constant, id, vec![literal(element, bits)]),
        }
    }

    /// One of module scope.
    pub fn variable(&mut self, class: StorageClass, pointee: Word, content: Option<Word>) -> Word {
        let (ty, id) = (self.pointer(class, pointee), self.id());
        let operands = std::iter::once(class.into()).chain(content.map(Operand::IdRef)).collect();
        self.module.types_global_values.push(Instruction::new(
            Spv::Variable,
            Some(ty),
            Some(id),
            operands,
        ));
        id
    }

    pub fn input(&mut self, built_in: BuiltIn, ty: Type) -> Word {
        if let Some(&(_, id)) = self.inputs.iter().find(|(known, _)| *known == built_in) {
            return id;
        }
        let pointee = self.number(ty);
        let id = self.variable(StorageClass::Input, pointee, None);
        self.decorate(id, Decoration::BuiltIn, Some(built_in.into()));
        if self.api == Api::OpenCl {
            self.decorate(id, Decoration::Constant, None);
        }
        self.inputs.push((built_in, id));
        id
    }
}

pub(super) fn literal(ty: Scalar, bits: u64) -> Operand {
    match ty.bits() {
        64 => Operand::LiteralBit64(bits),
        _ => Operand::LiteralBit32((bits & ty.mask()) as u32),
    }
}
