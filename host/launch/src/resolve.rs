//! Entries to arguments, once the kernel's signature is known.

use crate::element::Number;
use crate::images::element_of;
use crate::parse::{Content, Entry};
use crate::tokens::{Token, Tokens};
use crate::{
    Buffer, Element, Format, HostArgument, LaunchError, LaunchFile, Parameter, ParameterKind,
};

type Result<T> = std::result::Result<T, LaunchError>;

impl LaunchFile<'_> {
    /// The arguments for a kernel with these parameters, in order.
    pub fn resolve(&self, parameters: &[Parameter]) -> Result<Vec<HostArgument>> {
        let (kernel, count) = (&self.launch().kernel, parameters.len());
        if let Some(Parameter { name, .. }) = parameters.get(self.entries.len()) {
            return Err(self.end.error(format!("argument `{name}` of `{kernel}` is missing")));
        }
        if let Some(extra) = self.entries.get(count) {
            return Err(extra.start.error(format!("too many arguments: `{kernel}` takes {count}")));
        }
        let resolve = |(index, (entry, parameter)): (usize, (&Entry, &Parameter))| {
            entry.resolve(parameter, index + 1 == count).map_err(|error| LaunchError {
                message: format!("argument `{}`: {}", parameter.name, error.message),
                ..error
            })
        };
        self.entries.iter().zip(parameters).enumerate().map(resolve).collect()
    }
}

impl Entry<'_> {
    fn resolve(&self, parameter: &Parameter, is_last: bool) -> Result<HostArgument> {
        self.check_options(parameter.kind)?;
        let header = &self.header;
        if let Some(Content::Null) = header.content {
            expect_end(self.values.clone(), self.header_end, 0, is_last)?;
            return Ok(HostArgument::Null);
        }
        let image = match parameter.kind {
            ParameterKind::Sampler => {
                let sampler = header.sampler.sampler(self.start)?;
                return expect_end(self.values.clone(), self.header_end, 0, is_last)
                    .map(|()| HostArgument::Sampler(sampler));
            }
            ParameterKind::Image(kind) => Some(header.image.shape(kind, self.start)?),
            _ => None,
        };
        let size = header.size.ok_or_else(|| self.start.error("`size=BYTES` is missing"))?;
        if parameter.kind == ParameterKind::Local {
            expect_end(self.values.clone(), self.header_end, 0, is_last)?;
            return Ok(HostArgument::Local(size));
        }

        let element = header
            .element
            .or(image.map(|it| element_of(it.format)))
            .or_else(|| Element::implied_by(parameter.type_name));
        let element = element.ok_or_else(|| {
            self.start.error(format!(
                "`{}` needs a type in its header, such as `uchar`",
                parameter.type_name
            ))
        })?;
        let format = Format { element, hex: header.hex };
        let mut bytes = self.bytes(size as usize, format, is_last)?;
        let ParameterKind::Value(needed) = parameter.kind else {
            return Ok(HostArgument::Buffer(Buffer {
                uninitialized: matches!(header.content, Some(Content::Uninitialized)),
                image,
                access: header.access.unwrap_or_default(),
                ..Buffer::new(bytes, format, header.dump)
            }));
        };
        // The fourth element of a three-element vector is padding, and may be left out.
        let padding = if parameter.type_name.ends_with('3') { needed / 4 } else { 0 };
        if size < needed - padding || !survives_cut(&bytes, needed as usize, parameter, element) {
            let problem = format!("`{}` takes {needed} bytes, not {size}", parameter.type_name);
            return Err(self.start.error(problem));
        }
        bytes.resize(needed as usize, 0);
        Ok(HostArgument::Value(bytes, format))
    }

    fn check_options(&self, kind: ParameterKind) -> Result<()> {
        let header = &self.header;
        let is_image = matches!(kind, ParameterKind::Image(_));
        let is_buffer = is_image || matches!(kind, ParameterKind::Global | ParameterKind::Constant);
        let problem = match header.content {
            _ if !is_image && header.image != Default::default() => "it is not an image",
            _ if kind != ParameterKind::Sampler && header.sampler != Default::default() => {
                "it is not a sampler"
            }
            Some(Content::Null) if is_image => "an image cannot be `null`",
            Some(Content::Null | Content::Uninitialized) if !is_buffer => {
                "`null` and `noinit` are for buffers"
            }
            Some(Content::Null) if header.size.is_some() || header.dump => {
                "`null` takes neither `size` nor `dump`"
            }
            _ if header.dump && !is_buffer => "`dump` is for buffers",
            _ if header.access.is_some() && kind != ParameterKind::Global => {
                "`ro` and `wo` are for global buffers"
            }
            _ => return Ok(()),
        };
        Err(self.start.error(problem))
    }

    fn bytes(&self, size: usize, format: Format, is_last: bool) -> Result<Vec<u8>> {
        let element = format.element;
        if !size.is_multiple_of(element.bytes()) {
            let name = element.name();
            return Err(self
                .start
                .error(format!("{size} bytes are not a whole number of `{name}`")));
        }
        let mut bytes = Vec::new();
        let no_memory = |_| self.start.error(format!("there is no memory for {size} bytes"));
        bytes.try_reserve_exact(size).map_err(no_memory)?;
        let listed = if self.header.content.is_none() { size / element.bytes() } else { 0 };
        self.read_values(listed, format, is_last, &mut bytes)?;
        bytes.resize(size, 0);
        match self.header.content {
            Some(Content::Fill(token)) => {
                let bits = value(token, format)?;
                element.fill(&mut bytes, || bits);
            }
            Some(Content::Range(range)) => fill_range(&mut bytes, range, format)?,
            _ => {}
        }
        Ok(bytes)
    }

    /// Appends exactly `count` values to `bytes`.
    fn read_values(
        &self,
        count: usize,
        format: Format,
        is_last: bool,
        bytes: &mut Vec<u8>,
    ) -> Result<()> {
        let (mut values, mut last, mut unread) = (self.values.clone(), self.header_end, None);
        for found in 0..count {
            let too_few = || self.start.error(format!("expected {count} values, found {found}"));
            last = unread.take().or_else(|| values.take_value()).ok_or_else(too_few)?;
            // Oclgrind reads from a stream, so `1-2` is two values, and the file may end in `2.5f`.
            let (number, rest) = last.split_at(format.number_len(last.text));
            let may_go_on = match found + 1 == count {
                true => is_last && format.is_mere_suffix(rest.text),
                false => format.starts_another(rest.text),
            };
            let bits = match format.parse(number.text) {
                Some(bits) if rest.text.is_empty() || may_go_on => bits,
                _ => return Err(bad_value(last, format)),
            };
            bytes.extend_from_slice(&bits.to_le_bytes()[..format.element.bytes()]);
            unread = Some(rest).filter(|rest| !rest.text.is_empty());
        }
        expect_end(values, last, count, is_last)
    }
}

