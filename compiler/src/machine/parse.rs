//! One instruction of virtual code, from what [`super::print`] writes.

use std::str::FromStr;

use gen_isa::{Arf, Channels, Condition, MathFunction, Message, Modifiers, Opcode, Type};

use super::{Function, Inst, Operand, Operation, Part, Send, Sense, Slice, VFlag, VReg};

/// The greatest number of a register or a flag, so that a slip costs no gigabytes.
const MOST_NUMBER: u32 = 1 << 24;
const ARCHITECTURE: [Arf; 5] =
    [Arf::Null, Arf::Accumulator(0), Arf::Address, Arf::Control, Arf::Notification];

type Parsed<T> = Result<T, String>;

fn expected(what: &str, found: &str) -> String {
    format!("expected {what}, and found `{found}`")
}

fn numbered(text: &str, letter: char) -> Option<u32> {
    text.strip_prefix(letter)?.parse().ok().filter(|&number| number <= MOST_NUMBER)
}

impl VReg {
    pub(crate) fn named(text: &str) -> Option<Self> {
        numbered(text, 'v').map(Self)
    }
}

fn flag(text: &str) -> Parsed<VFlag> {
    numbered(text, 'f').map(VFlag).ok_or_else(|| expected("a flag such as `f0`", text))
}

/// The text before a mark, and the number after that if it is there.
fn with_number<T: FromStr>(text: &str, mark: char) -> Option<(&str, Option<T>)> {
    text.split_once(mark)
        .map_or(Some((text, None)), |(head, it)| Some((head, Some(it.parse().ok()?))))
}

fn stripped<'t>(text: &'t str, prefix: &str) -> (&'t str, bool) {
    text.strip_prefix(prefix).map_or((text, false), |rest| (rest, true))
}

fn operand(text: &str) -> Parsed<Operand> {
    let read = || {
        let (body, ty) = text.rsplit_once(':')?;
        let ty = Type::named(ty)?;
        if let Some(digits) = body.strip_prefix("0x") {
            let bits = u64::from_str_radix(digits, 16).ok()?;
            return Some(Operand::immediate(bits, ty))
                .filter(|&it| it == Operand::Immediate(bits, ty));
        }
        if let Some(&register) = ARCHITECTURE.iter().find(|it| it.to_string() == body) {
            return Some(Operand::Arf(register, ty));
        }
        if let Ok(flag) = flag(body) {
            return Some(Operand::Flag(flag, ty));
        }
        let (body, negate) = stripped(body, "-");
        let (body, abs) = stripped(body, "(abs)");
        let (body, stride) = with_number(body.strip_suffix('>').unwrap_or(body), '<')?;
        let (register, offset) = with_number(body, '+')?;
        let (register, offset) = (VReg::named(register)?, offset.unwrap_or(0));
        let slice = Slice { register, offset, stride: stride.unwrap_or(1), ty };
        Some(Operand::modified(slice, Modifiers { abs, negate }))
    };
    read().ok_or_else(|| expected("an operand such as `v7+4<2>:d` or `0x1:ud`", text))
}

fn channels(text: &str) -> Option<Channels> {
    let (size, offset) = text.strip_prefix('(')?.strip_suffix(')')?.split_once("|M")?;
    Some(Channels { size: size.parse().ok()?, offset: offset.parse().ok()? })
}

fn function(name: &str) -> Option<Function> {
    match name.split_once('.') {
        Some(("math", name)) => {
            MathFunction::ALL.iter().find(|it| it.name() == name).map(|&it| Function::Math(it))
        }
        Some(("bfn", table)) => {
            u8::from_str_radix(table.strip_prefix("0x")?, 16).ok().map(Function::Boolean)
        }
        _ => Opcode::ALL.iter().find(|it| it.name() == name).map(|&it| Function::Alu(it)),
    }
}

fn marker(name: &str) -> Option<Operation> {
    use Operation::{Break, Continue, Else, End, EndIf, If, Loop, While};
    let all = [If, Else, EndIf, Loop, While, Break, Continue, End];
    all.into_iter().find(|it| format!("{it:?}").to_lowercase() == name)
}

