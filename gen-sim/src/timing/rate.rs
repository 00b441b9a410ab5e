//! Which unit of an EU computes an instruction, and how fast.

use gen_isa::{
    Arf, Destination, DestinationRegion, Dpas, Instruction, MathFunction, Opcode, Place, Region,
    Source, Type,
};

use super::parameters::{Parameters, RegisterBanks, Unit};

/// How an instruction goes through its unit.
pub(super) struct Rate {
    pub unit: Unit,
    /// Cycles for which it takes the unit, [`Self::conflict`] among them.
    pub busy: u32,
    /// Cycles until its thread may issue again.
    pub held: u32,
    /// Cycles lost to a register bank conflict.
    pub conflict: u32,
    /// Cycles from leaving the unit until its result can be used.
    pub latency: u32,
}

impl Rate {
    /// That of `math`, if there is a `function`, or else of other arithmetic.
    pub fn of(
        instruction: &Instruction,
        function: Option<MathFunction>,
        destination: Destination,
        sources: &[Source],
        device: &Parameters,
    ) -> Self {
        let lanes = u32::from(instruction.channels.size);
        let passes = |bytes: u32| (lanes * bytes).div_ceil(device.issue.fpu_bytes_per_cycle);
        let is_null = matches!(destination.place, Place::Arf { register: Arf::Null, .. });
        let types = sources.iter().map(|source| source.ty());
        let types = types.chain((!is_null).then_some(destination.ty));
        // Bytes are computed as words.
        let width = types.clone().map(Type::bytes).fold(2, u32::max);
        let spread = sources.iter().map(|&source| pitch(source, lanes));
        let transfer = passes(spread.fold(width.max(stride(destination, lanes)), u32::max));

        let Parameters { issue, latency, pipes, .. } = device;
        let (mut unit, cycles, latency) = if let Some(function) = function {
            let (cycles, latency) = math(function, lanes, device);
            (pipes.math, cycles, latency)
        } else if types.clone().any(|ty| ty == Type::Df) {
            (pipes.double, passes(width) * issue.double_passes, latency.wide_alu)
        } else if width == 8 {
            (pipes.quadword, passes(width) * issue.quadword_passes, latency.wide_alu)
        } else if multiplies_dwords(instruction.opcode, sources) {
            (pipes.integer, passes(width * issue.dword_multiply_passes), latency.wide_alu)
        } else {
            let unit = if destination.ty.is_float() { pipes.float } else { pipes.integer };
            let is_double = matches!(instruction.opcode, Opcode::Lrp | Opcode::Pln);
            (unit, passes(width << u32::from(is_double)), latency.alu)
        };
        if unit == Unit::EitherFpu && lanes > 1 && sources.iter().any(forbids_coissue) {
            unit = Unit::MathFpu;
        }

        // The registers are read through one address in a cycle.
        let addresses = sources.iter().map(|&source| address_count(source, lanes));
        let reading = addresses.fold(transfer.max(issue.minimum_cycles), u32::max);
        let conflict = device.register_banks.conflict(sources, lanes, transfer);
        let busy = cycles.max(reading) + conflict;
        let held = if unit.works_alone() { reading + conflict } else { busy };
        Self { unit, busy, held, conflict, latency }
    }

    /// That of a matrix product.
    pub fn of_dpas(dpas: &Dpas, lanes: u32, device: &Parameters) -> Self {
        let dwords = u32::from(dpas.depth) * u32::from(dpas.repeat) * lanes;
        let held = device.issue.minimum_cycles;
        let busy = dwords.div_ceil(device.issue.systolic_dwords_per_cycle).max(held);
        Self { unit: Unit::Systolic, busy, held, conflict: 0, latency: device.latency.systolic }
    }
}

/// The cycles and the latency of a function.
fn math(function: MathFunction, lanes: u32, device: &Parameters) -> (u32, u32) {
    let Parameters { issue, latency, .. } = device;
    let one_pass = lanes.div_ceil(issue.math_lanes_per_cycle);
    match function {
        _ if function.is_integer() => {
            (lanes.div_ceil(8) * issue.integer_divide_cycles, latency.integer_divide)
        }
        MathFunction::Pow | MathFunction::Fdiv => (2 * one_pass, latency.pow),
        _ => (one_pass, latency.math),
    }
}

