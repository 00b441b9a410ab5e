//! Decorations, execution modes and memory operands.
//!
//! Each is honoured, listed here as unable to change a result, or refused by name. They are judged
//! where a kernel uses them, so one kernel's do not bar another. Capabilities and extensions need no
//! list: they only allow such things, and instructions and types, which are all refused unless known.

use rspirv::dr::Operand;
use rspirv::spirv::{
    Decoration, ExecutionMode, FPRoundingMode, FunctionParameterAttribute, LinkageType,
    MemoryAccess, Op, Word,
};

use super::module::Module;
use super::{Reader, Result, Source, malformed, unsupported};
use crate::Kernel;

impl Module<'_> {
    /// Refuses what has a decoration that the reader would otherwise pass over.
    pub fn admit(&self, source: Source<'_>) -> Result<()> {
        for decoration in self.all_decorations(source.id) {
            let [Operand::Decoration(kind), operands @ ..] = decoration else { continue };
            if !is_understood(*kind, operands, source.op) {
                let detail: String = operands.iter().map(|operand| format!(" {operand}")).collect();
                return Err(unsupported(format_args!(
                    "the decoration {kind:?}{detail} on Op{:?}",
                    source.op
                )));
            }
        }
        Ok(())
    }

    /// The alignment of the memory that `id` points to, whose type asks for `natural`.
    pub fn alignment(&self, id: Word, natural: u32) -> Result<u32> {
        let given = self.decorations(id, Decoration::Alignment);
        let mut bytes = u64::from(natural);
        for operands in given.chain(self.decorations(id, Decoration::AlignmentId)) {
            bytes = bytes.max(operands.first().map_or(Ok(0), |operand| self.number(operand))?);
        }
        if !bytes.is_power_of_two() || bytes > Kernel::MAX_ALIGNMENT.into() {
            return Err(unsupported(format_args!("an alignment of {bytes} bytes")));
        }
        Ok(bytes as u32)
    }

    /// A literal, or the value of a constant.
    fn number(&self, operand: &Operand) -> Result<u64> {
        match *operand {
            Operand::LiteralBit32(number) => Ok(number.into()),
            Operand::IdRef(id) => self.integer(id),
            _ => Err(malformed(format_args!("{operand} is not a number"))),
        }
    }
}

fn is_understood(kind: Decoration, operands: &[Operand], on: Op) -> bool {
    use Decoration::*;
    use FunctionParameterAttribute::*;
    let converts_integers =
        matches!(on, Op::UConvert | Op::SConvert | Op::SatConvertSToU | Op::SatConvertUToS);
    let to_integer = matches!(on, Op::ConvertFToS | Op::ConvertFToU);
    let to_float = matches!(on, Op::FConvert | Op::ConvertSToF | Op::ConvertUToF);
    match (kind, operands) {
        // These are honoured where they mean something.
        (Alignment | AlignmentId | CPacked, _) => true,
        (BuiltIn, _) => on == Op::Variable,
        (SaturatedConversion, _) => converts_integers || to_integer,
        (Decoration::FPRoundingMode, [Operand::FPRoundingMode(mode)]) => {
            *mode == self::FPRoundingMode::RTE || converts_integers || to_integer || to_float
        }
        (FuncParamAttr, [Operand::FunctionParameterAttribute(attribute)]) => {
            matches!(
                attribute,
                ByVal | Zext | Sext | Sret | NoAlias | NoCapture | NoWrite | NoReadWrite
            )
        }
        // Nothing is linked, so only a built-in variable may be imported.
        (LinkageAttributes, [_, Operand::LinkageType(linkage)]) => {
            *linkage != LinkageType::Import || on == Op::Variable
        }
        // Nothing is specialised, so each constant has its default.
        (SpecId, _) => true,
        // No pass merges, moves or fuses what these protect.
        (Volatile | Coherent | Aliased | NoContraction, _) => true,
        // These are promises and licences that no pass makes use of.
        (Restrict | Constant | NonWritable | NonReadable | MaxByteOffset | MaxByteOffsetId, _)
        | (NoSignedWrap | NoUnsignedWrap | FPFastMathMode | RelaxedPrecision, _)
        | (Uniform | UniformId | AliasScopeINTEL | NoAliasINTEL, _) => true,
        // These are for other tools.
        (UserSemantic | ReferencedIndirectlyINTEL, _) => true,
        _ => false,
    }
}

impl Reader<'_> {
    pub(super) fn execution_modes(&mut self, entry: Word) -> Result<()> {
        use ExecutionMode::*;
        for mode in self.module.modes.get(&entry).into_iter().flatten() {
            self.spend(mode.len())?;
            let [Operand::ExecutionMode(mode), operands @ ..] = mode else { continue };
            let size = |operand| {
                u32::try_from(self.module.number(operand)?)
                    .map_err(|_| malformed(format_args!("{mode:?} is too large")))
            };
            match (mode, operands) {
                (LocalSize | LocalSizeId, [x, y, z]) => {
                    self.group_size = Some([size(x)?, size(y)?, size(z)?]);
                }
                (SubgroupSize, [lanes]) => self.sub_group_size = Some(size(lanes)?),
                (LocalSizeHint | LocalSizeHintId | VecTypeHint, _) => {}
                (ContractionOff, _) => self.notes.iter_mut().for_each(|it| it.may_contract = false),
                // The IR's arithmetic is always so.
                (DenormPreserve | SignedZeroInfNanPreserve | RoundingModeRTE, _) => {}
                _ => return Err(unsupported(format_args!("the execution mode {mode:?}"))),
            }
        }
        Ok(())
    }
}

impl Source<'_> {
    /// The alignments that a memory instruction's operands promise: one, or a copy's target's and source's.
    pub(super) fn promised_alignments(self) -> Result<Vec<Option<u32>>> {
        let harmless = MemoryAccess::VOLATILE
            | MemoryAccess::NONTEMPORAL
            | MemoryAccess::ALIAS_SCOPE_INTEL_MASK
            | MemoryAccess::NO_ALIAS_INTEL_MASK;
        let mut promises = Vec::new();
        for (index, operand) in self.operands.iter().enumerate() {
            let Operand::MemoryAccess(access) = *operand else { continue };
            if let Some((name, _)) = (access - harmless - MemoryAccess::ALIGNED).iter_names().next()
            {
                return Err(unsupported(format_args!("the memory operand {name}")));
            }
            let bytes = access.contains(MemoryAccess::ALIGNED).then(|| self.literal_at(index + 1));
            promises.push(bytes.transpose()?.map(|bytes| bytes as u32).filter(|&bytes| bytes > 0));
        }
        Ok(promises)
    }
}
