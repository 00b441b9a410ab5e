//! `genlab completions` and `genlab man`: the help, in the forms that shells and `man` read.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Command;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::failure::{Blame, Result};
use crate::files;

#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

#[derive(clap::Args)]
pub struct Pages {
    /// The folder to write them to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn completions(arguments: &Completions, mut genlab: Command) -> Result {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut genlab, "genlab", &mut script);
    files::print(|out| out.write_all(&script))
}

pub fn man(Pages { out }: &Pages, genlab: Command) -> Result {
    let mut genlab = genlab.disable_help_subcommand(true);
    genlab.build();
    files::make_folder(out)?;
    genlab.get_subcommands().chain([&genlab]).try_for_each(|command| write_page(command, out))
}

fn write_page(command: &Command, folder: &Path) -> Result {
    let (page, mut text) = (Man::new(command.clone()), Vec::new());
    let path = folder.join(page.get_filename());
    page.render(&mut text).in_file(&path)?;
    files::write(&path, &text)
}
