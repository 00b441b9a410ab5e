//! Buffers and arrays. A pointer is an object's number above an offset, so each has its own bounds.

use rustc_hash::FxHashMap;

use super::image::Image;
use super::{Argument, Error, Invocation, Trap};
use crate::{Kernel, Opaque, Origin, Provided, Sampler, Scalar, Space, Type, Value};

/// An object in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Region {
    /// The buffer of the parameter at this position. Past the last, it is what is [`Provided`].
    Buffer(usize),
    /// Any table.
    Table,
    /// One of the group's local arrays.
    Local(usize),
    /// One work-item's copy of a private array.
    Private { array: usize, item: u32 },
}

/// The bits of a pointer that hold the offset.
const fn offset_bits(space: Space) -> u32 {
    if matches!(space, Space::Global | Space::Generic) { 40 } else { 20 }
}

/// Objects' numbers are multiplied by the first of these, so that no round offset leads from one
/// object into another. The second is its inverse.
const SCATTER: [u64; 2] = [0x9E_3779, 0xB382C9];

/// The pointer to the start of an object.
fn start_of(space: Space, object: usize) -> u64 {
    ((object as u64 + 1) * SCATTER[0]) << offset_bits(space) & Scalar::Pointer(space).mask()
}

/// The spaces that a generic pointer leads to. Their objects are numbered in turn.
const GENERIC_SPACES: [Space; 3] = [Space::Global, Space::Local, Space::Private];

/// All local arrays, and every work-item's private ones, together.
const MAX_ARRAY_BYTES: u64 = 1 << 30;

#[derive(Default)]
pub(super) struct Memory<'a> {
    /// One for each parameter, empty if it is no buffer, and then each of [`Provided::ALL`].
    buffers: Vec<&'a mut [u8]>,
    /// Their numbers follow the buffers'.
    tables: Vec<&'a [u8]>,
    arrays: Vec<Array>,
    /// By the position of the parameter.
    images: FxHashMap<usize, Image>,
    /// The arguments of the parameters that have a size.
    structs: FxHashMap<Value, Vec<u8>>,
    /// What each work-item has for its next print.
    pub print_arguments: FxHashMap<u32, Vec<u8>>,
}

/// A local array, or every work-item's copy of a private one.
struct Array {
    space: Space,
    size: usize,
    bytes: Vec<u8>,
    /// All ones for each byte that is.
    defined: Vec<u8>,
}

/// The elements of the values that no instruction defines.
pub(super) type Inputs = Vec<(Value, usize, u64)>;

