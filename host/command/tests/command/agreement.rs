//! What one way of building or running a kernel knows, the others know too.

use std::fs::File;

use crate::common::{Folder, stderr, stdout};

/// `k.cl`, and `k.sim` to launch its kernel `k` from `program` on one buffer.
fn with_kernel(text: &str, program: &str) -> Folder {
    let folder = Folder::new();
    folder.write("k.cl", text);
    folder.write("k.sim", format!("{program}\nk\n1 1 1\n1 1 1\n<size=8 uchar noinit dump>"));
    folder
}

#[test]
#[ignore = "needs ocloc"]
fn opencl_c_1_1_builds_outside_the_platform() {
    let folder = with_kernel("kernel void k(global int *p) { *p = __OPENCL_C_VERSION__; }", "k.cl");
    assert!(stdout(&folder.run("run k.sim --build-options=-cl-std=CL1.1")).contains("p[0] = 110"));
}

#[test]
#[ignore = "needs ocloc"]
fn every_command_shows_what_a_kernel_prints_and_says_what_is_lost() {
    let text = r#"kernel void k(global int *p) {
        printf("first\n");
        for (int i = 0; i < 30000; i++) printf("%.0v16ld", (long16)0);
    }"#;
    let folder = with_kernel(text, "k.cl");
    folder.write("script", "run\n");
    for (name, is_on_standard_error) in [("run", false), ("debug", false), ("profile", true)] {
        let script = File::open(folder.path("script")).unwrap();
        let output = folder.command(&[name, "k.sim"]).stdin(script).output().unwrap();
        let (results, rest) = (stdout(&output), String::from_utf8_lossy(&output.stderr));
        let shown = [&*results, &*rest].map(|text| text.contains("first\n"));
        assert_eq!(shown, [!is_on_standard_error, is_on_standard_error], "{name}");
        assert!(rest.contains("warning: some of the kernel's printf output is lost"), "{name}");
    }
}

#[test]
#[ignore = "needs ocloc"]
fn a_compiled_binary_knows_its_padding() {
    let text = "typedef struct { char c; int i; } pair;
        kernel void k(global pair *p) { local pair made[4]; int n = get_global_id(0);
            made[n].c = 1; made[n].i = 2; barrier(CLK_LOCAL_MEM_FENCE);
            *p = made[get_global_id(1)]; }";
    let folder = with_kernel(text, "k.bin");
    stdout(&folder.run("compile k.cl -o k.bin"));
    assert!(stdout(&folder.run("run k.sim --sanitize")).contains("p[4] = 2"));
}

#[test]
#[ignore = "needs ocloc"]
fn a_width_that_was_not_had_is_named() {
    let text = "__attribute__((intel_reqd_sub_group_size(8))) kernel void k(global int *p) {}";
    let (folder, said) = (with_kernel(text, "k.cl"), "`k` is SIMD8, not SIMD16");
    assert!(stderr(&folder.run("run k.sim --compiler genlab --simd 16"), 2).contains(said));
    assert_eq!(
        stderr(&folder.run("compile k.cl -o k.bin --simd 16"), 0),
        format!("warning: {said}\n")
    );
}

#[test]
fn a_device_file_is_read_alike() {
    let folder = Folder::new();
    folder.write("k.gir", "gir 1 kernel k() { a: return }");
    folder.write("k.sim", "k.gir k 1 1 1 1 1 1");
    let text = "\u{feff}version = 1\nslices = 0".encode_utf16().flat_map(u16::to_le_bytes);
    folder.write("wide.toml", text.collect::<Vec<_>>());
    File::create(folder.path("long.toml")).unwrap().set_len((1 << 20) + 1).unwrap();
    for (device, said) in
        [("wide.toml", "wide.toml:2:10: "), ("long.toml", "1 MiB"), ("hd9000", "hd530")]
    {
        for command in ["run k.sim --device @", "profile k.sim --device @", "exec --device @ true"]
        {
            let refusal = stderr(&folder.run(&command.replace('@', device)), 2);
            assert!(refusal.contains(said), "{command}: {refusal}");
        }
    }
}
