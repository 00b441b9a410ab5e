//! What following taint needs of each instruction, worked out once for an executable.

use std::ops::Range;
use std::sync::OnceLock;

use gen_isa::{
    Arf, Destination, Instruction, Label, Opcode, Operands, Place, PredicateControl, Source, Type,
};

use super::footprint::Footprint;
use super::rules::ignores_sources;
use super::stretch::Stretch;
use crate::eu::Instructions;
use crate::eu::Thread;
use crate::eu::channels::{FlagBits, Predication, channel_mask};
use crate::eu::computation::Computation;
use crate::eu::envelope::Envelope;
use crate::eu::operand::{source_element, writable_lanes};
use crate::eu::product::Product;
use crate::eu::registers::Slot;
use crate::fault::Trap;

/// One instruction.
pub(crate) struct Plan {
    pub channels: u32,
    pub predication: Predication,
    /// The flag that it names, if that exists.
    pub flag: Option<FlagBits>,
    pub kind: Kind,
    /// The stretch that starts here, once a thread has run one.
    stretch: OnceLock<Box<Stretch>>,
}

pub(crate) enum Kind {
    /// Arithmetic whose operands are at fixed places.
    Direct(Direct),
    /// Arithmetic with an operand that a0 points to.
    Indirect,
    /// The envelope is there unless a0 describes the message.
    Send(Option<Envelope>),
    /// It goes by its predicate, and may save a return address.
    Branch,
    /// It touches no data, or it faults.
    Inert,
}

#[derive(Default)]
pub(crate) struct Direct {
    /// What any lane reads or writes. Flags count by whole bytes.
    pub read: Footprint,
    pub written: Footprint,
    /// Whether its lanes together leave nothing of [`Self::written`] as it was.
    pub writes_whole_bytes: bool,
    /// The channels that write, if they are enabled.
    pub writers: u32,
}

pub(crate) struct Plans(pub Box<[Plan]>);

impl Plans {
    pub fn new(code: &Instructions, thread: &Thread) -> Self {
        Self(code.all().iter().map(|instruction| Plan::new(instruction, thread)).collect())
    }
}

impl Plan {
    /// The stretch between two labels of some code, given all its plans. It is kept with the first.
    #[inline]
    pub fn stretch<'p>(
        code: &Instructions,
        plans: &'p [Self],
        labels: &Range<Label>,
    ) -> &'p Stretch {
        let range = labels.start.0 as usize..labels.end.0 as usize;
        let (instructions, plans) = (&code.all()[range.clone()], &plans[range]);
        plans[0].stretch.get_or_init(|| {
            let mut stretch = Box::<Stretch>::default();
            for (instruction, plan) in instructions.iter().zip(plans) {
                let Kind::Direct(direct) = &plan.kind else { continue };
                let is_whole = direct.writes_whole_bytes
                    && (instruction.predicate.is_none() || instruction.opcode == Opcode::Sel);
                let channels = if instruction.no_mask { 0 } else { direct.writers };
                stretch.push([&direct.read, &direct.written], is_whole, channels);
            }
            stretch
        })
    }

    fn new(instruction: &Instruction, thread: &Thread) -> Self {
        let layout = thread.registers.layout;
        let (channels, predication) =
            (channel_mask(instruction.channels), Predication::of(instruction, layout));
        let kind = match (&instruction.operands, Computation::of(instruction)) {
            _ if channels.is_err() || predication.is_err() => Kind::Inert,
            (_, Some(computation)) if computation.check().is_err() => Kind::Inert,
            (_, Some(computation)) if computation.is_indirect() => Kind::Indirect,
            (_, Some(computation)) => {
                Direct::new(&computation, thread).map_or(Kind::Inert, Kind::Direct)
            }
            (Operands::Dpas(dpas), _) => Product::new(instruction, dpas, layout)
                .map_or(Kind::Inert, |product| {
                    Kind::Direct(Direct::of_product(&product, instruction))
                }),
            (Operands::Send(_), _) => Kind::Send(Envelope::fixed(instruction, layout)),
            (Operands::Branch { .. } | Operands::Jump { .. }, _) => Kind::Branch,
            _ => Kind::Inert,
        };
        Self {
            channels: channels.unwrap_or(0),
            predication: predication.unwrap_or_default(),
            flag: FlagBits::of(instruction, layout).ok(),
            kind,
            stretch: OnceLock::new(),
        }
    }
}

