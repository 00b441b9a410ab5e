//! What code does to places and symbols, with all else left out.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use gen_isa::Isa;

use crate::machine::{Machine, VFlag, VReg};

/// A dword of a virtual register, or a virtual flag. Later first mentions have higher numbers.
pub(super) type Symbol = u32;

/// What a place holds when it holds no symbol. It counts as defined.
pub(super) const NOTHING: Symbol = 0;

/// Places are kept and compared this many at a time. The first row is the flags.
pub(super) const ROW: u32 = 8;
/// The places in a page of the spill area.
pub(super) const PAGE: usize = 16 * ROW as usize;

/// The place of a byte of the register file.
pub(super) fn register_place(address: u32) -> u32 {
    ROW + address / 4
}

/// The place of a byte of scratch memory, which follows that.
pub(super) fn scratch_place(isa: Isa, offset: u32) -> u32 {
    register_place(isa.grf_count() * isa.grf_bytes() + offset)
}

/// The lanes whose bits a symbol holds. Two with one owner are written under the same mask bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Owner(u8);

impl Owner {
    /// Written whatever lanes are active.
    pub const THREAD: Self = Self(0);
    pub const BIT_PER_LANE: Self = Self(1);

    /// For lanes that are `pitch` bytes apart. Words go two to a dword.
    pub fn lane(lane: u8, pitch: u32) -> Self {
        Self(if pitch >= 4 { 2 + lane } else { 64 * pitch as u8 + lane / (4 / pitch as u8) })
    }
}

/// `count` symbols, `step` apart, at places that are as far apart. The step is a power of two.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub symbol: Symbol,
    pub place: u32,
    pub count: u8,
    pub step: u8,
}

impl Access {
    pub fn dwords(self) -> impl Iterator<Item = (usize, Symbol)> {
        (0..u32::from(self.count))
            .map(move |index| index * u32::from(self.step))
            .map(move |n| ((self.place + n) as usize, self.symbol + n))
    }

    /// From the first symbol to the last.
    pub fn span(self) -> u32 {
        u32::from(self.count - 1) * u32::from(self.step) + 1
    }

    pub fn symbol_at(self, place: usize) -> Option<Symbol> {
        self.dwords().find(|&(own, _)| own == place).map(|(_, symbol)| symbol)
    }

    pub fn place_of(self, symbol: Symbol) -> Option<usize> {
        let (distance, step) = (symbol.wrapping_sub(self.symbol), u32::from(self.step));
        (distance < u32::from(self.count) * step && distance & (step - 1) == 0)
            .then(|| (self.place + distance) as usize)
    }
}

/// Whose elements a read takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// Only those of active lanes.
    Active,
    /// Those of waiting lanes too, each for that lane's own result.
    OwnLane,
    /// Those of waiting lanes, for the results of others.
    Across,
}

/// The lanes of a masked copy.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    pub first: u8,
    /// Bytes from one to the next.
    pub pitch: u32,
}

impl Lanes {
    /// That of a dword, counted from the first.
    pub fn owner(self, dword: u32) -> Owner {
        Owner::lane(self.first + (4 * dword / self.pitch) as u8, self.pitch)
    }
}

pub(super) enum Event {
    Read {
        access: Access,
        reach: Reach,
    },
    /// The symbols get values, which are in no place.
    Define(Access),
    Write {
        access: Access,
        is_masked: bool,
        is_partial: bool,
    },
    /// With `lanes`, each dword moves only if its lane is active.
    Copy {
        from: u32,
        to: u32,
        count: u8,
        lanes: Option<Lanes>,
    },
    If,
    Else,
    EndIf,
    Leave {
        is_break: bool,
        is_conditional: bool,
    },
    Loop,
    /// `local` are the symbols that are first mentioned in the loop.
    While {
        is_conditional: bool,
        local: Range<Symbol>,
    },
}

#[derive(Default)]
pub(super) struct Script {
    /// Each with the position of its instruction in the placed code.
    pub events: Vec<(usize, Event)>,
    pub places: usize,
    /// The first place of the spill area.
    pub first_slot: usize,
    /// One for each symbol.
    pub owners: Vec<Owner>,
    /// For each symbol, whether it may be in more than one place. Copies of any other count for nothing.
    pub roams: Vec<bool>,
    /// The first symbol of each. 0 until it is mentioned.
    registers: SecondaryMap<VReg, Symbol>,
    flags: SecondaryMap<VFlag, Symbol>,
}

