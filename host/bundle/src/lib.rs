//! `cargo install` installs only programs, so the command carries its two shared libraries inside itself.
//!
//! Stable cargo does not tell a crate where the files of its dependencies are. It does tell the compiler,
//! and a macro runs within that.

use std::env::consts::DLL_EXTENSION;
use std::path::Path;

use proc_macro::TokenStream;

/// The bytes of the `cdylib` of a dependency that is an `rlib` too, as a `&[u8]`. They are empty where
/// nothing is built, as under `cargo check`.
#[proc_macro]
pub fn shared_library(dependency: TokenStream) -> TokenStream {
    let option = format!("{dependency}=");
    let beside_rlib = |argument: String| {
        let rlib = Path::new(argument.strip_prefix(&option)?);
        (rlib.extension()? == "rlib").then(|| rlib.with_extension(DLL_EXTENSION))
    };
    let library =
        std::env::args_os().filter_map(|argument| beside_rlib(argument.into_string().ok()?)).next();
    let code = library
        .map_or("&[]".to_owned(), |path| format!("include_bytes!({:?})", path.to_string_lossy()));
    code.parse().expect("it is an expression")
}
