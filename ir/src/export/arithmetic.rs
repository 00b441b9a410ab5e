//! The operations that work element by element.

use super::Writer;
use super::prelude::Definition;
use super::spelling::{element_name, grouped, is_native, native_name};
use crate::{Binary, Cast, Compare, Math, Op, Rounding, Scalar, Type, Unary, Value};

impl Writer<'_> {
    /// One vector operation where OpenCL C has it, else one scalar operation for each element.
    pub(super) fn elementwise(&mut self, op: Op, operands: &[Value], to: Type) -> String {
        let from = self.kernel.ty(operands[0]);
        if is_one_operation(op, from, to) {
            let operands: Vec<_> = operands.iter().map(|&value| self.value(value)).collect();
            return self.apply(op, &operands, from, to);
        }
        let elements = (0..to.len()).map(|index| {
            let operands: Vec<_> = operands.iter().map(|&v| self.element(v, index)).collect();
            let element = self.apply(op, &operands, from.element().into(), to.element().into());
            let is_int = to.is_vector() && to.element() == Scalar::Bool;
            if is_int { format!("(uchar)({element})") } else { element }
        });
        let elements: Vec<_> = elements.collect();
        self.vector(to, &elements)
    }

    /// `from` is the type of the first operand.
    fn apply(&mut self, op: Op, operands: &[String], from: Type, to: Type) -> String {
        let is_half = |ty: Type| ty.element() == Scalar::F16;
        let (reads_halves, writes_half) = match (op, operands) {
            (Op::Unary(Unary::FNeg), [x]) if is_half(to) => {
                return format!("(ushort)({} ^ 0x8000)", grouped(x.clone()));
            }
            (Op::Unary(Unary::FAbs), [x]) if is_half(to) => {
                return format!("(ushort)({} & 0x7fff)", grouped(x.clone()));
            }
            (Op::Select, _) => (false, false),
            _ => (is_half(from), is_half(to)),
        };
        if reads_halves || writes_half {
            self.prelude.insert(Definition::Halves);
        }
        if matches!(op, Op::Cast(Cast::FToS | Cast::FToU, _)) {
            self.prelude.insert(Definition::Saturation);
        }
        let read = |(index, x): (usize, &String)| match op {
            Op::Math(Math::Pown | Math::Rootn) if index == 1 => {
                signed(from.with_element(Scalar::I32), x)
            }
            _ if reads_halves => format!("FROM_HALF({x})"),
            _ => x.clone(),
        };
        let operands: Vec<_> = operands.iter().enumerate().map(read).collect();
        let result = match (op, &operands[..]) {
            (Op::Unary(Unary::FSqrt), [x]) => self.root(to, x),
            (Op::Unary(op), [x]) => unary(op, to, x),
            (Op::Binary(op), [x, y]) if op.is_float() => self.float(op, to, x, y),
            (Op::Binary(op), [x, y]) => integer(op, to, x, y),
            (Op::Fma, [x, y, z]) => format!("fma({x}, {y}, {z})"),
            (Op::Math(function), all) => format!("{}({})", function.name(), all.join(", ")),
            (Op::Compare(op), [x, y]) => compare(op, from, x, y),
            (Op::Cast(op, rounding), [x]) => cast(op, rounding, from, to, x),
            (Op::Select, [c, x, y]) => {
                let [c, x, y] = [c, x, y].map(|operand| grouped(operand.clone()));
                cut(to, format!("{c} ? {x} : {y}"))
            }
            _ => unreachable!("the verifier rejects `{op}` with these operands"),
        };
        let rounding =
            if let Op::Cast(_, rounding) = op { rounding } else { Rounding::NearestEven };
        if writes_half { format!("TO_HALF({}, {result})", rounding.name()) } else { result }
    }

    fn float(&mut self, op: Binary, ty: Type, x: &str, y: &str) -> String {
        match op {
            Binary::FAdd => infix(x, "+", y),
            Binary::FSub => infix(x, "-", y),
            Binary::FMul => infix(x, "*", y),
            Binary::FDiv if ty.element().bytes() >= self.unit.widest.bytes() => infix(x, "/", y),
            Binary::FDiv => {
                let ([x, y], two) = ([x, y].map(|it| self.widened(ty, it)), self.scale("2.0"));
                narrowed(ty, format!("{x} / ({two} * {y}) * {two}"))
            }
            Binary::FMin | Binary::FMax => {
                let wide = if ty.element() == Scalar::F64 { Scalar::F64 } else { Scalar::F32 };
                let (name, float, bits) =
                    (op.name(), element_name(wide), element_name(wide.as_integer()));
                self.prelude.insert(Definition::Extreme { name, float, bits });
                format!("ir_{name}_{float}({x}, {y})")
            }
            _ => unreachable!("`{}` takes integers", op.name()),
        }
    }

    fn root(&self, ty: Type, x: &str) -> String {
        if ty.element().bytes() >= self.unit.widest.bytes() {
            return format!("sqrt({x})");
        }
        let [four, half] = ["4.0", "0.5"].map(|number| self.scale(number));
        narrowed(ty, format!("sqrt({four} * {}) * {half}", self.widened(ty, x)))
    }

    /// OpenCL may approximate quotients and roots of any but the widest float. Callers scale by a
    /// power of two, which is exact, and keeps LLVM from narrowing the operation again.
    fn widened(&self, ty: Type, x: &str) -> String {
        converted(ty.with_element(self.unit.widest), x)
    }

    fn scale(&self, number: &str) -> String {
        format!("{number}{}", if self.unit.widest == Scalar::F32 { "f" } else { "" })
    }
}

