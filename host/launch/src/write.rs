//! Launch files from data.

use crate::element::Number;
use crate::images::{spell_image, spell_sampler};
use crate::tokens::ends_word;
use crate::{Access, Buffer, Element, Format, HostArgument, Preamble};

const VALUES_PER_LINE: usize = 8;

impl Preamble {
    /// A launch file that passes exactly these arguments, each with its name as a comment.
    ///
    /// The format has no spelling for an infinity or a NaN. An argument that holds one is written,
    /// and so dumped, as unsigned integers in hexadecimal.
    pub fn to_text<'a>(
        &self,
        arguments: impl IntoIterator<Item = (&'a str, &'a HostArgument)>,
    ) -> String {
        let sizes = |sizes: [u32; 3]| sizes.map(|size| size.to_string()).join(" ");
        let mut text = format!(
            "{}\n{}\n{}\n{}\n",
            quoted(&self.program),
            quoted(&self.kernel),
            sizes(self.global_size),
            sizes(self.group_size)
        );
        for (name, argument) in arguments {
            // Every header names a type, because Oclgrind wants one wherever it cannot infer it.
            let entry = match argument {
                HostArgument::Value(bytes, format) => entry(bytes, *format, "", false),
                HostArgument::Buffer(buffer) => buffer_entry(buffer),
                HostArgument::Null => "<null uchar>".into(),
                HostArgument::Local(size) => format!("<size={size} uchar>"),
                HostArgument::Sampler(sampler) => spell_sampler(*sampler),
            };
            text += &format!("\n# {}\n{entry}\n", name.escape_debug());
        }
        text
    }
}

fn quoted(name: &str) -> String {
    let is_plain = !name.is_empty() && !name.contains(ends_word);
    if is_plain { name.into() } else { format!("\"{name}\"") }
}

fn buffer_entry(buffer: &Buffer) -> String {
    let access = match buffer.access {
        Access::ReadWrite => "",
        Access::ReadOnly => " ro",
        Access::WriteOnly => " wo",
    };
    let image = buffer.image.map(spell_image).unwrap_or_default();
    let options = format!("{image}{access}{}", if buffer.dump { " dump" } else { "" });
    entry(&buffer.bytes, buffer.format, &options, buffer.uninitialized)
}

fn entry(bytes: &[u8], format: Format, options: &str, uninitialized: bool) -> String {
    let format = lossless(bytes, format);
    let hex = if format.hex { " hex" } else { "" };
    let header = format!("<size={} {}{hex}{options}", bytes.len(), format.element.name());
    let values: Vec<_> = format.element.split(bytes).map(|bits| spell(bits, format)).collect();
    match &values[..] {
        _ if uninitialized => format!("{header} noinit>"),
        [only] => format!("{header}> {only}"),
        [first, rest @ ..] if rest.iter().all(|value| value == first) => {
            format!("{header} fill={first}>")
        }
        _ => values
            .chunks(VALUES_PER_LINE)
            .fold(header + ">", |text, line| text + "\n" + &line.join(" ")),
    }
}

/// `format`, or failing that one in which every bit of `bytes` can be written.
fn lossless(bytes: &[u8], format: Format) -> Format {
    let element = format.element;
    let can_spell = |bits| !matches!(element.number(bits), Number::Float(x) if !x.is_finite());
    let element = match element {
        _ if !bytes.len().is_multiple_of(element.bytes()) => Element::Uchar,
        _ if element.split(bytes).all(can_spell) => return format,
        Element::Float => Element::Uint,
        _ => Element::Ulong,
    };
    Format { element, hex: true }
}

fn spell(bits: u64, format: Format) -> String {
    match format.element.number(bits) {
        Number::Integer(value) if format.hex => {
            format!("{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
        }
        Number::Integer(value) => value.to_string(),
        Number::Float(value) if format.element == Element::Float => format!("{:?}", value as f32),
        Number::Float(value) => format!("{value:?}"),
    }
}
