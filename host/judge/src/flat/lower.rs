//! From the IR to steps. Moving elements about costs nothing, since it only renames rows.

use arrayvec::ArrayVec;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use genlab_ir::analysis::{Cfg, Loops};
use genlab_ir::interpret::element::Elementwise;
use genlab_ir::{
    Binary, Block, Cast, Check, Checked, Compare, ImageAction, Inst, Licence, Location, Op, Opaque,
    Origin, Scalar, SubGroup, Terminator, Type, Unary, Value,
};
use genlab_toolchain::Floats;
use rustc_hash::{FxHashMap, FxHashSet};

use super::provenance::Provenance;
use super::{
    Computation, Content, Declared, Edge, Flat, Input, Kind, Latitude, ObjectId, Role, Row, Site,
    SiteId, Step,
};
use crate::Unjudged;

pub(super) type Rows = ArrayVec<Row, { Type::MAX_LEN }>;

pub(super) struct Lowering<'k> {
    pub checked: &'k Checked,
    pub provenance: Provenance,
    pub flat: Flat,
    floats: Floats,
    used: FxHashSet<Value>,
    values: FxHashMap<Value, Rows>,
    pub objects: FxHashMap<Value, ObjectId>,
    constants: FxHashMap<u64, Row>,
    /// What each row holds, if no step writes it.
    pub inputs: PrimaryMap<Row, Option<Input>>,
    steps: Vec<Step>,
    /// Where the instruction at hand is, and its site once a step has needed one.
    location: Option<Location>,
    site: Option<SiteId>,
}

pub fn flatten(mut checked: Checked, floats: Floats) -> Result<Flat, Unjudged> {
    genlab_compiler::promote(&mut checked.kernel);
    let (kernel, cfg) = (&checked.kernel, Cfg::new(&checked.kernel));
    let loops = Loops::new(&cfg);
    let mut lowering = Lowering::new(&checked, floats, &cfg, &loops);
    for &block in cfg.order() {
        kernel.blocks[block].insts.iter().for_each(|inst| lowering.instruction(inst));
        lowering.leave(block, &loops);
    }

    let Lowering { mut flat, inputs, .. } = lowering;
    if flat.sites.len() >> SiteId::BITS != 0 {
        return Err(Unjudged::TooLarge);
    }
    flat.row_count = inputs.len();
    flat.inputs = inputs.iter().filter_map(|(row, input)| Some((row, (*input)?))).collect();
    flat.remove_dead_steps();
    flat.share_rows(cfg.order());
    Ok(flat)
}

impl<'k> Lowering<'k> {
    fn new(checked: &'k Checked, floats: Floats, cfg: &Cfg, loops: &Loops) -> Self {
        let kernel = &checked.kernel;
        let declare = |parameter: &genlab_ir::Parameter| Declared {
            name: parameter.name.clone(),
            content: Content::Argument(match parameter.opaque() {
                Some(Opaque::Image { kind, .. }) => Some(kind),
                _ => None,
            }),
            alignment: kernel.alignment(parameter.value).unwrap_or(u32::MAX),
            is_written: false,
        };
        let flat = Flat {
            name: kernel.name.clone(),
            blocks: SecondaryMap::new(),
            turns: loops.order().to_vec(),
            row_count: 0,
            inputs: Vec::new(),
            objects: kernel.parameters().iter().map(declare).collect(),
            sites: PrimaryMap::new(),
            checks: checked.checks.clone(),
            sub_group_size: kernel.sub_group_size.unwrap_or(u32::BITS).min(u32::BITS),
            writes_anywhere: false,
            has_unsettled_meetings: checked.has_unsettled_meetings,
        };
        let parameters = kernel.parameters().iter().map(|it| it.value).zip(flat.objects.keys());
        Self {
            checked,
            provenance: Provenance::of(checked, cfg.order()),
            floats,
            used: kernel.uses().collect(),
            values: FxHashMap::default(),
            objects: parameters.collect(),
            constants: FxHashMap::default(),
            inputs: PrimaryMap::new(),
            steps: Vec::new(),
            location: None,
            site: None,
            flat,
        }
    }

