//! Command queues, which are all in order.

use opencl_sys::*;

use super::context::Context;
use super::device::{DEVICE, QUEUE_PROPERTIES};
use super::info::Info;
use super::object::{Kind, Object, Ref};
use super::{Result, require};

pub struct Queue {
    pub context: Ref<Context>,
    properties: cl_command_queue_properties,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

impl Queue {
    pub fn create(
        context: Ref<Context>,
        properties: cl_command_queue_properties,
    ) -> Result<Ref<Self>> {
        let known = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
        require(properties & !known == 0, CL_INVALID_VALUE)?;
        require(properties & !QUEUE_PROPERTIES == 0, CL_INVALID_QUEUE_PROPERTIES)?;
        Ok(Self { context, properties }.into_object())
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
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
