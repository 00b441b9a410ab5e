//! The code in a driver's instruction heap: where it ends, and which kernel it is.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use gen_isa::{
    Arf, Code, Instruction, KernelInfo, Operands, Part, Place, RelocationKind, Section, Surface,
};
use gen_sim::{DeviceCode, Settings};
use genlab_judge::Judge;
use genlab_report::{Advice, Source};
use genlab_runtime::LaunchOptions;
use sha2::{Digest, Sha256};

use super::application::{Application, Known};
use crate::memory::AddressSpace;
use crate::stop::Stop;
use crate::streamer::Walk;

/// A driver enters a kernel past the loads of what the hardware provides. They take up to this much.
const MOST_SKIPPED: u32 = 1024;
const ENTRY_ALIGNMENT: usize = 64;
/// The indices above these name no entry of the binding table.
const TABLE_ENTRIES: u8 = 240;

/// By the address of its first instruction.
#[derive(Default)]
pub(super) struct Residents(HashMap<u64, Resident>);

pub(super) struct Resident {
    pub info: KernelInfo,
    pub source: Arc<Source>,
    pub is_known: bool,
    pub code: Code,
    pub prepared: DeviceCode,
    /// The entries of the binding table that it may use.
    pub table_len: u8,
    known: Option<Known>,
    /// What it was decoded from, each part with its address.
    image: Image,
    asks_where_it_runs: bool,
}

type Image = Vec<(u64, Vec<u8>)>;

impl Residents {
    pub fn find(
        &mut self,
        walk: &Walk,
        space: &AddressSpace,
        application: &Application,
    ) -> Result<&Resident, Stop> {
        let slot = self.0.entry(walk.bases.instruction + u64::from(walk.entry));
        let old = match &slot {
            Entry::Occupied(old) => Some(old.get()).filter(|old| old.is_intact(walk, space)),
            Entry::Vacant(_) => None,
        };
        let launch =
            application.take_launch(|known| match old.and_then(|old| old.known.as_ref()) {
                Some(same) if same == known => Some(None),
                _ => locate(known, walk, space).map(Some),
            });
        let new = match launch {
            Some((known, Some(skipped))) => Some(Resident::known(known, skipped, walk, space)?),
            // A recorded list of commands runs again without the application launching anything.
            _ if old.is_some() => None,
            _ => Some(Resident::unknown(walk, space)?),
        };
        Ok(match (slot, new) {
            (slot, Some(new)) => slot.insert_entry(new).into_mut(),
            (Entry::Occupied(old), None) => old.into_mut(),
            (Entry::Vacant(_), None) => unreachable!("what is not there has been made"),
        })
    }
}

/// How far into a kernel the walk starts, if it is of that kernel.
fn locate(known: &Known, walk: &Walk, space: &AddressSpace) -> Option<u32> {
    let code = &known.kernel().code;
    let mut skips = (0..=MOST_SKIPPED.min(walk.entry)).step_by(ENTRY_ALIGNMENT);
    skips.find(|&skipped| {
        let start = walk.bases.instruction + u64::from(walk.entry - skipped);
        let is_inside = (skipped as usize) < code.len();
        is_inside
            && space
                .read_bytes(start, code.len())
                .is_ok_and(|it| known.zebin().is_loaded_as(known.section(), &it))
    })
}

impl Resident {
    fn known(known: Known, skipped: u32, walk: &Walk, space: &AddressSpace) -> Result<Self, Stop> {
        let (zebin, origin) = (known.zebin(), walk.entry - skipped);
        let read = |section, offset: u32| {
            space.read_bytes(
                walk.bases.instruction + u64::from(offset),
                zebin.section(section).len(),
            )
        };
        let own = read(known.section(), origin)?;
        let mut parts = vec![(walk.entry, own[skipped as usize..].to_vec())];
        // The functions that kernels share are where the driver has told this one that they are.
        let relocations = zebin.relocations.iter().filter(|it| it.section == known.section());
        let call =
            relocations.filter(|it| it.kind != RelocationKind::High).find_map(|relocation| {
                let (target, offset) = relocation
                    .target
                    .filter(|it| matches!(it.0, Section::Data(_)) && zebin.is_code(it.0))?;
                let address =
                    u32::from_le_bytes(*own.get(relocation.offset as usize..)?.first_chunk()?);
                Some((target, address.wrapping_sub(offset)))
            });
        if let Some((shared, offset)) = call {
            parts.push((offset, read(shared, offset)?));
        }
        let (info, source) = (known.kernel().info.clone(), Arc::clone(&known.build.source));
        Ok(Self {
            is_known: true,
            known: Some(known),
            source,
            ..Self::new(info, origin, parts, walk)?
        })
    }

