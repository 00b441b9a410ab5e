//! Showing registers, arguments and memory.

use gen_isa::{Arf, ArgumentKind, Grf, Place, Surface, Type};
use gen_sim::{Session, ThreadView};

use super::listing::Listing;
use super::mistake::{Mistake, number};

/// Each type under its name in assembly, then in OpenCL C.
const TYPES: [(&str, &str, Type); 11] = [
    ("ub", "uchar", Type::Ub),
    ("b", "char", Type::B),
    ("uw", "ushort", Type::Uw),
    ("w", "short", Type::W),
    ("ud", "uint", Type::Ud),
    ("d", "int", Type::D),
    ("uq", "ulong", Type::Uq),
    ("q", "long", Type::Q),
    ("hf", "half", Type::Hf),
    ("f", "float", Type::F),
    ("df", "double", Type::Df),
];
/// The elements of a buffer that are shown unless more are asked for.
const PREVIEW: u64 = 16;
const ROW_BYTES: usize = 16;

/// `NAME[.ELEMENT or [ELEMENT]][:TYPE][@COUNT]`, and gdb's letter for how to show it.
#[derive(Clone)]
pub struct Expression {
    text: String,
    name: String,
    element: Option<u64>,
    ty: Option<Type>,
    count: Option<u64>,
    letter: Option<char>,
}

/// What values are read from.
pub struct Scene<'a> {
    pub session: &'a Session<'a>,
    pub listing: &'a Listing<'a>,
    /// Once the kernel has finished, there is none.
    pub thread: Result<ThreadView<'a>, Mistake>,
}

fn letter(text: &str) -> Result<Option<char>, Mistake> {
    match text {
        "" | "x" | "d" | "u" | "f" | "t" => Ok(text.chars().next()),
        _ => Err(format!("the format is one of x, d, u, f and t, not `{text}`")),
    }
}

fn show(bits: u64, ty: Type, letter: Option<char>) -> String {
    let width = 8 * ty.bytes() as usize;
    let natural = if ty.is_float() {
        'f'
    } else if ty.is_signed() {
        'd'
    } else {
        'u'
    };
    match (letter.unwrap_or(natural), width) {
        ('x', _) => format!("0x{bits:00$x}", width / 4),
        ('t', _) => format!("{bits:0width$b}"),
        ('f', 16) => format!("{:?}", half::f16::from_bits(bits as u16).to_f32()),
        ('f', 32) => format!("{:?}", f32::from_bits(bits as u32)),
        ('f', 64) => format!("{:?}", f64::from_bits(bits)),
        ('u', _) => bits.to_string(),
        _ => ((bits << (64 - width)) as i64 >> (64 - width)).to_string(),
    }
}

