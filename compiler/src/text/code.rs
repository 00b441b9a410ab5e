//! The forms that are machine code. After their instructions come directives, and their `.ze_info`.

use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet};
use gen_isa::{Assembly, AssemblyError, Channels, Code, Grf, Instruction, Isa, KernelInfo, Label};
use genlab_ir::{ParseError, Position};
use rustc_hash::FxHashMap;

use super::directives::{Directive, Directives, error_at};
use super::{IN_CODE, Line};
use crate::intermediate::{Stage, Warrant};
use crate::machine::{
    Binding, Emitted, Inst, Intervals, Machine, Operand, Operation, Register, Send, VFlag, VReg,
};
use crate::passes::regalloc::Evidence;
use crate::placed::Placed;
use crate::{Compiled, Spot};

/// What starts each line of the `.ze_info`.
const ZE_INFO: &str = "//| ";
/// Indentation stops growing where it would no longer help.
const DEEPEST: usize = 20;

/// What every such form has besides its instructions.
struct Trailer {
    info: KernelInfo,
    tables: Vec<u8>,
    globals: Vec<u8>,
    spill_bytes: u32,
}

fn directive(key: &str, value: impl std::fmt::Display) -> Line {
    format!("{IN_CODE}! {key} {value}").into()
}

fn trailer(info: &KernelInfo, [tables, globals]: [&[u8]; 2], spill_bytes: u32) -> Vec<Line> {
    let mut lines = vec![directive("device", info.isa.device())];
    lines.extend((spill_bytes > 0).then(|| directive("spilled", spill_bytes)));
    for (key, bytes) in [("tables", tables), ("globals", globals)] {
        lines.extend((!bytes.is_empty()).then(|| directive(key, hex::encode(bytes))));
    }
    let yaml = info.to_ze_info().unwrap_or_else(|error| format!("# {error}"));
    lines.extend(yaml.lines().map(|line| format!("{ZE_INFO}{line}").into()));
    lines
}

impl Trailer {
    fn read(directives: &Directives, is_own: impl Fn(&str) -> bool) -> Result<Self, ParseError> {
        directives.admit(|key| {
            matches!(key, "device" | "spilled" | "tables" | "globals") || is_own(key)
        })?;
        let device = directives.require("device")?;
        let isa =
            Isa::of_device(device.value).ok_or_else(|| device.error("there is no such device"))?;
        let yaml = directives.text.lines().map(|line| line.strip_prefix(ZE_INFO));
        let first = yaml.clone().position(|line| line.is_some()).unwrap_or(0) + 1;
        let info = KernelInfo::from_ze_info(isa, &yaml.flatten().collect::<Vec<_>>().join("\n"));
        let bytes = |key| {
            directives
                .find(key)
                .map_or(Ok(Vec::new()), |it| hex::decode(it.value).map_err(|e| it.error(e)))
        };
        let spilled = directives.find("spilled");
        Ok(Self {
            info: info.map_err(|error| error_at(first, error))?,
            tables: bytes("tables")?,
            globals: bytes("globals")?,
            spill_bytes: spilled.map_or(Ok(0), |it| it.value.parse().map_err(|e| it.error(e)))?,
        })
    }
}

/// A send with the same message, in any registers.
fn sample(isa: Isa, channels: Channels, send: &Send) -> Option<Instruction> {
    let [data, response] = [&send.payloads[1], &send.response].map(|it| it.first().map(|_| Grf(0)));
    let placed = gen_isa::Send::new(isa, send.message, response, Grf(0), data).ok()?;
    // A scalar may go in a message that has room for more lanes.
    let channels = send.message.lanes().map_or(channels, |lanes| Channels::first(lanes as u8));
    Some(Instruction::send(isa, channels, placed))
}

pub(super) fn virtual_lines(machine: &Machine) -> Vec<Line> {
    let (mut lines, mut messages, mut depth) = (Vec::new(), Vec::new(), 0_usize);
    let (mut names, mut mentioned) = (FxHashMap::default(), EntitySet::new());
    for (position, inst) in machine.code.iter().enumerate() {
        use Operation::{Else, EndIf, If, Loop, While};
        depth = depth.saturating_sub(matches!(inst.operation, Else | EndIf | While).into());
        let mut line = Line::from(format!("{:1$}{inst}", "", 2 * depth.min(DEEPEST)));
        depth += usize::from(matches!(inst.operation, If | Else | Loop));
        if let Operation::Send(send) = &inst.operation {
            let text = sample(machine.info.isa, inst.channels, send).map(|it| it.to_string());
            let name = names.entry(text).or_insert_with_key(|text| {
                let name = format!("m{}", messages.len());
                messages.push(directive(&name, text.as_deref().unwrap_or_default()));
                name
            });
            line.text += &format!(" {name}");
            line.notes.push(send.message.to_string());
        }
        inst.each_slice(|slice, _, _| _ = mentioned.insert(slice.register));
        line.source = inst.location.map(|location| machine.locations.get(location).clone());
        line.spots.push(Spot::Virtual(position));
        lines.push(line);
    }
    if machine.verify_shape().is_ok() {
        machine.emit_unallocated(|position, labels| {
            lines[position].spots.extend(labels.map(|it| Spot::Code(Label(it))));
        });
    }
    let registers =
        machine.registers.iter().filter(|&(it, data)| mentioned.contains(it) || data.is_payload());
    let registers = registers.map(|(name, &Register { bytes, binding })| match binding {
        Binding::Free => format!("{name}:{bytes}"),
        Binding::Momentary => format!("{name}:{bytes}@any"),
        Binding::Payload(grf) => format!("{name}:{bytes}@{grf}"),
    });
    lines.push(directive("registers", registers.collect::<Vec<_>>().join(" ")));
    [lines, messages, trailer(&machine.info, [&machine.data, &machine.globals], 0)].concat()
}

