//! A kernel as OpenCL C 1.2, with the extensions that it needs.
//!
//! The text means what the IR means, wherever the interpreter does not trap, and needs no build
//! option to do so:
//! - Integers are unsigned, and narrow ones are cut back after promotion, so nothing overflows.
//! - A pointer is an integer until it is used, so none ever points outside its object (`memory`).
//! - An access is aligned only to its element, and may alias any other to its object (`plain`).
//! - Floats are never contracted, and what OpenCL may approximate is computed in `double`. A device
//!   without that type needs [an option](OpenClSource::build_option) in its place.
//! - Generic pointers, float atomics and dot products need OpenCL C 2.0, which is an option too.
//! - Control flow is `goto`, so any graph can be written (`control`).

mod arithmetic;
mod calls;
mod control;
mod devices;
mod extensions;
mod in_place;
mod memory;
mod names;
mod plain;
mod prelude;
mod spelling;
mod structs;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use cranelift_entity::SecondaryMap;

use crate::analysis::Cfg;
use crate::{
    Binary, BlockData, Feature, Function, Inst, Kernel, Op, Provided, Scalar, Space, Unary, Value,
};
use memory::Roots;
use prelude::Definition;
use spelling::grouped;

/// A value with one use is written in place, unless its expression is longer than this.
const LONGEST_IN_PLACE: usize = 64;
/// Dot products would build without it, but as plain arithmetic. A kernel would then be other code
/// alone than beside one that needs the version.
const FROM_VERSION_2: [Feature; 3] =
    [Feature::GenericPointers, Feature::FloatAtomics, Feature::DotProducts];

/// An OpenCL C file of any number of kernels. It prints as its text.
#[derive(Clone, Debug, Default)]
pub struct OpenClSource {
    lacks_doubles: bool,
    needs_exact_division: bool,
    needs_version_2: bool,
    prelude: BTreeSet<Definition>,
    kernels: String,
}

impl OpenClSource {
    /// An empty one, for a device that has doubles, as by default, or for one that has none.
    pub fn new(has_doubles: bool) -> Self {
        Self { lacks_doubles: !has_doubles, ..Self::default() }
    }

    /// The options that it must be built with. Only quotients and roots without doubles, generic
    /// pointers, float atomics and dot products need any.
    pub fn build_option(&self) -> Option<&'static str> {
        match (self.needs_exact_division, self.needs_version_2) {
            (false, false) => None,
            (true, false) => Some("-cl-fp32-correctly-rounded-divide-sqrt"),
            (false, true) => Some("-cl-std=CL2.0 -cl-uniform-work-group-size"),
            (true, true) => Some(
                "-cl-fp32-correctly-rounded-divide-sqrt -cl-std=CL2.0 -cl-uniform-work-group-size",
            ),
        }
    }

    /// Appends a verified kernel as `name`, and gives what OpenCL C lets it be called.
    pub fn add(&mut self, name: &str, kernel: &Kernel) -> String {
        let (name, kernel) = (names::identifier(name), &*kernel.with_portable_calls());
        let mut ops = kernel.bodies().flat_map(Kernel::insts).map(|inst| inst.op);
        self.needs_exact_division |= self.lacks_doubles
            && ops.any(|op| matches!(op, Op::Binary(Binary::FDiv) | Op::Unary(Unary::FSqrt)));
        let widest = if self.lacks_doubles { Scalar::F32 } else { Scalar::F64 };
        let extensions = kernel.extensions();
        self.needs_version_2 |= !kernel.globals.is_empty()
            || FROM_VERSION_2.into_iter().any(|feature| extensions.has(feature));
        let unit = Unit { name: &name, functions: &kernel.functions, widest };
        let functions = kernel.functions.iter().enumerate().map(|(position, function)| {
            Writer::new(&function.body, unit, &mut self.prelude).function(position)
        });
        let mut functions: String = functions.collect();
        if !kernel.globals.is_empty() {
            let bytes: String = kernel.globals.iter().map(|byte| format!("{byte},")).collect();
            let aligned = "__attribute__((aligned(128)))";
            functions.insert_str(
                0,
                &format!("global uchar ir_{name}_globals[] {aligned} = {{{bytes}}};\n"),
            );
        }
        self.kernels += &Writer::new(kernel, unit, &mut self.prelude).kernel(&functions);
        name
    }
}

impl fmt::Display for OpenClSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.build_option().iter().try_for_each(|option| writeln!(f, "// Build with {option}."))?;
        self.prelude.iter().try_for_each(|definition| writeln!(f, "{definition}"))?;
        f.write_str(&self.kernels)
    }
}

/// What a kernel and its functions share.
#[derive(Clone, Copy)]
struct Unit<'a> {
    name: &'a str,
    functions: &'a [Function],
    /// The widest float that the device has.
    widest: Scalar,
}

