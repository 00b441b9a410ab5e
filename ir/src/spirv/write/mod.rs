//! Writes kernels as SPIR-V for OpenCL. The folder `shader` has what differs for Vulkan.
//!
//! Invariants:
//! - Each block is one block, and each phi a phi, whatever the graph. Only a second edge to a block with
//!   phis gets a block of its own.
//! - Wherever the interpreter does not trap, the module has one meaning.
//! - A value is its *parts*: itself, or its elements if SPIR-V has no vector of that length.
//! - A pointer points to bytes until it is used, and may stray meanwhile.

mod arithmetic;
mod collective;
mod control;
mod memory;
mod sections;
mod shader;
mod signature;
mod vectors;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Capability, Op as Spv, OpenclStd100Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Result, unsupported};
use crate::{Binary, Feature, Features, Inst, Kernel, Op, Origin, Scalar, Space, Type, Value};
use sections::Sections;
pub use shader::{Shader, ShaderLaunch};

/// A SPIR-V module of any number of kernels.
#[derive(Clone, Debug)]
pub struct SpirvModule {
    sections: Sections,
    /// The widest float that the device has.
    widest: Scalar,
}

impl SpirvModule {
    /// An empty one, for a device that has doubles or for one that has none. There, quotients and roots
    /// need the build option `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub fn new(has_doubles: bool) -> Self {
        let widest = if has_doubles { Scalar::F64 } else { Scalar::F32 };
        Self { sections: Sections::new(Api::OpenCl), widest }
    }

    /// What a kernel may use, if the module is to be built as OpenCL C 1.2.
    pub fn features() -> Features {
        Features::ALL - Feature::GenericPointers - Feature::GenericCasts - Feature::Images
    }

    /// Appends a verified kernel as `name`.
    ///
    /// # Errors
    /// If it has something that cannot be written. The module is then of no further use.
    pub fn add(&mut self, name: &str, kernel: &Kernel) -> Result<()> {
        if kernel.parameters().iter().any(|parameter| parameter.opaque().is_some()) {
            return Err(unsupported("writing an image or a sampler"));
        }
        require_plain_values(kernel)?;
        let (kernel, mut functions) = (&*kernel.with_portable_calls(), Vec::new());
        for function in &kernel.functions {
            let id = Writer::new(self, kernel, &function.body, &functions).function(function)?;
            functions.push(id);
        }
        Writer::new(self, kernel, kernel, &functions).kernel(name)
    }

    /// The binary.
    pub fn bytes(&self) -> Vec<u8> {
        self.sections.words().into_iter().flat_map(u32::to_le_bytes).collect()
    }
}

/// Who takes a module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Api {
    OpenCl,
    Vulkan,
}

impl Api {
    /// The type of each part.
    fn part_of(self, ty: Type) -> Type {
        match (ty.len(), self) {
            (2..=4, _) | (8 | 16, Self::OpenCl) => ty,
            _ => ty.element().into(),
        }
    }

    fn part_count(self, ty: Type) -> usize {
        ty.len() / self.part_of(ty).len()
    }

    /// The type that holds one of the IR's. A shader's pointers are numbers.
    fn held(self, ty: Type) -> Type {
        match (self, ty.space()) {
            (Self::Vulkan, Some(_)) => ty.element().as_integer().into(),
            _ => ty,
        }
    }
}

type Parts = Vec<Word>;

/// Writes one kernel or function.
struct Writer<'a> {
    module: &'a mut SpirvModule,
    api: Api,
    /// The kernel that has the functions.
    unit: &'a Kernel,
    /// The ids of those that are written.
    functions: &'a [Word],
    body: &'a Kernel,
    /// The global pointers that can only point into tables, which SPIR-V keeps in a space of their own.
    in_tables: FxHashSet<Value>,
    values: FxHashMap<Value, Parts>,
    /// What must open the first block.
    variables: Vec<Instruction>,
    /// The instructions of the block at hand.
    code: Vec<Instruction>,
    /// The arguments of the next print.
    printed: Vec<Word>,
    /// What only a shader has.
    frame: shader::Frame,
}