impl<'a> Memory<'a> {
    pub fn new(
        kernel: &'a Kernel,
        Invocation { arguments, pictures, .. }: &'a mut Invocation,
        provided: &'a mut [Vec<u8>; Provided::ALL.len()],
        group_size: u32,
    ) -> Result<(Self, Inputs), Error> {
        let (expected, given) = (kernel.parameters().len(), arguments.len());
        if expected != given {
            return Err(Error::ArgumentCount { expected, given });
        }
        let mut memory = Self::default();
        let mut inputs = Inputs::new();
        for (parameter, argument) in kernel.parameters().iter().zip(arguments) {
            let (value, ty) = (parameter.value, kernel.ty(parameter.value));
            let position = memory.buffers.len();
            memory.buffers.push(&mut []);
            let misfit = || Error::ArgumentType(parameter.name.clone());
            match (parameter.opaque(), &*argument) {
                (Some(Opaque::Image { kind, .. }), Argument::Buffer(bytes)) => {
                    let picture = pictures.iter().find(|(owner, _)| *owner == position);
                    let image =
                        picture.and_then(|&(_, picture)| Image::new(kind, picture, bytes.len()));
                    memory.images.insert(position, image.ok_or_else(misfit)?);
                }
                (Some(Opaque::Sampler), Argument::Value(bytes))
                    if bytes.first().is_some_and(|&bits| Sampler::is_valid(bits)) => {}
                (Some(_), _) => return Err(misfit()),
                (None, _) => {}
            }
            let size = parameter.size.map_or(ty.bytes() as usize, usize::from);
            match (argument, ty.space()) {
                (Argument::Value(bytes), None) if bytes.len() >= size => {
                    memory.structs.extend(parameter.size.map(|_| (value, bytes.clone())));
                    inputs.extend((0..ty.len()).map(|i| (value, i, read(bytes, ty.element(), i))));
                }
                (Argument::Buffer(bytes), Some(Space::Global)) => {
                    memory.buffers[position] = bytes;
                    inputs.push((value, 0, start_of(Space::Global, position)));
                }
                (Argument::Null, Some(Space::Global)) => inputs.push((value, 0, 0)),
                (&mut Argument::Local(size), Some(Space::Local)) => {
                    inputs.push((value, 0, memory.add_array(Space::Local, size, 1)?));
                }
                _ => return Err(misfit()),
            }
        }
        memory.buffers.extend(provided.iter_mut().map(Vec::as_mut_slice));
        for value in kernel.values() {
            let ty = kernel.ty(value);
            match (kernel.origin(value), ty.space()) {
                (Origin::Constant(bits), _) => {
                    inputs.extend((0..ty.len()).map(|i| (value, i, bits)))
                }
                (Origin::Any, _) => inputs.extend((0..ty.len()).map(|i| (value, i, 0))),
                (Origin::Table { .. }, _) => {
                    memory.tables.extend(kernel.table(value));
                    let number = memory.buffers.len() + memory.tables.len() - 1;
                    inputs.push((value, 0, start_of(Space::Global, number)));
                }
                (Origin::Array { bytes: size, .. }, Some(space)) => {
                    let copies = if space == Space::Private { group_size } else { 1 };
                    inputs.push((value, 0, memory.add_array(space, size, copies)?));
                }
                (Origin::Array { .. }, None) => unreachable!("the verifier rejects it"),
                (Origin::Computed | Origin::Parameter(_) | Origin::Undef, _) => {}
            }
        }
        Ok((memory, inputs))
    }

    fn add_array(&mut self, space: Space, size: u32, copies: u32) -> Result<u64, Error> {
        let address = start_of(space, self.arrays.len());
        let len = u64::from(size) * u64::from(copies);
        let taken: u64 = self.arrays.iter().map(|array| array.bytes.len() as u64).sum();
        if size >> offset_bits(space) != 0
            || (self.arrays.len() as u64 + 1) << offset_bits(space) > Scalar::Pointer(space).mask()
            || taken + len > MAX_ARRAY_BYTES
        {
            return Err(Error::ArrayTooLarge);
        }
        let (bytes, defined) = (filled(0, len as usize)?, filled(0, len as usize)?);
        self.arrays.push(Array { space, size: size as usize, bytes, defined });
        Ok(address)
    }

    pub fn buffer(&mut self, position: usize) -> &mut [u8] {
        self.buffers[position]
    }

    fn position(&self, provided: Provided) -> usize {
        self.buffers.len() - Provided::ALL.len() + provided as usize
    }

    pub fn provided(&mut self, provided: Provided) -> &mut [u8] {
        self.buffer(self.position(provided))
    }

    pub fn member(&self, whole: Value, offset: u16, scalar: Scalar) -> u64 {
        read(&self.structs[&whole][offset.into()..], scalar, 0)
    }

    pub fn address(&self, provided: Provided) -> u64 {
        start_of(Space::Global, self.position(provided))
    }

    /// Each after its address.
    pub fn tables(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let numbered = (self.buffers.len()..).zip(&self.tables);
        numbered.map(|(number, &table)| (start_of(Space::Global, number), table))
    }

    /// That of a parameter which is one.
    pub fn image(&self, position: u8) -> Image {
        self.images[&position.into()]
    }

    pub fn images(&self) -> &FxHashMap<usize, Image> {
        &self.images
    }

    pub fn start_group(&mut self) {
        self.arrays.iter_mut().for_each(|array| array.defined.fill(0));
    }

