//! What dispatch hands a thread: ids, sizes and arguments, and the layout of its arrays.

use cranelift_entity::SecondaryMap;
use gen_isa::{
    ArgumentInfo, ArgumentKind, GRF_BYTES, Grf, KernelInfo, Opcode, PayloadContent, PayloadField,
    SimdWidth, Type,
};
use genlab_ir::{Axis, Kernel, Op, Origin, Query, Space, Value};
use rustc_hash::FxHashMap;

use super::Selector;
use super::values::{Usage, raw};
use crate::Error;
use crate::machine::{Binding, Inst, Operand, Register, Slice, VReg};

const ARRAY_ALIGNMENT: u32 = 16;
/// Stands for the address of the tables. It needs all 64 bits, and points at nothing.
const UNRELOCATED: u64 = 0xDEAD << 48;
const MAX_LOCAL_BYTES: u32 = 64 << 10;
/// The most scratch memory that a thread can be given.
const MAX_SCRATCH_BYTES: u32 = 2 << 20;
/// The dwords of r0 that hold the group's id.
const GROUP_ID: [u16; 3] = [1, 6, 7];
/// The dword of r0, and its bits, that hold the address of the thread's scratch memory.
const SCRATCH_ADDRESS: (u16, u64) = (5, 0xFFFF_FC00);

#[derive(Default)]
pub(super) struct Inputs {
    /// The arrays, the tables, and the local arguments.
    addresses: SecondaryMap<Value, Option<Operand>>,
    registers: FxHashMap<Grf, VReg>,
    private_base: Option<Slice>,
}

/// The kernel's description, before anything is laid out.
pub(super) fn describe(kernel: &Kernel, simd: SimdWidth) -> KernelInfo {
    let mut info = KernelInfo::new(kernel.name.clone(), simd);
    let mut insts = kernel.blocks.values().flat_map(|block| &block.insts);
    if insts.any(|inst| matches!(inst.op, Op::Query(Query::GlobalId | Query::LocalId, _))) {
        info.local_id_dimensions = 3;
    }
    info.arguments = arguments(kernel);
    info
}