    /// It is named after its code, so that its name is the same in every run.
    fn unknown(walk: &Walk, space: &AddressSpace) -> Result<Self, Stop> {
        let mut most = 1 << 16;
        let bytes = loop {
            let mut bytes =
                space.read_some(walk.bases.instruction + u64::from(walk.entry), most)?;
            let len = Code::extent(walk.isa, walk.entry, &bytes);
            // The part that was read may end within an instruction.
            let reached = len.as_ref().map_or_else(|error| error.address as usize, |&len| len);
            if bytes.len() < most || reached + size_of::<u128>() < most {
                bytes.truncate(len?);
                break bytes;
            }
            most *= 16;
        };
        let digest =
            u32::from_be_bytes(*Sha256::digest(&bytes).first_chunk().expect("it is longer"));
        let info = KernelInfo::new(format!("unnamed_{digest:08x}"), walk.isa, walk.grid.simd);
        Self::new(info, walk.entry, vec![(walk.entry, bytes)], walk)
    }

    /// `origin` and the parts count from the start of the heap.
    fn new(
        info: KernelInfo,
        origin: u32,
        parts: Vec<(u32, Vec<u8>)>,
        walk: &Walk,
    ) -> Result<Self, Stop> {
        let placed =
            parts.iter().map(|(offset, bytes)| Part { offset: offset.wrapping_sub(origin), bytes });
        let code = Code::decode_resident(walk.isa, origin, &placed.collect::<Vec<_>>())?;
        let entries =
            code.instructions().iter().map(|instruction| table_entries(instruction, walk));
        Ok(Self {
            info,
            source: Arc::default(),
            is_known: false,
            known: None,
            table_len: entries.max().unwrap_or(0),
            asks_where_it_runs: code.instructions().iter().any(asks_where_it_runs),
            prepared: DeviceCode::new(code.clone()),
            code,
            image: parts
                .into_iter()
                .map(|(offset, bytes)| (walk.bases.instruction + u64::from(offset), bytes))
                .collect(),
        })
    }

    pub fn judge(&self) -> Option<&Judge> {
        self.known.as_ref().map(|known| &*known.judge)
    }

    /// The address and the bytes of its code, without the functions that it shares.
    pub fn own_code(&self) -> (u64, &[u8]) {
        (self.image[0].0, &self.image[0].1)
    }

    /// Whether the driver has put nothing else in its place.
    fn is_intact(&self, walk: &Walk, space: &AddressSpace) -> bool {
        let is_there = |(address, bytes): &(u64, Vec<u8>)| {
            space.read_bytes(*address, bytes.len()).is_ok_and(|it| it == *bytes)
        };
        self.code.isa() == walk.isa && self.image.iter().all(is_there)
    }

    /// A thread's id is unique only within its group. Code that picks its private memory by that id has
    /// been given the simulator's if it is known, and otherwise its groups take turns.
    pub fn settings(&self, options: LaunchOptions) -> Settings {
        let jobs = if self.asks_where_it_runs && !self.is_known { 1 } else { options.jobs };
        LaunchOptions { jobs, ..options }.settings()
    }

    /// Without a source, synchronisation that leaves no code must be taken on trust.
    pub fn advice(&self, walk: &Walk) -> Advice {
        if !self.is_known {
            return Advice { trusts_lockstep: true, trusts_atomics: true, ..Advice::default() };
        }
        let mut advice = self.source.advice(&self.info.name);
        advice.trusts_lockstep |= advice.may_have_lost_barriers
            && self.info.has_no_barriers_for(walk.grid.group_threads());
        advice
    }
}

/// How many entries of the binding table an instruction needs.
fn table_entries(instruction: &Instruction, walk: &Walk) -> u8 {
    let Some(message) = instruction.message(walk.isa) else {
        return if matches!(instruction.operands, Operands::Send(_)) { TABLE_ENTRIES } else { 0 };
    };
    match message.target().map(|(surface, _)| surface) {
        Some(Surface::Bound(index)) => index.saturating_add(1),
        _ => 0,
    }
}

fn asks_where_it_runs(instruction: &Instruction) -> bool {
    let Operands::Alu { sources, .. } = &instruction.operands else { return false };
    let is_id = |place| matches!(place, Place::Arf { register: Arf::State, byte: 0..4 });
    sources
        .iter()
        .any(|source| matches!(*source, gen_isa::Source::Register { place, .. } if is_id(place)))
}
