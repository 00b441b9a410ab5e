//! The wider parts of OpenCL C. Intel's compiler, the interpreter and ours must agree on each kernel.

use gen_isa::Isa;
use genlab_toolchain::{Input, Ocloc};

use crate::common::{Folder, stdout};

const OUT: &str = "<size=1536 uint fill=0 dump hex>";

/// Runs a kernel in two groups of 24, and gives the lines that it prints and dumps, sorted.
fn agreed(source: &str, arguments: &str) -> Vec<String> {
    let ocloc =
        Ocloc::new(Isa::default()).build_options("-cl-std=CL2.0 -cl-uniform-work-group-size");
    let (folder, spirv) =
        (Folder::new(), ocloc.spirv(&Input::opencl_c("k.cl", source)).unwrap().bytes);
    folder.write("k.spv", &spirv);
    folder.write("k.sim", format!("k.spv\nk\n48 1 1\n24 1 1\n{arguments}"));
    let lines = |options: &str| {
        let text = stdout(&folder.run(&format!("run k.sim {options}")));
        let mut lines: Vec<String> = text.lines().map(String::from).collect();
        lines.sort();
        lines
    };
    let expected = lines("--interpret");
    assert_eq!(lines("--compiler igc"), expected);
    assert_eq!(lines("--compiler genlab"), expected);
    for options in ["", "--disable promote"] {
        assert!(stdout(&folder.run(&format!("check k.sim {options}"))).contains("no findings"));
    }
    expected
}

#[test]
#[ignore = "needs ocloc"]
fn generic_pointers_and_program_variables() {
    let source = "
        global uint seeds[3] = {5, 6, 7};
        global atomic_uint visits;
        struct Span { uint *first, *end; };
        uint sum(struct Span span) { uint all = 0; for (uint *p = span.first; p < span.end; p += 2) all += *p; return all; }
        uint *either(uint *a, uint *b, uint which) { return which ? a : b; }
        kernel void k(global uint *out) {
            local uint shared[72];
            uint id = get_global_id(0), own[3] = {id, 2, 3};
            for (int i = 0; i < 3; i++) shared[3 * get_local_id(0) + i] = 100 * id + i;
            uint *p = either(own, either(shared + 3 * get_local_id(0), seeds, id & 2), id & 1), *none = 0;
            out += 8 * id;
            out[0] = sum((struct Span){p, p + 3});
            out[1] = to_local(p) != 0;
            out[2] = either(p, none, id & 4) == 0;
            out[3] = to_local(p) ? to_local(p)[1] : 9;
            atomic_fetch_add(&visits, 1);
            atomic_store((atomic_uint *)either(out + 4, shared + 3 * get_local_id(0), id & 8), id);
            out[5] = atomic_load((atomic_uint *)(shared + 3 * get_local_id(0)));
        }";
    agreed(source, OUT);
}

#[test]
#[ignore = "needs ocloc"]
fn printing() {
    let source = r#"kernel void k(global uint *out) {
        int id = get_global_id(0);
        if (id % 5 == 0) printf("%d %s %5.2f %v3hld %#v2hhx %ld%%\n", id, id ? "odd" : "one", id / 4.0f, (int3)(id, 1, -2), (uchar2)(id, 255), -1L << 40);
    }"#;
    let line = "5 odd  1.25 5,1,-2 0x5,0xff -1099511627776%".to_owned();
    assert!(agreed(source, OUT).contains(&line));
}

#[test]
#[ignore = "needs ocloc"]
fn work_group_functions_and_copies() {
    let source = "kernel void k(global uint *out, global uint *in) {
        local uint shared[30];
        uint id = get_global_linear_id(), x = id * 2654435761u >> 20;
        event_t copied = async_work_group_strided_copy(shared, in + get_group_id(0), 30, 2, 0);
        wait_group_events(1, &copied);
        out += 8 * id;
        out[0] = work_group_reduce_add(x);
        out[1] = work_group_scan_exclusive_min((int)x - 2000);
        out[2] = work_group_scan_inclusive_add((float)x);
        out[3] = work_group_broadcast((ulong)x << 30, 5) >> 31;
        out[4] = work_group_all(id < 30) + 2 * work_group_any(id == 7);
        out[5] = shared[29 - get_local_linear_id()];
    }";
    agreed(source, &format!("{OUT}\n<size=256 uint range=0:1:63>"));
}

