//! The functions that ours stand in front of.

/// The next definition of a function, as a pointer of the given type. It is looked up once.
macro_rules! next {
    ($name:ident: $ty:ty) => {
        $crate::next::next!($name: $ty, in libc::RTLD_NEXT)
    };
    ($name:ident: $ty:ty, in $library:expr) => {{
        use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
        // No lock, since the lookup may call back into this library.
        static FOUND: AtomicPtr<std::ffi::c_void> = AtomicPtr::new(std::ptr::null_mut());
        if FOUND.load(Relaxed).is_null() {
            FOUND.store(libc::dlsym($library, concat!(stringify!($name), "\0").as_ptr().cast()), Relaxed);
        }
        std::mem::transmute::<*mut std::ffi::c_void, Option<$ty>>(FOUND.load(Relaxed))
            .expect(concat!("whoever calls ", stringify!($name), " has loaded it"))
    }};
}
pub(crate) use next;
