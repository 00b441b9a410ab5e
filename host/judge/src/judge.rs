//! What is kept of a program's source from one launch to the next.

use std::collections::HashMap;
use std::sync::Arc;

use gen_isa::KernelInfo;
use gen_sim::{Launch, Memory};
use genlab_report::Source;
use genlab_toolchain::{Build, Original};
use parking_lot::Mutex;

use crate::flat::{Content, Flat, flatten};
use crate::memory::{Mark, Objects, PAGE_BYTES};
use crate::run::Run;
use crate::{Trial, Unjudged};

/// The source of a program that is loaded.
pub struct Judge {
    original: Option<Arc<Original>>,
    source: Arc<Source>,
    /// By name. Each is read when it is first launched.
    kernels: Mutex<HashMap<String, Result<Arc<Flat>, Unjudged>>>,
    variables: Mutex<Variables>,
    reproducers: Mutex<HashMap<String, Option<String>>>,
}

/// What the program's variables hold. The compiler lays its own out as it likes, so the source has a
/// copy that only its own runs change.
enum Variables {
    Initial,
    Changed(Vec<u8>),
    Open,
}

impl Judge {
    /// For one load of a build.
    pub fn new(build: &Build) -> Self {
        let (original, source) = (build.original.clone(), build.source.clone());
        let (kernels, reproducers) = Default::default();
        Self { original, source, kernels, variables: Variables::Initial.into(), reproducers }
    }

    /// The command that reduces a kernel. Only its first launch that goes wrong gets to `make` one.
    pub fn reproducer(
        &self,
        kernel: &str,
        make: impl FnOnce(&Original) -> Option<String>,
    ) -> Option<String> {
        let original = self.original.as_deref()?;
        self.reproducers.lock().entry(kernel.into()).or_insert_with(|| make(original)).clone()
    }

    /// Runs the source of a kernel, before the device runs its code. The launch must suit that.
    ///
    /// # Errors
    /// If there is no source, or it cannot be run at all.
    pub fn try_launch(
        &self,
        info: &KernelInfo,
        launch: &Launch,
        memory: &Memory,
    ) -> Result<Trial, Unjudged> {
        let variables = &mut *self.variables.lock();
        let flat = self.flat(info).inspect_err(|_| *variables = Variables::Open)?;
        let own = flat.objects.iter().find_map(|(id, declared)| match &declared.content {
            Content::Variables(initial) => Some((id, initial)),
            _ => None,
        });
        let before = match (own, &*variables) {
            (None, _) => None,
            (Some((_, initial)), Variables::Initial) => Some(initial.clone()),
            (Some(_), Variables::Changed(bytes)) => Some(bytes.clone()),
            (Some(_), Variables::Open) => return Err(Unjudged::Variables),
        };
        let objects = Objects::new(&flat, launch, memory, before.as_deref());
        let objects = objects.inspect_err(|_| *variables = Variables::Open)?;
        let mut run = Run::new(&flat, &self.source, (launch, memory), objects);
        let has_ended = run.all_groups().is_ok();

        if let Some(((id, _), mut bytes)) = own.zip(before) {
            let mut is_known = has_ended;
            for (first, page) in run.objects.stores[run.objects.all[id].store].written() {
                is_known &=
                    run.is_settled && (0..PAGE_BYTES).all(|byte| page.mark(byte) == Mark::Fixed);
                bytes[first..].iter_mut().zip(page.bytes).for_each(|(to, from)| *to = from);
            }
            *variables = if is_known { Variables::Changed(bytes) } else { Variables::Open };
        }
        Ok(Trial::of(run, has_ended, (flat.clone(), self.source.clone()), launch))
    }

    /// Compiles a kernel's source ahead of its first trial, which reports any failure.
    pub fn prepare(&self, info: &KernelInfo) {
        _ = self.flat(info);
    }

    fn flat(&self, info: &KernelInfo) -> Result<Arc<Flat>, Unjudged> {
        let original = self.original.as_ref().ok_or(Unjudged::NoSource)?;
        let read = || {
            let checked = original.kernel(&info.name, info.simd.lanes());
            let checked = checked.map_err(|error| Unjudged::Unreadable(error.to_string()))?;
            if checked.kernel.parameters().len() != info.arguments.len() {
                return Err(Unjudged::Unreadable("it has other parameters than the code".into()));
            }
            flatten(checked, original.floats).map(Arc::new)
        };
        self.kernels.lock().entry(info.name.clone()).or_insert_with(read).clone()
    }
}
