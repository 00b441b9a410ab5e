//! Images and samplers. An image has the entry of the binding table at its position.
//!
//! The sampler reads those that nothing writes. The others take typed messages, which are narrower.

use gen_isa::{
    Access, AddressingMode, ArgumentInfo, ArgumentKind, Binding, Channels, Filter, ImageAccess,
    ImageAction, ImageKind, ImageOp, Message, PayloadContent, Property, Sampler, SamplerSlot,
    SamplerSource, Surface, Type,
};
use genlab_ir::{self as ir, ImageProperty, Opaque, Parameter, Value};

use super::Selector;
use super::values::raw;
use crate::machine::{Inst, Operand, Part, Slice};

/// How a driver sees an image or a sampler.
pub(super) fn argument(parameter: &Parameter, opaque: Opaque) -> ArgumentInfo {
    let (kind, type_name) = match opaque {
        Opaque::Sampler => (ArgumentKind::Sampler, "sampler_t"),
        Opaque::Image { kind, is_read, is_written } => {
            let access = match (is_read, is_written) {
                (_, false) => ImageAccess::ReadOnly,
                (false, true) => ImageAccess::WriteOnly,
                (true, true) => ImageAccess::ReadWrite,
            };
            let own = ImageKind::from_name(kind.name()).expect("both have OpenCL's names");
            (ArgumentKind::Image(own, access), kind.name())
        }
    };
    ArgumentInfo::new(parameter.name.clone(), kind, type_name.into(), 8)
}

impl Selector<'_> {
    pub(super) fn image(&mut self, op: ir::ImageOp, operands: &[Value], targets: &[Slice]) {
        let (index, argument) = (op.parameter, u32::from(op.parameter));
        let is_written =
            matches!(self.kernel.opaque(index), Some(Opaque::Image { is_written: true, .. }));
        let action = match op.action {
            ir::ImageAction::Query(property) => {
                let content = PayloadContent::Property { argument, property: named(property) };
                let fact = self.field(content, Type::Ud, 1, 0);
                return self.mov(targets[0], fact);
            }
            ir::ImageAction::Sample(sampler) => {
                ImageAction::Sample { sampler: self.sampler(sampler), has_level: false }
            }
            ir::ImageAction::Read if is_written => ImageAction::Typed(Access::Read),
            ir::ImageAction::Read => ImageAction::Load { has_level: false },
            ir::ImageAction::Write => ImageAction::Typed(Access::Write),
        };
        let (bindings, binding) = (&mut self.machine.info.bindings, Binding { index, argument });
        if !bindings.contains(&binding) {
            bindings.push(binding);
        }

        let [coordinates, colour] = [0, 1].map(|position| {
            let Some(&value) = operands.get(position) else { return Vec::new() };
            let ty = self.kernel.ty(value);
            (0..ty.len()).map(|element| self.source(value, element, raw(ty.element()))).collect()
        });
        let targets: Vec<Operand> = targets.iter().map(|&target| target.into()).collect();
        let isa = self.machine.info.isa;
        let fewest = (isa.grf_bytes() / 4) as u8;
        let lanes = self.width.min(if is_written { fewest } else { 2 * fewest });
        let op =
            ImageOp::per_lane(isa, action, Surface::Bound(index), lanes, coordinates.len() as u8);
        for offset in (0..self.width).step_by(lanes.into()) {
            let part = |operand: &Operand| Part {
                operand: operand.skip(offset),
                lanes,
                grfs: (lanes / fewest).into(),
            };
            let [coordinates, colour, response] = [&coordinates, &colour, &targets]
                .map(|operands| operands.iter().map(part).collect());
            let send = Inst::send(Message::Image(op), lanes, [coordinates, colour], response);
            self.emit(Inst { channels: Channels { size: lanes, offset }, ..send });
        }
    }

    /// Its entry in the table of samplers, which it gets on first use.
    fn sampler(&mut self, sampler: ir::Sampler) -> u8 {
        let source = match sampler {
            ir::Sampler::Parameter(position) => SamplerSource::Argument(position.into()),
            ir::Sampler::Constant(bits) => SamplerSource::Inline(Sampler {
                is_normalized: bits & ir::Sampler::NORMALIZED != 0,
                addressing: AddressingMode::ALL[usize::from(bits & ir::Sampler::ADDRESSING) / 2],
                filter: if bits & ir::Sampler::LINEAR != 0 {
                    Filter::Linear
                } else {
                    Filter::Nearest
                },
            }),
        };
        let slots = &mut self.machine.info.samplers;
        let entry = slots.iter().position(|slot| slot.source == source).unwrap_or(slots.len());
        if entry == slots.len() {
            slots.push(SamplerSlot { index: Some(entry as u8), source });
        }
        entry as u8
    }
}

fn named(property: ImageProperty) -> Property {
    match property {
        ImageProperty::Width => Property::Width,
        ImageProperty::Height => Property::Height,
        ImageProperty::Depth => Property::Depth,
        ImageProperty::ArraySize => Property::ArraySize,
        ImageProperty::ChannelOrder => Property::ChannelOrder,
        ImageProperty::ChannelType => Property::ChannelType,
    }
}
