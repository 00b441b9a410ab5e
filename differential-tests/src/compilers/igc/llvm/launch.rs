//! Plays the driver: lays out a case's memory, and gives the kernel the arguments that the compiler added.

use genlab_launch::HostArgument;

use super::memory::{BOUND, CONSTANT, GLOBAL, LOCAL, Memory, Owner, Place, reinterpret};
use super::metadata::Metadata;
use super::order::Order;
use super::parse::parse;
use super::syntax::{Module, Parameter};
use super::types::Type;
use super::work_item::{Program, WorkItem};
use super::{Leaves, Result, sub_group};
use crate::case::Case;
use crate::compilers::{ListingRun, Poison};

const CONSTANTS: u64 = 1 << 44;
/// Where variables go that the compiler has not yet placed, past all that it has.
const UNPLACED: u64 = 1 << 20;
/// Any will do for a kernel that asks for none.
const SUB_GROUP_SIZE: u32 = 16;

fn buffer_address(position: usize) -> u64 {
    (position as u64 + 1) << 36
}

/// Runs the kernel of that name on a case's first input, for at most so many steps of all work-items.
pub(in super::super) fn run(
    listing: &str,
    kernel: &str,
    case: &Case,
    steps: u64,
    poison: Poison,
) -> ListingRun {
    let (module, metadata) = (parse(listing), Metadata::new(listing));
    let program = Program { poison, ..program(&module, &metadata, kernel, case) };
    let launch = Launch { module: &module, program: &program, kernel, case };
    match launch.run(&metadata, steps) {
        Ok(Some(buffers)) => ListingRun::Ended(buffers),
        Ok(None) => ListingRun::Endless,
        Err(what) => ListingRun::NotUnderstood(what),
    }
}

fn program<'m>(module: &'m Module, metadata: &Metadata, kernel: &str, case: &Case) -> Program<'m> {
    let (locals, constants) = (metadata.local_offsets(kernel), metadata.constant_offsets());
    let mut unplaced = UNPLACED;
    let globals = module.globals.iter().map(|global| {
        let (base, placed) =
            if global.space == LOCAL { (0, &locals) } else { (CONSTANTS, &constants) };
        let offset = placed.get(global.name).copied().unwrap_or(unplaced);
        unplaced += global.ty.size().next_multiple_of(256);
        (global.name, base + offset)
    });
    let functions = module.functions.iter().map(|(&name, function)| {
        (
            name,
            function
                .as_ref()
                .map(|function| (function, Order::new(function)))
                .map_err(Clone::clone),
        )
    });
    Program {
        functions: functions.collect(),
        globals: globals.collect(),
        global_size: case.global_size,
        group_size: case.group_size,
        sub_group_size: case.kernel.sub_group_size.unwrap_or(SUB_GROUP_SIZE),
        poison: Poison::Harmless,
    }
}

struct Launch<'m> {
    module: &'m Module<'m>,
    program: &'m Program<'m>,
    kernel: &'m str,
    case: &'m Case,
}

impl Launch<'_> {
    fn run(&self, metadata: &Metadata, mut steps: u64) -> Result<Option<Vec<Vec<u8>>>> {
        let Self { module, program, kernel, case } = *self;
        let function = module.functions.get(kernel).ok_or("a listing without the kernel")?;
        let parameters = &function.as_ref().map_err(Clone::clone)?.parameters;
        let mut memory = self.memory(parameters, metadata)?;
        let group_items: u32 = case.group_size.iter().product();
        let items: u64 = case.global_size.iter().map(|&size| u64::from(size)).product();
        for group in 0..items / u64::from(group_items) {
            let start = |item| {
                let mut item = WorkItem::new(program, group, item);
                let arguments = self.arguments(parameters, &item)?;
                item.enter(kernel, arguments, &mut memory).map(|()| item)
            };
            let mut items = (0..group_items).map(start).collect::<Result<Vec<_>>>()?;
            while items.iter().any(|item| item.instruction().is_some()) {
                for sub_group in items.chunks_mut(program.sub_group_size as usize) {
                    sub_group.iter_mut().for_each(|item| item.is_at_barrier = false);
                    sub_group::run(sub_group, &mut memory, &mut steps)?;
                }
                if steps == 0 {
                    return Ok(None);
                }
            }
        }
        let buffers =
            case.arguments.iter().enumerate().filter_map(|(position, argument)| {
                let HostArgument::Buffer(buffer) = argument else { return None };
                Some(memory.read(
                    Place(Owner::Launch, buffer_address(position)),
                    buffer.bytes.len() as u64,
                ))
            });
        Ok(Some(buffers.collect()))
    }

    fn memory(&self, parameters: &[Parameter], metadata: &Metadata) -> Result<Memory> {
        let (mut memory, bindings) = (Memory::default(), metadata.bindings(self.kernel));
        for (position, parameter) in parameters.iter().enumerate() {
            let address = match self.case.arguments.get(position) {
                Some(_) => buffer_address(position),
                None => CONSTANTS,
            };
            match self.case.arguments.get(position) {
                Some(HostArgument::Buffer(buffer)) => {
                    memory.write(Place(Owner::Launch, address), &buffer.bytes)
                }
                Some(HostArgument::Value(bytes, _)) => {
                    memory.write(Place(Owner::Launch, address), bytes)
                }
                _ => {}
            }
            if matches!(parameter.ty.space(), GLOBAL | CONSTANT) {
                memory.bindless.push(address);
                let binding = bindings.get(position).copied().flatten();
                memory.bound.extend(binding.map(|entry| (BOUND + entry as u32, address)));
            }
        }
        let anyone = WorkItem::new(self.program, 0, 0);
        for global in self.module.globals.iter().filter(|global| global.space != LOCAL) {
            if let Some(content) = &global.content {
                let place = Place(Owner::Launch, self.program.globals[global.name]);
                memory.store(place, &global.ty, &anyone.value(content)?);
            }
        }
        Ok(memory)
    }

    fn arguments(&self, parameters: &[Parameter], item: &WorkItem) -> Result<Vec<Leaves>> {
        let arguments = &self.case.arguments;
        let (mut local_end, mut handles) = (0, 0..);
        let argument = |(position, parameter): (usize, &Parameter)| {
            let numbers = match arguments.get(position) {
                Some(HostArgument::Value(bytes, _)) if parameter.by_value.is_none() => {
                    let leaves = Vec::from_iter(bytes.iter().map(|&byte| u128::from(byte)));
                    let from = Type::Array(bytes.len(), Type::Integer(8).into());
                    return Ok(reinterpret(&leaves, &from, &parameter.ty));
                }
                Some(HostArgument::Buffer(_) | HostArgument::Value(..)) => {
                    return Ok(vec![buffer_address(position).into()]);
                }
                Some(HostArgument::Null | HostArgument::Sampler(_)) => vec![0],
                Some(HostArgument::Local(bytes)) => {
                    let start = local_end;
                    local_end += bytes.next_multiple_of(256);
                    vec![start]
                }
                None if parameter.name.starts_with("bindlessOffset") => {
                    Vec::from_iter(handles.next())
                }
                None if parameter.name == "constBase" => return Ok(vec![CONSTANTS.into()]),
                // One that is not known is an error only if it is used.
                None => return Ok(item.implicit(parameter.name).unwrap_or_default()),
            };
            Ok(numbers.into_iter().map(u128::from).collect())
        };
        parameters.iter().enumerate().map(argument).collect()
    }
}
