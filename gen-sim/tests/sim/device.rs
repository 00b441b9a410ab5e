//! The device as a real driver uses it: with no arguments, and buffers at addresses of its choice.

use gen_isa::{Access, Grf, Isa, SimdWidth, Surface, WalkOrder};
use gen_sim::{
    Buffer, Checks, DeviceCode, Dispatch, FaultKind, Grid, LaunchError, MapError, Memory, Payload,
    Protection, RunError, Settings, Space, SurfaceState,
};

use crate::messages::{dwords, send};
use crate::rig::{END, parse};

/// Low, inside what would be another buffer's slot, and at the top of the address space.
const ADDRESSES: [u64; 3] = [0x1000, 0x200_0000_1000, 0xFFFF_FFFF_FFFF_0000];

/// Two groups of two threads. Each lane gets a dword in r1, and all get `address` in r2.
fn dispatch(address: u64) -> Dispatch<'static> {
    let (simd, walk_order) = (SimdWidth::Simd8, WalkOrder::XYZ);
    let offsets: Vec<u32> = (0..16).map(|lane| 4 * lane).collect();
    Dispatch {
        grid: Grid {
            groups: [2, 1, 1],
            first_group: [0; 3],
            group_size: [16, 1, 1],
            offset: [0; 3],
            simd,
            walk_order,
        },
        payload: vec![
            Payload {
                register: Grf(1),
                bytes: bytemuck::cast_slice(&offsets).into(),
                is_per_thread: true,
            },
            Payload { register: Grf(2), bytes: address.to_le_bytes().into(), is_per_thread: false },
        ],
        indirect_data: Vec::new(),
        surfaces: Vec::new(),
        bindless: gen_sim::Heap::Listed(Vec::new()),
        sampler_table: 0,
        samplers: Vec::new(),
        local_bytes: 0,
        scratch_bytes: 0,
        private_bytes: 0,
        uses_barrier: false,
        settings: Settings::default(),
        notes: Default::default(),
    }
}

/// Stores each lane's offset in the grid at that offset.
fn store_offsets(surface: Surface) -> DeviceCode {
    let address = match surface {
        Surface::Stateless64 => "add (8|M0) r16.0<1>:uq r20.0<8;8,1>:ud r2.0<0;1,0>:uq",
        _ => "mov (8|M0) r16.0<1>:ud r20.0<8;8,1>:ud",
    };
    let text = format!(
        "(W) shl (1|M0) r3.0<1>:ud r0.1<0;1,0>:ud 6:ud
        add (8|M0) r20.0<1>:ud r1.0<8;8,1>:ud r3.0<0;1,0>:ud
        {address}
        {}{END}",
        send(8, dwords(Access::Write, surface))
    );
    DeviceCode::unencoded(Isa::default(), parse(&text))
}

#[track_caller]
fn assert_holds_offsets(memory: &Memory, buffer: Buffer) {
    let expected: Vec<u32> = (0..32).map(|item| 4 * item).collect();
    assert_eq!(memory.bytes(buffer), bytemuck::cast_slice::<_, u8>(&expected));
}

#[test]
fn a_mapped_buffer_is_reached_by_its_address_and_as_a_surface() {
    for address in ADDRESSES {
        for surface in [Surface::Stateless64, Surface::Bound(1)] {
            for checks in [Checks::FirstFault, Checks::Sanitize] {
                let mut memory = Memory::new();
                let other = memory.upload(&[7; 64], Protection::ReadWrite).unwrap();
                let buffer = memory.map(address, &[9; 128], Protection::ReadWrite).unwrap();
                let mut dispatch = dispatch(address);
                dispatch.surfaces = vec![SurfaceState::Null, SurfaceState::Buffer(buffer)];
                dispatch.settings.checks = checks;
                store_offsets(surface).run(&dispatch, &mut memory).unwrap();
                assert_holds_offsets(&memory, buffer);
                assert_eq!((buffer.address(), memory.bytes(other)), (address, &[7; 64][..]));
            }
        }
    }
}