    /// Gives `take` each element with its position; `None` if it is undefined.
    #[inline]
    pub fn load(
        &mut self,
        at: Location,
        mut take: impl FnMut(usize, Option<u64>),
    ) -> Result<(), Trap> {
        let (bytes, defined) = match self.locate(at)? {
            Bytes::Buffer(bytes) => (&*bytes, None),
            Bytes::Table(bytes) => (bytes, None),
            Bytes::Array { bytes, defined } => (&*bytes, Some(&*defined)),
        };
        let scalar = at.ty.element();
        for element in 0..at.ty.len() {
            let is_defined =
                defined.is_none_or(|defined| read(defined, scalar, element) == scalar.mask());
            take(element, is_defined.then(|| read(bytes, scalar, element)));
        }
        Ok(())
    }

    /// Only arrays can hold what is undefined: a buffer is a result.
    #[inline]
    pub fn store(&mut self, at: Location, data: impl Fn(usize) -> Option<u64>) -> Result<(), Trap> {
        let (bytes, mut defined) = match self.locate(at)? {
            Bytes::Table(_) => return Err(Trap::ReadOnly),
            Bytes::Buffer(bytes) => (bytes, None),
            Bytes::Array { bytes, defined } => (bytes, Some(defined)),
        };
        for element in 0..at.ty.len() {
            let bits = data(element);
            match &mut defined {
                Some(defined) => {
                    write(defined, at.ty.element(), element, bits.map_or(0, |_| u64::MAX))
                }
                None => _ = bits.ok_or(Trap::UndefinedValue)?,
            }
            write(bytes, at.ty.element(), element, bits.unwrap_or(0));
        }
        Ok(())
    }

    /// The region that a location is in, and the offset in it.
    pub fn region(&self, at: Location) -> (Region, usize) {
        let (space, object, offset) = split(at.space, at.address);
        let region = match space {
            Space::Local => Region::Local(object),
            Space::Private => Region::Private { array: object, item: at.item },
            _ if object < self.buffers.len() => Region::Buffer(object),
            _ => Region::Table,
        };
        (region, offset)
    }

    /// The same place as a generic pointer.
    pub fn generic(&self, space: Space, address: u64) -> Result<u64, Trap> {
        if address == 0 {
            return Ok(0);
        }
        let (space, object, distance) = self.nearest(space, address)?;
        let position = GENERIC_SPACES.iter().position(|&other| other == space);
        let number = object * GENERIC_SPACES.len() + position.ok_or(Trap::StrayPointer)?;
        Ok(start_of(Space::Generic, number).wrapping_add(distance))
    }

    /// The place of a generic pointer as one of `wanted`, or null if it is elsewhere.
    pub fn specific(&self, wanted: Space, address: u64) -> Result<u64, Trap> {
        if address == 0 {
            return Ok(0);
        }
        let (space, object, distance) = self.nearest(Space::Generic, address)?;
        let pointer =
            start_of(space, object).wrapping_add(distance) & Scalar::Pointer(space).mask();
        Ok(if space == wanted { pointer } else { 0 })
    }

    /// Whether a generic pointer leads into a space. Null leads nowhere.
    pub fn points_to(&self, space: Space, address: u64) -> Result<bool, Trap> {
        Ok(self.specific(space, address)? != 0)
    }

    /// The buffer or array that a pointer has come from, and how far, forwards or backwards.
    fn nearest(&self, space: Space, address: u64) -> Result<(Space, usize, u64), Trap> {
        let reach = 1 << (offset_bits(space) - 2);
        let (space, object, offset) =
            split(space, address.wrapping_add(reach) & Scalar::Pointer(space).mask());
        let exists = match space {
            Space::Global => object < self.buffers.len(),
            _ => self.arrays.get(object).is_some_and(|array| array.space == space),
        };
        exists
            .then_some((space, object, (offset as u64).wrapping_sub(reach)))
            .ok_or(Trap::StrayPointer)
    }

    /// The size of the object that starts at a pointer; 0 if none does.
    pub fn size_at(&self, space: Space, address: u64) -> usize {
        let (space, object, _) = split(space, address);
        let size = match object.checked_sub(self.buffers.len()) {
            _ if space != Space::Global => self.arrays.get(object).map(|array| array.size),
            Some(table) => self.tables.get(table).map(|table| table.len()),
            None => Some(self.buffers[object].len()),
        };
        size.unwrap_or(0)
    }