    pub fn constant(&mut self, bits: u64) -> Row {
        *self.constants.entry(bits).or_insert_with(|| self.inputs.push(Some(Input::Constant(bits))))
    }

    fn new_site(&mut self, role: Role) -> SiteId {
        let locations = &self.checked.kernel.locations;
        let position = self.location.map(|location| locations.get(location).clone());
        self.flat.sites.push(Site { position, role })
    }

    fn unset(&mut self, name: &str, ty: Type) -> Rows {
        let input =
            Input::Unset(self.new_site(Role::Declaration(name.into())), ty.element().mask());
        std::iter::repeat_n(self.inputs.push(Some(input)), ty.len()).collect()
    }

    pub fn rows(&mut self, value: Value) -> Rows {
        if let Some(rows) = self.values.get(&value) {
            return rows.clone();
        }
        let kernel = &self.checked.kernel;
        let (ty, bytes) = (kernel.ty(value), kernel.ty(value).element().bytes() as usize);
        let element = |index| match kernel.origin(value) {
            // It is a phi, since any other has been defined before its use.
            Origin::Computed => self.inputs.push(None),
            Origin::Constant(bits) => self.constant(bits),
            Origin::Any => self.inputs.push(Some(Input::Open)),
            Origin::Undef => self.unset("", ty)[0],
            Origin::Parameter(position) if ty.space().is_none() => {
                let (position, offset) = (position as usize, index * bytes);
                self.inputs.push(Some(Input::Argument { position, offset, bytes }))
            }
            Origin::Parameter(_) | Origin::Array { .. } | Origin::Table { .. } => {
                let object = self.object(value);
                self.inputs.push(Some(Input::Address(object)))
            }
        };
        let rows: Rows = (0..ty.len()).map(element).collect();
        self.values.insert(value, rows.clone());
        rows
    }

    /// Appends a step that gives nothing.
    pub fn effect(&mut self, kind: Kind, sources: &[Row]) {
        let is_named = !matches!(kind, Kind::Compute(..) | Kind::Copy | Kind::FixedIf);
        if is_named && self.site.is_none() {
            self.site = Some(self.new_site(Role::Other));
        }
        let (sources, site) = (sources.iter().copied().collect(), self.site.unwrap_or_default());
        self.steps.push(Step { kind, sources, result: None, site, is_lasting: false });
    }

    pub fn step(&mut self, kind: Kind, sources: &[Row]) -> Row {
        self.effect(kind, sources);
        let row = self.inputs.push(None);
        self.steps.last_mut().expect("it was just added").result = Some(row);
        row
    }

    fn compute(&mut self, it: Elementwise, latitude: Latitude, sources: &[Row]) -> Row {
        let known = |index| match sources.get(index).map(|&row| self.inputs[row]) {
            Some(Some(Input::Constant(bits))) => Some(bits),
            input => input.is_none().then_some(0),
        };
        let is_plain = latitude == Latitude::Never && !it.from.is_float();
        if let (true, [Some(x), Some(y), Some(z)]) = (is_plain, [0, 1, 2].map(known))
            && let Ok(bits) = it.evaluate([x, y, z])
        {
            return self.constant(bits);
        }
        self.step(Kind::Compute(Computation::new(it, latitude)), sources)
    }

    /// An operation that has one result, on operands of a type.
    pub fn exact(&mut self, op: Op, ty: Scalar, sources: &[Row]) -> Row {
        let (from, to) = match op {
            Op::Compare(_) => (ty, Scalar::Bool),
            Op::Select => (Scalar::Bool, ty),
            _ => (ty, ty),
        };
        self.compute(Elementwise { op, from, to }, Latitude::Never, sources)
    }