/// As in `v7:64`, `v8:64@any` or `v0:32@r0`.
fn register(isa: Isa, text: &str) -> Option<(VReg, Register)> {
    let (name, rest) = text.split_once(':')?;
    let (bytes, binding) = match rest.split_once('@') {
        None => (rest, Binding::Free),
        Some((bytes, "any")) => (bytes, Binding::Momentary),
        Some((bytes, grf)) => {
            let grf = grf.strip_prefix('r')?.parse().ok().filter(|&it| it < isa.grf_count())?;
            (bytes, Binding::Payload(Grf(grf)))
        }
    };
    let bytes = u32::from(bytes.parse::<u16>().ok()?);
    Some((VReg::named(name)?, Register::new(isa, bytes.next_multiple_of(4), binding)))
}

pub(super) fn virtual_code(directives: &Directives, is_legal: bool) -> Result<Stage, ParseError> {
    let is_message = |key: &str| key.strip_prefix('m').is_some_and(|it| it.parse::<u32>().is_ok());
    let Trailer { info, tables, globals, .. } =
        Trailer::read(directives, |key| key == "registers" || is_message(key))?;
    let (isa, declared) = (info.isa, directives.require("registers")?);
    let mut machine = Machine { data: tables, globals, is_legal, ..Machine::new(info) };
    let mut names = EntitySet::new();
    for word in declared.value.split_whitespace() {
        let wrong =
            || declared.error(format!("expected a register such as `v7:64`, and found `{word}`"));
        let (name, data) = register(isa, word).ok_or_else(wrong)?;
        while machine.registers.len() <= name.index() {
            machine.new_register(0, Binding::Free);
        }
        names.insert(name);
        machine.registers[name] = data;
    }
    let message = |&it @ Directive { key, value, .. }| {
        let assembly = Assembly::parse(isa, value).map_err(|error| it.error(error.message))?;
        let message = assembly.instructions().first().and_then(|send| send.message(isa));
        Ok((key, message.ok_or_else(|| it.error("expected a send of a known message"))?))
    };
    let messages = directives.all.iter().filter(|it| is_message(it.key)).map(message);
    let messages: FxHashMap<_, _> = messages.collect::<Result<_, ParseError>>()?;

    let mut numbers = Vec::new();
    for (number, line) in (1..).zip(directives.text.lines()) {
        let Some(text) = line.split(IN_CODE).next().filter(|it| !it.trim().is_empty()) else {
            continue;
        };
        let inst = Inst::parse(text, |name| messages.get(name).copied());
        let mut inst = inst.map_err(|problem| error_at(number, problem))?;
        let mut unknown = None;
        inst.each_slice(|slice, _, _| {
            unknown = unknown.or(Some(slice.register).filter(|&it| !names.contains(it)))
        });
        if let Some(register) = unknown {
            return Err(error_at(
                number,
                format!("the line `{IN_CODE}! registers` does not have {register}"),
            ));
        }
        let mut last_flag = inst.flag.map(VFlag::index);
        inst.each_operand_mut(|operand, _, _| {
            if let Operand::Flag(flag, _) = operand {
                last_flag = last_flag.max(Some(flag.index()));
            }
        });
        while last_flag.is_some_and(|last| machine.flags.len() <= last) {
            machine.new_flag();
        }
        machine.code.push(inst);
        numbers.push(number);
    }
    if machine.code.is_empty() {
        return Err(error_at(1, "there are no instructions"));
    }
    match machine.verify().map_err(|it| it.objections().pop()) {
        Err(Some((Spot::Virtual(position), reason))) => Err(error_at(numbers[position], reason)),
        _ => Ok(Stage::Virtual(machine)),
    }
}

