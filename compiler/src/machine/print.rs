//! Virtual code as text, in the manner of Gen assembly: `v7+4<2>:d` is every second dword of
//! register 7, from byte 4. In a send, `v7:d*2/8` fills 2 registers, and has 8 lanes whatever the send has.

use std::fmt::{self, Display, Formatter};

use super::{Function, Inst, Operand, Operation, Part, Sense, Slice};

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let flag = self.flag.map(|flag| flag.to_string()).unwrap_or_default();
        let predicate = self
            .predicate
            .map(|sense| if sense == Sense::Clear { format!("~{flag}") } else { flag.clone() });
        let enables: Vec<String> =
            self.no_mask.then(|| "W".to_owned()).into_iter().chain(predicate).collect();
        if !enables.is_empty() {
            write!(f, "({}) ", enables.join("&"))?;
        }
        let channels = self.channels;
        match &self.operation {
            Operation::Compute { function, destination, sources } => {
                match function {
                    Function::Alu(opcode) => write!(f, "{} {channels} ", opcode.name())?,
                    Function::Math(function) => write!(f, "math.{} {channels} ", function.name())?,
                    Function::Boolean(table) => write!(f, "bfn.{table:#04X} {channels} ")?,
                }
                if let Some(condition) = self.condition {
                    write!(f, "({condition}){flag} ")?;
                }
                write!(f, "{}{destination}", if self.saturate { "(sat)" } else { "" })?;
                sources.iter().try_for_each(|source| write!(f, " {source}"))
            }
            Operation::Send(send) => {
                let part = |&Part { operand, lanes, grfs }: &Part| match lanes == self.channels.size
                {
                    true => format!("{operand}*{grfs}"),
                    false => format!("{operand}*{grfs}/{lanes}"),
                };
                let [response, address, data] =
                    [&send.response, &send.payloads[0], &send.payloads[1]]
                        .map(|parts| parts.iter().map(part).collect::<Vec<_>>().join(" "));
                write!(f, "send {channels} [{response}] [{address}] [{data}]")
            }
            Operation::Gather { destination, source, lanes, offset } => {
                write!(f, "gather {channels} {destination} {source}/{lanes} {offset}")
            }
            Operation::Carried(slice) => write!(f, "carried {channels} {}", Operand::from(*slice)),
            marker => write!(f, "{} {channels}", format!("{marker:?}").to_lowercase()),
        }
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Slice(slice) => write_slice(f, slice)?,
            Self::Modified(slice, modifiers) => {
                f.write_str(if modifiers.negate { "-" } else { "" })?;
                f.write_str(if modifiers.abs { "(abs)" } else { "" })?;
                write_slice(f, slice)?;
            }
            Self::Immediate(bits, _) => write!(f, "{bits:#x}")?,
            Self::Arf(register, _) => register.fmt(f)?,
            Self::Flag(flag, _) => flag.fmt(f)?,
        }
        write!(f, ":{}", self.ty())
    }
}

fn write_slice(f: &mut Formatter<'_>, slice: Slice) -> fmt::Result {
    slice.register.fmt(f)?;
    if slice.offset != 0 {
        write!(f, "+{}", slice.offset)?;
    }
    if slice.stride == 1 { Ok(()) } else { write!(f, "<{}>", slice.stride) }
}