    /// The same, where the second operand is a constant.
    pub fn exact_with(&mut self, op: Op, ty: Scalar, x: Row, bits: u64) -> Row {
        let y = self.constant(bits);
        self.exact(op, ty, &[x, y])
    }

    fn latitude(&self, it: Elementwise, result: Value) -> Latitude {
        let is_inexact = match it.op {
            Op::Math(_) => true,
            _ if self.floats == Floats::Relaxed => it.from.is_float() || it.to.is_float(),
            Op::Binary(Binary::FDiv) | Op::Unary(Unary::FSqrt) => match it.to {
                Scalar::F32 => self.floats != Floats::CorrectlyRounded,
                ty => ty == Scalar::F16,
            },
            _ => false,
        };
        match self.checked.licences.get(&result) {
            _ if is_inexact && it.op != Op::Select => Latitude::Always,
            Some(Licence::NoOverflow) => Latitude::OnOverflow,
            Some(Licence::Contraction) if it.to == Scalar::F32 => Latitude::OnRounding,
            Some(Licence::Contraction) => Latitude::Always,
            None => Latitude::Never,
        }
    }

    fn instruction(&mut self, inst: &Inst) {
        let kernel = &self.checked.kernel;
        (self.location, self.site) = (inst.location, None);
        let operands: Vec<Rows> = inst.operands.iter().map(|&value| self.rows(value)).collect();
        let flat = operands.iter().flatten().copied().collect::<Vec<Row>>();
        let ty = inst.result.map_or(Scalar::Bool.into(), |result| kernel.ty(result));
        let from = inst.operands.first().map_or(ty, |&first| kernel.ty(first)).element();
        let (mut rows, to) = (Rows::new(), ty.element());
        match inst.op {
            Op::Cast(Cast::ZExt, _) => rows.clone_from(&operands[0]),
            Op::Compare(_) | Op::Binary(Binary::Sub)
                if let Some(pointers) = self.provenance.in_one_object(&inst.operands) =>
            {
                let sources = pointers.map(|pointer| self.rows(pointer)[0]);
                rows.push(self.exact(inst.op, from, &sources));
            }
            Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Math(_) | Op::Compare(_) => {
                rows = self.elementwise(inst, &operands)
            }
            Op::Select | Op::Cast(..) | Op::Dot(_) => rows = self.elementwise(inst, &operands),
            Op::Offset => rows.push(self.exact(Op::Binary(Binary::Add), to.as_integer(), &flat)),
            Op::Bitcast => rows = self.bitcast(inst.operands[0], &operands[0], ty),
            Op::Extract | Op::Insert => rows = self.by_index(inst.op, &operands, from),
            Op::Generic | Op::Specific | Op::PointsTo(_) => {
                rows.push(self.cast_pointer(inst.op, [from, to], flat[0]))
            }
            Op::Atomic(op) => {
                let is_result_used = inst.result.is_some_and(|result| self.used.contains(&result));
                self.site = Some(self.new_site(Role::Atomic { op, is_result_used }));
                rows = self.access(inst, &operands);
            }
            Op::Load | Op::Store | Op::SubGroup(SubGroup::BlockRead) => {
                rows = self.access(inst, &operands)
            }
            Op::SubGroup(op) => rows.push(self.step(Kind::SubGroup(op, to), &flat)),
            Op::Query(query, axis) => rows.push(self.step(Kind::Query(query, axis), &[])),
            Op::Barrier(fenced) => self.effect(Kind::Barrier(fenced), &[]),
            Op::Fence(fenced) => self.effect(Kind::Fence(fenced), &[]),
            Op::Address(_) => {
                let object = self.object(inst.result.expect("it gives a pointer"));
                rows.push(self.inputs.push(Some(Input::Address(object))));
            }
            Op::Member(offset) => {
                let position = kernel.position_of(inst.operands[0]).expect("it is a parameter");
                let (offset, bytes) = (offset.into(), ty.bytes() as usize);
                rows.push(self.inputs.push(Some(Input::Argument { position, offset, bytes })));
            }
            Op::PrintArgument | Op::Print => {
                flat.iter().for_each(|&row| self.effect(Kind::Print, &[row]))
            }
            Op::Image(op) if op.action == ImageAction::Write => {
                self.flat.objects[ObjectId::new(op.parameter.into())].is_written = true;
                self.effect(Kind::Image(op, kernel.ty(inst.operands[1]).element(), 0), &flat);
            }
            Op::Image(op) => {
                rows.extend((0..ty.len()).map(|part| self.step(Kind::Image(op, to, part), &flat)))
            }
            Op::Check(number) => rows = self.check(number, inst, &operands, ty),
            Op::Call(_) | Op::Yield => unreachable!("calls have been inlined"),
        }
        self.values.extend(inst.result.map(|result| (result, rows)));
    }

