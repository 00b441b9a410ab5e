//! How many work-items a thread runs.
//!
//! A wider thread shares its scalars and branches among more work-items, and has fewer registers for
//! each. So the choice goes by how many bytes are live at once at the width in the middle.

use gen_isa::SimdWidth::{self, Simd8, Simd16, Simd32};
use genlab_ir::Kernel;

use crate::machine::{Intervals, Machine};
use crate::{Error, Options};

/// The share of the register file that SIMD16 code may fill, if it is to be twice as wide. The rest
/// is for the schedulers.
const ROOMY_PERCENT: u32 = 35;
/// The share past which spilling costs more than half the width does.
const CROWDED_PERCENT: u32 = 150;

/// The code at the width that the kernel or the options demand, or else at the one that suits it.
pub(super) fn choose(
    kernel: &Kernel,
    options: &Options,
    select: impl Fn(SimdWidth) -> Result<Machine, Error>,
) -> Result<Machine, Error> {
    let isa = options.isa;
    let exists = |simd: &SimdWidth| isa.simd_widths().contains(&simd.lanes());
    if let Some(lanes) = kernel.sub_group_size.or(options.simd.map(SimdWidth::lanes)) {
        let simd = SimdWidth::from_lanes(lanes).filter(exists);
        return select(simd.ok_or(Error::UnsupportedWidth { isa, lanes })?);
    }
    let middle = select(Simd16)?;
    let peak = Intervals::new(&middle).pressure(&middle).into_iter().max().unwrap_or(0);
    let percent = u64::from(peak) * 100 / u64::from(options.grfs * isa.grf_bytes());
    let items =
        kernel.group_size.map_or(u32::MAX, |size| size.into_iter().fold(1, u32::saturating_mul));
    let other = match percent {
        _ if percent <= ROOMY_PERCENT.into() && items > Simd16.lanes() => Some(Simd32),
        _ if percent > CROWDED_PERCENT.into() => Some(Simd8),
        _ => None,
    };
    // Private arrays may not fit at twice the width.
    Ok(other.filter(exists).and_then(|simd| select(simd).ok()).unwrap_or(middle))
}
