//! The part of reading a launch file that needs no signature.

use std::mem::discriminant;

use crate::images::{ImageOptions, SamplerOptions};
use crate::tokens::{Token, Tokens};
use crate::{Access, Element, LaunchError, Preamble};

/// The largest argument: a kernel reaches a buffer through 32-bit offsets.
const MAX_BYTES: u32 = u32::MAX;
/// All arguments together. More would be granted on paper, and then end the process when touched.
const MAX_TOTAL_GIB: u64 = 16;
/// Far more than any kernel takes. Two characters make an entry, which then takes some 300 bytes.
const MAX_ENTRIES: usize = 1 << 16;
/// The shortest kernel takes about an hour over this many work-items.
const MAX_WORK_ITEMS_LOG: u32 = 36;

/// A launch file whose entries have not met their parameters yet.
#[derive(Clone, Debug)]
pub struct LaunchFile<'a> {
    launch: Preamble,
    pub(crate) entries: Vec<Entry<'a>>,
    pub(crate) end: Token<'a>,
}

/// A header in angle brackets, and the values after it.
#[derive(Clone, Debug)]
pub(crate) struct Entry<'a> {
    pub start: Token<'a>,
    pub header: Header<'a>,
    /// What follows the closing bracket.
    pub values: Tokens<'a>,
    pub header_end: Token<'a>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Header<'a> {
    pub size: Option<u32>,
    pub element: Option<Element>,
    pub content: Option<Content<'a>>,
    pub access: Option<Access>,
    pub dump: bool,
    pub hex: bool,
    pub image: ImageOptions,
    pub sampler: SamplerOptions,
}