/// A kernel's parameters, as a driver or a launch file sees them.
pub fn arguments(kernel: &Kernel) -> Vec<ArgumentInfo> {
    let describe = |parameter: &genlab_ir::Parameter| {
        let ty = kernel.ty(parameter.value);
        let (kind, bytes) = match ty.space() {
            Some(Space::Local) => (ArgumentKind::Local, 8),
            Some(_) => (ArgumentKind::GlobalBuffer, 8),
            None => (ArgumentKind::Value, ty.bytes()),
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

impl Selector<'_> {
    /// Packs the tables. This must come first, so that the loader knows where to put their address.
    pub(super) fn bind_tables(&mut self) {
        let (kernel, mut base) = (self.kernel, None);
        for (value, bytes) in
            kernel.values().filter_map(|value| Some((value, kernel.table(value)?)))
        {
            let base = *base.get_or_insert_with(|| {
                self.derive(Opcode::Mov, Type::Uq, &[Operand::immediate(UNRELOCATED, Type::Uq)])
            });
            let start = self.machine.data.len();
            self.machine.data.extend(bytes);
            self.machine
                .data
                .resize((start + bytes.len().max(1)).next_multiple_of(ARRAY_ALIGNMENT as usize), 0);
            let address = self.derive(
                Opcode::Add,
                Type::Uq,
                &[base.into(), Operand::immediate(start as u64, Type::Ud)],
            );
            self.inputs.addresses[value] = Some(address.into());
        }
    }

    /// Lays out the arrays, and computes the addresses that depend on that layout.
    pub(super) fn bind_inputs(&mut self) -> Result<(), Error> {
        let kernel = self.kernel;
        let (mut local, mut private) = (0_u64, 0_u64);
        for value in kernel.values().filter(|&value| self.usage[value] != Usage::Unused) {
            if let Origin::Array(bytes) = kernel.origin(value) {
                let size = if kernel.ty(value).space() == Some(Space::Local) {
                    &mut local
                } else {
                    &mut private
                };
                self.inputs.addresses[value] = Some(Operand::immediate(*size, Type::Ud));
                *size += u64::from(bytes).next_multiple_of(ARRAY_ALIGNMENT.into());
            }
        }
        let within = |what, bytes: u64, limit: u32| {
            u32::try_from(bytes).ok().filter(|&bytes| bytes <= limit).ok_or(Error::TooMuchMemory {
                what,
                bytes,
                limit,
            })
        };
        self.machine.info.local_bytes = within("local", local, MAX_LOCAL_BYTES)?;
        self.machine.info.scratch_bytes =
            within("scratch", private * u64::from(self.width), MAX_SCRATCH_BYTES)?;
        if private > 0 {
            self.inputs.private_base = Some(self.find_private_base(private));
        }
        for (argument, parameter) in (0..).zip(kernel.parameters()) {
            if kernel.ty(parameter.value).space() == Some(Space::Local) {
                let offset = self.field(
                    PayloadContent::LocalOffset { argument, alignment: ARRAY_ALIGNMENT },
                    Type::Ud,
                    1,
                    0,
                );
                let address = self.derive(
                    Opcode::Add,
                    Type::Ud,
                    &[offset, Operand::immediate(local, Type::Ud)],
                );
                self.inputs.addresses[parameter.value] = Some(address.into());
            }
        }
        Ok(())
    }

    fn find_private_base(&mut self, bytes_per_item: u64) -> Slice {
        let channels = self.temporary(self.width, Type::Uw);
        self.emit(Inst::mov(8, channels, Operand::immediate(0x7654_3210, Type::Uv)).unmasked());
        if self.width > 8 {
            self.emit(
                Inst::mov(8, channels.skip(8), Operand::immediate(0xFEDC_BA98, Type::Uv))
                    .unmasked(),
            );
        }
        let (dword, mask) = SCRATCH_ADDRESS;
        let thread = self.derive(
            Opcode::And,
            Type::Ud,
            &[self.header_dword(dword), Operand::immediate(mask, Type::Ud)],
        );
        let channels = self.derive(Opcode::Mov, Type::Ud, &[channels.into()]);
        let item = self.derive(
            Opcode::Mul,
            Type::Ud,
            &[channels.into(), Operand::immediate(bytes_per_item, Type::Ud)],
        );
        self.derive(Opcode::Add, Type::Ud, &[item.into(), thread.into()])
    }

    /// The address of each work-item's private arrays. With none, no access is valid anyway.
    pub(super) fn private_base(&self) -> Operand {
        self.inputs.private_base.map_or(Operand::immediate(0, Type::Ud), Operand::from)
    }

    /// An element of a parameter, or the address of an array.
    pub(super) fn input(&mut self, value: Value, element: usize) -> Operand {
        let ty = self.kernel.ty(value);
        let content = match (self.inputs.addresses[value], self.kernel.origin(value)) {
            (Some(address), _) => return address,
            (_, Origin::Parameter(argument)) if ty.space().is_some() => {
                PayloadContent::BufferAddress { argument }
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
            _ => unreachable!("`{}` is expanded", query.name()),
        };
        self.mov(target, source);
    }

    pub(super) fn header_dword(&self, index: u16) -> Operand {
        Slice { offset: 4 * index, ..Slice::new(VReg::HEADER, 0, Type::Ud) }.into()
    }

    fn local_id(&mut self, axis: Axis) -> Operand {
        Slice::new(
            self.payload_register(self.machine.info.local_id_register(axis as u32)),
            1,
            Type::Uw,
        )
        .into()
    }

    /// An element of a field of the cross-thread data, which gets its place on first use.
    fn field(&mut self, content: PayloadContent, ty: Type, len: usize, element: usize) -> Operand {
        let info = &mut self.machine.info;
        let known =
            info.payload.iter().find(|field| field.content == content).map(|field| field.offset);
        let start = known.unwrap_or_else(|| {
            let end = info.payload.last().map_or(0, |last| last.offset + last.bytes);
            let offset = end.next_multiple_of(ty.bytes().max(4));
            info.payload.push(PayloadField { offset, bytes: ty.bytes() * len as u32, content });
            offset
        });
        let byte = info.cross_thread_register() * GRF_BYTES + start + ty.bytes() * element as u32;
        Slice {
            offset: (byte % GRF_BYTES) as u16,
            ..Slice::new(self.payload_register(byte / GRF_BYTES), 0, ty)
        }
        .into()
    }

    fn payload_register(&mut self, number: u32) -> VReg {
        let new = Register::new(GRF_BYTES, Binding::Payload(Grf(number)));
        *self
            .inputs
            .registers
            .entry(Grf(number))
            .or_insert_with(|| self.machine.registers.push(new))
    }
}