#[test]
#[ignore = "needs ocloc"]
fn sub_group_functions() {
    let source = "__attribute__((intel_reqd_sub_group_size(16))) kernel void k(global uint *out) {
        uint id = get_global_id(0), x = id * 2654435761u >> 20, lane = get_sub_group_local_id();
        out += 8 * id;
        out[0] = sub_group_reduce_add(x);
        out[1] = sub_group_scan_exclusive_max((int)x - 2000);
        out[2] = sub_group_scan_inclusive_add((float)x) + sub_group_reduce_min((float)x);
        out[3] = sub_group_broadcast(x, 5) + (sub_group_all(id < 40) != 0) + 2 * (sub_group_any(id == 7) != 0);
        out[4] = get_sub_group_size() | get_sub_group_id() << 8 | get_num_sub_groups() << 16 | get_max_sub_group_size() << 24;
        out[5] = intel_sub_group_shuffle((uint2)(id, x), lane ^ 3).y + intel_sub_group_shuffle_xor(x, 4);
        uint down = intel_sub_group_shuffle_down(x, id, 3), up = intel_sub_group_shuffle_up(x, id, 2);
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_sub_group_size() == 16) out[6] = down, out[7] = up;
    }";
    agreed(source, OUT);
}

#[test]
#[ignore = "needs ocloc"]
fn geometry_to_a_few_digits() {
    let source = "kernel void k(global uint *out) {
        uint id = get_global_id(0);
        float4 a = (float4)(id + 1, 2, -3, 0.5f), b = a.wzyx;
        int sign; float cosine, sine = sincos((float)id, &cosine);
        out += 8 * id;
        out[0] = length(a * 0x1p100f) * 0x1p-95f;
        out[1] = 37 * distance(a.xyz, b.xyz) + 11 * fast_length(a.xy);
        out[2] = 40 + 31 * normalize(a * 0x1p-110f).z;
        out[3] = (int)dot(cross(a, b), (float4)(1, 2, 3, 4));
        out[4] = 51 * smoothstep(3.0f, 40.0f, a.x);
        out[5] = 99.5f + 30 * sine + 20 * cosine;
        lgamma_r(0.5f - id % 16, &sign);
        out[6] = sign;
    }";
    agreed(source, OUT);
}

#[test]
#[ignore = "needs ocloc"]
fn native_functions_are_near_the_precise_ones() {
    let source = "kernel void k(global uint *out) {
        float x = get_global_id(0) / 16.0f + 0.125f;
        float4 native = (float4)(native_sin(x), native_cos(x), native_tan(x / 4), native_powr(x, 0.4f));
        float4 precise = (float4)(sin(x), cos(x), tan(x / 4), powr(x, 0.4f));
        vstore4(as_uint4(fabs(native - precise) > 0.002f), get_global_id(0), out);
    }";
    assert!(!agreed(source, OUT).concat().to_lowercase().contains("ffffffff"));
}

#[test]
#[ignore = "needs ocloc"]
fn reversed_bits() {
    let source = "kernel void k(global uint *out) {
        ulong x = (get_global_id(0) + 1) * 0x9E3779B97F4A7C15;
        uint2 wide = as_uint2(__builtin_bitreverse64(x));
        vstore4((uint4)(__builtin_bitreverse16(x), __builtin_bitreverse32(x), wide), get_global_id(0), out);
    }";
    agreed(source, OUT);
}

#[test]
#[ignore = "needs ocloc"]
fn structs_that_no_vector_holds() {
    let source = "
        typedef struct { uint table[20]; ulong wide; } Large;
        typedef struct { uchar bytes[19]; } Odd;
        kernel void k(global uint *out, Large large, Odd odd) {
            uint id = get_global_id(0);
            vstore4((uint4)(large.table[id % 20], large.wide >> 32, odd.bytes[id % 19], odd.bytes[18]), id, out);
        }";
    let lines = agreed(
        source,
        &format!("{OUT}\n<size=88 uint range=100:1:121>\n<size=19 uchar range=1:1:19>"),
    );
    assert!(lines.concat().contains("00000079"));
}

#[test]
#[ignore = "needs ocloc"]
fn images() {
    let source = "
        constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        float4 shifted(read_only image2d_t image, sampler_t by, int2 at) { return read_imagef(image, by, at - 2); }
        kernel void k(global uint *out, read_only image2d_t in, sampler_t by, write_only image2d_t copy, read_only image3d_t box) {
            int id = get_global_id(0);
            int2 at = (int2)(id % 8, id / 8);
            write_imagef(copy, at, shifted(in, edge, at));
            out += 8 * id;
            vstore4(convert_uint4(255.5f * read_imagef(in, by, convert_float2(at) / 4 + 0.1f)), 0, out);
            out[4] = read_imagei(box, (int4)(id & 1, id / 2 & 1, id / 4 & 1, 0)).y;
            out[5] = get_image_width(in) | get_image_dim(copy).y << 8 | get_image_depth(box) << 16;
            out[6] = get_image_channel_order(in) << 16 | get_image_channel_data_type(box);
        }";
    let images = "<image=4x4 BGRA UNORM_INT8 range=0:4:252>\n<sampler REPEAT NEAREST normalized>
        <image=8x6 RGBA UNORM_INT16 fill=0 dump>\n<image=2x2x2 RG SIGNED_INT16 range=-8:1:7>";
    agreed(source, &format!("{OUT}\n{images}"));
}
