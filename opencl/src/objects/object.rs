//! Handles and reference counts.
//!
//! A handle is an object's address, because the loader reads the dispatch table from there. We
//! never follow one: it is looked up, so a stale or mistyped handle is an error and not a crash.

use std::any::Any;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::ops::Deref;
use std::sync::{Arc, OnceLock, Weak};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_int;
use parking_lot::Mutex;

use super::Result;

/// The entry points. They are set before the first object is made.
pub static DISPATCH: OnceLock<cl_icd_dispatch> = OnceLock::new();
/// Every live object, by address.
static REGISTRY: Mutex<BTreeMap<usize, Entry>> = Mutex::new(BTreeMap::new());

pub type Handle = *mut c_void;
pub type Ref<T> = Arc<Object<T>>;

struct Entry {
    object: Weak<dyn Any + Send + Sync>,
    /// One for each reference that the application holds. Other objects may keep it alive longer.
    retained: Vec<Arc<dyn Any + Send + Sync>>,
}

#[repr(C)]
pub struct Object<T> {
    dispatch: Option<&'static cl_icd_dispatch>,
    value: T,
}

/// The application's callbacks for the end of an object. They run when this is dropped, the latest first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn add(&self, callback: Box<dyn FnOnce() + Send>) {
        self.0.lock().push(callback);
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback());
    }
}

/// A type that the application holds by handle.
pub trait Kind: Sized + Send + Sync + 'static {
    /// The error for a handle that is not one of these.
    const INVALID: cl_int;

    fn into_object(self) -> Ref<Self> {
        let object = Arc::new(Object { dispatch: DISPATCH.get(), value: self });
        let entry = Entry { object: Arc::downgrade(&object) as _, retained: Vec::new() };
        REGISTRY.lock().insert(object.address(), entry);
        object
    }

    fn get(handle: Handle) -> Result<Ref<Self>> {
        let object = REGISTRY.lock().get(&handle.addr()).and_then(|entry| entry.object.upgrade());
        object.and_then(|object| object.downcast().ok()).ok_or(Self::INVALID)
    }

    fn get_all(handles: &[Handle]) -> Result<Vec<Ref<Self>>> {
        handles.iter().copied().map(Self::get).collect()
    }

    fn retain(handle: Handle) -> Result {
        Self::get(handle)?.hand_out();
        Ok(())
    }

    fn release(handle: Handle) -> Result {
        let object = Self::get(handle)?;
        let released = object.with_entry(|entry| entry.retained.pop());
        released.map(drop).ok_or(Self::INVALID)
    }
}

impl<T: Kind> Object<T> {
    /// Gives the application one more reference.
    pub fn hand_out(self: &Arc<Self>) -> Handle {
        self.with_entry(|entry| entry.retained.push(self.clone()));
        std::ptr::with_exposed_provenance_mut(self.address())
    }

    pub fn reference_count(&self) -> u32 {
        self.with_entry(|entry| entry.retained.len() as u32)
    }

    fn with_entry<R>(&self, action: impl FnOnce(&mut Entry) -> R) -> R {
        action(REGISTRY.lock().get_mut(&self.address()).expect("a live object is registered"))
    }
}

impl<T> Object<T> {
    /// Its handle, as a number.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }
}

impl<T> PartialEq for Object<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        REGISTRY.lock().remove(&self.address());
    }
}
