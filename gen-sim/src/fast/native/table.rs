//! The table of a kernel's host code, and calls into that.
#![allow(unsafe_code)]

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use gen_isa::Label;

use super::block::{Block, Stop};
use super::link::Trip;
use super::simd::assembler::Entry;
use crate::eu::Thread;

/// The host code of one kernel's blocks. Both tables are by instruction, and have the end of the code too.
pub(super) struct Links {
    blocks: Box<[OnceLock<Option<Box<Block>>>]>,
    /// Where each of those is entered, or 0.
    addresses: Box<[AtomicUsize]>,
    /// The bytes of registers that every thread of the kernel has, and the kernel's messages.
    registers: usize,
    sites: usize,
}

/// Some blocks of a kernel, outside which host code does not go.
#[derive(Default)]
pub(crate) struct Route<'a> {
    links: Option<&'a Links>,
    /// Those of the links, for these blocks alone.
    addresses: Box<[AtomicUsize]>,
    starts: Vec<Label>,
}

impl<'a> Route<'a> {
    /// Adds the block from an instruction.
    #[inline(always)]
    pub(super) fn with(&mut self, links: &'a Links, start: Label) -> &Self {
        if !self.is_of(links) {
            let addresses = links.addresses.iter().map(|_| 0.into()).collect();
            *self = Self { links: Some(links), addresses, starts: Vec::new() };
        }
        let own = self.addresses[start.0 as usize].get_mut();
        if *own == 0 {
            *own = links.addresses[start.0 as usize].load(Ordering::Acquire);
            self.starts.push(start);
        }
        self
    }

    /// Takes all blocks off it.
    #[inline(always)]
    pub fn close(&mut self) {
        while let Some(start) = self.starts.pop() {
            *self.addresses[start.0 as usize].get_mut() = 0;
        }
    }

    fn is_of(&self, links: &Links) -> bool {
        self.links.is_some_and(|own| std::ptr::eq(own, links))
    }
}

impl Links {
    /// For the kernel that a thread runs.
    pub fn new(thread: &mut Thread, sites: usize) -> Self {
        let labels = 0..thread.parked.len();
        Self {
            blocks: labels.clone().map(|_| OnceLock::new()).collect(),
            addresses: labels.map(|_| 0.into()).collect(),
            registers: thread.registers.bytes_mut().len(),
            sites,
        }
    }

    /// The block from an instruction. It must name no label or site beyond the kernel's.
    #[inline(always)]
    pub fn block(&self, start: Label, compile: impl FnOnce() -> Option<Block>) -> Option<&Block> {
        let slot = &self.blocks[start.0 as usize];
        if let Some(known) = slot.get() {
            return known.as_deref();
        }
        let fits = |block: &Block| {
            assert!(
                block.code.extent() <= self.registers,
                "every operand lies within the registers"
            );
        };
        let block = slot.get_or_init(|| compile().inspect(fits).map(Box::new)).as_deref()?;
        let address = block.code.at(block.entry);
        self.addresses[start.0 as usize].store(address.expose_provenance(), Ordering::Release);
        Some(block)
    }

    /// Runs from an entry of one of its blocks. If that ends at a stop, the thread's instruction is the start
    /// of the block that has it.
    #[inline(always)]
    pub fn follow(
        &self,
        (block, entry): (&Block, Entry),
        route: Option<&Route>,
        thread: &mut Thread,
        count: &mut u64,
        deadline: u64,
    ) -> Option<(&Block, &Stop)> {
        type Function =
            unsafe extern "C" fn(*mut u8, *mut [u32; 3], usize, usize, *mut Trip, *mut u32) -> u64;
        let registers = thread.registers.bytes_mut();
        assert!(registers.len() == self.registers && thread.parked.len() == self.addresses.len());
        assert!(route.is_none_or(|route| route.is_of(self)));
        let mut trip = Trip {
            links: route
                .map_or(&self.addresses, |route| &route.addresses)
                .as_ptr()
                .expose_provenance(),
            instructions: *count,
            deadline,
            reaches: thread.reaches.of_sites(self.sites).as_ptr(),
            call_mask: thread.call_mask,
            undefined: thread.undefined,
        };
        let start = block.code.at(entry);
        // SAFETY: an entry, like each address in the table or on a route of it, starts code of this signature that `blocks` keeps
        // and that the host has the instructions for. It keeps to the registers that the C ABI lets it change.
        // In memory it touches its red zone, the gates, `trip`, `registers` below the extent, the table and `parked` at labels
        // of this kernel, the reaches of its sites, and the aligned dwords that hold words which those count.
        let answer = unsafe {
            let function: Function = std::mem::transmute(start);
            let parked = thread.parked.as_mut_ptr();
            function(registers.as_mut_ptr(), &raw mut thread.gates, 0, 0, &raw mut trip, parked)
        };
        (thread.ip, *count) = (Label(answer as u32), trip.instructions);
        let stop = (answer >> u32::BITS).checked_sub(1)?;
        let owner = self.blocks[thread.ip.0 as usize].get().and_then(Option::as_deref);
        owner.map(|owner| (owner, &owner.stops[stop as usize]))
    }
}
