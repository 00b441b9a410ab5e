//! The `genlab` command: arguments and presentation, over the libraries that do the work.

mod commands;
mod compilers;
mod failure;
mod files;
mod findings;
mod launches;
mod options;
mod outputs;
mod page;
mod programs;
mod progress;
mod reports;
mod steering;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{
    asm, bugs, check, compare, compile, debug, disasm, doctor, exec, generate, help, measure,
    profile, reach, reduce, report, run,
};

/// A simulator, compiler and differential harness for Intel Gen GPU execution units.
#[derive(Parser)]
#[command(version, after_help = failure::EXIT_STATUSES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a launch file on the simulator, and print its buffers as oclgrind-kernel does
    Run(run::Arguments),
    /// Run an unmodified OpenCL, Level Zero or Vulkan program with the simulator as its only device
    Exec(exec::Arguments),
    /// Step through a launch file, with breakpoints and gdb's commands
    Debug(debug::Arguments),
    /// Run a launch file on the cycle model, and show where the cycles went
    Profile(profile::Arguments),
    /// Check every compiler pass against the interpreter, on generated programs or on launch files
    Check(check::Arguments),
    /// Shrink a finding while it fails in the same way
    Reduce(reduce::Arguments),
    /// Plant each known bug in turn, and show how soon it is found and how far reduced
    Bugs(bugs::Arguments),
    /// Merge campaigns' folders into one table, JUnit XML or web page
    Report(report::Arguments),
    /// Write generated programs, each with its launch file
    Generate(generate::Arguments),
    /// Count the shapes, opcodes and messages of generated programs, beside those of your own
    Reach(reach::Arguments),
    /// Compile a kernel to a zebin with genlab's compiler or Intel's
    Compile(compile::Arguments),
    /// Count the instructions, spills and cycles of many kernels, for `compare`
    Measure(measure::Arguments),
    /// Say which kernels were helped and hurt between two runs of `measure`
    Compare(compare::Arguments),
    /// Print machine code in iga64's syntax
    Disasm(disasm::Arguments),
    /// Turn text in iga64's syntax into raw machine code
    Asm(asm::Arguments),
    /// Try the outside tools, and say which work and what each is for
    Doctor(doctor::Arguments),
    /// Print a shell's completion script
    Completions(help::Completions),
    /// Write the man pages
    Man(help::Pages),
    #[command(hide = true)]
    VulkanHost(commands::vulkan_host::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Run(arguments) => run::execute(&arguments),
        Command::Exec(arguments) => match exec::execute(&arguments) {
            Ok(status) => return status,
            Err(failure) => Err(failure),
        },
        Command::VulkanHost(arguments) => match commands::vulkan_host::execute(&arguments) {
            Ok(status) => return status,
            Err(failure) => Err(failure),
        },
        Command::Debug(arguments) => debug::execute(&arguments),
        Command::Profile(arguments) => profile::execute(&arguments),
        Command::Check(arguments) => check::execute(&arguments),
        Command::Reach(arguments) => reach::execute(&arguments),
        Command::Reduce(arguments) => reduce::execute(&arguments),
        Command::Bugs(arguments) => bugs::execute(&arguments),
        Command::Report(arguments) => report::execute(&arguments),
        Command::Generate(arguments) => generate::execute(&arguments),
        Command::Compile(arguments) => compile::execute(&arguments),
        Command::Measure(arguments) => measure::execute(&arguments),
        Command::Compare(arguments) => compare::execute(&arguments),
        Command::Disasm(arguments) => disasm::execute(&arguments),
        Command::Asm(arguments) => asm::execute(&arguments),
        Command::Doctor(arguments) => doctor::execute(&arguments),
        Command::Completions(arguments) => help::completions(&arguments, Arguments::command()),
        Command::Man(arguments) => help::man(&arguments, Arguments::command()),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
