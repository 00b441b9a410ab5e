//! Reads a kernel from OpenCL-flavour SPIR-V. The folder `write` goes the other way.
//!
//! A struct or array value becomes the list of its scalars and vectors, and
//! variables stay in private memory for the compiler to promote. Modules need not pass `spirv-val`,
//! since Intel's do not always; the result is verified instead.

mod annotations;
mod binary;
mod budget;
mod builtins;
mod checked;
mod components;
mod composite;
mod constants;
mod control;
mod declarations;
mod functions;
mod globals;
mod groups;
mod images;
mod instruction;
mod memory;
mod module;
mod signature;
mod specialize;
mod sub_groups;
mod synchronization;
mod write;

use rspirv::dr::{self, Operand};
use rspirv::spirv::{FPRoundingMode, Op, Word};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Block, Builder, Flaw, Function, Kernel, Rounding, Term, Value, Variables, VerifyError,
};
use checked::Notes;
pub use checked::{Check, Checked, Licence, Reading};
pub use declarations::{Declarations, Synchronization};
use module::Module;
pub use specialize::{SpecializeError, specialize};
pub use synchronization::SyncPoint;
pub use write::{Shader, ShaderLaunch, SpirvModule};

/// How deeply calls and constants may nest. It also ends recursion, which OpenCL forbids.
const MAX_DEPTH: u32 = 64;
/// The most values in a kernel once its calls are inlined.
const MAX_VALUES: usize = 1 << 23;

/// Why a module gives no kernel.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages describe the variants")]
pub enum SpirvError {
    #[error("malformed SPIR-V: {0}")]
    Malformed(String),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("name one of the module's kernels: {}", .0.join(", "))]
    NoSuchKernel(Vec<String>),
    #[error("the SPIR-V is ill-typed: {0}")]
    Invalid(#[from] VerifyError),
}

type Result<T> = std::result::Result<T, SpirvError>;

fn malformed(what: impl ToString) -> SpirvError {
    SpirvError::Malformed(what.to_string())
}

fn unsupported(what: impl ToString) -> SpirvError {
    SpirvError::Unsupported(what.to_string())
}

fn rounding(mode: FPRoundingMode) -> Rounding {
    match mode {
        FPRoundingMode::RTE => Rounding::NearestEven,
        FPRoundingMode::RTZ => Rounding::TowardZero,
        FPRoundingMode::RTP => Rounding::Up,
        FPRoundingMode::RTN => Rounding::Down,
    }
}

impl Kernel {
    /// Reads the kernel called `name` from a SPIR-V module, or with `None` its only one.
    ///
    /// # Errors
    /// If the module is malformed, or the kernel uses something that the IR lacks.
    pub fn from_spirv(bytes: &[u8], name: Option<&str>) -> Result<Self> {
        let parsed = binary::load(bytes)?;
        let module = Module::new(&parsed)?;
        Self::read_entry_point(&module, module.entry_point(name)?)
    }

    /// As [`Self::from_spirv`] without a name, but swaps the ordered and the unordered comparisons.
    ///
    /// # Errors
    /// As that.
    #[cfg(feature = "planted-bugs")]
    pub fn misread_spirv(bytes: &[u8]) -> Result<Self> {
        let mut parsed = binary::load(bytes)?;
        let comparisons = Op::FOrdEqual as u32..=Op::FUnordGreaterThanEqual as u32;
        for inst in parsed.all_inst_iter_mut() {
            let other =
                Some(inst.class.opcode as u32 ^ 1).filter(|code| comparisons.contains(code));
            if let Some(other) = other.and_then(Op::from_u32) {
                let operands = std::mem::take(&mut inst.operands);
                *inst = dr::Instruction::new(other, inst.result_type, inst.result_id, operands);
            }
        }
        let module = Module::new(&parsed)?;
        Self::read_entry_point(&module, module.entry_point(None)?)
    }

