//! Kernel objects and their arguments.

use std::sync::{Arc, Weak};

use gen_isa::{ArgumentInfo, ArgumentKind, ImageAccess, KernelInfo, ZebinError};
use gen_sim::{Argument, LoadError};
use genlab_runtime::LoadedKernel;
use genlab_toolchain::Capabilities;
use opencl_sys::*;
use parking_lot::Mutex;

use super::buffer::Buffer;
use super::info::Info;
use super::object::{Handle, Kind, Object, Ref};
use super::program::{Loaded, ProgramObject};
use super::sampler::Sampler;
use super::{Result, require, shared};

pub struct Kernel {
    pub program: Ref<ProgramObject>,
    pub code: LoadedKernel,
    arguments: Mutex<Vec<Option<ArgumentSlot>>>,
    /// Keeps the program's data in place, and the program from being built again.
    _loaded: Arc<Loaded>,
}

#[derive(Clone)]
enum ArgumentSlot {
    Plain(Argument),
    /// Setting an argument does not retain the buffer.
    Buffer(Weak<Object<Buffer>>),
    /// An address in shared memory.
    Shared(usize),
}

/// The arguments of one launch, and what must live while they are in use.
#[derive(Default)]
pub struct Captured {
    pub values: Vec<Argument>,
    pub buffers: Vec<Ref<Buffer>>,
    pub shared: Vec<Arc<shared::Allocation>>,
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    pub fn create(program: &Ref<ProgramObject>, name: &str) -> Result<Ref<Self>> {
        let loaded = program.loaded()?;
        let code = loaded.program().kernel(name).map_err(|error| match error {
            LoadError::Zebin(ZebinError::NoSuchKernel { .. }) => CL_INVALID_KERNEL_NAME,
            other => {
                program.context.report(other);
                CL_INVALID_KERNEL_DEFINITION
            }
        })?;
        let arguments = vec![None; code.executable.info().arguments.len()].into();
        Ok(Self { program: program.clone(), code, arguments, _loaded: loaded }.into_object())
    }

    /// Another kernel object, with the arguments that this one has now.
    pub fn duplicate(&self) -> Result<Ref<Self>> {
        let copy = Self::create(&self.program, &self.description().name)?;
        *copy.arguments.lock() = self.arguments.lock().clone();
        Ok(copy)
    }

    pub fn description(&self) -> &KernelInfo {
        self.code.executable.info()
    }

