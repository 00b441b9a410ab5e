//! How both containers describe images and samplers.

use serde::{Deserialize, Serialize};

use super::description::Obstacle;
use crate::{
    AddressingMode, ArgumentKind, Filter, ImageAccess, ImageKind, KernelInfo, PayloadContent,
    Property, Sampler, SamplerSlot, SamplerSource,
};

/// Each with its name in `.ze_info`, and its number in the legacy container.
const PROPERTIES: [(Property, &str, u32); 9] = [
    (Property::Width, "image_width", 9),
    (Property::Height, "image_height", 10),
    (Property::Depth, "image_depth", 11),
    (Property::ChannelType, "image_channel_data_type", 12),
    (Property::ChannelOrder, "image_channel_order", 13),
    (Property::AddressingMode, "sampler_address", 14),
    (Property::IsNormalized, "sampler_normalized", 15),
    (Property::ArraySize, "image_array_size", 18),
    (Property::NeedsSnapping, "sampler_snap_wa", 21),
];

/// Each with its name in `.ze_info`, and its code in the hardware's state.
const ADDRESSING_MODES: [(AddressingMode, &str, u32); 5] = [
    (AddressingMode::Repeat, "repeat", 0),
    (AddressingMode::MirroredRepeat, "mirror", 1),
    (AddressingMode::ClampToEdge, "clamp_edge", 2),
    (AddressingMode::Clamp, "clamp_border", 4),
    (AddressingMode::None, "none", 4),
];

/// The keys that a payload argument has if it is an image or a sampler.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct OpaqueKeys {
    #[serde(skip_serializing_if = "Option::is_none")]
    image_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sampler_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sampler_index: Option<u8>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct InlineSampler {
    sampler_index: u8,
    addrmode: String,
    filtermode: String,
    #[serde(default)]
    normalized: bool,
}

pub(super) fn property(name: &str) -> Option<Property> {
    PROPERTIES.iter().find(|it| it.1 == name).map(|it| it.0)
}

pub(super) fn property_name(property: Property) -> &'static str {
    PROPERTIES.iter().find(|it| it.0 == property).expect("the table has them all").1
}

/// As an argument's qualifier, and as its `access_type`.
pub(super) fn access_names(access: ImageAccess) -> [&'static str; 2] {
    match access {
        ImageAccess::ReadOnly => ["__read_only", "readonly"],
        ImageAccess::WriteOnly => ["__write_only", "writeonly"],
        ImageAccess::ReadWrite => ["__read_write", "readwrite"],
    }
}

pub(super) fn legacy_property(number: u32) -> Option<Property> {
    PROPERTIES.iter().find(|it| it.2 == number).map(|it| it.0)
}

/// The two spell it differently.
fn access(name: &str) -> ImageAccess {
    match name.trim_start_matches('_') {
        "writeonly" | "write_only" => ImageAccess::WriteOnly,
        "readwrite" | "read_write" => ImageAccess::ReadWrite,
        _ => ImageAccess::ReadOnly,
    }
}

/// By the name of an argument's type, which is all that an unused one may have.
pub(super) fn kind_of_type(type_name: &str, qualifier: &str) -> Option<ArgumentKind> {
    let image =
        ImageKind::from_name(type_name).map(|kind| ArgumentKind::Image(kind, access(qualifier)));
    image.or((type_name == "sampler_t").then_some(ArgumentKind::Sampler))
}

/// From `SAMPLER_STATE`, as the legacy container has it ready.
pub(super) fn legacy_sampler([filters, _, _, addressing]: [u32; 4]) -> Result<Sampler, Obstacle> {
    let mode = ADDRESSING_MODES.iter().find(|it| it.2 == addressing >> 6 & 7);
    Ok(Sampler {
        is_normalized: addressing >> 10 & 1 == 0,
        addressing: mode
            .ok_or_else(|| Obstacle::Needs("a sampler that OpenCL does not have".into()))?
            .0,
        filter: if filters >> 17 & 7 == 0 { Filter::Nearest } else { Filter::Linear },
    })
}

