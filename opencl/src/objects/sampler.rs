//! Samplers.

use gen_isa::{AddressingMode, Filter};
use opencl_sys::*;

use super::context::Context;
use super::info::Info;
use super::object::{Kind, Object, Ref};
use super::{Result, named_values, require};

pub struct Sampler {
    pub context: Ref<Context>,
    pub settings: gen_isa::Sampler,
    /// As the application gave them, with their terminator.
    properties: Vec<cl_sampler_properties>,
}

impl Kind for Sampler {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

impl Sampler {
    /// `given` is whether it is normalised, its addressing mode and its filter.
    pub fn create(
        context: Ref<Context>,
        given: [u64; 3],
        properties: &[cl_sampler_properties],
    ) -> Result<Ref<Self>> {
        let [normalized, addressing, filter] =
            given.map(|value| u32::try_from(value).unwrap_or(u32::MAX));
        let (addressing, filter) = AddressingMode::from_code(addressing)
            .zip(Filter::from_code(filter))
            .ok_or(CL_INVALID_VALUE)?;
        let repeats = matches!(addressing, AddressingMode::Repeat | AddressingMode::MirroredRepeat);
        require(normalized == CL_TRUE || normalized == CL_FALSE && !repeats, CL_INVALID_VALUE)?;
        let settings =
            gen_isa::Sampler { is_normalized: normalized == CL_TRUE, addressing, filter };
        Ok(Self { context, settings, properties: properties.into() }.into_object())
    }

    pub fn with_properties(
        context: Ref<Context>,
        properties: &[cl_sampler_properties],
    ) -> Result<Ref<Self>> {
        let names =
            [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE];
        let [normalized, addressing, filter] =
            named_values(properties, names).ok_or(CL_INVALID_VALUE)?;
        let given = [
            normalized.unwrap_or(1),
            addressing.unwrap_or(CL_ADDRESS_CLAMP.into()),
            filter.unwrap_or(CL_FILTER_NEAREST.into()),
        ];
        Self::create(context, given, properties)
    }
}

impl Object<Sampler> {
    pub fn info(&self, name: cl_sampler_info) -> Result<Info> {
        Ok(match name {
            CL_SAMPLER_REFERENCE_COUNT => Info::of(self.reference_count()),
            CL_SAMPLER_CONTEXT => Info::handle(&self.context),
            CL_SAMPLER_NORMALIZED_COORDS => Info::flag(self.settings.is_normalized),
            CL_SAMPLER_ADDRESSING_MODE => Info::of(self.settings.addressing as u32),
            CL_SAMPLER_FILTER_MODE => Info::of(self.settings.filter as u32),
            CL_SAMPLER_PROPERTIES => Info::list(&self.properties),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