fn elements(bytes: &[u8], ty: Type) -> impl Iterator<Item = u64> {
    let chunks = bytes.chunks_exact(ty.bytes() as usize);
    chunks.map(|chunk| chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
}

impl Expression {
    pub fn new(format: &str, text: &str) -> Result<Self, Mistake> {
        fn split(text: &str, signs: impl Fn(char) -> bool) -> (&str, Option<&str>) {
            text.split_once(signs)
                .map_or((text, None), |(before, after)| (before, Some(after.trim_end_matches(']'))))
        }
        let (rest, count) = split(text, |sign| sign == '@');
        let (rest, ty) = split(rest.trim(), |sign| matches!(sign, ':' | ' '));
        let (name, element) = split(rest, |sign| matches!(sign, '.' | '['));
        let named = |name: &str| {
            let found =
                TYPES.iter().find(|&&(short, long, _)| name.trim() == short || name.trim() == long);
            found.map(|&(.., ty)| ty).ok_or_else(|| format!("there is no type `{name}`"))
        };
        Ok(Self {
            text: text.trim_start_matches('$').into(),
            name: name.into(),
            element: element.map(number).transpose()?,
            ty: ty.map(named).transpose()?,
            count: count.map(number).transpose()?,
            letter: letter(format)?,
        })
    }

    fn result(&self, values: impl Iterator<Item = u64>, ty: Type, is_cut: bool) -> String {
        let values: Vec<_> = values.map(|bits| show(bits, ty, self.letter)).collect();
        match &values[..] {
            [value] if !is_cut => format!("{} = {value}", self.text),
            _ => format!(
                "{} = {{{}{}}}",
                self.text,
                values.join(", "),
                if is_cut { ", ..." } else { "" }
            ),
        }
    }
}

impl Scene<'_> {
    /// An argument hides a register of the same name, unless that has a `$`.
    pub fn evaluate(&self, expression: &Expression) -> Result<String, Mistake> {
        if let Some((bytes, ty)) = self.argument(&expression.name)? {
            let (ty, first) = (expression.ty.unwrap_or(ty), expression.element.unwrap_or(0));
            let len = bytes.len() as u64 / u64::from(ty.bytes());
            let wanted = expression.count.or(expression.element.map(|_| 1));
            if first.saturating_add(wanted.unwrap_or(0)) > len {
                return Err(format!("`{}` has {len} elements", expression.name));
            }
            let values =
                elements(&bytes, ty).skip(first as usize).take(wanted.unwrap_or(PREVIEW) as usize);
            return Ok(expression.result(values, ty, wanted.is_none() && len > PREVIEW));
        }
        let (thread, name) = (self.thread.clone()?, expression.name.trim_start_matches('$'));
        let numbered = |prefix: &str| name.strip_prefix(prefix)?.parse::<u32>().ok();
        let isa = self.listing.executable.info().isa;
        let grf_bytes = isa.grf_bytes();
        let arf = |register| Place::Arf { register, byte: 0 };
        // Its place, its size, and the type that it has unless another is asked for.
        let (place, bytes, ty) = match (name, numbered("r"), numbered("f")) {
            ("mask" | "ce" | "emask" | "exec", ..) => return Ok(mask(thread)),
            ("pc" | "ip", ..) => {
                return Ok(format!("pc = {}", self.listing.address(thread.label())));
            }
            ("flags", ..) => {
                let names =
                    (0..isa.flag_count()).map(|half| format!("$f{}.{}", half / 2, half % 2));
                let lines = names.map(|name| self.evaluate(&Expression::new("", &name)?));
                return Ok(lines.collect::<Result<Vec<_>, _>>()?.join("\n"));
            }
            ("a0", ..) => (arf(Arf::Address), 16 * Type::Uw.bytes(), Type::Uw),
            ("cr0", ..) => (arf(Arf::Control), 12, Type::Ud),
            _ if let Some(number) = numbered("acc").filter(|&it| it < isa.accumulator_count()) => {
                (arf(Arf::Accumulator(number as _)), grf_bytes, Type::D)
            }
            (_, Some(number), _) => {
                (Place::Grf { register: Grf(number), byte: 0 }, grf_bytes, Type::D)
            }
            (_, _, Some(number)) => (
                arf(Arf::Flag(number)),
                4,
                if expression.element.is_some() { Type::Uw } else { Type::Ud },
            ),
            _ => {
                return Err(format!(
                    "`{name}` is neither a register nor an argument; variables are not tracked"
                ));
            }
        };
        let is_flag =
            matches!(place, Place::Arf { register: Arf::Flag(_), .. }) && expression.ty.is_none();
        let ty = expression.ty.unwrap_or(ty);
        let first = expression.element.unwrap_or(0);
        let count = expression
            .count
            .or(expression.element.map(|_| 1))
            .unwrap_or((bytes / ty.bytes()).max(1).into());
        let read = |index: u64| thread.register(place, ty, u16::try_from(index).ok()?.into());
        let values: Option<Vec<_>> = (first..first.saturating_add(count)).map(read).collect();
        let values =
            values.ok_or_else(|| format!("`{}` is outside the register file", expression.text))?;
        let letter = expression.letter.or(is_flag.then_some('x'));
        Ok(Expression { letter, ..expression.clone() }.result(values.into_iter(), ty, false))
    }

    /// The bytes of the argument with a name, if there is one, and the type of its elements.
    fn argument(&self, name: &str) -> Result<Option<(Vec<u8>, Type)>, Mistake> {
        let arguments = &self.listing.executable.info().arguments;
        let Some(index) = arguments.iter().position(|argument| argument.name == name) else {
            return Ok(None);
        };
        if arguments[index].kind == ArgumentKind::Local {
            self.thread.clone()?;
        }
        let scalar = arguments[index]
            .type_name
            .trim_end_matches(|last: char| last == '*' || last.is_ascii_digit());
        let ty = TYPES
            .iter()
            .find(|&&(_, long, _)| long == scalar.replace("unsigned ", "u"))
            .map_or(Type::Ub, |&(.., ty)| ty);
        let bytes =
            self.session.object_bytes(index as u32).ok_or_else(|| format!("`{name}` is null"))?;
        Ok(Some((bytes, ty)))
    }

    pub fn arguments(&self) -> Vec<String> {
        let show = |name: &str| {
            Expression::new("", name).and_then(|expression| self.evaluate(&expression))
        };
        let arguments = self.listing.executable.info().arguments.iter();
        arguments.map(|argument| show(&argument.name).unwrap_or_else(|reason| reason)).collect()
    }

    /// The general registers that are not zero, the flags and the mask.
    pub fn registers(&self) -> Result<Vec<String>, Mistake> {
        let thread = self.thread.clone()?;
        let isa = self.listing.executable.info().isa;
        let is_used = |&number: &u32| {
            let place = Place::Grf { register: Grf(number), byte: 0 };
            (0..isa.grf_bytes() / 8)
                .any(|index| thread.register(place, Type::Uq, index).is_some_and(|bits| bits != 0))
        };
        let general = (0..isa.grf_count()).filter(is_used).map(|number| format!("$r{number}"));
        let flags = (0..isa.flag_count() / 2).map(|number| format!("$f{number}"));
        let names = general.chain(flags).chain(["$mask", "$pc"].map(String::from));
        names.map(|name| self.evaluate(&Expression::new("x", &name)?)).collect()
    }

    /// `x/NFU PLACE`.
    pub fn examine(&self, format: &str, place: &str) -> Result<Vec<String>, Mistake> {
        let letters = format.trim_start_matches(|first: char| first.is_ascii_digit());
        let count = Some(&format[..format.len() - letters.len()])
            .filter(|digits| !digits.is_empty())
            .map_or(Ok(1), number)?;
        let units = [('b', Type::Ub), ('h', Type::Uw), ('w', Type::Ud), ('g', Type::Uq)];
        let unit = units.iter().find(|&&(unit, _)| letters.contains(unit)).map(|&(_, ty)| ty);
        let letter = letter(&letters.replacen(units.map(|(unit, _)| unit), "", 1))?;

        let (base, distance) = place.split_once('+').unwrap_or((place, "0"));
        let base = Expression::new("", base.trim().trim_start_matches('&'))?;
        let space = |surface, address| {
            self.thread
                .clone()
                .map(|thread| (thread.memory(surface, address, usize::MAX), Type::Ud))
        };
        let (bytes, ty) = match (self.argument(&base.name)?, &*base.name) {
            (Some(found), _) => found,
            (_, "local" | "slm") => space(Surface::Local, 0)?,
            (_, "scratch") => space(Surface::Stateless32, 0)?,
            (_, other) => {
                let address = number(other).map_err(|_| {
                    format!(
                        "expected an argument, `local`, `scratch` or an address, found `{other}`"
                    )
                })?;
                space(Surface::Stateless64, address)?
            }
        };
        let start = base
            .element
            .unwrap_or(0)
            .saturating_mul(ty.bytes().into())
            .saturating_add(number(distance)?);
        let letter = letter.or(unit.map(|_| 'x'));
        let ty = unit.unwrap_or(ty);
        let end = start.saturating_add(count.saturating_mul(ty.bytes().into()));
        let part = bytes
            .get(start as usize..end as usize)
            .ok_or_else(|| format!("`{}` has {} bytes", base.name, bytes.len()))?;
        let row = |(row, offset): (&[u8], u64)| {
            let values: Vec<_> = elements(row, ty).map(|bits| show(bits, ty, letter)).collect();
            format!("{}+{offset}:\t{}", base.name, values.join("\t"))
        };
        Ok(part.chunks(ROW_BYTES).zip((start..).step_by(ROW_BYTES)).map(row).collect())
    }
}

/// The execution mask as a number, and a sign for each lane from lane 0.
fn mask(thread: ThreadView) -> String {
    let (active, lanes) = (thread.active(), thread.work_items().len());
    let signs: String =
        (0..lanes).map(|lane| if active >> lane & 1 != 0 { '#' } else { '.' }).collect();
    let (digits, count) = (lanes.div_ceil(4), active.count_ones());
    format!("mask = 0x{active:0digits$x} [{signs}], {count} of {lanes} lanes")
}
