//! What a kernel's description changes about the registers and surfaces that it starts with.

use gen_isa::{
    ArgumentInfo, ArgumentKind, Assembly, DataKind, DataSection, Isa, Kernel, KernelInfo,
    PayloadContent, PayloadField, SimdWidth, WalkOrder, Zebin,
};
use gen_sim::{Argument, Launch, Memory, NdRange, Program, Protection};

use crate::rig::{END, Rig, info};

#[test]
fn local_ids_and_faults_follow_the_walk_order() {
    for (order, second, seventh) in [
        ([0, 1, 2], [1, 0, 0], [0, 1, 1]),
        ([1, 0, 2], [0, 1, 0], [1, 0, 1]),
        ([2, 0, 1], [0, 0, 1], [1, 0, 2]),
        ([2, 1, 0], [0, 0, 1], [0, 1, 2]),
    ] {
        let (mut rig, size) = (Rig::new(), [2, 2, 4]);
        rig.info.walk_order = WalkOrder::new(order).unwrap();
        rig.launch.range = NdRange::new(size, size);
        let state = rig.run("mov (16) r16:uw r1:uw\nmov (16) r17:uw r2:uw\nmov (16) r18:uw r3:uw");
        let id = |lane: usize| [16, 17, 18].map(|axis| u32::from(state.get::<u16, 16>(axis)[lane]));
        assert_eq!([id(1), id(6)], [second, seventh], "{order:?}");
        assert_eq!(rig.info.walk_order.position(seventh, size), 6);

        let rig = rig.set(16, &[0, 0, 0, 0, 0, 0, 4096u32]);
        let fault = rig.fault("sends (8) null r16 r18 0x4C 0x02026E01");
        assert_eq!(fault.work_item.local, seventh);
    }
}

/// The first dwords of r20 after `lines`, in a kernel that has `arguments` after the rig's own.
fn outcome(info: KernelInfo, arguments: &[Argument], lines: &str) -> [u32; 4] {
    let lines = format!(
        "(W) mov (8) r125:ud 0:ud\n{lines}\n(W) sends (8) null r125 r20 0x4A 0x020A0001{END}"
    );
    let code = Assembly::parse(Isa::default(), &lines).unwrap().encode().unwrap();
    let mut zebin = Zebin::new(Isa::default(), vec![Kernel { info, code }]);
    zebin.data = vec![
        DataSection { kind: DataKind::Constant, bytes: vec![3; 16] },
        DataSection { kind: DataKind::Global, bytes: vec![5; 16] },
    ];
    let mut memory = Memory::new();
    let program =
        Program::load(Zebin::read(&zebin.write().unwrap()).unwrap(), &mut memory).unwrap();
    let out = memory.allocate(16, Protection::ReadWrite).unwrap();
    let arguments = [&[Argument::Null, Argument::Buffer(out)], arguments].concat();
    let launch = Launch::new(NdRange::new([1], [1]), arguments);
    program.executable("test").unwrap().run(&mut memory, &launch).unwrap();
    bytemuck::pod_read_unaligned(memory.bytes(out))
}

#[test]
fn fields_follow_the_local_ids_and_local_offsets_their_origin() {
    for (dimensions, is_absolute, offsets) in
        [(1, false, [0, 32]), (2, true, [16, 48]), (3, true, [16, 48])]
    {
        let mut info = info(SimdWidth::Simd16);
        (info.local_id_dimensions, info.has_absolute_local_offsets) = (dimensions, is_absolute);
        info.local_bytes = 12;
        let local = ArgumentInfo::new("tile".into(), ArgumentKind::Local, "int*".into(), 8);
        info.arguments.extend([local.clone(), local]);
        let fields = [
            (0, 4, PayloadContent::LocalOffset { argument: 2, alignment: 16 }),
            (4, 4, PayloadContent::LocalOffset { argument: 3, alignment: 16 }),
            (8, 8, PayloadContent::BufferSize { argument: 1 }),
        ];
        info.payload =
            fields.map(|(offset, bytes, content)| PayloadField { offset, bytes, content }).into();
        let copy = format!("(W) mov (4) r20:ud r{}:ud", 1 + dimensions);
        let found = outcome(info, &[Argument::Local(20), Argument::Local(4)], &copy);
        assert_eq!(found, [offsets[0], offsets[1], 16, 0]);
    }
}

#[test]
fn program_data_is_reached_by_address_and_by_surface() {
    use PayloadContent::{ConstantData, GlobalData};
    for (content, expected) in [(ConstantData, 0x0303_0303), (GlobalData, 0x0505_0505)] {
        let mut bound = info(SimdWidth::Simd8);
        bound.implicit_bindings.insert(2, content);
        assert_eq!(outcome(bound, &[], "(W) send (8) r20 r125 0xA 0x02180002"), [expected; 4]);

        let mut addressed = info(SimdWidth::Simd8);
        addressed.payload = vec![PayloadField { offset: 0, bytes: 8, content }];
        assert_eq!(outcome(addressed, &[], "(W) send (1) r20 r4 0xC 0x041401FF")[0], expected);
    }
}
