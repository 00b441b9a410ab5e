//! Sub-group operations, among whichever lanes are active.
//!
//! Unless all lanes are known to be here, a ballot says which are, and only those are read from.

use cranelift_entity::SecondaryMap;
use genlab_ir::analysis::Meetings;
use genlab_ir::{
    Binary, Compare, Feature, Function, Inst, Kernel, Op, Scalar, Site, SubGroup, Unary, Value,
};

use super::choices::only_if;
use super::layout::{INPUT_BYTES, INPUT_STARTS};
use super::profile::Profile;
use super::{Generator, Spread};

impl Generator<'_> {
    pub(super) fn use_sub_group(&mut self) {
        let (scalar, spread) = (self.any_scalar(), self.any_spread());
        let fill = |generator: &mut Self| {
            let value = generator.across_lanes(scalar, spread, 2);
            generator.keep(value, spread);
        };
        if self.choices.percent(35) {
            let condition = self.condition_of(Spread::PerLane);
            self.when(condition, fill);
        } else {
            fill(self);
        }
    }

    /// A value that comes from other lanes.
    pub(super) fn across_lanes(&mut self, scalar: Scalar, spread: Spread, depth: usize) -> Value {
        let suits =
            |op: &Binary| op.is_float() == scalar.is_float() && op.identity(scalar).is_some();
        let (combiner, cluster) = (
            self.pick_where(Binary::ALL, suits),
            1 << self.choices.between(0, self.lanes().ilog2() as usize),
        );
        let (varies, is_word) = (spread == Spread::PerLane, scalar == Scalar::I32);
        let op = self.choices.weighted(&[
            (6, SubGroup::Reduce(combiner)),
            (2, SubGroup::First),
            (4, SubGroup::Broadcast),
            (only_if(is_word, 2), SubGroup::Ballot),
            (only_if(varies, 6), SubGroup::Shuffle),
            (only_if(varies, 3), SubGroup::ShuffleXor),
            (only_if(varies, 4), SubGroup::Scan(combiner)),
            (only_if(varies, 4), SubGroup::ExclusiveScan(combiner)),
            (only_if(varies, 3), SubGroup::Cluster(combiner, cluster)),
            (only_if(varies && is_word, 1), SubGroup::Lane),
        ]);
        let x = match op {
            SubGroup::Lane => return self.together(op, &[], scalar),
            SubGroup::Ballot => self.condition(),
            _ if scalar.is_float() && op.combiner().is_some() => {
                let [x, y] = [(); 2].map(|()| self.whole_number(scalar, depth));
                self.builder().binary(Binary::FSub, x, y)
            }
            _ => {
                let spread =
                    if self.choices.percent(15) { Spread::Uniform } else { Spread::PerLane };
                let x = self.operand(scalar.into(), spread, depth);
                self.without_nan(x)
            }
        };
        let lane = match op {
            SubGroup::Broadcast => self.agreed_lane(),
            SubGroup::Shuffle | SubGroup::ShuffleXor => return self.read_lane(op, x),
            _ => return self.together(op, &[x], scalar),
        };
        self.together(op, &[x, lane], scalar)
    }

    /// An active lane that all agree on.
    fn agreed_lane(&mut self) -> Value {
        let (last, n) = (u64::from(self.lanes() - 1), self.noise[Spread::Uniform as usize]);
        let wanted = match self.choices.percent(50) {
            true => self.builder().binary_with(Binary::And, n, last),
            false => self.any_lane(),
        };
        if self.is_whole() {
            return wanted;
        }
        let active = self.active_lanes();
        let is_active = self.has_bit(active, wanted);
        let mut b = self.builder();
        let zeros = b.unary(Unary::Clz, active);
        let highest = b.binary_with(Binary::Xor, zeros, 31);
        b.select(is_active, wanted, highest)
    }

    /// A shuffle. Where its lane is not active, it reads its own, or its result is dropped.
    fn read_lane(&mut self, op: SubGroup, x: Value) -> Value {
        let (own, scalar) =
            (self.together(SubGroup::Lane, &[], Scalar::I32), self.kernel.ty(x).element());
        let (spread, distance, last) =
            (self.any_spread(), self.any_lane(), (self.lanes() - 1).into());
        let number = match self.choices.below(4) {
            0 => distance,
            1 => self.builder().binary(Binary::Add, own, distance),
            2 => self.builder().binary(Binary::Xor, own, distance),
            _ => self.leaf(Scalar::I32.into(), spread),
        };
        let index = self.builder().binary_with(Binary::And, number, last);
        if self.is_whole() {
            return self.together(op, &[x, index], scalar);
        }
        let (source, stay) = match op {
            SubGroup::ShuffleXor => (
                self.builder().binary(Binary::Xor, own, index),
                self.kernel.constant(Scalar::I32, 0),
            ),
            _ => (index, own),
        };
        let active = self.active_lanes();
        let is_active = self.has_bit(active, source);
        if self.choices.percent(50) {
            let index = self.builder().select(is_active, index, stay);
            return self.together(op, &[x, index], scalar);
        }
        let theirs = self.together(op, &[x, index], scalar);
        self.builder().select(is_active, theirs, x)
    }

    /// A block read of the input, behind a test that all lanes are here unless they are known to be.
    pub(super) fn read_block(&mut self) {
        let (lanes, room) = (self.lanes(), INPUT_BYTES - INPUT_STARTS / 2);
        let scalar = self.any_integer();
        let most = if self.profile.has(Feature::Vectors) {
            INPUT_BYTES / (lanes * scalar.bytes())
        } else {
            1
        };
        let ty = scalar.times(1 << self.choices.between(0, most.min(8).ilog2() as usize));
        let mask =
            if lanes * ty.bytes() <= room { INPUT_STARTS / 2 - scalar.bytes().max(4) } else { 0 };
        let fill = |generator: &mut Self| {
            let n = generator.noise[Spread::Uniform as usize];
            let offset = generator.builder().binary_with(Binary::And, n, mask.into());
            let pointer = generator.advance(generator.memory.inputs[0], offset);
            let block = generator.builder().inst(Op::SubGroup(SubGroup::BlockRead), &[pointer], ty);
            generator.keep(block, Spread::PerLane);
        };
        if self.is_whole() {
            return fill(self);
        }
        let (active, [arm, join]) = (self.active_lanes(), self.kernel.add_blocks());
        let is_whole = self.builder().compare_with(Compare::Eq, active, (1 << lanes) - 1);
        self.branch(is_whole, arm, join);
        self.region(arm, false, fill);
        self.go_on(join);
    }

    fn lanes(&self) -> u32 {
        self.profile.sub_group_size.expect("a program with sub-group operations has a size")
    }

    fn any_lane(&mut self) -> Value {
        let lane = self.choices.below(self.lanes() as usize);
        self.kernel.constant(Scalar::I32, lane as u64)
    }

    /// Whether every lane of the sub-group is known to be here.
    fn is_whole(&self) -> bool {
        let is_at_top = self.flow.nesting == 0
            && self.flow.exits.is_empty()
            && !self.flow.may_have_returned
            && self.memory.launch.is_some();
        (is_at_top || self.flow.is_converged)
            && self.profile.group_items().is_multiple_of(self.lanes())
    }

    fn active_lanes(&mut self) -> Value {
        let always = self.kernel.constant(Scalar::Bool, 1);
        self.together(SubGroup::Ballot, &[always], Scalar::I32)
    }

    fn has_bit(&mut self, bits: Value, position: Value) -> Value {
        self.builder()
            .formula([bits, position], |[bits, position]| (bits >> position & 1).is(Compare::Ne, 0))
    }

    fn together(&mut self, op: SubGroup, operands: &[Value], scalar: Scalar) -> Value {
        self.builder().inst(Op::SubGroup(op), operands, scalar)
    }
}

/// Takes out the sub-group operations that stand where compilers may differ on the active lanes, and
/// the calls there that lead to some. Only the finished graph tells which those are.
pub(super) fn remove_unsettled(body: &mut Kernel, functions: &[Function], profile: &Profile) {
    let meetings = Meetings::new(functions);
    remove(body, meetings.unsettled(body));
    if !profile.meets_after_irreducible_loops {
        remove(body, meetings.after_irreducible_loops(body));
    }
}

/// The sites are in order.
fn remove(body: &mut Kernel, sites: Vec<Site>) {
    let take = |site: &Site| body.blocks[site.block].insts.remove(site.index);
    let removed: Vec<Inst> = sites.iter().rev().map(take).collect();
    let mut replacements = SecondaryMap::new();
    for (result, inst) in removed.iter().rev().filter_map(|inst| Some((inst.result?, inst))) {
        let ty = body.ty(result);
        let alike = inst.operands.iter().copied().find(|&operand| body.ty(operand) == ty);
        replacements[result] = Some(alike.unwrap_or_else(|| body.constant(ty, 1)));
    }
    body.replace_uses(&mut replacements);
}
