//! What dispatch hands a thread: ids, sizes and arguments, and the layout of its arrays.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use gen_isa::{
    ArgumentInfo, ArgumentKind, Grf, Isa, KernelInfo, Opcode, PayloadContent, PayloadField,
    SimdWidth, Type, Walker,
};
use genlab_ir::{Axis, Kernel, Op, Origin, Provided, Query, Space, Value};
use rustc_hash::FxHashMap;

use super::values::{Usage, raw};
use super::{Selector, images};
use crate::Error;
use crate::machine::{Binding, Operand, Slice, VReg};

/// The pointer to the start of local memory, and of a work-item's private memory, so that no object
/// is at null. The hardware ignores this bit of a local address, and Intel's compiler sets it too.
pub(super) const FIRST_OBJECT: u64 = 1 << 28;
/// The dwords of r0 that hold the group's id.
const GROUP_ID: [u16; 3] = [1, 6, 7];

#[derive(Default)]
pub(super) struct Inputs {
    /// The arrays, the tables, and the local arguments.
    addresses: SecondaryMap<Value, Option<Operand>>,
    registers: FxHashMap<Grf, VReg>,
    /// The offset of each field of the cross-thread data.
    fields: FxHashMap<PayloadContent, u32>,
    private_base: Option<Slice>,
}

/// The kernel's description, before anything is laid out.
pub(super) fn describe(kernel: &Kernel, isa: Isa, simd: SimdWidth) -> KernelInfo {
    let mut info = KernelInfo::new(kernel.name.clone(), isa, simd);
    if kernel.insts().any(|inst| matches!(inst.op, Op::Query(Query::GlobalId | Query::LocalId, _)))
    {
        info.local_id_dimensions = 3;
    }
    info.arguments = arguments(kernel);
    info.required_group_size = kernel.group_size;
    info
}

/// A kernel's parameters, as a driver or a launch file sees them.
pub fn arguments(kernel: &Kernel) -> Vec<ArgumentInfo> {
    let describe = |parameter: &genlab_ir::Parameter| {
        let ty = kernel.ty(parameter.value);
        let (kind, bytes) = match ty.space() {
            _ if let Some(opaque) = parameter.opaque() => {
                return images::argument(parameter, opaque);
            }
            Some(Space::Local) => (ArgumentKind::Local, 8),
            Some(_) => (ArgumentKind::GlobalBuffer, 8),
            None => (ArgumentKind::Value, parameter.size.map_or(ty.bytes(), u32::from)),
        };
        ArgumentInfo::new(
            parameter.name.clone(),
            kind,
            parameter.source_type.clone().unwrap_or_else(|| ty.opencl_name()),
            bytes,
        )
    };
    kernel.parameters().iter().map(describe).collect()
}

/// Every object suits the widest element.
fn alignment(kernel: &Kernel, object: Value) -> u32 {
    kernel.alignment(object).unwrap_or(1).max(Kernel::DEFAULT_ALIGNMENT)
}