#[test]
fn one_message_may_reach_two_buffers_that_touch() {
    let mut memory = Memory::new();
    let parts = [(0x1000, 8), (0x1008, 120)]
        .map(|(address, len)| memory.map(address, &vec![9; len], Protection::ReadWrite).unwrap());
    store_offsets(Surface::Stateless64).run(&dispatch(0x1000), &mut memory).unwrap();
    let whole = parts.map(|part| memory.bytes(part).to_vec()).concat();
    let whole = memory.upload(&whole, Protection::ReadOnly).unwrap();
    assert_holds_offsets(&memory, whole);
}

#[test]
fn an_overrun_names_the_mapped_buffer_that_it_missed() {
    for address in ADDRESSES {
        let mut memory = Memory::new();
        memory.allocate(64, Protection::ReadWrite).unwrap();
        memory.map(address, &[0; 120], Protection::ReadWrite).unwrap();
        let outcome = store_offsets(Surface::Stateless64).run(&dispatch(address), &mut memory);
        let Err(RunError::Fault(fault)) = outcome else { panic!("{outcome:?}") };
        let FaultKind::OutOfBounds(access) = fault.kind else { panic!("{fault}") };
        assert_eq!((access.space, access.offset), (Space::Buffer(address), 120));
        assert_eq!(fault.work_item.global, [30, 0, 0]);
    }
}

#[test]
fn no_two_buffers_share_an_address() {
    let mut memory = Memory::new();
    let first = memory.allocate(64, Protection::ReadWrite).unwrap();
    let mut map = |address, len| memory.map(address, &vec![0; len], Protection::ReadWrite);
    let mapped = map(0x1000, 64).unwrap();
    assert_eq!(map(0x1038, 8), Err(MapError::Taken(0x1000)));
    assert_eq!(map(0xFF8, 16), Err(MapError::Taken(0x1000)));
    assert_eq!(map(first.address() - 8, 16), Err(MapError::Taken(first.address())));
    assert_eq!(map(Memory::PRIVATE_BASE + 8, 8), Err(MapError::Taken(Memory::PRIVATE_BASE)));
    for (address, len) in [(0, 8), (0x2004, 8), (0x2000, 0), (u64::MAX - 7, 16)] {
        assert_eq!(map(address, len), Err(MapError::Malformed));
    }

    // Where the next allocation would have gone.
    let in_the_way = map(first.address() + (1 << 40), 8).unwrap();
    let second = memory.allocate(64, Protection::ReadWrite).unwrap();
    assert_ne!(second.address(), in_the_way.address());
    assert_eq!(memory.buffer_at(0x103F), Some(mapped));
    memory.free(mapped);
    assert_eq!(memory.buffer_at(0x1000), None);
    memory.map(0x1000, &[0; 8], Protection::ReadWrite).unwrap();
}

#[test]
fn a_dispatch_past_the_limits_is_refused() {
    let refusal = |change: fn(&mut Dispatch)| {
        let mut dispatch = dispatch(0);
        change(&mut dispatch);
        match store_offsets(Surface::Local).run(&dispatch, &mut Memory::new()) {
            Err(RunError::Launch(error)) => error,
            other => panic!("{other:?}"),
        }
    };
    assert!(matches!(refusal(|it| it.grid.group_size[1] = 0), LaunchError::GroupSize { .. }));
    assert!(matches!(refusal(|it| it.grid.groups = [u32::MAX; 3]), LaunchError::TooManyGroups(_)));
    assert!(matches!(refusal(|it| it.local_bytes = u32::MAX), LaunchError::LocalMemory { .. }));
    assert!(matches!(
        refusal(|it| it.payload[1].register = Grf(u32::MAX)),
        LaunchError::BadKernel(_)
    ));
}