/// `source` is asked about each instruction of an assembly listing.
fn assembly_lines(text: &str, source: impl Fn(usize) -> Option<Position>) -> Vec<Line> {
    let mut lines: Vec<_> = text.lines().map(Line::from).collect();
    for (position, line) in lines.iter_mut().filter(|line| !line.text.ends_with(':')).enumerate() {
        if let Some((code, message)) = line.text.split_once(IN_CODE) {
            (line.text, line.notes) = (code.trim_end().into(), vec![message.trim().into()]);
        }
        (line.spots, line.source) = (vec![Spot::Code(Label(position as u32))], source(position));
    }
    lines
}

pub(super) fn placed_lines(placed: &Placed, warrant: &Warrant) -> Vec<Line> {
    let Placed { info, code: Emitted { instructions, positions }, data, globals, .. } = placed;
    let text = gen_isa::Listing(info.isa, instructions).to_string();
    let mut lines = assembly_lines(&text, |at| positions.get(at).cloned().flatten());
    if let Warrant::Allocation(evidence) = warrant {
        note_allocation(&mut lines, evidence);
    }
    [lines, trailer(info, [data, globals], placed.spill_bytes)].concat()
}

/// Notes each instruction as it is in virtual registers, and then where and when each of those lives.
fn note_allocation(lines: &mut Vec<Line>, Evidence { placed, assignment, .. }: &Evidence) {
    let mut spans: Vec<Range<u32>> = Vec::new();
    let mut code: Vec<_> = lines.iter_mut().filter(|line| !line.spots.is_empty()).collect();
    let last = code.len() - 1;
    placed.emit_each(assignment, |position, labels| {
        // A marker that has become nothing goes with the next instruction.
        let line = &mut code[(labels.end.max(labels.start + 1) as usize - 1).min(last)];
        line.spots.push(Spot::Virtual(position));
        let inst = Some(&placed.code[position]).filter(|it| !it.is_marker() || it.flag.is_some());
        line.notes.splice(..0, inst.map(Inst::to_string));
        spans.push(labels);
    });
    let (intervals, grf_bytes) = (Intervals::new(placed), placed.grf_bytes());
    for (register, interval) in
        intervals.registers.iter().filter_map(|(it, &live)| Some((it, live?)))
    {
        let (address, bytes) = (assignment.registers[register], placed.registers[register].bytes);
        let (first, end) = (address / grf_bytes, (address + bytes).div_ceil(grf_bytes));
        let place = match bytes {
            _ if bytes < grf_bytes => format!("r{first}, from byte {}", address % grf_bytes),
            _ if bytes == grf_bytes => format!("r{first}"),
            _ => format!("r{first} to r{}", end - 1),
        };
        let (start, end) = (spans[interval.start as usize].start, spans[interval.end as usize].end);
        let end = end.saturating_sub(1).max(start);
        lines.push(
            format!("{IN_CODE} {register} is {place}, and is live from {start} to {end}").into(),
        );
    }
}

fn misassembled(AssemblyError { position, message }: AssemblyError) -> ParseError {
    ParseError { line: position.line, column: position.column, message }
}

pub(super) fn placed(directives: &Directives, has_waits: bool) -> Result<Stage, ParseError> {
    let Trailer { info, tables, globals, spill_bytes } = Trailer::read(directives, |_| false)?;
    let assembly = Assembly::parse(info.isa, directives.text).map_err(misassembled)?;
    // The later passes take each register to exist.
    assembly.encode().map_err(misassembled)?;
    let code = Emitted { instructions: assembly.instructions().to_vec(), positions: Vec::new() };
    let warrant = Warrant::Earlier(code.instructions.clone());
    Ok(Stage::Placed(Placed { info, code, data: tables, globals, spill_bytes, has_waits }, warrant))
}

pub(super) fn encoded_lines(compiled: &Compiled) -> Vec<Line> {
    let Compiled { kernel, data, globals, lines: table, spill_bytes } = compiled;
    let lines = match Code::decode(kernel.info.isa, &kernel.code) {
        Ok(code) => assembly_lines(&code.to_string(), |position| {
            let found = table.as_ref()?.find(code.addresses()[position])?;
            Some(Position {
                file: found.file.to_string_lossy().into(),
                line: found.line,
                column: 0,
            })
        }),
        Err(error) => vec![format!("{IN_CODE} {error}").into()],
    };
    [lines, trailer(&kernel.info, [data, globals], *spill_bytes)].concat()
}

pub(super) fn encoded(directives: &Directives) -> Result<Stage, ParseError> {
    let Trailer { info, tables, globals, spill_bytes } = Trailer::read(directives, |_| false)?;
    let code = Assembly::parse(info.isa, directives.text).and_then(|assembly| assembly.encode());
    let kernel = gen_isa::Kernel { info, code: code.map_err(misassembled)? };
    Ok(Stage::Encoded(Compiled { kernel, spill_bytes, data: tables, globals, lines: None }))
}