/// Whether OpenCL C has an operation for whole values of these types.
pub(super) fn is_one_operation(op: Op, from: Type, to: Type) -> bool {
    let is_plain = |ty: Type| !matches!(ty.element(), Scalar::Bool | Scalar::F16);
    let needs_helper = matches!(op, Op::Binary(Binary::FMin | Binary::FMax));
    is_native(to) && is_plain(from) && is_plain(to) && !needs_helper
}

fn narrowed(ty: Type, x: String) -> String {
    if ty.element() == Scalar::F16 { x } else { converted(ty, &x) }
}

fn converted(to: Type, x: &str) -> String {
    let name = native_name(to);
    if to.is_vector() {
        format!("convert_{name}({x})")
    } else {
        format!("({name}){}", grouped(x.into()))
    }
}

fn signed_name(ty: Type) -> String {
    native_name(ty).split_off(1)
}

pub(super) fn signed(ty: Type, x: &str) -> String {
    format!("as_{}({x})", signed_name(ty))
}

/// A signed result as the unsigned type.
pub(super) fn unsigned(ty: Type, x: &str) -> String {
    if ty.is_vector() { format!("as_{}({x})", native_name(ty)) } else { converted(ty, x) }
}

fn infix(x: &str, operator: &str, y: &str) -> String {
    format!("{} {operator} {}", grouped(x.into()), grouped(y.into()))
}

/// Whether C computes with the type as `int`, and may leave bits above it.
fn is_promoted(ty: Type) -> bool {
    !ty.is_vector() && matches!(ty.element(), Scalar::I8 | Scalar::I16 | Scalar::F16)
}

pub(super) fn cut(ty: Type, x: String) -> String {
    if is_promoted(ty) { converted(ty, &x) } else { x }
}

fn unary(op: Unary, ty: Type, x: &str) -> String {
    match op {
        Unary::Not if ty.element() == Scalar::Bool => format!("!{}", grouped(x.into())),
        Unary::Not => cut(ty, format!("~{}", grouped(x.into()))),
        Unary::FNeg => format!("-{}", grouped(x.into())),
        Unary::FSqrt => unreachable!("a root depends on the device"),
        Unary::FTrunc => format!("trunc({x})"),
        Unary::Clz | Unary::Popcount | Unary::FAbs | Unary::Floor | Unary::Ceil | Unary::Rint => {
            format!("{}({x})", op.name())
        }
    }
}

fn integer(op: Binary, ty: Type, x: &str, y: &str) -> String {
    use Binary::*;
    let is_shift = matches!(op, Shl | LShr | AShr);
    let x = match op {
        _ if op.is_signed() => signed(ty, x),
        Mul | Shl if is_promoted(ty) => converted(Scalar::I32.into(), x),
        _ => x.into(),
    };
    let y = match () {
        // OpenCL takes the count modulo the width of the promoted type.
        () if is_shift && is_promoted(ty) => infix(y, "&", &(ty.element().bits() - 1).to_string()),
        () if op.is_signed() && !is_shift => signed(ty, y),
        () => y.into(),
    };
    let result = match op {
        SMulHi | UMulHi => format!("mul_hi({x}, {y})"),
        SMin | UMin => format!("min({x}, {y})"),
        SMax | UMax => format!("max({x}, {y})"),
        Add => infix(&x, "+", &y),
        Sub => infix(&x, "-", &y),
        Mul => infix(&x, "*", &y),
        SDiv | UDiv => infix(&x, "/", &y),
        SRem | URem => infix(&x, "%", &y),
        And => infix(&x, "&", &y),
        Or => infix(&x, "|", &y),
        Xor => infix(&x, "^", &y),
        Shl => infix(&x, "<<", &y),
        LShr | AShr => infix(&x, ">>", &y),
        FAdd | FSub | FMul | FDiv | FMin | FMax => unreachable!("`{}` takes floats", op.name()),
    };
    if op.is_signed() { unsigned(ty, &result) } else { cut(ty, result) }
}

fn compare(op: Compare, ty: Type, x: &str, y: &str) -> String {
    use Compare::*;
    let operator = match op {
        Eq | FEq => "==",
        Ne | FNe => "!=",
        SLt | ULt | FLt => "<",
        SLe | ULe | FLe => "<=",
        SGt | UGt | FGt => ">",
        SGe | UGe | FGe => ">=",
    };
    if op.is_signed() {
        infix(&signed(ty, x), operator, &signed(ty, y))
    } else {
        infix(x, operator, y)
    }
}

fn cast(op: Cast, rounding: Rounding, from: Type, to: Type, x: &str) -> String {
    let x = match op {
        Cast::SExt if from.element() == Scalar::Bool => format!("-{}", grouped(x.into())),
        Cast::SExt | Cast::SToF => signed(from, x),
        Cast::Trunc | Cast::ZExt | Cast::UToF | Cast::FToS | Cast::FToU | Cast::FToF => x.into(),
    };
    match op {
        Cast::FToS => unsigned(to, &format!("SATURATE({}, {x})", signed_name(to))),
        Cast::FToU => format!("SATURATE({}, {x})", native_name(to)),
        _ if to.element() == Scalar::F16 => x,
        _ if rounding == Rounding::NearestEven => converted(to, &x),
        _ => format!("convert_{}_{}({x})", native_name(to), rounding.name()),
    }
}
