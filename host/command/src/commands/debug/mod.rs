//! `genlab debug`.

mod breakpoints;
mod command;
mod control;
mod input;
mod listing;
mod mistake;
mod values;

use std::io::Write;

use gen_sim::{Checks, Session};

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::files;
use crate::launches::{Loaded, Target};
use crate::outputs::Outputs;
use breakpoints::Breakpoints;
use command::Command;
use control::{Debugger, Ending, Phase};
use input::Input;
use listing::Listing;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    target: Target,
}

/// What outlives one run of the kernel.
struct Conversation {
    input: Input,
    breakpoints: Breakpoints,
    /// What to print at each stop.
    displays: Vec<values::Expression>,
    has_faulted: bool,
    has_mistakes: bool,
}

pub fn execute(arguments: &Arguments) -> Result {
    let target = &arguments.target;
    let mut loaded = target.load(Checks::AllFaults, &Outputs::default())?;
    let (breakpoints, displays, has_faulted, has_mistakes) = Default::default();
    let mut talk =
        Conversation { input: Input::new()?, breakpoints, displays, has_faulted, has_mistakes };
    let (mut phase, mut first) = (Phase::Fresh, Some(Command::Frame));
    loop {
        let Loaded { executable, source, memory, launch, printf, dumps, program_path, .. } =
            &mut loaded;
        let listing = Listing::new(executable, source, program_path);
        let converse = |session: &mut Session| {
            Debugger::new(session, launch, &listing, phase).converse(&mut talk, first.take())
        };
        match executable.debug(memory, launch, converse).in_file(&target.file)?? {
            Ending::Quit => break,
            Ending::Restart(command) => {
                (phase, first) = (Phase::Fresh, Some(command));
                loaded = target.load(Checks::AllFaults, &Outputs::default())?;
            }
            // The buffers can still be looked at, through a session that never moves.
            Ending::Finished => {
                phase = Phase::Over;
                let printed = printf.take().map(|buffer| buffer.finish(executable.info(), memory));
                let printed = printed.unwrap_or_default();
                if printed.is_cut_short {
                    diagnose("warning: some of the kernel's printf output is lost");
                }
                files::print(|out| {
                    out.write_all(&printed.text)?;
                    for (name, format, buffer) in dumps {
                        format.dump(out, name, memory.bytes(*buffer))?;
                    }
                    writeln!(out, "The kernel has finished.")
                })?;
            }
        }
    }
    if talk.has_faulted {
        Err(Failure::finding("the kernel faulted"))
    } else if talk.has_mistakes && talk.input.is_script() {
        Err(Failure::input("a command of the script failed"))
    } else {
        Ok(())
    }
}

impl Debugger<'_, '_> {
    /// Obeys `first`, and then the user, until this run of the kernel is over.
    fn converse(mut self, talk: &mut Conversation, mut first: Option<Command>) -> Result<Ending> {
        loop {
            let command = match first.take() {
                Some(command) => Ok(command),
                None => match talk.input.next_line()? {
                    Some(line) => line.parse(),
                    None => return Ok(Ending::Quit),
                },
            };
            let outcome = command.and_then(|command| self.obey(command, talk));
            let said = self.take_output();
            files::print(|out| said.iter().try_for_each(|line| writeln!(out, "{line}")))?;
            match outcome {
                Ok(Some(ending)) => return Ok(ending),
                Ok(None) => {}
                Err(mistake) => {
                    talk.has_mistakes = true;
                    diagnose(format_args!("error: {}{mistake}", talk.input.place()));
                }
            }
        }
    }
}
