//! Writes kernels as OpenCL-flavour SPIR-V.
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
mod signature;
mod vectors;

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{Op as Spv, OpenclStd100Op, StorageClass, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Result, unsupported};
use crate::{Feature, Features, Inst, Kernel, Op, Origin, Scalar, Space, Type, Value};
use sections::Sections;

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
        Self { sections: Sections::new(), widest }
    }

    /// What a kernel may use.
    pub fn features() -> Features {
        Features::ALL - Feature::GenericPointers
    }

    /// Appends a verified kernel as `name`.
    ///
    /// # Errors
    /// If it has something that cannot be written. The module is then of no further use.
    pub fn add(&mut self, name: &str, kernel: &Kernel) -> Result<()> {
        let mut functions = Vec::new();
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

type Parts = Vec<Word>;

/// Writes one kernel or function.
struct Writer<'a> {
    module: &'a mut SpirvModule,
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
}

fn ids(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

/// The type of each part.
fn part_of(ty: Type) -> Type {
    if matches!(ty.len(), 2 | 3 | 4 | 8 | 16) { ty } else { ty.element().into() }
}

fn part_count(ty: Type) -> usize {
    ty.len() / part_of(ty).len()
}

impl<'a> Writer<'a> {
    fn new(
        module: &'a mut SpirvModule,
        unit: &'a Kernel,
        body: &'a Kernel,
        functions: &'a [Word],
    ) -> Self {
        let (in_tables, (values, variables, code)) = (memory::in_tables(body), Default::default());
        Self { module, unit, functions, body, in_tables, values, variables, code }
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

    fn built_in(&mut self, function: OpenclStd100Op, ty: Word, operands: Vec<Operand>) -> Word {
        let head =
            [Operand::IdRef(Sections::OPENCL), Operand::LiteralExtInstInteger(function as u32)];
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
            Scalar::Pointer(_) => return Err(unsupported(format_args!("writing a `{ty}`"))),
            _ => return Ok(self.sections().number(part_of(ty))),
        };
        Ok(self.sections().pointer_to(class, Scalar::I8.into()))
    }

    /// The type of each of a value's parts.
    fn type_of(&mut self, value: Value) -> Result<Word> {
        match self.in_tables.contains(&value) {
            true => {
                Ok(self.sections().pointer_to(StorageClass::UniformConstant, Scalar::I8.into()))
            }
            false => self.passed_type(self.body.ty(value)),
        }
    }

    fn parts(&mut self, value: Value) -> Result<Parts> {
        let (ty, id) = (self.body.ty(value), self.type_of(value)?);
        let part = match self.body.origin(value) {
            Origin::Undef => self.sections().declare(Spv::Undef, Some(id), Vec::new()),
            Origin::Any | Origin::Constant(0) if ty.space().is_some() => {
                self.sections().declare(Spv::ConstantNull, Some(id), Vec::new())
            }
            Origin::Constant(bits) if ty.space().is_some() => {
                let address = self.constant(Scalar::I64, bits);
                self.emit(Spv::ConvertUToPtr, id, ids(&[address]))
            }
            Origin::Constant(bits) => self.constant(part_of(ty), bits),
            Origin::Any => self.constant(part_of(ty), 0),
            _ => return Ok(self.values[&value].clone()),
        };
        Ok(vec![part; part_count(ty)])
    }

    /// A value that has one part.
    fn whole(&mut self, value: Value) -> Result<Word> {
        Ok(self.parts(value)?[0])
    }

    fn instruction(&mut self, inst: &Inst) -> Result<()> {
        let (operands, body) = (&inst.operands[..], self.body);
        let parts = match (inst.op, inst.result) {
            (Op::Store, _) => return self.store(operands[0], operands[1]),
            (Op::Barrier(_) | Op::Fence(_), _) => {
                self.synchronize(inst.op);
                return Ok(());
            }
            (Op::Call(position), _) => self.call(position.into(), operands)?,
            (Op::Generic | Op::PointsTo(_), _) => {
                return Err(unsupported("writing a generic pointer"));
            }
            // A `yield` is written with the return that follows it.
            (Op::Yield, _) | (_, None) => return Ok(()),
            (Op::Load, Some(result)) => self.load(operands[0], body.ty(result))?,
            (Op::Offset, Some(result)) => {
                let (ty, base) = (self.type_of(result)?, self.whole(operands[0])?);
                let bytes = self.whole(operands[1])?;
                vec![self.emit(Spv::PtrAccessChain, ty, ids(&[base, bytes]))]
            }
            (Op::Atomic(op), Some(result)) => vec![self.atomic(op, operands, body.ty(result))?],
            (Op::Query(query, axis), _) => vec![self.query(query, axis)],
            (Op::SubGroup(op), Some(result)) => self.sub_group(op, operands, body.ty(result))?,
            (Op::Dot(op), _) => vec![self.dot(op, operands)?],
            (Op::Bitcast, Some(result)) => self.bitcast(operands[0], body.ty(result))?,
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
