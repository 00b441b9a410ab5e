//! Images and samplers in launch files, and what the sanitizer makes of them.

use gen_isa::Isa;

use crate::common::{Folder, stderr, stdout};

const SOURCE: &str = "
#define I (int)get_global_id(0)
kernel void blend(read_only image2d_t a, sampler_t s, write_only image2d_t b) {
    write_imagef(b, (int2)(I, 0), read_imagef(a, s, (float2)(I + 1, 1)));
}
kernel void shift(read_only image2d_t a, global int *p) { p[I] = read_imagei(a, (int2)(I + 1, 0)).x; }
kernel void crowd(write_only image2d_t b) { write_imagei(b, (int2)(I / 2, 0), (int4)I); }
";

fn run(options: &str, kernel: &str, items: u32, entries: &str) -> std::process::Output {
    let folder = Folder::new();
    folder.write("k.cl", SOURCE);
    folder.write("k.sim", format!("k.cl {kernel} {items} 1 1 1 1 1\n{entries}"));
    folder.run(&format!("run {options} k.sim"))
}

const BLEND: &str =
    "<image=2x2 R FLOAT> 1 2 3 6 \n<sampler CLAMP LINEAR>\n<image=2x1 R FLOAT noinit dump>";

#[test]
#[ignore = "needs ocloc"]
fn a_filter_mixes_pixels_and_the_border_on_every_device() {
    for isa in Isa::ALL {
        for option in ["--sanitize", "--timing"] {
            let dump =
                stdout(&run(&format!("{option} --device {}", isa.device()), "blend", 2, BLEND));
            assert!(dump.contains("b[0] = 3\n") && dump.contains("b[1] = 2\n"), "{isa}: {dump}");
        }
    }
}

#[test]
#[ignore = "needs ocloc"]
fn the_sanitizer_checks_coordinates_races_and_unwritten_pixels() {
    let cases = [
        (
            "shift",
            "<image=2x1 R SIGNED_INT32 fill=1>\n<size=8 fill=0 dump>",
            "read of pixel (2, 0) of argument 0",
        ),
        ("shift", "<image=3x1 R SIGNED_INT32 noinit>\n<size=8 fill=0 dump>", "uninitialised"),
        ("crowd", "<image=2x1 R SIGNED_INT32 fill=1>", "data-race"),
    ];
    for isa in Isa::ALL {
        for (kernel, entries, words) in cases {
            let report = stderr(
                &run(&format!("--sanitize --device {}", isa.device()), kernel, 2, entries),
                1,
            );
            assert!(report.contains(words) && report.contains("k.cl:"), "{isa}: {report}");
        }
    }
}

#[test]
#[ignore = "needs ocloc"]
fn a_bad_entry_is_refused_at_its_place() {
    for (old, new, words) in [
        ("2x2", "4", "needs a size and a format"),
        ("2x2", "2x0", "a size in pixels"),
        ("R FLOAT>", "BGRA FLOAT>", "OpenCL has no"),
        ("CLAMP", "REPEAT", "needs `normalized`"),
        ("LINEAR", "LINEAR NEAREST", "contradicts"),
    ] {
        let error = stderr(&run("", "blend", 2, &BLEND.replacen(old, new, 1)), 2);
        assert!(error.contains(words) && error.contains("k.sim:"), "{error}");
    }
}
