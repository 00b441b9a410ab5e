//! The answer to a `clGet*Info` call.

use bytemuck::NoUninit;

use super::object::Object;

/// The bytes of a C value. The type of each [`Info::of`] is part of the interface.
pub struct Info(pub Vec<u8>);

impl Info {
    pub fn of<T: NoUninit>(value: T) -> Self {
        Self::list(&[value])
    }

    pub fn list<T: NoUninit>(values: &[T]) -> Self {
        Self(bytemuck::cast_slice(values).to_vec())
    }

    pub fn flag(value: bool) -> Self {
        Self::of::<u32>(value.into())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self([text.as_ref(), b"\0"].concat())
    }

    pub fn handle<T>(object: &Object<T>) -> Self {
        Self::of::<usize>(object.address())
    }

    pub fn handle_or_null<T>(object: Option<&Object<T>>) -> Self {
        Self::of::<usize>(object.map_or(0, Object::address))
    }
}
