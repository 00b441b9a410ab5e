//! Reading a kernel together with what its language asks of it, which the IR alone does not say.
//!
//! Every call is inlined, so that the values which the notes name stay as they are.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, GroupOperation, Op as Spv, OpenclStd100Op as Function, Word};
use rustc_hash::FxHashMap;

use super::module::{Module, Shape};
use super::{Leaves, Reader, Result, Source, binary};
use crate::{Cast, Compare, Fenced, Flaw, Kernel, Op, Scalar, Space, Term, Type, Unary, Value};

/// A variable with more parts than this is unset as a whole, and so stays in memory.
const MAX_UNSET_PARTS: usize = 64;

/// A kernel with the rules of its source.
pub struct Checked {
    /// It has no functions. Only a checker of the source can run it.
    pub kernel: Kernel,
    /// What [`Op::Check`] names.
    pub checks: Vec<Check>,
    /// By the result of an operation.
    pub licences: FxHashMap<Value, Licence>,
    /// Those of arrays and tables, as the front end spells them.
    pub names: FxHashMap<Value, String>,
    /// Whether compilers may differ on which lanes are together at one of its sub-group operations.
    pub has_unsettled_meetings: bool,
}

/// A rule, or an event that rules depend on. The operands are listed in brackets.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Check {
    /// `[index]`: an access is about to go through this `i64`, as an index into an array of `len`.
    Subscript { array: String, len: u32 },
    /// `[pointer]`: the same pointer, which is to an array of `bytes` that is a member of a struct.
    Member { name: String, bytes: u32 },
    /// `[pointer]`: its type needs this alignment.
    Aligned(u32),
    /// Gives what the variable of this name holds before it is set.
    Unset(String),
    /// `[array]`: a private array begins its life.
    Forget,
    /// `[x, condition]`: `x`, which the language fixes only where the condition holds.
    FixedIf,
    /// `[to, from, count, stride, event]`: an asynchronous copy of elements of this size. It gives an event.
    Copy(u32),
    /// `[event]`: the barrier that follows completes the copies of this event.
    Wait,
    /// The lanes of a sub-group wait for each other.
    SubGroupBarrier(Fenced),
}

/// What a compiler may assume of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Licence {
    /// That its signed result does not overflow.
    NoOverflow,
    /// That it does not matter whether its product is rounded.
    Contraction,
}

/// What the module does not say of itself.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    /// The size of sub-groups, unless the kernel requires one.
    pub sub_group_size: u32,
    /// Whether each index and declaration is as the source wrote it. An optimiser may step through a whole array by
    /// its innermost one, which SPIR-V allows and C does not.
    pub is_as_written: bool,
}

#[derive(Clone)]
struct Subscript {
    index: Value,
    len: u32,
    array: String,
}

/// What is gathered while a kernel is read.
pub(super) struct Notes {
    pub reading: Reading,
    pub may_contract: bool,
    checks: Vec<Check>,
    licences: FxHashMap<Value, Licence>,
    names: FxHashMap<Value, String>,
    /// The type of each private variable.
    types: FxHashMap<Value, Word>,
    /// By the id of a pointer, the indices that led to it. They count only if it is followed.
    subscripts: FxHashMap<Word, Vec<Subscript>>,
}

impl Checked {
    /// Reads the kernel called `name` from a SPIR-V module.
    ///
    /// # Errors
    /// As [`Kernel::from_spirv`].
    pub fn from_spirv(bytes: &[u8], name: &str, reading: Reading) -> Result<Self> {
        let parsed = binary::load_keeping(bytes, reading.is_as_written)?;
        let module = Module::new(&parsed)?;
        let (name, id) = module.entry_point(Some(name))?;
        let mut reader = Reader::new(&module, name);
        let (checks, licences, names, types, subscripts) = Default::default();
        reader.notes =
            Some(Notes { reading, may_contract: true, checks, licences, names, types, subscripts });
        let (kernel, notes) = reader.whole_kernel(id)?;
        let Notes { checks, licences, names, .. } = notes.expect("they were just given");
        let has_unsettled_meetings = match kernel.verify() {
            Err(error) if error.flaw == Flaw::Unsettled => true,
            outcome => outcome.map(|()| false)?,
        };
        Ok(Self { kernel, checks, licences, names, has_unsettled_meetings })
    }
}

