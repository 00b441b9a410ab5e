//! What a kernel should give if the interpreter cannot say: what the compiler's plainest build does.
//!
//! OpenCL lets functions such as `sin` be a little wrong, and each build in its own way. So more builds
//! are made, in which their results are nudged by far more than that. What those leave as it is must stay
//! so. A float that they move may lie anywhere near them, and any other value may be anything.

use gen_isa::SimdWidth;
use genlab_ir::{Kernel, Op};
use genlab_launch::Element;

use super::SourceFile;

/// Those whose results OpenCL does not fix. Any that starts with `native_`, `half_` or `fast_` is one too.
const APPROXIMATE: &str = "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt cos cosh \
    cospi cross degrees distance erf erfc exp exp10 exp2 expm1 hypot length lgamma lgamma_r log log10 log1p log2 \
    normalize pow pown powr radians rootn rsqrt sin sinh sinpi smoothstep tan tanh tanpi tgamma";

/// `STEP` is hundreds of ULP, or for halves tens. It is added as well, since some functions have only
/// an absolute bound.
const NUDGE: &str = "\
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define GENLAB_NUDGE(V, T, STEP) static inline __attribute__((overloadable, unused)) \\
    V genlab_nudge(V x, int sign) { return isfinite(x) ? x + (fabs(x) + (T)0.25f) * (T)(STEP * sign) : x; }
#define GENLAB_NUDGES(T, STEP) GENLAB_NUDGE(T, T, STEP) GENLAB_NUDGE(T##2, T, STEP) GENLAB_NUDGE(T##3, T, STEP) \\
    GENLAB_NUDGE(T##4, T, STEP) GENLAB_NUDGE(T##8, T, STEP) GENLAB_NUDGE(T##16, T, STEP)
GENLAB_NUDGES(half, 0x1p-5f)
GENLAB_NUDGES(float, 0x1p-11f)
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
GENLAB_NUDGES(double, 0x1p-20f)
#endif
#define sincos(x, p) (*(p) = genlab_nudge(cos(x), GENLAB_SIGN), genlab_nudge(sin(x), GENLAB_SIGN))
";

/// All calls go up, or down, or take turns, so that no two errors cancel in every build.
const SIGNS: [&str; 4] =
    ["1", "-1", "(__COUNTER__ % 2 * 2 - 1)", "(1 - (__COUNTER__ + 1) / 2 % 2 * 2)"];

/// The buffers that a run leaves, in order.
pub type Buffers = Vec<Vec<u8>>;

/// What stands in for the interpreter's results. It is empty until it has been made.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Baseline {
    pub(crate) buffers: Buffers,
    /// The same with approximations nudged.
    pub(crate) nudged: Vec<Buffers>,
    /// The same with other noise in what nothing wrote.
    pub(crate) disturbed: Buffers,
    pub(crate) instructions: u64,
    /// The width of its code, if the kernel can tell.
    pub(crate) simd: Option<SimdWidth>,
}

impl SourceFile {
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
    }

    /// Something of it that each compiler may do in its own way, where `kernel`, its IR, has one way.
    pub fn latitude(&self, kernel: &Kernel) -> Option<String> {
        let operation = kernel.bodies().flat_map(Kernel::insts).find_map(|inst| match inst.op {
            Op::Math(function) => Some(function.name()),
            Op::Print => Some("printf"),
            Op::Image(_) => Some("read_image"),
            Op::Address(_) => Some("global"),
            _ => None,
        });
        let has_size = self.words().any(|word| word.ends_with("reqd_sub_group_size"));
        let is_open = |word: &&str| {
            let combines = ["group_reduce_", "group_scan_"].iter().any(|part| word.contains(part));
            ["cross", "smoothstep"].contains(word)
                || combines
                || word.contains("sub_group") && !has_size
        };
        operation.or_else(|| self.words().find(is_open)).map(|name| format!("`{name}`"))
    }

    /// The same program in each way of nudging, if it has anything to nudge.
    pub(crate) fn nudged(&self) -> Vec<Self> {
        let is_approximate = |word: &&str| {
            let plain =
                ["native_", "half_", "fast_"].iter().find_map(|start| word.strip_prefix(start));
            let mut names = APPROXIMATE
                .split(' ')
                .chain(plain.map(|_| ["sqrt", "divide", "recip"]).into_iter().flatten());
            names.any(|name| name == plain.unwrap_or(word))
        };
        let names = std::collections::BTreeSet::from_iter(self.words().filter(is_approximate));
        let define =
            |name| format!("#define {name}(...) genlab_nudge({name}(__VA_ARGS__), GENLAB_SIGN)\n");
        let macros: String = names.into_iter().map(define).collect();
        if macros.is_empty() && self.words().all(|word| word != "sincos") {
            return Vec::new();
        }
        let text = |sign| format!("#define GENLAB_SIGN {sign}\n{NUDGE}{macros}{}", self.text);
        SIGNS.iter().map(|sign| Self { text: text(sign), ..self.clone() }).collect()
    }
}