/// Writes one kernel or function.
struct Writer<'a> {
    kernel: &'a Kernel,
    unit: Unit<'a>,
    /// What leaves it, where no `yield` has.
    exit: String,
    /// The instruction that defines each value.
    sources: SecondaryMap<Value, Option<&'a Inst>>,
    cfg: Cfg,
    prelude: &'a mut BTreeSet<Definition>,
    roots: Roots,
    is_function: bool,
    /// The buffers that are accessed as one type.
    plain: BTreeSet<Value>,
    /// Each value's name, or the expression that stands for it.
    texts: SecondaryMap<Value, String>,
    uses: SecondaryMap<Value, u32>,
    variables: usize,
}

impl<'a> Writer<'a> {
    fn new(kernel: &'a Kernel, unit: Unit<'a>, prelude: &'a mut BTreeSet<Definition>) -> Self {
        let cfg = Cfg::new(kernel);
        let mut uses = SecondaryMap::new();
        kernel.uses().for_each(|value| uses[value] += 1);
        let roots = Roots::new(kernel, &cfg);
        let (mut sources, texts, exit) =
            (SecondaryMap::new(), SecondaryMap::new(), "return;".into());
        for inst in kernel.insts() {
            inst.result.into_iter().for_each(|result| sources[result] = Some(inst));
        }
        let (is_function, plain, variables) = (false, BTreeSet::new(), 0);
        Self {
            kernel,
            unit,
            exit,
            sources,
            cfg,
            prelude,
            roots,
            is_function,
            plain,
            texts,
            uses,
            variables,
        }
    }

    /// The kernel, in one paragraph with the text of its functions.
    fn kernel(mut self, functions: &str) -> String {
        let (name, parameters) = (self.unit.name, self.parameters().join(", "));
        let (tables, body) = self.body();
        let group =
            self.kernel.group_size.map(|[x, y, z]| format!("reqd_work_group_size({x}, {y}, {z})"));
        let sub_group =
            self.kernel.sub_group_size.map(|size| format!("intel_reqd_sub_group_size({size})"));
        let required: Vec<_> = group.into_iter().chain(sub_group).collect();
        let required = match &required[..] {
            [] => String::new(),
            all => format!("__attribute__(({}))\n", all.join(", ")),
        };
        format!("\n{tables}{functions}{required}kernel void {name}({parameters}) {{\n{body}}}\n")
    }

    /// The tables, and what stands between the braces.
    fn body(&mut self) -> (String, String) {
        let kernel = self.kernel;
        self.prelude.insert(Definition::Opening);
        // Quotients and roots are scaled by products.
        let multiplies = |inst: &Inst| {
            matches!(inst.op, Op::Binary(Binary::FMul | Binary::FDiv) | Op::Unary(Unary::FSqrt))
        };
        self.prelude.extend(kernel.insts().any(multiplies).then_some(Definition::NoContraction));
        self.plain = self.plain_buffers();
        let (tables, mut body) = self.objects();
        let mut phis = BTreeMap::<_, Vec<_>>::new();
        for phi in kernel.blocks.values().flat_map(|block| block.phis.iter().copied()) {
            let name = self.name(phi);
            phis.entry(self.type_name(kernel.ty(phi))).or_default().push(name);
        }
        for (ty, names) in &phis {
            body.extend(names.chunks(16).map(|names| format!("{ty} {};", names.join(", "))));
        }
        body.extend(self.control_flow());
        (tables, body.iter().map(|line| format!("    {line}\n")).collect())
    }

    /// Names the parameters, and gives their declarations.
    fn parameters(&mut self) -> Vec<String> {
        let (mut taken, mut declarations) = (BTreeSet::new(), Vec::new());
        for parameter in self.kernel.parameters() {
            let mut name = names::identifier(&parameter.name);
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            let ty = self.kernel.ty(parameter.value);
            declarations.push(match ty.space().filter(|&space| space != Space::Generic) {
                _ if let Some(opaque) = parameter.opaque() => format!("{opaque} {name}"),
                _ if let Some(size) = parameter.size => {
                    let declaration = format!("struct {{ uchar bytes[{size}]; }} {name}");
                    name += ".bytes[0]";
                    declaration
                }
                Some(space) => {
                    format!("{space} {} *{name}", names::pointee(parameter.source_type.as_deref()))
                }
                None => format!("{} {name}", self.type_name(ty)),
            });
            self.texts[parameter.value] = name;
        }
        declarations
    }

    /// Gives a value a variable.
    fn name(&mut self, value: Value) -> String {
        self.variables += 1;
        self.texts[value] = format!("v{}", self.variables);
        self.texts[value].clone()
    }

