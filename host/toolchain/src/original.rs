//! A program as it was written, for those who judge its machine code by it.

use std::sync::OnceLock;

use genlab_ir::{Checked, Kernel, Reading};

use crate::error::BuildError;
use crate::input::Input;
use crate::ocloc::Ocloc;

/// The options that let a compiler give other floats than the source says.
const RELAXATIONS: [&str; 6] = [
    "-cl-fast-relaxed-math",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-no-signed-zeros",
    "-cl-mad-enable",
    "-cl-denorms-are-zero",
];

/// How closely a build keeps to the floats of its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floats {
    /// Only math functions are approximate.
    CorrectlyRounded,
    /// So are the quotients and the roots of `float`s.
    Usual,
    /// Any operation may be.
    Relaxed,
}

/// What a build was made from.
pub struct Original {
    /// How its options say that floats are computed.
    pub floats: Floats,
    /// Whether the code is known to be of genlab's compiler.
    pub is_ours: bool,
    input: Input,
    ocloc: Ocloc,
    /// OpenCL C as the front end gives it when it optimises nothing, or why it does not.
    unoptimised: OnceLock<Result<Vec<u8>, String>>,
}

impl Original {
    /// `ocloc` has the options that it was built with.
    pub(crate) fn new(input: Input, ocloc: Ocloc, is_ours: bool) -> Self {
        let has = |option: &str| ocloc.options().any(|given| given == option);
        let floats = if RELAXATIONS.into_iter().any(has) {
            Floats::Relaxed
        } else if is_ours || has("-cl-fp32-correctly-rounded-divide-sqrt") {
            Floats::CorrectlyRounded
        } else {
            Floats::Usual
        };
        Self { floats, is_ours, input, ocloc, unoptimised: OnceLock::new() }
    }

    /// The module that a binary holds. Nothing says what its options were.
    pub(crate) fn held(module: Vec<u8>, ocloc: Ocloc) -> Self {
        Self { floats: Floats::Relaxed, ..Self::new(Input::Spirv(vec![module]), ocloc, false) }
    }

    /// A kernel with the rules of its language. For OpenCL C, the first call runs the front end.
    ///
    /// # Errors
    /// If it has what the IR cannot say.
    pub fn kernel(&self, name: &str, sub_group_size: u32) -> Result<Checked, BuildError> {
        let (module, is_as_written) = match &self.input {
            Input::OpenClC { .. } => {
                let translate = || self.ocloc.unoptimised(&self.input).map_err(|it| it.to_string());
                let module = self.unoptimised.get_or_init(translate).as_ref();
                (module.map_err(|problem| BuildError::Unoptimised(problem.clone()))?, true)
            }
            Input::Spirv(modules) => match &modules[..] {
                [module] => (module, false),
                _ => return Err(BuildError::SeveralModules),
            },
            Input::Ir { name, text } => {
                return Ok((&Kernel::parse_file(text, name).map_err(BuildError::syntax)?).into());
            }
            Input::Assembly { .. } | Input::Binary(_) => return Err(BuildError::NoIr),
        };
        Ok(Checked::from_spirv(module, name, Reading { sub_group_size, is_as_written })?)
    }

    /// The extension and the content of a file that builds the same with no options and no headers.
    pub fn standalone(&self) -> Option<(&'static str, Vec<u8>)> {
        match &self.input {
            Input::OpenClC { text, .. } => {
                let (mut options, mut file) = (self.ocloc.options(), String::new());
                while let Some(option) = options.next() {
                    let given = option.strip_prefix("-D");
                    if let Some(it) =
                        given.and_then(|it| if it.is_empty() { options.next() } else { Some(it) })
                    {
                        let (name, value) = it.split_once('=').unwrap_or((it, "1"));
                        file += &format!("#define {name} {value}\n");
                    }
                }
                file += &self.ocloc.with_headers(&String::from_utf8_lossy(text));
                Some(("cl", file.into()))
            }
            Input::Spirv(modules) if modules.len() == 1 => Some(("spv", modules[0].clone())),
            Input::Ir { text, .. } => Some(("gir", text.clone().into())),
            Input::Spirv(_) | Input::Assembly { .. } | Input::Binary(_) => None,
        }
    }
}
