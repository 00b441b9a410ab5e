//! The container: what is written reads back, and what is damaged is refused.

use gen_isa::*;
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

fn sample() -> Zebin {
    let mut info = KernelInfo::new("first", gen_isa::Isa::default(), SimdWidth::Simd16);
    // Names that YAML would read as something else.
    info.arguments = [
        ("null", ArgumentKind::GlobalBuffer, "uint4*", 8),
        ("n", ArgumentKind::Value, "struct S", 12),
        ("0x10", ArgumentKind::Local, "float*", 8),
        ("a: b", ArgumentKind::ConstantBuffer, "char*", 8),
    ]
    .map(|(name, kind, ty, bytes)| ArgumentInfo::new(name.into(), kind, ty.into(), bytes))
    .into();
    let contents = [
        PayloadContent::GlobalOffset,
        PayloadContent::GlobalSize,
        PayloadContent::LocalSize,
        PayloadContent::EnqueuedLocalSize,
        PayloadContent::GroupCount,
        PayloadContent::WorkDimensions,
        PayloadContent::Value { argument: 1, source_offset: 4 },
        PayloadContent::BufferAddress { argument: 3 },
        PayloadContent::BufferOffset { argument: 0 },
        PayloadContent::LocalOffset { argument: 2, alignment: 4 },
        PayloadContent::PrivateBase,
        PayloadContent::PrintfBuffer,
    ];
    let field = |(content, slot): (_, u32)| PayloadField { offset: 16 * slot, bytes: 8, content };
    info.payload = contents.into_iter().zip(0..).map(field).collect();
    info.bindings = vec![Binding { index: 2, argument: 0 }];
    (info.local_id_dimensions, info.uses_barrier) = (3, true);
    (info.local_bytes, info.scratch_bytes, info.stateless_private_bytes) = (64, 1024, 256);
    info.required_group_size = Some([8, 2, 1]);

    let second = Kernel {
        info: KernelInfo::new("second", gen_isa::Isa::default(), SimdWidth::Simd8),
        code: vec![2; 8],
    };
    let mut zebin = Zebin::new(Isa::default(), vec![Kernel { info, code: vec![0xAA; 24] }, second]);
    zebin.data.push(DataSection { kind: DataKind::Constant, bytes: 5_u64.to_le_bytes().into() });
    let table = Some((Section::Data(0), 4));
    zebin.relocations = [
        (Section::Kernel(0), 0, RelocationKind::Low, "table", table),
        (Section::Kernel(0), 8, RelocationKind::High, "table", table),
        (Section::Kernel(1), 0, RelocationKind::Address, "elsewhere", None),
        (Section::Data(0), 0, RelocationKind::Address, "table", table),
    ]
    .map(|(section, offset, kind, symbol, target)| Relocation {
        section,
        offset,
        kind,
        symbol: symbol.into(),
        target,
    })
    .into();
    zebin
}

#[test]
fn each_kernel_keeps_its_own_lines() {
    let kernel = |name| gen_isa::Kernel {
        info: gen_isa::KernelInfo::new(name, gen_isa::Isa::default(), gen_isa::SimdWidth::Simd8),
        code: vec![0; 96],
    };
    let mut zebin = Zebin::new(Isa::default(), ["a", "b", "c"].map(kernel).into());
    for (name, first) in [("a", 3), ("c", 70)] {
        let mut table = gen_isa::LineTable::default();
        table.push(16..32, gen_isa::SourceLine::new("src/k.cl", first), 5);
        table.push(48..96, gen_isa::SourceLine::new("k.h", first - 1), 0);
        zebin.lines.insert(name.into(), table);
    }
    let read = Zebin::read(&zebin.write().unwrap()).unwrap();
    assert_eq!(read.lines, zebin.lines);
    assert_eq!(
        [16, 32, 48].map(|address| read.lines["c"].find(address).map(|line| line.line)),
        [Some(70), None, Some(69)]
    );
}

#[test]
fn what_is_written_reads_back() {
    assert_eq!(Zebin::read(&sample().write().unwrap()), Ok(sample()));
}

