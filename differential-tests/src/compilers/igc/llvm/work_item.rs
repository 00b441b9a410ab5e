//! One work-item, and what each instruction does to it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::{self, Memory, PRIVATE, Place};
use super::order::Order;
use super::syntax::{Function, Instruction, Op, Operand, Value};
use super::types::{Type, mask, signed};
use super::{Leaves, Result, UNDEFINED, arithmetic, wide};
use crate::compilers::Poison;

/// The compiler lays out private arrays itself from address 0, so its `alloca`s start well above.
const STACK: u64 = 1 << 30;

/// What all work-items share.
pub(super) struct Program<'m> {
    pub functions: FxHashMap<&'m str, Result<(&'m Function<'m>, Order)>>,
    pub globals: FxHashMap<&'m str, u64>,
    pub global_size: [u32; 3],
    pub group_size: [u32; 3],
    pub sub_group_size: u32,
    pub poison: Poison,
}

struct Frame<'m> {
    function: &'m Function<'m>,
    order: &'m Order,
    values: Vec<Leaves>,
    /// The values that are `poison` in any element, in a strict run.
    poisoned: FxHashSet<usize>,
    block: usize,
    /// Its place in the [`Order`].
    rank: usize,
    next: usize,
}

pub(super) struct WorkItem<'m> {
    pub program: &'m Program<'m>,
    pub group_id: [u32; 3],
    pub local_id: [u32; 3],
    /// Its position in its sub-group.
    pub lane: u32,
    pub is_at_barrier: bool,
    /// The numbers of its group and of itself, in the launch.
    owners: [u64; 2],
    frames: Vec<Frame<'m>>,
    stack: u64,
}

