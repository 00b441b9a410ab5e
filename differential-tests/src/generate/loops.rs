//! Loops of shapes that the general one never has: with nothing between them, as nodes of a graph,
//! and of the kind that compilers unroll and vectorise.

use genlab_ir::{Binary, Block, Compare, Feature, Scalar, Space, Value, Variable};

use super::control::MAX_LOOPS;
use super::layout::{INPUT_BYTES, INPUT_STARTS};
use super::{Generator, Spread};

/// A counter that never needs resetting, since only its low bits are held against the limit.
#[derive(Clone, Copy)]
struct Rounds {
    counter: Variable,
    limit: Value,
}

impl Generator<'_> {
    /// Loops that are tested at their ends, and are all set up before the first. So one ends where the
    /// next starts, and one within another shares its header or its latch.
    pub(super) fn touching_loops(&mut self) {
        let may_nest = self.flow.loops + 2 <= MAX_LOOPS;
        let row = (0..self.choices.between(if may_nest { 1 } else { 2 }, 2)).map(|_| {
            (self.rounds(), (may_nest && self.choices.percent(50)).then(|| self.rounds()))
        });
        let row: Vec<_> = row.collect();
        let first = self.kernel.add_block();
        self.go_on(first);
        for (outer, inner) in row {
            let exit = self.kernel.add_block();
            match inner {
                None => self.plain_loop(outer, exit),
                Some(inner) => self.nested_loops(outer, inner, exit),
            }
            self.block = exit;
        }
    }

    fn nested_loops(&mut self, outer: Rounds, inner: Rounds, exit: Block) {
        let (header, [own_header, after]) = (self.block, self.kernel.add_blocks());
        self.flow.loops += 1;
        self.region(header, false, |generator| {
            let shares_latch = generator.choices.percent(50);
            let early = shares_latch.then(|| generator.goes_round(outer));
            if shares_latch || generator.choices.percent(50) {
                generator.go_on(own_header);
            }
            generator.plain_loop(inner, after);
            generator.block = after;
            let has_more = early.unwrap_or_else(|| {
                generator.assign(1);
                generator.goes_round(outer)
            });
            generator.branch(has_more, header, exit);
        });
        self.flow.loops -= 1;
    }

    /// Regions and ordinary loops in a row, each behind a test. Each leads to any later place in the
    /// row, past the others.
    pub(super) fn skip_ahead(&mut self) {
        let nodes: Vec<_> = (0..self.choices.between(2, 4))
            .map(|_| (self.kernel.add_block(), self.rounds()))
            .collect();
        let end = self.kernel.add_block();
        let places: Vec<Block> = nodes.iter().map(|&(test, _)| test).chain([end]).collect();
        self.builder().jump(places[0]);
        for (position, &(test, rounds)) in nodes.iter().enumerate() {
            let (later, entry) = (&places[position + 1..], self.kernel.add_block());
            let target = later[later.len() - 1 - self.choices.below(later.len())];
            self.region(test, false, |generator| {
                let condition = generator.condition();
                generator.branch(condition, entry, later[0]);
                generator.block = entry;
                if generator.choices.percent(60) {
                    return generator.plain_loop(rounds, target);
                }
                generator.statements(1);
                generator.builder().jump(target);
            });
        }
        self.block = end;
    }

    /// A loop whose header is the current block, and whose one exit is at its latch.
    fn plain_loop(&mut self, rounds: Rounds, exit: Block) {
        let (header, exits) = (self.block, std::mem::take(&mut self.flow.exits));
        self.flow.loops += 1;
        self.region(header, false, |generator| {
            generator.statements(1);
            let has_more = generator.goes_round(rounds);
            generator.branch(has_more, header, exit);
        });
        self.flow.loops -= 1;
        self.flow.exits = exits;
    }

    fn rounds(&mut self) -> Rounds {
        let (spread, shift) = (self.any_spread(), self.choices.below(24) as u64);
        let noise = self.noise[spread as usize];
        let limit = self.builder().formula([noise], |[noise]| noise >> shift & 3);
        Rounds { counter: self.counter(), limit }
    }

    /// Counts a trip, and gives whether another follows. That fails at least one time in four.
    fn goes_round(&mut self, Rounds { counter, limit }: Rounds) -> Value {
        let old = self.read(counter);
        let new = self.builder().binary_with(Binary::Add, old, 1);
        self.write(counter, new);
        self.builder().formula([old, limit], |[old, limit]| (old & 3).is(Compare::ULt, limit))
    }

    /// A loop over consecutive elements of the input, mostly with a constant trip count. It folds them
    /// into a sum, or maps them to the output or to a private array.
    pub(super) fn sweep(&mut self) {
        let (scalar, spread) = (self.any_scalar(), self.any_spread());
        let (ty, size) = (scalar.into(), scalar.bytes());
        let trips = self
            .choices
            .pick(&[2, 3, 4, 5, 7, 8, 12, 16, 32])
            .min((INPUT_BYTES - INPUT_STARTS) / size);
        let (noise, is_counted) = (self.noise(spread), self.choices.percent(70));
        let start = self.builder().binary_with(Binary::And, noise, (INPUT_STARTS - size).into());
        let source = self.advance(self.memory.inputs[0], start);
        let is_private =
            is_counted && self.profile.has(Feature::PrivateMemory) && self.choices.percent(50);
        let target = match is_private {
            true => Some(self.kernel.add_array(Space::Private, trips * size)),
            false => self.choices.percent(60).then(|| self.fresh_output(trips * size, size)),
        };
        let last = match is_counted {
            true => self.kernel.constant(Scalar::I32, (trips - 1).into()),
            false => self.builder().binary_with(Binary::URem, noise, trips.into()),
        };
        let (sum, first, counter) =
            (self.variables.declare(ty), self.leaf(ty, spread), self.counter());
        self.write(sum, first);
        let cursor =
            self.choices.percent(25).then(|| self.variables.declare(self.kernel.ty(source)));
        cursor.into_iter().for_each(|cursor| self.write(cursor, source));

        let ([header, exit], runs_down) = (self.kernel.add_blocks(), self.choices.percent(25));
        self.builder().jump(header);
        self.region(header, false, |generator| {
            let (trip, has_more) = generator.count(counter, last);
            let index =
                if runs_down { generator.builder().binary(Binary::Sub, last, trip) } else { trip };
            generator.values.push((trip, Spread::Uniform));
            let pointer = match cursor {
                Some(cursor) => {
                    let pointer = generator.read(cursor);
                    let next = generator.advance_by(pointer, size);
                    generator.write(cursor, next);
                    pointer
                }
                None => generator.element(source, index, size),
            };
            let (x, y) =
                (generator.builder().load(pointer, ty), generator.loose_operand(ty, spread, 2));
            let (mapped, old) = (generator.any_binary(x, y), generator.read(sum));
            let new = generator.any_binary(old, mapped);
            generator.write(sum, new);
            if let Some(target) = target {
                let stored = generator.choices.pick(&[mapped, mapped, new]);
                let (pointer, stored) =
                    (generator.element(target, index, size), generator.without_nan(stored));
                generator.builder().store(pointer, stored);
            }
            if generator.choices.percent(25) {
                generator.assign(1);
            }
            generator.branch(has_more, header, exit);
        });
        self.block = exit;

        if let Some(array) = target.filter(|_| is_private) {
            if runs_down && !scalar.is_float() {
                self.sort_in(array, last, scalar);
            }
            let noise = self.noise(Spread::PerLane);
            let index = self.builder().binary_with(Binary::URem, noise, trips.into());
            let pointer = self.element(array, index, size);
            let picked = self.builder().load(pointer, ty);
            self.observe(picked);
        }
        let total = self.read(sum);
        self.keep(total, spread);
    }

    /// A step of an insertion sort, which is a counted loop that each lane leaves when it has found its place.
    fn sort_in(&mut self, array: Value, last: Value, scalar: Scalar) {
        let (noise, size) = (self.noise[Spread::PerLane as usize], scalar.bytes());
        let (key, place) =
            (self.convert(noise, scalar), self.variables.declare(Scalar::I32.into()));
        self.write(place, last);
        let [header, test, shift, exit] = self.kernel.add_blocks();
        self.go_on(header);
        let here = self.read(place);
        let has_more = self.builder().compare_with(Compare::SGt, here, 0);
        self.branch(has_more, test, exit);

        self.block = test;
        let before = self.builder().binary_with(Binary::Sub, here, 1);
        let source = self.element(array, before, size);
        let neighbour = self.builder().load(source, scalar);
        let is_greater = self.builder().compare(Compare::UGt, neighbour, key);
        self.branch(is_greater, shift, exit);

        self.block = shift;
        let target = self.element(array, here, size);
        self.builder().store(target, neighbour);
        self.write(place, before);
        self.builder().jump(header);

        self.block = exit;
        let target = self.element(array, here, size);
        self.builder().store(target, key);
    }

    /// As C indexes an array: the index is widened first, so that a compiler can see the stride.
    fn element(&mut self, array: Value, index: Value, size: u32) -> Value {
        let width = self.kernel.ty(array).element().as_integer();
        let extension = self.extension();
        let mut b = self.builder();
        let index = b.resize(extension, index, width);
        let bytes = b.binary_with(Binary::Mul, index, size.into());
        b.offset(array, bytes)
    }
}