fn ids(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

impl<'a> Writer<'a> {
    fn new(
        module: &'a mut SpirvModule,
        unit: &'a Kernel,
        body: &'a Kernel,
        functions: &'a [Word],
    ) -> Self {
        let (api, (values, variables, code, frame)) = (module.sections.api, Default::default());
        let in_tables =
            if api == Api::OpenCl { memory::in_tables(body) } else { FxHashSet::default() };
        Self {
            module,
            api,
            unit,
            functions,
            body,
            in_tables,
            values,
            variables,
            code,
            printed: Vec::new(),
            frame,
        }
    }

    fn ty(&self, value: Value) -> Type {
        self.api.held(self.body.ty(value))
    }

    fn sections(&mut self) -> &mut Sections {
        &mut self.module.sections
    }

    /// Appends an instruction with a result.
    fn emit(&mut self, op: Spv, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.sections().id();
        self.code.push(Instruction::new(op, Some(ty), Some(id), operands));
        id
    }

    fn effect(&mut self, op: Spv, operands: Vec<Operand>) {
        self.code.push(Instruction::new(op, None, None, operands));
    }

    /// One that gives numbers or booleans.
    fn op(&mut self, op: Spv, ty: impl Into<Type>, operands: &[Word]) -> Word {
        let ty = self.sections().number(ty.into());
        self.emit(op, ty, ids(operands))
    }

    /// A function of the API's own set, by its number there.
    fn built_in(&mut self, function: u32, ty: Word, operands: Vec<Operand>) -> Word {
        let head = [Operand::IdRef(Sections::BUILT_INS), Operand::LiteralExtInstInteger(function)];
        self.emit(Spv::ExtInst, ty, head.into_iter().chain(operands).collect())
    }

    fn constant(&mut self, ty: impl Into<Type>, bits: u64) -> Word {
        self.sections().constant(ty.into(), bits)
    }

    /// The type of each part of a value that is passed from one function to another.
    fn passed_type(&mut self, ty: Type) -> Result<Word> {
        let class = match ty.element() {
            Scalar::Pointer(_) if ty.is_vector() => {
                return Err(unsupported("writing a vector of pointers"));
            }
            Scalar::Pointer(Space::Global) => StorageClass::CrossWorkgroup,
            Scalar::Pointer(Space::Local) => StorageClass::Workgroup,
            Scalar::Pointer(Space::Private) => StorageClass::Function,
            Scalar::Pointer(Space::Generic) if self.api == Api::OpenCl => {
                self.sections().require(&[Capability::GenericPointer]);
                StorageClass::Generic
            }
            Scalar::Pointer(_) => return Err(unsupported(format_args!("writing a `{ty}`"))),
            _ => return Ok(self.module.sections.number(self.api.part_of(ty))),
        };
        Ok(self.sections().pointer_to(class, Scalar::I8.into()))
    }

    /// The type of each of a value's parts.
    fn type_of(&mut self, value: Value) -> Result<Word> {
        match self.in_tables.contains(&value) {
            true => {
                Ok(self.sections().pointer_to(StorageClass::UniformConstant, Scalar::I8.into()))
            }
            false => self.passed_type(self.ty(value)),
        }
    }

    fn parts(&mut self, value: Value) -> Result<Parts> {
        let (ty, id) = (self.ty(value), self.type_of(value)?);
        let part = match self.body.origin(value) {
            Origin::Undef => self.sections().declare(Spv::Undef, Some(id), Vec::new()),
            Origin::Any | Origin::Constant(0) if ty.space().is_some() => {
                self.sections().declare(Spv::ConstantNull, Some(id), Vec::new())
            }
            Origin::Constant(bits) if ty.space().is_some() => {
                let address = self.constant(Scalar::I64, bits);
                self.emit(Spv::ConvertUToPtr, id, ids(&[address]))
            }
            Origin::Constant(bits) => self.constant(self.api.part_of(ty), bits),
            Origin::Any => self.constant(self.api.part_of(ty), 0),
            _ => return Ok(self.values[&value].clone()),
        };
        Ok(vec![part; self.api.part_count(ty)])
    }

    /// A value that has one part.
    fn whole(&mut self, value: Value) -> Result<Word> {
        Ok(self.parts(value)?[0])
    }

    fn print(&mut self, inst: &Inst) -> Result<()> {
        let [operand] = self.parts(inst.operands[0])?[..] else {
            return Err(unsupported("printing a vector of this length"));
        };
        match inst.op {
            _ if self.api == Api::Vulkan => return Err(unsupported("printing from a shader")),
            Op::Print => {
                let operands = [vec![operand], std::mem::take(&mut self.printed)].concat();
                let ty = self.sections().number(Scalar::I32.into());
                self.built_in(OpenclStd100Op::printf as u32, ty, ids(&operands));
            }
            _ => self.printed.push(operand),
        }
        Ok(())
    }

    fn instruction(&mut self, inst: &Inst) -> Result<()> {
        let (operands, body) = (&inst.operands[..], self.body);
        let is_shader = self.api == Api::Vulkan;
        let parts = match (inst.op, inst.result) {
            (Op::Store, _) if is_shader => return self.shader_store(operands[0], operands[1]),
            (Op::Load, Some(result)) if is_shader => {
                self.shader_load(operands[0], self.ty(result))?
            }
            (Op::Offset, Some(result)) if is_shader => {
                self.elementwise(Op::Binary(Binary::Add), operands, self.ty(result))?
            }
            (Op::Query(query, axis), _) if is_shader => vec![self.shader_query(query, axis)],
            (Op::Store, _) => return self.store(operands[0], operands[1]),
            (Op::Barrier(_) | Op::Fence(_), _) => {
                self.synchronize(inst.op);
                return Ok(());
            }
            (Op::Call(position), _) => self.call(position.into(), operands)?,
            (Op::Generic | Op::Specific | Op::PointsTo(_), _) if is_shader => {
                return Err(unsupported("writing a generic pointer"));
            }
            (Op::Address(_) | Op::Image(_) | Op::Member(_), _) => {
                return Err(unsupported(format_args!("writing `{}`", inst.op)));
            }
            (Op::PrintArgument | Op::Print, _) => return self.print(inst),
            // A `yield` is written with the return that follows it.
            (Op::Yield, _) | (_, None) => return Ok(()),
            (Op::Load, Some(result)) => self.load(operands[0], body.ty(result))?,
            (Op::Offset, Some(result)) => {
                let (ty, base) = (self.type_of(result)?, self.whole(operands[0])?);
                let bytes = self.whole(operands[1])?;
                vec![self.emit(Spv::PtrAccessChain, ty, ids(&[base, bytes]))]
            }
            (Op::Generic, Some(result)) => {
                let (ty, pointer) = (self.type_of(result)?, self.parts_for(None, operands[0])?);
                vec![self.emit(Spv::PtrCastToGeneric, ty, ids(&pointer))]
            }
            (Op::Specific, Some(result)) => vec![self.specific(operands[0], body.ty(result))?],
            (Op::PointsTo(space), _) => {
                let pointer = self.specific(operands[0], Scalar::Pointer(space).into())?;
                let address = self.op(Spv::ConvertPtrToU, Scalar::I64, &[pointer]);
                let null = self.constant(Scalar::I64, 0);
                vec![self.op(Spv::INotEqual, Scalar::Bool, &[address, null])]
            }
            (Op::Atomic(op), Some(result)) => vec![self.atomic(op, operands, body.ty(result))?],
            (Op::Query(query, axis), _) => vec![self.query(query, axis)],
            (Op::SubGroup(op), Some(result)) => self.sub_group(op, operands, body.ty(result))?,
            (Op::Check(_), _) => return Err(unsupported("writing a check of the source")),
            (Op::Math(_), _) if is_shader => return Err(unsupported("writing a math function")),
            (Op::Math(function), Some(result)) => {
                self.elementwise(inst.op, &operands[..function.arity()], body.ty(result))?
            }
            (Op::Dot(op), _) => vec![self.dot(op, operands)?],
            (Op::Bitcast, Some(result)) => self.bitcast(operands[0], self.ty(result))?,
            (Op::Extract, Some(result)) => {
                vec![self.extract(operands[0], operands[1], body.ty(result))?]
            }
            (Op::Insert, _) => self.insert(operands[0], operands[1], operands[2])?,
            (Op::Select, Some(result)) => self.select(operands, result)?,
            (
                Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Compare(_) | Op::Cast(..),
                Some(result),
            ) => self.elementwise(inst.op, operands, body.ty(result))?,
        };
        self.values.extend(inst.result.map(|result| (result, parts)));
        Ok(())
    }
}

fn require_plain_values(kernel: &Kernel) -> Result<()> {
    match kernel.parameters().iter().find_map(|parameter| parameter.size) {
        Some(size) => Err(unsupported(format_args!("writing a parameter of {size} bytes"))),
        None => Ok(()),
    }
}
