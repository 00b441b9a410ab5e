//! The objects that a launch can reach, and where each one's bytes are.
//!
//! A buffer has the address that it has on the device, so pointers in memory mean the same to both.
//! Arguments that overlap are objects with their own bounds, in one [`Store`].

mod order;
mod store;
mod witnesses;

use cranelift_entity::{EntityRef, PrimaryMap};
use gen_sim::{Argument, Buffer, Launch, Memory};
use genlab_ir::Space;

use crate::Unjudged;
use crate::flat::{
    Content, Declared, Flat, OFFSET_BITS, ObjectId, SiteId, TAG_SHIFT, Target, generic_tag,
};
pub use order::{Order, Shared, Stamp, Touch};
pub use store::{Mark, Page, Start, Store};

pub const PAGE_BYTES: usize = 1024;

/// Tables lie from here on, where the device has nothing, and this far apart.
const TABLES: u64 = 0xF << 56;
const TABLE_SPACING: u64 = 1 << 36;

/// The bits of a value that were never set, and where it was declared or first read.
#[derive(Clone, Copy, Default)]
pub struct Taint {
    pub bits: u64,
    pub origin: SiteId,
}

impl Taint {
    pub const NONE: Self = Self { bits: 0, origin: SiteId::FIRST };
}

#[derive(Clone, Copy, Default)]
pub struct Object {
    /// That of its first byte. For an array, only the low half of an address counts.
    pub address: u64,
    pub len: u64,
    pub is_array: bool,
    pub store: usize,
    /// Where it starts in that, and how much further on for each work-item.
    pub position: usize,
    pub stride: usize,
    /// What its address is sure to be a multiple of.
    pub alignment: u32,
}

pub struct Objects {
    /// Those that the kernel declares, then [`Self::nothing`], then buffers that it came upon.
    pub all: PrimaryMap<ObjectId, Object>,
    pub stores: Vec<Store>,
    /// What is at null.
    pub nothing: ObjectId,
    /// By the number in their addresses, less 1.
    arrays: Vec<ObjectId>,
    /// The one that was last searched for, which is nearly always the next one too.
    latest: ObjectId,
    writes_anywhere: bool,
}

impl Object {
    #[inline(always)]
    pub fn offset_of(&self, address: u64) -> i64 {
        let offset = address.wrapping_sub(self.address);
        if self.is_array { (offset as i32).into() } else { offset.cast_signed() }
    }

    /// Whether so many bytes at an offset are all inside.
    #[inline(always)]
    pub fn holds(&self, offset: i64, bytes: u64) -> bool {
        offset.cast_unsigned() < (self.len + 1).saturating_sub(bytes)
    }
}

impl Objects {
    /// `variables` is what the program's hold now, if a launch has changed them.
    pub fn new(
        flat: &Flat,
        launch: &Launch,
        device: &Memory,
        variables: Option<&[u8]>,
    ) -> Result<Self, Unjudged> {
        let nothing = ObjectId::new(flat.objects.len());
        let (all, stores, arrays) = Default::default();
        let writes_anywhere = flat.writes_anywhere;
        let mut objects = Self { all, stores, nothing, arrays, latest: nothing, writes_anywhere };
        let items = launch.range.local_size.iter().product::<u32>() as usize;
        for (id, declared @ Declared { content, is_written, .. }) in &flat.objects {
            let object = match (content, launch.arguments.get(id.index())) {
                (Content::Argument(_), None) => return Err(Unjudged::Arguments),
                (Content::Argument(_), Some(&Argument::Local(bytes))) => {
                    objects.array(id, bytes, None)?
                }
                (Content::Argument(_), Some(argument)) => match argument.buffer() {
                    Some(part) => {
                        let is_around = |whole: &&Buffer| whole.shares_allocation_with(part);
                        let reach = launch.wholes.iter().find(is_around).copied().unwrap_or(part);
                        objects.buffer(reach, *is_written, device).unwrap_or_default()
                    }
                    None => Object::default(),
                },
                (&Content::Array(space, bytes), _) => {
                    objects.array(id, bytes, (space == Space::Private).then_some(items))?
                }
                (Content::Table(bytes), _) => objects.table(id, bytes, false),
                (Content::Variables(bytes), _) => {
                    objects.table(id, variables.unwrap_or(bytes), true)
                }
            };
            objects.all.push(Object { alignment: declared.alignment, ..object });
        }
        objects.all.push(Object::default());
        Ok(objects)
    }

