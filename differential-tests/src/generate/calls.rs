//! Functions, and calls of them.
//!
//! A function is generated as a kernel is, and gets a part of its caller's output for its own.

use std::mem::replace;

use genlab_ir::{Binary, Block, Feature, Function, Inst, Kernel, Op, Scalar, Space, Type, Value};

use super::control::Flow;
use super::layout::{Layout, OWN_BYTES};
use super::{Generator, Spread};

/// What a parameter is for.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Input,
    Output,
    Noise,
    /// A generic pointer to something that the caller owns.
    Own,
    Data(Type, Spread),
}

/// What a caller must know of a function.
#[derive(Clone)]
pub(super) struct Callee {
    roles: Vec<Role>,
    output_bytes: u32,
}

impl Generator<'_> {
    /// Adds a function, which may call those before it. The kernel must have no code yet.
    pub(super) fn add_function(&mut self) {
        let roles = self.any_roles();
        let mut body = Kernel::new("");
        let parameters = roles.iter().enumerate().map(|(position, role)| {
            let ty = match *role {
                Role::Input | Role::Output => Scalar::Pointer(Space::Global).into(),
                Role::Own => Scalar::Pointer(Space::Generic).into(),
                Role::Noise => Scalar::I32.into(),
                Role::Data(ty, _) => ty,
            };
            (*role, body.add_parameter(&format!("p{position}"), ty, None))
        });
        let parameters: Vec<(Role, Value)> = parameters.collect();
        let of = |wanted| {
            parameters.iter().filter(move |&&(role, _)| role == wanted).map(|&(_, value)| value)
        };
        let [input, output, noise] = [Role::Input, Role::Output, Role::Noise]
            .map(|role| of(role).next().expect("each function has it"));
        let kernel = replace(&mut self.kernel, body);
        let layout = replace(&mut self.memory, Layout::new(input, output));
        // It may be called from within loops, and by some lanes alone.
        self.flow.loops += 1;
        self.flow.is_converged = false;

        let n = self.builder().load(input, Scalar::I32);
        (self.noise, self.values) =
            (vec![n, noise], vec![(n, Spread::Uniform), (noise, Spread::PerLane)]);
        for &(role, value) in &parameters {
            if let Role::Data(_, spread) = role {
                self.add_variable(value, spread);
            }
        }
        self.prepare_own_memory();
        self.memory.own.extend(of(Role::Own));
        let statements = self.choices.between(1, self.profile.statements.min(6));
        self.stretch(statements, false);
        self.observe_records();
        let given = self
            .choices
            .percent(85)
            .then(|| self.state.swap_remove(0))
            .map(|(variable, _)| self.read(variable));
        self.observe_state();
        given
            .into_iter()
            .for_each(|value| self.kernel.append(self.block, Op::Yield, &[value], None));

        let result = given.map(|value| self.kernel.ty(value));
        self.finish_body();
        let packs = self.profile.has(Feature::Structs) && self.choices.percent(70);
        let packed = if packs { self.choices.between(2, roles.len()) } else { 0 };
        self.functions.push(Function { body: replace(&mut self.kernel, kernel), result, packed });
        self.callees
            .push(Callee { roles, output_bytes: replace(&mut self.memory, layout).sizes().stride });
        (self.block, self.flow) = (Block::ENTRY, Flow::new(&self.profile));
        self.state.clear();
        self.values.clear();
    }

    fn any_roles(&mut self) -> Vec<Role> {
        let mut roles = vec![Role::Input, Role::Output, Role::Noise];
        roles.extend(self.profile.has(Feature::GenericPointers).then_some(Role::Own));
        for _ in 0..self.choices.between(1, Inst::MAX_OPERANDS - roles.len()) {
            let role = Role::Data(self.any_type(), self.any_spread());
            roles.insert(roles.len() - self.choices.between(0, roles.len()), role);
        }
        roles
    }

    pub(super) fn call(&mut self) {
        let position = self.callees.len() - 1 - self.choices.below(self.callees.len());
        let Callee { roles, output_bytes } = self.callees[position].clone();
        let argument = |role| match role {
            Role::Input => self.memory.inputs[0],
            Role::Output => self.fresh_output(output_bytes, OWN_BYTES),
            Role::Own => self.any_generic(),
            Role::Noise => {
                let (noise, salt) = (self.noise(Spread::PerLane), self.choices.word());
                self.builder().binary_with(Binary::Add, noise, salt)
            }
            Role::Data(ty, spread) => self.loose_operand(ty, spread, 1),
        };
        let (arguments, op) =
            (Vec::from_iter(roles.into_iter().map(argument)), Op::Call(position as u8));
        match self.functions[position].result {
            Some(ty) => {
                let result = self.builder().inst(op, &arguments, ty);
                self.keep(result, Spread::PerLane);
            }
            None => self.kernel.append(self.block, op, &arguments, None),
        }
    }
}
