//! Virtual code as text, in the manner of Gen assembly: `v7+4<2>:d` is every second dword of
//! register 7, from byte 4.

use std::fmt::{self, Display, Formatter};

use gen_isa::Arf;

use super::{Binding, Function, Inst, Machine, Operand, Operation, Part, Sense, Slice};

impl Display for Machine {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "// kernel {}, SIMD{}", self.info.name, self.width())?;
        for (register, data) in &self.registers {
            if let Binding::Payload(grf) = data.binding {
                writeln!(f, "// {register} is r{}", grf.0)?;
            }
        }
        let mut depth = 0;
        for inst in &self.code {
            use Operation::{Else, EndIf, If, Loop, While};
            depth -= usize::from(matches!(inst.operation, Else | EndIf | While));
            // Indentation stops growing where it would no longer help.
            writeln!(f, "{:indent$}{inst}", "", indent = 2 * depth.min(20))?;
            depth += usize::from(matches!(inst.operation, If | Else | Loop));
        }
        Ok(())
    }
}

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
        let channels = format!("({}|M{})", self.channels.size, self.channels.offset);
        match &self.operation {
            Operation::Compute { function, destination, sources } => {
                match function {
                    Function::Alu(opcode) => write!(f, "{} {channels} ", opcode.name())?,
                    Function::Math(function) => write!(f, "math.{} {channels} ", function.name())?,
                    Function::Boolean(table) => write!(f, "bfn.{table:#04X} {channels} ")?,
                }
                if let Some(condition) = self.condition {
                    write!(f, "({}){flag} ", lower_case(condition))?;
                }
                write!(f, "{}{destination}", if self.saturate { "(sat)" } else { "" })?;
                sources.iter().try_for_each(|source| write!(f, " {source}"))
            }
            Operation::Send(send) => {
                let vector = |parts: &[Part]| {
                    parts.iter().map(|p| p.operand.to_string()).collect::<Vec<_>>().join(" ")
                };
                let [response, address, data] =
                    [&send.response, &send.payloads[0], &send.payloads[1]].map(|p| vector(p));
                write!(f, "send {channels} [{response}] [{address}] [{data}] // {}", send.message)
            }
            Operation::Gather { destination, source, offset, .. } => {
                write!(f, "gather {channels} {destination} {source} {offset}")
            }
            Operation::Carried(slice) => write!(f, "// {} is carried", slice.register),
            marker => f.write_str(&lower_case(marker)),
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
            Self::Arf(Arf::Accumulator(_), _) => f.write_str("acc0")?,
            Self::Immediate(bits, _) => write!(f, "{bits:#x}")?,
            Self::Arf(Arf::Control, _) => f.write_str("cr0")?,
            Self::Arf(Arf::Notification, _) => f.write_str("n0")?,
            Self::Arf(register, _) => f.write_str(&lower_case(register))?,
            Self::Flag(flag, _) => flag.fmt(f)?,
        }
        write!(f, ":{}", lower_case(self.ty()))
    }
}

fn write_slice(f: &mut Formatter<'_>, slice: Slice) -> fmt::Result {
    slice.register.fmt(f)?;
    if slice.offset != 0 {
        write!(f, "+{}", slice.offset)?;
    }
    if slice.stride == 1 { Ok(()) } else { write!(f, "<{}>", slice.stride) }
}

fn lower_case(item: impl fmt::Debug) -> String {
    format!("{item:?}").to_lowercase()
}