/// The IR's own rules are all that a kernel in it has.
impl From<&Kernel> for Checked {
    fn from(kernel: &Kernel) -> Self {
        let (kernel, (checks, licences, names)) =
            (kernel.inlined().into_owned(), Default::default());
        Self { kernel, checks, licences, names, has_unsettled_meetings: false }
    }
}

impl<'m> Reader<'m> {
    /// Appends a check, if the kernel is read with them.
    pub(super) fn check(
        &mut self,
        check: Check,
        operands: &[Value],
        ty: Option<Type>,
    ) -> Option<Value> {
        let checks = &mut self.notes.as_mut()?.checks;
        let op = Op::Check(checks.len() as u32);
        checks.push(check);
        let result = ty.map(|ty| self.kernel.add_value(ty));
        self.kernel.append(self.block, op, operands, result);
        result
    }

    fn name_of(&self, id: Word) -> String {
        self.module.name(id).unwrap_or_default().to_owned()
    }

    /// Takes note of a variable that has just been made.
    pub(super) fn declare(&mut self, id: Word, address: Value, ty: Word) {
        let name = self.name_of(id);
        if let Some(notes) = &mut self.notes {
            notes.names.insert(address, name);
            notes.types.insert(address, ty);
        }
    }

    /// Gives a private variable what it holds before it is set.
    pub(super) fn begin_life(&mut self, array: Value, ty: Word) -> Result<()> {
        if let Some(notes) = self.notes.as_ref().filter(|_| !self.module.is_opaque(ty)) {
            let name = notes.names.get(&array).cloned().unwrap_or_default();
            match self.module.leaves(ty).ok().filter(|parts| parts.len() <= MAX_UNSET_PARTS) {
                Some(parts) => {
                    self.spend(parts.len())?;
                    let unset = |&(_, ty)| self.check(Check::Unset(name.clone()), &[], Some(ty));
                    let content = parts.iter().filter_map(unset).collect();
                    self.store(array, ty, content, self.module.layout(ty)?.alignment)?;
                }
                None => _ = self.check(Check::Forget, &[array], None),
            }
        }
        self.fill_padding(array, ty)
    }

    /// Starts the record of an access chain. One that steps from its base leaves the base's array.
    pub(super) fn start_chain(&mut self, source: Source<'_>, stays: bool) -> Result<()> {
        if let Some(notes) = &mut self.notes {
            let base = notes.subscripts.get(&source.id_at(0)?).filter(|_| stays);
            let inherited = base.cloned().unwrap_or_default();
            self.module.budget.spend(inherited.len())?;
            notes.subscripts.insert(source.id, inherited);
        }
        Ok(())
    }

    /// Adds an index into an array of `len` to the record of an access chain.
    pub(super) fn subscript(&mut self, source: Source<'_>, index: Value, len: u32) -> Result<()> {
        // A last member of one element is C's old way to say that more follow.
        let is_noted = len > 1 || !self.is_last_member(source.id_at(0)?);
        if !is_noted || !self.notes.as_ref().is_some_and(|it| it.reading.is_as_written) {
            return Ok(());
        }
        let base = self.name_of(source.id_at(0)?);
        let Some(notes) = &mut self.notes else { return Ok(()) };
        let chain = notes.subscripts.entry(source.id).or_default();
        // The front end has one name for every element.
        let outer = chain.last().filter(|_| base.starts_with("arrayidx"));
        let array = outer.map_or(base, |outer| outer.array.clone());
        chain.push(Subscript { index, len, array });
        Ok(())
    }

