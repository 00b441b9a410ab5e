//! The text form and the verifier.

use genlab_ir::Kernel;

const EVERYTHING: &str = r#"gir 1

kernel all(%out: ptr.global "float4*", %n: i8) {
  local %2[64]
b0:
  %3: i32 = local_id.y
  %4: f16x2 = stof.rtz -7:i64x2
  %5: f16x2 = fma %4, 0.5:f16x2, 0x7c00:f16x2
  %6: i32 = atomic.cmpxchg %2, 0x12345:i32, %3
  barrier
  switch %n, -1: b1(1e30:f32, true), 4: b2, default: b1(undef:f32, false)
b1(%7: f32, %8: bool):
  store %out, %7
  branch %8, b1(-0.0:f32, false), b2
b2:
  return
}
"#;

fn error(body: &str) -> String {
    let text = format!("gir 1\nkernel k(%p: ptr.global, %n: i32) {{\n{body}\n}}");
    text.parse::<Kernel>().unwrap_err().to_string()
}

#[test]
fn prints_what_it_parsed() {
    assert_eq!(EVERYTHING.parse::<Kernel>().unwrap().to_string(), EVERYTHING);
}

#[test]
fn reads_files_as_people_save_them() {
    let clean: Kernel = EVERYTHING.parse().unwrap();
    let variants = [
        EVERYTHING.replace('\n', "\r\n"),
        EVERYTHING.replace('\n', " ; a comment\r"),
        EVERYTHING.replace('\n', " ; größer\n\n").replace("  ", "\t"),
        format!("\u{feff}{}", EVERYTHING.trim_end()),
    ];
    for variant in variants {
        assert_eq!(variant.parse::<Kernel>().as_ref(), Ok(&clean), "{variant:?}");
    }
}

#[test]
fn every_truncation_is_an_error_and_no_panic() {
    let text = EVERYTHING.trim_end();
    for end in 0..text.len() {
        assert!(text[..end].parse::<Kernel>().is_err(), "{}", &text[..end]);
    }
}

#[test]
fn what_version_1_lacks_prints_as_version_2() {
    let additions = [
        ("  barrier\n", "  barrier.local\n  barrier.global\n  barrier.none\n"),
        ("  barrier\n", "  fence\n  fence.local\n  fence.global\n"),
        ("[64]", "[64] align 256"),
        ("i8) {", "i8) group_size(4, 2, 1) {"),
        ("i8) {", "i8) group_size(4, 2, 1) sub_group_size(8) {"),
        ("%n: i8) {\n  local %2[64]", "%n: i8, %l: ptr.local \"int*\" align 4) {"),
        ("undef:f32", "any:f32"),
    ];
    for (old, new) in additions {
        let mut text = EVERYTHING.replace(old, new).replace("gir 1", "gir 2");
        if new.contains("%l") {
            text = text.replace("%2", "%l");
        }
        assert_eq!(text.parse::<Kernel>().unwrap().to_string(), text);
    }
    assert_eq!(
        error("local %t[4] align 3 a: return"),
        "3:19: expected a power of two up to 65536, found `3`"
    );
    assert!("gir 1 kernel k() { local %t[4] align: return }".parse::<Kernel>().is_ok());
}

#[test]
fn refuses_a_later_format() {
    let error = EVERYTHING.replace("gir 1", "gir 4").parse::<Kernel>().unwrap_err();
    assert_eq!(error.to_string(), "1:5: expected a format version up to 3, found `4`");
}

#[test]
fn errors_give_their_place() {
    let cases = [
        ("a: store %p, %x return", "3:14: %x is never defined"),
        ("a: jump b", "3:9: there is no block `b`"),
        ("a: return a: return", "3:11: block `a` is defined twice"),
        ("a: %n: i32 = not %n return", "3:4: %n is defined twice"),
        ("a: store %p, 256:i8 return", "3:14: expected a constant that fits i8, found `256`"),
        ("a: store %p, 1:i32x17 return", "3:16: expected a type, found `i32x17`"),
        ("a: frob %p return", "3:4: expected an operation or terminator, found `frob`"),
        ("a: %x: i32 = add %n, 1:i64 return", "3:4: `add` cannot take (i32, i64) and give i32"),
        (
            "a: store %p, true return",
            "3:4: `store` cannot take (ptr.global, bool) and give nothing",
        ),
        (
            "a: %x: i8 = extract 0:i8x2, 2:i32 return",
            "3:4: the index is past the end of the vector",
        ),
        ("a: jump b(%n) b: return", "3:4: the edge passes (i32) to a block that takes ()"),
        ("a: branch %n, b, b b: return", "3:4: a branch needs a bool, and a switch an integer"),
        ("a: jump a", "3:4: the entry block cannot have phis or be jumped to"),
        ("a: return b: return", "3:14: no path leads to this block"),
        ("a: %x: i32 = not %x return", "3:4: %x is used where it may not have been defined"),
        (
            "a: branch true, b, c\nb: %x: i32 = not %n jump c\nc: store %p, %x return",
            "5:4: %x is used where it may not have been defined",
        ),
        (
            "a: switch %n, 1: b, 1: b, default: b b: return",
            "3:4: a switch needs distinct cases that fit its type, each with an edge, and a default",
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(error(body), expected);
    }
}

#[test]
fn a_half_is_spelled_like_other_floats_and_briefly() {
    let refusal = |constant: &str| error(&format!("a: store %p, {constant}:f16 return"));
    assert_eq!(refusal("-0x1p3"), "3:14: expected a constant that fits f16, found `-0x1p3`");
    let long = format!("0.{}", "3".repeat(1 << 20));
    let expected = format!("3:14: expected a constant that fits f16, found `{}`", &long[..40]);
    assert_eq!(refusal(&long), expected);
}

#[test]
fn a_switch_may_stand_above_its_selector() {
    let text = |case: &str| {
        format!(
            "gir 1 kernel k(%n: i32) {{ a: jump c  b: switch %x, {case}: d, default: d
             c: %x: i8 = trunc %n  jump b  d: return }}"
        )
    };
    let [negative, bits] = ["-1", "0xff"].map(|case| text(case).parse::<Kernel>().unwrap());
    assert_eq!(negative, bits);
    assert!(text("256").parse::<Kernel>().unwrap_err().to_string().contains("expected a case"));
}

#[test]
fn what_has_been_removed_does_not_raise_the_version() {
    let text = "gir 3 kernel k(%p: ptr.global) { a: %g: ptr.generic = generic %p  %x: i32 = not any:i32  return }";
    let mut kernel: Kernel = text.parse().unwrap();
    assert!(kernel.to_string().starts_with("gir 3"));
    kernel.remove_dead_code();
    assert!(kernel.to_string().starts_with("gir 1"));
}
