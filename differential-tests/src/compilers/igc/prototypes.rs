//! Stands in for the standard headers, whose parsing is two thirds of what it costs to start `ocloc`.
//!
//! They are switched off by their include guards, and a file declares only the built-in functions
//! that it names. The front end then gives the back end the same module.

use gen_isa::Isa;
use genlab_toolchain::Ocloc;

const INTEGERS: &[&str] = &["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
const FLOATS: &[&str] = &["half", "float", "double"];
const LENGTHS: [&str; 5] = ["", "2", "4", "8", "16"];
const ROUNDINGS: [&str; 5] = ["", "_rte", "_rtz", "_rtp", "_rtn"];

/// Names, their element types, and how many operands they take.
const ELEMENTWISE: [(&[&str], &[&str], usize); 5] = [
    (&["clz", "popcount"], INTEGERS, 1),
    (&["min", "max", "mul_hi"], INTEGERS, 2),
    (&["fabs", "sqrt", "floor", "ceil", "trunc", "rint"], FLOATS, 1),
    (&["fmin", "fmax"], FLOATS, 2),
    (&["fma"], FLOATS, 3),
];
const ATOMICS: [&str; 9] = ["add", "sub", "and", "or", "xor", "min", "max", "xchg", "cmpxchg"];
const QUERIES: [&str; 7] = [
    "global_id",
    "local_id",
    "group_id",
    "global_size",
    "local_size",
    "num_groups",
    "global_offset",
];

const OPENING: &str = "\
#undef uint
#include \"opencl-c-base.h\"
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define PURE __attribute__((overloadable, const))
uint PURE get_work_dim(void);
void __attribute__((overloadable, convergent)) barrier(cl_mem_fence_flags);
void __attribute__((overloadable)) mem_fence(cl_mem_fence_flags);
";

/// The current compiler, which builds for the devices with a scoreboard, reads its headers in a
/// seventh of a second, and cannot do without them.
pub(super) fn serve(isa: Isa) -> bool {
    !isa.has_software_scoreboard()
}

/// Intel's header goes on past its guard. What is left of it without extensions needs only `uint`.
pub(super) fn without_headers(ocloc: Ocloc) -> Ocloc {
    ocloc
        .build_options("-D_OPENCL_H_ -D_OPENCL_CTH_ -Duint=int")
        .internal_options("-cl-ext=-all,+cl_khr_fp16,+cl_khr_fp64,+cl_intel_required_subgroup_size")
}

/// An exported file, after the declarations that it needs [`without_headers`].
pub(super) fn declared(source: &str) -> String {
    let mut text = String::from(OPENING);
    for query in QUERIES {
        text += &format!("size_t PURE get_{query}(uint);\n");
    }
    for (names, elements, count) in ELEMENTWISE {
        for name in names.iter().filter(|name| source.contains(*name)) {
            for ty in elements.iter().flat_map(|element| LENGTHS.map(|len| [element, len].concat()))
            {
                text += &format!("{ty} PURE {name}({});\n", vec![&ty[..]; count].join(", "));
            }
        }
    }
    text.extend(conversions(source).chain(vector_accesses(source)).chain(atomics()));
    format!("{text}#undef PURE\n#line 1\n{source}")
}

fn conversions(source: &str) -> impl Iterator<Item = String> {
    let numbers = || INTEGERS.iter().chain(FLOATS);
    let results = numbers().flat_map(|to| LENGTHS.map(|len| (to, len)));
    results.flat_map(move |(to, len)| {
        let ty = format!("{to}{len}");
        // The export's macros paste the names of saturating conversions, and of those to `half`.
        let suffixes = ROUNDINGS.into_iter().chain(["_sat"]).filter(|&suffix| match suffix {
            "_sat" => source.contains(&format!("SATURATE({ty},")),
            _ if ty == "half" => source.contains("TO_HALF"),
            _ => source.contains(&format!("convert_{ty}{suffix}(")),
        });
        let names: Vec<_> =
            suffixes.map(|suffix| format!("{ty} PURE convert_{ty}{suffix}")).collect();
        names
            .into_iter()
            .flat_map(move |name| numbers().map(move |from| format!("{name}({from}{len});\n")))
    })
}

fn vector_accesses(source: &str) -> impl Iterator<Item = String> {
    let is_named =
        |len: &&&str| ["vload", "vstore"].iter().any(|it| source.contains(&format!("{it}{len}(")));
    let types = LENGTHS
        .iter()
        .filter(is_named)
        .flat_map(|len| INTEGERS.iter().chain(&FLOATS[1..]).map(move |ty| (ty, len)));
    types.flat_map(|(ty, len)| {
        ["global", "local"].map(|space| {
            format!(
                "{ty}{len} __attribute__((overloadable, pure)) vload{len}(size_t, const {space} {ty} *);\n\
                 void __attribute__((overloadable)) vstore{len}({ty}{len}, size_t, {space} {ty} *);\n"
            )
        })
    })
}

fn atomics() -> impl Iterator<Item = String> {
    let targets = [("global", "int"), ("global", "uint"), ("local", "int"), ("local", "uint")];
    ATOMICS.into_iter().flat_map(move |name| {
        targets.map(|(space, ty)| {
            let data = if name == "cmpxchg" { format!("{ty}, {ty}") } else { ty.into() };
            format!("{ty} __attribute__((overloadable)) atomic_{name}(volatile {space} {ty} *, {data});\n")
        })
    })
}
