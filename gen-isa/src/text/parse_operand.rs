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
            Place::Arf { register, .. } => Place::Arf { register: self.unaliased(register), byte },
            indirect => indirect,
        })
    }

    /// The numbers of the accumulators run on into the `mme` registers.
    fn unaliased(&self, register: Arf) -> Arf {
        let arfs = &self.start.isa.encoding().arfs;
        let (Arf::Accumulator(number), Some(first)) = (register, (arfs.code)(Arf::Accumulator(0)))
        else {
            return register;
        };
        let alias = (arfs.value)(first + u32::from(number));
        alias.filter(|alias| matches!(alias, Arf::Mme(_))).unwrap_or(register)
    }
}

fn named_register(word: &str) -> Option<Place> {
    let arf = || {
        (SINGLE_REGISTERS.value(word))
            .or_else(|| numbered(word, "f").map(Arf::Flag))
            .or_else(|| numbered(word, "acc").map(Arf::Accumulator))
            .or_else(|| numbered(word, "mme").map(Arf::Mme))
            .or_else(|| numbered(word, "msg").map(Arf::MessageControl))
            .or_else(|| numbered(word, "fc").map(Arf::FlowControl))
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

    pub(super) fn matrix(&mut self) -> Result<Matrix> {
        let mut register = self.register()?;
        self.expect(":")?;
        let precision = self.known("a type", |word| {
            TYPES.value(word).map(Precision::Whole).or(SUB_BYTES.value(word))
        })?;
        if precision.bits() < 8 && matches!(register.base, Place::Grf { .. }) {
            let per_byte = (8 / precision.bits()) as u8;
            if !register.element.is_multiple_of(per_byte) {
                return Err(register.start.error("the subregister lies inside a byte"));
            }
            register.element /= per_byte;
        }
        Ok(Matrix { place: register.place(precision.ty())?, precision })
    }

    /// `null`, tokens as in `($1,$3)`, a number, or a register.
    pub(super) fn sync_argument(&mut self) -> Result<Option<Source>> {
        let mask = |bits| Ok(Some(Source::Immediate { bits, ty: Type::Ud }));
        if self.is_at_digit() {
            let bits: u32 = self.number("a number of 32 bits")?;
            self.eat(":ud");
            return mask(bits.into());
        }
        if !self.starts_with("(abs)") && self.eat("(") {
            let mut bits = 0;
            while !self.eat(")") {
                self.expect("$")?;
                bits |=
                    self.known("a token below 32", |word| 1_u32.checked_shl(word.parse().ok()?))?;
                self.eat(",");
            }
            return mask(bits.into());
        }
        let argument = self.source(Opcode::Sync, 1, Region::SCALAR)?;
        Ok(Some(argument).filter(|it| !matches!(it, Source::Register { place: Place::NULL, .. })))
    }

    /// A source, with the region `implied` if none is written.
    pub(super) fn source(&mut self, opcode: Opcode, lanes: u8, implied: Region) -> Result<Source> {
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
            Some(mme) => {
                let written = *self;
                let region = if self.eat("<") { self.region(false)? } else { implied };
                if lanes > 1 && region.stride(lanes.into()) != Some(1) {
                    return Err(written.error("the operands of a math macro are consecutive"));
                }
                Region::Extended { mme }
            }
            None if self.eat("<") => self.region(opcode.form() == Form::Ternary)?,
            None => implied,
        };
        let ty = match opcode.form() {
            Form::Jump => self.type_or(Type::D)?,
            Form::Sync => self.type_or(Type::Ub)?,
            _ => self.ty()?,
        };
        Ok(Source::Register { place: register.place(ty)?, region, ty, modifiers })
    }

    /// What follows `<`. Three-source instructions leave out the width, and in src2 the vertical stride.
    fn region(&mut self, is_ternary: bool) -> Result<Region> {
        if self.eat("rep>") {
            return Ok(Region::Replicated);
        }
        let first = self.number("a stride")?;
        let region = if self.eat(",") {
            Region::AddressPerRow { width: first, horizontal: self.number("a stride")? }
        } else if is_ternary && self.starts_with(">") {
            Region::strided(first)
        } else {
            self.expect(";")?;
            if self.is_at_digit() {
                let second = self.number("a width")?;
                if is_ternary && self.starts_with(">") {
                    Region::ternary(first, second)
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