    /// Whether a pointer is to the last member of a struct.
    fn is_last_member(&self, pointer: Word) -> bool {
        let find = || {
            let chain = self.module.definition(pointer)?;
            let outer = self.module.layout(self.module.target_of(chain.id_at(0)?)?)?;
            let member = self.module.integer(chain.id_at(chain.operands.len() - 1)?)?;
            Result::Ok(matches!(&outer.shape, Shape::Struct(all) if all.len() as u64 == member + 1))
        };
        find().unwrap_or(false)
    }

    /// The pointer to a struct's member of type `ty`, which an access chain has reached.
    pub(super) fn member(&mut self, source: Source<'_>, pointer: Value, ty: Word) -> Result<Value> {
        let layout = self.module.layout(ty)?;
        // A constant that is cast to its first member has a chain too.
        let is_own = self.notes.as_ref().is_some_and(|it| it.reading.is_as_written)
            && self.module.definition(source.id)?.op != Spv::SpecConstantOp;
        if !is_own || !matches!(layout.shape, Shape::Array { len: 2.., .. }) {
            return Ok(pointer);
        }
        let check = Check::Member { name: self.name_of(source.id), bytes: layout.bytes };
        Ok(self.check(check, &[pointer], Some(self.kernel.ty(pointer))).unwrap_or(pointer))
    }

    /// Checks the pointer that is an operand, which is followed with a promise of some alignment.
    pub(super) fn follow(&mut self, source: Source<'_>, operand: usize, bytes: u32) -> Result<()> {
        let Some(notes) = &self.notes else { return Ok(()) };
        let id = source.id_at(operand)?;
        for Subscript { index, len, array } in
            notes.subscripts.get(&id).cloned().unwrap_or_default()
        {
            if self.kernel.as_constant(index).is_none_or(|index| index >= len.into()) {
                let index = self.builder().resize(Cast::SExt, index, Scalar::I64);
                self.check(Check::Subscript { array, len }, &[index], None);
            }
        }
        // Each access needs the alignment of its elements anyway, and a variable has its own.
        let natural = match self.module.layout(self.module.target_of(id)?)?.shape {
            Shape::Simple(ty) => ty.element().bytes(),
            Shape::Pointer { .. } => 8,
            Shape::Array { .. } | Shape::Struct(_) => 1,
        };
        let pointer = self.operand(source, operand)?;
        let is_private = self.kernel.ty(pointer).space() == Some(Space::Private);
        if bytes > natural && !(is_private && self.is_within_variable(id)) {
            self.check(Check::Aligned(bytes), &[pointer], None);
        }
        Ok(())
    }

    /// Whether a pointer is a variable or a part of one, as its type lays it out.
    fn is_within_variable(&self, mut id: Word) -> bool {
        for _ in 0..super::MAX_DEPTH {
            let Ok(source) = self.module.definition(id) else { break };
            match (source.op, source.id_at(0)) {
                (Spv::Variable, _) => return true,
                (Spv::InBoundsPtrAccessChain | Spv::InBoundsAccessChain, Ok(base)) => id = base,
                (Spv::Bitcast, Ok(base)) => {
                    return self.module.definition(base).is_ok_and(|it| it.op == Spv::Variable);
                }
                _ => break,
            }
        }
        false
    }