impl Selector<'_> {
    /// Packs the tables.
    pub(super) fn bind_tables(&mut self) {
        let (kernel, mut strictest) = (self.kernel, 1);
        for (value, bytes) in
            kernel.values().filter_map(|value| Some((value, kernel.table(value)?)))
        {
            let data = &mut self.machine.data;
            let start = data.len().next_multiple_of(alignment(kernel, value) as usize);
            data.resize(start, 0);
            data.extend(bytes);
            strictest = strictest.max(alignment(kernel, value) as usize);
            data.resize((start + bytes.len().max(1)).next_multiple_of(strictest), 0);
            let address = self.advance(Slice::TABLES.into(), Operand::dword(start as u64));
            self.inputs.addresses[value] = Some(address);
        }
    }

    /// Lays out the arrays, and computes the addresses that depend on that layout.
    pub(super) fn bind_inputs(&mut self) -> Result<(), Error> {
        let kernel = self.kernel;
        let [local, private] = [Space::Local, Space::Private].map(|space| self.lay_out(space));
        // The runtime aligns local arguments from the end of the arrays.
        let arguments =
            kernel.parameters().iter().map(|argument| alignment(kernel, argument.value));
        let local = local.next_multiple_of(arguments.max().unwrap_or(1).into());
        let within = |what, bytes: u64, limit: u32| match bytes <= limit.into() {
            true => Ok(bytes as u32),
            false => Err(Error::TooMuchMemory { what, bytes, limit }),
        };
        let (scratch, info) = (private * u64::from(self.width), &mut self.machine.info);
        info.local_bytes = within("local", local, info.isa.max_local_bytes())?;
        info.scratch_bytes = within("scratch", scratch, info.isa.max_scratch_bytes())?;
        if private > 0 {
            self.inputs.private_base = Some(self.find_private_base(private));
        }
        for (argument, parameter) in (0..).zip(kernel.parameters()) {
            if kernel.ty(parameter.value).space() == Some(Space::Local) {
                let alignment = alignment(kernel, parameter.value);
                let offset =
                    self.field(PayloadContent::LocalOffset { argument, alignment }, Type::Ud, 1, 0);
                let address = self.derive_with(Opcode::Add, offset, FIRST_OBJECT + local);
                self.inputs.addresses[parameter.value] = Some(address.into());
            }
        }
        Ok(())
    }

    /// Places the arrays of a space, the most aligned first, and gives the bytes that they take.
    fn lay_out(&mut self, space: Space) -> u64 {
        let kernel = self.kernel;
        let is_placed = |&value: &Value| {
            self.usage[value] != Usage::Unused && kernel.ty(value).space() == Some(space)
        };
        let with_size = |value| match kernel.origin(value) {
            Origin::Array { bytes, .. } => Some((value, bytes)),
            _ => None,
        };
        let mut arrays: Vec<_> = kernel.values().filter(is_placed).filter_map(with_size).collect();
        arrays.sort_by_key(|&(array, _)| Reverse(alignment(kernel, array)));
        let mut end = 0_u64;
        for (array, bytes) in arrays {
            let start = end.next_multiple_of(alignment(kernel, array).into());
            self.inputs.addresses[array] = Some(Operand::dword(FIRST_OBJECT + start));
            end = start + u64::from(bytes);
        }
        end.next_multiple_of(Kernel::DEFAULT_ALIGNMENT.into())
    }

    fn find_private_base(&mut self, bytes_per_item: u64) -> Slice {
        let channels = self.lane_numbers();
        let mut thread = Operand::dword(FIRST_OBJECT.wrapping_neg());
        // Later walkers give each thread a surface of its own.
        if self.isa.walker() == Walker::Gpgpu {
            let (dword, mask) = Slice::SCRATCH_ADDRESS;
            let start = self.derive_with(Opcode::And, dword.into(), mask);
            thread = self.derive(Opcode::Add, Type::Ud, &[start.into(), thread]).into();
        }
        let item =
            self.derive(Opcode::Mul, Type::Ud, &[channels.into(), Operand::dword(bytes_per_item)]);
        self.derive(Opcode::Add, Type::Ud, &[item.into(), thread])
    }

    /// What makes a private pointer an address in scratch memory. With no arrays, no access is valid anyway.
    pub(super) fn private_base(&self) -> Operand {
        self.inputs.private_base.map_or(Operand::dword(0), Operand::from)
    }

    /// An element of a parameter, or the address of an array.
    pub(super) fn input(&mut self, value: Value, element: usize) -> Operand {
        let ty = self.kernel.ty(value);
        let content = match (self.inputs.addresses[value], self.kernel.origin(value)) {
            (Some(address), _) => return address,
            (_, Origin::Parameter(argument)) if ty.space().is_some() => {
                PayloadContent::BufferAddress { argument }
            }
            (_, Origin::Parameter(argument))
                if self.kernel.parameters()[argument as usize].size.is_some() =>
            {
                return self.struct_bytes(argument, 0).into();
            }
            (_, Origin::Parameter(argument)) => {
                PayloadContent::Value { argument, source_offset: 0 }
            }
            _ => unreachable!("every array that is used has been laid out"),
        };
        self.field(content, raw(ty.element()), ty.len(), element)
    }

    pub(super) fn query(&mut self, query: Query, axis: Axis, target: Slice) {
        let group_id = self.header_dword(GROUP_ID[axis as usize]);
        let mut size = |content| self.field(content, Type::Ud, 3, axis as usize);
        let source = match query {
            Query::GlobalId => {
                let (size, offset) =
                    (size(PayloadContent::EnqueuedLocalSize), size(PayloadContent::GlobalOffset));
                let before = self.derive(Opcode::Mul, Type::Ud, &[group_id, size]);
                let first = self.derive(Opcode::Add, Type::Ud, &[before.into(), offset]);
                let local_id = self.local_id(axis);
                return self.alu(Opcode::Add, target, &[first.into(), local_id]);
            }
            Query::GroupId => group_id,
            Query::GlobalSize => size(PayloadContent::GlobalSize),
            Query::LocalSize => size(PayloadContent::LocalSize),
            Query::GroupCount => size(PayloadContent::GroupCount),
            Query::GlobalOffset => size(PayloadContent::GlobalOffset),
            Query::Dimensions => self.field(PayloadContent::WorkDimensions, Type::Ud, 1, 0),
            Query::LocalId => self.local_id(axis),
        };
        self.mov(target, source);
    }

    pub(super) fn member(&mut self, whole: Value, offset: u16, target: Slice) {
        let argument = self.kernel.position_of(whole).expect("the verifier demands it") as u32;
        let first = self.struct_bytes(argument, offset.into());
        self.mov(target, Slice { ty: target.ty, ..first });
    }

    /// A byte of a struct, with up to three more after it. A field is known by its start alone, so it
    /// must serve a member of any size.
    fn struct_bytes(&mut self, argument: u32, source_offset: u32) -> Slice {
        let len = (self.machine.info.arguments[argument as usize].bytes - source_offset).min(4);
        let first = self.field(
            PayloadContent::Value { argument, source_offset },
            Type::Ub,
            len as usize,
            0,
        );
        first.slice().expect("a field is in a register")
    }

    pub(super) fn provided(&mut self, provided: Provided, target: Slice) {
        let content = match provided {
            Provided::Globals => PayloadContent::GlobalData,
            Provided::Prints => PayloadContent::PrintfBuffer,
        };
        let address = self.field(content, Type::Uq, 1, 0);
        self.mov(target, address);
    }

    pub(super) fn header_dword(&self, index: u16) -> Operand {
        Slice { offset: 4 * index, ..Slice::new(VReg::HEADER, 0, Type::Ud) }.into()
    }

    fn local_id(&mut self, axis: Axis) -> Operand {
        let info = &self.machine.info;
        let register =
            self.payload_register(info.local_id_register(axis as u32), info.local_id_registers());
        Slice::new(register, 1, Type::Uw).into()
    }

    /// An element of a field of the cross-thread data, which gets its place on first use.
    pub(super) fn field(
        &mut self,
        content: PayloadContent,
        ty: Type,
        len: usize,
        element: usize,
    ) -> Operand {
        let (grf_bytes, info) = (self.machine.grf_bytes(), &mut self.machine.info);
        let start = *self.inputs.fields.entry(content).or_insert_with(|| {
            let end = info.payload.last().map_or(0, |last| last.offset + last.bytes);
            let offset = end.next_multiple_of(ty.bytes().max(4));
            info.payload.push(PayloadField { offset, bytes: ty.bytes() * len as u32, content });
            offset
        });
        let byte = info.cross_thread_register() * grf_bytes + start + ty.bytes() * element as u32;
        Slice {
            offset: (byte % grf_bytes) as u16,
            ..Slice::new(self.payload_register(byte / grf_bytes, 1), 0, ty)
        }
        .into()
    }

    fn payload_register(&mut self, number: u32, grfs: u32) -> VReg {
        let (bytes, grf) = (grfs * self.machine.grf_bytes(), Grf(number));
        let new = || self.machine.new_register(bytes, Binding::Payload(grf));
        *self.inputs.registers.entry(grf).or_insert_with(new)
    }
}