    /// The statements for a block's instructions.
    fn instructions(&mut self, block: &BlockData) -> Vec<String> {
        let (mut lines, mut printed) = (Vec::new(), String::new());
        for (inst, is_movable) in block.insts.iter().zip(self.movable(block)) {
            if let Op::PrintArgument | Op::Print = inst.op {
                let text = self.printed(inst.operands[0]);
                match inst.op {
                    Op::Print => {
                        lines.push(format!("printf({text}{});", std::mem::take(&mut printed)))
                    }
                    _ => printed += &format!(", {text}"),
                }
                continue;
            }
            let expression = self.expression(inst);
            let Some(result) = inst.result.filter(|&r| self.uses[r] > 0 || !inst.op.has_effect())
            else {
                lines.push(format!("{expression};"));
                continue;
            };
            if is_movable && expression.len() <= LONGEST_IN_PLACE {
                self.texts[result] = expression;
                continue;
            }
            let ty = self.type_name(self.kernel.ty(result));
            let mut line = format!("{ty} {} = {expression};", self.name(result));
            if let (Op::Insert, &[_, element, index]) = (inst.op, &inst.operands[..]) {
                line += &format!(" {} = {};", self.indexed(result, index), self.value(element));
            }
            lines.push(line);
        }
        lines
    }

    fn expression(&mut self, inst: &Inst) -> String {
        match (inst.op, &inst.operands[..], inst.result) {
            (Op::Barrier(fenced), ..) => format!("barrier({})", spelling::fence_flags(fenced)),
            (Op::Fence(fenced), ..) => format!("mem_fence({})", spelling::fence_flags(fenced)),
            (Op::Query(query, axis), ..) => spelling::query(query, axis),
            (Op::Store, &[pointer, value], _) => self.store(pointer, value),
            (Op::Load, &[pointer], Some(result)) => self.load(pointer, self.kernel.ty(result)),
            (Op::Atomic(op), &[pointer, ref data @ ..], _) => self.atomic(op, pointer, data),
            (Op::Offset, &[pointer, bytes], Some(result)) => self.offset(pointer, bytes, result),
            (Op::Call(function), arguments, _) => self.call(function.into(), arguments),
            (Op::Member(offset), &[whole], Some(result)) => {
                let (ty, first) = (self.kernel.ty(result), self.value(whole));
                let byte = |index| {
                    format!("(uint)(&{first})[{}] << {}", u32::from(offset) + index, 8 * index)
                };
                format!(
                    "({})({})",
                    self.type_name(ty),
                    Vec::from_iter((0..ty.bytes()).map(byte)).join(" | ")
                )
            }
            (Op::Image(op), ..) => self.image(op, inst),
            (Op::Address(Provided::Globals), ..) => format!("(ulong)ir_{}_globals", self.unit.name),
            // OpenCL C has no name for it, so this does not compile.
            (Op::Address(Provided::Prints), ..) => "ir_printf_buffer".into(),
            (Op::Yield, &[x], _) => format!("return {}", self.value(x)),
            (Op::Dot(op), &[x, y, sum], _) => self.dot(op, [x, y, sum]),
            (Op::Generic, &[pointer], _) => self.generic(pointer),
            (Op::Specific, &[pointer], Some(result)) => {
                self.specific(pointer, self.kernel.ty(result))
            }
            (Op::Math(function), operands, Some(result)) => {
                self.elementwise(inst.op, &operands[..function.arity()], self.kernel.ty(result))
            }
            (Op::PointsTo(space), &[pointer], _) => {
                format!("to_{space}({}) != 0", self.value(pointer))
            }
            (Op::SubGroup(op), operands, Some(result)) => {
                self.sub_group(op, operands, self.kernel.ty(result))
            }
            (Op::Extract, &[vector, index], _) => self.indexed(vector, index),
            (Op::Insert, &[vector, ..], _) => self.value(vector),
            (Op::Bitcast, &[x], Some(result)) => self.bitcast(x, self.kernel.ty(result)),
            (Op::Select, &[condition, x, y], Some(result))
                if !self.kernel.ty(condition).is_vector() =>
            {
                let [x, y] = [x, y].map(|arm| grouped(self.value_for(result, arm)));
                let choice = format!("{} ? {x} : {y}", grouped(self.value(condition)));
                arithmetic::cut(self.kernel.ty(result), choice)
            }
            (op, operands, Some(result)) => self.elementwise(op, operands, self.kernel.ty(result)),
            _ => unreachable!("the verifier rejects `{}` with these operands", inst.op),
        }
    }

    /// An expression for a value. For a pointer, that is its number.
    fn value(&mut self, value: Value) -> String {
        match self.roots.of(value) {
            Some(root) => self.number(root, value),
            None => self.held(value),
        }
    }

    /// What stands in a value's variable.
    fn held(&mut self, value: Value) -> String {
        match self.literal_bits(value) {
            Some(bits) => self.constant(self.kernel.ty(value), bits),
            None if self.roots.of(value) == Some(value) => "0".into(),
            None => self.texts[value].clone(),
        }
    }

    /// `source`, as the variable of `target` holds it.
    fn value_for(&mut self, target: Value, source: Value) -> String {
        if self.roots.of(target).is_some() { self.held(source) } else { self.value(source) }
    }
}