    fn elementwise(&mut self, inst: &Inst, operands: &[Rows]) -> Rows {
        let (kernel, result) = (&self.checked.kernel, inst.result.expect("it gives a value"));
        let (from, ty) = (kernel.ty(inst.operands[0]).element(), kernel.ty(result));
        let it = Elementwise { op: inst.op, from, to: ty.element() };
        let count = if let Op::Math(function) = inst.op { function.arity() } else { 3 };
        let latitude = self.latitude(it, result);
        let element = |index: usize| {
            // A scalar beside vectors goes with each of their elements.
            let sources = operands.iter().take(count).map(|rows| rows[index.min(rows.len() - 1)]);
            self.compute(it, latitude, &sources.collect::<Rows>())
        };
        (0..ty.len()).map(element).collect()
    }

    fn bitcast(&mut self, value: Value, rows: &Rows, ty: Type) -> Rows {
        let (from, to) = (self.checked.kernel.ty(value).element(), ty.element());
        let mut pieces = rows.clone();
        // Which NaN it is, and where most objects lie, is the compiler's choice.
        for piece in &mut pieces {
            let condition = match (from, to) {
                _ if from.is_float() => self.exact(Op::Compare(Compare::FEq), from, &[*piece; 2]),
                (Scalar::Pointer(_), Scalar::Pointer(_)) => continue,
                (Scalar::Pointer(_), _) if !self.is_in_argument(value) => self.constant(0),
                _ => continue,
            };
            *piece = self.step(Kind::FixedIf, &[*piece, condition]);
        }
        let [shl, lshr, and, or] =
            [Binary::Shl, Binary::LShr, Binary::And, Binary::Or].map(Op::Binary);
        let (from_bits, to_bits) = (from.bits() as usize, to.bits() as usize);
        let element = |index: usize| {
            let (first, skipped) = (index * to_bits / from_bits, index * to_bits % from_bits);
            if to_bits < from_bits {
                let lowered = self.exact_with(lshr, Scalar::I64, pieces[first], skipped as u64);
                return self.exact_with(and, Scalar::I64, lowered, to.mask());
            }
            (1..to_bits / from_bits).fold(pieces[first], |low, part| {
                let distance = (part * from_bits) as u64;
                let high = self.exact_with(shl, Scalar::I64, pieces[first + part], distance);
                self.exact(or, Scalar::I64, &[low, high])
            })
        };
        (0..ty.len()).map(element).collect()
    }

    /// `extract` and `insert`, on elements of `ty`.
    fn by_index(&mut self, op: Op, operands: &[Rows], ty: Scalar) -> Rows {
        let (mut vector, index) = (operands[0].clone(), operands[operands.len() - 1][0]);
        if let Some(Input::Constant(index)) = self.inputs[index]
            && let Some(slot) = vector.get_mut(index as usize)
        {
            if op == Op::Extract {
                return Rows::from_iter([*slot]);
            }
            *slot = operands[1][0];
            return vector;
        }
        let number = self.flat.checks.len() as u32;
        self.flat.checks.push(Check::Subscript { array: String::new(), len: vector.len() as u32 });
        self.effect(Kind::Subscript(number), &[index]);
        let mut chosen = vector[0];
        for (position, slot) in (0..).zip(&mut vector) {
            let is_it = self.exact_with(Op::Compare(Compare::Eq), Scalar::I32, index, position);
            match op {
                Op::Extract => chosen = self.exact(Op::Select, ty, &[is_it, *slot, chosen]),
                _ => *slot = self.exact(Op::Select, ty, &[is_it, operands[1][0], *slot]),
            }
        }
        if op == Op::Extract { Rows::from_iter([chosen]) } else { vector }
    }

