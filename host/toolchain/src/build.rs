//! Machine code, with the way back to its source.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gen_isa::Zebin;
use genlab_report::{Source, SyncVisibility};

use crate::error::BuildError;
use crate::input::Input;
use crate::marks::Module;
use crate::ocloc::Ocloc;
use crate::original::Original;

/// Machine code, with what is known of its source.
pub struct Build {
    /// The code.
    pub zebin: Zebin,
    /// What reports and the sanitizer ask about it.
    pub source: Arc<Source>,
    /// What it was made from, unless that is machine code.
    pub original: Option<Arc<Original>>,
    /// The warnings, in lines.
    pub log: String,
    /// The file that `zebin` was read from, which has more in it than we could write again.
    container: Option<Vec<u8>>,
    recipe: Option<Arc<Recipe>>,
    marked: OnceLock<Option<Box<Self>>>,
}

/// How to have Intel's compiler build a program again.
struct Recipe {
    ocloc: Ocloc,
    input: Input,
    file: Option<PathBuf>,
}

/// What a binary and its input say. With no `file`, the input's text is nowhere on disk.
pub(crate) fn describe(zebin: &Zebin, input: &Input, file: Option<&Path>) -> Source {
    match (file, input.named_text()) {
        (Some(file), _) => Source::new(zebin).beside(file),
        (None, Some((name, text))) => Source::new(zebin).with_text(name, text),
        (None, None) => Source::new(zebin),
    }
}

impl Build {
    pub(crate) fn new(zebin: Zebin, source: Source, log: String) -> Self {
        let (original, container, recipe, marked) = Default::default();
        Self { zebin, source: source.into(), original, log, container, recipe, marked }
    }

    pub(crate) fn of_binary(bytes: Vec<u8>, file: Option<&Path>) -> Result<Self, BuildError> {
        let zebin = Zebin::read(&bytes)?;
        let source = file.into_iter().fold(Source::new(&zebin), Source::beside);
        Ok(Self { container: Some(bytes), ..Self::new(zebin, source, String::new()) })
    }

    /// Line tables slow the compiler down and cannot be cached, so the program is built without
    /// them, and built again when a report first needs a line.
    pub(crate) fn by_ocloc(
        ocloc: Ocloc,
        input: Input,
        file: Option<&Path>,
    ) -> Result<Self, BuildError> {
        let output = ocloc.zebin(&input)?;
        let zebin = Zebin::read(&output.bytes)?;
        let recipe = Arc::new(Recipe { ocloc, input, file: file.map(Path::to_owned) });
        let again = recipe.clone();
        let source = describe(&zebin, &recipe.input, file).with_debug_objects(move || {
            let output = again.ocloc.clone().line_tables().zebin(&again.input);
            output.map(|output| output.debug_objects).unwrap_or_default()
        });
        let (container, recipe) = (Some(output.bytes), Some(recipe));
        Ok(Self { container, recipe, ..Self::new(zebin, source, output.log) })
    }

    /// The driver adds options of its own, which depend on its release and on the device. A line table
    /// counts only if its code is the same, so each likely set is tried.
    pub(crate) fn by_driver(
        binary: &[u8],
        ocloc: Ocloc,
        input: Option<Input>,
    ) -> Result<Self, BuildError> {
        let zebin = Zebin::read(binary)?;
        let original = match &input {
            Some(input) => Some(Original::new(input.clone(), ocloc.clone(), false)),
            None => zebin.spirv.clone().map(|module| Original::held(module, ocloc.clone())),
        };
        let Some(input) = input.or_else(|| Some(Input::Spirv(vec![zebin.spirv.clone()?]))) else {
            return Ok(Self::new(zebin.clone(), Source::new(&zebin), String::new()));
        };
        let source = describe(&zebin, &input, None).with_debug_objects(move || {
            let with_offsets = ocloc.clone().internal_options("-cl-intel-has-buffer-offset-arg");
            let likely = [ocloc.clone(), with_offsets.clone(), with_offsets.binding_table()];
            let builds = likely.into_iter().flat_map(|ocloc| ocloc.line_tables().zebin(&input));
            builds.flat_map(|output| output.debug_objects).collect()
        });
        Ok(Self { original: original.map(Arc::new), ..Self::new(zebin, source, String::new()) })
    }