#[test]
fn the_stored_metadata_keeps_its_form() {
    let file = String::from_utf8_lossy(&sample().write().unwrap()).into_owned();
    insta::assert_snapshot!(&file[file.find("---\n").unwrap()..file.find("...\n").unwrap()]);
}

#[test]
fn relocations_overwrite_code_and_add_to_data() {
    let relocated = |section| sample().relocated(section, |_| 0x7_0000_0100);
    let code = relocated(Section::Kernel(0)).unwrap();
    assert_eq!(code[..12], [4, 1, 0, 0, 0xAA, 0xAA, 0xAA, 0xAA, 7, 0, 0, 0]);
    assert_eq!(relocated(Section::Data(0)).unwrap(), 0x7_0000_0109_u64.to_le_bytes());
    assert_eq!(relocated(Section::Kernel(1)), Err(ZebinError::UndefinedSymbol("elsewhere".into())));
}

/// The sample, read with one run of its bytes replaced.
fn edited(old: &[u8], new: &[u8]) -> Result<Zebin, String> {
    let mut file = sample().write().unwrap();
    let start = file.windows(old.len()).position(|window| window == old).unwrap();
    file[start..start + old.len()].copy_from_slice(new);
    Zebin::read(&file).map_err(|error| error.to_string())
}

#[test]
fn one_unsupported_kernel_leaves_the_others() {
    let zebin = edited(b"global_size", b"image_width").unwrap();
    assert_eq!(zebin.kernel("second").unwrap().code, [2; 8]);
    let error = |name| zebin.kernel(name).unwrap_err().to_string();
    assert_eq!(
        error("first"),
        "kernel `first` needs the payload argument `image_width`, which is not supported"
    );
    assert_eq!(error("third"), "no kernel is named `third`; the program has: second");
}

#[test]
fn other_versions_and_devices_are_refused_by_name() {
    assert_eq!(
        edited(b"1.20", b"2.00").unwrap_err(),
        ".ze_info version 2.00 is not supported in a zebin"
    );
    assert!(edited(b"IntelGT\0\x12", b"IntelGT\0\x1a").unwrap_err().contains("other than Gen9"));
    assert!(edited(b"\x01\0\xcd\0", b"\x04\xff\0\0").unwrap_err().contains("no device binary"));
    assert!(edited(b"arg_index: 3", b"arg_index: 4").unwrap_err().contains("uses argument 4"));
}

#[test]
fn two_kernels_of_one_name_are_refused() {
    let mut zebin = sample();
    zebin.kernels[1].info.name = "first".into();
    let error = Zebin::read(&zebin.write().unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "bad .ze_info in zebin: `first` is listed twice");
}

#[test]
fn a_small_file_cannot_unfold_to_a_huge_one() {
    let long = "x".repeat(20_000);
    let mut zebin = sample();
    let relocation = Relocation { symbol: long.clone(), ..zebin.relocations[0].clone() };
    zebin.relocations = vec![relocation; 500];
    let error = Zebin::read(&zebin.write().unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "corrupt zebin: it unfolds to many times its size");

    let (mut zebin, mut table) = (sample(), LineTable::default());
    (1..500).for_each(|line| table.push(line..line + 1, SourceLine::new(&long, line), 0));
    zebin.lines.insert("first".into(), table);
    let error = LineTable::read(&zebin.write().unwrap(), &zebin.kernels[0]).unwrap_err();
    assert_eq!(error.to_string(), "corrupt zebin: it unfolds to many times its size");
}

#[test]
fn damaged_files_never_panic() {
    let file = sample().write().unwrap();
    assert!((0..file.len()).all(|length| Zebin::read(&file[..length]).is_err()));
    let mut rng = SmallRng::seed_from_u64(5);
    let refused = (0..1500).filter(|_| {
        let mut file = file.clone();
        let index = rng.random_range(0..file.len());
        file[index] = rng.random();
        Zebin::read(&file).and_then(|zebin| zebin.write()).is_err()
    });
    assert!(refused.count() > 300);
}