impl Script {
    /// With room for the events of some code.
    pub fn for_code(machine: &Machine) -> Self {
        let mut script = Self::default();
        script.events.reserve(4 * machine.code.len());
        script.registers.resize(machine.registers.len());
        let symbols = machine.registers.values().map(|register| register.bytes as usize / 4);
        script.owners.reserve(1 + symbols.sum::<usize>() + machine.flags.len());
        script.roams.reserve(script.owners.capacity());
        script.new_symbols(1);
        script
    }

    /// The first of a register's symbols.
    pub fn register(&mut self, register: VReg, bytes: u32) -> Symbol {
        if self.registers[register] == NOTHING {
            self.registers[register] = self.new_symbols(bytes / 4);
        }
        self.registers[register]
    }

    pub fn flag(&mut self, flag: VFlag) -> Symbol {
        if self.flags[flag] == NOTHING {
            self.flags[flag] = self.new_symbols(1);
        }
        self.flags[flag]
    }

    pub fn roams(&self, access: Access) -> bool {
        let roams = &self.roams[access.symbol as usize..][..access.span() as usize];
        // Without a branch for each, so that all are looked at at once.
        roams.iter().fold(false, |any, &roams| any | roams)
    }

    /// How many the spill area has.
    pub fn pages(&self) -> usize {
        (self.places - self.first_slot).div_ceil(PAGE)
    }

    /// The page that a place is in, if it is in the spill area.
    pub fn page_of(&self, place: usize) -> Option<usize> {
        Some(place.checked_sub(self.first_slot)? / PAGE)
    }

    /// For each page, the last event that reads it.
    pub fn last_reads(&self) -> Vec<usize> {
        let mut last = vec![0; self.pages()];
        for (index, (_, event)) in self.events.iter().enumerate() {
            if let Event::Copy { from, count, .. } = *event {
                let ends = [from, from + u32::from(count) - 1];
                ends.into_iter()
                    .filter_map(|end| self.page_of(end as usize))
                    .for_each(|page| last[page] = index);
            }
        }
        last
    }

    pub fn next_symbol(&self) -> Symbol {
        self.owners.len() as Symbol
    }

    fn new_symbols(&mut self, count: u32) -> Symbol {
        let first = self.next_symbol();
        self.owners.resize((first + count) as usize, Owner::THREAD);
        self.roams.resize(self.owners.len(), false);
        first
    }

    pub fn name(&self, symbol: Symbol) -> String {
        let register = self
            .registers
            .iter()
            .filter(|&(_, &first)| first <= symbol)
            .max_by_key(|&(_, &first)| first);
        match (self.flags.iter().find(|&(_, &flag)| flag == symbol), register) {
            (None, Some((register, first))) if symbol != NOTHING => {
                format!("dword {} of {register}", symbol - first)
            }
            (Some((flag, _)), _) if symbol != NOTHING => flag.to_string(),
            _ => "something else".to_owned(),
        }
    }

    /// Drops the rows that nothing touches, since states are copied at every branch.
    pub fn close_gaps(&mut self, isa: Isa) {
        let mut rows: Vec<u32> = Vec::new();
        self.each_span(|&mut first, len| {
            let end = (first + len).div_ceil(ROW) as usize;
            if rows.len() < end {
                rows.resize(end, 0);
            }
            ((first / ROW) as usize..end).for_each(|row| rows[row] = 1);
        });
        let used = rows.iter_mut().fold(0, |before, row| before + std::mem::replace(row, before));
        self.places = (used * ROW) as usize;
        let first_slot = rows.get((scratch_place(isa, 0) / ROW) as usize).unwrap_or(&used);
        self.first_slot = (first_slot * ROW) as usize;
        self.each_span(|place, _| *place = rows[(*place / ROW) as usize] * ROW + *place % ROW);
    }

    /// Calls `f` on the first place and the length of all that events touch.
    fn each_span(&mut self, mut f: impl FnMut(&mut u32, u32)) {
        for (_, event) in &mut self.events {
            match event {
                Event::Read { access, .. } | Event::Write { access, .. } => {
                    let span = access.span();
                    f(&mut access.place, span);
                }
                Event::Copy { from, to, count, .. } => {
                    f(from, (*count).into());
                    f(to, (*count).into());
                }
                Event::Define(_) | Event::If | Event::Else | Event::EndIf => {}
                Event::Loop | Event::Leave { .. } | Event::While { .. } => {}
            }
        }
    }
}