    /// Reads every kernel of a SPIR-V module.
    ///
    /// # Errors
    /// As [`Self::from_spirv`], for any of them.
    pub fn all_from_spirv(bytes: &[u8]) -> Result<Vec<Self>> {
        let parsed = binary::load(bytes)?;
        let module = Module::new(&parsed)?;
        let mut names = FxHashSet::default();
        let read = |entry @ (name, _)| match names.insert(name) {
            true => Self::read_entry_point(&module, entry),
            false => Err(malformed(format_args!("two kernels are called `{name}`"))),
        };
        module::entry_points(&parsed).map(read).collect()
    }

    /// A kernel that has the parameters of the one called `name`, and does nothing.
    ///
    /// # Errors
    /// If the module is malformed, or a parameter is of a type that the IR lacks.
    pub fn declared_in_spirv(bytes: &[u8], name: &str) -> Result<Self> {
        let parsed = binary::load(bytes)?;
        let module = Module::new(&parsed)?;
        let (name, id) = module.entry_point(Some(name))?;
        let mut reader = Reader::new(&module, name);
        reader.parameters(module.function(id)?)?;
        let mut kernel = Self::new(name);
        for parameter in reader.kernel.parameters() {
            let (name, source_type) = (&parameter.name, parameter.source_type.as_deref());
            match parameter.size {
                Some(size) => kernel.add_struct_parameter(name, size, source_type),
                None => kernel.add_parameter(name, reader.kernel.ty(parameter.value), source_type),
            };
        }
        Ok(kernel)
    }

    fn read_entry_point(module: &Module<'_>, (name, id): (&str, Word)) -> Result<Self> {
        let (mut kernel, _) = Reader::new(module, name).whole_kernel(id)?;
        kernel.verify().map_err(|error| match error.flaw {
            Flaw::Unsettled => unsupported(
                "a sub-group operation where compilers may differ on which lanes have met",
            ),
            _ => error.into(),
        })?;
        kernel.remove_unused_functions();
        kernel.functions.iter_mut().for_each(|function| function.body.renumber_values());
        kernel.renumber_values();
        Ok(kernel)
    }
}

/// The scalars and vectors of a value, in the order of memory.
type Leaves = Vec<Value>;

struct Reader<'m> {
    module: &'m Module<'m>,
    /// The kernel, or the function that is being read for it.
    kernel: Kernel,
    block: Block,
    variables: Variables,
    /// Constants and module-scope variables, which are made in the entry block on first use.
    globals: FxHashMap<Word, Leaves>,
    /// The values of the call that is being inlined.
    locals: FxHashMap<Word, Leaves>,
    functions: Vec<Function>,
    /// Where each function that has been called is among those, unless it is inlined.
    positions: FxHashMap<Word, Option<u8>>,
    group_size: Option<[u32; 3]>,
    sub_group_size: Option<u32>,
    /// Where each of the program's variables is in their bytes, once one has been used.
    variable_offsets: FxHashMap<Word, u64>,
    variable_bytes: Vec<u8>,
    /// The image or the sampler that each variable holds.
    handles: FxHashMap<Value, Value>,
    /// The local arrays through which a work-group exchanges values, by their sizes.
    exchanges: FxHashMap<u32, Value>,
    depth: u32,
    /// Present if the kernel is read as a [`Checked`].
    notes: Option<Notes>,
}

/// An instruction, or the operation inside an `OpSpecConstantOp`.
#[derive(Clone, Copy)]
struct Source<'m> {
    op: Op,
    id: Word,
    ty: Word,
    operands: &'m [Operand],
}

impl<'m> From<&'m dr::Instruction> for Source<'m> {
    fn from(inst: &'m dr::Instruction) -> Self {
        let (id, ty) = (inst.result_id.unwrap_or(0), inst.result_type.unwrap_or(0));
        Self { op: inst.class.opcode, id, ty, operands: &inst.operands }
    }
}