fn send(text: &str, lanes: u8, message: impl Fn(&str) -> Option<Message>) -> Parsed<Send> {
    let part = |text: &str| {
        let numbers = with_number(text, '/')
            .and_then(|(rest, own)| Some((with_number::<u8>(rest, '*')?, own)));
        let Some(((body, Some(grfs @ 1..)), own)) = numbers else {
            return Err(expected("an operand and its registers, such as `v7:ud*2`", text));
        };
        Ok(Part { operand: operand(body)?, lanes: own.unwrap_or(lanes), grfs: grfs.into() })
    };
    let vector = |text: &str| match text.trim().strip_prefix('[') {
        Some(parts) => parts.split_whitespace().map(part).collect(),
        None => Err(expected("`[`", text.trim())),
    };
    let [response, address, data, name] = text.split(']').collect::<Vec<_>>()[..] else {
        return Err(expected("`[RESPONSE] [ADDRESSES] [DATA] MESSAGE`", text));
    };
    let unknown = || format!("no line `//! {} ...` says what that message is", name.trim());
    let message = message(name.trim()).ok_or_else(unknown)?;
    Ok(Send { message, payloads: [vector(address)?, vector(data)?], response: vector(response)? })
}

impl Inst {
    /// A send ends with the name of its message.
    pub(crate) fn parse(line: &str, message: impl Fn(&str) -> Option<Message>) -> Parsed<Self> {
        let (mut words, mut inst) =
            (line.split_whitespace().peekable(), Self::new(Operation::End, 8));
        let enables = words.next_if(|word| word.starts_with('('));
        for enable in enables.into_iter().flat_map(|it| it.trim_matches(['(', ')']).split('&')) {
            inst = match stripped(enable, "~") {
                ("W", false) => inst.unmasked(),
                (name, false) => inst.predicated(flag(name)?, Sense::Set),
                (name, true) => inst.predicated(flag(name)?, Sense::Clear),
            };
        }
        let [name, lanes] = [(); 2].map(|()| words.next().unwrap_or_default());
        inst.channels =
            channels(lanes).ok_or_else(|| expected("channels such as `(8|M0)`", lanes))?;
        let condition = |word: &str| {
            let (name, flag) = word.strip_prefix('(')?.split_once(')')?;
            Some((Condition::named(name)?, flag.to_owned()))
        };
        if let Some((condition, written)) = words.peek().and_then(|word| condition(word)) {
            words.next();
            inst.condition = Some(condition);
            if !written.is_empty()
                && inst.flag.replace(flag(&written)?).is_some_and(|it| Some(it) != inst.flag)
            {
                return Err("its predicate and its condition must have the same flag".into());
            }
        }
        let rest: Vec<_> = words.collect();
        inst.operation = match (name, function(name), &rest[..]) {
            (_, _, []) if let Some(marker) = marker(name) => marker,
            ("send", ..) => {
                Operation::Send(send(&rest.join(" "), inst.channels.size, message)?.into())
            }
            ("carried", _, [text]) => Operation::Carried(
                operand(text)?.slice().ok_or_else(|| expected("a register", text))?,
            ),
            ("gather", _, [destination, source, offset]) => {
                let Some((source, Some(lanes))) = with_number(source, '/') else {
                    return Err(expected("a source and its lanes, such as `v7:ud/16`", source));
                };
                let [destination, source, offset] = [*destination, source, *offset].map(operand);
                Operation::Gather {
                    destination: destination?,
                    source: source?,
                    lanes,
                    offset: offset?,
                }
            }
            (_, Some(function), [destination, sources @ ..]) if sources.len() <= 3 => {
                let (destination, saturate) = stripped(destination, "(sat)");
                inst.saturate = saturate;
                let sources = sources.iter().map(|it| operand(it)).collect::<Parsed<_>>()?;
                Operation::Compute { function, destination: operand(destination)?, sources }
            }
            _ => return Err(format!("there is no `{name}` with {} operands", rest.len())),
        };
        Ok(inst)
    }
}
