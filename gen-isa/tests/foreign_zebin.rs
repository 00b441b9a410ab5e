//! Zebins as other compilers write them: all that can change a result is honoured or refused.

use gen_isa::*;
use object::write::{Object, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SectionKind, elf};

const KERNEL: &str = "version: '1.73'
#document
kernels:
  - name: k
    #kernel
    user_attributes: {vec_type_hint: int, #attributes}
    execution_env: {simd_size: 16, grf_count: 128, #environment}
    payload_arguments: [#payload]
    per_thread_payload_arguments: [#thread]
    per_thread_memory_buffers: [#memory]
kernels_misc_info:
  - name: k
    args_info: [{index: 0, address_qualifier: __global, type_name: 'int*;8', newer: 1}]
";
const PLACES: [&str; 7] =
    ["#document", "#kernel", "#attributes", "#environment", "#payload", "#thread", "#memory"];

/// A file of [`KERNEL`] with `text` at one of its places, and whatever `extend` adds.
fn read(place: &str, text: &str, extend: impl FnOnce(&mut Object)) -> Result<Zebin, String> {
    let yaml = PLACES.iter().fold(KERNEL.replace(place, text), |yaml, it| yaml.replace(it, ""));
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    add(&mut object, ".text.k", SectionKind::Text, &[0; 32]);
    let metadata = add(&mut object, ".ze_info", SectionKind::Other, yaml.as_bytes());
    object.section_mut(metadata).flags = object::SectionFlags::Elf {
        sh_type: elf::SectionType(0xFF00_0011),
        sh_flags: elf::SectionFlags(0),
    };
    extend(&mut object);
    let mut file = object.write().unwrap();
    // The writer does not know the machine.
    file[18] = 205;
    Zebin::read(&file).map_err(|error| error.to_string())
}

fn add(
    object: &mut Object,
    name: &str,
    kind: SectionKind,
    bytes: &[u8],
) -> object::write::SectionId {
    let section = object.add_section(Vec::new(), name.into(), kind);
    match kind {
        SectionKind::UninitializedData => object.append_section_bss(section, bytes.len() as u64, 1),
        _ => object.append_section_data(section, bytes, 4),
    };
    section
}

fn info(place: &str, text: &str) -> Result<KernelInfo, String> {
    let zebin = read(place, text, |_| {})?;
    let kernel = zebin.kernel("k").map_err(|error| error.to_string())?;
    assert_eq!(Zebin::read(&zebin.write().unwrap()).unwrap().kernels, zebin.kernels);
    Ok(kernel.info.clone())
}

#[test]
fn keys_that_change_a_launch_are_honoured() {
    for (given, order) in [("2, 0, 1", [2, 0, 1]), ("1, 0, 0", [1, 0, 2]), ("0, 0, 0", [0, 1, 2])] {
        let info = info("#environment", &format!("work_group_walk_order_dimensions: [{given}]"));
        assert_eq!(info.unwrap().walk_order.dimensions(), order);
    }
    assert!(info("#environment", "slm_alloc_mode: 1").unwrap().has_absolute_local_offsets);
    for dimensions in 1..=3 {
        let ids = format!("{{arg_type: local_id, offset: 0, size: {}}}", 32 * dimensions);
        assert_eq!(info("#thread", &ids).unwrap().cross_thread_register(), 1 + dimensions);
    }
    let info = info(
        "#payload",
        "{arg_type: const_base, offset: 8, size: 8, bti_value: 3},
        {arg_type: global_base, offset: -1, size: 0, bti_value: 4},
        {arg_type: buffer_size, offset: 16, size: 8, arg_index: 0, bti_value: -1}",
    );
    let (info, constant) = (info.unwrap(), PayloadContent::ConstantData);
    let fields: Vec<_> = info.payload.iter().map(|field| (field.offset, field.content)).collect();
    assert_eq!(fields, [(8, constant), (16, PayloadContent::BufferSize { argument: 0 })]);
    assert_eq!(info.implicit_bindings, [(3, constant), (4, PayloadContent::GlobalData)].into());
}

#[test]
fn harmless_keys_change_nothing() {
    let plain = info("#kernel", "").unwrap();
    for (place, text) in [
        ("#document", "l1_cache_policy: wb"),
        ("#kernel", "experimental_properties: {has_non_kernel_arg_load: 1}"),
        ("#kernel", "inline_samplers: []"),
        ("#attributes", "intel_reqd_workgroup_walk_order: [0, 1, 2]"),
        ("#environment", "generate_local_id: true, offset_to_skip_per_thread_data_load: 192"),
        ("#environment", "eu_thread_count: 7, has_dpas: false, inline_data_payload_size: 0"),
        ("#environment", "required_work_group_size: [0, 0, 0]"),
    ] {
        assert_eq!(info(place, text).as_ref(), Ok(&plain), "{text}");
    }
}

#[test]
fn other_keys_are_refused_by_name() {
    let pointer = "arg_type: arg_bypointer, offset: 0, size: 8, arg_index: 0";
    for (place, text, name) in [
        ("#document", "newer: 1", "`newer`"),
        ("#kernel", "newer: {a: b}", "`newer`"),
        ("#attributes", "invalid_kernel: uses-fp64-math", "uses-fp64-math"),
        ("#environment", "newer: false", "`newer`"),
        ("#environment", "inline_data_payload_size: 32", "32 bytes of inline data"),
        ("#environment", "has_rtcalls: true", "`has_rtcalls`"),
        ("#environment", "slm_alloc_mode: 2", "`slm_alloc_mode` 2"),
        ("#environment", "work_group_walk_order_dimensions: [0, 1, 3]", "walk order"),
        ("#payload", &format!("{{{pointer}, addrmode: stateless, is_pipe: true}}"), "`is_pipe`"),
        ("#payload", &format!("{{{pointer}, addrmode: stateless, bti_value: 1}}"), "`bti_value`"),
        ("#payload", "{arg_type: const_base, offset: 0, size: 4, addrmode: newer}", "`newer`"),
        ("#payload", "{arg_type: sync_buffer, offset: 0, size: 8}", "`sync_buffer`"),
        ("#payload", "{arg_type: local_size, size: 12}", "no offset"),
        ("#thread", "{arg_type: local_id, offset: 0, size: 48}", "`local_id`"),
        ("#memory", "{type: scratch, usage: private_space, size: 64, slot: 1}", "`slot`"),
    ] {
        let error = info(place, text).unwrap_err();
        assert!(error.contains(name), "{text}: {error}");
    }
    assert!(info("grf_count: 128", "grf_count: 256").unwrap_err().contains("256 registers"));
}

#[test]
fn zeros_follow_the_data_of_their_kind() {
    for (name, kind) in [("const", DataKind::Constant), ("global", DataKind::Global)] {
        let zebin = read("#kernel", "", |object| {
            add(object, &format!(".data.{name}"), SectionKind::Data, &[7; 8]);
            let zeros =
                add(object, &format!(".bss.{name}"), SectionKind::UninitializedData, &[0; 16]);
            let symbol = object.add_symbol(Symbol {
                name: "table".into(),
                value: 4,
                size: 4,
                kind: object::SymbolKind::Data,
                scope: object::SymbolScope::Linkage,
                weak: false,
                section: SymbolSection::Section(zeros),
                flags: object::SymbolFlags::None,
            });
            for kind in [0, 1] {
                let flags = object::RelocationFlags::Elf { r_type: elf::RelocationType(kind) };
                let relocation = object::write::Relocation { offset: 8, symbol, addend: 2, flags };
                object.add_relocation(zeros, relocation).unwrap();
            }
        });
        let zebin = zebin.unwrap();
        assert_eq!(zebin.data[0].kind, kind);
        let expected = [[7; 8], [0; 8], 0x10E_u64.to_le_bytes()].concat();
        assert_eq!(zebin.relocated(Section::Data(0), |_| 0x100).unwrap(), expected);
    }
}

#[test]
fn other_sections_and_devices_are_refused_by_name() {
    let with = |name, kind, bytes: &[u8]| read("#kernel", "", |it| _ = add(it, name, kind, bytes));
    assert_eq!(
        with(".text", SectionKind::Text, &[1; 16]).unwrap().data[0].kind,
        DataKind::SharedCode
    );
    assert!(with(".debug_info", SectionKind::Debug, &[1]).is_ok());
    for (name, kind) in [
        (".data.other", SectionKind::Data),
        (".bss", SectionKind::UninitializedData),
        (".text.k", SectionKind::Text),
    ] {
        assert!(with(name, kind, &[0; 16]).unwrap_err().contains(&format!("`{name}`")));
    }
    let noted = |kind: u32, value: u32| {
        let [sizes, value] =
            [[8, 4, kind].map(u32::to_le_bytes).concat(), value.to_le_bytes().into()];
        with(
            ".note.intelgt.compat",
            SectionKind::Note,
            &[sizes, b"IntelGT\0".into(), value].concat(),
        )
    };
    // Meteor Lake, Ponte Vecchio, and Meteor Lake again.
    for (kind, gen9, other) in [(1, 18, 1272), (2, 12, 3080), (6, 9 << 22 | 9, 12 << 22 | 70 << 14)]
    {
        assert!(noted(kind, gen9).is_ok() && noted(kind, 0).is_ok());
        assert!(noted(kind, other).unwrap_err().contains("other than Gen9"));
    }
}
