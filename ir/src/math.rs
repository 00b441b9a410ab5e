//! The functions whose results OpenCL bounds, and does not fix.

use crate::named::named;
use crate::{Scalar, Type};

named! {
    /// A function of each element, with the name and the special cases that it has in OpenCL C.
    Math {
        Acos "acos" "The arc cosine.",
        Acosh "acosh" "The inverse hyperbolic cosine.",
        Acospi "acospi" "`acos(x) / π`.",
        Asin "asin" "The arc sine.",
        Asinh "asinh" "The inverse hyperbolic sine.",
        Asinpi "asinpi" "`asin(x) / π`.",
        Atan "atan" "The arc tangent.",
        Atan2 "atan2" "The angle of the point whose ordinate is the first operand.",
        Atan2pi "atan2pi" "`atan2(y, x) / π`.",
        Atanh "atanh" "The inverse hyperbolic tangent.",
        Atanpi "atanpi" "`atan(x) / π`.",
        Cbrt "cbrt" "The cube root.",
        Cos "cos" "The cosine.",
        Cosh "cosh" "The hyperbolic cosine.",
        Cospi "cospi" "`cos(π x)`.",
        Degrees "degrees" "`180 x / π`.",
        Erf "erf" "The error function.",
        Erfc "erfc" "`1 - erf(x)`.",
        Exp "exp" "`e^x`.",
        Exp2 "exp2" "`2^x`.",
        Exp10 "exp10" "`10^x`.",
        Expm1 "expm1" "`e^x - 1`.",
        Hypot "hypot" "The root of the sum of two squares.",
        Lgamma "lgamma" "The logarithm of the gamma function's magnitude.",
        Log "log" "The natural logarithm.",
        Log1p "log1p" "`log(1 + x)`.",
        Log2 "log2" "The binary logarithm.",
        Log10 "log10" "The decimal logarithm.",
        Pow "pow" "`x^y`.",
        Pown "pown" "`x^n`, for an `i32`.",
        Powr "powr" "`e^(y log x)`.",
        Radians "radians" "`π x / 180`.",
        Rootn "rootn" "`x^(1/n)`, for an `i32`.",
        Rsqrt "rsqrt" "`1 / sqrt(x)`.",
        Sin "sin" "The sine.",
        Sinh "sinh" "The hyperbolic sine.",
        Sinpi "sinpi" "`sin(π x)`.",
        Sqrt "sqrt" "The square root, which `fsqrt` gives exactly.",
        Tan "tan" "The tangent.",
        Tanh "tanh" "The hyperbolic tangent.",
        Tanpi "tanpi" "`tan(π x)`.",
        Tgamma "tgamma" "The gamma function.",
    }
}

impl Math {
    /// How many arguments it takes.
    pub const fn arity(self) -> usize {
        use Math::*;
        if matches!(self, Atan2 | Atan2pi | Hypot | Pow | Pown | Powr | Rootn) { 2 } else { 1 }
    }

    /// The types of its arguments, for a result of type `ty`.
    pub fn parameters(self, ty: Type) -> impl Iterator<Item = Type> {
        let is_whole = matches!(self, Self::Pown | Self::Rootn);
        let second = if is_whole { ty.with_element(Scalar::I32) } else { ty };
        [ty, second].into_iter().take(self.arity())
    }

    /// The greatest error that OpenCL's full profile allows, in units in the last place.
    ///
    /// It sets none for `lgamma`. Ours is in units of the result or of 1, whichever is larger.
    pub const fn bound(self, ty: Scalar) -> u32 {
        use Math::*;
        match (self, ty) {
            (Lgamma, _) => 16,
            (Rsqrt | Sqrt, Scalar::F16) => 1,
            (Erf | Erfc | Pow | Pown | Powr | Rootn | Tgamma, Scalar::F16) => 4,
            (_, Scalar::F16) | (Cbrt | Degrees | Log1p | Radians | Rsqrt, _) => 2,
            (Exp | Exp2 | Exp10 | Expm1 | Log | Log2 | Log10 | Sqrt, _) => 3,
            (Acos | Acosh | Asin | Asinh | Cos | Cosh | Cospi | Hypot | Sin | Sinh | Sinpi, _) => 4,
            (Acospi | Asinpi | Atan | Atanh | Atanpi | Tan | Tanh, _) => 5,
            (Atan2 | Atan2pi | Tanpi, _) => 6,
            (Erf | Erfc | Pow | Pown | Powr | Rootn | Tgamma, _) => 16,
        }
    }
}
