//! Users' files: none is lost, and each is read wherever it is and however it was saved.

mod cache;
mod findings;
mod inputs;
mod outputs;

use crate::common::Folder;

const PROGRAM: &str =
    "gir 1\nkernel k(%out: ptr.global \"int*\") {\nentry:\n store %out, 7:i32\n return\n}\n";
const ASSEMBLY: &str =
    "(W) mov (8) r127<1>:ud r0<8;8,1>:ud\n(W) send (8) null r127 0x27 0x02000010 {EOT}\n";

fn launch_of(program: &str) -> String {
    format!("{program}\nk\n1 1 1\n1 1 1\n<size=4 fill=0 dump>\n")
}

/// A file of each kind that users write.
fn with_sources() -> Folder {
    let folder = Folder::new();
    folder.write("k.gir", PROGRAM);
    folder.write("k.sim", launch_of("k.gir"));
    folder.write("k.asm", ASSEMBLY);
    folder.write("k.toml", "version = 1\nclock_mhz = 600\n");
    folder.write("k.cl", "#include \"sub/a.h\"\nkernel void k(global int *out) { *out = VALUE; }");
    folder.write("cl.sim", launch_of("k.cl"));
    folder.write("sub/a.h", "#include \"b.h\"");
    folder.write("sub/b.h", "#define VALUE 7");
    folder
}
