//! Operands from text.

use super::cursor::{Cursor, Result, numbered};
use super::immediate;
use super::names::*;
use crate::*;

/// A register as written. Its subregister counts in a type that comes later.
struct Register<'a> {
    start: Cursor<'a>,
    base: Place,
    element: u8,
    excess_bytes: u8,
    /// `.mme0` or `.nomme`, if either was written.
    mme: Option<Option<u8>>,
}

impl Register<'_> {
    fn place(&self, ty: Type) -> Result<Place> {
        let byte = u32::from(self.element) * ty.bytes() + u32::from(self.excess_bytes);
        if byte >= self.start.isa.grf_bytes() {
            return Err(self.start.error("the subregister lies past the end of the register"));
        }
        let byte = byte as u8;
        Ok(match self.base {
            Place::Grf { register, .. } => Place::Grf { register, byte },
            Place::Arf { register, .. } => Place::Arf { register, byte },
            indirect => indirect,
        })
    }
}

fn named_register(word: &str) -> Option<Place> {
    let arf = || {
        (SINGLE_REGISTERS.value(word))
            .or_else(|| numbered(word, "f").map(Arf::Flag))
            .or_else(|| numbered(word, "acc").map(Arf::Accumulator))
            .or_else(|| FIRST_MME.checked_add(numbered(word, "mme")?).map(Arf::Accumulator))
    };
    match numbered(word, "r") {
        Some(number) => Some(Place::Grf { register: Grf(number), byte: 0 }),
        None => arf().map(|register| Place::Arf { register, byte: 0 }),
    }
}

fn component(letter: char) -> Option<u8> {
    COMPONENTS.iter().position(|&known| known == letter).map(|index| index as u8)
}

impl<'a> Cursor<'a> {
    pub(super) fn flag(&mut self) -> Result<Flag> {
        let register: u16 = self.known("a flag such as f0.0", |word| numbered(word, "f"))?;
        self.expect(".")?;
        let half =
            self.known("0 or 1", |word| word.parse::<u32>().ok().filter(|&half| half < 2))?;
        Ok(Flag(u32::from(register) * 2 + half))
    }

    fn ty(&mut self) -> Result<Type> {
        self.expect(":")?;
        self.known("a type", |word| TYPES.value(word))
    }

    fn type_or(&mut self, implied: Type) -> Result<Type> {
        if self.starts_with(":") { self.ty() } else { Ok(implied) }
    }