    fn check(&mut self, number: u32, inst: &Inst, operands: &[Rows], ty: Type) -> Rows {
        let sources = operands.iter().flatten().copied().collect::<Vec<Row>>();
        let kind = match self.checked.checks[number as usize] {
            Check::Member { .. } => return operands[0].clone(),
            Check::Unset(ref name) => return self.unset(name, ty),
            Check::FixedIf => {
                let conditions = &operands[1];
                let pairs = operands[0].iter().zip(conditions.iter().cycle());
                return pairs.map(|(&x, &holds)| self.step(Kind::FixedIf, &[x, holds])).collect();
            }
            Check::Copy(bytes) => {
                let ends = [self.written(inst.operands[0]), self.target(inst.operands[1])];
                return Rows::from_iter([self.step(Kind::AsyncCopy(bytes, ends), &sources)]);
            }
            Check::Forget => {
                let origin = self.checked.kernel.origin(inst.operands[0]);
                let Origin::Array { bytes, .. } = origin else { return Rows::new() };
                Kind::Clear(self.target(inst.operands[0]), bytes)
            }
            Check::Subscript { .. } => Kind::Subscript(number),
            Check::Aligned(bytes) => Kind::Aligned(bytes),
            Check::Wait => Kind::Wait,
            Check::SubGroupBarrier(fenced) => Kind::SubGroupBarrier(fenced),
        };
        self.effect(kind, &sources);
        Rows::new()
    }

    fn leave(&mut self, block: Block, loops: &Loops) {
        let kernel = &self.checked.kernel;
        let data = &kernel.blocks[block];
        // A terminator has no place of its own.
        let (chooser, backwards) = (data.terminator.chooser(), data.insts.iter().rev());
        let decides =
            backwards.clone().find(|inst| inst.result.is_some() && inst.result == chooser);
        let location = decides.into_iter().chain(backwards).find_map(|inst| inst.location);
        (self.location, self.site) = (location.or(self.location), None);
        let sources = chooser.map(|value| self.rows(value)).unwrap_or_default();
        self.effect(Kind::Leave, &sources);
        self.flat.blocks[block].steps = std::mem::take(&mut self.steps);

        let cases = match &data.terminator {
            Terminator::Branch { .. } => &[1][..],
            Terminator::Switch { cases, .. } => cases,
            Terminator::Return | Terminator::Jump(_) => &[],
        };
        for (index, edge) in data.terminator.edges().iter().enumerate() {
            let mut pairs = Vec::new();
            for (phi, argument) in kernel.copies(edge) {
                pairs.extend(self.rows(phi).into_iter().zip(self.rows(argument)));
            }
            pairs.retain(|(to, from)| to != from);
            // They happen all at once, so one that is overwritten is first set aside.
            let overwritten: FxHashSet<Row> = pairs.iter().map(|&(to, _)| to).collect();
            for (_, from) in pairs.iter_mut().filter(|(_, from)| overwritten.contains(from)) {
                *from = self.step(Kind::Copy, &[*from]);
            }
            for (to, from) in pairs {
                self.effect(Kind::Copy, &[from]);
                let copy = self.steps.last_mut().expect("it was just added");
                (copy.result, copy.is_lasting) = (Some(to), true);
            }
            let (case, turn) = (cases.get(index).copied(), loops.turn(block, edge.target));
            let copies = std::mem::take(&mut self.steps);
            self.flat.blocks[block].edges.push(Edge { case, copies, turn });
        }
    }
}