fn multiplies_dwords(opcode: Opcode, sources: &[Source]) -> bool {
    matches!(opcode, Opcode::Mul | Opcode::Mac | Opcode::Mach | Opcode::Macl)
        && sources.iter().all(|source| matches!(source.ty(), Type::D | Type::Ud))
}

/// The bytes of general register that each lane of a source takes up, gaps among them.
fn pitch(source: Source, lanes: u32) -> u32 {
    match source {
        Source::Register { place: Place::Grf { .. }, region, ty, .. } if lanes > 1 => {
            last_element(region, ty, lanes) / (lanes - 1) * ty.bytes()
        }
        _ => 0,
    }
}

/// The same for a destination.
fn stride(destination: Destination, lanes: u32) -> u32 {
    match (destination.place, destination.region) {
        (Place::Grf { .. }, DestinationRegion::Stride(stride)) if lanes > 1 => {
            u32::from(stride) * destination.ty.bytes()
        }
        _ => 0,
    }
}

/// The furthest element from its address that a region reaches.
pub(super) fn last_element(region: Region, ty: Type, lanes: u32) -> u32 {
    let last_lane = lanes.saturating_sub(1);
    let last_column = |width: u8| last_lane.min(width.saturating_sub(1).into());
    match region {
        Region::Rows { vertical, width, horizontal } => {
            last_lane / u32::from(width.max(1)) * u32::from(vertical)
                + last_column(width) * u32::from(horizontal)
        }
        Region::AddressPerRow { width, horizontal } => last_column(width) * u32::from(horizontal),
        Region::Swizzled { vertical, .. } => {
            let group = if ty.bytes() == 8 { 2 } else { 4 };
            last_lane / group * u32::from(vertical) + group - 1
        }
        Region::Replicated => 0,
        Region::Extended { .. } => last_lane,
    }
}

pub(super) fn address_count(source: Source, lanes: u32) -> u32 {
    match source {
        Source::Register { region: Region::AddressPerRow { width, .. }, .. } => {
            lanes.div_ceil(width.max(1).into())
        }
        _ => 1,
    }
}

/// Where there are two FPUs, an instruction with the region `<1;1,0>` cannot run beside another.
fn forbids_coissue(source: &Source) -> bool {
    const REGION: Region = Region::Rows { vertical: 1, width: 1, horizontal: 0 };
    matches!(source, Source::Register { region: REGION, .. })
}

impl RegisterBanks {
    /// The cycles lost by an instruction whose operands would take `passes`.
    fn conflict(&self, sources: &[Source], lanes: u32, passes: u32) -> u32 {
        let Ok(sources) = <[Source; 3]>::try_from(sources) else { return 0 };
        let grf = |source: Source| match source {
            Source::Register { place: Place::Grf { register, .. }, .. } => Some(register.0),
            _ => None,
        };
        if self.bundles == 0 {
            return u32::from(share_a_quarter(sources.map(grf))) * lanes.div_ceil(8);
        }
        // A scalar is read once, and kept.
        let vectors = sources.map(|source| grf(source).filter(|_| pitch(source, lanes) > 0));
        u32::from(self.share_a_bundle(vectors)) * passes
    }

    /// IGC's rule: two sources are in one bundle of a bank, or all three are in one bank.
    fn share_a_bundle(&self, [a, b, c]: [Option<u32>; 3]) -> bool {
        let pairs = [a.zip(b), a.zip(c), b.zip(c)];
        let reads = pairs.into_iter().flatten().filter(|(x, y)| x != y || self.reads_repeats);
        let share = |(x, y): &(u32, u32), places| x / self.run % places == y / self.run % places;
        reads.clone().any(|pair| share(&pair, 2 * self.bundles))
            || reads.filter(|pair| share(pair, 2)).count() == pairs.len()
    }
}

/// Mesa's rule: src1 and src2 have one parity and half of the file, and no register is there twice.
fn share_a_quarter([first, second, third]: [Option<u32>; 3]) -> bool {
    let bank = |register: u32| (register & 1, register & 64);
    let repeats = second == third || [second, third].contains(&first);
    second.zip(third).is_some_and(|(second, third)| bank(second) == bank(third)) && !repeats
}
