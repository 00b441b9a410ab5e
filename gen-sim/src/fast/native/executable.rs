//! Memory that holds host code, and calls into it.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use gen_isa::Label;
use memmap2::{Mmap, MmapMut};

use super::assembler::{Assembler, Entry};
use super::link::Trip;
use crate::eu::Thread;

/// The links of one kernel's blocks.
pub(super) struct Links {
    /// For each instruction, and for the end of the code, the address of its link or 0.
    addresses: Box<[AtomicUsize]>,
    /// What those point into.
    owners: Mutex<Vec<Arc<Executable>>>,
    /// The bytes of registers that every thread of the kernel has.
    registers: usize,
}

pub(super) struct Executable {
    code: Mmap,
    /// No function touches a byte of the registers from here on.
    extent: usize,
}

/// Whether this host can run what is assembled.
pub(super) fn is_supported() -> bool {
    #[cfg(all(target_arch = "x86_64", unix))]
    return is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512cd")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vl");
    #[cfg(not(all(target_arch = "x86_64", unix)))]
    false
}

impl Assembler {
    /// The memory is never writable and executable at once.
    pub fn finish(self) -> Option<Executable> {
        let (bytes, extent) = self.into_code();
        let mut code = MmapMut::map_anon(bytes.len()).ok().filter(|_| is_supported())?;
        code.copy_from_slice(&bytes);
        Some(Executable { code: code.make_exec().ok()?, extent })
    }
}

impl Executable {
    #[inline(always)]
    pub fn call(&self, entry: Entry, registers: &mut [u8], gates: &mut [u32; 3]) {
        assert!(self.extent <= registers.len(), "every operand lies within the registers");
        let start: *const u8 = &self.code[entry.0 as usize];
        // SAFETY: an entry is the start of a whole function of this signature, which the host has the
        // instructions for. It keeps to the registers that the C ABI lets it change, and its only operands
        // in memory are the gates, and bytes of `registers` below the extent.
        unsafe {
            let function: unsafe extern "C" fn(*mut u8, *mut [u32; 3]) = std::mem::transmute(start);
            function(registers.as_mut_ptr(), gates);
        }
    }
}

impl Links {
    pub fn new(labels: usize, registers: usize) -> Self {
        Self {
            addresses: (0..labels).map(|_| 0.into()).collect(),
            owners: Mutex::default(),
            registers,
        }
    }

    /// `entry` is that of a link, which names no label beyond these.
    pub fn add(&self, start: Label, code: &Arc<Executable>, entry: Entry) {
        assert!(code.extent <= self.registers, "every operand lies within the registers");
        self.owners.lock().expect("no worker panics").push(Arc::clone(code));
        let address: *const u8 = &code.code[entry.0 as usize];
        self.addresses[start.0 as usize].store(address.expose_provenance(), Ordering::Release);
    }

    /// Runs from the thread's instruction, if that has a link.
    #[inline(always)]
    pub fn follow(&self, thread: &mut Thread, count: &mut u64, deadline: u64) {
        type Link =
            unsafe extern "C" fn(*mut u8, *mut [u32; 3], usize, usize, *mut Trip, *mut u32) -> u32;
        let address = self.addresses[thread.ip.0 as usize].load(Ordering::Acquire);
        if address == 0 {
            return;
        }
        let (registers, links) =
            (thread.registers.bytes_mut(), self.addresses.as_ptr().expose_provenance());
        assert!(registers.len() == self.registers && thread.parked.len() == self.addresses.len());
        let mut trip = Trip { links, instructions: *count, deadline, call_mask: thread.call_mask };
        // SAFETY: as for `Executable::call`. Each address in the table is that of a link, whose memory `owners`
        // keeps. Besides, a link touches `trip`, and the table and `parked` at labels of this kernel.
        thread.ip = Label(unsafe {
            let link: Link = std::mem::transmute(std::ptr::with_exposed_provenance::<u8>(address));
            link(
                registers.as_mut_ptr(),
                &raw mut thread.gates,
                0,
                0,
                &raw mut trip,
                thread.parked.as_mut_ptr(),
            )
        });
        *count = trip.instructions;
    }
}
