//! Buffers and arrays. A pointer is an object's number above an offset, so each has its own bounds.

use super::{Argument, Error, Region, Trap};
use crate::{Kernel, Origin, Scalar, Space, Value};

/// The bits of a pointer that hold the offset.
const fn offset_bits(space: Space) -> u32 {
    if matches!(space, Space::Global) { 40 } else { 20 }
}

pub(super) struct Memory<'a> {
    /// One for each parameter, empty if it is no buffer.
    buffers: Vec<&'a mut [u8]>,
    /// Their numbers follow the buffers'.
    tables: Vec<&'a [u8]>,
    arrays: Vec<Array>,
}

/// A local array, or every work-item's copy of a private one. `None` is an undefined byte.
struct Array {
    space: Space,
    size: usize,
    bytes: Vec<Option<u8>>,
}

/// The elements of the values that no instruction defines.
pub(super) type Inputs = Vec<(Value, usize, u64)>;

impl<'a> Memory<'a> {
    pub fn new(
        kernel: &'a Kernel,
        arguments: &'a mut [Argument],
        group_size: u32,
    ) -> Result<(Self, Inputs), Error> {
        let (expected, given) = (kernel.parameters().len(), arguments.len());
        if expected != given {
            return Err(Error::ArgumentCount { expected, given });
        }
        let mut memory = Self { buffers: Vec::new(), tables: Vec::new(), arrays: Vec::new() };
        let mut inputs = Inputs::new();
        for (parameter, argument) in kernel.parameters().iter().zip(arguments) {
            let (value, ty) = (parameter.value, kernel.ty(parameter.value));
            let position = memory.buffers.len();
            memory.buffers.push(&mut []);
            match (argument, ty.space()) {
                (Argument::Value(bytes), None) if bytes.len() >= ty.bytes() as usize => {
                    let elements = bytes.chunks(ty.element().bytes() as usize).take(ty.len());
                    inputs.extend(elements.enumerate().map(|(i, e)| (value, i, little_endian(e))));
                }
                (Argument::Buffer(bytes), Some(Space::Global)) => {
                    memory.buffers[position] = bytes;
                    inputs.push((
                        value,
                        0,
                        (memory.buffers.len() as u64) << offset_bits(Space::Global),
                    ));
                }
                (Argument::Null, Some(Space::Global)) => inputs.push((value, 0, 0)),
                (&mut Argument::Local(size), Some(Space::Local)) => {
                    inputs.push((value, 0, memory.add_array(Space::Local, size, 1)?));
                }
                _ => return Err(Error::ArgumentType(parameter.name.clone())),
            }
        }
        for value in kernel.values() {
            let ty = kernel.ty(value);
            match (kernel.origin(value), ty.space()) {
                (Origin::Constant(bits), _) => {
                    inputs.extend((0..ty.len()).map(|i| (value, i, bits)))
                }
                (Origin::Table(_), _) => {
                    memory.tables.extend(kernel.table(value));
                    let number = memory.buffers.len() + memory.tables.len();
                    inputs.push((value, 0, (number as u64) << offset_bits(Space::Global)));
                }
                (Origin::Array(size), Some(space)) => {
                    let copies = if space == Space::Private { group_size } else { 1 };
                    inputs.push((value, 0, memory.add_array(space, size, copies)?));
                }
                _ => {}
            }
        }
        Ok((memory, inputs))
    }

    fn add_array(&mut self, space: Space, size: u32, copies: u32) -> Result<u64, Error> {
        let address = (self.arrays.len() as u64 + 1) << offset_bits(space);
        if size >> offset_bits(space) != 0 || address > Scalar::Pointer(space).mask() {
            return Err(Error::ArrayTooLarge);
        }
        let size = size as usize;
        self.arrays.push(Array { space, size, bytes: vec![None; size * copies as usize] });
        Ok(address)
    }

    pub fn start_group(&mut self) {
        self.arrays.iter_mut().for_each(|array| array.bytes.fill(None));
    }

    /// The element at `address`, as work-item `item` of the group sees it; `None` if undefined.
    pub fn load(&mut self, at: Location) -> Result<Option<u64>, Trap> {
        Ok(match self.locate(at)? {
            Bytes::Buffer(bytes) => Some(little_endian(bytes)),
            Bytes::Table(bytes) => Some(little_endian(bytes)),
            Bytes::Array(bytes) => {
                bytes.iter().rev().try_fold(0, |bits, &byte| Some(bits << 8 | u64::from(byte?)))
            }
        })
    }

    /// Only arrays can hold what is undefined: a buffer is a result.
    pub fn store(&mut self, at: Location, bits: Option<u64>) -> Result<(), Trap> {
        let source = bits.map(u64::to_le_bytes);
        match self.locate(at)? {
            Bytes::Table(_) => return Err(Trap::ReadOnly),
            Bytes::Buffer(bytes) => {
                bytes.copy_from_slice(&source.ok_or(Trap::UndefinedValue)?[..bytes.len()]);
            }
            Bytes::Array(bytes) => {
                bytes.iter_mut().enumerate().for_each(|(i, byte)| *byte = source.map(|s| s[i]));
            }
        }
        Ok(())
    }

    /// The region and the offset in it, unless the location is private or in a table.
    pub fn shared(&self, at: Location) -> Option<(Region, usize)> {
        match at.split() {
            (Space::Global, object, offset) if object < self.buffers.len() => {
                Some((Region::Buffer(object), offset))
            }
            (Space::Local, object, offset) => Some((Region::Local(object), offset)),
            _ => None,
        }
    }

    fn locate(&mut self, at: Location) -> Result<Bytes<'_>, Trap> {
        let (Location { address, bytes, item, .. }, (space, object, offset)) = (at, at.split());
        let range = offset..offset + bytes as usize;
        let found = if space == Space::Global && object >= self.buffers.len() {
            self.tables
                .get(object - self.buffers.len())
                .and_then(|table| table.get(range))
                .map(Bytes::Table)
        } else if space == Space::Global {
            self.buffers.get_mut(object).and_then(|buffer| buffer.get_mut(range)).map(Bytes::Buffer)
        } else {
            let array = self.arrays.get_mut(object).filter(|array| array.space == space);
            let copy = if space == Space::Private { item as usize } else { 0 };
            array.and_then(|a| a.bytes[copy * a.size..][..a.size].get_mut(range)).map(Bytes::Array)
        };
        let found = found.ok_or(Trap::OutOfBounds)?;
        if address.is_multiple_of(bytes.into()) { Ok(found) } else { Err(Trap::Misaligned) }
    }
}

/// One element in memory, as one work-item of the group sees it.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub space: Space,
    pub address: u64,
    pub bytes: u32,
    pub item: u32,
}

impl Location {
    /// The space, the object's number in it, and the offset.
    fn split(self) -> (Space, usize, usize) {
        let (space, address) = match self.space {
            Space::Argument(position) => (
                Space::Global,
                self.address + ((u64::from(position) + 1) << offset_bits(Space::Global)),
            ),
            space => (space, self.address),
        };
        let object = ((address >> offset_bits(space)) as usize).wrapping_sub(1);
        (space, object, (address & ((1 << offset_bits(space)) - 1)) as usize)
    }
}

enum Bytes<'m> {
    Buffer(&'m mut [u8]),
    Table(&'m [u8]),
    Array(&'m mut [Option<u8>]),
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
