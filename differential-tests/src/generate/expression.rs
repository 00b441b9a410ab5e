//! Expressions of any type.

use genlab_ir::{
    Axis, Binary, Cast, Compare, Dot, Feature, Math, Op, Query, Rounding, Scalar, Type, Unary,
    Value,
};

use super::choices::only_if;
use super::{Generator, Spread};

#[derive(Clone, Copy)]
enum Shape {
    Binary,
    Unary,
    Compare,
    Select,
    Convert,
    Widened,
    Bitcast,
    Fma,
    Load,
    Shuffle,
    Query,
    SubGroup,
    Dot,
    Math,
    Idiom,
}

/// The operations that lose least of their operands, and so carry a wrong bit to the end.
const MIXING: [Binary; 4] = [Binary::Add, Binary::Xor, Binary::Sub, Binary::Add];

impl Generator<'_> {
    /// A tree of up to `depth` operations.
    pub(super) fn expression(&mut self, ty: Type, spread: Spread, depth: usize) -> Value {
        if depth == 0 {
            return self.leaf(ty, spread);
        }
        let (is_bool, is_float) = (ty.element() == Scalar::Bool, ty.element().is_float());
        let (is_word, profile) = (ty == Scalar::I32.into(), &self.profile);
        let widens = ty.element().is_integer()
            && ty.element().bytes() < if profile.allows(Scalar::I64) { 8 } else { 4 };
        let shape = self.choices.weighted(&[
            (only_if(is_bool, 40), Shape::Compare),
            (if is_bool { 8 } else { 30 }, Shape::Binary),
            (5, Shape::Unary),
            (only_if(!is_bool, profile.idioms), Shape::Idiom),
            (6, Shape::Select),
            (only_if(!is_bool, 8), Shape::Convert),
            (only_if(widens, 4), Shape::Widened),
            (only_if(!is_bool, 5), Shape::Bitcast),
            (only_if(is_float, 6), Shape::Fma),
            (only_if(!is_bool, 4), Shape::Load),
            (
                only_if(self.profile.has(Feature::Vectors), if ty.is_vector() { 40 } else { 10 }),
                Shape::Shuffle,
            ),
            (only_if(is_word, 2), Shape::Query),
            (
                only_if(profile.has(Feature::SubGroups) && !is_bool && !ty.is_vector(), 10),
                Shape::SubGroup,
            ),
            (only_if(profile.has(Feature::DotProducts) && is_word, 12), Shape::Dot),
            // Each element becomes some hundred instructions.
            (only_if(profile.has(Feature::Math) && is_float && ty.len() <= 3, 30), Shape::Math),
        ]);
        let value = self.shaped(shape, ty, spread, depth);
        self.values.push((value, spread));
        value
    }

    fn shaped(&mut self, shape: Shape, ty: Type, spread: Spread, depth: usize) -> Value {
        match shape {
            Shape::Binary => {
                let (x, y) =
                    (self.operand(ty, spread, depth), self.loose_operand(ty, spread, depth));
                let (x, y) = if self.choices.percent(25) { (y, x) } else { (x, y) };
                self.any_binary(x, y)
            }
            Shape::Unary => {
                let suits = |op: &Unary| match ty.element() {
                    Scalar::Bool => *op == Unary::Not,
                    scalar => op.is_float() == scalar.is_float(),
                };
                let (op, x) = (self.pick_where(Unary::ALL, suits), self.operand(ty, spread, depth));
                self.builder().unary(op, x)
            }
            Shape::Compare => self.comparison(ty.len(), spread, depth),
            Shape::Select => {
                let len = self.choices.pick(&[1, ty.len()]);
                let condition = self.operand(Scalar::Bool.times(len), spread, depth);
                let [x, y] = [(); 2].map(|()| self.loose_operand(ty, spread, depth));
                self.builder().select(condition, x, y)
            }
            Shape::Convert => {
                let from = if self.choices.percent(15) { Scalar::Bool } else { self.any_scalar() };
                let x = self.operand(ty.with_element(from), spread, depth);
                self.convert(x, ty.element())
            }
            Shape::Widened => self.widened(ty, spread, depth),
            Shape::Bitcast => {
                let from = self.any_scalar();
                let len = (ty.bytes() / from.bytes()) as usize;
                let most = if self.profile.has(Feature::Vectors) { Type::MAX_LEN } else { 1 };
                let fits = ty.bytes().is_multiple_of(from.bytes()) && len <= most;
                let x = self.operand(if fits { from.times(len) } else { ty }, spread, depth);
                let x = self.without_nan(x);
                self.builder().bitcast(x, ty)
            }
            Shape::Fma => {
                let [x, y, z] = [(); 3].map(|()| self.loose_operand(ty, spread, depth));
                self.builder().fma(x, y, z)
            }
            Shape::Load => self.load(ty, spread),
            Shape::Shuffle => self.shuffle(ty, spread, depth),
            Shape::SubGroup => self.across_lanes(ty.element(), spread, depth),
            Shape::Idiom => self.idiom(ty, spread, depth),
            Shape::Dot => self.dot(spread, depth),
            Shape::Math => {
                let function = self.pick_where(Math::ALL, |_| true);
                let mut operands = vec![self.operand(ty, spread, depth)];
                operands.extend(
                    function.parameters(ty).nth(1).map(|ty| self.loose_operand(ty, spread, depth)),
                );
                self.builder().inst(Op::Math(function), &operands, ty)
            }
            Shape::Query => {
                let suits = |query: &Query| {
                    spread == Spread::PerLane || !matches!(query, Query::GlobalId | Query::LocalId)
                };
                let (query, axis) =
                    (self.pick_where(Query::ALL, suits), self.choices.pick(Axis::ALL));
                self.builder().query(query, axis)
            }
        }
    }

    /// Packed dot products, often several into one sum.
    pub(super) fn dot(&mut self, spread: Spread, depth: usize) -> Value {
        let ty = Scalar::I32.into();
        let mut sum = self.loose_operand(ty, spread, 1);
        for _ in 0..self.choices.weighted(&[(3, 1), (1, 2), (1, 4)]) {
            let (x, y) = (self.operand(ty, spread, depth), self.loose_operand(ty, spread, 1));
            let op = self.pick_where(Dot::ALL, |_| true);
            sum = self.builder().inst(Op::Dot(op), &[x, y, sum], ty);
        }
        sum
    }

    /// An operation in a wider integer, cut back at once, as C does for narrow types and for indices.
    fn widened(&mut self, ty: Type, spread: Spread, depth: usize) -> Value {
        let wide =
            ty.with_element(if ty.element() == Scalar::I32 { Scalar::I64 } else { Scalar::I32 });
        let x = self.operand(ty, spread, depth);
        let x = self.convert(x, wide.element());
        // This fills the high half, which must not leak into the result.
        let factor = self.choices.word() | 1;
        let x = self.builder().binary_with(Binary::Mul, x, factor & wide.element().mask());
        let y = if self.choices.percent(60) { self.any_constant(wide) } else { x };
        let result = self.any_binary(x, y);
        self.convert(result, ty.element())
    }

    /// An operand of an operation at `depth`.
    pub(super) fn operand(&mut self, ty: Type, spread: Spread, depth: usize) -> Value {
        let depth = if self.choices.percent(45) { depth - 1 } else { 0 };
        self.expression(ty, spread, depth)
    }

    /// An operand that may also be a constant, or uniform beside a per-lane one.
    pub(super) fn loose_operand(&mut self, ty: Type, spread: Spread, depth: usize) -> Value {
        if self.choices.percent(25) {
            return self.any_constant(ty);
        }
        let spread = spread.min(self.any_spread());
        self.operand(ty, spread, depth)
    }

    /// A variable or an earlier value, of the right spread if there is one.
    pub(super) fn leaf(&mut self, ty: Type, spread: Spread) -> Value {
        if let Some(value) = self.existing(spread, |other| other == ty) {
            return value;
        }
        let value = match self.existing(spread, |other| other.len() == ty.len()) {
            Some(other) if self.choices.percent(70) => self.convert(other, ty.element()),
            _ => self.initial_value(ty, spread),
        };
        self.values.push((value, spread));
        value
    }

    pub(super) fn existing(
        &mut self,
        spread: Spread,
        suits: impl Fn(Type) -> bool,
    ) -> Option<Value> {
        let variables = self
            .state
            .iter()
            .filter(|&&(variable, s)| s == spread && suits(self.variables.ty(variable)));
        let mut values =
            self.values.iter().filter(|&&(value, s)| s == spread && suits(self.kernel.ty(value)));
        match (variables.clone().count(), values.clone().count()) {
            (0, 0) => None,
            (0, count) | (_, count @ 1..)
                if variables.clone().next().is_none() || self.choices.percent(35) =>
            {
                values.nth(self.choices.below(count)).map(|&(value, _)| value)
            }
            (count, _) => {
                let &(variable, _) = variables.clone().nth(self.choices.below(count))?;
                Some(self.read(variable))
            }
        }
    }

    pub(super) fn initial_value(&mut self, ty: Type, spread: Spread) -> Value {
        if spread == Spread::Uniform && self.choices.percent(40) {
            self.any_constant(ty)
        } else if ty.element() == Scalar::Bool {
            let numbers = self.load_input(ty.with_element(Scalar::I32), spread);
            self.convert(numbers, Scalar::Bool)
        } else {
            self.load_input(ty, spread)
        }
    }

    pub(super) fn any_constant(&mut self, ty: Type) -> Value {
        let bits = self.choices.bits(ty.element());
        self.kernel.constant(ty, bits)
    }

    /// `x` and `y` combined so that both still matter.
    pub(super) fn mix(&mut self, x: Value, y: Value) -> Value {
        let op = match self.kernel.ty(x).element() {
            Scalar::Bool => Binary::Xor,
            scalar if scalar.is_float() => Binary::FAdd,
            _ => self.choices.pick(&MIXING),
        };
        self.builder().binary(op, x, y)
    }

    pub(super) fn any_binary(&mut self, mut x: Value, mut y: Value) -> Value {
        if self.choices.percent(30) {
            return self.mix(x, y);
        }
        let scalar = self.kernel.ty(x).element();
        let suits = |op: &Binary| {
            if scalar == Scalar::Bool { op.is_logic() } else { op.is_float() == scalar.is_float() }
        };
        let op = self.pick_where(Binary::ALL, suits);
        let mut b = self.builder();
        if op.is_division() {
            let (is_zero, three) = (b.compare_with(Compare::Eq, y, 0), b.constant_like(y, 3));
            y = b.select(is_zero, three, y);
            if op.is_signed() {
                // An odd dividend is never the lowest number, the one that overflows.
                x = b.binary_with(Binary::Or, x, 1);
            }
        }
        b.binary(op, x, y)
    }

    fn comparison(&mut self, len: usize, spread: Spread, depth: usize) -> Value {
        let ty = self.any_scalar().times(len);
        let x = self.operand(ty, spread, depth);
        if self.choices.percent(35) {
            return self.convert(x, Scalar::Bool);
        }
        let relation = self
            .pick_where(Compare::ALL, |relation| relation.is_float() == ty.element().is_float());
        let y = self.loose_operand(ty, spread, depth);
        let (x, y) = if self.choices.percent(25) { (y, x) } else { (x, y) };
        self.builder().compare(relation, x, y)
    }

    pub(super) fn convert(&mut self, mut x: Value, to: Scalar) -> Value {
        let mut from = self.kernel.ty(x).element();
        let (is_signed, bit) = (self.choices.percent(50), 1 << self.choices.below(4));
        let rounding = if self.choices.percent(30) {
            self.choices.pick(Rounding::ALL)
        } else {
            Rounding::NearestEven
        };
        let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
        let mut b = self.builder();
        if from == Scalar::Bool && to.is_float() {
            (x, from) = (b.cast(by_sign(Cast::SExt, Cast::ZExt), x, Scalar::I32), Scalar::I32);
        }
        match (from.is_float(), to.is_float()) {
            _ if from == to => x,
            (true, _) if to == Scalar::Bool => b.compare_with(Compare::FGt, x, 0),
            // One bit splits the lanes evenly, where a comparison of random numbers seldom does.
            _ if to == Scalar::Bool => {
                let masked = b.binary_with(Binary::And, x, bit);
                b.compare_with(Compare::Ne, masked, 0)
            }
            (false, false) => b.resize(by_sign(Cast::SExt, Cast::ZExt), x, to),
            (false, true) => b.cast_rounded(by_sign(Cast::SToF, Cast::UToF), rounding, x, to),
            (true, false) => b.cast(by_sign(Cast::FToS, Cast::FToU), x, to),
            (true, true) => b.cast_rounded(Cast::FToF, rounding, x, to),
        }
    }

    /// The same value, fit to have its bits looked at.
    pub(super) fn without_nan(&mut self, x: Value) -> Value {
        if !self.kernel.ty(x).element().is_float() {
            return x;
        }
        let mut b = self.builder();
        let (is_number, stand_in) = (b.compare(Compare::FEq, x, x), b.constant_like(x, 1));
        b.select(is_number, x, stand_in)
    }

    pub(super) fn pick_where<T: Copy>(&mut self, options: &[T], suits: impl Fn(&T) -> bool) -> T {
        let mut suitable = options.iter().copied().filter(&suits);
        let count = suitable.clone().count();
        let position = if self.choices.percent(25) {
            self.profile.favourite % count
        } else {
            self.choices.below(count)
        };
        suitable.nth(position).unwrap_or(options[0])
    }
}
