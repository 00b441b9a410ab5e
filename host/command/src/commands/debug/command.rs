//! The commands, as they are typed.

use std::str::FromStr;

use super::breakpoints::{Place, Scope};
use super::mistake::{Mistake, number};
use super::values::Expression;

pub const HELP: &str = "\
run, r                 start again, and go on to a breakpoint
start, starti          start again, and stay at the first instruction
continue, c            go on to a breakpoint, a fault or the end
step, s, next, n [N]   run this thread to another line; next passes over calls
stepi, si, nexti, ni [N]   run one instruction of this thread
until, advance PLACE   run this thread to a place
break, b, tbreak [PLACE] [thread T] [group G]   PLACE is LINE, FILE:LINE, *BYTE or @INSTRUCTION
delete, d, disable, enable [N...]   breakpoints
thread, t [T]          choose a thread of this work-group
group G                run on to a later work-group
workitem, wi X [Y Z]   choose the thread of a global id
print, p[/xduft] WHAT  r12  r12:f  r12.3:uw  r12:d@16  f0.0  a0  acc0  mask  pc  ARG  ARG[I]@N
display WHAT, undisplay   print at each stop
x/NFU WHERE            N units (b h w g) of memory, as x d u f or t, at ARG, local or scratch,
                       each with an optional +BYTES, or at &ARG[I] or a 64-bit address
info, i                registers [WHAT...], flags, mask, threads, breakpoints, args
list, l [LINE]         source
disassemble [BYTE]     the code around this instruction, or around a byte address
backtrace, bt, where, frame   where this thread is
history, help, quit, q";

#[derive(Clone)]
pub enum Command {
    Run,
    Start,
    Continue,
    Step {
        count: u64,
        by_line: bool,
        over_calls: bool,
    },
    Until(Place),
    Break {
        place: Option<Place>,
        scope: Scope,
        is_temporary: bool,
    },
    /// No numbers stand for all breakpoints.
    Delete(Vec<u64>),
    Enable(Vec<u64>, bool),
    Thread(u64),
    Group(u64),
    WorkItem(Vec<u64>),
    Print(Vec<Expression>),
    Display(Expression),
    Undisplay,
    Examine {
        format: String,
        place: String,
    },
    Registers,
    Threads,
    Breakpoints,
    Arguments,
    List(Option<u64>),
    Disassemble(Option<u64>),
    Frame,
    History,
    Help,
    Quit,
}

/// A name may be cut short. The first that fits is taken, which gives gdb's habitual short forms.
const NAMES: &str = "break backtrace bt continue delete disassemble disable display enable frame \
    group help history info list next nexti ni print quit exit run step stepi si start starti show \
    thread tbreak until undisplay advance where workitem work-item wi x";
const TOPICS: &str = "args breakpoints flags mask lanes registers all-registers threads";

fn complete(word: &str, names: &'static str) -> Option<&'static str> {
    names.split(' ').find(|name| !word.is_empty() && name.starts_with(word))
}

fn numbers(text: &str) -> Result<Vec<u64>, Mistake> {
    text.split([' ', '\t', ',', '(', ')']).filter(|word| !word.is_empty()).map(number).collect()
}

impl FromStr for Command {
    type Err = Mistake;

    fn from_str(line: &str) -> Result<Self, Mistake> {
        let (word, rest) = line.split_at(line.find([' ', '\t', '/']).unwrap_or(line.len()));
        let (format, rest) =
            match rest.trim().strip_prefix('/').filter(|_| !word.starts_with(['b', 't', 'u', 'a']))
            {
                Some(rest) => rest
                    .split_once([' ', '\t'])
                    .map_or((rest, ""), |(format, rest)| (format, rest.trim())),
                None => ("", rest.trim()),
            };
        let optional = || {
            Some(rest.trim_start_matches('*'))
                .filter(|rest| !rest.is_empty())
                .map(number)
                .transpose()
        };
        let step = |by_line, over_calls| {
            Ok(Self::Step { count: optional()?.unwrap_or(1), by_line, over_calls })
        };
        let name = complete(word, NAMES)
            .ok_or_else(|| format!("there is no command `{word}`; try `help`"))?;
        Ok(match name {
            "run" => Self::Run,
            "start" | "starti" => Self::Start,
            "continue" => Self::Continue,
            "step" | "next" => return step(true, name == "next"),
            "stepi" | "si" | "nexti" | "ni" => return step(false, name.starts_with('n')),
            "until" | "advance" => Self::Until(rest.parse()?),
            "break" | "tbreak" => breakpoint(rest, name == "tbreak")?,
            "delete" => Self::Delete(numbers(rest)?),
            "enable" | "disable" => Self::Enable(numbers(rest)?, name == "enable"),
            "thread" => optional()?.map_or(Self::Frame, Self::Thread),
            "group" => optional()?.map_or(Self::Frame, Self::Group),
            "workitem" | "work-item" | "wi" => Self::WorkItem(numbers(rest)?),
            "print" => Self::Print(vec![Expression::new(format, rest)?]),
            "display" => Self::Display(Expression::new(format, rest)?),
            "undisplay" => Self::Undisplay,
            "x" => Self::Examine { format: format.into(), place: rest.into() },
            "info" => info(rest)?,
            "list" => Self::List(optional()?),
            "disassemble" => Self::Disassemble(optional()?),
            "backtrace" | "bt" | "where" | "frame" => Self::Frame,
            "history" | "show" => Self::History,
            "help" => Self::Help,
            _ => Self::Quit,
        })
    }
}

fn breakpoint(text: &str, is_temporary: bool) -> Result<Command, Mistake> {
    let (mut words, mut place, mut scope) = (text.split_whitespace(), None, Scope::default());
    while let Some(word) = words.next() {
        match word {
            "thread" => scope.thread = Some(number(words.next().unwrap_or_default())?),
            "group" => scope.group = Some(number(words.next().unwrap_or_default())?),
            _ if place.is_none() => place = Some(word.parse()?),
            _ => return Err(format!("expected `thread` or `group`, found `{word}`")),
        }
    }
    Ok(Command::Break { place, scope, is_temporary })
}

fn info(text: &str) -> Result<Command, Mistake> {
    let mut words = text.split_whitespace();
    let print = |names: &[&str]| {
        names
            .iter()
            .map(|name| Expression::new("", name))
            .collect::<Result<_, _>>()
            .map(Command::Print)
    };
    match complete(words.next().unwrap_or_default(), TOPICS) {
        Some("args") => Ok(Command::Arguments),
        Some("breakpoints") => Ok(Command::Breakpoints),
        Some("threads") => Ok(Command::Threads),
        Some("flags") => print(&["$flags"]),
        Some("mask" | "lanes") => print(&["$mask"]),
        Some(_) => match &words.collect::<Vec<_>>()[..] {
            [] => Ok(Command::Registers),
            names => print(names),
        },
        None => Err(format!("`info` takes one of: {TOPICS}")),
    }
}