/// Whether a value that is longer than its parameter, which Oclgrind cuts, loses nothing by that.
fn survives_cut(bytes: &[u8], needed: usize, parameter: &Parameter, element: Element) -> bool {
    let Some((kept, cut)) = bytes.split_at_checked(needed) else { return true };
    // A `long` that fits an `int` has only copies of the sign to lose.
    let is_signed = element.is_signed() && element.bytes() > needed;
    let has_sign = Element::implied_by(parameter.type_name).is_none_or(Element::is_signed);
    let is_negative = kept.last().is_some_and(|&byte| byte >= 0x80);
    let idle = if is_signed && has_sign && is_negative { 0xFF } else { 0 };
    cut.iter().all(|&byte| byte == idle)
}

/// Fails if any of `values` are left after the `count` that end in `last`.
fn expect_end<'a>(
    mut values: Tokens<'a>,
    mut last: Token<'a>,
    count: usize,
    is_last: bool,
) -> Result<()> {
    let starts_as_number =
        |text: &str| text.trim_start_matches(['+', '-', '.', ',']).starts_with(char::is_numeric);
    let mut is_remark = false;
    while let Some(extra) = values.take_value() {
        // Oclgrind ignores the rest of the line that the last argument ends on. A remark may stand
        // there, but a number was meant as a value.
        is_remark |= extra.text.contains(char::is_alphabetic) && !starts_as_number(extra.text)
            || extra.text.starts_with("//");
        if !(is_last && extra.is_on_line_of(last)) || !is_remark && starts_as_number(extra.text) {
            return Err(extra.error(format!("expected {count} values, found more")));
        }
        last = extra;
    }
    Ok(())
}

fn value(token: Token, format: Format) -> Result<u64> {
    format.parse(token.text).ok_or_else(|| bad_value(token, format))
}

fn bad_value(token: Token, format: Format) -> LaunchError {
    let notation = if format.hex { "a hexadecimal" } else { "a" };
    token.expected(&format!("{notation} value of type `{}`", format.element.name()))
}

/// Counts and adds in the element's own type, rounding and wrapping as Oclgrind does.
fn fill_range(bytes: &mut [u8], range: [Token; 3], format: Format) -> Result<()> {
    let element = format.element;
    let [first, step, last] =
        [value(range[0], format)?, value(range[1], format)?, value(range[2], format)?];
    let wanted = (bytes.len() / element.bytes()) as f64;
    let count = match [first, step, last].map(|bits| element.number(bits)) {
        [Number::Integer(a), Number::Integer(s), Number::Integer(b)] => {
            let span = b - a + s;
            let wraps_to_fit = s != 0 && (span - wanted as i128 * s) as u64 & element.mask() == 0;
            if wraps_to_fit
                && element.bytes() >= 4
                && wanted as i128 * s.abs() <= element.mask().into()
            {
                wanted
            } else {
                span as f64 / s as f64
            }
        }
        [Number::Float(a), Number::Float(s), Number::Float(b)] if element == Element::Float => {
            f64::from(b as f32 - a as f32 + s as f32) / s
        }
        _ => {
            let [a, s, b] = [first, step, last].map(f64::from_bits);
            (b - a + s) / s
        }
    };
    if count != wanted {
        return Err(
            range[0].error(format!("the range has {count} values, but the size holds {wanted}"))
        );
    }

    match element {
        Element::Float => fill_sums(bytes, element, first, |sum| {
            (f32::from_bits(sum as u32) + f32::from_bits(step as u32)).to_bits().into()
        }),
        Element::Double => {
            fill_sums(bytes, element, first, |sum| {
                (f64::from_bits(sum) + f64::from_bits(step)).to_bits()
            });
        }
        _ => fill_sums(bytes, element, first, |sum| sum.wrapping_add(step)),
    }
    Ok(())
}

fn fill_sums(bytes: &mut [u8], element: Element, mut sum: u64, add_step: impl Fn(u64) -> u64) {
    element.fill(bytes, || {
        let next = add_step(sum);
        std::mem::replace(&mut sum, next)
    });
}
