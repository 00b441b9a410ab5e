//! Where arrays, tables and local arguments lie.

use super::{WAYS, assert_gives, launch};
use crate::common::{stderr, stdout};

#[test]
fn no_object_is_at_null() {
    for (space, declaration) in
        [("local", "local %a[16]"), ("private", "private %a[16]"), ("local", "")]
    {
        let object = if declaration.is_empty() { "%l" } else { "%a" };
        let program = format!(
            "gir 1 kernel k(%out: ptr.global, %l: ptr.local) {{ {declaration} entry:
               %is_set: bool = ne {object}, 0:ptr.{space}
               %number: i32 = bitcast {object}
               %is_positive: bool = ugt %number, 0:i32
               %both: bool = and %is_set, %is_positive
               %p: ptr.{space} = select %both, {object}, 0:ptr.{space}
               store %p, 7:i32
               %x: i32 = load {object}
               store %out, %x
               return }}"
        );
        assert_gives(&launch("k.gir", &program, 1, "<size=4 int fill=0 dump> <size=16>"), &[7]);
    }
}

#[test]
fn an_access_through_null_faults() {
    let accesses = ["store %q, 1:i32", "%x: i32 = load %q store %out, %x"];
    for (space, access) in ["local", "private"].into_iter().flat_map(|s| accesses.map(|a| (s, a))) {
        let program = format!(
            "gir 1 kernel k(%out: ptr.global, %n: i32) {{ {space} %a[16] entry:
               store %a, 0:i32x4
               %c: bool = ne %n, 0:i32
               branch %c, use(%a), use(0:ptr.{space})
             use(%p: ptr.{space}):
               %q: ptr.{space} = offset %p, 4:i32
               {access}
               return }}"
        );
        for way in WAYS {
            let run = |n| {
                launch("k.gir", &program, 1, &format!("<size=4 int fill=0> <size=4> {n}"))
                    .genlab(way)
            };
            stdout(&run(1));
            stderr(&run(0), 1);
        }
    }
}

#[test]
fn all_of_local_memory_can_be_used() {
    let program =
        "gir 2 kernel k(%out: ptr.global) { local %small[16] local %large[65520] align 4096
        entry:
          %last: ptr.local = offset %large, 65516:i32
          store %last, 3:i32 store %small, 4:i32x4
          %x: i32 = load %last %y: i32 = load %small %sum: i32 = add %x, %y
          store %out, %sum return }";
    assert_gives(&launch("k.gir", program, 1, "<size=4 int fill=0 dump>"), &[7]);
}

#[test]
fn every_kind_of_object_keeps_its_alignment() {
    let program = r#"gir 2
        kernel k(%out: ptr.global, %first: ptr.local, %argument: ptr.local align 512) {
          local %a[3] local %b[3] align 256 local %c[3] align 64
          private %d[3] private %e[3] align 128
          table %f "01" table %g "02" align 1024
        entry:
          store %a, 0:i8 store %d, 0:i8 store %first, 0:i8 %one: i8 = load %f
          %0: i32 = bitcast %argument %1: i32 = bitcast %b %2: i32 = bitcast %c
          %3: i32 = bitcast %e %wide: i64 = bitcast %g %4: i32 = trunc %wide
          %r0: i32 = urem %0, 512:i32 %r1: i32 = urem %1, 256:i32 %r2: i32 = urem %2, 64:i32
          %r3: i32 = urem %3, 128:i32 %r4: i32 = urem %4, 1024:i32 %r5: i32 = zext %one
          %s1: i32 = or %r0, %r1 %s2: i32 = or %s1, %r2 %s3: i32 = or %s2, %r3
          %s4: i32 = or %s3, %r4 %s5: i32 = or %s4, %r5
          store %out, %s5 return }"#;
    assert_gives(&launch("k.gir", program, 1, "<size=4 int fill=9 dump> <size=3> <size=4>"), &[1]);
}

#[test]
#[ignore = "needs ocloc"]
fn opencl_c_gets_the_alignment_of_its_types_and_attributes() {
    let program = "
        constant char odd[3] = {1, 2, 3};
        constant int table[2] __attribute__((aligned(512))) = {4, 5};
        kernel void k(global int *out, local char *bytes, local long16 *argument) {
            local char x[3]; local int y[4] __attribute__((aligned(256))); local long16 z[1];
            char px[3]; int py[4] __attribute__((aligned(64))); double16 pz[2];
            int i = out[0];
            x[i] = px[i] = bytes[i] = odd[i];
            out[0] = (size_t)y % 256 | (size_t)z % 128 | (size_t)py % 64 | (size_t)pz % 128
                | (size_t)table % 512 | (size_t)argument % 128 | x[i] & px[i];
        }";
    assert_gives(&launch("k.cl", program, 1, "<size=4 fill=0 dump> <size=3> <size=128>"), &[1]);
}

#[test]
fn a_required_group_size_binds_every_command() {
    let program = "gir 2 kernel k(%out: ptr.global) group_size(4, 1, 1) { entry: return }";
    for way in WAYS.into_iter().chain([&["check", "k.sim"][..]]) {
        let run = |items| launch("k.gir", program, items, "<size=4 int fill=0>").genlab(way);
        stdout(&run(4));
        assert!(stderr(&run(2), 2).contains("requires"), "{way:?}");
    }
}
