//! Command queues.

use opencl_sys::*;

use super::context::Context;
use super::device::{DEVICE, QUEUE_PROPERTIES};
use super::info::Info;
use super::object::{Kind, Object, Ref};
use super::{Result, require};

pub struct Queue {
    pub context: Ref<Context>,
    properties: cl_command_queue_properties,
    /// The list that it was made with, if any.
    listed: Vec<cl_queue_properties>,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

impl Queue {
    pub fn create(
        context: Ref<Context>,
        properties: cl_command_queue_properties,
        listed: &[cl_queue_properties],
    ) -> Result<Ref<Self>> {
        require(
            properties & !(QUEUE_PROPERTIES | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT) == 0,
            CL_INVALID_VALUE,
        )?;
        require(properties & !QUEUE_PROPERTIES == 0, CL_INVALID_QUEUE_PROPERTIES)?;
        Ok(Self { context, properties, listed: listed.into() }.into_object())
    }

    pub fn is_in_order(&self) -> bool {
        self.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    pub fn is_profiled(&self) -> bool {
        self.properties & CL_QUEUE_PROFILING_ENABLE != 0
    }
}

impl Object<Queue> {
    pub fn info(&self, name: cl_command_queue_info) -> Result<Info> {
        Ok(match name {
            CL_QUEUE_CONTEXT => Info::handle(&self.context),
            CL_QUEUE_DEVICE => Info::handle(&DEVICE),
            CL_QUEUE_REFERENCE_COUNT => Info::of(self.reference_count()),
            CL_QUEUE_PROPERTIES => Info::of(self.properties),
            CL_QUEUE_PROPERTIES_ARRAY => Info::list(&self.listed),
            CL_QUEUE_DEVICE_DEFAULT => Info::of::<usize>(0),
            CL_QUEUE_SIZE => return Err(CL_INVALID_COMMAND_QUEUE),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
