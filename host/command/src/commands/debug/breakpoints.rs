//! Breakpoints.

use std::str::FromStr;

use gen_isa::Label;

use super::mistake::{Mistake, number};

/// A place in the program, as it is typed.
#[derive(Clone)]
pub enum Place {
    Line { file: Option<String>, line: u64 },
    Byte(u64),
    Instruction(u64),
    Kernel(String),
}

/// The threads that a breakpoint stops.
#[derive(Clone, Copy, Default)]
pub struct Scope {
    pub group: Option<u64>,
    pub thread: Option<u64>,
}

pub struct Breakpoint {
    pub number: u64,
    pub labels: Vec<Label>,
    pub scope: Scope,
    pub is_temporary: bool,
    pub is_enabled: bool,
    pub hits: u64,
}

#[derive(Default)]
pub struct Breakpoints {
    pub all: Vec<Breakpoint>,
    latest: u64,
}

impl FromStr for Place {
    type Err = Mistake;

    fn from_str(text: &str) -> Result<Self, Mistake> {
        Ok(match (text.split_at_checked(1), text.rsplit_once(':')) {
            (Some(("*", byte)), _) => Self::Byte(number(byte)?),
            (Some(("@", index)), _) => Self::Instruction(number(index)?),
            (_, Some((file, line))) => Self::Line { file: Some(file.into()), line: number(line)? },
            _ if text.starts_with(|first: char| first.is_alphabetic() || first == '_') => {
                Self::Kernel(text.into())
            }
            _ => Self::Line { file: None, line: number(text)? },
        })
    }
}

impl Breakpoints {
    /// Gives its number.
    pub fn add(&mut self, labels: Vec<Label>, scope: Scope, is_temporary: bool) -> u64 {
        self.latest += 1;
        self.all.push(Breakpoint {
            number: self.latest,
            labels,
            scope,
            is_temporary,
            is_enabled: true,
            hits: 0,
        });
        self.latest
    }

    /// Changes those with these numbers, or all with none, and deletes any that `keep` refuses.
    pub fn change(
        &mut self,
        numbers: &[u64],
        keep: impl Fn(&mut Breakpoint) -> bool,
    ) -> Result<(), Mistake> {
        if let Some(stray) =
            numbers.iter().find(|&&number| self.all.iter().all(|known| known.number != number))
        {
            return Err(format!("there is no breakpoint {stray}"));
        }
        self.all.retain_mut(|known| {
            !(numbers.is_empty() || numbers.contains(&known.number)) || keep(known)
        });
        Ok(())
    }

    /// The number of the breakpoint that stops a thread at an instruction, if one does.
    pub fn hit(&mut self, label: Label, group: u64, thread: usize) -> Option<u64> {
        let position = self.all.iter().position(|known| {
            known.is_enabled
                && known.labels.contains(&label)
                && known.scope.group.is_none_or(|wanted| wanted == group)
                && known.scope.thread.is_none_or(|wanted| wanted == thread as u64)
        })?;
        let found = &mut self.all[position];
        found.hits += 1;
        Some(if found.is_temporary { self.all.remove(position).number } else { found.number })
    }
}
