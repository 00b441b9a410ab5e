//! Users' names, made fit for OpenCL C.

/// The keywords, and the functions that exported code calls, apart from the families below.
const RESERVED: &str = "asm auto barrier break case ceil clz const constant continue default do \
    else enum extern fabs false floor fma fmax fmin for generic global goto if inline kernel local \
    main max min mul_hi pipe popcount private read_only read_write register restrict return rint \
    signed sizeof sqrt static struct switch to_global to_local to_private true trunc typedef typeof uniform union unsigned \
    vec_step void volatile while write_only";
const RESERVED_PREFIXES: [&str; 15] = [
    "_",
    "any_",
    "as_",
    "atomic_",
    "cl_",
    "convert_",
    "get_",
    "ir_",
    "atom_",
    "dot_",
    "intel_",
    "memory_",
    "sub_group_",
    "vload",
    "vstore",
];
const NUMBERS: [&str; 10] =
    ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float", "double"];
/// Words that are taken with any digits after them. The last three are the exporter's own.
const STEMS: [&str; 6] = ["bool", "half", "quad", "array", "b", "v"];

/// `name`, changed only if it is no identifier or may already mean something.
pub(super) fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let may_be_macro = name.len() > 2 && !name.contains(|c: char| c.is_ascii_lowercase());
    let is_taken = RESERVED.split(' ').any(|word| word == name)
        || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || NUMBERS.contains(&stem)
        || STEMS.contains(&stem) && name.len() > 1
        || name.ends_with("_t");
    let starts_well = name.starts_with(|c: char| c.is_ascii_alphabetic());
    if is_taken || may_be_macro || !starts_well { format!("my_{name}") } else { name }
}

/// What a pointer parameter points to. That changes no result, but tells a compiler its alignment.
pub(super) fn pointee(source_type: Option<&str>) -> &str {
    let element = source_type.unwrap_or("").trim_end_matches(|c: char| !c.is_ascii_alphabetic());
    if NUMBERS.contains(&element) { element } else { "uchar" }
}