/// The element at an offset, if it is a float.
fn float(bytes: &[u8], start: usize, element: Element) -> Option<f64> {
    match element {
        Element::Float => Some(f32::from_le_bytes(*bytes.get(start..)?.first_chunk()?).into()),
        Element::Double => Some(f64::from_le_bytes(*bytes.get(start..)?.first_chunk()?)),
        _ => None,
    }
}

impl Baseline {
    /// Whether it says what code of some width should give. A kernel that looks at its sub-group may
    /// rightly give other results at another.
    pub(crate) fn holds_at(&self, simd: Option<SimdWidth>) -> bool {
        !self.buffers.is_empty() && (self.simd.is_none() || self.simd == simd)
    }

    /// A mask of the dwords of a buffer that every right build leaves the same.
    pub(crate) fn exact_bytes(&self, buffer: usize, len: usize) -> Vec<u8> {
        let dword =
            |run: &Buffers, byte: usize| Some(run.get(buffer)?.chunks(4).nth(byte / 4)?.to_vec());
        let is_exact = |byte| {
            self.nudged
                .iter()
                .chain([&self.disturbed])
                .all(|run| dword(run, byte) == dword(&self.buffers, byte))
        };
        (0..len).map(|byte| if is_exact(byte) { u8::MAX } else { 0 }).collect()
    }

    /// `actual`, with the baseline's own bytes wherever it has others that are as good.
    pub(crate) fn reconciled(&self, buffer: usize, element: Element, actual: &[u8]) -> Vec<u8> {
        let (mut reconciled, size) = (actual.to_vec(), element.bytes().max(4));
        let Some(expected) = self.buffers.get(buffer) else { return reconciled };
        for (index, part) in reconciled.chunks_mut(size).enumerate() {
            let range = index * size..index * size + part.len();
            let differs = |run: &Buffers| run[buffer][range.clone()] != expected[range.clone()];
            let value = |bytes: &[u8]| float(bytes, range.start, element);
            let is_as_good = match value(actual) {
                _ if differs(&self.disturbed) => true,
                None => self.nudged.iter().any(differs),
                Some(actual) => {
                    let runs = self.nudged.iter().map(|run| &run[buffer]).chain([expected]);
                    is_near(actual, &runs.filter_map(|bytes| value(bytes)).collect::<Vec<_>>())
                }
            };
            if is_as_good {
                part.copy_from_slice(&expected[range]);
            }
        }
        reconciled
    }
}

/// Whether a value is among others, or no further from them than they are from each other.
fn is_near(value: f64, others: &[f64]) -> bool {
    let [least, most] =
        [f64::min, f64::max].map(|pick| others.iter().copied().fold(f64::NAN, pick));
    let spread = if least == most { 0.0 } else { most - least };
    match others.iter().filter(|other| other.is_nan()).count() {
        0 => spread.is_infinite() || (least - spread..=most + spread).contains(&value),
        nans => value.is_nan() || nans < others.len(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_nudging_moves_may_differ() {
        let run =
            |values: [f32; 4]| vec![values.iter().flat_map(|value| value.to_le_bytes()).collect()];
        let buffers: Buffers = run([1.0, 1.0, 1.0, f32::NAN]);
        let nudged = vec![run([1.0, 1.1, 1.1, f32::NAN])];
        let baseline =
            Baseline { disturbed: buffers.clone(), buffers, nudged, ..Baseline::default() };
        let actual: Buffers = run([1.01, 1.01, 2.0, -f32::NAN]);
        assert_eq!(
            baseline.reconciled(0, Element::Float, &actual[0]),
            run([1.01, 1.0, 2.0, f32::NAN])[0]
        );
        assert_eq!(
            baseline.reconciled(0, Element::Int, &actual[0]),
            run([1.01, 1.0, 1.0, -f32::NAN])[0]
        );
    }
}
