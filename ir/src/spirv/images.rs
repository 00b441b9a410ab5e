//! Images and samplers.
//!
//! The IR names them in its operations, so the reader must know which one each value is. It holds one
//! as a constant *handle*: the position of a parameter, or the bits of a sampler above that. An image
//! with its sampler is both handles.

use rspirv::dr::Operand;
use rspirv::spirv::{
    AccessQualifier, Dim, Op as Spv, SamplerAddressingMode, SamplerFilterMode, Word,
};

use super::module::Module;
use super::{Leaves, Reader, Result, Source, unsupported};
use crate::{
    Binary, Cast, ImageAction, ImageKind, ImageOp, ImageProperty, Op, Opaque, Sampler, Scalar,
    Type, Value,
};

/// Where a constant sampler has its bits in a handle.
const CONSTANT_SHIFT: u32 = 8;
/// SPIR-V counts the orders and the types of channels from these codes of OpenCL.
const FIRST_ORDER: u64 = 0x10B0;
const FIRST_TYPE: u64 = 0x10D0;

impl Module<'_> {
    /// What a type is, if it is an image or a sampler.
    pub fn opaque(&self, ty: Word) -> Result<Option<Opaque>> {
        let source = self.definition(ty)?;
        match source.op {
            Spv::TypeSampler => return Ok(Some(Opaque::Sampler)),
            Spv::TypeImage => {}
            _ => return Ok(None),
        }
        let [is_depth, is_array, has_samples] =
            [2, 3, 4].map(|index| source.literal_at(index) == Ok(1));
        let kind = match (source.operands.get(1), is_array) {
            _ if is_depth || has_samples => {
                return Err(unsupported("an image of depths or of several samples"));
            }
            (Some(Operand::Dim(Dim::Dim1D)), false) => ImageKind::OneD,
            (Some(Operand::Dim(Dim::Dim1D)), true) => ImageKind::OneDArray,
            (Some(Operand::Dim(Dim::Dim2D)), false) => ImageKind::TwoD,
            (Some(Operand::Dim(Dim::Dim2D)), true) => ImageKind::TwoDArray,
            (Some(Operand::Dim(Dim::Dim3D)), false) => ImageKind::ThreeD,
            (Some(Operand::Dim(Dim::DimBuffer)), false) => ImageKind::Buffer,
            _ => return Err(unsupported("an image of this shape")),
        };
        let is = |access| source.operands.get(7) == Some(&Operand::AccessQualifier(access));
        let is_read = !is(AccessQualifier::WriteOnly);
        Ok(Some(Opaque::Image {
            kind,
            is_read,
            is_written: !is_read || is(AccessQualifier::ReadWrite),
        }))
    }

    pub fn is_opaque(&self, ty: Word) -> bool {
        self.opaque(ty) != Ok(None)
    }
}