/// Those that the payload has not placed are in the table.
pub(super) fn add_inline_samplers(
    info: &mut KernelInfo,
    samplers: &[InlineSampler],
) -> Result<(), Obstacle> {
    if info.samplers.iter().all(|slot| slot.index.is_some()) {
        for inline in samplers {
            info.samplers
                .push(SamplerSlot { index: Some(inline.sampler_index), source: inline.source()? });
        }
    }
    Ok(())
}

impl InlineSampler {
    /// The entry for a slot that no argument fills.
    pub fn new(slot: &SamplerSlot) -> Option<Self> {
        let SamplerSource::Inline(sampler) = slot.source else { return None };
        Some(Self {
            sampler_index: slot.index?,
            addrmode: ADDRESSING_MODES.iter().find(|it| it.0 == sampler.addressing)?.1.into(),
            filtermode: sampler.filter.name().to_lowercase(),
            normalized: sampler.is_normalized,
        })
    }

    fn source(&self) -> Result<SamplerSource, Obstacle> {
        let addressing = ADDRESSING_MODES.iter().find(|it| it.1 == self.addrmode).map(|it| it.0);
        let Some((addressing, filter)) =
            addressing.zip(Filter::from_name(&self.filtermode.to_uppercase()))
        else {
            return Err(Obstacle::Needs(format!(
                "a `{}`, `{}` sampler",
                self.addrmode, self.filtermode
            )));
        };
        Ok(SamplerSource::Inline(Sampler { is_normalized: self.normalized, addressing, filter }))
    }
}

impl OpaqueKeys {
    pub fn of_image(kind: ImageKind) -> Self {
        let name = match kind {
            ImageKind::Buffer => "image_buffer".into(),
            _ => kind.name().trim_end_matches("_t").replace("image", "image_"),
        };
        Self { image_type: Some(name), ..Self::default() }
    }

    pub fn of_sampler(sampler_index: Option<u8>) -> Self {
        Self { image_type: None, sampler_type: Some("texture".into()), sampler_index }
    }

    pub fn kind(&self, access_type: &str) -> Result<Option<ArgumentKind>, Obstacle> {
        let kind = match (self.image_type.as_deref(), self.sampler_type.as_deref()) {
            (None, None) => return Ok(None),
            (None, Some("texture")) => return Ok(Some(ArgumentKind::Sampler)),
            (Some("image_buffer"), _) => ImageKind::Buffer,
            (Some("image_1d"), _) => ImageKind::OneD,
            (Some("image_1d_array"), _) => ImageKind::OneDArray,
            (Some("image_2d" | "image_2d_media_block"), _) => ImageKind::TwoD,
            (Some("image_2d_array"), _) => ImageKind::TwoDArray,
            (Some("image_3d"), _) => ImageKind::ThreeD,
            (Some(other), _) => return Err(Obstacle::Needs(format!("an `{other}`"))),
            (_, Some(other)) => return Err(Obstacle::Needs(format!("a `{other}` sampler"))),
        };
        Ok(Some(ArgumentKind::Image(kind, access(access_type))))
    }

    /// Gives what its field of the payload holds, if it has one.
    pub fn add_sampler(
        &self,
        info: &mut KernelInfo,
        argument: Option<u32>,
        is_bindless: bool,
        inline: &[InlineSampler],
    ) -> Result<Option<PayloadContent>, Obstacle> {
        let source =
            match (argument, inline.iter().find(|it| Some(it.sampler_index) == self.sampler_index))
            {
                (Some(argument), _) => SamplerSource::Argument(argument),
                (None, Some(inline)) => inline.source()?,
                (None, None) => {
                    return Err(Obstacle::Needs("a sampler that it does not describe".into()));
                }
            };
        let slot = info.samplers.len() as u32;
        info.samplers
            .push(SamplerSlot { index: self.sampler_index.filter(|_| !is_bindless), source });
        Ok(is_bindless.then_some(PayloadContent::SamplerState { slot }))
    }
}