    #[inline(always)]
    fn locate(&mut self, at: Location) -> Result<Bytes<'_>, Trap> {
        let (space, object, offset) = split(at.space, at.address);
        let range = offset..offset + at.ty.bytes() as usize;
        let found = if space != Space::Global {
            let array = self
                .arrays
                .get_mut(object)
                .filter(|array| array.space == space && range.end <= array.size);
            array.map(|array| {
                let copy = if space == Space::Private { at.item as usize * array.size } else { 0 };
                let range = copy + range.start..copy + range.end;
                Bytes::Array {
                    bytes: &mut array.bytes[range.clone()],
                    defined: &mut array.defined[range],
                }
            })
        } else if let Some(table) = object.checked_sub(self.buffers.len()) {
            self.tables.get(table).and_then(|table| table.get(range)).map(Bytes::Table)
        } else {
            self.buffers[object].get_mut(range).map(Bytes::Buffer)
        };
        let found = found.ok_or(Trap::OutOfBounds)?;
        let is_aligned = at.address & u64::from(at.ty.element().bytes() - 1) == 0;
        if is_aligned { Ok(found) } else { Err(Trap::Misaligned) }
    }
}

/// A value in memory, as one work-item of the group sees it.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub space: Space,
    pub address: u64,
    pub ty: Type,
    pub item: u32,
}

/// The global, local or private space that a pointer leads to, the object's number in it, and the offset.
#[inline]
fn split(space: Space, address: u64) -> (Space, usize, usize) {
    let (space, address) = match space {
        Space::Argument(position) => {
            (Space::Global, address + start_of(Space::Global, position.into()))
        }
        space => (space, address),
    };
    let numbers = Scalar::Pointer(space).mask() >> offset_bits(space);
    let object =
        ((((address >> offset_bits(space)) * SCATTER[1]) & numbers) as usize).wrapping_sub(1);
    let offset = (address & ((1 << offset_bits(space)) - 1)) as usize;
    match (space, GENERIC_SPACES.len()) {
        (Space::Generic, spaces) => (GENERIC_SPACES[object % spaces], object / spaces, offset),
        _ => (space, object, offset),
    }
}

/// Asks whether so many bytes could be allocated now.
///
/// # Errors
/// If they could not.
pub fn require_memory(bytes: usize) -> Result<(), Error> {
    let mut trial = Vec::<u8>::new();
    trial.try_reserve_exact(bytes).map_err(|_| Error::OutOfMemory(bytes))?;
    // An allocation that nothing sees may be optimised away, and then never fails.
    std::hint::black_box(trial);
    Ok(())
}

/// `len` copies of `item`, if there is memory for them.
pub(super) fn filled<T: Clone>(item: T, len: usize) -> Result<Vec<T>, Error> {
    // `vec!` cannot fail, but leaves zeros untouched until they are used.
    require_memory(len * size_of::<T>())?;
    Ok(vec![item; len])
}

enum Bytes<'m> {
    Buffer(&'m mut [u8]),
    Table(&'m [u8]),
    Array { bytes: &'m mut [u8], defined: &'m mut [u8] },
}

/// An element of a packed vector. Each size is a case of its own, so that it is a single move.
#[inline]
fn read(bytes: &[u8], scalar: Scalar, element: usize) -> u64 {
    match scalar.bytes() {
        1 => bytes[element].into(),
        2 => u16::from_le_bytes(bytes.as_chunks().0[element]).into(),
        4 => u32::from_le_bytes(bytes.as_chunks().0[element]).into(),
        _ => u64::from_le_bytes(bytes.as_chunks().0[element]),
    }
}

#[inline]
fn write(bytes: &mut [u8], scalar: Scalar, element: usize, bits: u64) {
    match scalar.bytes() {
        1 => bytes[element] = bits as u8,
        2 => bytes.as_chunks_mut().0[element] = (bits as u16).to_le_bytes(),
        4 => bytes.as_chunks_mut().0[element] = (bits as u32).to_le_bytes(),
        _ => bytes.as_chunks_mut().0[element] = bits.to_le_bytes(),
    }
}
