//! The GPU of this process.

use std::error::Error;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use genlab_runtime::exec::Host;
use genlab_toolchain::Toolchain;

use crate::drm::Drm;
use crate::engine::Engine;
use crate::kernels::{Application, ProgramText};
use crate::memory::{self, BufferRequest, Content};
use crate::model::Model;

/// A virtual GPU, with the settings that the environment holds.
pub struct Gpu {
    host: Arc<Host>,
    drm: Drm,
    application: Arc<Application>,
}

impl Gpu {
    /// Starts its thread.
    ///
    /// # Errors
    /// If the settings are wrong, or the host has no room for it.
    pub fn start() -> Result<Self, Box<dyn Error>> {
        let (host, application) = (Arc::new(Host::from_environment()?), Arc::default());
        let engine = Engine::start(Arc::clone(&host), Arc::clone(&application))?;
        Ok(Self {
            drm: Drm::new(Model::of(host.isa), engine, Arc::clone(&host))?,
            host,
            application,
        })
    }

    /// What stands for the render node. A driver can map buffer objects from any duplicate of it.
    pub fn node(&self) -> BorrowedFd<'_> {
        self.drm.store.as_fd()
    }

    /// Answers an `ioctl` on the render node. One that is not implemented ends the program.
    ///
    /// # Safety
    /// `argument` must be what the kernel's headers say that the request takes.
    ///
    /// # Errors
    /// As the kernel's driver would give.
    #[allow(unsafe_code)]
    pub unsafe fn ioctl(&self, request: u32, argument: *mut u8) -> io::Result<()> {
        // SAFETY: the caller promises the same.
        let call = unsafe { crate::drm::Call::new(request, argument) };
        self.drm.answer(call).map_err(|refusal| match refusal {
            crate::drm::Refusal::Error(errno) => errno.into(),
            crate::drm::Refusal::Stop(stop) => stop.end_program(&self.host),
        })
    }

    /// Learns of a program that the driver has built, by the handle that the application has for it.
    pub fn note_program(&self, handle: usize, binary: Vec<u8>, text: Option<ProgramText>) {
        let toolchain =
            Toolchain { ocloc: self.host.settings.ocloc.clone(), ..Toolchain::new(self.host.isa) };
        self.application.add_program(handle, binary, text, toolchain);
    }

    /// Learns that the application is about to launch one of a program's kernels.
    pub fn note_launch(&self, program: usize, kernel: &str) {
        self.application.add_launch(program, kernel);
    }

    /// Learns that the application may rely on what the hardware does outside a surface.
    pub fn note_robust_access(&self) {
        self.application.is_robust.store(true, Ordering::Relaxed);
    }

    /// Runs `create`, in which the driver makes a buffer for the application.
    pub fn note_buffer<T>(&self, mut request: BufferRequest, create: impl FnOnce() -> T) -> T {
        if request.content == Content::Unwritten && !self.host.settings.sanitize {
            request.content = Content::Written;
        }
        memory::while_allocating(request, create)
    }
}
