//! genlab's compiler as the back end.

use gen_isa::{Isa, Zebin};
use genlab_compiler::Options;
use genlab_ir::Kernel;
use genlab_toolchain::Ocloc;

use super::{Binary, Built, Failure, Input, Maker, Product, SOURCE_NAME, for_this_device};
use crate::Settings;

pub fn options(settings: &Settings) -> Options {
    let mut options = Options::default();
    options.simd = settings.simd.unwrap_or(options.simd);
    options
}

pub fn executable(front_end: &Ocloc, input: Input, options: &Options) -> Built {
    let (module, log) = match input {
        Input::Source(text) => {
            let module = front_end
                .clone()
                .line_tables()
                .spirv(&genlab_toolchain::Input::opencl_c(SOURCE_NAME, for_this_device(text)))?;
            (module.bytes, module.log)
        }
        Input::Modules([module]) => (module.clone(), String::new()),
        Input::Modules(_) => return Err(refusal("linking several modules is not supported")),
    };
    let mut zebin = Zebin::new(Isa::default(), Vec::new());
    for kernel in Kernel::all_from_spirv(&module).map_err(refusal)? {
        genlab_compiler::compile(kernel, options).map_err(refusal)?.add_to(&mut zebin);
    }
    zebin.spirv = Some(module);
    Ok(Product {
        binary: Binary::Executable(zebin.write().map_err(refusal)?),
        log,
        maker: Maker::Genlab,
    })
}

fn refusal(reason: impl std::fmt::Display) -> Failure {
    Failure::of_program(format_args!("genlab's compiler: {reason}"))
}
