//! What stands before the kernels. A file holds only the definitions that it uses.

use std::fmt;

/// In the order of the file, where each may use those before it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Definition {
    Opening,
    NoContraction,
    Halves,
    Saturation,
    Generic,
    WideAtomics,
    Dot,
    /// A vector of a length that OpenCL C lacks, or pads.
    Struct {
        element: &'static str,
        len: usize,
    },
    /// Any other struct, by the types of its members.
    Record(Vec<String>),
    /// A type through which memory is accessed.
    Access {
        name: String,
        alignment: u32,
    },
    /// The macro that accesses an address space.
    Space(&'static str),
    /// `fmin` or `fmax` of a type, with the order of zeros and of signalling NaNs settled.
    Extreme {
        name: &'static str,
        float: &'static str,
        bits: &'static str,
    },
}

/// Oclgrind defines no macro of its own. It is the SPIR compiler that lacks Intel's extensions.
const IS_OCLGRIND: &str = "defined(__SPIR__) && !defined(cl_intel_required_subgroup_size)";

/// This follows the test for Oclgrind, as [`SATURATION`] does.
const OPENING: &str = "\
#pragma clang optimize off // Oclgrind cannot run all that LLVM optimises to.
#endif
#pragma clang diagnostic ignored \"-Weverything\"";

/// A `double` holds a sum, product or fused multiply-add of halves closely enough to round it once.
const HALVES: &str = "\
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define FROM_HALF(bits) as_half((ushort)(bits))
#define TO_HALF(mode, x) as_ushort(convert_half_##mode(x))
#else // A half is held as its bits. Without half arithmetic it is computed in double, then rounded.
#define FROM_HALF(bits) ir_widen(bits)
#define TO_HALF(mode, x) ir_narrow((double)(x), ir_##mode)
enum { ir_rte, ir_rtz, ir_rtp, ir_rtn };
double ir_widen(ushort bits)
{
    ulong exponent = bits >> 10 & 31, fraction = bits & 1023;
    double x = exponent == 0 ? fraction * 0x1p-24
        : as_double((exponent == 31 ? 2047 : exponent + 1008) << 52 | fraction << 42);
    return bits >> 15 ? -x : x;
}
ushort ir_narrow(double x, int mode)
{
    uint sign = as_ulong(x) >> 48 & 0x8000, exponent = as_ulong(x) >> 52 & 2047;
    if (exponent == 2047)
        return x != x ? 0x7e00 : sign | 0x7c00;
    bool away = mode == (sign ? ir_rtn : ir_rtp);
    if (exponent > 1038)
        return sign | (away || mode == ir_rte ? 0x7c00 : 0x7bff);
    ulong binade = exponent < 1009 ? 0 : exponent - 1009;
    double units = fabs(x) * as_double((1047 - binade) << 52);
    units = mode == ir_rte ? rint(units) : away ? ceil(units) : floor(units);
    return sign | ((binade << 10) + (uint)units);
}
#endif";

const SATURATION: &str = "\
#define SATURATE(type, x) convert_##type##_sat((x) == (x) ? (x) : 0) // Oclgrind's do not give 0 for a NaN.
#else
#define SATURATE(type, x) convert_##type##_sat(x)
#endif";

const WIDE_ATOMICS: &str = "\
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable";

/// Oclgrind defines this too, and lacks the functions.
const HAS_DOT: &str = "defined(__opencl_c_integer_dot_product_input_4x8bit_packed)";

const DOT: &str = "\
#define DOT(name, a, b, x, y) dot_4x8packed_##name(x, y)
#define DOT_SAT(name, a, b, x, y, sum) dot_acc_sat_4x8packed_##name(x, y, sum)
#else
int ir_sum(int4 x) { return x.s0 + x.s1 + x.s2 + x.s3; }
#define DOT(name, a, b, x, y) ir_sum(convert_int4(as_##a##4(x)) * convert_int4(as_##b##4(y)))
#define DOT_SAT(name, a, b, x, y, sum) add_sat((__typeof__(sum))DOT(name, a, b, x, y), sum)
#endif";

/// The name of a [`Definition::Record`].
pub(super) fn record_name(members: &[String]) -> String {
    format!("ir_struct_{}", members.join("_")).replace(" *", "_pointer").replace(' ', "_")
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Opening => write!(f, "#if {IS_OCLGRIND}\n{OPENING}"),
            Self::NoContraction => f.write_str("#pragma OPENCL FP_CONTRACT OFF"),
            Self::Halves => write!(f, "#if defined(cl_khr_fp16) && !({IS_OCLGRIND})\n{HALVES}"),
            Self::Saturation => write!(f, "#if {IS_OCLGRIND}\n{SATURATION}"),
            Self::Generic => f.write_str("typedef generic char *ir_generic;"),
            Self::WideAtomics => f.write_str(WIDE_ATOMICS),
            Self::Dot => write!(f, "#if {HAS_DOT} && !({IS_OCLGRIND})\n{DOT}"),
            Self::Record(members) => {
                f.write_str("typedef struct {")?;
                members
                    .iter()
                    .enumerate()
                    .try_for_each(|(index, ty)| write!(f, " {ty} m{index};"))?;
                write!(f, " }} {};", record_name(members))
            }
            Self::Struct { element, len } => {
                write!(f, "typedef struct {{ {element} s[{len}]; }} ir_{element}{len};")
            }
            Self::Access { name, alignment } => {
                write!(
                    f,
                    "typedef {name} __attribute__((may_alias, aligned({alignment}))) any_{name};"
                )
            }
            Self::Space(space) => write!(
                f,
                "#define {}(type, base, bytes) (*({space} any_##type *)(({space} char *)(base) + (bytes)))",
                space.to_uppercase()
            ),
            Self::Extreme { name, float, bits } => {
                let merge = if *name == "fmin" { '|' } else { '&' };
                write!(
                    f,
                    "{float} ir_{name}_{float}({float} x, {float} y) {{\n    \
                     if (x != x || y != y) return x != x ? y : x;\n    \
                     return x == y ? as_{float}(as_{bits}(x) {merge} as_{bits}(y)) : {name}(x, y);\n}}"
                )
            }
        }
    }
}