    fn add_store(&mut self, store: Store) -> usize {
        self.stores.push(store);
        self.stores.len() - 1
    }

    /// A local array, or a private one for each of some work-items.
    fn array(
        &mut self,
        id: ObjectId,
        bytes: u32,
        items: Option<usize>,
    ) -> Result<Object, Unjudged> {
        self.arrays.push(id);
        let address = (self.arrays.len() as u64) << OFFSET_BITS;
        if bytes >> OFFSET_BITS != 0 || address > u32::MAX.into() {
            return Err(Unjudged::TooLarge);
        }
        let size = (bytes as usize).next_multiple_of(size_of::<u64>());
        let (len, stride, shared) =
            items.map_or((size, 0, Some(Shared::Local)), |items| (size * items, size, None));
        let store = self.add_store(Store::new(Start::Unwritten, len, shared));
        Ok(Object {
            address,
            len: bytes.into(),
            is_array: true,
            store,
            stride,
            ..Object::default()
        })
    }

    fn table(&mut self, id: ObjectId, bytes: &[u8], is_written: bool) -> Object {
        let shared = is_written.then_some(Shared::Global);
        let store = self.add_store(Store::new(Start::Bytes(bytes.into()), bytes.len(), shared));
        let address = TABLES + id.index() as u64 * TABLE_SPACING;
        Object { address, len: bytes.len() as u64, store, ..Object::default() }
    }

    /// `None` if it is empty.
    fn buffer(&mut self, part: Buffer, is_written: bool, device: &Memory) -> Option<Object> {
        let whole = device.buffer_at(part.address())?;
        let is_it = |store: &Store| matches!(store.start, Start::Device(known) if known == whole);
        let store = self.stores.iter().position(is_it);
        let store = store.unwrap_or_else(|| {
            self.add_store(Store::new(Start::Device(whole), whole.size(), None))
        });
        // Reads race with nothing where nothing writes, and are then not worth remembering.
        if is_written || self.writes_anywhere {
            self.stores[store].shared = Some(Shared::Global);
        }
        Some(Object {
            address: part.address(),
            len: part.size() as u64,
            store,
            position: (part.address() - whole.address()) as usize,
            alignment: u32::MAX,
            ..Object::default()
        })
    }

    /// The object that a pointer leads to, or has strayed from.
    #[inline(always)]
    pub fn find(&mut self, target: Target, address: u64, device: &Memory) -> ObjectId {
        match target.object {
            Some(object) => object,
            None => self.search(target.space, address, device),
        }
    }

    fn search(&mut self, space: Space, address: u64, device: &Memory) -> ObjectId {
        let has_tag = |space| address >> TAG_SHIFT == generic_tag(space) >> TAG_SHIFT;
        if matches!(space, Space::Local | Space::Private)
            || space == Space::Generic && (has_tag(Space::Local) || has_tag(Space::Private))
        {
            let number = (address as u32 >> OFFSET_BITS) as usize;
            return self.arrays.get(number.wrapping_sub(1)).copied().unwrap_or(self.nothing);
        }
        let has_it =
            |object: &Object| !object.is_array && object.holds(object.offset_of(address), 1);
        if has_it(&self.all[self.latest]) {
            return self.latest;
        }
        // Where arguments overlap, it may have come from any of them.
        let around = self.all.iter().filter(|(_, object)| has_it(object));
        let known = around.max_by_key(|(_, object)| object.address + object.len).map(|(id, _)| id);
        let found = known.or_else(|| {
            let whole = self.buffer(device.buffer_at(address)?, false, device)?;
            // A device may ignore the high bits of an address.
            let ignored = address.wrapping_sub(whole.address) & u64::MAX << 47;
            Some(self.all.push(Object { address: whole.address.wrapping_add(ignored), ..whole }))
        });
        let buffers = self.all.iter().filter(|(_, object)| !object.is_array && object.len > 0);
        let distances = buffers.map(|(id, object)| (object.address.abs_diff(address), id));
        let nearest = || distances.chain([(address, self.nothing)]).min_by_key(|&(far, _)| far);
        self.latest = found.or_else(|| Some(nearest()?.1)).unwrap_or(self.nothing);
        self.latest
    }
}