impl Reader<'_> {
    pub(super) fn constant_sampler(&mut self, source: Source<'_>) -> Result<Value> {
        let [Operand::SamplerAddressingMode(addressing), _, Operand::SamplerFilterMode(filter)] =
            *source.operands
        else {
            return Err(source.bad_operand(0));
        };
        let addressing = match addressing {
            SamplerAddressingMode::None => 0,
            SamplerAddressingMode::ClampToEdge => 2,
            SamplerAddressingMode::Clamp => 4,
            SamplerAddressingMode::Repeat => 6,
            SamplerAddressingMode::RepeatMirrored => 8,
        };
        let filter =
            if filter == SamplerFilterMode::Linear { Sampler::LINEAR } else { Sampler::NEAREST };
        let bits = addressing | filter | u8::from(source.literal_at(1)? != 0);
        Ok(self.kernel.constant(Scalar::I32, u64::from(bits) << CONSTANT_SHIFT))
    }

    /// A load or a store of a handle. A variable may only ever hold one.
    pub(super) fn transfer_handle(&mut self, source: Source<'_>) -> Result<Leaves> {
        let variable = self.operand(source, 0)?;
        if source.op == Spv::Load {
            return Ok(vec![*self.handles.get(&variable).ok_or_else(chosen_at_run_time)?]);
        }
        let handle = self.operand(source, 1)?;
        let is_only = !self.kernel.is_computed(variable)
            && *self.handles.entry(variable).or_insert(handle) == handle;
        if is_only { Ok(Leaves::new()) } else { Err(chosen_at_run_time()) }
    }

    pub(super) fn image_instruction(&mut self, source: Source<'_>) -> Result<Leaves> {
        let handles = self.leaves(source.id_at(0)?)?;
        match source.op {
            Spv::SampledImage => return Ok([handles, self.leaves(source.id_at(1)?)?].concat()),
            Spv::Image => return Ok(handles.into_iter().take(1).collect()),
            _ => {}
        }
        let handle = |index: usize| {
            handles
                .get(index)
                .and_then(|&it| self.kernel.as_constant(it))
                .ok_or_else(chosen_at_run_time)
        };
        let (parameter, sampler) = (handle(0)? as u8, handle(1));
        let Some(Opaque::Image { kind, .. }) = self.kernel.opaque(parameter) else {
            return Err(source.bad_operand(0));
        };
        let image = |action| Op::Image(ImageOp { parameter, action });
        let mut query =
            |property| self.builder().inst(image(ImageAction::Query(property)), &[], Scalar::I32);
        let facts = match source.op {
            Spv::ImageQueryOrder | Spv::ImageQueryFormat => {
                let (code, first) = match source.op {
                    Spv::ImageQueryOrder => (query(ImageProperty::ChannelOrder), FIRST_ORDER),
                    _ => (query(ImageProperty::ChannelType), FIRST_TYPE),
                };
                vec![self.builder().binary_with(Binary::Sub, code, first)]
            }
            Spv::ImageQuerySize | Spv::ImageQuerySizeLod => {
                let extents = ImageProperty::ALL[..kind.dimensions()].iter().copied();
                extents
                    .chain([ImageProperty::ArraySize])
                    .take(kind.coordinates())
                    .map(query)
                    .collect()
            }
            Spv::ImageWrite => {
                self.require_first_level(source, 3)?;
                let (at, colour) = (self.coordinates(source, kind)?, self.operand(source, 2)?);
                let wide = carried_as(self.kernel.ty(colour));
                let colour = self.builder().formula([colour], |[x]| x.cast(Cast::FToF, wide));
                self.kernel.append(self.block, image(ImageAction::Write), &[at, colour], None);
                return Ok(Leaves::new());
            }
            _ => {
                self.require_first_level(source, 2)?;
                let (mut at, mut action) = (self.coordinates(source, kind)?, ImageAction::Read);
                if source.op == Spv::ImageSampleExplicitLod {
                    action = ImageAction::Sample(match sampler? {
                        position @ ..0x100 => Sampler::Parameter(position as u8),
                        bits => Sampler::Constant((bits >> CONSTANT_SHIFT) as u8),
                    });
                    at = self.at_centre(at, kind);
                }
                let (ty, mut b) = (self.module.simple(source.ty)?, self.builder());
                let colour = b.inst(image(action), &[at], ty.with_element(carried_as(ty)));
                return Ok(vec![b.formula([colour], |[x]| x.cast(Cast::FToF, ty.element()))]);
            }
        };
        let (ty, mut b) = (self.module.simple(source.ty)?, self.builder());
        let facts = b.vector(&facts);
        Ok(vec![b.resize(Cast::ZExt, facts, ty.element())])
    }

    /// Those that the image has. OpenCL C passes three as four.
    fn coordinates(&mut self, source: Source<'_>, kind: ImageKind) -> Result<Value> {
        let given = self.operand(source, 1)?;
        if self.kernel.ty(given).len() <= kind.coordinates() {
            return Ok(given);
        }
        let elements = self.elements(given);
        Ok(self.builder().vector(&elements[..kind.coordinates()]))
    }

    /// Integers stand for the middle of their pixel.
    fn at_centre(&mut self, at: Value, kind: ImageKind) -> Value {
        if self.kernel.ty(at).element().is_float() {
            return at;
        }
        let mut elements = self.elements(at);
        for (axis, element) in elements.iter_mut().enumerate() {
            *element = self.builder().formula([*element], |[index]| {
                let corner = index.cast(Cast::SToF, Scalar::F32);
                if axis < kind.dimensions() { corner + 0.5 } else { corner }
            });
        }
        self.builder().vector(&elements)
    }

    /// The operands from `first` on may name the level 0, and say how integers are extended.
    fn require_first_level(&mut self, source: Source<'_>, first: usize) -> Result<()> {
        use rspirv::spirv::ImageOperands as Mask;
        let Some(&Operand::ImageOperands(mask)) = source.operands.get(first) else { return Ok(()) };
        let level =
            mask.contains(Mask::LOD).then(|| self.operand(source, first + 1)).transpose()?;
        let is_plain = (mask - Mask::LOD - Mask::SIGN_EXTEND - Mask::ZERO_EXTEND).is_empty()
            && level.is_none_or(|level| self.kernel.as_constant(level) == Some(0));
        if is_plain {
            Ok(())
        } else {
            Err(unsupported("an image's level of detail, offset or sample"))
        }
    }
}

/// Halves travel as floats.
fn carried_as(colour: Type) -> Scalar {
    if colour.element() == Scalar::F16 { Scalar::F32 } else { colour.element() }
}

fn chosen_at_run_time() -> super::SpirvError {
    unsupported("an image or a sampler that is chosen at run time")
}