    fn register(&mut self) -> Result<Register<'a>> {
        let start = *self;
        let is_indirect = self.eat("r[");
        let base = if is_indirect {
            self.expect("a0.")?;
            let entry = self.number("an address subregister")?;
            let has_offset = self.eat(",") || self.eat("+") || self.starts_with("-");
            let offset = if has_offset { self.signed("an address offset")? } else { 0 };
            self.expect("]")?;
            Place::Indirect { entry, offset }
        } else {
            self.known("a register", named_register)?
        };
        let mut register = Register { start, base, element: 0, excess_bytes: 0, mme: None };
        let mut has_suffix = self.eat(".");
        if has_suffix && !is_indirect && self.is_at_digit() {
            register.element = self.number("a subregister")?;
            if self.eat("+") {
                register.excess_bytes = self.number("a number of bytes")?;
            }
            has_suffix = self.eat(".");
        }
        if has_suffix {
            register.mme = Some(self.known("a subregister, mme0 to mme7 or nomme", |word| {
                if word == "nomme" { Some(None) } else { numbered(word, "mme").map(Some) }
            })?);
        }
        Ok(register)
    }

    pub(super) fn destination(&mut self, implied_type: Option<Type>) -> Result<Destination> {
        let register = self.register()?;
        let region = match register.mme {
            Some(mme) => DestinationRegion::Extended(mme),
            None if self.eat("<") => {
                let region = self.known("a stride or a write mask", |word| {
                    let mask =
                        || word.chars().try_fold(0, |mask, c| Some(mask | 1 << component(c)?));
                    (word.parse().ok().map(DestinationRegion::Stride))
                        .or_else(|| mask().map(DestinationRegion::WriteMask))
                })?;
                self.expect(">")?;
                region
            }
            None => DestinationRegion::Stride(1),
        };
        let ty = if let Some(implied) = implied_type { self.type_or(implied)? } else { self.ty()? };
        Ok(Destination { place: register.place(ty)?, region, ty })
    }

    /// A source, with the region `implied` if none is written.
    pub(super) fn source(&mut self, opcode: Opcode, implied: Region) -> Result<Source> {
        let start = *self;
        let (negate, wrong_negate) = if opcode.is_logic() { ("~", "-") } else { ("-", "~") };
        let mut unsigned = *self;
        unsigned.eat("-");
        if unsigned.is_at_digit() || ["inf", "qnan", "snan"].iter().any(|s| unsigned.starts_with(s))
        {
            let text = self.take_while(|c| c != ':' && !c.is_whitespace());
            let ty = self.ty()?;
            let bits = immediate::parse(text, ty)
                .ok_or_else(|| start.error(format!("`{text:.40}` is not a value of type :{ty}")))?;
            return Ok(Source::Immediate { bits, ty });
        }
        if self.starts_with(wrong_negate) {
            let name = opcode.name();
            return Err(self.error(format!("`{name}` takes `{negate}`, not `{wrong_negate}`")));
        }
        let modifiers = Modifiers { negate: self.eat(negate), abs: self.eat("(abs)") };
        let register = self.register()?;
        let region = match register.mme {
            Some(mme) => Region::Extended { mme },
            None if self.eat("<") => self.region(opcode.form() == Form::Ternary)?,
            None => implied,
        };
        let ty = if opcode.form() == Form::Jump { self.type_or(Type::D)? } else { self.ty()? };
        Ok(Source::Register { place: register.place(ty)?, region, ty, modifiers })
    }

    /// What follows `<`. Three-source instructions leave out the width, and in src2 the vertical stride.
    fn region(&mut self, is_ternary: bool) -> Result<Region> {
        let strided = |vertical, horizontal| match horizontal {
            0 => Region::Rows { vertical, width: 1, horizontal },
            _ => Region::Rows { vertical, width: vertical / horizontal, horizontal },
        };
        if self.eat("rep>") {
            return Ok(Region::Replicated);
        }
        let first = self.number("a stride")?;
        let region = if self.eat(",") {
            Region::AddressPerRow { width: first, horizontal: self.number("a stride")? }
        } else if is_ternary && self.starts_with(">") {
            strided(first, 0)
        } else {
            self.expect(";")?;
            if self.is_at_digit() {
                let second = self.number("a width")?;
                if is_ternary && self.starts_with(">") {
                    strided(first, second)
                } else {
                    self.expect(",")?;
                    Region::Rows {
                        vertical: first,
                        width: second,
                        horizontal: self.number("a stride")?,
                    }
                }
            } else {
                let swizzle = self.known("a width or a swizzle", |word| {
                    let mut letters = word.chars().rev();
                    let swizzle = letters.try_fold(0, |bits, c| Some(bits << 2 | component(c)?));
                    swizzle.filter(|_| word.len() == 4)
                })?;
                Region::Swizzled { vertical: first, swizzle }
            }
        };
        self.expect(">")?;
        Ok(region)
    }

    /// A whole general register or `null`, with a type that is `:ud` if none is written.
    pub(super) fn message_register(&mut self) -> Result<(Option<Grf>, Type)> {
        let start = *self;
        match self.destination(Some(Type::Ud))? {
            Destination { place: Place::NULL, ty, .. } => Ok((None, ty)),
            Destination { place: Place::Grf { register, byte: 0 }, ty, .. } => {
                Ok((Some(register), ty))
            }
            _ => Err(start.expected("a whole general register or null")),
        }
    }

    pub(super) fn descriptor(&mut self) -> Result<Descriptor> {
        Ok(if self.eat("a0.") {
            Descriptor::Address(self.number("an address subregister")?)
        } else {
            Descriptor::Immediate(self.number("a descriptor")?)
        })
    }

    /// Whether a register comes next, rather than a label. A label may be called `f1` or `a0`.
    pub(super) fn is_at_register(&self) -> bool {
        let mut ahead = *self;
        match named_register(ahead.word()) {
            Some(Place::Arf { register, .. }) => {
                !has_subregisters(register) || ahead.starts_with(".")
            }
            Some(_) => true,
            None => self.starts_with("r["),
        }
    }
}
