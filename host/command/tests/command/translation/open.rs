//! Neither compiler is blamed for what OpenCL C leaves open.

use super::launch;
use crate::common::{stderr, stdout};

const CHECKS: [&[&str]; 2] = [
    &["check", "k.sim", "--no-reduce"],
    &["check", "k.sim", "--no-reduce", "--compiler=igc", "--switches=none"],
];

#[test]
#[ignore = "needs ocloc"]
fn nans_addresses_padding_and_approximations() {
    let program = "
        typedef struct { char c; float3 v; global void *next; } node;
        kernel void k(global const float4 *in, global float4 *out, global node *nodes, global int *queue) {
            int i = get_global_id(0);
            float4 x = in[i], y = in[3 - i], z = in[(i + 1) % 4];
            out += 8 * i;
            out[0] = x - y; out[1] = copysign(z, x * y); out[2] = fmod(x, y); out[3] = ldexp(x, 2);
            out[4] = dot(x, y); out[5] = mix(x, y, z); out[6] = mad(x, y, z);
            vstore_half4(x, 0, (global half *)(out + 7));
            node n; n.c = i; n.v = x.xyz; n.next = nodes + i + 1;
            nodes[i] = n;
            queue[1 + i] = atomic_inc(queue);
        }";
    let arguments =
        "<size=64 uint hex> 7fc00123 ff800456 0 7f800000  3f9e0652 3f3c1d77 3fd2b9a1 3f61c4e3
        3f4f8b2d 3fb7e915 3f0d63fb 3fe95a47  3f73a8c9 3fa41e6f 3f2bd731 3fc86d9b
        <size=512 uint fill=0> <size=192 uint fill=5> <size=20 int fill=0>";
    let folder = launch("k.cl", program, 4, arguments);
    for check in CHECKS {
        stdout(&folder.genlab(check));
    }
}

#[test]
#[ignore = "needs ocloc"]
fn a_branch_on_an_address_cannot_be_checked() {
    let program = "kernel void k(global ulong *out) { if ((ulong)out >> 40 & 1) out[0] = (ulong)out; else out[1] = 1; }";
    let folder = launch("k.cl", program, 1, "<size=16 fill=0>");
    for check in CHECKS {
        let said = stderr(&folder.genlab(check), 2);
        assert!(said.contains("cannot be checked") && said.contains("address"), "{said}");
    }
}

#[test]
#[ignore = "needs ocloc"]
fn an_assignment_to_components_touches_no_others() {
    let program = "kernel void k(global int4 *out) {
        global int3 *three = (global int3 *)(out + 1);
        if (get_global_id(0)) { out->x = 1; out->wz = (int2)(2, 3); three->y = 4; }
        else { out->y = 5; three->xz = (int2)(6, 7); }
    }";
    let folder = launch("k.cl", program, 2, "<size=32 int fill=9 wo dump>");
    let run = folder.genlab(&["run", "k.sim", "--sanitize", "--compiler=genlab"]);
    assert_eq!(super::dumped(&run), [1, 5, 3, 2, 6, 4, 7, 9]);
    stdout(&folder.genlab(CHECKS[0]));
}