impl Source<'_> {
    fn id_at(self, index: usize) -> Result<Word> {
        self.operands
            .get(index)
            .and_then(Operand::id_ref_any)
            .ok_or_else(|| self.bad_operand(index))
    }

    fn literal_at(self, index: usize) -> Result<u64> {
        match self.operands.get(index) {
            Some(&(Operand::LiteralBit32(bits) | Operand::LiteralExtInstInteger(bits))) => {
                Ok(bits.into())
            }
            Some(&Operand::LiteralBit64(bits)) => Ok(bits),
            _ => Err(self.bad_operand(index)),
        }
    }

    fn bad_operand(self, index: usize) -> SpirvError {
        malformed(format_args!("operand {index} of Op{:?} %{} does not suit it", self.op, self.id))
    }
}

impl<'m> Reader<'m> {
    /// One that appends to a block of its own, since the entry is for what has module scope.
    fn new(module: &'m Module<'m>, name: &str) -> Self {
        let mut kernel = Kernel::new(name);
        Self {
            module,
            block: kernel.add_block(),
            kernel,
            variables: Variables::default(),
            globals: FxHashMap::default(),
            locals: FxHashMap::default(),
            functions: Vec::new(),
            positions: FxHashMap::default(),
            group_size: None,
            sub_group_size: None,
            variable_offsets: FxHashMap::default(),
            variable_bytes: Vec::new(),
            handles: FxHashMap::default(),
            exchanges: FxHashMap::default(),
            depth: 0,
            notes: None,
        }
    }

    /// Reads an entry point, and does not verify it.
    fn whole_kernel(mut self, id: Word) -> Result<(Kernel, Option<Notes>)> {
        let (function, body) = (self.module.function(id)?, self.block);
        self.execution_modes(id)?;
        let arguments = self.parameters(function)?;
        self.call(function, arguments)?;
        self.finish_body(body);

        let Self { mut kernel, functions, group_size, sub_group_size, variable_bytes, .. } = self;
        (kernel.functions, kernel.globals) = (functions, variable_bytes);
        (kernel.group_size, kernel.sub_group_size) = (group_size, sub_group_size);
        Ok((kernel, self.notes))
    }

    /// Completes the kernel or the function that has been read from `start` on.
    fn finish_body(&mut self, start: Block) {
        self.kernel.cursor = None;
        Builder::new(&mut self.kernel, Block::ENTRY).jump(start);
        std::mem::take(&mut self.variables).finish(&mut self.kernel);
        self.kernel.remove_unreachable_blocks();
    }

    fn builder(&mut self) -> Builder<'_> {
        Builder::new(&mut self.kernel, self.block)
    }

    fn leaves(&mut self, id: Word) -> Result<Leaves> {
        let leaves = match self.locals.get(&id).or(self.globals.get(&id)) {
            Some(leaves) => leaves.clone(),
            None => self.global(id)?,
        };
        self.spend(leaves.len())?;
        Ok(leaves)
    }

    /// Fails once the module has cost too much, or the kernel has grown too large.
    fn spend(&self, words: usize) -> Result<()> {
        if self.kernel.values().len() + self.kernel.blocks.len() > MAX_VALUES {
            return Err(unsupported(format_args!("a kernel of more than {MAX_VALUES} values")));
        }
        self.module.budget.spend(words)
    }

    /// An operand that is one scalar or vector.
    fn operand(&mut self, source: Source<'_>, index: usize) -> Result<Value> {
        match self.leaves(source.id_at(index)?)?[..] {
            [value] => Ok(value),
            _ => Err(source.bad_operand(index)),
        }
    }

    /// Applies a formula to the first operands.
    fn formula<const N: usize>(
        &mut self,
        source: Source<'_>,
        formula: impl FnOnce([Term<'_>; N]) -> Term<'_>,
    ) -> Result<Value> {
        let operands: Vec<Value> =
            (0..N).map(|index| self.operand(source, index)).collect::<Result<_>>()?;
        Ok(self.builder().formula(std::array::from_fn(|index| operands[index]), formula))
    }

    fn elements(&mut self, vector: Value) -> Vec<Value> {
        (0..self.kernel.ty(vector).len())
            .map(|index| self.builder().extract(vector, index))
            .collect()
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(unsupported(format_args!(
                "recursion, or nesting deeper than {MAX_DEPTH},"
            )));
        }
        self.depth += 1;
        let outcome = read(self);
        self.depth -= 1;
        outcome
    }
}
