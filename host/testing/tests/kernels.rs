//! Kernels under test, as a user of this crate would write them.

use genlab_test::{Error, Program};

#[test]
#[ignore = "needs ocloc"]
fn scale_halves_each_element() -> Result<(), Error> {
    let program = Program::from_opencl(
        "kernel void scale(global float *data, float factor) { data[get_global_id(0)] *= factor; }",
    )?;
    let mut data = [1.0_f32, 2.0, 3.0, 4.0];
    program.launch("scale", [4], [2]).buffer(&mut data).value(0.5_f32).run()?;
    assert_eq!(data, [0.5, 1.0, 1.5, 2.0]);
    Ok(())
}

#[test]
#[ignore = "needs ocloc"]
fn a_race_is_shown_at_its_line() -> Result<(), Error> {
    let program = Program::from_opencl_with_options(
        "kernel void sum(global const int *in, global int *out) {
            *out += in[get_global_id(0)];
            if (get_global_id(0) == 1) printf(\"%d\", N);
        }",
        "-DN=7",
    )?;
    let mut out = [0];
    let error = program.launch("sum", [2], [1]).input(&[1, 2]).buffer(&mut out).run().unwrap_err();
    assert!(format!("{error:?}").contains("2 |             *out += in["), "{error}");
    assert!(matches!(error, Error::Faults(faults) if faults[0].kind.name() == "data-race"));

    let launch = program.launch("sum", [2], [1]).input(&[1, 2]).buffer(&mut out);
    assert_eq!((launch.unsanitized().run()?.printed, out), ("7".into(), [3]));
    Ok(())
}

#[test]
fn ir_needs_no_tool_and_mistakes_are_named() -> Result<(), Error> {
    let program = Program::from_ir(
        "gir 1
        kernel put(%out: ptr.global, %x: i32) {
        b0:
            store %out, %x
            return
        }",
    )?;
    let (put, mut out) = (|| program.launch("put", [1], [1]), [0]);
    put().buffer(&mut out).value(5).run()?;
    assert_eq!(out, [5]);

    let kind = |outcome| match outcome {
        Err(Error::Faults(faults)) => faults[0].kind.name(),
        other => panic!("{other:?}"),
    };
    assert_eq!(kind(put().input(&[0]).value(5).run()), "read-only");
    assert_eq!(kind(put().buffer(&mut [0_u8; 2]).value(5).run()), "out-of-bounds");
    assert_eq!(kind(put().null().value(5).run()), "null-pointer");
    assert!(matches!(put().local(4).value(5).run(), Err(Error::Launch(_))));
    assert!(matches!(put().buffer(&mut out).value(5_u8).run(), Err(Error::Launch(_))));
    assert!(matches!(program.launch("get", [1], [1]).run(), Err(Error::Launch(_))));
    assert!(matches!(Program::from_binary(b"text"), Err(Error::Build(_))));
    Ok(())
}

#[test]
#[ignore = "needs ocloc"]
fn printed_output_is_exact_or_an_error() -> Result<(), Error> {
    let program = Program::from_opencl(
        r#"kernel void say(int count) {
            for (int i = 0; i < count; i++) printf("%.1s%c%.0v16ld", "é", 255, (long16)0);
        }"#,
    )?;
    let say = |count: i32| program.launch("say", [1], [1]).value(count).unsanitized().run();
    assert_eq!(say(1)?.printed_bytes, b"\xC3\xFF,,,,,,,,,,,,,,,");
    assert!(matches!(say(30_000), Err(Error::OutputLost(kept)) if kept.starts_with(b"\xC3\xFF")));
    Ok(())
}

#[test]
#[ignore = "needs ocloc"]
fn a_program_has_its_warnings_and_serves_many_tests() -> Result<(), Error> {
    fn shared(program: impl Send + Sync + std::panic::RefUnwindSafe) {
        drop(program);
    }
    let program = Program::from_opencl_with_options(
        "#warning mind\nkernel void k(read_only image2d_depth_t i) {}",
        "-cl-std=CL2.0",
    )?;
    let warnings = program.warnings();
    assert!(warnings.contains("program.cl:1:2: warning: mind"), "{warnings}");
    assert!(warnings.contains("\nwarning: kernel `k` needs"), "{warnings}");
    shared(program);
    Ok(())
}

#[test]
#[ignore = "needs both releases of ocloc"]
fn each_device_has_its_own_narrowest_sub_group() -> Result<(), Error> {
    let source = "__attribute__((intel_reqd_sub_group_size(8))) kernel void k() {}";
    let refusing = genlab_test::Device::all().filter(|device| device.build_opencl(source).is_err());
    assert_eq!(Vec::from_iter(refusing.map(|device| device.name())), ["bmg"]);

    let program = genlab_test::Device::named("dg2")?
        .build_opencl("kernel void k(global int *p) { *p = 7; }")?;
    let mut data = [0];
    program.launch("k", [1], [1]).buffer(&mut data).run()?;
    assert_eq!(data, [7]);
    Ok(())
}

#[test]
#[ignore = "needs ocloc"]
fn an_image_is_sampled_into_another() -> Result<(), Error> {
    use genlab_test::{
        AddressingMode, ChannelOrder, ChannelType, Filter, ImageFormat, ImageKind, ImageShape,
        Sampler,
    };
    let program = Program::from_opencl(
        "kernel void blur(read_only image1d_t a, sampler_t s, write_only image1d_t b) {
            write_imagef(b, (int)get_global_id(0), read_imagef(a, s, (float)get_global_id(0)));
        }",
    )?;
    let format = ImageFormat::new(ChannelOrder::R, ChannelType::UnormInt8).unwrap();
    let (shape, mut out) = (ImageShape::packed(ImageKind::OneD, format, [3, 1, 1]), [0_u8; 3]);
    let sampler = Sampler {
        is_normalized: false,
        addressing: AddressingMode::ClampToEdge,
        filter: Filter::Linear,
    };
    let launch = program.launch("blur", [3], [1]).input_image(&[10_u8, 20, 60], shape);
    launch.sampler(sampler).image(&mut out, shape).run()?;
    assert_eq!(out, [10, 15, 40]);
    Ok(())
}
