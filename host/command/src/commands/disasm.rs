//! `genlab disasm`.

use std::io::Write;
use std::path::PathBuf;

use gen_isa::{Code, Zebin};

use crate::failure::{Blame, Result};
use crate::files;
use crate::options::DeviceOption;

#[derive(clap::Args)]
pub struct Arguments {
    /// A zebin, or raw machine code
    file: PathBuf,
    /// Print only this kernel of a zebin
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    #[command(flatten)]
    device: DeviceOption,
}

pub fn execute(arguments: &Arguments) -> Result {
    let (path, target) = (&arguments.file, arguments.device.target()?);
    let bytes = files::read(path)?;
    if !Zebin::is_container(&bytes) && arguments.kernel.is_none() {
        let code = Code::decode(target.isa().with_most_registers(), &bytes).in_file(path)?;
        return files::print(|out| write!(out, "{code}"));
    }

    let zebin = Zebin::read(&bytes).in_file(path)?;
    target.running(zebin.isa).in_file(path)?;
    let wanted = |name: &str| arguments.kernel.as_deref().is_none_or(|wanted| wanted == name);
    let mut listings = Vec::new();
    for (name, code) in zebin.code().filter(|(name, _)| wanted(name)) {
        let name = name.escape_debug();
        let code = Code::decode(zebin.isa.with_most_registers(), code)
            .map_err(|error| format!("`{name}`: {error}"));
        listings.push(format!("// {name}\n{}", code.in_file(path)?));
    }
    if let (Some(name), []) = (&arguments.kernel, &listings[..]) {
        zebin.kernel(name).in_file(path)?;
    }
    files::print(|out| out.write_all(listings.join("\n").as_bytes()))
}