/// What stands in for a list of values.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Content<'a> {
    Fill(Token<'a>),
    /// First, step and last.
    Range([Token<'a>; 3]),
    Uninitialized,
    Null,
}

impl<'a> LaunchFile<'a> {
    /// Reads everything but the values, whose type may depend on the kernel.
    pub fn parse(text: &'a str) -> Result<Self, LaunchError> {
        let mut tokens = Tokens::new(text.strip_prefix('\u{feff}').unwrap_or(text));
        let launch = launch(&mut tokens)?;
        let (mut entries, mut bytes) = (Vec::new(), 0);
        loop {
            let start = tokens.take();
            match start.text {
                "" => return Ok(Self { launch, entries, end: start }),
                "<" if entries.len() == MAX_ENTRIES => {
                    return Err(start.error(format!("there are more than {MAX_ENTRIES} arguments")));
                }
                "<" => {
                    let entry = entry(start, &mut tokens)?;
                    bytes += u64::from(entry.header.size.unwrap_or(0));
                    if bytes > MAX_TOTAL_GIB << 30 {
                        return Err(start
                            .error(format!("the arguments take more than {MAX_TOTAL_GIB} GiB")));
                    }
                    entries.push(entry);
                }
                _ => return Err(start.expected("an argument such as `<size=4> 1`")),
            }
        }
    }

    /// What to run.
    pub fn launch(&self) -> &Preamble {
        &self.launch
    }
}

fn launch(tokens: &mut Tokens) -> Result<Preamble, LaunchError> {
    let mut name = |what| {
        let token = tokens.take_value().ok_or_else(|| tokens.take().expected(what))?;
        match token.text.strip_prefix('"').map(|quoted| quoted.strip_suffix('"')) {
            Some(inside) => inside.map(String::from).ok_or_else(|| token.error("unclosed quote")),
            None => Ok(token.text.into()),
        }
    };
    let (program, kernel) = (name("the program's file")?, name("the kernel's name")?);

    let mut size = |what| {
        let token = tokens.take();
        let size = token.text.parse::<u32>().ok().filter(|&size| size > 0);
        let what = || format!("three numbers from 1 to {} for the {what}", u32::MAX);
        size.map(|size| (size, token)).ok_or_else(|| token.expected(&what()))
    };
    let (mut global_size, mut group_size) = ([0; 3], [0; 3]);
    let mut items: u64 = 1;
    for global in &mut global_size {
        let (value, token) = size("global size")?;
        (*global, items) = (value, items.saturating_mul(value.into()));
        if items > 1 << MAX_WORK_ITEMS_LOG {
            return Err(
                token.error(format!("a launch has at most 2^{MAX_WORK_ITEMS_LOG} work-items"))
            );
        }
    }
    for (group, global) in group_size.iter_mut().zip(global_size) {
        let (value, token) = size("work-group size")?;
        if global % value != 0 {
            let problem = format!("work-group size {value} does not divide global size {global}");
            return Err(token.error(problem));
        }
        *group = value;
    }
    Ok(Preamble { program, kernel, global_size, group_size })
}

fn entry<'a>(start: Token<'a>, tokens: &mut Tokens<'a>) -> Result<Entry<'a>, LaunchError> {
    let (mut header, mut last) = (Header::default(), start);
    let header_end = loop {
        match tokens.take_value().filter(|option| option.is_on_line_of(last)) {
            Some(end) if end.text == ">" => break end,
            Some(option) => {
                header.add(option)?;
                last = option;
            }
            None => return Err(start.error("this header has no `>` on its line")),
        }
    };
    if let Some(bytes) = header.image.bytes() {
        let size = u32::try_from(bytes)
            .map_err(|_| start.error(format!("an image has at most {MAX_BYTES} bytes")))?;
        if header.size.replace(size).is_some_and(|given| given != size) {
            return Err(start.error(format!("this image has {size} bytes")));
        }
    }
    let values = tokens.clone();
    while tokens.take_value().is_some() {}
    Ok(Entry { start, header, values, header_end })
}

impl<'a> Header<'a> {
    fn add(&mut self, option: Token<'a>) -> Result<(), LaunchError> {
        let (name, value) = option
            .split_once('=')
            .map_or((option.text, None), |(name, value)| (name.text, Some(value)));
        let mut content = |content| {
            once(&mut self.content, content, option, "`fill`, `range`, `noinit` and `null`")
        };
        let mut access = |access| once(&mut self.access, access, option, "`ro` and `wo`");
        match (name, value) {
            ("fill", Some(value)) => content(Content::Fill(value))?,
            ("range", Some(value)) => {
                let parts = value.split_once(':').and_then(|(first, rest)| {
                    rest.split_once(':').map(|(step, last)| [first, step, last])
                });
                content(Content::Range(parts.ok_or_else(|| value.expected("FIRST:STEP:LAST"))?))?;
            }
            ("noinit", None) => content(Content::Uninitialized)?,
            ("null", None) => content(Content::Null)?,
            ("ro", None) => access(Access::ReadOnly)?,
            ("wo", None) => access(Access::WriteOnly)?,
            ("hex", None) => self.hex = true,
            ("size", Some(value)) => {
                let bad_size = |_| value.expected(&format!("a size in bytes, at most {MAX_BYTES}"));
                self.size = Some(value.text.parse().map_err(bad_size)?);
            }
            ("size" | "fill" | "range", None) => {
                return Err(option.error(format!("write `{name}=VALUE`, with no spaces")));
            }
            // Oclgrind takes any option that starts so.
            _ if name.starts_with("dump") => self.dump = true,
            _ if self.image.add(option)? || self.sampler.add(option)? => {}
            _ => {
                let element = Element::ALL.iter().find(|element| element.name() == option.text);
                let unknown = || option.error(format!("unknown option `{:.40}`", option.text));
                once(&mut self.element, *element.ok_or_else(unknown)?, option, "the types")?;
            }
        }
        Ok(())
    }
}

/// Sets one of a group of options. The same one may come again, as in Oclgrind, and the last counts.
fn once<T>(slot: &mut Option<T>, value: T, option: Token, group: &str) -> Result<(), LaunchError> {
    let kind = discriminant(&value);
    match slot.replace(value) {
        Some(earlier) if discriminant(&earlier) != kind => {
            Err(option.error(format!("a header takes only one of {group}")))
        }
        _ => Ok(()),
    }
}