impl Direct {
    fn of_product(product: &Product, instruction: &Instruction) -> Self {
        let writers = channel_mask(instruction.channels).unwrap_or(0);
        let mut direct = Self { writers, writes_whole_bytes: true, ..Self::default() };
        let sources = product.addend.into_iter().chain([product.right, product.left]);
        sources.for_each(|matrix| direct.read.add(matrix));
        direct.written.add(product.result);
        direct
    }

    fn new(computation: &Computation, thread: &Thread) -> Result<Self, Trap> {
        let Computation { instruction, destination, sources, .. } = *computation;
        let mut direct = Self::default();
        let mut lanes = writable_lanes(destination);
        if let (Opcode::Smov, &[_, Source::Immediate { bits, .. }]) = (instruction.opcode, sources)
        {
            lanes &= bits as u32;
        }
        let sources = if ignores_sources(computation) { &[] } else { sources };
        for lane in (0..instruction.channels.size.into()).filter(|lane| lanes >> lane & 1 != 0) {
            // A lane that leaves the register file faults only if it is enabled.
            let read = sources.iter().filter_map(|&source| source_slot(thread, source, lane).ok());
            let accumulator = accumulator_slot(computation, thread, lane);
            let accumulated = accumulator.filter(|_| computation.reads_accumulator());
            read.flatten().chain(accumulated).for_each(|slot| direct.read.add(slot));
            let written = thread.locate(destination, lane).ok().flatten();
            let accumulator =
                accumulator.filter(|_| computation.writes_accumulator(thread.registers.layout.isa));
            written.into_iter().chain(accumulator).for_each(|slot| direct.written.add(slot));
        }
        direct.writers = channel_mask(instruction.channels)? & lanes << instruction.channels.offset;
        direct.writes_whole_bytes =
            !computation.writes_flag() || direct.writers.count_ones() % 8 == 0;
        let flag = || FlagBits::of(instruction, thread.registers.layout);
        let channels = channel_mask(instruction.channels)?;
        match instruction.predicate.map(|predicate| predicate.control) {
            None => {}
            Some(PredicateControl::PerChannel) => direct.read.add(flag()?.bytes(channels)),
            // The other forms look beyond the instruction's own channels.
            Some(_) => direct.read.add(Slot { address: flag()?.register & !4, bytes: 8 }),
        }
        if computation.writes_flag() {
            direct.written.add(flag()?.bytes(channels));
        }
        Ok(direct)
    }
}

/// The element that a lane reads, unless it is an immediate or a register that is always defined.
pub(crate) fn source_slot(
    thread: &Thread,
    source: Source,
    lane: u32,
) -> Result<Option<Slot>, Trap> {
    use Arf::{Accumulator, Address, Flag};
    let Source::Register { place, region, ty, .. } = source else { return Ok(None) };
    if let Place::Arf { register, .. } = place
        && !matches!(register, Address | Accumulator(_) | Flag(_))
    {
        return Ok(None);
    }
    let (row, element) = source_element(region, ty, lane)?;
    Ok(Some(Slot { bytes: ty.bytes(), ..thread.element(place, row, ty, element)? }))
}

/// The element of the accumulator that a lane uses without naming it.
pub(super) fn accumulator_slot(
    computation: &Computation,
    thread: &Thread,
    lane: u32,
) -> Option<Slot> {
    computation.implicit_accumulator(thread.registers.layout)?.slot(lane).ok()
}

/// Where a `call` saves its address and mask.
pub(super) fn link(instruction: &Instruction) -> Option<Destination> {
    match instruction.operands {
        Operands::Jump { link, .. } => link.map(|link| Destination { ty: Type::Ud, ..link }),
        _ => None,
    }
}
