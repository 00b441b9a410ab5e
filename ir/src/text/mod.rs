//! The `.gir` text form. Whatever is printed parses back.

mod literal;
mod parse;
mod print;
mod tokens;

pub use print::Annotations;
pub use tokens::ParseError;
pub(crate) use tokens::is_name;

/// The latest version on the first line of a `.gir` file. A kernel prints with the earliest that can say it.
pub const FORMAT_VERSION: u32 = 3;
