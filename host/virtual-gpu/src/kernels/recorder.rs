//! Takes down a dispatch in place of running it. That is how the harness gets code out of Mesa.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use gen_sim::{Dispatch, Recording};

use super::resident::Resident;
use crate::memory::{ADDRESS_BITS, AddressSpace};
use crate::stop::Stop;

const PAGE: u64 = 4096;
const HIGH_BITS: u64 = u64::MAX << ADDRESS_BITS;
/// Mesa puts a shader's constant arrays after its code. The harness writes none that are larger.
const CONSTANT_BYTES: u64 = 1 << 16;

/// Appends it to a file, as a line of JSON.
pub(super) fn record(
    path: &Path,
    kernel: &Resident,
    dispatch: &Dispatch,
    space: &AddressSpace,
) -> Result<(), Stop> {
    let (start, code) = kernel.own_code();
    let end = start + code.len() as u64;
    let after_code = end..end + CONSTANT_BYTES;
    // Whatever looks like an address may be that of the push constants.
    let given =
        dispatch.payload.iter().map(|payload| &payload.bytes).chain([&dispatch.indirect_data]);
    let pointers = given
        .flat_map(|bytes| bytes.as_chunks().0)
        .map(|&bytes| u64::from_le_bytes(bytes) & !HIGH_BITS);
    let wanted = pointers.map(|pointer| pointer..pointer + PAGE).chain([after_code]);
    let pages: BTreeSet<u64> =
        wanted.flat_map(|range| range.start / PAGE..range.end.div_ceil(PAGE)).collect();

    let mut runs: Vec<(u64, Vec<u8>)> = Vec::new();
    for address in pages.into_iter().map(|page| page * PAGE).filter(|&address| address != 0) {
        let Ok(bytes) = space.read_bytes(address, PAGE as usize) else { continue };
        match runs.last_mut() {
            Some((start, run)) if *start + run.len() as u64 == address => run.extend(bytes),
            _ => runs.push((address, bytes)),
        }
    }
    // Code may extend the sign of an address, or not.
    let negative = runs.iter().filter(|(address, _)| address >> (ADDRESS_BITS - 1) != 0);
    let extended: Vec<_> =
        negative.map(|(address, bytes)| (address | HIGH_BITS, bytes.clone())).collect();
    runs.extend(extended);

    let recording = Recording::new(dispatch, code.to_vec(), kernel.info.isa.grf_count(), runs);
    let line = serde_json::to_string(&recording).expect("it is only numbers") + "\n";
    let file = File::options().append(true).create(true).open(path);
    file.and_then(|mut file| file.write_all(line.as_bytes())).map_err(Stop::Recording)
}
