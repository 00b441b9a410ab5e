//! The command that runs a kernel.

use gen_isa::KernelInfo;
use gen_sim::{FaultKind, NdRange};
use genlab_toolchain::Capabilities;
use opencl_sys::*;

use super::device::Device;
use super::kernel::{Captured, Kernel};
use super::object::Ref;
use super::scheduler::Command;
use super::simulator::simulator;
use super::{Result, faults, require};

/// A range as the application gives it, with one entry for each of its 1 to 3 dimensions.
pub struct Range<'a> {
    pub offset: Option<&'a [usize]>,
    pub global: &'a [usize],
    pub local: Option<&'a [usize]>,
}

pub fn command(kind: cl_command_type, kernel: Ref<Kernel>, range: Range) -> Result<Command> {
    let Captured { values, buffers, shared } = kernel.capture_arguments()?;
    if range.global.contains(&0) {
        return Ok(Command::new(kind, &kernel.program.context, || Ok(())));
    }
    let range = range.resolve(kernel.description())?;
    require(
        kernel.local_bytes() <= simulator().host.isa.max_local_bytes().into(),
        CL_OUT_OF_RESOURCES,
    )?;
    Ok(Command::new(kind, &kernel.program.context.clone(), move || {
        let context = &kernel.program.context;
        let outcome = simulator().run(
            &kernel.code,
            range,
            values,
            shared.iter().map(|it| it.hand_over()).collect(),
        );
        drop((buffers, shared));
        let faulted = match outcome {
            Ok(None) => return Ok(()),
            Ok(Some(faulted)) => faulted,
            Err(error) => {
                faults::record_refusal(context, error);
                return Err(CL_OUT_OF_RESOURCES);
            }
        };
        faults::record(context, faulted.reports());
        // The hardware does not tell the application of the others either.
        let is_refused = |kind: &FaultKind| {
            matches!(kind, FaultKind::Misaligned { .. } | FaultKind::ReadOnly(_))
        };
        let is_harmed = faulted.faults.iter().any(|fault| is_refused(&fault.first.kind));
        require(faulted.is_finished && !is_harmed, CL_OUT_OF_RESOURCES)
    }))
}

impl Range<'_> {
    fn resolve(&self, kernel: &KernelInfo) -> Result<NdRange> {
        let (required, most) =
            (kernel.required_group_size, Capabilities::max_group_items_of(kernel));
        let global = padded(self.global, 1).ok_or(CL_INVALID_GLOBAL_WORK_SIZE)?;
        let fits =
            |offset: &[u32; 3]| (0..3).all(|axis| offset[axis] <= u32::MAX - (global[axis] - 1));
        let offset = padded(self.offset.unwrap_or_default(), 0).filter(fits);
        let local = match self.local {
            Some(local) => {
                require(
                    local.iter().all(|&size| size <= Device::max_group_items()),
                    CL_INVALID_WORK_ITEM_SIZE,
                )?;
                padded(local, 1).ok_or(CL_INVALID_WORK_ITEM_SIZE)?
            }
            None => required.unwrap_or_else(|| largest_group(global, most)),
        };
        let is_valid = (0..3).all(|axis| global[axis].is_multiple_of(local[axis]))
            && local.iter().product::<u32>() as usize <= Device::max_group_items()
            && required.is_none_or(|required| required == local);
        require(is_valid, CL_INVALID_WORK_GROUP_SIZE)?;

        let mut range = NdRange::new(global, local);
        range.dimensions = self.global.len() as u32;
        range.global_offset = offset.ok_or(CL_INVALID_GLOBAL_OFFSET)?;
        Ok(range)
    }
}

/// Three dimensions, if each fits the 32 bits that the hardware has for it.
fn padded(sizes: &[usize], filler: u32) -> Option<[u32; 3]> {
    let mut padded = [filler; 3];
    for (place, &size) in padded.iter_mut().zip(sizes) {
        *place = size.try_into().ok()?;
    }
    Some(padded)
}

/// A group that divides `global`, and is as long as it can be in x, then y, then z.
fn largest_group(global: [u32; 3], mut room: u32) -> [u32; 3] {
    global.map(|size| {
        let divisor = (1..=room).rev().find(|&divisor| size.is_multiple_of(divisor)).unwrap_or(1);
        room /= divisor;
        divisor
    })
}