    fn parameter(&self, index: u32) -> Result<&ArgumentInfo> {
        self.description().arguments.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)
    }

    /// `value` is read only once `size` is known to be right.
    pub fn set_argument<'a>(
        &self,
        index: u32,
        size: usize,
        value: Option<impl FnOnce() -> &'a [u8]>,
    ) -> Result {
        let parameter = self.parameter(index)?;
        let argument = match parameter.kind {
            ArgumentKind::Local => {
                require(value.is_none(), CL_INVALID_ARG_VALUE)?;
                require(size > 0, CL_INVALID_ARG_SIZE)?;
                ArgumentSlot::Plain(Argument::Local(size.try_into().unwrap_or(u32::MAX)))
            }
            ArgumentKind::Value => {
                let value = value.ok_or(CL_INVALID_ARG_VALUE)?;
                require(size == parameter.bytes as usize, CL_INVALID_ARG_SIZE)?;
                ArgumentSlot::Plain(Argument::Value(value().into()))
            }
            ArgumentKind::GlobalBuffer | ArgumentKind::ConstantBuffer => match handle(size, value)?
            {
                None => ArgumentSlot::Plain(Argument::Null),
                Some(handle) => self.slot(&Buffer::get_plain(handle)?)?,
            },
            ArgumentKind::Image(kind, access) => {
                let image = Buffer::get(handle(size, value)?.ok_or(CL_INVALID_ARG_VALUE)?)?;
                let [may_read, may_write] = image.kernel_access();
                let is_allowed = (may_read || access == ImageAccess::WriteOnly)
                    && (may_write || access == ImageAccess::ReadOnly);
                require(
                    image.shape.ok_or(CL_INVALID_MEM_OBJECT)?.kind == kind && is_allowed,
                    CL_INVALID_ARG_VALUE,
                )?;
                self.slot(&image)?
            }
            ArgumentKind::Sampler => {
                require(value.is_some(), CL_INVALID_ARG_VALUE)?;
                let sampler = Sampler::get(handle(size, value)?.ok_or(CL_INVALID_SAMPLER)?)?;
                require(sampler.context == self.program.context, CL_INVALID_SAMPLER)?;
                ArgumentSlot::Plain(Argument::Sampler(sampler.settings))
            }
        };
        self.arguments.lock()[index as usize] = Some(argument);
        Ok(())
    }

    fn slot(&self, buffer: &Ref<Buffer>) -> Result<ArgumentSlot> {
        require(buffer.context == self.program.context, CL_INVALID_MEM_OBJECT)?;
        Ok(ArgumentSlot::Buffer(Arc::downgrade(buffer)))
    }

    pub fn set_pointer(&self, index: u32, address: usize) -> Result {
        let is_pointer = matches!(
            self.parameter(index)?.kind,
            ArgumentKind::GlobalBuffer | ArgumentKind::ConstantBuffer
        );
        require(
            is_pointer && (address == 0 || shared::find(address, None).is_some()),
            CL_INVALID_ARG_VALUE,
        )?;
        let slot = if address == 0 {
            ArgumentSlot::Plain(Argument::Null)
        } else {
            ArgumentSlot::Shared(address)
        };
        self.arguments.lock()[index as usize] = Some(slot);
        Ok(())
    }

    /// The arguments as they are now.
    pub fn capture_arguments(&self) -> Result<Captured> {
        let (mut captured, arguments) = (Captured::default(), self.arguments.lock().clone());
        for (argument, parameter) in arguments.into_iter().zip(&self.description().arguments) {
            let released = || {
                let (argument, kernel) = (&parameter.name, &self.description().name);
                self.program.context.report(format_args!(
                    "the buffer for `{argument}` of kernel `{kernel}` has been released"
                ));
                CL_INVALID_KERNEL_ARGS
            };
            match argument.ok_or(CL_INVALID_KERNEL_ARGS)? {
                ArgumentSlot::Plain(value) => captured.values.push(value),
                ArgumentSlot::Buffer(buffer) => {
                    let buffer = buffer.upgrade().ok_or_else(released)?;
                    let image = buffer.shape.map(|shape| Argument::Image(buffer.contents, shape));
                    captured.values.push(image.unwrap_or(Argument::Buffer(buffer.contents)));
                    captured.buffers.push(buffer);
                }
                ArgumentSlot::Shared(address) => {
                    let part = shared::find(address, None).ok_or_else(released)??;
                    captured.values.push(Argument::Buffer(part.bytes));
                    captured.shared.push(part.allocation);
                }
            }
        }
        Ok(captured)
    }

    /// Static local memory, and that of the arguments set so far.
    pub fn local_bytes(&self) -> u64 {
        let arguments = self.arguments.lock();
        let sizes = arguments.iter().map(|argument| match argument {
            Some(ArgumentSlot::Plain(Argument::Local(bytes))) => *bytes,
            _ => 0,
        });
        sizes.chain([self.description().local_bytes]).map(u64::from).sum()
    }

    pub fn argument_info(&self, index: u32, name: cl_kernel_arg_info) -> Result<Info> {
        let parameter = self.parameter(index)?;
        require(self.program.describes_arguments(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE)?;
        Ok(match name {
            CL_KERNEL_ARG_NAME => Info::text(&parameter.name),
            CL_KERNEL_ARG_TYPE_NAME => Info::text(&parameter.type_name),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::of(match parameter.kind {
                ArgumentKind::Image(_, ImageAccess::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                ArgumentKind::Image(_, ImageAccess::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                ArgumentKind::Image(_, ImageAccess::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
                _ => CL_KERNEL_ARG_ACCESS_NONE,
            }),
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::of(match parameter.kind {
                ArgumentKind::GlobalBuffer | ArgumentKind::Image(..) => {
                    CL_KERNEL_ARG_ADDRESS_GLOBAL
                }
                ArgumentKind::ConstantBuffer => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ArgumentKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
                ArgumentKind::Value | ArgumentKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            CL_KERNEL_ARG_TYPE_QUALIFIER => {
                let bits = parameter.qualifiers.iter().map(|word| match word.as_str() {
                    "const" => CL_KERNEL_ARG_TYPE_CONST,
                    "restrict" => CL_KERNEL_ARG_TYPE_RESTRICT,
                    "volatile" => CL_KERNEL_ARG_TYPE_VOLATILE,
                    _ => CL_KERNEL_ARG_TYPE_NONE,
                });
                Info::of::<cl_bitfield>(bits.fold(0, |all, bit| all | cl_bitfield::from(bit)))
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    pub fn group_info(&self, name: cl_kernel_work_group_info) -> Result<Info> {
        let info = self.description();
        let lanes = info.simd.lanes();
        Ok(match name {
            CL_KERNEL_WORK_GROUP_SIZE => Info::of(Capabilities::max_group_items_of(info) as usize),
            CL_KERNEL_SPILL_MEM_SIZE_INTEL => Info::of::<u64>(
                gen_isa::spill_bytes(info.isa, self.code.executable.instructions()).into(),
            ),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
                Info::list(&info.required_group_size.unwrap_or_default().map(|size| size as usize))
            }
            CL_KERNEL_LOCAL_MEM_SIZE => Info::of(self.local_bytes()),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::of(lanes as usize),
            CL_KERNEL_PRIVATE_MEM_SIZE => Info::of::<u64>(
                (info.scratch_bytes / lanes + info.stateless_private_bytes / lanes).into(),
            ),
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    /// `given` is a group's size, or a count of sub-groups. `room` is that of the answer.
    pub fn sub_group_info(
        &self,
        name: cl_kernel_sub_group_info,
        given: &[usize],
        room: usize,
    ) -> Result<Info> {
        let info = self.description();
        let (lanes, most) =
            (info.simd.lanes() as usize, Capabilities::max_group_items_of(info) as usize);
        let items = given.iter().fold(1usize, |items, &size| items.saturating_mul(size));
        Ok(match (name, given.len()) {
            (CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, _) => {
                Info::of(info.required_sub_group_size.unwrap_or(0) as usize)
            }
            (CL_KERNEL_COMPILE_NUM_SUB_GROUPS, _) => Info::of::<usize>(0),
            (CL_KERNEL_MAX_NUM_SUB_GROUPS, _) => Info::of(most / lanes),
            (CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 1..=3) => Info::of(lanes),
            (CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 1..=3) => Info::of(items.div_ceil(lanes)),
            (CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 1) => {
                let size = if (1..=most / lanes).contains(&items) {
                    [items * lanes, 1, 1]
                } else {
                    [0; 3]
                };
                Info::list(&size[..(room / size_of::<usize>()).clamp(1, 3)])
            }
            _ => return Err(CL_INVALID_VALUE),
        })
    }

    fn attributes(&self) -> String {
        let info = self.description();
        let sizes =
            |name, size: Option<[u32; 3]>| size.map(|[x, y, z]| format!("{name}({x},{y},{z})"));
        let attributes = [
            sizes("reqd_work_group_size", info.required_group_size),
            sizes("work_group_size_hint", info.group_size_hint),
            info.required_sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})")),
            info.vector_type_hint.as_ref().map(|hint| format!("vec_type_hint({hint})")),
        ];
        attributes.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

/// The object that is passed for an argument, unless it is null.
fn handle<'a>(size: usize, value: Option<impl FnOnce() -> &'a [u8]>) -> Result<Option<Handle>> {
    require(size == size_of::<Handle>(), CL_INVALID_ARG_SIZE)?;
    let address =
        value.map(|value| bytemuck::pod_read_unaligned(value())).filter(|&address| address != 0);
    Ok(address.map(std::ptr::without_provenance_mut))
}

impl Object<Kernel> {
    pub fn info(&self, name: cl_kernel_info) -> Result<Info> {
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => Info::text(&self.description().name),
            CL_KERNEL_NUM_ARGS => Info::of(self.description().arguments.len() as u32),
            CL_KERNEL_REFERENCE_COUNT => Info::of(self.reference_count()),
            CL_KERNEL_CONTEXT => Info::handle(&self.program.context),
            CL_KERNEL_PROGRAM => Info::handle(&self.program),
            CL_KERNEL_ATTRIBUTES => Info::text(self.attributes()),
            _ => return Err(CL_INVALID_VALUE),
        })
    }
}
