//! Contexts.

use std::fmt::Display;

use opencl_sys::*;

use super::device::{DEVICE, PLATFORM};
use super::info::Info;
use super::object::{Destructors, Kind, Object, Ref};
use super::{Result, require};
use crate::host::diagnose;

pub type Listener = Box<dyn Fn(&str) + Send + Sync>;

pub struct Context {
    /// As the application gave them, with their terminator.
    properties: Vec<cl_context_properties>,
    listener: Option<Listener>,
    pub destructors: Destructors,
}

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Context {
    pub fn create(
        properties: &[cl_context_properties],
        listener: Option<Listener>,
    ) -> Result<Ref<Self>> {
        let (pairs, _terminator) = properties.as_chunks();
        for (position, &[name, value]) in pairs.iter().enumerate() {
            let is_repeated = pairs[..position].iter().any(|&[earlier, _]| earlier == name);
            require(!is_repeated, CL_INVALID_PROPERTY)?;
            match name {
                CL_CONTEXT_PLATFORM => {
                    require(value as usize == PLATFORM.address(), CL_INVALID_PLATFORM)?;
                }
                CL_CONTEXT_INTEROP_USER_SYNC => {}
                _ => return Err(CL_INVALID_PROPERTY),
            }
        }
        Ok(Self { properties: properties.into(), listener, destructors: Destructors::default() }
            .into_object())
    }

    /// Explains an error to the user, and to the application's callback.
    pub fn report(&self, error: impl Display) {
        diagnose(format_args!("error: {error}"));
        self.notify(error);
    }

    /// Calls the application's callback, if it has one.
    pub fn notify(&self, error: impl Display) {
        if let Some(listener) = &self.listener {
            listener(&error.to_string());
        }
    }
}

impl Object<Context> {
    pub fn info(&self, name: cl_context_info) -> Result<Info> {
        Ok(match name {
            CL_CONTEXT_REFERENCE_COUNT => Info::of(self.reference_count()),
            CL_CONTEXT_NUM_DEVICES => Info::of::<u32>(1),
            CL_CONTEXT_DEVICES => Info::handle(&DEVICE),
            CL_CONTEXT_PROPERTIES => Info::list(&self.properties),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