impl<'m> WorkItem<'m> {
    /// One that has yet to [`Self::enter`] its kernel.
    pub fn new(program: &'m Program<'m>, group: u64, item: u32) -> Self {
        let Program { global_size, group_size, sub_group_size, .. } = *program;
        let coordinates = |index: u64, [x, y, _]: [u32; 3]| {
            let [x, y] = [x, y].map(u64::from);
            [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
        };
        Self {
            program,
            group_id: coordinates(
                group,
                [0, 1, 2].map(|axis| global_size[axis] / group_size[axis]),
            ),
            local_id: coordinates(item.into(), group_size),
            lane: item % sub_group_size,
            is_at_barrier: false,
            owners: [group, group << 32 | u64::from(item)],
            frames: Vec::new(),
            stack: STACK,
        }
    }

    pub fn enter(&mut self, name: &str, arguments: Vec<Leaves>, memory: &mut Memory) -> Result<()> {
        let found = self.program.functions.get(name).ok_or(format!("the function `{name}`"))?;
        let (function, order) = found.as_ref().map_err(Clone::clone)?;
        let mut values = vec![Vec::new(); function.names];
        for (parameter, mut argument) in function.parameters.iter().zip(arguments) {
            if let Some(ty) = &parameter.by_value {
                let original = self.place(parameter.ty.space(), scalar(&argument)?, memory)?;
                argument = vec![self.allocate(ty.size())];
                let bytes = memory.read(original, ty.size());
                memory.write(self.place(PRIVATE, argument[0], memory)?, &bytes);
            }
            values[parameter.number] = argument;
        }
        self.frames.push(Frame {
            function,
            order,
            values,
            poisoned: FxHashSet::default(),
            block: function.entry,
            rank: 0,
            next: 0,
        });
        Ok(())
    }

    fn allocate(&mut self, bytes: u64) -> u128 {
        let address = self.stack;
        self.stack += bytes.next_multiple_of(256);
        address.into()
    }

    pub fn place(&self, space: u32, pointer: u128, memory: &Memory) -> Result<Place> {
        memory.place(space, pointer, self.owners)
    }

    /// How far it has come. The least runs first.
    pub fn position(&self) -> Vec<(usize, usize)> {
        self.frames.iter().map(|frame| (frame.rank, frame.next)).collect()
    }

    /// `None` once it has ended.
    pub fn instruction(&self) -> Option<&'m Instruction<'m>> {
        self.frames.last().and_then(|frame| frame.function.instructions.get(frame.next))
    }

    pub fn value(&self, operand: &Operand) -> Result<Leaves> {
        match &operand.value {
            Value::Local(number) => {
                let value = self.frames.last().map(|frame| &frame.values[*number]);
                value
                    .filter(|value| !value.is_empty())
                    .cloned()
                    .ok_or("a use before its definition".into())
            }
            Value::Global(name) => {
                let address = self.program.globals.get(name).ok_or(format!("`@{name}`"))?;
                Ok(vec![u128::from(*address)])
            }
            Value::Literal(leaves) => Ok(leaves.clone()),
            Value::Aggregate(members) => Ok(self.values(members)?.concat()),
            Value::Expression(expression) => {
                compute(expression, self.values(&expression.operands)?)
            }
        }
    }

    pub fn values(&self, operands: &[Operand]) -> Result<Vec<Leaves>> {
        operands.iter().map(|operand| self.value(operand)).collect()
    }

    /// Ends the instruction at hand with a result.
    pub fn finish(&mut self, result: Leaves) {
        let number = self.instruction().and_then(|instruction| instruction.result);
        if let Some(frame) = self.frames.last_mut() {
            number.into_iter().zip([result]).for_each(|(at, result)| frame.values[at] = result);
            (frame.next, frame.rank) = (frame.next + 1, frame.order.rank(frame.block));
        }
    }

    pub fn step(&mut self, instruction: &Instruction, memory: &mut Memory) -> Result<()> {
        let Instruction { op, ty, operands, .. } = instruction;
        let mut values = self.values(operands)?;
        if self.program.poison == Poison::Spoils {
            self.follow_poison(instruction, &mut values);
        }
        let result = match (op, &values[..]) {
            (Op::Alloca, count) => {
                let count = count.first().map_or(Ok(1), |count| scalar(count))?;
                vec![self.allocate(ty.size() * u64::from(count as u32))]
            }
            (Op::Load, [pointer]) => {
                memory.load(self.place(operands[0].ty.space(), scalar(pointer)?, memory)?, ty)
            }
            (Op::Store, [value, pointer]) => {
                memory.store(
                    self.place(operands[1].ty.space(), scalar(pointer)?, memory)?,
                    ty,
                    value,
                );
                Vec::new()
            }
            (Op::Call(name), _) if self.program.functions.contains_key(name) => {
                let poisoned: Vec<_> =
                    operands.iter().map(|operand| self.is_poisoned(operand)).collect();
                self.enter(name, values, memory)?;
                let parameters =
                    self.frames.last().map_or(&[][..], |frame| &frame.function.parameters);
                parameters
                    .iter()
                    .zip(poisoned)
                    .for_each(|(one, is)| self.set_poisoned(one.number, is));
                return Ok(());
            }
            (Op::Call(name), _) => self.intrinsic(name, instruction, &values, memory)?,
            (Op::Branch(targets), _) => {
                let case = (1..values.len()).find(|&case| values[case] == values[0]);
                return self.jump(targets[case.unwrap_or(0)]);
            }
            (Op::Return, _) => {
                let is_poisoned = operands.iter().any(|operand| self.is_poisoned(operand));
                self.frames.pop();
                let call = self.instruction().and_then(|call| call.result);
                call.into_iter().for_each(|number| self.set_poisoned(number, is_poisoned));
                values.pop().unwrap_or_default()
            }
            (Op::Unreachable, _) => {
                self.frames.clear();
                Vec::new()
            }
            _ => compute(instruction, values)?,
        };
        self.finish(result);
        Ok(())
    }

    fn is_poisoned(&self, operand: &Operand) -> bool {
        let Value::Local(number) = operand.value else { return false };
        self.frames.last().is_some_and(|frame| frame.poisoned.contains(&number))
    }

    fn set_poisoned(&mut self, number: usize, is_poisoned: bool) {
        if let Some(Frame { poisoned, .. }) = self.frames.last_mut() {
            _ = if is_poisoned { poisoned.insert(number) } else { poisoned.remove(&number) };
        }
    }

    /// Passes `poison` on to the result, or spoils the operands where it has an effect.
    fn follow_poison(&mut self, instruction: &Instruction, values: &mut [Leaves]) {
        let Instruction { result, op, ty, operands, promises } = instruction;
        let poisoned: Vec<_> = operands.iter().map(|operand| self.is_poisoned(operand)).collect();
        let is_poison = match (op, &mut *values) {
            (Op::Elementwise("freeze"), _) => false,
            (Op::Select, [condition, ..]) => {
                poisoned[0]
                    || condition.iter().any(|&holds| poisoned[if holds == 1 { 1 } else { 2 }])
            }
            (Op::Elementwise(name), [x, y]) => {
                let mut pairs = x.iter().zip(&*y);
                poisoned.contains(&true)
                    || pairs
                        .any(|(&x, &y)| arithmetic::is_poison(name, promises, ty.bits(), [x, y]))
            }
            (Op::Branch(_), [chooser, first, ..]) if poisoned[0] => {
                let flipped = vec![first[0] ^ 1];
                *chooser = if chooser == first { flipped } else { first.clone() };
                false
            }
            _ => poisoned.contains(&true),
        };
        let is_store = matches!(op, Op::Store)
            || matches!(op, Op::Call(name) if name.contains("store") || name.contains("atomic"));
        for position in (0..values.len()).filter(|&position| is_store && poisoned[position]) {
            values[position]
                .iter_mut()
                .for_each(|leaf| *leaf ^= mask(operands[position].ty.bits()));
        }
        result.iter().for_each(|&number| self.set_poisoned(number, is_poison));
    }

    fn jump(&mut self, target: usize) -> Result<()> {
        let Some(&Frame { function, block, .. }) = self.frames.last() else { return Ok(()) };
        let (start, mut copies) =
            (*function.starts.get(&target).ok_or("a jump to no block")?, Vec::new());
        for Instruction { op, result, operands, .. } in &function.instructions[start..] {
            let (Op::Phi(blocks), Some(phi)) = (op, result) else { break };
            let edge =
                blocks.iter().position(|&from| from == block).ok_or("a phi lacks an edge")?;
            copies.push((*phi, self.value(&operands[edge])?, self.is_poisoned(&operands[edge])));
        }
        copies.iter().for_each(|&(phi, _, is_poisoned)| self.set_poisoned(phi, is_poisoned));
        if let Some(frame) = self.frames.last_mut() {
            (frame.block, frame.next) = (target, start + copies.len());
            frame.rank = frame.order.after_jump(block, target);
            copies.into_iter().for_each(|(phi, value, _)| frame.values[phi] = value);
        }
        Ok(())
    }
}

pub(super) fn scalar(value: &[u128]) -> Result<u128> {
    if let &[scalar] = value { Ok(scalar) } else { Err("a vector in place of a scalar".into()) }
}

/// An operand that is a scalar goes with every element.
pub(super) fn elementwise(name: &str, from: &Type, to: &Type, values: &[Leaves]) -> Option<Leaves> {
    if wide::is_wide(from) || wide::is_wide(to) {
        return wide::apply(name, from, to, values);
    }
    let element = |at: usize| {
        let operands = values.iter().map(|value| value.get(at).or(value.first()).copied());
        arithmetic::apply(name, from, to, &operands.collect::<Option<Vec<_>>>()?)
    };
    (0..values.first()?.len()).map(element).collect()
}

/// An instruction whose result depends on its operands alone.
fn compute(instruction: &Instruction, mut values: Vec<Leaves>) -> Result<Leaves> {
    let Instruction { op, ty, operands, .. } = instruction;
    let from = &operands.first().ok_or("an instruction without operands")?.ty;
    let element = |vector: &[u128], index: u128| {
        vector.get(index as usize).copied().unwrap_or(UNDEFINED & mask(from.bits()))
    };
    let member = |path| ty.follow(path).ok_or("no such member");
    Ok(match (op, &mut values[..]) {
        (Op::Elementwise("addrspacecast"), [pointers]) => {
            pointers.iter().map(|&pointer| memory::cast(pointer, from, ty)).collect()
        }
        (Op::Elementwise(name), values) => {
            elementwise(name, from, ty, values).ok_or(format!("`{name}`"))?
        }
        (Op::Bitcast, [value]) => memory::reinterpret(value, from, ty),
        (Op::Select, [condition, taken, other]) => {
            let conditions = condition.iter().cycle().zip(taken.iter().zip(&*other));
            conditions
                .map(|(&holds, (&taken, &other))| if holds == 1 { taken } else { other })
                .collect()
        }
        (Op::ExtractElement, [vector, index]) => vec![element(vector, scalar(index)?)],
        (Op::InsertElement, [vector, value, index]) => {
            if let Some(element) = vector.get_mut(scalar(index)? as usize) {
                *element = scalar(value)?;
            }
            std::mem::take(vector)
        }
        (Op::Shuffle, [left, right, indices]) => {
            left.append(right);
            indices.iter().map(|&index| element(left, index)).collect()
        }
        (Op::ExtractValue(path), [whole]) => {
            let (first, ty) = member(path)?;
            whole.iter().copied().skip(first).take(ty.leaves().len()).collect()
        }
        (Op::InsertValue(path), [whole, part]) => {
            whole.iter_mut().skip(member(path)?.0).zip(part).for_each(|(old, new)| *old = *new);
            std::mem::take(whole)
        }
        (Op::ElementPointer, [pointer, indices @ ..]) => {
            let array = Type::Array(0, ty.clone().into());
            let (mut address, mut ty) = (scalar(pointer)?, &array);
            for (index, operand) in indices.iter().zip(&operands[1..]) {
                let index = signed(scalar(index)?, operand.ty.bits()) as usize;
                address += u128::from(ty.offset_of(index));
                ty = ty.member(index).ok_or("no such member")?;
            }
            vec![address & mask(from.bits())]
        }
        _ => return Err("an instruction with the wrong operands".into()),
    })
}