    /// Adds what the language says of an instruction that has just given `leaves`.
    pub(super) fn annotate(&mut self, source: Source<'m>, leaves: Leaves) -> Result<Leaves> {
        let Some(notes) = &mut self.notes else { return Ok(leaves) };
        if source.op == Spv::LifetimeStart {
            let variable = self.operand(source, 0)?;
            let ty = self.notes.as_ref().and_then(|notes| notes.types.get(&variable).copied());
            return ty.map_or(Ok(()), |ty| self.begin_life(variable, ty)).map(|()| leaves);
        }
        let (&[result], module) = (&leaves[..], self.module) else { return Ok(leaves) };
        let has = |kind| module.decorations(source.id, kind).next().is_some();
        let is_float = self.kernel.ty(result).element().is_float();
        let is_exact = match source.op {
            Spv::Bitcast | Spv::PtrCastToGeneric | Spv::CopyObject => {
                self.start_chain(source, true)?;
                true
            }
            Spv::IAdd | Spv::ISub | Spv::IMul | Spv::SNegate if has(Decoration::NoSignedWrap) => {
                notes.licences.insert(result, Licence::NoOverflow);
                true
            }
            _ if has(Decoration::FPFastMathMode) => false,
            Spv::FMul | Spv::VectorTimesScalar => {
                if notes.may_contract && !has(Decoration::NoContraction) {
                    notes.licences.insert(result, Licence::Contraction);
                }
                true
            }
            Spv::ConvertFToS | Spv::ConvertFToU if !has(Decoration::SaturatedConversion) => {
                let (bits, is_signed) =
                    (self.kernel.ty(result).element().bits(), source.op == Spv::ConvertFToS);
                let fits = self.formula(source, |[x]| fits_integer(x, bits, is_signed))?;
                return Ok(self.fixed_if(result, fits));
            }
            Spv::ExtInst => return self.annotate_function(source, result),
            Spv::Dot => false,
            // The order in which floats are combined is open.
            _ => !is_float || !source.operands.iter().any(combines),
        };
        Ok(if is_exact { leaves } else { self.approximate(result) })
    }

    fn annotate_function(&mut self, source: Source<'m>, result: Value) -> Result<Leaves> {
        use Function::*;
        let call = Source { operands: &source.operands[2..], ..source };
        let Some(function) = Function::from_u32(source.literal_at(1)? as u32) else {
            return Ok(vec![result]);
        };
        let condition = match function {
            mad => {
                let licence = (result, Licence::Contraction);
                self.notes.iter_mut().for_each(|notes| notes.licences.extend([licence]));
                return Ok(vec![result]);
            }
            mix | smoothstep | cross | length | distance | normalize | fast_length
            | fast_distance | fast_normalize | half_sqrt | native_sqrt | half_divide
            | native_divide | half_recip | native_recip | nan => {
                return Ok(self.approximate(result));
            }
            u_mul24 | u_mad24 => self.formula(call, |[x, y]| (x | y).is(Compare::ULt, 1 << 24)),
            s_mul24 | s_mad24 => self.formula(call, |[x, y]| {
                ((x + (1 << 23)) | (y + (1 << 23))).is(Compare::ULt, 1 << 24)
            }),
            fmin_common | fmax_common => {
                self.formula(call, |[x, y]| x.is(Compare::FEq, x) & y.is(Compare::FEq, y))
            }
            fclamp => self.formula(call, |[_, low, high]| low.is(Compare::FLe, high)),
            s_clamp => self.formula(call, |[_, low, high]| low.is(Compare::SLe, high)),
            u_clamp => self.formula(call, |[_, low, high]| low.is(Compare::ULe, high)),
            _ => return Ok(vec![result]),
        };
        Ok(self.fixed_if(result, condition?))
    }

    fn approximate(&mut self, x: Value) -> Leaves {
        let never = self.kernel.constant(self.kernel.ty(x).with_element(Scalar::Bool), 0);
        self.fixed_if(x, never)
    }

    fn fixed_if(&mut self, x: Value, condition: Value) -> Leaves {
        Vec::from_iter(self.check(Check::FixedIf, &[x, condition], Some(self.kernel.ty(x))))
    }
}

fn combines(operand: &Operand) -> bool {
    use GroupOperation::*;
    matches!(
        operand,
        Operand::GroupOperation(Reduce | InclusiveScan | ExclusiveScan | ClusteredReduce)
    )
}

/// Whether a float can be converted to an integer of some bits, however it is rounded.
fn fits_integer(x: Term<'_>, bits: u32, is_signed: bool) -> Term<'_> {
    let end = 2_f64.powi((bits - u32::from(is_signed)).cast_signed());
    let first = if is_signed { -end } else { 0.0 };
    let is_finite = x.unary(Unary::FAbs).is(Compare::FLt, f64::INFINITY);
    is_finite & x.is(Compare::FGe, first) & x.unary(Unary::Ceil).is(Compare::FLt, end)
}
