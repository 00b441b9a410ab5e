//! The sanitizer sees an unset variable in our compiler's code.

use super::launch;
use crate::common::stdout;

#[test]
fn whatever_had_its_register_before() {
    for ty in ["i8", "i32", "f32", "i64", "f64x2"] {
        let bodies = [
            format!("%x: {ty} = load %v"),
            format!("branch %c, set, join set: store %v, %old jump join join: %x: {ty} = load %v"),
            format!(
                "jump again(false) again(%last: bool): %x: {ty} = load %v
                 %set: {ty} = select %c, %old, %x store %v, %set branch %last, done, again(true) done:"
            ),
        ];
        for body in bodies {
            let run = |start: &str| {
                let program = format!(
                    "gir 1 kernel k(%out: ptr.global) {{ private %v[16] entry: {start}
                     %old: {ty} = load %out %id: i32 = local_id.x %c: bool = eq %id, 1:i32
                     {body} store %out, %x return }}"
                );
                let folder = launch("k.gir", &program, 1, "<size=16 int fill=1 dump>");
                folder.genlab(&["run", "k.sim", "--sanitize"])
            };
            stdout(&run(&format!("store %v, 0:{ty}")));
            let said = String::from_utf8(run("").stderr).unwrap();
            assert!(said.contains("error[uninitialized]"), "{ty}, {body}: {said}");
        }
    }
}

#[test]
#[ignore = "needs ocloc"]
fn also_beside_padding() {
    for (count, set, is_reported) in [(1, "", true), (1, "v[0].x = 2;", false), (99, "", true)] {
        let program = format!(
            "typedef struct {{ char c; int x; }} pair;
             kernel void k(global pair *out) {{ pair v[{count}]; v[0].c = 1; {set} *out = v[0]; }}"
        );
        let folder = launch("k.cl", &program, 1, "<size=8 int fill=0 dump>");
        let output = folder.genlab(&["run", "k.sim", "--sanitize", "--compiler=genlab"]);
        assert_eq!(output.status.code(), Some(is_reported.into()), "{program}");
    }
}
