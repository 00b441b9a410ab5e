//! Device files.

use gen_isa::Isa;
use gen_sim::Device;

#[test]
fn the_built_in_devices_load() {
    let eus = Device::built_in_names().map(|name| (name, Device::built_in(name).unwrap().eus()));
    let expected = [("hd530", 24), ("uhd620", 24), ("uhd630", 24), ("iris540", 48)];
    let later = [("tgllp", 96), ("dg2", 512), ("bmg", 160)];
    assert_eq!(eus.collect::<Vec<_>>(), [&expected[..], &later].concat());
    assert_eq!(Device::built_in("UHD630"), Some(Device::default()));
    assert_eq!(Device::default().clock_mhz(), 1200);
    assert_eq!(Device::built_in("hd9000"), None);
}

#[test]
fn a_file_takes_what_it_leaves_out_from_its_instruction_set() {
    for &isa in Isa::ALL {
        let device = Device::from_toml(&format!("isa = '{}'", isa.device())).unwrap();
        assert_eq!((device.isa(), &device), (isa, &Device::usual(isa)));
    }
    let smaller = Device::from_toml("slices = 7\nisa = 'dg2'\nmemory.l3_kib = 64").unwrap();
    assert_eq!((smaller.eus(), smaller.has_l1(), smaller.has_llc()), (448, true, false));
    assert_eq!(Device::from_toml("slices = 2").unwrap().isa(), Isa::default());
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "name = \"mine\"\nslices = 3\n[latency]\ndram = 500\n";
    let device = Device::from_toml(clean).unwrap();
    assert_eq!((device.name(), device.eus()), ("mine", 72));
    let saved = format!("\u{feff}\r\n{}", clean.trim_end().replace('\n', " \r\n\r\n"));
    assert_eq!(Device::from_toml(&saved), Ok(device));
}

#[test]
fn a_mistake_is_refused_with_its_place() {
    for (text, expected) in [
        ("slices = 0", "1:10: expected a whole number from 1 to 8"),
        ("\n[latency]\nalu = 1.5", "3:7: expected a whole number from 1 to 10000"),
        ("memory.local_banks = 12", "1:22: expected a power of two"),
        ("version = 2", "1:11: only version 1"),
        ("[memory]\nl4_kib = 1", "2:1: unknown field `l4_kib`"),
        ("latency = 3", "1:11: invalid type"),
        ("isa = 'pvc'", "1:7: expected one of skl, tgllp, dg2, bmg"),
        ("isa = 'dg2'\neus_per_subslice = 3", "2:20: expected an even number"),
        ("pipes.float = 'send'", "1:15: unknown variant `send`"),
        ("slices 2", "1:8: "),
    ] {
        let error = Device::from_toml(text).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{text}: {error}");
    }
}