    /// The code as a file.
    ///
    /// # Errors
    /// If a zebin cannot hold it.
    pub fn binary(&self) -> Result<Cow<'_, [u8]>, BuildError> {
        Ok(match &self.container {
            Some(bytes) => bytes.into(),
            None => self.zebin.write()?.into(),
        })
    }

    /// What a sanitized launch should run. That is this, unless Intel's compiler left no code for
    /// some of its synchronisation. Then the first call builds it again, with marks.
    ///
    /// # Errors
    /// If that build fails.
    pub fn for_sanitizer(&self) -> Result<&Self, BuildError> {
        let Some(recipe) = &self.recipe else { return Ok(self) };
        let marked = match self.marked.get() {
            Some(marked) => marked,
            None => {
                let marked =
                    self.mark(recipe).map_err(|error| BuildError::Marking(error.into()))?;
                self.marked.get_or_init(|| marked.map(Box::new))
            }
        };
        Ok(marked.as_deref().unwrap_or(self))
    }

    fn mark(&self, Recipe { ocloc, input, file }: &Recipe) -> Result<Option<Self>, BuildError> {
        let unmarked = modules(input, self.zebin.spirv.as_deref()).unwrap_or_default();
        if !unmarked.iter().any(Module::needs_marks) {
            return Ok(None);
        }
        // With lines from the start: a second build for them may not give the same code.
        let ocloc = ocloc.clone().line_tables();
        let with_lines = match input {
            Input::OpenClC { .. } => {
                modules(input, Some(&ocloc.spirv(input)?.bytes)).ok_or(BuildError::CutShort)?
            }
            _ => unmarked,
        };
        let output = ocloc.zebin(&Input::Spirv(with_lines.iter().map(Module::marked).collect()))?;
        let mut zebin = Zebin::read(&output.bytes)?;
        // The marks' own fences are nothing that the source declares.
        zebin.spirv.clone_from(&self.zebin.spirv);
        let source = describe(&zebin, input, file.as_deref())
            .with_visibility(SyncVisibility::Marked)
            .with_debug_objects(move || output.debug_objects);
        Ok(Some(Self::new(zebin, source, String::new())))
    }
}

/// The modules of an input, if they can be read. OpenCL C has the one that it was `translated` to.
fn modules(input: &Input, translated: Option<&[u8]>) -> Option<Vec<Module>> {
    match input {
        Input::Spirv(all) => all.iter().map(|one| Module::read(one)).collect(),
        _ => Some(vec![Module::read(translated?)?]),
    }
}

#[cfg(test)]
mod tests {
    use gen_isa::Isa;

    use super::*;

    #[test]
    #[ignore = "needs ocloc"]
    fn marks_are_made_once_and_only_when_they_are_needed() {
        let build = |barrier| {
            let text = format!("kernel void k(global int *p) {{ *p = 1; {barrier}; p[1] = 2; }}");
            Build::by_ocloc(Ocloc::new(Isa::default()), Input::opencl_c("k.cl", text), None)
                .unwrap()
        };
        let plain = build("barrier(CLK_GLOBAL_MEM_FENCE)");
        assert!(std::ptr::eq(plain.for_sanitizer().unwrap(), &plain));

        let hidden = build("sub_group_barrier(CLK_GLOBAL_MEM_FENCE)");
        assert!(hidden.marked.get().is_none());
        let marked = hidden.for_sanitizer().unwrap();
        assert_ne!(marked.zebin.kernels, hidden.zebin.kernels);
        assert!(std::ptr::eq(marked, hidden.for_sanitizer().unwrap()));
    }
}
