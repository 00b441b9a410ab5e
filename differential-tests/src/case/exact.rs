//! Stands in for the built-in functions whose rounding OpenCL leaves open, and the IR does not.

const OPENING: &str = "\
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define GENLAB_FLOATS(EACH) EACH(half) EACH(float) EACH(double)
#else
#define GENLAB_FLOATS(EACH) EACH(half) EACH(float)
#endif
#define GENLAB_EXACT static inline __attribute__((overloadable, unused))
";

const MAD: &str = "#define mad(x, y, z) fma(x, y, z)\n";

const MIX: &str = "\
#define GENLAB_MIX(V, A) GENLAB_EXACT V genlab_mix(V x, V y, A a) { return x + (y - x) * a; }
#define GENLAB_MIX_N(T, N) GENLAB_MIX(T##N, T##N) GENLAB_MIX(T##N, T)
#define GENLAB_MIXES(T) GENLAB_MIX(T, T) GENLAB_MIX_N(T, 2) GENLAB_MIX_N(T, 3) \\
    GENLAB_MIX_N(T, 4) GENLAB_MIX_N(T, 8) GENLAB_MIX_N(T, 16)
GENLAB_FLOATS(GENLAB_MIXES)
#define mix(x, y, a) genlab_mix(x, y, a)
";

const DOT: &str = "\
#define GENLAB_DOT(T, V, SUM) GENLAB_EXACT T genlab_dot(V x, V y) { V p = x * y; return SUM; }
#define GENLAB_DOTS(T) GENLAB_DOT(T, T, p) GENLAB_DOT(T, T##2, p.x + p.y) \\
    GENLAB_DOT(T, T##3, p.x + p.y + p.z) GENLAB_DOT(T, T##4, p.x + p.y + p.z + p.w)
GENLAB_FLOATS(GENLAB_DOTS)
#define dot(x, y) genlab_dot(x, y)
";

/// What must come before a source, for the functions that it or its headers may call.
pub(super) fn definitions(source: &str) -> String {
    let is_named =
        |name| source.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
    let needed = [("mad", MAD), ("mix", MIX), ("dot", DOT)]
        .into_iter()
        .filter(|&(name, _)| is_named(name) || is_named("include"));
    let text: String = needed.map(|(_, definition)| definition).collect();
    if text.is_empty() { text } else { OPENING.to_owned() + &text }
}
