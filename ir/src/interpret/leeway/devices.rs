//! What is open in prints and in pixels.

use super::races::WriteKind;
use super::rules::{self, Known};
use super::shade::{Byte, Meaning, Shade};
use super::watcher::Watcher;
use crate::interpret::trace::Executed;
use crate::interpret::{Cause, Error, Region};
use crate::{ImageAction, ImageOp, Sampler, Scalar};

impl Watcher<'_> {
    /// A pointer into a table is taken to be printed as its string.
    pub(super) fn print(&mut self, step: &Executed<'_>) {
        let is_open = |element| {
            let x = self.known(step, 0, element);
            let object = self.objects.pointee(x).filter(|_| matches!(x.ty, Scalar::Pointer(_)));
            x.open != 0
                && object.is_none_or(|(object, _)| self.kernel.table(object.start).is_none())
        };
        self.prints_open_bits |= (0..self.kernel.ty(step.inst.operands[0]).len()).any(is_open);
    }

    pub(super) fn image(&mut self, step: &Executed<'_>, op: ImageOp) -> Result<(), Error> {
        if let ImageAction::Query(_) = op.action {
            return Ok(());
        }
        let (image, region) =
            (self.images[&op.parameter.into()], Region::Buffer(op.parameter.into()));
        let mut position = [0; 3];
        for (axis, index) in
            position.iter_mut().enumerate().take(self.kernel.ty(step.inst.operands[0]).len())
        {
            self.require_fixed(step, 0, axis)?;
            *index = Scalar::I32.signed(self.known(step, 0, axis).bits);
        }
        let (pixel, is_filtered) = match op.action {
            ImageAction::Sample(Sampler::Constant(bits)) => (0..0, image.is_filtered(bits)),
            ImageAction::Sample(Sampler::Parameter(position)) => {
                let bits = (step.bits)(self.kernel.parameters()[usize::from(position)].value, 0);
                (0..0, image.is_filtered(bits.unwrap_or(0) as u8))
            }
            _ => (image.bytes_at(position).unwrap_or_default(), false),
        };
        let mut cause = (is_filtered || image.is_approximate()).then_some(Cause::Approximation);

        let Some(result) = step.inst.result else {
            let colour = [0, 1, 2, 3].map(|component| self.known(step, 1, component));
            let is_open = |x: &Known| {
                x.open != 0 || x.ty.is_float() && rules::rounded(&[], x.ty, x.bits).0 != 0
            };
            cause = cause.or(colour.iter().any(is_open).then_some(Cause::Nan));
            for offset in pixel {
                self.races.visit(region, offset, step.item, Some(WriteKind::Mixed))?;
                let contest = self.races.contests.at(region, offset);
                let cause = cause.or((contest.content || contest.writes).then_some(Cause::Race));
                self.buffers.set(region, offset, cause.map(Byte::opened).unwrap_or_default())?;
            }
            return Ok(());
        };
        for offset in pixel {
            self.races.visit(region, offset, step.item, None)?;
            let (byte, is_raced) =
                (self.buffers.get(region, offset), self.races.contests.at(region, offset).reads);
            cause = cause
                .or(is_raced.then_some(Cause::Race))
                .or((byte.open != 0).then_some(byte.cause));
        }
        let ty = image.component();
        for component in 0..4 {
            let (open, meaning) = match (cause, (step.bits)(result, component)) {
                (None, Some(bits)) if ty.is_float() => rules::rounded(&[], ty, bits),
                _ => (cause.map_or(0, |_| u64::MAX), Meaning::Bits),
            };
            self.define(
                step.item,
                result,
                component,
                Shade::new(ty, open, meaning, cause.unwrap_or(Cause::Nan)),
            );
        }
        Ok(())
    }
}
