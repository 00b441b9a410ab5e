//! The `//!` lines by which hand-written assembly says how it is launched.
//!
//! They are comments to `iga64`. The layout that they imply is in `docs/assembly.md`.

use super::comments::{self, HEADER_MARK, Header};
use super::{AssemblyError, Position};
use crate::{
    ArgumentInfo, ArgumentKind, Binding, Isa, KernelInfo, PayloadContent, PayloadField, SimdWidth,
};

/// Each of these has 16 bytes, and the arguments follow.
const SIZES: [PayloadContent; 4] = [
    PayloadContent::GlobalOffset,
    PayloadContent::LocalSize,
    PayloadContent::GlobalSize,
    PayloadContent::GroupCount,
];
const SPACES: [(&str, ArgumentKind); 3] = [
    ("global", ArgumentKind::GlobalBuffer),
    ("constant", ArgumentKind::ConstantBuffer),
    ("local", ArgumentKind::Local),
];
const SCALARS: [(u32, &[&str]); 4] = [
    (1, &["char", "uchar"]),
    (2, &["short", "ushort", "half"]),
    (4, &["int", "uint", "float"]),
    (8, &["long", "ulong", "double"]),
];

impl KernelInfo {
    /// Reads the `//!` lines of hand-written assembly.
    ///
    /// ```
    /// let text = "//! kernel scale(global float *data, float by)\n//! simd 16";
    /// let info = gen_isa::KernelInfo::from_header(Default::default(), text)?;
    /// assert_eq!((&*info.name, info.arguments.len()), ("scale", 2));
    /// # Ok::<(), gen_isa::AssemblyError>(())
    /// ```
    pub fn from_header(isa: Isa, text: &str) -> Result<Self, AssemblyError> {
        let mut info = Self::new("", isa, SimdWidth::Simd8);
        info.local_id_dimensions = 3;
        let mut seen = Vec::new();
        let text = comments::blanked(text, Header::Kept)?;
        for (line, content) in (1..).zip(text.lines()) {
            let Some(directive) = content.trim_start().strip_prefix(HEADER_MARK) else { continue };
            let directive = directive.trim_start();
            let column = content[..content.len() - directive.len()].chars().count() + 1;
            let (key, value) = directive.split_once(char::is_whitespace).unwrap_or((directive, ""));
            let outcome = match seen.contains(&key) {
                true => Err(format!("`{key}` is given twice")),
                false => info.apply(key, value.trim()),
            };
            outcome.map_err(|message| AssemblyError::new(Position { line, column }, message))?;
            seen.push(key);
        }
        for (key, example) in [("kernel", "NAME(ARGUMENTS)"), ("simd", "8|16|32")] {
            if !seen.contains(&key) {
                let message = format!("a kernel needs a line `//! {key} {example}`");
                return Err(AssemblyError::new(Position { line: 1, column: 1 }, message));
            }
        }
        Ok(info)
    }

    fn apply(&mut self, key: &str, value: &str) -> Result<(), String> {
        let number = || value.parse().map_err(|_| format!("`{key}` takes a number, not `{value}`"));
        match key {
            "kernel" => self.declare(value)?,
            "simd" => self.simd = SimdWidth::from_lanes(number()?).ok_or("expected 8, 16 or 32")?,
            "local" => self.local_bytes = number()?,
            "scratch" => self.scratch_bytes = number()?,
            _ => return Err(format!("expected kernel, simd, local or scratch, not `{key}`")),
        }
        Ok(())
    }

    fn declare(&mut self, signature: &str) -> Result<(), String> {
        let parts = signature.strip_suffix(')').and_then(|signature| signature.split_once('('));
        let (name, arguments) = parts.ok_or("expected `NAME(ARGUMENTS)`")?;
        self.name = name.trim().into();
        if self.name.is_empty() || self.name.contains(|c: char| c.is_whitespace() || c.is_control())
        {
            return Err("a kernel's name is one word".into());
        }

        let mut offset = 0;
        for content in SIZES {
            self.payload.push(PayloadField { offset, bytes: 12, content });
            offset += 16;
        }
        let declarations = arguments.split(',').filter(|_| !arguments.trim().is_empty());
        for (argument, declaration) in (0..).zip(declarations) {
            let info = parse_argument(declaration).ok_or_else(|| {
                let declaration = declaration.trim();
                format!("`{declaration}` is not like `float4 value` or `global int *pointer`")
            })?;
            let content = match info.kind {
                ArgumentKind::Value => PayloadContent::Value { argument, source_offset: 0 },
                ArgumentKind::Local => PayloadContent::LocalOffset { argument, alignment: 128 },
                _ => {
                    self.bindings.push(Binding { index: argument as u8, argument });
                    PayloadContent::BufferAddress { argument }
                }
            };
            self.payload.push(PayloadField { offset, bytes: info.bytes, content });
            offset += info.bytes.next_multiple_of(self.isa.grf_bytes());
            if offset > self.isa.grf_count() * self.isa.grf_bytes() {
                return Err("the arguments do not fit in the registers".into());
            }
            self.arguments.push(info);
        }
        Ok(())
    }
}

fn parse_argument(declaration: &str) -> Option<ArgumentInfo> {
    let spaced = declaration.replace('*', " * ");
    let words: Vec<_> = spaced.split_whitespace().filter(|&word| word != "const").collect();
    match words[..] {
        [ty, name] => {
            Some(ArgumentInfo::new(name.into(), ArgumentKind::Value, ty.into(), size_of_type(ty)?))
        }
        [space, ty, "*", name] => {
            let &(_, kind) =
                SPACES.iter().find(|(known, _)| *known == space.trim_start_matches("__"))?;
            size_of_type(ty).map(|_| ArgumentInfo::new(name.into(), kind, format!("{ty}*"), 8))
        }
        _ => None,
    }
}

fn size_of_type(name: &str) -> Option<u32> {
    let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let (bytes, _) = SCALARS.iter().find(|(_, names)| names.contains(&scalar))?;
    let elements = match &name[scalar.len()..] {
        "" => 1,
        "2" => 2,
        "3" | "4" => 4,
        "8" => 8,
        "16" => 16,
        _ => return None,
    };
    Some(bytes * elements)
}
