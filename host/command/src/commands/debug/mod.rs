//! `genlab debug`.

mod breakpoints;
mod command;
mod control;
mod conversation;
mod input;
mod listing;
mod mistake;
mod values;

use std::io::Write;

use gen_sim::Session;

use crate::failure::{Blame, Failure, Result, diagnose};
use crate::launches::{self, LaunchFileOptions, Prepared};
use crate::outputs::Outputs;
use crate::{files, reports};
use command::Command;
use control::{Debugger, Ending, Phase};
use conversation::Conversation;
use input::Input;
use listing::Listing;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    launch_file: LaunchFileOptions,
}

pub fn execute(arguments: &Arguments) -> Result {
    let launch_file = &arguments.launch_file;
    let prepare = || launch_file.prepare(false, &Outputs::default());
    let mut prepared = prepare()?;
    let (breakpoints, displays, has_faulted, has_mistakes) = Default::default();
    let mut talk =
        Conversation { input: Input::new()?, breakpoints, displays, has_faulted, has_mistakes };
    let (mut phase, mut first) = (Phase::Fresh, Some(Command::Frame));
    loop {
        let Prepared { kernel, memory, launch, program_path, .. } = &mut prepared;
        let listing = Listing::new(&kernel.executable, &kernel.source, program_path);
        let converse = |session: &mut Session| {
            Debugger::new(session, launch, &listing, phase).converse(&mut talk, first.take())
        };
        let outcome =
            kernel.launcher().debug(memory, launch, converse).in_file(&launch_file.file)?;
        if matches!(outcome.result, Ok(Ok(Ending::Finished))) {
            launches::warn(&outcome);
        }
        let printed = outcome.printed.text;
        match outcome.result.map_err(|faulted| reports::summary(&faulted.reports()))?? {
            Ending::Quit => break,
            Ending::Restart(command) => {
                (phase, first) = (Phase::Fresh, Some(command));
                prepared = prepare()?;
            }
            // The buffers can still be looked at, through a session that never moves.
            Ending::Finished => {
                phase = Phase::Over;
                files::print(|out| {
                    out.write_all(&printed)?;
                    prepared.dump(out)?;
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
            let said = std::mem::take(&mut self.output);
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
